"""Stores a channel's new ID, for every replica to follow."""

import time

import structlog

from bot.engine.runtime.engine import Engine
from bot.store import channels
from bot.store.database import StoreUnavailable

log = structlog.get_logger()
# Slack reports a new ID only once, so the bot tries again by itself if the database is away.
RETRY_PAUSES = (0, 1, 5, 30, 60, 300)


def record(engine: Engine, old_id: str, new_id: str) -> None:
    for pause in RETRY_PAUSES:
        time.sleep(pause)
        try:
            with engine.db.write() as db:
                channels.record_move(db, old_id, new_id)
            engine.follow_channel_moves()
        except StoreUnavailable as error:
            log.warning("database unavailable", cause=error.cause)
        else:
            log.info("a channel has a new ID", old_id=old_id, new_id=new_id)
            return
    log.error("a channel's new ID could not be stored", old_id=old_id, new_id=new_id)
