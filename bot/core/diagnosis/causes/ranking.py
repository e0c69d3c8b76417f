"""Chooses the cause among the passages of a task's output and the exception that Airflow reported."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from bot.core.diagnosis.causes import dbt, quoting, wording
from bot.core.diagnosis.causes.lines import parse
from bot.core.diagnosis.causes.passages import Error, Passage, Passages
from bot.core.diagnosis.causes.quoting import Redact

LONGEST_CAUSE = 600
# Formats whose structure is worth showing. Each gives None for output that is not its own.
READERS = (dbt.read,)

# Passages this few lines apart are about one failure.
NEAR = 4
# From this score on, a passage is an error that names its reason.
CONVINCING = 4

_GENERIC = re.compile(r"(?:Airflow\w*|Runtime|Value|Assertion)?(?:Exception|Error)\b")


class Cause(NamedTuple):
    text: str
    # What it was quoted from.
    passages: Sequence[Passage] = ()


def choose(output: Passages, report: Passage | None, redact: Redact) -> Cause:
    """The exception, unless it only says that something failed; then what the output says of it."""
    if report is None:
        return _from_output(output, LONGEST_CAUSE, redact)
    raised = Cause(quoting.quote(report, LONGEST_CAUSE, redact), [report])
    outermost = _texts(report.errors[0])[0]
    is_wrapper = _detail(report) < 0 or wording.is_exit_code(outermost) or "dbt" in outermost.lower()
    if is_wrapper and (formatted := _read_format(output, LONGEST_CAUSE, redact)):
        return formatted
    if _detail(report) < 0 or (wording.is_exit_code(outermost) and _detail(report) < 1):
        # An exit code adds nothing. A Python task may run several commands, so the one that failed is named.
        is_bare = wording.is_exit_code(outermost) and not outermost.startswith("CalledProcessError")
        suffix = [] if is_bare and len(report.errors[0].lines) < 2 else [quoting.quote(report, 200, redact)]
        found = _from_output(
            output,
            LONGEST_CAUSE - sum(len(text) + 1 for text in suffix),
            redact,
            not wording.is_exit_code(outermost),
        )
        return Cause("\n".join([found.text, *suffix]), [*found.passages, report]) if found.text else raised
    is_status = wording.is_http_status(outermost)
    if is_status or (_GENERIC.match(outermost) and _detail(report) < 2):
        return _with_last_error(raised, output, redact)
    return raised


def _with_last_error(raised: Cause, output: Passages, redact: Redact) -> Cause:
    """Code often logs the details, such as the body of an HTTP answer, and then raises a summary."""
    last = [
        one
        for one in output.all()
        if output.position - one.end < NEAR and _score(one, output) >= CONVINCING - 1
    ]
    if not last:
        return raised
    best = max(reversed(last), key=lambda one: _score(one, output))
    logged = quoting.quote(best, LONGEST_CAUSE * 3 // 5, redact)
    if logged.rpartition(": ")[2] in raised.text:
        return raised
    summary = quoting.quote(raised.passages[0], LONGEST_CAUSE - len(logged) - 1, redact)
    return Cause(f"{summary}\n{logged}", [best, *raised.passages])


def _read_format(output: Passages, room: int, redact: Redact) -> Cause | None:
    passages = output.all()
    for read in READERS:
        if found := read(passages, room, redact):
            text, quoted = found
            # A script may go on after a tool failed, and then fail for another reason.
            later = [one for one in passages if one.start > quoted[-1].end and not read([one], room, str)]
            if not any(one.strength > 2 and _score(one, output) > CONVINCING for one in later[-1:]):
                return Cause(text, quoted)
    return None


def _from_output(output: Passages, room: int, redact: Redact, only_errors: bool = False) -> Cause:
    scored = [(_score(one, output), one) for one in output.all()]
    top, best = max(reversed(scored), key=lambda pair: pair[0], default=(0.0, None))
    last_line = None if only_errors else _last_line(output)
    if best is None or (top <= 0 and (last_line or only_errors)):
        chosen = [last_line] if last_line else []
    else:
        near = [
            one
            for score, one in scored
            if one is not best
            and max(one.start - best.end, best.start - one.end) <= NEAR
            and score >= min(top - 2, CONVINCING)
            and _detail(one) > -2
        ]
        chosen = [best, *near[:1], *near[1:][-1:]]
        # A script's own last words need not sound like an error.
        is_doubtful = top < CONVINCING or best.is_outlived or output.position - best.end > NEAR
        if last_line and is_doubtful and last_line.start >= max(best.end + 1, output.position - 1):
            chosen.append(last_line)
    return _together(chosen, room, redact)


def _together(chosen: Sequence[Passage], room: int, redact: Redact) -> Cause:
    """The first passage has first claim on the room. They are shown in the log's order."""
    quoted: list[tuple[Passage, str]] = []
    for passage in chosen:
        if room < 100:
            break
        reason = quoting.quote(passage, LONGEST_CAUSE, redact).rpartition(": ")[2]
        if not any(reason in other for _, other in quoted):
            text = quoting.quote(passage, room, redact)
            quoted.append((passage, text))
            room -= len(text) + 1
    quoted.sort(key=lambda pair: pair[0].start)
    lines = dict.fromkeys(line for _, text in quoted for line in text.split("\n"))
    return Cause("\n".join(lines), [passage for passage, _ in quoted])


def _last_line(output: Passages) -> Passage | None:
    """The last plain line that is no sign-off."""
    for position, raw in reversed(output.last_lines):
        line = parse(raw)
        if not wording.is_aside(line.text) and wording.detail(line.text) > -3 and not line.level:
            return Passage([Error([raw])], 0, position, position)
    return None


def _score(passage: Passage, output: Passages) -> float:
    """A plain error that gives its reason wins. Of two, the later, as the task outlived the other."""
    is_outlived = passage.is_outlived or wording.is_outlived(parse(passage.errors[0].lines[0]).text)
    distance = min(math.log10(1 + output.position - passage.end), 3)
    detail = _detail(passage)
    return passage.strength + (min(detail, 2) if detail >= 0 else detail - 1) - distance - 4 * is_outlived


def _detail(passage: Passage) -> int:
    return max(quoting.detail_of(_texts(error)) for error in passage.errors)


def _texts(error: Error) -> list[str]:
    """Not redacted, so only to be judged."""
    return quoting.texts(error, str)
