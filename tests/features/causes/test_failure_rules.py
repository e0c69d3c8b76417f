from datetime import UTC, datetime, timedelta

import pytest

from bot.features.causes.rules import task_failures as decide
from bot.kernel.model.runs import Task
from bot.kernel.model.tracking import FailedTasks, History, TaskFailure, TryState
from bot.runs.views.failures import failed_line, further_lines

NOON = datetime(2027, 1, 2, 12, tzinfo=UTC)
WAITING = Task(task_id="sensor", state="up_for_reschedule")


def task(task_id="load", index=-1, state="failed", try_number=1):
    return Task(task_id=task_id, map_index=index, state=state, try_number=try_number, ended_at=NOON)


def failure(cause="", of=None, state=TryState.FAILED, run_pk=1, **more):
    fields = {"id": 0, "airflow": "", "ending_number": 1, "has_log": bool(cause)} | more
    return TaskFailure(task=of or task(), cause=cause, state=state, run_pk=run_pk, **fields)


def words(causes, total):
    failed = FailedTasks(first=(task(index=0),), counts={"load": total})
    first, *rest = [failed_line(failed, causes), *further_lines(causes, total)]
    lines = [first._replace(markup=first.markup.rpartition(". ")[2]), *rest]
    return [line.markup + (line.quote and f"\n```{line.quote}```") for line in lines]


def test_tasks_are_grouped_by_cause_and_the_logs_are_counted():
    refused = [failure(f"refused on port {5000 + n}", task(index=n)) for n in range(38)]
    late = [failure("timeout", task(index=n)) for n in (38, 39)]
    causes = decide.summarise([*late, *refused, failure("", task(index=40))])
    assert words(causes, 90) == [
        "38 of `load`, such as `load[0]`:\n```refused on port 5000```",
        "2 of `load`:\n```timeout```",
        "I read 40 of the 90 logs.",
    ]


def test_causes_that_are_not_shown_are_counted():
    causes = decide.summarise([failure(word, task(word)) for word in "uvwxyz"])
    assert words(causes, 6)[-1] == "I read all 6 logs. 2 of them failed in other ways."


@pytest.mark.parametrize(
    ("one", "other", "is_alike"),
    [
        ("no file for 2027-01-02 in job 7c1d-44", "no file for 2027-01-03 in job 9e0f-ab", True),
        ("HTTP 404", "HTTP 503", False),
        ("exit code 1", "exit code 2", False),
        ("KeyError: 'region'", "KeyError: 'day'", False),
    ],
)
def test_numbers_do_not_tell_causes_apart_unless_they_are_codes(one, other, is_alike):
    assert (decide.signature(failure(one)) == decide.signature(failure(other))) is is_alike


def test_the_number_of_logs_is_bounded_and_a_mapped_task_hides_no_other():
    tasks = [*(task(index=n) for n in range(3000)), task("publish")]
    first = decide.to_record(tasks, [])
    assert len(first) == decide.MAX_LOGS
    assert task("publish") in first
    assert decide.to_record(tasks, [failure(of=one) for one in first]) == []


@pytest.mark.parametrize(
    ("now", "state"),
    [
        (task(), TryState.FAILED),
        (task(state="up_for_retry"), TryState.RETRYING),
        (task(state="none"), TryState.PAST),
        (task(try_number=2), TryState.PAST),
        (task(state="success", try_number=2), TryState.FIXED),
        pytest.param(task(state="success"), TryState.PAST, id="a mark is no fix"),
        (None, TryState.PAST),
    ],
)
def test_what_became_of_a_failed_try(now, state):
    assert decide.try_state_of(task(), now) is state


def test_history_counts_runs_in_which_this_task_failed_this_way():
    earlier = [
        failure("full", state=TryState.FIXED, run_pk=2),
        failure("full", task(try_number=2), TryState.FIXED, run_pk=2),
        failure("full", state=TryState.FIXED, run_pk=3),
        failure("full", run_pk=4),
        failure("refused", run_pk=5),
        failure("full", task("other"), run_pk=6),
    ]
    history = decide.history(failure("full"), earlier, 10)
    assert history == History(runs=10, failed=3, fixed_by_retry=2)
    causes = decide.summarise([failure("full")]).model_copy(update={"history": history})
    assert words(causes, 1)[-1] == (
        "I saw this task fail the same way in 3 of the 10 runs before this one that I know of, "
        "and a retry fixed it twice."
    )


def test_two_tries_without_logs_are_not_known_to_be_alike():
    lost = failure("The task left no log.", has_log=False)
    assert decide.history(lost, [lost], 10) is None


def test_people_are_told_a_minute_after_a_failure_for_good_and_only_once():
    going_on = [task(), WAITING]
    assert decide.notify_at([failure()], going_on) == NOON + timedelta(minutes=1)
    assert decide.notify_at([failure(state=TryState.RETRYING)], going_on) is None
    assert decide.notify_at([failure()], [task()]) is None
    assert decide.notify_at([failure(is_notified=True), failure(of=task("other"))], going_on) is None
    assert decide.notify_at([failure(is_notified=True, state=TryState.PAST), failure()], going_on)
