"""Slow runs, and runs that do not start: when each begins, and how it ends."""

from datetime import UTC, datetime, timedelta

import pytest

from bot.features.alerts.model import Finding, Phase, Subscription
from bot.features.alerts.rules import conditions, lifecycle
from bot.features.alerts.rules.audience import Audience, Listener
from bot.features.alerts.rules.lifecycle import Transition
from bot.features.alerts.views import alerts
from bot.kernel.model.dags import Dag, Selector
from bot.kernel.model.runs import State
from bot.kernel.model.tracking import RunTimes, TrackedRun
from bot.kernel.settings.file import AlertOptions, Event

NOW, HOUR = datetime(2026, 3, 1, 12, tzinfo=UTC), timedelta(hours=1)
DAG = Dag("prod", "sales")
WATCH = Subscription(
    id=1,
    channel="C1",
    maker_id="U1",
    user_id="U1",
    selector=Selector("dag", "sales"),
    options=AlertOptions(events=tuple(Event), slow_minutes=30, mentions=("U2",)),
    since=NOW - 100 * HOUR,
)
HEARD, MUTED = (Audience((Listener(WATCH, (), is_muted),)) for is_muted in (False, True))


def incident(event):
    condition = conditions.AlertCondition("sales", [DAG], [WATCH], Finding(due_at=NOW - HOUR), "sales")
    return condition.incident("C1", "prod", event, NOW)


@pytest.mark.parametrize(("dated_hours_ago", "is_slow"), [(48, True), (1, True), (0.1, False), (-24, False)])
def test_a_run_is_slow_only_from_its_logical_date(dated_hours_ago, is_slow):
    times = {"started_at": NOW - 5 * HOUR, "changed_at": NOW, "created_at": NOW}
    dated = NOW - dated_hours_ago * HOUR
    run = TrackedRun(
        id=1, airflow="prod", dag_id="sales", run_id="r", state=State.RUNNING, logical_date=dated, **times
    )
    assert conditions.slow(run, DAG, [WATCH], None, NOW).subscriptions == ([WATCH] if is_slow else [])


def test_a_missed_run_stays_owed_when_airflow_moves_on_and_until_a_later_one_starts():
    moved_on, owed = DAG._replace(next_run_at=NOW), NOW - HOUR
    condition = conditions.missed_start(moved_on, [WATCH], RunTimes(), owed, NOW)
    assert (condition.finding.due_at, condition.subscriptions) == (NOW - HOUR, [WATCH])
    assert not conditions.missed_start(moved_on, [WATCH], RunTimes(started=NOW), owed, NOW)


@pytest.mark.parametrize(
    ("is_found", "is_loaded", "phase"),
    [
        (True, True, None),
        (False, True, Phase.RECOVERED),
        (False, False, Phase.DAG_GONE),
    ],
)
def test_how_a_condition_ends(is_found, is_loaded, phase):
    assert conditions.start_outcome(is_found, is_loaded) is phase


def test_a_condition_pings_once_after_its_mute_and_not_when_it_ends():
    held = lifecycle.begin(incident(Event.MISSED), MUTED)
    assert held[1:3] == (Transition.NONE, ())
    assert lifecycle.follow(held.incident, MUTED, NOW) is None
    told = lifecycle.follow(held.incident, HEARD, NOW)
    assert told[1:3] == (Transition.OPENED, ("U2",))
    assert lifecycle.follow(told.incident, HEARD, NOW) is None
    assert lifecycle.follow(told.incident, HEARD, NOW, Phase.RECOVERED)[1:3] == (Transition.ENDED, ())


@pytest.mark.parametrize("event", [Event.SLOW, Event.IMPORT_ERROR, Event.MISSED])
def test_an_alert_that_nobody_follows_says_so_and_claims_no_recovery(event):
    dropped = lifecycle.follow(incident(event), Audience(), NOW, Phase.RECOVERED)
    message = alerts.alert(0, alerts.AlertDisplay(dropped.incident), ())
    assert dropped.ping == ()
    assert message.text == "🔕 *No longer followed* · `sales`"
    assert all(block["type"] != "actions" for block in message.blocks)
