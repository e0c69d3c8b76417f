"""A time of day comes once a day, across both changes of the clocks and in short months."""

from datetime import UTC, datetime, time
from zoneinfo import ZoneInfo

import pytest

from bot.kernel.times.of_day import next_time


def times(after, zone, at, count, **days):
    moment = datetime.fromisoformat(after).replace(tzinfo=UTC)
    return [(moment := next_time(moment, zone, at, **days)).astimezone(ZoneInfo(zone)) for _ in range(count)]


@pytest.mark.parametrize(
    ("after", "at", "days", "expected"),
    [
        ("2027-03-27", time(2, 30), {}, ["03-27 02:30+0100", "03-28 03:30+0200", "03-29 02:30+0200"]),
        ("2027-10-30", time(2, 30), {}, ["10-30 02:30+0200", "10-31 02:30+0200", "11-01 02:30+0100"]),
        ("2027-01-08", time(9), {"weekdays": range(5)}, ["01-08 09:00+0100", "01-11 09:00+0100"]),
        ("2027-01-01", time(9), {"day_of_month": 31}, ["01-31 09:00+0100", "02-28 09:00+0100"]),
        ("2028-01-01", time(9), {"day_of_month": 30}, ["01-30 09:00+0100", "02-29 09:00+0100"]),
        ("2027-01-01", time(9), {"day_of_month": 15}, ["01-15 09:00+0100", "02-15 09:00+0100"]),
    ],
)
def test_next_times(after, at, days, expected):
    found = times(after, "Europe/Madrid", at, len(expected), **days)
    assert [f"{moment:%m-%d %H:%M%z}" for moment in found] == expected


@pytest.mark.parametrize("zone", ["America/Santiago", "Australia/Lord_Howe", "America/New_York"])
@pytest.mark.parametrize("at", [time(0), time(1, 45), time(2, 15), time(23, 30)])
def test_each_day_of_a_year_has_one(zone, at):
    days = [moment.toordinal() for moment in times("2027-01-01", zone, at, 365)]
    assert days == list(range(days[0], days[0] + 365))
