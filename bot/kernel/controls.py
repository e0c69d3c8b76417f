"""Removes from a private view the buttons and menu options that its reader may not use.

A message in a channel keeps them all, because other readers may have the right. Either way, the listener
checks the right again.
"""

from collections.abc import Callable, Collection
from functools import cache
from typing import NamedTuple

from bot.kernel.access import Actor
from bot.kernel.engine import Engine
from bot.kernel.errors import Refusal
from bot.slack.blocks import Block, Message, keep


class ControlRule(NamedTuple):
    """Says who may use some of a feature's controls. A control without a rule is shown to every reader."""

    # An action ID of the form `answer:2` is listed as `answer`.
    action_ids: Collection[str]
    # Gets the control's action ID and value. It is called outside any transaction.
    is_usable: Callable[[Engine, Actor, str, str], bool]


def usable_blocks(engine: Engine, actor: Actor, blocks: list[Block]) -> list[Block]:
    rules = {action_id: rule for rule in engine.extensions(ControlRule) for action_id in rule.action_ids}

    @cache
    def is_usable(action_id: str, value: str) -> bool:
        rule = rules.get(action_id.partition(":")[0])
        try:
            return rule is None or rule.is_usable(engine, actor, action_id, value)
        except Refusal:
            # The control stays, so that its listener can say what is wrong.
            return True

    return keep(blocks, is_usable)


def usable_message(engine: Engine, actor: Actor, message: Message) -> Message:
    return message._replace(blocks=usable_blocks(engine, actor, message.blocks))


def usable_modal(engine: Engine, actor: Actor, view: Block) -> Block:
    return view | {"blocks": usable_blocks(engine, actor, view["blocks"])}
