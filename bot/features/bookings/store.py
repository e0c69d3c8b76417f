"""Bookings. A change fails if someone else has changed the booking since it was read."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import JSON, Column, Connection, Integer, exists

from bot.features.bookings.model import (
    BOOKING_MESSAGE,
    BOOKING_NOTICE_MESSAGE,
    MAX_FAILURES,
    Attempt,
    Booking,
    BookingSpec,
    Occurrence,
    Status,
    next_check,
)
from bot.kernel import clock
from bot.kernel.actions.model import Request
from bot.kernel.database import staleness, tables
from bot.kernel.database.records import Records, Retention
from bot.kernel.database.staleness import Redraw, messages
from bot.kernel.database.tables import SafeText, UtcDateTime, new_table, required
from bot.kernel.errors import Refusal
from bot.kernel.jobs import store as jobs
from bot.kernel.model.dags import DagRef

BOOKINGS = new_table(
    "bookings",
    required("dag_id", SafeText, index=True),
    required("user_id", SafeText, index=True),
    required("user_name", SafeText),
    required("channel", SafeText),
    required("terms", JSON, key="spec"),
    required("request_pk", Integer),
    Column("approver_id", SafeText),
    required("approver_name", SafeText, ""),
    required("status", SafeText),
    Column("next_at", UtcDateTime),
    Column("skipped_at", UtcDateTime),
    Column("missed_at", UtcDateTime),
    required("reason", SafeText, ""),
    required("detail", SafeText, ""),
    required("cancelled_by_name", SafeText, ""),
    required("latest", JSON, []),
    required("revision", Integer, 0),
    Column("finished_at", UtcDateTime),
)

rows = Records(BOOKINGS, Booking)
c = BOOKINGS.c
JOB = "booking"


def booking_changed(db: Connection, pk: int, redraw: Redraw) -> None:
    staleness.mark(db, (messages.subject_pk == pk) & (messages.kind == BOOKING_MESSAGE), redraw)
    # Only a notice's buttons change, which is not urgent.
    staleness.mark(
        db, (messages.subject_pk == pk) & (messages.kind == BOOKING_NOTICE_MESSAGE), Redraw.ROUTINE
    )


class Changed(Refusal):
    def __init__(self) -> None:
        super().__init__("That booking has just changed, so I did nothing. Look at it again.")


def _booked(request: Request, spec: BookingSpec, next_at: datetime, approver_name: str) -> dict[str, Any]:
    return {
        "spec": spec,
        "request_pk": request.id,
        "user_name": request.user_name,
        "approver_id": request.decided_by,
        "approver_name": approver_name,
        "status": Status.ACTIVE,
        "next_at": next_at,
    }


def add(
    db: Connection, request: Request, spec: BookingSpec, next_at: datetime, approver_name: str
) -> Booking:
    whose = {"user_id": request.user_id, "channel": request.channel, **request.dag._asdict()}
    return _change(db, rows.add(db, **whose, **_booked(request, spec, next_at, approver_name)))


def replace(
    db: Connection,
    booking: Booking,
    request: Request,
    spec: BookingSpec,
    next_at: datetime,
    approver_name: str,
) -> Booking:
    """The booking starts afresh, even if it had stopped."""
    cleared = {"skipped_at": None, "missed_at": None, "reason": "", "detail": "", "latest": ()}
    return _change(db, booking, **cleared, **_booked(request, spec, next_at, approver_name))


def _change(db: Connection, booking: Booking, **values: Any) -> Booking:
    if rows.one(db, booking.id).revision != booking.revision:
        raise Changed
    values["revision"] = booking.revision + 1
    changed, now = booking.model_copy(update=values), clock.now()
    rows.update(db, booking.id, Redraw.NOW, **values, finished_at=None if changed.next_at else now)
    if due_at := next_check(changed, now):
        jobs.add(db, JOB, booking.airflow, booking.id, due_at)
    else:
        jobs.remove(db, JOB, booking.airflow, booking.id)
    return changed


def _moved_past(booking: Booking, moment: datetime) -> dict[str, Any]:
    next_at = booking.schedule.next_after(moment)
    return {"next_at": next_at, "status": Status.ACTIVE if next_at else Status.ENDED}


def record_occurrence(
    db: Connection, occurrence: Occurrence, attempt: Attempt | None, is_missed: bool = False
) -> Booking:
    """Call this in the transaction that records the start's request, so that the start happens once."""
    booking = occurrence.booking
    latest = (*booking.latest, attempt)[-MAX_FAILURES:] if attempt else booking.latest
    moved = {} if occurrence.is_manual else _moved_past(booking, occurrence.moment)
    state = {"missed_at": occurrence.moment} if is_missed else {"missed_at": None, "reason": "", "detail": ""}
    return _change(db, booking, latest=latest, **state, **moved)


def catch_up(db: Connection, booking: Booking, moment: datetime) -> Booking:
    """Drops the starts before this one."""
    return _change(db, booking, next_at=moment)


def set_latest(db: Connection, booking: Booking, latest: Sequence[Attempt]) -> Booking:
    return _change(db, booking, latest=tuple(latest))


def set_problem(db: Connection, booking: Booking, reason: str, detail: str) -> Booking:
    """The booking stays active, because the DAG may be put right before the start."""
    return _change(db, booking, reason=reason, detail=detail)


def skip(db: Connection, booking: Booking) -> Booking:
    assert booking.next_at is not None
    return _change(db, booking, skipped_at=booking.next_at, **_moved_past(booking, booking.next_at))


def stop(db: Connection, booking: Booking, reason: str, detail: str = "") -> Booking:
    over = {"status": Status.STOPPED, "next_at": None, "missed_at": None}
    return _change(db, booking, reason=reason, detail=detail, **over)


def cancel(db: Connection, booking: Booking, by_name: str) -> Booking:
    over = {"status": Status.CANCELLED, "next_at": None, "missed_at": None}
    return _change(db, booking, cancelled_by_name=by_name, **over)


def count_active(db: Connection, user_id: str) -> int:
    return rows.count(db, c.user_id == user_id, c.status == Status.ACTIVE)


def unfinished(db: Connection, airflows: Collection[str], user_id: str | None = None) -> list[Booking]:
    """The stopped bookings, and then the active ones in the order of their next start."""
    whose = [c.user_id == user_id] if user_id else []
    is_unfinished = c.status.in_((Status.ACTIVE, Status.STOPPED))
    return rows.where(db, is_unfinished, c.airflow.in_(airflows), *whose, order=c.next_at.asc().nulls_first())


def active_for(db: Connection, dag: DagRef) -> list[Booking]:
    of_dag = (c.dag_id == dag.dag_id, c.airflow == dag.airflow)
    return rows.where(db, *of_dag, c.status == Status.ACTIVE, order=c.next_at)


RETENTION = (
    Retention(
        BOOKINGS,
        lambda _now, old: BOOKINGS.c.finished_at < old,
        keeps={
            tables.messages: exists().where(
                BOOKINGS.c.id == messages.subject_pk, messages.kind == BOOKING_MESSAGE
            )
        },
    ),
)
