"""Task groups on real servers, in DAGs whose task IDs mislead."""

import pytest

from bot.kernel.model.task_plans import Verb
from tests.support.adapter import adapter_for, start, tasks_of, wait_ended

pytestmark = pytest.mark.every_release
SOURCE = """
from airflow import DAG
from airflow.decorators import task, task_group
from airflow.operators.empty import EmptyOperator
from airflow.utils.task_group import TaskGroup


@task
def load(number):
    if number:
        raise ValueError("only the first copy works")


@task
def check(number):
    pass


with DAG("groups_unprefixed", schedule=None):

    @task_group(prefix_group_id=False)
    def region(number):
        load(number) >> check(number)

    region.expand(number=[0, 1])
    EmptyOperator(task_id="region.report")

with DAG("groups_nested", schedule=None), TaskGroup("outer"):

    @task_group
    def first(number):
        load(number)

    @task_group
    def second(number):
        check(number)

    first.expand(number=[0, 1]) >> second.expand(number=[0, 1])
"""


@pytest.fixture(scope="module")
def api(airflow):
    airflow.add_dags("groups", SOURCE)
    yield adapter_for(airflow)
    airflow.remove_dags("groups")


def test_airflow_3_shows_groups_and_airflow_2_does_not(airflow, api):
    graph = [
        task for name in ("unprefixed", "nested") for task in api.graph(f"groups_{name}", with_groups=True)
    ]
    expected = {
        "load": (("region",), "region"),
        "check": (("region",), "region"),
        "region.report": ((), ""),
        "outer.first.load": (("outer", "outer.first"), "outer.first"),
        "outer.second.check": (("outer", "outer.second"), "outer.second"),
    }
    found = {task.task_id: (task.groups, task.mapped_group) for task in graph}
    assert found == (expected if airflow.version >= (3,) else dict.fromkeys(expected, (None, "")))


def test_a_preview_lists_the_copies_that_really_wait_for_the_failed_one(api):
    refs = start(api, "groups_unprefixed"), start(api, "groups_nested")

    def skipped_with(ref, label):
        run = wait_ended(api, ref)
        tasks = tasks_of(api, ref)
        plan = api.task_changes.preview(run, Verb.SKIP, [tasks[label]], list(tasks.values()), [])
        blocked = {label for label, task in tasks.items() if task.state == "upstream_failed"}
        assert {task.label for task in plan.will_skip} == blocked
        return blocked

    assert skipped_with(refs[0], "load[1]") == {"check[1]"}
    assert {label.partition("[")[0] for label in skipped_with(refs[1], "outer.first.load[1]")} == {
        "outer.second.check"
    }
