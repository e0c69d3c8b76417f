"""The jobs that read the progress of runs with a card. A job's key is its run's row ID."""

from datetime import datetime

from sqlalchemy import Connection, Text, cast, exists, select

from bot.kernel import clock
from bot.kernel.database import runs
from bot.kernel.jobs import store as jobs
from bot.kernel.jobs.store import Job
from bot.kernel.model.runs import ACTIVE
from bot.kernel.model.tracking import TrackedRun

# The first read after a change of state is owed. The later reads are polls, and are paced.
READ_JOB, POLL_JOB = "read_progress", "poll_progress"
# A job that is due this soon joins a batch, so that batches do not break up into single runs.
LOOK_AHEAD_SECONDS = 0.5


def read_now(db: Connection, run: TrackedRun) -> None:
    jobs.add(db, READ_JOB, run.airflow, run.id)


def poll_by(db: Connection, run: TrackedRun, moment: datetime) -> None:
    jobs.add(db, POLL_JOB, run.airflow, run.id, moment)


def also_due(db: Connection, job: Job, limit: int) -> list[int]:
    """The row IDs of other runs to read with this job's run. A run whose job is failing is read alone."""
    c = jobs.c
    is_waiting = (c.attempts == 0) & c.leased_by.is_(None) & (c.due_at <= clock.after(LOOK_AHEAD_SECONDS))
    query = select(c.key).where(c.kind == job.kind, c.airflow == job.airflow, is_waiting)
    return [int(key) for key in db.scalars(query.order_by(c.due_at).limit(limit))]


def reschedule(db: Connection, kind: str, run: TrackedRun, seconds: float) -> None:
    """Replaces the run's job of this kind with its next poll, if the run is unfinished."""
    for done in {kind, POLL_JOB}:
        jobs.remove(db, done, run.airflow, run.id)
    if run.state in ACTIVE:
        poll_by(db, run, clock.after(seconds))


def restore_missing(db: Connection, airflow: str) -> None:
    """A card whose job was given up would otherwise never change again until its run ends."""
    c, run = jobs.c, runs.c
    has_job = exists().where(
        c.kind.in_((READ_JOB, POLL_JOB)), c.airflow == airflow, c.key == cast(run.id, Text)
    )
    query = select(run.id).where(run.followed, run.airflow == airflow, run.state.in_(ACTIVE), ~has_job)
    for pk in db.scalars(query).all():
        jobs.add(db, POLL_JOB, airflow, pk)
