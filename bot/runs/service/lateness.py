"""Gathers what `rules.lateness` needs from the store, for one DAG or for thousands."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from bot.kernel import clock
from bot.kernel.database import runs
from bot.kernel.engine import Engine
from bot.kernel.model.dags import Dag, DagRef
from bot.kernel.model.runs import State
from bot.kernel.model.tracking import RunTimes
from bot.runs.rules import Late, lateness, next_due

# For more DAGs than this, reading every DAG's times at once is quicker.
MAX_READ_SINGLY = 25


class MissedDeadlines(NamedTuple):
    """Deadlines belong to subscriptions, so the feature that has those lists this in `Feature.extensions`."""

    # Gets an Airflow's name and the reader's user ID, which is empty for a channel. Answers by DAG ID.
    find: Callable[[Connection, str, str], Mapping[str, Late]]


def late_dags(engine: Engine, dags: Sequence[Dag], user_id: str = "") -> dict[DagRef, Late]:
    found = {}
    with engine.db.read() as db:
        for airflow in {dag.airflow for dag in dags}:
            here, missed = [dag for dag in dags if dag.airflow == airflow], dict[str, Late]()
            for deadlines in engine.extensions(MissedDeadlines):
                missed |= deadlines.find(db, airflow, user_id)
            busy = {run.dag_id for run in runs.active(db, airflow) if run.state == State.RUNNING}
            for dag, times in zip(here, _times(db, airflow, here), strict=True):
                if late := lateness(
                    _with_next_run(dag, times, busy), times, missed.get(dag.dag_id), clock.now()
                ):
                    found[dag.ref] = late
    return found


def _times(db: Connection, airflow: str, dags: Sequence[Dag]) -> list[RunTimes]:
    if len(dags) <= MAX_READ_SINGLY:
        return [runs.times(db, dag.ref) for dag in dags]
    started, queued = runs.scheduled_starts(db, airflow), runs.queued_dues(db, airflow)
    return [RunTimes(started.get(dag.dag_id), queued.get(dag.dag_id)) for dag in dags]


def _with_next_run(dag: Dag, times: RunTimes, busy: Collection[str]) -> Dag:
    """At `max_active_runs`, Airflow 2 goes on naming the run that it has made."""
    if times.started and times.started == dag.next_run_at and dag.dag_id in busy:
        return dag._replace(next_run_at=next_due(dag.timetable, (times.started,)))
    return dag
