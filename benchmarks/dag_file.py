"""The DAGs that Airflow parses. Its other DAGs are copies of `bench_held_0` in the database."""

import os
import time
from datetime import UTC, datetime
from importlib import import_module

import airflow.providers
from airflow import DAG
from airflow.decorators import task
from airflow.models.param import Param
from airflow.operators.empty import EmptyOperator

# Slack's provider is installed after Airflow has started, and so after it has looked for providers.
airflow.providers.__path__.append(f"{os.environ['AIRFLOW_HOME']}/config/airflow/providers")
SlackNotifier = import_module("airflow.providers.slack.notifications.slack").SlackNotifier

# A paused DAG's runs stay queued until the benchmark ends them.
for index in range(20):
    with DAG(f"bench_held_{index}", schedule=None, is_paused_upon_creation=True, params={"label": "none"}):
        EmptyOperator(task_id="only")

for dag_id in ("bench_form", *(f"bench_form_{index}" for index in range(40))):
    with DAG(
        dag_id,
        schedule=None,
        description="A form of eight fields, whose runs end at once.",
        params={
            "label": Param("none", type="string", maxLength=80),
            "region": Param("EMEA", enum=["EMEA", "APAC", "AMER"]),
            "day": Param("2026-01-31", type="string", format="date"),
            "rows": Param(1000, type="integer", minimum=1),
            "threshold": Param(0.5, type="number", minimum=0, maximum=1),
            "dry_run": Param(False, type="boolean"),
            "tables": Param(["orders", "refunds"], type="array"),
            "comment": Param(None, type=["null", "string"], description="Goes into the report."),
        },
    ):
        EmptyOperator(task_id="only")

notifier = SlackNotifier(slack_conn_id="sandbox", channel="#notifier", text="{{ run_id }} succeeded")


@task
def work(params: dict[str, float] | None = None) -> None:
    time.sleep(params["seconds"] if params else 0)


with DAG("bench_timed", schedule=None, params={"seconds": 1.0}, on_success_callback=notifier):
    work()


@task
def check() -> None:
    raise ValueError("row 3 has no region")


for dag_id in ("bench_failing", *(f"bench_failing_{index}" for index in range(5))):
    with DAG(dag_id, schedule=None, params={"label": "none"}):
        EmptyOperator(task_id="load") >> check() >> EmptyOperator(task_id="publish")

DAILY = {"schedule": "@daily", "start_date": datetime(2020, 1, 1, tzinfo=UTC), "catchup": False}
for index in range(5):
    with DAG(f"bench_daily_{index}", params={"label": "none"}, is_paused_upon_creation=True, **DAILY):
        EmptyOperator(task_id="only")

with DAG("bench_backfill", params={"seconds": 10.0}, is_paused_upon_creation=True, **DAILY):
    work()
