"""The one place that finds out why a DAG is paused, for statuses, digests and alerts about late DAGs."""

from contextlib import suppress

from bot.airflow.errors import Forbidden, NotFound, Rejected
from bot.core.diagnosis import pauses
from bot.core.maintenance import changes
from bot.core.model.dags import DagRef
from bot.core.model.pauses import Pause
from bot.engine.runtime.engine import Engine
from bot.store import audit, maintenance


def pause_of(engine: Engine, dag: DagRef) -> Pause:
    """Of a DAG that is paused. It asks Airflow one question."""
    last = None
    with suppress(Forbidden, NotFound, Rejected):
        last = engine.environment(dag.airflow).api.history.last_pause_change(dag.dag_id)
    with engine.db.read() as db:
        holding = [
            maintenance.rows.one(db, hold.maintenance_pk)
            for hold in maintenance.holds_on(db, dag)
            if not (last and changes.in_log(hold, [last]))
        ]
        if holding:
            return pauses.from_slack(holding)
        return pauses.from_log(last, audit.who_paused(db, dag, last.at) if last else "")
