"""Removes old rows: never unfinished work, and never the audit trail."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from sqlalchemy import Column, Table, exists, or_, select

from bot.core.model.messages import Kind
from bot.core.model.runs import ACTIVE, UNSTARTED, State
from bot.store.database import Database
from bot.store.records import Condition
from bot.store.requests import OPEN
from bot.store.tables import (
    bookings,
    dags,
    drafts,
    endings,
    holds,
    incidents,
    lineages,
    maintenances,
    messages,
    next_run_followers,
    questions,
    range_runs,
    ranges,
    requests,
    runs,
    task_failures,
)

# A run that no message shows is kept only to answer /dag-status and to know what was told.
KEEP_UNSHOWN = timedelta(days=7)
KEEP_DRAFTS = timedelta(days=7)
BATCH = 500


def prune(database: Database, now: datetime, keep: timedelta) -> Iterator[int]:
    """Deletes batch after batch, and yields the size of each.

    The search reads whole tables, so it holds no lock. A batch is short enough not to hold up a submission.
    """
    has_deleted = True
    # A row may go only once those that name it have.
    while has_deleted:
        has_deleted = False
        for table, conditions in _finished(now, keep):
            with database.read() as db:
                pks = list(db.scalars(select(table.c.id).where(*conditions)))
            for start in range(0, len(pks), BATCH):
                with database.write() as db:
                    batch = table.delete().where(table.c.id.in_(pks[start : start + BATCH]), *conditions)
                    deleted = db.execute(batch).rowcount
                has_deleted = has_deleted or deleted > 0
                yield deleted


def _finished(now: datetime, keep: timedelta) -> list[tuple[Table, list[Condition]]]:
    old = now - keep
    replies = messages.alias("replies")
    later = runs.alias("later")
    # A DAG's last scheduled run tells that it was paused only lately.
    is_superseded = (runs.c.run_type != "scheduled") | exists().where(
        later.c.airflow == runs.c.airflow,
        later.c.dag_id == runs.c.dag_id,
        later.c.run_type == "scheduled",
        later.c.due_at > runs.c.due_at,
    )
    is_unshown = ~runs.c.followed & (runs.c.changed_at < now - KEEP_UNSHOWN) & is_superseded
    is_in_incident = exists().where(
        incidents.c.closed_at.is_(None),
        incidents.c.subject == runs.c.dag_id,
        incidents.c.airflow == runs.c.airflow,
    )
    run_is_old = or_(runs.c.changed_at < old, is_unshown)
    return [
        (drafts, [drafts.c.changed_at < now - KEEP_DRAFTS]),
        (dags, [dags.c.gone_at < old]),
        (incidents, [incidents.c.closed_at < old]),
        (bookings, [bookings.c.finished_at < old]),
        (ranges, [ranges.c.finished_at < old]),
        (range_runs, [~exists().where(ranges.c.id == range_runs.c.range_pk)]),
        (maintenances, [maintenances.c.finished_at < old]),
        (holds, [~exists().where(maintenances.c.id == holds.c.maintenance_pk)]),
        (requests, [requests.c.created_at < old, requests.c.outcome.not_in(OPEN)]),
        (
            messages,
            [
                messages.c.created_at < old,
                messages.c.due_at.is_(None),
                ~exists().where(replies.c.parent_pk == messages.c.id),
                ~exists().where(ranges.c.id == messages.c.subject_pk, messages.c.kind == Kind.RANGE),
                ~exists().where(
                    maintenances.c.id == messages.c.subject_pk, messages.c.kind == Kind.MAINTENANCE
                ),
                ~exists().where(bookings.c.id == messages.c.subject_pk, messages.c.kind == Kind.BOOKING),
                ~exists().where(incidents.c.message_pk == messages.c.id),
                ~exists().where(
                    runs.c.id == messages.c.run_pk,
                    or_(runs.c.changed_at >= old, runs.c.state.in_(ACTIVE + UNSTARTED)),
                ),
            ],
        ),
        (
            runs,
            [
                run_is_old,
                runs.c.state.not_in(ACTIVE + UNSTARTED),
                *map(_unused_by, (messages.c.run_pk, requests.c.run_pk, incidents.c.run_pk)),
                ~(is_in_incident & (runs.c.state == State.FAILED)),
                ~exists().where(endings.c.run_pk == runs.c.id, endings.c.needs_alerts),
            ],
        ),
        (next_run_followers, [next_run_followers.c.since < old]),
        (lineages, [lineages.c.due_at.is_(None), ~exists().where(runs.c.id == lineages.c.run_pk)]),
        (endings, [~exists().where(runs.c.id == endings.c.run_pk)]),
        (task_failures, [~exists().where(runs.c.id == task_failures.c.run_pk)]),
        (questions, [~exists().where(runs.c.id == questions.c.run_pk)]),
    ]


def _unused_by(column: Column[int]) -> Condition:
    return ~exists().where(column == runs.c.id)
