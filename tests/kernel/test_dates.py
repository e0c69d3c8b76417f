from datetime import date, datetime

from hypothesis import given
from hypothesis import strategies as st

from bot.kernel.model.timetable import read_schedule, runs_a_day
from bot.kernel.times.dates import Span, data_date, data_date_words, days_words, span_words, spans_of

TODAY = date(2027, 1, 4)


def test_the_data_date_is_the_utc_date_whatever_zone_the_moment_is_written_in():
    christmas_in_madrid = datetime.fromisoformat("2026-12-25T00:00+01:00")
    assert data_date(christmas_in_madrid) == date(2026, 12, 24)
    assert data_date_words(christmas_in_madrid, TODAY) == "Thu 24 Dec"
    assert data_date_words(christmas_in_madrid, TODAY, with_time=True) == "Thu 24 Dec 23:00 UTC"


def test_the_year_is_said_when_it_is_far_away_and_then_on_both_ends():
    assert span_words(Span(date(2026, 12, 28), date(2027, 1, 3)), TODAY) == "Mon 28 Dec to Sun 3 Jan"
    assert span_words(Span(date(2026, 1, 4), date(2027, 1, 3)), TODAY) == "Sun 4 Jan 2026 to Sun 3 Jan 2027"


def test_days_are_named_in_stretches_and_the_rest_is_counted_in_days():
    days = [date(2026, 12, day) for day in (1, 2, 3, 7, 10, 11)]
    assert days_words(days, TODAY, most=2) == "Tue 1 Dec to Thu 3 Dec, Mon 7 Dec and 2 more"


@given(st.sets(st.dates(date(2026, 12, 1), date(2027, 1, 31))))
def test_spans_hold_exactly_the_days(days):
    assert [day for span in spans_of(days) for day in span.days()] == sorted(days)


def test_how_often_a_schedule_runs_in_a_day():
    expected = {"@daily": 1, "0 6,18 * * 1-5": 2, "@hourly": 24, "*/15 * * * *": 96, "6:00:00": 4}
    expected |= {"7 days, 0:00:00": 1, "": 1, "2 events": 1, "@once": 1}
    assert {expression: runs_a_day(expression) for expression in expected} == expected
    assert runs_a_day(read_schedule("Asset or 0 * * * *", "").expression) == 24
