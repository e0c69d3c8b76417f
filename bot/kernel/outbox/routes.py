"""Where a message goes, and where it goes instead when Slack refuses that."""

from typing import NamedTuple

from bot.kernel.database import tables
from bot.kernel.engine import Engine
from bot.kernel.jobs import leases
from bot.kernel.jobs.fencing import WRITE_MARGIN_SECONDS, LeaseLost
from bot.kernel.model.conversations import is_direct, is_person
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox.model import MessageData, Outgoing
from bot.kernel.outbox.render import Topics

# The bot may post in any public channel, but may upload only where it is a member.
NOT_A_MEMBER = {"not_in_channel", "channel_not_found"}


class Route(NamedTuple):
    channel: str
    thread_ts: str | None
    is_shared: bool


def route(engine: Engine, message: Outgoing) -> Route:
    channel, thread_ts = message.channel, None
    if message.parent_pk and not message.diverted_from and not message.ts:
        with engine.db.read() as db:
            parent = outbox.rows.one(db, message.parent_pk)
        # The reply to a card that someone deleted stands by itself.
        channel, thread_ts = parent.channel, None if parent.is_gone else parent.ts
    if is_person(channel):
        channel = engine.directory.dm(channel)
    return Route(channel, thread_ts, not is_direct(channel) and engine.directory.channel(channel).is_shared)


def divert(engine: Engine, message: Outgoing, channel: str) -> bool:
    """Send it to its people instead. False when there is nobody, or that is what was refused."""
    can_divert = bool(message.user_id) and not message.diverted_from and channel != message.user_id
    others = _others_waiting(engine, message, channel) - {message.user_id} if can_divert else set()
    with engine.adding_work() as db:
        if not can_divert:
            outbox.give_up(db, message)
            return False
        outbox.divert(db, message, channel)
        for person in others:
            outbox.add(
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
    if engine.message_kinds[message.kind].is_for_followers:
        with engine.db.read() as db:
            return set(outbox.rows.one(db, message.parent_pk).data.followers)
    finders = [topics.people for topics in engine.extensions(Topics) if topics.people]
    return {person for find in finders for person in find(engine, message, channel)}


def upload_once(engine: Engine, message: Outgoing, to: Route, name: str, title: str, content: bytes) -> None:
    """After a crash the file is looked for by its name, which must be this message's alone."""
    if message.sending_since and engine.slack.find(to.channel, to.thread_ts, name, message.sending_since):
        return
    file = engine.slack.upload(name, title, content)
    with engine.db.write() as db:
        # This replica may have been frozen since it claimed the message, while another sent the file.
        if not leases.is_held(db, tables.messages, message.id, WRITE_MARGIN_SECONDS):
            raise LeaseLost
        outbox.begin_sending(db, message)
    engine.slack.share(file, to.channel, to.thread_ts)
