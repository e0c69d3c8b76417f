"""What the bot remembers about runs: their progress, endings and questions."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple, Self

from bot.core.model.dags import DagRef, Frozen
from bot.core.model.runs import Link, Question, RunRef, State, Task, Timed

AT_WORK = ("running", "deferred", "up_for_reschedule", "awaiting_input", "restarting")
FINISHED = ("success", "skipped", "removed", "failed", "upstream_failed")
MOST_NAMED_TASKS = 20


class Progress(Frozen):
    counts: dict[str, int] = {}
    at_work: tuple[str, ...] = ()
    # Why nothing moves, as plain text, and until when if that is known.
    waiting: str = ""
    waiting_until: datetime | None = None
    usual_seconds: float | None = None

    @classmethod
    def of(cls, tasks: Sequence[Task]) -> Self:
        at_work = [task.label for task in tasks if task.state in AT_WORK]
        return cls(counts=Counter(task.state for task in tasks), at_work=tuple(at_work[:MOST_NAMED_TASKS]))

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
    # The number of the ending that followed, whose notice names it.
    ending: int = 0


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
    cancelled_by: str | None = None
    # Whether it has a card.
    followed: bool = False
    # Masked. None until read, and never read for a run that no message shows.
    conf: dict[str, Any] | None = None
    secret_names: tuple[str, ...] = ()
    # The person chose its logical date.
    dated: bool = False
    progress: Progress = Progress()
    links: tuple[Link, ...] = ()
    published: tuple[Link, ...] = ()
    # Why it has not started, as plain text.
    problem: str = ""
    task_marks: tuple[TaskMark, ...] = ()
    endings: int = 0
    # The last ending's state and time; another mark is another ending.
    ending_mark: str = ""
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

    def can_retry(self, ending: "Ending | None") -> bool:
        has_failed_tasks = bool(ending and ending.failed_tasks)
        return self.state in (State.FAILED, State.CANCELLED) or (
            self.state is State.SUCCESS and has_failed_tasks
        )


class RunSummary(NamedTuple):
    """The few columns that tell whether a reading is news, for sifting thousands of runs."""

    id: int
    airflow: str
    dag_id: str
    run_id: str
    state: str
    followed: bool
    ending_mark: str
    changed_at: datetime

    @property
    def ref(self) -> RunRef:
        return RunRef(self.airflow, self.dag_id, self.run_id)


class FailedTasks(Frozen):
    """The tasks that failed themselves, the first to fail first."""

    first: tuple[Task, ...] = ()
    # By task ID, so that a mapped task counts all of its failed copies.
    counts: dict[str, int] = {}

    @classmethod
    def of(cls, tasks: Sequence[Task]) -> Self:
        failed = [task for task in tasks if task.state == "failed"]
        failed.sort(key=lambda task: (task.ended_at is None, task.ended_at, task.label))
        return cls(first=tuple(failed[:MOST_NAMED_TASKS]), counts=Counter(task.task_id for task in failed))


class NewEnding(NamedTuple):
    """An `Ending` that is about to be stored."""

    state: State
    at: datetime
    seconds: float | None = None
    cancelled_by: str | None = None
    failed: FailedTasks | None = None
    needs_alerts: bool = False


class Ending(Frozen):
    id: int
    airflow: str
    run_pk: int
    number: int
    state: State
    # By the bot's clock.
    at: datetime
    seconds: float | None = None
    cancelled_by: str | None = None
    # None while Airflow has not said.
    failed: FailedTasks | None = None
    # The bot's own sentence, such as "The run timed out", and the redacted words of the log.
    explanation: str = ""
    cause: str = ""
    attempts: int = 0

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
