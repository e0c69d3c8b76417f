"""Adds, changes and removes a channel's subscriptions."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from sqlalchemy import Connection

from bot.core import clock
from bot.core.alerts import subscribers
from bot.core.errors import Refusal
from bot.core.model.conversations import is_direct
from bot.core.model.dags import Dag
from bot.core.model.messages import Kind, MessageData, Outgoing
from bot.core.model.selectors import Selector
from bot.core.model.subscriptions import AlertOptions, Subscription
from bot.core.security.access import Right
from bot.core.text.selectors import read_selector, read_words
from bot.engine.alerts.audience import people_of, viewable_by
from bot.engine.alerts.incidents import follow_up
from bot.engine.dags import lookup
from bot.engine.runtime import access
from bot.engine.runtime.access import Actor
from bot.engine.runtime.engine import Engine
from bot.slack.views.alerting import watch_notes
from bot.store import alerts, messages

MOST_IN_CHANNEL = 200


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
        here = alerts.subscriptions_in(db, channel)
    people = people_of(engine, here)
    with engine.adding_work() as db:
        yield db
        follow_up(engine, db, channel, people)


def subscribe(
    engine: Engine, actor: Actor, channel: str, selector: Selector, options: AlertOptions
) -> Subscribed:
    """One that would add nothing is not added."""
    policy, dags = (
        engine.settings.policy,
        list(filter(access.permitted(engine, actor), matched(engine, selector))),
    )
    with changing(engine, channel) as db:
        here = alerts.subscriptions_in(db, channel)
        if twin := subscribers.twin(policy, here, selector, options, dags):
            return Subscribed(twin, False)
        if len(here) >= MOST_IN_CHANNEL:
            raise Refusal(
                f"{MOST_IN_CHANNEL} subscriptions in one place is the limit. Use a pattern or a tag."
            )
        added = _hand_to(engine, db, actor, alerts.subscribe(db, channel, actor.person.id, selector, options))
        markup = watch_notes.subscribed(actor.person, added, engine.env_label(selector.airflow))
        _record(db, actor, "subscribe", added, markup)
    return Subscribed(added, True)


def change(engine: Engine, actor: Actor, pk: int, selector: Selector, options: AlertOptions) -> None:
    """It goes by the editor's rights from then on, so that nobody borrows another's. Its maker stays."""
    old = editable(engine, actor, pk)
    if (selector, options) == (old.selector, old.options):
        return
    with changing(engine, old.channel) as db:
        since = subscribers.since_after_edit(existing(db, pk), selector, options, clock.now())
        alerts.change_subscription(db, pk, selector, options, since)
        new = _hand_to(engine, db, actor, old)
        markup = watch_notes.changed(actor.person, old, new, engine.env_label(selector.airflow))
        _record(db, actor, "change subscription", new, markup)


def take_over(engine: Engine, actor: Actor, pk: int) -> None:
    with engine.db.read() as db:
        old = existing(db, pk)
    hidden = (dag for dag in _covered_by(engine, old) if not access.may(engine, actor, Right.VIEW, dag))
    access.require(engine, actor, Right.VIEW, next(hidden, None), "take over subscription")
    _require_no_other_dm(actor, old)
    with changing(engine, old.channel) as db:
        if not existing(db, pk).needs_owner:
            raise Refusal("That subscription no longer needs to be taken over.")
        new = _hand_to(engine, db, actor, old)
        markup = watch_notes.taken_over(actor.person, new, engine.env_label(new.selector.airflow))
        _record(db, actor, "take over subscription", new, markup)


def remove(engine: Engine, actor: Actor, *pks: int) -> None:
    """All of them, or none if one is not this person's to remove."""
    for old in [removable(engine, actor, pk, "unsubscribe") for pk in pks]:
        with changing(engine, old.channel) as db:
            if alerts.subscriptions.get(db, old.id):
                alerts.unsubscribe(db, old.id)
                markup = watch_notes.unsubscribed(actor.person, old, engine.env_label(old.selector.airflow))
                _record(db, actor, "unsubscribe", old, markup)


def existing(db: Connection, pk: int) -> Subscription:
    if (subscription := alerts.subscriptions.get(db, pk)) is None:
        raise Refusal("That subscription has been removed.")
    return subscription


def manageable(engine: Engine, actor: Actor, pk: int, action: str) -> Subscription:
    """One's own, or another's for someone who may operate all that it covers."""
    with engine.db.read() as db:
        subscription = existing(db, pk)
    if not subscription.belongs_to(actor.person.id):
        beyond = (
            dag
            for dag in _covered_by(engine, subscription)
            if not access.may(engine, actor, Right.OPERATE, dag)
        )
        access.require(engine, actor, Right.OPERATE, next(beyond, None), action)
    return subscription


def removable(engine: Engine, actor: Actor, pk: int, action: str) -> Subscription:
    if (subscription := manageable(engine, actor, pk, action)).is_declared:
        raise Refusal(
            "That subscription is fixed in dagbot.toml, so Slack can only mute it. "
            f"Ask {engine.settings.policy.contact} to change it."
        )
    return subscription


def editable(engine: Engine, actor: Actor, pk: int) -> Subscription:
    subscription = removable(engine, actor, pk, "change subscription")
    _require_no_other_dm(actor, subscription)
    return subscription


def _require_no_other_dm(actor: Actor, subscription: Subscription) -> None:
    """It would send that person what only the editor may view."""
    if subscription.is_in_dm_of_other(actor.person.id):
        raise Refusal("That subscription is in someone else's DM, so you can only mute or remove it.")


def matched(engine: Engine, selector: Selector) -> Iterator[Dag]:
    return (
        dag for env in engine.environments.values() for dag in env.catalog.snapshot() if selector.matches(dag)
    )


def _covered_by(engine: Engine, subscription: Subscription) -> Iterator[Dag]:
    return filter(viewable_by(engine, subscription), matched(engine, subscription.selector))


def _hand_to(engine: Engine, db: Connection, actor: Actor, subscription: Subscription) -> Subscription:
    rights = subscribers.rights_of(engine.settings.policy, actor.person, subscription.channel)
    return alerts.set_rights(db, subscription.id, actor.person.id, rights)


def _record(db: Connection, actor: Actor, action: str, subscription: Subscription, markup: str) -> None:
    asked = [*subscription.options.events, *(["digest"] if subscription.options.digest else [])]
    actor.record(db, action, "done", subscription.target, detail=", ".join(asked))
    if not is_direct(subscription.channel) or subscription.is_in_dm_of_other(actor.person.id):
        say(db, subscription.channel, actor.person.id, markup)


def say(db: Connection, channel: str, user_id: str, markup: str, thread: Outgoing | None = None) -> None:
    key = f"said:{user_id}:{clock.now().timestamp()}"
    if thread:
        messages.add_note(db, thread, key, markup)
    else:
        messages.add(db, key, Kind.NOTE, "", channel, user_id=user_id, data=MessageData(markup=markup))
