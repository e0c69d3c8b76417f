"""Turns a passage into the few lines that are shown. Every line is redacted before any of it is left out."""

import re
from collections.abc import Callable, Sequence

from bot.features.causes.rules import passages, vocabulary
from bot.features.causes.rules.passages import Error, Passage, parse

Redact = Callable[[str], str]

MAX_LINES = 7
OPENING_LINES = 3
# Shorter data is shown as it is, with the fields that name the object.
LONGEST_DATA = 220

_DATA = re.compile(r"""[{\[]\s*["'{]|<\?xml|<\w+><|\w\(\w+=""")
_FIELD_LINE = re.compile(r"""["']?\w+["']?: ["']""")


def texts(error: Error, redact: Redact) -> list[str]:
    """An error's lines without timestamps and advice. The plain lines after it count if it gave no reason."""
    first, *rest = (parse(redact(raw)).text for raw in (*error.lines, *error.tail))
    if cause := vocabulary.CAUSED_BY.match(first):
        first = first[cause.end() :]
    if not rest and vocabulary.detail(first) < 1:
        rest = [parse(redact(raw)).text for raw in error.loose]
    lines, is_past_advice = [vocabulary.without_module(first)], False
    for text in rest:
        is_past_advice |= (is_aside := vocabulary.is_aside(text))
        # Advice often runs on for several lines, and a message may quote a program's routine log.
        if vocabulary.strength(text, level := parse(text).level) > 1 or not (
            is_past_advice or level == "info"
        ):
            lines += [] if is_aside else [text]
    lines = [text.removeprefix("! ") for text in lines]
    # Unescaping can reveal a secret that was spelled with escapes.
    return [redact(_messages_of(text)) for text in lines if text] or [first]


def _messages_of(text: str) -> str:
    """Long data gives way to the messages in it, the most telling first."""
    data = _DATA.search(text) if len(text) > LONGEST_DATA else _FIELD_LINE.match(text)
    if not (data and (found := passages.messages(text[data.start() :]))):
        return text
    found = sorted(
        (" ".join(one.split()) for one in found[:30]),
        key=lambda one: (-vocabulary.detail(one), " " not in one),
    )
    telling = [one for one in found[1:3] if vocabulary.detail(one) > 0 and one not in found[0]]
    return f"{text[: data.start()]}{'; '.join([found[0], *telling])}"


def quote(passage: Passage, room: int, redact: Redact) -> str:
    """The outermost error and its root, or the members of a group."""
    chain = [(choose_lines(texts(error, redact)), error.is_group_member) for error in passage.errors]
    (outer, _), *inner = chain
    if members := [lines for lines, is_member in inner if is_member]:
        return fit(
            [outer[0], *dict.fromkeys(f"- {line}" for lines in members[:4] for line in lines[:2])], room
        )
    causes = [lines for lines, _ in inner]
    telling = max(reversed(causes), key=detail_of, default=outer)
    # A root such as "timed out" may say less than an error between it and the outermost.
    shown = (
        [
            outer,
            *([telling] if detail_of(telling) > max(detail_of(outer), detail_of(causes[-1]) + 1) else []),
            causes[-1],
        ]
        if causes
        else [outer]
    )
    kept: list[list[str]] = []
    for lines in shown:
        if not _is_told(lines, kept, room):
            kept = [one for one in kept if not (_is_told(one, [lines], room) or _is_empty_wrapper(one))]
            kept.append(lines)
    first, *others = kept
    return fit([*first, *(line for one in others for line in (f"Caused by {one[0]}", *one[1:]))], room)


def _is_empty_wrapper(lines: Sequence[str]) -> bool:
    return detail_of(lines) < 1 and (vocabulary.is_exit_code(lines[0]) or vocabulary.TRACEBACK in lines[0])


def _is_told(lines: Sequence[str], others: Sequence[Sequence[str]], room: int) -> bool:
    """Whether its message is part of another that is short enough to be shown whole."""
    parts = [*lines[0].split(": ", 1), *lines[1:]]
    wholes = ("\n".join(other) for other in others)
    return any(len(whole) <= room and all(part in whole for part in parts) for whole in wholes)


def detail_of(lines: Sequence[str]) -> int:
    """That of the first line, or of a later one that sounds like an error or follows a colon."""
    later = (
        text
        for place, text in enumerate(lines[1:])
        if lines[place].endswith(":") or vocabulary.strength(text)
    )
    return max(map(vocabulary.detail, (lines[0], *later)))


def choose_lines(lines: Sequence[str]) -> list[str]:
    """The first line, those that give a reason with what they announce, and the opening if it is needed."""
    telling: list[int] = []
    for place, text in enumerate(lines[1:], 1):
        if vocabulary.strength(text, parse(text).level) > 1:
            if text.endswith(":") and (vocabulary.detail(text) < 0 or vocabulary.detail(lines[0]) < 2):
                telling += range(place, min(place + 5, len(lines)))
            elif vocabulary.detail(text) > -2 or vocabulary.is_exit_code(lines[0]):
                telling.append(place)
    opening = list(range(1, min(len(lines), OPENING_LINES + 1)))
    if vocabulary.detail(lines[0]) >= 2:
        opening, telling = opening[:2], telling[:2]
    elif (
        vocabulary.detail(lines[0]) < 0 and telling and (telling[0] > 2 or vocabulary.is_exit_code(lines[0]))
    ):
        opening = []
    elif not telling:
        opening += range(max(len(lines) - 2, 1), len(lines)) if vocabulary.detail(lines[0]) < 0 else []
    telling.sort(key=lambda place: vocabulary.detail(lines[place]) < 2)
    places = sorted(list(dict.fromkeys([0, *telling, *opening]))[:MAX_LINES])
    chosen = list(dict.fromkeys(lines[place] for place in places))
    return chosen[1:] if telling and vocabulary.is_exit_code(chosen[0]) else chosen


def fit(lines: Sequence[str], room: int) -> str:
    """Drops plain lines from the end, then shortens the longest lines. The last telling line stays."""
    kept = list(lines)
    for place in range(len(kept) - 1, 0, -1):
        is_plain = not vocabulary.strength(kept[place]) and not kept[place].startswith(("Caused by", "- "))
        if len("\n".join(kept)) > room and is_plain and not any(text.endswith(":") for text in kept[:place]):
            del kept[place]
    del kept[max(room // 70, 2) - 1 : -1]
    left, shares = room - len(kept) + 1, {}
    for done, place in enumerate(sorted(range(len(kept)), key=lambda place: len(kept[place]))):
        shares[place] = min(len(kept[place]), left // (len(kept) - done))
        left -= shares[place]
    return "\n".join(_shorten(text, shares[place]) for place, text in enumerate(kept))


def _shorten(text: str, room: int) -> str:
    """Keeps the start, and the end unless the reason lies before it: wrappers put their own words first."""
    if len(text) <= room:
        return text
    start = room // 3
    reason = vocabulary.reason_at(text)
    if reason is not None and reason < room * 2 // 3:
        start = room * 4 // 5
    elif reason is not None and reason < len(text) - room // 2:
        middle = max(reason - room // 4, start)
        return f"{text[:start]}…{text[middle : middle + room - start - 2]}…"
    return f"{text[:start]}…{text[len(text) - (room - start - 1) :]}"
