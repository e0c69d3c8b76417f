"""Where the bot answers: in a DM, to a mention, in a thread, and when a response URL fails."""

import pytest

from tests.support import runs
from tests.support.bot import run_id_on, trigger
from tests.support.memory_airflow import Dag
from tests.support.slack import MANIFEST, RELEASED_MANIFEST, Slack

DAG = "held_answers"
DAGS = [Dag("bot_quick"), Dag(DAG, paused=True)]


@pytest.fixture
def slack(request):
    with Slack(getattr(request, "param", MANIFEST)) as sandbox:
        yield sandbox


def test_a_dm_or_a_mention_gets_help_or_the_status_and_only_the_asker_sees_it(bot_in_process, slack, jane):
    jane.say("hello?", jane.dm)
    slack.wait_message(jane.dm, "/dag-watch to get alerts")
    slack.deliver_twice()
    jane.say(f"Is “{DAG.upper()}” done?", jane.dm)
    assert "Trigger" in slack.wait_message(jane.dm, DAG).buttons

    question = jane.say("@dagbot help")
    assert jane.wait_ephemeral("/trigger to start a run").thread_ts is None
    jane.say(f"@dagbot and {DAG}?", thread_ts=question.ts)
    assert jane.wait_ephemeral(DAG).thread_ts == question.ts
    assert {message.user_id for message in slack.messages(replies=True)} == {jane.id}
    # Two questions and two answers: neither a second delivery nor the bot's own messages were answered.
    assert len(slack.messages(jane.dm)) == 4


def test_a_private_answer_shows_where_the_person_is_looking(
    start_in_process, memory_airflow, slack, jane, sam
):
    start_in_process(DAGBOT_ALLOW=jane.id, DAGBOT_CONTACT="Ada in #data")
    card = trigger(jane, DAG).wait_text("Queued")
    runs.mark(memory_airflow, DAG, run_id_on(card), "failed")
    notice = card.wait_reply("failed")
    notice.surface.broadcast = False
    assert sam.click(notice, notice.buttons[0]).wait_text("no access").thread_ts == card.ts
    assert sam.click(card.wait_text("Marked as failed"), "Run again").wait_text("no access").thread_ts is None

    slack.faults.error("response_url", "expired_url")
    assert sam.click(card, "Run again").wait_text("Ask Ada in #data for it.").ephemeral


@pytest.mark.parametrize("slack", [RELEASED_MANIFEST], indirect=True)
def test_an_app_installed_from_the_released_manifest_keeps_working(bot_in_process, slack, jane):
    jane.say("@dagbot help")
    jane.say("help", jane.dm)
    assert trigger(jane, "bot_quick").wait_reply("succeeded").notified == {jane.id}
    jane.home("Your runs")
    bot_in_process.wait_idle()
    assert not jane.ephemerals
    assert not [call for call in slack.calls if call.error == "missing_scope"]
