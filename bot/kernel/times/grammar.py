"""The one grammar for typed dates and times. It turns a phrase into parts, and passes over no word.

What the parts mean depends on where the phrase was typed, which `typed.py` decides.
"""

import calendar
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import time, timedelta
from itertools import takewhile

from bot.kernel.errors import Refusal
from bot.kernel.text import straighten
from bot.kernel.times.of_day import EVERY_DAY, WEEKDAYS, WEEKEND, WORKDAYS

LONGEST = 100


class NotUnderstood(Refusal):
    """The text is not a phrase of the kind that was asked for, as opposed to an impossible or unclear one."""


@dataclass(frozen=True)
class Part:
    # The words that this part was read from.
    words: str = field(default="", kw_only=True, compare=False)


@dataclass(frozen=True)
class Clock(Part):
    at: time
    # True for 8 and 8:30, which other words may put in the evening. False for 08:30 and 8am.
    may_be_pm: bool = False


@dataclass(frozen=True)
class Date(Part):
    day: int
    month: int | None = None
    year: int | None = None
    # True for 3/4, where day and month may be the other way round.
    may_swap: bool = False
    weekday: int | None = None


@dataclass(frozen=True)
class DaysAway(Part):
    days: int


@dataclass(frozen=True)
class Weekday(Part):
    # Monday is 0.
    number: int
    # "", "this", "next" or "last". With `of_week`, it says which week the day is in.
    which: str = ""
    of_week: bool = False


@dataclass(frozen=True)
class Month(Part):
    month: int
    year: int | None = None


@dataclass(frozen=True)
class Period(Part):
    """The current or the previous calendar week, weekend, month or year."""

    unit: str
    is_previous: bool


@dataclass(frozen=True)
class Past(Part):
    """So many hours up to now, or days up to yesterday."""

    length: timedelta
    is_days: bool


@dataclass(frozen=True)
class Delay(Part):
    length: timedelta


@dataclass(frozen=True)
class PartOfDay(Part):
    name: str


@dataclass(frozen=True)
class Repeats(Part):
    """With no weekdays, other parts say on which days."""

    weekdays: tuple[int, ...] = ()
    is_monthly: bool = False


@dataclass(frozen=True)
class Through(Part):
    """What stands between the two ends of a range."""


@dataclass(frozen=True)
class Since(Part):
    pass


@dataclass(frozen=True)
class From(Part):
    """The word "from". With no end, "from monday" could mean that one day, or every day from then on."""


Day = Date | DaysAway | Weekday


def _by_prefix(names: list[str], first: int, shortest: int) -> dict[str, int]:
    sizes = range(shortest, max(map(len, names)) + 1)
    return {name[:size].lower(): number for number, name in enumerate(names, first) for size in sizes}


_MONTHS = _by_prefix(list(calendar.month_name)[1:], 1, 3)
_WEEKDAYS = _by_prefix(list(WEEKDAYS), 0, 2) | {"weds": 2}
_PLURALS = {f"{name[:size].lower()}s": day for day, name in enumerate(WEEKDAYS) for size in (3, len(name))}
_COUNTS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_NEAR_DAYS = {"day before yesterday": -2, "yesterday": -1, "today": 0, "tomorrow": 1, "day after tomorrow": 2}
_WHICH = {"previous": "last", "past": "last", "coming": "this", "this coming": "this"}

_END = r"(?![^\W_])"
_ON = r"(?:on )?(?:the )?"
_WEEKDAY = rf"(?P<weekday>{'|'.join(_WEEKDAYS)}){_END}(?:\.(?!\.))?"
_ANY_MONTH = rf"(?:{'|'.join(_MONTHS)})(?![a-z])"
_MONTH = rf"(?P<month>{_ANY_MONTH})(?:\.(?!\.))?"
_ORDINAL = "(?:st|nd|rd|th)"
_NOT_A_TIME = r"(?![:.]?\d| ?[ap]\.?m\b)"
_DAY = rf"(?P<day>\d\d?){_ORDINAL}?{_NOT_A_TIME}"
_TO_DAY = rf" ?(?:-|–|\.\.|to) ?(?:the )?(?P<last_day>\d\d?){_ORDINAL}?{_NOT_A_TIME}"
_YEAR = r"(?:[ -](?P<year>(?:19|2[01])\d\d))?"
_COUNT = rf"(?:\d{{1,4}}|an?|{'|'.join(_COUNTS)})"
_HOURS, _MINUTES = "(?:hours?|hrs?|h)", "(?:minutes?|mins?|m)"
_WHICH_ONE = "this coming|this|coming|next|last|previous|past"
_CLOCK = (
    r"(?P<hour>\d\d?)(?:[:.h]?(?P<minute>\d\d)(?::(?P<second>\d\d)(?:\.(?P<fraction>\d{1,6}))?)?|h)?"
    r"(?: ?(?P<half>[ap])\.?m(?:\.(?!\.))?| ?o ?clock)?(?!:)"
)

Match = re.Match[str]


def _count(text: str | None, default: int = 1) -> int:
    if not text:
        return default
    return int(text) if text.isdecimal() else _COUNTS.index(text) + 1 if text in _COUNTS else 1


def _days(match: Match) -> int:
    return _count(match["count"]) * (7 if match["unit"] == "week" else 1)


def _year(match: Match) -> int | None:
    return int(match["year"]) if match["year"] else None


def _clock(match: Match) -> list[Part]:
    hour, minute, second = (int(match[name] or 0) for name in ("hour", "minute", "second"))
    half = match["half"]
    if minute > 59 or second > 59 or not (1 <= hour <= 12 if half else hour < 24):
        if match[0] == match["hour"]:
            raise _not_understood(match.string, match.start())
        typed = match.string[match.start("hour") : match.end()]
        raise NotUnderstood(f"“{typed}” is not a time of day such as 08:30.")
    may_be_pm = not half and hour <= 12 and not match["hour"].startswith("0")
    hour = hour % 12 + 12 * (half == "p") if half else hour
    return [Clock(time(hour, minute, second, int((match["fraction"] or "").ljust(6, "0"))), may_be_pm)]


def _year_first(match: Match) -> list[Part]:
    return [Date(int(match["day"]), int(match["month"]), int(match["year"]))]


def _year_last(match: Match) -> list[Part]:
    if len(match["year"] or "") == 2:
        raise Refusal("Day, month and year could be in any order. Write the year first, as in 2026-12-29.")
    return [Date(int(match["day"]), int(match["month"]), _year(match), may_swap=True)]


def _named_month(match: Match) -> list[Part]:
    first = Date(int(match["day"]), _MONTHS[match["month"]], _year(match))
    return [first, Through(), replace(first, day=int(match["last_day"]))] if match["last_day"] else [first]


def _weekday(match: Match) -> list[Part]:
    which = match["which"] or ""
    return [Weekday(_WEEKDAYS[match["weekday"]], _WHICH.get(which, which), "week " in f"{match[0]} ")]


def _delay(match: Match) -> list[Part]:
    return [Delay(timedelta(hours=_count(match["hours"], 0), minutes=_count(match["minutes"], 0)))]


def _rule(
    pattern: str, build: Callable[[Match], list[Part]]
) -> tuple[re.Pattern[str], Callable[[Match], list[Part]]]:
    """A rule matches whole words only."""
    return re.compile(rf"(?:{pattern})(?:(?<![^\W_])|{_END}|(?<=\dt))"), build


# Two numbers, such as 8.30 or 6-12, may be a date or may be times.
_TWO_NUMBERS = _rule(rf"{_ON}(?P<day>\d\d?)[-.](?P<month>\d\d?)(?P<year>){_NOT_A_TIME}", _year_last)

# The first rule that matches is used.
_RULES = (
    _rule(rf"{_ON}(?P<year>\d{{4}})[-/. ](?P<month>\d\d?)[-/. ](?P<day>\d\d?)(?:t(?=\d))?", _year_first),
    _rule(rf"{_ON}(?P<year>\d{{4}})(?P<month>\d\d)(?P<day>\d\d)", _year_first),
    _rule(rf"{_ON}(?P<year>\d{{4}})[-/](?P<month>\d\d)", lambda m: [Month(int(m["month"]), _year(m))]),
    _rule(rf"{_ON}{_DAY}(?:{_TO_DAY})?[ .-]*(?:of )?{_MONTH}{_YEAR}", _named_month),
    _rule(rf"{_ON}{_MONTH} ?(?:the )?{_DAY}(?:{_TO_DAY}(?! ?{_ANY_MONTH}))?{_YEAR}", _named_month),
    _rule(rf"{_ON}(?P<day>\d\d?)([-/.])(?P<month>\d\d?)\2(?P<year>\d{{4}}|\d\d)", _year_last),
    _rule(rf"{_ON}(?P<day>\d\d?)/(?P<month>\d\d?)(?P<year>)", _year_last),
    _TWO_NUMBERS,
    _rule(rf"{_ON}(?P<day>\d\d?){_ORDINAL}(?: day)?", lambda m: [Date(int(m["day"]))]),
    _rule(rf"{_ON}day (?P<day>\d\d?)(?= of )", lambda m: [Date(int(m["day"]))]),
    _rule(
        rf"{_ON}(?P<which>first|last)(?: day)?(?= of )", lambda m: [Date(1 if m["which"] == "first" else 31)]
    ),
    _rule(rf"(?:in |{_ON}){_MONTH}{_YEAR}", lambda m: [Month(_MONTHS[m["month"]], _year(m))]),
    _rule(rf"{_ON}(?P<name>{'|'.join(_NEAR_DAYS)})", lambda m: [DaysAway(_NEAR_DAYS[m["name"]])]),
    _rule(rf"{_ON}(?P<count>{_COUNT}) (?P<unit>day|week)s? ago", lambda m: [DaysAway(-_days(m))]),
    _rule(rf"in (?P<count>{_COUNT}) (?P<unit>day|week)s?", lambda m: [DaysAway(_days(m))]),
    _rule("in half an hour", lambda _: [Delay(timedelta(minutes=30))]),
    _rule(r"in (?P<hours>\d\d?)h(?P<minutes>[0-5]\d)", _delay),
    _rule(rf"in (?P<hours>{_COUNT}) ?{_HOURS}(?: ?(?:and )?(?P<minutes>{_COUNT}) ?{_MINUTES})?", _delay),
    _rule(rf"in (?P<hours>)(?P<minutes>{_COUNT}) ?{_MINUTES}", _delay),
    _rule("(?:right )?now", lambda _: [Delay(timedelta())]),
    _rule(rf"{_ON}{_WEEKDAY} (?:of )?(?P<which>this|next|last) week", _weekday),
    _rule(rf"(?P<which>this|next|last) week (?:on )?{_WEEKDAY}", _weekday),
    _rule(rf"{_ON}(?:(?P<which>{_WHICH_ONE}) )?{_WEEKDAY}", _weekday),
    _rule(rf"{_ON}(?P<name>{'|'.join(_PLURALS)})", lambda m: [Repeats(), Weekday(_PLURALS[m["name"]])]),
    _rule(
        rf"{_ON}(?P<which>this|last|previous) (?P<unit>weekend|week|month|year)",
        lambda m: [Period(m["unit"], m["which"] != "this")],
    ),
    _rule(
        rf"(?:in )?{_ON}(?:last|past) (?:(?P<count>(?!0){_COUNT}) )?(?P<unit>day|week)s?",
        lambda m: [Past(timedelta(days=_days(m)), is_days=True)],
    ),
    _rule(
        rf"(?:in )?{_ON}(?:last|past) (?:(?P<count>(?!0){_COUNT}) ?)?{_HOURS}",
        lambda m: [Past(timedelta(hours=_count(m["count"])), is_days=False)],
    ),
    _rule(
        "(?:every|each) (?P<name>morning|evening|night)", lambda m: [Repeats(EVERY_DAY), PartOfDay(m["name"])]
    ),
    _rule("nightly", lambda _: [Repeats(EVERY_DAY), PartOfDay("night")]),
    _rule("daily|everyday|(?:(?:every|each) )?days?", lambda _: [Repeats(EVERY_DAY)]),
    _rule(rf"(?:every |each |{_ON})(?:week|work ?|working |business )days?", lambda _: [Repeats(WORKDAYS)]),
    _rule(rf"(?:every |each |at |{_ON})weekends?", lambda _: [Repeats(WEEKEND)]),
    _rule("monthly|(?:of )?(?:every|each) month", lambda _: [Repeats(is_monthly=True)]),
    _rule(
        rf"weekly|(?:every|each)(?: week|(?= (?:{'|'.join([*_WEEKDAYS, *_PLURALS])}){_END}))",
        lambda _: [Repeats()],
    ),
    _rule("tonight", lambda _: [DaysAway(0), PartOfDay("night")]),
    _rule("this (?P<name>morning|afternoon|evening)", lambda m: [DaysAway(0), PartOfDay(m["name"])]),
    _rule("(?:in the |at )?(?P<name>morning|afternoon|evening|night)s?", lambda m: [PartOfDay(m["name"])]),
    _rule("(?:at )?(?:12 )?(?:noon|midday)", lambda _: [Clock(time(12))]),
    _rule("(?:at )?(?:12 )?midnight", lambda _: [Clock(time(0))]),
    _rule(rf"(?:at ?|@ ?)?{_CLOCK}", _clock),
    _rule(r"\.{2,}|…|[-–—]|to|until|till|through|thru|(?<=\d)[/:](?=\d{4}-)", lambda _: [Through()]),
    _rule("since", lambda _: [Since()]),
    _rule("from", lambda _: [From()]),
    _rule(r"and(?= )|(?<=[a-z])/(?=[a-z])| ?/ ", lambda _: []),
)
_SAFE_TO_QUOTE = re.compile(r"[^\W\d]{1,20}\.?|[\W\d]{1,25}[a-z]{0,2}")


def normalize(text: str) -> str:
    """Case, spaces, quotes and a full stop at the end change nothing."""
    if len(text) > LONGEST:
        raise NotUnderstood(f"That is longer than {LONGEST} characters.")
    text = re.sub("[`\"'*_,;&]", " ", re.sub("[‐‑−]", "-", straighten(text).lower()))
    text = re.sub(r"(?<!\.) ?[.!?]$", "", " ".join(text.split()))
    return re.sub(r"\bbetween (.+?) and ", r"\1 to ", text)


def parse(text: str, expects_times: bool) -> list[Part]:
    """`text` is from `normalize`. Unless a time is expected, 8.30 is a date."""
    parts: list[Part] = []
    position = 0
    while position < len(text):
        before = [part for part in parts if not isinstance(part, From)]
        is_time = expects_times or (bool(before) and isinstance(before[-1], Day))
        for rule in _RULES:
            if not (is_time and rule is _TWO_NUMBERS) and (match := rule[0].match(text, position)):
                break
        else:
            raise _not_understood(text, position)
        for part in rule[1](match):
            _append(parts, replace(part, words=match[0].strip()))
        position = match.end() + text.startswith(" ", match.end())
    return parts


def _append(parts: list[Part], part: Part) -> None:
    match parts[-1:], part:
        case [Weekday(number, "") as weekday], Date():
            parts[-1] = replace(part, weekday=number, words=f"{weekday.words} {part.words}")
        case _:
            parts.append(part)


def _not_understood(text: str, position: int) -> NotUnderstood:
    """A word that is neither plain letters nor a number could be a secret, so it is not repeated."""
    start = text.rfind(" ", 0, position) + 1
    if words := list(takewhile(_SAFE_TO_QUOTE.fullmatch, text[start:].split())):
        return NotUnderstood(f"I did not understand “{' '.join(words)}”.")
    return NotUnderstood(f"I did not understand word {text.count(' ', 0, start) + 1}.")
