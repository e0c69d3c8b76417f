"""The stored lineages of the runs and DAGs that messages show."""

from collections.abc import Callable, Sequence
from datetime import datetime
from hashlib import sha256
from typing import NamedTuple

from sqlalchemy import JSON, Boolean, Column, Connection, Index, Integer, UniqueConstraint, exists, select

from bot.features.upstream.model import Lineage, Subject, TrackedLineage, may_have_parent, stage
from bot.kernel import clock
from bot.kernel.database import staleness, tables
from bot.kernel.database.records import Records, Retention
from bot.kernel.database.staleness import Redraw, messages
from bot.kernel.database.tables import SafeText, UtcDateTime, new_table, required
from bot.kernel.jobs import store as jobs
from bot.kernel.model.dags import DagRef
from bot.kernel.model.runs import State, Task
from bot.kernel.model.tracking import TrackedRun
from bot.kernel.outbox.model import CARD_MESSAGE
from bot.runs.store import NOTICE_MESSAGE

# What a run, or with no run ID a DAG, waits for and holds up.
LINEAGES = new_table(
    "lineages",
    required("dag_id", SafeText),
    required("run_id", SafeText),
    Column("run_pk", Integer, index=True),
    required("lineage", JSON, {}),
    required("stage", SafeText, ""),
    required("task_states", SafeText, ""),
    # Copied from its chain, to find the chains that a run or a root concerns.
    required("root_key", SafeText, ""),
    required("root_dag_id", SafeText, ""),
    Column("last_run_pk", Integer, index=True),
    required("is_complete", Boolean, False),
    Column("wanted_at", UtcDateTime),
    Column("read_at", UtcDateTime),
    required("changed_at", UtcDateTime),
    Index("ix_lineages_wanted", "airflow", "wanted_at"),
    UniqueConstraint("airflow", "dag_id", "run_id"),
)

rows = Records(LINEAGES, TrackedLineage)
c = LINEAGES.c
# The jobs that read a lineage: because an alert waits for it, after an event, and from time to time.
ALERT_JOB, EVENT_JOB, RECHECK_JOB = "lineage_for_alert", "lineage", "recheck_lineage"
# A message that is still unsent needs no redraw, and marking it would cut its delay short.
IS_POSTED = messages.ts.is_not(None) | messages.sending_since.is_not(None) | messages.leased_by.is_not(None)


class LineageViewer(NamedTuple):
    """A feature whose messages show lineages. It redraws them from its `on_change` for `LINEAGES`."""

    # Whether a message shows the lineage of this stored run, or with no run that of the DAG.
    shows: Callable[[Connection, DagRef, int | None], bool]


def lineage_changed(db: Connection, pk: int, redraw: Redraw) -> None:
    if run_pk := db.scalar(select(c.run_pk).where(c.id == pk)):
        of_run = (messages.run_pk == run_pk) & messages.kind.in_((CARD_MESSAGE, NOTICE_MESSAGE))
        staleness.mark(db, of_run & IS_POSTED, redraw)


def find(db: Connection, subject: Subject) -> TrackedLineage | None:
    return rows.first(
        db, c.airflow == subject.airflow, c.dag_id == subject.dag_id, c.run_id == subject.run_id
    )


def _set(db: Connection, pk: int, **values: object) -> None:
    """For what no message shows."""
    db.execute(LINEAGES.update().where(c.id == pk).values(values))


def want(db: Connection, subject: Subject, run_pk: int | None, is_urgent: bool = False) -> TrackedLineage:
    """Queues a read of the lineage. `is_urgent` means that an alert waits for the chain."""
    row = find(db, subject) or rows.add(db, **subject._asdict(), run_pk=run_pk, changed_at=clock.now())
    if run_pk is None and row.wanted_at is None:
        # Nothing has kept this DAG's chain current, so it may no longer be true.
        _set(db, row.id, lineage={}, root_key="")
    _set(db, row.id, wanted_at=clock.now(), run_pk=run_pk)
    jobs.add(db, ALERT_JOB if is_urgent else EVENT_JOB, subject.airflow, row.id)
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
    is_live = c.wanted_at.is_not(None) & (c.airflow == run.airflow) & of_dag
    concerned = (c.run_pk == run.id) | (c.last_run_pk == run.id) | is_live
    for pk in db.scalars(select(c.id).where(concerned)).all():
        _set(db, pk, wanted_at=clock.now())
        jobs.add(db, EVENT_JOB, run.airflow, pk)


def stop_refreshing(db: Connection, row: TrackedLineage) -> None:
    """Does nothing if an event has called for another read since `row` was loaded."""
    unchanged = (c.id == row.id, c.wanted_at == row.wanted_at)
    if db.execute(LINEAGES.update().where(*unchanged).values(wanted_at=None)).rowcount:
        jobs.remove(db, RECHECK_JOB, row.airflow, row.id)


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
        if not is_complete:
            # An alert waits for this read, whatever it has found.
            staleness.row_changed(db, LINEAGES, row.id, Redraw.ROUTINE)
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
    pks = select(c.id).where(c.airflow == airflow, c.root_key == root_key, c.wanted_at.is_not(None))
    return rows.where(db, c.id.in_(pks))


RETENTION = (
    Retention(
        LINEAGES,
        lambda _now, _old: (
            LINEAGES.c.wanted_at.is_(None) & ~exists().where(tables.runs.c.id == LINEAGES.c.run_pk)
        ),
    ),
)
