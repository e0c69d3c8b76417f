"""Slack's report that a private channel has a new ID."""

from typing import Any

from bot.engine.runtime import channel_moves
from bot.engine.runtime.engine import Engine
from bot.handlers.listeners import Listeners


def register(listen: Listeners) -> None:
    listen.workspace_event("channel_id_changed", follow_channel)


def follow_channel(engine: Engine, event: dict[str, Any]) -> None:
    channel_moves.record(engine, event["old_channel_id"], event["new_channel_id"])
