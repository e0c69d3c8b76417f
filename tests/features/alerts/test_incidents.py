"""An incident as a set of runs."""

import uuid
from datetime import timedelta

import pytest

from bot.kernel import clock
from tests.support import runs
from tests.support.bot import alerts, watch
from tests.support.memory_airflow import Dag, Task, fail, succeed, wait
from tests.support.oncall import edit
from tests.support.proxy import Answer

SECOND_PERSON = """
    [[rules]]
    who = ["U0JANEDOE", "U00ADAOPS"]
    allow = ["operate", "approve"]

    [[rules]]
    who = "U00SAMLEE"
    allow = "trigger"

    [[rules]]
    dags = "daily_*"
    second_person = true
"""


def add_daily(airflow, *tasks):
    """Returns a function that starts the scheduled run of a day. Its first try fails unless it `works`."""
    name, first_day = f"daily_{uuid.uuid4().hex[:8]}", clock.now() - timedelta(days=30)
    airflow.declare(name, Dag(name, Task("load", fail("no input yet", unless="works"), succeed()), *tasks))

    def start(day, works=False):
        run_id = airflow.trigger(name, {"works": works}, f"day_{day}")
        runs.make_scheduled(airflow, name, run_id, due=first_day + timedelta(days=day))
        return run_id

    start.name = name
    return start


def watch_and_mention(person, dag_id, *events):
    form = edit(person, dag_id, "Failures", *events)
    assert form.choose("People to mention", "sam.lee").submit().closed


def pings(slack):
    return [ping for message in slack.messages(replies=True) for ping in message.pings]


@pytest.mark.slow_on_a_server
def test_failed_days_stay_counted_until_all_are_retried(start_on_each, each_airflow, slack, jane, sam, ada):
    daily = add_daily(each_airflow)
    bot = start_on_each()
    watch_and_mention(jane, daily.name)
    daily(1), daily(2)
    first = slack.wait_message(containing=["2 runs failed", "no input yet"])
    jane.click(first, "Details").modal(["day_1", "day_2"]).close()
    daily(3, works=True)
    first.wait_text("Working again, but 2 runs still failed")
    assert pings(slack) == [sam.id]

    daily(4)
    second = slack.wait_message(containing=["Failed", "day_4"])
    assert "Working again" not in first.wait_text("has failed since").text
    assert "“retry” right" in sam.click(first, "Retry all").text
    assert ada.click(first, "Retry all").modal("day_2").submit().closed
    first.wait_reply("succeeded in 2 of 2 runs")
    first.wait_text(["These runs recovered", "2 succeeded", "1 other run is still failed"])
    runs.delete(each_airflow, daily.name, "day_4")
    second.wait_text(["Deleted", "The run was deleted"])
    slack.wait(lambda: "still failed" not in first.text, "the first alert to stop naming the deleted run")
    bot.wait_idle()
    assert alerts(slack) == [first, second]
    assert pings(slack) == [sam.id, sam.id]
    assert not any("has recovered" in message.text for message in slack.messages(replies=True))


def test_retry_all_waits_for_approval_and_says_what_airflow_refused(
    start_in_process, memory_airflow, slack, jane, ada
):
    daily = add_daily(memory_airflow)
    start_in_process(SECOND_PERSON)
    watch(jane, daily.name)
    daily(1), daily(2), daily(3)
    alert = slack.wait_message(containing="3 runs failed")
    assert jane.click(alert, "Retry all").modal("once a second person approves").submit().closed
    first = alert.wait_reply(["Approval needed", "retry the failed runs", "day_1"])
    assert "Retry all" not in alert.wait_text("first, once approved").buttons
    assert runs.fetch(memory_airflow, daily.name, "day_1")["state"] == "failed"
    ada.click(first, "Approve")
    rest = alert.wait_reply(["Approval needed", "day_2", "day_3"])
    memory_airflow.proxy.before(lambda _: Answer.json(400, {"detail": "Not this one"}), match="day_2")
    ada.click(rest, "Approve")
    alert.wait_reply(["succeeded in 2 of 3 runs", "Left alone", "day_2", "Not this one"])
    alert.wait_text(["Working again, but 1 run still failed", "Still failed: ", "2 succeeded"])
    memory_airflow.proxy.heal()
    runs.clear(memory_airflow, daily.name, "day_2")
    alert.wait_text(["Recovered", "3 succeeded"])


def test_a_failed_task_alerts_while_its_run_goes_on_and_the_runs_failure_pings_nobody(
    bot_in_process, memory_airflow, slack, jane, sam
):
    daily = add_daily(memory_airflow, Task("wait", wait()))
    watch_and_mention(jane, daily.name, "A task fails")
    daily(1)
    alert = slack.wait_message(containing=["A task failed", "load", "no input yet", "running"])
    assert "Show log" in alert.buttons
    memory_airflow.open_gate(daily.name, "day_1")
    alert.wait_reply("has now failed")
    alert.wait_text(["Failed ·", "Retry"])
    bot_in_process.wait_idle()
    assert (alerts(slack), pings(slack)) == ([alert], [sam.id])
