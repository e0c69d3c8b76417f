import random
from datetime import UTC, date, datetime, time, timedelta
from itertools import pairwise

import pytest

from bot.features.bookings.model import (
    CHECK_INTERVAL,
    CLOSE_CHECK_INTERVAL,
    Attempt,
    Booking,
    BookingSpec,
    Repeat,
    Schedule,
    StartOutcome,
    due,
    has_failed_too_often,
    moves_with_starts,
    next_check,
    outcome_of,
)
from bot.features.days.rules import DayStatus
from bot.kernel.actions.model import Outcome
from bot.kernel.model.runs import Result
from bot.kernel.model.tracking import TrackedRun

# A Monday.
NOW = datetime(2027, 1, 4, 16, tzinfo=UTC)
MINUTE = timedelta(minutes=1)


def schedule(repeat="daily", at=time(2), zone="Europe/Madrid", **more):
    return Schedule(repeat=repeat, at=at, zone=zone, **more)


def booking(plan, now=NOW, **more):
    whose = {"airflow": "main", "dag_id": "dag", "user_id": "U1", "user_name": "jane", "channel": "C1"}
    return Booking(
        id=1, request_pk=1, spec=BookingSpec(schedule=plan), next_at=plan.next_after(now), **whose, **more
    )


@pytest.mark.parametrize(
    ("plan", "days"),
    [
        (schedule(), ["Tue 5 Jan", "Wed 6 Jan", "Thu 7 Jan"]),
        (schedule(last_day=date(2027, 1, 6)), ["Tue 5 Jan", "Wed 6 Jan"]),
        (schedule("once", last_day=date(2027, 1, 9)), ["Sat 9 Jan"]),
        (schedule("once", last_day=date(2027, 1, 4)), []),
        (schedule("weekly", weekdays=(0, 4)), ["Fri 8 Jan", "Mon 11 Jan", "Fri 15 Jan"]),
        (schedule("monthly", day_of_month=31), ["Sun 31 Jan", "Sun 28 Feb", "Wed 31 Mar"]),
    ],
)
def test_the_next_starts(plan, days):
    assert [plan.moment_words(one, NOW) for one in plan.upcoming(NOW)] == [f"{day} at 02:00" for day in days]


def test_weekdays_are_those_of_the_persons_zone():
    plan = schedule("weekdays", time(6), "Pacific/Auckland")
    assert [plan.day_of(one).weekday() for one in plan.upcoming(NOW, 6)] == [1, 2, 3, 4, 0, 1]


@pytest.mark.parametrize("zone", ["Europe/Madrid", "America/New_York", "Australia/Lord_Howe"])
def test_a_year_of_looks_at_random_moments_starts_each_day_once(zone):
    chance, plan = random.Random(7), schedule(at=time(2, 15), zone=zone)
    one, now, started = booking(plan), NOW, []
    while len(started) < 370:
        now = next_check(one, now) + chance.randrange(50) * MINUTE
        if latest_due := due(one, now):
            assert (latest_due.earlier, latest_due.is_missed) == (0, False)
            started.append(plan.day_of(latest_due.moment))
            one = one.model_copy(update={"next_at": plan.next_after(latest_due.moment)})
    assert {(later - day).days for day, later in pairwise(started)} == {1}


def test_a_start_is_late_for_an_hour_and_only_the_latest_counts():
    one = booking(schedule())
    first, week = one.next_at, timedelta(days=7)
    assert due(one, first - MINUTE) is None
    assert due(one, first + 59 * MINUTE) == (first, 0, False)
    assert due(one, first + 60 * MINUTE) == (first, 0, True)
    assert due(one, first + week + MINUTE) == (first + week, 7, False)
    ending = booking(schedule(last_day=date(2027, 1, 6)))
    assert due(ending, first + week) == (first + timedelta(days=1), 1, True)


def test_five_failures_in_a_row_stop_it_and_the_fifth_run_is_watched():
    failed, fine, open_ = (
        Attempt(outcome=one) for one in (StartOutcome.FAILED, StartOutcome.NOT_FAILED, StartOutcome.OPEN)
    )
    assert has_failed_too_often([fine, *[failed] * 5])
    assert not has_failed_too_often([failed] * 4)
    assert not has_failed_too_often([failed, failed, fine, failed, failed, failed])
    assert next_check(booking(schedule(), latest=[failed] * 4), NOW) == NOW + CHECK_INTERVAL
    assert next_check(booking(schedule(), latest=[*[failed] * 4, open_]), NOW) == NOW + CLOSE_CHECK_INTERVAL
    assert next_check(booking(schedule(), latest=[failed] * 5), NOW) == NOW


@pytest.mark.parametrize(
    ("outcome", "result", "days", "expected"),
    [
        (Outcome.PENDING, None, [], StartOutcome.OPEN),
        (Outcome.DONE, None, [], StartOutcome.OPEN),
        (Outcome.EXPIRED, Result.NOT_STARTED, [], StartOutcome.FAILED),
        (Outcome.DONE, Result.TIMED_OUT, [], StartOutcome.FAILED),
        (Outcome.DONE, Result.CANCELLED, [], StartOutcome.NOT_FAILED),
        (Outcome.DONE, Result.UNKNOWN, [], StartOutcome.NOT_FAILED),
        (Outcome.DONE, None, [DayStatus.FAILED, DayStatus.RUNNING], StartOutcome.OPEN),
        (Outcome.DONE, None, [DayStatus.FAILED, DayStatus.SUCCEEDED], StartOutcome.FAILED),
        (Outcome.DONE, None, [DayStatus.SUCCEEDED], StartOutcome.NOT_FAILED),
    ],
)
def test_what_counts_as_a_failure(outcome, result, days, expected):
    assert outcome_of(outcome, None if days else TrackedRun.model_construct(result=result), days) is expected


def test_repeats_take_only_days_that_move_with_them():
    for text in ("yesterday", "last 7 days", "last week", "last month", "3 days ago"):
        assert moves_with_starts(text, schedule(), NOW), text
    # On a Monday, "monday" could be either of two.
    for text in ("2026-12-29", "29 Nov", "January", "since 2026-12-01", "monday", "soon"):
        assert not moves_with_starts(text, schedule(), NOW), text
    assert moves_with_starts("monday", schedule(Repeat.WEEKLY, weekdays=(2,)), NOW)
