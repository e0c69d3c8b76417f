"""Which messages show which rows. Every change to a row marks them here, and the sender redraws them."""

from collections.abc import Callable, Iterator
from enum import Enum
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, Table, bindparam, case, exists, literal, select, tuple_

from bot.core import clock
from bot.core.model.messages import Kind
from bot.core.model.runs import ACTIVE
from bot.core.model.subscriptions import Event
from bot.store import tables

Condition = ColumnElement[bool]
c = tables.messages.c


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


Marks = Iterator[tuple[Condition, Redraw]]


# These run several times for each run that ends, and building a statement costs more than running it.
_runs, _incidents = tables.runs.c, tables.incidents.c
_REVIEW_INCIDENTS = (
    tables.incidents.update()
    .where(
        tuple_(_incidents.subject, _incidents.airflow).in_(
            select(_runs.dag_id, _runs.airflow).where(_runs.id == bindparam("pk"))
        ),
        _incidents.event == Event.FAILURE,
        _incidents.closed_at.is_(None),
    )
    .values(needs_review=True)
)
_IS_SHOWN = select(exists().where(c.run_pk == bindparam("pk")))


def _of_run(db: Connection, pk: int, redraw: Redraw) -> Marks:
    # An alert also counts the runs of its incident, which a review brings up to date.
    db.execute(_REVIEW_INCIDENTS, {"pk": pk})
    if db.scalar(_IS_SHOWN, {"pk": pk}):
        yield (c.run_pk == pk) & c.kind.in_((Kind.CARD, Kind.ALERT)), redraw
        yield (c.run_pk == pk) & (c.kind == Kind.TASK_FAILURE), Redraw.ROUTINE_SOON


def _of_ending(db: Connection, pk: int, redraw: Redraw) -> Marks:
    run_pk = db.execute(select(tables.endings.c.run_pk).where(tables.endings.c.id == pk)).scalar_one()
    yield from _of_run(db, run_pk, redraw)
    yield (c.subject_pk == pk) & c.kind.in_((Kind.NOTICE, Kind.REPEAT)), redraw
    # Only the notice of a run's latest ending has buttons.
    yield (c.run_pk == run_pk) & (c.kind == Kind.NOTICE) & c.ts.is_not(None), Redraw.ROUTINE_SOON


def _of_task_failure(_db: Connection, pk: int, _redraw: Redraw) -> Marks:
    yield (c.subject_pk == pk) & (c.kind == Kind.TASK_FAILURE), Redraw.ROUTINE


def _of_request(_db: Connection, pk: int, redraw: Redraw) -> Marks:
    yield (c.subject_pk == pk) & (c.kind == Kind.APPROVAL), redraw


def _of_range(_db: Connection, pk: int, redraw: Redraw) -> Marks:
    yield (c.subject_pk == pk) & (c.kind == Kind.RANGE), redraw


def _of_maintenance(_db: Connection, pk: int, redraw: Redraw) -> Marks:
    yield (c.subject_pk == pk) & (c.kind == Kind.MAINTENANCE), redraw


def _of_booking(_db: Connection, pk: int, redraw: Redraw) -> Marks:
    yield (c.subject_pk == pk) & (c.kind == Kind.BOOKING), redraw
    # Only their buttons change.
    yield (c.subject_pk == pk) & (c.kind == Kind.BOOKING_NOTICE), Redraw.ROUTINE


def _of_question(_db: Connection, pk: int, redraw: Redraw) -> Marks:
    yield (c.subject_pk == pk) & (c.kind == Kind.QUESTION), redraw


def _of_incident(db: Connection, pk: int, redraw: Redraw) -> Marks:
    incidents = tables.incidents.c
    message_pk, storm_pk = db.execute(
        select(incidents.message_pk, incidents.storm_pk).where(incidents.id == pk)
    ).one()
    if message_pk is None:
        return
    yield (c.subject_pk == pk) & (c.kind == Kind.ALERT) & c.ts.is_not(None), redraw
    yield c.id.in_((message_pk, storm_pk)), Redraw.SOON
    # An alert counts those that have joined its thread.
    if thread_pk := db.scalar(select(c.parent_pk).where(c.id == message_pk)):
        yield c.id == thread_pk, Redraw.ROUTINE_SOON
    # A storm also lists the alerts that were posted just before it was known to be one.
    channel = select(incidents.channel).where(incidents.id == pk).scalar_subquery()
    later = select(c.id, c.data).where(c.id > message_pk, c.kind == Kind.STORM, c.channel == channel)
    listing = [id_ for id_, data in db.execute(later) if message_pk in data.get("earlier", ())]
    yield c.id.in_(listing), Redraw.ROUTINE


def _of_lineage(db: Connection, pk: int, redraw: Redraw) -> Marks:
    lineages, incidents = tables.lineages.c, tables.incidents.c
    row = db.execute(
        select(lineages.airflow, lineages.dag_id, lineages.run_pk).where(lineages.id == pk)
    ).one()
    is_posted = c.ts.is_not(None) | c.sending_since.is_not(None) | c.leased_by.is_not(None)
    if row.run_pk:
        yield (c.run_pk == row.run_pk) & c.kind.in_((Kind.CARD, Kind.NOTICE, Kind.ALERT)) & is_posted, redraw
        return
    of_dag = (incidents.airflow == row.airflow, incidents.dag_id == row.dag_id, incidents.closed_at.is_(None))
    yield c.id.in_(select(incidents.message_pk).where(*of_dag)) & (c.kind == Kind.ALERT) & is_posted, redraw


def _of_mute(db: Connection, pk: int, redraw: Redraw) -> Marks:
    incidents = tables.incidents.c
    channel = select(tables.mutes.c.channel).where(tables.mutes.c.id == pk).scalar_subquery()
    alerts = select(incidents.message_pk).where(incidents.closed_at.is_(None), incidents.channel == channel)
    yield c.id.in_(alerts), redraw


def _of_subscription(_db: Connection, pk: int, redraw: Redraw) -> Marks:
    yield (c.subject_pk == pk) & (c.kind == Kind.TAKE_OVER), redraw


_SHOWN_BY: dict[Table, Callable[[Connection, int, Redraw], Marks]] = {
    tables.runs: _of_run,
    tables.endings: _of_ending,
    tables.task_failures: _of_task_failure,
    tables.requests: _of_request,
    tables.ranges: _of_range,
    tables.maintenances: _of_maintenance,
    tables.bookings: _of_booking,
    tables.questions: _of_question,
    tables.incidents: _of_incident,
    tables.lineages: _of_lineage,
    tables.mutes: _of_mute,
    tables.subscriptions: _of_subscription,
}


def row_changed(db: Connection, table: Table, pk: int, redraw: Redraw) -> None:
    for which, when in _SHOWN_BY[table](db, pk, redraw) if table in _SHOWN_BY else ():
        mark(db, which, when)


def outage_changed(db: Connection, airflow: str) -> None:
    """The cards of unfinished runs say when Airflow does not answer."""
    runs = tables.runs.c
    active = select(runs.id).where(runs.followed, runs.airflow == airflow, runs.state.in_(ACTIVE))
    mark(db, c.run_pk.in_(active) & (c.kind == Kind.CARD), Redraw.ROUTINE)
    ranges = tables.ranges.c
    under_way = select(ranges.id).where(ranges.finished_at.is_(None), ranges.airflow == airflow)
    mark(db, c.subject_pk.in_(under_way) & (c.kind == Kind.RANGE), Redraw.ROUTINE)


def mark(db: Connection, which: Condition, redraw: Redraw) -> None:
    """The messages are rendered again, and edited if they differ."""
    if not db.scalar(select(c.id).where(which).limit(1)):
        return
    due_at = clock.after(redraw.delay)
    sooner = case((c.due_at < due_at, c.due_at), else_=literal(due_at, c.due_at.type))
    values = {"due_at": sooner, "revision": c.revision + 1, "is_urgent": redraw.is_urgent or c.is_urgent}
    copies = (c.kind == Kind.COPY) & c.subject_pk.in_(select(c.id).where(which).correlate(None))
    for marked in (which, copies):
        db.execute(tables.messages.update().where(marked, ~c.is_gone).values(values))
