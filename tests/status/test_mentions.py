"""What the bot makes of a DM or a mention."""

import random

import pytest

from bot.status.rules import LIST_WORDS, Intent, read_message
from tests.support.memory_airflow import Dag, Task

DAGS = [Dag("sales_daily", Task("load"), schedule="0 6 * * *")]
IDS = ["done", "sales_daily", "payroll"]
RUN_ID = "manual__2026-01-01T00:00:00+00:00"


def read(text):
    return read_message(text, IDS, LIST_WORDS, lambda words: words in ("yesterday", "last week"))


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("<@U1> is Sales_Daily done?", "Sales_Daily"),
        ("<@U1|dagbot>: `prod/sales_daily`, please", "prod/sales_daily"),
        ("*sales_daily*", "sales_daily"),
        (f"sales_daily {RUN_ID}", f"sales_daily {RUN_ID}"),
        (RUN_ID, RUN_ID),
        ("did sales_daily run yesterday?", "sales_daily yesterday"),
        ("payroll last week", "payroll last week"),
        ("did sales_daily run?", "sales_daily"),
        ("why is sales_daily late?", "sales_daily"),
        ("run status of payroll", "payroll"),
        ("done", "done"),
        ("what has FAILED?", "failed"),
        ("What’s failing?", "failed"),
        ("could you show me my runs, please", "mine"),
        ("is anything late?", "late"),
        ("how is tag:finance", "tag:finance"),
        ("what failed in tag:finance", "failed tag:finance"),
        ("sales_*", "sales_*"),
        ("status", ""),
        # These go on to the look-up, which suggests names.
        ("why is sales_dialy late?", "sales_dialy"),
        ("is payrol late", "payrol"),
        ("is hidden_dag ready", "hidden_dag"),
        ("<@U1> help sales_daily", None),
        ("<@U1>", None),
        ("hello?", None),
    ],
)
def test_a_sentence_gives_the_status_query_that_it_names(text, query):
    assert read(text) == Intent(query)


@pytest.mark.parametrize(
    "text",
    [
        "sorry I'm late",
        "running late, back at 5",
        "are you running?",
        "what failed yesterday",
        "is the warehouse late",
        "my failed runs",
        "late " * 1000,
    ],
)
def test_a_list_is_no_answer_to_a_sentence_that_only_has_its_word(text):
    assert read(text).query is None
    assert read(text).rest


@pytest.mark.parametrize(
    ("text", "intent"),
    [
        ("please run sales_daily", Intent("sales_daily", "run")),
        ("Hi, can you start payroll for me?", Intent("payroll", "run")),
        ("I’d like to trigger payroll", Intent("payroll", "run")),
        ("run payroll tomorrow at 9", Intent("payroll", "run", "tomorrow at 9")),
        ("PAUSE sales_daily", Intent("sales_daily", "pause")),
        ("sales_daily pause", Intent("sales_daily", "pause")),
        ("pause tag:finance", Intent("tag:finance", "pause")),
        ("payroll failed, please retry it", Intent("payroll", "retry", "failed retry it")),
        ("cancel it", Intent(None, "cancel")),
        ("who owns payroll?", Intent("payroll", rest="who owns")),
        ("don't pause payroll", Intent("payroll", rest="don't pause")),
    ],
)
def test_an_order_and_words_left_over_are_noticed(text, intent):
    assert read(text) == intent


def test_no_unknown_word_is_dropped_silently():
    rng = random.Random(25)
    words = ["why", "is", "late", "failed", "payroll", "tag:x", "please", "run", "my", "status", "the"]
    for _ in range(500):
        sentence = rng.choices(words, k=rng.randrange(6))
        sentence.insert(rng.randrange(len(sentence) + 1), "zebra")
        intent = read(" ".join(sentence))
        assert intent.verb or "zebra" in intent.rest, sentence


def answer_to(bot, person, text):
    # Slack takes one message a second in a conversation.
    bot.skip_time(2)
    before = len(person.slack.messages(person.dm))
    person.say(text, person.dm)
    return person.slack.wait(lambda: person.slack.messages(person.dm)[before + 1 :], "an answer")[0]


def test_a_misspelt_name_or_small_talk_never_gets_a_list(bot_in_process, jane):
    guess = answer_to(bot_in_process, jane, "why is sales_dialy late?").wait_text(
        ["Did you mean", "sales_daily"]
    )
    lost = answer_to(bot_in_process, jane, "sorry I'm late").wait_text("I did not understand")
    assert "No scheduled run" not in guess.text + lost.text
    answer_to(bot_in_process, jane, "who owns sales_daily?").wait_text(
        ["I understood only sales_daily", "Up to date"]
    )


def test_an_order_does_nothing_and_offers_the_form(bot_in_process, memory_airflow, jane, ada):
    run = answer_to(bot_in_process, jane, "please run sales_daily").wait_text("Nothing was done")
    assert run.buttons == ["Trigger"]
    jane.click(run, "Trigger").modal("Trigger a DAG").close()
    answer_to(bot_in_process, jane, "run sales_daily at 9").wait_text("/trigger sales_daily at 9")
    ada.click(
        answer_to(bot_in_process, ada, "pause sales_daily").wait_text("Nothing was done"), "Pause"
    ).modal("Why")
    # Jane may not pause DAGs.
    assert (
        "Pause"
        not in answer_to(bot_in_process, jane, "pause sales_daily").wait_text("Nothing was done").buttons
    )
    answer_to(bot_in_process, jane, "run sales_dialy").wait_text(["Nothing was done", "Did you mean"])
    bot_in_process.wait_idle()
    assert not bot_in_process.sql("SELECT 1 FROM requests UNION ALL SELECT 1 FROM maintenances")
