"""The field of the /trigger form that takes a day or a range. Submitting it opens the preview."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from bot.features.days.handlers import preview_of
from bot.features.days.rules.plan import RangeRequest
from bot.forms.model import LOGICAL_DATE, Draft, Field, option_name
from bot.forms.rules.declaration import Declared, started
from bot.forms.rules.form import Entries, Fields
from bot.forms.rules.options import MORE_OPTIONS, RunOptions, option_field
from bot.forms.sections import FormSection, Response, Submission
from bot.kernel import clock
from bot.kernel.errors import Refusal
from bot.kernel.help import Example
from bot.kernel.model.dags import Dag
from bot.kernel.times.dates import Span, span_words
from bot.kernel.times.grammar import LONGEST
from bot.kernel.times.phrases import take_days
from bot.kernel.times.typed import read_span

DAYS = option_name("days")


def _days_field(section: str = "") -> Field:
    description = (
        "Blank is one ordinary run. Or write yesterday, last week, 2026-12-29 or 2026-12-01..2026-12-07: "
        "you see a preview before anything starts."
    )
    words = {"title": "Day or range of days", "description": description, "section": section}
    return option_field(DAYS, None, type=["string", "null"], **words)


def first_fields(dag: Dag, days: str, zone: str, now: datetime) -> Fields:
    if not days:
        return (_days_field(),) if dag.schedule else ()
    field = started(_days_field(), " ".join(days.split())[: LONGEST + 1])
    local = now.astimezone(ZoneInfo(zone))
    if error := days_error(days, None, local):
        return (field.but(remark=f"⚠️ {error}"),)
    return (
        field.but(remark=f"Today, “{field.shown}” means {span_words(read_span(days, local), local.date())}."),
    )


def fit(fields: Fields, _entries: Entries, _zone: str, _now: datetime) -> Fields:
    """A form that opened without the field gets it under More options."""
    names = [field.name for field in fields]
    if DAYS in names or LOGICAL_DATE not in names:
        return fields
    place = names.index(LOGICAL_DATE)
    return (*fields[:place], _days_field(MORE_OPTIONS), *fields[place:])


def days_in(values: Mapping[str, Any]) -> str:
    """The days as the person typed them."""
    return str(values.get(DAYS) or "").strip()


def days_error(days: str, logical_date: datetime | None, now: datetime) -> str:
    """`now` is in the person's time zone."""
    if logical_date:
        return "Give a day here or a logical date under More options, but not both."
    try:
        read_span(days, now)
    except Refusal as refusal:
        return str(refusal)
    return ""


def range_request_of(
    draft: Draft, declared: Declared | None, conf: dict[str, Any], options: RunOptions, span: Span
) -> RangeRequest:
    dag, defaults = (declared.details.dag, declared.declaration.defaults) if declared else (draft.dag, {})
    # Defaults are not sent: scheduled runs have no conf, and a backfill without one keeps each run's own.
    is_untouched = all(name in defaults and defaults[name] == value for name, value in conf.items())
    is_sent = not is_untouched or (draft.wants_run_id and not dag.schedule)
    return RangeRequest(
        span=span,
        conf=conf if is_sent else {},
        secret_names=frozenset(draft.secret_names),
        wants_run_id=draft.wants_run_id and is_sent,
        note=options.note,
        if_paused=options.if_paused if dag.is_paused else "wait",
    )


def _has_days(_draft: Draft, values: Mapping[str, Any]) -> bool:
    return bool(days_in(values))


def _check(form: Submission) -> dict[str, str]:
    error = days_error(days_in(form.values), form.options.logical_date, clock.local(form.actor.person.zone))
    return {DAYS: error} if error else {}


def _submit(form: Submission) -> Response:
    span = read_span(days_in(form.values), clock.local(form.actor.person.zone))
    request = range_request_of(form.draft, form.declared, form.conf, form.options, span)
    return Response(push=lambda call: preview_of(call, form.draft.dag, request, form.draft.form_id))


SECTION = FormSection(
    name="days",
    examples=[
        Example("{dag} for yesterday", "Run it for one day", needs_schedule=True),
        Example("{dag} for last week", "Run it for several days, after a preview", needs_schedule=True),
    ],
    take_words=take_days,
    first_fields=first_fields,
    fit=fit,
    takes_over=_has_days,
    check=_check,
    submit=_submit,
    date_fields=[DAYS],
)
