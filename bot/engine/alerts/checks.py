"""Finds the standing troubles of one Airflow: each is there for a while, and then it is over."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from bot.airflow.errors import Forbidden, NotFound
from bot.core import clock
from bot.core.alerts import time_rules
from bot.core.model.dags import Dag
from bot.core.model.runs import State
from bot.core.model.subscriptions import Incident, Subscription
from bot.core.runs.history import DEPTH
from bot.core.security.redaction import redact
from bot.core.text import words
from bot.engine.runs import reconcile
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.environment import Environment
from bot.store import runs

OUTAGE_SECONDS = 60
AIRFLOW, SCHEDULER = "Airflow", "The scheduler"
# A paused DAG counts as missing a run only if it still ran this shortly before it was subscribed to.
PAUSED_LATELY_SECONDS = 24 * 3600
MOST_SCHEDULES_READ = 20


class Trouble(NamedTuple):
    subject: str
    dags: Sequence[Dag]
    subscriptions: Sequence[Subscription]
    # The incident's columns.
    values: dict[str, Any]
    # Asks Airflow whether it is really so. Called only before the first alert.
    confirm: Callable[[], bool] = lambda: True


class Troubles:
    """`now` is Airflow's time."""

    def __init__(self, engine: Engine, env: Environment) -> None:
        self._engine, self._env = engine, env
        # Airflow moves a DAG's next run on even when the last one never came, so that one is remembered.
        self._owed: dict[str, datetime] = {}
        self._read_after: dict[str, datetime] = {}

    def learn_next_runs(self, subscriptions: Sequence[Subscription]) -> None:
        """Once after each scheduled start, as a long list of DAGs may be hours old."""
        with self._engine.db.read() as db:
            started = runs.scheduled_starts(db, self._env.name)
        outdated = (
            (dag, last)
            for dag in self._env.catalog.snapshot()
            if dag.next_run_at and (last := started.get(dag.dag_id)) and last >= dag.next_run_at
            if self._read_after.get(dag.dag_id) != last
            if any(one.selector.matches(dag) for one in subscriptions)
        )
        for dag, last in islice(outdated, MOST_SCHEDULES_READ):
            with suppress(NotFound, Forbidden):
                self._env.catalog.fetch(dag.dag_id)
            self._read_after[dag.dag_id] = last

    def slow(self, subscriptions: Sequence[Subscription], now: datetime) -> Iterator[Trouble]:
        with self._engine.db.read() as db:
            running = runs.in_state(db, self._env.name, State.RUNNING)
        for run in running:
            if not (dag := self._env.catalog.known(run.dag_id)) or not run.started_at:
                continue
            age, over, usual = now - run.started_at, [], None
            for one in subscriptions:
                if one.selector.matches(dag):
                    if not one.options.slow_minutes and age > time_rules.LEAST_OVERRUN:
                        usual = self._env.catalog.usual_seconds(dag.dag_id)
                    limit = time_rules.slow_after(one.options, usual)
                    over += [one] if limit and age > limit else []
            summary = f"It had run for {words.duration(age.total_seconds())} when this was sent"
            summary += f", and usually takes {words.duration(usual)}." if usual is not None else "."
            values = {"dag_id": dag.dag_id, "run_pk": run.id, "summary": summary}
            yield Trouble(f"{run.dag_id}/{run.run_id}", [dag], over, values)

    def missed(
        self, subscriptions: Sequence[Subscription], now: datetime, standing: Sequence[Incident]
    ) -> Iterator[Trouble]:
        with self._engine.db.read() as db:
            started = runs.scheduled_starts(db, self._env.name)
            queued = runs.in_state(db, self._env.name, State.QUEUED)
        waiting = {run.dag_id: run.due_at for run in reversed(queued) if run.run_type == "scheduled"}
        remembered = {incident.dag_id: incident.anchor_due_at for incident in standing} | self._owed
        self._owed = {}
        for dag in self._env.catalog.snapshot():
            last = started.get(dag.dag_id)
            # It is behind only while Airflow too says that a run is due, or has one queued.
            current = [due for due in (dag.next_run_at, waiting.get(dag.dag_id)) if due and due <= now]
            dues = [
                due for due in (*current, remembered.get(dag.dag_id)) if due and not (last and last >= due)
            ]
            if not (current and dues):
                continue
            self._owed[dag.dag_id] = due = min(dues)
            late = [
                one
                for one in subscriptions
                if time_rules.is_late(one.options, due, now)
                and one.selector.matches(dag)
                and (
                    not dag.is_paused or (last and (one.since - last).total_seconds() < PAUSED_LATELY_SECONDS)
                )
            ]
            summary = (
                f"A scheduled run was due {words.duration((now - due).total_seconds())} before this was sent."
            )
            summary += " The DAG is paused." if dag.is_paused else ""
            values = {"dag_id": dag.dag_id, "anchor_due_at": due, "summary": summary}
            yield Trouble(
                dag.dag_id,
                [dag],
                late,
                values,
                self._has_no_run(dag, due, (State.RUNNING, State.SUCCESS, State.FAILED)),
            )

    def deadline(self, subscriptions: Sequence[Subscription], now: datetime) -> Iterator[Trouble]:
        with self._engine.db.read() as db:
            succeeded = runs.scheduled_successes(db, self._env.name)
        for one in subscriptions:
            earlier, latest = time_rules.last_deadlines(one.options, now)
            if latest < one.since:
                continue
            with self._engine.db.read() as db:
                were_due = runs.scheduled_between(db, self._env.name, earlier, latest)
            for dag in filter(one.selector.matches, self._env.catalog.snapshot()):
                never_came = dag.next_run_at and not dag.is_paused and dag.next_run_at < latest
                due = were_due.get(dag.dag_id) or (dag.next_run_at if never_came else None)
                if due and not (dag.dag_id in succeeded and succeeded[dag.dag_id] >= due):
                    by = f"{latest.astimezone(ZoneInfo(one.options.zone)):%H:%M} ({one.options.zone})"
                    summary = f"Its scheduled run had not succeeded by {by}."
                    values = {"dag_id": dag.dag_id, "anchor_due_at": due, "summary": summary}
                    yield Trouble(
                        dag.dag_id, [dag], [one], values, self._has_no_run(dag, due, (State.SUCCESS,))
                    )

    def _has_no_run(self, dag: Dag, due: datetime, states: Sequence[State]) -> Callable[[], bool]:
        def confirm() -> bool:
            with suppress(NotFound):
                asked_at, latest = clock.now(), self._env.api.latest_runs(dag.dag_id, DEPTH)
                reconcile.observe(self._engine, self._env, latest, asked_at)
                scheduled = [run for run in latest if run.run_type == "scheduled" and run.state in states]
                return not any(run.due_at and run.due_at >= due for run in scheduled)
            return False

        return confirm

    def import_errors(self, subscriptions: Sequence[Subscription]) -> Iterator[Trouble]:
        for failure in self._env.api.import_failures():
            with self._engine.db.read() as db:
                dags = self._env.catalog.in_file(db, failure.file)
            names = [dag.dag_id for dag in dags if dag.file]
            last_lines = "\n".join(redact(failure.traceback[-20_000:]).strip().splitlines()[-3:])
            summary = f"{words.count(len(names), 'DAG')} cannot run until it is fixed." if names else ""
            yield Trouble(failure.file, dags, subscriptions, {"summary": summary, "error": last_lines[-500:]})

    def outage(self, subject: str, subscriptions: Sequence[Subscription]) -> Trouble:
        summary = {
            AIRFLOW: "It does not answer, so alerts and notices will come once it is back.",
            SCHEDULER: "No run or task can start until it is back.",
        }
        return Trouble(subject, self._env.catalog.snapshot(), subscriptions, {"summary": summary[subject]})
