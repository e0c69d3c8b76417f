"""A range, a rerun and a backfill change what their preview listed, and nothing else.

Most of these DAGs are paused, so that nothing in Airflow changes unless the test or the bot changes it.
"""

import re
import time
from datetime import datetime

import pytest

from tests.support import runs
from tests.support.airflow_client import run_path
from tests.support.days import dag_file, daily, dated_runs, day, preview, span, words
from tests.support.proxy import Answer
from tests.support.snapshots import differences, frozen_before_writes, is_write, snapshot

RULES = """
    [[rules]]
    who = "U00ADAOPS"
    allow = ["trigger", "operate"]

    [[rules]]
    who = "members"
    allow = ["trigger", "retry"]
"""
MARKER = """try:
        from airflow.providers.standard.sensors.external_task import ExternalTaskMarker
    except ImportError:
        from airflow.sensors.external_task import ExternalTaskMarker
    ExternalTaskMarker(task_id="nothing", external_dag_id="days_child", external_task_id="nothing")"""
VALUES = 'params={"region": "all"}'
START_BACKFILL = "POST .*/backfills$"


def run_day(airflow, dag_id, ago, state, **conf):
    """As a colleague would, in Airflow."""
    run_id = f"by_hand_{ago}"
    body = {"dag_run_id": run_id, "logical_date": f"{day(ago)}T00:00:00Z", "conf": conf}
    airflow.api("POST", f"/dags/{dag_id}/dagRuns", body)
    runs.end(airflow, dag_id, run_id, state)
    return run_id


def changed_runs(airflow, dag_ids, before):
    """Those that differ themselves, or in a task."""
    return {" ".join(name.split()[:2]) for name in differences(before, snapshot(airflow, dag_ids))}


def card_of(slack, dag_id):
    return slack.wait_message(
        containing=[f"· {dag_id} for", re.compile(r"started (by|from)|an Airflow backfill")]
    )


def started(bot, dag_id, count):
    """The bot also follows the backfills of other tests."""
    query = """SELECT 1 FROM range_runs JOIN ranges ON ranges.id = range_pk
               WHERE phase = 'started' AND dag_id = :dag"""
    return len(bot.sql(query, dag=dag_id)) == count


def audited(bot, action):
    rows = bot.sql("SELECT result, detail FROM audit WHERE action = :action ORDER BY id", action=action)
    return [
        (row.result, re.sub(r"^range \d+:? ?", "", row.detail)) for row in rows if row.result != "requested"
    ]


@pytest.mark.slow
def test_a_range_clears_no_task_of_the_dag_that_a_marker_names(bot, airflow, pipelines, slack, ada):
    dag_id = pipelines.add("days_parent", paused=True, body=MARKER)
    both = [dag_id, pipelines.add("days_child", paused=True)]
    run_day(airflow, "days_child", 9, "success")
    cleared, marked = (run_day(airflow, dag_id, ago, "failed") for ago in (9, 8))
    modal = preview(ada, f"{dag_id} for {span(9, 8)}").wait_text("2 days failed")
    # The bot knows Airflow's clock only to a second or two, and takes an earlier change for one it has shown.
    time.sleep(2)
    for_real = {"dry_run": False} if airflow.version < (3,) else {}
    airflow.api(
        "PATCH", f"{run_path(dag_id, marked)}/taskInstances/nothing", {"new_state": "success", **for_real}
    )
    before = snapshot(airflow, both)
    modal.submit()
    card_of(slack, dag_id).wait_text(f"({words(8)}). One of its tasks was marked")
    slack.wait(lambda: started(bot, dag_id, 1))
    assert changed_runs(airflow, both, before) == {f"{dag_id} {cleared}"}


def test_a_range_and_its_cancel_leave_alone_what_others_have_changed(
    bot_in_process, memory_airflow, slack, ada
):
    dag_id = daily(memory_airflow, "days_changed", paused=True)
    kept, cleared, marked, deleted = (run_day(memory_airflow, dag_id, ago, "failed") for ago in (9, 7, 6, 5))
    modal = preview(ada, f"{dag_id} for {span(9, 4)}").wait_text(["4 days failed", "2 days missing"])
    run_day(memory_airflow, dag_id, 8, "success", theirs="yes")
    runs.clear(memory_airflow, dag_id, cleared)
    runs.mark(memory_airflow, dag_id, marked, "success")
    runs.delete(memory_airflow, dag_id, deleted)
    before = snapshot(memory_airflow, [dag_id])

    modal.submit()
    card = card_of(slack, dag_id).wait_text(["2 waiting", "4 left alone"])
    details = ada.click(card, "Details").wait_text("left alone").text
    for ago, why in ((8, "It got a run"), (7, "Its run was started again"), (6, "Its run was marked")):
        assert f"1 day left alone ({words(ago)}). {why}" in details
    assert f"({words(5)}). Its run was deleted" in details
    slack.wait(lambda: started(bot_in_process, dag_id, 2))
    made = dated_runs(memory_airflow, dag_id)[day(4)]["dag_run_id"]
    assert changed_runs(memory_airflow, [dag_id], before) == {f"{dag_id} {kept}", f"{dag_id} {made}"}

    runs.end(memory_airflow, dag_id, kept, "success")
    card.wait_text("1 succeeded")
    runs.clear(memory_airflow, dag_id, kept)
    before = snapshot(memory_airflow, [dag_id])
    ada.click(card, "Cancel")
    card.wait_reply(["was cancelled by", "1 cancelled, 5 left alone"])
    card.wait_text("Cancel did not stop it")
    assert changed_runs(memory_airflow, [dag_id], before) == {f"{dag_id} {made}"}
    summary = f"1 created ({day(4)}); 1 cleared ({day(9)}); 1 stopped ({day(4)}); 5 left alone ({span(9, 5)})"
    assert audited(bot_in_process, "range") == [("cancelled", summary)]


def test_a_day_in_which_someone_marks_a_task_after_the_preview_is_left_alone(
    bot_in_process, memory_airflow, slack, ada
):
    dag_id = daily(memory_airflow, "days_task_marked", paused=True)
    marked, kept = (run_day(memory_airflow, dag_id, ago, "failed") for ago in (9, 8))
    modal = preview(ada, f"{dag_id} for {span(9, 8)}").wait_text("2 days failed")
    # The bot knows Airflow's clock only to a second or two, and takes an earlier change for one it has shown.
    bot_in_process.skip_time(2)
    memory_airflow.api("PATCH", f"{run_path(dag_id, marked)}/taskInstances/only", {"new_state": "success"})
    assert runs.fetch(memory_airflow, dag_id, marked)["state"] == "failed"
    before = snapshot(memory_airflow, [dag_id])
    modal.submit()
    card_of(slack, dag_id).wait_text(f"({words(9)}). One of its tasks was marked")
    slack.wait(lambda: started(bot_in_process, dag_id, 1))
    assert changed_runs(memory_airflow, [dag_id], before) == {f"{dag_id} {kept}"}


def test_retry_and_rerun_keep_to_what_was_shown_and_need_only_the_retry_right(
    start_in_process, memory_airflow, slack, ada, sam
):
    dag_id = daily(memory_airflow, "days_retried", paused=True)
    bot = start_in_process(RULES)
    preview(ada, f"{dag_id} for {span(9, 8)}").submit()
    card = card_of(slack, dag_id)
    slack.wait(lambda: started(bot, dag_id, 2))
    first, second = (dated_runs(memory_airflow, dag_id)[day(ago)]["dag_run_id"] for ago in (9, 8))
    for text in ("Pause", "Cancel"):
        sam.click(card, text).wait_text("You need the “operate” right")

    runs.end(memory_airflow, dag_id, first, "failed")
    drawn_with_one = card.wait_text("1 day failed").button("Retry failed days")
    runs.end(memory_airflow, dag_id, second, "failed")
    card.wait_text("Ended with failures")
    before = snapshot(memory_airflow, [dag_id])
    memory_airflow.proxy.lose_answer("POST .*/clearTaskInstances", times=1)
    sam.click(drawn_with_one)
    card.wait_text(["1 waiting", f"1 day failed ({words(8)})"])
    slack.wait(lambda: started(bot, dag_id, 2))
    assert changed_runs(memory_airflow, [dag_id], before) == {f"{dag_id} {first}"}

    # It has failed anew, which that button never showed.
    runs.end(memory_airflow, dag_id, first, "failed")
    card.wait_text("Ended with failures")
    before = snapshot(memory_airflow, [dag_id])
    sam.click(drawn_with_one).wait_text("retried or changed since")
    assert audited(bot, "range") == [
        ("ended", f"2 created ({span(9, 8)})"),
        ("ended", f"1 retried ({day(9)})"),
    ]
    assert not changed_runs(memory_airflow, [dag_id], before)

    modal = preview(sam, f"{dag_id} for {day(8)}").wait_text("Every task will run again")
    runs.mark(memory_airflow, dag_id, second, "success")
    modal.submit()
    slack.wait(lambda: audited(bot, "rerun"))
    assert "changed since the preview" in audited(bot, "rerun")[0][1]
    assert runs.fetch(memory_airflow, dag_id, second)["state"] == "success"

    before = snapshot(memory_airflow, [dag_id])
    memory_airflow.proxy.lose_answer("POST .*/clear(TaskInstances)?$")
    preview(sam, f"{dag_id} for {day(8)}").submit()
    slack.wait(lambda: ("done", "Cleared every task.") in audited(bot, "rerun"))
    assert changed_runs(memory_airflow, [dag_id], before) == {f"{dag_id} {second}"}


def test_a_backfill_is_a_choice_that_is_checked_sent_once_and_reported_truly(
    start_bot, airflow3, proxy_for, slack, ada, sam
):
    airflow, dag_id, proxy = airflow3, "days_overwritten", proxy_for(airflow3)
    airflow.add_dags(dag_id, dag_file([(dag_id, '"@daily"', "UTC", "2024-01-01", VALUES, True)]))
    bot = start_bot(proxy, RULES)

    def choose_backfill(first, last):
        modal = preview(ada, f"{dag_id} region=us for {span(first, last)}").wait_text("they keep their own")
        modal.choose("How to run", "As an Airflow backfill")
        return modal.wait_text(["will overwrite those of the 2 existing", "Airflow 3.4 can delete them"])

    def delete_and_fail(_):
        """What Airflow 3.4 does when its database is locked."""
        for run_id in doomed:
            runs.delete(airflow, dag_id, run_id)
        return Answer.json(503, {"detail": "Database is locked."})

    try:
        doomed = [run_day(airflow, dag_id, ago, "failed", region="eu") for ago in (9, 8)]
        kept = [run_day(airflow, dag_id, ago, "failed", region="eu") for ago in (6, 5)]
        refused = preview(sam, f"{dag_id} region=us for {span(9, 8)}").wait_text("need the “operate” right")
        assert "How to run" not in refused.labels
        refused.close(whole_stack=True)

        modal = choose_backfill(9, 7)
        run_day(airflow, dag_id, 7, "failed", region="theirs")
        before = snapshot(airflow, [dag_id])
        modal.submit()
        slack.wait_message(ada.dm, f"has changed since the preview for {words(7)}")
        assert not changed_runs(airflow, [dag_id], before)

        proxy.before(delete_and_fail, START_BACKFILL, 1)
        choose_backfill(9, 8).submit()
        slack.wait_message(ada.dm, f"Airflow deleted the runs for {words(9)} to {words(8)}")
        bot.wait_idle()
        assert len(proxy.requests(START_BACKFILL)) == 1

        before = snapshot(airflow, [dag_id])
        proxy.lose_answer(START_BACKFILL)
        choose_backfill(6, 5).submit()
        slack.wait_message(containing="started an Airflow backfill of")
        assert len(proxy.requests(START_BACKFILL)) == 2
        assert changed_runs(airflow, [dag_id], before) == {f"{dag_id} {run_id}" for run_id in kept}
        assert [runs.fetch(airflow, dag_id, run_id)["conf"] for run_id in kept] == [{"region": "us"}] * 2
        assert [result for result, _ in audited(bot, "backfill")] == ["failed", "failed", "done"]
        assert f"2 cleared and given new values ({span(6, 5)})" in audited(bot, "backfill")[2][1]

        slack.wait(lambda: started(bot, dag_id, 2))
        row = ada.dag_details(dag_id, "an Airflow backfill")
        details = ada.click(row, "Details", near="an Airflow backfill").modal("at once")
        proxy.lose_answer("PUT .*/pause$")
        ada.click(details, "Pause")
        slack.wait(lambda: audited(bot, "pause range") == [("done", "")])
        assert len(proxy.requests("PUT .*/pause$")) == 1
        details = ada.click(
            ada.dag_details(dag_id, "an Airflow backfill"),
            "Details",
            near="an Airflow backfill",
        )
        ada.click(details.modal("Resume"), "Cancel")
        slack.wait(lambda: audited(bot, "range"))
        assert audited(bot, "range") == [("cancelled", f"2 stopped ({span(6, 5)})")]

        modal = preview(ada, f"{dag_id} for {span(6, 4)}").wait_text("Only a new Airflow backfill can run")
        assert modal.submit_label == "Start 1 day"
        assert "How to run" in modal.labels
    finally:
        airflow.remove_dags(dag_id)


@pytest.mark.slow
def test_a_scheduled_run_that_is_due_goes_before_the_next_day(bot, airflow, pipelines, slack, jane):
    def parse(note):
        """Airflow reads each DAG's file every half minute, but the tests' servers only after a change."""
        return pipelines.add("days_tight", more=f"max_active_runs=1, description={note!r}", paused=True)

    dag_id = parse("new")
    preview(jane, f"{dag_id} for {span(9, 7)}").wait_text("A scheduled run that is due goes first").submit()
    card = card_of(slack, dag_id)
    slack.wait(lambda: started(bot, dag_id, 1))
    parse("at its limit")
    airflow.set_paused(dag_id, False)
    card.wait_text(["1 succeeded", "a scheduled run goes first"] if airflow.version < (3,) else "succeeded")
    parse("below its limit")
    card.wait_reply("all 3 days succeeded", 200)
    found = sorted(
        dated_runs(airflow, dag_id).values(), key=lambda run: datetime.fromisoformat(run["start_date"])
    )
    assert [run["run_type"] for run in found] == ["manual", "scheduled", "manual", "manual"]


@pytest.mark.slow
def test_a_frozen_replica_reruns_no_day_twice_and_leaves_no_error(
    start_bot, airflow, proxy, postgres_url, pipelines, slack, ada
):
    dag_id = pipelines.add("days_frozen", paused=True)
    failed = [run_day(airflow, dag_id, ago, "failed") for ago in (9, 8)]
    first = start_bot(proxy, DAGBOT_DATABASE_URL=postgres_url)
    with frozen_before_writes(first, proxy, 1) as freeze:
        preview(ada, f"{dag_id} for {span(9, 8)}").submit()
        freeze()
        second = start_bot(airflow, DAGBOT_DATABASE_URL=postgres_url)
        slack.wait(lambda: started(second, dag_id, 2))
        for run_id in failed:
            runs.end(airflow, dag_id, run_id, "success")
        card = card_of(slack, dag_id)
        card.wait_reply("both days succeeded")
        before = snapshot(airflow, [dag_id])
    slack.wait(lambda: any("lease" in event["event"] and event.get("range") for event in first.events))
    second.wait_idle()
    assert [one.status for one in proxy.requests() if is_write(one)] == [401]
    assert not changed_runs(airflow, [dag_id], before)
    assert second.sql("SELECT problem FROM ranges WHERE user_id IS NOT NULL") == [("",)]
    queued = """SELECT 1 FROM jobs JOIN ranges ON kind = 'range' AND key = CAST(ranges.id AS TEXT)
                WHERE user_id IS NOT NULL"""
    slack.wait(lambda: not second.sql(queued), "the range's job to end")
    assert len(audited(second, "range")) == 1


def test_a_custom_timetables_days_are_run_by_the_bot_with_airflows_dates(bot3, airflow3, slack, jane):
    dag_id, events = "days_events", ", ".join(f'at("{day(ago)}T05:00")' for ago in (9, 7, -400))
    airflow3.add_dags(dag_id, dag_file([(dag_id, f"Events([{events}])", "UTC", "2024-01-01", "", True)]))
    try:
        preview(jane, f"{dag_id} for {span(9, 6)}").wait_text("2 days with no run").submit()
        slack.wait(lambda: started(bot3, dag_id, 2))
        assert {
            (run["run_type"], run["logical_date"], run["data_interval_start"], run["data_interval_end"])
            for run in dated_runs(airflow3, dag_id).values()
        } == {("manual", *[f"{day(ago)}T05:00:00Z"] * 3) for ago in (9, 7)}
    finally:
        airflow3.remove_dags(dag_id)
