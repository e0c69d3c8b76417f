"""What a failed run holds up: the DAGs that surely wait for it, and those that wait for them."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from bot.core.diagnosis.chains.facts import Facts, UnreadableError
from bot.core.diagnosis.chains.steps import Lead, Node, inspect
from bot.core.diagnosis.chains.upstream import MOST_STEPS
from bot.core.model.chains import Standing, Via
from bot.core.model.runs import Run

MOST_CANDIDATES = 20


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

    for _ in range(MOST_STEPS):
        blockers, layer = layer, []
        for blocker in blockers:
            for candidate in _candidates(facts, blocker.dag_id):
                if (looked_at := looked_at + 1) > MOST_CANDIDATES:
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
    is_held = step.standing is Standing.WAITING and any(_is_blocked(facts, lead, blocker) for lead in leads)
    return candidate if is_held else None


def _is_blocked(facts: Facts, lead: Lead, blocker: Node) -> bool:
    """Whether the lead surely ends at the blocker, and what it wants of that is not done."""
    if lead.node.dag_id != blocker.dag_id or not (lead.is_readable and lead.edge.is_certain):
        return False
    step = inspect(facts, lead.node, wants_next=lead.edge.via is Via.ASSET).step
    run_id = blocker.run.ref.run_id if blocker.run else ""
    return step.run_id == run_id and step.standing in (
        Standing.FAILED,
        Standing.TASK_FAILED,
        Standing.WAITING,
    )
