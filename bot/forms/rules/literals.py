"""Numbers, booleans, JSON, dates and durations as people type them. What could mean two things is refused."""

import json
import re
from contextlib import suppress
from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

from bot.forms.model import Unreadable, quoted, type_of
from bot.forms.rules.checking import FORMATS, wanted
from bot.kernel.text import straighten

DEEPEST_JSON = 32
_MAX_DIGITS = 1000

_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,3})?")
_JSON_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")
_GROUPED = re.compile(r"[+-]?[0-9]{1,3}([,' ][0-9]{3})+([.,][0-9]+)?|[+-]?[0-9]+,[0-9]+")
_BOOLEANS = dict.fromkeys(("true", "yes", "y", "on", "1"), True) | dict.fromkeys(
    ("false", "no", "n", "off", "0"), False
)
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"')

_YEAR_FIRST = re.compile(r"([0-9]{4})[-/.]([0-9]{1,2})[-/.]([0-9]{1,2})")
_YEAR_LAST = re.compile(r"[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{2,4}\b")
_CLOCK = re.compile(r"([0-9]{1,2})(?::([0-9]{2})(?::([0-9]{2}))?)? ?([AP]M)?")
_MOMENT = re.compile(r"(.+?)[T ]+([0-9:]+(?: ?[AP]M)?)(\.[0-9]{1,6})? ?(Z|UTC|[+-][0-9]{2}(?::?[0-9]{2})?)?")
_AMOUNT = re.compile(
    r"([0-9]{1,9}) ?(W|WEEKS?|D|DAYS?|H|HRS?|HOURS?|M|MINS?|MINUTES?|S|SECS?|SECONDS?)(?![A-Z])"
)


def read_number(text: str, whole: bool) -> int | float:
    text = straighten(text).replace("−", "-").strip()
    if _GROUPED.fullmatch(text):
        raise Unreadable(
            f"Write the number without commas or spaces, such as 1500{'' if whole else ' or 1.5'}."
        )
    if not _NUMBER.fullmatch(text) or len(text) > _MAX_DIGITS:
        raise Unreadable(wanted(["integer" if whole else "number"]))
    exact = Decimal(text)
    if text.lstrip("+-").isdigit():
        return int(exact)
    if not whole:
        return _exact_float(text)
    # In much of the world, 1.000 is a thousand.
    if exact != int(exact) or re.search(r"\.[0-9]{3}$", text):
        raise Unreadable("Enter a whole number, with no point in it.")
    return int(exact)


def _exact_float(text: str) -> float:
    number = float(text)
    if Decimal(repr(number)) != Decimal(text):
        raise Unreadable("This number cannot be sent exactly. Round it to 15 digits.")
    return number


def read_boolean(text: str) -> bool:
    if (word := text.strip().lower()) not in _BOOLEANS:
        raise Unreadable("Enter yes or no.")
    return _BOOLEANS[word]


def read_json(text: str) -> Any:
    text = re.sub(r"\A```(?:json\b)?(.*)```\Z", r"\1", text.strip(), flags=re.DOTALL)
    try:
        try:
            # Curly quotes inside well-formed JSON are content.
            return _load(text)
        except json.JSONDecodeError:
            return _load(straighten(text))
    except json.JSONDecodeError as error:
        raise Unreadable(
            f"This is not valid JSON (line {error.lineno}, column {error.colno}). Check the commas and "
            'brackets, and put keys and text in double quotes: {"key": "value"}.'
        ) from None


def _load(text: str) -> Any:
    depth = 0
    for bracket in re.findall(r"[\[\]{}]", _JSON_STRING.sub("", text)):
        depth += 1 if bracket in "[{" else -1
        if depth > DEEPEST_JSON:
            raise Unreadable(f"This JSON is nested more than {DEEPEST_JSON} levels deep. Flatten it.")
    return json.loads(
        text,
        object_pairs_hook=_without_repeats,
        parse_float=lambda digits: read_number(digits, whole=False),
        parse_int=lambda digits: read_number(digits, whole=True),
        parse_constant=lambda word: read_number(word, whole=False),
    )


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise Unreadable(f"The key {quoted(key)} is there twice. Keep one.")
        found[key] = value
    return found


def in_quotes(text: str) -> str | None:
    """The string that `text` spells in JSON's quotes, if it does."""
    if not _JSON_STRING.fullmatch(straighten(text)) and not _JSON_STRING.fullmatch(text):
        return None
    return str(read_json(text))


def read_one_of(text: str, types: tuple[str, ...]) -> Any:
    """A value of one of these types. Where text is among them, only an unmistakable spelling is another."""
    if types in ((), ("string",)):
        return text
    if types == ("boolean",):
        return read_boolean(text)
    if set(types) <= {"integer", "number"}:
        return read_number(text, whole="number" not in types)
    is_numeric = "integer" in types or "number" in types
    if (string := in_quotes(text)) is not None:
        return string
    if "boolean" in types and text.lower() in ("true", "false"):
        return text.lower() == "true"
    if ("object" in types and text.startswith("{")) or ("array" in types and text.startswith("[")):
        return read_json(text)
    if is_numeric and (_JSON_NUMBER.fullmatch(text) or _GROUPED.fullmatch(text)):
        return read_number(text, whole="number" not in types)
    if "string" in types:
        return text
    if (value := read_json(text)) is not None and type_of(value) not in types:
        raise Unreadable(wanted(types))
    return value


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
