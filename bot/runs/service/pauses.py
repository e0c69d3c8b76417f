"""The one place that finds out why a DAG is paused, for statuses, digests and alerts about late DAGs."""

from contextlib import suppress

from bot.airflow.errors import Forbidden, NotFound, Rejected
from bot.features.maintenance import rules as maintenance_rules
from bot.features.maintenance import store as maintenance_store
from bot.kernel.database import audit
from bot.kernel.engine import Engine
from bot.kernel.model.dags import DagRef, Pause
from bot.runs.rules import pauses


def pause_of(engine: Engine, dag: DagRef) -> Pause:
    """Of a DAG that is paused. It asks Airflow one question."""
    last = None
    with suppress(Forbidden, NotFound, Rejected):
        last = engine.environment(dag.airflow).api.history.last_pause_change(dag.dag_id)
    with engine.db.read() as db:
        holding = [
            maintenance_store.rows.one(db, hold.maintenance_pk)
            for hold in maintenance_store.holds_on(db, dag)
            if not (last and maintenance_rules.in_log(hold, [last]))
        ]
        if holding:
            return pauses.from_slack(holding)
        return pauses.from_log(last, audit.who_paused(db, dag, last.at) if last else "")
