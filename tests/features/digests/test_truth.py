"""A digest says "all is well" only of what it has read."""

import pytest

from tests.support.memory_airflow import Dag, Task, fail, wait
from tests.support.oncall import clock_time

DAGS = [
    Dag("half_failed", Task("slow", wait()), Task("load", fail("no region"))),
    Dag("busy", Task("slow", wait())),
]


@pytest.fixture
def digest_of(bot_in_process, memory_airflow, slack, jane):
    def send(dag_id, change):
        """`change` happens in Airflow a moment before the digest is due."""
        jane.command(f"/dag-watch {dag_id} digest {clock_time(jane, hours=2)}").wait_text("The next digest")
        bot_in_process.skip_time(2 * 3600 - 60)
        bot_in_process.run_due()
        change(dag_id)
        for _ in range(5):
            memory_airflow.schedule()
        bot_in_process.skip_time(60)
        # No poll runs, so the digest cannot rely on what polls have stored.
        bot_in_process.jobs.empty_queues()
        return slack.wait_message(containing="Digest").text.replace("\u00a0", " ")

    return send


def test_a_failed_task_of_a_running_run_is_reported(digest_of, memory_airflow):
    digest = digest_of("half_failed", memory_airflow.trigger)
    assert "is still running, but its task load failed" in digest
    assert "no region" in digest


def test_a_running_run_with_no_failed_task_is_well(digest_of, memory_airflow):
    assert "all is well" in digest_of("busy", memory_airflow.trigger)


def test_a_pause_that_the_stored_list_lacks_is_reported(digest_of, memory_airflow):
    assert "1 paused" in digest_of("busy", lambda dag_id: memory_airflow.set_paused(dag_id, True))


@pytest.mark.parametrize(("status", "why"), [(403, "may not read it"), (500, "Airflow did not answer")])
def test_questions_that_cannot_be_read_are_admitted(digest_of, memory_airflow, status, why):
    def start(dag_id):
        memory_airflow.trigger(dag_id)
        memory_airflow.proxy.refuse(status, "hitlDetails")

    digest = digest_of("busy", start)
    assert "I could not check the open questions of 1 DAG" in digest
    assert why in digest
    assert "is well" not in digest
