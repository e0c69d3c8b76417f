"""Compares all that Airflow has before and after a write, and freezes a replica just before one."""

import json
import re
import signal
import threading
from contextlib import contextmanager

from tests.support.proxy import Answer
from tests.support.waiting import wait_for

WRITES = r"^(POST|PATCH|PUT|DELETE) /api/(?!.*/(list|dry_run)$)"
_RUN_FIELDS = ("state", "run_type", "start_date", "end_date", "conf", "note")
_TASK_FIELDS = ("state", "try_number", "max_tries", "start_date", "end_date")


def is_write(exchange):
    return bool(re.search(WRITES, exchange.line)) and not json.loads(exchange.body or "{}").get("dry_run")


def snapshot(airflow, dag_ids):
    """Every DAG's pause, run and task, by "DAG", "DAG RUN" and "DAG RUN TASK"."""
    found = {}
    for dag_id in dag_ids:
        found[dag_id] = airflow.api("GET", f"/dags/{dag_id}")["is_paused"]
        for run in _whole(airflow, f"/dags/{dag_id}/dagRuns", "dag_runs"):
            found[f"{dag_id} {run['dag_run_id']}"] = [run[name] for name in _RUN_FIELDS]
        for task in _whole(airflow, f"/dags/{dag_id}/dagRuns/~/taskInstances", "task_instances"):
            label = task["task_id"] + (f"[{task['map_index']}]" if task["map_index"] >= 0 else "")
            label += f" (pass {loop['iteration']})" if (loop := task.get("loop_iteration")) else ""
            found[f"{dag_id} {task['dag_run_id']} {label}"] = [task[name] for name in _TASK_FIELDS]
    return found


def _whole(airflow, path, collection):
    page = airflow.api("GET", path, params={"limit": 100})
    assert page["total_entries"] == len(page[collection]), f"{path} has more than one page"
    return page[collection]


def differences(before, after):
    return {name for name in before.keys() | after.keys() if before.get(name) != after.get(name)}


@contextmanager
def frozen_before_writes(bot, proxy, count):
    """Stops the bot's process once `count` different writes have left it, and wakes it after the block.

    Airflow never sees these writes. The proxy answers that the sign-in has expired, so the bot wakes with
    all its reading done, and its next step is to send each write again.
    """
    waiting, frozen = set(), threading.Event()

    def hold(exchange):
        if is_write(exchange) and not frozen.is_set():
            waiting.add(exchange.line)
            frozen.wait(120)
            # Without a body, which the bot would give up on as too slow after a long freeze.
            return Answer(401)
        return None

    hook = proxy.before(hold, WRITES)

    def freeze():
        wait_for(lambda: len(waiting) >= count, what=lambda: f"{count} writes, not only {waiting}")
        bot.process.send_signal(signal.SIGSTOP)
        frozen.set()

    try:
        yield freeze
    finally:
        hook.remove()
        frozen.set()
        bot.process.send_signal(signal.SIGCONT)
