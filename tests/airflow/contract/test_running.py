"""How runs go and end, and what clearing, marking and cancelling do to them."""

import uuid
from datetime import timedelta

import pytest

from bot.airflow.errors import Conflict
from bot.kernel.model.task_plans import Verb
from bot.kernel.model.xcoms import OFFERED_KEY, Obstacle
from tests.support.adapter import marked_as, start, states_of, tasks_of, wait_ended, wait_task
from tests.support.airflow_client import run_path, wait_for
from tests.support.memory_airflow import Dag, Task, ask, fail, skip, succeed, wait
from tests.support.memory_airflow.declarations import CLOSED_POOL

DAGS = [
    Dag(
        "contract_mapped",
        Task("part", copies=[[succeed("naïve ☃", output_url=["s3://a/b"])], [fail("no region"), succeed()]]),
        Task("blocked", after=["part"]),
        Task("unless_failed", after=["part"], rule="none_failed"),
        Task("if_failed", after=["part"], rule="one_failed"),
        Task("tidy_up", after=["part"], rule="all_done"),
        Task("aside"),
    ),
    Dag(
        "contract_skips",
        Task("check", skip()),
        Task("skipped_too", after=["check"]),
        Task("unless_failed", after=["check"], rule="none_failed"),
    ),
    Dag(
        "contract_retries",
        Task("fetch", fail("no answer"), retries=1, retry_seconds=3600),
        Task("last", after=["fetch"]),
    ),
    Dag(
        "contract_teardown",
        Task("setup", is_setup=True),
        Task("work", fail(), after=["setup"]),
        Task("last", after=["work"]),
        Task("teardown", after=["setup", "last"], is_teardown=True),
    ),
    Dag(
        "contract_gated",
        Task("first"),
        Task("linger", copies=[[succeed()], [wait()]], after=["first"]),
        Task("last", after=["linger"]),
        max_active_runs=1,
    ),
    Dag(
        "contract_parked",
        Task("setup", is_setup=True),
        Task("work", after=["setup"]),
        Task("teardown", after=["setup", "work"], is_teardown=True),
        paused=True,
    ),
    Dag(
        "contract_second_try",
        Task("fetch", fail(), succeed(**{OFFERED_KEY: "12 rows"}), retries=1, retry_seconds=0),
    ),
    Dag(
        "contract_failed_setup",
        Task("setup", fail(), is_setup=True),
        Task("work", after=["setup"]),
        Task("teardown", after=["setup", "work"], is_teardown=True),
    ),
    Dag("contract_empty"),
    Dag("contract_lingers", Task("linger", wait())),
    Dag("contract_pooled", Task("work", succeed(), pool=CLOSED_POOL), Task("last", after=["work"])),
    Dag("contract_approval", Task("ask", ask("Publish?", "12 prices change.")), Task("last", after=["ask"])),
    Dag(
        "contract_choice",
        Task("ask", ask("Where?", options=["north", "south"], params={"percent": {"default": 5}})),
    ),
]


@pytest.fixture(scope="module")
def started(airflow, api):
    """Started together, so that the tests wait for them once."""
    names = ["mapped", "skips", "retries", "teardown", "gated", "second_try", "failed_setup"]
    names += ["approval", "choice"] if airflow.version >= (3, 1) else []
    return {name: start(api, f"contract_{name}") for name in names}


def plan_for(api, ref, verb, label):
    tasks = tasks_of(api, ref)
    return api.task_changes.preview(api.run(ref), verb, [tasks[label]], list(tasks.values()), [])


def carry_out(api, ref, plan):
    api.task_changes.carry_out(api.run(ref), plan, api.tasks([ref])[ref])


def test_a_failed_copy_has_its_log_and_a_retry_runs_only_it_and_what_follows(api, started):
    ref = started["mapped"]
    run = wait_ended(api, ref)
    before = tasks_of(api, ref)
    assert (run.state, marked_as(api, run), api.was_resumed(run)) == ("failed", None, False)
    assert states_of(api, ref) == {
        "aside": "success",
        "part[0]": "success",
        "part[1]": "failed",
        "blocked": "upstream_failed",
        "unless_failed": "upstream_failed",
        "if_failed": "success",
        "tidy_up": "success",
    }
    failed = before["part[1]"]
    assert (failed.try_number, failed.operator, failed.pool) == (1, "PythonOperator", "default_pool")
    assert run.started_at <= failed.started_at <= failed.ended_at <= run.ended_at
    assert [task.task_id for task in api.graph(ref.dag_id) if task.is_mapped] == ["part"]
    assert "ValueError: no region" in api.log_lines(ref, failed)
    assert sum(line.endswith("INFO - naïve ☃") for line in api.log_lines(ref, before["part[0]"])) == 1
    assert list(api.log_lines(ref, before["blocked"])) == []
    assert api.published_outputs(ref).value == [["s3://a/b"]]

    api.retry(run)
    run = wait_ended(api, ref)
    after = tasks_of(api, ref)
    assert (run.state, api.was_resumed(run), after["part[1]"].try_number) == ("success", True, 2)
    assert {label for label in after if after[label] == before[label]} == {"aside", "part[0]"}
    assert {label for label in after if after[label].state != "success"} == {"if_failed"}
    assert after["if_failed"].state == "skipped"
    assert "ValueError: no region" not in api.log_lines(ref, after["part[1]"])
    with pytest.raises(Conflict):
        api.cancel(ref)


def test_a_skip_spreads_and_a_rerun_runs_every_task_again(api, started):
    ref = started["skips"]
    first = wait_ended(api, ref)
    states = {"check": "skipped", "skipped_too": "skipped", "unless_failed": "success"}
    assert (first.state, states_of(api, ref)) == ("success", states)
    api.rerun(ref)
    second = wait_ended(api, ref)
    assert (second.state, states_of(api, ref)) == ("success", states)
    check = tasks_of(api, ref)["check"]
    assert check.try_number == 2
    assert check.started_at >= second.started_at > first.ended_at


def test_a_task_awaits_its_retry_until_it_is_marked(api, started):
    ref = started["retries"]
    task = wait_task(api, ref, "fetch", "up_for_retry")
    assert (task.try_number, task.max_tries) == (1, 1)
    assert timedelta(hours=1) < api.next_retry_at(ref, task) - api.run(ref).started_at < timedelta(hours=1.5)
    assert "ValueError: no answer" in api.log_lines(ref, task)
    assert (api.run(ref).state, states_of(api, ref)["last"]) == ("running", "none")

    carry_out(api, ref, plan_for(api, ref, Verb.MARK_SUCCESS, "fetch"))
    assert wait_ended(api, ref).state == "success"


def test_a_task_is_tried_again_by_itself_and_its_result_can_be_read(api, started):
    ref = started["second_try"]
    assert wait_ended(api, ref).state == "success"
    assert tasks_of(api, ref)["fetch"].try_number == 2
    [source] = api.run_outputs.offered(ref).value
    assert list(api.run_outputs.read(ref, source, ()).values) == ["12 rows"]
    assert api.run_outputs.read(ref, source._replace(key="another"), ()) is Obstacle.ABSENT
    assert api.dependencies.parent(ref) is None


def test_a_teardown_does_not_run_after_a_failed_or_skipped_setup(api, started):
    ref = started["failed_setup"]
    assert wait_ended(api, ref).state == "failed"
    assert states_of(api, ref) == {
        "setup": "failed",
        "work": "upstream_failed",
        "teardown": "upstream_failed",
    }
    carry_out(api, ref, plan_for(api, ref, Verb.SKIP, "setup"))
    assert wait_ended(api, ref).state == "success"
    assert set(states_of(api, ref).values()) == {"skipped"}


def test_a_teardown_runs_after_a_failure_and_a_mark_clears_what_that_blocked(airflow, api, started):
    ref = started["teardown"]
    assert wait_ended(api, ref).state == "failed"
    states = {"setup": "success", "work": "failed", "last": "upstream_failed", "teardown": "success"}
    assert states_of(api, ref) == states
    cleared = plan_for(api, ref, Verb.RERUN_DOWNSTREAM, "work").cleared
    assert {task.label for task in cleared} == set(states)
    if api.version() >= (3, 4):
        body = {"dag_run_id": ref.run_id, "dry_run": False, "only_failed": False, "reset_dag_runs": True}
        body["task_instance_ids"] = [str(uuid.uuid4())]
        assert airflow.request("POST", f"/dags/{ref.dag_id}/clearTaskInstances", body).status_code == 404

    api.task_changes.set_note(ref, tasks_of(api, ref)["work"], "Done by hand")
    carry_out(api, ref, plan_for(api, ref, Verb.MARK_SUCCESS, "work"))
    assert wait_ended(api, ref).state == "success"
    assert set(states_of(api, ref).values()) == {"success"}
    assert airflow.api("GET", f"{run_path(*ref[1:])}/taskInstances/work")["note"] == "Done by hand"


def test_a_running_task_holds_the_next_run_a_cancel_fails_it_and_a_pause_lets_it_end(airflow, api, started):
    ref = started["gated"]
    wait_task(api, ref, "linger[0]", "success")
    wait_task(api, ref, "linger[1]", "running")
    assert ref not in [waiting for waiting, _ in api.dependencies.waiting_tasks().value]
    second = start(api, ref.dag_id)
    assert [api.run(one).state for one in (ref, second)] == ["running", "queued"]
    restored, still_failed = api.cancel(ref)
    assert ([task.label for task in restored], still_failed) == (["linger[0]"], [])
    run = api.run(ref)
    assert (run.state, marked_as(api, run)) == ("failed", "failed")
    assert states_of(api, ref) == {
        "first": "success",
        "linger[0]": "success",
        "linger[1]": "failed",
        "last": "skipped",
    }

    wait_task(api, second, "linger[0]", "success")
    wait_task(api, second, "linger[1]", "running")
    api.set_paused(ref.dag_id, True)
    try:
        airflow.open_gate(*second[1:])
        wait_task(api, second, "linger[1]", "success")
        # Another DAG's run shows that the scheduler has had its chance.
        wait_ended(api, start(api, "contract_empty"))
        assert states_of(api, second)["last"] == "none"
    finally:
        api.set_paused(ref.dag_id, False)
    assert wait_ended(api, second).state == "success"


def test_a_queued_run_with_a_teardown_is_cancelled_whole_and_queued_again_by_a_retry(api):
    ref = start(api, "contract_parked")
    api.cancel(ref)
    assert (api.run(ref).state, set(states_of(api, ref).values())) == ("failed", {"skipped"})
    api.retry(api.run(ref))
    run = api.run(ref)
    assert (run.state, run.started_at, run.ended_at) == ("queued", None, None)
    assert set(states_of(api, ref).values()) == {"none"}


def open_question(api, started, name):
    if name not in started:
        pytest.skip("This release has no human-in-the-loop tasks.")
    return wait_for(
        lambda: next((q for q in api.open_questions().value if q.run == started[name]), None), name
    )


def test_an_approval_takes_one_answer_and_a_rejection_skips_what_follows(api, started):
    question = open_question(api, started, "approval")
    ref = question.run
    assert (question.subject, question.body) == ("Publish?", "12 prices change.")
    assert (question.options, question.chosen, question.multiple) == (("Approve", "Reject"), None, False)
    assert question.asked_at
    assert [task.task_id for task in api.graph(ref.dag_id) if task.asks_question] == ["ask"]

    api.answer(ref, question.task, ["Reject"], {})
    with pytest.raises(Conflict):
        api.answer(ref, question.task, ["Approve"], {})
    answered = api.question(ref, question.task)
    assert (answered.chosen, answered.answered_by) == (("Reject",), "admin")
    assert ref not in [one.run for one in api.open_questions().value]
    assert wait_ended(api, ref).state == "success"
    assert states_of(api, ref) == {"ask": "success", "last": "skipped"}
    assert [one.chosen for one in api.task_changes.questions(ref)] == [("Reject",)]


def test_a_choice_has_params_and_returns_their_values(airflow, api, started):
    question = open_question(api, started, "choice")
    assert question.options == ("north", "south")
    assert [(param.name, param.default) for param in question.params] == [("percent", 5)]
    api.answer(question.run, question.task, ["south"], {"percent": 20})
    assert wait_ended(api, question.run).state == "success"
    value = airflow.api("GET", f"{run_path(*question.run[1:])}/taskInstances/ask/xcomEntries/return_value")
    assert (value["value"]["chosen_options"], value["value"]["params_input"]) == (["south"], {"percent": 20})


def test_a_task_in_a_closed_pool_waits_until_it_is_marked(airflow, api):
    ref = start(api, "contract_pooled")
    task = wait_task(api, ref, "work", "scheduled")
    assert (task.try_number, task.started_at, task.pool) == (1, None, CLOSED_POOL)
    path = run_path(ref.dag_id, ref.run_id)
    for_real = {"dry_run": False} if airflow.version < (3,) else {}
    airflow.api("PATCH", f"{path}/taskInstances/work", {"new_state": "failed", **for_real})
    run = wait_ended(api, ref)
    assert (run.state, states_of(api, ref)) == ("failed", {"work": "failed", "last": "upstream_failed"})

    api.retry(run)
    assert wait_task(api, ref, "work", "scheduled").try_number == 2
    api.cancel(ref)
    assert states_of(api, ref) == {"work": "skipped", "last": "skipped"}


def test_a_marked_run_ends_before_its_running_task(airflow, api):
    ref = start(api, "contract_lingers")
    wait_task(api, ref, "linger", "running")
    airflow.api("PATCH", run_path(ref.dag_id, ref.run_id), {"state": "success"})
    assert api.run(ref).ended_at < tasks_of(api, ref)["linger"].ended_at
    airflow.open_gate(ref.dag_id, ref.run_id)
