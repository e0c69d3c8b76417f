"""When a cron expression fires in a zone, by Airflow's rules, and which zones could have given a moment."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache
from zoneinfo import ZoneInfo, available_timezones

from croniter import croniter

from bot.kernel.times.dates import DAY

_PRESETS = {"@quarterly": "0 0 1 */3 *"}
# Their clocks change in ways of their own, so with them no UTC or hourly schedule could be worked out.
_UNLIKELY_ZONES = ("Antarctica/", "Australia/Lord_Howe", "Australia/LHI")
_HOUR = timedelta(hours=1)


def read_cron(summary: str) -> str | None:
    """The expression in Airflow's summary of a timetable, if it is one."""
    expression = _PRESETS.get(summary, summary)
    return expression if croniter.is_valid(expression) else None


@lru_cache(maxsize=1024)
def times_a_day(expression: str) -> int:
    """On a day on which it fires."""
    minutes, hours, *rest = croniter(expression).expanded
    seconds = rest[3] if rest[3:] else [0]
    times = 1
    for field, size in ((seconds, 60), (minutes, 60), (hours, 24)):
        times *= size if field == ["*"] else len(field)
    return times


@cache
def every_zone() -> tuple[str, ...]:
    names = (name for name in available_timezones() if "/" in name and not name.startswith(_UNLIKELY_ZONES))
    return ("UTC", *sorted(names))


def wall_times(expression: str, after: datetime) -> Iterator[datetime]:
    """What a clock on the wall shows each time that it fires, in any zone."""
    cron = croniter(expression, after.replace(tzinfo=None))
    while True:
        yield cron.get_next(datetime)


def moments_at(expression: str, wall_time: datetime, zone: ZoneInfo) -> set[datetime]:
    """Usually one moment. When the clocks change, a time of day happens twice or not at all."""
    first, second = (wall_time.replace(tzinfo=zone, fold=fold).astimezone(UTC) for fold in (0, 1))
    if first == second or not _covers_every_hour(expression):
        return {max(first, second)}
    return {first, second} if first < second else set()


def fires_at(expression: str, moment: datetime, zone: ZoneInfo) -> bool:
    # A time that the clocks skipped fires late, by the offset that held before.
    offsets = {_offset(moment, zone), _offset(moment - 2 * _HOUR, zone)}
    walls = (moment.astimezone(UTC).replace(tzinfo=None) + offset for offset in offsets)
    return any(_matches(expression, wall) and moment in moments_at(expression, wall, zone) for wall in walls)


def offsets_around(zone: str, *moments: datetime) -> tuple[timedelta, ...]:
    """All that `fires_at` depends on, for those moments."""
    clock = load_zone(zone)
    return tuple(_offset(moment + hours * _HOUR, clock) for moment in moments for hours in (-2, 0, 2))


def alike(zones: Iterable[str], start: datetime, stop: datetime) -> list[list[str]]:
    """The zones, in groups whose clocks agree all through that time."""
    groups: dict[tuple[timedelta, ...], list[str]] = {}
    days = [start + DAY * number for number in range((stop - start).days + 2)]
    for name in zones:
        zone = load_zone(name)
        offsets = [_offset(day, zone) for day in days]
        changes = [day for day, this, later in zip(days, offsets, offsets[1:], strict=False) if this != later]
        offsets += [_offset(day + hour * _HOUR, zone) for day in changes for hour in range(24)]
        groups.setdefault(tuple(offsets), []).append(name)
    return list(groups.values())


@cache
def load_zone(name: str) -> ZoneInfo:
    """ZoneInfo keeps only a few zones loaded, and inference goes through all of them."""
    return ZoneInfo(name)


def _offset(moment: datetime, zone: ZoneInfo) -> timedelta:
    return moment.astimezone(zone).utcoffset() or timedelta()


@lru_cache(maxsize=4096)
def _matches(expression: str, wall_time: datetime) -> bool:
    return next(wall_times(expression, wall_time - timedelta(seconds=1))) == wall_time


@lru_cache(maxsize=1024)
def _covers_every_hour(expression: str) -> bool:
    return croniter(expression).expanded[1] == ["*"]
