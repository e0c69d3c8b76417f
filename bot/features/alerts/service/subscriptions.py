"""Adds, changes and removes subscriptions, and keeps them in line with rights and with the settings."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time
from typing import NamedTuple
from weakref import WeakSet

from sqlalchemy import Connection

from bot.features.alerts.model import NOBODY, RIGHTS_JOB, TAKE_OVER_MESSAGE, Subscription
from bot.features.alerts.rules import audience
from bot.features.alerts.rules.audience import Change
from bot.features.alerts.service.audience import people_of, viewable_by
from bot.features.alerts.service.conditions import restart_later
from bot.features.alerts.service.incidents import follow_up
from bot.features.alerts.store import subscriptions
from bot.features.alerts.views import watch
from bot.kernel import access, clock, lookup
from bot.kernel.access import Actor, Need
from bot.kernel.engine import Engine
from bot.kernel.errors import Refusal
from bot.kernel.jobs.runner import JobKind, NotYet
from bot.kernel.jobs.store import Job
from bot.kernel.model.dags import Dag, Selector, read_selector, read_words
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox.model import NOTE_MESSAGE, MessageData, Outgoing
from bot.kernel.policy import TRIGGER_OR_RETRY, Person, Right, Rights
from bot.kernel.settings.file import AlertOptions, SubscriptionSettings
from bot.slack.text import is_direct

MAX_IN_CHANNEL = 200


class Subscribed(NamedTuple):
    subscription: Subscription
    is_new: bool


def conversation_of(engine: Engine, actor: Actor) -> str:
    """The bot is in no DM but its own, which stands in for the others."""
    if actor.channel is None or is_direct(actor.channel):
        return engine.directory.dm(actor.person.id)
    return actor.channel


def place_for(engine: Engine, actor: Actor) -> str:
    channel = conversation_of(engine, actor)
    if not is_direct(channel) and not engine.directory.can_post(channel):
        raise Refusal(
            "I cannot post in this conversation. Invite me with /invite and try again, "
            "or type this in your DM with me."
        )
    return channel


def typed_selector(engine: Engine, text: str) -> Selector:
    words, airflow = read_words(text, engine.environments)
    if len(words) != 1:
        raise Refusal("Name one DAG, one pattern such as sales_*, or one tag:x or owner:x.")
    selector = read_selector(words[0], airflow)
    return selector if selector.kind == "dag" else selector._replace(text=selector.text.lower())


def selector_from(engine: Engine, actor: Actor, text: str) -> Selector:
    """A DAG that it names must exist."""
    if (selector := typed_selector(engine, text)).kind != "dag":
        return selector
    try:
        dag = lookup.resolve(engine, actor, selector.text, selector.airflow, "subscribe")
    except lookup.NoSingleDag as error:
        others = [one.dag_id for one in error.candidates if one.dag_id.lower() != selector.text.lower()]
        raise Refusal(f"{error} Did you mean {' or '.join(others[:3])}?" if others else str(error)) from None
    return Selector("dag", dag.dag_id, dag.airflow)


@contextmanager
def changing(engine: Engine, channel: str) -> Iterator[Connection]:
    """A transaction, at whose end the channel's incidents are brought into line with its subscriptions."""
    with engine.db.read() as db:
        here = subscriptions.subscriptions_in(db, channel)
    people = people_of(engine, here)
    with engine.adding_work() as db:
        yield db
        follow_up(engine, db, channel, people)


def subscribe(
    engine: Engine, actor: Actor, channel: str, selector: Selector, options: AlertOptions
) -> Subscribed:
    """One that would add nothing is not added."""
    right = _require_right(engine, actor, channel, selector, options, "subscribe")
    policy = engine.settings.policy
    dags = list(filter(access.permitted(engine, actor, right), matched(engine, selector)))
    with changing(engine, channel) as db:
        here = subscriptions.subscriptions_in(db, channel)
        if twin := audience.twin(policy, here, selector, options, dags):
            return Subscribed(twin, False)
        if len(here) >= MAX_IN_CHANNEL:
            raise Refusal(
                f"{MAX_IN_CHANNEL} subscriptions in one place is the limit. Use a pattern or a tag."
            )
        added = _hand_to(
            engine, db, actor, subscriptions.subscribe(db, channel, actor.person.id, selector, options)
        )
        markup = watch.subscribed_note(actor.person, added, engine.env_label(selector.airflow))
        _record(db, actor, "subscribe", added, markup)
    return Subscribed(added, True)


def change(engine: Engine, actor: Actor, pk: int, selector: Selector, options: AlertOptions) -> None:
    """It goes by the editor's rights from then on, so that nobody borrows another's. Its maker stays."""
    old = editable(engine, actor, pk)
    if (selector, options) == (old.selector, old.options):
        return
    _require_right(engine, actor, old.channel, selector, options, "change subscription")
    with changing(engine, old.channel) as db:
        since = audience.since_after_edit(existing(db, pk), selector, options, clock.now())
        subscriptions.change_subscription(db, pk, selector, options, since)
        new = _hand_to(engine, db, actor, existing(db, pk))
        markup = watch.changed(actor.person, old, new, engine.env_label(selector.airflow))
        _record(db, actor, "change subscription", new, markup)


def take_over(engine: Engine, actor: Actor, pk: int) -> None:
    with engine.db.read() as db:
        old = existing(db, pk)
    action = "take over subscription"
    access.require(engine, actor, *need_to_run(engine, actor, old), action)
    _require_right(engine, actor, old.channel, old.selector, old.options, action)
    _require_no_other_dm(actor, old)
    with changing(engine, old.channel) as db:
        if not existing(db, pk).needs_owner:
            raise Refusal("That subscription no longer needs to be taken over.")
        new = _hand_to(engine, db, actor, old)
        markup = watch.taken_over(actor.person, new, engine.env_label(new.selector.airflow))
        _record(db, actor, action, new, markup)


def remove(engine: Engine, actor: Actor, *pks: int) -> None:
    """All of them, or none if one is not this person's to remove."""
    for old in [_removable(engine, actor, pk) for pk in pks]:
        with changing(engine, old.channel) as db:
            if subscriptions.subscriptions.get(db, old.id):
                subscriptions.unsubscribe(db, old.id)
                markup = watch.unsubscribed(actor.person, old, engine.env_label(old.selector.airflow))
                _record(db, actor, "unsubscribe", old, markup)


def existing(db: Connection, pk: int) -> Subscription:
    if (subscription := subscriptions.subscriptions.get(db, pk)) is None:
        raise Refusal("That subscription has been removed.")
    return subscription


def _right_for(actor: Actor, channel: str, options: AlertOptions) -> Rights:
    return audience.right_needed(audience.is_private(channel, options, actor.person.id))


def _require_right(
    engine: Engine, actor: Actor, channel: str, selector: Selector, options: AlertOptions, action: str
) -> Rights:
    """For one DAG that it matches, at least. It will cover no DAG for which the person lacks that right."""
    right = _right_for(actor, channel, options)
    # A pattern that matches only hidden DAGs must get the same answer as one that matches none.
    dags = filter(access.permitted(engine, actor), matched(engine, selector))
    try:
        access.require(engine, actor, *access.need_for_any(engine, actor, right, dags), action)
    except Refusal as error:
        if right != TRIGGER_OR_RETRY:
            raise
        instead = "Without it, you can subscribe in your DM with me, and mention nobody else."
        raise Refusal(f"{error} {instead}") from None
    return right


def need_to_run(engine: Engine, actor: Actor, subscription: Subscription) -> Need:
    """What it takes for the subscription to go by this person's rights and lose none of its DAGs."""
    right = _right_for(actor, subscription.channel, subscription.options)
    return access.need_for_all(engine, actor, right, _covered_by(engine, subscription))


def need_to_change(engine: Engine, actor: Actor, subscription: Subscription) -> Need:
    """To edit or mute it. Another person's takes `operate` for all that it covers."""
    if subscription.belongs_to(actor.person.id):
        if is_direct(subscription.channel):
            return Need(Right.VIEW, None)
        return need_to_run(engine, actor, subscription)
    return access.need_for_all(engine, actor, Right.OPERATE, _covered_by(engine, subscription))


def need_to_remove(engine: Engine, actor: Actor, subscription: Subscription) -> Need:
    """People may always remove their own, whatever has become of their rights."""
    is_own = subscription.belongs_to(actor.person.id)
    return Need(Right.VIEW, None) if is_own else need_to_change(engine, actor, subscription)


def manageable(engine: Engine, actor: Actor, pk: int, action: str) -> Subscription:
    with engine.db.read() as db:
        subscription = existing(db, pk)
    access.require(engine, actor, *need_to_change(engine, actor, subscription), action)
    return subscription


def _removable(engine: Engine, actor: Actor, pk: int) -> Subscription:
    with engine.db.read() as db:
        subscription = existing(db, pk)
    access.require(engine, actor, *need_to_remove(engine, actor, subscription), "unsubscribe")
    _require_not_declared(engine, subscription)
    return subscription


def editable(engine: Engine, actor: Actor, pk: int) -> Subscription:
    subscription = manageable(engine, actor, pk, "change subscription")
    _require_not_declared(engine, subscription)
    _require_no_other_dm(actor, subscription)
    return subscription


def need_to_add(actor: Actor) -> Need:
    return Need(Right.VIEW if actor.channel is None or is_direct(actor.channel) else TRIGGER_OR_RETRY, None)


def _require_not_declared(engine: Engine, subscription: Subscription) -> None:
    if subscription.is_declared:
        raise Refusal(
            "That subscription is fixed in dagbot.toml, so Slack can only mute it. "
            f"Ask {engine.settings.policy.contact} to change it."
        )


def _require_no_other_dm(actor: Actor, subscription: Subscription) -> None:
    """It would send that person what only the editor may view."""
    if subscription.is_in_dm_of_other(actor.person.id):
        raise Refusal("That subscription is in someone else's DM, so you can only mute or remove it.")


def left_out(engine: Engine, actor: Actor, subscription: Subscription) -> list[Dag]:
    """The DAGs that it matches and this person may view, but that it does not cover."""
    covered = {dag.ref for dag in _covered_by(engine, subscription)}
    seen = filter(access.permitted(engine, actor), matched(engine, subscription.selector))
    return [dag for dag in seen if dag.ref not in covered]


def matched(engine: Engine, selector: Selector) -> Iterator[Dag]:
    return (
        dag for env in engine.environments.values() for dag in env.catalog.snapshot() if selector.matches(dag)
    )


def _covered_by(engine: Engine, subscription: Subscription) -> Iterator[Dag]:
    """By the rights that were last checked, so that a list of subscriptions need not wait for Slack."""
    is_covered = (
        audience.viewable(engine.settings.policy, subscription, None)
        if subscription.rights
        else viewable_by(engine, subscription)
    )
    return filter(is_covered, matched(engine, subscription.selector))


def _hand_to(engine: Engine, db: Connection, actor: Actor, subscription: Subscription) -> Subscription:
    is_private = audience.is_private(subscription.channel, subscription.options, actor.person.id)
    rights = audience.rights_of(engine.settings.policy, actor.person, subscription.channel, is_private)
    return subscriptions.set_rights(db, subscription.id, actor.person.id, rights)


def _record(db: Connection, actor: Actor, action: str, subscription: Subscription, markup: str) -> None:
    asked = [*subscription.options.events, *(["digest"] if subscription.options.digest else [])]
    actor.record(db, action, "done", subscription.target, detail=", ".join(asked))
    if not is_direct(subscription.channel) or subscription.is_in_dm_of_other(actor.person.id):
        say(db, subscription.channel, actor.person.id, markup)


def say(db: Connection, channel: str, user_id: str, markup: str, thread: Outgoing | None = None) -> None:
    key = f"said:{user_id}:{clock.now().timestamp()}"
    if thread:
        outbox.add_note(db, thread, key, markup)
    else:
        outbox.add(db, key, NOTE_MESSAGE, "", channel, user_id=user_id, data=MessageData(markup=markup))


def _alike(engine: Engine, channel: str, selector: Selector) -> list[Subscription]:
    with engine.db.read() as db:
        return audience.named(subscriptions.subscriptions_in(db, channel), selector)


def set_digest(
    engine: Engine, actor: Actor, selector: Selector, at: time, days: tuple[int, ...]
) -> Subscribed:
    """On the person's own subscription to these DAGs, or else as a new one that is a digest only."""
    channel, zone = place_for(engine, actor), actor.person.zone
    wanted = {"digest": at, "digest_days": days, "zone": zone}
    # A deadline in another zone would move.
    own = [
        one
        for one in _alike(engine, channel, selector)
        if one.selector == selector
        and one.belongs_to(actor.person.id)
        and (one.options.zone == zone or one.options.deadline is None)
    ]
    if (old := max(own, key=lambda one: one.options.digest is not None, default=None)) is None:
        options = AlertOptions(events=()).model_copy(update=wanted)
        return subscribe(engine, actor, channel, selector, options)
    change(engine, actor, old.id, selector, old.options.model_copy(update=wanted))
    with engine.db.read() as db:
        new = existing(db, old.id)
    return Subscribed(new, new.options != old.options)


def stop_digest(engine: Engine, actor: Actor, selector: Selector) -> None:
    """Alerts go on."""
    here = _alike(engine, conversation_of(engine, actor), selector)
    if not (sending := [one for one in here if one.options.digest]):
        raise Refusal("No digest here is for exactly that, so I stopped none.")
    for one in sending:
        if one.options.events:
            change(engine, actor, one.id, one.selector, one.options.model_copy(update={"digest": None}))
        else:
            remove(engine, actor, one.id)


RIGHTS_SECONDS, SLACK_BUSY_SECONDS = 30, 5
DECLARED_SECONDS = 60
# The processes that have applied their settings file.
_has_declared: WeakSet[Engine] = WeakSet()


def _check_subscriber(engine: Engine, job: Job) -> datetime | NotYet | None:
    """Slack sends no event when someone leaves a group or is deactivated, so this check repeats."""
    with engine.db.read() as db:
        theirs = subscriptions.subscriptions_of(db, job.key)
    if not theirs:
        return None
    has_dags = all(env.catalog.is_loaded.is_set() for env in engine.environments.values())
    if not (has_dags and engine.directory.can_look_up(job.key)):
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
        if subscriptions.subscriptions.get(db, pk) != subscription:
            return
        subscriptions.set_rights(db, pk, person.id, rights)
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
        channels = {one.channel for one in subscriptions.subscriptions.where(db) if one.is_declared}
    for channel in channels | {one.channel for one in wanted}:
        with changing(engine, channel) as db:
            _declare_in(engine, db, channel, [one for one in wanted if one.channel == channel])


def _declare_in(engine: Engine, db: Connection, channel: str, wanted: list[SubscriptionSettings]) -> None:
    """A subscription that is only changed keeps its row, and so its mute and its start time."""

    def announce(did: str, subscription: Subscription) -> None:
        label = engine.env_label(subscription.selector.airflow)
        say(db, channel, NOBODY, watch.declared(did, subscription, label))

    stored = {
        (one.selector, one.options): one
        for one in subscriptions.subscriptions_in(db, channel)
        if one.is_declared
    }
    declared = dict.fromkeys((one.selector, one.options) for one in wanted)
    outdated = [one for key, one in stored.items() if key not in declared]
    for selector, options in (key for key in declared if key not in stored):
        if old := next((one for one in outdated if one.selector == selector), None):
            outdated.remove(old)
            since = audience.since_after_edit(old, selector, options, clock.now())
            subscriptions.change_subscription(db, old.id, selector, options, since)
            announce("changed the", subscriptions.subscriptions.one(db, old.id))
        else:
            announce("turned on", subscriptions.subscribe(db, channel, NOBODY, selector, options))
    for gone in outdated:
        subscriptions.unsubscribe(db, gone.id)
        announce("turned off", gone)


CHECK_SUBSCRIBER = JobKind(RIGHTS_JOB, _check_subscriber, abandon=restart_later)
APPLY_DECLARED = JobKind("apply_declared", _apply_declared_once, every=DECLARED_SECONDS, is_global=True)
