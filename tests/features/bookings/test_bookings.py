"""Bookings, from the form to their runs."""

from collections import Counter
from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest

from bot.airflow.load import Load, Priority, current_priority
from bot.kernel import clock
from bot.kernel.jobs import store as jobs
from bot.kernel.jobs.runner import JobRunner
from tests.support import runs
from tests.support.bookings import book, bring_time, confirm, far_time
from tests.support.bot import run_id_on
from tests.support.days import dated_runs, day, words
from tests.support.memory_airflow import Dag
from tests.support.memory_airflow.declarations import dag_file
from tests.support.slack import MAIN_CHANNEL

APPROVED = """
    [[rules]]
    who = "members"
    allow = "trigger"

    [[rules]]
    who = "U00ADAOPS"
    allow = ["operate", "approve"]

    [[rules]]
    dags = "booked_*"
    second_person = true
"""
HOURS = timedelta(hours=1)


def add_dag(airflow, name, regions=("eu", "us"), **options):
    params = {
        "region": {"default": "eu", "enum": list(regions)},
        "pin": {"default": "", "type": "string", "format": "password"},
    }
    airflow.declare(name, Dag(name, **{"params": params, **options}))
    return name


def sleep_until(bot, time_of_day, person, late=timedelta(0)):
    """Until the person's clock has next shown this time, and then `late` more."""
    now = clock.now().astimezone(ZoneInfo(person.user.zone))
    start = datetime.combine(now, time.fromisoformat(time_of_day), now.tzinfo)
    bot.skip_time(((start - now) % (24 * HOURS) + late).total_seconds())


def run_card(slack, number):
    """The channel's card of its nth run."""
    return slack.wait(lambda: slack.messages(MAIN_CHANNEL, "manual__")[number - 1 :], f"run {number}")[0]


def test_a_booking_starts_its_run_when_its_time_comes(bot, airflow, slack, jane):
    airflow.add_dags("booked_main", dag_file([Dag("booked_main", params={"region": {"default": "eu"}})]))
    try:
        book(jane, "booked_main region=us").wait_text("Next start")
        assert runs.run_ids(airflow, "booked_main") == []
        bring_time(bot)
        card = run_card(slack, 1)
        assert card.wait_reply("succeeded").notified == {jane.id}
        made = runs.fetch(airflow, "booked_main", run_id_on(card))
        assert (made["conf"], made["note"].startswith("Booked from Slack by")) == ({"region": "us"}, True)
    finally:
        airflow.remove_dags("booked_main")


def test_a_booking_starts_late_is_missed_and_can_be_skipped_edited_and_cancelled(
    bot_in_process, memory_airflow, slack, jane, sam, ada
):
    dag_id, at = add_dag(memory_airflow, "booked_report"), far_time(jane)
    form = jane.command(f"/trigger {dag_id} region=us at {far_time(jane)}").modal("Starts at")
    assert (form.value("When"), form.value("Starts at")) == ("At a time", far_time(jane))
    form.choose("When", "Every day").field("Repeat until")
    assert "cannot hold a secret" in form.fill("pin", "swordfish").submit().errors["pin"]
    assert confirm(form.clear("pin")).count(f"at {far_time(jane)}") == 1 + 3
    card = slack.wait_message(containing=["Booked", "Next start"])
    assert runs.run_ids(memory_airflow, dag_id) == []

    sleep_until(bot_in_process, at, jane, HOURS / 6)
    first = run_card(slack, 1)
    first.wait_reply("late")
    assert first.wait_reply("succeeded").notified == {jane.id}
    made = runs.fetch(memory_airflow, dag_id, run_id_on(first))
    assert made["dag_run_id"].startswith("manual__jane.doe_")
    assert (made["conf"]["region"], made["note"].startswith("Booked from Slack by")) == ("us", True)

    sleep_until(bot_in_process, at, jane, 80 * HOURS)
    missed = slack.wait_message(jane.dm, ["did not start as you booked it", "Nor did the 3 starts before it"])
    button = missed.button("Run now")
    jane.click(button).wait_text("Starting it now")
    jane.click(button).wait_text("made already")
    run_card(slack, 2).wait_reply("succeeded")
    assert len(runs.run_ids(memory_airflow, dag_id)) == 2

    skip = card.button("Skip next")
    sam.click(skip).wait_text("You need the “operate” right")
    assert "booked nothing" in sam.command("/dag-status later").text
    sam.command(f"/dag-status {dag_id}").wait_text("Next booked start")
    sam.dag_details(dag_id, ["Booked for later", "by jane.doe"]).close()
    jane.click(skip)
    card.wait_text("is skipped")
    jane.click(skip).wait_text("I skipped nothing")

    home = jane.home("Booked for later")
    form = home.click("Edit", near="Booked for later").modal("You are changing this booking")
    assert form.value("region") == "us"
    form.choose("When", "Every month").fill("Day of the month", 31)
    confirm(form)
    home.wait_text("On day 31 of every month")
    card.wait_text("has a newer card")

    listed = ada.command("/dag-status later").wait_text("by jane.doe")
    assert listed.menu_items == ["Skip next", "Cancel…"]
    ada.click(ada.click(listed, "Cancel…").wait_text("Cancel this booking?"), "Cancel it")
    slack.wait_message(jane.dm, "ada.ops cancelled your booking")
    slack.wait_message(containing="Booking cancelled")
    assert "swordfish" not in str(bot_in_process.sql("SELECT * FROM bookings"))


def test_an_approval_covers_the_schedule_but_no_edit_and_no_start_by_hand(
    start_in_process, memory_airflow, slack, jane, ada
):
    dag_id, at = add_dag(memory_airflow, "booked_invoices"), far_time(jane)
    bot = start_in_process(APPROVED)
    form = jane.command(f"/trigger {dag_id} weekdays at {far_time(jane)}").modal("approve this booking")
    confirm(form.pick("Repeat until", day(-20)))
    asking = slack.wait_message(containing=["Approval needed", "Monday to Friday", f"including {words(-20)}"])
    assert not bot.sql("SELECT 1 FROM bookings")
    ada.click(asking, "Approve")
    card = slack.wait_message(containing=["Booked", "approved by ada.ops"])

    form = jane.click(card, "Edit").modal("Until then the booking runs as it is")
    confirm(form.choose("region", "us"))
    change = slack.wait_message(containing=["wants to change a booking", 'region = "us"'])
    sleep_until(bot, at, jane)
    first = run_card(slack, 1)
    first.wait_reply("succeeded")
    made = runs.fetch(memory_airflow, dag_id, run_id_on(first))
    assert (made["conf"]["region"], "Approved by ada.ops" in made["note"], first.pings) == ("eu", True, set())

    ada.click(change, "Approve")
    slack.wait_message(containing=["Booked", "region = us"])
    sleep_until(bot, at, jane, 2 * HOURS)
    jane.click(slack.wait_message(jane.dm, "did not start"), "Run now").wait_text("needs a second person")
    second = run_card(slack, 2).wait_text(["Approval needed", 'region = "us"'])
    assert len(runs.run_ids(memory_airflow, dag_id)) == 1
    ada.click(second, "Approve")
    second.wait_reply("succeeded")


def test_a_repeat_for_yesterday_fills_that_day_and_leaves_a_finished_one_alone(
    bot_in_process, memory_airflow, slack
):
    person, dag_id = slack.add_person("uma.utc"), add_dag(memory_airflow, "booked_days", schedule="0 0 * * *")
    at = far_time(person)
    form = person.command(f"/trigger {dag_id} for 2026-12-01 daily at {far_time(person)}").modal("Starts at")
    assert "Every start needs its own days" in form.submit().errors["Day or range of days"]
    assert confirm(form.fill("Day or range of days", "5 days ago")).count(", for ") == 3
    slack.wait_message(containing="Booked")
    sleep_until(bot_in_process, at, person)
    first = run_card(slack, 1)
    first.wait_reply("succeeded")
    assert dated_runs(memory_airflow, dag_id)[day(5)]["dag_run_id"] == run_id_on(first)
    runs.end(memory_airflow, dag_id, memory_airflow.trigger(dag_id, date=day(4)), "success")
    sleep_until(bot_in_process, at, person)
    slack.wait_message(person.dm, ["had nothing to run", "It is left alone"])

    book(person, f"{dag_id} for 9 days ago..8 days ago", "general")
    sleep_until(bot_in_process, far_time(person), person)
    slack.wait_message("general", "at once").wait_reply("both days succeeded")


def test_it_stops_and_says_why(start_in_process, memory_airflow, slack, jane, sam, ada):
    dag_id = add_dag(memory_airflow, "booked_stops", paused=True)
    bot = start_in_process()
    card, at = book(jane, f"{dag_id} region=us"), far_time(jane)
    for number in range(1, 6):
        sleep_until(bot, at, jane)
        started = run_card(slack, number).wait_text("Queued")
        if number == 1:
            sleep_until(bot, at, jane)
            slack.wait_message(
                jane.dm, "The DAG is paused, and what this booking started last is still waiting"
            )
        runs.mark(memory_airflow, dag_id, run_id_on(started), "failed")
        started.wait_reply("failed")
    stopped = slack.wait_message(jane.dm, "It has failed 5 times in a row")
    card.wait_text("Booking stopped")
    assert "never unpauses it" in confirm(jane.click(stopped, "Edit").modal("sets it going again"))
    slack.wait_message(containing="Next start")

    add_dag(memory_airflow, dag_id, paused=True, regions=["eu", "apac"])
    sleep_until(bot, at, jane)
    slack.wait_message(jane.dm, ["Its values no longer fit", "region"])

    assert len(runs.run_ids(memory_airflow, dag_id)) == 5

    book(ada, dag_id)
    memory_airflow.remove_dags(dag_id)
    sleep_until(bot, far_time(ada), ada)
    slack.wait_message(ada.dm, ["did not start", "Airflow cannot find"]).button("Run now")

    add_dag(memory_airflow, dag_id)
    book(sam, dag_id)
    book(jane, dag_id)
    bot.stop()
    sam.deactivate()
    bot.skip_time(10 * 3600)
    start_in_process(DAGBOT_ALLOW=sam.id)
    slack.wait_message(jane.dm, "You no longer have the right")
    slack.wait_message(containing=["The booking by sam.lee", "no longer active in Slack"])


@pytest.mark.slow
def test_fifty_are_the_limit_and_each_starts_once_across_kills_replicas_and_an_outage(
    start_bot, airflow, proxy_for, postgres_url, slack, jane
):
    dag_id, proxy = "booked_once", proxy_for(airflow)
    airflow.add_dags(dag_id, dag_file([Dag(dag_id, paused=True)]))
    runs.forget(airflow, dag_id)
    bots = [start_bot(proxy, DAGBOT_DATABASE_URL=postgres_url) for _ in range(2)]
    book(jane, dag_id, days="")
    columns = (
        "airflow, dag_id, user_id, user_name, channel, terms, request_pk, approver_name, status, next_at, "
        "reason, detail, cancelled_by_name, latest, revision"
    )
    bots[0].sql(f"INSERT INTO bookings ({columns}) SELECT {columns} FROM bookings, generate_series(1, 49)")
    form = jane.command(f"/trigger {dag_id} at {far_time(jane)}").modal("Starts at")
    form.submit()
    form.submit()
    form.wait_text("You have 50 bookings, which is the limit")

    # The form's check that a single start is still to come has been passed, so its day can be put back.
    bots[0].sql(
        """UPDATE bookings SET terms = jsonb_set(terms::jsonb, '{schedule,last_day}', '"2020-01-01"')"""
    )
    proxy.down()
    bring_time(bots[0], which="id <= 20")
    slack.wait(
        lambda: bots[0].sql("SELECT 1 FROM jobs WHERE kind = 'booking' AND attempts > 1"), "a second try"
    )
    proxy.heal()
    proxy.lose_answer("POST .*/dagRuns$", times=3)
    for bot, so_many in zip(bots, (2, 10), strict=True):
        slack.wait(
            lambda n=so_many: len(bots[0].sql("SELECT 1 FROM runs WHERE followed")) >= n, "some starts"
        )
        bot.restart()
    done = "SELECT 1 FROM requests WHERE action = 'trigger' AND outcome = 'done'"
    slack.wait(lambda: len(bots[0].sql(done)) >= 20, "every start", 200)
    assert bots[0].sql("SELECT DISTINCT status FROM bookings WHERE id <= 20") == [("ended",)]
    assert (
        len(runs.run_ids(airflow, dag_id))
        == len(bots[0].sql("SELECT 1 FROM messages WHERE kind = 'card'"))
        == 20
    )
    airflow.remove_dags(dag_id)


def test_a_form_of_several_pages_keeps_its_values_and_its_time(bot_in_process, memory_airflow, slack, jane):
    dag_id = add_dag(
        memory_airflow, "booked_long", params={f"p{number:03}": {"default": "x"} for number in range(100)}
    )
    form = jane.command(f"/trigger {dag_id} p099=last at {far_time(jane)}").modal("Page 1 of 2")
    form.fill("p000", "first").submit()
    form.wait_text("Page 2 of 2").choose("When", "Every week").field("Days of the week")
    form.click("Back")
    form.wait_text("Page 1 of 2").submit()
    assert (form.wait_text("Page 2 of 2").value("When"), form.value("Starts at")) == (
        "Every week",
        far_time(jane),
    )
    confirm(form)
    slack.wait_message(containing="Next start")
    sleep_until(bot_in_process, far_time(jane), jane)
    first = run_card(slack, 1)
    first.wait_reply("succeeded")
    conf = runs.fetch(memory_airflow, dag_id, run_id_on(first))["conf"]
    assert (conf["p000"], conf["p099"], len(conf)) == ("first", "last", 100)


def test_only_the_latest_repeat_starts_late_and_a_shared_channel_sees_no_value(
    bot_in_process, memory_airflow, slack
):
    person, dag_id, shared = (
        slack.add_person("uma.utc"),
        add_dag(memory_airflow, "booked_late"),
        "partner-connect",
    )
    slack.channel(shared).members.add(person.id)
    lately = f"{clock.now() - HOURS / 6:%H:%M}"
    confirm(person.command(f"/trigger {dag_id} region=us daily at {lately}", shared).modal("Starts at"))
    card = slack.wait_message(shared, "Next start")
    assert "region" not in card.text
    sleep_until(bot_in_process, lately, person, 48 * HOURS + HOURS / 6)
    slack.wait_message(person.dm, "missed 2 starts")
    slack.wait_message(shared, "manual__").wait_reply("succeeded")
    assert len(runs.run_ids(memory_airflow, dag_id)) == 1

    status = person.dag_details(dag_id, "Booked for later")
    person.click(status, "Skip next")
    status.wait_text(["Skipped the start", "Next booked start"]).close()
    home = person.home("Booked for later")
    question = home.click("Cancel…").modal("Cancel this booking?")
    question.click("Cancel it")
    question.wait_text("Cancelled the booking")
    slack.wait(lambda: "Booked for later" not in home.text, "Home without it")


def test_many_bookings_due_at_once_start_a_few_at_a_time_and_behind_people(
    bot_in_process, memory_airflow, slack, jane, monkeypatch
):
    dag_id = add_dag(memory_airflow, "booked_many", schedule="@daily", paused=True)
    for days in ["", "for 2026-12-01"] * 4:
        book(jane, f"{dag_id} {days}", days="")
    levels, taken, acquire, take = set(), [], Load.acquire, JobRunner.take

    def spy_on_acquire(load):
        levels.add(current_priority())
        return acquire(load)

    def spy_on_take(runner, db):
        pks = take(runner, db)
        taken.append(Counter(jobs.rows.one(db, pk).kind for pk in pks))
        return pks

    monkeypatch.setattr(Load, "acquire", spy_on_acquire)
    monkeypatch.setattr(JobRunner, "take", spy_on_take)
    sleep_until(bot_in_process, far_time(jane), jane)
    bot_in_process.pass_time(10)
    assert bot_in_process.sql("SELECT status, count(*) FROM bookings GROUP BY status") == [("ended", 8)]
    assert len([run for run in runs.run_ids(memory_airflow, dag_id) if "jane" in run]) >= 4
    assert Priority.HIGH in levels and Priority.PERSON not in levels
    assert max(kinds["booking"] for kinds in taken) == 4
    # The queue for people's own requests stays free.
    assert not any(kinds["request"] for kinds in taken)
