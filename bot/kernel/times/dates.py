"""A run's data date, ranges of such dates, and their words.

The data date is what a run's tasks see as `ds`: the UTC date of its logical date. It is a calendar date, and
is never shifted into the reader's zone.
"""

from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple

from bot.kernel.text import some

DAY = timedelta(days=1)
MINUTE = timedelta(minutes=1)
INSTANT = timedelta(microseconds=1)
_LAST_MINUTE = time(23, 59)
# Further from today than this, "29 Dec" could be read as another year's.
_YEAR_GOES_UNSAID = timedelta(days=180)


class Span(NamedTuple):
    """Data dates from the first to the last, both included. Times narrow it to some of their runs."""

    first: date
    last: date
    # In UTC, on the first and on the last day. The whole of the last minute is included.
    first_time: time | None = None
    last_time: time | None = None

    @property
    def has_hours(self) -> bool:
        return self.first_time is not None or self.last_time is not None

    @property
    def start(self) -> datetime:
        return datetime.combine(self.first, self.first_time or time(), UTC)

    @property
    def stop(self) -> datetime:
        """The first moment after it."""
        return datetime.combine(self.last, self.last_time or _LAST_MINUTE, UTC) + MINUTE

    @property
    def length(self) -> int:
        return (self.last - self.first).days + 1

    def days(self) -> Iterator[date]:
        return (self.first + DAY * number for number in range(self.length))

    def holds(self, logical_date: datetime) -> bool:
        return self.start <= logical_date < self.stop

    def __str__(self) -> str:
        """As it is typed."""
        if self.has_hours:
            return f"{self.start:%Y-%m-%dT%H:%M}..{self.stop - MINUTE:%Y-%m-%dT%H:%M}"
        return str(self.first) if self.length == 1 else f"{self.first}..{self.last}"


def midnight(day: date) -> datetime:
    return datetime.combine(day, time(), UTC)


def data_date(logical_date: datetime) -> date:
    return logical_date.astimezone(UTC).date()


def day_words(day: date, today: date) -> str:
    """`Tue 29 Dec`, with the year when it is far from today."""
    year = f" {day.year}" if abs(day - today) > _YEAR_GOES_UNSAID else ""
    return f"{day:%a} {day.day} {day:%b}{year}"


def data_date_words(
    logical_date: datetime, today: date, with_time: bool = False, local_day: date | None = None
) -> str:
    """`Tue 29 Dec`, or `Tue 29 Dec 06:00 UTC` for a DAG that runs more than once a day.

    `local_day` is the run's date in its DAG's time zone. Where that differs, both dates are given.
    """
    moment = logical_date.astimezone(UTC)
    words = day_words(moment.date(), today) + (f" {moment:%H:%M}" if with_time else "")
    if local_day and local_day != moment.date():
        return f"{words} UTC ({day_words(local_day, today)} in the DAG's time zone)"
    return f"{words} UTC" if with_time else words


def span_words(span: Span, today: date) -> str:
    """`Tue 1 Dec to Thu 3 Dec`, or with hours `Tue 1 Dec, 06:00 to 12:00 UTC`."""
    # With a year on one end only, the other would seem to share it.
    is_far = any(abs(day - today) > _YEAR_GOES_UNSAID for day in (span.first, span.last))
    first, last = (day_words(day, date.min if is_far else today) for day in (span.first, span.last))
    if span.has_hours:
        first += f", {span.start:%H:%M}"
        last = f"{last}, " * (span.length > 1) + f"{span.stop - MINUTE:%H:%M}"
        return f"{first} UTC" if span.stop - span.start == MINUTE else f"{first} to {last} UTC"
    return first if span.length == 1 else f"{first} to {last}"


def spans_of(days: Iterable[date]) -> list[Span]:
    """The fewest spans that hold exactly these days."""
    spans: list[Span] = []
    for day in sorted(set(days)):
        if spans and spans[-1].last + DAY == day:
            spans[-1] = Span(spans[-1].first, day)
        else:
            spans.append(Span(day, day))
    return spans


def spans_text(days: Iterable[date]) -> str:
    """Every one of the days, as they are typed. For the audit trail."""
    return ", ".join(map(str, spans_of(days)))


def days_words(days: Iterable[date], today: date, most: int = 4) -> str:
    """`Tue 1 Dec to Thu 3 Dec, Mon 7 Dec and 5 more`, where the rest is counted in days."""
    spans = spans_of(days)
    rest = [""] * sum(span.length for span in spans[most:])
    return some([span_words(span, today) for span in spans[:most]] + rest, most)
