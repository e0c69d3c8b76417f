"""Causes that only a real operator's log can show. The pod's operator gets a status, not a cluster."""

import re

import pytest

from bot.features.causes.rules.logs import TRIGGERED_RUN_FAILED, read_log
from bot.kernel.facts import known
from tests.support.adapter import adapter_for, start, wait_task

pytestmark = pytest.mark.every_release
SOURCE = """
import json
import os
import sqlite3
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from unittest import mock

from airflow import DAG, __version__
from airflow.decorators import task
from airflow.models.baseoperator import BaseOperator
from airflow.operators.bash import BashOperator
from airflow.operators.trigger_dagrun import TriggerDagRunOperator


class Refuse(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.dumps({"detail": [{"loc": ["body", "currency"], "msg": "EUX is no currency"}]}).encode()
        self.send_response(422)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Deferring(BaseOperator):
    def execute(self, context):
        from airflow.triggers.testing import FailureTrigger

        self.defer(trigger=FailureTrigger(), method_name="execute")


with DAG("operators_child", schedule=None):
    BashOperator(task_id="load", bash_command="exit 1")

with DAG("operators_failing", schedule=None):

    @task
    def post():
        from airflow.providers.http.hooks.http import HttpHook

        server = HTTPServer(("127.0.0.1", 0), Refuse)
        threading.Thread(target=server.handle_request, daemon=True).start()
        os.environ["AIRFLOW_CONN_REFUSING"] = f"http://127.0.0.1:{server.server_port}"
        HttpHook(http_conn_id="refusing").run("/orders")

    @task
    def check(**context):
        from airflow.providers.common.sql.operators.sql import SQLTableCheckOperator

        db = sqlite3.connect(":memory:")
        db.execute("CREATE TABLE orders (amount)")
        checks = {"has_rows": "COUNT(*) >= 1000", "is_fine": "COUNT(*) >= 0"}
        checks = {name: {"check_statement": statement} for name, statement in checks.items()}
        operator = SQLTableCheckOperator(task_id="check", table="orders", checks=checks)
        operator.get_db_hook = lambda: mock.Mock(get_records=lambda sql: db.execute(sql).fetchall())
        operator.execute(context)

    @task
    def pod():
        from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator
        from kubernetes.client import models as k8s

        ended = k8s.V1ContainerStateTerminated(exit_code=137, reason="OOMKilled")
        base = k8s.V1ContainerStatus(
            name="base", image="a", image_id="a", ready=False, restart_count=0,
            state=k8s.V1ContainerState(terminated=ended),
        )
        status = k8s.V1PodStatus(phase="Failed", container_statuses=[base])
        remote = k8s.V1Pod(metadata=k8s.V1ObjectMeta(name="load-x1"), status=status)
        operator = KubernetesPodOperator(task_id="pod", image="a")
        operator.patch_already_checked = operator.process_pod_deletion = mock.Mock()
        operator.is_istio_enabled = lambda pod: False
        print("[base] loaded batch 41 of 90")
        operator.cleanup(remote, remote)

    @task.sensor(timeout=6, poke_interval=3, mode="reschedule")
    def sensor():
        return False

    @task
    def group():
        raise ExceptionGroup("two shards", [ValueError("no header"), KeyError("region")])

    @task
    def exits():
        print("ERROR: the rates file is empty")
        sys.exit(1)

    @task
    def exits_with_words():
        sys.exit("the rates file is empty")

    post(), check(), pod(), sensor(), group(), exits(), exits_with_words()
    BashOperator(task_id="killed", bash_command="echo loaded batch 41; kill -9 $$")
    TriggerDagRunOperator(
        task_id="parent", trigger_dag_id="operators_child", wait_for_completion=True, poke_interval=2
    )
    # The test server of Airflow 2 has no triggerer.
    if __version__ >= "3":
        Deferring(task_id="deferred")
"""
CAUSES = {
    "pod": "A container of the pod was killed for lack of memory (OOMKilled).",
    "killed": "It was killed (exit code -9). The log does not say why. A common cause is lack of memory.",
    "group": "ExceptionGroup: two shards (2 sub-exceptions)\n- ValueError: no header\n- KeyError: 'region'",
    "exits": "ERROR: the rates file is empty",
    "exits_with_words": "SystemExit: the rates file is empty",
    "parent": TRIGGERED_RUN_FAILED,
}


@pytest.fixture(scope="module")
def read(airflow):
    airflow.add_dags("operators", SOURCE)
    api = adapter_for(airflow)
    ref = start(api, "operators_failing")

    def read_task(task_id):
        task = wait_task(api, ref, task_id, "failed")
        return known(read_log(api.log_lines(ref, task), task, []))

    yield read_task
    airflow.remove_dags("operators")


@pytest.mark.parametrize("task_id", CAUSES)
def test_the_cause(read, task_id):
    assert read(task_id).cause == CAUSES[task_id]


def test_a_refused_request_shows_the_answers_body(read):
    cause = read("post").cause
    assert "422" in cause
    assert "EUX is no currency" in cause


def test_a_table_check_names_the_check_and_not_the_query(read):
    cause = read("check").cause
    assert "Check: has_rows" in cause
    assert "is_fine" not in cause
    assert "SELECT" not in cause


def test_a_rescheduling_sensor_has_its_whole_wait(read):
    minutes, seconds = re.search(
        r"had not come after (?:(\d+).min ?)?(?:(\d+).s)?\.", read("sensor").cause
    ).groups(0)
    assert 60 * int(minutes) + int(seconds) >= 6


def test_a_trigger_that_raises_is_quoted(airflow, read):
    if airflow.version < (3,):
        pytest.skip("It has no triggerer.")
    assert "ValueError: Deliberate trigger failure" in read("deferred").cause
