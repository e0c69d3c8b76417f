"""DAGs that wait for each other in every way that Airflow offers."""

from contextlib import contextmanager
from uuid import uuid4

from tests.support.airflow_client import run_path, wait_for

HEADER = """
from datetime import datetime, timedelta

from airflow import __version__

if __version__ < "3":
    from airflow import DAG
    from airflow.datasets import Dataset as Asset, DatasetAlias as AssetAlias
    from airflow.decorators import task
    from airflow.operators.trigger_dagrun import TriggerDagRunOperator
    from airflow.sensors.external_task import ExternalTaskSensor
    from airflow.utils.task_group import TaskGroup
else:
    from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
    from airflow.providers.standard.sensors.external_task import ExternalTaskSensor
    from airflow.sdk import DAG, Asset, AssetAlias, TaskGroup, task


def dag(name, **options):
    options.setdefault("schedule", None)
    return DAG("PREFIX_" + name, start_date=datetime(2024, 1, 1), catchup=False, **options)


def sensor(task_id, target, **options):
    options.setdefault("poke_interval", 2)
    return ExternalTaskSensor(task_id=task_id, external_dag_id="PREFIX_" + target, **options)


@task
def work():
    pass


@task
def extract(ti=None):
    if ti.try_number == 1:
        raise ConnectionError("The replica is 9 hours behind.")


orders, customers, refunds = (Asset("PREFIX_" + name) for name in ("orders", "customers", "refunds"))

with dag("ingest"):
    extract()
    work.override(task_id="copy_customers", outlets=[customers])()
"""
# mart waits for an asset of clean, which waits with a sensor for ingest, which fails once.
CHAIN = """
with dag("clean"):
    sensor("wait_for_ingest", "ingest") >> work.override(task_id="publish", outlets=[orders])()

with dag("mart", schedule=[orders, customers]):
    work()
"""
SHAPES = """
with dag("sensors"):
    day = timedelta(days=1)
    sensor("poke", "ingest", external_task_id="extract", poke_interval=600)
    sensor("reschedule", "ingest", execution_delta=day, mode="reschedule", poke_interval=600)
    sensor("deferred", "ingest", execution_delta=2 * day, deferrable=True, poke_interval=600)
    sensor(
        "two_days",
        "ingest",
        external_task_ids=["copy_customers", "extract"],
        execution_date_fn=lambda date: [date, date - day],
        mode="reschedule",
        poke_interval=600,
    )
    sensor("gives_up", "ingest", failed_states=["failed"])

with dag("parent"):
    TriggerDagRunOperator(
        task_id="waits", trigger_dag_id="PREFIX_child", wait_for_completion=True, poke_interval=2
    )

with dag("child"):
    extract()

with dag("grouped"):
    work.override(task_id="load.stray")()
    with TaskGroup("load", prefix_group_id=False):
        work.override(task_id="copy")()

with dag("refunder"):

    @task(outlets=[AssetAlias("PREFIX_alias")])
    def through_alias(outlet_events=None):
        outlet_events[AssetAlias("PREFIX_alias")].add(refunds)

    through_alias()

with dag("either", schedule=customers & (orders | Asset("s3://PREFIX/feed.csv"))):
    work()

with dag("aliased", schedule=orders & AssetAlias("PREFIX_alias")):
    work()
"""


class Chain:
    """The DAGs of one file, by their short names: `chain.mart` is a DAG's ID."""

    def __init__(self, airflow, prefix):
        self.airflow, self.prefix = airflow, prefix

    def __getattr__(self, name):
        return f"{self.prefix}_{name}"

    def start(self, name, day):
        """A run for that day, such as "2026-12-29". Returns its ID."""
        body = {"dag_run_id": f"for_{day}", "logical_date": f"{day}T00:00:00+00:00"}
        return self.airflow.api("POST", f"/dags/{getattr(self, name)}/dagRuns", body)["dag_run_id"]

    def wait_task(self, name, run_id, task_id, state):
        path = f"{run_path(getattr(self, name), run_id)}/taskInstances/{task_id}"
        wait_for(lambda: self.airflow.request("GET", path).json().get("state") == state, f"{task_id} {state}")

    def wait_poked(self, name, run_id, task_id):
        """Until the sensor's log names the date that it awaits."""
        self.wait_task(name, run_id, task_id, "running")
        path = f"{run_path(getattr(self, name), run_id)}/taskInstances/{task_id}/logs/1"
        wait_for(lambda: "Poking for" in self.airflow.request("GET", path).text, f"{task_id} to poke")


@contextmanager
def loaded(airflow, *sources):
    prefix = f"c{uuid4().hex[:5]}"
    dag_ids = airflow.add_dags(prefix, "".join([HEADER, *sources]).replace("PREFIX", prefix))
    try:
        yield Chain(airflow, prefix)
    finally:
        for dag_id in dag_ids:
            runs = airflow.api("GET", f"/dags/{dag_id}/dagRuns", params={"state": ["queued", "running"]})
            for run in runs["dag_runs"]:
                airflow.request("PATCH", run_path(dag_id, run["dag_run_id"]), {"state": "failed"})
        airflow.remove_dags(prefix)
