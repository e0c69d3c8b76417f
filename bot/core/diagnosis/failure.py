"""Why a task failed, from its log."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from bot.core.diagnosis.log_window import LOG_CUT, TRACEBACK, Chain, Line, Raised, Window
from bot.core.model.runs import Task
from bot.core.security.redaction import redact
from bot.core.text import words

LONGEST_LINE = 400
LONGEST_CAUSE = 500
LONGEST_EXCERPT = 9000

# Exceptions that say only that another program failed.
_ONLY_AN_EXIT_CODE = re.compile(
    r"Bash command failed|non-zero exit|returned a failure|[Dd]ocker container failed|not in success state"
    r"|exit (?:status|code) ?[=:]? ?\d|Cannot execute: .*Error code"
)
_SIGN_OFF = re.compile(r"Execution halted|Calls: |make(?:\[\d+\])?: \*\*\*|[\W_]*$")
_SOUNDS_LIKE_AN_ERROR = re.compile(r"(?i)(?:error|exception|fatal)\b")
_KILLED = re.compile(r"Task exited with return code -\d|Process terminated by signal")
_STOPPED = re.compile(
    r"Received SIGTERM|externally set to|should(?:n't| not) be running|AirflowTaskTerminated"
)
_STOPPED_CAUSE = "The task was stopped from outside: marked in Airflow, or its worker shut down."
_AIRFLOW_FRAME = re.compile(r'\s*File ".*-packages/airflow/')
_COLOUR = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")


class LogReading(NamedTuple):
    cause: str
    excerpt: str
    # The task never ran, or its log has not been uploaded yet.
    is_empty: bool
    is_partial: bool


def read_log(lines: Iterable[str], task: Task, secrets: Iterable[str]) -> LogReading:
    clean = _Cleaner(secrets)
    window = Window(lines, clean.longest_input)
    if not (window.before or window.error or window.has_started or window.is_partial):
        return LogReading("The task left no log, so it may never have started.", "", True, False)
    before = [line._replace(text=clean(line.text)) for line in window.before]
    cause = _clip(_cause(window, before, task, clean), LONGEST_CAUSE)
    return LogReading(cause, _excerpt(window, before, clean), False, window.is_partial)


class _Cleaner:
    """Redacts a line, then clips it."""

    def __init__(self, secrets: Iterable[str]) -> None:
        self._secrets = list(secrets)
        # A line that was cut on the way in may end in half a secret, at its most escaped.
        self._unsafe_end = 500 + 12 * max(map(len, self._secrets), default=0)
        self.longest_input = 4000 + 2 * self._unsafe_end

    def __call__(self, text: str) -> str:
        # The line has lost its prefix since it was cut.
        was_cut = len(text) > self.longest_input - 400
        text = redact(_COLOUR.sub("", text), self._secrets)
        if was_cut:
            text = text[: -self._unsafe_end] + "…"
        # A progress bar redraws its line.
        return _clip(text.rstrip().rpartition("\r")[2], LONGEST_LINE)


def _clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def _cause(window: Window, before: Sequence[Line], task: Task, clean: _Cleaner) -> str:
    if window.error and (raised := [one for one in window.error.raised if one.message]):
        message = [clean(text) for text in raised[-1].message]
        summary = _summary(message)
        if summary.startswith("AirflowTaskTimeout"):
            return f"The task ran past its time limit and was stopped{_after(task)}."
        if summary.startswith("AirflowSensorTimeout"):
            return f"The sensor timed out: what it waited for had not come{_after(task)}."
        if _STOPPED.search(summary):
            return _STOPPED_CAUSE
        if _ONLY_AN_EXIT_CODE.search(message[0]):
            # ECS puts the container's last lines into the message.
            if "logs from Cloudwatch" in message[0]:
                return _last_output(message[1:]) or summary
            if not summary.startswith("CalledProcessError"):
                return _last_output(_program_output(before)) or summary
            # The output of a Python task's child may be logged late, or never, so the command is named too.
            late = [clean(line.text) for line in window.after if line.is_printed]
            output = _last_output(_program_output(before) + late)
            return f"{_clip(output, LONGEST_CAUSE * 3 // 5)}\n{summary}".lstrip()
        first = window.error.first
        if first and first.message and first is not raised[-1]:
            root = _summary([clean(first.message[0])])
            if root.partition(": ")[2] not in summary:
                return f"{_clip(summary, LONGEST_CAUSE * 3 // 5)}\nCaused by {root}"
        return summary
    if window.is_partial:
        return "The log could not be read as far as the error. Open it in Airflow."
    return _cause_without_report(before)


def _cause_without_report(lines: Sequence[Line]) -> str:
    texts = [line.text for line in lines]
    if any(map(_STOPPED.search, texts)):
        return _STOPPED_CAUSE
    if killed := next(filter(_KILLED.match, texts), None):
        is_memory = "-9" in killed or "memory" in killed
        return "The task was killed, most likely for lack of memory." if is_memory else "The task crashed."
    errors = [index for index, line in enumerate(lines) if line.level in ("ERROR", "CRITICAL")]
    # Airflow 3 logs all of stderr as errors, and an error that the task outlived is not the cause.
    if errors and sum(bool(line.level) for line in lines[errors[-1] :]) <= 2:
        return _exception_in(texts) or texts[errors[-1]]
    return "The log ends with no error: the task was marked failed, or its worker was lost."


def _after(task: Task) -> str:
    return "" if task.seconds is None else f" after {words.duration(task.seconds)}"


def _summary(message: Sequence[str]) -> str:
    """The type without its module, and the message's first lines."""
    return re.sub(r"^(?:[\w<>]+\.)+(?=\w+(?::|$))", "", "\n".join(message[:3]), flags=re.MULTILINE, count=1)


def _program_output(lines: Sequence[Line]) -> list[str]:
    """A pod's lines carry their container's name; the others around them are the operator's."""
    in_pod = (re.match(r"\[[\w-]+\] (.*)", line.text) for line in lines if "pod" in line.source.lower())
    return [match[1] for match in in_pod if match] or [
        line.text for line in lines if not re.search("pod|kubernetes", line.source.lower())
    ]


def _last_output(output: Sequence[str]) -> str:
    last = [text.strip() for text in output if not _SIGN_OFF.match(text)][-4:]
    if not last:
        return ""
    # A program often adds a hint or a summary below its error.
    error = next((text for text in reversed(last) if _SOUNDS_LIKE_AN_ERROR.search(text)), last[-1])
    return last[-1] if error == last[-1] else f"{_clip(error, LONGEST_CAUSE * 3 // 5)}\n{last[-1]}"


def _exception_in(texts: Iterable[str]) -> str:
    chain = Chain()
    for text in texts:
        chain.add(text)
    return _summary(chain.raised[-1].message[:1]) if chain.raised else ""


def _excerpt(window: Window, before: Sequence[Line], clean: _Cleaner) -> str:
    """The error has first claim on the room, and the lines before it get the rest."""
    raised = window.error.raised if window.error else ()
    error = [line for one in raised for line in _traceback(one, clean)]
    after = [clean(line.text) for line in window.after] + ([LOG_CUT] if window.is_partial else [])
    lines = [line.text for line in before] + error + after
    room, kept = LONGEST_EXCERPT, []
    for line in reversed(lines):
        room -= len(line) + 1
        if room < 0:
            break
        kept.append(line)
    return "\n".join(reversed(kept))


def _traceback(raised: Raised, clean: _Cleaner) -> Iterator[str]:
    """Without the frames in Airflow's own code."""
    yield TRACEBACK
    is_shown = False
    for text in raised.frames:
        # A frame's source lines go with the line that names its file.
        if text.lstrip().startswith('File "'):
            is_shown = not _AIRFLOW_FRAME.match(text)
        if is_shown:
            yield clean(text)
    # Ten long lines fill half of the excerpt.
    shown = raised.message[:10]
    yield from map(clean, shown)
    if left_out := len(raised.message) - len(shown) + raised.lines_left_out:
        yield f"… and {words.count(left_out, 'more line')}"
