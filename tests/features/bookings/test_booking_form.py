import random
from datetime import UTC, date, datetime, time

import pytest

from bot.features.bookings import form
from bot.features.bookings import rules as booking_rules
from bot.features.bookings.model import Schedule
from bot.features.days import form as days_form
from bot.forms import model as form_model
from bot.forms.rules import options
from bot.forms.rules.form import read_values, start_each
from bot.forms.rules.prefill import read_command
from bot.forms.views import at_page
from tests.support.forms import ZONE, draft_of, param, submit_untouched

# Monday, 17:00 in Madrid.
NOW = datetime(2027, 1, 4, 16, tzinfo=UTC)
SECTIONS = [days_form.SECTION, form.SECTION]
DAILY = Schedule(repeat="daily", zone=ZONE, at=time(2))


@pytest.mark.parametrize(
    ("text", "phrase", "days", "values"),
    [
        ("dag at 02:00", "at 02:00", "", {}),
        ("dag AT  2 pm for yesterday a=1 b=two words", "AT 2 pm", "yesterday", {"a": "1", "b": "two words"}),
        ("dag a=1 for last week at 02:00", "at 02:00", "last week", {"a": "1"}),
        ("dag a=1 at 02:00 b=2 for yesterday", "at 02:00", "yesterday", {"a": "1", "b": "2"}),
        ("dag for today at 23:00", "at 23:00", "today", {}),
        ("dag for yesterday every monday at 9am", "every monday at 9am", "yesterday", {}),
        ("dag a=1 tomorrow at noon", "tomorrow at noon", "", {"a": "1"}),
        ("dag at teatime a=1", "at teatime", "", {"a": "1"}),
        ("dag a=look at this", "", "", {"a": "look at this"}),
        ("dag a=look at 5 rows at 25:00", "at 25:00", "", {"a": "look at 5 rows"}),
        ('dag a="meet at 10:00"', "", "", {"a": "meet at 10:00"}),
        ("at", "", "", {}),
        ("env:prod dag tomorrow a=1 at 9", "tomorrow at 9", "", {"a": "1"}),
        ("dag a=1 every monday at 7", "every monday at 7", "", {"a": "1"}),
        ("dag a=1 on friday at 09:00 for yesterday", "on friday at 09:00", "yesterday", {"a": "1"}),
        ("dag a=1 tomorrow", "tomorrow", "", {"a": "1"}),
        ('dag a="x y" friday', "friday", "", {"a": "x y"}),
        ("dag for yesterday in 2 hours", "in 2 hours", "yesterday", {}),
        ("dag for yesterday 06:00-12:00 at 14:00", "at 14:00", "yesterday 06:00-12:00", {}),
        ("dag for yesterday at teatime", "at teatime", "yesterday", {}),
        ("dag last week", "", "last week", {}),
        ("dag tomorow a=1", "tomorow", "", {"a": "1"}),
        (
            "dag a=Black Friday b=last week c=top 10",
            "",
            "",
            {"a": "Black Friday", "b": "last week", "c": "top 10"},
        ),
        ("dag a=2027-07-01 6pm b=hi {you} there", "", "", {"a": "2027-07-01 6pm", "b": "hi {you} there"}),
    ],
)
def test_a_time_stands_anywhere_in_the_command(text, phrase, days, values):
    command = read_command(text, ["prod"], SECTIONS)
    words = command.section_words
    assert (words.get("when", ""), words.get("days", ""), command.problem) == (phrase, days, "")
    assert {name: typed.text for name, typed in command.values} == values


def test_a_time_goes_with_json():
    for text in ('dag at 02:00 {"a": "at 03:00"}', 'dag {"a": "at 03:00"} at 02:00'):
        command = read_command(text, [], SECTIONS)
        assert (command.section_words, command.values) == ({"when": "at 02:00"}, [("a", "at 03:00")])


def opened(phrase):
    fields = booking_rules.fit_fields(booking_rules.from_command(None, phrase, ZONE, NOW), {}, ZONE, NOW)
    return fields, *read_values(fields, {}, ZONE)


@pytest.mark.parametrize(
    ("phrase", "words"),
    [
        ("at 02:00", "Once, on Tue 5 Jan 2027 at 02:00 Madrid time"),
        ("at 17:00", "Once, on Tue 5 Jan 2027 at 17:00"),
        ("at 5.30 P.M.", "Once, on Mon 4 Jan 2027 at 17:30"),
        ("at 12am", "Once, on Tue 5 Jan 2027 at 00:00"),
        ("at 18 tomorrow", "Once, on Tue 5 Jan 2027 at 18:00"),
        ("tonight at midnight", "Once, on Tue 5 Jan 2027 at 00:00"),
        ("every  Mon at 8:30", "Every Monday at 08:30"),
        ("weekdays at 7am", "Monday to Friday at 07:00"),
        ("daily at 07:00", "Every day at 07:00"),
        (
            "weekends at 9 until 31 Jan",
            "Every Saturday and Sunday at 09:00 Madrid time, up to and including Sun 31",
        ),
        ("monthly on the 15th at noon", "On day 15 of every month at 12:00"),
    ],
)
def test_a_clear_phrase_fills_the_form(phrase, words):
    fields, values, errors = opened(phrase)
    assert booking_rules.read_schedule(fields, values, ZONE).words.startswith(words)
    assert not errors


@pytest.mark.parametrize(
    ("phrase", "asked"),
    [
        *((phrase, ["when"]) for phrase in ("at 24:00", "at 13pm", "at 02:60", "at 02:00 UTC", "at teatime")),
        *((phrase, ["when"]) for phrase in ("every other monday at 7", "tomorow", "mon and wed at 7")),
        ("tomorrow", ["when", "at"]),
        ("friday", ["when", "at"]),
        ("on friday", ["at"]),
        ("next friday at 9", ["on"]),
        ("3/4 at 9", ["on"]),
        ("28 March at 02:30", ["at"]),
        ("weekly at 7", ["weekdays"]),
        ("monthly", ["day", "at"]),
    ],
)
def test_what_is_unclear_is_asked_for_and_never_means_now(phrase, asked):
    fields, values, errors = opened(phrase)
    assert list(errors) == list(map(form_model.option_name, asked))
    assert all(field.remark for field in fields if field.name in errors)
    assert values.get(booking_rules.WHEN) != booking_rules.NOW


def test_any_schedule_comes_back_from_a_form_of_several_pages():
    chance, long = random.Random(18), draft_of([param(f"p{number}", "x") for number in range(80)])
    for repeat in ("once", "daily", "weekdays", "weekly", "monthly") * 2:
        schedule = Schedule(
            repeat=repeat,
            zone=ZONE,
            at=time(chance.randrange(24), chance.randrange(60)),
            last_day=date(2027, 3, chance.randint(1, 31))
            if repeat == "once" or chance.random() < 0.5
            else None,
            weekdays=sorted(chance.sample(range(7), 3)) if repeat == "weekly" else (),
            day_of_month=chance.randint(1, 31) if repeat == "monthly" else None,
        )
        given = (
            *long.fields,
            *days_form.fit(options.more_options(), {}, ZONE, NOW),
            *booking_rules.fields_showing(schedule, NOW.date(), ZONE),
        )
        values, errors = submit_untouched(
            at_page(long.but(fields=booking_rules.fit_fields(given, {}, ZONE, NOW)))
        )
        assert (booking_rules.read_schedule(given, values, ZONE), errors) == (schedule, {})


def once(day, hour=2):
    return Schedule(repeat="once", zone=ZONE, at=time(hour), last_day=day)


@pytest.mark.parametrize(
    ("schedule", "values", "wrong"),
    [
        (once(date(2027, 1, 4)), {}, [booking_rules.AT]),
        (once(date(1, 1, 1)), {}, [booking_rules.ON]),
        (once(date(9999, 12, 31)), {}, [booking_rules.ON]),
        (DAILY.model_copy(update={"last_day": date(2027, 1, 4)}), {}, [booking_rules.UNTIL]),
        (DAILY, {days_form.DAYS: "2026-12-29"}, [days_form.DAYS]),
        (DAILY, {days_form.DAYS: "last 2000 days"}, [days_form.DAYS]),
        (DAILY, {form_model.LOGICAL_DATE: "2026-12-29T00:00:00+00:00"}, [form_model.LOGICAL_DATE]),
        (DAILY, {days_form.DAYS: "yesterday"}, []),
        (once(date(2027, 1, 5)), {days_form.DAYS: "2026-12-29"}, []),
    ],
)
def test_what_cannot_be_booked(schedule, values, wrong):
    assert list(booking_rules.booking_errors(schedule, values, NOW)) == wrong


def test_yesterday_is_fixed_for_one_start_and_moves_with_repeats():
    days = {}
    for schedule in (once(date(2027, 1, 5)), DAILY):
        spec = booking_rules.spec_of(schedule, [], {days_form.DAYS: "yesterday"}, NOW)
        days[schedule.repeat] = [str(spec.span_at(start)) for start in schedule.upcoming(NOW, 2)]
    assert days == {"once": ["2027-01-03"], "daily": ["2027-01-04", "2027-01-05"]}


REGION = param("region", "eu", enum=["eu", "us"])


def at_the_start(spec, *params):
    fields = start_each(draft_of(params).fields, lambda field: booking_rules.with_booked(field, spec))
    return booking_rules.read_booked(fields, spec)


def test_values_are_checked_against_the_form_as_it_is_by_then():
    values = {"region": "us", form_model.EXTRA_CONF: {"debug": True}}
    spec = booking_rules.spec_of(DAILY, draft_of([REGION]).fields, values, NOW)
    assert at_the_start(spec, REGION, param("rows", 5)) == ({"region": "us", "rows": 5, "debug": True}, {})
    changes = {
        "region": [[param("region", "eu", enum=["eu"])], [], [param("region", "", format="password")]],
        "rows": [[REGION, param("rows", type="integer")]],
        "Extra values": [[REGION, param("debug", False)]],
    }
    for label, forms in changes.items():
        for params in forms:
            assert list(at_the_start(spec, *params).errors) == [label]


def test_no_secret_gets_into_the_terms_and_a_default_one_is_read_anew():
    address = "postgres://app:hunter2hunter2@db/x"
    params = [REGION, param("source", address), param("pin", "", format="password")]
    fields = draft_of(params).fields
    values = {"region": "eu", "source": address, "pin": "4711", form_model.NOTE: address}
    assert booking_rules.with_secrets(fields, values) == ["source", "pin", form_model.NOTE]
    assert booking_rules.with_secrets(fields, {form_model.EXTRA_CONF: {"api_token": "x"}}) == [
        form_model.EXTRA_CONF
    ]
    spec = booking_rules.spec_of(DAILY, fields, {"region": "eu", "source": address, "pin": ""}, NOW)
    assert spec.conf == {"region": "eu"}
    assert at_the_start(spec, *params).values["source"] == address
