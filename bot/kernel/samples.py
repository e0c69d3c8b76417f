"""Samples of messages and views, drawn by the real views from made-up rows.

`dagbot doctor --post-to` tries them on real Slack, and the tests on the sandbox. Each package builds its own
in `samples.py`. A test fails for a function in a `views` module that makes a message or a modal and has none.
"""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any, NamedTuple

from bot.kernel.listeners import Call, Listeners
from bot.kernel.model.dags import Dag
from bot.kernel.outbox import views as outbox_views
from bot.kernel.settings.file import Commands
from bot.slack.blocks import Block, context
from bot.slack.messages import Message, lay_out

# The start of the action ID of every control on a sample.
ACTION = "sample:"
CLICKED = "This is a sample, so its buttons do nothing."

DAG = Dag("sample", "sample_sales", "A made-up pipeline.", schedule="At 06:00")
URL = "https://example.com/airflow"
CAUSE = "ValueError: row 3 has no region"


class SampleContext(NamedTuple):
    # Samples mention nobody else. Their rows have the ID 0, which no real row has.
    user_id: str
    commands: Commands
    now: datetime


class Samples(NamedTuple):
    """Each by its name. The name of a stored message's sample starts with the message's kind."""

    messages: Mapping[str, Message] = {}
    # Modals, and the Home view.
    views: Mapping[str, Block] = {}
    # A file's name and content.
    files: Mapping[str, tuple[str, bytes]] = {}


def no_label(_airflow: str) -> str:
    return ""


def build(_context: SampleContext) -> Samples:
    """The kernel's own samples."""
    note, channel = outbox_views.note("I will ping you when this run ends."), "C00000000"
    return Samples(
        {
            "note": note,
            "copy for someone who is not in the channel": outbox_views.copied(note, channel),
            "copy that its reader may not view": outbox_views.mentioned_elsewhere(channel),
            "note in a shared channel": outbox_views.for_shared_channel(note),
            "note that its channel refused": outbox_views.diverted(note, channel),
        },
        {"details of a message": outbox_views.details_modal(note)},
    )


def as_sample(message: Message, name: str) -> Message:
    """Makes a message safe to post: it says that it is a sample, and its controls act on nothing."""
    label = context(f"🧪 *Sample: {name}.* Sent by `dagbot doctor`. None of this happened.")
    return Message(f"Sample, not real: {message.text}", [label, *_disarmed(lay_out(message.blocks))])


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
