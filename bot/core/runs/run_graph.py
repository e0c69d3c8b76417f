"""How the task instances of one run depend on each other, mapped copies and loop passes included."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from graphlib import TopologicalSorter

from bot.core.model.dags import GraphTask
from bot.core.model.runs import Task
from bot.core.model.tracking import FINISHED
from bot.core.runs.cut_short import FAILED

# A task instance: its task ID, loop pass and map index.
Key = tuple[str, int, int]


def key(task: Task) -> Key:
    return task.task_id, task.loop_pass, task.map_index


def keys(tasks: Iterable[Task]) -> set[Key]:
    return set(map(key, tasks))


def is_other_pass(task: Task, other: Task) -> bool:
    return task.loop_id == other.loop_id and task.loop_pass != other.loop_pass


class RunGraph:
    def __init__(self, tasks: Sequence[Task], graph: Sequence[GraphTask]) -> None:
        self._nodes = {node.task_id: node for node in graph}
        self._copies: dict[str, dict[Key, Task]] = defaultdict(dict)
        for task in tasks:
            self._copies[task.task_id][key(task)] = task
        self._parents: dict[str, set[str]] = {task_id: set() for task_id in self._copies}
        for node in graph:
            for task_id in node.downstream:
                self._parents.setdefault(task_id, set()).add(node.task_id)
        self._order = {
            task_id: n for n, task_id in enumerate(TopologicalSorter(self._parents).static_order())
        }
        self._tasks = sorted(tasks, key=self.position)

    def position(self, task: Task) -> tuple[int, int, int]:
        return self._order[task.task_id], task.loop_pass, task.map_index

    def _upstream(self, task: Task) -> list[Task]:
        """In a mapped task group a copy waits only for its own index, and in a loop for its own pass."""
        found: list[Task] = []
        for parent in self._parents[task.task_id]:
            copies, node = self._copies[parent], self._nodes.get(task.task_id)
            in_one_group = (
                parent.startswith(task.task_id.partition(".")[0] + ".") and node and not node.is_mapped
            )
            paired = copies.get((parent, task.loop_pass, task.map_index))
            if in_one_group and task.map_index >= 0 and paired:
                found.append(paired)
            else:
                found += (copy for copy in copies.values() if not is_other_pass(task, copy))
        return found

    def below(self, *tops: Task, through: Collection[Key] | None = None) -> list[Task]:
        """With `through`, only what is reached by way of those tasks alone."""
        starts = keys(tops)
        reached = set(starts)
        for task in self._tasks:
            is_passable = through is None or key(task) in through
            if is_passable and any(key(parent) in reached for parent in self._upstream(task)):
                reached.add(key(task))
        return [task for task in self._tasks if key(task) in reached and key(task) not in starts]

    def outcomes(self, marked: dict[Key, str], cleared: Collection[Key]) -> dict[Key, str]:
        states = dict(marked)
        for task in self._tasks:
            if key(task) in marked:
                continue
            if key(task) in cleared or task.state == "none":
                node = self._nodes.get(task.task_id)
                above = [states[key(parent)] for parent in self._upstream(task)]
                states[key(task)] = _by_rule(node.trigger_rule if node else "always", above)
            else:
                states[key(task)] = task.state if task.state in FINISHED else "success"
        return states


def _by_rule(rule: str, upstream: Sequence[str]) -> str:
    """The state of a task with this trigger rule. "success" stands for "it runs"."""
    if not upstream:
        return "success"
    succeeded, skipped = "success" in upstream, "skipped" in upstream
    failed, all_skipped = any(state in FAILED for state in upstream), set(upstream) == {"skipped"}
    is_blocked, is_skipped = {
        "all_success": (failed, skipped),
        "none_failed": (failed, False),
        "none_failed_min_one_success": (failed, not succeeded),
        "one_success": (not succeeded and not all_skipped, all_skipped),
        "all_done_min_one_success": (not succeeded and not all_skipped, skipped),
        "none_skipped": (False, skipped),
        "all_failed": (False, succeeded or skipped),
        "one_failed": (False, not failed),
        "one_done": (False, not succeeded and "failed" not in upstream),
        "all_skipped": (False, not all_skipped),
    }.get(rule, (False, False))
    return "upstream_failed" if is_blocked else "skipped" if is_skipped else "success"
