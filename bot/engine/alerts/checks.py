"""Reads what is needed to find the troubles of one Airflow. `now` is that Airflow's time."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import islice

from bot.airflow.errors import Forbidden, NotFound
from bot.core import clock
from bot.core.alerts import time_rules, troubles
from bot.core.alerts.troubles import Trouble
from bot.core.model.dags import Dag
from bot.core.model.runs import State
from bot.core.model.subscriptions import Event, Subscription
from bot.core.runs.history import DEPTH
from bot.core.runs.lateness import GRACE
from bot.engine.runs import reconcile
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.environment import Environment
from bot.store import incidents, maintenance, runs

MOST_SCHEDULES_READ = 20


class Checks:
    def __init__(self, engine: Engine, env: Environment) -> None:
        self._engine, self._env = engine, env
        self._owed: dict[str, datetime | None] = {}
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

    def dags(self, subscriptions: Sequence[Subscription], now: datetime) -> Iterator[Dag]:
        """At `max_active_runs`, Airflow 2 names no next run, but the one that it has made."""
        with self._engine.db.read() as db:
            started = runs.scheduled_starts(db, self._env.name)
        for dag in self._env.catalog.snapshot():
            is_made = dag.next_run_at and dag.next_run_at == started.get(dag.dag_id)
            is_needed = is_made and any(one.selector.matches(dag) for one in subscriptions)
            yield dag._replace(next_run_at=self._next_due(dag, now)) if is_needed else dag

    def _next_due(self, dag: Dag, now: datetime) -> datetime | None:
        with self._engine.db.read() as db:
            latest = runs.latest(db, dag.ref, DEPTH)
        dues = {run.due_at for run in latest if run.run_type == "scheduled" and run.state is not State.QUEUED}
        were_due = tuple(sorted(filter(None, {*dues, dag.next_run_at}), reverse=True))
        due = time_rules.next_due(dag.timetable, were_due)
        with suppress(NotFound, Forbidden):
            end = self._env.catalog.details(dag.dag_id).end_date if due and due <= now else None
            return None if end and end < were_due[0] else due
        return None

    def slow(self, subscriptions: Sequence[Subscription], now: datetime) -> Iterator[Trouble]:
        with self._engine.db.read() as db:
            running = runs.in_state(db, self._env.name, State.RUNNING)
        for run in running:
            dag = self._env.catalog.get(run.dag_id)
            watching = [one for one in subscriptions if one.selector.matches(dag)]
            needs_usual = time_rules.needs_usual(
                (one.options for one in watching), troubles.working_time(run, now)
            )
            usual = self._env.catalog.usual_seconds(dag.dag_id) if needs_usual else None
            yield troubles.slow(run, dag, watching, usual, now)

    def missed(self, subscriptions: Sequence[Subscription], now: datetime) -> list[Trouble]:
        with self._engine.db.read() as db:
            started = runs.scheduled_starts(db, self._env.name)
            oldest = runs.queued_dues(db, self._env.name)
            standing = incidents.open_about(db, self._env.name, Event.MISSED)
            # Once it is resumed, a DAG needs a moment to start the run that it owes.
            held = maintenance.held_since(db, self._env.name, clock.now() - GRACE)
        owed = {incident.dag_id: incident.finding.due_at for incident in standing} | self._owed
        found = list(
            troubles.missed(self.dags(subscriptions, now), subscriptions, started, oldest, owed, now)
        )
        self._owed = {trouble.dag_id: trouble.finding.due_at for trouble in found}
        return [one._replace(subscriptions=()) if one.dag_id in held else one for one in found]

    def broken_files(self, subscriptions: Sequence[Subscription], _now: datetime) -> Iterator[Trouble]:
        for failure in self._env.api.import_failures():
            with self._engine.db.read() as db:
                dags = self._env.catalog.in_file(db, failure.file)
            yield troubles.broken_file(failure, dags, subscriptions)

    def confirm(self, trouble: Trouble) -> bool:
        """Before a run is called late, Airflow is asked whether the bot has only missed it."""
        if trouble.finding.due_at is None:
            return True
        with suppress(NotFound):
            asked_at, latest = clock.now(), self._env.api.latest_runs(trouble.dag_id, DEPTH)
            reconcile.observe(self._engine, self._env, latest, asked_at)
            return not troubles.is_disproved(trouble.finding.due_at, latest)
        return False
