"""A write reaches no other DAG, mapped copy or loop pass than those that its preview listed."""

import pytest

from bot.airflow.errors import Conflict
from bot.kernel.model.task_plans import NotApplicable, Verb
from tests.support.adapter import start, states_of, tasks_of, wait_ended, wait_task
from tests.support.snapshots import differences, snapshot

SOURCE = """
from datetime import datetime, timedelta
from pathlib import Path

from airflow import DAG, __version__
from airflow.decorators import task, task_group
from airflow.sensors.external_task import ExternalTaskMarker


def fail_once(ti=None):
    seen = Path("FOLDER", f"{ti.run_id}{ti.task_id}")
    if not seen.exists():
        seen.touch()
        raise ValueError("first try")


def dag(name):
    return DAG(name, schedule=None, start_date=datetime(2024, 1, 1))


with dag("reach_parent"):
    marker = ExternalTaskMarker(task_id="tell", external_dag_id="reach_child", external_task_id="use")
    task(task_id="load")(fail_once)() >> marker

with dag("reach_child"):
    task(task_id="use")(fail_once)()

with dag("reach_copies"):

    @task.sensor(mode="reschedule", poke_interval=600)
    def part(n):
        return n == 0

    part.expand(n=[0, 1]) >> task(task_id="merge")(lambda: None)()

with dag("reach_setup"):
    make, drop = (task(task_id=name)(lambda: None)() for name in ("make", "drop"))
    fetch = task(task_id="fetch", retries=1, retry_delay=timedelta(hours=1))(fail_once)()
    make >> fetch >> drop.as_teardown(setups=make)

if tuple(map(int, __version__.split(".")[:2])) >= (3, 4):
    with dag("reach_loop"):

        @task_group
        def refine():
            @task
            def step(*, loop, ti=None):
                if loop.index == 2:
                    fail_once(ti)

            step()

        refine.loop(max_iterations=2) >> task(task_id="after")(lambda: None)()
"""


@pytest.fixture(scope="module")
def dags(airflow, tmp_path_factory):
    yield airflow.add_dags("reach", SOURCE.replace("FOLDER", str(tmp_path_factory.mktemp("reach"))))
    airflow.remove_dags("reach")


def preview(api, ref, verb, label):
    tasks = api.tasks([ref])[ref]
    return api.task_changes.preview(api.run(ref), verb, [tasks_of(api, ref)[label]], tasks, []), tasks


def changed_by(airflow, dags, ref, write):
    """The labels of this run's tasks that the write changed. The DAG is paused, so nothing else moves."""
    airflow.set_paused(ref.dag_id, True)
    before = snapshot(airflow, dags)
    write()
    changed = differences(before, snapshot(airflow, dags)) - {f"{ref.dag_id} {ref.run_id}"}
    airflow.set_paused(ref.dag_id, False)
    return {name.removeprefix(f"{ref.dag_id} {ref.run_id} ") for name in changed}


def act(api, ref, verb, label):
    plan, tasks = preview(api, ref, verb, label)
    api.task_changes.carry_out(api.run(ref), plan, tasks)
    return {task.label for task in (plan.task, *plan.cleared)}


def test_a_marker_leads_no_write_into_its_other_dag(airflow, api, dags):
    ref = start(api, "reach_parent")
    child = api.trigger(
        ref._replace(dag_id="reach_child", run_id="child"), {}, "", api.run(ref).logical_date, False
    )
    assert wait_ended(api, ref).state == wait_ended(api, child.ref).state == "failed"
    if airflow.version[:2] == (3, 0):
        before = snapshot(airflow, dags)
        for write in (
            lambda: act(api, ref, Verb.MARK_SUCCESS, "load"),
            lambda: api.rerun(ref),
            lambda: api.retry(api.run(ref)),
        ):
            with pytest.raises(Conflict, match="another DAG's run"):
                write()
        assert not differences(before, snapshot(airflow, dags))
        api.retry(api.run(child.ref))
        assert wait_ended(api, child.ref).state == "success"
        assert changed_by(airflow, dags, ref, lambda: api.retry(api.run(ref))) == {"load", "tell"}
        assert wait_ended(api, ref).state == "success"
        return
    assert changed_by(airflow, dags, ref, lambda: act(api, ref, Verb.MARK_SUCCESS, "load")) == {
        "load",
        "tell",
    }
    if api.run(ref).state == "failed":
        api.task_changes.queue(ref)
    assert wait_ended(api, ref).state == "success"
    assert changed_by(airflow, dags, ref, lambda: api.rerun(ref)) == {"load", "tell"}
    assert wait_ended(api, ref).state == "success"


def test_a_cancel_keeps_the_finished_copies_of_a_running_task(airflow, api, dags):
    ref = start(api, "reach_copies")
    wait_task(api, ref, "part[0]", "success")
    wait_task(api, ref, "part[1]", "up_for_reschedule")
    assert changed_by(airflow, dags, ref, lambda: api.cancel(ref)) == {"part[1]", "merge"}
    assert api.run(ref).state == "failed"
    assert states_of(api, ref) == {"part[0]": "success", "part[1]": "failed", "merge": "skipped"}
    assert changed_by(airflow, dags, ref, lambda: api.retry(api.run(ref))) == {"part[1]", "merge"}
    wait_task(api, ref, "part[1]", "up_for_reschedule")


def test_a_setup_is_cleared_only_where_the_preview_lists_it(airflow, api, dags):
    ref, listed = start(api, "reach_setup"), set()
    wait_task(api, ref, "fetch", "up_for_retry")
    changed = changed_by(airflow, dags, ref, lambda: listed.update(act(api, ref, Verb.RETRY_NOW, "fetch")))
    # The teardown has not started, so a clear takes nothing from it.
    assert changed - {"drop"} == listed
    assert wait_ended(api, ref).state == "success"


@pytest.mark.parametrize("how", ["retry", Verb.RETRY_NOW, Verb.MARK_SUCCESS])
@pytest.mark.slow
def test_only_the_failed_pass_of_a_loop_is_changed(airflow, api, dags, how):
    if "reach_loop" not in dags:
        pytest.skip("Needs Airflow 3.4 or later.")
    ref, failed = start(api, "reach_loop"), "refine.step (pass 2)"
    assert wait_ended(api, ref).state == "failed"
    blocked = {label for label, state in states_of(api, ref).items() if state == "upstream_failed"}
    with pytest.raises(NotApplicable, match="has not failed"):
        preview(api, ref, Verb.RETRY_NOW, "refine.step (pass 1)")

    def write():
        if how == "retry":
            api.retry(api.run(ref))
        else:
            assert act(api, ref, how, failed) == {failed, *blocked}
            api.task_changes.set_note(ref, tasks_of(api, ref)[failed], "Checked")

    assert changed_by(airflow, dags, ref, write) == {failed, *blocked}
    assert wait_ended(api, ref).state == "success"
    assert set(states_of(api, ref).values()) == {"success"}
