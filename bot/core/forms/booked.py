"""From a filled-in form to a booking's terms, and from those back into the DAG's form as it is by then."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from bot.core.bookings.booking import Terms, moves_with_starts
from bot.core.bookings.schedule import Schedule
from bot.core.days.plan import Scope
from bot.core.days.schedule import MOST_RUNS
from bot.core.days.typed import read_span
from bot.core.forms import options
from bot.core.forms.form import Values, read_values
from bot.core.forms.model import Control, Field, canonical, quoted
from bot.core.forms.options import DAYS, EXTRA_CONF, LOGICAL_DATE, NOTE, OPTIONS, SCOPE, read_options
from bot.core.forms.starts import emptied, with_start
from bot.core.forms.when import schedule_faults
from bot.core.security.secrets import holds_secret, mask
from bot.core.text.words import some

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


def faults(schedule: Schedule, values: Mapping[str, Any], now: datetime) -> dict[str, str]:
    """By field name, what a booking cannot have of its times and dates."""
    chosen, found = read_options(values), schedule_faults(schedule, now)
    if schedule.repeats and chosen.logical_date:
        found[LOGICAL_DATE] = _SAME_MOMENT
    if not chosen.days:
        return found
    starts, today = schedule.upcoming(now, 1) if schedule.repeats else [], schedule.day_of(now)
    if starts and not moves_with_starts(chosen.days, schedule, now):
        return found | {DAYS: _SAME_DAYS}
    day = schedule.day_of(starts[0]) if starts else today
    if problem := options.days_fault(chosen.days, chosen.logical_date, day):
        return found | {DAYS: problem}
    if read_span(chosen.days, day).length > MOST_RUNS:
        return found | {DAYS: f"A range holds at most {MOST_RUNS:,} runs. Write a shorter one."}
    return found


def with_secrets(fields: Sequence[Field], values: Mapping[str, Any]) -> list[str]:
    """The names of the fields whose values hold a secret."""
    own = {name: value for name, value in values.items() if name not in OPTIONS}
    masked = mask(own, [field.name for field in fields if field.is_secret])
    names = [name for name, value in own.items() if masked.get(name) != value]
    return names + [name for name in (NOTE, EXTRA_CONF) if holds_secret(values.get(name))]


def terms_of(schedule: Schedule, fields: Sequence[Field], values: Mapping[str, Any], now: datetime) -> Terms:
    """Constants are the DAG's to give at each start, and so are its defaults that hold a secret."""
    chosen, secret = read_options(values), with_secrets(fields, values)
    own = [
        field.name
        for field in fields
        if not (field.name in OPTIONS or field.name in secret or field.is_secret)
        and field.control is not Control.HIDDEN
    ]
    days = " ".join(chosen.days.split())
    return Terms(
        schedule=schedule,
        values={name: values[name] for name in own if name in values},
        left_out=tuple(name for name in own if name not in values),
        extra_conf=chosen.extra_conf,
        note=chosen.note,
        logical_date=chosen.logical_date,
        days=str(read_span(days, schedule.day_of(now))) if days and not schedule.repeats else days,
        scope=Scope(values.get(SCOPE, Scope.MISSING_AND_FAILED)),
    )


def with_booked(field: Field, terms: Terms) -> Field:
    """A field that the DAG has gained since keeps its default."""
    if field.control is Control.HIDDEN or field.is_secret:
        return field
    if field.name in terms.values:
        return with_start(field, terms.values[field.name], "The booked value")
    return emptied(field) if field.name in terms.left_out else field


def lost_values(terms: Terms, fields: Sequence[Field]) -> list[str]:
    """For the form that changes a booking."""
    held = {field.name for field in fields if field.control is not Control.HIDDEN and not field.is_secret}
    lost = [quoted(name) for name in terms.values if name not in held]
    return (
        [f"The DAG no longer takes a booked value for {some(lost, 5)}, so saving leaves it out."]
        if lost
        else []
    )


def read_booked(fields: Sequence[Field], terms: Terms) -> Values:
    """The conf that these fields give, each begun by `with_booked`. Its errors are by label."""
    values, errors = read_values(fields, {}, terms.schedule.zone)
    by_name = {field.name: field for field in fields}
    for name, booked in terms.values.items():
        if name not in by_name:
            errors[name] = "The DAG no longer has this field."
        elif by_name[name].is_secret:
            errors[name] = "It is a secret now, which a booking cannot hold."
        elif name not in errors and (name not in values or canonical(values[name]) != canonical(booked)):
            errors[name] = f"It no longer takes {quoted(booked)}."
    labelled = {by_name[name].label if name in by_name else name: error for name, error in errors.items()}
    if problem := options.extra_conf_fault(terms.extra_conf, by_name):
        labelled["Extra conf"] = problem
    return Values(values | terms.extra_conf, labelled)
