"""What a typed phrase means: as data dates, as the start of a run, as a time of day, or as a field's value.

Each reader uses every part of the phrase or raises `Refusal`, and none picks between two meanings.
`now` is always in the time zone of the person who typed.
"""

import calendar
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, date, datetime, time, timedelta
from typing import Literal, NamedTuple, TypeVar

from bot.kernel.errors import Refusal
from bot.kernel.times.dates import DAY, Span, day_words
from bot.kernel.times.grammar import (
    Clock,
    Date,
    Day,
    DaysAway,
    Delay,
    From,
    Month,
    NotUnderstood,
    Part,
    PartOfDay,
    Past,
    Period,
    Repeats,
    Since,
    Through,
    Weekday,
    normalize,
    parse,
)
from bot.kernel.times.of_day import clock_change, zone_words

P = TypeVar("P", bound=Part)

YEARS = range(1970, 2200)
HOW_DAYS = "Write a day or a range, such as yesterday, 2026-12-29, 2026-12-01..2026-12-07 or last week."
_WEEK = 7 * DAY
# A date without a year that lies this close on the other side of today may mean that day too.
_NEAR = 31 * DAY
# Until this hour, it is still "tonight".
_DAWN = 6
_NO_SUCH_DATE = "There is no such date. Write year, month and day, as in 2026-12-29."
_UTC = re.compile(r"(?<=[\dm]) ?(?:utc|z)\b")
_OFFSET = re.compile(r"(.*(?::\d\d(?:\.\d+)?|\d ?[ap]m)) ?(z|utc|[+-]\d\d(?::?\d\d)?)")

# Where to look for a day whose week or year was not typed.
Direction = Literal["past", "future", "either"]


def _out_of_place(part: Part) -> NotUnderstood:
    return NotUnderstood(f"I did not understand “{part.words}” there.")


def _take(parts: list[Part], kind: type[P]) -> P | None:
    """Removes the first part of this kind."""
    for index, part in enumerate(parts):
        if isinstance(part, kind):
            del parts[index]
            return part
    return None


def _take_day(parts: list[Part]) -> Day | None:
    return _take(parts, DaysAway) or _take(parts, Date) or _take(parts, Weekday)


def _require_all_used(parts: Sequence[Part]) -> None:
    if parts:
        raise _out_of_place(parts[0])


@contextmanager
def _advising(advice: str) -> Iterator[None]:
    try:
        yield
    except NotUnderstood as error:
        raise NotUnderstood(f"{error} {advice}") from None


def _possible_days(part: Day, today: date, direction: Direction) -> list[date]:
    match part:
        case DaysAway(days):
            return [today + days * DAY]
        case Weekday():
            return _possible_weekdays(part, today, direction)
    found = _possible_dates(part, today, direction)
    if not found:
        raise Refusal(_NO_SUCH_DATE)
    if fitting := [day for day in found if part.weekday in (None, day.weekday())]:
        return fitting
    raise Refusal(f"{found[0]} is a {found[0]:%A}. Check the day, and write it as {found[0]} if you mean it.")


def _possible_weekdays(part: Weekday, today: date, direction: Direction) -> list[date]:
    this_weeks = today + (part.number - today.weekday()) * DAY
    if part.of_week:
        return [this_weeks + {"last": -1, "this": 0, "next": 1}[part.which] * _WEEK]
    before = this_weeks if this_weeks < today else this_weeks - _WEEK
    after = this_weeks if this_weeks > today else this_weeks + _WEEK
    # On a Tuesday, "next Friday" is this week's to some people and next week's to others.
    if part.which == "next":
        return [after, after + _WEEK] if after == this_weeks else [after]
    if part.which == "last":
        return [before - _WEEK, before] if before == this_weeks else [before]
    if part.which == "this":
        return [after if direction == "future" and this_weeks < today else this_weeks]
    found = {"past": [before], "future": [after], "either": [before, after]}[direction]
    return sorted([*found, today]) if this_weeks == today else found


def _possible_dates(part: Date, today: date, direction: Direction) -> list[date]:
    orders = {(part.month, part.day)}
    if part.may_swap and part.month:
        orders.add((part.day, part.month))
    found = set()
    for month, day in orders:
        dates = []
        for year in [part.year] if part.year is not None else range(today.year - 1, today.year + 2):
            for one in range(1, 13) if month is None else [month]:
                with suppress(ValueError):
                    dates.append(date(year, one, day))
        found.update(dates if part.year else _nearest(dates, today, direction, _NEAR if month else 0 * DAY))
    return sorted(found)


def _nearest(dates: list[date], today: date, direction: Direction, near: timedelta) -> list[date]:
    if today in dates:
        return [today]
    before, after = [day for day in dates if day < today][-1:], [day for day in dates if day > today][:1]
    if direction == "either":
        return before + after
    usual, other = (before, after) if direction == "past" else (after, before)
    return usual and usual + [day for day in other if abs(day - today) <= near]


def _either(days: Sequence[date]) -> str:
    return " or ".join(day_words(day, date.min) for day in days)


def _one_day(part: Day, today: date, direction: Direction) -> date:
    days = _possible_days(part, today, direction)
    if len(days) > 1:
        raise Refusal(f"That could be {_either(days)}. Write {' or '.join(map(str, days))}.")
    return days[0]


def read_span(text: str, now: datetime) -> Span:
    """Data dates: a day, a period, a range of either, or a range of hours in UTC."""
    with _advising(HOW_DAYS):
        parts = parse(_UTC.sub("", normalize(text).removeprefix("for ")), expects_times=False)
        if parts and isinstance(parts[0], Since):
            parts = [*parts[1:], Through(words=parts[0].words), DaysAway(0)]
        has_from = _take(parts, From) is not None
        cut = next((index for index, part in enumerate(parts) if isinstance(part, Through)), None)
        if cut is None:
            span = _single(parts, now)
            if has_from and span.last < now.date() and not isinstance(parts[0], Period | Past):
                raise Refusal(
                    f"“From” could mean only then, or since then. Write {span}, or since {span.first}."
                )
            if has_from and span.first_time:
                raise NotUnderstood("A range needs a start and an end.")
            return span
        if not (parts[:cut] and parts[cut + 1 :]):
            raise NotUnderstood("A range needs a start and an end.")
        span = _range(parts[:cut], parts[cut + 1 :], now)
    if span.start >= span.stop:
        swapped = Span(span.last, span.first, span.last_time, span.first_time)
        raise Refusal(f"That range ends before it starts. Write the earlier day first: {swapped}.")
    return span


def _single(parts: list[Part], now: datetime) -> Span:
    # In "29 Dec 20", the number is as likely a year as an hour.
    if parts[1:] and parts[-1].words.isdecimal() and len(parts[-1].words) <= 2:
        raise _out_of_place(parts[-1])
    return _range_end(parts, now)


def _range(start: list[Part], end: list[Part], now: datetime) -> Span:
    match start, end:
        case [*_, Clock() as first], [Clock() as last]:
            return _hours(_range_end(start, now).first, first, last)
        case [Clock() as first], [Clock() as last, day] if isinstance(day, Day):
            return _hours(_range_end([day], now).first, first, last)
    until = _range_end(end, now)
    since = _range_end(start, now, until.last)
    return Span(since.first, until.last, since.first_time, until.last_time)


def _hours(day: date, first: Clock, last: Clock) -> Span:
    is_overnight = last.at < first.at
    # "6 to 9pm" may start in the evening, and "9 to 5" may end in the afternoon.
    may_start_late = first.may_be_pm and last.words.endswith("m") and first.at.hour + 12 <= last.at.hour
    if may_start_late or (is_overnight and last.may_be_pm):
        raise Refusal("Those hours could be before or after noon. Write them as in 06:00-18:00.")
    return Span(day, day + is_overnight * DAY, _minute(first), _minute(last))


def _minute(clock: Clock) -> time:
    if clock.at.second or clock.at.microsecond:
        raise NotUnderstood(f"“{clock.words}” has seconds, and I take only hours and minutes.")
    return clock.at


def _range_end(parts: list[Part], now: datetime, range_end: date | None = None) -> Span:
    """A start whose week or year was not typed is the latest such day up to `range_end`."""
    match parts:
        case []:
            raise NotUnderstood("That names no day.")
        case [Past(length, False)]:
            end = now.astimezone(UTC).replace(second=0, microsecond=0)
            return Span((end - length).date(), end.date(), (end - length).time(), end.time())
        case [Month() | Period() | Past() as period]:
            return _period(period, now.date())
        case [Month() | Period() | Past(), extra, *_]:
            raise _out_of_place(extra)
    rest = list(parts)
    part, clock = _take_day(rest), _take(rest, Clock)
    _require_all_used(rest)
    if part is None:
        raise NotUnderstood("Say which day those hours are on, as in yesterday 06:00-12:00.")
    if range_end and isinstance(part, Weekday) and not part.which:
        day = range_end - (range_end.weekday() - part.number) % 7 * DAY
    else:
        day = _one_day(part, range_end if range_end and isinstance(part, Date) else now.date(), "past")
    if day.year not in YEARS:
        raise Refusal(_NO_SUCH_DATE)
    at = _minute(clock) if clock else None
    return Span(day, day, at, at)


def _period(period: Month | Period | Past, today: date) -> Span:
    monday = today - today.weekday() * DAY
    match period:
        case Past(length):
            return Span(today - length, today - DAY)
        case Month(month, year):
            return _month(year or today.year - (month > today.month), month)
        case Period("weekend", is_previous):
            saturday = monday + 5 * DAY - is_previous * _WEEK
            return Span(saturday, saturday + DAY)

    def start_of(day: date) -> date:
        starts = {
            "week": day - day.weekday() * DAY,
            "month": day.replace(day=1),
            "year": date(day.year, 1, 1),
        }
        return starts[period.unit]

    last = start_of(today) - DAY if period.is_previous else today
    return Span(start_of(last), last)


def _month(year: int, month: int) -> Span:
    if year not in YEARS or not 1 <= month <= 12:
        raise Refusal(_NO_SUCH_DATE)
    return Span(date(year, month, 1), date(year, month, calendar.monthrange(year, month)[1]))


class Start(NamedTuple):
    """When a run is to start. What was left open has no value, and a question that says why."""

    at: time | None = None
    # The day of a single start, or the last day of a repeat.
    day: date | None = None
    repeats: Literal["", "weekly", "monthly"] = ""
    # Monday is 0. A daily repeat has all seven.
    weekdays: tuple[int, ...] = ()
    day_of_month: int | None = None
    # About whether it is a start at all or whether it repeats; about its day; about its time.
    kind_question: str = ""
    day_question: str = ""
    time_question: str = ""


def read_start(text: str, now: datetime) -> Start | None:
    """None for "now". The name of the person's own time zone may follow a time."""
    own_zone = normalize(zone_words(str(now.tzinfo)))
    parts = parse(normalize(text).removesuffix(f" {own_zone}"), expects_times=True)
    match parts:
        case []:
            raise NotUnderstood("That names no time.")
        case [Delay(length)] if not length:
            return None
        case [Delay(length)]:
            then = (now.astimezone(UTC) + length).astimezone(now.tzinfo)
            return _checked(Start(time(then.hour, then.minute), then.date()), now)
        case [*_, before, Through(), Weekday() as last] if not isinstance(before, Weekday):
            # In "mondays at 7 until friday", Friday is the last date. It does not mean Monday to Friday.
            day = _one_day(last, now.date(), "future")
            parts[-1] = Date(day.day, day.month, day.year, words=last.words)
    clock, part_of_day = _take(parts, Clock), _take(parts, PartOfDay)
    start = _time_of_day(clock, part_of_day)
    if any(isinstance(part, Repeats) for part in parts) or sum(isinstance(p, Weekday) for p in parts) > 1:
        return _repeating(start, parts, now.date())
    part = _take_day(parts)
    _require_all_used(parts)
    if part is None:
        return _checked(start._replace(day=now.date() + DAY * bool(start.at and start.at <= now.time())), now)
    if (isinstance(part, DaysAway) and part.days < 0) or (isinstance(part, Weekday) and part.which == "last"):
        raise NotUnderstood(f"A run cannot start in the past. To run a past day, write: for {part.words}.")
    if not (clock or part_of_day or part.words.startswith(("on ", "in "))):
        question = f"“{part.words}” could be the day on which to start, or the day whose data to run."
        start = start._replace(kind_question=question)
    is_night = part_of_day == PartOfDay("night")
    is_small_hours = start.at is not None and start.at.hour < _DAWN
    days = _possible_days(part, now.date(), "future")
    if part == DaysAway(0) and is_night and start.at and is_small_hours:
        days = [now.date() + DAY * (start.at <= now.time())]
    elif is_small_hours and (is_night or (clock and clock.words.endswith("midnight"))):
        # Friday at midnight may be as Friday begins or as it ends.
        days = sorted({*days, *(day + DAY for day in days)})
    if days[1:] and days[0] == now.date() and start.at and start.at <= now.time():
        del days[0]
    if days[1:]:
        return start._replace(day_question=f"“{part.words}” could be {_either(days)}.")
    return _checked(start._replace(day=days[0]), now)


def _time_of_day(clock: Clock | None, part_of_day: PartOfDay | None) -> Start:
    if clock is None:
        return Start(time_question="You typed no time of day.")
    at = _minute(clock)
    if part_of_day is None:
        return Start(at)
    hours = {
        "morning": range(12),
        "afternoon": range(12, 19),
        "evening": range(16, 24),
        "night": [*range(17, 24), *range(_DAWN)],
    }[part_of_day.name]
    for hour in [at.hour, (at.hour + 12) % 24] if clock.may_be_pm else [at.hour]:
        if hour in hours:
            return Start(at.replace(hour=hour))
    return Start(time_question=f"{at:%H:%M} does not go with “{part_of_day.words}”.")


def _checked(start: Start, now: datetime) -> Start:
    if start.day and start.day.year not in YEARS:
        raise Refusal(_NO_SUCH_DATE)
    if start.day and start.at and (change := clock_change(datetime.combine(start.day, start.at, now.tzinfo))):
        return start._replace(at=None, time_question=change)
    return start


def _repeating(start: Start, parts: list[Part], today: date) -> Start:
    match parts:
        case [*_, Through(), Date() | DaysAway() as last]:
            start, parts = start._replace(day=_one_day(last, today, "future")), parts[:-2]
    if (monthly := Repeats(is_monthly=True)) in parts:
        parts.remove(monthly)
        day = _take(parts, Date)
        if day and (day != Date(day.day) or not 1 <= day.day <= 31):
            raise _out_of_place(day)
        _require_all_used(parts)
        question = "" if day else "You typed no day of the month."
        return start._replace(repeats="monthly", day_of_month=day.day if day else None, day_question=question)
    if not any(isinstance(part, Repeats | Through) for part in parts):
        start = start._replace(kind_question="That could be those days this once, or every week.")
    weekdays = _weekdays(parts)
    question = "" if weekdays else "You typed no day of the week."
    return start._replace(repeats="weekly", weekdays=weekdays, day_question=question)


def _weekdays(parts: Sequence[Part]) -> tuple[int, ...]:
    days: set[int] = set()
    # "Daily" adds nothing to days that are named, as in "daily mon-fri".
    sets = [part.weekdays for part in parts if isinstance(part, Repeats) and len(part.weekdays) == 7]
    rest = [part for part in parts if part not in (Repeats(), *map(Repeats, sets))]
    while rest:
        match rest:
            case [From(), Weekday(), Through(), Weekday(), *_]:
                del rest[0]
            case [From(), *_]:
                raise NotUnderstood("I take “from” only with an end, as in from monday to friday.")
            case [Weekday(first, ""), Through(), Weekday(last, ""), *rest]:
                days.update((first + step) % 7 for step in range((last - first) % 7 + 1))
            case [Weekday(number, ""), *rest]:
                days.add(number)
            case [Repeats(weekdays, False), *rest]:
                days.update(weekdays)
            case _:
                raise _out_of_place(rest[0])
    return tuple(sorted(days)) or next(iter(sets), ())


def read_time_and_weekdays(text: str) -> tuple[time | None, tuple[int, ...]]:
    """For something that happens every week, such as a digest. Either half may be missing."""
    parts = parse(normalize(text), expects_times=True)
    clock, part_of_day = _take(parts, Clock), _take(parts, PartOfDay)
    start = _time_of_day(clock, part_of_day)
    if part_of_day and start.time_question:
        raise Refusal(start.time_question)
    return start.at, _weekdays(parts)


def read_weekdays(text: str) -> tuple[int, ...]:
    """Monday is 0."""
    return _weekdays(parse(normalize(text), expects_times=True))


def read_time(text: str, with_seconds: bool = False) -> time:
    parts = parse(normalize(text), expects_times=True)
    clock = _take(parts, Clock)
    _require_all_used(parts)
    if clock is None:
        raise NotUnderstood("That names no time.")
    return clock.at if with_seconds else _minute(clock)


def read_date(text: str, now: datetime) -> date:
    """One day, which may as well be in the past as in the future."""
    parts = parse(normalize(text), expects_times=False)
    part = _take_day(parts)
    _require_all_used(parts)
    if part is None:
        raise NotUnderstood("That names no day.")
    return _one_day(part, now.date(), "either")


def read_moment(text: str, now: datetime) -> datetime:
    """A day and a time. It keeps an offset that was typed, and is otherwise converted to UTC."""
    text = normalize(text)
    text, offset = match.groups() if (match := _OFFSET.fullmatch(text)) else (text, "")
    parts = parse(text, expects_times=True)
    match parts:
        case [Delay(length)]:
            return (now.astimezone(UTC) + length).replace(second=0, microsecond=0)
    part, clock = _take_day(parts), _take(parts, Clock)
    _require_all_used(parts)
    if part is None or clock is None:
        raise NotUnderstood("That needs both a day and a time.")
    moment = datetime.combine(_one_day(part, now.date(), "either"), clock.at)
    try:
        if offset:
            return datetime.fromisoformat(moment.isoformat() + ("Z" if offset.isalpha() else offset))
        if clock_change(moment := moment.replace(tzinfo=now.tzinfo)):
            raise Refusal("The clocks change at that time. Add its offset from UTC, such as +01:00.")
        return moment.astimezone(UTC)
    except (ValueError, OverflowError):
        raise NotUnderstood("There is no such time.") from None
