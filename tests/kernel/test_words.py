"""What people read."""

from datetime import time

import pytest

from bot.features.alerts.model import Finding, Incident, Phase, Subscription
from bot.features.alerts.views import alerts, groups, watch
from bot.features.alerts.views import words as incident_words
from bot.kernel import clock
from bot.kernel import text as words
from bot.kernel.model.dags import Selector
from bot.kernel.model.runs import State
from bot.kernel.model.tracking import Progress
from bot.kernel.settings.file import AlertOptions, Event
from bot.runs.views.parts import progress_bar


@pytest.mark.parametrize(("seconds", "text"), [(0, "0~s"), (4, "4~s"), (76, "1~min 16~s"), (3601, "1~h")])
def test_a_number_stays_on_the_line_of_its_unit(seconds, text):
    assert words.duration(seconds) == text.replace("~", "\u00a0")


def test_a_skipped_task_fills_the_bar_but_is_not_called_done():
    line = progress_bar(Progress(counts={"success": 1, "skipped": 1}), State.SUCCESS)
    assert line == "▰" * 12 + " 1 of 2 tasks done, 1 skipped"


def incident(event, dag_id="sales", is_over=False):
    now = clock.now()
    finding = Finding(seconds=600, due_at=now, deadline=now)
    about = {"subject": dag_id, "dag_id": dag_id, "finding": finding, "opened_at": now, "began_at": now}
    over = {"phase": Phase.RECOVERED, "closed_at": now} if is_over else {}
    return Incident(id=1, channel="C1", airflow="prod", event=event, subscriber_id="U1", **about, **over)


@pytest.mark.parametrize("event", [Event.SLOW, Event.MISSED, Event.DEADLINE])
def test_an_alert_that_is_over_no_longer_says_that_the_trouble_stands(event):
    standing, over = incident(event), incident(event, is_over=True)
    (found,) = incident_words.summary(standing)
    assert found in alerts.alert(0, alerts.AlertDisplay(standing), ()).markup()
    assert found not in alerts.alert(0, alerts.AlertDisplay(over), ()).markup()
    assert found not in alerts.row(over, "", None)["text"]["text"]


def test_an_overflow_list_that_is_partly_over_says_which_dags_it_still_names():
    both = [incident(Event.FAILURE, "a", is_over=True), incident(Event.FAILURE, "b")]
    assert "Not over yet: `b`" in groups.overflow(1, both, lambda _: "", ()).markup()


def test_a_subscription_is_described_in_short_with_its_limits():
    options = AlertOptions(events=tuple(Event), slow_minutes=90, deadline=time(6))
    everything = Subscription(
        id=1,
        channel="C1",
        user_id="U1",
        maker_id="U1",
        selector=Selector("dag", "sales"),
        options=options,
        since=clock.now(),
    )
    assert watch.describe(everything, "").replace("\u00a0", " ") == (
        "`sales`: failures and recoveries, failed tasks, every success, runs over 1 h 30 min, "
        "runs not started after 10 min, runs not done by 06:00 (UTC), long gaps between successes, "
        "broken DAG files, new DAGs, outages"
    )
