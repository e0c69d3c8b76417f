"""Adds, changes and removes a channel's subscriptions."""

from typing import NamedTuple

from sqlalchemy import Connection

from bot.core import clock
from bot.core.errors import Refusal
from bot.core.model.conversations import is_direct
from bot.core.model.dags import Dag, DagRef
from bot.core.model.messages import Kind, MessageData
from bot.core.model.selectors import Selector
from bot.core.model.subscriptions import AlertOptions, Event, Subscription
from bot.core.security.access import Right
from bot.core.text.selectors import read_selector, read_words
from bot.engine.alerts.audience import wanting
from bot.engine.dags import lookup
from bot.engine.runtime import access
from bot.engine.runtime.access import Actor
from bot.engine.runtime.engine import Engine
from bot.slack.views import notes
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


def selector_from(engine: Engine, actor: Actor, text: str) -> Selector:
    words, airflow = read_words(text, engine.environments)
    if len(words) != 1:
        raise Refusal("Name one DAG, one pattern such as sales_*, or one tag:x or owner:x.")
    selector = read_selector(words[0], airflow)
    if selector.kind != "dag":
        return selector._replace(text=selector.text.lower())
    try:
        dag = lookup.resolve(engine, actor, selector.text, airflow, "subscribe")
    except lookup.NoSingleDag as error:
        others = [one.dag_id for one in error.candidates if one.dag_id.lower() != selector.text.lower()]
        raise Refusal(f"{error} Did you mean {' or '.join(others[:3])}?" if others else str(error)) from None
    return Selector("dag", dag.dag_id, dag.airflow)


def covered(engine: Engine, actor: Actor, selector: Selector) -> int | None:
    """How many DAGs it matches; None while their list is still unread."""
    number = sum(map(selector.matches, lookup.visible(engine, actor, selector.airflow)))
    return (
        number
        if all(env.catalog.is_loaded.is_set() for env in lookup.chosen_environments(engine, selector.airflow))
        else None
    )


def subscribe(
    engine: Engine, actor: Actor, channel: str, selector: Selector, options: AlertOptions
) -> Subscribed:
    """The same one twice is one subscription."""
    with engine.adding_work() as db:
        here = alerts.subscriptions_in(db, channel)
        for other in here:
            same = other.options.model_copy(update={"zone": options.zone}) == options
            if other.selector == selector and other.user_id == actor.person.id and same:
                return Subscribed(other, False)
        if len(here) >= MOST_IN_CHANNEL:
            raise Refusal(
                f"{MOST_IN_CHANNEL} subscriptions in one place is the limit. Use a pattern or a tag."
            )
        added = alerts.subscriptions.add(
            db, channel=channel, user_id=actor.person.id, **_columns(selector, options)
        )
        _record(
            db, actor, "subscribe", added, notes.subscribed(added, engine.env_label(added.selector.airflow))
        )
    return Subscribed(added, True)


def change(engine: Engine, actor: Actor, pk: int, selector: Selector, options: AlertOptions) -> None:
    """Whoever changes a subscription answers for it from then on, so nobody borrows another's rights."""
    old = manageable(engine, actor, pk, "change subscription")
    if (selector, options) == (old.selector, old.options):
        return
    with engine.adding_work() as db:
        alerts.subscriptions.update(db, pk, user_id=actor.person.id, **_columns(selector, options))
        if new := alerts.subscriptions.get(db, pk):
            _record(
                db,
                actor,
                "change subscription",
                new,
                notes.subscribed(new, engine.env_label(selector.airflow)),
            )
            _close_uncovered(engine, db, old.channel)


def _close_uncovered(engine: Engine, db: Connection, channel: str) -> None:
    """Nothing would tell that they recover, and one left open would swallow a later subscription's alert."""
    here = wanting(alerts.subscriptions_in(db, channel), Event.FAILURE)
    for incident in alerts.open_in(db, channel):
        dag = lookup.known_or_bare(engine, incident.dag)
        if incident.event is Event.FAILURE and not any(one.selector.matches(dag) for one in here):
            alerts.incidents.update(db, incident.id, closed_at=clock.now(), is_dropped=True)


def remove(engine: Engine, actor: Actor, pk: int) -> None:
    old = manageable(engine, actor, pk, "unsubscribe")
    with engine.adding_work() as db:
        if alerts.subscriptions.get(db, pk):
            alerts.subscriptions.delete(db, [pk])
            _close_uncovered(engine, db, old.channel)
            alerts.mutes.delete(
                db, [mute.id for mute in alerts.mutes_in(db, old.channel) if mute.subscription_pk == pk]
            )
            _record(
                db,
                actor,
                "unsubscribe",
                old,
                notes.unsubscribed(old, engine.env_label(old.selector.airflow), actor.person.id),
            )


def listed(engine: Engine, actor: Actor, channel: str) -> list[Subscription]:
    """Without those that name a DAG which this person may not view."""
    with engine.db.read() as db:
        here = alerts.subscriptions_in(db, channel)
    viewable = access.permitted(engine, actor)
    return [
        one
        for one in here
        if one.user_id == actor.person.id
        or one.selector.kind != "dag"
        or any(map(viewable, _dags(engine, one)))
    ]


def manageable(engine: Engine, actor: Actor, pk: int, action: str) -> Subscription:
    """One's own, or another's for someone who may operate all that it covers."""
    with engine.db.read() as db:
        subscription = alerts.subscriptions.get(db, pk)
    if subscription is None:
        raise Refusal("That subscription has been removed.")
    if subscription.user_id != actor.person.id:
        theirs = engine.settings.policy.viewable(
            engine.directory.person(subscription.user_id), subscription.channel
        )
        beyond = (
            dag
            for dag in _dags(engine, subscription)
            if theirs(dag) and not access.may(engine, actor, Right.OPERATE, dag)
        )
        access.require(engine, actor, Right.OPERATE, next(beyond, None), action)
    return subscription


def _dags(engine: Engine, subscription: Subscription) -> list[Dag]:
    return [
        dag
        for env in engine.environments.values()
        for dag in env.catalog.all()
        if subscription.selector.matches(dag)
    ]


def _columns(selector: Selector, options: AlertOptions) -> dict[str, object]:
    return {"airflow": selector.airflow, "selector": selector, "options": options, "since": clock.now()}


def _record(db: Connection, actor: Actor, action: str, subscription: Subscription, markup: str) -> None:
    selector = subscription.selector
    dag = DagRef(selector.airflow, str(selector))
    actor.record(db, action, "done", dag, detail=", ".join(subscription.options.events))
    if not is_direct(subscription.channel):
        say(db, subscription.channel, actor, markup)


def say(db: Connection, channel: str, actor: Actor, markup: str) -> None:
    key = f"said:{actor.person.id}:{clock.now().timestamp()}"
    messages.add(db, key, Kind.NOTE, "", channel, user_id=actor.person.id, data=MessageData(markup=markup))
