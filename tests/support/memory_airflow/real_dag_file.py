"""The start of every DAG file that `dag_file` writes. Only a real Airflow runs it."""

import os
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

from airflow import DAG
from airflow.exceptions import AirflowSkipException
from airflow.models.param import Param
from airflow.operators.empty import EmptyOperator
from airflow.operators.python import PythonOperator


def run_try(tries, ti, dag_run, ds=None):
    plan = tries[min(ti.try_number, len(tries)) - 1]
    for line in plan["log"].splitlines():
        print(line)
    gate, give_up = Path(os.environ["AIRFLOW_HOME"], "gates", ti.run_id), time.monotonic() + 240
    while plan["waits"] and not gate.exists() and time.monotonic() < give_up:
        time.sleep(0.1)
    for key, value in plan["xcoms"].items():
        ti.xcom_push(key=key, value=value)
    is_spared = dag_run.conf.get(plan["unless"]) or (plan["on"] and ds not in plan["on"])
    if plan["state"] == "failed" and not is_spared:
        raise ValueError(plan["error"])
    if plan["state"] == "skipped":
        raise AirflowSkipException


def as_params(declared):
    return {name: Param(**arguments) for name, arguments in declared.items()}


def question_operator(subject, body, options, params, **common):
    from airflow.providers.standard.operators.hitl import ApprovalOperator, HITLOperator

    common |= {"subject": subject, "body": body, "params": as_params(params)}
    return HITLOperator(options=options, **common) if options else ApprovalOperator(**common)


def operator(task):
    common = {
        "task_id": task["task_id"],
        "trigger_rule": task["rule"],
        "depends_on_past": task["depends_on_past"],
        "pool": task["pool"],
        "retries": task["retries"],
        "retry_delay": timedelta(seconds=task["retry_seconds"]),
    }
    if task["copies"]:
        partial = PythonOperator.partial(python_callable=run_try, **common)
        return partial.expand(op_args=[[list(tries)] for tries in task["copies"]])
    if not task["tries"]:
        return EmptyOperator(**common)
    if question := task["tries"][0]["question"]:
        return question_operator(**question, **common)
    return PythonOperator(python_callable=run_try, op_args=[list(task["tries"])], **common)


def build(dag_id, tasks, params, paused, tags, owner, start, **options):
    with DAG(
        dag_id,
        start_date=datetime.fromisoformat(start).replace(tzinfo=UTC),
        params=as_params(params),
        is_paused_upon_creation=paused,
        tags=list(tags),
        default_args={"owner": owner},
        **options,
    ) as dag:
        made = {task["task_id"]: operator(task) for task in tasks}
        for task in tasks:
            if task["is_setup"]:
                made[task["task_id"]].as_setup()
            if task["is_teardown"]:
                made[task["task_id"]].as_teardown()
            made[task["task_id"]].set_upstream([made[task_id] for task_id in task["after"]])
    globals()[dag_id] = dag
