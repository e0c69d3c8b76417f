"""DAGs for the tests of the Airflow adapter. Empty tasks cost the test machine nothing."""

import time
from datetime import UTC, datetime, timedelta

from airflow import DAG
from airflow.decorators import task
from airflow.models.param import Param
from airflow.operators.empty import EmptyOperator
from airflow.utils.task_group import TaskGroup

with DAG(
    "adapter_described",
    description="Sales of the day, by région",
    schedule="30 6 * * *",
    start_date=datetime(2024, 1, 1, tzinfo=UTC),
    catchup=False,
    tags=["sales", "daily"],
    default_args={"owner": "finance"},
    max_active_runs=2,
    dagrun_timeout=timedelta(hours=2),
    is_paused_upon_creation=True,
    params={"region": Param("APAC", enum=["APAC", "EMEA"], description="Where"), "limit": 10},
):
    with TaskGroup("load") as load:
        EmptyOperator(task_id="orders")
        EmptyOperator(task_id="refunds")
    EmptyOperator(task_id="start") >> load

# Test files run side by side, so one that deletes runs has a DAG of its own.
for name in ("paused", "feed", "doctor"):
    with DAG(
        f"adapter_{name}",
        schedule=None,
        is_paused_upon_creation=True,
        params={"rows": Param(1, type="integer"), "api_token": Param("", type="string", maxLength=8)},
    ):
        EmptyOperator(task_id="only")

with DAG("adapter_quick", schedule=None):
    EmptyOperator(task_id="only")

with DAG("adapter_retry", schedule=None):

    @task
    def flaky(number, ti=None):
        if number == 1 and ti.try_number == 1:
            raise ValueError("only the first time")

    flaky_tasks = flaky.expand(number=[0, 1])
    flaky_tasks >> EmptyOperator(task_id="blocked")
    flaky_tasks >> EmptyOperator(task_id="tidy_up", trigger_rule="all_done")
    EmptyOperator(task_id="aside")

with DAG("adapter_cancel", schedule=None):

    @task
    def linger(ti=None):
        if ti.try_number == 1:
            time.sleep(240)

    EmptyOperator(task_id="first") >> linger() >> EmptyOperator(task_id="last")

with DAG("adapter_starved", schedule=None):

    @task(pool="adapter_pool")
    def starve():
        pass

    starve() >> EmptyOperator(task_id="last")

with DAG("adapter_outputs", schedule=None):

    @task
    def publish(value, ti=None):
        print("naïve ☃ line")
        ti.xcom_push(key="output_url", value=value)
        ti.xcom_push(key="output_url_of_another_kind", value="https://example.com/not-this")

    publish.override(task_id="one")("s3://bucket/report.csv")
    publish.expand(value=[["gs://bucket/a", "gs://bucket/b"], {"Report": "https://example.com/r"}])

with DAG("adapter_wide", schedule=None, is_paused_upon_creation=True):
    for number in range(120):
        EmptyOperator(task_id=f"task_{number:03}")
