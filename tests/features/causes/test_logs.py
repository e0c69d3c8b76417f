"""Logs of kinds that no task on the test machine can write, in the words of their operators' source."""

import json
import tracemalloc
from itertools import chain, repeat

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.airflow.logs import lines_of
from bot.features.causes.rules import logs as log_window
from bot.features.causes.rules.logs import LONGEST_EXCERPT, TRACEBACK, UNREACHABLE_LOG, read_log
from bot.features.causes.rules.ranking import LONGEST_CAUSE
from bot.kernel.facts import Gap, known
from bot.kernel.model.runs import LOG_CUT, Task

TRIED = Task(task_id="a", try_number=1)


def record(text, source="logging_mixin.py:190", level="INFO"):
    return f"[2027-01-02T10:00:00.000+0000] {{{source}}} {level} - {text}"


def report(*message):
    head = record("Task failed with exception", "taskinstance.py:3313", "ERROR")
    return [head, TRACEBACK, '  File "/dags/a.py", line 1, in execute', *message]


def read(lines, secrets=()):
    return known(read_log(lines, TRIED, secrets))


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        pytest.param(
            [
                record("[base] Error in library(survey) : there is no package", "pod_manager.py:472"),
                record("[base] Execution halted", "pod_manager.py:472"),
                record("Pod report-x1 has phase Running", "pod_manager.py:623"),
                record("Deleting pod: report-x1", "pod.py:1122"),
                *report("airflow.exceptions.AirflowException: Pod report-x1 returned a failure."),
                "remote_pod: {'api_version': 'v1',",
            ],
            "Error in library(survey) : there is no package",
            id="pod",
        ),
        pytest.param(
            report(
                "airflow.exceptions.AirflowException: This task is not in success state - last 10 "
                "logs from Cloudwatch:",
                "checking 2 files",
                "responses.csv: FAILED",
            ),
            "responses.csv: FAILED",
            id="ecs",
        ),
        pytest.param(
            [
                record("\x1b[31mDatabase Error in model orders\x1b[0m", "docker.py:66"),
                record("Done. PASS=4 SKIP=1", "docker.py:66"),
                *report("DockerContainerFailedException: Docker container failed: {'StatusCode': 1}"),
            ],
            "Database Error in model orders",
            id="docker",
        ),
        pytest.param(
            report("AirflowException: Bash command failed. The command returned a non-zero exit code 1."),
            "AirflowException: Bash command failed. The command returned a non-zero exit code 1.",
            id="silent command",
        ),
        pytest.param(
            [
                record("Retrying", level="ERROR"),
                TRACEBACK,
                '  File "/dags/a.py", line 1, in call',
                "TimeoutError: outlived",
                *report("psycopg2.errors.UndefinedTable: no relation “loans”"),
            ],
            "UndefinedTable: no relation “loans”",
            id="an earlier error that the task outlived",
        ),
        pytest.param(
            [record("Received SIGTERM. Terminating subprocesses.", level="ERROR")],
            "The task was stopped from outside. Its log does not say by whom.",
            id="stopped",
        ),
        pytest.param(
            [record("copying")],
            "The log ends with no error, so I do not know why the task failed.",
            id="lost",
        ),
        pytest.param(
            [record("copying"), LOG_CUT],
            "The log could not be read as far as the error. Open it in Airflow.",
            id="cut",
        ),
    ],
)
def test_the_cause(lines, cause):
    assert read(lines).cause == cause


def test_airflows_warning_about_nested_operators_is_no_cause():
    warning = record("ExternalTaskSensor.execute cannot be called outside TaskInstance!")
    failed = "AirflowException: The ingest failed."
    assert read(chain([warning], report(failed))).cause == failed


def output(*texts):
    failed = "AirflowException: Bash command failed. The command returned a non-zero exit code 1."
    return chain(map(record, texts), report(failed))


def test_a_cause_far_above_the_end_is_found_among_other_errors_and_is_in_the_excerpt():
    noise = [f"WARN could not refresh the cache of shard s{number}" for number in range(2000)]
    found = read(
        output(*noise, 'ERROR:  relation "rates" does not exist', *[f"part {n} written" for n in range(5000)])
    )
    assert found.cause.startswith('ERROR:  relation "rates" does not exist')
    assert 'relation "rates"' in found.excerpt
    assert "part 4999 written" in found.excerpt


@pytest.mark.parametrize("failed", [5, 400])
def test_dbts_failures_are_counted_however_many(failed):
    summary = [f"10:00:01  Completed with {failed} errors and 0 warnings:", "10:00:01"]
    for number in range(failed):
        summary += [
            f"10:00:01    Database Error in model m{number} (m.sql)",
            "  permission denied",
            "10:00:01",
        ]
    lines = read(output(*summary)).cause.splitlines()
    assert lines[:2] == ["Database Error in model m0", "permission denied"]
    assert lines[-1] == f"… and {failed - 3} more"


def test_a_script_that_outlived_dbts_failure_shows_its_own():
    dbt = [
        "10:00:01  Failure in test unique_id (s.yml)",
        "10:00:01    Got 1 result",
        "10:00:01  Done. PASS=0 ERROR=1",
    ]
    found = read(
        output(*dbt, *[f"exported {name}" for name in "abcdef"], "ERROR: bucket 'raw' does not exist")
    )
    assert found.cause == "ERROR: bucket 'raw' does not exist"


def test_a_trigger_that_raised_on_airflow_2_is_quoted():
    failed = [
        record("Trigger failed:", "baseoperator.py:1818", "ERROR"),
        TRACEBACK,
        "",
        '  File "t.py", line 1, in run',
    ]
    found = read(
        [*failed, "", "KeyError: 'job'", *report("airflow.exceptions.TaskDeferralError: Trigger failure")]
    )
    assert found.cause == "KeyError: 'job'\nTaskDeferralError: Trigger failure"


def test_an_evicted_pod_says_why():
    status = [
        " 'status': {'conditions': None,",
        "            'message': 'The node was low on resource: memory.',",
    ]
    failed = report("AirflowException: Pod a-x1 returned a failure.", "remote_pod: {'kind': 'Pod',", *status)
    assert (
        "The node was low on resource: memory."
        in read([record("[base] batch 41", "pod_manager.py:1"), *failed]).cause
    )


@given(
    st.integers(0, 9000),
    st.sampled_from(["ERROR: {}", '{{"level": "error", "msg": "{}"}}', "job failed: {{'message': '{}'}}"]),
)
def test_no_cut_of_a_programs_output_leaves_part_of_a_secret(place, shape):
    secret = "ZQ" * 20
    found = read(output(shape.format(f"{'x ' * (place // 2)}{secret} not found {'y' * 700}")), [secret])
    assert "Z" not in found.cause + found.excerpt
    assert "Q" not in found.cause + found.excerpt


def test_memory_does_not_grow_with_the_number_of_errors():
    def peak(errors):
        lines = (record(f"ERROR: row x{number} is invalid {'z' * 200}") for number in range(errors))
        tracemalloc.start()
        try:
            read(lines)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(5000) < 1.5 * peak(500)


SOURCES = "::group::Log message source details"
WORKER_PROBLEMS = [
    "Could not read served logs: HTTPConnectionPool(host='worker-1', port=8793): Max retries exceeded",
    "Log file not found on worker 'worker-1'. This attempt may have run on a different worker",
    "!!!! Please make sure that all your Airflow components have the same 'secret_key'\n"
    "See more at https://airflow.apache.org/docs/apache-airflow/stable/configurations-ref.html#secret-key",
]


def as_events(*events):
    return lines_of(["\n".join(map(json.dumps, events)).encode()], structured=True)


@pytest.mark.parametrize("problem", WORKER_PROBLEMS)
def test_a_log_that_airflow_cannot_fetch_is_said_to_be_unreadable(problem):
    layouts = [
        f"worker-1\n*** {problem}\n".split("\n"),
        f"worker-1\n INFO - {SOURCES}\n*** {problem}\n INFO - ::endgroup::\n".split("\n"),
        as_events({"event": SOURCES, "sources": [problem]}, {"event": "::endgroup::"}),
        as_events({"event": SOURCES}, {"event": problem}, {"event": "::endgroup::"}),
    ]
    for lines in layouts:
        assert read_log(lines, TRIED, []).found == (UNREACHABLE_LOG, "", True)


def test_only_a_task_with_no_try_is_said_never_to_have_run():
    assert read_log([], Task(task_id="a"), []).value.cause == "The task never ran, so it has no log."
    assert read([]).cause == "I cannot read the task's log, so I do not know why it failed."


def test_an_endless_log_is_given_up(monkeypatch):
    monkeypatch.setattr(log_window, "MAX_CHARACTERS", 10**6)
    assert read_log(repeat(record("again")), TRIED, []).gap is Gap.LIMIT
    assert read_log([record("copying"), LOG_CUT], TRIED, []).gap is Gap.ERROR


def test_reading_stops_soon_after_the_error():
    complete = read_log(chain(report("OSError: full"), repeat(record("tidying"))), TRIED, [])
    assert complete.value.cause == "OSError: full"


def test_a_private_key_longer_than_the_window_is_left_out():
    key = [record("-----BEGIN RSA PRIVATE KEY-----"), *[record("MIIEow" * 10)] * 200]
    assert "MIIEow" not in read([*key, *report("OSError: full")]).excerpt


@given(st.integers(0, 7000))
def test_no_cut_leaves_part_of_a_secret(place):
    secret = "ZQ" * 20
    found = read(report(f"ValueError: password={'x' * place} {secret} {'y' * 7000}"), [secret])
    assert "Z" not in found.cause + found.excerpt


PIECES = [*report("ValueError: x"), record("::group::Post task"), record("a" * 5000), "", "  + ", LOG_CUT]
PIECES += [
    "Caused by:",
    "+---- 1 ----",
    "During handling of the above exception",
    "error:",
    '{"level":"error"}',
]
PIECES += [*report("AirflowException: Bash command failed."), "Failure in test a", "Completed with 9 errors"]


@given(st.lists(st.sampled_from(PIECES) | st.text(), max_size=30))
def test_any_log_gives_a_cause_and_an_excerpt_that_fit(lines):
    found = read(lines)
    assert 0 < len(found.cause) <= LONGEST_CAUSE
    assert len(found.excerpt) <= LONGEST_EXCERPT


@given(st.lists(st.text().filter(lambda text: "\n" not in text)), st.integers(1, 9))
def test_lines_do_not_depend_on_where_the_network_splits_them(texts, size):
    body = "".join(json.dumps({"event": text}, ensure_ascii=False) + "\n" for text in texts).encode()
    chunks = [body[start : start + size] for start in range(0, len(body), size)]
    assert list(lines_of(chunks, structured=True)) == [f"[] {{}} INFO - {text}" for text in texts]
