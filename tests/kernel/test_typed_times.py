"""The grammar of typed dates and times."""

import random
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.kernel.errors import Refusal
from bot.kernel.times.dates import Span, day_words, span_words
from bot.kernel.times.of_day import zone_words
from bot.kernel.times.phrases import take_days, take_start
from bot.kernel.times.typed import (
    Start,
    read_date,
    read_moment,
    read_span,
    read_start,
    read_time,
    read_time_and_weekdays,
)

WEDNESDAY = datetime(2027, 1, 6, 11, 20, 30, tzinfo=ZoneInfo("Europe/Madrid"))

SPANS = {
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
    "2026-12-28..2027-01-03": ["last week", "from last week", "LAST  WEEK", "28 Dec to 3 Jan"],
    "2026-12-30..2027-01-05": ["last 7 days", "the past week"],
    "2026-12-01..2026-12-31": ["last month", "december", "Dec 2026", "2026-12"],
    "2027-01-04..2027-01-06": ["this week", "since monday"],
    "2027-01-02..2027-01-03": ["last weekend", "sat-sun"],
    "2026-01-01..2026-12-31": ["last year"],
    "2026-12-28": ["monday last week", "last week monday", "the 28th", "28.12"],
    "2027-01-08": ["this friday", "in 2 days", "the day after tomorrow", "8 Jan 2027"],
    "2026-12-28..2027-01-01": ["mon-fri", "between 28 Dec and 1 Jan", "Dec 28 to 1 Jan"],
    "2027-01-05T06:00..2027-01-05T12:00": [
        *("yesterday 06:00-12:00", "yesterday from 6am to noon", "yesterday 6-12", "5 Jan 06:00..12:00 UTC"),
        *(
            "6am to 12pm yesterday",
            "yesterday between 06:00 and 12:00",
            "2027-01-05T06:00Z..2027-01-05T12:00Z",
        ),
    ],
    "2027-01-04T22:00..2027-01-05T02:00": ["monday 22:00-02:00", "4 Jan 10pm to 5 Jan 2am"],
    "2026-12-29T06:00..2026-12-29T06:00": ["2026-12-29T06:00", "29 Dec at 6", "29 Dec 6am"],
    "2027-01-06T04:20..2027-01-06T10:20": ["last 6 hours", "the past 6h"],
    "2027-01-05T18:00..2027-01-06T23:59": ["since yesterday 18:00"],
}


@pytest.mark.parametrize(("meant", "spellings"), SPANS.items())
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
        ("next friday", "Write 2027-01-08 or 2027-01-15"),
        ("06:00-12:00", "which day"),
        ("yesterday 9 to 5", "before or after noon"),
        ("yesterday 6-9pm", "before or after noon"),
        ("last week 06:00-12:00", "“06:00” there"),
        ("29 Dec 20", "“20” there"),
        ("yesterday today", "“today” there"),
        ("last wek", "did not understand “last wek”"),
        ("from monday", "only then, or since then. Write 2027-01-04, or since 2027-01-04"),
        ("from 28 dec", "only then, or since then"),
        ("today from 06:00", "needs a start and an end"),
        ("yesterday morning", "“morning” there"),
        ("monday and tuesday", "“tuesday” there"),
        ("soon", "did not understand “soon”"),
        ("2026-12-01..", "needs a start and an end"),
        ("1" * 101, "longer than 100"),
    ],
)
def test_what_is_unclear_is_asked_again(text, said):
    with pytest.raises(Refusal, match=said):
        read_span(text, WEDNESDAY)


def test_the_bots_own_words_for_days_read_back():
    chance = random.Random(25)
    for _ in range(500):
        moments = sorted(
            WEDNESDAY - timedelta(minutes=chance.randrange(10 ** chance.randint(3, 6))) for _ in "ab"
        )
        times = [time(moment.hour, moment.minute) for moment in moments] if chance.random() < 0.5 else []
        span = Span(*(moment.date() for moment in moments), *times)
        assert read_span(str(span), WEDNESDAY) == span
        assert read_span(span_words(span, WEDNESDAY.date()), WEDNESDAY) == span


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
        ("sales for friday night at 2", "sales at 2", "friday night"),
        ("sales for monday and wednesday", "sales", "monday and wednesday"),
        ("sales for yesterday tomorrow at 9", "sales tomorrow at 9", "yesterday"),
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


def once(day, at, month=1):
    return Start(time.fromisoformat(at), date(2027, month, day))


def weekly(days, at):
    return Start(time.fromisoformat(at), repeats="weekly", weekdays=tuple(days))


STARTS = {
    once(8, "09:00"): [
        *("on friday at 09:00", "friday at 9", "this Friday 9am", "Fri. at 9 a.m.", "9am fri", "friday 0900"),
        *(
            "8 Jan at 9",
            "January 8th, 9:00",
            "on the 8th of January at 9h",
            "2027-01-08T09:00",
            "Fri 8/1 at 9",
        ),
        *("in 2 days at 9", "on the 8th at 9 o'clock", "friday morning at 9", "Fri 8 Jan, 09:00 Madrid time"),
    ],
    once(7, "08:00"): ["at 8", "8", "8am", "at 0800", "at 8.00", "tomorrow at 8", "8 in the morning", "@8"],
    once(6, "20:30"): [
        "8.30 pm",
        "at 20:30",
        "2030",
        "tonight at 8:30",
        "this evening at 8.30",
        "today 20h30",
    ],
    once(6, "12:00"): ["at noon", "midday", "12pm", "at 12"],
    once(7, "00:00"): ["at midnight", "tonight at midnight", "12am", "tonight at 12"],
    once(7, "02:00"): ["tonight at 2", "at 2"],
    once(6, "13:20"): ["in 2 hours", "in two hours", "in 120 minutes", "in 2h"],
    once(6, "12:50"): ["in 1 hour and 30 minutes", "in 1h30m", "in 1h30", "in 90 min"],
    once(11, "07:00"): ["next monday at 7", "monday at 7", "monday next week at 7"],
    once(13, "07:00"): ["wednesday at 7", "next wednesday at 7", "weds 7am", "13/1 at 7"],
    weekly([0], "07:00"): [
        "every monday at 7",
        "mondays at 7",
        "each Mon 7am",
        "weekly on monday at 7",
        "7 on mondays",
    ],
    weekly([1, 3], "07:00"): ["every tues and thurs at 7", "tuesdays & thursdays 7am", "every tue/thu at 7"],
    weekly(range(5), "07:00"): [
        "weekdays at 7",
        "mon-fri 0700",
        "every weekday at 7",
        "daily monday to friday 7am",
        "at 7 from monday to friday",
    ],
    Start(time(7), date(2027, 1, 8), "weekly", (3,)): [
        "thursdays at 7 until friday",
        "thursdays at 7 to 8 Jan",
    ],
    weekly([5, 6], "07:00"): ["weekends at 7", "every weekend at 7", "sat-sun at 7"],
    weekly(range(7), "22:00"): [
        "daily at 22",
        "every day at 10pm",
        "every night at 10",
        "each evening at 10",
    ],
    Start(time(6), repeats="monthly", day_of_month=1): [
        *("monthly on the 1st at 6", "on the first of every month at 6", "every month on the 1st at 06:00"),
    ],
    Start(time(6), repeats="monthly", day_of_month=31): ["on the last day of each month at 6"],
    None: ["now", "right now"],
}


@pytest.mark.parametrize(("meant", "spellings"), STARTS.items())
def test_spellings_of_a_start(meant, spellings):
    assert {text: read_start(text, WEDNESDAY) for text in spellings} == dict.fromkeys(spellings, meant)


@pytest.mark.parametrize(
    ("text", "about", "said"),
    [
        ("tomorrow", "kind", "the day on which to start, or the day whose data to run"),
        ("friday", "kind", "the day on which to start, or the day whose data to run"),
        ("mon and wed at 7", "kind", "this once, or every week"),
        ("tomorrow morning", "time", "no time of day"),
        ("every monday", "time", "no time of day"),
        ("tonight at 9am", "time", "09:00 does not go with “tonight”"),
        ("28 March at 02:30", "time", "there is no 02:30"),
        ("31 October 2027 at 02:30", "time", "02:30 comes twice"),
        ("next friday at 9", "day", "Fri 8 Jan 2027 or Fri 15 Jan 2027"),
        ("wednesday at 18:00", "day", "Wed 6 Jan 2027 or Wed 13 Jan 2027"),
        ("friday at midnight", "day", "Fri 8 Jan 2027 or Sat 9 Jan 2027"),
        ("3/4 at 9", "day", "Thu 4 Mar 2027 or Sat 3 Apr 2027"),
    ],
)
def test_a_start_that_could_mean_two_things_has_a_question_and_no_value(text, about, said):
    start = read_start(text, WEDNESDAY)
    assert said in getattr(start, f"{about}_question")
    assert about == "kind" or {"time": start.at, "day": start.day}[about] is None


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("every other monday at 7", "“every other monday at 7”"),
        ("daily at 7 from monday", "“from” only with an end"),
        ("weekdays at 7 from monday until 31 Jan", "“from” only with an end"),
        ("at 7 from tomorrow", "“from” there"),
        ("every 2 hours", "“every 2 hours”"),
        ("at 9 and 17", "“17” there"),
        ("at 9 UTC", "“utc”"),
        ("at 9 London time", "“london time”"),
        ("tomorrow friday at 9", "“friday” there"),
        ("in 2 hours tomorrow", "“in 2 hours” there"),
        ("every monday 8 jan at 7", "“monday 8 jan” there"),
        ("yesterday at 9", "write: for yesterday"),
        ("30 Feb at 9", "no such date"),
        ("at 9 hunter2-xyz", "word 3"),
    ],
)
def test_a_start_that_is_not_understood_is_refused_with_the_word(text, said):
    with pytest.raises(Refusal, match=said):
        read_start(text, WEDNESDAY)


def test_hours_are_counted_across_a_change_of_the_clocks():
    night = datetime(2027, 3, 28, 1, tzinfo=WEDNESDAY.tzinfo)
    assert read_start("in 2 hours", night) == once(28, "04:00", month=3)


@pytest.mark.parametrize("zone", ["Europe/Madrid", "America/Argentina/Buenos_Aires", "UTC", "Asia/Kolkata"])
def test_the_bots_own_words_for_a_start_read_back(zone):
    chance, now = random.Random(zone), WEDNESDAY.astimezone(ZoneInfo(zone))
    for _ in range(200):
        day, at = (
            now.date() + timedelta(chance.randint(1, 366)),
            time(chance.randint(4, 23), chance.randrange(60)),
        )
        spelled = chance.choice([f"{at:%H:%M}", f"{at:%I:%M %p}", f"at {at:%H%M}"])
        assert read_start(f"{day_words(day, now.date())}, {spelled} {zone_words(zone)}", now) == Start(
            at, day
        )


PHRASES = [
    *((read_span, text) for spellings in SPANS.values() for text in spellings),
    *((read_start, text) for spellings in STARTS.values() for text in spellings),
]


def test_an_added_word_is_always_pointed_out():
    chance = random.Random(7)
    for read, text in PHRASES:
        words = text.split()
        for place in range(len(words) + 1):
            junk = chance.choice(["not", "except", "roughly", "mañana", "fridya", "before"])
            with pytest.raises(Refusal, match=junk):
                read(" ".join([*words[:place], junk, *words[place:]]), WEDNESDAY)


def test_case_spaces_and_quotes_change_nothing():
    chance = random.Random(8)
    for read, text in PHRASES:
        typed = "".join(chance.choice([c.upper(), c.lower()]) for c in text.strip().removesuffix("."))
        typed = typed.replace(" ", chance.choice(["  ", "\u00a0", "\t"])).replace("'", "’")
        assert read(chance.choice(["“{}”", " {} ", "‘{}’", "`{}`"]).format(typed), WEDNESDAY) == read(
            text, WEDNESDAY
        )


def test_any_mix_of_known_words_is_read_or_refused():
    chance = random.Random(9)
    words = sorted({word for _, text in PHRASES for word in text.split()} | {"0000-01-01", "9999-12-31", "0"})
    for _ in range(1500):
        text = " ".join(chance.choices(words, k=chance.randint(1, 5)))
        for read in (read_span, read_start, read_date, read_moment):
            with suppress(Refusal):
                read(text, WEDNESDAY)
        # Every word goes to the DAG's name, the days or the start, and none is left over.
        rest, start = take_start(f"dag {text}")
        rest, days = take_days(rest)
        assert rest == "dag"
        assert len(f"{start} {days}".split()) >= len([word for word in text.split() if word.lower() != "for"])


@pytest.mark.parametrize("text", ["8", "8am", "0800", "8.00", "8h", "08:00:00", "at 8", "noon", "8.30 pm"])
def test_a_time_means_the_same_in_every_command(text):
    at = read_time(text)
    assert read_start(f"mon-fri {text}", WEDNESDAY) == weekly(range(5), at.isoformat())
    assert read_time_and_weekdays(f"{text} mon-fri") == (at, (0, 1, 2, 3, 4))
    assert read_moment(f"tomorrow {text}", WEDNESDAY) == datetime.combine(
        date(2027, 1, 7), at, WEDNESDAY.tzinfo
    ).astimezone(UTC)


def test_a_fields_date_needs_its_year_or_its_week():
    assert read_date("yesterday", WEDNESDAY) == date(2027, 1, 5)
    for text, said in (("3 Feb", "2026-02-03 or 2027-02-03"), ("friday", "2027-01-01 or 2027-01-08")):
        with pytest.raises(Refusal, match=said):
            read_date(text, WEDNESDAY)
