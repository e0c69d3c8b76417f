"""The times are those that real servers gave, to a tenth of a second or better."""

from datetime import UTC, datetime, timedelta

import pytest

from bot.kernel.facts import Complete, Gap, Partial
from bot.kernel.model import run_graph, runs
from bot.kernel.model.dags import GraphTask
from bot.kernel.model.outcomes import Evidence, Mark, RunOutcome, classify
from bot.kernel.model.runs import CancelStage, Question, Result, Run, RunRef, State, Task
from bot.kernel.model.tracking import TrackedRun, ending_token
from bot.runs import rules as history
from bot.runs.rules import Clocks, classified_late, ending_of, has_changed, must_wait

REF = RunRef("default", "dag", "run")


def at(seconds):
    return None if seconds is None else datetime(2027, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)


def run(state, end=20, start=0, **fields):
    return Run(ref=REF, state=state, started_at=at(start), ended_at=at(end), **fields)


def ran(name, state, start, end, **fields):
    return Task(task_id=name, state=state, try_number=1, started_at=at(start), ended_at=at(end), **fields)


def unrun(name, when, state="skipped"):
    return Task(task_id=name, state=state, started_at=at(when), ended_at=at(when))


def chain(tasks, **rules):
    names = [task.task_id for task in tasks]
    return [
        GraphTask(
            task_id=name, downstream=tuple(names[i + 1 : i + 2]), trigger_rule=rules.get(name, "all_success")
        )
        for i, name in enumerate(names)
    ]


def evidence(ended, tasks, branches=(), **fields):
    skips = run_graph.sort_skips(ended, tasks, chain(tasks), branches)
    return Complete(Evidence(tasks, skips, **fields), at(30))


def stored_as(live, **fields):
    values = live.model_dump(include={"state", "started_at", "ended_at"}) | REF._asdict()
    values |= {"ending_token": ending_token(live), "changed_at": at(30), "created_at": at(0)}
    return TrackedRun(id=1, **values | fields)


FIRST = ran("a", "success", 1, 5)
MARKED = [FIRST, ran("b", "failed", 6, 20.02), unrun("c", 19.99)]
OWN_FAILURE = [FIRST, ran("b", "failed", 6, 19), unrun("c", 19.5, "upstream_failed")]
BRANCH = ran("a", "success", 1, 5, operator="BranchPythonOperator")


@pytest.mark.parametrize(
    ("ended", "tasks", "result"),
    [
        (run("success"), [FIRST], Result.SUCCEEDED),
        (run("success"), [BRANCH, unrun("b", 4.9), unrun("c", 15)], Result.SUCCEEDED),
        (run("success"), [BRANCH, unrun("b", 6)], Result.SUCCEEDED),
        (run("success"), [ran("a", "success", 1, 50)], Result.SUCCEEDED),
        (run("success"), [FIRST, Task(task_id="b", state="skipped")], Result.SUCCEEDED),
        (run("success"), [], Result.NOTHING_RAN),
        (run("success"), [ran("a", "skipped", 1, 5), unrun("b", 6)], Result.NOTHING_RAN),
        (
            run("success"),
            [ran("a", "success", 1, 1, operator="EmptyOperator"), ran("b", "skipped", 2, 5)],
            Result.NOTHING_RAN,
        ),
        (
            run("success"),
            [ran("a", "failed", 1, 5), ran("b", "success", 6, 9)],
            Result.SUCCEEDED_WITH_FAILURES,
        ),
        (run("success"), [ran("a", "failed", 1, 5), unrun("b", 10)], Result.FAILED),
        (run("success", 25), MARKED, Result.MARKED_FAILED),
        (run("success"), [ran("a", "success", 1, 20.01), unrun("b", 19.99)], Result.MARKED_SUCCESS),
        (run("success"), [FIRST, unrun("b", 20.01, "success")], Result.MARKED_SUCCESS),
        (run("success"), [ran("a", "success", 1, 20.01)], Result.UNKNOWN),
        (run("success"), [FIRST, unrun("b", 10)], Result.UNKNOWN),
        (run("success"), [FIRST, Task(task_id="b")], Result.UNKNOWN),
        (run("failed"), OWN_FAILURE, Result.FAILED),
        (run("failed"), MARKED, Result.MARKED_FAILED),
        (run("failed", 28), MARKED, Result.MARKED_FAILED),
        (run("failed", start=None), [unrun("a", 19.99)], Result.MARKED_FAILED),
        (run("failed"), [FIRST, Task(task_id="b")], Result.FAILED),
        (run("failed", None, None, run_type="backfill"), [Task(task_id="a")], Result.CANCELLED),
    ],
)
def test_the_tasks_tell_the_result_without_the_audit_log(ended, tasks, result):
    assert classify(ended, evidence(ended, tasks)).result is result


def test_a_branch_of_any_class_accounts_for_its_skips():
    ended, tasks = run("success"), [FIRST, unrun("b", 4.9)]
    assert classify(ended, evidence(ended, tasks, ["a"])).result is Result.SUCCEEDED


def test_a_timeout_needs_the_limit_to_have_passed():
    ended, tasks = run("failed"), [ran("a", "skipped", 1, None), Task(task_id="b")]
    results = [
        classify(ended, evidence(ended, tasks, timeout=timedelta(seconds=limit))) for limit in (19, 21)
    ]
    assert [outcome.result for outcome in results] == [Result.TIMED_OUT, Result.FAILED]


@pytest.mark.parametrize(("marked_at", "result"), [(10, Result.MARKED_SUCCESS), (-10, Result.SUCCEEDED)])
def test_a_mark_is_void_once_work_has_run_after_it(marked_at, result):
    ended = run("success")
    assert classify(ended, evidence(ended, [FIRST], mark=Mark(State.SUCCESS, at(marked_at)))).result is result


@pytest.mark.parametrize(
    ("ended", "tasks", "cancel", "result"),
    [
        (run("failed"), OWN_FAILURE, CancelStage.SENT, Result.FAILED),
        (run("failed"), MARKED, CancelStage.SENT, Result.CANCELLED),
        (run("success", 25), [FIRST, unrun("b", 10)], CancelStage.TAKEN, Result.CANCELLED),
        # Only its teardown was left to run.
        (run("success"), [FIRST], CancelStage.TAKEN, Result.SUCCEEDED),
    ],
)
def test_a_cancel_is_classified_by_its_effect(ended, tasks, cancel, result):
    assert classify(ended, evidence(ended, tasks), cancel).result is result


@pytest.mark.parametrize(("marked_at", "result"), [(18.9, Result.CANCELLED), (8, Result.FAILED)])
def test_a_cancel_in_the_audit_log_counts_only_if_it_stopped_a_task(marked_at, result):
    ended = run("failed")
    read = evidence(ended, OWN_FAILURE[:2], mark=Mark(State.FAILED, at(marked_at)))
    assert classify(ended, read, CancelStage.SENT).result is result


def test_an_ending_waits_while_it_may_or_may_not_be_the_cancel():
    running, read = run("running", None), evidence(run("failed"), MARKED)
    waits = {
        cancel: [must_wait(stored_as(running, cancel=cancel), one) for one in (None, read)]
        for cancel in CancelStage
    }
    assert {cancel: pair for cancel, pair in waits.items() if any(pair)} == {
        CancelStage.SENDING: [True, True],
        CancelStage.SENT: [True, False],
    }


def test_a_run_ends_again_only_after_a_clear_or_a_mark():
    stored, clocks = stored_as(run("failed")), Clocks(at(60), at(60), at(50))
    assert not has_changed(run("failed", 28), stored, at(40))
    for live, result in [
        (run("failed", 50, 45), Result.FAILED),
        (run("success", 28), Result.MARKED_SUCCESS),
    ]:
        assert has_changed(live, stored, at(40))
        assert ending_of(live, stored, clocks).result is result


def test_a_success_is_unknown_until_its_tasks_are_read():
    ended, clocks = run("success", start=10), Clocks(at(60), at(60), at(50))
    assert ending_of(ended, None, clocks).result is Result.UNKNOWN
    read = evidence(ended, [FIRST, ran("b", "success", 11, 19)])
    findings = classified_late(stored_as(ended, result=Result.UNKNOWN), read)
    assert (findings.result, findings.is_resumed) == (Result.SUCCEEDED, True)
    assert (
        classified_late(stored_as(ended, result=Result.MARKED_SUCCESS), read).result is Result.MARKED_SUCCESS
    )


@pytest.mark.parametrize(("sensor_end", "is_cut"), [(2, True), (18.8, False)])
def test_a_failure_cuts_a_sensor_only_if_its_row_was_written_long_after_its_last_poke(sensor_end, is_cut):
    ended, sensor, failed = run("success"), ran("a", "skipped", 1, sensor_end), ran("b", "failed", 1, 19)
    skips = evidence(ended, [sensor, failed]).value.skips
    stop = run_graph.stop_of(ended, [sensor, failed], skips, None, None)
    assert run_graph.to_clear([sensor, failed], skips, stop, [sensor]) == [sensor] * is_cut + [failed]


def test_what_a_branch_skipped_just_before_a_stop_stays_skipped_but_its_choice_runs():
    ended, other, chosen = run("failed", 6), unrun("b", 4.9), unrun("c", 5.5)
    tasks, graph = [BRANCH, other, chosen], [GraphTask(task_id="a", downstream=("b", "c"))]
    skips = run_graph.sort_skips(ended, tasks, graph)
    stop = run_graph.stop_of(ended, tasks, skips, None, None)
    assert run_graph.to_clear(tasks, skips, stop, [other, chosen]) == [chosen]


def test_a_retried_runs_short_time_is_left_out_of_the_usual_one():
    whole, short = run("success", 600), run("success", 20)
    assert runs.usual_seconds_in_airflow([whole, short, short], lambda one: one is short) == 600
    assert runs.usual_seconds_in_airflow([short], lambda one: True) is None
    stored = [
        stored_as(whole, result=Result.SUCCEEDED, endings=1),
        stored_as(short, result=Result.SUCCEEDED, endings=2),
        stored_as(short, result=Result.SUCCEEDED, endings=1, is_resumed=True),
        stored_as(short, result=Result.NOTHING_RAN, endings=1),
    ]
    assert history.usual_seconds(stored) == 600
    assert history.success_rate(stored) == (3, 3)


def test_a_task_that_stays_blocked_after_a_rerun_is_no_sign_of_a_mark():
    ended, tasks = run(State.FAILED), [FIRST, unrun("b", -30, "upstream_failed")]
    assert classify(ended, evidence(ended, tasks)) == RunOutcome(
        Result.FAILED,
        "b has not run, because of an earlier failure. No task is failed now.",
    )


def test_a_mark_is_not_the_fallback_for_a_run_that_failed_with_no_failed_task():
    ended = run("failed")
    for tasks in ([], [FIRST], [FIRST, unrun("b", 19.99)]):
        read = evidence(ended, tasks)
        assert classify(ended, read)[:2] == (
            Result.FAILED,
            "No task failed, and Airflow does not show what stopped the run.",
        )
        assert "I could not check" in classify(ended, Partial(read.value, at(30), Gap.NO_RIGHT)).explanation


def test_incomplete_evidence_proves_no_success():
    ended = run("success")
    read = evidence(ended, [BRANCH, unrun("b", 4.9)])
    assert classify(ended, Partial(read.value, at(30), Gap.NO_RIGHT)).result is Result.UNKNOWN


def answered(answer, state="success", **fields):
    task = ran("ask", state, 1, 5, operator="ApprovalOperator", **fields)
    return Question(run=REF, task=task, subject="Pay?", options=("Approve", "Reject"), chosen=(answer,))


@pytest.mark.parametrize(
    ("state", "questions", "others", "result", "is_rejected"),
    [
        ("success", [answered("Reject")], [], Result.REJECTED, True),
        ("success", [answered("Approve")], [], Result.SUCCEEDED, False),
        ("success", [answered("Reject")], [ran("b", "failed", 1, 2)], Result.FAILED, True),
        # With `fail_on_reject`, the DAG itself asks for a failure.
        ("failed", [answered("Reject", "failed")], [], Result.FAILED, True),
        (
            "success",
            [answered("Approve", loop_pass=2), answered("Reject", loop_pass=1)],
            [],
            Result.SUCCEEDED,
            False,
        ),
    ],
)
def test_a_rejection_is_its_own_ending_unless_a_task_failed(state, questions, others, result, is_rejected):
    tasks = [*(question.task for question in questions), *others]
    outcome = classify(run(state), Complete(Evidence(tasks, questions=questions), at(30)))
    assert (outcome.result, bool(outcome.rejection)) == (result, is_rejected)


def test_a_rejected_run_is_no_success_in_the_rate():
    stored = [stored_as(run("success"), result=result) for result in (Result.REJECTED, Result.SUCCEEDED)]
    assert history.success_rate(stored)[:2] == (1, 1)
