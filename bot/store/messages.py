"""The outbox: every message is a row with a unique key."""

from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import Connection, case, func, literal, or_, select

from bot.core import clock
from bot.core.model.messages import Kind, Outgoing
from bot.core.model.runs import ACTIVE
from bot.store import leases, tables
from bot.store.records import Condition, Records

rows = Records(tables.messages, Outgoing)
c = tables.messages.c


class Due(NamedTuple):
    id: int
    airflow: str
    channel: str
    is_edit: bool
    is_urgent: bool


def add(db: Connection, key: str, kind: Kind, airflow: str, channel: str, **values: Any) -> Outgoing:
    """The row with this key, added unless it is there."""
    values = {"due_at": clock.now(), "created_at": clock.now()} | values
    return with_key(db, key) or rows.add(db, key=key, kind=kind, airflow=airflow, channel=channel, **values)


def reply(db: Connection, key: str, kind: Kind, parent: Outgoing, **values: Any) -> Outgoing:
    values = {"user_id": parent.user_id, "run_pk": parent.run_pk} | values
    return add(db, key, kind, parent.airflow, parent.channel, parent_pk=parent.thread_pk, **values)


def with_key(db: Connection, key: str) -> Outgoing | None:
    return rows.first(db, c.key == key)


def posted_as(db: Connection, channel: str | None, ts: str | None) -> Outgoing | None:
    return rows.first(db, c.ts == ts, c.channel == channel) if ts else None


def cards(db: Connection, run_pk: int) -> list[Outgoing]:
    return rows.where(db, c.run_pk == run_pk, c.kind == Kind.CARD)


def picture_asked_since(db: Connection, run_pk: int, user_id: str, since: datetime) -> bool:
    asked = (c.run_pk == run_pk, c.kind == Kind.PICTURE, c.user_id == user_id, c.created_at >= since)
    return any(picture.data.get("asked") for picture in rows.where(db, *asked))


def count_replies_since(db: Connection, parent_pk: int, since: datetime) -> int:
    return rows.count(db, c.parent_pk == parent_pk, c.created_at >= since)


def unsent_reply(db: Connection, parent_pk: int, kind: Kind) -> Outgoing | None:
    return rows.first(db, c.parent_pk == parent_pk, c.kind == kind, _is_untouched())


def withdraw_unsent(db: Connection, pk: int) -> bool:
    """Remove a message and its replies, unless Slack may have it already."""
    withdrawn = db.execute(tables.messages.delete().where(c.id == pk, _is_untouched())).rowcount == 1
    if withdrawn:
        db.execute(tables.messages.delete().where(c.parent_pk == pk))
    return withdrawn


def _is_untouched() -> Condition:
    return c.ts.is_(None) & c.sending_since.is_(None) & c.leased_by.is_(None) & ~c.is_gone


def touch(db: Connection, which: Condition, urgent: bool = True, delay: float = 0) -> None:
    """Have these messages rendered again, and edited if they differ."""
    due_at = clock.after(delay)
    sooner = case((c.due_at < due_at, c.due_at), else_=literal(due_at, c.due_at.type))
    values = {"due_at": sooner, "revision": c.revision + 1} | ({"is_urgent": True} if urgent else {})
    db.execute(tables.messages.update().where(which, ~c.is_gone).values(values))


def showing_run(run_pk: int) -> Condition:
    return (c.run_pk == run_pk) & c.kind.in_((Kind.CARD, Kind.ALERT))


def notices_of(run_pk: int) -> Condition:
    return (c.run_pk == run_pk) & (c.kind == Kind.NOTICE) & c.ts.is_not(None)


def showing(kinds: Collection[Kind], subject_pk: int) -> Condition:
    return (c.subject_pk == subject_pk) & c.kind.in_(kinds)


def with_id(pk: int | None) -> Condition:
    return c.id == pk


def among(pks: Collection[int | None]) -> Condition:
    return c.id.in_([pk for pk in pks if pk])


def storms_since(alert: Outgoing) -> Condition:
    """Those that may list this alert as one of their first."""
    soon = c.created_at.between(alert.created_at, alert.created_at + timedelta(minutes=2))
    return (c.id > alert.id) & (c.kind == Kind.STORM) & (c.channel == alert.channel) & soon


def channels_being_posted_to(db: Connection, in_hand: Collection[int]) -> set[str]:
    return set(db.scalars(select(c.channel).where(c.id.in_(in_hand), c.ts.is_(None)))) if in_hand else set()


def cards_of_active_runs(airflow: str) -> Condition:
    runs = tables.runs.c
    active = select(runs.id).where(runs.followed, runs.airflow == airflow, runs.state.in_(ACTIVE))
    return c.run_pk.in_(active) & (c.kind == Kind.CARD)


def due(db: Connection, pictures: bool) -> list[Due]:
    """Urgent ones first, then the longest waiting. A reply waits for its parent."""
    parent = tables.messages.alias("parent")
    query = (
        select(c.id, c.airflow, c.channel, c.ts.is_not(None), c.is_urgent)
        .outerjoin(parent, parent.c.id == c.parent_pk)
        .where(
            leases.is_due(tables.messages), (c.kind == Kind.PICTURE) if pictures else (c.kind != Kind.PICTURE)
        )
        .where(or_(parent.c.id.is_(None), parent.c.ts.is_not(None), parent.c.is_gone))
        .order_by(c.is_urgent.desc(), c.due_at, c.id)
    )
    return [Due(*row) for row in db.execute(query)]


def settle(db: Connection, message: Outgoing, **values: Any) -> None:
    """Record a delivery. The row stays due if it was touched meanwhile."""
    current = db.execute(select(c.revision, c.due_at).where(c.id == message.id)).one()
    is_current = current.revision == message.revision or values.get("is_gone")
    rows.update(db, message.id, attempts=0, **({"is_urgent": False} if is_current else {}), **values)
    leases.release(db, tables.messages, message.id, None if is_current else current.due_at)


def backlog(db: Connection) -> tuple[int, datetime | None]:
    """How many messages wait for their first delivery, and since when."""
    waiting = select(func.count(), func.min(c.created_at)).where(c.due_at.is_not(None), c.ts.is_(None))
    number, oldest = db.execute(waiting).one()
    return number, oldest
