import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.features.causes.rules.graph import MAX_FAILURES_SHOWN, MAX_NODES, fold
from bot.features.causes.views import dot_source, draw
from bot.kernel.model.dags import GraphTask
from bot.kernel.model.runs import Task


def prefixes(name):
    parts = name.split(".")
    return tuple(".".join(parts[:end]) for end in range(1, len(parts)))


def run_of(links, failed=(), groups_of=prefixes):
    graph = [
        GraphTask(task_id=name, downstream=tuple(below), groups=groups_of(name))
        for name, below in links.items()
    ]
    return graph, [Task(task_id=name, state="failed" if name in failed else "success") for name in links]


def chain(names, last=()):
    return {name: names[place + 1 : place + 2] or list(last) for place, name in enumerate(names)}


def groups():
    links = {"start": [f"region_{group}.step_0" for group in range(50)], "end": []}
    for group in range(50):
        links |= chain([f"region_{group}.step_{step}" for step in range(10)], ["end"])
    return links


NAMES = [f"task_{number}" for number in range(500)]
LARGE = {
    "chain": (chain(NAMES), "task_222"),
    "fan": ({"start": NAMES, **{name: ["end"] for name in NAMES}, "end": []}, "task_222"),
    "apart": ({name: [] for name in NAMES}, "task_222"),
    "web": ({name: NAMES[place + 7 : place + 40 : 11] for place, name in enumerate(NAMES)}, "task_222"),
    "groups": (groups(), "region_7.step_4"),
}


def test_a_small_graph_is_drawn_as_it_is():
    folded = fold(*run_of({"a": ["b", "c"], "b": ["d"], "c": ["d"], "d": []}, ["b"]))
    assert [node.label for node in folded.nodes] == ["a", "b", "c", "d"]
    assert folded.edges == [(0, 1), (0, 2), (1, 3), (2, 3)]


def test_a_mapped_task_is_one_node_with_its_counts_in_words():
    tasks = [Task(task_id="a", map_index=n, state="success" if n else "failed") for n in range(1200)]
    [node] = fold([GraphTask(task_id="a")], tasks).nodes
    assert node.states == (("failed", 1), ("success", 1199))
    assert "1,199 succeeded" in dot_source("", [], tasks)


def test_a_group_is_split_around_its_failed_task():
    labels = [node.label for node in fold(*run_of(groups(), ["region_7.step_4"])).nodes]
    assert sorted(labels) == ["end", "region_*", *["region_7.step_*"] * 2, "region_7.step_4", "start"]


def test_groups_come_from_airflow_and_not_from_names():
    names = [f"{'ab'[number % 2]}.task_{number:02}" for number in range(30)]
    halves = {name: ("extract" if name in names[:20] else "load",) for name in names}
    folded = fold(*run_of(chain(names), groups_of=halves.get))
    assert {node.label: node.states[0][1] for node in folded.nodes} == {"extract": 20, "load": 10}
    unknown = fold(*run_of(chain(names), groups_of=lambda _: None))
    assert all(upper != lower and (lower, upper) not in unknown.edges for upper, lower in unknown.edges)
    assert len(unknown.nodes) > 2


@pytest.mark.parametrize("shape", LARGE)
def test_500_tasks_fit_a_phone_with_the_failed_one_by_itself(shape):
    links, failed = LARGE[shape]
    run = run_of(links, [failed])
    assert (failed, (("failed", 1),)) in fold(*run).nodes
    width, height = struct.unpack(">II", draw("sales", *run)[16:24])
    assert width <= 1200
    assert height <= 2400


@pytest.mark.parametrize("name", ['<b>&"\\N', "данные.載入", "x" * 250, "a\x00\nb", ""])
def test_any_name_can_be_drawn(name):
    assert draw(name, *run_of({name: []})).startswith(b"\x89PNG")


def test_a_run_with_no_tasks_can_be_drawn():
    assert draw("sales", [], []).startswith(b"\x89PNG")


@given(st.integers(1, 120), st.randoms(use_true_random=False))
def test_folding_counts_every_task_once_and_keeps_failures_in_sight(size, random):
    names = [f"{random.choice(['', 'a.', 'a.b.', 'c.'])}task_{number}" for number in range(size)]
    links = {name: random.choices(names[n + 1 :], k=2 * (n + 1 < size)) for n, name in enumerate(names)}
    failed = set(random.choices(names, k=random.randint(0, 6)))
    nodes = fold(*run_of(links, failed)).nodes
    assert len(nodes) <= MAX_NODES
    assert sum(number for node in nodes for _, number in node.states) == size
    assert set(sorted(failed)[:MAX_FAILURES_SHOWN]) <= {node.label for node in nodes}
