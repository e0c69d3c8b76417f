"""DAGs for the tests that drive the whole bot. Test files run side by side, so each has its own."""

import time
from datetime import UTC, datetime
from pathlib import Path

from airflow import DAG
from airflow.decorators import task
from airflow.models.param import Param
from airflow.operators.empty import EmptyOperator

# A paused DAG's runs stay queued and cost nothing, until a test marks them.
HELD = {
    "main": 1,
    "why": 1,
    "crash": 1,
    "slack": 1,
    "airflow": 1,
    "store": 1,
    "status": 2,
    "watch": 3,
    "approval": 1,
    "access": 2,
    "sites": 1,
    "soak": 1,
    "buttons": 1,
    "endings": 1,
    "secret": 1,
    "socket": 1,
}
for group, number in HELD.items():
    for index in range(number):
        with DAG(
            f"held_{group}" if number == 1 else f"held_{group}_{index}",
            schedule=None,
            is_paused_upon_creation=True,
            tags=[f"{group}-{'odd' if index % 2 else 'even'}"],
            default_args={"owner": f"{group}-team"},
            params={"label": "none", "pin": Param("", type="string", format="password")},
        ):
            EmptyOperator(task_id="only")


@task
def wait_at_gate(params=None):
    """Runs until a test writes the file that `gate` names, and fails if that says so."""
    gate = Path(params["gate"])
    for _ in range(2400):
        if gate.exists():
            break
        time.sleep(0.1)
    if gate.read_text() == "fail":
        raise OSError("the gate is shut")


GATED = {"gated": 16, "gated_one_at_a_time": 1, "gated_and_watched": 16, "gated_and_cancelled": 16}
for name, limit in GATED.items():
    with DAG(name, schedule=None, params={"gate": ""}, max_active_runs=limit):
        EmptyOperator(task_id="first") >> wait_at_gate() >> EmptyOperator(task_id="last")

with DAG("bot_quick", schedule=None, start_date=datetime(2024, 1, 1, tzinfo=UTC), params={"region": "a b"}):
    EmptyOperator(task_id="only")

with DAG("bot_starved", schedule=None):

    @task(pool="bot_pool")
    def starve():
        pass

    starve()
