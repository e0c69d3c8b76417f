"""What the text after /dag-watch asks for."""

from typing import Literal, NamedTuple

_ADD = {"add", "on", "watch", "subscribe"}
_REMOVE = {"off", "remove", "rm", "delete", "stop", "unwatch", "unsubscribe"}


class WatchCommand(NamedTuple):
    verb: Literal["list", "add", "remove"]
    # The DAGs, as typed. Empty with "remove" for all of them.
    target: str = ""


def read_command(text: str) -> WatchCommand:
    words = text.split()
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
