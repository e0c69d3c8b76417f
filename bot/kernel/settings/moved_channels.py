"""Reads settings that name a channel's old ID as if they named its new one."""

from collections.abc import Mapping
from dataclasses import replace

import structlog

from bot.kernel.settings.load import Settings

log = structlog.get_logger()


def with_moved_channels(settings: Settings, moves: Mapping[str, str]) -> Settings:
    """It is the same channel, so its rules and subscriptions hold, as when a public channel is shared."""
    rules, subscriptions = settings.policy.rules, settings.file.subscriptions
    named = {
        *(channel for rule in rules for channel in rule.channels),
        *(one.channel for one in subscriptions),
    }
    for old_id in sorted(named & moves.keys()):
        log.warning("the settings name a channel's old ID: replace it", old_id=old_id, new_id=moves[old_id])
    # A rule keeps the old ID too, for the rows that are yet to be moved.
    rules = [
        replace(rule, channels=(*rule.channels, *(moves[one] for one in rule.channels if one in moves)))
        for rule in rules
    ]
    subscriptions = tuple(
        one.model_copy(update={"channel": moves.get(one.channel, one.channel)}) for one in subscriptions
    )
    return replace(
        settings,
        policy=replace(settings.policy, rules=rules),
        file=settings.file.model_copy(update={"subscriptions": subscriptions}),
    )
