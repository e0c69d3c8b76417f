"""Format 3 turns every row that a released version had queued into a job."""

from contextlib import closing

import pytest
import sqlalchemy as sa

from bot.features.bookings import store as booking_store
from bot.features.causes import store as cause_store
from bot.features.days import store as day_store
from bot.features.maintenance import store as maintenance_store
from bot.kernel.actions import store as requests
from bot.kernel.database import tables
from bot.kernel.database.connection import Database
from bot.kernel.database.migrations import migrate
from bot.runs import store as endings
from tests.kernel.database.test_ranges_upgrade import DATE, OldDatabase


@pytest.mark.parametrize(
    ("table", "facts", "kind"),
    [
        ("requests", {}, requests.JOB),
        ("ranges", {}, day_store.JOB),
        ("maintenances", {}, maintenance_store.JOB),
        ("bookings", {}, booking_store.JOB),
        ("task_failures", {}, cause_store.LOG_JOB),
        ("endings", {"state": "failed"}, endings.FAILURE_JOB),
        ("endings", {"state": "success"}, endings.ENDING_JOB),
    ],
)
def test_a_queued_row_becomes_a_job_with_its_time_and_attempts(address, table, facts, kind):
    with closing(Database(address)) as database:
        old = OldDatabase(database)
        old.add(table, airflow="a", run_pk=1, **facts)
        owed = old.add(table, airflow="a", run_pk=2, due_at=DATE, attempts=3, **facts)
        migrate(database)
        with database.read() as db:
            (job,) = db.execute(sa.select(tables.jobs))
    assert (job.kind, job.airflow, job.key, job.attempts) == (kind, "a", str(owed), 3)
    assert job.due_at.replace(tzinfo=None) == DATE


def test_an_ending_that_was_diagnosed_is_not_queued_again(address):
    with closing(Database(address)) as database:
        old = OldDatabase(database)
        pks = [old.add("endings", number=attempts, attempts=attempts) for attempts in (0, 1)]
        migrate(database)
        with database.read() as db:
            query = sa.select(endings.c.id).where(endings.c.is_diagnosed)
            assert list(db.scalars(query)) == pks[1:]
