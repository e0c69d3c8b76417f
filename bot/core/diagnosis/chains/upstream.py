"""Follows what a DAG or run waits for, to the root. Where it waits for several, the gravest is taken."""

from bot.core.diagnosis.chains.facts import Facts, UnreadableError
from bot.core.diagnosis.chains.steps import Inspection, Lead, Node, inspect, present_node, step_at
from bot.core.model.chains import Chain, Standing, Step, Subject, Via

MOST_STEPS = 5
# Once this many DAGs and runs have been looked at, only the first lead of each step is followed.
MOST_INSPECTED = 15
_GRAVITY = {standing: place for place, standing in enumerate(Standing)}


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
        if not found.leads or len(path) > MOST_STEPS:
            return Chain(steps=(found.step,), is_cut=bool(found.leads))
        branches: list[tuple[Lead, Chain]] = []
        for lead in found.leads:
            if not branches or self._inspected < MOST_INSPECTED:
                branches.append((lead, self._branch(path, lead)))
        lead, rest = min(branches, key=lambda branch: _gravity(*branch))
        first = found.step.model_copy(update={"task": lead.waiter})
        second = rest.steps[0].model_copy(update={"edge": lead.edge})
        return Chain(steps=(first, second, *rest.steps[1:]), is_cut=rest.is_cut)

    def _branch(self, path: list[Node], lead: Lead) -> Chain:
        if not lead.is_readable:
            return Chain(steps=(step_at(lead.node, Standing.UNREADABLE),))
        self._inspected += 1
        found = inspect(self._facts, lead.node, wants_next=lead.edge.via is Via.ASSET)
        node = lead.node if found.step.run_id else lead.node._replace(run=None)
        if found.leads and node.key in {passed.key for passed in path}:
            # A DAG that waits for its own last day is its own latest run, which is no cycle.
            unknown = Step(dag_id=node.dag_id, standing=Standing.UNKNOWN)
            return Chain(steps=(unknown if lead.edge.is_latest else step_at(node, Standing.CYCLE),))
        return self.follow([*path, node], found)


def _gravity(lead: Lead, rest: Chain) -> tuple[int, bool]:
    return _GRAVITY[rest.root.standing], not lead.edge.is_certain
