"""Missed deadlines for every kind of DAG, long gaps between successes, and deadlines at risk."""

from datetime import UTC, datetime, time, timedelta

import pytest

from bot.features.alerts.model import Finding, Phase, Subscription
from bot.features.alerts.rules import conditions
from bot.features.alerts.rules.conditions import AlertCondition, Timing, Window
from bot.features.upstream.model import Chain, Edge, Step, StepStatus, Via
from bot.kernel.model.dags import Dag, ScheduleKind, Selector
from bot.kernel.model.tracking import RunTimes
from bot.kernel.settings.file import AlertOptions, Event

SEVEN, HOUR = datetime(2026, 3, 2, 7, tzinfo=UTC), timedelta(hours=1)
WINDOW = Window(SEVEN - 24 * HOUR, SEVEN)
BY_HAND = Dag("prod", "sales")
ON_ASSETS = BY_HAND._replace(kind=ScheduleKind.ASSET)
NIGHTLY = BY_HAND._replace(kind=ScheduleKind.TIME, next_run_at=SEVEN + 19 * HOUR)
WATCH = Subscription(
    id=1,
    channel="C1",
    maker_id="U1",
    user_id="U1",
    selector=Selector("pattern", "*"),
    options=AlertOptions(events=(Event.DEADLINE, Event.STALE), deadline=time(7), stale_hours=6),
    since=SEVEN - 100 * HOUR,
)
BY_NAME = WATCH.model_copy(update={"selector": Selector("dag", "sales")})


def succeeded(hours_before):
    return RunTimes(last_success=None if hours_before is None else SEVEN - hours_before * HOUR)


@pytest.mark.parametrize(
    ("dag", "watch", "hours_before", "met_before", "is_missed"),
    [
        (ON_ASSETS, WATCH, None, False, True),
        (ON_ASSETS, WATCH, 2, False, False),
        (ON_ASSETS, WATCH, 20, True, False),
        # Four hours after a missed deadline, it was that day's.
        (ON_ASSETS, WATCH, 20, False, True),
        (ON_ASSETS, WATCH, 26, True, True),
        (BY_HAND, BY_NAME, None, False, True),
        (BY_HAND, WATCH, 26, True, True),
        # A pattern does not wake what was retired, or never used.
        (BY_HAND, WATCH, None, False, False),
        (ON_ASSETS._replace(is_paused=True), WATCH, 500, False, False),
        (ON_ASSETS._replace(is_paused=True), WATCH, 26, True, True),
    ],
)
def test_a_dag_without_a_timetable_needs_a_success_each_day(dag, watch, hours_before, met_before, is_missed):
    window = WINDOW._replace(was_met_before=met_before)
    assert bool(conditions.missed_deadline(dag, watch, window, succeeded(hours_before))) == is_missed


def test_a_scheduled_dag_owes_its_scheduled_run_and_nothing_on_a_day_without_one():
    due = SEVEN - 5 * HOUR
    window = WINDOW._replace(last_due=due)
    condition = conditions.missed_deadline(NIGHTLY, WATCH, window, succeeded(1))
    assert condition.finding.due_at == due
    assert not conditions.missed_deadline(NIGHTLY, WATCH, window, RunTimes(succeeded=due))
    assert not conditions.missed_deadline(NIGHTLY, WATCH, WINDOW, RunTimes())
    assert conditions.missed_deadline(NIGHTLY._replace(next_run_at=due), WATCH, WINDOW, RunTimes())


def test_a_deadline_from_before_the_subscription_is_not_told():
    new = WATCH.model_copy(update={"since": SEVEN + HOUR})
    assert not conditions.missed_deadline(ON_ASSETS, new, WINDOW, RunTimes())


@pytest.mark.parametrize(
    ("hours_before", "subscribed_hours_before", "is_stale"),
    [(5, 100, False), (6, 100, True), (50, 1, True), (None, 5, False), (None, 6, True)],
)
def test_hours_count_from_the_last_success_or_the_subscription(
    hours_before, subscribed_hours_before, is_stale
):
    watch = WATCH.model_copy(update={"since": SEVEN - subscribed_hours_before * HOUR})
    assert bool(conditions.stale(ON_ASSETS, watch, succeeded(hours_before), SEVEN)) == is_stale


def test_a_deadline_is_watched_only_when_near_and_for_its_last_run():
    assert not conditions.near(ON_ASSETS, WATCH, WINDOW, RunTimes(), SEVEN - 13 * HOUR)
    hourly, window = (
        NIGHTLY._replace(next_run_at=SEVEN - HOUR),
        WINDOW._replace(last_due=SEVEN - 2 * HOUR),
    )
    condition = conditions.near(hourly, WATCH, window, RunTimes(), SEVEN - 1.5 * HOUR)
    assert condition.finding.due_at == SEVEN - HOUR


def behind(status, at=None, **edge):
    root = Step(dag_id="orders", status=status, at=at, edge=Edge(via=Via.ASSET, **edge))
    return Chain(steps=(Step(dag_id="sales", status=StepStatus.WAITING), root))


@pytest.mark.parametrize(
    ("chain", "usual_hours", "expected"),
    [
        (behind(StepStatus.FAILED, SEVEN - 5 * HOUR), 0, "blocked"),
        (behind(StepStatus.PAUSED), 0, "blocked"),
        (behind(StepStatus.FAILED, SEVEN - 30 * HOUR), 0, None),
        (behind(StepStatus.FAILED, SEVEN - 5 * HOUR, has_alternative=True), 0, None),
        (behind(StepStatus.QUEUED), 1, None),
        (behind(StepStatus.QUEUED), 2, SEVEN + HOUR),
        (behind(StepStatus.NO_RUN, SEVEN - HOUR), 1, SEVEN + HOUR),
    ],
)
def test_what_puts_a_deadline_at_risk(chain, usual_hours, expected):
    found = conditions.risk(
        Finding(deadline=SEVEN), chain, lambda _: Timing(usual_hours * 3600), SEVEN - 3 * HOUR
    )
    assert (found and (found.expected_at or "blocked")) == expected


def test_a_run_under_way_counts_from_its_start():
    chain, owed = Chain(steps=(Step(dag_id="sales", status=StepStatus.RUNNING),)), Finding(deadline=SEVEN)
    assert not conditions.risk(owed, chain, lambda _: Timing(3 * 3600, SEVEN - 4 * HOUR), SEVEN - 2 * HOUR)
    assert conditions.risk(owed, chain, lambda _: Timing(3 * 3600, SEVEN - 2 * HOUR), SEVEN - 2 * HOUR)


def incident(event, **finding):
    condition = AlertCondition("sales", [ON_ASSETS], [WATCH], Finding(deadline=SEVEN, **finding), "sales")
    return condition.incident("C1", "prod", event, SEVEN)


@pytest.mark.parametrize(
    ("event", "is_found", "is_loaded", "hours_before", "now", "phase"),
    [
        (Event.DEADLINE, False, True, 13, SEVEN + HOUR, None),
        (Event.DEADLINE, False, True, -1, SEVEN + HOUR, Phase.RECOVERED),
        (Event.DEADLINE, False, False, None, SEVEN + HOUR, Phase.DAG_GONE),
        (Event.AT_RISK, True, True, None, SEVEN - HOUR, None),
        (Event.AT_RISK, False, True, None, SEVEN - HOUR, Phase.RECOVERED),
        (Event.AT_RISK, False, True, None, SEVEN, Phase.TOO_LATE),
    ],
)
def test_how_it_ends(event, is_found, is_loaded, hours_before, now, phase):
    told = incident(event, since=SEVEN - 12 * HOUR)
    assert conditions.deadline_outcome(told, is_found, is_loaded, succeeded(hours_before), now) is phase


def test_a_warning_is_dropped_when_its_deadline_is_moved():
    moved = WATCH.model_copy(update={"options": WATCH.options.model_copy(update={"deadline": time(9)})})
    assert conditions.follows(WATCH, incident(Event.AT_RISK))
    assert not conditions.follows(moved, incident(Event.AT_RISK))


@pytest.mark.parametrize(("hours_before", "is_missed"), [(-48, False), (5, True), (29, False)])
def test_a_dag_that_needs_an_asset_and_a_time_has_a_deadline_only_on_the_day_of_its_run(
    hours_before, is_missed
):
    dag = BY_HAND._replace(kind=ScheduleKind.ASSET_AND_TIME, next_run_at=SEVEN - hours_before * HOUR)
    assert bool(conditions.missed_deadline(dag, BY_NAME, WINDOW, succeeded(100))) == is_missed
    assert conditions.missed_start(dag, [BY_NAME], RunTimes(), None, SEVEN) is None
