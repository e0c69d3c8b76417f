"""Days and ranges, from the command to the last ping."""

import re
from collections import Counter
from datetime import date, datetime
from zoneinfo import ZoneInfo

import pytest

from tests.support import runs
from tests.support.airflow_client import run_path
from tests.support.bot import alerts, watch
from tests.support.days import daily, dated_runs, day, preview, span, words
from tests.support.memory_airflow import Task, fail, succeed
from tests.support.proxy import DROP
from tests.support.slack import MAIN_CHANNEL

TIMEOUT = 200


def card_of(slack, dag_id, channel=MAIN_CHANNEL):
    return slack.wait_message(
        channel, [f"· {dag_id} for", re.compile(r"started (by|from)|an Airflow backfill")]
    )


def tries(airflow, dag_id, *days_ago):
    paths = (run_path(dag_id, dated_runs(airflow, dag_id)[day(ago)]["dag_run_id"]) for ago in days_ago)
    return [airflow.api("GET", f"{path}/taskInstances/load")["try_number"] for path in paths]


def test_a_range_has_one_card_and_its_days_can_be_seen_filled_and_rerun(
    start_on_each, each_airflow, slack, jane, ada
):
    load = Task("load", fail("the orders have not arrived", on=[day(8), day(6)]), succeed())
    dag_id = daily(each_airflow, "days_orders", load, params={"region": {"default": "all"}})
    bot = start_on_each()
    other = "general"
    for channel in (MAIN_CHANNEL, other):
        watch(ada, dag_id, channel)

    modal = preview(jane, f"{dag_id} region=eu for {span(8, 5)}")
    assert f"4 days with no run ({words(8)} to {words(5)}): will start." in modal.text
    assert not set(dated_runs(each_airflow, dag_id)) & {day(ago) for ago in range(5, 9)}
    submission = modal.submit()
    submission.replay()
    card = card_of(slack, dag_id)
    card.wait_text("Ended with failures", TIMEOUT)
    card.wait_text(
        ["2 succeeded", f"2 days failed ({words(8)}, {words(6)})", "Task load failed", "not arrived"]
    )
    bot.wait_idle()
    # A first failure that is noticed only with the end has no ping of its own.
    *first, last = card.replies
    assert len(first) <= 1
    assert "has ended: 2 succeeded, 2 failed" in last.text
    assert last.notified == {jane.id}
    assert alerts(slack, MAIN_CHANNEL) == [card]
    (incident,) = alerts(slack, other)
    made = dated_runs(each_airflow, dag_id)[day(7)]
    assert made["run_type"] == "manual"
    assert made["data_interval_start"].startswith(f"{day(7)}T00:00")

    jane.click(card, "Retry failed days")
    card.wait_reply("all 4 days succeeded", TIMEOUT)
    assert tries(each_airflow, dag_id, 8, 7, 6, 5) == [2, 1, 2, 1]
    assert [dated_runs(each_airflow, dag_id)[day(ago)]["conf"] for ago in (8, 7, 6, 5)] == [
        {"region": "eu"}
    ] * 4
    bot.wait_idle()
    assert alerts(slack, other) == [incident]

    # The scheduler's first run is today's on Airflow 3, and yesterday's on Airflow 2.
    gap = 3 if each_airflow.version < (3,) else 4
    status = jane.command(f"/dag-status {dag_id}").wait_text(f"Missing: {words(4)} to")
    modal = jane.click(status, "Fill the gaps").modal(f"{gap} days missing")
    modal.submit()
    slack.wait_message(containing=["Succeeded", f"for {words(4)} to"], timeout=TIMEOUT)
    assert "no run" not in jane.dag_details(dag_id, "By day").text

    opened = jane.command(f"/dag-status {dag_id} {day(7)}").wait_text(made["dag_run_id"])
    modal = jane.run_again(opened, "Everything…").wait_text("Every task will run again")
    modal.submit()
    slack.wait_message(containing=made["dag_run_id"]).wait_reply("succeeded", TIMEOUT)
    assert tries(each_airflow, dag_id, 7) == [2]
    assert dated_runs(each_airflow, dag_id)[day(7)]["conf"] == {"region": "eu"}

    modal = preview(ada, f"{dag_id} for {span(8, 7)} region=us")
    modal.choose("What to run", "All days")
    modal.wait_text("cannot apply to the 2 existing")
    assert ("How to run" in modal.labels) == (each_airflow.version >= (3,))


def test_days_that_depend_on_the_past_stop_at_a_failure(bot_in_process, memory_airflow, slack, jane):
    load = Task("load", fail(on=[day(6)]), succeed(), depends_on_past=True)
    dag_id = daily(memory_airflow, "days_balance", load)
    modal = preview(jane, f"{dag_id} for {span(7, 4)}")
    assert "one by one, oldest first" in modal.text
    modal.submit()
    card = card_of(slack, dag_id)
    ping = card.wait_reply([f"failed for {words(6)}", "The other days wait"])
    assert ping.notified == {jane.id}
    card.wait_text(["Waiting", "2 waiting", "the rest wait until"])

    jane.click(card, "Pause")
    card.wait_text("Paused")
    jane.click(card, "Retry failed days")
    card.wait_text("3 waiting")
    assert dated_runs(memory_airflow, dag_id)[day(6)]["state"] == "failed"
    assert tries(memory_airflow, dag_id, 6) == [1]
    jane.click(card, "Resume")
    card.wait_reply("all 4 days succeeded")
    assert tries(memory_airflow, dag_id, 7, 6, 5, 4) == [1, 2, 1, 1]


def test_a_cancelled_range_fails_no_day_and_its_days_can_be_run_later(
    bot_in_process, memory_airflow, slack, jane, ada
):
    dag_id = daily(memory_airflow, "days_cancelled", paused=True)
    watch(ada, dag_id, ada.dm)
    modal = preview(jane, f"{dag_id} for {span(9, 5)}")
    assert "The DAG is paused" in modal.text
    modal.submit()
    card = card_of(slack, dag_id)
    slack.wait(lambda: len(dated_runs(memory_airflow, dag_id)) >= 2)
    again = preview(ada, f"{dag_id} for {span(9, 5)}")
    assert "nothing to run" in again.text
    again.close(whole_stack=True)
    listed = jane.command("/dag-status running").wait_text("5 waiting")
    assert listed.text.count(dag_id) == 1

    jane.click(card, "Cancel")
    ping = card.wait_reply("was cancelled by")
    assert "2 cancelled, 3 not started" in ping.text
    bot_in_process.wait_idle()
    assert not alerts(slack, ada.dm)

    memory_airflow.set_paused(dag_id, False)
    preview(ada, f"{dag_id} for {day(9)}").submit()
    slack.wait(lambda: dated_runs(memory_airflow, dag_id)[day(9)]["state"] == "success")


@pytest.mark.slow
def test_each_day_runs_once_wherever_the_bot_dies(start_bot, airflow, proxy, pipelines, slack, jane):
    dag_id = pipelines.add("days_killed")
    bot, deaths = start_bot(proxy), []
    writes = f"POST .*/({dag_id}/dagRuns|{dag_id}/dagRuns/[^/]+/clear|{dag_id}/clearTaskInstances)$"

    def kill(_):
        bot.kill()
        deaths.append(True)

    def ended(times):
        if bot.process.poll() is not None:
            # Saves waiting for the dead one's leases.
            for table in ("environments", "jobs", "messages"):
                bot.sql(f"UPDATE {table} SET lease_until = NULL")
            bot.start(wait=False)
        return len(slack.messages(containing="all 3 days succeeded", replies=True)) == times

    for times, scope in enumerate(["Only missing days", "All days"], 1):
        bot.wait_ready()
        modal = preview(jane, f"{dag_id} for {span(7, 5)}")
        modal.choose("What to run", scope)
        slack.wait(lambda modal=modal: modal.submit_label == "Start 3 days")
        proxy.before(lambda exchange: kill(exchange) or DROP, writes, 1)
        proxy.after(kill, writes, 1)
        assert modal.submit().closed
        slack.wait(lambda times=times: ended(times), timeout=TIMEOUT)
        assert len(deaths) == 2 * times

    taken = Counter(one.line for one in proxy.requests(writes) if one.status == 200)
    creations = sum(number for line, number in taken.items() if line.endswith("dagRuns"))
    assert creations == 3
    assert all(number == 1 for line, number in taken.items() if line.endswith("clear"))
    assert {day(7), day(6), day(5)} <= set(dated_runs(airflow, dag_id))
    assert [
        row.endings
        for row in bot.sql("SELECT endings FROM runs WHERE run_id IN (SELECT run_id FROM range_runs)")
    ] == [2] * 3
    assert len(slack.messages()) == 2


RULES = """
    [[rules]]
    who = "members"
    allow = ["trigger"]

    [[rules]]
    who = "U00ADAOPS"
    allow = ["trigger", "operate", "approve"]

    [[rules]]
    dags = "days_billing"
    second_person = true
"""


def test_rights_and_approval(start_in_process, memory_airflow, slack, jane, sam, ada):
    params = {"api_token": {"default": "", "type": "string"}, "label": {"default": "x"}}
    dag_id = daily(memory_airflow, "days_billing", params=params)
    bot = start_in_process(RULES)
    form = jane.command(f"/trigger {dag_id} label=north for {span(6, 5)}").modal("label")
    form.fill("api_token", "hunter2hunter2").submit()
    form.wait_text("A second person has to approve it first")
    form.submit()
    request = slack.wait_message(containing="Approval needed")
    assert f"2 days with no run ({words(6)} to {words(5)}): will start." in request.text
    assert 'label = "north"' in request.text
    assert day(6) not in dated_runs(memory_airflow, dag_id)
    ada.click(request, "Approve")
    card_of(slack, dag_id).wait_text("Succeeded")
    assert dated_runs(memory_airflow, dag_id)[day(6)]["conf"]["api_token"] == "hunter2hunter2"
    assert not any(b"hunter2" in path.read_bytes() for path in bot.folder.glob("dagbot.db*"))
    assert "hunter2" not in slack.screen()

    refused = preview(sam, f"{dag_id} for {day(6)}")
    assert "you need the “retry” right" in refused.text
    assert not refused.submit_label
    preview(jane, f"{dag_id} for {day(6)}").submit()
    slack.wait_message(containing=["Approval needed", "Every task will run again"], replies=True)
    trail = {(row.action, row.result) for row in bot.sql("SELECT action, result FROM audit")}
    assert trail >= {
        ("fill days", "awaiting approval"),
        ("fill days", "done"),
        ("rerun", "awaiting approval"),
    }


@pytest.mark.slow
def test_what_is_unclear_is_asked_and_the_day_that_was_meant_is_run(bot, airflow, pipelines, slack):
    maria = slack.add_person("maria", "Europe/Madrid")
    slack.channel().members.add(maria.id)
    dag_id = pipelines.add("days_berlin", '"0 6 * * *"', zone="Europe/Berlin", paused=True)
    form = maria.command(f"/trigger {dag_id} for 03/04/2026").modal("Write 2026-03-04 or 2026-04-03")
    assert "Write 2026-03-04 or 2026-04-03" in form.submit().errors["Day or range of days"]
    form.fill("Day or range of days", "2020-01-01..2026-12-31").submit()
    form.wait_text("more than 1,000 runs")
    form.close()

    # Half a year ago its clocks were on their other time, which its one known date does not show.
    form.fill("Day or range of days", str(day(183))).submit()
    if airflow.version < (3,):
        form.wait_text("Which time zone")
        assert "Europe/Berlin" in form.options("Which time zone is this DAG's schedule in?", "berl")
        form.choose("Which time zone is this DAG's schedule in?", "Europe/Berlin", query="berl")
    form.wait_text(f"For {words(183)}")
    form.submit()
    slack.wait_message(containing=[dag_id, "Queued"])
    run = dated_runs(airflow, dag_id)[day(183)]
    assert datetime.fromisoformat(run["logical_date"]).astimezone(ZoneInfo("Europe/Berlin")).hour == 6
    assert run["data_interval_start"] == run["logical_date"]


def test_a_moment_on_another_day_in_utc_is_pointed_out_and_a_typed_day_is_that_day(
    bot_in_process, memory_airflow, slack
):
    maria = slack.add_person("maria", "Europe/Madrid")
    slack.channel().members.add(maria.id)
    plain = daily(memory_airflow, "days_unscheduled", schedule=None, paused=True)
    form = maria.command(f"/trigger {plain}").modal("More options")
    form.click("More options")
    form.pick("Logical date", datetime(2026, 12, 25, tzinfo=ZoneInfo("Europe/Madrid")))
    form.wait_text("This run is for 2026-12-24")
    form.submit()
    form.wait_text(["Nothing has started yet", "will see Thu 24 Dec", "not Fri 25 Dec"])
    form.close(whole_stack=True)
    preview(maria, f"{plain} for 25 December 2026").submit()
    slack.wait_message(containing=[plain, "Queued"])
    assert dated_runs(memory_airflow, plain)[date(2026, 12, 25)]["logical_date"].startswith(
        "2026-12-25T00:00:00"
    )


@pytest.mark.slow
def test_a_backfill_started_in_airflow_shows_as_one_thing(bot, airflow, pipelines, slack, ada):
    dag_id = pipelines.add("days_elsewhere", paused=True)
    watch(ada, dag_id)
    if airflow.version >= (3,):
        order = {"dag_id": dag_id, "from_date": f"{day(9)}T00:00:00Z", "to_date": f"{day(4)}T00:00:00Z"}
        airflow.api("POST", "/backfills", order)
    else:
        # As `airflow dags backfill` leaves them.
        for ago in range(4, 10):
            airflow.api("POST", f"/dags/{dag_id}/dagRuns", {"logical_date": f"{day(ago)}T00:00:00Z"})
        airflow.sql("UPDATE dag_run SET run_type = 'backfill' WHERE dag_id = :dag", dag=dag_id)
        bot.sql("DELETE FROM runs")
    slack.wait(lambda: bot.sql("SELECT 1 FROM range_runs WHERE phase = 'started'"), timeout=TIMEOUT)
    listed = ada.command("/dag-status running").wait_text(["6 waiting", "an Airflow backfill"])
    assert listed.text.count(dag_id) == 1
    ada.command(f"/dag-status {dag_id}").wait_text("A range for")
    ada.dag_details(dag_id, "an Airflow backfill").close()

    for ago, state in ((9, "failed"), (8, "success"), (7, "failed"), (6, "success")):
        runs.mark(airflow, dag_id, run_id := dated_runs(airflow, dag_id)[day(ago)]["dag_run_id"], state)
        bot.wait_told(run_id)
    assert len(alerts(slack)) == 1


@pytest.mark.slow
@pytest.mark.timeout(3600)
def test_a_year_of_days_costs_few_requests_and_edits(start_bot, airflow, proxy, pipelines, slack, jane):
    dag_id = pipelines.add("days_year", more="max_active_runs=16")
    start_bot(proxy)
    modal = preview(jane, f"{dag_id} for {span(370, 6)}")
    if "Which time zone" in modal.text:
        modal.choose("Which time zone is this DAG's schedule in?", "UTC")
    modal.choose("How many at once", "16")
    modal.wait_text("16 at once")
    before = len(proxy.requests())
    modal.submit()
    card = card_of(slack, dag_id)
    card.wait_reply("all 365 days succeeded", 3000)
    requests, edits = len(proxy.requests()) - before, len(slack.calls_to("chat.update"))
    print(f"365 days: {requests} requests to Airflow, {edits} edits")
    assert requests < 5 * 365
    assert edits < 365 / 2
    assert len(card.replies) == 1
