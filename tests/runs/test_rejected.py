"""A rejected question is its own ending, wherever the run is shown."""

from tests.support.airflow_client import run_path
from tests.support.bot import run_id_on, trigger, watch
from tests.support.memory_airflow import Dag, Task, ask, fail, succeed
from tests.support.oncall import clock_time

DAGS = [
    Dag("payout", Task("ask", ask("Pay it?")), Task("pay", succeed(), after=["ask"])),
    Dag("refund", Task("check", fail(), succeed()), Task("ask", ask("Refund it?"), after=["check"])),
]
OUTPUT = """
[dags.payout]
output_url = "https://files.example.com/{run_id}"
"""


def test_every_place_says_rejected_and_by_whom(start_in_process, jane, ada):
    start_in_process(toml=OUTPUT)
    card = trigger(jane, "payout")
    question = card.wait_reply("Pay it?")
    assert "Run output" in card.text
    ada.click(question, "Reject")
    notice = card.wait_reply("🚫 payout was rejected by ada.ops.")
    card.wait_text("🚫 Rejected by ada.ops")
    of_run = jane.command(f"/dag-status payout {run_id_on(card)}").text
    assert "Rejected by ada.ops" in of_run
    statuses = [jane.command(f"/dag-status {words}").text for words in ("payout", "mine")]
    assert all("Rejected" in text for text in statuses)
    for text in (card.text, notice.text, of_run, *statuses):
        assert not any(word in text for word in ("ucceeded", "✅", "Run output", "Retry"))


def test_a_rejection_in_airflow_has_the_name_that_airflow_gives(bot_in_process, memory_airflow, jane):
    card = trigger(jane, "payout")
    card.wait_reply("Pay it?")
    path = f"{run_path('payout', run_id_on(card))}/taskInstances/ask/-1/hitlDetails"
    memory_airflow.api("PATCH", path, {"chosen_options": ["Reject"], "params_input": {}})
    card.wait_reply(f"was rejected by {memory_airflow.environment()['AIRFLOW_USERNAME']}.")


def test_answers_that_cannot_be_read_make_no_success(bot_in_process, memory_airflow, jane):
    card = trigger(jane, "payout")
    card.wait_reply("Pay it?")
    memory_airflow.proxy.refuse(403, "hitlDetails")
    path = f"{run_path('payout', run_id_on(card))}/taskInstances/ask/-1/hitlDetails"
    memory_airflow.api("PATCH", path, {"chosen_options": ["Reject"], "params_input": {}})
    card.wait_reply("I could not check why some of its tasks were skipped.")
    assert "Succeeded" not in card.text


def test_a_failed_run_that_is_retried_and_rejected_has_not_recovered(bot_in_process, slack, jane, ada):
    watch(ada, "refund", "general")
    jane.command(f"/dag-watch refund digest {clock_time(jane, hours=6)}").wait_text("The next digest")
    card = trigger(jane, "refund")
    alert = slack.wait_message("general", ["refund", "Task check failed"])
    jane.click(card, "Retry")
    ada.click(card.wait_reply("Refund it?"), "Reject")
    alert.wait_text("rejected")
    bot_in_process.skip_time(6 * 3600)
    slack.wait_message(containing="Digest")
    assert not any("ecovered" in message.text or "ucceeded" in message.text for message in slack.messages())
