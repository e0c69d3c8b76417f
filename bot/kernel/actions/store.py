"""The table of requests."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection

from bot.kernel import clock
from bot.kernel.actions.model import EXPIRY_SECONDS, Outcome, Request
from bot.kernel.database import staleness, tables
from bot.kernel.database.records import Records
from bot.kernel.database.staleness import Redraw, messages
from bot.kernel.jobs import store as jobs
from bot.kernel.model.dags import DagRef
from bot.kernel.outbox.model import APPROVAL_MESSAGE
from bot.kernel.policy import Person

rows = Records(tables.requests, Request)
c = tables.requests.c
OPEN = (Outcome.AWAITING_APPROVAL, Outcome.PENDING)
# Nobody waits for a request that the bot makes on its own schedule, so those have a queue of their own.
JOB, BACKGROUND_JOB = "request", "background_request"


def add(
    db: Connection,
    key: str,
    action: str,
    payload: Mapping[str, Any],
    person: Person,
    channel: str | None,
    dag: DagRef,
    *,
    run_pk: int | None,
    thread_pk: int | None,
    terms: Sequence[str],
    approve_by: datetime | None,
    is_background: bool = False,
) -> Request:
    """With `approve_by` it waits for a second person, and its job only lets it expire."""
    request = rows.add(
        db,
        key=key,
        action=action,
        outcome=Outcome.AWAITING_APPROVAL if approve_by else Outcome.PENDING,
        airflow=dag.airflow,
        dag_id=dag.dag_id,
        run_pk=run_pk,
        user_id=person.id,
        user_name=person.name,
        channel=channel or "",
        thread_pk=thread_pk,
        payload=payload,
        terms=list(terms),
        created_at=clock.now(),
        expires_at=approve_by or clock.after(EXPIRY_SECONDS),
    )
    kind = BACKGROUND_JOB if is_background and not approve_by else JOB
    jobs.add(db, kind, request.airflow, request.id, approve_by)
    return request


def approve(db: Connection, pk: int, approver_id: str, payload: Mapping[str, Any]) -> None:
    rows.update(
        db,
        pk,
        Redraw.NOW,
        outcome=Outcome.PENDING,
        decided_by=approver_id,
        payload=payload,
        expires_at=clock.after(EXPIRY_SECONDS),
    )
    jobs.add(db, JOB, rows.one(db, pk).airflow, pk)


def set_written(db: Connection, pk: int) -> None:
    db.execute(tables.requests.update().where(c.id == pk).values(has_written=True))


def close(db: Connection, request: Request, outcome: Outcome) -> None:
    """Drops the payload. A note that never reached Airflow stays for the next try."""
    note = request.payload.get("note")
    rows.update(
        db,
        request.id,
        Redraw.NOW,
        outcome=outcome,
        decided_by=request.decided_by,
        payload={"note": note} if note and outcome is not Outcome.DONE else {},
    )
    # Only its own job closes a background request.
    jobs.remove(db, JOB, request.airflow, request.id)


def latest_with_key(db: Connection, key: str) -> Request | None:
    return rows.first(db, c.key == key, order=c.id.desc())


def active_with_key(db: Connection, key: str) -> Request | None:
    """One that is under way or was carried out; a failed one may be made again."""
    return rows.first(db, c.key == key, c.outcome.in_((*OPEN, Outcome.DONE)))


def awaiting_approval(db: Connection, run_pk: int | None = None) -> list[Request]:
    of_run = [] if run_pk is None else [c.run_pk == run_pk]
    return rows.where(db, c.outcome == Outcome.AWAITING_APPROVAL, *of_run)


def unsent_note(db: Connection, run_pk: int, user_id: str) -> str:
    """What this person wrote for a run that did not start."""
    request = rows.first(db, c.run_pk == run_pk, c.action == "trigger", c.user_id == user_id)
    return str(request.payload.get("note", "")) if request else ""


def count_open(db: Connection, user_id: str, action: str) -> int:
    return rows.count(db, c.outcome.in_(OPEN), c.user_id == user_id, c.action == action)


def count_triggers(db: Connection, user_id: str, since: datetime) -> int:
    return rows.count(db, c.created_at >= since, c.user_id == user_id, c.action == "trigger")


def request_changed(db: Connection, pk: int, redraw: Redraw) -> None:
    staleness.mark(db, (messages.subject_pk == pk) & (messages.kind == APPROVAL_MESSAGE), redraw)
