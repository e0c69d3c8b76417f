"""`at 02:00`, `tomorrow at 9am` and `every monday at 08:30`, as they are typed in a command."""

import re
from calendar import day_name
from datetime import datetime, time
from zoneinfo import ZoneInfo

from bot.core import wall_clock
from bot.core.bookings.schedule import Repeat, Schedule
from bot.core.days.dates import DAY
from bot.core.days.typed import VALUES_FOLLOW, follows_values, outside_quotes
from bot.core.errors import Refusal

# It never repeats what was typed, which may hold a secret.
HOW = "The time in your command was not clear. Pick it here, or write it as 02:00 or 2pm, in your own zone."

_WEEKDAYS = {name[:size].lower(): day for day, name in enumerate(day_name) for size in (3, len(name))}
_REPEATS = {
    "daily": Repeat.DAILY,
    "every day": Repeat.DAILY,
    "every night": Repeat.DAILY,
    "weekdays": Repeat.WEEKDAYS,
    "every weekday": Repeat.WEEKDAYS,
}
_DAYS = "|".join(["today", "tonight", "tomorrow", *_REPEATS, *(f"every {name}" for name in _WEEKDAYS)])
_DAYS = _DAYS.replace(" ", r"\s+")
# In "for today at 02:00", today is the data date.
_AT = re.compile(
    rf"(?<!\sfor)\s+((?:(?:{_DAYS})\s+)?at\s+((?:(?!\sat\s).){{1,60}}?))(?=[,;]?\s+for\s|{VALUES_FOLLOW})",
    re.IGNORECASE | re.DOTALL,
)
_LIKE_A_TIME = re.compile(r"\d\d?(?::\d\d|(?:\.\d\d)?\s*[ap]\.?m\b)|(?:noon|midnight)\b", re.IGNORECASE)
_PHRASE = re.compile(
    rf"(?:(?P<before>{_DAYS}) )?at (?P<hour>\d\d?)(?:[:.h](?P<minute>\d\d)(?::00)?)?"
    rf"(?: ?(?P<half>[ap])\.?m\.?)?(?: (?P<after>{_DAYS}))?"
)


def take_time(command: str) -> tuple[str, str]:
    """A command without its `at …`, and that phrase.

    After a `name=value`, it is taken only where it looks like a time: `note=look at this` is one value.
    """
    visible = outside_quotes(command)
    for match in _AT.finditer(visible):
        before = visible[: match.start()]
        is_in_json = before.count("{") > before.count("}")
        if not follows_values(before) or (_LIKE_A_TIME.match(match[2]) and not is_in_json):
            return command[: match.start()] + command[match.end() :], command[match.start(1) : match.end(1)]
    return command, ""


def read_time(phrase: str, zone: str, now: datetime) -> Schedule:
    """With no day, it is the next such time."""
    text = " ".join(re.sub("[`\"'*_,;!]", " ", phrase.lower()).split()).removesuffix(".")
    match = _PHRASE.fullmatch(text.replace("noon", "12:00").replace("midnight", "00:00"))
    if not match or (match["before"] and match["after"]):
        raise Refusal(HOW)
    at = _clock(int(match["hour"]), match["minute"], match["half"])
    days, local = match["before"] or match["after"] or "", ZoneInfo(zone)
    if days in _REPEATS:
        return Schedule(repeat=_REPEATS[days], zone=zone, at=at)
    if days.startswith("every"):
        return Schedule(repeat=Repeat.WEEKLY, zone=zone, at=at, weekdays=(_WEEKDAYS[days.split()[1]],))
    today = now.astimezone(local).date()
    coming = wall_clock.next_time(now, zone, at).astimezone(local).date()
    day = {"today": today, "tomorrow": today + DAY}.get(days, coming)
    return Schedule(repeat=Repeat.ONCE, zone=zone, at=at, last_day=day)


def _clock(hour: int, minute: str | None, half: str | None) -> time:
    # "At 2" may be by day or by night.
    is_clear = 1 <= hour <= 12 if half else hour < 24 and (minute is not None or hour > 12)
    if not is_clear or int(minute or 0) > 59:
        raise Refusal(HOW)
    return time(hour % 12 + 12 * (half == "p") if half else hour, int(minute or 0))
