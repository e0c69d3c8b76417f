"""Seeded random walks. WALK_SEED, WALK_STEPS and WALK_WALKERS replace a walk's own values."""

import ast
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.memory_airflow.real_server import RealAirflow
from tests.walk.checks import CHECKS
from tests.walk.real_time import HurriedBot, HurriedClock
from tests.walk.walk import Walk, setting
from tests.walk.wording import TABLE


@pytest.fixture
def walk_in_memory(memory_airflow, slack, start_in_process):
    def run(seed, steps, walkers):
        walk = Walk(memory_airflow, slack, setting("SEED", seed), setting("WALKERS", walkers))
        for walker in walk.walkers:
            walker.file.deploy()
        walk.run(start_in_process(walk.settings), setting("STEPS", steps))
        return walk

    return run


@pytest.fixture
def walk_on_server(airflow, slack, start_bot, tmp_path):
    server, walks = RealAirflow(airflow), []

    def run(seed, steps, walkers):
        prefix = f"walk{uuid.uuid4().hex[:4]}"
        walks.append(walk := Walk(server, slack, setting("SEED", seed), setting("WALKERS", walkers), prefix))
        with ThreadPoolExecutor(len(walk.walkers)) as pool:
            list(pool.map(lambda walker: walker.file.deploy(), walk.walkers))
        with (
            HurriedClock().injected() as clock,
            HurriedBot(tmp_path, slack, server, clock, walk.settings).running() as bot,
        ):
            walk.run(bot, setting("STEPS", steps))
        return walk

    yield run
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(server.remove_dags, server.files))


@pytest.mark.parametrize("seed", range(1, 5))
def test_a_short_walk_in_memory(walk_in_memory, seed):
    assert walk_in_memory(seed, steps=20, walkers=2).checked


def test_a_short_walk_on_a_server(walk_on_server):
    assert walk_on_server(seed=1, steps=50, walkers=5).checked


@pytest.mark.slow
@pytest.mark.timeout(3600)
def test_a_long_walk_in_memory(walk_in_memory):
    assert not walk_in_memory(seed=100, steps=2000, walkers=7).never_met()


@pytest.mark.slow
@pytest.mark.timeout(7200)
def test_a_long_walk_on_a_server(walk_on_server):
    assert not walk_on_server(seed=100, steps=2000, walkers=20).never_met()


@pytest.mark.parametrize("name", ["oracle", "checks"])
def test_the_oracle_shares_no_code_with_the_bot(name):
    nodes = list(ast.walk(ast.parse(Path(__file__).with_name(f"{name}.py").read_text())))
    imported = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    imported |= {node.module or "." for node in nodes if isinstance(node, ast.ImportFrom)}
    outside = {module for module in imported if module.partition(".")[0] not in sys.stdlib_module_names}
    assert imported
    assert outside <= {"tests.walk.oracle"}


def test_every_pattern_has_a_check():
    assert {claim for claim, *_ in TABLE} == set(CHECKS) - {"form_has_fields"}
