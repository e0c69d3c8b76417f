"""An Airflow 3 with over a thousand DAGs."""

import json

import pytest

from bot.kernel.model.runs import HISTORY_DEPTH
from tests.support.bot import run_id_on, trigger
from tests.support.memory_airflow import Dag, Task, fail, wait
from tests.support.proxy import Answer

PARAMS = {"n": {"default": 1}}
DAGS = [
    Dag("many_waiting", Task("wait", wait()), params=PARAMS),
    Dag("many_paused", params=PARAMS, paused=True),
    Dag(
        "failing_but_green",
        Task("validate", fail("checksum differs")),
        Task("report", after=["validate"], rule="all_done"),
    ),
]


def add_copies(exchange):
    page = json.loads(exchange.answer.body)
    page["dags"] += [page["dags"][0] | {"dag_id": f"copy_{number}"} for number in range(1000)]
    return Answer.json(200, page)


@pytest.fixture
def bot_in_process(start_in_process, memory_airflow):
    memory_airflow.proxy.after(add_copies, r"GET /api/v2/dags\?order_by=dag_id")
    bot = start_in_process()
    assert bot.sql("SELECT count(*) FROM dags")[0][0] > 1000
    return bot


def lists_of(proxy, dag_id):
    """Those of its status. The chain that follows a status asks for fewer runs, at a moment of its own."""
    return proxy.requests(rf"GET /api/v2/dags/{dag_id}/dagRuns\?.*limit={HISTORY_DEPTH}$")


def test_the_notice_of_a_success_names_its_failed_task(bot_in_process, jane):
    card = trigger(jane, "failing_but_green")
    notice = card.wait_reply(["but not every task did", "Task validate failed", "checksum differs"])
    card.wait_text("Succeeded, with failed tasks")
    bot_in_process.wait_idle()
    assert [reply for reply in card.replies if reply.pings] == [notice]


def test_a_twin_is_found_whoever_started_it(bot_in_process, memory_airflow, jane):
    ours = run_id_on(trigger(jane, "many_waiting n=1"))
    memory_airflow.wait_run("many_waiting", ours, "running")
    form = jane.command("/trigger many_waiting n=1").modal()
    assert form.submit().updated
    assert ours in form.text
    form.close()

    theirs = memory_airflow.trigger("many_waiting", {"n": 2})
    memory_airflow.wait_run("many_waiting", theirs, "running")
    form = jane.command("/trigger many_waiting n=2").modal()
    assert form.submit().updated
    assert theirs in form.text


def test_a_queued_twin_is_found_though_airflow_does_not_count_it(bot_in_process, memory_airflow, jane):
    form = jane.command("/trigger many_paused n=3").modal()
    theirs = memory_airflow.trigger("many_paused", {"n": 3})
    assert form.submit().updated
    assert f"already waiting: {theirs}" in form.text


def test_a_status_waits_to_hear_whether_the_dag_is_paused(bot_in_process, memory_airflow, ada):
    ada.command("/dag-status many_waiting").wait_text("Details")
    memory_airflow.proxy.down(match=r"GET /api/v2/dags\?")
    memory_airflow.proxy.slow(0.6, match="GET /api/v2/dags/many_waiting$")
    memory_airflow.set_paused("many_waiting", True)
    assert "Paused" in ada.command("/dag-status many_waiting").wait_text("many_waiting").text


def test_unpausing_does_not_list_the_runs_again(bot_in_process, memory_airflow, ada):
    memory_airflow.set_paused("many_waiting", True)
    report = ada.command("/dag-status many_waiting").wait_text("Paused")
    ada.slack.wait(lambda: lists_of(memory_airflow.proxy, "many_waiting"))
    before = len(lists_of(memory_airflow.proxy, "many_waiting"))
    ada.click(report, "Unpause")
    report.wait_text("⚪ many_waiting has no runs")
    assert not memory_airflow.api("GET", "/dags/many_waiting")["is_paused"]
    assert len(lists_of(memory_airflow.proxy, "many_waiting")) == before
