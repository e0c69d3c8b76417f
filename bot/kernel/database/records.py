"""Reads and writes a table's rows as models, and deletes them when their retention has run out."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any, Generic, NamedTuple, TypeVar

from pydantic import BaseModel
from sqlalchemy import ColumnElement, Connection, Table, func, select

from bot.kernel.database import staleness
from bot.kernel.database.connection import Database
from bot.kernel.database.staleness import Redraw

Model = TypeVar("Model", bound=BaseModel)
Condition = ColumnElement[bool]
BATCH = 500


class MissingRow(LookupError):
    """The row was deleted, so trying again cannot help."""


class Records(Generic[Model]):
    def __init__(self, table: Table, model: type[Model]) -> None:
        self.table = table
        self.model = model

    def where(
        self,
        db: Connection,
        *conditions: Condition,
        order: Any = None,
        limit: int | None = None,
        skip: int = 0,
    ) -> list[Model]:
        query = select(self.table).where(*conditions).limit(limit).offset(skip or None)
        query = (
            query.order_by(self.table.c.id)
            if order is None
            else query.order_by(order, self.table.c.id.desc())
        )
        return [self.model.model_validate(row._asdict()) for row in db.execute(query)]

    def first(self, db: Connection, *conditions: Condition, order: Any = None) -> Model | None:
        return next(iter(self.where(db, *conditions, order=order, limit=1)), None)

    def get(self, db: Connection, pk: int | None) -> Model | None:
        return None if pk is None else self.first(db, self.table.c.id == pk)

    def one(self, db: Connection, pk: int | None) -> Model:
        """For a row that must be there."""
        if (record := self.get(db, pk)) is None:
            raise MissingRow(f"{self.table.name} has no row {pk}")
        return record

    def count(self, db: Connection, *conditions: Condition) -> int:
        return db.execute(select(func.count()).select_from(self.table).where(*conditions)).scalar_one()

    def add(self, db: Connection, redraw: Redraw | None = None, /, **values: Any) -> Model:
        """`redraw` is for a new row that changes what existing messages show."""
        row = db.execute(self.table.insert().returning(self.table), values).one()
        if redraw:
            staleness.row_changed(db, self.table, row.id, redraw)
        return self.model.model_validate(row._asdict())

    def update(self, db: Connection, pk: int, redraw: Redraw = Redraw.SOON, /, **values: Any) -> None:
        """Also marks the messages that show this row as stale."""
        db.execute(self.table.update().where(self.table.c.id == pk).values(values))
        staleness.row_changed(db, self.table, pk, redraw)

    def delete(self, db: Connection, pks: Collection[int]) -> None:
        db.execute(self.table.delete().where(self.table.c.id.in_(pks)))


class Retention(NamedTuple):
    """How long the rows of one table are kept."""

    table: Table
    # Which rows may go, given the present and the time that is `keep_days` before it.
    # None for a table whose rows stay until the bot or a person removes them.
    expired: Callable[[datetime, datetime], Condition] | None
    # For other tables, the rows that must stay because this table names them.
    keeps: Mapping[Table, Condition] = {}


def prune(database: Database, rules: Sequence[Retention], now: datetime, keep: timedelta) -> Iterator[int]:
    """Deletes batch after batch, and yields the size of each.

    The search reads whole tables, so it holds no lock. A batch is short enough not to hold up a submission.
    """
    has_deleted = True
    # A row may go only once those that name it have.
    while has_deleted:
        has_deleted = False
        for table, conditions in _expired(rules, now, now - keep):
            with database.read() as db:
                pks = list(db.scalars(select(table.c.id).where(*conditions)))
            for start in range(0, len(pks), BATCH):
                with database.write() as db:
                    batch = table.delete().where(table.c.id.in_(pks[start : start + BATCH]), *conditions)
                    deleted = db.execute(batch).rowcount
                has_deleted = has_deleted or deleted > 0
                yield deleted


def _expired(rules: Sequence[Retention], now: datetime, old: datetime) -> list[tuple[Table, list[Condition]]]:
    return [
        (table, [expired(now, old), *(~other.keeps[table] for other in rules if table in other.keeps)])
        for table, expired, _ in rules
        if expired
    ]
