"""An alert that is over says what happened, and "Recovered" only when no run is known to be failed."""

from dataclasses import replace

import pytest

from bot.features.alerts.rules import ownership
from bot.features.alerts.store import incidents
from bot.kernel.policy import Person
from tests.features.alerts.test_failures import said, subscribe
from tests.support.plain_model import Truth
from tests.support.watched_channel import SAM, watched_channel


@pytest.fixture
def bot(tmp_path):
    with watched_channel(tmp_path) as channel:
        subscribe(channel, failure=SAM)
        yield channel


def read(bot, day, fate):
    """Each call is another try of that day's run."""
    truth = Truth("a", day, "scheduled", fate, bot.tick(2), None if fate == "running" else bot.tick(2))
    bot.put_in_airflow(truth)
    bot.read(truth, bot.tick())
    return truth


def happen(bot, day, fate):
    truth = read(bot, day, fate)
    said(bot)
    return truth


def last_alert(bot):
    return bot.alert_of(bot.incidents()[-1]).markup()


def resolve(bot):
    resolved = ownership.resolve(bot.incidents()[-1], Person(SAM), "", bot.tick())
    with bot.engine.db.write() as db:
        incidents.save(db, resolved.incident)


@pytest.mark.parametrize("between", [resolve, lambda bot: happen(bot, 2, "succeeded")])
def test_a_recovery_names_an_earlier_run_for_as_long_as_it_is_failed(bot, between):
    happen(bot, 1, "failed")
    between(bot)
    happen(bot, 3, "failed")
    read(bot, 3, "succeeded")
    (note,) = said(bot)
    for text in (note, last_alert(bot)):
        assert "*This run recovered*" in text
        assert "1 other run is still failed: Mon 2 Mar" in text
    happen(bot, 1, "running")
    assert "Also being retried: Mon 2 Mar" in last_alert(bot)
    happen(bot, 1, "succeeded")
    assert "*Recovered*" in last_alert(bot)
    assert "run_a1" not in last_alert(bot)


def test_a_recovery_is_not_claimed_while_the_stored_runs_are_old(bot):
    happen(bot, 1, "failed")
    bot.tick(600)
    read(bot, 1, "succeeded")
    bot.review(is_polled=False)
    assert "*This run recovered*" in last_alert(bot)
    assert "could not check the DAG's other runs" in last_alert(bot)
    bot.tick(30)
    bot.review()
    assert "*Recovered*" in last_alert(bot)


@pytest.mark.parametrize("has_newer_success", [False, True])
@pytest.mark.parametrize(
    ("fate", "heading"),
    [("deleted", "Deleted"), ("marked success", "Marked as a success"), ("skipped", "Nothing ran")],
)
def test_a_run_that_did_not_succeed_by_running_has_not_recovered(bot, fate, heading, has_newer_success):
    failed = happen(bot, 1, "failed")
    if has_newer_success:
        happen(bot, 2, "succeeded")
    # A mark leaves the run's times as they were.
    times = {"started_at": bot.tick(), "ended_at": bot.tick()} if fate == "skipped" else {}
    changed = replace(failed, fate=fate, **times)
    bot.put_in_airflow(changed)
    bot.read(changed, bot.tick())
    (note,) = said(bot)
    for text in (note, last_alert(bot)):
        assert f"*{heading}*" in text
        assert "recovered" not in text.lower()
    assert ("A newer run has succeeded" in last_alert(bot)) == has_newer_success


def test_an_incident_lasts_until_its_run_ended_not_until_the_bot_saw_that(bot):
    failed = happen(bot, 1, "failed")
    mended = replace(failed, fate="succeeded", started_at=bot.tick(60), ended_at=bot.tick(60))
    bot.put_in_airflow(mended)
    bot.read(mended, bot.tick(3600))
    bot.review()
    assert abs((bot.incidents()[0].closed_at - mended.ended_at).total_seconds()) < 2
