import re

from tests.support import runs
from tests.support.bot import run_id_on, trigger
from tests.support.memory_airflow import Dag, Task, held, wait

EVEN, ODD = "held_status_0", "held_status_1"
RULES = '[[rules]]\nwho = "members"\nallow = ["trigger", "operate"]'
DAGS = [
    held(EVEN, tags=["status-even"], owner="status-team"),
    held(ODD, tags=["status-odd"], owner="status-team"),
]


def asked(person, text, wanted):
    def answer():
        # On a busy machine it comes after the acknowledgement.
        message = person.command(f"/dag-status {text}").wait_text()
        return message if wanted in message.text else None

    return person.slack.wait(answer, wanted)


def test_the_lists_show_every_run_page_by_page(start_in_process, memory_airflow, slack, jane):
    waiting = [memory_airflow.trigger(EVEN) for _ in range(12)]
    runs.finish(memory_airflow, ODD, "failed")
    start_in_process(RULES)
    trigger(jane, ODD)
    overview = asked(jane, "", "Running or queued (13)")
    assert overview.ephemeral
    assert "Failed in the last 24 hours (1)" in overview.text
    assert "Your runs (1)" in overview.text
    page = jane.click(overview, "Show all 13").wait_text("1 to 10 of 13")
    assert len(page.menu_items) == 10
    assert all(one.startswith("Details: ") and "held_status_" in one for one in page.menu_items)
    jane.click(page, "Next")
    page = jane.wait_ephemeral("11 to 13 of 13")
    assert page.buttons == ["Previous"]
    assert run_id_on(jane.click(page, "Details").wait_text("test__")) in waiting
    assert ODD in jane.command("/dag-status  FAILED ").text
    assert "Your runs (1)" in jane.command("/dag-status mine").text


def test_dags_are_found_as_people_type_them(start_in_process, memory_airflow, jane):
    run_id = runs.finish(memory_airflow, EVEN, "failed")
    start_in_process(RULES)
    asked(jane, "held_status_*", "2 DAGs")
    for typed, wanted in {
        "Tag: “status-odd”": ["1 DAG", ODD],
        "owner:STATUS-team": ["2 DAGs"],
        "nothing_*": ["No DAG matches"],
        "`HELD_STATUS_0`": [EVEN, "Paused", "marked as failed"],
        "held_statsu_0": ["There is no DAG named", EVEN],
        f"{EVEN} {run_id}": ["Marked as failed", run_id],
        run_id: ["Marked as failed", run_id],
        "manual__nobody": ["I know no run with that ID"],
        "failed owner:status-team": ["Failed in the last 24 hours", EVEN],
        "tag:status-odd Failed": ["Failed in the last 24 hours", "None."],
        f"failed {EVEN.upper()}": ["Failed in the last 24 hours", "(1)"],
        "paused": ["Paused (2)", ODD],
        "late": ["No DAG is late"],
        f"{EVEN} no_such_run": ["has no run"],
        f"<{memory_airflow.url}/dags/{EVEN}/runs/{run_id}>": ["Marked as failed", run_id],
        f"{memory_airflow.url}/dags/{EVEN}/grid?dag_run_id={run_id}&amp;tab=graph": [
            "Marked as failed",
            run_id,
        ],
        f"{memory_airflow.url}/home": ["names no DAG"],
        "help": ["/dag-status held_status_0\nIs it done"],
        "x" * 5000: ["longer than"],
    }.items():
        asked(jane, typed, wanted[-1]).wait_text(wanted, timeout=1)


def test_a_dags_view_has_its_history_and_its_buttons_work(start_on_each, each_airflow, slack, jane):
    dag_id = "status_history"
    each_airflow.declare(dag_id, held(dag_id))
    for state in ("success", "failed", "success", "success"):
        runs.finish(each_airflow, dag_id, state)
    start_on_each(RULES)
    view = asked(jane, dag_id, "✅❌✅✅")
    assert "Failed earlier" in view.text
    jane.click(view, "Details").modal("3 of 4 succeeded (75%)").close()
    jane.click(view, "Share to channel")
    assert not slack.wait_message(containing=["Shared by jane.doe", "✅❌✅✅"]).buttons
    assert "nothing to fill in" not in jane.click(view, "Trigger").modal("label").text
    jane.click(view, "Unpause")
    slack.wait(lambda: not each_airflow.api("GET", f"/dags/{dag_id}")["is_paused"], "the DAG to be unpaused")
    form = jane.click(asked(jane, dag_id, "✅ Succeeded:"), "Pause").modal("Why")
    assert form.fill("Why", "a test").choose("Resume", "In 24 hours").submit().closed
    slack.wait(lambda: each_airflow.api("GET", f"/dags/{dag_id}")["is_paused"], "the DAG to be paused")


def test_a_scheduled_dag_shows_its_schedule(start_in_process, memory_airflow, jane):
    memory_airflow.declare("described", Dag("described", schedule="30 6 * * *", paused=True))
    start_in_process()
    assert re.search(r"Schedule: .*06:30.*in the DAG's time zone", asked(jane, "described", "Schedule").text)


def test_no_run_waits_on_the_pause_once_it_is_lifted(start_in_process, memory_airflow, jane):
    memory_airflow.trigger(EVEN)
    start_in_process(RULES)
    jane.click(asked(jane, EVEN, "waits until someone unpauses"), "Unpause")
    assert "unpauses" not in jane.wait_ephemeral(re.compile("Queued:|Running:")).text


def test_an_overdue_dag_is_late_and_has_no_next_run_in_the_past(start_in_process, memory_airflow, jane):
    behind = {"schedule": "0 2 * * *", "start": "2026-01-01", "catchup": True, "max_active_runs": 1}
    memory_airflow.declare("late", Dag("held_status_late", Task("hold_up_the_next_run", wait()), **behind))
    start_in_process(RULES)
    asked(jane, "late", "held_status_late").wait_text(["Daily at 02:00", "a run was due 2026-01-0"])
    view = asked(jane, "held_status_late", "Schedule")
    assert "was due 2026-01-0" in view.text
    assert "Next run" not in view.text


def test_home_helps_a_newcomer_and_then_shows_their_runs(bot_in_process, jane):
    assert "/trigger starts a DAG" in jane.home().text
    trigger(jane, ODD)
    home = jane.home(["Your usual DAGs", "Your runs (1)", ODD])
    assert "label" in home.click("Trigger").modal("label").labels
