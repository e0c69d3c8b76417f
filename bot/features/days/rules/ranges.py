"""A range of days that is being run: what to start next, how far it is, and when to tell its person."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from enum import StrEnum
from statistics import median
from typing import Any, NamedTuple, Self

from bot.features.days.rules import GRACE, DayStatus, by_day, status_of
from bot.features.days.rules.plan import seconds_for
from bot.kernel.model.dags import Dag, DagRef, Frozen
from bot.kernel.model.runs import CodeVersion, Run, RunRef, State
from bot.kernel.model.timetable import Choice, Slot, attempt_token
from bot.kernel.model.tracking import Ending, TrackedRun
from bot.kernel.secrets.personal_data import MaskedText
from bot.kernel.times.dates import Span, data_date, spans_text

UNDER_WAY = (DayStatus.WAITING, DayStatus.RUNNING, DayStatus.ENDING)
_UNREAD = {State.QUEUED: DayStatus.WAITING, State.RUNNING: DayStatus.RUNNING}
_WITH_FAILURES = (DayStatus.FAILED, DayStatus.PARTLY_FAILED)


class Step(StrEnum):
    CREATE = "create"
    CLEAR = "clear"
    # Only its failed tasks are cleared.
    RETRY = "retry"
    # It belongs to a backfill in Airflow, which the bot only follows.
    BACKFILL = "backfill"


class Change(StrEnum):
    CREATED = "created"
    CLEARED = "cleared"
    RETRIED = "retried"
    STOPPED = "stopped"


CHANGE_OF = {Step.CREATE: Change.CREATED, Step.CLEAR: Change.CLEARED, Step.RETRY: Change.RETRIED}


class Phase(StrEnum):
    PLANNED = "planned"
    # Airflow may or may not have heard.
    STARTING = "starting"
    STARTED = "started"
    # It will not be started.
    DROPPED = "dropped"


UNSTARTED = (Phase.PLANNED, Phase.STARTING)


class RangeRun(Frozen):
    id: int
    range_pk: int
    logical_date: datetime
    slot: Slot
    step: Step
    phase: Phase = Phase.PLANNED
    run_id: str = ""
    # It did not exist before this range.
    is_new: bool = False
    # The finished run that the person saw, which alone may be cleared: see `difference`.
    state_before: State | None = None
    token_before: datetime | None = None
    # The `attempt_token` the attempt that this range started, once that has left the queue.
    token_after: datetime | None = None
    # What the range has done to it that is not in the audit trail yet.
    changes: tuple[Change, ...] = ()
    status: DayStatus = DayStatus.WAITING
    seconds: float | None = None
    # Why it failed: a task or the bot's own sentence, and the redacted words of the log or of Airflow.
    failed_task: str = ""
    reason: str = ""
    cause: MaskedText = ""

    @property
    def day(self) -> date:
        return data_date(self.logical_date)


class NewRun(NamedTuple):
    slot: Slot
    step: Step
    run_id: str
    is_new: bool = True
    state_before: State | None = None
    token_before: datetime | None = None


class Range(Frozen):
    id: int
    airflow: str
    dag_id: str
    span: Span
    choice: Choice
    # None for a backfill that was started in Airflow.
    user_id: str | None = None
    backfill_id: int | None = None
    # Masked, as is the note. Where they hold a secret, an encrypted copy stays until no run needs it.
    conf: dict[str, Any] = {}
    sealed: str = ""
    secret_names: tuple[str, ...] = ()
    wants_run_id: bool = False
    # What the IDs of new runs start with, and their note in Airflow.
    run_id_stem: str = ""
    note: str = ""
    # The code that its preview promised for the runs that it clears.
    code: CodeVersion | None = None
    depends_on_past: bool = False
    usual_seconds: float | None = None
    is_paused: bool = False
    # As the range's job last read it.
    is_dag_paused: bool = False
    is_cancelled: bool = False
    # None for a cancel in Airflow.
    cancelled_by: str | None = None
    cancelled_by_name: str = ""
    # Why nothing moves, as plain text.
    problem: str = ""
    # Each retry of its failed days is a new round, with a ping of its own for whoever asked.
    round: int = 0
    round_user_id: str | None = None
    checked_at: datetime | None = None
    # Set while its next run waits for the DAG's other runs: see `room_in_dag`.
    yields_since: datetime | None = None
    # By Airflow's clock. None for a backfill, and for a range from release 0.2.0.
    previewed_at: datetime | None = None
    created_at: datetime
    finished_at: datetime | None = None

    @property
    def dag(self) -> DagRef:
        return DagRef(self.airflow, self.dag_id)

    def ref(self, run: RangeRun) -> RunRef:
        return RunRef(self.airflow, self.dag_id, run.run_id)

    @property
    def can_control(self) -> bool:
        """Airflow 2's own backfills are processes outside its API."""
        return not (self.finished_at or self.is_cancelled) and bool(self.user_id or self.backfill_id)

    @property
    def can_retry(self) -> bool:
        """Airflow never starts a cleared run of a cancelled backfill."""
        return self.user_id is not None and not self.is_cancelled


class FailureGroup(NamedTuple):
    # Its words are those of its first run.
    example: RangeRun
    runs: list[RangeRun]


def updated(run: RangeRun, tracked: TrackedRun, ending: Ending | None) -> RangeRun:
    """`ending` is None until its tasks have been read, and the run counts as under way meanwhile."""
    unexplained = {"seconds": None, "failed_task": "", "reason": "", "cause": ""}
    if run.token_after is None and tracked.state is not State.QUEUED:
        run = run.model_copy(update={"token_after": attempt_token(tracked)})
    if tracked.state is State.DELETED:
        return run.model_copy(update=unexplained | {"status": DayStatus.DELETED})
    if not ending:
        status = _UNREAD.get(tracked.state, DayStatus.ENDING)
        return run.model_copy(update=unexplained | {"status": status})
    status = status_of(ending.result)
    ended = unexplained | {
        "status": status,
        "seconds": ending.seconds,
        "token_before": attempt_token(tracked),
    }
    if status in _WITH_FAILURES:
        task = ending.failed.first[0].task_id if ending.failed and ending.failed.first else ""
        ended |= {"failed_task": task, "reason": "" if task else ending.explanation, "cause": ending.cause}
    return run.model_copy(update=ended)


def status_of_tracked(run: TrackedRun) -> DayStatus | None:
    """None for a finished run that is not classified yet."""
    return _UNREAD.get(run.state) or (status_of(run.result) if run.result else None)


def is_own_attempt(run: RangeRun, live: Run) -> bool:
    """False once someone else has cleared the run that the range started."""
    return run.token_after is None or live.started_at == run.token_after


class Room(NamedTuple):
    room: int
    yields_since: datetime | None = None


def room_in_dag(dag: Dag, active_runs: int, yields_since: datetime | None, now: datetime) -> Room:
    """How many runs a range may add to a DAG without holding up its schedule.

    The scheduler creates no run while queued and running ones fill `max_active_runs`, so a place is kept
    free for a run that is due. If the scheduler does not use that place for `GRACE`, the range takes it.
    """
    free = (dag.max_active_runs or 0) - active_runs
    if free <= 0:
        return Room(0, now)
    is_due = dag.next_run_at and dag.next_run_at <= now and not (dag.is_paused or dag.has_import_errors)
    if not is_due or (yields_since and now - yields_since > GRACE):
        return Room(free)
    return Room(free - 1) if free > 1 else Room(0, yields_since or now)


def is_held(range_: Range, runs: Sequence[RangeRun]) -> bool:
    """Days that depend on the past do not go on beyond one that did not succeed."""
    planned = [run.logical_date for run in runs if run.phase is Phase.PLANNED]
    return (
        range_.depends_on_past
        and bool(planned)
        and any(
            run.logical_date < min(planned) and run.status in (DayStatus.FAILED, DayStatus.CANCELLED)
            for run in runs
        )
    )


def next_to_start(range_: Range, runs: Sequence[RangeRun]) -> list[RangeRun]:
    """Of the planned runs, as many as the range's own limit allows."""
    if range_.is_paused or range_.is_cancelled or is_held(range_, runs):
        return []
    # A backfill has all of its days queued at once, and keeps to the limit by itself.
    ours = [run for run in runs if run.step is not Step.BACKFILL]
    busy = sum(run.phase is not Phase.PLANNED and run.status in UNDER_WAY for run in ours)
    return [run for run in ours if run.phase is Phase.PLANNED][: max(0, range_.choice.at_once - busy)]


def is_over(runs: Iterable[RangeRun]) -> bool:
    return not any(run.status in UNDER_WAY for run in runs)


def failed(runs: Iterable[RangeRun]) -> list[RangeRun]:
    return [run for run in runs if run.status is DayStatus.FAILED]


def to_retry(runs: Iterable[RangeRun]) -> list[RangeRun]:
    return [run for run in runs if run.status in _WITH_FAILURES and run.phase is Phase.STARTED]


class ShownFailures(NamedTuple):
    """The failed runs that a card shows, in two numbers that fit into a button."""

    # One bit for each of the range's runs.
    positions: int
    # The latest `attempt_token` among them, in microseconds. A run with a later one has been run again since.
    latest_token: int

    @classmethod
    def of(cls, runs: Sequence[RangeRun]) -> Self:
        failures = {run.id: run for run in to_retry(runs)}
        positions = sum(1 << index for index, run in enumerate(runs) if run.id in failures)
        return cls(positions, max(map(token_number, failures.values()), default=0))

    def among(self, runs: Sequence[RangeRun]) -> list[RangeRun]:
        return [run for index, run in enumerate(runs) if self.positions >> index & 1]


def token_number(run: RangeRun) -> int:
    return round(run.token_before.timestamp() * 1e6) if run.token_before else 0


def audit_summary(range_: Range, runs: Sequence[RangeRun]) -> str:
    """What the range has really changed since it began, or since it last ended."""
    kinds = {str(change): [run for run in runs if change in run.changes] for change in Change}
    # A run may end by itself just before it is stopped. A backfill's queued runs are stopped by Airflow.
    kinds[Change.STOPPED] = [
        run
        for run in runs
        if run.status is DayStatus.CANCELLED
        and (Change.STOPPED in run.changes or (run.step is Step.BACKFILL and range_.cancelled_by))
    ]
    kinds["left alone"] = [run for run in runs if run.status is DayStatus.LEFT_ALONE]
    kinds["not started"] = [run for run in runs if run.status is DayStatus.NOT_STARTED]
    parts = [
        f"{len(found)} {word} ({spans_text(run.day for run in found)})"
        for word, found in kinds.items()
        if found
    ]
    return f"range {range_.id}: " + ("; ".join(parts) or "nothing changed")


def counts(runs: Iterable[RangeRun]) -> Counter[DayStatus]:
    return Counter(run.status for run in runs)


def days_of(runs: Iterable[RangeRun]) -> dict[date, DayStatus]:
    return by_day((run.day, run.status) for run in runs)


def seconds_left(range_: Range, runs: Sequence[RangeRun]) -> float | None:
    """By this range's own successes once it has some, and by the DAG's past until then."""
    took = [run.seconds for run in runs if run.seconds is not None and run.status is DayStatus.SUCCEEDED]
    usual = median(took) if took else range_.usual_seconds
    left = sum(run.status in UNDER_WAY for run in runs)
    return seconds_for(left, range_.choice.at_once, usual)


def group_failures(runs: Iterable[RangeRun], by_cause: bool = True) -> list[FailureGroup]:
    """The largest group first. Causes that differ only in a date are one."""
    groups: dict[tuple[str, ...], list[RangeRun]] = {}
    for run in sorted(runs, key=lambda run: run.logical_date):
        if run.status in (*_WITH_FAILURES, DayStatus.LEFT_ALONE) or run.cause:
            cause = re.sub(r"\d{4}-?\d\d-?\d\d(?:[T ][\d:.+]+)?", "", run.cause) if by_cause else ""
            groups.setdefault((run.status, run.failed_task, run.reason, cause), []).append(run)
    return sorted((FailureGroup(found[0], found) for found in groups.values()), key=lambda g: -len(g.runs))
