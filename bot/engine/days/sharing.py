"""Shares a DAG's `max_active_runs` between a range and the DAG's own schedule, which goes first."""

from bot.core.days.ranges import Range, share_of
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.environment import Environment
from bot.store import ranges

# The store may not have heard of the DAG's newest runs yet.
SPARE_PLACES = 3


def room_for(engine: Engine, env: Environment, range_: Range, wanted: int) -> int:
    """How many of the runs that the range wants to start it may start now."""
    room, yields_since = wanted, None
    if wanted and _is_near_limit(engine, range_, wanted):
        # In this order, a run that the scheduler makes in between is counted twice instead of missed.
        dag, active = env.catalog.fetch(range_.dag_id), env.api.active_runs(range_.dag_id)
        # Airflow 3's backfills have a limit of their own.
        counted = [run for run in active if run.run_type != "backfill" or not env.api.backfills.are_native]
        room, yields_since = share_of(dag, len(counted), range_.yields_since, env.api.now())
    if yields_since != range_.yields_since:
        with engine.adding_work() as db:
            ranges.set_yielding(db, range_.id, yields_since)
    return min(room, wanted)


def _is_near_limit(engine: Engine, range_: Range, wanted: int) -> bool:
    """By what is stored, so that a DAG with room to spare costs Airflow no request."""
    if (dag := engine.known_dag(range_.dag)) is None:
        return True
    if not dag.schedule or dag.max_active_runs is None:
        return False
    with engine.db.read() as db:
        return ranges.active_run_count(db, range_.dag) + wanted + SPARE_PLACES > dag.max_active_runs
