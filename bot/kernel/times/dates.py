"""A run's data date, ranges of such dates, and their words.

The data date is what a run's tasks see as `ds`: the UTC date of its logical date. It is a calendar date, and
is never shifted into the reader's zone.
"""

from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple

from bot.kernel.text import some

DAY = timedelta(days=1)
INSTANT = timedelta(microseconds=1)
# Further from today than this, "29 Dec" could be read as another year's.
_YEAR_GOES_UNSAID = timedelta(days=180)


class Span(NamedTuple):
    """Data dates from the first to the last, both included."""

    first: date
    last: date

    @property
    def start(self) -> datetime:
        return midnight(self.first)

    @property
    def stop(self) -> datetime:
        """The first moment after it."""
        return midnight(self.last + DAY)

    @property
    def length(self) -> int:
        return (self.last - self.first).days + 1

    def days(self) -> Iterator[date]:
        return (self.first + DAY * number for number in range(self.length))

    def holds(self, logical_date: datetime) -> bool:
        return self.start <= logical_date < self.stop

    def __str__(self) -> str:
        """As it is typed."""
        return str(self.first) if self.length == 1 else f"{self.first}..{self.last}"


def midnight(day: date) -> datetime:
    return datetime.combine(day, time(), UTC)


def data_date(logical_date: datetime) -> date:
    return logical_date.astimezone(UTC).date()


def day_words(day: date, today: date) -> str:
    """`Tue 29 Dec`, with the year when it is far from today."""
    year = f" {day.year}" if abs(day - today) > _YEAR_GOES_UNSAID else ""
    return f"{day:%a} {day.day} {day:%b}{year}"


def data_date_words(logical_date: datetime, today: date, with_time: bool = False) -> str:
    """`Tue 29 Dec`, or `Tue 29 Dec 06:00 UTC` for a DAG that runs more than once a day."""
    moment = logical_date.astimezone(UTC)
    return day_words(moment.date(), today) + (f" {moment:%H:%M} UTC" if with_time else "")


def span_words(span: Span, today: date) -> str:
    first, last = day_words(span.first, today), day_words(span.last, today)
    if span.length == 1:
        return first
    if any(abs(day - today) > _YEAR_GOES_UNSAID for day in span):
        # With a year on one end only, the other would seem to share it.
        first, last = day_words(span.first, date.min), day_words(span.last, date.min)
    return f"{first} to {last}"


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
