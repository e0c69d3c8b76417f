"""A cause goes to everyone who may view the sensor's DAG, so it names no other DAG."""

import pytest

from bot.features.causes.rules.logs import read_log
from bot.kernel.facts import known
from bot.kernel.model.runs import Task

AT = "[2027-01-02T10:00:00.000+0000] {taskinstance.py:3313}"
TIMEOUT = "AirflowSensorTimeout: Sensor has timed out; run duration of 61.0 seconds exceeds the timeout"


def cause(poke, error):
    lines = [
        f"{AT} INFO - Poking for {poke} on 2027-01-02T00:00:00+00:00 ... ",
        f"{AT} ERROR - Task failed with exception",
        "Traceback (most recent call last):",
        '  File "a.py", line 1, in f',
        f"airflow.exceptions.{error}",
    ]
    return known(read_log(lines, Task(task_id="wait", state="failed", try_number=1), [])).cause


@pytest.mark.parametrize(
    "poke", ["tasks ['deal'] in dag merger", "task_group 'deal' in dag 'merger'", "DAG 'merger'"]
)
def test_a_timeout_does_not_name_the_other_dag(poke):
    assert "timed out" in cause(poke, TIMEOUT)
    assert "merger" not in cause(poke, TIMEOUT)


def test_another_sensor_still_says_what_it_waited_for():
    assert "orders.csv" in cause("file orders.csv", TIMEOUT)


@pytest.mark.parametrize(
    ("error", "fate"),
    [
        ("AirflowException: Some of the external tasks ['deal'] in DAG merger failed.", "failed"),
        ("ExternalTaskGroupFailedError: The external task_group 'deal' in DAG 'merger' failed.", "failed"),
        ("ExternalDagNotFoundError: The external DAG merger does not exist.", "does not exist"),
    ],
)
def test_an_error_does_not_name_the_other_dag(error, fate):
    assert cause("DAG 'merger'", error) == f"The DAG or task that the sensor waited for {fate}."
