"""Why it failed, and why it waits."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.support import runs
from tests.support.bot import run_id_on, trigger
from tests.support.memory_airflow import held
from tests.support.proxy import Answer

DAGS = [held("held_why")]
CAUSES = {
    "failing_python": ["Task transform failed on try 1", "ValueError: row 3 has no region"],
    "failing_bash": ["Task copy failed", "cp: disk quota exceeded"],
    "failing_mapped": ["Task divide[1] failed", "ZeroDivisionError"],
    "failing_run_timeout": ["timed out after", "dagrun_timeout"],
    "failing_huge_error": ["ValueError: 50,000 rows are invalid"],
    "failing_but_green": ["but not every task did", "Task validate failed", "checksum differs"],
}


@pytest.mark.slow
def test_each_notice_names_what_really_failed(bot, slack, jane):
    cards = {dag_id: trigger(jane, dag_id) for dag_id in CAUSES}
    for dag_id, card in cards.items():
        notice = card.wait_reply(CAUSES[dag_id], timeout=150)
        assert notice.pings == {jane.id}
        assert len(notice.text) < 900
    cards["failing_but_green"].wait_text("Succeeded, with failed tasks")
    assert cards["failing_python"].wait_file().content.startswith(b"\x89PNG")


def test_passwords_reach_neither_slack_nor_the_log_nor_the_store(bot, airflow, slack, jane):
    card = trigger(jane, "failing_with_password", pin="4711-swordfish")
    card.wait_reply("ConnectionError")
    log = jane.click(card, "Show log").modal("connecting with")
    assert runs.fetch(airflow, "failing_with_password", run_id_on(card))["conf"] == {"pin": "4711-swordfish"}
    stored = b"".join(path.read_bytes() for path in bot.folder.glob("dagbot.db*")).decode(errors="replace")
    sent = json.dumps([call.arguments for call in slack.calls], default=str)
    for secret in ("swordfish", "hunter2"):
        assert secret not in log.text + sent + bot.log + stored


def test_a_marked_run_and_a_task_with_no_log_are_said_plainly(bot_in_process, memory_airflow, jane):
    marked, dead = trigger(jane, "held_why"), trigger(jane, "held_why")
    for card in (marked, dead):
        card.wait_text("Queued")
    runs.mark(memory_airflow, "held_why", run_id_on(marked), "failed")
    runs.end(memory_airflow, "held_why", run_id_on(dead), "failed")
    marked.wait_reply(["failed", "marked"])
    dead.wait_reply(["Task only failed", "I cannot read the task's log"])
    assert len([reply for reply in marked.replies if not reply.files]) == 1


def test_a_log_that_hangs_does_not_delay_the_notice(start_bot, airflow3, proxy_for, jane):
    proxy = proxy_for(airflow3)
    start_bot(proxy)
    proxy.hang(match="/logs/")
    notice = trigger(jane, "failing_python").wait_reply("Task transform failed")
    assert "ValueError" not in notice.text
    proxy.heal()
    notice.wait_text("ValueError: row 3 has no region")


@pytest.mark.slow
def test_a_waiting_run_says_why(start_bot, airflow, proxy, jane, gate):
    airflow.request("POST", "/pools", {"name": "bot_pool", "slots": 0})
    runs.forget(airflow, "gated_one_at_a_time")
    start_bot(proxy)
    trigger(jane, "gated_one_at_a_time", gate=gate).wait_text("Now: wait_at_gate")
    form = jane.command("/trigger bot_quick").modal()
    form.click("More options")
    form.pick("Logical date", datetime.now(UTC) + timedelta(days=3))
    if not form.submit().closed:
        assert form.submit().closed
    reasons = {
        "bot_quick": (jane.slack.wait_message(containing="bot_quick"), "logical date is in the future"),
        "held_why": (trigger(jane, "held_why"), "The DAG is paused"),
        "gated_one_at_a_time": (trigger(jane, "gated_one_at_a_time", gate=gate), "max_active_runs"),
        "bot_starved": (trigger(jane, "bot_starved"), "The pool “bot_pool” is full"),
        "failing_awaiting_retry": (trigger(jane, "failing_awaiting_retry"), "its retry is due"),
    }
    try:
        for card, reason in reasons.values():
            card.wait_text(reason, timeout=120)
        dead = {"scheduler": {"status": "unhealthy"}, "metadatabase": {"status": "healthy"}}
        proxy.before(lambda _: Answer.json(200, dead), match="/health")
        reasons["bot_starved"][0].wait_text("scheduler is down", timeout=120)
    finally:
        for dag_id, (card, _) in reasons.items():
            runs.mark(airflow, dag_id, run_id_on(card), "failed")
