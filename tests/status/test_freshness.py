"""A status says how old it is, never takes an unread list for an empty one, and is corrected by Airflow."""

import threading
from contextlib import contextmanager
from itertools import count

import pytest

from bot.airflow.load import Load
from bot.kernel import clock
from tests.support import runs
from tests.support.bot import run_id_on, trigger
from tests.support.memory_airflow import Dag, Task, fail, succeed, wait

DAGS = [
    Dag("sales", Task("load", wait()), tags=["finance"]),
    Dag("stock", Task("count")),
    Dag("flaky", Task("extract"), Task("load", fail("no region"), succeed(), after=["extract"])),
]
DAG_LIST = r"GET /api/v2/dags\?"
EMPTY = {
    "": "Nothing is running",
    "running": "Nothing is running",
    "failed": "Nothing has failed",
    "mine": "You have no recent runs",
    "paused": "No DAG is paused",
    "late": "No DAG is late",
    "incidents": "No alert is open",
    "tag:nothing": "No DAG matches",
    "failed tag:finance": "None.",
    "stock": "has no runs",
}


def stamp():
    return f"{clock.now():%Y-%m-%d %H:%M} UTC"


def last_answer(bot, person, text):
    reply = person.command(f"/dag-status {text}")
    bot.wait_for_listeners()
    return reply.messages[-1].text


@contextmanager
def held_back(bot, match):
    """Airflow answers these requests only after the block."""
    release = threading.Event()
    bot.airflow.proxy.before(lambda _: release.wait(30) and None, match)
    try:
        with bot.in_real_time():
            yield
    finally:
        release.set()
    bot.wait_for_listeners()


def test_a_pause_in_airflow_shows_at_once(bot_in_process, memory_airflow, jane):
    memory_airflow.set_paused("sales", True)
    assert "Paused (1)" in last_answer(bot_in_process, jane, "paused")
    memory_airflow.set_paused("sales", False)
    assert "No DAG is paused" in last_answer(bot_in_process, jane, "paused")


def test_an_airflow_that_cannot_be_read_never_gives_an_empty_list(bot_in_process, memory_airflow, jane):
    read_at = stamp()
    for typed, empty in EMPTY.items():
        answer = last_answer(bot_in_process, jane, typed)
        assert empty in answer, typed
        assert f"As of {read_at}" in answer, typed
    memory_airflow.proxy.error_page()
    bot_in_process.pass_time(600, step=600)
    for typed, empty in EMPTY.items():
        answer = last_answer(bot_in_process, jane, typed)
        assert empty not in answer, typed
        assert "I could not check" in answer, typed
        assert f"Airflow is not answering; this is as of {read_at}" in answer, typed
    assert "I could not check with Airflow" in last_answer(bot_in_process, jane, "stok")
    jane.home(f"Airflow is not answering; this is as of {read_at}")


def test_a_list_that_the_bot_may_not_read_says_so(bot_in_process, memory_airflow, jane):
    memory_airflow.proxy.refuse(403, f"{DAG_LIST}.*paused=true")
    jane.command("/dag-status paused").wait_text(["I could not check", "does not let my account read"])
    assert "Nothing is running" in last_answer(bot_in_process, jane, "running")


def test_a_dm_is_answered_from_the_store_and_edited(bot_in_process, memory_airflow, slack, jane):
    read_at = stamp()
    bot_in_process.skip_time(600)
    memory_airflow.set_paused("sales", True)
    with held_back(bot_in_process, DAG_LIST):
        jane.say("what is paused?", jane.dm)
        answer = slack.wait_message(jane.dm, ["No DAG is paused", f"As of {read_at}"])
    answer.wait_text(["Paused (1)", f"As of {stamp()}"], timeout=0)
    assert len(slack.messages(jane.dm)) == 2


@pytest.mark.parametrize("is_mention", [False, True])
def test_a_private_answer_is_followed_by_a_second_only_if_it_was_wrong(
    is_mention, bot_in_process, memory_airflow, jane
):
    def ask(wanted):
        with held_back(bot_in_process, DAG_LIST):
            jane.say("@dagbot paused") if is_mention else jane.command("/dag-status paused")
            jane.wait_ephemeral(wanted)

    memory_airflow.set_paused("sales", True)
    ask("No DAG is paused")
    _, second = jane.ephemerals
    second.wait_text(["replaces my answer above", "Paused (1)"], timeout=0)
    ask("Paused (1)")
    jane.slack.wait(lambda: len(jane.ephemerals) >= 3)
    bot_in_process.wait_for_listeners()
    assert len(jane.ephemerals) == 3


def test_a_deleted_run_leaves_its_dags_status_though_airflow_is_slow(bot_in_process, memory_airflow, jane):
    _, deleted = (runs.finish(memory_airflow, "stock", "success") for _ in range(2))
    assert "last 2 runs" in last_answer(bot_in_process, jane, "stock")
    memory_airflow.api("DELETE", f"/dags/stock/dagRuns/{deleted}")

    def answers():
        with held_back(bot_in_process, "/dags/stock/dagRuns.*order_by=-id"):
            reply = jane.command("/dag-status stock")
            reply.wait_text("Succeeded")
        return [message.text for message in reply.messages]

    first, second = answers()
    assert "last 2 runs" in first
    assert "replaces my answer above" in second
    assert "last 2 runs" not in second
    bot_in_process.run_due()
    (only,) = answers()
    assert "last 2 runs" not in only


def test_home_and_a_modal_are_corrected_in_place(bot_in_process, memory_airflow, jane):
    trigger(jane, "stock").wait_text("Succeeded")
    memory_airflow.set_paused("stock", True)
    with held_back(bot_in_process, "GET /api/v2/dags/stock$"):
        home = jane.home("Your usual DAGs")
        assert "⏸️" not in home.text
    assert "⏸️" in home.text

    run_id = run_id_on(trigger(jane, "sales").wait_text("Running"))
    runs.mark(memory_airflow, "sales", run_id, "failed")
    action = {"type": "button", "action_id": "status", "block_id": "block", "value": '["failed", 0]'}
    with held_back(bot_in_process, "/dags/~/dagRuns"):
        jane.send({"type": "block_actions", "actions": [action], "view": {"type": "home"}}, None)
        modal = jane.modal("Nothing has failed")
    assert "Failed in the last 24 hours (1)" in modal.text


def test_a_costly_list_of_dags_is_not_read_for_each_question(bot_in_process, memory_airflow, jane):
    read_at, proxy = stamp(), memory_airflow.proxy
    # As with 5,000 DAGs.
    bot_in_process.sql("UPDATE environments SET dags_read_seconds = 20")
    bot_in_process.skip_time(300)
    memory_airflow.set_paused("sales", True)
    whole_list = rf"{DAG_LIST}(?!.*paused=true)"
    before = len(proxy.requests(whole_list))
    assert f"As of {read_at}" in last_answer(bot_in_process, jane, "tag:finance")
    paused = last_answer(bot_in_process, jane, "paused")
    assert "Paused (1)" in paused
    assert f"As of {stamp()}" in paused
    assert len(proxy.requests(whole_list)) == before
    bot_in_process.skip_time(1000)
    assert f"As of {stamp()}" in last_answer(bot_in_process, jane, "tag:finance")


def test_a_few_paused_dags_are_read_from_a_slow_airflow(bot_in_process, memory_airflow, jane, monkeypatch):
    seconds = count(step=5)
    monkeypatch.setattr(Load, "spent", lambda _self: next(seconds))
    assert "No DAG is paused" in last_answer(bot_in_process, jane, "paused")
    memory_airflow.set_paused("sales", True)
    assert "Paused (1)" in last_answer(bot_in_process, jane, "paused")


def test_an_old_failure_is_not_called_the_last_run(start_in_process, memory_airflow, injected_clock, jane):
    for state in ("failed", "success"):
        runs.finish(memory_airflow, "sales", state)
    injected_clock.advance(3600)
    bot = start_in_process()
    assert "last run that I saw ❌" in last_answer(bot, jane, "tag:finance")
    last_answer(bot, jane, "sales")
    assert "last run ✅" in last_answer(bot, jane, "tag:finance")


def test_a_run_that_was_retried_is_not_a_plain_success(bot_in_process, jane):
    card = trigger(jane, "flaky")
    jane.click(card.wait_reply("no region"), "Retry")
    card.wait_text("Succeeded")
    answer = last_answer(bot_in_process, jane, "flaky")
    assert "1 recent run needed a retry" in answer
    assert "100%" not in answer


def test_a_retry_in_airflow_shows_even_if_the_bot_never_saw_the_failure(
    start_in_process, memory_airflow, injected_clock, jane
):
    dag_id = "flaky"
    run_id = memory_airflow.trigger(dag_id)
    memory_airflow.wait_run(dag_id, run_id, "failed")
    injected_clock.advance(60)
    clear = {"dry_run": False, "only_failed": False, "reset_dag_runs": True, "task_ids": ["load"]}
    memory_airflow.api("POST", f"/dags/{dag_id}/clearTaskInstances", clear | {"dag_run_id": run_id})
    memory_airflow.wait_run(dag_id, run_id)
    answer = last_answer(start_in_process(), jane, dag_id)
    assert "1 recent run needed a second try" in answer


@pytest.mark.slow_on_a_server
def test_a_retry_in_airflow_of_a_runs_only_task_shows(start_on_each, each_airflow, jane):
    dag_id = "status_retried"
    each_airflow.declare(dag_id, Dag(dag_id, Task("load", fail("no region"), succeed())))
    run_id = each_airflow.trigger(dag_id)
    each_airflow.wait_run(dag_id, run_id, "failed")
    clear = {"dry_run": False, "only_failed": False, "reset_dag_runs": True, "task_ids": ["load"]}
    each_airflow.api("POST", f"/dags/{dag_id}/clearTaskInstances", clear | {"dag_run_id": run_id})
    each_airflow.wait_run(dag_id, run_id)
    start_on_each()
    jane.slack.wait(lambda: "1 recent run needed" in jane.command(f"/dag-status {dag_id}").text, "the retry")
