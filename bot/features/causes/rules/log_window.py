"""The part of a task's log around its error, found in bounded memory and time. Nothing here is redacted."""

import re
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from bot.features.causes.rules.passages import Passages
from bot.kernel.model.runs import LOG_CUT

TRACEBACK = "Traceback (most recent call last):"

MAX_CHARACTERS = 400_000_000
LINES_BEFORE = 80
LINES_AFTER = 5
# What a task printed last may be logged after the report of its failure.
LATE_LINES = 60

_RECORD = re.compile(r"(?:\[([^\]]{0,40})\])? (?:\{+([^}]{0,200})\}+ )?([A-Z]{4,9}) - ")
_FRAMEWORK_GROUP = re.compile(r"::group::(?:Pre |Post |Log message source)")
_NOISE = re.compile(
    r"::(?:end)?group::|Tmp dir root location|Running command: |Output:$|Marking task as "
    r"|(?:Command|Task) exited with return code \d|\d+ downstream tasks scheduled|DAG bundles loaded"
    r"|Filling up the DagBag|Could not read served logs|Log file not found|No task logs found"
    r"|Task instance (?:in \w+ state|is in running state)| ?Previous state of the Task instance"
    r"|Current task name:|Dag name:|Task start:|Task:<|Failure caused by |Task operator:"
    r"|\w+\.execute cannot be called outside "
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
        self.is_partial = False
        self._in_framework_group = self._in_private_key = self._is_past_error = self._in_pod_spec = False
        size = 0
        for line in lines:
            size += len(line) + 1
            if line == LOG_CUT or size > MAX_CHARACTERS:
                self.is_partial = True
                break
            self._add(line[:longest_line].rstrip("\r\n"))
            if len(self.after) >= LATE_LINES:
                break

    def _add(self, raw: str) -> None:
        record = _RECORD.match(raw)
        line = Line(raw[record.end() :], record[3], record[2] or "") if record else Line(raw)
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
            if not self.has_started and len(self.before) == 1:
                # Airflow 2 begins with the worker's name.
                self.before.clear()
                self.output = Passages()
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
            # A pod's own lines carry their container's name. Of the operator's, only troubles matter.
            if container := _CONTAINER.match(text):
                text = text[container.end() :]
            elif _POD_ROUTINE.match(text):
                return
        self.output.add(text, is_error)

    def _is_noise(self, line: Line) -> bool:
        if line.text.startswith("::"):
            self._in_framework_group = bool(_FRAMEWORK_GROUP.match(line.text))
        is_routine = self._in_framework_group and line.level in ("INFO", "DEBUG") and not line.is_printed
        if is_routine and not line.text.startswith("Task exited with return code -"):
            return True
        # Airflow 2 says where it found the log.
        if line.text.startswith("*** ") and not line.level:
            return True
        return not line.text.strip() or bool(_NOISE.match(line.text))

    def _is_private_key(self, text: str) -> bool:
        """Its lines are dropped as they pass, since its first one may fall outside the window."""
        if self._in_private_key and _KEY_MATERIAL.fullmatch(text[:200]):
            return True
        self._in_private_key = "PRIVATE KEY" in text and "-----END" not in text
        return False
