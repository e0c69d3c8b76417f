"""Tasks…: what the preview says is what then happens in a real Airflow."""

import pytest

from tests.support.airflow_client import run_path
from tests.support.bot import run_id_on, trigger
from tests.support.waiting import wait_for

pytestmark = pytest.mark.every_release
SOURCE = """
from datetime import datetime, timedelta
from pathlib import Path

from airflow import __version__

if __version__ < "3":
    from airflow import DAG
    from airflow.decorators import task
else:
    from airflow.sdk import DAG, task


def fail_once(ti=None):
    seen = Path("FOLDER", f"{ti.run_id}{ti.task_id}{ti.map_index}")
    if not seen.exists() and ti.map_index != 0:
        seen.touch()
        raise ValueError("first try")


def dag(name):
    return DAG(name, schedule=None, start_date=datetime(2024, 1, 1), params={"n": 0})


with dag("one_task_line"):
    load = task(task_id="load")(fail_once)()
    load >> task(task_id="publish")(lambda: None)()

with dag("one_task_last"):
    task(task_id="check")(fail_once)()

with dag("one_task_waits"):
    task(task_id="fetch", retries=1, retry_delay=timedelta(hours=1))(fail_once)()

with dag("one_task_mapped"):
    parts = task(task_id="part")(lambda n, ti=None: fail_once(ti)).expand(n=[0, 1])
    parts >> task(task_id="merge")(lambda: None)()
"""
SECOND_PERSON = """
    [[rules]]
    who = "S0DATATEAM"
    allow = ["trigger", "operate", "approve"]

    [[rules]]
    who = "members"
    allow = ["trigger"]

    [[rules]]
    dags = ["one_task_last"]
    second_person = true
"""


@pytest.fixture(scope="module")
def dags(airflow, tmp_path_factory):
    airflow.add_dags("one_task", SOURCE.replace("FOLDER", str(tmp_path_factory.mktemp("tries"))))
    yield
    airflow.remove_dags("one_task")


def preview(person, card, task, action, reason=""):
    person.click(card, "Tasks…")
    form = person.modal("Action")
    form.choose("Task", task).choose("Action", action).fill("Reason", reason).submit()
    return form


def confirm(form, *expected):
    form.wait_text(list(expected))
    form.submit()
    form.wait_text("will say what came of it")
    form.close()


def tasks_of(airflow, dag_id, card):
    listed = airflow.api("GET", f"{run_path(dag_id, run_id_on(card))}/taskInstances")["task_instances"]
    return {(task["task_id"], task["map_index"]): task for task in listed}


def test_each_action_does_what_its_preview_says(start_bot, airflow, dags, jane, sam, ada):
    bot = start_bot(airflow, SECOND_PERSON)
    line, waits, mapped, last = (
        trigger(jane, f"one_task_{name}") for name in ("line", "waits", "mapped", "last")
    )
    ada.click(last, "Approve")
    for card in (line, mapped, last):
        card.wait_reply("failed", timeout=150)
    wait_for(lambda: tasks_of(airflow, "one_task_waits", waits)["fetch", -1]["state"] == "up_for_retry")

    sam.click(line, "Tasks…").wait_text("You need the “retry” right")
    form = preview(jane, line, "load", "Skip")
    assert "Say why" in str(form.errors)
    form.fill("Reason", "The source is empty <!here>").submit()
    confirm(form, "Skip load.", "Will be skipped: publish.")
    confirm(preview(jane, waits, "fetch", "Retry now"), "Will run again: fetch.")
    confirm(preview(jane, mapped, "part[1]", "Rerun it and what follows"), "Will run again: part[1], merge.")
    confirm(preview(jane, last, "check", "Mark as success", "Checked by eye"), "No other task")
    ada.click(last.wait_reply(["Approval needed", "Mark check as a success.", "Checked by eye"]), "Approve")

    record = line.wait_reply(["skipped load", "The source is empty"])
    assert not record.pings
    assert line.wait_reply(["load was skipped by"], timeout=150).pings
    last.wait_reply(["check was marked as a success by"], timeout=150)
    waits.wait_reply("succeeded", timeout=150)
    mapped.wait_reply("succeeded", timeout=150)
    bot.wait_idle()

    after = tasks_of(airflow, "one_task_line", line)
    assert [after[name, -1]["state"] for name in ("load", "publish")] == ["skipped", "skipped"]
    assert "Jane Doe" in after["load", -1]["note"]
    assert "The source is empty" in after["load", -1]["note"]
    after = tasks_of(airflow, "one_task_mapped", mapped)
    assert [after["part", index]["try_number"] for index in (0, 1)] == [1, 2]
    assert airflow.api("GET", run_path("one_task_last", run_id_on(last)))["state"] == "success"
    assert (
        len(bot.sql("SELECT 1 FROM audit WHERE action IN ('change task', 'rerun task') AND result = 'done'"))
        == 4
    )
