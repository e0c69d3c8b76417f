"""Claims on rows. A worker that dies simply stops renewing its lease."""

import uuid
from collections.abc import Collection, Mapping
from datetime import datetime
from itertools import compress
from typing import Generic, TypeVar

from sqlalchemy import Connection, FromClause, Table, bindparam, exists, or_, select

from bot.kernel import clock
from bot.kernel.database.records import Condition
from bot.kernel.database.tables import UtcDateTime

LEASE_SECONDS = 8
MAX_BACKOFF = 20
PROCESS = uuid.uuid4().hex
# The clock is read whenever a statement runs.
_NOW = bindparam("now", type_=UtcDateTime, callable_=lambda: clock.now())
Queue = TypeVar("Queue")


def is_free(table: FromClause) -> Condition:
    return or_(table.c.lease_until.is_(None), table.c.lease_until < _NOW)


def is_due(table: Table) -> Condition:
    return (table.c.due_at <= _NOW) & is_free(table)


class Queues(Generic[Queue]):
    """Finds which queues have work in one prebuilt statement, as most of the time none has any."""

    def __init__(self, conditions: Mapping[Queue, Condition]) -> None:
        self._queues = list(conditions)
        self._query = select(*(exists().where(condition) for condition in conditions.values()))

    def with_work(self, db: Connection) -> list[Queue]:
        return list(compress(self._queues, db.execute(self._query).one()))


def claim(db: Connection, table: Table, pk: int, *only: Condition, **values: object) -> bool:
    lease = {
        "leased_by": PROCESS,
        "lease_until": clock.after(LEASE_SECONDS),
        "attempts": table.c.attempts + 1,
    }
    claiming = table.update().where(table.c.id == pk, is_due(table), *only).values(lease | values)
    return db.execute(claiming).rowcount == 1


def is_ours(db: Connection, table: Table, pk: int) -> bool:
    return db.scalar(select(table.c.id).where(table.c.id == pk, table.c.leased_by == PROCESS)) is not None


def is_held(db: Connection, table: Table, pk: int, seconds: float = 0) -> bool:
    """Whether this process has the lease, with at least `seconds` of it left."""
    query = select(table.c.lease_until).where(table.c.id == pk, table.c.leased_by == PROCESS)
    return (until := db.scalar(query)) is not None and until > clock.after(seconds)


def attempts(db: Connection, table: Table, pk: int) -> int:
    return db.scalar(select(table.c.attempts).where(table.c.id == pk)) or 1


def abandon(db: Connection, table: Table, pk: int) -> None:
    """The row is not tried again unless something makes it due again."""
    idle = {"leased_by": None, "lease_until": None, "due_at": None, "attempts": 0}
    db.execute(table.update().where(table.c.id == pk).values(idle))


def renew(db: Connection, table: Table, pks: Collection[int]) -> None:
    """An expired lease stays expired: what its worker read before the delay may be out of date."""
    held = table.update().where(table.c.id.in_(pks), table.c.leased_by == PROCESS, ~is_free(table))
    db.execute(held.values(lease_until=clock.after(LEASE_SECONDS)))


def put_back(db: Connection, table: Table, pk: int) -> None:
    """Undoes a claim, so that the row keeps its place in the queue."""
    held = table.update().where(table.c.id == pk, table.c.leased_by == PROCESS)
    db.execute(held.values(leased_by=None, lease_until=None, attempts=table.c.attempts - 1))


def postpone(
    db: Connection, table: Table, pk: int, seconds: float | None = None, max_seconds: float = MAX_BACKOFF
) -> None:
    """By default, for longer after each failed attempt."""
    backoff = min(max_seconds, 0.25 * 2 ** min(attempts(db, table, pk), 20))
    release(db, table, pk, clock.after(seconds or backoff))


def release(db: Connection, table: Table, pk: int, due_at: datetime | None) -> None:
    held = table.update().where(table.c.id == pk, table.c.leased_by == PROCESS)
    db.execute(held.values(leased_by=None, lease_until=None, due_at=due_at))
