"""`/dag-watch SELECTOR digest`: adds, moves or stops a digest."""

from datetime import time

from bot.core.alerts import subscribers
from bot.core.errors import Refusal
from bot.core.model.selectors import Selector
from bot.core.model.subscriptions import AlertOptions, Subscription
from bot.engine.alerts import subscriptions
from bot.engine.alerts.subscriptions import Subscribed
from bot.engine.runtime.access import Actor
from bot.engine.runtime.engine import Engine
from bot.store import alerts


def _alike(engine: Engine, channel: str, selector: Selector) -> list[Subscription]:
    with engine.db.read() as db:
        return subscribers.named(alerts.subscriptions_in(db, channel), selector)


def set_digest(
    engine: Engine, actor: Actor, selector: Selector, at: time, days: tuple[int, ...]
) -> Subscribed:
    """On the person's own subscription to these DAGs, or else as a new one that is a digest only."""
    channel, zone = subscriptions.place_for(engine, actor), actor.person.zone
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
        return subscriptions.subscribe(engine, actor, channel, selector, options)
    subscriptions.change(engine, actor, old.id, selector, old.options.model_copy(update=wanted))
    with engine.db.read() as db:
        new = subscriptions.existing(db, old.id)
    return Subscribed(new, new.options != old.options)


def stop_digest(engine: Engine, actor: Actor, selector: Selector) -> None:
    """Alerts go on."""
    here = _alike(engine, subscriptions.conversation_of(engine, actor), selector)
    if not (sending := [one for one in here if one.options.digest]):
        raise Refusal("No digest here is for exactly that, so I stopped none.")
    for one in sending:
        if one.options.events:
            subscriptions.change(
                engine, actor, one.id, one.selector, one.options.model_copy(update={"digest": None})
            )
        else:
            subscriptions.remove(engine, actor, one.id)
