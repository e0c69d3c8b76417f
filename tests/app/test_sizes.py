"""However large Airflow's DAGs are, every acknowledgement fits a frame."""

import json

import pytest

from tests.support.bot import run_id_on
from tests.support.memory_airflow import Dag
from tests.support.proxy import Answer


def menu(name):
    choices = [f"{name} número {number:03} " + "é" * 40 for number in range(100)]
    return {"default": choices[0], "enum": choices}


MENUS = {"first": menu("first"), "second": menu("second"), "api_token": {"default": "", "type": "string"}}
DAGS = [Dag("sizes_menus", params=MENUS, paused=True)]


def add_described_copies(exchange):
    page = json.loads(exchange.answer.body)
    described = page["dags"][0] | {"description": "Загружает вчерашние продажи в хранилище. " * 4}
    page["dags"] += [described | {"dag_id": f"a_copy_{number}_{'x' * 60}"} for number in range(5000)]
    return Answer.json(200, page)


def test_5000_described_dags_can_be_searched_and_listed(start_in_process, memory_airflow, jane):
    memory_airflow.proxy.after(add_described_copies, r"GET /api/v2/dags\?order_by=dag_id")
    assert start_in_process().sql("SELECT count(*) FROM dags")[0][0] > 5000
    picker = jane.command("/trigger").modal()
    assert len(picker.options("DAG")) > 20
    assert picker.options("DAG", "a_copy_4321_")[0].startswith("a_copy_4321_")
    assert "a_copy_" in jane.command("/dag-status a_copy_*").text


def test_a_warning_on_a_large_form_loses_nothing_typed(start_in_process, memory_airflow, slack, jane):
    start_in_process()
    form = jane.command("/trigger sizes_menus").modal("second")
    form.choose("first", "first número 042").fill("api_token", "typed-once")
    chosen = {"first": form.value("first"), "second": form.value("second"), "api_token": "typed-once"}
    twin = memory_airflow.trigger("sizes_menus", chosen)
    assert not form.submit().closed
    form.wait_text(twin)
    assert form.submit().closed
    run_id = run_id_on(slack.wait_message(containing="Queued"))
    assert memory_airflow.api("GET", f"/dags/sizes_menus/dagRuns/{run_id}")["conf"].items() >= chosen.items()


@pytest.mark.slow
def test_a_form_of_2000_fields_can_be_filled_in_to_its_end(start_in_process, memory_airflow, slack, jane):
    about = {"type": "integer", "description": "What this field is for. " * 12}
    wide = {f"f{number:04}": {"default": number, **about} for number in range(2000)}
    memory_airflow.declare("sizes_wide", Dag("sizes_wide", params=wide, paused=True))
    start_in_process()
    form = jane.command("/trigger sizes_wide").modal("f0000").fill("f0001", "-1")
    while form.submit_label == "Next":
        # A person takes longer over a page than Slack's budget for views needs.
        slack.clock.advance(1)
        if "f1999" in form.labels:
            form.fill("f1999", "-2")
        assert form.submit().acked
        slack.wait(lambda: form.labels, "the next page")
    assert form.submit().closed
    run_id = run_id_on(slack.wait_message(containing="Queued"))
    conf = memory_airflow.api("GET", f"/dags/sizes_wide/dagRuns/{run_id}")["conf"]
    assert (conf["f0001"], conf["f1999"]) == (-1, -2)
