"""Opens an incident when a check finds a trouble, and ends it when that is over."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import datetime

from sqlalchemy import Connection

from bot.airflow.errors import Forbidden
from bot.airflow.load import Priority, at_least
from bot.core import clock
from bot.core.alerts import deadlines, life, ownership, troubles
from bot.core.alerts.audience import Audience, wanting
from bot.core.alerts.troubles import Trouble
from bot.core.model.incidents import AIRFLOW, SCHEDULER, Incident
from bot.core.model.subscriptions import Event, Subscription
from bot.engine.alerts.audience import audiences, dags_of, people_of, read_audiences
from bot.engine.alerts.checks import Checks
from bot.engine.alerts.deadlines import Deadlines
from bot.engine.alerts.incidents import apply
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.environment import Environment
from bot.store import alerts, environments, incidents

OUTAGE_SECONDS = 60
MOST_CONFIRMATIONS = 50
NEW_DAGS_AT_ONCE = 500

Check = Callable[[Sequence[Subscription], datetime], Iterable[Trouble]]


def _channels_told(of_subject: Iterable[Incident], trouble: Trouble) -> set[str]:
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
                self._open(Event.OUTAGE, [Trouble(AIRFLOW, env.catalog.snapshot(), subscriptions)])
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

    def _dead_scheduler(self, subscriptions: Sequence[Subscription], _now: datetime) -> list[Trouble]:
        env = self._env
        return (
            []
            if env.api.scheduler_is_alive()
            else [Trouble(SCHEDULER, env.catalog.snapshot(), subscriptions)]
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
            return incidents.standing(db, self._env.name, event)

    def _forget_resolved(self, resolved: Sequence[Incident], found: Sequence[Trouble]) -> None:
        """Once a trouble that someone resolved has gone, its return is news."""
        if gone := [
            one.id for one in resolved if not any(ownership.stands(one, trouble) for trouble in found)
        ]:
            with self._engine.db.write() as db:
                incidents.set_trouble_gone(db, gone)

    def _open(self, event: Event, found: Sequence[Trouble]) -> None:
        by_subject = defaultdict(list)
        for incident in self._standing(event) if found else ():
            by_subject[incident.subject].append(incident)
        confirmations = 0
        for trouble in found:
            told = _channels_told(by_subject[trouble.subject], trouble)
            untold = [one for one in wanting(trouble.subscriptions, event) if one.channel not in told]
            hearing = read_audiences(self._engine, untold, trouble.dags)
            confirmations += bool(hearing)
            if hearing and confirmations <= MOST_CONFIRMATIONS and (sure := self._confirm(event, trouble)):
                with self._engine.adding_work() as db:
                    self._begin(db, event, sure, hearing)

    @at_least(Priority.NORMAL)
    def _confirm(self, event: Event, trouble: Trouble) -> Trouble | None:
        if event in deadlines.EVENTS:
            return self._deadlines.confirm(trouble)
        return trouble if self._checks.confirm(trouble) else None

    def _begin(self, db: Connection, event: Event, trouble: Trouble, hearing: dict[str, Audience]) -> None:
        name = self._env.name
        told = _channels_told(incidents.standing(db, name, event, trouble.subject), trouble)
        warnings = incidents.open_about(db, name, Event.AT_RISK) if event is Event.DEADLINE else []
        for channel in hearing.keys() - told:
            incident = ownership.inherit(trouble.incident(channel, name, event, clock.now()), warnings)
            apply(self._engine, db, life.begin(incident, hearing[channel].wanting(event)))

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

        def decide(db: Connection, incident: Incident) -> life.Decision | None:
            is_loaded = env.catalog.known(incident.dag_id) is not None
            is_found = incident.subject in found
            outcome = (
                deadlines.outcome(incident, is_found, is_loaded, past, now)
                if past
                else troubles.outcome(incident, is_found, is_loaded)
            )
            here = [
                one
                for one in subscriptions
                if one.channel == incident.channel and deadlines.follows(one, incident)
            ]
            hearing = audiences(engine, db, here, dags_of(engine, db, incident), people)
            return life.follow(incident, hearing.get(incident.channel, Audience()), clock.now(), outcome)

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
            trouble = troubles.new_dag(dag, wanting(subscriptions, Event.NEW_DAG, at=seen_at))
            hearing = read_audiences(self._engine, trouble.subscriptions, trouble.dags)
            with self._engine.adding_work() as db:
                environments.mark_announced(db, dag)
                self._begin(db, Event.NEW_DAG, trouble, hearing)
