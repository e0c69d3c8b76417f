"""Finds why a task failed in its log, in bounded memory and time.

`Window` holds unredacted lines. Only `read_log` returns text that may be shown.
"""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from bot.features.causes.rules import ranking, vocabulary
from bot.features.causes.rules.passages import Passages, without_colour
from bot.features.causes.rules.ranking import LONGEST_CAUSE, Cause
from bot.kernel import clock
from bot.kernel import text as words
from bot.kernel.facts import Complete, Fact, Gap, Partial
from bot.kernel.model.runs import LOG_CUT, Task
from bot.kernel.secrets.personal_data import mask_personal_data
from bot.kernel.secrets.redaction import redact

TRACEBACK = "Traceback (most recent call last):"

MAX_CHARACTERS = 400_000_000
LINES_BEFORE = 80
LINES_AFTER = 5
# What a task printed last may be logged after the report of its failure.
LATE_LINES = 60

_RECORD = re.compile(r"(?:\[([^\]]{0,40})\])? (?:\{+([^}]{0,200})\}+ )?([A-Z]{4,9}) - ")
_FRAMEWORK_GROUP = re.compile(r"::group::(?:Pre |Post )")
_NOISE = re.compile(
    r"::(?:end)?group::|Tmp dir root location|Running command: |Output:$|Marking task as "
    r"|(?:Command|Task) exited with return code \d|\d+ downstream tasks scheduled|DAG bundles loaded"
    r"|Filling up the DagBag|No task logs found"
    r"|Task instance (?:in \w+ state|is in running state)| ?Previous state of the Task instance"
    r"|Current task name:|Dag name:|Task start:|Task:<|Failure caused by |Task operator:"
    r"|\w+\.execute cannot be called outside "
)
_UNREACHABLE = re.compile(
    r"(?:\*\*\* )?(?:Could not read served logs|Log file not found|!!!! Please make sure that all your)"
)
_SYSTEM_EXIT = re.compile(r"Task failed due to SystemExit\((.*?)\)?$")
_CONTAINER = re.compile(r"\[[\w-]+\] ")
_OUT_OF_MEMORY = re.compile(r"""reason\W{1,4}OOMKilled""")
_POD_MESSAGE = re.compile(r""" {1,14}'message': ['"](.+?)['"],?$""")
_POD_ROUTINE = re.compile(
    r"(?:Building|Deleting|Found matching|Skipping deleting) pod|Pod (?:\S+ has phase|phase:|not yet)"
    r"|`try_number`|Container '[\w-]+': state='(?:RUNNING|TERMINATED', reason='(?:Error|Completed))"
)
_KEY_MATERIAL = re.compile(r"(?:\[[^\]]*\])?\s*(?:[A-Za-z0-9+/=]*|[\w-]+: \S+)\s*")


class Line(NamedTuple):
    text: str
    # Empty for the further lines of a record.
    level: str = ""
    source: str = ""

    @property
    def is_printed(self) -> bool:
        """Airflow 3 stamps what a task prints on arrival, which can be after its report of the failure."""
        return self.source in ("task.stdout", "task.stderr")


@dataclass
class Raised:
    """One exception of a chain: its innermost frames and the start of its message."""

    frames: deque[str] = field(default_factory=lambda: deque(maxlen=30))
    message: list[str] = field(default_factory=list)
    lines_left_out: int = 0


class Chain:
    """A Python traceback, read line by line. The exception raised last is the last."""

    def __init__(self) -> None:
        self.raised: deque[Raised] = deque(maxlen=4)

    def add(self, text: str) -> None:
        # An exception group draws a margin beside its members.
        text = re.sub(r"^\s+[|+] ", "", text)
        if text.rstrip().endswith(TRACEBACK):
            self.raised.append(Raised())
        elif self.raised and text.strip() and not text.startswith(("The above exception", "During handling")):
            last = self.raised[-1]
            if not last.message and text.startswith(" "):
                last.frames.append(text)
            elif len(last.message) < 20:
                last.message.append(text)
            else:
                last.lines_left_out += 1


class Window:
    """`before` holds the last lines up to Airflow's report of the failure, or up to the end if there is none.

    `output` holds the passages of all that came before the report, and `report` those of the report itself.
    """

    def __init__(self, lines: Iterable[str], longest_line: int) -> None:
        self.before: deque[Line] = deque(maxlen=LINES_BEFORE)
        self.error: Chain | None = None
        self.after: list[Line] = []
        self.output = Passages()
        self.report = Passages(is_one_error=True)
        # Kubernetes said so of one of the pod's containers.
        self.is_oom_killed = False
        self.has_started = False
        self._ran_command = False
        self.is_partial = self.is_too_long = self.is_worker_unreachable = self._in_sources = False
        self._in_framework_group = self._in_private_key = self._is_past_error = self._in_pod_spec = False
        size = 0
        for line in lines:
            size += len(line) + 1
            if line == LOG_CUT or size > MAX_CHARACTERS:
                self.is_partial, self.is_too_long = True, line != LOG_CUT
                break
            self._add(line[:longest_line].rstrip("\r\n"))
            if len(self.after) >= LATE_LINES:
                break

    def _add(self, raw: str) -> None:
        record = _RECORD.match(raw)
        line = Line(raw[record.end() :], record[3], record[2] or "") if record else Line(raw)
        if self._is_about_sources(line):
            self.is_worker_unreachable |= bool(_UNREACHABLE.match(line.text))
            if not self.has_started and len(self.before) == 1:
                # Airflow 2 begins with the worker's name.
                self.before.clear()
                self.output = Passages()
            return
        self.has_started |= bool(record and record[1])
        self._is_past_error |= bool(record and self.error)
        if self._is_private_key(line.text):
            return
        self.is_oom_killed |= "OOMKilled" in raw and bool(_OUT_OF_MEMORY.search(raw))
        self._ran_command |= line.text == "Output:"
        if self.error and not self._is_past_error:
            self.error.add(line.text)
            # The pod's whole specification follows, of which only the status tells anything.
            self._in_pod_spec |= line.text.startswith("remote_pod: ")
            if not self._in_pod_spec:
                self.report.add(line.text)
            elif message := _POD_MESSAGE.match(line.text):
                self.report.add(message[1])
        elif not self.error and (system_exit := _SYSTEM_EXIT.match(line.text)):
            self.error = Chain()
            for text in (TRACEBACK, f"SystemExit: {system_exit[1]}"):
                self.error.add(text)
                self.report.add(text)
        elif not self.error and line.text.startswith("Task failed with exception"):
            self.error = Chain()
        elif self._is_noise(line):
            return
        elif not self.error:
            self.before.append(line)
            self._add_output(line)
        # Airflow 2 logs the same traceback once more as the process ends.
        elif record and (line.is_printed or not self._in_framework_group):
            self.after.append(line)
            if line.is_printed and not self._ran_command:
                self._add_output(line)

    def _add_output(self, line: Line) -> None:
        text, is_error = line.text, line.level in ("ERROR", "CRITICAL") and not line.is_printed
        if "pod" in line.source.lower():
            # A pod's own lines carry their container's name. Of the operator's lines, only problems matter.
            if container := _CONTAINER.match(text):
                text = text[container.end() :]
            elif _POD_ROUTINE.match(text):
                return
        self.output.add(text, is_error)

    def _is_about_sources(self, line: Line) -> bool:
        """Airflow first says where it looked for the log. Those lines are not the task's."""
        if self.has_started:
            return False
        was_in_sources = self._in_sources
        if line.text.startswith("::"):
            self._in_sources = line.text.startswith("::group::Log message source")
        is_note = line.text.startswith(("*** ", "See more at https://airflow.apache.org/")) and not line.level
        return was_in_sources or self._in_sources or is_note or bool(_UNREACHABLE.match(line.text))

    def _is_noise(self, line: Line) -> bool:
        if line.text.startswith("::"):
            self._in_framework_group = bool(_FRAMEWORK_GROUP.match(line.text))
        is_routine = self._in_framework_group and line.level in ("INFO", "DEBUG") and not line.is_printed
        if is_routine and not line.text.startswith("Task exited with return code -"):
            return True
        return not line.text.strip() or bool(_NOISE.match(line.text))

    def _is_private_key(self, text: str) -> bool:
        """Its lines are dropped as they pass, since its first one may fall outside the window."""
        if self._in_private_key and _KEY_MATERIAL.fullmatch(text[:200]):
            return True
        self._in_private_key = "PRIVATE KEY" in text and "-----END" not in text
        return False


LONGEST_LINE = 400
LONGEST_EXCERPT = 9000
# It does not name that DAG, as not everyone who reads the cause may view it.
TRIGGERED_RUN_FAILED = "The DAG run that it triggered failed."
NEVER_RAN = "The task never ran, so it has no log."
NO_LOG = "I cannot read the task's log, so I do not know why it failed."
UNREACHABLE_LOG = "I cannot read the task's log, as Airflow cannot fetch it from the worker."
FORBIDDEN_LOG = "I cannot read the task's log, as my Airflow account may not."
_OFTEN_MEMORY = "The log does not say why. A common cause is lack of memory."

_KILL_CODE = re.compile(r"(?i)(?:code|status)(?: is)?\W{1,4}(137|-9)\b|died with <Signals.SIGKILL")
_CRASH_CODE = re.compile(r"(?i)(?:code|status)(?: is)?\W{1,4}(139|-11)\b|died with <Signals.SIGSEGV")
_KILLED = re.compile(r"Task exited with return code -\d|Process terminated by signal")
_STOPPED = re.compile(
    r"Received SIGTERM|externally set to|should(?:n't| not) be running|AirflowTaskTerminated"
)
_STOPPED_CAUSE = "The task was stopped from outside. Its log does not say by whom."
# Not an ExternalTaskSensor's, which names a DAG that the reader may have no right to view.
_QUOTED_POKE = re.compile(r"Poking (?!callable|for (?:tasks|task_group|DAG) )")
# Its errors name that DAG too.
_EXTERNAL = re.compile(
    r"\w+: (?:Some of the external tasks|The external (?:DAG|task|task_group|task group)) .*"
    r"(?P<fate>failed|does not exist|was deleted|could not be loaded)\.$"
)
_SENSOR_WAIT = re.compile(r"run duration of (\d{1,9})(?:\.\d+)? seconds")
_TRIGGERED_DAG = re.compile(r"(?:AirflowException: )?[\w.-]+ failed with failed state")
_AIRFLOW_FRAME = re.compile(r'\s*File ".*-packages/airflow/')


class LogExcerpt(NamedTuple):
    cause: str
    excerpt: str
    # The task never ran, Airflow cannot fetch its log, or the log has not been uploaded yet.
    is_empty: bool = False


def read_log(
    lines: Iterable[str], task: Task, secrets: Iterable[str], for_show_log: bool = False
) -> Fact[LogExcerpt]:
    """The cause has no personal data unless it is `for_show_log`. Only Show log may show the excerpt."""
    secrets = list(secrets)
    whole, clean = _Cleaner(secrets, masks=False), _Cleaner(secrets, masks=not for_show_log)
    window = Window(lines, clean.longest_input)
    if not (window.before or window.error or window.has_started or window.is_partial):
        return missing_log(task, UNREACHABLE_LOG if window.is_worker_unreachable else NO_LOG)
    raised = [one.message[0] for one in window.error.raised if one.message] if window.error else []
    summary = vocabulary.without_module(clean.redact(raised[-1])) if raised else ""
    if _TRIGGERED_DAG.match(summary or (window.before[-1].text if window.before else "")):
        cause = Cause(TRIGGERED_RUN_FAILED)
    else:
        cause = _reported_cause(window, summary, task, clean) if summary else _unreported_cause(window, clean)
    # Masked again as a whole, because the name of a value may be on another line.
    text = _clip(clean.mask(cause.text), LONGEST_CAUSE) or "The task failed, and its log does not say why."
    found = LogExcerpt(text, _excerpt(window, cause, whole))
    if window.is_partial or window.is_worker_unreachable:
        return Partial(found, clock.now(), Gap.LIMIT if window.is_too_long else Gap.ERROR)
    return Complete(found, clock.now())


def missing_log(task: Task, why: str, gap: Gap = Gap.ERROR) -> Fact[LogExcerpt]:
    """Only a task with no try is known never to have run."""
    if not task.try_number:
        return Complete(LogExcerpt(NEVER_RAN, "", is_empty=True), clock.now())
    return Partial(LogExcerpt(why, "", is_empty=True), clock.now(), gap)


class _Cleaner:
    def __init__(self, secrets: Sequence[str], masks: bool) -> None:
        self._secrets, self._masks = secrets, masks
        # A line that was cut on the way in may end in half a secret, at its most escaped.
        self._unsafe_end = 500 + 12 * max(map(len, self._secrets), default=0)
        self.longest_input = 8000 + 2 * self._unsafe_end

    def mask(self, text: str) -> str:
        return mask_personal_data(text) if self._masks else text

    def redact(self, text: str) -> str:
        # The line has lost its prefix since it was cut.
        was_cut = len(text) > self.longest_input - 400
        text = self.mask(redact(without_colour(redact(text, self._secrets)), self._secrets))
        return text[: -self._unsafe_end] + "…" if was_cut else text

    def __call__(self, text: str) -> str:
        return _clip(self.redact(text), LONGEST_LINE)


def _clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def _reported_cause(window: Window, summary: str, task: Task, clean: _Cleaner) -> Cause:
    if summary.startswith("AirflowTaskTimeout"):
        return Cause(f"The task ran past its time limit and was stopped{_after(task)}.")
    if summary.startswith("AirflowSensorTimeout"):
        # A sensor that reschedules itself starts anew for each poke, so only its message has the whole wait.
        waited = _SENSOR_WAIT.search(summary)
        after = f" after {words.duration(int(waited[1]))}" if waited else ""
        pokes = [clean(line.text) for line in window.before if _QUOTED_POKE.match(line.text)]
        return Cause(
            "\n".join([f"The sensor timed out: what it waited for had not come{after}.", *pokes[-1:]])
        )
    if external := _EXTERNAL.match(summary):
        return Cause(f"The DAG or task that the sensor waited for {external['fate']}.")
    if _STOPPED.search(summary):
        return Cause(_STOPPED_CAUSE)
    if window.is_oom_killed:
        return Cause("A container of the pod was killed for lack of memory (OOMKilled).")
    report = next(iter(window.report.all()), None)
    cause = ranking.choose(window.output, report, clean.redact)
    if not (vocabulary.is_exit_code(summary) or summary.startswith("CalledProcessError")):
        return cause
    if kill := _KILL_CODE.search(summary):
        killed = f"It was killed (exit code {kill[1] or -9})."
        return (
            cause._replace(text=f"{killed}\n{cause.text}")
            if "memory" in cause.text.lower()
            else Cause(f"{killed} {_OFTEN_MEMORY}")
        )
    if crash := _CRASH_CODE.search(summary):
        crashed = f"It crashed with a segmentation fault (exit code {crash[1] or -11})."
        return (
            cause._replace(text=f"{crashed}\n{cause.text}")
            if vocabulary.strength(cause.text)
            else Cause(crashed)
        )
    return cause


def _unreported_cause(window: Window, clean: _Cleaner) -> Cause:
    if window.is_partial:
        return Cause("The log could not be read as far as the error. Open it in Airflow.")
    lines = list(window.before)
    texts = [line.text for line in lines]
    if any(map(_STOPPED.search, texts)):
        return Cause(_STOPPED_CAUSE)
    if killed := next(filter(_KILLED.match, texts), None):
        is_sigkill = re.search(r"-9\b|SIGKILL|memory", killed)
        return Cause(
            f"The task was killed. {_OFTEN_MEMORY}" if is_sigkill else "The task was ended by a signal."
        )
    errors = [index for index, line in enumerate(lines) if line.level in ("ERROR", "CRITICAL")]
    # Airflow 3 logs all of stderr as errors, and an error that the task outlived is not the cause.
    if errors and sum(bool(line.level) for line in lines[errors[-1] :]) <= 2:
        return ranking.choose(window.output, None, clean.redact)
    if window.is_worker_unreachable:
        return Cause(UNREACHABLE_LOG)
    return Cause("The log ends with no error, so I do not know why the task failed.")


def _after(task: Task) -> str:
    return "" if task.seconds is None else f" after {words.duration(task.seconds)}"


def _excerpt(window: Window, cause: Cause, clean: _Cleaner) -> str:
    """The lines that the cause was quoted from have first claim on the room, then the end of the log."""
    raised = window.error.raised if window.error else ()
    lines = [clean(line.text) for line in window.before]
    lines += [line for one in raised for line in _traceback(one, clean)]
    lines += [clean(line.text) for line in window.after[:LINES_AFTER]] + [LOG_CUT] * window.is_partial
    errors = [error for passage in cause.passages for error in passage.errors]
    sources = dict.fromkeys(clean.redact(raw) for error in errors for raw in (*error.lines, *error.tail))
    ending = _last(lines, LONGEST_EXCERPT)
    if all(source.strip() in ending for source in sources):
        return ending
    passage = _clip("\n".join(sources), LONGEST_EXCERPT // 2)
    heading = "\n\n[The end of the log:]\n"
    return passage + heading + _last(lines, LONGEST_EXCERPT - len(passage) - len(heading))


def _last(lines: Sequence[str], room: int) -> str:
    kept = []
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
