"""A chain leads from a DAG or run, through those that it waits for, to the root cause of its delay."""

import datetime as dt
from collections.abc import Callable
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple, Self

from pydantic import AliasChoices, Field

from bot.kernel.facts import Gap
from bot.kernel.model.dags import Condition, DagRef, Frozen
from bot.kernel.model.runs import RunRef, Task
from bot.kernel.model.tracking import TrackedRun
from bot.kernel.secrets.personal_data import MaskedText


class Subject(NamedTuple):
    """A run. With no run ID, it means the DAG's current run, or else its next one."""

    airflow: str
    dag_id: str
    run_id: str = ""

    @property
    def dag(self) -> DagRef:
        return DagRef(self.airflow, self.dag_id)


class Via(StrEnum):
    SENSOR = "sensor"
    ASSET = "asset"
    TRIGGER = "trigger"


class StepStatus(StrEnum):
    """The most severe first."""

    FAILED = "failed"
    # The run itself goes on, or succeeded.
    TASK_FAILED = "task failed"
    CANCELLED = "cancelled"
    NO_DAG = "no dag"
    NO_TASK = "no task"
    BROKEN_FILE = "broken file"
    PAUSED = "paused"
    # The awaited task was skipped.
    SKIPPED = "skipped"
    # The chain has been here before.
    CYCLE = "cycle"
    # It has no run for the awaited date, and its schedule will make none.
    PASSED_OVER = "passed over"
    NO_RUN = "no run"
    WAITING = "waiting"
    QUEUED = "queued"
    RUNNING = "running"
    # The bot's Airflow account may not read it.
    UNREADABLE = "unreadable"
    # Nothing tells which of its runs is awaited.
    UNKNOWN = "unknown"
    # The reader may not view it.
    HIDDEN = "hidden"
    SUCCEEDED = "succeeded"


class Edge(Frozen):
    """How a step is awaited by the one before it."""

    via: Via
    asset: str = ""
    # Airflow does not show which run the sensor awaits, so the step is the DAG's latest run.
    is_latest: bool = False
    # Another asset, another DAG that makes this one, or the waiting DAG's own schedule would do as well.
    has_alternative: bool = False
    # The sensor awaits this task group, but Airflow does not show its tasks. The step is the whole run.
    unknown_group: str = ""

    @property
    def is_certain(self) -> bool:
        return not (self.is_latest or self.has_alternative or self.unknown_group)


class Step(Frozen):
    dag_id: str
    # Empty where there is no run.
    run_id: str = ""
    # Release 0.2.0 stored this field as "standing".
    status: StepStatus = Field(validation_alias=AliasChoices("status", "standing"))
    edge: Edge | None = None
    # The logical date that is awaited, or that a scheduled run is for.
    date: datetime | None = None
    # That run's date in its DAG's time zone, where it differs.
    local_day: dt.date | None = None
    # The task that failed, waits, works or is awaited.
    task: Task | None = None
    # The redacted name of that task's copy, from `map_index_template`. It may quote an argument.
    map_label: MaskedText = ""
    # When it ended, or when the DAG's next run is due.
    at: datetime | None = None
    # The bot's own sentence, the moment that ends it, and the redacted words of the task's log.
    reason: str = ""
    reason_until: datetime | None = None
    cause: MaskedText = ""
    # Of a DAG that waits for assets.
    has: tuple[str, ...] = ()
    lacks: Condition | None = None
    # It also runs at its scheduled times without those assets.
    runs_by_time: bool = False
    # Its last run succeeded, and none of its assets has been updated since.
    is_up_to_date: bool = False
    # The stored run and its count of endings, for buttons.
    run_pk: int | None = None
    endings: int = 0
    can_retry: bool = False
    # Airflow shows the run as a success, and so do the sensors that wait for it.
    is_rejected: bool = False


class Chain(Frozen):
    # The subject first.
    steps: tuple[Step, ...]
    # The last step waits for a further DAG, which was not followed.
    is_cut: bool = False
    # Why some of what its steps wait for was not checked. A worse cause than the root may then exist.
    gap: Gap | None = None

    @property
    def root(self) -> Step:
        """The furthest step that has not succeeded. A sensor may fail on a run that succeeds later."""
        unfinished = [step for step in self.steps if step.status is not StepStatus.SUCCEEDED]
        return unfinished[-1] if unfinished else self.steps[0]

    @property
    def leads_upstream(self) -> bool:
        return len(self.steps) > 1 or self.steps[0].lacks is not None

    @property
    def is_idle(self) -> bool:
        """Whether it only waits for assets whose producers are healthy and between two runs."""
        is_between_runs = all(step.lacks or step.status is StepStatus.NO_RUN for step in self.steps)
        return self.steps[0].lacks is not None and is_between_runs and not (self.is_cut or self.gap)

    @property
    def root_key(self) -> str:
        """The same for all chains with one root. Empty where the root is not surely known."""
        root = self.root
        way = self.steps[1 : self.steps.index(root) + 1]
        is_known = root.status not in (StepStatus.HIDDEN, StepStatus.UNKNOWN, StepStatus.UNREADABLE)
        is_certain = all(step.edge and step.edge.is_certain for step in way)
        return f"{root.dag_id}/{root.run_id}" if is_known and is_certain else ""

    def seen_by(self, may_view: Callable[[str], bool]) -> Self:
        """It ends at the first DAG that the reader may not view, and holds nothing of that one."""
        for position, step in enumerate(self.steps):
            if not may_view(step.dag_id):
                edge = step.edge and Edge(via=step.edge.via, asset=step.edge.asset)
                hidden = Step(dag_id="", status=StepStatus.HIDDEN, edge=edge)
                return type(self)(steps=(*self.steps[:position], hidden))
        return self

    def without_causes(self, is_hidden: Callable[[str], bool]) -> Self:
        """It quotes no error or copy's name if it passes through a DAG whose details are hidden."""
        if not any(is_hidden(step.dag_id) for step in self.steps):
            return self
        steps = tuple(step.model_copy(update={"cause": "", "map_label": ""}) for step in self.steps)
        return self.model_copy(update={"steps": steps})


class Lineage(Frozen):
    """What a run or DAG waits for, holds up, was triggered by and has triggered."""

    chain: Chain | None = None
    # The DAGs that wait for this failed run, the nearest first, and whether there may be more.
    held_up: tuple[str, ...] = ()
    holds_up_more: bool = False
    # The run that triggered this one, and those that it triggered.
    parent: RunRef | None = None
    children: tuple[RunRef, ...] = ()

    def seen_by(self, may_view: Callable[[str], bool]) -> Self:
        held_up = tuple(filter(may_view, self.held_up))
        return type(self)(
            chain=self.chain and self.chain.seen_by(may_view),
            held_up=held_up,
            holds_up_more=self.holds_up_more,
            parent=self.parent if self.parent and may_view(self.parent.dag_id) else None,
            children=tuple(child for child in self.children if may_view(child.dag_id)),
        )

    @property
    def is_worth_showing(self) -> bool:
        has_chain = self.chain and (self.chain.leads_upstream or self.chain.gap)
        return bool(has_chain or self.held_up or self.parent or self.children)


class TrackedLineage(Frozen):
    id: int
    airflow: str
    dag_id: str
    run_id: str
    run_pk: int | None = None
    lineage: Lineage = Lineage()
    # The run's `stage` when the lineage was read, and the states of its sensors and triggers when last seen.
    stage: str = ""
    task_states: str = ""
    # It has once been read in full, and not only its chain.
    is_complete: bool = False
    # When an event last called for a read. None while the lineage is not being kept current.
    wanted_at: datetime | None = None
    read_at: datetime | None = None
    changed_at: datetime

    @property
    def subject(self) -> Subject:
        return Subject(self.airflow, self.dag_id, self.run_id)

    def current_for(self, run: TrackedRun | None) -> Lineage:
        """Once the run has ended or started again, only its parent and children still hold."""
        if run is None or stage(run) == self.stage:
            return self.lineage
        return Lineage(parent=self.lineage.parent, children=self.lineage.children)


def may_have_parent(run: TrackedRun) -> bool:
    return run.run_type == "operator_triggered" or (run.run_type == "manual" and run.owner_id is None)


def stage(run: TrackedRun) -> str:
    return f"{run.state}:{run.endings}"
