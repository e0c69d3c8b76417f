"""Adds to a failure's alert what has changed, whether it has happened before, and Airflow's own pause."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime

from bot.airflow.errors import Forbidden, NotFound, Rejected
from bot.airflow.load import Priority
from bot.features.alerts.model import ALERT_MESSAGE, COMPARE_JOB, Difference, Incident, Precedent
from bot.features.alerts.rules import groups
from bot.features.alerts.service.incidents import message_of
from bot.features.alerts.store import incidents
from bot.features.alerts.views import words
from bot.features.causes.rules.matching import is_same_cause
from bot.kernel.database import runs
from bot.kernel.database.staleness import Redraw
from bot.kernel.engine import Engine
from bot.kernel.environment import Environment
from bot.kernel.facts import known
from bot.kernel.jobs.runner import JobKind
from bot.kernel.jobs.store import Job
from bot.kernel.model.dags import LOG_LAG
from bot.kernel.model.runs import HISTORY_DEPTH
from bot.kernel.model.tracking import TrackedRun
from bot.kernel.outbox import store as outbox
from bot.kernel.settings.file import Event
from bot.slack.gateway import SlackRefused

INCIDENTS_COMPARED = 500
# Who Airflow's log says has paused a DAG that reached its `max_consecutive_failed_dag_runs`.
SCHEDULER = "scheduler"


def _compare_with_past(engine: Engine, job: Job) -> None:
    with engine.db.read() as db:
        if (run := runs.rows.get(db, job.pk)) is None:
            return
        of_dag = incidents.open_about(db, run.airflow, Event.FAILURE, run.dag_id)
    if not (holding := [one for one in of_dag if any(own.run_pk == run.id for own in one.runs)]):
        return
    env, difference, paused_at = engine.environment(job.airflow), None, None
    with suppress(Forbidden, NotFound, Rejected):
        # After a retry, its start and its version are no longer those of the first failure.
        if run.endings == 1 and any(one.runs[0].run_pk == run.id for one in holding):
            difference = _difference(env, run)
        paused_at = _paused_by_airflow(env, run)
    for incident in holding:
        found = {
            "difference": difference if incident.runs[0].run_pk == run.id else None,
            "precedent": None if incident.finding.precedent else _precedent(engine, incident),
            "paused_by_airflow_at": paused_at,
        }
        if changes := {name: value for name, value in found.items() if value}:
            _store(engine, incident.id, changes)


COMPARE = JobKind(COMPARE_JOB, _compare_with_past, Priority.LOW, concurrency=2)


def _store(engine: Engine, pk: int, changes: Mapping[str, object]) -> None:
    with engine.adding_work() as db:
        incident = incidents.rows.one(db, pk)
        incident = incident.model_copy(update={"finding": incident.finding.model_copy(update=changes)})
        incidents.save(db, incident, Redraw.ROUTINE_SOON)
        alert = message_of(db, incident)
        # The failures now stop, which would look like good news. A message about many DAGs is only edited.
        if "paused_by_airflow_at" in changes and alert and not incidents.count_others(db, alert, pk)[0]:
            key = f"paused:{pk}:{changes['paused_by_airflow_at']}"
            outbox.add_note(db, alert, key, words.paused_by_airflow([incident]))


def _difference(env: Environment, run: TrackedRun) -> Difference | None:
    latest = env.api.latest_runs(run.dag_id, HISTORY_DEPTH)
    failed = next((one for one in latest if one.ref == run.ref), None)
    found = groups.difference(failed, latest) if failed else None
    if not (found and found.arguments):
        return found
    titles = {param.name: param.title for param in env.catalog.details(run.dag_id).params}
    return found.model_copy(update={"arguments": tuple(titles.get(name) or name for name in found.arguments)})


def _paused_by_airflow(env: Environment, run: TrackedRun) -> datetime | None:
    if not (run.ended_at and env.catalog.fetch(run.dag_id).is_paused):
        return None
    last = known(env.api.history.last_pause_change(run.dag_id))
    is_automatic = last and last.is_paused and last.by == SCHEDULER and last.at >= run.ended_at - LOG_LAG
    return last.at if last and is_automatic else None


def _precedent(engine: Engine, incident: Incident) -> Precedent | None:
    """Only from the same channel, whose members can open the thread."""
    is_sensitive = engine.settings.is_sensitive
    with engine.db.read() as db:
        alert = message_of(db, incident)
        if not (incident.cause and alert and alert.kind == ALERT_MESSAGE and alert.subject_pk == incident.id):
            return None
        same = (
            one
            for one in incidents.last_closed(db, incident, INCIDENTS_COMPARED)
            if is_same_cause(incident.cause, one.cause or "")
            and is_sensitive(one.dag_id) == is_sensitive(incident.dag_id)
        )
        if (earlier := next(same, None)) is None:
            return None
        thread = message_of(db, earlier)
    url = ""
    with suppress(SlackRefused):
        url = engine.slack.permalink(thread.channel, thread.ts) if thread and thread.ts else ""
    return Precedent(incident_pk=earlier.id, thread_url=url)
