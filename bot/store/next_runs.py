"""Who is to be pinged when a DAG's next run ends, while that run does not exist yet."""

from datetime import datetime

from sqlalchemy import Connection

from bot.core.model.chains import NextRunFollower
from bot.core.model.dags import DagRef
from bot.core.model.runs import ACTIVE, ENDED
from bot.core.model.tracking import TrackedRun
from bot.store import runs, tables
from bot.store.records import Records

rows = Records(tables.next_run_followers, NextRunFollower)
c = tables.next_run_followers.c


def add(db: Connection, dag: DagRef, user_id: str, channel: str | None, since: datetime) -> None:
    if not rows.count(db, c.airflow == dag.airflow, c.dag_id == dag.dag_id, c.user_id == user_id):
        rows.add(db, **dag._asdict(), user_id=user_id, channel=channel, since=since)


def followers(db: Connection, airflow: str) -> list[NextRunFollower]:
    return rows.where(db, c.airflow == airflow)


def has_followers(db: Connection, airflow: str) -> bool:
    return rows.first(db, c.airflow == airflow) is not None


def next_run(db: Connection, follower: NextRunFollower) -> TrackedRun | None:
    run = tables.runs.c
    of_dag = (run.airflow == follower.airflow, run.dag_id == follower.dag_id)
    ended = runs.rows.where(db, *of_dag, run.state.in_(ENDED), run.ended_at >= follower.since)
    active = runs.rows.where(db, *of_dag, run.state.in_(ACTIVE))
    return min([*ended, *active], key=lambda one: one.id, default=None)


def take(db: Connection, follower: NextRunFollower) -> bool:
    """False if another replica has."""
    return db.execute(tables.next_run_followers.delete().where(c.id == follower.id)).rowcount == 1
