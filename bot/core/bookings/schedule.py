"""When a booking starts, by the clocks of its person's zone."""

from calendar import day_name
from collections.abc import Iterator
from datetime import date, datetime, time
from enum import StrEnum
from itertools import islice
from zoneinfo import ZoneInfo

from bot.core import wall_clock
from bot.core.days.dates import day_words
from bot.core.model.dags import Frozen

SHOWN_STARTS = 3
_SHORTEST_MONTH = 28


class Repeat(StrEnum):
    ONCE = "once"
    DAILY = "daily"
    WEEKDAYS = "weekdays"
    WEEKLY = "weekly"
    MONTHLY = "monthly"


class Schedule(Frozen):
    repeat: Repeat
    zone: str
    at: time
    # The day of a single start, or the last day on which a repeating one may start.
    last_day: date | None = None
    # Of a weekly one. Monday is 0.
    weekdays: tuple[int, ...] = ()
    day_of_month: int | None = None

    @property
    def repeats(self) -> bool:
        return self.repeat is not Repeat.ONCE

    def day_of(self, moment: datetime) -> date:
        return moment.astimezone(ZoneInfo(self.zone)).date()

    def next_after(self, moment: datetime) -> datetime | None:
        if not self.repeats:
            return only if (only := self.only_start) > moment else None
        weekdays = range(5) if self.repeat is Repeat.WEEKDAYS else self.weekdays
        found = wall_clock.next_time(moment, self.zone, self.at, weekdays, self.day_of_month)
        return None if self.last_day and self.day_of(found) > self.last_day else found

    @property
    def only_start(self) -> datetime:
        assert self.last_day is not None
        return wall_clock.instant(datetime.combine(self.last_day, self.at), self.zone)

    def starts_from(self, first: datetime | None) -> Iterator[datetime]:
        while first:
            yield first
            first = self.next_after(first)

    def upcoming(self, now: datetime, most: int = SHOWN_STARTS) -> list[datetime]:
        return list(islice(self.starts_from(self.next_after(now)), most))

    def moment_words(self, moment: datetime, now: datetime) -> str:
        """`Tue 5 Jan at 02:00`."""
        local = moment.astimezone(ZoneInfo(self.zone))
        return f"{day_words(local.date(), self.day_of(now))} at {local:%H:%M}"

    @property
    def words(self) -> str:
        """`Every Monday at 02:00 (Europe/Madrid), with no end date`."""
        last = self.last_day and day_words(self.last_day, date.min)
        if not self.repeats:
            return f"Once, on {last} at {self.at:%H:%M} ({self.zone})"
        end = f"up to and including {last}" if last else "with no end date"
        return f"{self._days} at {self.at:%H:%M} ({self.zone}), {end}"

    @property
    def _days(self) -> str:
        if self.day_of_month:
            short = ", or the last of a shorter one," * (self.day_of_month > _SHORTEST_MONTH)
            return f"On day {self.day_of_month} of every month{short}"
        if self.weekdays:
            *others, final = (day_name[day] for day in self.weekdays)
            return f"Every {', '.join(others)}{' and ' * bool(others)}{final}"
        return "Every day" if self.repeat is Repeat.DAILY else "Monday to Friday"
