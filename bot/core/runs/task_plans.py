"""What acting on one task does to the rest of its run. Airflow's own previews leave much of that out."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from enum import StrEnum
from graphlib import TopologicalSorter

from bot.core.errors import Refusal
from bot.core.model.dags import Frozen, GraphTask
from bot.core.model.runs import Task
from bot.core.model.tracking import AT_WORK, FINISHED
from bot.core.runs.cut_short import FAILED

# A task instance: its task ID and map index.
Key = tuple[str, int]


class NotApplicable(Refusal):
    """The action does not fit the state that the task is in."""


class Verb(StrEnum):
    RERUN = "rerun"
    RERUN_DOWNSTREAM = "rerun_downstream"
    RETRY_NOW = "retry_now"
    MARK_SUCCESS = "mark_success"
    SKIP = "skip"

    @property
    def mark(self) -> str | None:
        """The state that it gives the task; None for those that clear it."""
        return {Verb.MARK_SUCCESS: "success", Verb.SKIP: "skipped"}.get(self)


class TaskPlan(Frozen):
    verb: Verb
    task: Task
    # What loses its state: by the bot's clear, or by Airflow itself after a mark.
    cleared: tuple[Task, ...] = ()
    # What then happens, supposing that the tasks which run succeed.
    will_run: tuple[Task, ...] = ()
    will_skip: tuple[Task, ...] = ()
    stay_blocked: tuple[Task, ...] = ()

    def goes_beyond(self, agreed: "TaskPlan") -> bool:
        """Whether it clears or skips anything that the agreed one did not."""
        return not (
            keys(self.cleared) <= keys(agreed.cleared) and keys(self.will_skip) <= keys(agreed.will_skip)
        )


def key(task: Task) -> Key:
    return task.task_id, task.map_index


def keys(tasks: Iterable[Task]) -> set[Key]:
    return set(map(key, tasks))


def wholly_cleared(cleared: Iterable[Task]) -> set[str]:
    """The tasks for which clearing the failed copies is not enough."""
    return {task.task_id for task in cleared if task.state not in (*FAILED, "none", "removed")}


def by_urgency(tasks: Iterable[Task]) -> list[Task]:
    """Failed ones first, then those that wait to retry or are at work."""
    first = ("failed", "up_for_retry", *AT_WORK, "upstream_failed")
    listed = (task for task in tasks if task.state != "removed")
    return sorted(
        listed, key=lambda task: (first.index(task.state) if task.state in first else len(first), key(task))
    )


def check(verb: Verb, task: Task) -> None:
    if verb.mark and task.state == verb.mark:
        raise NotApplicable(
            f"{task.label} {'has succeeded' if verb is Verb.MARK_SUCCESS else 'is skipped'} already."
        )
    if verb is Verb.RETRY_NOW and task.state not in ("up_for_retry", "failed"):
        raise NotApplicable(f"{task.label} has not failed itself, so there is nothing to retry.")
    if verb in (Verb.RERUN, Verb.RERUN_DOWNSTREAM) and task.state not in (*FINISHED, "up_for_retry"):
        raise NotApplicable(f"{task.label} has not finished, so it cannot be rerun yet.")


def is_as_previewed(planned: TaskPlan, now: Task) -> bool:
    """A task that is under way may move between states, such as a sensor between two pokes."""
    then = planned.task
    if then.state not in FINISHED:
        return now.state not in FINISHED
    return (now.state, now.try_number, now.ended_at) == (then.state, then.try_number, then.ended_at)


def has_effect(planned: TaskPlan, now: Task) -> bool:
    if planned.verb.mark:
        return now.state == planned.verb.mark
    then = planned.task
    return (now.state, now.try_number, now.ended_at) != (then.state, then.try_number, then.ended_at)


def plan(
    verb: Verb,
    task: Task,
    tasks: Sequence[Task],
    graph: Sequence[GraphTask],
    companions: Collection[str],
    clears_by_index: bool,
) -> TaskPlan:
    """`companions` are the set-up and tear-down tasks that Airflow clears with this one."""
    check(verb, task)
    run = _RunGraph(tasks, graph)
    below = run.below(task)
    if verb.mark:
        # Airflow clears every failed copy of the tasks below, also in other passes of a mapped group.
        ids = {other.task_id for other in below} | set(companions)
        cleared = [other for other in tasks if other.task_id in ids and other.state in FAILED]
    else:
        following = {
            Verb.RERUN: [],
            Verb.RERUN_DOWNSTREAM: below,
            Verb.RETRY_NOW: [other for other in below if other.state == "upstream_failed"],
        }[verb]
        cleared = [task, *following, *(other for other in tasks if other.task_id in companions)]
        if not clears_by_index:
            # Of a mapped task, Airflow before 3.1 clears either every copy or every failed one.
            ids, whole = {other.task_id for other in cleared}, wholly_cleared(cleared)
            cleared += [t for t in tasks if t.task_id in whole or (t.task_id in ids and t.state in FAILED)]
        cleared = [other for other in dict.fromkeys(cleared) if other.state not in ("none", "removed")]
        if busy := [other for other in cleared if other.state not in (*FINISHED, "up_for_retry")]:
            raise NotApplicable(f"{busy[0].label} would be rerun too, and is under way. Wait for it to end.")
    states = run.outcomes({key(task): verb.mark} if verb.mark else {}, keys(cleared))
    open_below = [other for other in below if other.state in ("none", "upstream_failed")]
    concerned = sorted(dict.fromkeys([*cleared, *open_below]), key=run.position)

    def ending_as(state: str, among: Iterable[Task]) -> tuple[Task, ...]:
        return tuple(other for other in among if states[key(other)] == state)

    return TaskPlan(
        verb=verb,
        task=task,
        cleared=tuple(cleared),
        will_run=ending_as("success", sorted(cleared, key=run.position)),
        will_skip=ending_as("skipped", concerned),
        stay_blocked=ending_as("upstream_failed", concerned),
    )


class _RunGraph:
    def __init__(self, tasks: Sequence[Task], graph: Sequence[GraphTask]) -> None:
        self._nodes = {node.task_id: node for node in graph}
        self._copies: dict[str, dict[int, Task]] = defaultdict(dict)
        for task in tasks:
            self._copies[task.task_id][task.map_index] = task
        self._parents: dict[str, set[str]] = {task_id: set() for task_id in self._copies}
        for node in graph:
            for task_id in node.downstream:
                self._parents.setdefault(task_id, set()).add(node.task_id)
        self._order = {
            task_id: n for n, task_id in enumerate(TopologicalSorter(self._parents).static_order())
        }
        self._tasks = sorted(tasks, key=self.position)

    def position(self, task: Task) -> tuple[int, int]:
        return self._order[task.task_id], task.map_index

    def _upstream(self, task: Task) -> list[Task]:
        """Inside a mapped task group, each copy waits only for the copies with its own index."""
        found: list[Task] = []
        for parent in self._parents[task.task_id]:
            copies, node = self._copies[parent], self._nodes.get(task.task_id)
            in_one_group = (
                parent.startswith(task.task_id.partition(".")[0] + ".") and node and not node.is_mapped
            )
            is_paired = in_one_group and task.map_index >= 0 and task.map_index in copies
            found += [copies[task.map_index]] if is_paired else copies.values()
        return found

    def below(self, top: Task) -> list[Task]:
        reached = {key(top)}
        for task in self._tasks:
            if any(key(parent) in reached for parent in self._upstream(task)):
                reached.add(key(task))
        return [task for task in self._tasks if key(task) in reached and task != top]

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
