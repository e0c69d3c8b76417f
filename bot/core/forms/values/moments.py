"""Dates, times and durations as people type them, in the spelling that JSON Schema wants."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time
from zoneinfo import ZoneInfo

from bot.core.forms.model import Unreadable
from bot.core.forms.values.checking import FORMATS
from bot.core.text.typed import straighten

_YEAR_FIRST = re.compile(r"([0-9]{4})[-/.]([0-9]{1,2})[-/.]([0-9]{1,2})")
_YEAR_LAST = re.compile(r"[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{2,4}\b")
_CLOCK = re.compile(r"([0-9]{1,2})(?::([0-9]{2})(?::([0-9]{2}))?)? ?([AP]M)?")
_MOMENT = re.compile(r"(.+?)[T ]+([0-9:]+(?: ?[AP]M)?)(\.[0-9]{1,6})? ?(Z|UTC|[+-][0-9]{2}(?::?[0-9]{2})?)?")
_AMOUNT = re.compile(
    r"([0-9]{1,9}) ?(W|WEEKS?|D|DAYS?|H|HRS?|HOURS?|M|MINS?|MINUTES?|S|SECS?|SECONDS?)(?![A-Z])"
)


def read_formatted(text: str, format_name: str, zone: str) -> str:
    """Text of any other format is returned as it is."""
    if format_name not in ("date", "time", "date-time", "duration"):
        return text
    text = " ".join(straighten(text).upper().split())
    if format_name.startswith("date") and _YEAR_LAST.match(text):
        raise Unreadable("Day and month could be either way round. Write the year first: 2027-01-31.")
    try:
        match format_name:
            case "date":
                return _date(text).isoformat()
            case "time":
                return _time(text).isoformat()
            case "date-time":
                return _moment(text, ZoneInfo(zone)).isoformat()
        return _duration(text)
    except (ValueError, OverflowError):
        raise Unreadable(f"Enter {FORMATS[format_name]}.") from None


def _date(text: str) -> date:
    if match := _YEAR_FIRST.fullmatch(text):
        return date(*map(int, match.groups()))
    for spelling in ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"):
        with suppress(ValueError):
            return datetime.strptime(text.replace(",", ""), spelling).replace(tzinfo=UTC).date()
    raise ValueError(text)


def _time(text: str) -> time:
    match = _CLOCK.fullmatch(text)
    if not match or not (match[2] or match[4]) or (match[4] and not 1 <= int(match[1]) <= 12):
        raise ValueError(text)
    hour = int(match[1]) % 12 + 12 * (match[4] == "PM") if match[4] else int(match[1])
    return time(hour, int(match[2] or 0), int(match[3] or 0))


def _moment(text: str, zone: ZoneInfo) -> datetime:
    if not (match := _MOMENT.fullmatch(text)):
        raise ValueError(text)
    offset = (match[4] or "").replace("UTC", "Z")
    moment = datetime.fromisoformat(f"{_date(match[1])}T{_time(match[2])}{match[3] or ''}{offset}")
    if offset:
        return moment
    moment = moment.replace(tzinfo=zone)
    if moment.utcoffset() != moment.replace(fold=1).utcoffset():
        raise Unreadable("The clocks change at that time. Add its offset from UTC, such as +01:00.")
    return moment.astimezone(UTC)


def _duration(text: str) -> str:
    if text.startswith("P"):
        return text
    found = _AMOUNT.findall(text)
    amounts = {unit[0]: int(amount) for amount, unit in found}
    if not found or len(amounts) < len(found) or _AMOUNT.sub("", text).strip(" ,"):
        raise ValueError(text)
    days = 7 * amounts.get("W", 0) + amounts.get("D", 0)
    clock = "".join(f"{amounts[unit]}{unit}" for unit in "HMS" if unit in amounts)
    return "P" + (f"{days}D" if days or not clock else "") + (clock and f"T{clock}")
