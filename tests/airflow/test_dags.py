"""What the contract tests leave out of DAGs, Variables and the server's own state."""

from datetime import UTC, datetime, timedelta

import pytest

from bot.airflow.errors import Forbidden, NotFound
from bot.kernel.facts import known
from tests.support.adapter import adapter_for, start
from tests.support.airflow_client import wait_for

MANY = """
from airflow import DAG
for number in range(105):
    globals()[f"dag_{number}"] = DAG(f"adapter_many_{number:03}", schedule=None)
"""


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
        assert known(api.full_pools()) & {"adapter_none", "adapter_some", "adapter_endless"} == {
            "adapter_none"
        }
    finally:
        airflow.sql("DELETE FROM slot_pool WHERE pool = 'adapter_endless'")


def test_a_missing_permission_is_told_apart_from_a_failed_sign_in(airflow):
    viewer = adapter_for(airflow, "viewer")
    with pytest.raises(Forbidden):
        start(viewer, "adapter_paused")
    assert viewer.dag("adapter_paused").is_paused
