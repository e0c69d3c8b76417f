"""A run that Airflow refuses to talk about holds up no other run, and is read again by a job."""

import pytest

from tests.support.bot import run_id_on, trigger
from tests.support.memory_airflow import held
from tests.support.proxy import Answer
from tests.support.sample_dags import gated

DAGS = [held("held_broken"), held("held_fine"), gated("gated_broken"), gated("gated_fine")]


def refuse(airflow, match, status):
    """Also refuses a batch whose body names the broken DAG."""

    def answer(exchange):
        is_named = "_broken" in exchange.path or b"_broken" in exchange.body
        return Answer.json(status, {"detail": "No"}) if is_named else None

    return airflow.proxy.before(answer, match)


def failing_kinds(bot):
    return {kind for (kind,) in bot.sql("SELECT kind FROM jobs WHERE last_error != ''")}


@pytest.mark.parametrize("status", [403, 500])
def test_other_cards_show_progress_and_the_refused_one_catches_up(
    bot_in_process, memory_airflow, jane, status
):
    refusal = refuse(memory_airflow, "/taskInstances", status)
    broken = trigger(jane, "gated_broken").wait_text("Running")
    trigger(jane, "gated_fine").wait_text("Now:")
    jane.slack.wait(
        lambda: failing_kinds(bot_in_process) & {"read_progress", "poll_progress"}, "a failing job"
    )
    assert "Now:" not in broken.text
    refusal.remove()
    broken.wait_text("Now:")
    jane.slack.wait(lambda: not failing_kinds(bot_in_process), "the job to recover")


def test_a_deleted_run_is_noticed_though_another_cannot_be_read(bot_in_process, memory_airflow, jane):
    cards = {dag: trigger(jane, dag).wait_text("Queued") for dag in ("held_broken", "held_fine")}
    refusal = refuse(memory_airflow, "GET .*/dagRuns/", 403)
    for dag, card in cards.items():
        del memory_airflow.state.runs[dag, run_id_on(card)]
    cards["held_fine"].wait_reply("was deleted")
    jane.slack.wait(lambda: "reread_run" in failing_kinds(bot_in_process), "a failing job")
    assert not cards["held_broken"].replies
    refusal.remove()
    cards["held_broken"].wait_reply("was deleted")


def test_a_card_whose_job_was_lost_gets_a_new_one(start_in_process, jane):
    bot = start_in_process()
    trigger(jane, "gated_fine").wait_text("Now:")
    bot.stop()
    bot.sql("DELETE FROM jobs WHERE kind LIKE '%_progress'")
    bot.sql("UPDATE runs SET progress = '{}'")
    bot.start()
    jane.slack.wait(lambda: bot.sql("SELECT 1 FROM runs WHERE progress LIKE '%running%'"), "its progress")
