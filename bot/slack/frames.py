"""Keeps acknowledgements within Socket Mode's frame. Slack drops a larger one, and the socket with it."""

import json
from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from bot.slack.blocks import Block
from bot.slack.text import clip

LARGEST_FRAME = 20_480
# For the envelope's ID and the keys around the payload.
_ENVELOPE_BYTES = 200
_SHORT_ERROR = 60


def fits(payload: Mapping[str, Any]) -> bool:
    # Measured as the SDK writes it: a character outside ASCII takes 6 or 12 bytes.
    return len(json.dumps(payload)) + _ENVELOPE_BYTES <= LARGEST_FRAME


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
