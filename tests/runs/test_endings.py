"""What Slack says of runs that really run, and end in the ways that Airflow's own state hides."""

from datetime import UTC, datetime

import pytest

from tests.support import ending_dags, runs
from tests.support.adapter import adapter_for
from tests.support.bot import alerts, run_id_on, trigger, watch
from tests.support.memory_airflow import Dag, Task, fail, held
from tests.support.proxy import Answer
from tests.support.sample_dags import gated
from tests.support.waiting import wait_for

PREFIX = "told"
LONG = 200
DAGS = [
    held("held_endings"),
    gated("gated_and_cancelled", fail("the gate is shut")),
    Dag("awaits_retry", Task("fail", fail(), retries=1, retry_seconds=3600)),
]
# Keeps other tests' runs out of the lists.
ONLY_THESE = f"""
[[rules]]
who = "members"
allow = ["trigger", "operate"]
dags = "{PREFIX}_*"
"""


@pytest.fixture(scope="module")
def dags(airflow):
    ending_dags.load(airflow, PREFIX)
    yield
    airflow.remove_dags(PREFIX)


def words(card):
    return [reply for reply in card.replies if not reply.files]


def wait_asleep(airflow, name, card):
    ending_dags.wait_executed(airflow, f"{PREFIX}_{name}", run_id_on(card), "sleep")


def wait_stopped(airflow, name, card):
    ending_dags.wait_stopped(airflow, f"{PREFIX}_{name}", run_id_on(card))


@pytest.mark.every_release
@pytest.mark.slow
def test_each_ending_is_told_once_and_truly_under_the_role_op(start_bot, airflow, dags, slack, jane, ada):
    bot = start_bot(toml=ONLY_THESE, **airflow.environment("op"))
    watch(ada, f"{PREFIX}_*", "general")
    cards = {
        name: trigger(jane, f"{PREFIX}_{name}") for name in ("sleeps", "teardown", "soft_fail", "parked")
    }
    hidden = airflow.trigger(f"{PREFIX}_fail_fast")
    for name in ("parked", "sleeps", "teardown"):
        if name != "parked":
            wait_asleep(airflow, name, cards[name])
        ada.click(cards[name], "Cancel")
        notice = cards[name].wait_reply(f"🛑 {PREFIX}_{name} was cancelled by ada.ops", LONG)
        assert notice.pings == {jane.id}
        retry = cards[name].wait_text("🛑 Cancelled").button("Retry")
        assert ("could run twice at once" in (retry.confirmation or "")) == (name != "parked")
    assert "Every task was skipped" in cards["soft_fail"].wait_reply("Nothing ran", LONG).text
    alert = slack.wait_message("general", [hidden, "Airflow shows it as a success"], LONG)

    # Airflow 2 moves a run's end time when its stopped task exits, and the poll then brings it again.
    for name in ("sleeps", "teardown"):
        wait_stopped(airflow, name, cards[name])
        assert "Cancelled" in ada.command(f"/dag-status {PREFIX}_{name} {run_id_on(cards[name])}").text
    bot.wait_idle()
    assert alerts(slack, "general") == [alert]
    assert [len(words(card)) for card in cards.values()] == [1, 1, 1, 1]
    assert not any(card.pings for card in cards.values())
    assert not any("ucceeded" in str(call) for call in slack.calls if call.method.startswith("chat."))

    card = cards["teardown"]
    ada.click(card, "Retry")
    assert not card.wait_reply("ada.ops retried").pings
    assert card.wait_reply(f"✅ {PREFIX}_teardown succeeded", LONG).pings == {jane.id, ada.id}
    done = ending_dags.executions(airflow, f"{PREFIX}_teardown", run_id_on(card))
    assert done == {"setup": 2, "sleep": 2, "last": 1, "teardown": 2}

    failing = f"{PREFIX}_fail_fast"
    assert failing in ada.command("/dag-status failed").text
    runs.delete(airflow, failing, hidden)
    wait_for(lambda: failing not in ada.command("/dag-status failed").text, what="the deleted run to go")


@pytest.mark.slow
def test_a_status_reads_the_tasks_of_runs_that_the_bot_never_followed(bot, airflow, dags, jane):
    started = {name: airflow.trigger(f"{PREFIX}_{name}") for name in ("soft_fail", "all_done", "mapped")}
    mapped = f"{PREFIX}_mapped"
    airflow.wait_run(mapped, started["mapped"], "failed")
    api = adapter_for(airflow)
    [failed] = api.latest_runs(mapped, 1)
    api.retry(api.run(failed.ref))
    expected = {
        "soft_fail": "Nothing ran",
        "all_done": "Succeeded, with failed tasks",
        "mapped": "✅ Succeeded",
    }
    for name, word in expected.items():
        airflow.wait_run(f"{PREFIX}_{name}", started[name])

        def classified(name=name, word=word):
            text = jane.command(f"/dag-status {PREFIX}_{name}").text
            assert word in text or "✅" not in text
            return word in text and text

        assert "usually takes" not in wait_for(classified, what=word)
    assert api.was_resumed(api.run(failed.ref))
    assert not api.was_resumed(api.latest_runs(f"{PREFIX}_all_done", 1)[0])


def test_a_cancel_counts_only_if_airflow_took_it(start_in_process, memory_airflow, slack, jane):
    start_in_process()
    watch(jane, "gated_and_cancelled", "general")
    refused = trigger(jane, "gated_and_cancelled").wait_text("Now: wait_at_gate")
    memory_airflow.proxy.error_page(503, match="PATCH .*/gated_and_cancelled/dagRuns/")
    jane.click(refused, "Cancel")
    refused.wait_text("Cancelling")
    memory_airflow.open_gate("gated_and_cancelled", run_id_on(refused))
    refused.wait_reply("❌ gated_and_cancelled failed")
    refused.wait_reply(["I could not cancel", "had already ended"])
    slack.wait_message("general", run_id_on(refused))

    taken = trigger(jane, "held_endings")
    memory_airflow.proxy.lose_answer("PATCH .*/held_endings/dagRuns/")
    jane.click(taken, "Cancel")
    taken.wait_reply("was cancelled by jane.doe")


def test_a_trigger_is_unknown_until_airflow_can_say_and_one_too_large_is_refused_once(
    start_in_process, memory_airflow, jane
):
    dag, proxy = "held_endings", memory_airflow.proxy
    bot, post = start_in_process(), f"POST .*/{dag}/dagRuns$"
    proxy.before(lambda _: Answer.html(413), post, times=1)
    large = trigger(jane, dag, label="large")
    assert "Edit and try again" in large.wait_reply(["did not start", "too large"]).buttons
    assert len(proxy.requests(post)) == 1

    proxy.down(match=f"GET .*/{dag}/dagRuns/manual")
    proxy.down(match=r"/~/dagRuns(\?|/list)")
    proxy.lose_answer(post)
    made = trigger(jane, dag, label="made").wait_text("I will keep trying")
    proxy.down(match=post)
    lost = trigger(jane, dag, label="lost").wait_text("I will keep trying")
    bot.skip_time(3600)
    for card in (made, lost):
        card.wait_reply("I cannot tell whether Airflow took")
        card.wait_text("May have started")
    proxy.heal()
    made.wait_text("Queued", timeout=600)
    lost.wait_reply(["did not start", "does not have this run"], timeout=600)
    assert len(words(made)) == 1


def test_an_ending_that_the_poll_missed_is_asked_for_by_id(bot_in_process, memory_airflow, slack, jane):
    watch(jane, "held_endings")
    run_id = memory_airflow.trigger("held_endings")
    slack.wait(lambda: bot_in_process.sql("SELECT 1 FROM runs WHERE run_id = :run", run=run_id), "the poll")
    runs.mark(memory_airflow, "held_endings", run_id, "failed")
    memory_airflow.state.runs["held_endings", run_id].updated_at = datetime(2024, 1, 1, tzinfo=UTC)
    slack.wait_message(containing=run_id, timeout=300)


@pytest.mark.slow
def test_a_slow_pause_is_still_being_tried_and_then_done(start_bot, airflow3, proxy_for, ada):
    dag, proxy = "slow_pause", proxy_for(airflow3)
    airflow3.add_dags(dag, f"from airflow import DAG\ndag = DAG('{dag}', schedule=None)")
    start_bot(proxy)
    status = ada.command(f"/dag-status {dag}")
    proxy.slow(60, match=f"PATCH .*/{dag}")
    form = ada.click(status, "Pause").modal("Why")
    assert form.fill("Why", "a test").choose("Resume", "In 1 hour").submit().closed
    pause = ada.slack.wait_message(containing=f"is pausing {dag}")
    proxy.heal()
    pause.wait_text(f"ada.ops paused {dag}", timeout=LONG)
    assert airflow3.api("GET", f"/dags/{dag}")["is_paused"]
    airflow3.remove_dags(dag)


def test_draining_follows_the_dags_state_at_that_moment(start_in_process, memory_airflow, slack, ada):
    dag = "awaits_retry"

    def start(choice):
        form = ada.command(f"/trigger {dag}").modal("This DAG is paused")
        if not form.choose("This DAG is paused", choice).submit().closed:
            assert form.submit().closed

    def state():
        return memory_airflow.api("GET", f"/dags/{dag}")["scheduling_state"]

    memory_airflow.set_paused(dag, True)
    start_in_process()
    start("Run now")
    slack.wait(lambda: state() == "draining", what="the drain")
    assert "Paused" in ada.command(f"/dag-status {dag}").text
    start("Unpause it")
    slack.wait(lambda: state() == "active", what="the unpause")

    memory_airflow.set_paused(dag, True)
    slack.wait(lambda: "Paused" in ada.command(f"/dag-status {dag}").text, what="the pause to show")

    def unpause_meanwhile(_):
        memory_airflow.set_paused(dag, False)
        return Answer.html(503)

    memory_airflow.proxy.before(unpause_meanwhile, f"POST .*/{dag}/dagRuns$", times=1)
    start("Run now")
    slack.wait(lambda: len(runs.run_ids(memory_airflow, dag)) == 3, what="the run")
    assert state() == "active"
