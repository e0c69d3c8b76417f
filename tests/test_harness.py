"""The in-process bot and the in-memory Airflow, as a test that uses them sees them."""

import pytest

from bot.airflow.errors import Forbidden, NotFound, ServerError
from tests.support.adapter import adapter_for
from tests.support.bot import run_id_on, trigger
from tests.support.memory_airflow import Dag, MemoryAirflow, NotModelled, Task, ask, fail, succeed, wait

DAGS = [
    Dag("sales", Task("extract", wait()), Task("load", fail("no region"), succeed(), after=["extract"])),
    Dag("prices", Task("ask", ask("Publish the prices?")), Task("publish", after=["ask"])),
]


def test_a_run_is_started_fails_and_is_retried_from_slack(bot_in_process, memory_airflow, jane):
    card = trigger(jane, "sales")
    card.wait_text("Running")
    memory_airflow.open_gate("sales", run_id_on(card))
    jane.click(card.wait_reply(["failed", "no region"]), "Retry")
    card.wait_text("Succeeded")


def test_a_question_is_answered_from_slack(bot_in_process, jane, ada):
    card = trigger(jane, "prices")
    ada.click(card.wait_reply("Publish the prices?"), "Approve")
    card.wait_text("Succeeded")


def test_a_lost_answer_makes_no_second_run(bot_in_process, memory_airflow, jane):
    lost = memory_airflow.proxy.lose_answer(r"POST .*/dagRuns$")
    trigger(jane, "sales").wait_text("Running")
    assert (lost.hits, len(memory_airflow.state.runs)) == (1, 1)


def test_nothing_happens_until_the_test_says_so(bot_in_process, memory_airflow, slack, jane):
    assert jane.command("/trigger sales").modal().submit().closed
    bot_in_process.skip_time(5)
    assert (slack.messages(), memory_airflow.state.runs) == ([], {})
    bot_in_process.run_due()
    assert (len(slack.messages()), len(memory_airflow.state.runs)) == (1, 1)


def test_a_wait_in_vain_fails(bot_in_process, slack):
    with pytest.raises(AssertionError, match="Waited 3 s"):
        slack.wait_message(containing="never", timeout=3)


@pytest.mark.parametrize(("status", "error"), [(403, Forbidden), (404, NotFound), (500, ServerError)])
def test_a_fault_touches_only_its_path(memory_airflow, status, error):
    api = adapter_for(memory_airflow)
    memory_airflow.proxy.refuse(status, "/dags/sales")
    with pytest.raises(error):
        api.dag("sales")
    assert api.dag("prices").dag_id == "prices"


@pytest.mark.parametrize(
    ("path", "query"),
    [
        ("/connections", {}),
        ("/dags", {"limit": 1, "tags": "daily"}),
        ("/dags", {"limit": 1, "order_by": "last_run_state"}),
    ],
)
def test_what_is_not_modelled_fails_even_if_the_caller_catches_the_error(path, query):
    ending = pytest.raises(AssertionError, match="does not model")
    with ending, MemoryAirflow(*DAGS) as airflow, pytest.raises(NotModelled):
        airflow.api("GET", path, params=query)
