import pytest

from tests.support import runs
from tests.support.bot import run_id_on, trigger
from tests.support.memory_airflow import held
from tests.support.proxy import Answer

DAG = "held_airflow"
DAGS = [held(DAG)]
TRIGGER = f"POST .*/{DAG}/dagRuns$"


def test_a_lost_answer_and_spent_tokens_still_give_one_run_and_its_notice(
    start_bot, airflow, proxy, slack, jane
):
    runs.forget(airflow, DAG)
    start_bot(proxy)
    proxy.lose_answer(TRIGGER)
    proxy.down(match=f"GET .*/{DAG}/dagRuns/manual", times=1)
    card = trigger(jane, DAG).wait_text("Queued")
    assert runs.run_ids(airflow, DAG) == [run_id_on(card)]
    for spoil, state, word in (
        (proxy.expire_token, "failed", "was marked as failed"),
        (proxy.invalidate_token, "success", "was marked as a success"),
    ):
        spoil()
        runs.mark(airflow, DAG, run_id_on(card), state)
        card.wait_reply(f"{DAG} {word}")


@pytest.mark.slow
def test_commands_answer_and_cards_say_they_are_stale_while_airflow_is_away(
    start_bot, airflow3, proxy_for, slack, jane
):
    proxy3 = proxy_for(airflow3)
    start_bot(proxy3)
    card = trigger(jane, DAG).wait_text("Queued")
    for fault in (proxy3.hang, lambda: proxy3.slow(5), proxy3.error_page, proxy3.down):
        proxy3.heal()
        fault()
        assert "not answering" in jane.command(f"/dag-status {DAG}").text
        assert "may be incomplete" in jane.command(f"/dag-status {DAG} {run_id_on(card)}").text
        assert jane.command("/trigger gated").modal()
    card.wait_text("may be out of date")
    assert "not answering" in jane.command("/dag-status").text
    runs.succeed(airflow3, DAG, run_id_on(card))
    proxy3.heal()
    card.wait_reply("succeeded")
    assert "out of date" not in card.wait_text("Succeeded").text


def test_a_request_waits_for_airflow_and_expires_with_a_word_to_its_person(
    start_in_process, memory_airflow, jane
):
    bot = start_in_process()
    fault = memory_airflow.proxy.error_page(503, match=TRIGGER)
    lost = trigger(jane, DAG, label="lost").wait_text("I will keep trying")
    bot.skip_time(3600)
    late = trigger(jane, DAG, label="late").wait_text("I will keep trying")
    assert lost.wait_reply(["did not start", "I gave up"]).pings == {jane.id}
    fault.remove()
    late.wait_text("Queued")
    assert runs.run_ids(memory_airflow, DAG) == [run_id_on(late)]
    assert jane.click(lost, "Edit and try again").modal("label").value("label") == "lost"


def test_a_run_that_airflow_refuses_gives_the_reason_and_no_secret(start_in_process, memory_airflow, jane):
    bot = start_in_process()
    memory_airflow.proxy.before(lambda _: Answer.json(400, {"detail": "'swordfish' is too long"}), TRIGGER)
    card = trigger(jane, DAG, label="postgresql://etl:hunter2@db/sales", pin="swordfish")
    notice = card.wait_reply(["did not start", "is too long"])
    told = card.wait_text("Not started").text + notice.text + str(bot.sql("SELECT * FROM audit")) + bot.log
    assert "swordfish" not in told
    assert "hunter2" not in told


def test_deleted_cleared_and_re_marked_runs_each_get_a_notice_for_each_ending(
    bot_in_process, memory_airflow, slack, jane
):
    deleted, cleared = (
        trigger(jane, DAG, label=label).wait_text("Queued") for label in ("deleted", "cleared")
    )
    runs.delete(memory_airflow, DAG, run_id_on(deleted))
    run_id = run_id_on(cleared)
    runs.succeed(memory_airflow, DAG, run_id)
    cleared.wait_reply("succeeded")
    runs.mark(memory_airflow, DAG, run_id, "failed")
    cleared.wait_reply("failed")
    runs.clear(memory_airflow, DAG, run_id)
    cleared.wait_text("Queued")
    runs.mark(memory_airflow, DAG, run_id, "failed")
    bot_in_process.wait_told(run_id, endings=3)
    deleted.wait_reply("was deleted in Airflow")
    assert len([reply for reply in cleared.replies if not reply.files]) == 3


def test_a_deleted_dag_ends_its_cards(bot_in_process, memory_airflow, jane):
    memory_airflow.declare("doomed", held("doomed"))
    card = trigger(jane, "doomed").wait_text("Queued")
    memory_airflow.remove_dags("doomed")
    card.wait_reply("was deleted in Airflow")


@pytest.mark.parametrize("seconds", [60, -60])
@pytest.mark.slow
def test_no_ending_is_lost_when_the_clocks_differ_by_a_minute(
    start_bot, airflow3, slack, jane, tmp_path, seconds
):
    """The bot's wall clock is shifted, so Airflow's own times and headers stay consistent."""
    (tmp_path / "sitecustomize.py").write_text(
        "import datetime, bot.kernel.clock as clock\n"
        f"clock.now = lambda: datetime.datetime.now(datetime.UTC) + datetime.timedelta(seconds={seconds})\n"
    )
    start_bot(airflow3, PYTHONPATH=str(tmp_path))
    jane.command(f"/dag-watch {DAG}", "general").wait_text("gets alerts")
    slack.wait_message("general", "turned on")
    card = trigger(jane, DAG).wait_text("The DAG is paused")
    runs.mark(airflow3, DAG, run_id_on(card), "failed")
    card.wait_reply("failed")
    slack.wait_message("general", "Failed")
