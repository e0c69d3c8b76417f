"""Where a message goes, and where it goes instead when Slack refuses that."""

from typing import NamedTuple

from bot.core.alerts import life
from bot.core.model.conversations import is_direct, is_person
from bot.core.model.messages import Kind, MessageData, Outgoing
from bot.core.model.subscriptions import NOBODY
from bot.engine.alerts.audience import dags_of, read_audiences
from bot.engine.runs.poller import MOST_YOUNG, about_to_end
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.environment import Environment
from bot.slack.budgets import CHANNEL, RESERVED_CHANNELS
from bot.store import alerts, incidents, messages


class Route(NamedTuple):
    channel: str
    thread_ts: str | None
    is_shared: bool


def route(engine: Engine, message: Outgoing) -> Route:
    channel, thread_ts = message.channel, None
    if message.parent_pk and not message.diverted_from and not message.ts:
        with engine.db.read() as db:
            parent = messages.rows.one(db, message.parent_pk)
        # The reply to a card that someone deleted stands by itself.
        channel, thread_ts = parent.channel, None if parent.is_gone else parent.ts
    if is_person(channel):
        channel = engine.directory.dm(channel)
    return Route(channel, thread_ts, not is_direct(channel) and engine.directory.channel(channel).is_shared)


def prefetch(engine: Engine, env: Environment) -> None:
    """Looks up the channels of runs that are about to end, which saves each notice a round trip."""
    if not (awaited := about_to_end(engine, env)[:MOST_YOUNG]):
        return
    with engine.db.read() as db:
        channels = {card.channel for run in awaited for card in messages.cards(db, run.id) if card.ts}
    for channel in channels:
        if not is_direct(channel) and engine.slack.budgets.has_room(CHANNEL, RESERVED_CHANNELS):
            engine.directory.channel(channel)


def divert(engine: Engine, message: Outgoing, channel: str) -> bool:
    """Send it to its people instead. False when there is nobody, or that is what was refused."""
    can_divert = bool(message.user_id) and not message.diverted_from and channel != message.user_id
    others = _others_waiting(engine, message, channel) - {message.user_id, NOBODY} if can_divert else set()
    with engine.adding_work() as db:
        if not can_divert:
            messages.give_up(db, message)
            return False
        messages.divert(db, message, channel)
        for person in others:
            messages.add(
                db,
                f"{message.key}:{person}",
                message.kind,
                message.airflow,
                person,
                user_id=person,
                parent_pk=message.parent_pk,
                run_pk=message.run_pk,
                subject_pk=message.subject_pk,
                diverted_from=channel,
                data=MessageData(earlier=(message.id, *message.data.earlier)),
            )
    return True


def _others_waiting(engine: Engine, message: Outgoing, channel: str) -> set[str]:
    with engine.db.read() as db:
        if message.kind in (Kind.NOTICE, Kind.TASK_FAILURE):
            return set(messages.rows.one(db, message.parent_pk).data.followers)
        told = incidents.told_by(db, message)
        if message.kind is not Kind.ALERT or not told:
            return {incident.subscriber_id for incident in told}
        here, dags = alerts.subscriptions_in(db, channel), dags_of(engine, db, told[0])
    hearing = [life.followers(told[0], one) for one in read_audiences(engine, here, dags).values()]
    return {
        one.subscription.user_id for audience in hearing for one in audience.listeners if not one.is_muted
    }
