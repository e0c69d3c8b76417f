"""What the bot says about days and ranges agrees everywhere, and stays true when people change Airflow."""

import pytest

from bot.airflow import backfills
from bot.runs.service.poller import IDLE_SECONDS
from tests.support import runs
from tests.support.days import daily, dated_runs, day, preview, span, words
from tests.support.memory_airflow import Task, dag_routes, fail
from tests.support.memory_airflow.scheduler import dates_from
from tests.support.slack import MAIN_CHANNEL

DAY_SECONDS = 24 * 3600


def start_range(person, command):
    preview(person, command).submit()
    return person.slack.wait_message(MAIN_CHANNEL, [command.split()[0], "started by"])


def run_id(airflow, dag_id, ago):
    return dated_runs(airflow, dag_id)[day(ago)]["dag_run_id"]


def test_a_status_and_a_preview_have_the_same_missing_days(bot_in_process, memory_airflow, jane):
    dag_id = daily(memory_airflow, "new_dag")
    for _ in range(3):
        memory_airflow.schedule()
        bot_in_process.skip_time(DAY_SECONDS)
    memory_airflow.schedule()
    assert set(dated_runs(memory_airflow, dag_id)) == {day(ago) for ago in range(4)}

    def answers():
        status = jane.dag_details(dag_id, "By day").text
        report = jane.command(f"/dag-status {dag_id} {span(7, 1)}").wait_text("By day").text
        return status, report, preview(jane, f"{dag_id} for {span(7, 1)}").text

    status, report, previewed = answers()
    assert "⬜" not in status + report + previewed
    assert f"4 days with no run ({words(7)} to {words(4)}): will start." in previewed

    runs.delete(memory_airflow, dag_id, run_id(memory_airflow, dag_id, 2))
    status, report, previewed = answers()
    assert f"1 day has no run: {words(2)}." in status
    assert f"1 day has no run: {words(2)}." in report
    assert f"1 day missing ({words(2)}): will start." in previewed


def test_finished_ranges_and_rerun_days_are_among_a_persons_runs(bot_in_process, memory_airflow, jane, ada):
    dag_id = daily(memory_airflow, "filled")
    start_range(ada, f"{dag_id} for {span(6, 5)}").wait_reply("succeeded")
    assert "2 succeeded" in ada.home("Your runs (1)").text
    assert "no recent runs" in jane.command("/dag-status mine").wait_text("Your runs").text

    bot_in_process.pass_time(60)
    preview(ada, f"{dag_id} for {day(0)}").wait_text("Every task will run again").submit()
    bot_in_process.pass_time(60)
    for text in (ada.home("Your runs (2)").text, ada.command("/dag-status mine").wait_text("(2)").text):
        assert text.index(f"{dag_id} for {words(0)}") < text.index("2 succeeded")


def test_a_day_that_a_cron_timetable_skips_is_not_missing(bot_in_process, memory_airflow, jane, monkeypatch):
    dag_id = daily(memory_airflow, "workdays", catchup=True, start=day(4), paused=True)

    def without_holiday(dag, earliest):
        return (date for date in dates_from(dag, earliest) if date.date() != day(3))

    monkeypatch.setattr(dag_routes, "dates_from", without_holiday)
    missing = f"{words(4)}, {words(2)} to {words(0)}"
    jane.command(f"/dag-status {dag_id}").wait_text(f"Missing: {missing}")
    assert f"4 days missing ({missing})" in preview(jane, f"{dag_id} for {span(4, 0)}").text


def test_too_many_runs_to_read_are_not_called_missing(bot_in_process, memory_airflow, jane, monkeypatch):
    dag_id = daily(memory_airflow, "busy", schedule="0 * * * *", catchup=True, start=day(1))
    for _ in range(6):
        memory_airflow.schedule()
    monkeypatch.setattr(backfills, "MAX_RUNS_BETWEEN", 5)
    report = jane.command(f"/dag-status {dag_id} {span(6, 1)}").wait_text("Succeeded")
    assert "⬜" not in report.text
    assert "I cannot tell whether a run is missing, because there is more than I read at once" in report.text
    modal = jane.command(f"/trigger {dag_id} for {span(6, 1)}").modal()
    if modal.submit_label:
        modal.submit()
    modal.wait_text("I could not check every run")


@pytest.mark.parametrize(("change", "now"), [("mark", "marked as success"), ("delete", "deleted in Airflow")])
def test_a_finished_range_says_what_has_changed_since(bot_in_process, memory_airflow, jane, change, now):
    dag_id = daily(memory_airflow, "changed_later", Task("load", fail(on=[day(5)])))
    card = start_range(jane, f"{dag_id} for {span(6, 5)}")
    card.wait_text(["Ended with failures", "as it ended"])
    bot_in_process.pass_time(30)
    assert "Changed since" not in card.text
    assert "Retry failed days" in card.buttons
    failed = run_id(memory_airflow, dag_id, 5)
    if change == "mark":
        runs.mark(memory_airflow, dag_id, failed, "success")
    else:
        runs.delete(memory_airflow, dag_id, failed)
    bot_in_process.pass_time(IDLE_SECONDS)
    card.wait_text(f"Changed since it ended: 1 {now} ({words(5)}).")
    assert "Retry failed days" not in card.buttons


def test_a_range_follows_a_pause_and_a_deletion_made_in_airflow(bot_in_process, memory_airflow, jane):
    dag_id = daily(memory_airflow, "held", Task("load", fail(on=[day(5)]), depends_on_past=True))
    card = start_range(jane, f"{dag_id} for {span(6, 4)}")
    card.wait_text(["1 succeeded", "the rest wait until"])
    memory_airflow.set_paused(dag_id, True)
    card.wait_text("The DAG is paused")
    memory_airflow.set_paused(dag_id, False)
    card.wait_text("the rest wait until")

    runs.delete(memory_airflow, dag_id, run_id(memory_airflow, dag_id, 6))
    jane.click(card, "Cancel")
    assert "1 deleted in Airflow" in card.wait_reply("was cancelled").text
