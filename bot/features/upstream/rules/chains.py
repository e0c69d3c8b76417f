"""Follows what a DAG or run waits for, up to the root, and what a failed run holds up."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from bot.features.upstream.model import Chain, Step, StepStatus, Subject, Via
from bot.features.upstream.rules.steps import (
    Facts,
    Inspection,
    Node,
    UnreadableError,
    UpstreamDependency,
    inspect,
    present_node,
    step_at,
)
from bot.kernel.model.runs import Run

MAX_STEPS = 5
# Once this many DAGs and runs have been looked at, only the first lead of each step is followed.
MAX_INSPECTED = 15
_GRAVITY = {standing: place for place, standing in enumerate(StepStatus)}

MAX_CANDIDATES = 20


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
        if not found.leads or len(path) > MAX_STEPS:
            return Chain(steps=(found.step,), is_cut=bool(found.leads))
        branches: list[tuple[UpstreamDependency, Chain]] = []
        for lead in found.leads:
            if not branches or self._inspected < MAX_INSPECTED:
                branches.append((lead, self._branch(path, lead)))
        lead, rest = min(branches, key=lambda branch: _gravity(*branch))
        first = found.step.model_copy(update={"task": lead.waiter})
        second = rest.steps[0].model_copy(update={"edge": lead.edge})
        return Chain(steps=(first, second, *rest.steps[1:]), is_cut=rest.is_cut)

    def _branch(self, path: list[Node], lead: UpstreamDependency) -> Chain:
        if not lead.is_readable:
            return Chain(steps=(step_at(lead.node, StepStatus.UNREADABLE),))
        self._inspected += 1
        found = inspect(self._facts, lead.node, wants_next=lead.edge.via is Via.ASSET)
        node = lead.node if found.step.run_id else lead.node._replace(run=None)
        if found.leads and node.key in {passed.key for passed in path}:
            # A DAG that waits for its own last day is its own latest run, which is no cycle.
            unknown = Step(dag_id=node.dag_id, standing=StepStatus.UNKNOWN)
            return Chain(steps=(unknown if lead.edge.is_latest else step_at(node, StepStatus.CYCLE),))
        return self.follow([*path, node], found)


def _gravity(lead: UpstreamDependency, rest: Chain) -> tuple[int, bool]:
    return _GRAVITY[rest.root.standing], not lead.edge.is_certain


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
    step, leads = inspect(facts, candidate)
    is_held = step.standing is StepStatus.WAITING and any(_is_blocked(facts, lead, blocker) for lead in leads)
    return candidate if is_held else None


def _is_blocked(facts: Facts, lead: UpstreamDependency, blocker: Node) -> bool:
    """Whether the lead surely ends at the blocker, and what it wants of that is not done."""
    if lead.node.dag_id != blocker.dag_id or not (lead.is_readable and lead.edge.is_certain):
        return False
    step = inspect(facts, lead.node, wants_next=lead.edge.via is Via.ASSET).step
    run_id = blocker.run.ref.run_id if blocker.run else ""
    return step.run_id == run_id and step.standing in (
        StepStatus.FAILED,
        StepStatus.TASK_FAILED,
        StepStatus.WAITING,
    )
