"""When a run counts as slow, as not started, or as not done in time. The caller supplies the clock."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import islice
from zoneinfo import ZoneInfo

from bot.core import wall_clock
from bot.core.days import cron
from bot.core.days.timetable import read_rule
from bot.core.model.subscriptions import AlertOptions

# A short job is not slow just because it took twice its usual few seconds.
LEAST_OVERRUN = timedelta(minutes=5)


def needs_usual(options: Iterable[AlertOptions], age: timedelta) -> bool:
    """The usual time costs a request, so it is read only once it can matter."""
    return age > LEAST_OVERRUN and not all(one.slow_minutes for one in options)


def slow_after(options: AlertOptions, usual_seconds: float | None) -> timedelta | None:
    if options.slow_minutes:
        return timedelta(minutes=options.slow_minutes)
    if usual_seconds is None:
        return None
    usual = timedelta(seconds=usual_seconds)
    return usual + max(usual, LEAST_OVERRUN)


def is_late(options: AlertOptions, due_at: datetime | None, now: datetime) -> bool:
    return due_at is not None and now - due_at >= timedelta(minutes=options.late_minutes)


@lru_cache(maxsize=4096)
def next_due(timetable: str, were_due: tuple[datetime, ...]) -> datetime | None:
    """When the run after these, newest first, is due. None for a timetable whose dates only Airflow knows.

    Airflow does not tell a schedule's zone. Of the zones that fit these runs, the one that makes the next run
    latest counts, so that no run is called late before it is.
    """
    rule, last = read_rule(timetable), were_due[0]
    if not isinstance(rule, str):
        return last + rule if rule else None
    zones = [zone for zone in map(cron.load_zone, cron.every_zone()) if cron.fires_at(rule, last, zone)]
    for due in were_due[1:]:
        # A run that fits none followed an earlier schedule.
        zones = [zone for zone in zones if cron.fires_at(rule, due, zone)] or zones
    groups = cron.alike((zone.key for zone in zones), last, last + timedelta(days=35))
    return max((_next_tick(rule, last, cron.load_zone(group[0])) for group in groups), default=None)


def _next_tick(expression: str, last: datetime, zone: ZoneInfo) -> datetime:
    wall_times = cron.wall_times(expression, last.astimezone(zone) - timedelta(hours=1))
    ticks = (tick for wall_time in wall_times for tick in cron.moments_at(expression, wall_time, zone))
    # When the clocks go back, the wall's order is not that of the moments.
    return min(islice((tick for tick in ticks if tick > last), 1 + cron.times_a_day(expression) // 12))


def deadlines_around(options: AlertOptions, now: datetime) -> list[datetime]:
    """The last three times that the wall clock reached the deadline, and the next, in order."""
    assert options.deadline is not None
    today = now.astimezone(ZoneInfo(options.zone)).date()
    days = (today + timedelta(days) for days in range(-4, 3))
    instants = [wall_clock.instant(datetime.combine(day, options.deadline), options.zone) for day in days]
    passed = sum(instant <= now for instant in instants)
    return instants[passed - 3 : passed + 1]
