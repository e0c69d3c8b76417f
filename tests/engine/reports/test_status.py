import re

import pytest

from tests.support import runs
from tests.support.bot import run_id_on, trigger
from tests.support.waiting import wait_for

EVEN, ODD = "held_status_0", "held_status_1"


@pytest.fixture(autouse=True)
def no_history(airflow):
    runs.forget(airflow, "held_status_%")
    yield
    airflow.set_paused(EVEN, True)


def only_these(start_bot, airflow):
    """Other tests' runs stay out of the lists."""
    return start_bot(
        airflow, '[[rules]]\nwho = "members"\nallow = ["trigger", "operate"]\ndags = "held_status_*"'
    )


def asked(person, text, wanted):
    def answer():
        # On a busy machine it comes after the acknowledgement.
        message = person.command(f"/dag-status {text}").wait_text()
        return message if wanted in message.text else None

    return person.slack.wait(answer, wanted)


@pytest.mark.slow
def test_the_lists_show_every_run_page_by_page(start_bot, airflow, slack, jane):
    waiting = [airflow.trigger(EVEN) for _ in range(12)]
    runs.finish(airflow, ODD, "failed")
    only_these(start_bot, airflow)
    trigger(jane, ODD)
    overview = asked(jane, "", "Running or queued (13)")
    assert overview.ephemeral
    assert "Failed in the last 24 hours (1)" in overview.text
    assert "Your runs (1)" in overview.text
    page = jane.click(overview, "Show all 13").wait_text("1 to 10 of 13")
    assert page.menu_items.count("Details") == 10
    jane.click(page, "Next")
    page = jane.wait_ephemeral("11 to 13 of 13")
    assert page.buttons == ["Details"] * 3 + ["Previous"]
    assert run_id_on(jane.click(page, "Details").wait_text("test__")) in waiting
    assert ODD in jane.command("/dag-status  FAILED ").text
    assert "Your runs (1)" in jane.command("/dag-status mine").text


def test_dags_are_found_as_people_type_them(start_bot, airflow, jane):
    run_id = runs.finish(airflow, EVEN, "failed")
    only_these(start_bot, airflow)
    asked(jane, "held_status_*", "2 DAGs")
    for typed, wanted in {
        "Tag: “status-odd”": ["1 DAG", ODD],
        "owner:STATUS-team": ["2 DAGs"],
        "nothing_*": ["No DAG matches"],
        "`HELD_STATUS_0`": [EVEN, "Paused", "0 of 1 succeeded"],
        "held_statsu_0": ["There is no DAG named", EVEN],
        f"{EVEN} {run_id}": ["Marked as failed", run_id],
        run_id: ["Marked as failed", run_id],
        "manual__nobody": ["I know no run with that ID"],
        "failed owner:status-team": ["Failed in the last 24 hours", EVEN],
        "tag:status-odd Failed": ["Failed in the last 24 hours", "None."],
        f"failed {EVEN.upper()}": ["Failed in the last 24 hours", "(1)"],
        "paused": ["Paused (2)", ODD],
        "late": ["No scheduled run is late"],
        f"{EVEN} no_such_run": ["has no run"],
        f"<{airflow.url}/dags/{EVEN}/runs/{run_id}>": ["Marked as failed", run_id],
        f"{airflow.url}/dags/{EVEN}/grid?dag_run_id={run_id}&amp;tab=graph": ["Marked as failed", run_id],
        f"{airflow.url}/home": ["names no DAG"],
        "help": ["tag:finance"],
        "x" * 5000: ["longer than"],
    }.items():
        asked(jane, typed, wanted[-1]).wait_text(wanted, timeout=1)


def test_a_dags_view_has_its_history_and_its_buttons_work(start_bot, airflow, slack, jane):
    for state in ("success", "failed", "success", "success"):
        runs.finish(airflow, EVEN, state)
    only_these(start_bot, airflow)
    view = asked(jane, EVEN, "✅❌✅✅")
    assert "3 of 4 succeeded (75%)" in view.text
    jane.click(view, "Share to channel")
    assert not slack.wait_message(containing=["Shared by jane.doe", "✅❌✅✅"]).buttons
    assert "nothing to fill in" not in jane.click(view, "Trigger").modal("label").text
    jane.click(view, "Unpause")
    slack.wait(lambda: not airflow.api("GET", f"/dags/{EVEN}")["is_paused"], "the DAG to be unpaused")
    form = jane.click(asked(jane, EVEN, "Active"), "Pause").modal("Why")
    assert form.fill("Why", "a test").choose("Resume", "In 24 hours").submit().closed
    slack.wait(lambda: airflow.api("GET", f"/dags/{EVEN}")["is_paused"], "the DAG to be paused")


def test_a_scheduled_dag_shows_its_schedule(bot, jane):
    assert re.search(
        r"Schedule: .*06:30.*in the DAG's time zone", asked(jane, "adapter_described", "Schedule").text
    )


def test_no_run_waits_on_the_pause_once_it_is_lifted(start_bot, airflow, jane):
    airflow.trigger(EVEN)
    only_these(start_bot, airflow)
    jane.click(asked(jane, EVEN, "waits until someone unpauses"), "Unpause")
    assert "unpauses" not in jane.wait_ephemeral("Active").text


OVERDUE = """
    from datetime import datetime

    from airflow import DAG
    from airflow.decorators import task

    with DAG(
        "held_status_late",
        schedule="0 2 * * *",
        start_date=datetime(2026, 1, 1),
        catchup=True,
        max_active_runs=1,
    ):
        task.sensor(task_id="hold_up_the_next_run", mode="reschedule", poke_interval=3600)(lambda: False)()
"""


@pytest.mark.slow
def test_an_overdue_dag_is_late_and_has_no_next_run_in_the_past(start_bot, airflow, jane):
    airflow.add_dags("status_late", OVERDUE)
    try:
        wait_for(lambda: runs.run_ids(airflow, "held_status_late"), what="its first run")
        airflow.wait_run("held_status_late", runs.run_ids(airflow, "held_status_late")[0], "running")
        only_these(start_bot, airflow)
        asked(jane, "late", "held_status_late").wait_text(["Daily at 02:00", "a run was due 2026-01-0"])
        view = asked(jane, "held_status_late", "Schedule")
        # At `max_active_runs`, Airflow 2 does not name the next run.
        assert "was due 2026-01-0" in view.text or airflow.version < (3,)
        assert "· next run" not in view.text
    finally:
        runs.forget(airflow, "held_status_late")
        airflow.remove_dags("status_late")


def test_home_helps_a_newcomer_and_then_shows_their_runs(bot, jane):
    assert "/trigger starts a pipeline" in jane.home().text
    trigger(jane, ODD)
    home = jane.home(["Your usual DAGs", "Your runs (1)", ODD])
    assert "label" in home.click("Trigger").modal("label").labels
