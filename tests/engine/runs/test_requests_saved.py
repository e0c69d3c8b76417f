"""What the bot does not ask for, or asks for ahead of time. Counted, not timed."""

import pytest

from bot.airflow.endpoints import RUN_BATCH_SIZE
from tests.support import runs
from tests.support.bot import run_id_on, trigger
from tests.support.days import dag_file
from tests.support.proxy import Answer
from tests.support.waiting import wait_for

DAG = "held_saved"
SWEEP = "POST .*/~/dagRuns/list"


@pytest.fixture(scope="module")
def airflow(airflow3):
    airflow3.add_dags("saved", dag_file([(DAG, "None", "UTC", "2024-01-01", "", True)]))
    yield airflow3
    runs.forget(airflow3, DAG)
    airflow3.remove_dags("saved")


def test_a_list_does_not_sweep_more_unfinished_runs_than_fit_a_page(start_bot, airflow, proxy, jane):
    run_id = airflow.trigger(DAG)
    bot = start_bot(proxy)
    wait_for(lambda: bot.sql("SELECT 1 FROM environments WHERE active_read_at IS NOT NULL"))
    # The copies are only in the bot's store, as so many in Airflow would slow every other test's bot.
    proxy.hang(match=SWEEP)
    columns = [row.name for row in bot.sql("PRAGMA table_info(runs)") if row.name not in ("id", "run_id")]
    names = ", ".join(f'"{name}"' for name in columns)
    bot.sql(
        f"""WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < :most)
        INSERT INTO runs (run_id, {names})
        SELECT 'copy_' || n, {names} FROM runs, numbers WHERE run_id = :id""",
        most=RUN_BATCH_SIZE,
        id=run_id,
    )
    bot.sql("UPDATE environments SET active_read_at = '2026-01-01 00:00:00.000000'")
    failures = proxy.before(lambda _: None, r"GET .*/~/dagRuns\?state=failed")
    for _ in range(4):
        jane.command("/dag-status failed").wait_text("this is as of")
    # The sweep in the background may make one.
    assert failures.hits <= 1


@pytest.mark.slow
def test_waiting_for_a_missing_log_asks_for_the_log_and_not_for_lists(start_bot, airflow, proxy, jane):
    proxy.before(lambda _: Answer.json(404, {"detail": "No log"}), "/logs/")
    start_bot(proxy)
    card = trigger(jane, "failing_python")
    card.wait_reply("no log", timeout=150)
    of_run = f"{run_id_on(card)[:20]}.*"
    wait_for(lambda: len(proxy.requests(f"{of_run}/logs/")) > 1)
    lists, logs = proxy.requests(f"{of_run}xcomEntries"), len(proxy.requests(f"{of_run}/logs/"))
    wait_for(lambda: len(proxy.requests(f"{of_run}/logs/")) > logs + 1, 150)
    assert proxy.requests(f"{of_run}xcomEntries") == lists


def test_the_channel_of_a_run_that_may_end_is_looked_up_before_its_notice(
    start_bot, airflow, slack, jane, gate
):
    bot = start_bot(airflow)
    card = trigger(jane, "gated", gate=gate).wait_text("Running")
    bot.wait_idle()
    # A new process has forgotten the channel, as this one would within a minute.
    bot.stop()
    bot.sql("UPDATE runs SET refresh_at = '2100-01-01 00:00:00.000000', progress = '{}'")
    bot.sql("UPDATE messages SET due_at = NULL")
    before = len(slack.calls_to("conversations.info"))
    bot.start()
    slack.wait(lambda: len(slack.calls_to("conversations.info")) > before, "a look-up")
    assert not card.replies
