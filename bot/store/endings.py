"""Each time that a run ended, and what was learnt about it."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import Connection, exists, select

from bot.core import clock
from bot.core.model.dags import DagRef
from bot.core.model.runs import ENDED, State
from bot.core.model.tracking import Ending, FailedTasks, NewEnding, Progress, TrackedRun
from bot.store import leases, runs, tables
from bot.store.records import Records
from bot.store.staleness import Redraw

rows = Records(tables.endings, Ending)
c = tables.endings.c


def add(db: Connection, run: TrackedRun, ending: NewEnding) -> Ending:
    """Also ends the run."""
    number, ran = run.endings + 1, ending.state in ENDED
    runs.rows.update(
        db,
        run.id,
        # The card waits a moment for the final count of tasks.
        Redraw.SOON if ran else Redraw.NOW,
        state=ending.state,
        endings=number,
        cancelled_by=ending.cancelled_by,
        progress=Progress(),
        changed_at=clock.now(),
    )
    due_at = clock.now() if run.followed and ran else None
    values = ending._asdict() | {"airflow": run.airflow, "run_pk": run.id, "number": number, "due_at": due_at}
    return rows.add(db, Redraw.SOON, **values)


def set_tasks(db: Connection, pk: int, failed: FailedTasks, explanation: str) -> None:
    rows.update(db, pk, Redraw.SOON, failed=failed, explanation=explanation)


def set_cause(db: Connection, pk: int, cause: str) -> None:
    rows.update(db, pk, Redraw.NOW, cause=cause)


def numbered(db: Connection, run_pk: int, number: int) -> Ending | None:
    return rows.first(db, c.run_pk == run_pk, c.number == number)


def to_diagnose(db: Connection, airflow: str, limit: int, failures: bool) -> list[int]:
    is_failure = c.state == State.FAILED
    return leases.due(db, tables.endings, airflow, limit, is_failure if failures else ~is_failure)


def diagnose_soon(db: Connection, pk: int) -> None:
    """Has its cause read, unless that was asked for already."""
    unread = (c.id == pk, c.attempts == 0, c.due_at.is_(None))
    db.execute(tables.endings.update().where(*unread).values(due_at=clock.now()))


def diagnose_again_at(db: Connection, pk: int, moment: datetime | None) -> None:
    leases.release(db, tables.endings, pk, moment)


def latest_of(db: Connection, of: Collection[TrackedRun]) -> dict[int, Ending]:
    """By the run's row ID."""
    numbers = {run.id: run.endings for run in of}
    found = rows.where(db, c.run_pk.in_(numbers))
    return {ending.run_pk: ending for ending in found if ending.number == numbers[ending.run_pk]}


def dags_awaiting_alerts(db: Connection, airflow: str) -> list[str]:
    query = select(runs.c.dag_id).join(tables.endings, c.run_pk == runs.c.id)
    return list(db.scalars(query.where(c.needs_alerts, c.airflow == airflow).order_by(c.at, c.id)))


def take_for_alerts(db: Connection, dag: DagRef) -> list[Ending]:
    """Each ending that needs them is returned once."""
    of_dag = exists().where(runs.c.id == c.run_pk, runs.c.dag_id == dag.dag_id)
    found = rows.where(db, c.needs_alerts, c.airflow == dag.airflow, of_dag)
    db.execute(tables.endings.update().where(c.id.in_([one.id for one in found])).values(needs_alerts=False))
    return sorted(found, key=lambda ending: (ending.at, ending.id))
