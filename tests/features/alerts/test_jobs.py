"""Each check is a job about one item: it fails alone, is tried again, and sleeps while nothing is due."""

from datetime import timedelta
from zoneinfo import ZoneInfo

import pytest

from bot.kernel import clock
from tests.features.alerts.test_conditions import subscribe
from tests.support.bot import alerts
from tests.support.memory_airflow import Dag, Task, wait

DAGS = [Dag(name, Task("wait", wait())) for name in ("long_refused", "long_readable")]


def time_of_day(person, **from_now):
    return f"{(clock.now() + timedelta(**from_now)).astimezone(ZoneInfo(person.user.zone)):%H:%M}"


@pytest.mark.parametrize("status", [403, 500])
def test_a_refused_run_list_stops_no_other_check(bot_in_process, memory_airflow, slack, jane, status):
    subscribe(jane, "long_*", "takes too long", "is down")
    subscribe(jane, "long_readable", "takes too long", slow=6)
    for dag in DAGS:
        memory_airflow.wait_run(dag.dag_id, memory_airflow.trigger(dag.dag_id), "running")
    slack.wait(lambda: len(bot_in_process.sql("SELECT 1 FROM runs")) == 2, "both runs to be seen")
    refusal = memory_airflow.proxy.refuse(status, "GET .*/dags/long_refused/dagRuns")
    bot_in_process.skip_time(7 * 60)
    slack.wait_message(containing=["Running long", "long_readable"])
    memory_airflow.state.is_scheduler_alive = False
    slack.wait_message(containing=["Down", "The scheduler"])
    assert refusal.hits
    assert bot_in_process.sql("SELECT kind FROM jobs WHERE last_error != ''") == [("check_run_time",)]


@pytest.mark.parametrize("status", [403, 404])
def test_a_refused_history_is_read_again_and_its_deadline_alerts(
    bot_in_process, memory_airflow, slack, jane, status
):
    refusal = memory_airflow.proxy.refuse(status, "GET .*/dags/long_refused/dagRuns")
    for dag in DAGS:
        subscribe(jane, dag.dag_id, "by a time of day", deadline=time_of_day(jane, minutes=10))
    slack.wait(lambda: refusal.hits, "the history to be refused")
    bot_in_process.skip_time(11 * 60)
    other = slack.wait_message(containing=["Not done in time", "long_readable"])
    assert alerts(slack) == [other]
    memory_airflow.proxy.heal()
    slack.wait_message(containing=["Not done in time", "long_refused"], timeout=330)


def test_a_check_sleeps_until_a_limit_can_pass(bot_in_process, slack, jane):
    subscribe(jane, "long_readable", "by a time of day", deadline=time_of_day(jane, hours=20))
    checks = "SELECT key FROM jobs WHERE kind = 'check_dag_times' AND due_at > :later"
    later = f"{clock.now() + timedelta(hours=6):%Y-%m-%d %H:%M:%S}"
    slack.wait(lambda: bot_in_process.sql(checks, later=later) == [("long_readable",)], "the check to sleep")
