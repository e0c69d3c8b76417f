"""What the text after /dag-watch asks for."""

import re
from datetime import time
from typing import Literal, NamedTuple

from bot.kernel.errors import Refusal
from bot.kernel.times.of_day import EVERY_DAY
from bot.kernel.times.phrases import looks_like_a_time
from bot.kernel.times.typed import read_time_and_weekdays

_ADD = {"add", "on", "watch", "subscribe"}
_REMOVE = {"off", "remove", "rm", "delete", "stop", "unwatch", "unsubscribe"}
DEFAULT_TIME = time(9)
# A quoted tag is one word, and so is `tag: x`.
_WORD = re.compile(r"""(?i)(?:\b(?:tag|owner|env)\s*[:=]\s*|"[^"]*"|'[^']*'|\S)+""")


class WatchCommand(NamedTuple):
    verb: Literal["list", "all", "add", "remove", "digest", "stop digest"]
    # The DAGs, as typed. Empty with "remove" for all of them.
    target: str = ""
    at: time = DEFAULT_TIME
    days: tuple[int, ...] = EVERY_DAY


def read_command(text: str) -> WatchCommand:
    if digest := _read_digest(_WORD.findall(text)):
        return digest
    words = text.split()
    if [word.lower() for word in words] in (["all"], ["list", "all"]):
        return WatchCommand("all")
    first, last = (words[0].lower(), words[-1].lower()) if words else ("list", "")
    rest = " ".join(words[1:])
    if not rest and first in ("list", *_ADD):
        return WatchCommand("list")
    if first in _REMOVE:
        return WatchCommand("remove", "" if rest.lower() == "all" else rest)
    if last == "off" and first not in _ADD and not words[-2].endswith(":"):
        target = " ".join(words[:-1])
        return WatchCommand("remove", "" if target.lower() in ("turn", "all") else target)
    return WatchCommand("add", rest if first in _ADD else text)


def _read_digest(words: list[str]) -> WatchCommand | None:
    """`DAGS digest [TIME] [DAYS]` or `digest DAGS …`. None for any other command."""
    verb = words[0].lower() if words else ""
    words = words[1:] if verb in _ADD | _REMOVE else words
    places = [place for place, word in enumerate(words) if word.lower() == "digest"]
    # By itself, it is the name of a DAG.
    if not places or len(words) == 1:
        return None
    target, rest = words[: places[-1]], words[places[-1] + 1 :]
    if not target:
        rest = rest[1:] if rest[0].lower() in ("for", "of") else rest
        size = 2 if rest and rest[0].lower().startswith("env:") else 1
        target, rest = rest[:size], rest[size:]
        if not target or looks_like_a_time(target[0]) or target[0].lower() in ("at", *_REMOVE):
            raise Refusal("Say which DAGs first, as in: tag:finance digest 08:30.")
    target += [word for word in rest if word.lower().startswith("env:")]
    when = " ".join(word for word in rest if word not in target)
    if verb in _REMOVE or when.lower() in _REMOVE:
        return WatchCommand("stop digest", " ".join(target))
    try:
        at, days = read_time_and_weekdays(when)
    except Refusal as refusal:
        raise Refusal(f"{refusal} Type it like this: tag:finance digest 08:30 weekdays.") from None
    return WatchCommand("digest", " ".join(target), at or DEFAULT_TIME, days or EVERY_DAY)
