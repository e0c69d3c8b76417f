"""Removes old rows: never unfinished work, and never the audit trail."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Table, select

from bot.kernel.database.connection import Database
from bot.kernel.database.records import Condition

BATCH = 500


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
