"""Finds the troubles that are no run's ending: slow runs, late starts, broken files and so on."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from bot.core.alerts import life, time_rules
from bot.core.model.dags import Dag, DagRef, ImportFailure
from bot.core.model.incidents import Finding, Incident, Phase
from bot.core.model.runs import Run, State
from bot.core.model.subscriptions import Event, Subscription
from bot.core.model.tracking import TrackedRun
from bot.core.personal_data import mask_personal_data
from bot.core.security.redaction import redact

# A paused DAG counts as missing a run only if it still ran this shortly before it was subscribed to.
PAUSED_LATELY = timedelta(days=1)


class Trouble(NamedTuple):
    subject: str
    dags: Sequence[Dag]
    # Those whose limits it has passed. A trouble that has passed none still keeps its incidents open.
    subscriptions: Sequence[Subscription]
    finding: Finding = Finding()
    dag_id: str = ""
    run_pk: int | None = None

    def incident(self, channel: str, airflow: str, event: Event, now: datetime) -> Incident:
        incident = life.new(channel, event, DagRef(airflow, self.dag_id), self.subject, now, now)
        return incident.model_copy(update={"finding": self.finding, "run_pk": self.run_pk})


def working_time(run: TrackedRun, now: datetime) -> timedelta:
    """Airflow calls a run with a future logical date running, but starts no task before that date."""
    return now - max(run.started_at, run.logical_date or run.started_at) if run.started_at else timedelta()


def slow(
    run: TrackedRun,
    dag: Dag,
    subscriptions: Iterable[Subscription],
    usual_seconds: float | None,
    now: datetime,
) -> Trouble:
    age = working_time(run, now)
    over = [
        one
        for one in subscriptions
        if (limit := time_rules.slow_after(one.options, usual_seconds)) and age > limit
    ]
    finding = Finding(seconds=age.total_seconds(), usual_seconds=usual_seconds)
    return Trouble(f"{run.dag_id}/{run.run_id}", [dag], over, finding, dag.dag_id, run.id)


def missed(
    dags: Iterable[Dag],
    subscriptions: Sequence[Subscription],
    started: Mapping[str, datetime],
    queued: Mapping[str, datetime | None],
    owed: Mapping[str, datetime | None],
    now: datetime,
) -> Iterator[Trouble]:
    """By DAG, the mappings say when three scheduled runs were due.

    They are the latest that started, the oldest that is queued, and the one found missing last time:
    Airflow moves a DAG's next run on even when the one before never came.
    """
    for dag in dags:
        last = started.get(dag.dag_id)
        # It is behind only while Airflow too says that a run is due, or has one queued.
        current = [due for due in (dag.next_run_at, queued.get(dag.dag_id)) if due and due <= now]
        dues = [due for due in (*current, owed.get(dag.dag_id)) if due and not (last and last >= due)]
        if current and dues:
            late = [
                one
                for one in subscriptions
                if time_rules.is_late(one.options, min(dues), now)
                and one.selector.matches(dag)
                and (not dag.is_paused or (last and one.since - last < PAUSED_LATELY))
            ]
            finding = Finding(due_at=min(dues), is_paused=dag.is_paused)
            yield Trouble(dag.dag_id, [dag], late, finding, dag.dag_id)


def is_disproved(due: datetime, latest: Iterable[Run]) -> bool:
    """Whether one of a DAG's latest runs is the one that seemed missing, or a later one."""
    states = [State.RUNNING, State.SUCCESS, State.FAILED]
    return any(
        run.run_type == "scheduled" and run.state in states and run.due_at and run.due_at >= due
        for run in latest
    )


def broken_file(
    failure: ImportFailure, dags: Sequence[Dag], subscriptions: Sequence[Subscription]
) -> Trouble:
    last_lines = "\n".join(redact(failure.traceback[-20_000:]).strip().splitlines()[-3:])
    last_lines = mask_personal_data(last_lines)
    finding = Finding(dags=sum(bool(dag.file) for dag in dags), error=last_lines[-500:])
    return Trouble(failure.file, dags, subscriptions, finding)


def new_dag(dag: Dag, subscriptions: Sequence[Subscription]) -> Trouble:
    finding = Finding(text=dag.description[:300], is_paused=dag.is_paused)
    return Trouble(dag.dag_id, [dag], subscriptions, finding, dag.dag_id)


def outcome(incident: Incident, is_found: bool, dag_is_loaded: bool) -> Phase | None:
    """How a trouble has ended; None while it stands."""
    if incident.event is Event.MISSED and not dag_is_loaded:
        return Phase.DAG_GONE
    return None if is_found else Phase.RECOVERED
