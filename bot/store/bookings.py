"""Bookings. Each change is made to the booking as it was read, and fails if it has changed since."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection

from bot.core import clock
from bot.core.bookings.booking import MOST_FAILURES, Attempt, Booking, Status, Terms, Turn, next_look
from bot.core.errors import Refusal
from bot.core.model.dags import DagRef
from bot.core.model.requests import Request
from bot.store import jobs, tables
from bot.store.records import Records
from bot.store.staleness import Redraw

rows = Records(tables.bookings, Booking)
c = tables.bookings.c
JOB = "booking"


class Changed(Refusal):
    def __init__(self) -> None:
        super().__init__("That booking has just changed, so I did nothing. Look at it again.")


def _booked(request: Request, terms: Terms, next_at: datetime, approver_name: str) -> dict[str, Any]:
    return {
        "terms": terms,
        "request_pk": request.id,
        "user_name": request.user_name,
        "approver_id": request.decided_by,
        "approver_name": approver_name,
        "status": Status.ACTIVE,
        "next_at": next_at,
    }


def add(db: Connection, request: Request, terms: Terms, next_at: datetime, approver_name: str) -> Booking:
    whose = {"user_id": request.user_id, "channel": request.channel, **request.dag._asdict()}
    return _change(db, rows.add(db, **whose, **_booked(request, terms, next_at, approver_name)))


def replace(
    db: Connection, booking: Booking, request: Request, terms: Terms, next_at: datetime, approver_name: str
) -> Booking:
    """It begins anew, also if it had stopped."""
    cleared = {"skipped_at": None, "missed_at": None, "reason": "", "detail": "", "latest": ()}
    return _change(db, booking, **cleared, **_booked(request, terms, next_at, approver_name))


def _change(db: Connection, booking: Booking, **values: Any) -> Booking:
    if rows.one(db, booking.id).revision != booking.revision:
        raise Changed
    values["revision"] = booking.revision + 1
    changed, now = booking.model_copy(update=values), clock.now()
    rows.update(db, booking.id, Redraw.NOW, **values, finished_at=None if changed.next_at else now)
    if due_at := next_look(changed, now):
        jobs.add(db, JOB, booking.airflow, booking.id, due_at)
    else:
        jobs.remove(db, JOB, booking.airflow, booking.id)
    return changed


def _moved_past(booking: Booking, moment: datetime) -> dict[str, Any]:
    next_at = booking.schedule.next_after(moment)
    return {"next_at": next_at, "status": Status.ACTIVE if next_at else Status.ENDED}


def take_turn(db: Connection, turn: Turn, attempt: Attempt | None, is_missed: bool = False) -> Booking:
    """In the transaction that records the start's request, which is what makes it happen once."""
    booking = turn.booking
    latest = (*booking.latest, attempt)[-MOST_FAILURES:] if attempt else booking.latest
    moved = {} if turn.is_by_hand else _moved_past(booking, turn.moment)
    return _change(db, booking, latest=latest, missed_at=turn.moment if is_missed else None, **moved)


def catch_up(db: Connection, booking: Booking, moment: datetime) -> Booking:
    """Drops the starts before this one."""
    return _change(db, booking, next_at=moment)


def set_latest(db: Connection, booking: Booking, latest: Sequence[Attempt]) -> Booking:
    return _change(db, booking, latest=tuple(latest))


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


def standing(db: Connection, airflows: Collection[str], user_id: str | None = None) -> list[Booking]:
    """Those that have stopped, and then the active ones by their next start."""
    whose = [c.user_id == user_id] if user_id else []
    is_standing = c.status.in_((Status.ACTIVE, Status.STOPPED))
    return rows.where(db, is_standing, c.airflow.in_(airflows), *whose, order=c.next_at.asc().nulls_first())


def active_for(db: Connection, dag: DagRef) -> list[Booking]:
    of_dag = (c.dag_id == dag.dag_id, c.airflow == dag.airflow)
    return rows.where(db, *of_dag, c.status == Status.ACTIVE, order=c.next_at)
