"""What the state machine's short histories leave out: failed tasks, backlogs and backfills."""

from dataclasses import replace

import pytest

from bot.features.alerts.model import ALERT_MESSAGE, REPEAT_MESSAGE
from bot.features.alerts.rules.failures import MAX_OPEN
from bot.kernel.model.dags import Selector
from bot.kernel.model.runs import Run, State
from bot.kernel.settings.file import AlertOptions, Event
from bot.runs.service import reconcile
from tests.support.plain_model import START, Truth
from tests.support.watched_channel import ADA, SAM, watched_channel


@pytest.fixture
def bot(tmp_path):
    with watched_channel(tmp_path) as channel:
        yield channel


def subscribe(bot, **mentions_by_event):
    for event, slack_id in mentions_by_event.items():
        bot.subscribe(Selector("dag", "a"), AlertOptions(events=(Event(event),), mentions=(slack_id,)))


def read(bot, day, fate, run_type="scheduled"):
    now = bot.tick(2)
    truth = Truth("a", day, run_type, fate, START, None if fate == "running" else now)
    bot.put_in_airflow(truth)
    bot.read(truth, now)
    return truth


def said(bot):
    """The first line of each new post."""
    bot.review()
    return [text.splitlines()[0] for text in bot.send()]


def fail_task(bot, day):
    bot.fail_task(read(bot, day, "running").ref)


@pytest.mark.parametrize(("of_failures", "later_ping"), [(SAM, ""), (ADA, f"<@{ADA}> ")])
def test_a_failed_task_and_its_failed_run_are_one_incident(bot, of_failures, later_ping):
    subscribe(bot, task_failure=SAM, failure=of_failures)
    fail_task(bot, 1)
    assert said(bot) == [f"⚠️ *A task failed* · `a` for Mon 2 Mar <@{SAM}>"]
    assert said(bot) == []
    read(bot, 1, "failed")
    assert said(bot) == [f"{later_ping}❌ This run of `a` has now failed."]
    headings = [bot.render(one).text.splitlines()[0] for one in bot.roots()]
    assert headings == [f"❌ *Failed* · `a` for Mon 2 Mar <@{SAM}>"]


def test_a_failed_task_is_no_news_to_those_who_watch_only_runs(bot):
    subscribe(bot, failure=SAM)
    fail_task(bot, 1)
    assert said(bot) == []


def test_a_backlog_is_one_alert_with_the_true_count_and_time(bot):
    subscribe(bot, failure=SAM)
    ended_at = []
    for day in range(115):
        ended_at.append(read(bot, day, "failed").ended_at)
        if day % 20 == 19:
            said(bot)
    said(bot)
    (incident,) = bot.incidents()
    assert incident.began_at == ended_at[0]
    assert "115 runs failed" in bot.render(bot.roots()[0]).text


def test_failures_within_a_minute_share_one_reply(bot):
    subscribe(bot, failure=SAM)
    for day in range(20):
        read(bot, day, "failed")
        said(bot)
    told = bot.messages()
    assert [one.kind for one in told] == [ALERT_MESSAGE, REPEAT_MESSAGE]
    assert "20 times so far" in bot.render(told[1]).text


def test_a_backfill_that_fails_and_succeeds_in_turn_is_one_incident(bot):
    subscribe(bot, failure=SAM)
    posts = []
    for day, fate in enumerate(["failed", "succeeded"] * 3):
        read(bot, day, fate, "backfill")
        posts += said(bot)
    assert posts == [f"❌ *Failed* · `a` for Sun 1 Mar <@{SAM}>", "❌ `a` failed again, 2 times so far."]


def test_scheduled_successes_beside_a_backfill_do_not_split_its_incident(bot):
    subscribe(bot, failure=SAM)
    for day in range(3):
        read(bot, day, "failed", "backfill")
        said(bot)
        read(bot, 100 + day, "succeeded")
        said(bot)
    (incident,) = bot.incidents()
    assert incident.count == 3
    assert len(bot.roots()) == 1


def test_the_queued_runs_of_a_cancelled_backfill_are_no_failures(bot):
    subscribe(bot, failure=SAM)
    for day in range(10):
        cancelled = Run(
            ref=read(bot, day, "running", "backfill").ref, state=State.FAILED, run_type="backfill"
        )
        reconcile.observe(bot.engine, bot.env, [cancelled], bot.tick())
    assert bot.bot.sql("SELECT state FROM endings WHERE needs_alerts") == [(State.CANCELLED,)] * 10
    assert said(bot) == []


@pytest.mark.slow
def test_a_flaky_dag_keeps_a_bounded_number_of_incidents_open(bot):
    subscribe(bot, failure=SAM)
    for day, fate in enumerate(["failed", "succeeded"] * (MAX_OPEN + 2)):
        bot.tick(120)
        read(bot, day, fate)
        bot.review()
    assert sum(not one.closed_at for one in bot.incidents()) == MAX_OPEN
    assert "No longer followed" in bot.render(bot.roots()[0]).text


def test_an_answer_from_before_a_deletion_does_not_bring_the_run_back(bot):
    subscribe(bot, failure=SAM)
    run = read(bot, 1, "succeeded")
    asked_at = bot.tick()
    read(bot, 1, "deleted")
    bot.read(replace(run, fate="marked failed"), asked_at)
    assert said(bot) == []
