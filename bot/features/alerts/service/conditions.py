"""Reads what is needed to find the troubles of one Airflow. `now` is that Airflow's time."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import islice

from sqlalchemy import Connection

from bot.airflow.errors import Forbidden, NotFound
from bot.airflow.load import Priority, at_least
from bot.features.alerts.model import AIRFLOW, SCHEDULER, Incident, Subscription
from bot.features.alerts.rules import conditions, deadlines, lifecycle, ownership
from bot.features.alerts.rules.audience import Audience, wanting
from bot.features.alerts.rules.conditions import AlertCondition
from bot.features.alerts.service.audience import audiences, dags_of, people_of, read_audiences
from bot.features.alerts.service.deadlines import Deadlines
from bot.features.alerts.service.incidents import apply
from bot.features.alerts.store import incidents
from bot.features.alerts.store import subscriptions as alerts
from bot.kernel import clock
from bot.kernel.database import environments, runs
from bot.kernel.engine import Engine
from bot.kernel.environment import Environment
from bot.kernel.model.dags import Dag
from bot.kernel.model.runs import HISTORY_DEPTH, State
from bot.kernel.settings.subscriptions import Event
from bot.runs import rules as history
from bot.runs.rules import GRACE
from bot.runs.service import pauses, reconcile

MAX_SCHEDULES_READ = 20

OUTAGE_SECONDS = 60
MAX_CONFIRMATIONS = 50
NEW_DAGS_AT_ONCE = 500

Check = Callable[[Sequence[Subscription], datetime], Iterable[AlertCondition]]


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
        for dag, last in islice(outdated, MAX_SCHEDULES_READ):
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
            latest = runs.latest(db, dag.ref, HISTORY_DEPTH)
        dues = {run.due_at for run in latest if run.run_type == "scheduled" and run.state is not State.QUEUED}
        were_due = tuple(sorted(filter(None, {*dues, dag.next_run_at}), reverse=True))
        due = history.next_due(dag.timetable, were_due)
        with suppress(NotFound, Forbidden):
            end = self._env.catalog.details(dag.dag_id).end_date if due and due <= now else None
            return None if end and end < were_due[0] else due
        return None

    def slow(self, subscriptions: Sequence[Subscription], now: datetime) -> Iterator[AlertCondition]:
        with self._engine.db.read() as db:
            running = runs.in_state(db, self._env.name, State.RUNNING)
        for run in running:
            dag = self._env.catalog.get(run.dag_id)
            watching = [one for one in subscriptions if one.selector.matches(dag)]
            needs_usual = conditions.needs_usual(
                (one.options for one in watching), conditions.working_time(run, now)
            )
            usual = self._env.catalog.usual_seconds(dag.dag_id) if needs_usual else None
            yield conditions.slow(run, dag, watching, usual, now)

    def missed(self, subscriptions: Sequence[Subscription], now: datetime) -> list[AlertCondition]:
        with self._engine.db.read() as db:
            started = runs.scheduled_starts(db, self._env.name)
            oldest = runs.queued_dues(db, self._env.name)
            standing = incidents.open_about(db, self._env.name, Event.MISSED)
            # Once it is resumed, a DAG needs a moment to start the run that it owes.
            held = pauses.held_since(self._engine, db, self._env.name, clock.now() - GRACE)
        owed = {incident.dag_id: incident.finding.due_at for incident in standing} | self._owed
        found = list(
            conditions.missed(self.dags(subscriptions, now), subscriptions, started, oldest, owed, now)
        )
        self._owed = {trouble.dag_id: trouble.finding.due_at for trouble in found}
        return [one._replace(subscriptions=()) if one.dag_id in held else one for one in found]

    def broken_files(self, subscriptions: Sequence[Subscription], _now: datetime) -> Iterator[AlertCondition]:
        for failure in self._env.api.import_failures():
            with self._engine.db.read() as db:
                dags = self._env.catalog.in_file(db, failure.file)
            yield conditions.broken_file(failure, dags, subscriptions)

    def confirm(self, trouble: AlertCondition) -> bool:
        """Before a run is called late, Airflow is asked whether the bot has only missed it."""
        if trouble.finding.due_at is None:
            return True
        with suppress(NotFound):
            asked_at, latest = clock.now(), self._env.api.latest_runs(trouble.dag_id, HISTORY_DEPTH)
            reconcile.observe(self._engine, self._env, latest, asked_at)
            return not conditions.is_disproved(trouble.finding.due_at, latest)
        return False


def _channels_told(of_subject: Iterable[Incident], trouble: AlertCondition) -> set[str]:
    return {one.channel for one in of_subject if not one.closed_at or ownership.stands(one, trouble)}


class Conditions:
    def __init__(self, engine: Engine, env: Environment) -> None:
        self._engine, self._env, self._checks = engine, env, Checks(engine, env)
        self._deadlines = Deadlines(engine, env, self._checks.dags)

    def check(self) -> None:
        env, checks = self._env, self._checks
        with self._engine.db.read() as db:
            subscriptions = alerts.subscriptions_to(db, env.name)
            state = environments.state(db, env.name)
        self._announce_new_dags(subscriptions)
        if state.down_since:
            # Nothing else can be known meanwhile, so nothing else begins or ends.
            if clock.since(state.down_since) >= OUTAGE_SECONDS:
                self._open(Event.OUTAGE, [AlertCondition(AIRFLOW, env.catalog.snapshot(), subscriptions)])
            return
        # After a restart the stored runs and DAGs are old until they have been read again.
        is_current = state.ended_read_at and clock.since(state.ended_read_at) < OUTAGE_SECONDS
        if not (is_current and state.active_read_at and env.catalog.is_loaded.is_set()):
            return
        if scheduled := wanting(subscriptions, Event.MISSED, Event.DEADLINE):
            checks.learn_next_runs(scheduled)
        self._run(Event.SLOW, checks.slow, subscriptions)
        self._run(Event.MISSED, checks.missed, subscriptions)
        # Before the warnings end, so that a missed deadline finds whoever took its warning.
        self._run(Event.DEADLINE, self._deadlines.missed, subscriptions)
        self._run(Event.AT_RISK, self._deadlines.at_risk, subscriptions)
        self._run(Event.STALE, self._deadlines.stale, subscriptions)
        self._run(Event.OUTAGE, self._dead_scheduler, subscriptions)
        with suppress(Forbidden):
            self._run(Event.IMPORT_ERROR, checks.broken_files, subscriptions)

    def _dead_scheduler(self, subscriptions: Sequence[Subscription], _now: datetime) -> list[AlertCondition]:
        env = self._env
        return (
            []
            if env.api.scheduler_is_alive()
            else [AlertCondition(SCHEDULER, env.catalog.snapshot(), subscriptions)]
        )

    def _run(self, event: Event, check: Check, subscriptions: Sequence[Subscription]) -> None:
        subscriptions = wanting(subscriptions, event)
        found = list(check(subscriptions, self._env.api.now())) if subscriptions else []
        standing = self._standing(event)
        self._forget_resolved([one for one in standing if one.closed_at], found)
        still_open = [one for one in standing if not one.closed_at]
        self._follow(event, still_open, {trouble.subject for trouble in found}, subscriptions)
        self._open(event, found)

    def _standing(self, event: Event) -> list[Incident]:
        with self._engine.db.read() as db:
            return incidents.unresolved(db, self._env.name, event)

    def _forget_resolved(self, resolved: Sequence[Incident], found: Sequence[AlertCondition]) -> None:
        """Once a trouble that someone resolved has gone, its return is news."""
        if gone := [
            one.id for one in resolved if not any(ownership.stands(one, trouble) for trouble in found)
        ]:
            with self._engine.db.write() as db:
                incidents.set_condition_cleared(db, gone)

    def _open(self, event: Event, found: Sequence[AlertCondition]) -> None:
        by_subject = defaultdict(list)
        for incident in self._standing(event) if found else ():
            by_subject[incident.subject].append(incident)
        confirmations = 0
        for trouble in found:
            told = _channels_told(by_subject[trouble.subject], trouble)
            untold = [one for one in wanting(trouble.subscriptions, event) if one.channel not in told]
            hearing = read_audiences(self._engine, untold, trouble.dags)
            confirmations += bool(hearing)
            if hearing and confirmations <= MAX_CONFIRMATIONS and (sure := self._confirm(event, trouble)):
                with self._engine.adding_work() as db:
                    self._begin(db, event, sure, hearing)

    @at_least(Priority.NORMAL)
    def _confirm(self, event: Event, trouble: AlertCondition) -> AlertCondition | None:
        if event in deadlines.EVENTS:
            return self._deadlines.confirm(trouble)
        return trouble if self._checks.confirm(trouble) else None

    def _begin(
        self, db: Connection, event: Event, trouble: AlertCondition, hearing: dict[str, Audience]
    ) -> None:
        name = self._env.name
        told = _channels_told(incidents.unresolved(db, name, event, trouble.subject), trouble)
        warnings = incidents.open_about(db, name, Event.AT_RISK) if event is Event.DEADLINE else []
        for channel in hearing.keys() - told:
            incident = ownership.inherit(trouble.incident(channel, name, event, clock.now()), warnings)
            apply(self._engine, db, lifecycle.begin(incident, hearing[channel].wanting(event)))

    def _follow(
        self,
        event: Event,
        standing: Sequence[Incident],
        found: set[str],
        subscriptions: Sequence[Subscription],
    ) -> None:
        if not standing:
            return
        engine, env, people = self._engine, self._env, people_of(self._engine, subscriptions)
        past, now = self._deadlines.past() if event in deadlines.EVENTS else None, env.api.now()

        def decide(db: Connection, incident: Incident) -> lifecycle.Decision | None:
            is_loaded = env.catalog.known(incident.dag_id) is not None
            is_found = incident.subject in found
            outcome = (
                deadlines.outcome(incident, is_found, is_loaded, past, now)
                if past
                else conditions.outcome(incident, is_found, is_loaded)
            )
            here = [
                one
                for one in subscriptions
                if one.channel == incident.channel and deadlines.follows(one, incident)
            ]
            hearing = audiences(engine, db, here, dags_of(engine, db, incident), people)
            return lifecycle.follow(incident, hearing.get(incident.channel, Audience()), clock.now(), outcome)

        # Decided twice, as most checks change nothing and so need not wait for the right to write.
        with engine.db.read() as db:
            changing = [one.id for one in standing if decide(db, one)]
        for pk in changing:
            with engine.adding_work() as db:
                apply(engine, db, decide(db, incidents.rows.one(db, pk)))

    def _announce_new_dags(self, subscriptions: Sequence[Subscription]) -> None:
        with self._engine.db.read() as db:
            new = environments.unannounced_dags(db, self._env.name, NEW_DAGS_AT_ONCE)
        for dag, seen_at in new:
            trouble = conditions.new_dag(dag, wanting(subscriptions, Event.NEW_DAG, at=seen_at))
            hearing = read_audiences(self._engine, trouble.subscriptions, trouble.dags)
            with self._engine.adding_work() as db:
                environments.mark_announced(db, dag)
                self._begin(db, Event.NEW_DAG, trouble, hearing)
