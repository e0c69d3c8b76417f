"""One failure for hundreds of channels, and one card for thousands of tasks."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support import runs
from tests.support.bot import run_id_on, trigger, watch
from tests.support.days import dag_file
from tests.support.waiting import wait_for

pytestmark = pytest.mark.slow


def copy_rows(sql, table, where, columns, count_from, **changed):
    """One copy of the matching row for each row of `count_from`, with some columns as SQL expressions."""
    names = [name for name in columns if name != "id" or name in changed]
    values = ", ".join(changed.get(name, f'one."{name}"') for name in names)
    quoted = ", ".join(f'"{name}"' for name in names)
    sql(f"INSERT INTO {table} ({quoted}) SELECT {values} FROM {table} one, {count_from} WHERE {where}")


def test_a_failure_reaches_the_first_of_201_channels_at_once_and_slack_refuses_nothing(
    start_bot, airflow3, slack, jane
):
    airflow3.add_dags("crowd", dag_file([("held_crowd", "None", "UTC", "2024-01-01", "", True)]))
    bot = start_bot(airflow3)
    watch(jane, "held_crowd")
    wait_for(lambda: bot.sql("SELECT 1 FROM subscriptions WHERE rights LIKE '%scopes%'"))
    bot.stop()
    columns = [row.name for row in bot.sql("PRAGMA table_info(subscriptions)")]
    for number in range(200):
        person, channel = slack.add_person(f"person.{number}"), slack.add_channel(f"team-{number}")
        theirs = {"user_id": f"'{person.id}'", "channel": f"'{channel.id}'"}
        copy_rows(bot.sql, "subscriptions", "one.id = 1", columns, "(SELECT 1)", **theirs)
    already = len(slack.calls)
    bot.start()
    runs.mark(airflow3, "held_crowd", airflow3.trigger("held_crowd"), "failed")

    def posted():
        return bot.sql("SELECT count(*) FROM messages WHERE kind = 'alert' AND ts IS NOT NULL")[0][0]

    wait_for(posted)
    assert len(slack.calls_to("users.info")) < 200
    assert bot.sql("SELECT count(DISTINCT channel) FROM messages WHERE kind = 'alert'") == [(201,)]
    # Past Slack's first burst, a person is still answered, and their card does not wait for the rest.
    wait_for(lambda: posted() > 50)
    trigger(slack.person("sam.lee"), "held_crowd", "general")
    assert posted() < 201
    assert "ratelimited" not in bot.log + str([call.error for call in slack.calls[already:]])
    airflow3.remove_dags("crowd")


def test_the_card_of_a_run_with_3000_tasks_rests_until_its_reading_is_paid_for(
    start_bot, airflow, proxy, jane
):
    airflow.add_dags("large_run", dag_file([("held_large_run", "None", "UTC", "2024-01-01", "", True)]))
    runs.forget(airflow, "held_large_run")
    # Whatever the machine, a reading then costs at least two seconds.
    proxy.slow(2, match="GET .*/taskInstances\\?", times=1)
    bot = start_bot(proxy)
    card = trigger(jane, "held_large_run").wait_text("Queued")
    of_run = f"dag_id = 'held_large_run' AND run_id = '{run_id_on(card)}'"
    columns = airflow.sql(
        "SELECT column_name FROM information_schema.columns WHERE table_name = 'task_instance'"
    )
    names = [name for (name,) in columns]
    changed = {"map_index": "n", "region_index": "n", "id": "gen_random_uuid()"}
    copy_rows(airflow.sql, "task_instance", of_run, names, "generate_series(1, 2999) n", **changed)
    started = datetime.now(UTC)
    airflow.sql(
        f"UPDATE dag_run SET state = 'running', start_date = now(), updated_at = now() WHERE {of_run}"
    )
    card.wait_text("3,000", timeout=150)
    # A job gets its next time only as it ends, which may be after the card's edit.
    waiting = "SELECT due_at FROM jobs WHERE kind = 'poll_progress' AND leased_by IS NULL"
    ((due,),) = jane.slack.wait(lambda: bot.sql(waiting), "the next poll")
    assert datetime.fromisoformat(due).replace(tzinfo=UTC) - started > timedelta(seconds=60)
    assert len(proxy.requests("/taskInstances")) < 40
    runs.forget(airflow, "held_large_run")
    airflow.remove_dags("large_run")
