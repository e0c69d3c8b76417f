"""Stops a worker that has lost its lease, as when its replica froze, from changing anything."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import Connection

from bot.airflow.session import before_each_write
from bot.kernel.database import tables
from bot.kernel.database.connection import write_guard
from bot.kernel.engine import Engine
from bot.kernel.jobs import leases

# A write to Airflow needs this much of the lease left, so that it arrives before another worker reads.
WRITE_MARGIN_SECONDS = 2


class LeaseLost(Exception):
    """Another worker may have taken the row, and what this one has read may be out of date."""


@contextmanager
def fenced(engine: Engine, job_pk: int) -> Iterator[None]:
    """Checks the job's lease before each transaction and each write to Airflow."""

    def check(db: Connection, seconds: float = 0) -> None:
        if not leases.is_held(db, tables.jobs, job_pk, seconds):
            raise LeaseLost

    def check_with_margin() -> None:
        with engine.db.read() as db:
            check(db, WRITE_MARGIN_SECONDS)

    token = write_guard.set(check)
    try:
        with before_each_write(check_with_margin):
            yield
    finally:
        write_guard.reset(token)
