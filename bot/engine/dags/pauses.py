"""The one place that finds out why a DAG is paused, for digests and for alerts about late DAGs."""

from contextlib import suppress

from bot.airflow.errors import Forbidden, NotFound, Rejected
from bot.core.diagnosis.pauses import who_paused
from bot.core.model.dags import DagRef
from bot.core.model.pauses import Pause
from bot.engine.runtime.engine import Engine
from bot.store import audit


def pause_of(engine: Engine, dag: DagRef) -> Pause:
    """Of a DAG that is paused. It asks Airflow one question."""
    in_airflow = None
    with suppress(Forbidden, NotFound, Rejected):
        in_airflow = engine.environment(dag.airflow).api.history.last_pause_change(dag.dag_id)
    with engine.db.read() as db:
        return who_paused(audit.last_pause_change(db, dag), in_airflow)
