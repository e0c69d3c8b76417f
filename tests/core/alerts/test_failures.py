"""What the state machine's short histories leave out: failed tasks, backlogs and backfills."""

from datetime import timedelta

import pytest

from bot.core.alerts.failures import MOST_OPEN
from bot.core.model.messages import Kind
from bot.core.model.runs import Run, State, Task
from bot.core.model.selectors import Selector
from bot.core.model.subscriptions import AlertOptions, Event, Subscription
from bot.core.model.tracking import Failing
from tests.support.bot_in_memory import CHANNEL, START, BotInMemory, changed
from tests.support.plain_model import SECOND, Truth


def watching(**mentions_by_event):
    bot, owner = BotInMemory(), {"channel": CHANNEL, "maker_id": "U9", "user_id": "U9", "since": START}
    for pk, (event, slack_id) in enumerate(mentions_by_event.items()):
        options = AlertOptions(events=(Event(event),), mentions=(slack_id,))
        bot.subscriptions.append(Subscription(id=pk, selector=Selector("dag", "a"), options=options, **owner))
    return bot


def read(bot, day, fate, run_type="scheduled"):
    bot.now += 2 * SECOND
    truth = Truth("a", day, run_type, fate, START, None if fate == "running" else bot.now)
    bot.read(*truth.as_airflow_shows_it(), bot.now)
    return truth.ref


def said(bot):
    """The first line of each new post."""
    bot.review()
    bot.send()
    posted, bot.posted = bot.posted, []
    return [text.splitlines()[0] for text in posted]


def fail_task(bot, day):
    ref = read(bot, day, "running")
    failing = Failing.of([Task(task_id="load", state="failed", ended_at=bot.now)])
    bot.runs[ref] = changed(bot.runs[ref], failing=failing)


@pytest.mark.parametrize(("of_failures", "later_ping"), [("U1", ""), ("U2", "<@U2> ")])
def test_a_failed_task_and_its_failed_run_are_one_incident(of_failures, later_ping):
    bot = watching(task_failure="U1", failure=of_failures)
    fail_task(bot, 1)
    assert said(bot) == ["⚠️ *A task failed* · `a` <@U1>"]
    assert said(bot) == []
    read(bot, 1, "failed")
    assert said(bot) == [f"{later_ping}❌ This run of `a` has now failed."]
    assert [bot.render(one).text for one in bot.roots()] == ["❌ *Failed* · `a` <@U1>"]


def test_a_failed_task_is_no_news_to_those_who_watch_only_runs():
    bot = watching(failure="U1")
    fail_task(bot, 1)
    assert said(bot) == []


def test_a_backlog_is_one_alert_with_the_true_count_and_time():
    bot = watching(failure="U1")
    for day in range(415):
        read(bot, day, "failed")
        if day % 20 == 19:
            said(bot)
    said(bot)
    (incident,) = bot.incidents.values()
    assert incident.began_at == START + 2 * SECOND
    assert "415 still failed" in bot.render(bot.roots()[0]).text


def test_failures_within_a_minute_share_one_reply():
    bot = watching(failure="U1")
    for day in range(20):
        read(bot, day, "failed")
        said(bot)
    assert [one.kind for one in bot.messages.values()] == [Kind.ALERT, Kind.REPEAT]
    assert "20 times so far" in bot.render(list(bot.messages.values())[1]).text


def test_a_backfill_that_fails_and_succeeds_in_turn_is_one_incident():
    bot, posts = watching(failure="U1"), []
    for day, fate in enumerate(["failed", "succeeded"] * 3):
        read(bot, day, fate, "backfill")
        posts += said(bot)
    assert posts == ["❌ *Failed* · `a` <@U1>", "❌ `a` failed again, 2 times so far."]


def test_scheduled_successes_beside_a_backfill_do_not_split_its_incident():
    bot = watching(failure="U1")
    for day in range(3):
        read(bot, day, "failed", "backfill")
        said(bot)
        read(bot, 100 + day, "succeeded")
        said(bot)
    (incident,) = bot.incidents.values()
    assert incident.count == 3
    assert len(bot.roots()) == 1


def test_the_queued_runs_of_a_cancelled_backfill_are_no_failures():
    bot = watching(failure="U1")
    for day in range(10):
        ref = read(bot, day, "running", "backfill")
        bot.read(Run(ref=ref, state=State.FAILED, run_type="backfill"), None, bot.now)
    assert [one.state for one in bot.untold] == [State.CANCELLED] * 10
    assert said(bot) == []


def test_a_flaky_dag_keeps_a_bounded_number_of_incidents_open():
    bot = watching(failure="U1")
    for day, fate in enumerate(["failed", "succeeded"] * (MOST_OPEN + 2)):
        bot.now += timedelta(minutes=2)
        read(bot, day, fate)
        bot.review()
    assert sum(not one.closed_at for one in bot.incidents.values()) == MOST_OPEN
    assert "No longer followed" in bot.render(bot.roots()[0]).text
