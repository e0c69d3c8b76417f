"""What the bot does not ask for, or asks for ahead of time. Counted, not timed."""

from bot.airflow.endpoints import RUN_BATCH_SIZE
from tests.support.bot import run_id_on, trigger
from tests.support.memory_airflow import held
from tests.support.proxy import Answer
from tests.support.sample_dags import FAILING, gated

DAG = "held_saved"
DAGS = [held(DAG), FAILING, gated()]
UNFINISHED_RUNS = "POST .*/~/dagRuns/list"


def test_a_list_does_not_read_more_unfinished_runs_than_fit_a_page(start_in_process, memory_airflow, jane):
    run_id = memory_airflow.trigger(DAG)
    bot = start_in_process()
    jane.slack.wait(lambda: bot.sql("SELECT 1 FROM environments WHERE active_read_at IS NOT NULL"))
    memory_airflow.proxy.down(match=UNFINISHED_RUNS)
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
    failures = memory_airflow.proxy.before(lambda _: None, r"GET .*/~/dagRuns\?state=failed")
    for _ in range(4):
        jane.command("/dag-status failed").wait_text("As of 2026-01-01")
    # The poll in the background may make one.
    assert failures.hits <= 1


def test_waiting_for_a_missing_log_asks_for_the_log_and_not_for_lists(start_in_process, memory_airflow, jane):
    memory_airflow.proxy.before(lambda _: Answer.json(404, {"detail": "No log"}), "/logs/")
    start_in_process()
    card = trigger(jane, "failing_python")
    card.wait_reply("I cannot read the task's log")
    of_run = f"{run_id_on(card)[:20]}.*"
    jane.slack.wait(lambda: len(memory_airflow.proxy.requests(f"{of_run}/logs/")) > 1)
    lists, logs = (
        memory_airflow.proxy.requests(f"{of_run}xcomEntries"),
        len(memory_airflow.proxy.requests(f"{of_run}/logs/")),
    )
    jane.slack.wait(lambda: len(memory_airflow.proxy.requests(f"{of_run}/logs/")) > logs + 1, timeout=300)
    assert memory_airflow.proxy.requests(f"{of_run}xcomEntries") == lists


def test_the_channel_of_a_run_that_may_end_is_looked_up_before_its_notice(start_in_process, slack, jane):
    bot = start_in_process()
    card = trigger(jane, "gated").wait_text("Running")
    bot.wait_idle()
    # A new process has forgotten the channel, as this one would within a minute.
    bot.stop()
    bot.sql("UPDATE runs SET progress = '{}'")
    bot.sql("UPDATE jobs SET due_at = '2100-01-01 00:00:00.000000' WHERE kind LIKE '%_progress'")
    bot.sql("UPDATE messages SET due_at = NULL")
    before = len(slack.calls_to("conversations.info"))
    bot.start()
    slack.wait(lambda: len(slack.calls_to("conversations.info")) > before, "a look-up")
    assert not card.replies
