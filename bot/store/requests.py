"""What people have asked Airflow to do."""

from datetime import datetime

from sqlalchemy import Connection

from bot.core.model.tracking import Action, Outcome, Request
from bot.store import tables
from bot.store.records import Records

rows = Records(tables.requests, Request)
c = tables.requests.c
OPEN = (Outcome.AWAITING_APPROVAL, Outcome.PENDING)


def latest_with_key(db: Connection, key: str) -> Request | None:
    return rows.first(db, c.key == key, order=c.id.desc())


def standing_with_key(db: Connection, key: str) -> Request | None:
    """One that is under way or was carried out; a failed one may be made again."""
    return rows.first(db, c.key == key, c.outcome.in_((*OPEN, Outcome.DONE)))


def awaiting_approval(db: Connection, run_pk: int | None = None) -> list[Request]:
    of_run = [] if run_pk is None else [c.run_pk == run_pk]
    # Only open requests are due, which lets the index skip all the others.
    return rows.where(db, c.due_at.is_not(None), c.outcome == Outcome.AWAITING_APPROVAL, *of_run)


def unsent_note(db: Connection, run_pk: int, user_id: str) -> str:
    """What this person wrote for a run that did not start."""
    request = rows.first(db, c.run_pk == run_pk, c.action == Action.TRIGGER, c.user_id == user_id)
    return str(request.payload.get("note", "")) if request else ""


def count_triggers(db: Connection, user_id: str, since: datetime) -> int:
    return rows.count(db, c.created_at >= since, c.user_id == user_id, c.action == Action.TRIGGER)
