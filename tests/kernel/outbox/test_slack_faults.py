import signal
import sqlite3
import threading
from contextlib import closing

import psutil
import pytest

from tests.support import runs
from tests.support.bot import run_id_on, submit, trigger
from tests.support.memory_airflow import Dag
from tests.support.waiting import wait_for

DAG, POST = "held_slack", "chat.postMessage"
DAGS = [Dag(DAG, params={"label": {"default": "none"}}, paused=True)]


def end(airflow, card):
    runs.succeed(airflow, DAG, run_id_on(card.wait_text("Queued")))


def test_429_5xx_and_lost_answers_lose_and_double_nothing(bot_in_process, memory_airflow, slack, jane):
    def trouble():
        slack.faults.rate_limit(POST, retry_after=2)
        slack.faults.server_error(POST, 503)
        slack.faults.lose_answer(POST)
        slack.faults.server_error("chat.update")
        slack.faults.error("chat.update", "update_failed")

    trouble()
    card = trigger(jane, DAG)
    bot_in_process.wait_idle()
    trouble()
    card.wait_text("Queued")
    memory_airflow.set_paused(DAG, False)
    notice = card.wait_reply("succeeded")
    card.wait_text("Succeeded")
    bot_in_process.wait_idle()
    assert slack.messages(replies=True) == [card, notice]
    limited, following = slack.calls_to(POST)[:2]
    assert following.at - limited.at >= 2


def test_without_the_history_scopes_a_duplicate_is_preferred_to_silence(bot_in_process, slack, jane):
    slack.faults.error("conversations.history", "missing_scope", times=9)
    slack.faults.lose_answer(POST)
    submit(jane, DAG)
    bot_in_process.wait_idle()
    assert len(slack.messages(containing=DAG)) == 2


@pytest.mark.slow
def test_many_runs_that_end_together_under_429_each_get_their_notice(bot_in_process, memory_airflow, slack):
    places = [slack.add_channel(f"team-{index}") for index in range(10)]
    for index, place in enumerate(places):
        person = slack.add_person(f"analyst.{index}")
        place.members.add(person.id)
        slack.invite_bot(place)
        for number in range(3):
            submit(person, f"{DAG} label={index}-{number}", place)
    bot_in_process.wait_idle()
    slack.faults.rate_limit(POST, retry_after=1, seconds=6)
    memory_airflow.set_paused(DAG, False)
    cards = [card for place in places for card in slack.messages(place)]
    slack.wait(lambda: [len(card.replies) for card in cards] == [1] * 30, "30 notices", 120)


def test_a_notice_that_cannot_go_to_its_thread_still_reaches_the_person(
    bot_in_process, memory_airflow, slack, jane, sam
):
    archived = slack.add_channel("old-team")
    archived.members |= {jane.id, sam.id}
    deleted, shut, left = (
        trigger(jane, DAG, place, label=str(place)[:30])
        for place in ("data-pipelines", archived, "data-private")
    )
    for card in (deleted, shut, left):
        card.wait_text("The DAG is paused")
    sam.click(shut, "Notify me")
    shut.wait_reply("will be told")
    deleted.delete()
    slack.archive(archived)
    slack.remove_bot("data-private")
    memory_airflow.set_paused(DAG, False)
    assert slack.wait_message(containing=["succeeded", run_id_on(deleted)]).pings == {jane.id}
    for card in (shut, left):
        slack.wait_message(jane.dm, ["succeeded", run_id_on(card), "I cannot post in"])
    bot_in_process.wait_idle()
    assert [len(slack.messages(person.dm)) for person in (jane, sam)] == [2, 1]


def test_a_message_that_always_fails_holds_up_no_other(bot_in_process, slack, jane):
    slack.faults.error(POST, "internal_error", seconds=600, when=lambda post: "cursed" in str(post))
    submit(jane, DAG, label="cursed")
    slack.wait(lambda: slack.calls_to(POST), "its first try")
    trigger(jane, DAG, label="fine")
    assert not slack.messages(containing="cursed")


@pytest.mark.slow
def test_the_socket_comes_back_and_the_health_check_fails_until_then(bot3, slack, jane):
    for kill_socket in (slack.drop_sockets, slack.refresh_sockets, slack.silence_sockets):
        slack.refuse_connections()
        kill_socket()
        wait_for(lambda: bot3.status_of("/healthz") == 503, what=kill_socket.__name__)
        slack.refuse_connections(False)
        wait_for(lambda: bot3.status_of("/healthz") == 200, what=kill_socket.__name__)
        assert "Your runs" in jane.command("/dag-status mine").text


@pytest.mark.slow
def test_a_replica_that_froze_in_a_post_removes_its_spare_card(start_bot, airflow3, slack, jane):
    frozen, thawed = start_bot(airflow3), threading.Event()

    def freeze(_):
        # Frozen inside a write, it would keep SQLite's lock, and the other replica could not start.
        with closing(sqlite3.connect(frozen.folder / "dagbot.db", timeout=60)) as db:
            db.execute("BEGIN IMMEDIATE")
            frozen.process.send_signal(signal.SIGSTOP)
            wait_for(lambda: psutil.Process(frozen.process.pid).status() == psutil.STATUS_STOPPED)
        thawed.wait(120)

    held = slack.faults.before(POST, freeze)
    submit(jane, DAG)
    slack.wait(lambda: held.hits, "the first post")
    slack.drop_sockets()
    other = start_bot(airflow3)
    card = slack.wait_message(containing=DAG)
    thawed.set()
    frozen.process.send_signal(signal.SIGCONT)
    slack.wait(lambda: slack.calls_to("chat.delete"), "the spare to be removed")
    end(airflow3, card)
    card.wait_text("Succeeded")
    other.wait_idle()
    assert slack.messages() == [card]


@pytest.mark.slow
def test_a_post_that_lands_after_its_repeat_is_removed_and_a_slow_one_is_waited_for(
    start_bot, airflow3, slack, jane
):
    bot, repeated = start_bot(airflow3), threading.Event()
    slack.faults.delay(POST, 12)
    slow = trigger(jane, DAG, label="slow")
    bot.wait_idle()
    assert len(slack.calls_to(POST)) == 1

    held = slack.faults.before(POST, lambda _: repeated.wait(120))
    submit(jane, DAG, label="late")
    slack.wait(lambda: held.hits, "the first post")
    bot.restart()
    late = slack.wait_message(containing="late")
    repeated.set()
    slack.wait(lambda: slack.calls_to("chat.delete"), "the spare to be removed")
    assert slack.messages() == [slow, late]
