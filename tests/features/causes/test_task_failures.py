"""Tasks that fail while their run goes on, several at once, and again in a later run."""

import pytest

from tests.support.bot import run_id_on, trigger

pytestmark = pytest.mark.every_release
SOURCE = """
from datetime import timedelta
from pathlib import Path

from airflow import DAG
from airflow.decorators import task
from airflow.models.param import Param

with DAG("early_failure", schedule=None):

    @task
    def load(ti=None):
        if ti.try_number == 1:
            raise OSError("the export volume is full")

    @task.sensor(mode="reschedule", poke_interval=4)
    def await_file():
        return Path("FOLDER", "arrived").exists()

    load() >> task(task_id="publish")(lambda: None)()
    await_file()

with DAG("early_retry", schedule=None):

    @task(retries=1, retry_delay=timedelta(hours=1))
    def fetch():
        raise ConnectionError("the feed is not published")

    fetch()

with DAG("early_mapped", schedule=None, params={"pin": Param("", type="string", format="password")}):

    @task(map_index_template="{{ task.op_kwargs['country'] }} {{ params.pin }}")
    def copy(country):
        raise TimeoutError("no answer") if country == "peru" else ConnectionError("connection refused")

    copy.expand(country=["spain", "chile", "peru"])
"""
RULES = """
    [[rules]]
    who = "S0DATATEAM"
    allow = ["trigger"]

    [[rules]]
    who = "members"
    dags = ["early_failure"]
    allow = ["logs"]

    [[rules]]
    who = "members"
    allow = ["view"]
"""
FULL = "OSError: the export volume is full"


@pytest.fixture(scope="module")
def arrived(airflow, tmp_path_factory):
    folder = tmp_path_factory.mktemp("early")
    airflow.add_dags("early", SOURCE.replace("FOLDER", str(folder)))
    yield folder / "arrived"
    airflow.remove_dags("early")


@pytest.mark.slow
def test_failed_tasks_are_named_at_once_grouped_and_remembered(start_bot, airflow, arrived, jane, sam):
    bot = start_bot(airflow, RULES)
    card, retrying = trigger(jane, "early_failure"), trigger(jane, "early_retry")
    mapped = trigger(jane, "early_mapped", pin="swordfish")

    card.wait_text(["Running", "Task load failed on try 1.", FULL], timeout=150)
    retrying.wait_text(["Task fetch awaits a retry.", "the feed is not published"], timeout=150)
    status = sam.command("/dag-status early_failure").wait_text(["Task load failed", FULL])
    log = sam.click(status, "Show log").modal(["Cause", FULL, "Traceback"])
    log.close()
    sam.click(retrying, "Show log").wait_text("You need the “logs” right")
    jane.click(retrying, "Show log").modal("the feed is not published").close()

    minute_ago = "UPDATE task_instance SET end_date = :end WHERE run_id = :run_id AND task_id = 'load'"
    airflow.sql(minute_ago, end="2020-01-01 00:00:00.000000", run_id=run_id_on(card))
    told = card.wait_reply(["is still running, but a task has failed", FULL], timeout=150)
    assert told.pings
    assert FULL in told.on_phone
    sam.click(told, "Retry").wait_text("You need the “retry” right")
    jane.click(told, "Retry")
    told.wait_text("A retry fixed it.", timeout=150)
    card.wait_text("2 of 3 tasks done", timeout=150)
    assert FULL not in card.text
    assert not told.buttons
    arrived.touch()
    assert card.wait_reply("succeeded", timeout=150).pings
    assert len([reply for reply in card.replies if reply.pings]) == 2

    grouped = ["2 of copy:", "connection refused", "copy[peru ••••••]:", "no answer", "I read all 3 logs."]
    mapped.wait_reply(grouped, timeout=150)
    assert "swordfish" not in str(
        [bot.sql(f"SELECT * FROM {table}") for table in ("task_failures", "endings")]
    )

    again = trigger(jane, "early_failure")
    again.wait_reply([FULL, "Seen in 1 earlier run", "a retry fixed it once"], timeout=150)
    jane.click(retrying, "Cancel")
    retrying.wait_text("Cancelled")
    assert "awaits a retry" not in retrying.text
