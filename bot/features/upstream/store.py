"""The stored lineages of the runs and DAGs that messages show.

A lineage with no `due_at` is at rest. When an event calls for a read, `due_at` is set to `changed_at`, which
tells that read from a periodic recheck.
"""

from collections.abc import Sequence
from datetime import datetime
from hashlib import sha256
from typing import Literal

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Connection,
    Index,
    Integer,
    UniqueConstraint,
    exists,
    select,
)

from bot.features.alerts.store.incidents import INCIDENTS
from bot.features.upstream.model import Lineage, Subject, TrackedLineage, may_have_parent, stage
from bot.kernel import clock
from bot.kernel.database import staleness, tables
from bot.kernel.database.prune import Retention
from bot.kernel.database.records import Records
from bot.kernel.database.staleness import Redraw, messages
from bot.kernel.database.tables import Moment, Words, new_table, required
from bot.kernel.model.runs import State, Task
from bot.kernel.model.tracking import TrackedRun
from bot.kernel.outbox.model import CARD_MESSAGE
from bot.runs.model import NOTICE_MESSAGE

# What a run, or with no run ID a DAG, waits for and holds up.
LINEAGES = new_table(
    "lineages",
    required("dag_id", Words),
    required("run_id", Words),
    Column("run_pk", Integer, index=True),
    required("lineage", JSON, {}),
    required("stage", Words, ""),
    required("task_states", Words, ""),
    # Copied from its chain, to find the chains that a run or a root concerns.
    required("root_key", Words, ""),
    required("root_dag_id", Words, ""),
    Column("last_run_pk", Integer, index=True),
    required("is_complete", Boolean, False),
    required("is_urgent", Boolean, False),
    Column("due_at", Moment),
    Column("read_at", Moment),
    required("changed_at", Moment),
    Index("ix_lineages_due", "airflow", "due_at"),
    UniqueConstraint("airflow", "dag_id", "run_id"),
)

rows = Records(LINEAGES, TrackedLineage)
c = LINEAGES.c
# Why a lineage is due: an alert is waiting for it, something has happened, or only time has passed.
ReadReason = Literal["alert", "event", "recheck"]


def lineage_changed(db: Connection, pk: int, redraw: Redraw) -> None:
    lineages, incidents = LINEAGES.c, INCIDENTS.c
    row = db.execute(
        select(lineages.airflow, lineages.dag_id, lineages.run_pk).where(lineages.id == pk)
    ).one()
    is_posted = (
        messages.ts.is_not(None) | messages.sending_since.is_not(None) | messages.leased_by.is_not(None)
    )
    if row.run_pk:
        staleness.mark(
            db,
            (messages.run_pk == row.run_pk)
            & messages.kind.in_((CARD_MESSAGE, NOTICE_MESSAGE, "alert"))
            & is_posted,
            redraw,
        )
        return
    of_dag = (incidents.airflow == row.airflow, incidents.dag_id == row.dag_id, incidents.closed_at.is_(None))
    staleness.mark(
        db,
        messages.id.in_(select(incidents.message_pk).where(*of_dag)) & (messages.kind == "alert") & is_posted,
        redraw,
    )


def find(db: Connection, subject: Subject) -> TrackedLineage | None:
    return rows.first(
        db, c.airflow == subject.airflow, c.dag_id == subject.dag_id, c.run_id == subject.run_id
    )


def _set(db: Connection, pk: int, **values: object) -> None:
    """For what no message shows."""
    db.execute(LINEAGES.update().where(c.id == pk).values(values))


def want(db: Connection, subject: Subject, run_pk: int | None, is_urgent: bool = False) -> TrackedLineage:
    """Has it read soon. A DAG's chain that was at rest is dropped, as it may no longer hold."""
    now = clock.now()
    row = find(db, subject) or rows.add(db, **subject._asdict(), run_pk=run_pk, changed_at=now)
    is_old = run_pk is None and not db.scalar(select(c.due_at).where(c.id == row.id))
    stale = {"lineage": {}, "root_key": ""} if is_old else {}
    _set(
        db, row.id, due_at=c.changed_at, run_pk=run_pk, **stale, **({"is_urgent": True} if is_urgent else {})
    )
    return row


def note_tasks(db: Connection, run: TrackedRun, tasks: Sequence[Task]) -> None:
    """Has the lineage of a run with a card read when it may have one, and again when its waiting changes."""
    linked = sorted(f"{task.label} {task.state}" for task in tasks if task.dependency)
    if not run.followed or not (linked or may_have_parent(run) or run.state is State.FAILED):
        return
    task_states = sha256(repr([stage(run), *linked]).encode()).hexdigest()
    row = find(db, subject := Subject(*run.ref))
    if row is None or row.task_states != task_states:
        _set(db, want(db, subject, run.id).id, task_states=task_states)


def wake(db: Connection, run: TrackedRun) -> None:
    """The run has started or ended, which changes its own lineage and the chains that end at it."""
    of_dag = (c.root_dag_id == run.dag_id) | ((c.dag_id == run.dag_id) & (c.run_id == ""))
    is_live = c.due_at.is_not(None) & (c.airflow == run.airflow) & of_dag
    concerned = (c.run_pk == run.id) | (c.last_run_pk == run.id) | is_live
    db.execute(LINEAGES.update().where(concerned).values(due_at=c.changed_at))


def due(db: Connection, airflow: str, reason: ReadReason, limit: int) -> list[TrackedLineage]:
    has_reason = {
        "alert": c.is_urgent,
        "event": ~c.is_urgent & (c.due_at <= c.changed_at),
        "recheck": ~c.is_urgent & (c.due_at > c.changed_at),
    }[reason]
    is_due = (c.airflow == airflow, c.due_at <= clock.now(), has_reason)
    return rows.where(db, *is_due, order=c.due_at, limit=limit)


def postpone(db: Connection, pk: int, until: datetime, is_urgent: bool = False) -> None:
    """`is_urgent` is as the caller last knew it. One that an alert has begun to wait for since stays due."""
    unchanged = (c.id == pk, c.is_urgent == is_urgent)
    db.execute(LINEAGES.update().where(*unchanged).values(due_at=until, is_urgent=False))


def rest(db: Connection, pk: int) -> None:
    """Unless it was woken while it was being read."""
    db.execute(LINEAGES.update().where(c.id == pk, c.due_at > clock.now()).values(due_at=None))


def save(
    db: Connection,
    row: TrackedLineage,
    lineage: Lineage,
    run: TrackedRun | None,
    read_at: datetime,
    is_complete: bool,
) -> None:
    """`run` is as it was before the reading. One that a later, urgent reading has overtaken is dropped."""
    stored, run_stage = rows.one(db, row.id), stage(run) if run else ""
    if stored.read_at and stored.read_at > read_at:
        return
    _set(db, row.id, read_at=read_at, is_complete=is_complete or stored.is_complete)
    if (lineage, run_stage) == (stored.lineage, stored.stage):
        return
    chain = lineage.chain
    rows.update(
        db,
        row.id,
        Redraw.NOW,
        lineage=lineage.model_dump(mode="json"),
        stage=run_stage,
        root_key=chain.root_key if chain else "",
        root_dag_id=chain.root.dag_id if chain else "",
        last_run_pk=chain.steps[-1].run_pk if chain else None,
        changed_at=clock.now(),
    )


def with_root(db: Connection, airflow: str, root_key: str) -> list[TrackedLineage]:
    """Of those that are being kept current."""
    pks = select(c.id).where(c.airflow == airflow, c.root_key == root_key, c.due_at.is_not(None))
    return rows.where(db, c.id.in_(pks))


RETENTION = (
    Retention(
        LINEAGES,
        lambda _now, _old: (
            LINEAGES.c.due_at.is_(None) & ~exists().where(tables.runs.c.id == LINEAGES.c.run_pk)
        ),
    ),
)
