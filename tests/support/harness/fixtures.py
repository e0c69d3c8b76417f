"""Fixtures for tests of the bot in process. A module lists the DAGs that it needs in `DAGS`."""

from contextlib import ExitStack
from functools import partial

import pytest

from tests.support.harness.bot import BotInProcess
from tests.support.harness.clock import Clock
from tests.support.memory_airflow import MemoryAirflow
from tests.support.memory_airflow.real_server import MEMORY_AND_REAL, RealAirflow


@pytest.fixture
def injected_clock():
    with Clock().injected() as clock:
        yield clock


@pytest.fixture
def memory_airflow(request, injected_clock):
    with MemoryAirflow(*getattr(request.module, "DAGS", ())) as airflow:
        yield airflow


# `start_bot` starts nothing here. It is asked for because it checks what was sent to Slack afterwards.
@pytest.fixture
def start_in_process(tmp_path, slack, start_bot, memory_airflow, injected_clock):
    with ExitStack() as stack:

        def start(toml="", **settings):
            bot = BotInProcess(tmp_path, slack, memory_airflow, injected_clock, toml, **settings)
            return stack.enter_context(bot.running())

        yield start


@pytest.fixture
def bot_in_process(start_in_process):
    return start_in_process()


@pytest.fixture(params=MEMORY_AND_REAL)
def each_airflow(request):
    """For a feature's main path, which runs in process and on each real server. The test adds its DAGs."""
    if request.param == "memory":
        yield request.getfixturevalue("memory_airflow")
        return
    airflow = RealAirflow(request.getfixturevalue("airflow_of")(request.param))
    # Other tests keep a real server busy.
    request.getfixturevalue("slack").timeout = 150
    yield airflow
    for name in airflow.files:
        airflow.remove_dags(name)


@pytest.fixture
def start_on_each(request, each_airflow, start_bot):
    if isinstance(each_airflow, MemoryAirflow):
        return request.getfixturevalue("start_in_process")
    return partial(start_bot, each_airflow)
