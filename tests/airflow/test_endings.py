"""Runs end in every way. Each gets the right result, and a retry runs exactly what was left undone."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.airflow.errors import Conflict
from bot.kernel.model.outcomes import classify
from bot.kernel.model.runs import CancelStage, CodeVersion, Result
from tests.support import ending_dags, runs
from tests.support.adapter import adapter_for, start, states_of, wait_ended, wait_task
from tests.support.airflow_client import run_path

PREFIX = "ending"


class Walk:
    """Takes one run to its ending, and through a retry."""

    def __init__(self, airflow, api, name):
        self.airflow, self.api = airflow, api
        # On Airflow 2 this role may not read the audit log.
        self.op = adapter_for(airflow, "op")
        self.ref = start(api, f"{PREFIX}_{name}")

    def wait(self, label, state):
        wait_task(self.api, self.ref, label, state)
        return self

    def sleeping(self, label="sleep"):
        ending_dags.wait_executed(self.airflow, self.ref.dag_id, self.ref.run_id, label)
        return self

    def mark(self, state):
        runs.mark(self.airflow, self.ref.dag_id, self.ref.run_id, state)
        return self

    def result(self, api=None, cancel=CancelStage.NOT_ASKED):
        api = api or self.api
        run = wait_ended(api, self.ref)
        return classify(run, api.evidence(run, api.tasks([self.ref])[self.ref]), cancel).result

    def results(self):
        return {self.result(), self.result(self.op)}

    def retried(self):
        """How often each task has run in all."""
        ending_dags.wait_stopped(self.airflow, self.ref.dag_id, self.ref.run_id)
        self.op.retry(self.op.run(self.ref))
        assert self.results() == {Result.SUCCEEDED}, states_of(self.api, self.ref)
        return ending_dags.executions(self.airflow, self.ref.dag_id, self.ref.run_id)


def a_soft_fail_sensor_skips_everything(walk):
    assert walk("soft_fail").results() == {Result.NOTHING_RAN}


def there_is_nothing_to_map(walk):
    assert walk("empty_map").results() == {Result.SUCCEEDED}


def the_last_task_hides_a_failure(walk):
    run = walk("all_done")
    assert run.results() == {Result.SUCCEEDED_WITH_FAILURES}
    assert run.retried() == {"fail": 2, "report": 2}


def one_copy_of_a_mapped_group_fails(walk):
    run = walk("mapped")
    assert run.results() == {Result.FAILED}
    assert run.retried() == {"each.load[0]": 1, "each.load[1]": 2, "each.check[0]": 1, "each.check[1]": 1}


def fail_fast_skips_the_last_tasks(walk):
    run = walk("fail_fast")
    assert run.results() == {Result.FAILED}
    assert run.retried() == {"first": 1, "fail": 2, "after": 1, "sleep": 2, "last": 1}


def it_times_out_while_a_task_sleeps_and_a_sensor_waits(walk):
    run = walk("timeout")
    assert run.results() == {Result.TIMED_OUT}
    assert run.retried() == {"sleep": 2, "wait": 2, "last": 1}


def it_times_out_with_a_mapped_task_half_done(walk):
    run = walk("mapped_timeout")
    assert run.results() == {Result.TIMED_OUT}
    assert run.retried() == {"part[0]": 1, "part[1]": 2}


def it_is_marked_failed_after_branches_have_chosen(walk):
    run = walk("branch").sleeping().wait("after_other", "skipped").wait("after_sensor", "skipped")
    run.wait("stop", "success").mark("failed")
    assert run.results() == {Result.MARKED_FAILED}
    assert run.retried() == {"choose": 1, "stop": 1, "sensor": 1, "sleep": 2, "join": 1}


def it_is_marked_failed_while_a_task_awaits_its_retry(walk):
    run = walk("awaits_retry").wait("fail", "up_for_retry").mark("failed")
    assert run.result() == Result.MARKED_FAILED
    # No task was running, so only the audit log shows the mark.
    assert run.result(run.op) == (Result.MARKED_FAILED if run.airflow.version >= (3,) else Result.FAILED)
    assert run.retried() == {"fail": 2}


def it_is_marked_failed_before_its_teardown(walk):
    run = walk("teardown").sleeping().mark("failed")
    assert run.results() == {Result.MARKED_FAILED}
    assert run.api.run(run.ref).state == "success"
    assert run.result(cancel=CancelStage.TAKEN) is run.result(cancel=CancelStage.SENT) is Result.CANCELLED
    assert run.retried() == {"setup": 2, "sleep": 2, "last": 1, "teardown": 2}


def it_is_marked_a_success_while_a_task_sleeps(walk):
    assert walk("sleeps").sleeping().mark("success").results() == {Result.MARKED_SUCCESS}


def it_is_marked_failed_in_bulk(walk):
    run = walk("sleeps").sleeping()
    if run.airflow.version >= (3, 4):
        entity = {"dag_id": run.ref.dag_id, "dag_run_id": run.ref.run_id, "state": "failed"}
        run.airflow.api("PATCH", "/dags/~/dagRuns", {"actions": [{"action": "update", "entities": [entity]}]})
    else:
        run.mark("failed")
    assert run.results() == {Result.MARKED_FAILED}
    assert run.retried() == {"first": 1, "sleep": 2, "last": 1}


def it_is_cancelled_in_the_queue_with_a_teardown_to_come(walk):
    run = walk("parked")
    run.op.cancel(run.ref)
    assert run.api.run(run.ref).state == "failed"
    assert run.result(run.op, CancelStage.SENT) is Result.CANCELLED
    run.api.set_paused(run.ref.dag_id, False)
    assert run.retried() == {"setup": 1, "work": 1, "teardown": 1}


WALKS = [
    it_times_out_while_a_task_sleeps_and_a_sensor_waits,
    it_times_out_with_a_mapped_task_half_done,
    fail_fast_skips_the_last_tasks,
    it_is_marked_failed_after_branches_have_chosen,
    it_is_marked_failed_before_its_teardown,
    it_is_marked_failed_in_bulk,
    it_is_marked_failed_while_a_task_awaits_its_retry,
    it_is_marked_a_success_while_a_task_sleeps,
    it_is_cancelled_in_the_queue_with_a_teardown_to_come,
    one_copy_of_a_mapped_group_fails,
    the_last_task_hides_a_failure,
    a_soft_fail_sensor_skips_everything,
    there_is_nothing_to_map,
]


@pytest.fixture(scope="module")
def dags(airflow):
    ending_dags.load(airflow, PREFIX)
    airflow.set_paused(f"{PREFIX}_parked", True)
    yield
    airflow.remove_dags(PREFIX)


@pytest.fixture(scope="module")
def walks(airflow, api, dags):
    """Side by side, as most of their time is waiting."""
    with ThreadPoolExecutor(5) as pool:
        yield {walk: pool.submit(walk, lambda name: Walk(airflow, api, name)) for walk in WALKS}


@pytest.mark.parametrize("walk", WALKS, ids=lambda walk: walk.__name__)
def test_the_result_and_the_retry_when(airflow, walks, walk):
    walks[walk].result()


def test_a_backfills_run_that_airflow_would_never_start_is_not_retried(airflow, api, dags):
    dag_id = f"{PREFIX}_daily"
    if airflow.version < (3,):
        ref = start(api, dag_id)
        api.cancel(ref)
        # Only Airflow's command line makes such runs.
        airflow.sql("UPDATE dag_run SET run_type = 'backfill' WHERE run_id = :run", run=ref.run_id)
        reason = "airflow dags backfill"
    else:
        dates = {"from_date": "2024-01-02T00:00:00Z", "to_date": "2024-01-03T00:00:00Z"}
        body = {"dag_id": dag_id, "dag_run_conf": {}, "reprocess_behavior": "failed", **dates}
        airflow.api("PUT", f"/backfills/{airflow.api('POST', '/backfills', body)['id']}/cancel")
        latest = api.latest_runs(dag_id, 2)
        assert [classify(run, None).result for run in latest] == [Result.CANCELLED] * 2
        ref, reason = latest[0].ref, "Its backfill was cancelled"
    with pytest.raises(Conflict, match=reason):
        api.retry(api.run(ref))
    assert api.run(ref).state == "failed"


def test_a_run_of_a_versioned_bundle_moves_to_the_latest_code(airflow, api, dags):
    if airflow.version < (3, 1):
        pytest.skip("Needs Airflow 3.1 or later.")
    ref = start(api, f"{PREFIX}_daily")
    api.cancel(ref)
    assert api.retry(api.run(ref)).code is CodeVersion.UNVERSIONED
    api.cancel(ref)
    # The tests' bundle is a folder, which has no versions of its own.
    airflow.sql("UPDATE dag_run SET bundle_version = 'old' WHERE run_id = :run", run=ref.run_id)
    airflow.sql("UPDATE dag SET bundle_version = 'new' WHERE dag_id = :dag", dag=ref.dag_id)
    assert api.code_version(ref.dag_id) is CodeVersion.LATEST
    assert api.retry(api.run(ref)).code is CodeVersion.LATEST
    assert airflow.api("GET", run_path(ref.dag_id, ref.run_id))["bundle_version"] == "new"
    airflow.sql("UPDATE dag SET bundle_version = NULL WHERE dag_id = :dag", dag=ref.dag_id)
