"""Turns the form's When fields into a booking, and a booking back into those fields."""

import re
from calendar import day_name
from collections.abc import Mapping, Sequence
from datetime import date, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from bot.features.bookings.model import BookingSpec, Repeat, Schedule, moves_with_starts
from bot.features.days.form import DAYS, days_error, days_in
from bot.forms.model import (
    EXTRA_CONF,
    LOGICAL_DATE,
    NOTE,
    Control,
    Field,
    canonical,
    is_option,
    option_name,
    quoted,
)
from bot.forms.rules import options
from bot.forms.rules.form import Entries, Fields, Values, emptied, read_values, with_start
from bot.forms.rules.options import option_field, read_options
from bot.kernel.errors import Refusal
from bot.kernel.model.dags import Dag
from bot.kernel.model.timetable import MAX_RUNS, Scope
from bot.kernel.secrets.values import holds_secret, mask
from bot.kernel.text import some
from bot.kernel.times import of_day
from bot.kernel.times.dates import DAY
from bot.kernel.times.typed_dates import VALUES_FOLLOW, follows_values, outside_quotes, read_span

WHEN_OPTIONS = tuple(map(option_name, ("when", "on", "at", "weekdays", "day", "until", "scope")))
WHEN, ON, AT, WEEKDAYS, DAY_OF_MONTH, UNTIL, SCOPE = WHEN_OPTIONS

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

NOW = "now"
FURTHEST = timedelta(days=366)
_CHOICES = {
    NOW: "Now",
    Repeat.ONCE.value: "At a time",
    Repeat.DAILY.value: "Every day",
    Repeat.WEEKDAYS.value: "Every weekday",
    Repeat.WEEKLY.value: "Every week",
    Repeat.MONTHLY.value: "Every month",
}
_FIELDS_OF: dict[str, tuple[str, ...]] = {
    NOW: (),
    Repeat.ONCE: (ON, AT),
    Repeat.DAILY: (AT, UNTIL),
    Repeat.WEEKDAYS: (AT, UNTIL),
    Repeat.WEEKLY: (WEEKDAYS, AT, UNTIL),
    Repeat.MONTHLY: (DAY_OF_MONTH, AT, UNTIL),
}
SCOPES = {
    Scope.MISSING_AND_FAILED.value: "Missing and failed days",
    Scope.MISSING.value: "Only missing days",
    Scope.ALL.value: "All days, also those that succeeded",
}

NO_SECRET = (
    "A booking cannot hold a secret, as the bot would have to keep it. Take it out, or run this now. "
    "An Airflow Connection is the place for a lasting one."
)
_SAME_DAYS = (
    "Every start needs its own days. Write them from the day of the start, such as yesterday, "
    "last 7 days, last week or last month."
)
_SAME_MOMENT = (
    "Every start would be for this same moment. Empty it, or write a day such as yesterday instead."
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
    coming = of_day.next_time(now, zone, at).astimezone(local).date()
    day = {"today": today, "tomorrow": today + DAY}.get(days, coming)
    return Schedule(repeat=Repeat.ONCE, zone=zone, at=at, last_day=day)


def _clock(hour: int, minute: str | None, half: str | None) -> time:
    # "At 2" may be by day or by night.
    is_clear = 1 <= hour <= 12 if half else hour < 24 and (minute is not None or hour > 12)
    if not is_clear or int(minute or 0) > 59:
        raise Refusal(HOW)
    return time(hour % 12 + 12 * (half == "p") if half else hour, int(minute or 0))


def _new(name: str, zone: str, today: date) -> Field:
    def made(default: Any, title: str, description: str = "", **schema: Any) -> Field:
        return option_field(name, default, title=title, description=description, **schema)

    if name == WHEN:
        return made(NOW, "When", type="string", enum=list(_CHOICES), values_display=_CHOICES)
    if name == ON:
        about = "The day on which it starts. That is not the day whose data it works on."
        return made(today.isoformat(), "Starts on", about, type="string", format="date")
    if name == AT:
        about = f"In {zone}, the time zone of your Slack profile."
        return made(None, "Starts at", about, type="string", format="time").but(zone=zone)
    if name == WEEKDAYS:
        days = {"type": "string", "enum": list(day_name)}
        return made([day_name[today.weekday()]], "Days of the week", type="array", items=days, minItems=1)
    if name == DAY_OF_MONTH:
        about = "A month that is too short has its last day instead."
        return made(1, "Day of the month", about, type="integer", minimum=1, maximum=31)
    if name == UNTIL:
        about = "The last day on which it may start. Blank means no end."
        return made(None, "Repeat until", about, type=["string", "null"], format="date")
    about = (
        "Counts only if you give a day or a range. A day that has a run is cleared, so every task runs again."
    )
    default = Scope.MISSING_AND_FAILED.value
    return made(default, "Which days to run", about, type="string", enum=list(SCOPES), values_display=SCOPES)


def fit_fields(fields: Sequence[Field], entries: Entries, zone: str, now: datetime) -> Fields:
    """The form with just the fields that its When needs: after the DAG's own, and before More options."""
    there = {field.name: field for field in fields if field.name in WHEN_OPTIONS}
    chosen = read_values([there[WHEN]], entries, zone).values.get(WHEN, NOW) if WHEN in there else NOW
    has_days = chosen != NOW and any(field.name == DAYS for field in fields)
    names = (WHEN, *_FIELDS_OF[chosen], *([SCOPE] if has_days else []))
    today = now.astimezone(ZoneInfo(zone)).date()
    above, more = options.split_more_options([field for field in fields if field.name not in there])
    ours = (there.get(name) or _new(name, zone, today) for name in names)
    return (*above, *ours, *more)


def _holding(values: Mapping[str, Any], zone: str, today: date) -> Fields:
    given = {name: value for name, value in values.items() if value}
    return tuple(with_start(_new(name, zone, today), value, "That") for name, value in given.items())


def fields_showing(schedule: Schedule, today: date, zone: str, scope: Scope | None = None) -> Fields:
    """The fields that show this schedule. `fit_fields` drops those that the schedule does not need."""
    last_day = schedule.last_day and schedule.last_day.isoformat()
    values = {
        WHEN: schedule.repeat.value,
        UNTIL if schedule.repeats else ON: last_day,
        AT: schedule.at.isoformat(),
        WEEKDAYS: [day_name[day] for day in schedule.weekdays],
        DAY_OF_MONTH: schedule.day_of_month,
        SCOPE: scope and scope.value,
    }
    return _holding(values, zone, today)


def from_command(_dag: Dag, phrase: str, zone: str, now: datetime) -> Fields:
    """A time that cannot be read is asked for: it never turns into Now."""
    if not phrase:
        return ()
    today = now.astimezone(ZoneInfo(zone)).date()
    try:
        return fields_showing(read_time(phrase, zone, now), today, zone)
    except Refusal as refusal:
        asking = emptied(_new(AT, zone, today), str(refusal))
        return (*_holding({WHEN: Repeat.ONCE.value}, zone, today), asking)


def is_later(values: Mapping[str, Any]) -> bool:
    return bool(values.get(WHEN, NOW) != NOW)


def read_schedule(fields: Sequence[Field], values: Mapping[str, Any], zone: str) -> Schedule | None:
    """None for Now, and while one of its fields has no value.

    The zone that the picker shows wins over `zone`, as a profile may change while the form is open.
    """
    if not is_later(values) or any(name not in values for name in _FIELDS_OF[values[WHEN]]):
        return None
    last_day = values.get(ON) or values.get(UNTIL)
    return Schedule(
        repeat=values[WHEN],
        zone=next((field.zone for field in fields if field.name == AT and field.zone), zone),
        at=time.fromisoformat(values[AT]),
        last_day=date.fromisoformat(last_day) if last_day else None,
        weekdays=tuple(day for day, name in enumerate(day_name) if name in values.get(WEEKDAYS, ())),
        day_of_month=values.get(DAY_OF_MONTH),
    )


def schedule_errors(schedule: Schedule, now: datetime) -> dict[str, str]:
    """The errors are by field name."""
    today, day = schedule.day_of(now), schedule.last_day
    if day and day < today:
        return {UNTIL if schedule.repeats else ON: "That day is over. Pick today or a later one."}
    if day and not schedule.repeats and day - today > FURTHEST:
        return {ON: "A run can be booked up to a year ahead. Pick an earlier day."}
    if schedule.next_after(now):
        return {}
    if schedule.repeats:
        return {UNTIL: "It would never start before this day is over. Pick a later one."}
    local = now.astimezone(ZoneInfo(schedule.zone))
    return {AT: f"That time has passed: it is {local:%H:%M} in {schedule.zone}. Pick a later time or day."}


def booking_errors(schedule: Schedule, values: Mapping[str, Any], now: datetime) -> dict[str, str]:
    """The errors in a booking's times and dates, by field name."""
    chosen, days, found = read_options(values), days_in(values), schedule_errors(schedule, now)
    if schedule.repeats and chosen.logical_date:
        found[LOGICAL_DATE] = _SAME_MOMENT
    if not days:
        return found
    starts, today = schedule.upcoming(now, 1) if schedule.repeats else [], schedule.day_of(now)
    if starts and not moves_with_starts(days, schedule, now):
        return found | {DAYS: _SAME_DAYS}
    day = schedule.day_of(starts[0]) if starts else today
    if problem := days_error(days, chosen.logical_date, day):
        return found | {DAYS: problem}
    if read_span(days, day).length > MAX_RUNS:
        return found | {DAYS: f"A range holds at most {MAX_RUNS:,} runs. Write a shorter one."}
    return found


def with_secrets(fields: Sequence[Field], values: Mapping[str, Any]) -> list[str]:
    """The names of the fields whose values hold a secret."""
    own = {name: value for name, value in values.items() if not is_option(name)}
    masked = mask(own, [field.name for field in fields if field.is_secret])
    names = [name for name, value in own.items() if masked.get(name) != value]
    return names + [name for name in (NOTE, EXTRA_CONF) if holds_secret(values.get(name))]


def spec_of(
    schedule: Schedule, fields: Sequence[Field], values: Mapping[str, Any], now: datetime
) -> BookingSpec:
    """Constants and secret defaults are not stored, because each start reads them from the DAG."""
    chosen, secret = read_options(values), with_secrets(fields, values)
    own = [
        field.name
        for field in fields
        if not (field.is_option or field.name in secret or field.is_secret)
        and field.control is not Control.HIDDEN
    ]
    days = " ".join(days_in(values).split())
    return BookingSpec(
        schedule=schedule,
        values={name: values[name] for name in own if name in values},
        left_out=tuple(name for name in own if name not in values),
        extra_conf=chosen.extra_conf,
        note=chosen.note,
        logical_date=chosen.logical_date,
        days=str(read_span(days, schedule.day_of(now))) if days and not schedule.repeats else days,
        scope=Scope(values.get(SCOPE, Scope.MISSING_AND_FAILED)),
    )


def with_booked(field: Field, spec: BookingSpec) -> Field:
    """A field that the DAG has gained since keeps its default."""
    if field.control is Control.HIDDEN or field.is_secret:
        return field
    if field.name in spec.values:
        return with_start(field, spec.values[field.name], "The booked value")
    return emptied(field) if field.name in spec.left_out else field


def lost_values(spec: BookingSpec, fields: Sequence[Field]) -> list[str]:
    """Notices, for the edit form, about booked values that no longer have a field."""
    held = {field.name for field in fields if field.control is not Control.HIDDEN and not field.is_secret}
    lost = [quoted(name) for name in spec.values if name not in held]
    return (
        [f"The DAG no longer takes a booked value for {some(lost, 5)}, so saving leaves it out."]
        if lost
        else []
    )


def read_booked(fields: Sequence[Field], spec: BookingSpec) -> Values:
    """The conf that these fields give, each begun by `with_booked`. Its errors are by label."""
    values, errors = read_values(fields, {}, spec.schedule.zone)
    by_name = {field.name: field for field in fields}
    for name, booked in spec.values.items():
        if name not in by_name:
            errors[name] = "The DAG no longer has this field."
        elif by_name[name].is_secret:
            errors[name] = "It is a secret now, which a booking cannot hold."
        elif name not in errors and (name not in values or canonical(values[name]) != canonical(booked)):
            errors[name] = f"It no longer takes {quoted(booked)}."
    labelled = {by_name[name].label if name in by_name else name: error for name, error in errors.items()}
    if problem := options.extra_conf_error(spec.extra_conf, by_name):
        labelled["Extra conf"] = problem
    return Values(values | spec.extra_conf, labelled)
