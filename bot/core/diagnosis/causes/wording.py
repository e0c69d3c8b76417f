"""What the words of a line tell: whether it reports an error, and gives a reason or only a verdict."""

import re

from bot.core.diagnosis.causes import vocabulary
from bot.core.diagnosis.causes.traces import EXCEPTION, without_module

# Only the ends of a longer line are judged, which bounds the work for each line.
_ENDS = 400


def _lower(text: str) -> str:
    return (text if len(text) <= 2 * _ENDS else f"{text[:_ENDS]} {text[-_ENDS:]}").lower()


def strength(text: str, level: str = "") -> int:
    """How plainly a line reports an error: 0 not at all, 4 as an exception or under a label."""
    lower = _lower(text)
    if vocabulary.ADVICE.match(lower):
        return 0
    is_labelled = bool(vocabulary.LABEL.search(lower) or EXCEPTION.match(text))
    sounds_bad = bool(vocabulary.REASON.search(lower) or vocabulary.FAILS.search(lower))
    if level in ("info", "warning"):
        return 2 if is_labelled else int(sounds_bad)
    if is_labelled or level == "error":
        return 4
    if vocabulary.PLACE.search(lower) or vocabulary.MESSAGE_FIELD.match(lower):
        return 3
    return 2 * sounds_bad + bool(vocabulary.TOOL.match(text))


def detail(text: str) -> int:
    """From -3 for a bare verdict, a tally or a pointer, to 3 for a reason with its object."""
    lower = _lower(without_module(text))
    if vocabulary.SECOND_HAND.search(lower):
        return -2
    has_reason = bool(vocabulary.REASON.search(lower)) and not vocabulary.COMMAND_FAILED.search(lower)
    if not has_reason and (vocabulary.TALLY.search(lower) or vocabulary.EXIT_CODE.search(lower)):
        return -3
    has_object = bool(vocabulary.OBJECT.search(lower))
    own_words = {word for word in re.findall(r"[\w.-]+", lower) if word.strip(".").isalpha()}
    own_words = {word.strip(".") for word in own_words} - vocabulary.VERDICT_WORDS
    if len(own_words) + has_object < 2 and not (has_reason and own_words - {"could", "unknown"}):
        return -3 if not (own_words or has_object) else -1
    return 2 * has_reason + has_object


def is_aside(text: str) -> bool:
    """Advice, or what a program says as it ends."""
    lower = _lower(text)
    return bool(
        vocabulary.ADVICE.match(lower)
        or (vocabulary.SIGN_OFF.match(lower) and not vocabulary.REASON.search(lower))
    )


def is_outlived(text: str) -> bool:
    return bool(vocabulary.OUTLIVED.search(_lower(text))) and not EXCEPTION.match(text)


def is_exit_code(text: str) -> bool:
    return bool(vocabulary.EXIT_CODE.search(_lower(text))) and detail(text) < 0


def is_http_status(text: str) -> bool:
    return bool(vocabulary.HTTP_STATUS.search(_lower(text)))


def reason_at(text: str) -> int | None:
    found = vocabulary.REASON.search(text.lower())
    return found.start() if found else None


def says_failed(text: str) -> bool:
    return "fail" in _lower(text)
