"""Turns the form's When fields into a booking, and a booking back into those fields."""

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
    Untouched,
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
from bot.kernel.times.dates import day_words
from bot.kernel.times.of_day import EVERY_DAY, WORKDAYS, zone_words
from bot.kernel.times.typed import Start, read_span, read_start

WHEN_OPTIONS = tuple(map(option_name, ("when", "on", "at", "weekdays", "day", "until", "scope")))
WHEN, ON, AT, WEEKDAYS, DAY_OF_MONTH, UNTIL, SCOPE = WHEN_OPTIONS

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

_HOW = (
    "Choose here when to start. In a command, write a time in your own zone, as in friday at 09:00, "
    "and a value as name=value."
)
_START_OR_DATA = (
    "To start on that day, choose At a time. To run its data, choose Now and write it as the day."
)
_PICK_REPEAT = "Choose Every week, or At a time for the first of them."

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
    about = "Counts only if you give a day or a range. On a day that has a run, every task runs again."
    default = Scope.MISSING_AND_FAILED.value
    return made(default, "Which days to run", about, type="string", enum=list(SCOPES), values_display=SCOPES)


def fit_fields(fields: Sequence[Field], entries: Entries, zone: str, now: datetime) -> Fields:
    """The form with just the fields that its When needs: after the DAG's own, and before More options."""
    there = {field.name: field for field in fields if field.name in WHEN_OPTIONS}
    chosen = read_values([there[WHEN]], entries, zone).values.get(WHEN) if WHEN in there else NOW
    if chosen is None:
        # Until the person chooses, the form keeps the day and the time that their command named.
        names = tuple(name for name in (WHEN, ON, WEEKDAYS, DAY_OF_MONTH, AT, UNTIL) if name in there)
    else:
        has_days = chosen != NOW and any(field.name == DAYS for field in fields)
        names = (WHEN, *_FIELDS_OF[chosen], *([SCOPE] if has_days else []))
    today = now.astimezone(ZoneInfo(zone)).date()
    above, more = options.split_more_options([field for field in fields if field.name not in there])
    ours = (there.get(name) or _new(name, zone, today) for name in names)
    return (*above, *ours, *more)


def _filled(
    repeat: Repeat, start: Start, zone: str, today: date, scope: Scope | None = None
) -> dict[str, Field]:
    values = {
        WHEN: repeat.value,
        ON if repeat is Repeat.ONCE else UNTIL: start.day and start.day.isoformat(),
        AT: start.at and start.at.isoformat(),
        WEEKDAYS: [day_name[day] for day in start.weekdays],
        DAY_OF_MONTH: start.day_of_month,
        SCOPE: scope and scope.value,
    }
    return {
        name: with_start(_new(name, zone, today), value, "That") for name, value in values.items() if value
    }


def fields_showing(schedule: Schedule, today: date, zone: str, scope: Scope | None = None) -> Fields:
    """The fields that show this schedule. `fit_fields` drops those that the schedule does not need."""
    start = Start(
        schedule.at, schedule.last_day, weekdays=schedule.weekdays, day_of_month=schedule.day_of_month
    )
    return tuple(_filled(schedule.repeat, start, zone, today, scope).values())


def from_command(_dag: Dag, phrase: str, zone: str, now: datetime) -> Fields:
    """What the phrase leaves open is an empty field that must be filled in. It never turns into Now."""
    if not phrase:
        return ()
    local = now.astimezone(ZoneInfo(zone))
    today = local.date()
    try:
        start = read_start(phrase, local)
    except Refusal as refusal:
        return (emptied(_new(WHEN, zone, today), f"{refusal} {_HOW}", Untouched.INSIST),)
    if start is None:
        return ()
    repeat = _repeat_of(start)
    day_field = {Repeat.ONCE: ON, Repeat.MONTHLY: DAY_OF_MONTH}.get(repeat, WEEKDAYS)
    advice = _PICK_REPEAT if start.repeats else _START_OR_DATA
    questions = {
        WHEN: start.kind_question and f"{start.kind_question} {advice}",
        day_field: start.day_question and f"{start.day_question} Pick the day.",
        AT: start.time_question and f"{start.time_question} Pick the time.",
    }
    asking = {
        name: emptied(_new(name, zone, today), question, Untouched.INSIST)
        for name, question in questions.items()
        if question
    }
    fields = _filled(repeat, start, zone, today)
    if not asking:
        fields[WHEN] = fields[WHEN].but(remark=f"I read your command as: {_reading(start, zone, today)}.")
    return tuple((fields | asking).values())


def _repeat_of(start: Start) -> Repeat:
    if start.repeats == "weekly":
        return {EVERY_DAY: Repeat.DAILY, WORKDAYS: Repeat.WEEKDAYS}.get(start.weekdays, Repeat.WEEKLY)
    return Repeat.MONTHLY if start.repeats else Repeat.ONCE


def _reading(start: Start, zone: str, today: date) -> str:
    """`Fri 8 Jan, 09:00 Madrid time`. The start has no open question."""
    assert start.at is not None
    if start.day and not start.repeats:
        return f"{day_words(start.day, today)}, {start.at:%H:%M} {zone_words(zone)}"
    repeat = _repeat_of(start)
    weekdays = start.weekdays if repeat is Repeat.WEEKLY else ()
    days = {"last_day": start.day, "weekdays": weekdays, "day_of_month": start.day_of_month}
    return Schedule(repeat=repeat, zone=zone, at=start.at, **days).words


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
    starts = schedule.upcoming(now, 1) if schedule.repeats else []
    if starts and not moves_with_starts(days, schedule, now):
        return found | {DAYS: _SAME_DAYS}
    read_at = schedule.local(starts[0] if starts else now)
    if problem := days_error(days, chosen.logical_date, read_at):
        return found | {DAYS: problem}
    if read_span(days, read_at).length > MAX_RUNS:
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
        days=str(read_span(days, schedule.local(now))) if days and not schedule.repeats else days,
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
        labelled["Extra values"] = problem
    return Values(values | spec.extra_conf, labelled)
