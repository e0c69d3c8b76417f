"""Runs, their tasks and their questions, as the bot sees them on any Airflow release."""

from collections.abc import Callable, Iterable
from datetime import datetime
from enum import StrEnum
from statistics import median
from typing import Any, NamedTuple

from pydantic import Field

from bot.kernel.model.dags import DagRef, Frozen, Param

# The last line of a log that could not be fetched to its end.
LOG_CUT = "[The rest of the log was not read.]"

# How many runs count as a DAG's recent history.
HISTORY_DEPTH = 15
# A run that took this share of the longest one's time is taken for a whole run.
WHOLE_SHARE = 0.8


class State(StrEnum):
    QUEUED = "queued"
    RUNNING = "running"
    SUCCESS = "success"
    FAILED = "failed"
    # The bot's own: Airflow knows none of these.
    AWAITING_APPROVAL = "awaiting_approval"
    REQUESTED = "requested"
    # The trigger's answer was lost, and Airflow has not said since whether it has the run.
    UNCONFIRMED = "unconfirmed"
    NOT_STARTED = "not_started"
    CANCELLED = "cancelled"
    REJECTED = "rejected"
    DELETED = "deleted"


ACTIVE = (State.QUEUED, State.RUNNING)
UNSTARTED = (State.AWAITING_APPROVAL, State.REQUESTED, State.UNCONFIRMED)
ENDED = (State.SUCCESS, State.FAILED, State.CANCELLED, State.REJECTED)


class CodeVersion(StrEnum):
    """The code with which a cleared task runs."""

    # Airflow keeps only the DAG's present code.
    UNVERSIONED = "unversioned"
    LATEST = "latest"
    # The version with which its run started.
    ORIGINAL = "original"


class RunRef(NamedTuple):
    airflow: str
    dag_id: str
    run_id: str

    @property
    def dag(self) -> DagRef:
        return DagRef(self.airflow, self.dag_id)


class Timed(Frozen):
    started_at: datetime | None = None
    ended_at: datetime | None = None

    @property
    def seconds(self) -> float | None:
        """None unless it has both started and ended."""
        started, ended = self.started_at, self.ended_at
        return (ended - started).total_seconds() if started and ended else None


class Link(NamedTuple):
    label: str
    url: str


class DagVersion(Frozen):
    number: int
    # Such as a Git commit, and its page. Both are empty unless the DAG's bundle is versioned.
    bundle_version: str = ""
    bundle_url: str = ""


class Run(Timed):
    ref: RunRef
    state: State
    # manual, scheduled, backfill or asset_triggered (Airflow 2's datasets too).
    run_type: str = "manual"
    logical_date: datetime | None = None
    # When the run was due: Airflow 3's `run_after`; on Airflow 2, the end of a scheduled run's interval.
    due_at: datetime | None = None
    # May hold secrets: mask it before it is stored or shown.
    conf: dict[str, Any] = {}
    note: str = ""
    triggered_by: str = ""
    # The latest with which its tasks ran. Airflow 2 keeps no versions.
    version: DagVersion | None = None


class Dependency(Frozen):
    """The other DAG of an external-task sensor, or of a task that triggers one."""

    dag_id: str
    is_trigger: bool = False
    waits: bool = True
    # What a sensor awaits; with neither, the whole run.
    task_ids: tuple[str, ...] = ()
    group_id: str = ""


class Task(Timed):
    task_id: str
    map_index: int = -1
    # Airflow's word for it; "none" before it is scheduled.
    state: str = "none"
    try_number: int = 0
    max_tries: int = 0
    operator: str = ""
    pool: str = ""
    # Only Airflow 3.4 reports it; `Airflow.next_retry_at` serves every release.
    retry_at: datetime | None = None
    # Airflow 3.4's region ID and index, which tell one pass of a loop from the next.
    region: tuple[str, int] | None = None
    # The loop that it is in, and which pass of it, counting from one.
    loop_id: str = ""
    loop_pass: int = 0
    # Airflow 3's ID of this try, and whether its code is from a versioned bundle. Neither is stored.
    instance_id: str = Field("", exclude=True)
    is_versioned: bool = Field(False, exclude=True)
    # From `map_index_template`. It may quote a secret, so it is never stored with the task.
    map_label: str = Field("", exclude=True)
    # Whether it has put a question to a person. It is not stored.
    has_asked: bool = Field(False, exclude=True)
    # Known once the task has started.
    dependency: Dependency | None = None

    @property
    def waits_for_dag(self) -> bool:
        return self.dependency is not None and self.dependency.waits

    @property
    def label(self) -> str:
        name = self.task_id if self.map_index < 0 else f"{self.task_id}[{self.map_index}]"
        return f"{name} (pass {self.loop_pass})" if self.loop_pass else name


class Question(Frozen):
    """A human-in-the-loop task's request."""

    run: RunRef
    task: Task
    # The name of the task's copy, once it has been redacted. It may quote an argument.
    map_label: str = ""
    asked_at: datetime | None = None
    subject: str
    body: str = ""
    options: tuple[str, ...]
    defaults: tuple[str, ...] = ()
    multiple: bool = False
    params: tuple[Param, ...] = ()
    # Airflow user IDs and names; empty when anyone may answer.
    assigned_users: tuple[str, ...] = ()
    # None until it is answered, by a person or by its timeout.
    chosen: tuple[str, ...] | None = None
    answered_by: str = ""

    @property
    def is_rejected(self) -> bool:
        """An `ApprovalOperator` always has these two options."""
        return self.options == ("Approve", "Reject") and self.chosen == ("Reject",)


class Result(StrEnum):
    """How a run ended. Only `outcomes.classify` decides it."""

    SUCCEEDED = "succeeded"
    SUCCEEDED_WITH_FAILURES = "succeeded_with_failures"
    NOTHING_RAN = "nothing_ran"
    FAILED = "failed"
    TIMED_OUT = "timed_out"
    MARKED_FAILED = "marked_failed"
    MARKED_SUCCESS = "marked_success"
    CANCELLED = "cancelled"
    # Someone rejected a task's question, and no task failed. Airflow calls such a run a success.
    REJECTED = "rejected"
    DELETED = "deleted"
    NOT_STARTED = "not_started"
    # Airflow calls it a success, but its tasks have not been read, or do not bear that out.
    UNKNOWN = "unknown"

    @property
    def is_failure(self) -> bool:
        return self in (Result.FAILED, Result.TIMED_OUT, Result.MARKED_FAILED)

    @property
    def is_stop(self) -> bool:
        """Whether the run was ended from outside, with its tasks unfinished."""
        return self in (Result.CANCELLED, Result.MARKED_FAILED, Result.TIMED_OUT)

    @property
    def proves_dag_works(self) -> bool:
        return self is Result.SUCCEEDED

    @property
    def state(self) -> State:
        """The state in which a run with this result is stored."""
        if self in (Result.CANCELLED, Result.REJECTED, Result.DELETED, Result.NOT_STARTED):
            return State(self.value)
        return State.FAILED if self.is_failure else State.SUCCESS


class CancelStage(StrEnum):
    """How far the bot has got with cancelling a run."""

    NOT_ASKED = ""
    SENDING = "sending"
    # Its answer was lost, so Airflow may or may not have taken it.
    SENT = "sent"
    TAKEN = "taken"


class Awaited(NamedTuple):
    """The runs that a task waits for. With neither field, Airflow does not show which."""

    dates: tuple[datetime, ...] = ()
    run_ids: tuple[str, ...] = ()


def usual_seconds_in_airflow(runs: Iterable[Run], was_resumed: Callable[[Run], bool]) -> float | None:
    """For runs whose tasks were not read. `was_resumed` costs a request, so only short runs get it."""
    timed = [(run.seconds, run) for run in runs if run.state is State.SUCCESS and run.seconds is not None]
    long_enough = WHOLE_SHARE * max((seconds for seconds, _ in timed), default=0)
    took = [
        seconds
        for seconds, run in timed
        if (len(timed) > 1 and seconds >= long_enough) or not was_resumed(run)
    ]
    return median(took) if took else None
