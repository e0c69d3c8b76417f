from contextlib import suppress
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.kernel.errors import Refusal
from bot.kernel.times.dates import Span, span_words
from bot.kernel.times.typed_dates import read_span, take_days

WEDNESDAY = date(2027, 1, 6)


@pytest.mark.parametrize(
    ("meant", "spellings"),
    {
        "2027-01-05": ["yesterday", " Yesterday. ", "“yesterday”", "tuesday", "1 day ago", "for yesterday"],
        "2026-12-29": [
            *("2026-12-29", "`2026-12-29`", "2026/12/29", "20261229", "2026‑12‑29", "29/12/2026", "12/29"),
            *("29 Dec", "Dec 29th", "Tue 29 Dec", "December 29, 2026", "29th of December", "29-Dec-2026"),
        ],
        "2027-01-01": ["friday", "last Friday", "01/01/2027"],
        "2026-12-01..2026-12-07": [
            *("2026-12-01..2026-12-07", "2026-12-01 .. 2026-12-07", "2026-12-01…2026-12-07", "1-7 Dec"),
            *("from 2026-12-01 to 2026-12-07", "2026-12-01 – 2026-12-07", "2026-12-01-2026-12-07"),
            *("Dec 1 to 7", "1 Dec - 7 Dec 2026", "2026-12-01\u00a0to\r\n2026-12-07"),
        ],
        "2026-12-28..2027-01-03": ["last week", "LAST  WEEK", "28 Dec to 3 Jan"],
        "2026-12-30..2027-01-05": ["last 7 days", "the past week"],
        "2026-12-01..2026-12-31": ["last month", "december", "Dec 2026", "2026-12"],
        "2027-01-04..2027-01-06": ["this week", "since monday"],
    }.items(),
)
def test_spellings(meant, spellings):
    assert {text: str(read_span(text, WEDNESDAY)) for text in spellings} == dict.fromkeys(spellings, meant)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("03/04/2026", "That could be Wed 4 Mar 2026 or Fri 3 Apr 2026. Write 2026-03-04 or 2026-04-03."),
        ("wednesday", "Write 2026-12-30 or 2027-01-06"),
        ("last monday", "Write 2026-12-28 or 2027-01-04"),
        ("8 Jan", "Write 2026-01-08 or 2027-01-08"),
        ("26-12-29", "in any order"),
        ("Mon 29 Dec", "2026-12-29 is a Tuesday"),
        ("2026-02-30", "no such date"),
        ("9999-12-31", "no such date"),
        ("2026-12-07..2026-12-01", "earlier day first: 2026-12-01..2026-12-07"),
        ("2026-12-29T06:00", "without a time"),
        ("soon", "cannot read that"),
        ("2026-12-01..", "cannot read that"),
        ("1" * 101, "longer than 100"),
    ],
)
def test_what_is_unclear_is_asked_again(text, said):
    with pytest.raises(Refusal, match=said):
        read_span(text, WEDNESDAY)


@given(st.lists(st.dates(date(2020, 1, 1), WEDNESDAY), min_size=2, max_size=2).map(sorted))
def test_the_bots_own_words_read_back(ends):
    span = Span(*ends)
    assert read_span(str(span), WEDNESDAY) == read_span(span_words(span, WEDNESDAY), WEDNESDAY) == span


@given(st.lists(st.sampled_from([*"0123456789-/. ", "..", "dec", "feb", "last ", "mon", " days", "2026"])))
def test_any_text_is_a_span_or_a_refusal(parts):
    with suppress(Refusal):
        assert read_span("".join(parts), WEDNESDAY).length >= 1


@pytest.mark.parametrize(
    ("command", "rest", "days"),
    [
        ("sales for yesterday", "sales", "yesterday"),
        ("sales FOR last week region=eu", "sales region=eu", "last week"),
        ("sales region=eu n=2 for 2026-12-01..2026-12-07", "sales region=eu n=2", "2026-12-01..2026-12-07"),
        ("sales a=1 for yesterday b=2", "sales a=1 b=2", "yesterday"),
        ('sales for yesterday {"a": "b for today"}', 'sales {"a": "b for today"}', "yesterday"),
        ('sales {"a": 1} for yesterday', 'sales {"a": 1}', "yesterday"),
        ("sales for yesterday env:prod", "sales env:prod", "yesterday"),
        ("sales for somewhen", "sales", "somewhen"),
        ("sales a=1 for 03/04/2026", "sales a=1", "03/04/2026"),
        ("sales note=sorry for this for today", "sales note=sorry for this", "today"),
        ("sales note=sorry for this", "sales note=sorry for this", ""),
        ('sales note="fix for yesterday"', 'sales note="fix for yesterday"', ""),
        ("for a=1", "for a=1", ""),
    ],
)
def test_days_come_before_or_after_the_values(command, rest, days):
    assert take_days(command) == (rest, days)
