"""How the task instances of one run depend on each other, and which of them were cut short."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime, timedelta
from functools import cache
from graphlib import TopologicalSorter
from typing import NamedTuple

from bot.kernel.model.dags import GraphTask
from bot.kernel.model.runs import Run, Task
from bot.kernel.model.tracking import FINISHED, Snapshot

FAILED = ("failed", "upstream_failed")
_BRANCHING_OPERATOR = re.compile(r"branch|short_?circuit|latest_?only|^ApprovalOperator$", re.IGNORECASE)
# A branch's end is by its worker's clock, and its skips may be by the API server's.
_CLOCK_SKEW = timedelta(seconds=2)
# One stop skips its tasks one after another.
_STOP_DURATION = timedelta(seconds=1)
# A task that skips itself has its row written within this time.
_WRITE_DELAY = timedelta(seconds=10)
# Trigger rules, by what makes them skip their task. Any other, such as one_failed, may skip it at any time.
_SKIP_WITH_ANY_UPSTREAM = ("all_success", "none_skipped")
_SKIP_WITH_ALL_UPSTREAM = ("none_failed_min_one_success", "one_success")
_NEVER_SKIP = ("all_done", "none_failed", "always")
TEARDOWN_RULE = "all_done_setup_success"

# A task instance: its task ID, loop pass and map index.
Key = tuple[str, int, int]


class Skips(NamedTuple):
    # Skipped for no reason that the DAG gives, or left unfinished.
    cut_short: list[Task]
    # Beyond doubt: skipped before a branch above it had ended.
    by_branch: list[Task]


class Stop(NamedTuple):
    """When a run was stopped. A task that was waiting then keeps the end time of its last poke or try."""

    at: datetime
    # False for a failure, which stops a run only under `fail_fast`. No release's API shows that setting.
    is_certain: bool

    def has_cut(self, task: Task) -> bool:
        """For a skipped task whose row was written since `at`."""
        return self.is_certain or bool(task.ended_at and task.ended_at < self.at - _WRITE_DELAY)


def has_started(task: Task) -> bool:
    """Airflow gives a task that it skips or marks a start equal to its end."""
    return task.started_at is not None and task.started_at != task.ended_at


def may_be_cut_short(task: Task) -> bool:
    """Whether the graph is worth reading. A mapped task with nothing to map is skipped without dates."""
    return task.state not in FINISHED or (task.state == "skipped" and task.started_at is not None)


def sort_skips(
    run: Run, tasks: Sequence[Task], graph: Sequence[GraphTask], branches: Collection[str] = ()
) -> Skips:
    """For a run that is over. `branches` names branching tasks whose operators' names do not show it."""
    copies: dict[str, list[Task]] = defaultdict(list)
    for task in tasks:
        copies[task.task_id].append(task)
    upstream: dict[str, set[str]] = {node.task_id: set() for node in graph}
    for node in graph:
        for task_id in node.downstream:
            upstream.setdefault(task_id, set()).add(node.task_id)
    rules = {node.task_id: node.trigger_rule for node in graph}
    skips = Skips([task for task in tasks if task.state not in FINISHED], [])
    meant: set[str] = set()
    # By task ID: when the last branch at or above it had made its choice.
    chosen_by: dict[str, datetime | None] = {}
    for task_id in TopologicalSorter(upstream).static_order():
        above = _latest(chosen_by[parent] for parent in upstream[task_id])
        own = (task.ended_at for task in copies[task_id] if _has_branched(task, branches))
        chosen_by[task_id] = _latest([above, *own])
        follows_rule = _rule_skips(rules.get(task_id, ""), upstream[task_id], meant)
        for task in copies[task_id]:
            if task.state != "skipped":
                continue
            if has_started(task):
                is_meant = task.ended_at is not None and not (run.ended_at and task.ended_at >= run.ended_at)
            elif above and task.ended_at and task.ended_at <= above + _CLOCK_SKEW:
                is_meant = True
                skips.by_branch.extend([task] if task.ended_at <= above else [])
            else:
                is_meant = follows_rule or not may_be_cut_short(task)
            if is_meant:
                meant.add(task_id)
            else:
                skips.cut_short.append(task)
    return skips


def _latest(moments: Iterable[datetime | None]) -> datetime | None:
    return max(filter(None, moments), default=None)


def _has_branched(task: Task, branches: Collection[str]) -> bool:
    return task.state == "success" and bool(
        task.task_id in branches or _BRANCHING_OPERATOR.search(task.operator)
    )


def _rule_skips(rule: str, upstream: set[str], skipped: set[str]) -> bool:
    if rule in _SKIP_WITH_ANY_UPSTREAM:
        return bool(upstream & skipped)
    if rule in _SKIP_WITH_ALL_UPSTREAM:
        return bool(upstream) and upstream <= skipped
    return rule not in _NEVER_SKIP


def first_failure(tasks: Iterable[Task]) -> datetime | None:
    return min((task.ended_at for task in tasks if task.state == "failed" and task.ended_at), default=None)


def first_skip(cut_short: Iterable[Task]) -> datetime | None:
    return min((task.ended_at for task in cut_short if task.ended_at), default=None)


def timed_out_at(run: Run, timeout: timedelta | None) -> datetime | None:
    deadline = run.started_at + timeout if run.started_at and timeout else None
    return deadline if deadline and run.ended_at and deadline <= run.ended_at else None


def stop_of(
    run: Run, tasks: Sequence[Task], skips: Skips, timeout: timedelta | None, marked_at: datetime | None
) -> Stop | None:
    failed_at = first_failure(tasks)
    # With no failed task, only a stop fails a run.
    ended_at = run.ended_at if run.state == "failed" and not failed_at else None
    began_at = min(filter(None, (timed_out_at(run, timeout), marked_at)), default=None)
    # These come in the middle of a stop.
    sign_at = min(filter(None, (first_skip(skips.cut_short), ended_at)), default=None)
    if sign_at and not (began_at and began_at <= sign_at):
        began_at = sign_at - _STOP_DURATION
    if began_at:
        return Stop(began_at, is_certain=True)
    return Stop(failed_at, is_certain=False) if failed_at else None


def to_clear(
    tasks: Sequence[Task], skips: Skips, stop: Stop | None, skipped_since_stop: Sequence[Task]
) -> list[Task]:
    """What failed or was cut short, without what follows it. A task with no state needs no clearing."""
    cut = {task for task in skipped_since_stop if stop and stop.has_cut(task)} - set(skips.by_branch)
    cut.update(skips.cut_short)
    return [task for task in tasks if task.state in FAILED or (task in cut and task.state != "none")]


def changed_since(seen: Snapshot, tasks: Iterable[Task]) -> list[Task]:
    """The tasks that someone has marked since the run ended."""

    def has_changed(task: Task) -> bool:
        then = seen.states.get(task.label, "success")
        if task.state in (then, "none", "removed"):
            return False
        if "success" in (then, task.state):
            return True
        # A task that was still stopping when the run ended reports its own end afterwards.
        was_stopping = then not in FINISHED or (then == "skipped" and (seen.was_stopped or has_started(task)))
        return not was_stopping

    return list(filter(has_changed, tasks))


def with_dependents(
    tasks: Sequence[Task], unfinished: Sequence[Task], dependent_ids: Collection[str], skips: Skips
) -> list[Task]:
    """Adds what runs after the unfinished work, or sets it up: a finished one did so without that work.

    The finished copies of a mapped task and the finished passes of a loop stay finished. So does what a
    branch skipped, unless a branch is to choose again.
    """
    unfinished_ids = {task.task_id for task in unfinished}
    added = [task for task in tasks if task.task_id in dependent_ids and task.task_id not in unfinished_ids]
    passes = {(task.loop_id, task.loop_pass) for task in unfinished}
    loops = {loop_id for loop_id, _ in passes}
    added = [task for task in added if task.loop_id not in loops or (task.loop_id, task.loop_pass) in passes]
    kept = set() if any(_has_branched(task, ()) for task in added) else set(skips.by_branch)
    return [
        *unfinished,
        *(task for task in added if task not in kept and task.state not in ("removed", "none")),
    ]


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
        self._share_mapped_group = cache(self._find_shared_mapped_group)

    def position(self, task: Task) -> tuple[int, int, int]:
        return self._order[task.task_id], task.loop_pass, task.map_index

    def _upstream(self, task: Task) -> list[Task]:
        """In a mapped task group a copy waits only for its own index, and in a loop for its own pass."""
        found: list[Task] = []
        for parent in self._parents[task.task_id]:
            copies = self._copies[parent]
            paired = copies.get((parent, task.loop_pass, task.map_index))
            if paired and task.map_index >= 0 and self._share_mapped_group(parent, task.task_id):
                found.append(paired)
            else:
                found += (copy for copy in copies.values() if not is_other_pass(task, copy))
        return found

    def _find_shared_mapped_group(self, parent_id: str, child_id: str) -> bool:
        parent, child = self._nodes.get(parent_id), self._nodes.get(child_id)
        if parent is None or child is None or parent.is_mapped or child.is_mapped:
            return False
        if parent.groups is not None and child.groups is not None:
            return bool(child.mapped_group) and child.mapped_group == parent.mapped_group
        # Both have copies without being mapped themselves, so each is in some mapped group. They are known
        # to be in the same one only if a copy has run without waiting for all the copies before it.
        starts = [copy.started_at for copy in self._copies[child_id].values() if has_started(copy)]
        first_start = min(filter(None, starts), default=None)
        if first_start is None or child.trigger_rule != "all_success":
            return False
        return any(_was_pending_at(copy, first_start) for copy in self._copies[parent_id].values())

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


def _was_pending_at(task: Task, moment: datetime) -> bool:
    """Whether it had not succeeded by then. A later try says nothing of the first, which may have."""
    if task.try_number > 1 or (task.try_number and task.state == "none"):
        return False
    return task.state != "success" or bool(task.ended_at and task.ended_at > moment + _CLOCK_SKEW)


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
