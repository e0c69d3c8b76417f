"""One line of a program's output, apart from the timestamp and margin that a logger put around it."""

import re
from typing import NamedTuple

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
