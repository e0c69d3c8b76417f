"""A clock that moves only when a test moves it, and the places where the bot reads the time."""

import time
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta
from itertools import count
from types import SimpleNamespace
from unittest.mock import patch

from cachetools import TTLCache

from bot.slack.directory import Directory
from bot.slack.rate_limits import Budgets

# Timeouts for other threads and for the database are not listed, so they keep real time.
MODULES_THAT_READ_TIME = [
    "bot.airflow.session",
    "bot.airflow.transport",
    "bot.demo.sandbox.workspace",
    "bot.runs.service.poller",
    "bot.kernel.clock",
    "bot.kernel.environment",
    "bot.kernel.jobs.runner",
]
CLASSES_WITH_A_TIMER = [Budgets, Directory, TTLCache]
# A Wednesday. With a fixed start, no test depends on the time of day at which it runs.
START = datetime(2027, 1, 6, 10, 20, 30, tzinfo=UTC)


class Clock:
    def __init__(self, start=START):
        self._start, self._ahead = start, timedelta()
        self._readings = count()

    def now(self):
        """Each reading is a microsecond later, as the bot orders and names things by their times."""
        return self._start + self._ahead + timedelta(microseconds=next(self._readings))

    def seconds(self):
        return self.now().timestamp()

    def advance(self, seconds):
        self._ahead += timedelta(seconds=seconds)

    @contextmanager
    def injected(self):
        """Caches that were made before this, such as those of a module, keep real time."""
        stand_in = SimpleNamespace(
            monotonic=self.seconds,
            time=self.seconds,
            time_ns=lambda: int(self.seconds() * 1e9),
            sleep=lambda _seconds: None,
        )
        with ExitStack() as stack:
            stack.enter_context(patch("bot.kernel.clock.now", self.now))
            for module in MODULES_THAT_READ_TIME:
                stack.enter_context(patch(f"{module}.time", stand_in))
            self.replace_timers(stack)
            yield self

    def replace_timers(self, stack):
        for init in (one.__init__ for one in CLASSES_WITH_A_TIMER):
            stack.callback(setattr, init, "__defaults__", init.__defaults__)
            assert time.monotonic in init.__defaults__
            init.__defaults__ = tuple(
                self.seconds if default is time.monotonic else default for default in init.__defaults__
            )
