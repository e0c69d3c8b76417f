"""What following a chain needs to know of one Airflow."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import islice
from typing import Any, NamedTuple, Protocol

from bot.features.upstream.model import Edge, Step, StepStatus, Via
from bot.kernel.model.dags import Condition, Dag, GraphTask
from bot.kernel.model.runs import ACTIVE, Awaited, Run, RunRef, State, Task
from bot.kernel.model.tracking import AT_WORK, FailedTasks

# Of one step's sensors, dates or assets, this many are looked into.
MAX_LEADS = 6
WAITING_STATES = (*AT_WORK, "up_for_retry")
# A run's timeout skips its unfinished tasks at about the moment when it ends.
_CUT_SHORT_WITHIN = timedelta(seconds=5)


class UnreadableError(Exception):
    """The bot's Airflow account may not read that."""


class Facts(Protocol):
    """None means that Airflow has no such thing. Each call may raise `UnreadableError`."""

    def dag(self, dag_id: str) -> Dag | None: ...

    def run(self, dag_id: str, run_id: str) -> Run | None: ...

    def run_for(self, dag_id: str, logical_date: datetime) -> Run | None: ...

    def latest_runs(self, dag_id: str) -> Sequence[Run]:
        """A few, the newest first."""

    def tasks(self, ref: RunRef) -> Sequence[Task]: ...

    def graph(self, dag_id: str) -> Sequence[GraphTask]: ...

    def awaited(self, ref: RunRef, task: Task) -> Awaited: ...

    def condition(self, dag_id: str) -> Condition | None:
        """Of a DAG that assets start."""

    def consumers(self, dag_id: str) -> Sequence[str]:
        """The DAGs that are scheduled on an asset which this one makes."""

    def waiting_runs(self, dag_id: str) -> Sequence[RunRef]:
        """The runs in which a task now waits for some run of this DAG."""


class Node(NamedTuple):
    """A run, or a DAG that has none to show."""

    dag_id: str
    run: Run | None = None
    date: datetime | None = None
    # What is awaited of it; with neither, the whole run.
    task_ids: tuple[str, ...] = ()
    group_id: str = ""

    @property
    def key(self) -> tuple[str, str | datetime | None]:
        return self.dag_id, self.run.ref.run_id if self.run else self.date


class UpstreamDependency(NamedTuple):
    node: Node
    edge: Edge
    # The task that waits for it.
    waiter: Task | None = None
    is_readable: bool = True


class Inspection(NamedTuple):
    step: Step
    leads: Sequence[UpstreamDependency] = ()


def present_node(facts: Facts, dag_id: str, task_ids: tuple[str, ...] = ()) -> Node:
    """The run on which the DAG's next result depends: the oldest at work, or else the last that ended."""
    latest = facts.latest_runs(dag_id)
    active = [run for run in reversed(latest) if run.state in ACTIVE]
    running = [run for run in active if run.state is State.RUNNING]
    return Node(dag_id, next(iter(running or active or latest), None), task_ids=task_ids)


def inspect(facts: Facts, node: Node, wants_next: bool = False) -> Inspection:
    """With `wants_next`, a run that succeeded is past, and the DAG's next one is meant."""
    try:
        found = _inspect_run(facts, node, node.run) if node.run else _inspect_dag(facts, node)
        if wants_next and found.step.standing is StepStatus.SUCCEEDED:
            return _inspect_dag(facts, Node(node.dag_id))
        return found
    except UnreadableError:
        return Inspection(step_at(node, StepStatus.UNREADABLE))


def waiters_among(tasks: Sequence[Task]) -> list[Task]:
    return [task for task in tasks if task.waits_for_dag and task.state in WAITING_STATES]


def step_at(node: Node, standing: StepStatus, **fields: Any) -> Step:
    run = node.run
    date = node.date or (run.logical_date if run and run.run_type in ("scheduled", "backfill") else None)
    return Step(
        dag_id=node.dag_id, run_id=run.ref.run_id if run else "", standing=standing, date=date, **fields
    )


def _inspect_dag(facts: Facts, node: Node) -> Inspection:
    if (dag := facts.dag(node.dag_id)) is None:
        return Inspection(step_at(node, StepStatus.NO_DAG))
    if dag.is_paused:
        return Inspection(step_at(node, StepStatus.PAUSED))
    if dag.has_import_errors:
        return Inspection(step_at(node, StepStatus.NO_RUN, reason="Its file does not import."))
    if node.date and dag.next_logical_date and dag.next_logical_date > node.date:
        return Inspection(step_at(node, StepStatus.PASSED_OVER))
    condition = None if node.date else facts.condition(node.dag_id)
    if condition and (lacks := condition.unmet()):
        has = tuple(asset.name for asset in condition.assets() if asset.has_arrived)
        leads = list(islice(_asset_leads(facts, lacks), MAX_LEADS))
        return Inspection(step_at(node, StepStatus.WAITING, has=has, lacks=lacks), leads)
    reason = "" if dag.schedule else "It runs only when triggered."
    return Inspection(step_at(node, StepStatus.NO_RUN, at=dag.next_run_at, reason=reason))


def _asset_leads(facts: Facts, lacks: Condition) -> Iterator[UpstreamDependency]:
    for asset in lacks.assets():
        makers: dict[str, tuple[str, ...]] = defaultdict(tuple)
        for producer in asset.producers:
            makers[producer.dag_id] += (producer.task_id,)
        has_alternative = len(makers) > 1 or not lacks.requires(asset)
        edge = Edge(via=Via.ASSET, asset=asset.name, has_alternative=has_alternative)
        for dag_id, task_ids in makers.items():
            try:
                yield UpstreamDependency(present_node(facts, dag_id, task_ids), edge)
            except UnreadableError:
                yield UpstreamDependency(Node(dag_id), edge, is_readable=False)


def _inspect_run(facts: Facts, node: Node, run: Run) -> Inspection:
    is_whole = not (node.task_ids or node.group_id)
    if run.state is State.SUCCESS and is_whole:
        return Inspection(step_at(node, StepStatus.SUCCEEDED, at=run.ended_at))
    tasks = [] if run.state is State.QUEUED else facts.tasks(run.ref)
    if tasks and not is_whole:
        if settled := _settled(node, wanted := _wanted(node, tasks)):
            return Inspection(settled)
        tasks = _with_ancestors(facts, node, wanted, tasks)
    failed = FailedTasks.of(tasks).first
    if own := [task for task in failed if not task.waits_for_dag]:
        standing = StepStatus.FAILED if run.state is State.FAILED else StepStatus.TASK_FAILED
        return Inspection(step_at(node, standing, task=own[0], at=own[0].ended_at or run.ended_at))
    if run.state not in ACTIVE:
        return _inspect_ended(facts, node, run, failed or _cut_short(run, tasks))
    if (dag := facts.dag(node.dag_id)) and dag.holds_runs and not failed:
        return Inspection(step_at(node, StepStatus.PAUSED))
    waiters = failed or waiters_among(tasks)
    if leads := _task_leads(facts, run, waiters):
        return Inspection(step_at(node, StepStatus.TASK_FAILED if failed else StepStatus.WAITING), leads)
    if failed:
        return Inspection(step_at(node, StepStatus.TASK_FAILED, task=failed[0], at=failed[0].ended_at))
    working = next((task for task in tasks if task.state in WAITING_STATES), None)
    standing = StepStatus.QUEUED if run.state is State.QUEUED else StepStatus.RUNNING
    return Inspection(step_at(node, standing, task=working))


def _inspect_ended(facts: Facts, node: Node, run: Run, waiters: Sequence[Task]) -> Inspection:
    task = next((task for task in waiters if task.state == "failed"), None)
    if run.state is State.SUCCESS and not task:
        return Inspection(step_at(node, StepStatus.SUCCEEDED, at=run.ended_at))
    standing = StepStatus.FAILED if run.state is State.FAILED else StepStatus.TASK_FAILED
    return Inspection(step_at(node, standing, task=task, at=run.ended_at), _task_leads(facts, run, waiters))


def _wanted(node: Node, tasks: Sequence[Task]) -> Sequence[Task]:
    if node.group_id:
        # A group may leave its name out of its tasks' IDs.
        return [task for task in tasks if task.task_id.startswith(f"{node.group_id}.")] or tasks
    return [task for task in tasks if task.task_id in node.task_ids]


def _settled(node: Node, wanted: Sequence[Task]) -> Step | None:
    """The step, if nothing more will come of the awaited tasks and none of them failed."""
    if absent := sorted(set(node.task_ids) - {task.task_id for task in wanted}):
        return step_at(node, StepStatus.NO_TASK, task=Task(task_id=absent[0]))
    if any(task.state not in ("success", "skipped", "removed") for task in wanted):
        return None
    if skipped := next((task for task in wanted if task.state == "skipped"), None):
        return step_at(node, StepStatus.SKIPPED, task=skipped, at=skipped.ended_at)
    last = max(wanted, key=lambda task: task.ended_at.timestamp() if task.ended_at else 0)
    return step_at(node, StepStatus.SUCCEEDED, task=last, at=last.ended_at)


def _with_ancestors(facts: Facts, node: Node, wanted: Sequence[Task], tasks: Sequence[Task]) -> list[Task]:
    """A failure in another branch of the run is not what holds the awaited tasks up."""
    found = {task.task_id for task in wanted if task.state != "success"}
    unstarted = {task.task_id for task in wanted if task.state in ("none", "upstream_failed")}
    parents = defaultdict(set)
    for declared in facts.graph(node.dag_id) if unstarted else ():
        for below in declared.downstream:
            parents[below].add(declared.task_id)
    while unstarted:
        unstarted = {parent for task_id in unstarted for parent in parents[task_id]} - found
        found |= unstarted
    return [task for task in tasks if task.task_id in found]


def _cut_short(run: Run, tasks: Sequence[Task]) -> list[Task]:
    """The tasks that were still waiting when the run timed out."""
    return [
        task
        for task in tasks
        if task.waits_for_dag and task.state == "skipped" and task.ended_at and run.ended_at
        if run.state is State.FAILED and task.ended_at >= run.ended_at - _CUT_SHORT_WITHIN
    ]


def _task_leads(facts: Facts, run: Run, waiters: Sequence[Task]) -> list[UpstreamDependency]:
    leads = (lead for waiter in waiters[:MAX_LEADS] for lead in _leads_of(facts, run, waiter))
    return list(islice(leads, MAX_LEADS))


def _leads_of(facts: Facts, run: Run, waiter: Task) -> Iterator[UpstreamDependency]:
    assert waiter.dependency is not None
    dependency, awaited = waiter.dependency, facts.awaited(run.ref, waiter)
    target = Node(dependency.dag_id, task_ids=dependency.task_ids, group_id=dependency.group_id)
    edge = Edge(via=Via.TRIGGER if dependency.is_trigger else Via.SENSOR)
    try:
        for run_id in awaited.run_ids:
            if found := facts.run(target.dag_id, run_id):
                date = None if dependency.is_trigger else found.logical_date
                yield UpstreamDependency(target._replace(run=found, date=date), edge, waiter)
        for date in awaited.dates:
            yield UpstreamDependency(
                target._replace(run=facts.run_for(target.dag_id, date), date=date), edge, waiter
            )
        if not (awaited.dates or awaited.run_ids or dependency.is_trigger):
            latest = next(iter(facts.latest_runs(target.dag_id)), None)
            node = target._replace(run=latest, date=latest.logical_date if latest else None)
            yield UpstreamDependency(node, Edge(via=Via.SENSOR, is_latest=latest is not None), waiter)
    except UnreadableError:
        yield UpstreamDependency(target, edge, waiter, is_readable=False)
