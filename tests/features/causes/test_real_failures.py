"""The cause of each kind of failure, read from a real Airflow's log."""

import json
import tracemalloc

import pytest

from bot.features.causes.rules.logs import read_log
from bot.kernel.facts import known
from tests.support.adapter import adapter_for, marked_as, start, wait_ended
from tests.support.proxy import Answer

pytestmark = pytest.mark.every_release

PIN = "4711 'x'"
CAUSES = {
    "python": ("transform", "ValueError: row 3 has no region"),
    "chained": ("look_up", "RuntimeError: the lookup table is incomplete\nCaused by KeyError: 'region'"),
    "bash": ("copy", "cp: disk quota exceeded"),
    "bash_script": ("script", "KeyError: 'region'"),
    "mapped": ("divide[1]", "ZeroDivisionError: division by zero"),
    "killed": ("grow", "The task was killed. The log does not say why. A common cause is lack of memory."),
    "with_password": ("sign_in", "ConnectionError: postgresql://etl:••••••@db/sales refused the PIN ••••••"),
    "then_noisy": ("export", "OSError: the export volume is full"),
    "huge_error": (
        "validate",
        "ValueError: 50,000 rows are invalid:\nrow 0 has no region\nrow 1 has no region",
    ),
    "but_green": ("validate", "checksum differs"),
    "on_purpose": ("check", "AirflowFailException: the input is from last week"),
}
TIMEOUTS = {
    "task_timeout": "The task ran past its time limit and was stopped after ",
    "sensor_timeout": "The sensor timed out: what it waited for had not come",
}


@pytest.fixture(scope="module")
def api(airflow):
    return adapter_for(airflow)


@pytest.fixture(scope="module")
def failed(api):
    """A function from a kind of failure to its run and failed task. The runs start together."""
    refs = {
        kind: start(api, f"failing_{kind}", {"pin": PIN} if kind == "with_password" else {})
        for kind in [*CAUSES, *TIMEOUTS, "child_process"]
    }

    def ended(kind):
        ref = refs[kind]
        wait_ended(api, ref)
        [task] = api.tasks([ref], ["failed"])[ref]
        return ref, task

    return ended


def read(api, ref, task):
    return known(read_log(api.log_lines(ref, task), task, [PIN]))


@pytest.mark.parametrize("kind", CAUSES)
def test_the_cause(api, failed, kind):
    ref, task = failed(kind)
    assert (task.label, read(api, ref, task).cause) == CAUSES[kind]
    assert task.try_number == 1


@pytest.mark.parametrize("kind", TIMEOUTS)
def test_a_timeout_is_said_plainly(api, failed, kind):
    assert read(api, *failed(kind)).cause.startswith(TIMEOUTS[kind])


def test_a_failed_child_of_a_python_task_is_named(api, failed):
    last_line = read(api, *failed("child_process")).cause.splitlines()[-1]
    assert last_line.startswith("CalledProcessError: Command 'echo 'convert: no such font'")


def test_the_excerpt_has_the_tasks_own_lines_and_frames_and_none_of_airflows(api, failed):
    excerpt = read(api, *failed("python")).excerpt
    for expected in ("checking the rows", "failing_tasks.py", "ValueError: row 3 has no region"):
        assert excerpt.count(expected) == 1
    assert "site-packages" not in excerpt


def test_the_excerpt_holds_no_secret(api, failed):
    excerpt = read(api, *failed("with_password")).excerpt
    assert "connecting with password=••••••" in excerpt
    assert "hunter2" not in excerpt
    assert "4711 " not in excerpt


def test_a_task_that_never_started_has_no_log(api):
    ref = start(api, "failing_run_timeout")
    run = wait_ended(api, ref)
    [task] = api.tasks([ref])[ref]
    assert (run.state, task.state, marked_as(api, run)) == ("failed", "skipped", None)
    assert read(api, ref, task).is_empty


def test_a_log_of_100_mb_is_read_in_little_memory(airflow, proxy, failed):
    ref, task = failed("python")
    proxied = adapter_for(proxy)
    read(proxied, ref, task)
    [real] = [exchange.answer for exchange in proxy.requests("/logs/")]
    text = "copied a row; " * 150
    if airflow.version < (3,):
        filler = f"[2027-01-02T10:00:00.000+0000] {{logging_mixin.py:190}} INFO - {text}\n"
    else:
        filler = json.dumps({"timestamp": "2027-01-02T10:00:00Z", "level": "info", "event": text}) + "\n"
    padded = Answer(200, filler.encode() * (10**8 // len(filler)) + real.body, real.headers)
    proxy.before(lambda _: padded, "/logs/")

    tracemalloc.start()
    try:
        found = read(proxied, ref, task)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert found.cause == CAUSES["python"][1]
    assert peak < 10 * 2**20
