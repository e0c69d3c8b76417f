"""Follows what a DAG or run waits for up to the root cause, and finds what a failed run holds up."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import islice
from typing import Any, NamedTuple, Protocol

from bot.features.upstream.model import Chain, Edge, Step, StepStatus, Subject, Via
from bot.kernel.model.dags import Condition, Dag, GraphTask
from bot.kernel.model.runs import ACTIVE, Awaited, Run, RunRef, State, Task
from bot.kernel.model.tracking import AT_WORK, FailedTasks

# Of one step's sensors, dates or assets, this many are looked into.
MAX_DEPENDENCIES = 6
WAITING_STATES = (*AT_WORK, "up_for_retry")
# A run's timeout skips its unfinished tasks at about the moment when it ends.
_CUT_SHORT_WITHIN = timedelta(seconds=5)
MAX_STEPS = 5
# Once this many DAGs and runs have been looked at, only the first dependency of each step is followed.
MAX_INSPECTED = 15
_SEVERITY = {status: place for place, status in enumerate(StepStatus)}

MAX_CANDIDATES = 20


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
    dependencies: Sequence[UpstreamDependency] = ()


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
        if wants_next and found.step.status is StepStatus.SUCCEEDED:
            return _inspect_dag(facts, Node(node.dag_id))
        return found
    except UnreadableError:
        return Inspection(step_at(node, StepStatus.UNREADABLE))


def waiters_among(tasks: Sequence[Task]) -> list[Task]:
    return [task for task in tasks if task.waits_for_dag and task.state in WAITING_STATES]


def step_at(node: Node, status: StepStatus, **fields: Any) -> Step:
    run = node.run
    date = node.date or (run.logical_date if run and run.run_type in ("scheduled", "backfill") else None)
    return Step(dag_id=node.dag_id, run_id=run.ref.run_id if run else "", status=status, date=date, **fields)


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
        dependencies = list(islice(_asset_dependencies(facts, lacks), MAX_DEPENDENCIES))
        return Inspection(step_at(node, StepStatus.WAITING, has=has, lacks=lacks), dependencies)
    reason = "" if dag.schedule else "It runs only when triggered."
    return Inspection(step_at(node, StepStatus.NO_RUN, at=dag.next_run_at, reason=reason))


def _asset_dependencies(facts: Facts, lacks: Condition) -> Iterator[UpstreamDependency]:
    for asset in lacks.assets():
        producers: dict[str, tuple[str, ...]] = defaultdict(tuple)
        for producer in asset.producers:
            producers[producer.dag_id] += (producer.task_id,)
        has_alternative = len(producers) > 1 or not lacks.requires(asset)
        edge = Edge(via=Via.ASSET, asset=asset.name, has_alternative=has_alternative)
        for dag_id, task_ids in producers.items():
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
        status = StepStatus.FAILED if run.state is State.FAILED else StepStatus.TASK_FAILED
        return Inspection(step_at(node, status, task=own[0], at=own[0].ended_at or run.ended_at))
    if run.state not in ACTIVE:
        return _inspect_ended(facts, node, run, failed or _cut_short(run, tasks))
    if (dag := facts.dag(node.dag_id)) and dag.holds_runs and not failed:
        return Inspection(step_at(node, StepStatus.PAUSED))
    waiters = failed or waiters_among(tasks)
    if dependencies := _task_dependencies(facts, run, waiters):
        return Inspection(
            step_at(node, StepStatus.TASK_FAILED if failed else StepStatus.WAITING), dependencies
        )
    if failed:
        return Inspection(step_at(node, StepStatus.TASK_FAILED, task=failed[0], at=failed[0].ended_at))
    working = next((task for task in tasks if task.state in WAITING_STATES), None)
    status = StepStatus.QUEUED if run.state is State.QUEUED else StepStatus.RUNNING
    return Inspection(step_at(node, status, task=working))


def _inspect_ended(facts: Facts, node: Node, run: Run, waiters: Sequence[Task]) -> Inspection:
    task = next((task for task in waiters if task.state == "failed"), None)
    if run.state is State.SUCCESS and not task:
        return Inspection(step_at(node, StepStatus.SUCCEEDED, at=run.ended_at))
    status = StepStatus.FAILED if run.state is State.FAILED else StepStatus.TASK_FAILED
    return Inspection(
        step_at(node, status, task=task, at=run.ended_at), _task_dependencies(facts, run, waiters)
    )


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


def _task_dependencies(facts: Facts, run: Run, waiters: Sequence[Task]) -> list[UpstreamDependency]:
    dependencies = (
        dependency for waiter in waiters[:MAX_DEPENDENCIES] for dependency in _awaited_by(facts, run, waiter)
    )
    return list(islice(dependencies, MAX_DEPENDENCIES))


def _awaited_by(facts: Facts, run: Run, waiter: Task) -> Iterator[UpstreamDependency]:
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


def trace(facts: Facts, subject: Subject) -> Chain | None:
    """None when Airflow has no such run, or does not let the bot read it."""
    try:
        if not subject.run_id:
            node = present_node(facts, subject.dag_id)
        elif run := facts.run(subject.dag_id, subject.run_id):
            node = Node(subject.dag_id, run)
        else:
            return None
    except UnreadableError:
        return None
    return _Search(facts).follow([node], inspect(facts, node, wants_next=not subject.run_id))


class _Search:
    def __init__(self, facts: Facts) -> None:
        self._facts, self._inspected = facts, 0

    def follow(self, path: list[Node], found: Inspection) -> Chain:
        """The chain that starts at the path's last node."""
        if not found.step.run_id:
            # Its next run is meant, not the one that is past.
            path = [*path[:-1], path[-1]._replace(run=None)]
        if not found.dependencies or len(path) > MAX_STEPS:
            return Chain(steps=(found.step,), is_cut=bool(found.dependencies))
        branches: list[tuple[UpstreamDependency, Chain]] = []
        for dependency in found.dependencies:
            if not branches or self._inspected < MAX_INSPECTED:
                branches.append((dependency, self._branch(path, dependency)))
        dependency, rest = min(branches, key=lambda branch: _severity(*branch))
        first = found.step.model_copy(update={"task": dependency.waiter})
        second = rest.steps[0].model_copy(update={"edge": dependency.edge})
        return Chain(steps=(first, second, *rest.steps[1:]), is_cut=rest.is_cut)

    def _branch(self, path: list[Node], dependency: UpstreamDependency) -> Chain:
        if not dependency.is_readable:
            return Chain(steps=(step_at(dependency.node, StepStatus.UNREADABLE),))
        self._inspected += 1
        found = inspect(self._facts, dependency.node, wants_next=dependency.edge.via is Via.ASSET)
        node = dependency.node if found.step.run_id else dependency.node._replace(run=None)
        if found.dependencies and node.key in {passed.key for passed in path}:
            # A DAG that waits for its own last day is its own latest run, which is no cycle.
            unknown = Step(dag_id=node.dag_id, status=StepStatus.UNKNOWN)
            return Chain(steps=(unknown if dependency.edge.is_latest else step_at(node, StepStatus.CYCLE),))
        return self.follow([*path, node], found)


def _severity(dependency: UpstreamDependency, rest: Chain) -> tuple[int, bool]:
    return _SEVERITY[rest.root.status], not dependency.edge.is_certain


class HeldUp(NamedTuple):
    # The nearest first.
    dag_ids: tuple[str, ...]
    # The search stopped at a limit.
    may_be_more: bool = False


def held_up_by(facts: Facts, failed: Run) -> HeldUp:
    root = Node(failed.ref.dag_id, failed)
    held, layer, looked_at = {root.key: root}, [root], 0

    def result(may_be_more: bool) -> HeldUp:
        dag_ids = dict.fromkeys(node.dag_id for node in held.values() if node is not root)
        return HeldUp(tuple(dag_ids), may_be_more)

    for _ in range(MAX_STEPS):
        blockers, layer = layer, []
        for blocker in blockers:
            for candidate in _candidates(facts, blocker.dag_id):
                if (looked_at := looked_at + 1) > MAX_CANDIDATES:
                    return result(True)
                if (waiter := _waiter(facts, candidate, blocker)) and waiter.key not in held:
                    held[waiter.key] = waiter
                    layer.append(waiter)
    return result(bool(layer))


def _candidates(facts: Facts, dag_id: str) -> Iterator[Node]:
    with suppress(UnreadableError):
        for ref in facts.waiting_runs(dag_id):
            if run := facts.run(ref.dag_id, ref.run_id):
                yield Node(ref.dag_id, run)
    with suppress(UnreadableError):
        yield from map(Node, facts.consumers(dag_id))


def _waiter(facts: Facts, candidate: Node, blocker: Node) -> Node | None:
    step, dependencies = inspect(facts, candidate)
    is_held = step.status is StepStatus.WAITING and any(
        _is_blocked(facts, dependency, blocker) for dependency in dependencies
    )
    return candidate if is_held else None


def _is_blocked(facts: Facts, dependency: UpstreamDependency, blocker: Node) -> bool:
    """Whether the dependency surely ends at the blocker, and what it wants of that is not done."""
    if dependency.node.dag_id != blocker.dag_id or not (
        dependency.is_readable and dependency.edge.is_certain
    ):
        return False
    step = inspect(facts, dependency.node, wants_next=dependency.edge.via is Via.ASSET).step
    run_id = blocker.run.ref.run_id if blocker.run else ""
    return step.run_id == run_id and step.status in (
        StepStatus.FAILED,
        StepStatus.TASK_FAILED,
        StepStatus.WAITING,
    )
