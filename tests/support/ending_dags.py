"""DAGs that end in every way. Their tasks really run, and wait or fail only the first time."""

import re
from functools import partial

import psutil

from tests.support.airflow_client import wait_for

SOURCE = """
import os
import time
from datetime import datetime, timedelta
from pathlib import Path

from airflow import __version__

if __version__ < "3":
    from airflow import DAG
    from airflow.decorators import task, task_group
    from airflow.operators.python import get_current_context

    FAIL_FAST = {"fail_stop": True}
else:
    from airflow.sdk import DAG, get_current_context, task, task_group

    FAIL_FAST = {"fail_fast": True}


def dag(name, **options):
    return DAG("PREFIX_" + name, **{"schedule": None, "start_date": datetime(2024, 1, 1), **options})


def record():
    \"\"\"Notes the task's process in a file, and returns whether this is the first.\"\"\"
    ti = get_current_context()["ti"]
    label = ti.task_id + (f"[{ti.map_index}]" if ti.map_index >= 0 else "")
    path = Path("FOLDER", ti.dag_id, ti.run_id, label)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.write(f"{os.getpid()} ")
    return len(path.read_text().split()) == 1


def step(name, **options):
    return task(task_id=name, **options)(lambda: record())()


def sleeper(name="sleep"):
    return task(task_id=name)(lambda: time.sleep(300 if record() else 0))()


def fail():
    if record():
        raise ValueError("first try")


def failing(name="fail", **options):
    return task(task_id=name, **options)(fail)()


def gives_up(name="sensor"):
    sensor = task.sensor(task_id=name, soft_fail=True, timeout=0, poke_interval=0, retries=1)
    return sensor(lambda: record() and False)()


def waits(name="wait"):
    return task.sensor(task_id=name, mode="reschedule", poke_interval=300)(lambda: not record())()


with dag("plain"):
    step("only")

with dag("sleeps"):
    step("first") >> sleeper() >> step("last")

with dag("teardown"):
    setup = step("setup")
    setup >> sleeper() >> step("last") >> step("teardown").as_teardown(setups=setup)

with dag("soft_fail"):
    gives_up() >> step("last")

with dag("all_done"):
    failing() >> step("report", trigger_rule="all_done")

with dag("timeout", dagrun_timeout=timedelta(seconds=40)):
    [sleeper(), waits()] >> step("last")

with dag("fail_fast", **FAIL_FAST):
    step("first") >> task(task_id="fail")(lambda: time.sleep(3) or fail())() >> step("after")
    sleeper() >> step("last")

with dag("branch"):
    choose = task.branch(task_id="choose")(lambda: record() and "sleep")()
    chosen, other = sleeper(), step("other")
    choose >> [chosen, other]
    after_other = other >> step("after_other")
    [chosen, after_other] >> step("join", trigger_rule="none_failed_min_one_success")
    stop = task.short_circuit(task_id="stop")(lambda: record() and False)()
    stop >> step("stopped") >> step("also_stopped", trigger_rule="all_done")
    gives_up() >> step("after_sensor")

with dag("awaits_retry"):
    failing(retries=1, retry_delay=timedelta(hours=1))

with dag("mapped"):

    @task_group
    def each(number):
        @task
        def load(number):
            if record() and number == 1:
                raise ValueError("first try")

        load(number) >> step("check")

    each.expand(number=[0, 1])

with dag("mapped_timeout", dagrun_timeout=timedelta(seconds=40)):
    task(task_id="part")(lambda number: time.sleep(300 * number if record() else 0)).expand(number=[0, 1])

with dag("empty_map"):
    task(task_id="part")(lambda number: record()).expand(number=task(task_id="none")(lambda: [])())

with dag("daily", schedule="@daily", is_paused_upon_creation=True):
    step("only")

with dag("parked", is_paused_upon_creation=True):
    setup = step("setup")
    setup >> step("work") >> step("teardown").as_teardown(setups=setup)
"""


def load(airflow, prefix):
    """Adds the DAGs, with IDs that start with the prefix."""
    airflow.add_dags(prefix, SOURCE.replace("PREFIX", prefix).replace("FOLDER", str(airflow.outputs)))
    # The DAGs of one file appear one by one.
    for name in re.findall(r'with dag\("(\w+)"', SOURCE):
        wait_for(partial(_is_loaded, airflow, f"{prefix}_{name}"), f"{name} to be loaded")


def _is_loaded(airflow, dag_id):
    return airflow.request("GET", f"/dags/{dag_id}/details").ok


def _processes(airflow, dag_id, run_id):
    return {path.name: path.read_text().split() for path in (airflow.outputs / dag_id / run_id).glob("*")}


def executions(airflow, dag_id, run_id):
    """How often each task's code has started."""
    return {label: len(pids) for label, pids in _processes(airflow, dag_id, run_id).items()}


def wait_executed(airflow, dag_id, run_id, label):
    wait_for(lambda: executions(airflow, dag_id, run_id).get(label), f"{label} of {dag_id} to start")


def wait_stopped(airflow, dag_id, run_id):
    """A task goes on for some seconds after its run has ended."""
    pids = [int(pid) for pids in _processes(airflow, dag_id, run_id).values() for pid in pids]
    wait_for(lambda: not any(map(psutil.pid_exists, pids)), f"the tasks of {dag_id} to stop")
