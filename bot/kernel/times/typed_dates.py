"""Days and ranges of days, as people type them."""

import calendar
import re
from contextlib import suppress
from datetime import date

from bot.kernel import clock
from bot.kernel.errors import Refusal
from bot.kernel.text import straighten
from bot.kernel.times.dates import DAY, Span, day_words

LONGEST = 100
YEARS = range(1970, 2200)
HOW = "Write a day or a range, such as yesterday, 2026-12-29, 2026-12-01..2026-12-07 or last week."
# Without a year, a date this close ahead may be the coming one as well as last year's.
_SOON = 31 * DAY


def _by_prefix(names: list[str], first: int) -> dict[str, int]:
    return {name[:size].lower(): n for n, name in enumerate(names, first) for size in range(3, len(name) + 1)}


_MONTHS = _by_prefix(list(calendar.month_name)[1:], 1)
_WEEKDAYS = _by_prefix(list(calendar.day_name), 0)
_MONTH, _WEEKDAY = "|".join(_MONTHS), "|".join(_WEEKDAYS)
_BETWEEN = re.compile(
    r" ?(?:\.{2,}|…|[–—]) ?| (?:-|to|until|till|through|thru) |(?<=\d{4}-\d\d-\d\d)[-/:](?=\d{4})"
)
_WITHIN_MONTH = (
    re.compile(rf"(?P<a>\d\d?) ?(?:-|–|\.\.|to) ?(?P<b>\d\d?) (?P<month>{_MONTH})(?P<year> \d{{4}})?"),
    re.compile(rf"(?P<month>{_MONTH}) (?P<a>\d\d?) ?(?:-|–|\.\.|to) ?(?P<b>\d\d?)(?P<year> \d{{4}})?"),
)
_NAMED = (
    re.compile(rf"(?P<day>\d\d?)[ .-]*(?:of )?(?P<month>{_MONTH})(?:[ -](?P<year>\d{{4}}))?"),
    re.compile(rf"(?P<month>{_MONTH}) ?(?P<day>\d\d?)(?: (?P<year>\d{{4}}))?"),
)
_PROTECTED = re.compile(r"""(?<![^\s=\[{:,])(?:"(?:[^"\\]|\\.)*+"|'[^']*+')""")
# What ends a phrase in a command.
VALUES_FOLLOW = r"""[,;]?\s+(?:[-–—`]*[\w.-]+\s*=|"_*"\s*=|`*\{|env:)|\s*\Z"""
_FOR = re.compile(rf"\s+for\s+((?:(?!\sfor\s).){{1,200}}?)(?={VALUES_FOLLOW})", re.IGNORECASE | re.DOTALL)


class NotADate(Refusal):
    """The text does not look like a date at all."""


def read_span(text: str, today: date) -> Span:
    """`today` is the typist's. Text that could mean two things is refused, with both meanings."""
    if len(text) > LONGEST:
        raise NotADate(f"That is longer than {LONGEST} characters. {HOW}")
    text = " ".join(re.sub("[`\"'*_,]", " ", straighten(text).lower()).split())
    text = re.sub(r"(?<!\.) ?[.;!]$", "", text)
    text = re.sub(r"^(?:for )?(?:from )?(?:the )?|(?<=\d)(?:st|nd|rd|th)\b", "", re.sub("[‐‑−]", "-", text))
    for pattern in _WITHIN_MONTH:
        if match := pattern.fullmatch(text):
            month = match["month"] + (match["year"] or "")
            text = f"{match['a']} {month}..{match['b']} {month}"
    ends = _BETWEEN.split(re.sub(r"^since (.+)", r"\1..today", text))
    if len(ends) > 2:
        raise NotADate(f"That is not one day or one range. {HOW}")
    last = _read_one(ends[-1], today)
    first = _read_one(ends[0], today, last.last) if ends[1:] else last
    if first.first > last.last:
        raise Refusal(
            f"That range ends before it starts. Write the earlier day first: {last.first}..{first.last}."
        )
    return Span(first.first, last.last)


def take_days(command: str) -> tuple[str, str]:
    """A command without its `for …`, and what followed `for`.

    After a `name=value`, it is taken only where it looks like a date: `note=sorry for this` is one value.
    """
    visible = outside_quotes(command)
    for match in _FOR.finditer(visible):
        days = command[match.start(1) : match.end(1)]
        if not follows_values(visible[: match.start()]) or looks_like_a_date(days):
            return command[: match.start()] + command[match.end() :], days
    return command, ""


def outside_quotes(command: str) -> str:
    """Blanked to the same length, so that a word inside quotes is passed over."""
    return _PROTECTED.sub(lambda match: f'"{"_" * (len(match[0]) - 2)}"', command)


def follows_values(before: str) -> bool:
    return bool(re.search(r"(?<!\benv)=|\{", before))


def looks_like_a_date(text: str) -> bool:
    """Even if it is an impossible or an ambiguous one."""
    try:
        read_span(text, clock.now().date())
    except Refusal as refusal:
        return not isinstance(refusal, NotADate)
    return True


def _read_one(text: str, today: date, range_end: date | None = None) -> Span:
    if span := _period(text, today):
        return span
    weekday = re.match(rf"({_WEEKDAY}) (?=.*\d)", text)
    day = _relative_day(text, today) or _written_day(
        text[weekday.end() if weekday else 0 :], today, range_end
    )
    if weekday and day.weekday() != _WEEKDAYS[weekday[1]]:
        raise Refusal(f"{day} is a {day:%A}. Check the day, and write it as {day} if it is the one you mean.")
    return Span(day, day)


def _period(text: str, today: date) -> Span | None:
    monday = today - today.weekday() * DAY
    match text:
        case "last week" | "previous week":
            return Span(monday - 7 * DAY, monday - DAY)
        case "this week":
            return Span(monday, today)
        case "last month" | "previous month":
            before = today.replace(day=1) - DAY
            return _month(before.year, before.month)
        case "this month":
            return Span(today.replace(day=1), today)
    if match := re.fullmatch(r"(?:last|past) (?:([1-9]\d{0,3}) )?(day|week)s?", text):
        return Span(today - int(match[1] or 1) * (7 if match[2] == "week" else 1) * DAY, today - DAY)
    if match := re.fullmatch(r"(\d{4})[-/](\d\d)", text):
        return _month(int(match[1]), int(match[2]))
    if match := re.fullmatch(rf"({_MONTH})(?: (\d{{4}}))?", text):
        month = _MONTHS[match[1]]
        return _month(int(match[2] or today.year - (month > today.month)), month)
    return None


def _month(year: int, month: int) -> Span:
    return Span(_date(year, month, 1), date(year, month, calendar.monthrange(year, month)[1]))


def _relative_day(text: str, today: date) -> date | None:
    ago = {"tomorrow": -1, "today": 0, "yesterday": 1, "day before yesterday": 2}
    if text in ago:
        return today - ago[text] * DAY
    if match := re.fullmatch(r"(\d{1,4}) days? ago", text):
        return today - int(match[1]) * DAY
    if match := re.fullmatch(rf"(last )?({_WEEKDAY})", text):
        latest = today - (today.weekday() - _WEEKDAYS[match[2]]) % 7 * DAY
        if latest == today and match[1]:
            return latest - 7 * DAY
        # On a Friday, "last Monday" is this week's to some people and the week before's to others.
        if latest == today or (match[1] and latest.weekday() < today.weekday()):
            raise _either(latest - 7 * DAY, latest)
        return latest
    return None


def _written_day(text: str, today: date, range_end: date | None) -> date:
    if match := re.fullmatch(r"(\d{4})[-/. ](\d\d?)[-/. ](\d\d?)|(\d{4})(\d\d)(\d\d)", text):
        return _date(*(int(part) for part in match.groups() if part))
    if match := re.fullmatch(r"(\d\d?)[-/.](\d\d?)(?:[-/.](\d{4}|\d\d))?", text):
        a, b, year = int(match[1]), int(match[2]), match[3] or ""
        if len(year) == 2:
            raise Refusal(
                "Day, month and year could be in any order. Write the year first, as in 2026-12-29."
            )
        readings = {
            _in_year(year, month, day, today, range_end) for month, day in {(a, b), (b, a)} if month <= 12
        }
        if len(readings) > 1:
            raise _either(*sorted(readings))
        return readings.pop() if readings else _date(today.year, a, b)
    for pattern in _NAMED:
        if match := pattern.fullmatch(text):
            return _in_year(match["year"], _MONTHS[match["month"]], int(match["day"]), today, range_end)
    if re.match(r"\d{4}-\d\d-\d\d[t ]\d", text):
        raise Refusal("Write the day without a time. An exact logical date goes under More options.")
    raise NotADate(f"The bot cannot read that as a date. {HOW}")


def _in_year(year: str | None, month: int, day: int, today: date, range_end: date | None) -> date:
    """With no year, the latest such day: up to the end of its range, or up to today."""
    if year:
        return _date(int(year), month, day)
    limit = range_end or today
    found = []
    for near in range(limit.year - 1, limit.year + 2):
        with suppress(Refusal):
            found.append(_date(near, month, day))
    past = [candidate for candidate in found if candidate <= limit]
    if not past:
        raise Refusal("There is no such day in the past year. Write it with its year, as in 2026-12-29.")
    if ahead := [candidate for candidate in found if limit < candidate <= limit + _SOON]:
        raise _either(past[-1], ahead[0])
    return past[-1]


def _date(year: int, month: int, day: int) -> date:
    with suppress(ValueError):
        if year in YEARS:
            return date(year, month, day)
    raise Refusal("There is no such date. Write year, month and day, as in 2026-12-29.")


def _either(one: date, other: date) -> Refusal:
    named = [day_words(day, date.min) for day in (one, other)]
    return Refusal(f"That could be {named[0]} or {named[1]}. Write {one} or {other}.")
