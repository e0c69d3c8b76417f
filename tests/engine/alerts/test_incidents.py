"""An incident as a set of runs whose tasks really run."""

import uuid
from datetime import UTC, datetime, timedelta

import pytest

from tests.support import runs
from tests.support.bot import alerts, watch
from tests.support.proxy import Answer

SOURCE = """
    from airflow import DAG
    from airflow.operators.bash import BashOperator

    with DAG("{name}", schedule=None, is_paused_upon_creation=False):
        BashOperator(
            task_id="load",
            bash_command="test -e {{{{ dag_run.conf['input'] }}}} || (echo ERROR: no input yet; exit 1)",
        )
        BashOperator(
            task_id="wait", bash_command="until test -e {{{{ dag_run.conf['gate'] }}}}; do sleep 1; done"
        )
"""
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


@pytest.fixture
def daily(airflow, tmp_path):
    """Starts the scheduled run of a day. It fails until `daily.mend()`, unless it is told to work."""
    name, first_day = f"daily_{uuid.uuid4().hex[:8]}", datetime.now(UTC) - timedelta(days=30)
    airflow.add_dags(name, SOURCE.format(name=name))

    def start(day, works=False, gate="/"):
        conf = {"input": "/" if works else str(tmp_path / "input"), "gate": str(gate)}
        run_id = airflow.trigger(name, conf, f"day_{day}")
        runs.make_scheduled(airflow, name, run_id, due=first_day + timedelta(days=day))
        return run_id

    start.name, start.mend = name, (tmp_path / "input").touch
    yield start
    airflow.remove_dags(name)


def watch_and_mention(person, dag_id, *events):
    form = person.click(watch(person, dag_id), "Edit").modal().choose("People to mention", "sam.lee")
    assert form.choose("Tell us about", "Failures", *events).submit().closed


def pings(slack):
    return [ping for message in slack.messages(replies=True) for ping in message.pings]


def test_failed_days_stay_counted_until_all_are_retried(bot, airflow, slack, jane, sam, ada, daily):
    watch_and_mention(jane, daily.name)
    daily(1), daily(2)
    first = slack.wait_message(
        containing=["Failed · 2 still failed", "day_1", "day_2", "no input yet"], timeout=150
    )
    daily(3, works=True)
    first.wait_text("Running again · 2 still failed", timeout=150)
    assert pings(slack) == [sam.id]

    daily(4)
    second = slack.wait_message(containing=["Failed", "day_4"], timeout=150)
    assert "Running again" not in first.wait_text("has failed since").text
    assert "“retry” right" in sam.click(first, "Retry all").text
    daily.mend()
    ada.click(first, "Retry all")
    first.wait_reply("retried all 2 failed runs")
    first.wait_text(["Closed", "2 succeeded", "still had 1 failed run"], timeout=150)
    runs.delete(airflow, daily.name, "day_4")
    second.wait_text(["Closed", "The run was deleted"], timeout=150)
    bot.wait_idle()
    assert alerts(slack) == [first, second]
    assert pings(slack) == [sam.id, sam.id]
    assert not any("ecovered" in message.text for message in slack.messages(replies=True))


@pytest.mark.slow
def test_retry_all_waits_for_approval_and_says_what_airflow_refused(
    start_bot, airflow, proxy, slack, jane, ada, daily
):
    start_bot(proxy, SECOND_PERSON)
    watch(jane, daily.name)
    daily(1), daily(2), daily(3)
    alert = slack.wait_message(containing="3 still failed", timeout=150)
    daily.mend()
    jane.click(alert, "Retry all")
    asking = alert.wait_reply(["Approval needed", "retry the failed runs", "day_1", "day_2", "day_3"])
    assert "waiting for approval" in ada.click(alert, "Retry all").text
    assert runs.fetch(airflow, daily.name, "day_1")["state"] == "failed"
    proxy.before(lambda _: Answer.json(400, {"detail": "Not this one"}), match="day_2")
    ada.click(asking, "Approve")
    alert.wait_reply(["retried 2 of 3 failed runs, but not day_2", "Not this one"])
    alert.wait_text(["Running again · 1 still failed", "Still failed: day_2", "2 succeeded"], timeout=150)
    proxy.heal()
    runs.clear(airflow, daily.name, "day_2")
    alert.wait_text(["Recovered", "3 succeeded"], timeout=150)


@pytest.mark.slow
def test_a_failed_task_alerts_while_its_run_goes_on_and_the_runs_failure_pings_nobody(
    bot, airflow, slack, jane, sam, daily, gate
):
    watch_and_mention(jane, daily.name, "A task fails")
    daily(1, gate=gate)
    alert = slack.wait_message(containing=["A task failed", "load", "no input yet", "running"], timeout=150)
    assert "Show log" in alert.buttons
    gate.touch()
    alert.wait_reply("has now failed", timeout=150)
    alert.wait_text(["Failed ·", "Retry failed tasks"])
    bot.wait_idle()
    assert (alerts(slack), pings(slack)) == ([alert], [sam.id])
