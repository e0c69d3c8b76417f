"""The notice of a task that failed while its run goes on."""

import json

from tests.support.bot import trigger
from tests.support.memory_airflow import Dag, Task, fail, wait
from tests.support.proxy import Answer

DAGS = [Dag("versioned", Task("load", fail()), Task("slow", wait()))]


def in_versioned_bundle(exchange):
    fields = json.loads(exchange.answer.body) | {"bundle_version": "abc", "rerun_with_latest_version": False}
    for task in fields.get("task_instances", ()):
        task["dag_version"] = {"bundle_version": "abc"}
    return Answer(200, json.dumps(fields).encode(), exchange.answer.headers)


def test_the_code_that_retry_uses_is_named_before_it_is_pressed(bot_in_process, memory_airflow, jane):
    memory_airflow.proxy.after(in_versioned_bundle, r"GET .*/(details|taskInstances)(\?|$)")
    notice = trigger(jane, "versioned").wait_reply("still running, but a task has failed", timeout=120)
    assert "Retry keeps this run's original code." in notice.text
    assert notice.button("Retry")
