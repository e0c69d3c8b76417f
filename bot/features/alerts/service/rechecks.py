"""Keeps subscriptions in line with their subscribers' rights and with the settings file."""

from datetime import datetime
from weakref import WeakSet

from sqlalchemy import Connection

from bot.features.alerts.model import NOBODY, RIGHTS_JOB, TAKE_OVER_MESSAGE, Subscription
from bot.features.alerts.rules import audience
from bot.features.alerts.rules.audience import Change
from bot.features.alerts.service.conditions import restart_later
from bot.features.alerts.service.subscriptions import changing, matched, say
from bot.features.alerts.store import subscriptions as alerts
from bot.features.alerts.views import watch
from bot.kernel import clock
from bot.kernel.engine import Engine
from bot.kernel.jobs.runner import JobKind, NotYet
from bot.kernel.jobs.store import Job
from bot.kernel.outbox import store as outbox
from bot.kernel.policy import Person
from bot.kernel.settings.subscriptions import SubscriptionSettings

RIGHTS_SECONDS, SLACK_BUSY_SECONDS = 30, 5
DECLARED_SECONDS = 60
# The processes that have applied their settings file.
_has_declared: WeakSet[Engine] = WeakSet()


def _check_subscriber(engine: Engine, job: Job) -> datetime | NotYet | None:
    """Slack sends no event when someone leaves a group or is deactivated, so this check repeats."""
    with engine.db.read() as db:
        theirs = alerts.subscriptions_of(db, job.key)
    if not theirs:
        return None
    has_dags = all(env.catalog.is_loaded.is_set() for env in engine.environments.values())
    if not (has_dags and engine.directory.is_at_hand(job.key)):
        return NotYet(SLACK_BUSY_SECONDS)
    person = engine.directory.person(job.key, certain=True)
    for subscription in theirs:
        update_rights(engine, subscription, person)
    return clock.after(RIGHTS_SECONDS)


def update_rights(engine: Engine, subscription: Subscription, person: Person) -> None:
    pk, channel, dags = subscription.id, subscription.channel, matched(engine, subscription.selector)
    rights, change = audience.check_rights(engine.settings.policy, subscription, person, dags)
    if rights == subscription.rights:
        return
    with changing(engine, channel) as db:
        if alerts.subscriptions.get(db, pk) != subscription:
            return
        alerts.set_rights(db, pk, person.id, rights)
        if change is Change.RIGHTS_BACK:
            label = engine.env_label(subscription.selector.airflow)
            say(db, channel, person.id, watch.rights_back(subscription, label))
        elif change is not Change.NONE:
            key = f"take-over:{pk}:{clock.now().timestamp()}"
            outbox.add(db, key, TAKE_OVER_MESSAGE, "", channel, subject_pk=pk)


def _apply_declared_once(engine: Engine, _job: Job) -> None:
    """Once in each process, so that two replicas with different files do not undo each other for ever.

    The job recurs because an older replica may take it before the new one does.
    """
    if engine not in _has_declared:
        apply_declared(engine)
        _has_declared.add(engine)


def apply_declared(engine: Engine) -> None:
    wanted = engine.settings.file.subscriptions
    with engine.db.read() as db:
        channels = {one.channel for one in alerts.subscriptions.where(db) if one.is_declared}
    for channel in channels | {one.channel for one in wanted}:
        with changing(engine, channel) as db:
            _declare_in(engine, db, channel, [one for one in wanted if one.channel == channel])


def _declare_in(engine: Engine, db: Connection, channel: str, wanted: list[SubscriptionSettings]) -> None:
    """A subscription that is only changed keeps its row, and so its mute and its start time."""

    def announce(did: str, subscription: Subscription) -> None:
        label = engine.env_label(subscription.selector.airflow)
        say(db, channel, NOBODY, watch.declared(did, subscription, label))

    stored = {
        (one.selector, one.options): one for one in alerts.subscriptions_in(db, channel) if one.is_declared
    }
    declared = dict.fromkeys((one.selector, one.options) for one in wanted)
    outdated = [one for key, one in stored.items() if key not in declared]
    for selector, options in (key for key in declared if key not in stored):
        if old := next((one for one in outdated if one.selector == selector), None):
            outdated.remove(old)
            since = audience.since_after_edit(old, selector, options, clock.now())
            alerts.change_subscription(db, old.id, selector, options, since)
            announce("changed the", alerts.subscriptions.one(db, old.id))
        else:
            announce("turned on", alerts.subscribe(db, channel, NOBODY, selector, options))
    for gone in outdated:
        alerts.unsubscribe(db, gone.id)
        announce("turned off", gone)


CHECK_SUBSCRIBER = JobKind(RIGHTS_JOB, _check_subscriber, abandon=restart_later)
APPLY_DECLARED = JobKind("apply_declared", _apply_declared_once, every=DECLARED_SECONDS, is_global=True)
