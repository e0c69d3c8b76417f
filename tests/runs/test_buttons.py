from tests.support import runs
from tests.support.airflow_client import run_path
from tests.support.bot import run_id_on, trigger
from tests.support.memory_airflow import Dag, Task, fail, held, succeed
from tests.support.sample_dags import FAILING, gated

RETRIED = Dag(
    "buttons_retry",
    Task("flaky", copies=[[succeed()], [fail("only the first time"), succeed()]]),
    Task("blocked", after=["flaky"]),
    Task("tidy_up", after=["flaky"], rule="all_done"),
    Task("aside"),
)
LINKS = [["gs://bucket/a", "gs://bucket/b"], {"Report": "https://example.com/r"}]
PUBLISHING = Dag(
    "publishing",
    Task("one", succeed(output_url="s3://bucket/report.csv", output_url_too="https://example.com/not-this")),
    Task("publish", copies=[[succeed(output_url=links)] for links in LINKS]),
)
DAGS = [held("held_buttons"), FAILING, PUBLISHING, gated("shut", fail("the gate is shut"))]


def task_states(airflow, dag_id, run_id):
    found = airflow.api("GET", f"{run_path(dag_id, run_id)}/taskInstances")["task_instances"]
    return {task["state"] for task in found}


def notices(card):
    return [reply for reply in card.replies if reply.text.startswith("@") and reply.pings]


def test_retry_brings_the_card_back_to_life_and_a_double_click_retries_once(
    start_on_each, each_airflow, jane, ada
):
    each_airflow.declare("buttons_retry", RETRIED)
    bot = start_on_each()
    card = trigger(jane, "buttons_retry")
    first = card.wait_reply("only the first time")
    retry = card.button("Retry")
    ada.click(retry)
    ada.click(retry)
    card.wait_reply("ada.ops retried the failed tasks")
    second = card.wait_reply("✅ buttons_retry succeeded")
    assert second.pings == {jane.id, ada.id}
    assert task_states(each_airflow, "buttons_retry", run_id_on(card)) == {"success"}
    card.wait_text("✅ Succeeded")
    assert "asked for already" in jane.click(retry).text
    bot.wait_idle()
    assert notices(card) == [first, second]
    assert not first.buttons
    assert len(bot.sql("SELECT id FROM requests WHERE action = 'retry'")) == 1


def test_cancel_asks_first_reads_as_cancelled_and_retry_finishes_what_it_skipped(
    start_on_each, each_airflow, jane, sam
):
    each_airflow.declare("buttons_cancel", gated("buttons_cancel"))
    start_on_each()
    card = trigger(jane, "buttons_cancel").wait_text("Now: wait_at_gate")
    cancel = card.button("Cancel")
    assert "Cancel this run?" in cancel.confirmation
    assert "“operate” right" in sam.click(cancel).text
    jane.click(cancel)
    card.wait_reply("was cancelled by jane.doe")
    card.wait_text("🛑 Cancelled")
    assert "Failed" not in card.text
    each_airflow.open_gate("buttons_cancel", run_id_on(card))
    jane.click(card, "Retry")
    card.wait_reply("✅ buttons_cancel succeeded")
    assert task_states(each_airflow, "buttons_cancel", run_id_on(card)) == {"success"}


def test_a_stale_cancel_leaves_an_ended_run_alone(start_in_process, memory_airflow, jane):
    start_in_process()
    card = trigger(jane, "held_buttons")
    cancel = card.button("Cancel")
    runs.succeed(memory_airflow, "held_buttons", run_id_on(card))
    card.wait_reply("succeeded")
    assert "It is now: succeeded" in jane.click(cancel).text
    assert runs.fetch(memory_airflow, "held_buttons", run_id_on(card))["state"] == "success"


def test_notify_me_works_on_a_card_and_on_a_run_that_has_none(
    bot_in_process, memory_airflow, slack, jane, sam
):
    card = trigger(jane, "held_buttons")
    sam.click(card, "Notify me")
    assert not card.wait_reply("sam.lee will be told").pings
    foreign = memory_airflow.trigger("held_buttons", {"label": "from elsewhere", "pin": "swordfish"})
    sam.click(sam.command(f"/dag-status held_buttons {foreign}"), "Notify me")
    own = slack.wait_message(sam.dm, [foreign, "label = from elsewhere"])
    assert "swordfish" not in own.text
    for run_id in (run_id_on(card), foreign):
        runs.succeed(memory_airflow, "held_buttons", run_id)
    assert card.wait_reply("succeeded").pings == {jane.id, sam.id}
    assert own.wait_reply("succeeded").pings == {sam.id}


def test_the_log_is_for_who_may_operate_and_the_graph_goes_to_the_thread(bot_in_process, slack, jane, sam):
    card = trigger(jane, "failing_python")
    card.wait_file()
    assert "“logs” right" in sam.click(card, "Show log").text
    log = jane.click(card, "Show log").modal("checking the rows")
    assert "ValueError: row 3 has no region" in log.text
    show = card.button("Show graph")
    sam.click(show)
    sam.click(show)
    assert not card.wait_reply("sam.lee asked for the graph").pings
    bot_in_process.wait_idle()
    slack.wait(lambda: sum(len(reply.files) for reply in card.replies) == 2, "one more picture")


def test_everything_else_works_when_uploads_are_refused(start_in_process, slack, jane):
    slack.disable_uploads()
    start_in_process()
    card = trigger(jane, "failing_python")
    card.wait_reply("ValueError")
    jane.click(card, "Show graph")
    card.wait_reply(["could not put a picture", "file_uploads_disabled"])


def test_links_that_tasks_publish_join_the_card(bot_in_process, jane):
    links = trigger(jane, "publishing").wait_text(["Succeeded", "Report", "report.csv"]).links
    assert links["Report"] == "https://example.com/r"
    assert links["a"] == "https://console.cloud.google.com/storage/browser/bucket/a"
    assert not any("not-this" in url for url in links.values())


def test_a_shared_channel_gets_no_arguments_errors_pictures_or_outputs(
    start_in_process, memory_airflow, slack, jane
):
    bot = start_in_process(DAGBOT_OUTPUT_URL="gs://bucket/{dag_id}/{run_id}")
    card = trigger(jane, "shut", "partner-connect", label="top secret").wait_text("Running")
    memory_airflow.open_gate("shut", run_id_on(card))
    card.wait_reply("Task wait_at_gate failed")
    slack.wait(lambda: bot.sql("SELECT 1 FROM endings WHERE cause LIKE '%gate is shut%'"), "the cause")
    jane.click(jane.command("/dag-status shut", "partner-connect"), "Share to channel")
    slack.wait_message("partner-connect", "Shared by")
    bot.wait_idle()
    for message in slack.messages("partner-connect", replies=True):
        assert "top secret" not in message.text
        assert "gate is shut" not in message.text
        assert not message.files
        assert not any("bucket" in url for url in message.links.values())
