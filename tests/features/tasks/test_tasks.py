"""Tasks…: what the preview says is what then happens in Airflow."""

import pytest

from tests.support.airflow_client import run_path
from tests.support.bot import run_id_on, trigger
from tests.support.memory_airflow import Dag, Task, fail, succeed
from tests.support.tasks import preview

pytestmark = pytest.mark.every_release
ONCE = fail("first try"), succeed()
ONE_TASK = [
    Dag("one_task_line", Task("load", *ONCE), Task("publish", succeed(), after=["load"])),
    Dag("one_task_last", Task("check", *ONCE)),
    Dag("one_task_waits", Task("fetch", *ONCE, retries=1, retry_seconds=3600)),
    Dag(
        "one_task_mapped", Task("part", copies=[[succeed()], ONCE]), Task("merge", succeed(), after=["part"])
    ),
]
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


def confirm(form, *expected):
    form.wait_text(list(expected))
    form.submit()
    form.wait_text("will say what came of it")
    form.close()


def tasks_of(airflow, dag_id, card):
    listed = airflow.api("GET", f"{run_path(dag_id, run_id_on(card))}/taskInstances")["task_instances"]
    return {(task["task_id"], task["map_index"]): task for task in listed}


def test_each_action_does_what_its_preview_says(start_on_each, each_airflow, slack, jane, sam, ada):
    each_airflow.declare("one_task", *ONE_TASK)
    bot = start_on_each(SECOND_PERSON)
    line, waits, mapped, last = (
        trigger(jane, f"one_task_{name}") for name in ("line", "waits", "mapped", "last")
    )
    ada.click(last, "Approve")
    for card in (line, mapped, last):
        card.wait_reply("failed")
    slack.wait(
        lambda: tasks_of(each_airflow, "one_task_waits", waits)["fetch", -1]["state"] == "up_for_retry"
    )

    sam.click(line, "Tasks…").wait_text("You need the “retry” right")
    form = preview(jane, line, "load", "Skip")
    assert "Say why" in str(form.errors)
    form.fill("Reason", "The source is empty <!here>").submit()
    confirm(form, "Skip load.", "Will be skipped: publish.")
    confirm(preview(jane, waits, "fetch", "Retry"), "Will run again: fetch.")
    confirm(
        preview(jane, mapped, "part[1]", "Run it again, with what follows"), "Will run again: part[1], merge."
    )
    confirm(preview(jane, last, "check", "Mark as success", "Checked by eye"), "No other task")
    ada.click(last.wait_reply(["Approval needed", "Mark check as a success.", "Checked by eye"]), "Approve")

    record = line.wait_reply(["skipped load", "The source is empty"])
    assert not record.pings
    assert line.wait_reply(["load was skipped by"]).pings
    last.wait_reply(["check was marked as a success by"])
    waits.wait_reply("succeeded")
    mapped.wait_reply("succeeded")
    bot.wait_idle()

    after = tasks_of(each_airflow, "one_task_line", line)
    assert [after[name, -1]["state"] for name in ("load", "publish")] == ["skipped", "skipped"]
    assert "Jane Doe" in after["load", -1]["note"]
    assert "The source is empty" in after["load", -1]["note"]
    after = tasks_of(each_airflow, "one_task_mapped", mapped)
    assert [after["part", index]["try_number"] for index in (0, 1)] == [1, 2]
    assert each_airflow.api("GET", run_path("one_task_last", run_id_on(last)))["state"] == "success"
    assert (
        len(bot.sql("SELECT 1 FROM audit WHERE action IN ('change task', 'rerun task') AND result = 'done'"))
        == 4
    )
