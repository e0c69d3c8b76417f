"""Retry, cancel, outputs and logs, on runs that really run."""

from datetime import timedelta

import pytest

from bot.airflow.errors import Conflict, NotFound, Unavailable
from bot.kernel.model.runs import Run
from tests.support.adapter import marked_as, new_ref, start, states_of, tasks_of, wait_ended, wait_task
from tests.support.airflow_client import run_path
from tests.support.proxy import DROP


@pytest.fixture(scope="module")
def runs(api):
    """Started together, so that the tests wait for them once."""
    dags = {
        "retry": "adapter_retry",
        "interrupted retry": "adapter_retry",
        "cancel": "adapter_cancel",
        "outputs": "adapter_outputs",
        "awaiting retry": "failing_awaiting_retry",
    }
    refs = {name: start(api, dag_id) for name, dag_id in dags.items()}
    yield refs
    api.cancel(refs["awaiting retry"])


@pytest.mark.slow
def test_retry_runs_the_failed_index_and_all_its_downstream_and_nothing_else(api, runs):
    ref = runs["retry"]
    assert wait_ended(api, ref).state == "failed"
    before = tasks_of(api, ref)
    assert states_of(api, ref) == {
        "aside": "success",
        "flaky[0]": "success",
        "flaky[1]": "failed",
        "blocked": "upstream_failed",
        "tidy_up": "success",
    }
    assert [task.label for task in api.tasks([ref], ["failed"])[ref]] == ["flaky[1]"]
    assert not marked_as(api, api.run(ref))

    api.retry(api.run(ref))
    assert wait_ended(api, ref).state == "success"
    after = tasks_of(api, ref)
    assert {task.state for task in after.values()} == {"success"}
    ran_again = {label for label in after if after[label].ended_at != before[label].ended_at}
    assert ran_again == {"flaky[1]", "blocked", "tidy_up"}


def test_a_retry_that_was_cut_off_can_be_repeated(api, proxy, proxied, runs):
    ref = runs["interrupted retry"]
    wait_ended(api, ref)
    proxy.before(lambda sent: DROP if b'"reset_dag_runs": true' in sent.body else None, "clearTaskInstances")
    with pytest.raises(Unavailable):
        proxied.retry(api.run(ref))
    assert api.run(ref).state == "failed"

    api.retry(api.run(ref))
    assert wait_ended(api, ref).state == "success"
    assert set(states_of(api, ref).values()) == {"success"}


def test_a_cancelled_run_is_green_after_a_retry_only_with_every_task_done(api, runs):
    ref = runs["cancel"]
    wait_task(api, ref, "linger", "running")
    api.cancel(ref)
    cancelled = api.run(ref)
    assert cancelled.state == "failed"
    assert marked_as(api, cancelled)
    assert states_of(api, ref)["linger"] == "failed"
    with pytest.raises(Conflict):
        api.cancel(ref)

    first = tasks_of(api, ref)["first"]
    api.retry(api.run(ref))
    run = wait_ended(api, ref)
    assert states_of(api, ref) == {"first": "success", "linger": "success", "last": "success"}
    assert tasks_of(api, ref)["first"] == first
    assert run.state == "success"
    assert not marked_as(api, run)


def test_a_run_cancelled_before_any_task_started_runs_whole_after_a_retry(airflow, api):
    airflow.request("DELETE", "/pools/adapter_pool")
    ref = start(api, "adapter_starved")
    wait_task(api, ref, "starve", "scheduled")
    api.cancel(ref)
    assert list(api.log_lines(ref, tasks_of(api, ref)["last"])) == []
    airflow.api("POST", "/pools", {"name": "adapter_pool", "slots": 1})

    api.retry(api.run(ref))
    assert wait_ended(api, ref).state == "success"
    assert states_of(api, ref) == {"starve": "success", "last": "success"}


def test_a_run_marked_as_failed_after_its_last_task_has_nothing_to_retry(airflow, api):
    ref = start(api, "adapter_quick")
    wait_ended(api, ref)
    airflow.api("PATCH", run_path(ref.dag_id, ref.run_id), {"state": "failed"})
    with pytest.raises(Conflict, match="nothing to retry"):
        api.retry(api.run(ref))
    assert api.run(ref).state == "failed"


def test_a_success_is_never_cancelled(api, runs):
    wait_ended(api, runs["outputs"])
    with pytest.raises(Conflict):
        api.cancel(runs["outputs"])
    assert api.run(runs["outputs"]).state == "success"


def test_a_deleted_run_can_be_neither_retried_nor_cancelled(api):
    with pytest.raises(NotFound):
        api.retry(Run(ref=new_ref("adapter_quick"), state="failed"))
    with pytest.raises(NotFound):
        api.cancel(new_ref("adapter_quick"))


def test_published_outputs_keep_their_types(api, runs):
    wait_ended(api, runs["outputs"])
    assert sorted(api.published_outputs(runs["outputs"]).value, key=str) == [
        ["gs://bucket/a", "gs://bucket/b"],
        "s3://bucket/report.csv",
        {"Report": "https://example.com/r"},
    ]
    assert api.published_outputs(runs["awaiting retry"]).value == []


@pytest.mark.parametrize("label", ["one", "publish[1]"])
def test_a_log_comes_as_lines_of_text(api, runs, label):
    task = wait_task(api, runs["outputs"], label, "success")
    lines = list(api.log_lines(runs["outputs"], task))
    assert sum(line.endswith("INFO - naïve ☃ line") for line in lines) == 1


def test_when_a_retry_is_due(api, runs):
    task = wait_task(api, runs["awaiting retry"], "fetch", "up_for_retry")
    delay = api.next_retry_at(runs["awaiting retry"], task) - api.run(runs["awaiting retry"]).started_at
    assert timedelta(hours=1) < delay < timedelta(hours=1.5)
    assert any("Bash command failed" in line for line in api.log_lines(runs["awaiting retry"], task))
    assert (task.try_number, task.max_tries, task.operator, task.pool) == (
        1,
        1,
        "BashOperator",
        "default_pool",
    )
