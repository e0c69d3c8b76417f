"""Keeps answers to Slack within two of its limits.

Slack drops an acknowledgement that is larger than a Socket Mode frame, and the socket with it.
It stacks three views in a modal, and refuses a fourth.
"""

import json
from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from bot.slack.blocks import Block, divider, present
from bot.slack.text import clip

MAX_FRAME_BYTES = 20_480
# For the envelope's ID and the keys around the payload.
_ENVELOPE_BYTES = 200
_SHORT_ERROR = 60
MAX_DEPTH = 3
MAX_BLOCKS = 100
_NOTICE = "stack_notice:"
# Slack sends a view with more keys than it takes back.
_SENT_KEYS = (
    *("type", "title", "submit", "close", "callback_id", "private_metadata"),
    *("notify_on_close", "clear_on_close"),
)
# Where `state.values` has an input's entry, and where the input takes it back.
_INITIAL_KEYS = {
    "value": "initial_value",
    **{
        f"selected_{kind}": f"initial_{kind}"
        for kind in ("option", "options", "users", "date", "time", "date_time")
    },
}


def fits(payload: Mapping[str, Any]) -> bool:
    # Measured as the SDK writes it: a character outside ASCII takes 6 or 12 bytes.
    return len(json.dumps(payload)) + _ENVELOPE_BYTES <= MAX_FRAME_BYTES


def options_ack(options: Sequence[Block]) -> dict[str, Any]:
    """The first options that fit. Typing more of a name finds the others."""
    return _most_that_fit(len(options), lambda count: {"options": list(options[:count])})


def errors_ack(errors: Mapping[str, str]) -> dict[str, Any]:
    """Too many long errors are shortened, and then the last wait for the next submission."""
    whole = {"response_action": "errors", "errors": dict(errors)}
    if fits(whole):
        return whole
    first, *others = errors.items()
    short = [first, *((block_id, clip(text, _SHORT_ERROR)) for block_id, text in others)]
    return _most_that_fit(len(short), lambda count: whole | {"errors": dict(short[:count])})


def _most_that_fit(total: int, build: Callable[[int], dict[str, Any]]) -> dict[str, Any]:
    return build(bisect_left(range(1, total + 1), True, key=lambda count: not fits(build(count))))


def depth(view: Block) -> int:
    """Of a view that Slack sent. It names only the first view and the one below it."""
    if view.get("type") != "modal":
        return 0
    if not (below := view.get("previous_view_id")):
        return 1
    return 2 if below == view.get("root_view_id") else 3


def has_room(top: Block, for_form: bool) -> bool:
    """Whether to open a view above `top`. A form leaves room for its preview, if that loses nothing typed."""
    needed = 2 if for_form and not top.get("submit") else 1
    return depth(top) + needed <= MAX_DEPTH


def as_replacement(view: Block) -> Block:
    """For a view that takes the place of the one it came from, and so cannot lead back to it."""
    if (close := view.get("close")) and close["text"] == "Back":
        return view | {"close": close | {"text": "Cancel"}}
    return view


def with_notice(view: Block, notice: list[Block]) -> Block:
    """A view that Slack sent, with what was typed in it, under a notice that replaces any earlier one."""
    values = view["state"]["values"]
    kept = [_filled(block, values) for block in view["blocks"] if not block["block_id"].startswith(_NOTICE)]
    added = [*notice, divider()][: MAX_BLOCKS - len(kept)]
    blocks = [*(block | {"block_id": f"{_NOTICE}{index}"} for index, block in enumerate(added)), *kept]
    return present(**{key: view.get(key) for key in _SENT_KEYS}, blocks=blocks)


def _filled(block: Block, values: dict[str, Any]) -> Block:
    """Slack keeps an entry across an update, but not across a placeholder."""
    if block["type"] != "input":
        return block
    element = block["element"]
    held = values.get(block["block_id"], {}).get(element["action_id"], {})
    initial = {_INITIAL_KEYS[key]: value for key, value in held.items() if key in _INITIAL_KEYS}
    return block | {"element": present(**element | initial)}
