"""Loads one day of orders, for trying days and ranges. The demo gives it a history with a gap."""

from datetime import UTC, date, datetime

try:
    from airflow.sdk import DAG, Param, task
except ImportError:  # Airflow 2
    from airflow import DAG
    from airflow.decorators import task
    from airflow.models.param import Param

with DAG(
    "daily_orders",
    description="Loads each day's orders. Try /trigger daily_orders for last week.",
    schedule="@daily",
    start_date=datetime(2025, 1, 1, tzinfo=UTC),
    catchup=False,
    is_paused_upon_creation=True,
    params={"region": Param("all", enum=["all", "AMER", "APAC", "EMEA"], title="Region")},
    tags=["demo", "sales"],
    default_args={"owner": "finance"},
):

    @task
    def load_orders(ds=None, params=None, ti=None):
        is_three_days_ago = (datetime.now(UTC).date() - date.fromisoformat(ds)).days == 3
        if is_three_days_ago and ti.try_number == 1:
            raise FileNotFoundError(f"orders_{ds}.csv has not arrived.")
        print(f"Loaded the orders of {ds} for region {params['region']}.")

    load_orders()
