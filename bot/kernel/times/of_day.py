"""Times of day and days of the week: as people type them, and when a zone's clocks next show them."""

import re
from calendar import monthrange
from collections.abc import Collection, Sequence
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from apscheduler.triggers.cron import CronTrigger

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
EVERY_DAY, WORKDAYS = tuple(range(7)), tuple(range(5))
_SETS = {
    **dict.fromkeys(["daily", "day", "everyday"], EVERY_DAY),
    **dict.fromkeys(["weekday", "workday"], WORKDAYS),
    "weekend": (5, 6),
}
TIME = re.compile(r"(?i)(?<![\w:.])(\d{1,2})(?:[:.h]?(\d\d)(?::00)?)?\s*(?:([ap])\.?m\.?)?(?![\w:])")


def read_time(text: str) -> time:
    """Raises `ValueError` with words that follow the name of what was wrong."""
    if found := TIME.fullmatch(text.strip()):
        hour, minute, half = int(found[1]), int(found[2] or 0), (found[3] or "").lower()
        if minute < 60 and (1 <= hour <= 12 if half else hour < 24):
            return time(hour % 12 + 12 * (half == "p") if half else hour, minute)
    raise ValueError(f"“{text.strip()[:40]}” is not a time of day such as 08:30")


def read_weekdays(text: str) -> tuple[int, ...]:
    """Monday is 0. It takes names, ranges such as mon-fri, and "weekdays". Raises as `read_time` does."""
    joined = re.sub(r"\s*(?:[-–—]|\bto\b)\s*", "-", text.lower())
    days: set[int] = set()
    for word in re.findall(r"[^\s,;/&.]+", joined):
        if word.removesuffix("s") in _SETS:
            days.update(_SETS[word.removesuffix("s")])
        elif word not in ("on", "and", "every", "at"):
            first, _, last = word.partition("-")
            start, end = _weekday(first), _weekday(last or first)
            days.update((start + step) % 7 for step in range((end - start) % 7 + 1))
    return tuple(sorted(days))


def _weekday(word: str) -> int:
    for number, name in enumerate(WEEKDAYS):
        if (len(word) > 1 and f"{name.lower()}s".startswith(word)) or word == f"{name[:3].lower()}s":
            return number
    raise ValueError(f"“{word[:40]}” is not a day of the week such as mon, mon-fri or weekdays")


def weekday_words(days: Sequence[int]) -> str:
    names = {EVERY_DAY: "every day", WORKDAYS: "Monday to Friday"}
    return names.get(tuple(days)) or "on " + ", ".join(WEEKDAYS[day][:3] for day in days)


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
