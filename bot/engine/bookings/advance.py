"""The worker's look at a booking: stops it, starts it, or tells its person of a start that was missed."""

from contextlib import suppress
from datetime import datetime

import structlog
from sqlalchemy import Connection

from bot.airflow.errors import Unavailable
from bot.airflow.load import Priority
from bot.core import clock
from bot.core.bookings.booking import (
    Attempt,
    Booking,
    Status,
    Turn,
    Verdict,
    due,
    has_failed_too_often,
    next_look,
    verdict_of,
)
from bot.core.errors import Refusal
from bot.core.model.dags import Dag
from bot.core.model.requests import Outcome
from bot.core.security.access import Person, Right
from bot.engine.bookings import starting, telling
from bot.engine.runtime.access import Actor
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.jobs import JobKind
from bot.slack.views.bookings import words
from bot.store import bookings, messages, ranges, requests, runs
from bot.store.database import StoreUnavailable
from bot.store.jobs import Job

# A start that is later than this says so under its card.
LATE_SECONDS = 120


def advance(engine: Engine, job: Job) -> datetime | None:
    """While Airflow or Slack is away it raises, and so is tried again until the start counts as missed."""
    with engine.db.read() as db:
        booking = bookings.rows.one(db, job.pk)
    structlog.contextvars.bind_contextvars(dag_id=booking.dag_id, booking=booking.id)
    # Someone has skipped, changed or cancelled it meanwhile. If it is still due, it is taken again.
    with suppress(bookings.Changed):
        if booking.status is Status.ACTIVE:
            _look_at(engine, _with_verdicts(engine, booking))
    with engine.db.read() as db:
        return next_look(bookings.rows.one(db, booking.id), clock.now())


def _look_at(engine: Engine, booking: Booking) -> None:
    person = engine.directory.person(booking.user_id, certain=True)
    dag = engine.environment(booking.airflow).catalog.get(booking.dag_id)
    if _stops(engine, booking, person, dag) or (come := due(booking, clock.now())) is None:
        return
    if come.is_missed:
        _not_started(engine, Turn(booking, come.moment), words.TOO_LATE, earlier=come.earlier)
        return
    if come.earlier:
        with engine.adding_work() as db:
            markup = words.dropped(booking, engine.env_label(booking.airflow), come.earlier)
            booking = bookings.catch_up(db, booking, come.moment)
            telling.write_down(db, booking, "missed", words.TOO_LATE)
            telling.tell(db, booking, markup)
    turn = Turn(booking, come.moment)
    try:
        _start(engine, turn, person)
    except (Unavailable, StoreUnavailable, bookings.Changed):
        raise
    except starting.Misfit as misfit:
        with engine.adding_work() as db:
            telling.stop(engine, db, booking, words.MISFIT, str(misfit))
    except Refusal as refusal:
        _not_started(engine, turn, str(refusal), Attempt(verdict=Verdict.FAILED))


def _start(engine: Engine, turn: Turn, person: Person) -> None:
    booking, declared = turn.booking, starting.read_dag(engine, turn)
    # Rights may go by tags, which only now are known for certain.
    if _stops(engine, booking, person, declared.details.dag):
        return
    if reason := _would_pile_up(engine, booking, declared.details.dag):
        _not_started(engine, turn, reason)
    elif starting.start(engine, Actor(person, booking.channel or None, turn), declared):
        _say_if_late(engine, turn)


def _stops(engine: Engine, booking: Booking, person: Person, dag: Dag) -> bool:
    if not person.is_active:
        reason = words.PERSON_LEFT
    elif not engine.settings.policy.decide(person, Right.TRIGGER, dag, booking.channel or None).allowed:
        reason = words.RIGHT_LOST
    elif has_failed_too_often(booking.latest):
        reason = words.KEEPS_FAILING
    else:
        return False
    with engine.adding_work() as db:
        telling.stop(engine, db, booking, reason)
    return True


def _with_verdicts(engine: Engine, booking: Booking) -> Booking:
    """A failure is read again too, as a retry may have mended it."""
    with engine.db.read() as db:
        latest = tuple(_judged(db, attempt) for attempt in booking.latest)
    if latest == booking.latest:
        return booking
    with engine.db.write() as db:
        return bookings.set_latest(db, booking, latest)


def _judged(db: Connection, attempt: Attempt) -> Attempt:
    if (request := requests.rows.get(db, attempt.request_pk)) is None:
        return attempt
    range_ = ranges.of_request(db, request.id)
    days = [run.standing for run in ranges.runs_of(db, range_.id)] if range_ else []
    verdict = verdict_of(request.outcome, runs.rows.get(db, request.run_pk), days)
    return Attempt(request_pk=request.id, verdict=verdict)


def _would_pile_up(engine: Engine, booking: Booking, dag: Dag) -> str:
    if not booking.latest or booking.latest[-1].verdict is not Verdict.OPEN:
        return ""
    with engine.db.read() as db:
        request = requests.rows.get(db, booking.latest[-1].request_pk)
    if request and request.outcome is Outcome.AWAITING_APPROVAL:
        return words.STILL_UNAPPROVED
    return words.STILL_PAUSED if dag.holds_runs else ""


def _not_started(
    engine: Engine, turn: Turn, why: str, attempt: Attempt | None = None, earlier: int = 0
) -> None:
    with engine.adding_work() as db:
        booking = bookings.take_turn(db, turn, attempt, is_missed=True)
        telling.write_down(db, booking, "failed" if attempt else "missed", why)
        markup = words.not_started(booking, engine.env_label(booking.airflow), turn.moment, earlier)
        telling.tell(db, booking, markup, why, turn.moment)


def _say_if_late(engine: Engine, turn: Turn) -> None:
    if (seconds := clock.since(turn.moment)) < LATE_SECONDS:
        return
    with engine.adding_work() as db:
        latest = bookings.rows.one(db, turn.booking.id).latest
        request = requests.rows.get(db, latest[-1].request_pk) if latest else None
        if request and (card := messages.rows.get(db, request.thread_pk)):
            messages.add_note(db, card, f"late:{request.id}", words.late(turn.moment, seconds))


def abandon(engine: Engine, db: Connection, job: Job) -> None:
    if (booking := bookings.rows.one(db, job.pk)).status is not Status.ACTIVE:
        return
    if booking.airflow in engine.environments:
        telling.stop(engine, db, booking, words.BOT_FAULT, f"Tell {engine.settings.env.dagbot_contact}.")
    else:
        bookings.stop(db, booking, words.AIRFLOW_LEFT)


BOOKING = JobKind(bookings.JOB, advance, Priority.HIGH, concurrency=4, abandon=abandon)
