"""The next time at which a zone's clocks show a time of day: once a day, however the clocks change."""

from calendar import monthrange
from collections.abc import Collection
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from apscheduler.triggers.cron import CronTrigger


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
