"""The DAGs that the recorded database knows. A paused DAG's runs stay queued until something marks them."""

from datetime import UTC, datetime

from airflow import DAG
from airflow.operators.empty import EmptyOperator

PAUSED = "cards cards_guarded failing failing_guarded owned days reruns reruns_guarded backfilled"

for name in [*PAUSED.split(), "held", "booked", "booked_guarded"]:
    with DAG(
        f"recorded_{name}",
        schedule="@daily" if name == "backfilled" else None,
        start_date=datetime(2025, 1, 1, tzinfo=UTC),
        catchup=False,
        is_paused_upon_creation=name in PAUSED.split(),
        params={"label": "none"},
    ):
        EmptyOperator(task_id="only")
