"""Puts what a task printed and raised into a log, laid out as Airflow 2.11 and 3.4 serve theirs."""

import json

from bot.airflow.logs import lines_of
from bot.features.causes.rules.logs import read_log
from bot.kernel.facts import known
from bot.kernel.model.runs import Task

BASH_FAILED = (
    "airflow.exceptions.AirflowException: Bash command failed. The command returned a non-zero exit code"
)
FRAME = {
    "filename": "/opt/env/site-packages/airflow/models/baseoperator.py",
    "lineno": 425,
    "name": "wrapper",
}


def read_case(case, major):
    """A case has its `output`, and an `exit` code, the text that it `raises`, or a whole traceback."""
    body = "\n".join((_airflow_3 if major == 3 else _airflow_2)(case)).encode()
    return known(read_log(lines_of([body], structured=major == 3), Task(task_id="a"), []))


def _is_command(case):
    return case.get("exit") is not None and not case.get("in_process")


def _output(case):
    if not _is_command(case):
        return case["output"]
    opening = [
        "Tmp dir root location: /tmp",
        "Running command: ['/usr/bin/bash', '-c', './job.sh']",
        "Output:",
    ]
    return [*opening, *map(str.rstrip, case["output"]), f"Command exited with return code {case['exit']}"]


def _raised(case):
    return f"{BASH_FAILED} {case['exit']}." if _is_command(case) else case.get("raises")


def _airflow_2(case):
    def record(source, level, text):
        return f"[2027-01-02T10:00:00.000+0000] {{{source}.py:100}} {level} - {text}"

    yield "worker-1\n INFO - ::group::Log message source details"
    yield "*** Found local files:\n INFO - ::endgroup::"
    yield record("local_task_job_runner", "INFO", "::group::Pre task execution logs")
    yield record("taskinstance", "INFO", "Starting attempt 1 of 1")
    yield record("taskinstance", "INFO", "::endgroup::")
    for text in _output(case):
        yield record("subprocess" if _is_command(case) else "logging_mixin", "INFO", text)
    if case.get("in_process") and case["exit"] == -9:
        yield record("local_task_job_runner", "INFO", "Task exited with return code -9")
        return
    frame = '  File "{filename}", line {lineno}, in {name}\n    return func(self)'.format(**FRAME)
    report = f"Task failed due to SystemExit({case.get('exit')})"
    raised = _raised(case) or f"airflow.exceptions.AirflowException: {report}"
    traceback = "\n".join(case.get("traceback") or ["Traceback (most recent call last):", frame, raised])
    yield record(
        "taskinstance",
        "ERROR",
        report if case.get("in_process") else f"Task failed with exception\n{traceback}",
    )
    yield record("taskinstance", "INFO", "Marking task as FAILED. dag_id=d, task_id=a")
    yield record("taskinstance", "INFO", "::group::Post task execution logs")
    yield record(
        "standard_task_runner", "ERROR", f"Failed to execute job 1 for task a (failed; 31)\n{traceback}"
    )
    yield record("local_task_job_runner", "INFO", "Task exited with return code 1")
    yield record("local_task_job_runner", "INFO", "::endgroup::")


def _airflow_3(case):
    def event(text, level="info", logger="task", **more):
        fields = {"timestamp": "2027-01-02T10:00:00.000000Z", "event": text, "level": level, "logger": logger}
        return json.dumps(fields | more)

    for text in ("::group::Log message source details", "/logs/attempt=1.log", "::endgroup::"):
        yield json.dumps({"timestamp": None, "event": text})
    yield from map(event, ("::group::Pre Execute", "Worker startup parse complete", "::endgroup::"))
    hook = "airflow.task.hooks.airflow.providers.standard.hooks.subprocess.SubprocessHook"
    for text in _output(case):
        yield event(text, logger=hook if _is_command(case) else "task.stdout")
    if case.get("in_process") and case["exit"] == -9:
        yield event("Process terminated by signal. Likely out of memory error (OOM).", "critical", signal=-9)
        return
    if case.get("in_process"):
        yield event("Task exited", "error", exit_code=case["exit"])
    else:
        kind, _, value = (_raised(case) or "").partition(": ")
        alone = {"exc_type": kind.rpartition(".")[2], "exc_value": value, "frames": [FRAME]}
        yield event("Task failed with exception", "error", error_detail=case.get("error_detail") or [alone])
    yield from map(event, ("::group::Post Execute", "::endgroup::"))
