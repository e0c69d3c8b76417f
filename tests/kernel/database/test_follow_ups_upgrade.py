"""Format 3 queues the digests, escalations, runbooks and lineages that 0.2.0 still owed."""

from contextlib import closing
from datetime import timedelta

import sqlalchemy as sa

from bot.features.alerts.model import START_JOB
from bot.features.digests.service import SEND_DIGEST
from bot.features.oncall.service import ESCALATE, FIND_RUNBOOK
from bot.features.upstream import store as lineages
from bot.kernel.database import tables
from bot.kernel.database.connection import Database
from bot.kernel.database.migrations import migrate
from tests.kernel.database.test_ranges_upgrade import DATE, OldDatabase

LATER = DATE + timedelta(minutes=5)


def test_what_was_owed_becomes_a_job_and_nothing_else_does(address):
    with closing(Database(address)) as database:
        old = OldDatabase(database)
        old.add("subscriptions", airflow="a")
        digest = old.add("subscriptions", airflow="a", digest_due_at=LATER)
        old.add("incidents", airflow="a", closed_at=DATE)
        unread, read = (old.add("incidents", airflow="a", runbook=url) for url in (None, ""))
        old.add("lineages", airflow="a", dag_id="at_rest")
        urgent = old.add("lineages", airflow="a", dag_id="urgent", due_at=DATE, is_urgent=True)
        changed = old.add("lineages", airflow="a", dag_id="changed", due_at=DATE)
        watched = old.add("lineages", airflow="a", dag_id="watched", due_at=LATER)
        migrate(database)
        with database.read() as db:
            jobs = db.execute(sa.select(tables.jobs).where(tables.jobs.c.kind != START_JOB)).all()
            wanted = set(db.scalars(sa.select(lineages.c.id).where(lineages.c.wanted_at.is_not(None))))
    assert wanted == {urgent, changed, watched}
    assert {(job.kind, job.airflow, int(job.key), job.due_at.replace(tzinfo=None)) for job in jobs} == {
        (SEND_DIGEST.name, "", digest, LATER),
        (ESCALATE.name, "a", unread, DATE),
        (ESCALATE.name, "a", read, DATE),
        (FIND_RUNBOOK.name, "a", unread, DATE),
        (lineages.ALERT_JOB, "a", urgent, DATE),
        (lineages.EVENT_JOB, "a", changed, DATE),
        (lineages.RECHECK_JOB, "a", watched, LATER),
    }
