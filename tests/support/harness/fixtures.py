"""Fixtures for tests of the bot in process. A module lists the DAGs that it needs in `DAGS`."""

from contextlib import ExitStack

import pytest

from tests.support.harness.bot import BotInProcess
from tests.support.harness.clock import Clock
from tests.support.memory_airflow import MemoryAirflow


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
