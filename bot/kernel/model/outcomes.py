"""Decides from a run's tasks how it ended. Airflow's own state only follows the last tasks of the graph."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from bot.kernel import text
from bot.kernel.facts import Complete, Fact, known
from bot.kernel.model import run_graph
from bot.kernel.model.runs import CancelStage, CodeVersion, Question, Result, Run, State, Task
from bot.kernel.model.tracking import FINISHED

_PLACEHOLDERS = ("EmptyOperator", "DummyOperator")
_MARK_DURATION = timedelta(seconds=1)
# From a mark's row in the audit log to its last change, on a busy server.
_REQUEST_DURATION = timedelta(seconds=5)


class Mark(NamedTuple):
    state: State
    at: datetime


class Evidence(NamedTuple):
    """What Airflow shows of a finished run. Only an unusual ending needs more than its tasks."""

    # Always all of them: a list of tasks is read whole or not at all.
    tasks: Sequence[Task]
    skips: run_graph.Skips = run_graph.Skips([], [])
    teardown_ids: frozenset[str] = frozenset()
    timeout: timedelta | None = None
    # The last state that a person gave the run, unless it was cleared since.
    mark: Mark | None = None
    questions: Sequence[Question] = ()
    # What a retry would run.
    code: CodeVersion = CodeVersion.UNVERSIONED

    def with_intended_skips(self, labels: Collection[str]) -> "Evidence":
        """Tasks that a person skipped from Slack were not cut short."""
        cut = [task for task in self.skips.cut_short if task.state != "skipped" or task.label not in labels]
        return self._replace(skips=self.skips._replace(cut_short=cut))


class RunOutcome(NamedTuple):
    result: Result
    # A sentence to add to the result's name.
    explanation: str = ""
    rejection: Question | None = None


def is_unusual(run: Run, tasks: Sequence[Task], skips: run_graph.Skips) -> bool:
    """Whether something other than its tasks may have ended the run, which is worth further requests."""
    has_failed = any(task.state == "failed" for task in tasks)
    if run.state is State.FAILED:
        return not has_failed or any(task.state == "skipped" for task in tasks) or _has_outlived(run, tasks)
    return has_failed or bool(skips.cut_short) or _has_outlived(run, tasks) or _has_idle_success(tasks)


def classify(
    run: Run,
    read: Fact[Evidence] | None,
    cancel: CancelStage = CancelStage.NOT_ASKED,
    is_remarked: bool = False,
) -> RunOutcome:
    """How a finished run ended. Every message and list shows what this decides.

    `read` is None before the run's tasks are read. `is_remarked` means a new state without a new start.
    """
    evidence = known(read) if read else None
    if run.state is State.FAILED and run.run_type == "backfill" and not (run.started_at or run.ended_at):
        return RunOutcome(Result.CANCELLED, "Its backfill was cancelled before it started.")
    if cancel is CancelStage.TAKEN and (evidence is None or _has_lost_work(run, evidence)):
        return RunOutcome(Result.CANCELLED)
    if is_remarked:
        return RunOutcome(Result.MARKED_FAILED if run.state is State.FAILED else Result.MARKED_SUCCESS)
    if read is None or evidence is None:
        return RunOutcome(Result.FAILED if run.state is State.FAILED else Result.UNKNOWN)
    is_marked = _was_marked_failed(run, evidence)
    if cancel is CancelStage.SENT and (is_marked or _was_stopped(run, evidence)):
        return RunOutcome(Result.CANCELLED)
    if is_marked:
        return _as_failure(run, Result.MARKED_FAILED)
    return _classify_failure(run, read) if run.state is State.FAILED else _classify_success(run, read)


def _classify_failure(run: Run, read: Fact[Evidence]) -> RunOutcome:
    evidence = known(read)
    if evidence.timeout and run_graph.timed_out_at(run, evidence.timeout):
        limit = text.duration(evidence.timeout.total_seconds())
        return RunOutcome(Result.TIMED_OUT, f"Its limit (dagrun_timeout) is {limit}.")
    if blocked := _only_blocked(evidence):
        have = "has" if len(blocked) == 1 else "have"
        why = "because of an earlier failure. No task is failed now."
        return RunOutcome(Result.FAILED, f"{_names(blocked)} {have} not run, {why}")
    if _has_failed(evidence.tasks):
        rejection = _rejection(evidence)
        return RunOutcome(Result.FAILED, _rejected(rejection) if rejection else "", rejection)
    unknown = "Airflow does not show" if isinstance(read, Complete) else "I could not check"
    return RunOutcome(Result.FAILED, f"No task failed, and {unknown} what stopped the run.")


def _classify_success(run: Run, read: Fact[Evidence]) -> RunOutcome:
    evidence = known(read)
    tasks, cut, mark = evidence.tasks, evidence.skips.cut_short, current_mark(run, evidence)
    if mark and mark.state is State.SUCCESS:
        return RunOutcome(Result.MARKED_SUCCESS)
    if any(task.state not in FINISHED for task in tasks):
        # It was cleared while its tasks were being read.
        return RunOutcome(Result.UNKNOWN)
    if rejection := _rejection(evidence):
        # A task that failed beside the question still needs its alert and its Retry.
        result = Result.FAILED if _has_failed(tasks) else Result.REJECTED
        return RunOutcome(result, _rejected(rejection), rejection)
    if _has_failed(tasks):
        return _as_failure(run, Result.FAILED) if cut else RunOutcome(Result.SUCCEEDED_WITH_FAILURES)
    has_outlived = _has_outlived(run, tasks)
    if has_outlived and (cut or _has_idle_success(tasks)):
        return RunOutcome(Result.MARKED_SUCCESS)
    if cut:
        return RunOutcome(Result.UNKNOWN, f"{_names(cut)} did not run to the end. I cannot tell why.")
    if has_outlived:
        return RunOutcome(Result.UNKNOWN, "It ended before its last task did. I cannot tell why.")
    if _has_idle_success(tasks) and not _did_nothing(tasks):
        return RunOutcome(Result.MARKED_SUCCESS, "Some of its tasks were marked, and never ran.")
    if not isinstance(read, Complete):
        return RunOutcome(Result.UNKNOWN, "I could not check why some of its tasks were skipped.")
    return _classify_undisturbed(read)


def _classify_undisturbed(read: Complete[Evidence]) -> RunOutcome:
    tasks = read.value.tasks
    if not tasks:
        return RunOutcome(Result.NOTHING_RAN, "It has no tasks. Is its date before the DAG's start date?")
    if _did_nothing(tasks):
        has_placeholders = any(task.state == "success" for task in tasks)
        which = "Every task with work to do" if has_placeholders else "Every task"
        return RunOutcome(Result.NOTHING_RAN, f"{which} was skipped.")
    return RunOutcome(Result.SUCCEEDED)


def _did_nothing(tasks: Sequence[Task]) -> bool:
    done = (task for task in tasks if task.state == "success")
    return any(task.state == "skipped" for task in tasks) and all(t.operator in _PLACEHOLDERS for t in done)


def _rejection(evidence: Evidence) -> Question | None:
    """A loop may ask again after a rejection, so only its last pass counts."""
    ended = [one for one in evidence.questions if one.task.state in ("success", "failed")]
    ended.sort(key=lambda one: one.task.loop_pass)
    last = {(one.task.task_id, one.task.map_index): one for one in ended}
    return next((one for one in last.values() if one.is_rejected), None)


def _rejected(question: Question) -> str:
    return f"The answer to the question of {question.task.label} was Reject."


def _names(tasks: Sequence[Task]) -> str:
    labels = [task.label for task in tasks]
    return " and ".join(labels) if len(labels) == 2 else text.some(labels)


def _as_failure(run: Run, result: Result) -> RunOutcome:
    if run.state is State.FAILED:
        return RunOutcome(result)
    return RunOutcome(result, "The run's last tasks were skipped, so Airflow shows it as a success.")


def current_mark(run: Run, evidence: Evidence) -> Mark | None:
    """Not every way to queue a run again is in the audit log, so work begun after a mark voids it."""
    mark = evidence.mark
    if mark is None or not run.started_at or mark.at >= run.started_at:
        return mark
    work = (task for task in evidence.tasks if task.task_id not in evidence.teardown_ids)
    return None if any(map(run_graph.has_started, work)) else mark


def _was_marked_failed(run: Run, evidence: Evidence) -> bool:
    if mark := current_mark(run, evidence):
        return mark.state is State.FAILED and _has_stopped_work(run, evidence, mark)
    if run_graph.timed_out_at(run, evidence.timeout):
        return False
    # The audit log may be closed to the bot, and it hides a mark of many runs at once. But a mark shows in
    # the tasks: it skips the waiting ones, ends the run and fails the running ones, in that order.
    failed = [task for task in evidence.tasks if task.state == "failed"]
    skipped_at, failed_at = run_graph.first_skip(evidence.skips.cut_short), run_graph.first_failure(failed)
    if skipped_at and failed_at and skipped_at < failed_at:
        return True
    if run.state is State.SUCCESS:
        return False
    if failed:
        return _has_outlived(run, failed)
    # Only a running run can time out or deadlock, and only a mark skips the tasks of a queued one.
    return run.started_at is None and skipped_at is not None


def _was_stopped(run: Run, evidence: Evidence) -> bool:
    """Whether its tasks were cut short with none failed, as a mark does to a run whose tasks all wait."""
    is_timeout = run_graph.timed_out_at(run, evidence.timeout) is not None
    has_skips = any(task.state == "skipped" for task in evidence.tasks)
    return run.state is State.FAILED and has_skips and not (is_timeout or _has_failed(evidence.tasks))


def _only_blocked(evidence: Evidence) -> list[Task]:
    """The tasks that stay blocked although the failed task before them has been rerun by itself."""
    if evidence.skips.cut_short or any(task.state == "failed" for task in evidence.tasks):
        return []
    return [task for task in evidence.tasks if task.state == "upstream_failed"]


def _has_stopped_work(run: Run, evidence: Evidence, mark: Mark) -> bool:
    """The audit log also holds a mark that Airflow then failed to make."""
    failed_at = [task.ended_at for task in evidence.tasks if task.state == "failed"]
    if evidence.skips.cut_short or not failed_at:
        return _has_lost_work(run, evidence)
    return any(end is None or mark.at <= end <= mark.at + _REQUEST_DURATION for end in failed_at)


def _has_lost_work(run: Run, evidence: Evidence) -> bool:
    """A run with a teardown to come goes on after a mark, and may end as a success."""
    return run.state is State.FAILED or bool(evidence.skips.cut_short) or _has_failed(evidence.tasks)


def _has_failed(tasks: Sequence[Task]) -> bool:
    return any(task.state in run_graph.FAILED for task in tasks)


def _has_outlived(run: Run, tasks: Sequence[Task]) -> bool:
    """Only just: a task that ends much later than its run has a worker whose clock is wrong."""
    end = run.ended_at
    return any(end and task.ended_at and end <= task.ended_at < end + _MARK_DURATION for task in tasks)


def _has_idle_success(tasks: Sequence[Task]) -> bool:
    return any(
        task.state == "success" and not run_graph.has_started(task) and not task.try_number
        for task in tasks
        if task.operator not in _PLACEHOLDERS
    )
