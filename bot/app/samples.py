"""Makes a message safe to post as a sample: it says that it is one, and its controls act on nothing."""

import re
from typing import Any

from bot.kernel.listeners import Call, Listeners
from bot.slack.blocks import Message, context, fold

# The start of the action ID of every control on a sample.
ACTION = "sample:"
CLICKED = "This is a sample, so its buttons do nothing."


def as_sample(message: Message, name: str) -> Message:
    label = context(f"🧪 *Sample: {name}.* Sent by `dagbot doctor`. None of this happened.")
    return Message(f"Sample, not real: {message.text}", [label, *_disarmed(fold(message.blocks))])


def _disarmed(part: Any) -> Any:
    if isinstance(part, list):
        return [_disarmed(item) for item in part]
    if isinstance(part, dict):
        return {key: ACTION + item if key == "action_id" else _disarmed(item) for key, item in part.items()}
    return part


def register(listen: Listeners) -> None:
    listen.action(re.compile(f"^{ACTION}"), click_sample)


def click_sample(call: Call) -> None:
    call.tell(CLICKED)
