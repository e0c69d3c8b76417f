"""When a digest is due, and how people ask for one."""

from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.features.alerts.rules.command import read_command
from bot.features.digests import rules as digest_rules
from bot.kernel.errors import Refusal
from bot.kernel.settings.file import AlertOptions
from bot.kernel.times.of_day import EVERY_DAY, WORKDAYS, weekday_words
from bot.kernel.times.typed import read_time, read_weekdays

DAYS = st.sets(st.integers(0, 6), min_size=1).map(lambda days: tuple(sorted(days)))


@pytest.mark.parametrize("start", ["2027-03-26", "2027-10-29"])
@pytest.mark.parametrize("at", [time(2, 30), time(8, 30)])
def test_it_comes_once_a_day_when_the_clocks_change(start, at):
    options, now = AlertOptions(digest=at, zone="Europe/Madrid"), datetime.fromisoformat(f"{start}T00:00Z")
    due, sent = options.next_digest(now), []
    for _ in range(4 * 24 * 6):
        if (now := now + timedelta(minutes=10)) >= due:
            assert not digest_rules.is_superseded(options, now)
            sent.append(now.astimezone(ZoneInfo(options.zone)))
            due = options.next_digest(now)
    assert [one.day for one in sent] == [(sent[0] + timedelta(days)).day for days in range(4)]
    assert [one.time() for one in sent if one.time() != at] in ([], [time(3, 30)])


def test_a_digest_that_an_outage_held_up_gives_way_to_one_that_is_near():
    options = AlertOptions(digest=time(8, 30), digest_days=WORKDAYS)
    friday = datetime(2027, 1, 8, 8, tzinfo=UTC)
    assert digest_rules.is_superseded(options, friday)
    assert not digest_rules.is_superseded(options, friday + timedelta(days=1))
    assert options.next_digest(friday + timedelta(days=1)) == datetime(2027, 1, 11, 8, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("tag:finance digest 08:30", ("digest", "tag:finance", time(8, 30), EVERY_DAY)),
        ("sales  Digest at 8.30 PM on weekdays", ("digest", "sales", time(20, 30), WORKDAYS)),
        ("sales digest mon–fri 8am", ("digest", "sales", time(8), WORKDAYS)),
        ("digest for tag: finance 0:00 sat, sun", ("digest", "tag: finance", time(0), (5, 6))),
        ("add sales_* digest 7 env:prod", ("digest", "sales_* env:prod", time(7), EVERY_DAY)),
        ("digest digest", ("digest", "digest", time(9), EVERY_DAY)),
        ("sales digest off", ("stop digest", "sales")),
        ("remove sales digest", ("stop digest", "sales")),
        ("digest", ("add", "digest")),
        ("remove digest", ("remove", "digest")),
        ("tag: digest", ("add", "tag: digest")),
        ('tag:"a digest b"', ("add", 'tag:"a digest b"')),
        ("ALL", ("all", "")),
    ],
)
def test_commands_as_people_type_them(typed, meant):
    assert read_command(typed)[: len(meant)] == meant


@pytest.mark.parametrize(
    ("typed", "problem"),
    [
        ("digest 08:30", "which DAGs"),
        ("sales digest 25:00", "not a time of day"),
        ("sales digest 13pm", "not a time of day"),
        ("sales digest 08:30 CET", "did not understand “cet”"),
        ("sales digest 08:30 17:00", "did not understand “17:00” there"),
    ],
)
def test_what_cannot_be_read_is_refused(typed, problem):
    with pytest.raises(Refusal, match=problem):
        read_command(typed)


@given(st.times().map(lambda at: time(at.hour, at.minute)), DAYS)
def test_times_and_days_read_back_as_they_are_written(at, days):
    assert read_time(f"{at:%H:%M}") == read_time(f"{at:%I:%M %p}") == at
    assert read_weekdays(weekday_words(days)) == days
