"""Gives the demo a past: a daily DAG with a gap among its days, and a table that is late."""

from datetime import timedelta
from urllib.parse import quote

from bot.demo.airflow_server import AirflowServer
from bot.demo.processes import wait_until_ready
from bot.kernel import clock
from bot.kernel.times.dates import midnight

DAG_ID = "daily_orders"
DAYS = 12
# Counted from the oldest day.
GAP = slice(3, 6)
# The last first: a paused DAG misses its assets' updates.
CHAIN = ("mart", "orders_clean", "orders_ingest")


def give_history(airflow: AirflowServer) -> None:
    """The DAG starts paused, so the gap is made before any day has run."""
    today = midnight(clock.now().date())
    first, last = ((today - timedelta(days)).isoformat() for days in (DAYS, 1))
    backfill = {"dag_id": DAG_ID, "from_date": first, "to_date": last, "max_active_runs": 3}
    # On SQLite, Airflow answers 503 whenever the scheduler writes at the same moment.
    wait_until_ready(lambda: bool(airflow.api("/backfills", backfill)), airflow.children)
    runs = airflow.api(f"/dags/{DAG_ID}/dagRuns?order_by=logical_date")["dag_runs"]
    for run in runs[GAP]:
        airflow.api(f"/dags/{DAG_ID}/dagRuns/{quote(run['dag_run_id'])}", method="DELETE")
    airflow.api(f"/dags/{DAG_ID}", {"is_paused": False}, "PATCH")


def start_chain(airflow: AirflowServer) -> None:
    """Its root fails, which leaves the other two waiting."""
    for dag_id in CHAIN:
        airflow.api(f"/dags/{dag_id}", {"is_paused": False}, "PATCH")
