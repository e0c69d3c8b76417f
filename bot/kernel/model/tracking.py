"""What the bot remembers about runs: their progress, failed tasks, endings and questions."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta
from enum import StrEnum
from typing import Any, NamedTuple, Self

from bot.kernel.model.dags import DagRef, Frozen
from bot.kernel.model.runs import (
    ACTIVE,
    CancelStage,
    CodeVersion,
    Link,
    Question,
    Result,
    Run,
    RunRef,
    State,
    Task,
    Timed,
)
from bot.kernel.secrets.personal_data import MaskedText

AT_WORK = ("running", "deferred", "up_for_reschedule", "awaiting_input", "restarting")
FINISHED = ("success", "skipped", "removed", "failed", "upstream_failed")
MAX_NAMED_TASKS = 20
# A heartbeat, and the minute that a task has to end before it is killed.
STOPPING_TIME = timedelta(seconds=90)


class TryState(StrEnum):
    FAILED = "failed"
    RETRYING = "retrying"
    # The task has been tried again, cleared or marked since.
    PAST = "past"
    # A later try succeeded.
    FIXED = "fixed"


CURRENT = (TryState.FAILED, TryState.RETRYING)


class TaskFailure(Frozen):
    """One failed try."""

    id: int
    airflow: str
    run_pk: int
    # The number of the run's next ending after this try.
    ending_number: int
    task: Task
    state: TryState
    # From `map_index_template`, redacted. It may quote an argument.
    map_label: MaskedText = ""
    # Empty until the log has been asked for.
    cause: MaskedText = ""
    has_log: bool = False
    # The run's followers were notified of it, or of another task that was failed at the time.
    is_notified: bool = False


class CauseGroup(Frozen):
    """Tasks that failed the same way."""

    cause: MaskedText
    # The task whose log `cause` quotes.
    example: Task
    # By task ID.
    counts: dict[str, int]
    # Their words differ in a number, a date or an ID.
    varies: bool = False


class History(Frozen):
    """In how many of the DAG's previous stored runs the task failed the same way."""

    runs: int
    failed: int
    fixed_by_retry: int


class Causes(Frozen):
    # The largest first.
    groups: tuple[CauseGroup, ...] = ()
    # How many tasks' logs were asked for, and how many of those Airflow did not have or could not fetch.
    logs_read: int = 0
    logs_missing: int = 0
    # By a task's label.
    map_labels: dict[str, MaskedText] = {}
    # Of the first group's example.
    history: History | None = None

    def of(self, task: Task) -> str:
        """Empty unless it is the example of a group, as the first to fail usually is."""
        return next((group.cause for group in self.groups if group.example.label == task.label), "")


class Progress(Frozen):
    counts: dict[str, int] = {}
    at_work: tuple[str, ...] = ()
    # Why nothing moves, as plain text, and until when if that is known.
    waiting: str = ""
    waiting_until: datetime | None = None
    usual_seconds: float | None = None
    # The code with which a failed task would be retried.
    retry_code: CodeVersion = CodeVersion.UNVERSIONED

    @classmethod
    def of(cls, tasks: Sequence[Task]) -> Self:
        at_work = [task.label for task in tasks if task.state in AT_WORK]
        return cls(counts=Counter(task.state for task in tasks), at_work=tuple(at_work[:MAX_NAMED_TASKS]))

    @property
    def total(self) -> int:
        return sum(self.counts.values())

    @property
    def at_work_count(self) -> int:
        return self.number(*AT_WORK)

    def number(self, *states: str) -> int:
        return sum(self.counts.get(state, 0) for state in states)


class TaskMark(Frozen):
    """A task that someone marked as a success, or skipped, from Slack."""

    request_pk: int
    label: str
    is_skip: bool
    by: str
    # The labels of the tasks that their trigger rules skip along with it.
    skipped_with: tuple[str, ...] = ()
    # The number of the ending that followed, whose notice names it.
    ending: int = 0


class FailedTasks(Frozen):
    """The tasks that failed themselves, the first to fail first."""

    first: tuple[Task, ...] = ()
    # By task ID, so that a mapped task counts all of its failed copies.
    counts: dict[str, int] = {}

    @classmethod
    def of(cls, tasks: Sequence[Task], state: str = "failed") -> Self:
        failed = [task for task in tasks if task.state == state]
        failed.sort(key=lambda task: (task.ended_at is None, task.ended_at, task.label))
        return cls(first=tuple(failed[:MAX_NAMED_TASKS]), counts=Counter(task.task_id for task in failed))

    @property
    def total(self) -> int:
        return sum(self.counts.values())


class Snapshot(Frozen):
    """A run's tasks as they were when it ended. Retry leaves alone any that has changed since."""

    # By label. A task that is not here had succeeded.
    states: dict[str, str] = {}
    # A cancel, a mark or a timeout ended the run, so tasks that were still stopping change by themselves.
    was_stopped: bool = False
    code: CodeVersion = CodeVersion.UNVERSIONED


class Failing(Frozen):
    """The tasks of a running run that have failed for good, and those that await a retry."""

    failed: FailedTasks = FailedTasks()
    retrying: FailedTasks = FailedTasks()

    @classmethod
    def of(cls, tasks: Sequence[Task]) -> Self:
        return cls(failed=FailedTasks.of(tasks), retrying=FailedTasks.of(tasks, "up_for_retry"))

    @property
    def total(self) -> int:
        return self.failed.total + self.retrying.total


class TrackedRun(Timed):
    id: int
    airflow: str
    dag_id: str
    run_id: str
    state: State
    run_type: str = "manual"
    logical_date: datetime | None = None
    due_at: datetime | None = None
    triggered_by: str = ""
    owner_id: str | None = None
    approver_id: str | None = None
    cancel: CancelStage = CancelStage.NOT_ASKED
    cancelled_by: str | None = None
    cancelled_by_name: str = ""
    # The name of whoever rejected a question before its last ending, if Airflow or the bot knows it.
    rejected_by: str = ""
    # Whether it has a card.
    followed: bool = False
    # Masked. None until read, and never read for a run that no message shows.
    conf: dict[str, Any] | None = None
    secret_names: tuple[str, ...] = ()
    # The person chose its logical date.
    dated: bool = False
    progress: Progress = Progress()
    # Both are empty once it has ended; its `Ending` then has them.
    failing: Failing = Failing()
    causes: Causes = Causes()
    links: tuple[Link, ...] = ()
    published: tuple[Link, ...] = ()
    # Why it has not started, as plain text.
    problem: str = ""
    task_marks: tuple[TaskMark, ...] = ()
    endings: int = 0
    # Tells its last ending from the next: see `ending_token`.
    ending_token: str = ""
    # None until it ends.
    result: Result | None = None
    # Whether `result` rests on its tasks. They are read only for a run that someone is shown.
    is_classified: bool = False
    # Some of its work was done before its last start, so its time is not that of a whole run.
    is_resumed: bool = False
    # One of its tasks ran more than once: Airflow retried it, or someone cleared it.
    has_repeated_task: bool = False
    changed_at: datetime
    created_at: datetime

    @property
    def ref(self) -> RunRef:
        return RunRef(self.airflow, self.dag_id, self.run_id)

    @property
    def dag(self) -> DagRef:
        return DagRef(self.airflow, self.dag_id)

    @property
    def is_scheduled(self) -> bool:
        return self.run_type in ("scheduled", "asset_triggered")

    def can_retry_tasks(self, failure: TaskFailure) -> bool:
        """True while the run goes on and this try is still failed."""
        is_going_on = self.state is State.RUNNING and not self.cancel
        return is_going_on and failure.state is TryState.FAILED and bool(self.failing.failed.total)

    @property
    def can_retry(self) -> bool:
        if self.result is Result.UNKNOWN:
            # It has skipped tasks that nothing accounts for, as after a cancel and the rerun of one task.
            return self.is_classified and self.progress.number("skipped") > 0
        return self.state in (State.FAILED, State.CANCELLED) or self.result is Result.SUCCEEDED_WITH_FAILURES


class RunTimes(NamedTuple):
    """What the stored runs of one DAG say about its timeliness."""

    # When three scheduled runs were due: the latest that started, the oldest queued, the latest success.
    started: datetime | None = None
    queued: datetime | None = None
    succeeded: datetime | None = None
    # When a run of any kind last ended as a success.
    last_success: datetime | None = None


class RunSummary(NamedTuple):
    """The few columns that show whether a run has changed. A poll compares thousands of them."""

    id: int
    airflow: str
    dag_id: str
    run_id: str
    state: str
    followed: bool
    endings: int
    ending_token: str
    changed_at: datetime

    @property
    def ref(self) -> RunRef:
        return RunRef(self.airflow, self.dag_id, self.run_id)


class Findings(NamedTuple):
    """What was learnt about an ending from the run's tasks."""

    result: Result
    explanation: str = ""
    rejection: Question | None = None
    # None if they were not read.
    tasks: Sequence[Task] | None = None
    is_resumed: bool = False
    code: CodeVersion = CodeVersion.UNVERSIONED

    @property
    def rejected_by(self) -> str:
        return self.rejection.answered_by if self.rejection else ""

    @property
    def snapshot(self) -> Snapshot | None:
        """None if its tasks were not read, or it has nothing to retry."""
        if self.tasks is None or self.result in (Result.SUCCEEDED, Result.NOTHING_RAN, Result.REJECTED):
            return None
        states = {task.label: task.state for task in self.tasks if task.state != "success"}
        return Snapshot(states=states, was_stopped=self.result.is_stop, code=self.code)


class NewEnding(NamedTuple):
    """An `Ending` that is about to be stored."""

    findings: Findings
    at: datetime
    seconds: float | None = None
    # False for a run that had long been over when the bot first saw it.
    is_recent: bool = False

    @property
    def result(self) -> Result:
        return self.findings.result


class Ending(Frozen):
    id: int
    airflow: str
    run_pk: int
    number: int
    state: State
    result: Result
    # By the bot's clock.
    at: datetime
    seconds: float | None = None
    # The name of whoever cancelled the run, or rejected one of its questions.
    ended_by: str = ""
    # None while Airflow has not said.
    failed: FailedTasks | None = None
    snapshot: Snapshot | None = None
    # The bot's own sentence, such as "Every task was skipped.", and the redacted words of the log.
    explanation: str = ""
    cause: MaskedText = ""
    # Of all its failed tasks whose logs were read. `cause` is the first one's.
    causes: Causes = Causes()
    # Its diagnosis has run once, or was given up. A late log may still come.
    is_diagnosed: bool = False

    @property
    def tasks_may_run_until(self) -> datetime | None:
        """Airflow ends a stopped run at once, and its running tasks only at their next heartbeat."""
        return self.at + STOPPING_TIME if self.result.is_stop and self.seconds is not None else None

    @property
    def failed_tasks(self) -> tuple[Task, ...]:
        return self.failed.first if self.failed else ()


class TrackedQuestion(Frozen):
    id: int
    airflow: str
    run_pk: int
    key: str
    question: Question
    is_open: bool
    # The Slack user whose answer Airflow took.
    answered_by: str | None = None
    # Airflow has refused the bot's account.
    only_in_airflow: bool = False


def ending_token(run: Run) -> str:
    """Tells one ending of a run from the next: a clear gives it a new start, and a mark a new state.

    The end time would not do. Airflow 2 moves it when a stopped task's process exits, seconds later.
    """
    moment = run.started_at or run.ended_at
    return "" if run.state in ACTIVE else f"{run.state}|{moment and moment.timestamp()}"
