"""Chooses the passages of a log that explain a failure, and shortens them to a few lines.

Every line is redacted before any part of it is left out.
"""

import math
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from bot.features.causes.rules import passages, vocabulary
from bot.features.causes.rules.passages import LAST_PASSAGES, RAISED, Error, Passage, Passages, parse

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
    """Long data gives way to the messages in it, the most useful first."""
    data = _DATA.search(text) if len(text) > LONGEST_DATA else _FIELD_LINE.match(text)
    if not (data and (found := passages.messages(text[data.start() :]))):
        return text
    found = sorted(
        (" ".join(one.split()) for one in found[:30]),
        key=lambda one: (-vocabulary.detail(one), " " not in one),
    )
    useful = [one for one in found[1:3] if vocabulary.detail(one) > 0 and one not in found[0]]
    return f"{text[: data.start()]}{'; '.join([found[0], *useful])}"


def quote(passage: Passage, room: int, redact: Redact) -> str:
    """The outermost error and its root, or the members of a group."""
    chain = [(choose_lines(texts(error, redact)), error.is_group_member) for error in passage.errors]
    # tenacity's error has only the address of an object, and the one that it wraps says what failed.
    (outer, _), *inner = chain[1:] if chain[1:] and "RetryError[<Future" in "".join(chain[0][0]) else chain
    if members := [lines for lines, is_member in inner if is_member]:
        return fit(
            [outer[0], *dict.fromkeys(f"- {line}" for lines in members[:4] for line in lines[:2])], room
        )
    causes = [lines for lines, _ in inner]
    useful = max(reversed(causes), key=detail_of, default=outer)
    # A root such as "timed out" may say less than an error between it and the outermost.
    shown = (
        [
            outer,
            *([useful] if detail_of(useful) > max(detail_of(outer), detail_of(causes[-1]) + 1) else []),
            causes[-1],
        ]
        if causes
        else [outer]
    )
    kept: list[list[str]] = []
    for lines in shown:
        if not _is_repeated(lines, kept, room):
            kept = [one for one in kept if not (_is_repeated(one, [lines], room) or _is_empty_wrapper(one))]
            kept.append(lines)
    first, *others = kept
    return fit([*first, *(line for one in others for line in (f"Caused by {one[0]}", *one[1:]))], room)


def _is_empty_wrapper(lines: Sequence[str]) -> bool:
    return detail_of(lines) < 1 and (vocabulary.is_exit_code(lines[0]) or vocabulary.TRACEBACK in lines[0])


def _is_repeated(lines: Sequence[str], others: Sequence[Sequence[str]], room: int) -> bool:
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
    useful: list[int] = []
    for place, text in enumerate(lines[1:], 1):
        if vocabulary.strength(text, parse(text).level) > 1:
            if text.endswith(":") and (vocabulary.detail(text) < 0 or vocabulary.detail(lines[0]) < 2):
                useful += range(place, min(place + 5, len(lines)))
            elif vocabulary.detail(text) > -2 or vocabulary.is_exit_code(lines[0]):
                useful.append(place)
    opening = list(range(1, min(len(lines), OPENING_LINES + 1)))
    if vocabulary.detail(lines[0]) >= 2:
        opening, useful = opening[:2], useful[:2]
    elif vocabulary.detail(lines[0]) < 0 and useful and (useful[0] > 2 or vocabulary.is_exit_code(lines[0])):
        opening = []
    elif not useful:
        opening += range(max(len(lines) - 2, 1), len(lines)) if vocabulary.detail(lines[0]) < 0 else []
    useful.sort(key=lambda place: vocabulary.detail(lines[place]) < 2)
    places = sorted(list(dict.fromkeys([0, *useful, *opening]))[:MAX_LINES])
    chosen = list(dict.fromkeys(lines[place] for place in places))
    return chosen[1:] if useful and vocabulary.is_exit_code(chosen[0]) else chosen


def fit(lines: Sequence[str], room: int) -> str:
    """Drops plain lines from the end, then shortens the longest lines. The last useful line stays."""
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


MAX_DBT_FAILURES = 3

_DBT_NODE = re.compile(
    r"(?:[A-Z]\w+ Error|Failure) in (?:model|test|unit_test|seed|snapshot|source|operation|function) (\S+)"
)
_DBT_SUMMARY = re.compile(r"Completed with (\d+) error")
_SQL = re.compile(r"LINE \d+:|\|[ |-]+$")

LONGEST_CAUSE = 600

# Passages this few lines apart are about one failure.
NEAR = 4
# So many lines after an exception may still be its message.
MESSAGE_LINES = 15
# From this score on, a passage is an error that names its reason.
CONVINCING = 4
LAST_LINES = 3

_GENERIC = re.compile(r"(?:Airflow\w*|Runtime|Value|Assertion)?(?:Exception|Error)\b")


def read_dbt(passages: Sequence[Passage], room: int, redact: Redact) -> tuple[str, list[Passage]] | None:
    """Each failure of dbt's last invocation with its error, and all the passages about them."""
    nodes: dict[str, list[Passage]] = {}
    total, name = 0, ""
    for passage in passages:
        text = parse(passage.errors[0].lines[0]).text
        if summary := _DBT_SUMMARY.search(text):
            nodes, total = {}, int(summary[1])
        if node := _DBT_NODE.search(text):
            nodes.setdefault(name := node[1], []).append(passage)
        elif name in nodes and passage.start == nodes[name][-1].end + 1 and "PASS=" not in text:
            nodes[name].append(passage)
    if not nodes:
        return None
    shown = list(nodes.values())[:MAX_DBT_FAILURES]
    # dbt's own count can include what it skipped, so it serves only if some failures were not kept.
    more = (max(total, len(nodes)) if len(passages) >= LAST_PASSAGES else len(nodes)) - len(shown)
    ending = [f"… and {more} more"] if more else []
    share = (room - sum(map(len, ending))) // len(shown) - 1
    quoted = [fit(_dbt_lines(node, redact)[: 2 if len(shown) > 1 else 5], share) for node in shown]
    return "\n".join(quoted + ending), [passage for node in nodes.values() for passage in node]


def _dbt_lines(node: Sequence[Passage], redact: Redact) -> list[str]:
    first, *rest = (text for one in node for error in one.errors for text in texts(error, redact))
    heading = _DBT_NODE.search(first)
    # A failed test's error begins with a second heading, and then with a kind of error alone.
    rest = [
        text for text in rest if not (_SQL.match(text) or _DBT_NODE.match(text) or text.endswith(" Error"))
    ]
    # What ends in a colon is completed by the next line.
    return [heading[0] if heading else first, *filter(None, "\n".join(rest).replace(":\n", ": ").split("\n"))]


class Cause(NamedTuple):
    text: str
    # What it was quoted from.
    passages: Sequence[Passage] = ()


def choose(output: Passages, report: Passage | None, redact: Redact) -> Cause:
    """The exception, unless it only says that something failed; then what the output says of it."""
    if report is None:
        return _from_output(output, LONGEST_CAUSE, redact)
    raised = Cause(quote(report, LONGEST_CAUSE, redact), [report])
    outermost, detail = _texts(report.errors[0])[0], _detail(report)
    is_exit_code = vocabulary.is_exit_code(outermost)
    is_wrapper = detail < (1 if is_exit_code else 0)
    if (is_wrapper or "dbt" in outermost.lower()) and (formatted := _from_dbt(output, LONGEST_CAUSE, redact)):
        return formatted
    if is_wrapper:
        # An exit code adds nothing. A Python task may run several commands, so the one that failed is named.
        is_bare = is_exit_code and not outermost.startswith("CalledProcessError")
        ending = "" if is_bare and len(report.errors[0].lines) == 1 else "\n" + quote(report, 200, redact)
        found = _from_output(output, LONGEST_CAUSE - len(ending), redact)
        return Cause(found.text + ending, [*found.passages, report]) if found.text else raised
    is_summary = detail < 2 and (_GENERIC.match(outermost) or vocabulary.says_failed(outermost))
    if is_summary or vocabulary.is_http_status(outermost):
        return _with_last_error(raised, output, redact)
    return raised


def _with_last_error(raised: Cause, output: Passages, redact: Redact) -> Cause:
    """Code often logs the details, such as the body of an HTTP answer, and then raises a summary."""
    last = [(score, one) for score, one in _scored(output) if output.position - one.end < NEAR]
    score, best = max(last, key=lambda pair: pair[0], default=(0, None))
    if best is None or score < CONVINCING - 1:
        return raised
    logged = quote(best, LONGEST_CAUSE * 3 // 5, redact)
    if logged.rpartition(": ")[2] in raised.text:
        return raised
    summary = quote(raised.passages[0], LONGEST_CAUSE - len(logged) - 1, redact)
    return Cause(f"{summary}\n{logged}", [best, *raised.passages])


def _from_dbt(output: Passages, room: int, redact: Redact) -> Cause | None:
    if found := read_dbt(output.all(), room, redact):
        text, covered = found
        # A script may go on after dbt failed, and then fail for another reason.
        score, last = _scored(output)[0]
        if score <= CONVINCING or last in covered:
            return Cause(text, covered)
    return None


def _from_output(output: Passages, room: int, redact: Redact) -> Cause:
    """The best passage with those beside it. A script's own last words need not sound like an error."""
    scored = sorted(_scored(output), key=lambda pair: (pair[0], pair[1].start), reverse=True)
    last_lines = _last_lines(output)
    if not scored:
        return _together(last_lines, room, redact)
    top, best = scored[0]
    near = [
        one
        for score, one in scored[1:]
        if _gap(one, best) <= (MESSAGE_LINES if one.strength == RAISED else NEAR)
        and score >= min(top - 3, CONVINCING - 1)
        and _detail(one) > -2
        and one.strength >= min(best.strength - 1, 2)
    ]
    if top >= CONVINCING:
        is_progress = len({_shape(raw) for _, raw in list(output.last_lines)[-2:]}) < 2
        is_doubtful = output.position - best.end > NEAR and not is_progress
        last_lines = [one for one in last_lines[:1] if is_doubtful and output.position - one.end <= 1]
    elif top > 0:
        last_lines = [one for one in last_lines if one.start > best.end]
    elif last_lines:
        return _together(last_lines + [best] * (output.position - best.end <= NEAR), room, redact)
    return _together([best, *near[:2], *last_lines], room, redact)


def _gap(one: Passage, other: Passage) -> int:
    return max(one.start - other.end, other.start - one.end)


def _together(chosen: Sequence[Passage], room: int, redact: Redact) -> Cause:
    """The first passage has first claim on the room. They are shown in the log's order."""
    quoted: list[tuple[Passage, str]] = []
    for passage in chosen:
        if room < 100:
            break
        reason = quote(passage, LONGEST_CAUSE, redact).rpartition(": ")[2]
        if not any(reason in other for _, other in quoted):
            text = quote(passage, room, redact)
            quoted.append((passage, text))
            room -= len(text) + 1
    quoted.sort(key=lambda pair: pair[0].start)
    lines = dict.fromkeys(line for _, text in quoted for line in text.split("\n"))
    return Cause("\n".join(lines), [passage for passage, _ in quoted])


def _last_lines(output: Passages) -> list[Passage]:
    """The last plain lines that are no sign-offs, the latest first. Lines of progress count once."""
    found: dict[str, Passage] = {}
    for position, raw in reversed(output.last_lines):
        line = parse(raw)
        if not vocabulary.is_aside(line.text) and vocabulary.detail(line.text) > -3 and not line.level:
            found.setdefault(_shape(line.text), Passage([Error([raw])], 0, position, position))
    return list(found.values())[:LAST_LINES]


def _shape(text: str) -> str:
    return re.sub(r"\d+", "", text)


def _scored(output: Passages) -> list[tuple[float, Passage]]:
    """A plain error that gives its reason wins, unless the task outlived it."""
    scored: list[tuple[float, Passage]] = []
    # The last errors that say something of their own.
    later: list[Passage] = []
    for passage in reversed(output.all()):
        detail = _detail(passage)
        is_outlived = passage.is_outlived or vocabulary.is_outlived(parse(passage.errors[0].lines[0]).text)
        is_superseded = any(
            one.strength >= min(passage.strength, 4) and _gap(one, passage) > NEAR for one in later
        )
        distance = min(math.log10(1 + output.position - passage.end), 2)
        score = passage.strength + (min(detail, 2) if detail >= 0 else detail - 1) - distance
        scored.append((score - 4 * is_outlived - 2 * is_superseded, passage))
        if detail >= 0 and passage.strength > 2 and not is_outlived:
            later.append(passage)
    return scored


def _detail(passage: Passage) -> int:
    return max(detail_of(_texts(error)) for error in passage.errors)


def _texts(error: Error) -> list[str]:
    """These lines are not redacted, so they are for scoring only."""
    return texts(error, str)
