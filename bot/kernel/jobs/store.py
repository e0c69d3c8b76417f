"""Work that the bot owes. A job names one item by its key, and is deleted when the work is done."""

from collections.abc import Collection, Iterable
from datetime import datetime

from sqlalchemy import Connection, exists, func, or_, select

from bot.kernel import clock
from bot.kernel.database import tables
from bot.kernel.database.records import Condition, Records
from bot.kernel.jobs import leases
from bot.kernel.model.dags import Frozen

# A job counts as failing once it has failed this often and for this long.
FAILING_ATTEMPTS, FAILING_SECONDS = 5, 600


class Job(Frozen):
    id: int
    kind: str
    # Empty for a job that is about no Airflow.
    airflow: str
    key: str
    # Includes the attempt that is running. It starts again at 1 after a run that completes.
    attempts: int = 0
    failing_since: datetime | None = None
    last_error: str = ""

    @property
    def pk(self) -> int:
        """The key, for a kind whose keys are row IDs."""
        return int(self.key)

    @property
    def label(self) -> str:
        return f"{self.kind} {self.key}".strip()


rows = Records(tables.jobs, Job)
c = tables.jobs.c


def _of(kind: str, airflow: str) -> Condition:
    return (c.kind == kind) & (c.airflow == airflow)


def _named(kind: str, airflow: str, key: str | int) -> Condition:
    return _of(kind, airflow) & (c.key == str(key))


def _earliest(*moments: datetime | None) -> datetime | None:
    return min(filter(None, moments), default=None)


def add(db: Connection, kind: str, airflow: str, key: str | int, at: datetime | None = None) -> None:
    """Call this in the transaction that makes the work owed. By default the job is due now.

    If the job exists, the sooner time wins, even over a backoff. If it is running, it runs again afterwards.
    """
    at = at or clock.now()
    found = db.execute(select(c.id, c.due_at, c.rerun_at).where(_named(kind, airflow, key))).first()
    if found is None:
        db.execute(tables.jobs.insert(), {"kind": kind, "airflow": airflow, "key": str(key), "due_at": at})
    else:
        _update(db, found.id, due_at=_earliest(found.due_at, at), rerun_at=_earliest(found.rerun_at, at))


def add_if_absent(
    db: Connection, kind: str, airflow: str, key: str | int, at: datetime | None = None
) -> None:
    """For a caller that asks again and again, such as a poll: a failing job keeps its backoff."""
    if not is_pending(db, kind, airflow, key):
        add(db, kind, airflow, key, at)


def remove(db: Connection, kind: str, airflow: str, key: str | int) -> None:
    """A job that is running is left to finish."""
    named = _named(kind, airflow, key)
    if not db.execute(tables.jobs.delete().where(named, leases.is_free(tables.jobs))).rowcount:
        db.execute(tables.jobs.update().where(named).values(rerun_at=None))


def is_pending(db: Connection, kind: str, airflow: str, key: str | int) -> bool:
    """Whether the job is waiting or running."""
    return bool(db.scalar(select(exists().where(_named(kind, airflow, key)))))


def pending(db: Connection, kinds: Collection[str], airflow: str, keys: Iterable[str | int]) -> list[Job]:
    return rows.where(db, c.kind.in_(kinds), c.airflow == airflow, c.key.in_([str(key) for key in keys]))


def keys(db: Connection, kind: str, airflow: str) -> set[str]:
    """Of all the waiting and running jobs of this kind."""
    return set(db.scalars(select(c.key).where(_of(kind, airflow))))


def is_ready(kind: str, airflow: str, is_exclusive: bool = False) -> Condition:
    """A job of an exclusive kind waits while any replica runs another job of that kind and Airflow."""
    ready = _of(kind, airflow) & leases.is_due(tables.jobs)
    if not is_exclusive:
        return ready
    other = tables.jobs.alias("other")
    return ready & ~exists().where(other.c.kind == kind, other.c.airflow == airflow, ~leases.is_free(other))


def due(db: Connection, kind: str, airflow: str, limit: int) -> list[int]:
    """The row IDs of the jobs that have waited longest."""
    return list(db.scalars(select(c.id).where(is_ready(kind, airflow)).order_by(c.due_at).limit(limit)))


def claim(db: Connection, pk: int, *only: Condition) -> bool:
    # The run that starts now sees everything that was owed before it.
    return leases.claim(db, tables.jobs, pk, *only, rerun_at=None)


def finish(db: Connection, pk: int, next_at: datetime | None, keep_attempts: bool = False) -> None:
    """Ends a run. The job is deleted unless it has a next time, or was added again during the run."""
    found = db.execute(select(c.rerun_at).where(c.id == pk, c.leased_by == leases.PROCESS)).first()
    if found is None:
        return
    if due_at := _earliest(next_at, found.rerun_at):
        _update(db, pk, failing_since=None, last_error="", attempts=c.attempts if keep_attempts else 0)
        leases.release(db, tables.jobs, pk, due_at)
    else:
        rows.delete(db, [pk])


def record_failure(db: Connection, job: Job, error: str) -> None:
    _update(db, job.id, failing_since=job.failing_since or clock.now(), last_error=error)


def _update(db: Connection, pk: int, **values: object) -> None:
    db.execute(tables.jobs.update().where(c.id == pk).values(values))


def orphans(db: Connection, kinds: Collection[str], airflows: Collection[str], before: datetime) -> list[int]:
    """Jobs of any other kind or Airflow that were due before this time."""
    is_unknown = or_(c.kind.not_in(kinds), c.airflow.not_in(["", *airflows]))
    return list(db.scalars(select(c.id).where(c.due_at < before, is_unknown)))


def _is_failing() -> Condition:
    return (c.attempts >= FAILING_ATTEMPTS) & (c.failing_since <= clock.after(-FAILING_SECONDS))


def failing(db: Connection) -> list[Job]:
    """The job that has failed for longest comes first."""
    return rows.where(db, _is_failing(), order=c.failing_since)


def counts(db: Connection) -> dict[str, tuple[int, int]]:
    """For each kind, how many jobs are due and not yet running, and how many are failing."""
    numbers = (func.count().filter(leases.is_due(tables.jobs)), func.count().filter(_is_failing()))
    found = db.execute(select(c.kind, *numbers).group_by(c.kind))
    return {kind: (waiting, failed) for kind, waiting, failed in found}
