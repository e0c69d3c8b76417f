"""Finds the dates and times among the other words of a command."""

import re
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from bot.kernel import clock
from bot.kernel.errors import Refusal
from bot.kernel.times.grammar import NotUnderstood
from bot.kernel.times.typed import read_span, read_start, read_time

# No phrase has more words, which bounds the search for one.
MAX_WORDS = 16

_QUOTED = re.compile(r"""(?<![^\s=\[{:,])(?:"(?:[^"\\]|\\.)*+"|'[^']*+')""")
_JSON = "\0"
_NOT_A_PHRASE = re.compile(
    rf"""(?<![^\s,;])(?:env:\s*\S+|(?P<name>[-–—`]*+(?:[\w.-]++|"_*+")\s*+=))|(?P<json>`*+(?:json\s*)?{_JSON}+`*)""",
    re.IGNORECASE,
)
# These words always begin a start time, so they end the days that follow "for".
_START_WORDS = {"at", "every", "each"}
# After a data date, these words still belong to it: "for friday night" does not ask for a start at night.
_CONTINUATIONS = {"and", "&", "morning", "afternoon", "evening", "night"}
# At the end of a value, a phrase counts only with one of these words: `sale=Black Friday` is one value.
_SURE_WORDS = _START_WORDS | {"tomorrow", "tonight", "on", "in", "next", "weekdays", "weekends"}
_AT_A_TIME = re.compile(r"(?i)at (?:\d\d?(?::\d\d|(?:\.\d\d)? ?[ap]\.?m\b)|(?:noon|midnight)\b)")

Words = Sequence[re.Match[str]]


def _is_phrase(read: Callable[[str, datetime], object], text: str) -> bool:
    """An impossible or an ambiguous phrase counts too."""
    try:
        read(text, clock.now())
    except Refusal as refusal:
        return not isinstance(refusal, NotUnderstood)
    return True


def looks_like_a_date(text: str) -> bool:
    return _is_phrase(read_span, text)


def looks_like_a_time(text: str) -> bool:
    return _is_phrase(lambda typed, _now: read_time(typed), text)


def _text(words: Words) -> str:
    return " ".join(word[0] for word in words)


def _is_start(words: Words) -> bool:
    return _is_phrase(read_start, _text(words))


def take_days(command: str) -> tuple[str, str]:
    """A /trigger command without its `for …`, and what followed `for`."""
    days = _find(command).days
    typed = days[1:] if days and days[0][0].lower() == "for" else days
    return _without(command, days), _as_typed(command, typed)


def take_start(command: str) -> tuple[str, str]:
    """A /trigger command without the words that say when to start, and those words.

    They include every word that is not the DAG's name, a value or a day. A mistyped "tomorrow" is then
    asked about, where leaving it out would start the run at once.
    """
    start = _find(command).start
    return _without(command, start), _as_typed(command, start)


def _as_typed(command: str, words: Words) -> str:
    return " ".join(command[word.start() : word.end()] for word in words).rstrip(",;")


def _without(command: str, words: Words) -> str:
    kept, position = [], 0
    for word in words:
        kept.append(command[position : word.start()].rstrip())
        position = word.end()
    return "".join(kept) + command[position:]


class _Found(NamedTuple):
    # The days include the word "for".
    days: Words
    start: Words


def _find(command: str) -> _Found:
    days: Words = []
    start: Words = []
    for words in _free_words(command):
        place = next((i for i, word in enumerate(words[:-1]) if word[0].lower() == "for"), None)
        if not days and place is not None:
            end = place + 1 + _length_of_days(words[place + 1 :])
            days, words = words[place:end], [*words[:place], *words[end:]]
        start = [*start, *words]
    # "Last week" can only be data dates, even without "for".
    if not days and looks_like_a_date(_text(start)) and not _is_start(start) and "at" not in _lower(start):
        return _Found(start, [])
    return _Found(days, start)


def _lower(words: Words) -> list[str]:
    return [word[0].lower() for word in words]


def _length_of_days(words: Words) -> int:
    end = next((i for i, word in enumerate(_lower(words)) if i and word in _START_WORDS), len(words))
    for length in range(min(end, MAX_WORDS), 0, -1):
        if not looks_like_a_date(_text(words[:length])):
            continue
        # The dates end where a start time begins. The words up to `end` are also tried by themselves, so
        # that the dates are the same whether or not a further "at ..." follows them.
        if length == end or _begins_start(words[length:]) or _begins_start(words[length:end]):
            return length
    return end


def _begins_start(words: Words) -> bool:
    return words[0][0].lower() not in _CONTINUATIONS and _is_start(words)


def _free_words(command: str) -> Iterator[Words]:
    """Each stretch of words that belongs to neither the DAG's name nor a value."""
    visible = _blanked(command)
    marks, has_pairs = [], False
    for mark in _NOT_A_PHRASE.finditer(visible):
        # After a `name=`, braces are part of a value.
        if not (has_pairs and mark["json"]):
            marks.append(mark)
        has_pairs = has_pairs or bool(mark["name"])
    has_dag = False
    for before, after in zip([None, *marks], [*marks, None], strict=True):
        start, stop = before.end() if before else 0, after.start() if after else len(visible)
        words: Words = list(re.compile(r"\S+").finditer(visible, start, stop))
        if before and before["name"]:
            is_quoted = words and re.fullmatch('"_*"[,;]?', words[0][0])
            words = words[1:] if is_quoted else _end_of_value(words[1:])
        elif words and not has_dag:
            words, has_dag = words[1:], True
        yield words


def _blanked(command: str) -> str:
    """Hides what is inside quotes and braces, and keeps every other character in its place."""
    visible, depth = list(_QUOTED.sub(lambda match: f'"{"_" * (len(match[0]) - 2)}"', command)), 0
    for index, character in enumerate(visible):
        depth += character == "{"
        if depth:
            visible[index] = _JSON
            depth -= character == "}"
    return "".join(visible)


def _end_of_value(words: Words) -> Words:
    """The words at the end of an unquoted value that are a phrase: `note=sorry for this` has none."""
    words = words[-2 * MAX_WORDS :]
    lower = _lower(words)
    if not (_SURE_WORDS | {"for"}).intersection(lower):
        return []

    def is_sure_start(first: int, stop: int) -> bool:
        phrase = words[first:stop]
        return bool(_AT_A_TIME.match(_text(phrase))) or (
            not _SURE_WORDS.isdisjoint(lower[first:stop]) and _is_start(phrase)
        )

    for place in [index for index, word in enumerate(lower[:-1]) if word == "for"][-1:]:
        end = place + 1 + _length_of_days(words[place + 1 :])
        if looks_like_a_date(_text(words[place + 1 : end])):
            return words[next((first for first in range(place) if is_sure_start(first, place)), place) :]
    return next((words[first:] for first in range(len(words)) if is_sure_start(first, len(words))), [])
