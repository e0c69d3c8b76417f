"""Lists of runs and tasks that span pages, and change while they are read."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from bot.kernel.model.runs import RunRef
from tests.support.adapter import marked_as, new_ref, start, wait_ended
from tests.support.airflow_client import run_path

DAG = "adapter_feed"
RUN_IDS = [f"ended_{number:03}" for number in range(230)]


def delete_runs(airflow):
    airflow.sql("DELETE FROM dag_run WHERE dag_id = :dag", dag=DAG)


@pytest.fixture
def instant(airflow):
    """Gives the DAG 230 runs that ended at one instant; every tenth of them failed."""
    delete_runs(airflow)
    now = datetime.now(UTC)
    is_v2 = airflow.version < (3,)
    own_columns = "execution_date, external_trigger" if is_v2 else "logical_date, run_after"
    values, rows = {"dag": DAG, "now": now}, []
    for number, run_id in enumerate(RUN_IDS):
        values[f"date{number}"] = now - timedelta(hours=number + 1)
        state = "success" if number % 10 else "failed"
        own_values = f":date{number}, " + ("true" if is_v2 else f":date{number}")
        rows.append(f"(:dag, '{run_id}', 'manual', '{state}', :now, :now, :now, {own_values})")
    columns = f"dag_id, run_id, run_type, state, start_date, end_date, updated_at, {own_columns}"
    airflow.sql(f"INSERT INTO dag_run ({columns}) VALUES {', '.join(rows)}", **values)
    yield now
    delete_runs(airflow)


def own(runs):
    return sorted(run.ref.run_id for run in runs if run.ref.dag_id == DAG)


def test_more_than_two_pages_of_runs_that_ended_at_one_instant(api, instant):
    assert own(api.ended_since(instant)) == RUN_IDS
    assert own(api.ended_since(instant, failed_only=True)) == RUN_IDS[::10]
    assert own(api.ended_since(instant + timedelta(seconds=1))) == []


@pytest.mark.parametrize("cleared", [1, 60])
def test_runs_cleared_between_pages_lose_no_other(airflow, proxy, proxied, instant, cleared):
    def clear(_):
        airflow.sql(
            "UPDATE dag_run SET state = 'queued', end_date = NULL WHERE dag_id = :dag AND run_id < :kept",
            dag=DAG,
            kept=RUN_IDS[cleared],
        )

    hook = proxy.after(clear, "updated_at_gte", times=1)
    found = own(proxied.ended_since(instant))
    assert hook.hits == 1
    assert set(found) >= set(RUN_IDS[cleared:])
    assert len(found) == len(set(found))


def test_active_runs_span_pages(airflow, api, instant, monkeypatch):
    monkeypatch.setattr("bot.airflow.endpoints.RUN_BATCH_SIZE", 100)
    airflow.sql("UPDATE dag_run SET state = 'queued' WHERE dag_id = :dag AND state = 'success'", dag=DAG)
    queued = sorted(set(RUN_IDS) - set(RUN_IDS[::10]))
    assert own(api.active_runs(DAG)) == own(api.active_runs()) == queued


@pytest.mark.parametrize(("limit", "count"), [(3, 3), (150, 150), (999, 230)])
def test_latest_runs_are_the_last_created_whatever_their_dates(api, instant, limit, count):
    assert [run.ref.run_id for run in api.latest_runs(DAG, limit)] == RUN_IDS[::-1][:count]


def test_hundreds_of_runs_take_one_request(airflow, proxy, proxied, instant):
    assert len(proxied.backfills.runs_between(DAG, instant - timedelta(days=10), instant).value) == len(
        RUN_IDS
    )
    airflow.sql("UPDATE dag_run SET state = 'queued' WHERE dag_id = :dag", dag=DAG)
    assert own(proxied.active_runs()) == RUN_IDS
    assert len(proxy.requests("/dagRuns")) == 2


def test_lists_that_are_asked_for_together_each_keep_their_order(api, instant):
    with ThreadPoolExecutor(6) as pool:
        pairs = [
            (pool.submit(api.latest_runs, DAG, 3), pool.submit(api.backfills.runs_before, DAG, instant, 3))
            for _ in range(15)
        ]
    for by_creation, by_date in pairs:
        assert [run.ref.run_id for run in by_creation.result()] == RUN_IDS[:-4:-1]
        assert [run.run_id for run in by_date.result()] == RUN_IDS[:3]


def test_a_run_marked_long_after_it_ended_is_in_the_feed_again(airflow, api):
    ref = start(api, "adapter_quick")
    ended = wait_ended(api, ref)
    assert not marked_as(api, ended)
    earlier = datetime.now(UTC) - timedelta(hours=1)
    airflow.sql(
        "UPDATE dag_run SET end_date = :then, updated_at = :then WHERE run_id = :run",
        then=earlier,
        run=ref.run_id,
    )
    since = api.now()
    assert ref not in [run.ref for run in api.ended_since(since)]

    airflow.api("PATCH", run_path(ref.dag_id, ref.run_id), {"state": "failed"})
    [marked] = [run for run in api.ended_since(since) if run.ref == ref]
    assert marked.state == "failed"
    assert marked_as(api, marked)


def test_the_tasks_of_many_runs_take_one_request_and_stay_with_their_runs(airflow, proxy, proxied):
    mine = [start(proxied, DAG) for _ in range(3)]
    # The batch's filter also matches this run, which has the ID of one run and the DAG of another.
    proxied.trigger(mine[0]._replace(dag_id="adapter_described"), {}, "", None, False)
    other, deleted = start(proxied, "adapter_described"), new_ref(DAG)
    try:
        found = proxied.tasks([*mine, other, deleted])
        assert len(proxy.requests("taskInstances")) == 1
        assert {ref: [task.task_id for task in tasks] for ref, tasks in found.items()} == {
            **{ref: ["only"] for ref in mine},
            other: ["load.orders", "load.refunds", "start"],
            deleted: [],
        }
        assert proxied.tasks([*mine, other], ["none"])[other] == found[other]
        assert proxied.tasks([*mine, other], ["failed", "running"])[other] == []
        gone = RunRef("default", "adapter_no_such_dag", "run")
        assert proxied.tasks([deleted, gone]) == {deleted: [], gone: []}
    finally:
        airflow.sql("DELETE FROM dag_run WHERE dag_id IN (:dag, 'adapter_described')", dag=DAG)


def test_a_run_with_more_than_a_page_of_tasks(airflow, api):
    refs = [start(api, "adapter_wide") for _ in range(4)]
    try:
        names = [f"task_{number:03}" for number in range(120)]
        for asked in (refs[:1], refs):
            found = api.tasks(asked)
            assert [[task.task_id for task in found[ref]] for ref in asked] == [names] * len(asked)
    finally:
        airflow.sql("DELETE FROM dag_run WHERE dag_id = 'adapter_wide'")
