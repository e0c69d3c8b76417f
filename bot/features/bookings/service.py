"""The job that starts a booking's runs, and what Skip next, Cancel, Edit and Run now do."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from typing import Any

import structlog
from sqlalchemy import Connection

from bot.airflow.errors import AirflowError, NotFound, Unavailable
from bot.airflow.load import Priority
from bot.features.bookings import rules, store, views
from bot.features.bookings.model import (
    BOOKING_NOTICE_MESSAGE,
    Attempt,
    Booking,
    BookingSpec,
    NoticeData,
    Occurrence,
    StartOutcome,
    Status,
    due,
    has_failed_too_often,
    next_check,
    outcome_of,
)
from bot.features.days import form as days_form
from bot.features.days import store as day_store
from bot.features.days.form import range_request_of
from bot.features.days.rules.plan import Preview
from bot.features.days.service.days import build_preview, confirm
from bot.features.days.views.preview import what_happens
from bot.forms.model import Draft
from bot.forms.rules.declaration import Declared
from bot.forms.rules.options import RunOptions
from bot.forms.service import trigger
from bot.forms.service.drafts import OPENING_SECONDS, SavedValues, Start, new_draft, open_form, read_declared
from bot.kernel import access, clock
from bot.kernel.access import Actor, Delegation
from bot.kernel.actions import store as requests
from bot.kernel.actions.model import Outcome, Request
from bot.kernel.database import audit, runs
from bot.kernel.database.connection import StoreUnavailable
from bot.kernel.engine import Engine
from bot.kernel.environment import Answer, Deadline
from bot.kernel.errors import Refusal
from bot.kernel.jobs.runner import JobKind
from bot.kernel.jobs.store import Job
from bot.kernel.model.dags import Dag
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox.model import MessageData, Outgoing
from bot.kernel.outbox.render import Rendering, Subject
from bot.kernel.policy import Person, Right
from bot.slack.messages import Message

# A start that is later than this says so under its card.
LATE_SECONDS = 120


def notify(
    db: Connection, booking: Booking, markup: str, detail: str = "", moment: datetime | None = None
) -> None:
    """Sends the owner one DM for this revision of the booking. With `moment`, the DM offers Run now."""
    _post(db, booking, booking.user_id, NoticeData(markup=markup, detail=detail, moment=moment))


def _post(db: Connection, booking: Booking, channel: str, data: MessageData) -> None:
    key = f"booking-notice:{booking.id}:{booking.revision}"

    outbox.add(db, key, BOOKING_NOTICE_MESSAGE, booking.airflow, channel, subject_pk=booking.id, data=data)


def record_audit(db: Connection, booking: Booking, result: str, detail: str) -> None:
    person = Person(booking.user_id, booking.user_name)
    audit.record(db, person, booking.channel, "booking", result, booking.dag, "", detail)


def stop(engine: Engine, db: Connection, booking: Booking, reason: str, detail: str = "") -> None:
    """Tells the owner, or the booking's channel if the owner has left."""
    booking, label = store.stop(db, booking, reason, detail), engine.env_label(booking.airflow)
    record_audit(db, booking, "stopped", f"{reason} {detail}".strip())
    if reason != views.PERSON_LEFT:
        data = MessageData(
            markup=views.stopped(booking, label, True), detail=detail, request_pk=booking.request_pk
        )
        _post(db, booking, booking.user_id, data)
    elif booking.channel:
        _post(db, booking, booking.channel, MessageData(markup=views.stopped(booking, label, False)))


class InvalidBooking(Refusal):
    """The booked values no longer fit the DAG's form."""


def read_dag(engine: Engine, occurrence: Occurrence) -> Declared:
    return read_declared(engine, occurrence.booking.dag, Deadline(OPENING_SECONDS))


def _fill_form(engine: Engine, declared: Declared, spec: BookingSpec) -> tuple[Draft, dict[str, Any]]:
    """The DAG's present form with the booked values in it, and the conf that it gives."""
    draft = new_draft(engine, declared, lambda field: rules.with_booked(field, spec))
    conf, errors = rules.read_booked(draft.fields, spec)
    if errors:
        raise InvalidBooking(views.validation_errors(errors))
    return draft, conf


def start_checking(engine: Engine, bookings: Sequence[Booking], seconds: float) -> Callable[[], None]:
    """Asks Airflow whether these bookings can still start. The function returned stores the answers."""
    active, deadline = [one for one in bookings if one.status is Status.ACTIVE], Deadline(seconds)
    answers = {
        dag: engine.environment(dag.airflow).ask(read_declared, engine, dag, deadline)
        for dag in {one.dag for one in active}
    }

    def finish() -> None:
        for booking in active:
            # If Airflow does not say, the booking keeps what was last known.
            with suppress(AirflowError, store.Changed):
                _record_problem(engine, booking, *_problem(engine, booking, answers[booking.dag], deadline))

    return finish


def _problem(
    engine: Engine, booking: Booking, answer: Answer[Declared], deadline: Deadline
) -> tuple[str, str]:
    """Why the next start would fail, as a reason and its detail. Both are empty if it would not."""
    try:
        _fill_form(engine, answer.wait(deadline.left), booking.spec)
    except InvalidBooking as error:
        return views.INVALID_VALUES, str(error)
    except Refusal as refusal:
        if isinstance(refusal, AirflowError) and not isinstance(refusal, NotFound):
            raise
        return views.NO_FORM, str(refusal)
    return "", ""


def _record_problem(engine: Engine, booking: Booking, reason: str, detail: str) -> None:
    if (reason, detail) == (booking.reason, booking.detail):
        return
    with engine.adding_work() as db:
        changed = store.set_problem(db, booking, reason, detail)
        if reason and reason != booking.reason:
            markup = views.blocked(changed, engine.env_label(booking.airflow))
            _post(
                db,
                changed,
                changed.user_id,
                MessageData(markup=markup, detail=detail, request_pk=changed.request_pk),
            )


def _acting_for(person: Person, occurrence: Occurrence) -> Actor:
    def move_on(db: Connection, request: Request | None) -> None:
        attempt = Attempt(request_pk=request.id) if request else Attempt(outcome=StartOutcome.NOT_FAILED)
        store.record_occurrence(db, occurrence, attempt)

    delegation = Delegation(
        "Booked from Slack",
        "by a booking",
        move_on,
        occurrence.approver,
        is_background=not occurrence.is_manual,
    )
    return Actor(person, occurrence.booking.channel or None, delegation)


def start(engine: Engine, person: Person, occurrence: Occurrence, declared: Declared) -> bool:
    """False if the days need no run. The booking moves on in the transaction that records the request."""
    actor, booking, moment, dag = (
        _acting_for(person, occurrence),
        occurrence.booking,
        occurrence.moment,
        declared.details.dag,
    )
    spec, key = booking.spec, f"booking-{booking.id}-{booking.revision}"
    draft, conf = _fill_form(engine, declared, spec)
    # Whoever paused the DAG since had a reason, so a booking never unpauses it.
    options = RunOptions(spec.logical_date, spec.note, spec.extra_conf, "wait")
    if (span := spec.span_at(moment)) is None:
        trigger.submit(engine, actor, dag, trigger.trigger_of(actor, key, draft, conf, options))
        return True
    request = range_request_of(draft, declared, conf, options, span).model_copy(update={"scope": spec.scope})
    preview = build_preview(engine, actor, dag, request, key)
    if preview.plan is None:
        raise Refusal(views.ZONE_UNKNOWN if preview.zones else views.TIMETABLE_UNKNOWN)
    if preview.plan.work:
        confirm(engine, actor, preview)
    else:
        _record_nothing_to_run(engine, occurrence, preview)
    return bool(preview.plan.work)


def _record_nothing_to_run(engine: Engine, occurrence: Occurrence, preview: Preview) -> None:
    assert preview.snapshot is not None and preview.plan is not None
    lines = what_happens(preview.snapshot, preview.plan, clock.now().date())
    detail = " ".join(line.text for line in lines) or "The DAG's schedule has no run for those days."
    with engine.adding_work() as db:
        booking = store.record_occurrence(db, occurrence, Attempt(outcome=StartOutcome.NOT_FAILED))
        record_audit(db, booking, "nothing to run", detail)
        markup = views.nothing_to_run(booking, engine.env_label(booking.airflow), occurrence.moment)
        notify(db, booking, markup, detail)


def advance(engine: Engine, job: Job) -> datetime | None:
    """Raises while Airflow or Slack is away, so the job is tried again until the start counts as missed."""
    with engine.db.read() as db:
        booking = store.rows.one(db, job.pk)
    structlog.contextvars.bind_contextvars(dag_id=booking.dag_id, booking=booking.id)
    # Someone may skip, change or cancel the booking meanwhile. If it is still due, the job runs again.
    with suppress(store.Changed):
        if booking.status is Status.ACTIVE:
            _check(engine, _with_outcomes(engine, booking))
    with engine.db.read() as db:
        return next_check(store.rows.one(db, booking.id), clock.now())


def _check(engine: Engine, booking: Booking) -> None:
    person = engine.directory.person(booking.user_id, certain=True)
    dag = engine.environment(booking.airflow).catalog.get(booking.dag_id)
    if _stop_if_needed(engine, booking, person, dag):
        return
    if (latest_due := due(booking, clock.now())) is None:
        start_checking(engine, [booking], OPENING_SECONDS)()
        return
    if latest_due.is_missed:
        _not_started(
            engine, Occurrence(booking, latest_due.moment), views.TOO_LATE, earlier=latest_due.earlier
        )
        return
    if latest_due.earlier:
        with engine.adding_work() as db:
            markup = views.dropped(booking, engine.env_label(booking.airflow), latest_due.earlier)
            booking = store.catch_up(db, booking, latest_due.moment)
            record_audit(db, booking, "missed", views.TOO_LATE)
            notify(db, booking, markup)
    occurrence = Occurrence(booking, latest_due.moment)
    try:
        _start(engine, occurrence, person)
    except (Unavailable, StoreUnavailable, store.Changed):
        raise
    except InvalidBooking as error:
        with engine.adding_work() as db:
            stop(engine, db, booking, views.INVALID_VALUES, str(error))
    except Refusal as refusal:
        _not_started(engine, occurrence, str(refusal), Attempt(outcome=StartOutcome.FAILED))


def _start(engine: Engine, occurrence: Occurrence, person: Person) -> None:
    booking, declared = occurrence.booking, read_dag(engine, occurrence)
    # Rights may go by tags, which only now are known for certain.
    if _stop_if_needed(engine, booking, person, declared.details.dag):
        return
    if reason := _reason_to_wait(engine, booking, declared.details.dag):
        _not_started(engine, occurrence, reason)
    elif start(engine, person, occurrence, declared):
        _say_if_late(engine, occurrence)


def _stop_if_needed(engine: Engine, booking: Booking, person: Person, dag: Dag) -> bool:
    if not person.is_active:
        reason = views.PERSON_LEFT
    elif not engine.settings.policy.decide(person, Right.TRIGGER, dag, booking.channel or None).allowed:
        reason = views.RIGHT_LOST
    elif has_failed_too_often(booking.latest):
        reason = views.KEEPS_FAILING
    else:
        return False
    with engine.adding_work() as db:
        stop(engine, db, booking, reason)
    return True


def _with_outcomes(engine: Engine, booking: Booking) -> Booking:
    """Failed starts are read again too, because a retry may have fixed them."""
    with engine.db.read() as db:
        latest = tuple(_with_outcome(db, attempt) for attempt in booking.latest)
    if latest == booking.latest:
        return booking
    with engine.db.write() as db:
        return store.set_latest(db, booking, latest)


def _with_outcome(db: Connection, attempt: Attempt) -> Attempt:
    if (request := requests.rows.get(db, attempt.request_pk)) is None:
        return attempt
    range_ = day_store.of_request(db, request.id)
    days = [run.status for run in day_store.runs_of(db, range_.id)] if range_ else []
    outcome = outcome_of(request.outcome, runs.rows.get(db, request.run_pk), days)
    return Attempt(request_pk=request.id, outcome=outcome)


def _reason_to_wait(engine: Engine, booking: Booking, dag: Dag) -> str:
    if not booking.latest or booking.latest[-1].outcome is not StartOutcome.OPEN:
        return ""
    with engine.db.read() as db:
        request = requests.rows.get(db, booking.latest[-1].request_pk)
    if request and request.outcome is Outcome.AWAITING_APPROVAL:
        return views.STILL_UNAPPROVED
    return views.STILL_PAUSED if dag.holds_runs else ""


def _not_started(
    engine: Engine, occurrence: Occurrence, why: str, attempt: Attempt | None = None, earlier: int = 0
) -> None:
    with engine.adding_work() as db:
        booking = store.record_occurrence(db, occurrence, attempt, is_missed=True)
        record_audit(db, booking, "failed" if attempt else "missed", why)
        markup = views.not_started(booking, engine.env_label(booking.airflow), occurrence.moment, earlier)
        notify(db, booking, markup, why, occurrence.moment)


def _say_if_late(engine: Engine, occurrence: Occurrence) -> None:
    if (seconds := clock.since(occurrence.moment)) < LATE_SECONDS:
        return
    with engine.adding_work() as db:
        latest = store.rows.one(db, occurrence.booking.id).latest
        request = requests.rows.get(db, latest[-1].request_pk) if latest else None
        if request and (card := outbox.rows.get(db, request.thread_pk)):
            outbox.add_note(db, card, f"late:{request.id}", views.late(occurrence.moment, seconds))


def abandon(engine: Engine, db: Connection, job: Job) -> None:
    if (booking := store.rows.one(db, job.pk)).status is not Status.ACTIVE:
        return
    if booking.airflow in engine.environments:
        stop(
            engine,
            db,
            booking,
            views.GAVE_UP,
            f"{job.last_error} Tell {engine.settings.env.dagbot_contact}.".strip(),
        )
    else:
        store.stop(db, booking, views.AIRFLOW_LEFT)


BOOKING = JobKind(store.JOB, advance, Priority.HIGH, concurrency=4, abandon=abandon)


def _load(engine: Engine, pk: int) -> Booking:
    with engine.db.read() as db:
        if (booking := store.rows.get(db, pk)) is None:
            raise Refusal(views.ended_text(None))
    return booking


def changeable(engine: Engine, actor: Actor, pk: int, action: str) -> Booking:
    """People may always skip or cancel their own bookings, even after losing their rights."""
    booking = _load(engine, pk)
    if booking.user_id != actor.person.id:
        access.require(engine, actor, Right.OPERATE, engine.dag(booking.dag), action)
    if not booking.is_changeable:
        raise Refusal(views.ended_text(booking))
    return booking


def skip(engine: Engine, actor: Actor, pk: int, moment: datetime | None) -> Booking:
    """`moment` is the next start as the person saw it."""
    booking = changeable(engine, actor, pk, "skip booking")
    if not booking.can_skip or booking.next_at != moment:
        raise Refusal("That start is no longer this booking's next, so I skipped nothing.")
    label = engine.env_label(booking.airflow)
    with engine.adding_work() as db:
        booking = store.skip(db, booking)
        actor.record(db, "skip booking", "done", booking.dag, detail=f"{booking.user_name}: {moment}")
        if booking.user_id != actor.person.id:
            notify(
                db, booking, views.skipped(booking, label, clock.now(), actor.person.name or actor.person.id)
            )
    return booking


def cancel(engine: Engine, actor: Actor, pk: int) -> Booking:
    before, name = changeable(engine, actor, pk, "cancel booking"), actor.person.name or actor.person.id
    label, about = engine.env_label(before.airflow), f"{before.user_name}: {before.schedule.words}"
    with engine.adding_work() as db:
        booking = store.cancel(db, before, name)
        actor.record(db, "cancel booking", "done", booking.dag, detail=about)
        if booking.user_id != actor.person.id and before.reason != views.PERSON_LEFT:
            notify(db, booking, views.cancelled(booking, label, name))
    return booking


def _own_booking(engine: Engine, actor: Actor, pk: int, action: str) -> tuple[Booking, Actor]:
    """The person's own booking, and the actor in its channel, because rights depend on the channel."""
    booking = _load(engine, pk)
    actor = actor._replace(channel=booking.channel or None)
    access.require(engine, actor, Right.TRIGGER, engine.dag(booking.dag), action)
    if booking.user_id != actor.person.id:
        reason = "Only the person who booked it can do that, as its runs start in their name."
        raise access.refusal(engine, actor, action, reason, booking.dag)
    return booking, actor


def edit(engine: Engine, actor: Actor, pk: int) -> tuple[Draft, str | None]:
    """The booking's form, and the channel that it belongs to."""
    booking, actor = _own_booking(engine, actor, pk, "change booking")
    if not booking.is_changeable:
        raise Refusal(views.ended_text(booking))
    spec, zone, dag = booking.spec, actor.person.zone, engine.dag(booking.dag)
    start = Start(
        saved=SavedValues(partial(rules.with_booked, spec=spec), partial(rules.lost_values, spec)),
        conf=spec.extra_conf,
        logical_date=spec.logical_date,
        note=spec.note,
        section_words={days_form.SECTION.name: spec.days},
        options=rules.fields_showing(spec.schedule, clock.today(zone), zone, spec.scope),
        replaces=booking.id,
        notices=views.editing(booking, zone, clock.now(), engine.settings.policy.needs_second_person(dag)),
    )
    return open_form(engine, actor, dag, start, OPENING_SECONDS), actor.channel


def run_now(engine: Engine, actor: Actor, pk: int, moment: datetime | None) -> str:
    """Makes the start that was missed, for the days that it would have had. Returns plain text."""
    booking, actor = _own_booking(engine, actor, pk, "run booking")
    if moment is None or booking.missed_at != moment:
        raise Refusal("That start was made already, or the booking has moved on since.")
    occurrence = Occurrence(booking, moment, is_manual=True)
    try:
        if not start(engine, actor.person, occurrence, read_dag(engine, occurrence)):
            return "There is nothing to run for those days."
    except InvalidBooking as error:
        raise Refusal(f"{views.INVALID_VALUES} {error}") from None
    with engine.db.read() as db:
        latest = store.rows.one(db, pk).latest
        request = requests.rows.get(db, latest[-1].request_pk) if latest else None
    if request and request.outcome is Outcome.AWAITING_APPROVAL:
        return "A start outside its booked time needs a second person's approval. I have asked for it."
    return "Starting it now. Its card goes where you booked it."


def render_booking(rendering: Rendering) -> Message:
    engine, message = rendering.engine, rendering.message
    with engine.db.read() as db:
        booking = store.rows.one(db, message.subject_pk)
    if message.kind == BOOKING_NOTICE_MESSAGE:
        return views.notice(booking, NoticeData.of(message), rendering.is_hidden)
    row = row_of(engine, booking, booking.user_id)._replace(hides_values=rendering.is_hidden)
    is_current = message.data.request_pk == booking.request_pk
    return views.card(message.id, row, clock.now(), is_current, rendering.size)


def row_of(engine: Engine, booking: Booking, reader_id: str) -> views.BookingRow:
    with engine.db.read() as db:
        titles = engine.titles(db, booking.dag)
    return views.BookingRow(
        booking, engine.env_label(booking.airflow), booking.user_id == reader_id, titles=titles
    )


def subjects_of_booking(_engine: Engine, db: Connection, message: Outgoing) -> list[Subject]:
    booking = store.rows.one(db, message.subject_pk)
    return [Subject(booking.dag, booking.user_id)]
