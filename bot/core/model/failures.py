"""The failed tries of tasks, and what their logs say."""

from enum import StrEnum

from bot.core.model.dags import Frozen
from bot.core.model.runs import Task
from bot.core.personal_data import MaskedText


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
    # The run's ending that it led to or comes before.
    ending_number: int
    task: Task
    standing: TryState
    # From `map_index_template`, redacted. It may quote an argument.
    map_label: MaskedText = ""
    # Empty until the log has been asked for.
    cause: MaskedText = ""
    has_log: bool = False
    # The people of the run's cards were told of it, or of another failure that stood at the time.
    is_told: bool = False


class CauseGroup(Frozen):
    """Tasks that failed the same way."""

    cause: MaskedText
    # The one whose words `cause` has.
    example: Task
    # By task ID.
    counts: dict[str, int]
    # Their words differ in a number, a date or an ID.
    varies: bool = False


class History(Frozen):
    """Of the DAG's last stored runs before this one: in how many the task failed the same way."""

    runs: int
    failed: int
    fixed_by_retry: int


class Causes(Frozen):
    # The largest first.
    groups: tuple[CauseGroup, ...] = ()
    logs_read: int = 0
    # By a task's label.
    map_labels: dict[str, MaskedText] = {}
    # Of the first group's example.
    history: History | None = None

    def of(self, task: Task) -> str:
        """Empty unless it is the example of a group, as the first to fail usually is."""
        return next((group.cause for group in self.groups if group.example.label == task.label), "")
