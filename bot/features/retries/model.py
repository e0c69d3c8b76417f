"""A plan is the list of runs that Retry all has previewed, and how far each has got."""

from collections.abc import Collection
from datetime import datetime
from enum import StrEnum
from typing import Self

from bot.kernel.model.dags import Frozen
from bot.kernel.times.dates import Span

# Shows a plan, its subject, in the alert's thread.
PLAN_MESSAGE = "retry_plan"
# Kinds of job. The first has a plan's row ID as its key, and the second that and a DAG's ID.
ADVANCE_JOB, GAPS_JOB = "advance_retries", "find_missed_runs"


class StepState(StrEnum):
    WAITING = "waiting"
    # Its request is stored, and may be waiting for approval.
    REQUESTED = "requested"
    RETRIED = "retried"
    # The rest are final. The tasks that had failed have succeeded, though the run may go on.
    PASSED = "passed"
    FAILED = "failed"
    # It is retried, but will not start until its DAG is unpaused.
    PAUSED = "paused"
    LEFT_ALONE = "left alone"


UNDER_WAY = (StepState.REQUESTED, StepState.RETRIED)


class Step(Frozen):
    run_pk: int
    dag_id: str
    run_id: str
    # Of the ending that the preview showed.
    ending_token: str
    task_ids: tuple[str, ...] = ()
    cause: str = ""
    # The row IDs of the runs upstream that it waits for.
    after: tuple[int, ...] = ()
    needs_approval: bool = False
    state: StepState = StepState.WAITING
    request_key: str = ""
    # Plain text: why it was left alone, how it failed again, or what its retry left out.
    remark: str = ""
    has_same_cause: bool = False

    def to(self, state: StepState, remark: str = "") -> Self:
        return self.model_copy(update={"state": state, "remark": remark})


class Stage(StrEnum):
    PREVIEWED = "previewed"
    RUNNING = "running"
    # The rest are final.
    DONE = "done"
    FIRST_FAILED = "first failed"
    STOPPED = "stopped"
    # Nothing has moved for too long.
    EXPIRED = "expired"


class MissedRuns(Frozen):
    """The scheduled runs of one DAG that never came."""

    dag_id: str
    runs: int
    since: datetime
    until: datetime


def span_of(since: datetime, until: datetime) -> Span:
    """Both are in UTC."""
    first, last = (moment.time().replace(second=0, microsecond=0) for moment in (since, until))
    return Span(since.date(), until.date(), first, last)


class Plan(Frozen):
    id: int
    airflow: str
    user_id: str
    user_name: str
    channel: str | None
    # The message that shows the progress, and in whose thread the rest is said.
    alert_pk: int | None
    # In the order in which they are retried.
    steps: tuple[Step, ...]
    stage: Stage = Stage.PREVIEWED
    stopped_by: str | None = None
    gaps: tuple[MissedRuns, ...] = ()
    changed_at: datetime

    def having(self, *states: StepState) -> list[Step]:
        return [step for step in self.steps if step.state in states]

    def with_steps(self, changed: Collection[Step]) -> Self:
        by_run = {step.run_pk: step for step in changed}
        return self.model_copy(update={"steps": tuple(by_run.get(one.run_pk, one) for one in self.steps)})
