"""Follows what a DAG or run waits for up to the root cause, and finds what a failed run holds up."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import islice
from typing import Any, NamedTuple, Protocol

from bot.features.upstream.model import Chain, Edge, Step, StepStatus, Subject, Via
from bot.kernel.facts import Complete, Fact, Gap, Partial, known
from bot.kernel.model.dags import Condition, Dag, GraphTask, ScheduleKind
from bot.kernel.model.runs import ACTIVE, Awaited, Run, RunRef, State, Task
from bot.kernel.model.tracking import AT_WORK, FailedTasks

# Of one step's sensors, dates or assets, this many are followed: those whose runs look worst.
MAX_DEPENDENCIES = 20
# For more awaited dates than this, one list of runs is cheaper than a request for each date.
MAX_DATES_ASKED_SINGLY = 2
WAITING_STATES = (*AT_WORK, "up_for_retry")
# A run's timeout skips its unfinished tasks at about the moment when it ends.
_CUT_SHORT_WITHIN = timedelta(seconds=5)
# An awaited run that does not exist ranks after a failed one, and before an unfinished one.
_RUN_SEVERITY = {State.FAILED: 0, State.SUCCESS: 3}
MAX_STEPS = 5
# Once this many DAGs and runs have been looked at, only the first dependency of each step is followed.
MAX_INSPECTED = 25
_SEVERITY = {status: place for place, status in enumerate(StepStatus)}

MAX_CANDIDATES = 20


class UnreadableError(Exception):
    """The bot's Airflow account may not read that."""


class Facts(Protocol):
    """None means that Airflow has no such thing. Each call may raise `UnreadableError`."""

    def dag(self, dag_id: str) -> Dag | None: ...

    def run(self, dag_id: str, run_id: str) -> Run | None: ...

    def run_for(self, dag_id: str, logical_date: datetime) -> Run | None: ...

    def runs_for(self, dag_id: str, first: datetime, last: datetime) -> Fact[Sequence[Run]]: ...

    def latest_runs(self, dag_id: str) -> Sequence[Run]:
        """A few, the newest first."""

    def tasks(self, ref: RunRef) -> Sequence[Task]: ...

    def graph(self, dag_id: str) -> Sequence[GraphTask]: ...

    def group_members(self, ref: RunRef, group_id: str) -> tuple[str, ...]:
        """Empty if Airflow does not show them."""

    def awaited(self, ref: RunRef, task: Task) -> Awaited: ...

    def condition(self, dag_id: str) -> Fact[Condition | None]:
        """Of a DAG that assets start."""

    def consumers(self, dag_id: str) -> Fact[Sequence[str]]:
        """The DAGs that are scheduled on an asset which this one makes."""

    def waiting_runs(self, dag_id: str) -> Fact[Sequence[RunRef]]:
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
    # Why it may have dependencies that are missing here.
    gap: Gap | None = None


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
            return _inspect_dag(facts, Node(node.dag_id), has_succeeded=True)
        return found
    except UnreadableError:
        return Inspection(step_at(node, StepStatus.UNREADABLE))


def waiters_among(tasks: Sequence[Task]) -> list[Task]:
    return [task for task in tasks if task.waits_for_dag and task.state in WAITING_STATES]


def step_at(node: Node, status: StepStatus, **fields: Any) -> Step:
    run = node.run
    date = node.date or (run.logical_date if run and run.run_type in ("scheduled", "backfill") else None)
    return Step(dag_id=node.dag_id, run_id=run.ref.run_id if run else "", status=status, date=date, **fields)


def _inspect_dag(facts: Facts, node: Node, has_succeeded: bool = False) -> Inspection:
    if (dag := facts.dag(node.dag_id)) is None:
        return Inspection(step_at(node, StepStatus.NO_DAG))
    if dag.is_paused:
        return Inspection(step_at(node, StepStatus.PAUSED))
    if dag.has_import_errors:
        return Inspection(step_at(node, StepStatus.BROKEN_FILE))
    if node.date and dag.next_logical_date and dag.next_logical_date > node.date:
        return Inspection(step_at(node, StepStatus.PASSED_OVER))
    reason = "It runs only when triggered." if dag.kind is ScheduleKind.MANUAL else ""
    no_run = step_at(node, StepStatus.NO_RUN, at=dag.next_run_at, reason=reason)
    if node.date or not dag.kind.uses_assets:
        return Inspection(no_run)
    if isinstance(condition := facts.condition(node.dag_id), Partial):
        return Inspection(no_run, gap=condition.gap)
    if not (condition.value and (lacks := condition.value.unmet())):
        return Inspection(no_run)
    has = tuple(asset.name for asset in condition.value.assets() if asset.has_arrived)
    runs_by_time = dag.kind.is_due_by_time
    step = step_at(
        node,
        StepStatus.WAITING,
        at=dag.next_run_at if runs_by_time else None,
        has=has,
        lacks=lacks,
        runs_by_time=runs_by_time,
        is_up_to_date=has_succeeded and not has,
    )
    found = list(islice(_asset_dependencies(facts, lacks, runs_by_time), MAX_DEPENDENCIES + 1))
    return _with_dependencies(step, found, is_all=len(found) <= MAX_DEPENDENCIES)


def _asset_dependencies(facts: Facts, lacks: Condition, runs_by_time: bool) -> Iterator[UpstreamDependency]:
    for asset in lacks.assets():
        producers: dict[str, tuple[str, ...]] = defaultdict(tuple)
        for producer in asset.producers:
            producers[producer.dag_id] += (producer.task_id,)
        has_alternative = runs_by_time or len(producers) > 1 or not lacks.requires(asset)
        edge = Edge(via=Via.ASSET, asset=asset.name, has_alternative=has_alternative)
        for dag_id, task_ids in producers.items():
            try:
                yield UpstreamDependency(present_node(facts, dag_id, task_ids), edge)
            except UnreadableError:
                yield UpstreamDependency(Node(dag_id), edge, is_readable=False)


def _with_dependencies(step: Step, found: Sequence[UpstreamDependency], is_all: bool) -> Inspection:
    """Keeps those whose runs look worst, and notes when one that it drops could be the cause."""
    ranked = sorted(found, key=lambda one: _RUN_SEVERITY.get(one.node.run.state, 2) if one.node.run else 1)
    is_complete = is_all and all(map(_is_met, ranked[MAX_DEPENDENCIES:]))
    return Inspection(step, ranked[:MAX_DEPENDENCIES], None if is_complete else Gap.LIMIT)


def _is_met(dependency: UpstreamDependency) -> bool:
    """A run's success says nothing of one task in it, or of the next update of an asset."""
    node = dependency.node
    return bool(node.run and node.run.state is State.SUCCESS and not (node.task_ids or node.group_id))


def _inspect_run(facts: Facts, node: Node, run: Run) -> Inspection:
    is_whole = not node.task_ids
    if run.state is State.SUCCESS and is_whole:
        return Inspection(step_at(node, StepStatus.SUCCEEDED, at=run.ended_at))
    tasks = [] if run.state is State.QUEUED else facts.tasks(run.ref)
    if tasks and not is_whole:
        wanted = [task for task in tasks if task.task_id in node.task_ids]
        if settled := _settled(node, wanted):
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
    waiting = _inspect_waiters(
        facts, step_at(node, StepStatus.TASK_FAILED if failed else StepStatus.WAITING), run, waiters
    )
    if waiting.dependencies:
        return waiting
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
    return _inspect_waiters(facts, step_at(node, status, task=task, at=run.ended_at), run, waiters)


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


def _inspect_waiters(facts: Facts, step: Step, run: Run, waiters: Sequence[Task]) -> Inspection:
    """Adds to the step what these tasks of its run wait for."""
    found: list[UpstreamDependency] = []
    is_all = len(waiters) <= MAX_DEPENDENCIES
    for waiter in waiters[:MAX_DEPENDENCIES]:
        of_waiter, has_all = _awaited_by(facts, run, waiter)
        found += of_waiter
        is_all &= has_all
    inspection = _with_dependencies(step, found, is_all)
    return inspection._replace(dependencies=[_with_members(facts, one) for one in inspection.dependencies])


def _awaited_by(facts: Facts, run: Run, waiter: Task) -> tuple[list[UpstreamDependency], bool]:
    """One dependency for each run that the task awaits, and whether those are all."""
    assert waiter.dependency is not None
    dependency, awaited = waiter.dependency, facts.awaited(run.ref, waiter)
    target = Node(dependency.dag_id, task_ids=dependency.task_ids, group_id=dependency.group_id)
    edge = Edge(via=Via.TRIGGER if dependency.is_trigger else Via.SENSOR)
    try:
        if awaited.dates:
            by_date = _runs_by_date(facts, target.dag_id, awaited.dates)
            nodes = [target._replace(run=found, date=date) for date, found in by_date.items()]
            is_all = by_date.keys() == set(awaited.dates)
        elif awaited.run_ids or dependency.is_trigger:
            named = [facts.run(target.dag_id, run_id) for run_id in awaited.run_ids[:MAX_DEPENDENCIES]]
            nodes = [
                target._replace(run=found, date=None if dependency.is_trigger else found.logical_date)
                for found in filter(None, named)
            ]
            is_all = len(named) == len(awaited.run_ids)
        else:
            latest = next(iter(facts.latest_runs(target.dag_id)), None)
            nodes, is_all = [target._replace(run=latest, date=latest.logical_date if latest else None)], True
            edge = Edge(via=Via.SENSOR, is_latest=latest is not None)
    except UnreadableError:
        return [UpstreamDependency(target, edge, waiter, is_readable=False)], True
    return [UpstreamDependency(node, edge, waiter) for node in nodes], is_all


def _runs_by_date(facts: Facts, dag_id: str, dates: Sequence[datetime]) -> dict[datetime, Run | None]:
    """None means that the date has no run. A date that could not be checked is left out."""
    if len(dates) <= MAX_DATES_ASKED_SINGLY:
        return {date: facts.run_for(dag_id, date) for date in dates}
    listed = facts.runs_for(dag_id, min(dates), max(dates))
    if isinstance(listed, Partial) and listed.gap is Gap.NO_RIGHT:
        raise UnreadableError
    runs = {run.logical_date: run for run in known(listed)}
    return {date: runs.get(date) for date in dates if date in runs or isinstance(listed, Complete)}


def _with_members(facts: Facts, dependency: UpstreamDependency) -> UpstreamDependency:
    """Only Airflow can say which tasks are in a group: their IDs need not start with the group's."""
    node = dependency.node
    if not (node.run and node.group_id):
        return dependency
    with suppress(UnreadableError):
        if members := facts.group_members(node.run.ref, node.group_id):
            return dependency._replace(node=node._replace(task_ids=members))
    return dependency._replace(edge=dependency.edge.model_copy(update={"unknown_group": node.group_id}))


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
            return Chain(steps=(found.step,), is_cut=bool(found.dependencies), gap=found.gap)
        branches: list[tuple[UpstreamDependency, Chain]] = []
        for dependency in found.dependencies:
            if not branches or self._inspected < MAX_INSPECTED:
                branches.append((dependency, self._branch(path, dependency)))
        dependency, rest = min(branches, key=lambda branch: _severity(*branch))
        skipped = found.dependencies[len(branches) :]
        gaps = [
            found.gap,
            None if all(map(_is_met, skipped)) else Gap.LIMIT,
            *(one.gap for _, one in branches),
        ]
        first = found.step.model_copy(update={"task": dependency.waiter})
        second = rest.steps[0].model_copy(update={"edge": dependency.edge})
        return Chain(
            steps=(first, second, *rest.steps[1:]), is_cut=rest.is_cut, gap=next(filter(None, gaps), None)
        )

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
    # The search stopped at a limit, or could not read something.
    may_be_more: bool = False


def held_up_by(facts: Facts, failed: Run) -> HeldUp:
    root = Node(failed.ref.dag_id, failed)
    held, layer, room, is_all = {root.key: root}, [root], MAX_CANDIDATES, True
    for _ in range(MAX_STEPS):
        blockers, layer = layer, []
        for blocker in blockers:
            candidates, has_all = _candidates(facts, blocker.dag_id, room)
            room, is_all = room - len(candidates), is_all and has_all
            for candidate in candidates:
                found = inspect(facts, candidate)
                if _waits_for(facts, found, blocker):
                    if candidate.key not in held:
                        held[candidate.key] = candidate
                        layer.append(candidate)
                elif found.gap or found.step.status is StepStatus.UNREADABLE:
                    is_all = False
    dag_ids = dict.fromkeys(node.dag_id for node in held.values() if node is not root)
    return HeldUp(tuple(dag_ids), may_be_more=bool(layer) or not is_all)


def _candidates(facts: Facts, dag_id: str, limit: int) -> tuple[list[Node], bool]:
    """The runs and DAGs that may wait for this DAG, and whether those are all."""
    waiting, consumers = facts.waiting_runs(dag_id), facts.consumers(dag_id)
    is_all = isinstance(waiting, Complete) and isinstance(consumers, Complete)
    nodes = []
    for ref in known(waiting)[:limit]:
        try:
            if run := facts.run(ref.dag_id, ref.run_id):
                nodes.append(Node(ref.dag_id, run))
        except UnreadableError:
            is_all = False
    nodes += map(Node, known(consumers))
    return nodes[:limit], is_all and len(known(waiting)) + len(known(consumers)) <= limit


def _waits_for(facts: Facts, found: Inspection, blocker: Node) -> bool:
    is_waiting = found.step.status is StepStatus.WAITING
    return is_waiting and any(_is_blocked(facts, dependency, blocker) for dependency in found.dependencies)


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
