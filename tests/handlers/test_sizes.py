"""However large Airflow's DAGs are, every acknowledgement fits a frame."""

import json

import pytest

from tests.support import runs
from tests.support.bot import run_id_on
from tests.support.proxy import Answer

SOURCE = """
from airflow.sdk import DAG, Param, task

def menu(name):
    choices = [f"{name} número {number:03} " + "é" * 40 for number in range(100)]
    return Param(choices[0], enum=choices)

about = "What this field is for. " * 12
wide = {f"f{n:04}": Param(n, type="integer", description=about) for n in range(2000)}
menus = {"first": menu("first"), "second": menu("second"), "api_token": Param("", type="string")}
for name, params in {"sizes_wide": wide, "sizes_menus": menus}.items():
    with DAG(name, schedule=None, params=params):
        task(task_id="wait")(lambda: None)()
"""


def add_described_copies(exchange):
    page = json.loads(exchange.answer.body)
    offset = int(exchange.path.partition("offset=")[2].partition("&")[0])
    if page["dags"] and offset + len(page["dags"]) >= page["total_entries"]:
        described = page["dags"][0] | {"description": "Загружает вчерашние продажи в хранилище. " * 4}
        page["dags"] += [described | {"dag_id": f"a_copy_{number}_{'x' * 60}"} for number in range(5000)]
    return Answer.json(200, page)


@pytest.fixture(scope="module")
def airflow(airflow3):
    airflow3.add_dags("sizes", SOURCE, paused=True)
    yield airflow3
    for dag_id in ("sizes_wide", "sizes_menus"):
        runs.forget(airflow3, dag_id)
    airflow3.remove_dags("sizes")


def test_5000_described_dags_can_be_searched_and_listed(start_bot, airflow, proxy, jane):
    proxy.after(add_described_copies, r"GET /api/v2/dags\?order_by=dag_id")
    assert start_bot(proxy).sql("SELECT count(*) FROM dags")[0][0] > 5000
    picker = jane.command("/trigger").modal()
    assert len(picker.options("DAG")) > 20
    assert picker.options("DAG", "a_copy_4321_")[0].startswith("a_copy_4321_")
    assert "a_copy_" in jane.command("/dag-status a_copy_*").text


def test_a_warning_on_a_large_form_loses_nothing_typed(start_bot, airflow, slack, jane):
    start_bot(airflow)
    form = jane.command("/trigger sizes_menus").modal("second")
    form.choose("first", "first número 042").fill("api_token", "typed-once")
    chosen = {"first": form.value("first"), "second": form.value("second"), "api_token": "typed-once"}
    twin = airflow.trigger("sizes_menus", chosen)
    assert not form.submit().closed
    form.wait_text(twin)
    assert form.submit().closed
    run_id = run_id_on(slack.wait_message(containing="Queued"))
    assert airflow.api("GET", f"/dags/sizes_menus/dagRuns/{run_id}")["conf"].items() >= chosen.items()


@pytest.mark.slow
def test_a_form_of_2000_fields_can_be_filled_in_to_its_end(start_bot, airflow, slack, jane):
    start_bot(airflow)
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
    conf = airflow.api("GET", f"/dags/sizes_wide/dagRuns/{run_id}")["conf"]
    assert (conf["f0001"], conf["f1999"]) == (-1, -2)
