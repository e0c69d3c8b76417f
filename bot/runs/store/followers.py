"""Who is to be pinged when a DAG's next run ends, while that run does not exist yet."""

from datetime import datetime

from sqlalchemy import Column, Connection, bindparam, select

from bot.kernel.database import runs, tables
from bot.kernel.database.records import Records, Retention
from bot.kernel.database.tables import Moment, Words, new_table, required
from bot.kernel.jobs import store as jobs
from bot.kernel.model.dags import DagRef, Frozen
from bot.kernel.model.runs import ACTIVE, ENDED
from bot.kernel.model.tracking import TrackedRun

FOLLOWERS = new_table(
    "next_run_followers",
    required("dag_id", Words),
    required("user_id", Words),
    Column("channel", Words),
    required("since", Moment),
)
c = FOLLOWERS.c
ATTACH_JOB = "follow_next_run"
# This query runs for each run that starts or ends, and building it costs more than running it.
_OF_DAG = select(c.id).where(c.airflow == bindparam("airflow"), c.dag_id == bindparam("dag_id"))


RETENTION = (Retention(FOLLOWERS, lambda _now, old: FOLLOWERS.c.since < old),)


class NextRunFollower(Frozen):
    """Someone who pressed Notify me for a DAG that had no run to follow yet."""

    id: int
    airflow: str
    dag_id: str
    user_id: str
    channel: str | None = None
    # By Airflow's clock.
    since: datetime


rows = Records(FOLLOWERS, NextRunFollower)


def add(db: Connection, dag: DagRef, user_id: str, channel: str | None, since: datetime) -> None:
    if not rows.count(db, c.airflow == dag.airflow, c.dag_id == dag.dag_id, c.user_id == user_id):
        added = rows.add(db, **dag._asdict(), user_id=user_id, channel=channel, since=since)
        jobs.add(db, ATTACH_JOB, dag.airflow, added.id)


def wake(db: Connection, run: TrackedRun) -> None:
    for pk in db.scalars(_OF_DAG, {"airflow": run.airflow, "dag_id": run.dag_id}).all():
        jobs.add(db, ATTACH_JOB, run.airflow, pk)


def has_followers(db: Connection, airflow: str) -> bool:
    return rows.first(db, c.airflow == airflow) is not None


def next_run(db: Connection, follower: NextRunFollower) -> TrackedRun | None:
    run = tables.runs.c
    of_dag = (run.airflow == follower.airflow, run.dag_id == follower.dag_id)
    ended = runs.rows.where(db, *of_dag, run.state.in_(ENDED), run.ended_at >= follower.since)
    active = runs.rows.where(db, *of_dag, run.state.in_(ACTIVE))
    return min([*ended, *active], key=lambda one: one.id, default=None)
