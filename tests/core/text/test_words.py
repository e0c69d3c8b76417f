"""What people read."""

from datetime import time

import pytest

from bot.core import clock
from bot.core.model.runs import State
from bot.core.model.selectors import Selector
from bot.core.model.subscriptions import MOMENTARY, AlertOptions, Event, Incident, Subscription
from bot.core.model.tracking import Progress
from bot.core.text import words
from bot.slack.views import alerts, watch
from bot.slack.views.run_parts import progress_lines


@pytest.mark.parametrize(("seconds", "text"), [(0, "0~s"), (4, "4~s"), (76, "1~min 16~s"), (3601, "1~h")])
def test_a_number_stays_on_the_line_of_its_unit(seconds, text):
    assert words.duration(seconds) == text.replace("~", "\u00a0")


def test_a_skipped_task_fills_the_bar_but_is_not_called_done():
    (line,) = progress_lines(Progress(counts={"success": 1, "skipped": 1}), State.SUCCESS)
    assert line == "▰" * 12 + " 1 of 2 tasks done, 1 skipped"


def incident(event, dag_id="sales", **more):
    about = {"subject": dag_id, "dag_id": dag_id, "summary": "It is stuck.", "opened_at": clock.now()}
    return Incident(id=1, channel="C1", airflow="prod", event=event, subscriber_id="U1", **about, **more)


@pytest.mark.parametrize("event", [event for event in Event if event not in MOMENTARY])
def test_an_alert_that_is_over_no_longer_says_that_the_trouble_stands(event):
    standing, over = incident(event), incident(event, closed_at=clock.now())
    assert "It is stuck." in str(alerts.alert(standing, "", None, None, False))
    assert "It is stuck." not in str(alerts.alert(over, "", None, None, False))
    assert "It is stuck." not in str(alerts.storm_list(1, [(over, "", None)], 0, 1, None))


def test_a_storm_that_is_partly_over_says_which_dags_it_still_names():
    both = [incident(Event.FAILURE, "a", closed_at=clock.now()), incident(Event.FAILURE, "b")]
    assert "Not yet recovered: `b`" in str(alerts.storm(1, both, lambda _: ""))


def test_a_subscription_is_described_in_short_with_its_limits():
    options = AlertOptions(events=tuple(Event), slow_minutes=90, deadline=time(6))
    everything = Subscription(
        id=1,
        channel="C1",
        user_id="U1",
        selector=Selector("dag", "sales"),
        options=options,
        since=clock.now(),
    )
    assert watch.describe(everything, "").replace("\u00a0", " ") == (
        "`sales`: failures and recoveries, every success, runs over 1 h 30 min, starts over 10 min late, "
        "runs not done by 06:00 (UTC), broken DAG files, new DAGs, outages"
    )
