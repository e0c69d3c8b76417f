"""An Airflow 3 with over a thousand DAGs."""

import json

import pytest

from bot.core.runs.history import DEPTH
from tests.support import runs
from tests.support.bot import run_id_on, trigger
from tests.support.proxy import Answer
from tests.support.waiting import wait_for

WAITING = """
import time
from airflow.sdk import DAG, Param, task

for name in ("many_waiting", "many_paused"):
    with DAG(name, schedule=None, params={"n": Param(1)}, is_paused_upon_creation=name == "many_paused"):
        task(task_id="wait")(lambda: time.sleep(120))()
"""


def add_copies(exchange):
    page = json.loads(exchange.answer.body)
    offset = int(exchange.path.partition("offset=")[2].partition("&")[0])
    if page["dags"] and offset + len(page["dags"]) >= page["total_entries"]:
        page["dags"] += [page["dags"][0] | {"dag_id": f"copy_{number}"} for number in range(1000)]
    return Answer.json(200, page)


@pytest.fixture(scope="module")
def airflow(airflow3):
    airflow3.add_dags("many", WAITING)
    yield airflow3
    airflow3.remove_dags("many")


@pytest.fixture
def bot(start_bot, airflow, proxy):
    proxy.after(add_copies, r"GET /api/v2/dags\?order_by=dag_id")
    bot = start_bot(proxy)
    assert bot.sql("SELECT count(*) FROM dags")[0][0] > 1000
    yield bot
    for dag_id in ("many_waiting", "many_paused"):
        for run_id in runs.run_ids(airflow, dag_id):
            runs.mark(airflow, dag_id, run_id, "failed")


def lists_of(proxy, dag_id):
    """Those of its status. The chain that follows a status asks for fewer runs, at a moment of its own."""
    return proxy.requests(rf"GET /api/v2/dags/{dag_id}/dagRuns\?.*limit={DEPTH}$")


def test_the_notice_of_a_success_names_its_failed_task(bot, jane):
    card = trigger(jane, "failing_but_green")
    notice = card.wait_reply(
        ["but not every task did", "Task validate failed", "checksum differs"], timeout=150
    )
    card.wait_text("Succeeded, with failed tasks")
    bot.wait_idle()
    assert [reply for reply in card.replies if reply.pings] == [notice]


def test_a_twin_is_found_whoever_started_it(bot, airflow, jane):
    ours = run_id_on(trigger(jane, "many_waiting n=1"))
    airflow.wait_run("many_waiting", ours, "running")
    form = jane.command("/trigger many_waiting n=1").modal()
    assert form.submit().updated
    assert ours in form.text
    form.close()

    theirs = airflow.trigger("many_waiting", {"n": 2})
    airflow.wait_run("many_waiting", theirs, "running")
    form = jane.command("/trigger many_waiting n=2").modal()
    assert form.submit().updated
    assert theirs in form.text


def test_a_queued_twin_is_found_though_airflow_does_not_count_it(bot, airflow, jane):
    form = jane.command("/trigger many_paused n=3").modal()
    theirs = airflow.trigger("many_paused", {"n": 3})
    assert form.submit().updated
    assert f"already waiting: {theirs}" in form.text


def test_a_status_waits_to_hear_whether_the_dag_is_paused(bot, airflow, proxy, ada):
    ada.command("/dag-status many_waiting").wait_text("Active")
    proxy.hang(match=r"GET /api/v2/dags\?")
    proxy.slow(0.6, match="GET /api/v2/dags/many_waiting$")
    airflow.set_paused("many_waiting", True)
    try:
        assert "Paused" in ada.command("/dag-status many_waiting").wait_text("many_waiting").text
    finally:
        airflow.set_paused("many_waiting", False)


def test_unpausing_does_not_list_the_runs_again(bot, airflow, proxy, ada):
    airflow.set_paused("many_waiting", True)
    try:
        report = ada.command("/dag-status many_waiting").wait_text("Paused")
        wait_for(lambda: lists_of(proxy, "many_waiting"))
        before = len(lists_of(proxy, "many_waiting"))
        ada.click(report, "Unpause")
        report.wait_text("Active")
        assert not airflow.api("GET", "/dags/many_waiting")["is_paused"]
        assert len(lists_of(proxy, "many_waiting")) == before
    finally:
        airflow.set_paused("many_waiting", False)
