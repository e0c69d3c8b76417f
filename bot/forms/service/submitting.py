"""A DAG's unfinished runs, among which a submission may have a twin."""

from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

from bot.airflow.errors import AirflowError, Unavailable
from bot.features.bookings import rules as booking_rules
from bot.features.bookings.service import book
from bot.features.bookings.views import MUST_BE_LATER
from bot.features.days.rules.plan import RangeRequest
from bot.forms.model import Control, Field
from bot.forms.rules import options as cautions
from bot.forms.rules.draft import Draft
from bot.forms.rules.form import Entries, Values, carried, read_values, refitted, remembering, with_remarks
from bot.forms.rules.options import (
    DAYS,
    EXTRA_CONF,
    OPTIONS,
    RUN_ID_KEY,
    WHEN,
    RunOptions,
    days_fault,
    extra_conf_fault,
    is_leading,
    read_options,
)
from bot.forms.service import editing
from bot.forms.service.opening import Declared, keep, new_draft, read_declared
from bot.forms.service.trigger import Trigger, submit
from bot.forms.views.inputs import turned_to
from bot.kernel import clock
from bot.kernel.access import Actor
from bot.kernel.actions.action import Origin
from bot.kernel.actions.record import signature
from bot.kernel.database import runs
from bot.kernel.engine import Engine
from bot.kernel.environment import Deadline
from bot.kernel.model.dags import Dag
from bot.kernel.model.runs import UNSTARTED, Run
from bot.kernel.model.tracking import TrackedRun
from bot.kernel.text import some
from bot.kernel.times.dates import Span
from bot.kernel.times.typed_dates import read_span
from bot.runs.rules.names import new_run_id

# From here on Airflow would answer in several pages, which takes longer than a submission may.
MANY_RUNS = 100

# Of Slack's three seconds; the store may need the rest.
CHECKING_SECONDS = 1.0


class ActiveRuns:
    """Asks at once, so that the answer comes while the form is being checked."""

    def __init__(self, engine: Engine, dag: Dag) -> None:
        env = engine.environment(dag.airflow)
        with engine.db.read() as db:
            self._stored = runs.unfinished(db, dag.ref)
        self._listing = env.ask(env.api.active_runs, dag.dag_id) if len(self._stored) < MANY_RUNS else None

    def read(self, deadline: Deadline) -> tuple[list[Run | TrackedRun], bool]:
        """With whether Airflow listed them in time. The store also has requests that Airflow has not seen."""
        with suppress(AirflowError):
            if self._listing:
                unstarted = (run for run in self._stored if run.state in UNSTARTED)
                return [*self._listing.wait(deadline.left), *unstarted], True
        return list(self._stored), False


class Outcome(NamedTuple):
    """With none of these, the run or the booking is on its way."""

    # By field name, all on the present page.
    errors: dict[str, str] = {}
    # To show in the form's place.
    draft: Draft | None = None
    # The days to preview on top of the form.
    wish: RangeRequest | None = None


def submit_page(engine: Engine, actor: Actor, view_id: str, draft: Draft, entries: Entries) -> Outcome:
    if draft.page.is_last:
        outcome = _submit(engine, actor, view_id, draft, entries)
    else:
        outcome = _next_page(draft, entries, actor.person.zone)
    return Outcome(draft=keep(engine, actor, outcome.draft)) if outcome.draft else outcome


def _next_page(draft: Draft, entries: Entries, zone: str) -> Outcome:
    objection = _objection_here(draft, entries, _read(draft, entries, zone, clock.now()).errors, zone)
    return objection or Outcome(draft=editing.turn(draft, entries, zone, draft.fields[draft.page.stop].name))


def _submit(engine: Engine, actor: Actor, view_id: str, draft: Draft, entries: Entries) -> Outcome:
    deadline = Deadline(CHECKING_SECONDS)
    active_runs = ActiveRuns(engine, draft.dag) if _may_start_now(draft, entries) else None
    declared, zone, now = None, actor.person.zone, clock.now()
    # When was changed too late for its fields to be seen.
    if _names(fitted := editing.with_when(draft, entries, zone)) != _names(draft):
        return Outcome(draft=fitted)
    # While Airflow is away the form is taken as it was shown; the request waits, and Airflow checks it.
    with suppress(Unavailable):
        declared = read_declared(engine, draft.dag.ref, deadline)
    if declared and declared.declaration.signature != draft.signature:
        return Outcome(draft=_rebuilt(engine, draft, declared, entries, zone))
    current = _up_to_date(draft, declared) if declared else draft
    values, errors = _read(current, entries, zone, now)
    if current.is_booking and booking_rules.with_secrets(current.fields, values):
        declared = declared or read_declared(engine, draft.dag.ref, Deadline(CHECKING_SECONDS))
        errors |= book.secret_faults(current, declared, values)
    if errors:
        objection = _objection_here(current, entries, errors, zone)
        return objection or Outcome(draft=editing.turn(current, entries, zone, next(iter(errors)), errors))
    options = read_options(values)
    conf = {name: value for name, value in values.items() if name not in OPTIONS} | options.extra_conf
    filled = current.but(fields=remembering(current.fields, entries, zone))
    details = declared.details if declared else draft.details
    if schedule := booking_rules.read_schedule(draft.fields, values, zone):
        terms = booking_rules.terms_of(schedule, current.fields, values, now)
        said = book.to_confirm(engine, actor, details, terms, now)
        if said.keys() - draft.cautions.keys():
            return Outcome(draft=filled.but(cautions=said))
        book.book(engine, Origin(actor, details.dag), view_id, terms, draft.replaces, now)
        return Outcome()
    if options.days:
        return Outcome(
            wish=range_request_of(
                current, declared, conf, options, read_span(options.days, clock.today(zone))
            )
        )
    active, is_listed = (active_runs or ActiveRuns(engine, draft.dag)).read(deadline)
    said = _cautions(filled, declared, conf, options, active)
    said |= cautions.about_ds(options.logical_date, zone, clock.now())
    if said.keys() - draft.cautions.keys():
        return Outcome(draft=filled.but(cautions=said))
    may_have_twin = not is_listed and cautions.TWIN not in draft.cautions
    submit(engine, actor, details.dag, trigger_of(actor, view_id, draft, conf, options, may_have_twin))
    return Outcome()


def _may_start_now(draft: Draft, entries: Entries) -> bool:
    has_days = any(entries.get(DAYS, field.shown) for field in draft.fields if field.name == DAYS)
    return not (has_days or draft.is_booking)


def _names(draft: Draft) -> list[str]:
    return [field.name for field in draft.fields if field.name != WHEN]


def trigger_of(
    actor: Actor,
    view_id: str,
    draft: Draft,
    conf: dict[str, Any],
    options: RunOptions,
    may_have_twin: bool = False,
) -> Trigger:
    run_id = new_run_id(actor.person, clock.now())
    return Trigger(
        conf=conf | ({RUN_ID_KEY: run_id} if draft.wants_run_id else {}),
        signature=signature("Triggered from Slack", actor),
        note=options.note,
        if_paused=options.if_paused,
        view_id=view_id,
        run_id=run_id,
        logical_date=options.logical_date,
        secret_names=frozenset(draft.secret_names),
        may_have_twin=may_have_twin,
    )


def range_request_of(
    draft: Draft, declared: Declared | None, conf: dict[str, Any], options: RunOptions, span: Span
) -> RangeRequest:
    dag, defaults = (declared.details.dag, declared.declaration.defaults) if declared else (draft.dag, {})
    # The scheduler gives its runs no conf, and none leaves alone that of a run which a backfill clears.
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


def _up_to_date(draft: Draft, declared: Declared) -> Draft:
    """With the choices that the Variables list now, and the constants that the DAG has now."""
    now = {field.name: field for field in declared.declaration.fields}

    def fresh(field: Field) -> Field:
        if field.control is Control.HIDDEN:
            return now[field.name]
        if field.source and not field.parent:
            return field.but(choices=now[field.name].choices)
        return field.but(lists=now[field.name].lists) if field.source else field

    return draft.but(fields=tuple(map(fresh, draft.fields)))


def _read(draft: Draft, entries: Entries, zone: str, now: datetime) -> Values:
    values, errors = read_values(draft.fields, entries, zone)
    if problem := extra_conf_fault(values.get(EXTRA_CONF) or {}, [field.name for field in draft.declared]):
        errors[EXTRA_CONF] = problem
    options = read_options(values)
    if schedule := booking_rules.read_schedule(draft.fields, values, zone):
        errors |= booking_rules.faults(schedule, values, now)
    elif not draft.is_booking:
        if draft.replaces:
            errors[WHEN] = MUST_BE_LATER
        if options.days and (problem := days_fault(options.days, options.logical_date, clock.today(zone))):
            errors[DAYS] = problem
    return Values(values, errors)


def _objection_here(draft: Draft, entries: Entries, errors: dict[str, str], zone: str) -> Outcome | None:
    """None when no error is on the present page."""
    here = {field.name: errors[field.name] for field in draft.on_page if field.name in errors}
    # A list may not have followed yet: a text input reports a change only on Enter.
    fields = refitted(draft.fields, entries, zone)
    if any(new is not old and old.name in here for old, new in zip(draft.fields, fields, strict=True)):
        return Outcome(draft=draft.but(fields=with_remarks(fields, here)))
    return Outcome(errors=here) if here else None


def _rebuilt(engine: Engine, draft: Draft, declared: Declared, entries: Entries, zone: str) -> Draft:
    old = {field.name: field for field in draft.declared}

    def begin(field: Field) -> Field:
        before = old.get(field.name)
        return carried(before, entries.get(field.name, before.shown), field, zone) if before else field

    new = new_draft(engine, declared, begin)
    options = remembering([field for field in draft.fields if field.name in OPTIONS], entries, zone)
    first = tuple(field for field in options if is_leading(field))
    now = {field.name: field for field in new.fields}
    changes = {
        "New": [field.label for name, field in now.items() if name not in old],
        "Gone": [field.label for name, field in old.items() if name not in now],
        "Changed": [
            f.label for name, f in now.items() if name in old and f.json_schema != old[name].json_schema
        ],
    }
    notice = " ".join(
        [
            "⚠️ The fields changed while this form was open, so nothing was started. Your values are "
            "kept: check them and submit again.",
            *(f"{kind}: {some(labels, 5)}." for kind, labels in changes.items() if labels),
        ]
    )
    fields = first + new.fields + options[len(first) :]
    return turned_to(new.but(fields=fields, notices=(notice,), replaces=draft.replaces))


def _cautions(
    draft: Draft,
    declared: Declared | None,
    conf: dict[str, Any],
    options: RunOptions,
    active: list[Run | TrackedRun],
) -> dict[str, str]:
    defaults = declared.declaration.defaults if declared else {}
    said = cautions.about_twins(conf, options.logical_date, active, defaults, draft.secret_names)
    said |= cautions.about_lost_secrets(draft.fields, conf)
    details = declared.details if declared else draft.details
    said |= cautions.about_date(options.logical_date, details, clock.now())
    return said | (cautions.PAUSED if details.dag.holds_runs and not draft.dag.holds_runs else {})
