"""A run's graph, folded until it fits in a picture. Failed tasks are the last to be folded away."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from graphlib import TopologicalSorter
from itertools import groupby, takewhile
from typing import NamedTuple

from bot.kernel.model.dags import GraphTask
from bot.kernel.model.runs import Task

MAX_NODES = 24
# Stretches say little, so they get less room: enough for one between every two failures.
MAX_STRETCHES = 10
MAX_SIDE_BY_SIDE = 4
MAX_FAILURES_SHOWN = 4

# A folded node takes the colour of its lowest state. The other states of an unfinished task are 0.
_ORDER = {"failed": -3, "up_for_retry": -2, "running": -1}
_ORDER |= {"upstream_failed": 1, "none": 2, "success": 3, "skipped": 4, "removed": 5}

Members = tuple[str, ...]


class Node(NamedTuple):
    label: str
    # How many of its task instances are in each state, the most urgent state first.
    states: tuple[tuple[str, int], ...]


class Graph(NamedTuple):
    nodes: list[Node]
    # Positions in `nodes`.
    edges: list[tuple[int, int]]
    # With more nodes side by side than rows, it is narrower when drawn from left to right.
    is_wide: bool


def explains_failure(graph: Sequence[GraphTask], tasks: Sequence[Task]) -> bool:
    """Whether a picture adds to the words: it shows which of several tasks the failure kept from running."""
    return len(graph) > 2 and any(task.state == "upstream_failed" for task in tasks)


def fold(graph: Sequence[GraphTask], tasks: Sequence[Task]) -> Graph:
    """Folds mapped tasks, then as far as needed: task groups, similar tasks, rows, stretches of rows."""
    states: dict[str, Counter[str]] = defaultdict(Counter)
    for task in tasks:
        states[task.task_id][task.state] += 1
    # The run may be older than the DAG's present tasks.
    ids = sorted(states or {task.task_id for task in graph})
    known = set(ids)
    links = [
        (t.task_id, below) for t in graph if t.task_id in known for below in t.downstream if below in known
    ]
    shown = [task_id for task_id in ids if states[task_id]["failed"]][:MAX_FAILURES_SHOWN]
    folding = _Folding(ids, links, set(shown))
    groups = {task.task_id: task.groups for task in graph if task.groups}
    for depth in range(max(map(len, groups.values()), default=0), 0, -1):
        folding.fold_task_groups(groups, depth)
    folding.fold_alike()
    folding.fold_rows()
    folding.fold_stretches()
    nodes = [
        Node(_label(members, ids, groups), _tally(states[m] or Counter(["none"]) for m in members))
        for members in folding.nodes
    ]
    edges = folding.edges()
    if len(edges) > 1.5 * len(nodes):
        edges = _without_shortcuts(edges)
    widest, rows = folding.shape()
    return Graph(nodes, sorted(edges), is_wide=widest > max(rows, 3))


class _Folding:
    def __init__(self, ids: Sequence[str], links: Sequence[tuple[str, str]], kept: set[str]) -> None:
        self.nodes: list[Members] = [(task_id,) for task_id in ids]
        self._links, self._kept = links, kept
        self._task_rows = _rows(ids, links)

    def edges(self) -> set[tuple[int, int]]:
        place = {task_id: index for index, members in enumerate(self.nodes) for task_id in members}
        return {(place[above], place[below]) for above, below in self._links if place[above] != place[below]}

    def shape(self) -> tuple[int, int]:
        """The widest row's nodes, and the number of rows."""
        widths = self._widths()
        return max(widths.values(), default=0), len(widths)

    def fold_task_groups(self, groups: Mapping[str, tuple[str, ...]], depth: int) -> None:
        def group(index: int) -> object:
            path = groups.get(self.nodes[index][0], ())[:depth]
            if len(path) < depth:
                return index
            # Apart, so that no arrow runs backwards from a failed task into its own group.
            failed_rows = [self._task_rows[one] for one in self._kept if groups.get(one, ())[:depth] == path]
            return path, sum(row < self._row(index) for row in failed_rows)

        if self._is_crowded():
            self._merge(group)

    def fold_alike(self) -> None:
        """Nodes with the same neighbours, in rows that are too wide."""
        above, below = defaultdict(set), defaultdict(set)
        for upper, lower in self.edges():
            below[upper].add(lower)
            above[lower].add(upper)
        self._merge_in_wide_rows(lambda index: (frozenset(above[index]), frozenset(below[index])))

    def fold_rows(self) -> None:
        self._merge_in_wide_rows(lambda index: None)

    def fold_stretches(self) -> None:
        if len(self.nodes) > MAX_NODES:
            self._join_rows(1)
        if len(self.nodes) > MAX_NODES:
            while len(self.nodes) > MAX_STRETCHES:
                self._join_rows(2)

    def _join_rows(self, span: int) -> None:
        """Makes one node of every `span` neighbouring rows, but of none across a failed task."""
        failed_rows = {self._task_rows[task_id] for task_id in self._kept}
        rows = {self._row(index) for index, members in enumerate(self.nodes) if members[0] not in self._kept}
        stretch: dict[int, tuple[int, int]] = {}
        for part, between in groupby(sorted(rows), lambda row: sum(failed < row for failed in failed_rows)):
            stretch |= {row: (part, position // span) for position, row in enumerate(between)}
        self._merge(lambda index: stretch[self._row(index)])

    def _row(self, index: int) -> int:
        return min(self._task_rows[task_id] for task_id in self.nodes[index])

    def _widths(self) -> Counter[int]:
        return Counter(map(self._row, range(len(self.nodes))))

    def _is_crowded(self) -> bool:
        return len(self.nodes) > MAX_NODES or min(self.shape()) > MAX_SIDE_BY_SIDE

    def _merge_in_wide_rows(self, key: Callable[[int], object]) -> None:
        wide = {row for row, width in self._widths().items() if width > MAX_SIDE_BY_SIDE}
        if self._is_crowded():
            self._merge(lambda index: (self._row(index), key(index)) if self._row(index) in wide else index)

    def _merge(self, key: Callable[[int], object]) -> None:
        merged: dict[object, list[str]] = defaultdict(list)
        for index, members in enumerate(self.nodes):
            merged[members if members[0] in self._kept else key(index)].extend(members)
        self.nodes = [tuple(members) for members in merged.values()]


def _rows(ids: Sequence[str], links: Iterable[tuple[str, str]]) -> Mapping[str, int]:
    """How many tasks lie on the longest way to each."""
    above: dict[str, list[str]] = {task_id: [] for task_id in ids}
    for upper, lower in links:
        above[lower].append(upper)
    rows: dict[str, int] = {}
    for task_id in TopologicalSorter(above).static_order():
        rows[task_id] = max((rows[upper] + 1 for upper in above[task_id]), default=0)
    return rows


def _without_shortcuts(edges: set[tuple[int, int]]) -> set[tuple[int, int]]:
    """Drops each arrow that a longer way implies. Folding can make cycles, so they go one at a time."""
    kept = set(edges)
    for start, end in sorted(edges):
        kept.remove((start, end))
        reached = {start}
        while further := {lower for upper, lower in kept if upper in reached} - reached:
            reached |= further
        if end not in reached:
            kept.add((start, end))
    return kept


def _label(members: Members, ids: Sequence[str], groups: Mapping[str, tuple[str, ...]]) -> str:
    """The name of the task, of the group that is folded whole, or else what the names have in common."""
    if len(members) == 1:
        return members[0]
    for group in reversed(groups.get(members[0], ())):
        if set(members) == {task_id for task_id in ids if group in groups.get(task_id, ())}:
            return group
    columns = zip(*(re.findall(r"[^._-]*[._-]", task_id) for task_id in members), strict=False)
    shared = "".join(words[0] for words in takewhile(lambda words: len(set(words)) == 1, columns))
    return f"{shared}*" if shared else f"{min(members)} and others"


def _tally(counts: Iterable[Counter[str]]) -> tuple[tuple[str, int], ...]:
    total = sum(counts, Counter[str]())
    return tuple(sorted(total.items(), key=lambda item: (_ORDER.get(item[0], 0), item[0])))
