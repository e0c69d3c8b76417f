"""Typed dates and times through the real commands, and what a booking says of its coming starts."""

import pytest

from tests.support import runs
from tests.support.bookings import book, confirm
from tests.support.days import preview
from tests.support.memory_airflow import Dag

# The harness's clock starts on Wednesday 6 January 2027, at 10:20 UTC.
REGION = {"region": {"default": "eu"}}
DAGS = [Dag("sales", params=REGION), Dag("hourly", schedule="0 * * * *")]


@pytest.fixture
def marta(slack, bot_in_process):
    return slack.add_person("marta", zone="Europe/Madrid")


@pytest.mark.parametrize(
    ("typed", "reading"),
    [
        ("on friday at 09:00", "Fri 8 Jan, 09:00 Madrid time"),
        ("region=us every monday at 7", "Every Monday at 07:00 Madrid time, with no end date"),
        ("at 8", "Thu 7 Jan, 08:00 Madrid time"),
        ("mon-fri 0830", "Monday to Friday at 08:30 Madrid time"),
        ("in 2 hours", "Wed 6 Jan, 13:20 Madrid time"),
    ],
)
def test_a_typed_start_is_read_back_and_booked(marta, memory_airflow, slack, typed, reading):
    form = marta.command(f"/trigger sales {typed}").modal(f"I read your command as: {reading}")
    booked = reading.replace(" Jan,", " Jan 2027 at")
    assert booked in confirm(form)
    slack.wait_message(containing=["Booked", booked])
    assert runs.run_ids(memory_airflow, "sales") == []


def test_tomorrow_starts_nothing_until_the_person_chooses(marta, memory_airflow):
    form = marta.command("/trigger sales tomorrow").modal("could be the day on which to start")
    assert set(form.submit().errors) == {"When", "Starts at"}
    form.choose("When", "At a time")
    assert set(form.submit().errors) == {"Starts at"}
    assert "Thu 7 Jan 2027 at 09:00 Madrid time" in confirm(form.pick("Starts at", "09:00"))
    assert runs.run_ids(memory_airflow, "sales") == []


def test_a_word_that_is_not_understood_holds_the_form_until_now_is_chosen(marta, memory_airflow, slack):
    form = marta.command("/trigger sales tomorow").modal("I did not understand “tomorow”")
    assert set(form.submit().errors) == {"When"}
    assert form.choose("When", "Now").submit().closed
    slack.wait(lambda: runs.run_ids(memory_airflow, "sales"), "the run")


def test_a_time_outlasts_a_misspelt_name(marta):
    picker = marta.command("/trigger slaes tomorrow at 9").modal("Did you mean")
    picker.click("sales")
    picker.wait_text("Thu 7 Jan, 09:00 Madrid time")


def test_a_message_takes_the_same_days(marta):
    marta.say("how did hourly do yesterday 6am to 8am?", marta.dm)
    marta.slack.wait_message(marta.dm, "Tue 5 Jan, 06:00 to 08:00 UTC")


def test_a_time_that_the_clocks_skip_is_asked_for_and_confirmed(marta):
    form = marta.command("/trigger sales 28 March at 02:30").modal("there is no 02:30")
    assert set(form.submit().errors) == {"Starts at"}
    assert "I would use 03:30" in confirm(form.pick("Starts at", "02:30"))


@pytest.mark.parametrize(("typed", "said"), [("noon", "12:00"), ("8", "08:00"), ("0830 on mondays", "08:30")])
def test_a_digest_takes_the_same_times(marta, typed, said):
    marta.command(f"/dag-watch sales digest {typed}").wait_text(said)


def test_a_range_of_hours_selects_only_those_runs(marta, memory_airflow, slack):
    hours = "Tue 5 Jan, 06:00 to 08:00 UTC"
    marta.command("/dag-status hourly yesterday 06:00-08:00").wait_text(hours)
    marta.command("/dag-status hourly last wek").wait_text("I did not understand “last wek”")
    assert preview(marta, "hourly for yesterday 6am to 8am").wait_text(hours).submit().closed
    slack.wait_message(containing=hours).wait_reply("succeeded")
    made = memory_airflow.api("GET", "/dags/hourly/dagRuns")["dag_runs"]
    dates = sorted(run["logical_date"][:16] for run in made if run["logical_date"] < "2027-01-06")
    assert dates == ["2027-01-05T06:00", "2027-01-05T07:00", "2027-01-05T08:00"]


def test_a_booking_whose_param_was_removed_says_so_before_it_is_due(
    bot_in_process, memory_airflow, slack, jane
):
    card = book(jane, "sales region=us")
    memory_airflow.declare("sales", Dag("sales"))
    bot_in_process.skip_time(3601)
    slack.wait_message(jane.dm, ["will not start", "no longer has this field"]).button("Edit")
    assert "Next start" not in card.wait_text("will not start").text

    # A list checks with Airflow itself, so it need not wait for the next hourly check.
    memory_airflow.declare("sales", Dag("sales", params=REGION))
    jane.command("/dag-status later").wait_text("Next start")
    card.wait_text("Next start")
    memory_airflow.declare("sales", Dag("sales"))
    jane.command("/dag-status sales").wait_text("1 booking will not start")
    jane.dag_details("sales", "Will not start")


def test_skip_next_twice_names_both_starts(bot_in_process, jane):
    card = book(jane, "sales")
    jane.click(card, "Skip next")
    jane.click(card.wait_text("is skipped"), "Skip next")
    card.wait_text("Its starts of 2027-01-06 22:00 UTC, 2027-01-07 22:00 UTC are skipped.")
