"""Schedules, calendars and plans. tests/airflow/test_days.py checks the dates against a real scheduler."""

from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.features.days.rules import Days, DayStatus, calendar_of, entries_of, recent_span, status_of_run
from bot.features.days.rules.plan import RangeSnapshot, make_plan
from bot.features.days.rules.schedule import TooManyRuns, infer_schedule
from bot.kernel.facts import Complete
from bot.kernel.model.dags import ScheduleKind
from bot.kernel.model.runs import State
from bot.kernel.model.timetable import Choice, DatedRun, Scope, Slot, Timetable
from bot.kernel.times.dates import DAY, Span

NOW = datetime(2027, 1, 4, 12, tzinfo=UTC)
DECEMBER = Span(date(2026, 12, 1), date(2026, 12, 7))
ONE_DAY = "1\N{NO-BREAK SPACE}d"


def at(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


def slot(start, length=DAY):
    return Slot(logical_date=start, start=start, end=start + length)


def scheduled(start, length=DAY, state=State.SUCCESS):
    return DatedRun(
        run_id=f"scheduled__{start}",
        slot=slot(start, length),
        state=state,
        ended_at=start + length,
        run_type="scheduled",
    )


def daily(**changes):
    return Timetable(
        **{"kind": ScheduleKind.TIME, "expression": "@daily", "upcoming": slot(at("2027-01-04"))} | changes
    )


def dates_of(candidate):
    return [f"{slot.logical_date:%m-%d %H:%M}" for slot in candidate.slots]


def test_zones_that_agree_on_the_days_asked_for_need_no_question():
    (candidate,) = infer_schedule(daily(), [], DECEMBER).candidates
    assert candidate.slots == [slot(at(f"2026-12-0{day}")) for day in range(1, 8)]


def test_a_winter_run_does_not_tell_utc_from_london_in_summer_but_a_summer_run_does():
    july = Span(date(2026, 7, 1), date(2026, 7, 1))
    found = {
        dates_of(candidate)[0]: candidate.zones for candidate in infer_schedule(daily(), [], july).candidates
    }
    assert "UTC" in found["07-01 00:00"]
    assert "Europe/London" in found["07-01 23:00"]
    (candidate,) = infer_schedule(daily(), [scheduled(at("2026-08-01T23:00"))], july).candidates
    assert dates_of(candidate) == ["07-01 23:00"]
    (candidate,) = infer_schedule(daily(), [], july, listed=[at("2026-07-01")]).candidates
    assert dates_of(candidate) == ["07-01 00:00"]


@settings(max_examples=25)
@given(
    st.sampled_from(["UTC", "Europe/Madrid", "America/New_York", "Asia/Kolkata", "Australia/Sydney"]),
    st.integers(4, 23),
    st.dates(date(2026, 1, 1), date(2026, 11, 1)),
    st.booleans(),
)
def test_the_true_zone_is_always_among_the_candidates(zone, hour, first, is_trigger):
    def tick(day):
        return datetime(day.year, day.month, day.day, hour, tzinfo=ZoneInfo(zone)).astimezone(UTC)

    def true_slot(day):
        end = tick(day if is_trigger else day + DAY)
        return Slot(logical_date=tick(day), start=tick(day), end=end, fires_at_end=is_trigger)

    span = Span(first, first + 40 * DAY)
    timetable = daily(expression=f"0 {hour} * * *", upcoming=true_slot(NOW.date()))
    candidate, *others = (
        found for found in infer_schedule(timetable, [], span).candidates if zone in found.zones
    )
    assert [other.interval for other in others] in ([], [] if is_trigger else [ONE_DAY])
    near = Span(span.first - DAY, span.last + DAY)
    assert candidate.slots == [true_slot(day) for day in near.days() if span.holds(tick(day))]


def in_berlin(timetable, runs, first, last):
    candidates = infer_schedule(timetable, runs, Span(date(2026, *first), date(2026, *last))).candidates
    return {one.interval: dates_of(one) for one in candidates if "Europe/Berlin" in one.zones}


def test_a_trigger_timetable_as_long_as_its_period_is_told_from_a_plain_schedule_or_left_open():
    at_six, change = (
        daily(expression="0 6 * * *", upcoming=slot(at("2027-01-04T05:00"))),
        ((10, 24), (10, 25)),
    )
    plain, trigger = ["10-24 04:00", "10-25 05:00"], ["10-24 05:00", "10-25 05:00"]
    assert in_berlin(at_six, [], *change) == {"": plain, ONE_DAY: trigger}
    assert in_berlin(at_six, [], (7, 1), (7, 1)) == {"": ["07-01 04:00"]}
    # A run across an earlier change of the clocks settles it.
    assert in_berlin(at_six, [scheduled(at("2026-03-28T04:00"))], *change) == {ONE_DAY: trigger}
    assert in_berlin(at_six, [scheduled(at("2026-03-28T05:00"), timedelta(hours=23))], *change) == {"": plain}
    assert list(in_berlin(daily(upcoming=slot(at("2027-01-03T23:00"))), [], *change)) == [""]


def test_a_trigger_timetable_may_count_back_in_months():
    timetable = daily(expression="0 6 1 * *", upcoming=slot(at("2026-12-01T05:00"), 31 * DAY))
    found = in_berlin(timetable, [scheduled(at("2026-11-01T05:00"), 30 * DAY)], (9, 1), (10, 31))
    assert found == {"": ["09-01 04:00", "10-01 04:00"], "1 month": ["09-01 04:00", "10-01 05:00"]}


def test_a_time_delta_counts_from_the_run_before_each_gap():
    six = timedelta(hours=6)
    runs = [scheduled(at("2026-11-30T19:00"), six), scheduled(at("2026-12-01T16:30"), six)]
    timetable = daily(expression="6:00:00", upcoming=slot(at("2027-01-04T04:30"), six))
    (candidate,) = infer_schedule(timetable, runs, Span(DECEMBER.first, DECEMBER.first)).candidates
    assert dates_of(candidate) == ["12-01 01:00", "12-01 07:00", "12-01 16:30", "12-01 22:30"]


def test_a_dag_without_a_schedule_has_midnight_and_a_custom_timetable_only_what_airflow_lists():
    (candidate,) = infer_schedule(Timetable(), [], DECEMBER).candidates
    assert [found.logical_date for found in candidate.slots] == [at(f"2026-12-0{day}") for day in range(1, 8)]
    custom = daily(kind=ScheduleKind.CUSTOM, expression="")
    assert infer_schedule(custom, [], DECEMBER).candidates == []
    (candidate,) = infer_schedule(custom, [], DECEMBER, listed=[at("2026-12-03T09:00")]).candidates
    assert candidate.slots == [Slot(logical_date=at("2026-12-03T09:00"))]


@pytest.mark.parametrize(
    "timetable",
    [Timetable(), daily(), daily(expression="1 day, 0:00:00")],
    ids=["no schedule", "cron", "time delta"],
)
def test_the_limit_is_a_thousand_runs(timetable):
    runs = [scheduled(at("2023-07-01"))]
    last = date(2026, 12, 31)
    candidates = infer_schedule(timetable, runs, Span(last - 999 * DAY, last)).candidates
    assert len(candidates[0].slots) == 1000
    for days in (1000, 20_000):
        with pytest.raises(TooManyRuns, match="more than 1,000 runs"):
            infer_schedule(timetable, runs, Span(last - days * DAY, last))


def days_read(timetable, runs, span, now=NOW):
    return Complete(Days(timetable, span, runs, infer_schedule(timetable, runs, span), now), now)


def calendar(timetable, runs):
    span = recent_span(timetable, NOW)
    return calendar_of(days_read(timetable, runs, span))


def test_a_day_is_missing_only_where_a_run_was_due():
    runs = [scheduled(at(day)) for day in ("2026-12-28", "2026-12-31", "2027-01-02", "2027-01-03")]
    runs.append(scheduled(at("2027-01-01"), state=State.FAILED))
    shown = calendar(daily(), runs)
    assert shown.missing == [date(2026, 12, 29), date(2026, 12, 30)]
    assert shown.are_empty
    assert list(shown.statuses.values()) == [
        "succeeded",
        *["missing"] * 2,
        "succeeded",
        "failed",
        *["succeeded"] * 2,
    ]
    with_catchup = calendar(daily(catchup=True, start_date=at("2026-12-26")), runs)
    assert [day.day for day in with_catchup.missing] == [26, 27, 29, 30]
    assert calendar(daily(), []).missing == []


def test_weekends_and_days_under_an_earlier_schedule_are_not_missing():
    weekdays = daily(expression="0 6 * * 1-5", upcoming=slot(at("2027-01-04T06:00"), timedelta()))
    runs = [scheduled(at(f"2026-12-{day}T09:00"), timedelta()) for day in (21, 24, 28)]
    runs += [scheduled(at(f"{day}T06:00"), timedelta()) for day in ("2026-12-29", "2026-12-31", "2027-01-01")]
    shown = calendar(weekdays, runs)
    assert shown.missing == [date(2026, 12, 30), date(2027, 1, 4)]
    assert shown.statuses[date(2026, 12, 28)] is DayStatus.SUCCEEDED


def snapshot(**changes):
    runs = [
        scheduled(at("2026-12-02")),
        scheduled(at("2026-12-03"), state=State.FAILED),
        scheduled(at("2026-12-04"), state=State.RUNNING),
    ]
    timetable = daily(start_date=at("2026-12-02"))
    days = days_read(timetable, runs, DECEMBER, at("2026-12-07T12:00"))
    entries = entries_of(days, days.value.schedule.candidates[0])
    return RangeSnapshot(span=DECEMBER, entries=entries, usual_seconds=55, **changes)


@pytest.mark.parametrize(
    ("scope", "days"),
    [(Scope.MISSING, [5, 6]), (Scope.MISSING_AND_FAILED, [3, 5, 6]), (Scope.ALL, [2, 3, 5, 6])],
)
def test_no_plan_takes_a_day_that_is_running_not_yet_due_or_before_the_start(scope, days):
    plan = make_plan(snapshot(), Choice(scope=scope, newest_first=True))
    assert [entry.day.day for entry in plan.work] == days[::-1]


def test_how_many_run_at_once_and_how_long_that_takes():
    assert make_plan(snapshot(), Choice()).seconds == 120
    assert make_plan(snapshot(max_active_runs=1), Choice()).seconds == 180


def test_days_that_depend_on_the_past_go_one_by_one_oldest_first():
    plan = make_plan(snapshot(depends_on_past=True), Choice(at_once=4, newest_first=True))
    assert ([entry.day.day for entry in plan.work], plan.choice.at_once) == ([3, 5, 6], 1)


def days_in(entries):
    return [entry.day.day for entry in entries]


@pytest.mark.parametrize(
    ("facts", "blocked"),
    [
        ({"has_values": True}, []),
        ({"stranded": frozenset([at("2026-12-03")])}, [3]),
        ({"allows_manual_runs": False}, [5, 6]),
    ],
)
def test_a_backfill_is_offered_for_what_only_it_can_do_and_used_only_when_chosen(facts, blocked):
    entries = [entry for entry in snapshot().entries if entry.status is not DayStatus.RUNNING]
    found = RangeSnapshot(span=DECEMBER, entries=entries, max_active_runs=1, no_backfill="", **facts)
    plan = make_plan(found, Choice())
    assert (plan.offers_backfill, plan.by_backfill, days_in(plan.blocked)) == (True, False, blocked)
    assert days_in(plan.work) == [day for day in (3, 5, 6) if day not in blocked]

    chosen = Choice(at_once=3, as_backfill=True)
    plan = make_plan(found, chosen)
    assert (plan.by_backfill, days_in(plan.work), plan.choice.at_once) == (True, [3, 5, 6], 3)

    plan = make_plan(found.model_copy(update={"no_backfill": "No right."}), chosen)
    assert (plan.offers_backfill, plan.by_backfill, plan.no_backfill) == (False, False, "No right.")
    assert "under way" in make_plan(snapshot(no_backfill="", **facts), chosen).no_backfill


@pytest.mark.parametrize(("has_values", "scope"), [(False, Scope.ALL), (True, Scope.MISSING)])
def test_no_backfill_is_offered_for_what_a_range_can_do(has_values, scope):
    plan = make_plan(snapshot(no_backfill="", has_values=has_values), Choice(scope=scope, as_backfill=True))
    assert plan.work and not (plan.offers_backfill or plan.by_backfill)


@pytest.mark.parametrize(
    ("lengths", "listed", "expected"),
    [
        ([timedelta()], [1, 4], timedelta()),
        ([DAY], [1, 2, 3], DAY),
        ([DAY] * 7, [4, 7], DAY),
        # The run on Friday may cover one day or three.
        ([DAY], [3, 4, 7], None),
        ([DAY] * 7 + [3 * DAY], [1, 2, 3], None),
        ([], [1, 2, 3], None),
    ],
)
def test_a_listed_date_gets_a_data_interval_only_where_other_runs_show_it(lengths, listed, expected):
    runs = [scheduled(at("2026-11-01") + DAY * index, length) for index, length in enumerate(lengths)]
    dates = [at(f"2026-12-0{day}") for day in listed]
    (candidate,) = infer_schedule(Timetable(kind=ScheduleKind.CUSTOM), runs, DECEMBER, dates).candidates
    assert [one.interval for one in candidate.slots] == [
        None if expected is None else (date, date + expected) for date in dates
    ]


def test_a_run_that_has_just_come_due_is_left_to_the_scheduler():
    runs, today = [scheduled(at("2027-01-02"))], Span(date(2027, 1, 3), date(2027, 1, 3))

    def status_at(moment, **changes):
        days = days_read(daily(**changes), runs, today, at(moment))
        (entry,) = entries_of(days, days.value.schedule.candidates[0])
        return entry.status

    assert status_at("2027-01-03T23:59") is DayStatus.NOT_DUE
    assert status_at("2027-01-04T00:01") is DayStatus.DUE_NOW
    assert status_at("2027-01-04T00:06") is DayStatus.MISSING
    assert status_at("2027-01-04T00:01", is_paused=True) is DayStatus.MISSING
    assert status_at("2027-01-04T00:06", kind=ScheduleKind.ASSET_AND_TIME) is DayStatus.NO_RUN


def test_a_day_is_missing_or_not_whatever_span_it_is_read_in():
    by_hand = DatedRun(run_id="manual__1", slot=slot(at("2026-12-20")), state=State.SUCCESS)
    for first in (date(2026, 12, 15), date(2026, 12, 25)):
        days = days_read(daily(), [by_hand], Span(first, date(2026, 12, 26)))
        assert calendar_of(days).missing[-2:] == [date(2026, 12, 25), date(2026, 12, 26)]


def test_a_scheduled_run_is_known_by_its_type_and_only_a_backfills_run_is_cancelled_by_airflow():
    run = DatedRun(run_id="week_53", slot=slot(at("2026-12-28")), state=State.FAILED, run_type="scheduled")
    assert run.is_from_timetable
    assert status_of_run(run) is DayStatus.FAILED
    assert status_of_run(run.model_copy(update={"run_type": "backfill"})) is DayStatus.CANCELLED
