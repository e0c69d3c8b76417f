"""Splits a program's output into passages, each about one error."""

import re
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

from bot.features.causes.rules import vocabulary

_COLOUR = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")
_TIMESTAMP = re.compile(
    r"\[?(?:\d{2,4}[-/]\d\d[-/]\d\d[T ,]{1,2}|[A-Z][a-z]{2} {1,2}\d\d?(?:, \d{4})? |[IWEF]\d{4} )?"
    r"\d\d?:\d\d:\d\d(?:[.,]\d{1,9})?(?:Z| ?[+-]\d\d:?\d\d| UTC| [AP]M)?\]?(?: ?[-|:] |  ?|$)"
)
# Python's exception groups and Terraform draw one, and pytest marks the lines of an error with E.
_MARGIN = re.compile(r" {0,12}[|│](?: |$)(?!.*[|│]$)|E {3,7}(?=\S)")
_LEVEL = re.compile(
    r"(?<![\w=.'\"/-])(?:(?P<error>ERROR|FATAL|CRITICAL|SEVERE|PANIC)|(?P<info>TRACE|DEBUG|INFO|NOTICE)"
    r"|(?P<warning>WARN(?:ING)?|\w{0,30}[Ww]arning(?=[:\]]| messages?:)|npm warn))(?![\w=])"
)

_MESSAGE_KEY = (
    r"(?:\w{0,20}(?:message|msg)|err(?:or)?s?|error_?(?:description|summary|text)|details?|reason|cause|event"
    r"|exc(?:eption|_info)?|stack(?:_?trace)?|description|(?-i:M))"
)
_FIELD = re.compile(
    rf"""(?<![\w-])(?P<key>{_MESSAGE_KEY})(?:["']? ?[:=] ?\[?"""
    r"""(?:"(?P<double>(?:[^"\\]|\\.)*+)|'(?P<single>(?:[^'\\]|\\.)*+))|>(?P<xml>[^<]++))""",
    re.IGNORECASE,
)
_LEVEL_FIELD = re.compile(r"""\b(?:level(?:name)?|severity|lvl)"? ?[:=] ?"?(\w+)""")
_LEVELS = {"err": "ERROR", "50": "ERROR", "60": "FATAL", "40": "WARN", "30": "INFO", "20": "DEBUG"}
_RECORD = re.compile(r'\{"|(?:time|ts|t|timestamp|level|lvl)=\S')
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|(.))")

# Of more passages than both together, those in the middle are forgotten. Repeats count once.
FIRST_PASSAGES = 30
LAST_PASSAGES = 120
MAX_ERRORS = 8
OPENING_LINES = 12
MAX_LINES = 40
MAX_CHARACTERS = 16_000
# An error's message may go on without a sign of it, so this many plain lines after it are kept too.
LOOSE_LINES = 2
# The strength of an exception that ends a traceback, above that of any wording.
RAISED = 5
MAX_ROUTINE_SHAPES = 500

_CONTINUES = re.compile(
    r"(?:DETAIL|CONTEXT|LINE \d+|Details?|Reason|Message|Original error):|[!ℹ✖×x] |- |\[signal "
)
_ZEROS = str.maketrans("123456789", "000000000")
_NUMBER = re.compile(r"\b\d+\b")


class Printed(NamedTuple):
    text: str
    # "error", "warning", "info", or empty if the line states none.
    level: str
    has_timestamp: bool
    is_indented: bool


def without_colour(raw: str) -> str:
    """As a terminal would leave it: a progress bar redraws its line after a carriage return."""
    return (_COLOUR.sub("", raw) if "\x1b" in raw else raw).rstrip().rpartition("\r")[2]


def parse(raw: str) -> Printed:
    # KubernetesPodOperator names the container.
    text = without_colour(raw).removeprefix("[base] ")
    if timestamp := _TIMESTAMP.match(text):
        text = text[timestamp.end() :]
    if margin := _MARGIN.match(text):
        text = text[margin.end() :]
    level = _LEVEL.search(text, 0, 70)
    return Printed(text.strip(), (level and level.lastgroup) or "", bool(timestamp), text[:1] in (" ", "\t"))


def messages(text: str) -> list[str]:
    """The distinct values of the fields that usually hold an error's words."""
    values = (
        _unescape(found["double"] or found["single"] or found["xml"] or "") for found in _FIELD.finditer(text)
    )
    return list(dict.fromkeys(value.strip() for value in values if value.strip()))


def record_lines(text: str) -> list[str] | None:
    """A structured logger's record as a plain logger would have printed it. None for any other line."""
    if not (_RECORD.match(text) and (level := _LEVEL_FIELD.search(text))):
        return None
    name = _LEVELS.get(level[1], level[1].upper())
    found = messages(text)
    # A record often has its message twice, once in a longer form.
    found = [one for one in found[:8] if not any(one != other and one in other for other in found[:8])]
    short = [one for one in found if "\n" not in one]
    long = [line for one in found if "\n" in one for line in one.split("\n")]
    first, *rest = ([": ".join(short)] if short else []) + long or [""]
    return [f"{name} {first}" if first else "", *rest]


def _unescape(text: str) -> str:
    def character(escape: re.Match[str]) -> str:
        return (
            chr(int(escape[1], 16))
            if escape[1]
            else {"n": "\n", "t": "\t", "r": ""}.get(escape[2], escape[2])
        )

    # JSON spells an emoji as two surrogates, which cannot be stored until they are joined.
    return _ESCAPE.sub(character, text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


@dataclass
class Error:
    """One error of a chain."""

    lines: list[str]
    # The end of a message that is too long for `lines`.
    tail: deque[str] = field(default_factory=lambda: deque(maxlen=3))
    loose: list[str] = field(default_factory=list)
    is_group_member: bool = False
    _kept_for: int = 0

    def add(self, raw: str, line: Printed) -> None:
        """Past its opening, a message keeps only the lines that sound like errors, and a few after each."""
        if len(self.lines) < MAX_LINES and sum(map(len, self.lines)) < MAX_CHARACTERS:
            if len(self.lines) >= OPENING_LINES and vocabulary.strength(line.text, line.level) > 1:
                self._kept_for = 6 if line.text.endswith(":") else 1
            if len(self.lines) < OPENING_LINES or self._kept_for:
                self._kept_for = max(self._kept_for - 1, 0)
                self.lines.append(raw)
                self.tail.clear()
                return
        self.tail.append(raw)


@dataclass
class Passage:
    # The outermost error first, the root last.
    errors: list[Error]
    strength: int
    # Positions count the lines that say something: no frames, no blanks.
    start: int
    end: int
    is_outlived: bool = False


class Passages:
    """With `is_one_error`, all lines are one exception chain, as in Airflow's report of a failure."""

    def __init__(self, is_one_error: bool = False) -> None:
        self.position = 0
        self.last_lines: deque[tuple[int, str]] = deque(maxlen=8)
        self._is_one_error = is_one_error
        self._first: list[Passage] = []
        self._last: dict[str, Passage] = {}
        self._passage: Passage | None = None
        self._error: Error | None = None
        self._previous = ""
        # A huge log is mostly a few lines with changing numbers, which need to be examined only once.
        self._routine: set[int] = set()
        self._in_traceback = self._after_frame = self._past_message = self._in_suppressed = False
        # How the next exception belongs to the passage: "outer", "cause", "member", or empty for not at all.
        self._link = ""

    def all(self) -> list[Passage]:
        return sorted([*self._first, *self._last.values()], key=lambda passage: passage.start)

    def add(self, raw: str, is_logged_error: bool = False) -> None:
        is_idle = not (self._passage or self._in_traceback or self._after_frame or is_logged_error)
        shape = hash(raw.translate(_ZEROS))
        if is_idle and shape in self._routine:
            self.position += 1
            self.last_lines.append((self.position, raw))
            self._previous = raw
            return
        self._add_record(raw, is_logged_error)
        is_routine = (
            is_idle and not self._passage and self.last_lines and self.last_lines[-1] == (self.position, raw)
        )
        if is_routine and len(self._routine) < MAX_ROUTINE_SHAPES:
            self._routine.add(shape)

    def _add_record(self, raw: str, is_logged_error: bool) -> None:
        line = parse(raw)
        if (record := record_lines(line.text)) is None:
            self._add(raw, line._replace(level=line.level or "error") if is_logged_error else line)
            return
        for place, text in enumerate(record):
            self._add(text, parse(text)._replace(has_timestamp=not place))

    def _add(self, raw: str, line: Printed) -> None:
        if self._is_trace(raw, line):
            return
        self.position += 1
        is_raised = self._in_traceback and bool(vocabulary.RAISED.match(line.text))
        self._in_traceback = False
        if self._passage and vocabulary.CAUSED_BY.match(line.text):
            self._chain(self._passage, raw, "cause")
        elif (
            self._passage
            and (is_raised or (self._link and vocabulary.RAISED.match(line.text)))
            and (self._link or self._is_one_error)
        ):
            self._chain(self._passage, raw, self._link or "cause")
        elif is_raised or (self._is_one_error and not self._passage):
            self._open(raw, RAISED, vocabulary.is_outlived(self._previous))
        else:
            self._add_plain(raw, line)
        self._previous = line.text

    def _is_trace(self, raw: str, line: Printed) -> bool:
        """Whether the line only belongs to a stack trace's structure, which it then follows."""
        text = line.text
        after_frame, self._after_frame = self._after_frame, bool(vocabulary.PYTHON_FRAME.match(text))
        self._in_suppressed = text.startswith(vocabulary.SUPPRESSED) or (
            self._in_suppressed and line.is_indented
        )
        if vocabulary.TRACEBACK in text:
            if self._is_one_error and not self._passage and vocabulary.EXCEPTION.match(text):
                self._open(raw, RAISED)
            self._in_traceback = True
        elif vocabulary.LEADS_TO.match(text):
            self._link = "member" if self._error and self._error.is_group_member else "outer"
        elif vocabulary.GROUP_MEMBER.match(text):
            self._link = "member"
        elif self._after_frame:
            self._in_traceback = True
        elif self._in_traceback and not vocabulary.RAISED.match(text):
            # Some operators strip the indentation, so a frame's source line is also known by its place.
            return after_frame or line.is_indented or bool(vocabulary.FRAME.match(text))
        elif self._in_traceback:
            return line.is_indented and after_frame and not vocabulary.EXCEPTION.match(text)
        elif self._in_suppressed or vocabulary.FRAME.match(text):
            self._past_message |= any(map(str.isalpha, text)) or line.has_timestamp
        else:
            return False
        return True

    def _add_plain(self, raw: str, line: Printed) -> None:
        passage, error = self._passage, self._error
        if passage and error and self._is_one_error:
            if vocabulary.EXCEPTION.match(line.text) and ": " in line.text and not line.is_indented:
                self._chain(passage, raw, "cause")
            else:
                error.add(raw, line)
            return
        strength = vocabulary.strength(line.text, line.level)
        if passage and error and self._continues(error, line, strength):
            error.add(raw, line)
            passage.end = self.position
        elif strength:
            self._open(raw, strength)
        else:
            self.last_lines.append((self.position, raw))
            if passage and error and self.position - passage.end <= LOOSE_LINES:
                passage.is_outlived |= vocabulary.is_outlived(line.text)
                if not (line.has_timestamp or line.level or self._past_message):
                    error.loose.append(raw)
            else:
                self._passage = self._error = None

    def _continues(self, error: Error, line: Printed, strength: int) -> bool:
        if self._past_message or not self._passage or self._passage.end != self.position - 1:
            return False
        if line.has_timestamp:
            return line.is_indented and strength < 4
        is_announced = self._previous.endswith(":") and len(error.lines) < OPENING_LINES
        return line.is_indented or is_announced or bool(_CONTINUES.match(line.text))

    def _open(self, raw: str, strength: int, is_outlived: bool = False) -> None:
        self._error = Error([raw])
        self._passage = passage = Passage([self._error], strength, self.position, self.position, is_outlived)
        self._link, self._past_message = "", False
        if len(self._first) < FIRST_PASSAGES:
            self._first.append(passage)
            return
        shape = _NUMBER.sub("", raw[:300])
        self._last.pop(shape, None)
        self._last[shape] = passage
        if len(self._last) > LAST_PASSAGES:
            # Of the oldest few, the one that sounds least like an error.
            oldest = zip(self._last, range(4), strict=False)
            del self._last[min(oldest, key=lambda item: self._last[item[0]].strength)[0]]

    def _chain(self, passage: Passage, raw: str, link: str) -> None:
        self._error = Error([raw], is_group_member=link == "member")
        if len(passage.errors) >= MAX_ERRORS:
            del passage.errors[MAX_ERRORS // 2]
        passage.errors.insert(0 if link == "outer" else len(passage.errors), self._error)
        passage.end, passage.strength = self.position, max(passage.strength, 4)
        self._link, self._past_message = "", False
