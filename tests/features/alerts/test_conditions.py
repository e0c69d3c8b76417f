"""Alerts for new DAGs, broken files, runs that do not start, slow runs and outages."""

from datetime import timedelta
from zoneinfo import ZoneInfo

from bot.kernel import clock
from tests.support import runs
from tests.support.bot import alerts, watch
from tests.support.days import day
from tests.support.memory_airflow import Dag, Task, fail, held, succeed, wait
from tests.support.oncall import edit, set_back

DAGS = [Dag("gated", Task("wait", wait())), held("held_other")]
NAME = "timed_report"
DAILY = {"schedule": "0 6 * * *", "catchup": True}


def subscribe(person, what, *events, **fields):
    form = edit(person, what, *events)
    for label, value in fields.items():
        (form.pick if label == "deadline" else form.fill)(label, value)
    assert form.submit().closed


def test_a_new_scheduled_dag_is_announced_fails_recovers_breaks_and_is_mended(
    bot_in_process, memory_airflow, slack, jane
):
    def declare(*tries):
        memory_airflow.declare(NAME, Dag(NAME, Task("check", *tries), schedule="0 * * * *"))

    subscribe(jane, f"{NAME}*", "Failures", "A new DAG", "stops importing")
    declare(fail("no input yet"))
    slack.wait_message(containing=["New DAG", NAME], timeout=300)
    alert = slack.wait_message(containing=["Failed", NAME, "no input yet", "scheduled"])
    declare(succeed())
    bot_in_process.skip_time(3600)
    alert.wait_reply("is working again")
    memory_airflow.set_paused(NAME, True)

    memory_airflow.declare(NAME, import_error="No module named 'no_such_module'  # password=hunter2")
    broken = slack.wait_message(containing=["Does not import", NAME, "No module named"], timeout=300)
    assert "hunter2" not in broken.text
    declare(succeed())
    broken.wait_reply("no longer fails to import", timeout=300)
    bot_in_process.wait_idle()
    assert len(alerts(slack)) == 3


def test_a_run_that_did_not_start_and_was_not_done_in_time(start_in_process, memory_airflow, slack, jane):
    # With no slot for its run, the scheduler leaves it due.
    memory_airflow.declare(NAME, Dag(NAME, start=day(0), max_active_runs=0, **DAILY))
    bot = start_in_process()
    deadline = (clock.now() - timedelta(hours=1)).astimezone(ZoneInfo(jane.user.zone))
    subscribe(jane, f"{NAME}*", "does not start", "by a time of day", deadline=f"{deadline:%H:%M}")
    set_back(bot, "subscriptions", "since", days=3)
    missed = slack.wait_message(containing=["Did not start", NAME])
    late = slack.wait_message(containing=["Not done in time", NAME, f"{deadline:%H:%M}"])
    jane.click(missed, "Show status").wait_text([NAME, "Schedule:"])
    memory_airflow.declare(NAME, Dag(NAME, start=day(0), **DAILY))
    missed.wait_reply("has now started")
    late.wait_reply("has now succeeded")
    bot.wait_idle()
    assert len(alerts(slack)) == 2


def test_the_run_after_one_that_started_is_missed_without_a_new_list_of_dags(
    start_in_process, memory_airflow, slack, jane
):
    memory_airflow.declare(
        NAME, Dag(NAME, Task("check", wait()), start=day(1), max_active_runs=1, paused=True, **DAILY)
    )
    bot = start_in_process()
    memory_airflow.proxy.error_page(match=r"GET /api/v\d/dags\?")
    memory_airflow.set_paused(NAME, False)
    running = "SELECT 1 FROM runs WHERE dag_id = :name AND state = 'running'"
    watch(jane, "held_*")
    slack.wait(lambda: bot.sql(running, name=NAME), "the first run to start")
    subscribe(jane, NAME, "does not start")
    overdue = slack.wait_message(containing=["Did not start", NAME])
    memory_airflow.proxy.heal()
    memory_airflow.remove_dags(NAME)
    overdue.wait_reply("is gone from Airflow", timeout=300)
    assert "I do not know why" in overdue.wait_text("Gone from Airflow").text


def test_a_slow_run_alerts_once_and_once_more_when_it_is_over(bot_in_process, memory_airflow, slack, jane):
    subscribe(jane, "gated", "takes too long", slow=5)
    run_id = memory_airflow.trigger("gated")
    memory_airflow.wait_run("gated", run_id, "running")
    bot_in_process.skip_time(7 * 60)
    alert = slack.wait_message(containing=["Running long", run_id, "7\u00a0min"])
    assert "Cancel" in alert.buttons
    memory_airflow.open_gate("gated", run_id)
    alert.wait_reply("is no longer running")
    assert alerts(slack) == [alert]


def test_a_dead_scheduler_and_a_dead_airflow_each_alert_once(start_in_process, memory_airflow, slack, jane):
    proxy = memory_airflow.proxy
    bot = start_in_process()
    subscribe(jane, "held_*", "is down")
    memory_airflow.state.is_scheduler_alive = False
    scheduler = slack.wait_message(containing=["Down", "The scheduler"])
    proxy.down()
    slack.wait(
        lambda: bot.sql("SELECT 1 FROM environments WHERE down_since IS NOT NULL"), "the outage to be noticed"
    )
    assert alerts(slack) == [scheduler]
    whole = slack.wait_message(containing="does not answer", timeout=300)
    proxy.heal()
    memory_airflow.state.is_scheduler_alive = True
    for alert in (scheduler, whole):
        alert.wait_reply("is back")
        assert "it is back" not in alert.wait_text("Back up").text
    assert alerts(slack) == [scheduler, whole]


def test_a_slow_run_that_ends_unseen_was_slow_until_its_end(bot_in_process, memory_airflow, slack, jane):
    subscribe(jane, "gated", "takes too long", slow=5)
    run_id = memory_airflow.trigger("gated")
    memory_airflow.wait_run("gated", run_id, "running")
    bot_in_process.skip_time(7 * 60)
    alert = slack.wait_message(containing="Running long")
    memory_airflow.open_gate("gated", run_id)
    memory_airflow.wait_run("gated", run_id, "success")
    ended_at = clock.now()
    bot_in_process.skip_time(3600)
    alert.wait_text(["Ran long", f"to {ended_at:%Y-%m-%d %H:%M}"])


def test_a_deadline_that_a_mark_meets_says_so(bot_in_process, memory_airflow, slack, jane):
    deadline = (clock.now() + timedelta(minutes=2)).astimezone(ZoneInfo(jane.user.zone))
    subscribe(jane, "gated", "by a time of day", deadline=f"{deadline:%H:%M}")
    run_id = memory_airflow.trigger("gated")
    alert = slack.wait_message(containing="Not done in time", timeout=200)
    runs.mark(memory_airflow, "gated", run_id, "success")
    assert "has now succeeded" not in alert.wait_reply("marked as a success").text
    assert "Succeeded late" not in alert.wait_text("Marked as a success").text


def test_an_airflow_that_refuses_the_bot_is_not_said_to_be_silent(
    bot_in_process, memory_airflow, slack, jane
):
    subscribe(jane, "held_*", "is down")
    memory_airflow.proxy.refuse(403, "dagRuns")
    assert "does not answer" not in slack.wait_message(containing=["Down", "refuses"], timeout=300).text


def test_a_missed_deadline_is_late_everywhere_until_the_dag_succeeds(
    bot_in_process, memory_airflow, slack, jane
):
    deadline = (clock.now() + timedelta(minutes=2)).astimezone(ZoneInfo(jane.user.zone))
    subscribe(jane, "gated", "by a time of day", deadline=f"{deadline:%H:%M}")
    run_id = memory_airflow.trigger("gated")
    jane.command("/dag-status late").wait_text("No DAG is late")
    alert = slack.wait_message(containing="Not done in time", timeout=200)
    jane.click(alert, "Resolve").modal().submit()
    alert.wait_text("Resolved")
    for typed in ("late", "gated", "gate*"):
        jane.command(f"/dag-status {typed}").wait_text(["gated", "ate: it missed its deadline"])
    memory_airflow.open_gate("gated", run_id)
    slack.wait(lambda: not bot_in_process.sql("SELECT 1 FROM incidents WHERE is_condition_active"), "success")
    jane.command("/dag-status late").wait_text("No DAG is late")
