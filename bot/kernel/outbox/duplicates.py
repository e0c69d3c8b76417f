"""Removes the second post of a message that reached Slack twice."""

import structlog
from sqlalchemy import Connection

from bot.kernel import clock
from bot.kernel.database import channels
from bot.kernel.engine import Engine
from bot.kernel.jobs import store as jobs
from bot.kernel.jobs.runner import JobKind
from bot.kernel.jobs.store import Job
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox.model import Outgoing
from bot.slack.gateway import SlackRefused

log = structlog.get_logger()
# How long after a repeated post the earlier one is looked for again, in case Slack was still storing it.
LATE_SECONDS = 10


def look_later(db: Connection, message: Outgoing) -> None:
    jobs.add(db, FIND.name, "", message.id, clock.after(LATE_SECONDS))


def remove_later(db: Connection, channel: str, ts: str) -> None:
    jobs.add(db, REMOVE.name, "", f"{channel} {ts}")


def _find(engine: Engine, job: Job) -> None:
    with engine.db.read() as db:
        message = outbox.rows.one(db, job.pk)
        parent = outbox.rows.get(db, message.parent_pk)
    thread_ts = parent.ts if parent and parent.channel == message.channel and not parent.is_gone else None
    since = message.sending_since or message.created_at
    for ts in engine.slack.find_all(message.channel, thread_ts, message.key, since):
        if ts != message.ts:
            _delete(engine, message.channel, ts)


def _remove(engine: Engine, job: Job) -> None:
    channel, ts = job.key.split()
    with engine.db.read() as db:
        channel = channels.current_id(db, channel)
    _delete(engine, channel, ts)


def _delete(engine: Engine, channel: str, ts: str) -> None:
    try:
        engine.slack.delete(channel, ts)
        log.info("removed a message that was posted twice", channel=channel)
    except SlackRefused as error:
        if error.code != "message_not_found":
            log.warning("a message that was posted twice stays", channel=channel, cause=str(error))


FIND = JobKind("find_duplicates", _find)
REMOVE = JobKind("remove_duplicate", _remove)
