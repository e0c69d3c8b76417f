"""Format 3 queues a job for the incidents, mutes and deadlines that 0.2.0 was following."""

from contextlib import closing
from datetime import timedelta

import sqlalchemy as sa

from bot.features.alerts import FEATURE, model
from bot.kernel.database import tables
from bot.kernel.database.connection import Database
from bot.kernel.database.migrations import migrate
from tests.kernel.database.test_ranges_upgrade import DATE, OldDatabase

LATER = DATE + timedelta(hours=5)


def test_pending_alert_work_becomes_jobs(address):
    with closing(Database(address)) as database:
        old = OldDatabase(database)
        watches = [old.add("subscriptions", airflow="", user_id=user_id) for user_id in ("U1", "U1", "")]
        mute = old.add("mutes", airflow="a", until=LATER)
        for dag_id in ("failing", "just_failed"):
            run = old.add("runs", airflow="a", dag_id=dag_id)
            old.add("endings", airflow="a", run_pk=run, needs_alerts=True)
        for channel in ("C1", "C2"):
            old.add("incidents", airflow="a", event="failure", dag_id="failing", channel=channel)
        old.add("incidents", airflow="a", event="failure", dag_id="recovered", closed_at=DATE)
        old.add("incidents", airflow="a", event="deadline", dag_id="late")
        old.add("incidents", airflow="a", event="stale", dag_id="resolved", closed_at=DATE, still_stands=True)
        old.add("incidents", airflow="a", event="slow", dag_id="long", run_pk=run)
        alert = old.add("messages", airflow="a", awaits_root=True)
        old.add("dags", airflow="a", dag_id="new", unannounced_since=DATE)
        migrate(database)
        with database.read() as db:
            is_ours = tables.jobs.c.kind.in_([kind.name for kind in FEATURE.jobs])
            jobs = db.execute(sa.select(tables.jobs).where(is_ours)).all()
    assert {(job.kind, job.airflow, job.key) for job in jobs} == {
        *((model.START_JOB, "", str(pk)) for pk in watches),
        (model.RIGHTS_JOB, "", "U1"),
        (model.MUTE_JOB, "", str(mute)),
        (model.REVIEW_JOB, "a", "failing"),
        (model.REVIEW_JOB, "a", "just_failed"),
        (model.DAG_JOB, "a", "late"),
        (model.DAG_JOB, "a", "resolved"),
        (model.RUN_JOB, "a", str(run)),
        (model.PLACE_JOB, "a", str(alert)),
        (model.ANNOUNCE_JOB, "a", "new"),
    }
    for job in jobs:
        assert job.due_at.replace(tzinfo=None) == (LATER if job.kind == model.MUTE_JOB else DATE)
