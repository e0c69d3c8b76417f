"""Three DAGs that make one table, for tracing a late table to its cause.

mart waits for an asset of orders_clean, which waits with a sensor for orders_ingest, which fails once.
"""

from datetime import UTC, datetime

try:
    from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
    from airflow.sdk import DAG, Asset, ObjectStoragePath, task
except ImportError:  # Airflow 2
    from airflow import DAG
    from airflow.datasets import Dataset as Asset
    from airflow.decorators import task
    from airflow.io.path import ObjectStoragePath
    from airflow.sensors.external_task import ExternalTaskSensor

customers, orders = Asset("customers"), Asset("orders")
COMMON = {
    "start_date": datetime(2025, 1, 1, tzinfo=UTC),
    "catchup": False,
    "is_paused_upon_creation": True,
    "tags": ["demo", "warehouse"],
    "default_args": {"owner": "data-platform"},
}

with DAG("orders_ingest", description="Copies the shop's day from its replica.", schedule="@daily", **COMMON):

    @task(outlets=[customers])
    def copy_customers():
        print("Copied 412 customers.")

    @task
    def copy_orders(ti=None):
        if ti.try_number == 1:
            raise RuntimeError("The replica is 9 hours behind.")
        print("Copied 3,611 orders.")

    copy_customers() >> copy_orders()

with DAG("orders_clean", description="Removes test orders and duplicates.", schedule="@daily", **COMMON):

    @task(outlets=[orders])
    def clean():
        print("Kept 3,580 orders.")

    ExternalTaskSensor(task_id="wait_for_ingest", external_dag_id="orders_ingest", poke_interval=5) >> clean()

with DAG(
    "mart",
    description="The table of orders by customer. Late? Try /dag-status mart.",
    schedule=[customers, orders],
    **COMMON,
):

    @task
    def build_table(output_url):
        folder = ObjectStoragePath(output_url)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "orders_by_customer.csv").write_bytes(b"customer,orders\nAcme,2410\nGlobex,1170\n")

    build_table("{{ var.value.output_root }}/runs/{{ dag.dag_id }}/{{ run_id }}")
