"""Tells the features of each changed row. They mark the messages that show it, and those are redrawn."""

from collections.abc import Callable, Iterable, Mapping
from enum import Enum
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, Table, case, literal, select

from bot.kernel import clock
from bot.kernel.database import tables
from bot.kernel.database.connection import Database
from bot.kernel.model.runs import ACTIVE
from bot.kernel.outbox.model import CARD_MESSAGE, COPY_MESSAGE

Condition = ColumnElement[bool]
messages = tables.messages.c


class _Timing(NamedTuple):
    delay: float
    # Urgent edits go first, and may use the part of Slack's edit budget that is held in reserve.
    is_urgent: bool


class Redraw(_Timing, Enum):
    """The delayed ones are for a change that another soon follows, so that one edit shows both."""

    NOW = (0, True)
    SOON = (2, True)
    ROUTINE = (0, False)
    ROUTINE_SOON = (2, False)
    # For a card that may change every second for hours.
    LEISURELY = (6, False)


OnChange = Callable[[Connection, int, Redraw], None]


def listen(database: Database, listeners: Iterable[Mapping[Table, OnChange]]) -> None:
    by_table: dict[Table, list[OnChange]] = {}
    for of_feature in listeners:
        for table, listener in of_feature.items():
            by_table.setdefault(table, []).append(listener)
    database.set_options(on_change=by_table)


def row_changed(db: Connection, table: Table, pk: int, redraw: Redraw) -> None:
    for listener in db.get_execution_options().get("on_change", {}).get(table, ()):
        listener(db, pk, redraw)


def outage_changed(db: Connection, airflow: str) -> None:
    """The cards of unfinished runs say when Airflow does not answer."""
    runs = tables.runs.c
    active = select(runs.id).where(runs.followed, runs.airflow == airflow, runs.state.in_(ACTIVE))
    mark(db, messages.run_pk.in_(active) & (messages.kind == CARD_MESSAGE), Redraw.ROUTINE)
    row_changed(db, tables.environments, 0, Redraw.ROUTINE)


def mark(db: Connection, which: Condition, redraw: Redraw) -> None:
    """The messages are rendered again, and edited if they differ."""
    if not db.scalar(select(messages.id).where(which).limit(1)):
        return
    due_at = clock.after(redraw.delay)
    sooner = case((messages.due_at < due_at, messages.due_at), else_=literal(due_at, messages.due_at.type))
    values = {
        "due_at": sooner,
        "revision": messages.revision + 1,
        "is_urgent": redraw.is_urgent or messages.is_urgent,
    }
    copies = (messages.kind == COPY_MESSAGE) & messages.subject_pk.in_(
        select(messages.id).where(which).correlate(None)
    )
    for marked in (which, copies):
        db.execute(tables.messages.update().where(marked, ~messages.is_gone).values(values))
