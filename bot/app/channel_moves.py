"""Follows Slack's report that a private channel has a new ID."""

import time
from typing import Any

import structlog

from bot.kernel.database import channels
from bot.kernel.database.connection import StoreUnavailable
from bot.kernel.engine import Engine
from bot.kernel.listeners import Listeners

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


def register(listen: Listeners) -> None:
    listen.workspace_event("channel_id_changed", follow_channel)


def follow_channel(engine: Engine, event: dict[str, Any]) -> None:
    record(engine, event["old_channel_id"], event["new_channel_id"])
