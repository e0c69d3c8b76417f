"""Opens and ends the incidents of alert conditions: slow runs, new DAGs, outages and broken DAG files."""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from functools import partial

from sqlalchemy import Connection

from bot.airflow.errors import AirflowError, Forbidden, Unavailable
from bot.features.alerts.model import (
    AIRFLOW,
    ANNOUNCE_JOB,
    RUN_JOB,
    SCHEDULER,
    Incident,
    Phase,
    Subscription,
    new_group_key,
)
from bot.features.alerts.rules import conditions, lifecycle, ownership
from bot.features.alerts.rules.audience import Audience, wanting
from bot.features.alerts.rules.conditions import AlertCondition
from bot.features.alerts.service.audience import audiences, dags_of, people_of, read_audiences
from bot.features.alerts.service.incidents import apply
from bot.features.alerts.store import incidents
from bot.features.alerts.store import subscriptions as alerts
from bot.kernel import clock
from bot.kernel.database import environments, runs
from bot.kernel.engine import Engine
from bot.kernel.environment import Environment
from bot.kernel.jobs import store as jobs
from bot.kernel.jobs.runner import JobKind, NotYet
from bot.kernel.jobs.store import Job
from bot.kernel.model.runs import State
from bot.kernel.secrets.redaction import redact
from bot.kernel.settings.file import Event

# Airflow counts as down once it has not answered for this long.
OUTAGE_SECONDS = 60
POLL_SECONDS = 5
MAX_WAIT_SECONDS = 120
RESTART_SECONDS = 3600


class ConditionAlerts:
    """The incidents of one event and one item, such as a DAG's missed deadlines, in every channel."""

    def __init__(
        self,
        engine: Engine,
        airflow: str,
        event: Event,
        subscriptions: Iterable[Subscription],
        about: incidents.About,
    ) -> None:
        self._engine, self._airflow, self._event, self._about = engine, airflow, event, about
        self.subscriptions = wanting(subscriptions, event)
        with engine.db.read() as db:
            self.known = incidents.unresolved(db, airflow, event, about)

    def update(self, found: Sequence[AlertCondition]) -> None:
        """For an event whose incident is over as soon as its condition is no longer found."""
        self.end(found, lambda _incident, is_found: None if is_found else Phase.RECOVERED)
        self.open(found)

    def end(self, found: Sequence[AlertCondition], outcome: Callable[[Incident, bool], Phase | None]) -> None:
        """`outcome` gets an open incident and whether its condition is still found."""
        self._forget_cleared(found)
        if not (still_open := [one for one in self.known if not one.closed_at]):
            return
        engine, people = self._engine, people_of(self._engine, self.subscriptions)
        subjects = {condition.subject for condition in found}

        def decide(db: Connection, incident: Incident) -> lifecycle.Decision | None:
            here = [
                one
                for one in self.subscriptions
                if one.channel == incident.channel and conditions.follows(one, incident)
            ]
            by_channel = audiences(engine, db, here, dags_of(engine, db, incident), people)
            audience = by_channel.get(incident.channel, Audience())
            phase = outcome(incident, incident.subject in subjects)
            decision = lifecycle.follow(incident, audience, clock.now(), phase)
            if decision is None or decision.incident.phase is not Phase.RECOVERED:
                return decision
            ended = conditions.ended_by(decision.incident, incidents.clearing_run(db, incident))
            return decision._replace(incident=ended)

        # Most checks change nothing, so the decision is first made without the write lock.
        with engine.db.read() as db:
            changing = [one.id for one in still_open if decide(db, one)]
        for pk in changing:
            with engine.adding_work() as db:
                apply(engine, db, decide(db, incidents.rows.one(db, pk)))
        with engine.db.read() as db:
            self.known = incidents.unresolved(db, self._airflow, self._event, self._about)

    def _forget_cleared(self, found: Sequence[AlertCondition]) -> None:
        """A condition that someone resolved alerts again once it has cleared and come back."""
        cleared = [
            one.id
            for one in self.known
            if one.closed_at and not any(ownership.is_same_condition(one, condition) for condition in found)
        ]
        if cleared:
            with self._engine.db.write() as db:
                incidents.set_condition_cleared(db, cleared)

    def waiting_channels(self, condition: AlertCondition) -> dict[str, Audience]:
        """The channels that should have an alert for this condition, and have none yet."""
        alerted = _channels_alerted(self.known, condition)
        waiting = [one for one in condition.subscriptions if one.channel not in alerted]
        return read_audiences(self._engine, wanting(waiting, self._event), condition.dags)

    def open(
        self,
        found: Iterable[AlertCondition],
        explain: Callable[[AlertCondition], AlertCondition] | None = None,
    ) -> None:
        """`explain` may ask Airflow, so it is called only for a condition that is about to alert."""
        for condition in found:
            if channels := self.waiting_channels(condition):
                explained = explain(condition) if explain else condition
                with self._engine.adding_work() as db:
                    self.begin(db, explained, channels)

    def begin(self, db: Connection, condition: AlertCondition, channels: dict[str, Audience]) -> None:
        airflow, event = self._airflow, self._event
        known = incidents.unresolved(db, airflow, event, self._about)
        alerted, key = _channels_alerted(known, condition), _group_key(known, condition)
        is_deadline = event is Event.DEADLINE
        warnings = incidents.unresolved(db, airflow, Event.AT_RISK, self._about) if is_deadline else []
        for channel in sorted(channels.keys() - alerted):
            incident = condition.incident(channel, airflow, event, clock.now())
            incident = incident.model_copy(update={"group_key": key})
            incident = ownership.inherit(incident, [one for one in warnings if not one.closed_at])
            apply(self._engine, db, lifecycle.begin(incident, channels[channel].wanting(event)))


def _group_key(known: Iterable[Incident], condition: AlertCondition) -> str:
    """One condition is one group, in however many channels it is followed."""
    alike = (one for one in known if one.subject == condition.subject and not one.closed_at)
    same = (one.group_key for one in alike if one.finding.deadline == condition.finding.deadline)
    return next(same, None) or new_group_key()


def _channels_alerted(known: Iterable[Incident], condition: AlertCondition) -> set[str]:
    return {
        one.channel
        for one in known
        if one.subject == condition.subject
        if not one.closed_at or ownership.is_same_condition(one, condition)
    }


def has_current_runs(db: Connection, airflow: str) -> bool:
    """False during an outage, and after a restart until the runs have been read again."""
    state = environments.state(db, airflow)
    return state.has_current_endings and bool(state.active_read_at) and not state.down_since


def wait_for_runs(job: Job) -> NotYet:
    """The wait grows, as thousands of checks may fall due in a long outage."""
    return NotYet(min(MAX_WAIT_SECONDS, job.attempts**2))


def in_bot_time(moment: datetime, airflow_now: datetime) -> datetime:
    """A second later, because Airflow's clock is known only to the second."""
    return clock.after((moment - airflow_now).total_seconds() + 1)


def restart_later(_engine: Engine, db: Connection, job: Job) -> None:
    """A check is owed for as long as its subscription exists, so one that is given up starts again."""
    jobs.add(db, job.kind, job.airflow, job.key, clock.after(RESTART_SECONDS))


def _check_run(engine: Engine, job: Job) -> datetime | NotYet | None:
    env = engine.environment(job.airflow)
    with engine.db.read() as db:
        if (run := runs.rows.get(db, job.pk)) is None:
            return None
        if not has_current_runs(db, env.name):
            return wait_for_runs(job)
    dag, now = env.catalog.get(run.dag_id), env.api.now()
    with engine.db.read() as db:
        covering = alerts.subscriptions_covering(db, dag)
    slow = ConditionAlerts(engine, env.name, Event.SLOW, covering, incidents.of_run(run.id))
    if run.state is not State.RUNNING or not slow.subscriptions:
        slow.update([])
        return None
    options, age = [one.options for one in slow.subscriptions], conditions.working_time(run, now)
    usual, error = None, None
    try:
        usual = env.catalog.usual_seconds(dag.dag_id) if conditions.needs_usual(options, age) else None
    except AirflowError as unread:
        # A limit in minutes needs no history, so it alerts before the job fails.
        error = unread
    slow.update([conditions.slow(run, dag, slow.subscriptions, usual, now)])
    if error:
        raise error
    wait = conditions.until_slow(options, age, usual)
    return None if wait is None else in_bot_time(now + wait, now)


def _announce_dag(engine: Engine, job: Job) -> None:
    with engine.db.read() as db:
        stored = environments.stored_dag(db, job.airflow, job.key)
        if stored is None or stored.unannounced_since is None:
            return
        covering = alerts.subscriptions_covering(db, stored.dag)
    wanted = wanting(covering, Event.NEW_DAG, at=stored.unannounced_since)
    condition = conditions.new_dag(stored.dag, wanted)
    new = ConditionAlerts(engine, job.airflow, Event.NEW_DAG, wanted, incidents.of_dag(job.key))
    channels = new.waiting_channels(condition)
    with engine.adding_work() as db:
        if environments.mark_announced(db, stored.dag):
            new.begin(db, condition, channels)


def poll_health(engine: Engine, env: Environment) -> None:
    with engine.db.read() as db:
        subscriptions = alerts.subscriptions_wanting(db, env.name, Event.OUTAGE)
        down_since, is_current = environments.state(db, env.name).down_since, has_current_runs(db, env.name)
    outages = ConditionAlerts(engine, env.name, Event.OUTAGE, subscriptions, incidents.ANY)
    if down_since and clock.since(down_since) >= OUTAGE_SECONDS:
        # The scheduler's state cannot be known meanwhile, so its incident stays as it is.
        outages.open(
            [AlertCondition(AIRFLOW, env.catalog.snapshot(), subscriptions)], partial(_with_refusal, env)
        )
    elif is_current and env.catalog.is_loaded.is_set():
        is_dead = bool(subscriptions) and not env.api.scheduler_is_alive()
        outages.update([AlertCondition(SCHEDULER, env.catalog.snapshot(), subscriptions)] if is_dead else [])


def _with_refusal(env: Environment, outage: AlertCondition) -> AlertCondition:
    """The poll of runs also fails when Airflow is up and refuses the bot, so this finds out which it is."""
    try:
        env.api.ended_since(env.api.now())
    except AirflowError as error:
        if not isinstance(error, Unavailable):
            return outage.having(error=redact(str(error)))
    return outage


def poll_import_errors(engine: Engine, env: Environment) -> None:
    with engine.db.read() as db:
        if not (has_current_runs(db, env.name) and env.catalog.is_loaded.is_set()):
            return
        subscriptions = alerts.subscriptions_wanting(db, env.name, Event.IMPORT_ERROR)
    try:
        failures = env.api.import_failures() if subscriptions else []
    except Forbidden:
        return
    with engine.db.read() as db:
        found = [
            conditions.broken_file(one, env.catalog.in_file(db, one.file), subscriptions) for one in failures
        ]
    ConditionAlerts(engine, env.name, Event.IMPORT_ERROR, subscriptions, incidents.ANY).update(found)


CHECK_RUN = JobKind(RUN_JOB, _check_run, concurrency=2, abandon=restart_later)
ANNOUNCE_DAG = JobKind(ANNOUNCE_JOB, _announce_dag)
