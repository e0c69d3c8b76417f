from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.features.alerts.rules.conditions import deadlines_around, is_past_start_limit, slow_after
from bot.kernel.settings.file import AlertOptions
from bot.runs.rules import next_due

MADRID = "Europe/Madrid"


def utc(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC)


@pytest.mark.parametrize(
    ("deadline", "now", "earlier", "latest"),
    [
        # The clocks go forward on 28 March 2027, and back on 31 October.
        ("07:00", "2027-03-28T04:59", "2027-03-26T06:00", "2027-03-27T06:00"),
        ("07:00", "2027-03-28T05:00", "2027-03-27T06:00", "2027-03-28T05:00"),
        ("07:00", "2027-10-31T05:30", "2027-10-29T05:00", "2027-10-30T05:00"),
        ("07:00", "2027-10-31T06:00", "2027-10-30T05:00", "2027-10-31T06:00"),
        # 02:30 is skipped, and then happens twice.
        ("02:30", "2027-03-28T01:30", "2027-03-27T01:30", "2027-03-28T01:30"),
        ("02:30", "2027-10-31T01:45", "2027-10-30T00:30", "2027-10-31T00:30"),
    ],
)
def test_a_deadline_follows_the_wall_clock(deadline, now, earlier, latest):
    options = AlertOptions(deadline=time.fromisoformat(deadline), zone=MADRID)
    assert deadlines_around(options, utc(now))[1:3] == [utc(earlier), utc(latest)]


@given(
    st.times().map(lambda at: time(at.hour, at.minute)),
    st.sampled_from([MADRID, "America/Santiago", "Australia/Lord_Howe"]),
    st.integers(0, 365 * 24),
)
def test_there_is_one_deadline_a_day_and_it_has_passed(deadline, zone, hours):
    now = utc("2027-01-01") + timedelta(hours=hours)
    _, earlier, latest, coming = deadlines_around(AlertOptions(deadline=deadline, zone=zone), now)
    assert timedelta(hours=23) <= latest - earlier <= timedelta(hours=25)
    assert latest <= now < coming <= latest + timedelta(hours=25)


def test_a_start_limit_is_real_time_across_the_change():
    due = datetime(2027, 3, 28, 1, 55, tzinfo=ZoneInfo(MADRID))
    assert not is_past_start_limit(AlertOptions(), due, utc("2027-03-28T01:04"))
    assert is_past_start_limit(AlertOptions(), due, utc("2027-03-28T01:05"))


def test_slow_is_a_set_time_or_twice_the_usual_but_never_a_few_seconds():
    assert slow_after(AlertOptions(slow_minutes=3), 3600) == timedelta(minutes=3)
    assert slow_after(AlertOptions(), 3600) == timedelta(hours=2)
    assert slow_after(AlertOptions(), 4) == timedelta(seconds=304)
    assert slow_after(AlertOptions(), None) is None


@pytest.mark.parametrize(
    ("timetable", "were_due", "expected"),
    [
        ("20:00:00", ["2026-01-05 03:17"], "2026-01-05 23:17"),
        ("*/15 * * * *", ["2026-01-05 03:15"], "2026-01-05 03:30"),
        ("0 * * * *", ["2026-10-25 00:00"], "2026-10-25 01:00"),
        # Berlin's 02:00, on a Friday.
        ("0 2 * * 1-5", ["2026-01-09 01:00"], "2026-01-12 01:00"),
        # The night on which Berlin's clocks go back.
        ("0 6 * * *", ["2026-10-24 04:00"], "2026-10-25 05:00"),
        # One run does not tell whether it was the day's last; the one before it does.
        ("0 9,10 * * *", ["2026-01-05 09:00"], "2026-01-06 08:00"),
        ("0 9,10 * * *", ["2026-01-05 09:00", "2026-01-04 10:00"], "2026-01-05 10:00"),
        ("@once", ["2026-01-05 09:00"], None),
        ("After each workday", ["2026-01-05 09:00"], None),
    ],
)
def test_the_next_run_is_never_due_before_it_surely_is(timetable, were_due, expected):
    moments = tuple(datetime.fromisoformat(f"{one}Z") for one in were_due)
    assert next_due(timetable, moments) == (expected and datetime.fromisoformat(f"{expected}Z"))
