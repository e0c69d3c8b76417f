"""Removes the second copy of a message that reached Slack twice."""

import structlog
from sqlalchemy import Connection

from bot.kernel.engine import Engine
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox.model import SPARES_MESSAGE, MessageData, Outgoing
from bot.slack.gateway import SlackRefused

log = structlog.get_logger()
# How long after a repeated post the earlier one is looked for again, in case Slack was still at it.
LATE_SECONDS = 10


def look_later(db: Connection, message: Outgoing) -> None:
    outbox.add_chore(db, SPARES_MESSAGE, message, MessageData(), LATE_SECONDS)


def remove_later(db: Connection, message: Outgoing, ts: str) -> None:
    outbox.add_chore(db, SPARES_MESSAGE, message, MessageData(spare=(message.channel, ts)))


def remove(engine: Engine, chore: Outgoing) -> None:
    for channel, ts in [chore.data.spare] if chore.data.spare else _in_history(engine, chore):
        try:
            engine.slack.delete(channel, ts)
            log.info("removed a message that was posted twice", channel=channel)
        except SlackRefused as error:
            if error.code != "message_not_found":
                log.warning("a message that was posted twice stays", channel=channel, cause=str(error))
    with engine.db.write() as db:
        outbox.end_chore(db, chore)


def _in_history(engine: Engine, chore: Outgoing) -> list[tuple[str, str]]:
    with engine.db.read() as db:
        message = outbox.rows.one(db, chore.subject_pk)
        parent = outbox.rows.get(db, message.parent_pk)
    thread_ts = parent.ts if parent and parent.channel == message.channel and not parent.is_gone else None
    found = engine.slack.find_all(
        message.channel, thread_ts, message.key, message.sending_since or chore.created_at
    )
    return [(message.channel, ts) for ts in found if ts != message.ts]
