"""DAGs, Variables and the server's own state."""

from datetime import UTC, datetime, timedelta

import pytest

from bot.airflow.errors import Forbidden, NotFound
from bot.core.model.runs import RunRef
from tests.support.adapter import adapter_for, start
from tests.support.airflow_client import wait_for

MANY = """
from airflow import DAG
for number in range(105):
    globals()[f"dag_{number}"] = DAG(f"adapter_many_{number:03}", schedule=None)
"""
FRAGILE = "from airflow import DAG\ndag = DAG('adapter_fragile', schedule=None)\n"


def test_the_version_and_a_living_scheduler(airflow, api):
    assert api.version() == airflow.version
    assert wait_for(api.scheduler_is_alive, "a heartbeat") is True


def test_a_dag_reads_the_same_in_the_list_alone_and_in_its_details(api):
    dag = api.dag("adapter_described")
    assert (dag.description, dag.is_paused, dag.max_active_runs) == ("Sales of the day, by région", True, 2)
    assert (dag.tags, dag.owners, dag.schedule) == (("daily", "sales"), ("finance",), "At 06:30")
    assert (dag.next_run_at.hour, dag.next_run_at.minute) == (6, 30)
    assert dag.next_logical_date <= dag.next_run_at
    assert dag.file.endswith("adapter_dags.py")
    assert dag in api.dags()
    assert api.details("adapter_described").dag == dag
    assert api.dag("adapter_quick").schedule == ""


def test_details_hold_params_dates_and_the_way_to_the_source(api):
    details = api.details("adapter_described")
    params = {param.name: param for param in details.params}
    assert (params["region"].default, params["region"].description) == ("APAC", "Where")
    assert params["region"].json_schema == {"enum": ["APAC", "EMEA"]}
    assert params["limit"].default == 10
    assert (details.start_date, details.run_timeout) == (datetime(2024, 1, 1, tzinfo=UTC), timedelta(hours=2))
    assert api.likely_source_key(details.dag.dag_id) == details.source_key
    assert "by région" in api.source(details.source_key)


def test_the_graph_names_tasks_with_their_groups(api):
    assert {task.task_id: task.downstream for task in api.graph("adapter_described")} == {
        "start": ("load.orders", "load.refunds"),
        "load.orders": (),
        "load.refunds": (),
    }


def test_the_list_spans_pages_and_leaves_out_a_dag_whose_file_is_gone(airflow, api):
    def listed():
        return sorted(dag.dag_id for dag in api.dags() if dag.dag_id.startswith("adapter_many_"))

    added = airflow.add_dags("adapter_many", MANY)
    try:
        assert len(added) == 105
        assert listed() == added
    finally:
        (airflow.dags_folder / "added" / "adapter_many.py").unlink()
    wait_for(lambda: not listed(), "the DAGs to leave the list")
    with pytest.raises(NotFound):
        api.details(added[0])


def test_a_dag_whose_file_stops_importing_stays_listed_with_the_error(airflow, api):
    airflow.add_dags("adapter_fragile", FRAGILE)
    try:
        paused = api.set_paused("adapter_fragile", True)
        assert paused.is_paused
        assert paused == api.dag("adapter_fragile")
        api.set_paused("adapter_fragile", False)
        assert not api.dag("adapter_fragile").is_paused

        airflow.add_dags("adapter_fragile", FRAGILE + "import no_such_module\n", broken=True)
        [dag] = [dag for dag in api.dags() if dag.dag_id == "adapter_fragile"]
        [failure] = [failure for failure in api.import_failures() if failure.file == dag.file]
        assert dag.has_import_errors
        assert api.dag("adapter_fragile").has_import_errors
        assert "no_such_module" in failure.traceback
    finally:
        airflow.remove_dags("adapter_fragile")


@pytest.mark.parametrize("name", ["no_such_dag", "~", "..", "", "a/b", "a?b=c", "a#b", "é", "a%2Fb", "a\nb"])
def test_a_typed_name_never_reaches_another_endpoint(api, name):
    for call in (api.dag, api.details, api.graph, lambda name: api.set_paused(name, True)):
        with pytest.raises(NotFound):
            call(name)
    with pytest.raises(NotFound):
        api.run(RunRef("default", "adapter_quick", name))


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


def test_a_variable_that_airflow_masks_is_never_given_as_asterisks(airflow, api):
    airflow.set_variable("adapter_secret_choices", "hidden-choice")
    if airflow.api("GET", "/variables/adapter_secret_choices")["value"] == "hidden-choice":
        assert api.variable("adapter_secret_choices") == "hidden-choice"
    else:
        with pytest.raises(Forbidden, match="hides the Variable"):
            api.variable("adapter_secret_choices")


def test_only_a_pool_with_no_free_slot_is_full(airflow, api):
    for name, slots in {"adapter_none": 0, "adapter_some": 2, "adapter_endless": -1}.items():
        if not airflow.sql("SELECT 1 FROM slot_pool WHERE pool = :name", name=name):
            airflow.sql(
                "INSERT INTO slot_pool (pool, slots, include_deferred) VALUES (:name, :slots, false)",
                name=name,
                slots=slots,
            )
    try:
        assert api.full_pools() & {"adapter_none", "adapter_some", "adapter_endless"} == {"adapter_none"}
    finally:
        airflow.sql("DELETE FROM slot_pool WHERE pool = 'adapter_endless'")


def test_a_missing_permission_is_told_apart_from_a_failed_sign_in(airflow):
    viewer = adapter_for(airflow, "viewer")
    with pytest.raises(Forbidden):
        start(viewer, "adapter_paused")
    assert viewer.dag("adapter_paused").is_paused
