"""DAGs, schedules, lists of runs, and the server's own state."""

import uuid
from datetime import UTC, datetime, timedelta

import pytest

from bot.airflow.errors import NotFound
from bot.kernel.model.runs import CodeVersion
from tests.support import runs
from tests.support.adapter import new_ref, start, wait_ended
from tests.support.airflow_client import wait_for
from tests.support.memory_airflow import Dag, Task

DESCRIBED, LISTED, DAILY = "contract_described", "contract_listed", "contract_daily"
# Half a day away, so that no run falls due during a test.
HOUR = (datetime.now(UTC).hour + 12) % 24
DAGS = [
    Dag(
        DESCRIBED,
        Task("start"),
        Task("load", after=["start"], rule="all_done"),
        schedule="30 6 * * *",
        params={"region": {"default": "APAC", "enum": ["APAC", "EMEA"], "description": "Where"}},
        description="Sales of the day, by région",
        tags=["sales", "daily"],
        owner="finance",
        max_active_runs=2,
        paused=True,
    ),
    Dag(LISTED, *(Task(f"task_{number:02}") for number in range(30)), paused=True),
    Dag(DAILY, schedule=f"0 {HOUR} * * *", paused=True),
]


def test_the_version_the_clock_and_a_living_scheduler(airflow, api):
    assert api.version() == airflow.version
    assert api.now() <= datetime.now(UTC) < api.now() + timedelta(minutes=1)
    assert wait_for(api.scheduler_is_alive, "a heartbeat") is True
    assert "default_pool" not in api.full_pools().value


def test_a_dag_reads_the_same_in_the_list_alone_and_in_its_details(api):
    dag = api.dag(DESCRIBED)
    assert (dag.description, dag.is_paused, dag.max_active_runs) == ("Sales of the day, by région", True, 2)
    assert (dag.tags, dag.owners, dag.schedule) == (("daily", "sales"), ("finance",), "At 06:30")
    assert (dag.next_run_at.hour, dag.next_run_at.minute) == (6, 30)
    assert dag.next_logical_date <= dag.next_run_at
    assert dag.file.endswith("contract_test_server.py")
    assert dag in api.dags()
    assert api.dag_count() >= len(DAGS)
    assert api.details(DESCRIBED).dag == dag
    assert api.dag(LISTED).schedule == ""


def test_the_paused_dags_can_be_listed_alone(airflow, api):
    name = "contract_unpaused"
    airflow.declare(name, Dag(name))
    try:
        paused = api.dags(only_paused=True)
        assert not api.dag(name).is_paused
    finally:
        airflow.remove_dags(name)
    assert api.dag(DESCRIBED) in paused
    assert name not in [dag.dag_id for dag in paused]
    assert all(dag.is_paused for dag in paused)


def test_details_hold_params_dates_and_the_way_to_the_source(api):
    details = api.details(DESCRIBED)
    [region] = details.params
    assert (region.name, region.default, region.description) == ("region", "APAC", "Where")
    assert region.json_schema == {"enum": ["APAC", "EMEA"]}
    assert (details.start_date, details.catchup) == (datetime(2024, 1, 1, tzinfo=UTC), False)
    assert "by région" in api.source(details.source_key)
    assert api.code_version(DESCRIBED) is CodeVersion.UNVERSIONED


def test_the_graph_has_edges_and_trigger_rules(airflow, api):
    groups = {task.groups for task in api.graph(DESCRIBED, with_groups=True)}
    assert groups == {() if airflow.version >= (3,) else None}
    graph = {task.task_id: (task.downstream, task.trigger_rule) for task in api.graph(DESCRIBED)}
    assert graph == {"start": (("load",), "all_success"), "load": ((), "all_done")}


def test_a_plain_dag_has_no_assets_and_no_backfills(api):
    assert api.dependencies.condition(DESCRIBED).value is None
    assert api.dependencies.consumers(DESCRIBED).value == []
    assert api.backfills.latest(DESCRIBED) == []


@pytest.mark.parametrize("name", ["no_such_dag", "~", "..", "", "a/b", "a?b=c", "a#b", "é", "a%2Fb", "a\nb"])
def test_a_typed_name_never_reaches_another_endpoint(api, name):
    for call in (api.dag, api.details, api.graph, lambda name: api.set_paused(name, True)):
        with pytest.raises(NotFound):
            call(name)
    with pytest.raises(NotFound):
        api.run(new_ref(LISTED)._replace(run_id=name))


@pytest.mark.parametrize(
    ("key", "value"),
    [("adapter_lines", "ost\nsüd\n"), ("adapter list", '["a", "b"]'), ("adapter_empty", "")],
)
def test_a_variable_is_read_as_it_was_set(airflow, api, key, value):
    airflow.set_variable(key, value)
    assert api.variable(key) == value


@pytest.mark.parametrize("key", ["adapter_missing", "adapter/missing", "", ".."])
def test_a_missing_variable_is_none(api, key):
    assert api.variable(key) is None


def test_a_dag_whose_file_stops_importing_stays_listed_with_the_error_until_the_file_goes(airflow, api):
    name = "contract_fragile"
    airflow.declare(name, Dag(name))
    try:
        airflow.declare(name, import_error="no_such_module")
        [dag] = [dag for dag in api.dags() if dag.dag_id == name]
        [failure] = [failure for failure in api.import_failures() if failure.file == dag.file]
        assert dag.has_import_errors
        assert api.dag(name).has_import_errors
        assert "ImportError: no_such_module" in failure.traceback
    finally:
        airflow.remove_dags(name)
    assert name not in [dag.dag_id for dag in api.dags()]
    with pytest.raises(NotFound):
        api.dag(name)


def test_unpausing_starts_the_latest_scheduled_run_and_the_audit_log_has_each_change(api):
    since = api.now()
    try:
        assert not api.set_paused(DAILY, False).is_paused
        [run] = wait_for(lambda: api.latest_runs(DAILY, 5), "a scheduled run")
        assert wait_ended(api, run.ref).state == "success"
        assert (run.run_type, run.due_at.hour, run.due_at.minute) == ("scheduled", HOUR, 0)
        assert timedelta(0) < since - run.due_at < timedelta(days=1)
        wait_for(lambda: api.dag(DAILY).next_run_at == run.due_at + timedelta(days=1), "the next run's time")
    finally:
        paused = api.set_paused(DAILY, True)
    assert paused.is_paused
    assert paused == api.dag(DAILY)
    if api.version()[:2] == (3, 0):
        # Its audit log does not tell a pause from an unpause.
        return
    changes = api.history.pause_changes(since, DAILY).value
    assert [(change.is_paused, change.by) for change in changes] == [(False, "admin"), (True, "admin")]
    assert api.history.last_pause_change(DAILY).value == changes[-1]
    assert api.history.pause_changes(changes[-1].at + timedelta(seconds=1), DAILY).value == []
    assert api.history.shows_bulk_changes()


def test_runs_are_listed_by_creation_date_state_and_last_change(airflow, api):
    since, day = api.now(), timedelta(days=1)
    date = datetime(2025, 1, 9, tzinfo=UTC) + timedelta(microseconds=uuid.uuid4().int % 10**6)
    refs = [api.trigger(new_ref(LISTED), {}, "", date - days * day, False).ref for days in range(4)]
    runs.mark(airflow, LISTED, refs[0].run_id, "failed")
    runs.mark(airflow, LISTED, refs[1].run_id, "success")

    def own(found):
        return [run.ref for run in found if run.ref in refs]

    assert own(api.latest_runs(LISTED, 3)) == refs[:0:-1]
    assert own(api.active_runs()) == own(api.active_runs(LISTED)) == refs[2:]
    assert own(api.ended_since(since)) == refs[:2]
    assert own(api.ended_since(since, failed_only=True)) == refs[:1]
    assert own(api.ended_since(since + day)) == []
    assert own(api.history.last_successes(LISTED, 5)) == [refs[1]]
    assert api.dependencies.run_for(LISTED, date - day).ref == refs[1]
    assert [run.run_id for run in api.backfills.runs_before(LISTED, date, 1)] == [refs[1].run_id]
    assert [run.run_id for run in api.backfills.runs_between(LISTED, date - day, date).value] == [
        refs[1].run_id
    ]

    failed = api.run(refs[0])
    assert (failed.started_at, bool(failed.ended_at)) == (None, True)
    runs.mark(airflow, LISTED, refs[0].run_id, "success")
    assert (api.run(refs[0]).state, api.run(refs[0]).ended_at) == ("success", failed.ended_at)
    runs.delete(airflow, LISTED, refs[0].run_id)
    with pytest.raises(NotFound):
        api.run(refs[0])
    assert api.tasks(refs[:1]) == {refs[0]: []}


def test_the_tasks_of_several_runs_span_pages_and_can_be_filtered(airflow, api):
    refs = [start(api, LISTED) for _ in range(4)]
    runs.mark(airflow, LISTED, refs[0].run_id, "failed")
    names = [f"task_{number:02}" for number in range(30)]
    assert [[task.task_id for task in tasks] for tasks in api.tasks(refs).values()] == [names] * 4
    assert [len(tasks) for tasks in api.tasks(refs, ["skipped"]).values()] == [30, 0, 0, 0]
