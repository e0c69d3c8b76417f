"""The form's When: the fields that each of its choices brings, and the schedule that they give."""

from calendar import day_name
from collections.abc import Mapping, Sequence
from datetime import date, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from bot.core.bookings.schedule import Repeat, Schedule
from bot.core.bookings.typed import read_time
from bot.core.days.plan import Scope
from bot.core.errors import Refusal
from bot.core.forms.form import Entries, Fields, read_values
from bot.core.forms.model import Field
from bot.core.forms.options import (
    AT,
    DAY_OF_MONTH,
    DAYS,
    MORE_OPTIONS,
    ON,
    OPTIONS,
    SCOPE,
    UNTIL,
    WEEKDAYS,
    WHEN,
    WHEN_OPTIONS,
    option_field,
)
from bot.core.forms.starts import emptied, with_start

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
_BRINGS: dict[str, tuple[str, ...]] = {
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


def fitted(fields: Sequence[Field], entries: Entries, zone: str, now: datetime) -> Fields:
    """The form with just the fields that its When needs: after the DAG's own, and before More options."""
    there = {field.name: field for field in fields if field.name in WHEN_OPTIONS}
    chosen = read_values([there[WHEN]], entries, zone).values.get(WHEN, NOW) if WHEN in there else NOW
    has_days = chosen != NOW and any(field.name == DAYS for field in fields)
    names = (WHEN, *_BRINGS[chosen], *([SCOPE] if has_days else []))
    today = now.astimezone(ZoneInfo(zone)).date()
    others = [field for field in fields if field.name not in there]
    more = [field for field in others if field.name in OPTIONS and field.section == MORE_OPTIONS]
    ours = (there.get(name) or _new(name, zone, today) for name in names)
    return (*others[: len(others) - len(more)], *ours, *more)


def _holding(values: Mapping[str, Any], zone: str, today: date) -> Fields:
    given = {name: value for name, value in values.items() if value}
    return tuple(with_start(_new(name, zone, today), value, "That") for name, value in given.items())


def showing(schedule: Schedule, today: date, zone: str, scope: Scope | None = None) -> Fields:
    """For `fitted`, which leaves out those that the schedule has no use for."""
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


def from_command(phrase: str, zone: str, now: datetime) -> Fields:
    """A time that cannot be read is asked for: it never turns into Now."""
    today = now.astimezone(ZoneInfo(zone)).date()
    try:
        return showing(read_time(phrase, zone, now), today, zone)
    except Refusal as refusal:
        asking = emptied(_new(AT, zone, today), str(refusal))
        return (*_holding({WHEN: Repeat.ONCE.value}, zone, today), asking)


def is_later(values: Mapping[str, Any]) -> bool:
    return bool(values.get(WHEN, NOW) != NOW)


def read_schedule(fields: Sequence[Field], values: Mapping[str, Any], zone: str) -> Schedule | None:
    """None for Now, and while one of its fields has no value.

    The zone that the picker shows wins over `zone`, as a profile may change while the form is open.
    """
    if not is_later(values) or any(name not in values for name in _BRINGS[values[WHEN]]):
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


def schedule_faults(schedule: Schedule, now: datetime) -> dict[str, str]:
    """By field name."""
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
