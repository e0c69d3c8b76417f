"""Times of day and days of the week: their words, and when a zone's clocks next show them."""

from calendar import monthrange
from collections.abc import Collection, Sequence
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from apscheduler.triggers.cron import CronTrigger

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
EVERY_DAY, WORKDAYS, WEEKEND = tuple(range(7)), tuple(range(5)), (5, 6)


def weekday_words(days: Sequence[int]) -> str:
    names = {EVERY_DAY: "every day", WORKDAYS: "Monday to Friday"}
    return names.get(tuple(days)) or "on " + ", ".join(WEEKDAYS[day][:3] for day in days)


def zone_words(zone: str) -> str:
    """`Madrid time`. A zone that is not named after a place keeps its name."""
    is_place = "/" in zone and not zone.startswith("Etc/")
    return f"{zone.rpartition('/')[2].replace('_', ' ')} time" if is_place else zone


def clock_change(local: datetime) -> str:
    """What becomes of this time if the clocks skip or repeat it, or else ""."""
    first, second = (local.replace(fold=fold).astimezone(UTC) for fold in (0, 1))
    if first == second:
        return ""
    if first < second:
        return f"The clocks go back that night, so {local:%H:%M} comes twice. I would use the first."
    later = first.astimezone(local.tzinfo)
    return f"The clocks go forward that night, so there is no {local:%H:%M}. I would use {later:%H:%M}."


def instant(wall: datetime, zone: str) -> datetime:
    """A time that happens twice is its first. A skipped one moves on with the clocks: 02:30 is 03:30."""
    return wall.replace(tzinfo=ZoneInfo(zone), fold=0).astimezone(UTC)


def next_time(
    after: datetime, zone: str, at: time, weekdays: Collection[int] = (), day_of_month: int | None = None
) -> datetime:
    """Monday is 0. A month that is too short for `day_of_month` has its last day instead."""
    # The trigger runs on the wall clock, where no time is skipped or repeated. Given the zone itself,
    # it would fire twice on the night when the clocks go back.
    trigger = CronTrigger(
        day=f"{day_of_month},last" if day_of_month else "*",
        day_of_week=",".join(map(str, weekdays)) or "*",
        hour=at.hour,
        minute=at.minute,
        timezone=UTC,
    )
    wall = datetime.combine(after.astimezone(ZoneInfo(zone)).date() - timedelta(days=1), time(), UTC)
    while True:
        wall = trigger.get_next_fire_time(None, wall)
        is_its_day = wall.day == min(day_of_month or wall.day, monthrange(wall.year, wall.month)[1])
        if is_its_day and (moment := instant(wall, zone)) > after:
            return moment
        wall += timedelta(minutes=1)
