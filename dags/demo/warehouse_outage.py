"""An outage to switch on and off: six DAGs that fail while the warehouse is down."""

from datetime import UTC, datetime

try:
    from airflow.sdk import DAG, Asset, Param, Variable, task
except ImportError:  # Airflow 2
    from airflow import DAG
    from airflow.datasets import Dataset as Asset
    from airflow.decorators import task
    from airflow.models import Param, Variable

WENT_DOWN = Asset("demo_warehouse_went_down")
LOADS = ("sales", "stock", "rates", "returns", "visits", "payments")
# Each library words the same fault in its own way.
ERRORS = (
    'connection to server at "db7.internal", port 5432 failed: Connection refused',
    "dial tcp db7.internal:5432: connect: connection refused",
)

with DAG(
    "warehouse_outage",
    description="Takes the warehouse down, which fails six DAGs, or brings it back up.",
    schedule=None,
    tags=["demo"],
    params={"warehouse": Param("down", enum=["down", "up"], title="The warehouse is")},
):

    @task.short_circuit
    def switch(params=None):
        Variable.set("warehouse_state", params["warehouse"])
        return params["warehouse"] == "down"

    @task(outlets=[WENT_DOWN])
    def start_loads():
        print("The six loads start now.")

    switch() >> start_loads()

for number, name in enumerate(LOADS):
    with DAG(
        f"load_{name}",
        description=f"Loads {name} into the warehouse.",
        schedule=[WENT_DOWN],
        start_date=datetime(2025, 1, 1, tzinfo=UTC),
        catchup=False,
        tags=["warehouse"],
    ):

        @task
        def load(error, state):
            if state == "down":
                raise ConnectionError(error)

        load(ERRORS[number % len(ERRORS)], "{{ var.value.get('warehouse_state', 'up') }}")
