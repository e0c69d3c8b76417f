"""No action gets past a task's question, unless its person could have answered it."""

import pytest

from tests.support.airflow_client import run_path
from tests.support.bot import run_id_on, trigger
from tests.support.tasks import preview

pytestmark = pytest.mark.every_release
SOURCE = """
from pathlib import Path

from airflow.providers.standard.operators.hitl import ApprovalOperator
from airflow.sdk import DAG, task


class TeamApproval(ApprovalOperator):
    pass


@task.sensor(mode="reschedule", poke_interval=600)
def wait():
    return False


@task
def check(ti=None):
    if ti.try_number == 1:
        raise ValueError("first try")


def pay():
    return task(task_id="pay", trigger_rule="none_failed")(lambda: None)()


with DAG("gates_open", schedule=None):
    ApprovalOperator(task_id="ask", subject="Pay?") >> pay()

with DAG("gates_later", schedule=None):
    wait() >> TeamApproval(task_id="ask", subject="Pay?") >> pay()

with DAG("gates_rejected", schedule=None):
    ask = ApprovalOperator(task_id="ask", subject="Pay?", ignore_downstream_trigger_rules=True)
    [ask >> task(task_id="prepare")(lambda: None)(), check()] >> pay()
"""


@pytest.fixture
def dags(airflow3):
    airflow3.add_dags("gates", SOURCE)
    yield
    airflow3.remove_dags("gates")


def try_to(person, card, task, action):
    return preview(person, card, task, action, "In a hurry")


def refused(person, card, task, action, why):
    try_to(person, card, task, action).wait_text(why).close(whole_stack=True)


def states(airflow, dag_id, card):
    listed = airflow.api("GET", f"{run_path(dag_id, run_id_on(card))}/taskInstances")["task_instances"]
    return {task["task_id"]: task["state"] for task in listed}


def test_nobody_gets_past_a_question_without_the_right_to_answer_it(bot3, airflow3, dags, jane, ada):
    waiting, later, rejected = (trigger(jane, f"gates_{name}") for name in ("open", "later", "rejected"))
    waiting.wait_reply("is waiting for an answer", timeout=150)
    for action in ("Mark as success", "Skip"):
        refused(jane, waiting, "ask", action, "only someone who could answer it")
    refused(jane, waiting, "pay", "Mark as success", "comes after ask, whose question has no answer yet")
    assert bot3.sql("SELECT 1 FROM audit WHERE action = 'change task' AND result = 'refused'")
    later.wait_text("wait")
    refused(ada, later, "ask", "Mark as success", "only once it has asked")
    refused(jane, later, "wait", "Skip", "would skip the question of ask, and let pay run")

    ada.click(rejected.wait_reply("is waiting for an answer", timeout=150), "Reject")
    rejected.wait_reply(["Task check failed", "Rejected by ada.ops"], timeout=150)
    for task, action in [("pay", "Run it again"), ("prepare", "Mark as success")]:
        refused(ada, rejected, task, action, "whose question was rejected")
    jane.click(rejected, "Retry")
    rejected.wait_reply("🚫 gates_rejected was rejected by ada.ops", timeout=150)
    assert states(airflow3, "gates_rejected", rejected) == {
        "ask": "success",
        "prepare": "skipped",
        "check": "success",
        "pay": "skipped",
    }

    form = try_to(ada, waiting, "ask", "Mark as success").wait_text("Reason: In a hurry")
    form.submit()
    waiting.wait_reply("ask was marked as a success by", timeout=150)
    assert states(airflow3, "gates_open", waiting) == {"ask": "success", "pay": "success"}
    jane.click(later, "Cancel")
    later.wait_text("Cancelled")
