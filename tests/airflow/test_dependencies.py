"""What a real Airflow shows of sensors, assets and triggered children."""

from datetime import UTC, datetime, timedelta

import pytest

from bot.kernel.facts import Gap
from bot.kernel.model.dags import Producer
from bot.kernel.model.runs import Dependency, RunRef
from bot.kernel.settings.load import DEFAULT_AIRFLOW
from tests.support import chain_dags
from tests.support.adapter import adapter_for, tasks_of

DAY = datetime(2026, 12, 29, tzinfo=UTC)
RUN = "for_2026-12-29"


@pytest.fixture(scope="module")
def dags(airflow):
    with chain_dags.loaded(airflow, chain_dags.CHAIN, chain_dags.SHAPES) as dags:
        for name in ("ingest", "sensors", "parent", "refunder", "grouped"):
            dags.start(name, DAY.date())
        airflow.wait_run(dags.ingest, RUN, "failed")
        yield dags


@pytest.fixture
def api(airflow):
    return adapter_for(airflow)


def test_a_sensor_shows_its_target_and_in_most_modes_its_dates(airflow, dags, api):
    ref, read = RunRef(DEFAULT_AIRFLOW, dags.sensors, RUN), api.dependencies
    states = {"reschedule": "up_for_reschedule", "two_days": "up_for_reschedule", "deferred": "deferred"}
    for task_id, state in (states | {"gives_up": "failed"}).items():
        dags.wait_task("sensors", RUN, task_id, state)
    dags.wait_poked("sensors", RUN, "poke")

    tasks = tasks_of(api, ref)
    days_back = {
        label: [(DAY - date).days for date in read.awaited(ref, one).dates] for label, one in tasks.items()
    }
    deferred = [2] if airflow.version < (3, 3) else []
    assert days_back == {
        "poke": [0],
        "reschedule": [1],
        "deferred": deferred,
        "two_days": [0, 1],
        "gives_up": [0],
    }
    assert tasks["deferred"].dependency == Dependency(dag_id=dags.ingest)
    assert tasks["two_days"].dependency.task_ids == ("copy_customers", "extract")
    assert {task.task_id for at, task in read.waiting_tasks().value if at == ref} == {"poke", *states}
    assert read.run_for(dags.ingest, DAY).ref.run_id == RUN
    assert read.run_for(dags.ingest, DAY - timedelta(seconds=1)) is None
    assert [run.ref.run_id for run in read.runs_for(dags.ingest, DAY - timedelta(7), DAY).value] == [RUN]
    assert read.runs_for(dags.ingest, DAY - timedelta(7), DAY - timedelta(1)).value == []


def test_a_condition_shows_what_has_come_and_who_makes_the_rest(airflow, dags, api):
    airflow.wait_run(dags.refunder, RUN)
    read = api.dependencies

    either = read.condition(dags.either).value
    assert [asset.name for asset in either.assets() if asset.has_arrived] == [dags.customers]
    (choice,) = either.unmet().members
    assert not choice.needs_all
    assert {asset.name: asset.producers for asset in choice.members} == {
        dags.orders: (Producer(dag_id=dags.clean, task_id="publish"),),
        f"s3://{dags.prefix}/feed.csv": (),
    }
    aliased = {asset.name: asset.has_arrived for asset in read.condition(dags.aliased).value.assets()}
    assert aliased == {dags.orders: False, dags.alias: True}
    assert read.condition(dags.clean).value is None
    assert read.consumers(dags.ingest).value == [dags.either, dags.mart]
    assert read.consumers(dags.mart).value == []


def test_parent_and_child_find_each_other(airflow, dags, api):
    parent, read = RunRef(DEFAULT_AIRFLOW, dags.parent, RUN), api.dependencies
    airflow.wait_run(dags.parent, RUN, "failed")
    (child,) = api.latest_runs(dags.child, 5)
    by_hand = child.ref._replace(run_id=airflow.trigger(dags.child))

    assert read.awaited(parent, tasks_of(api, parent)["waits"]).run_ids == (child.ref.run_id,)
    assert (read.parent(child.ref), read.parent(by_hand)) == (parent, None)


def test_a_group_has_the_members_that_airflow_names(airflow, dags, api):
    airflow.wait_run(dags.grouped, RUN)
    members = api.dependencies.group_members(RunRef(DEFAULT_AIRFLOW, dags.grouped, RUN), "load")
    assert members == (("copy",) if airflow.version >= (3, 2) else ())


def test_a_list_that_is_cut_short_is_partial(dags, api, monkeypatch):
    monkeypatch.setattr("bot.airflow.assets.MAX_ASSETS", 1)
    condition = api.dependencies.condition(dags.either)
    assert (condition.found, condition.gap) == (None, Gap.LIMIT)
