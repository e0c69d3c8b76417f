"""The bot in process on a real Airflow. The date is real, and only the bot's waits are cut short."""

import time
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from types import SimpleNamespace
from unittest.mock import patch

from bot.kernel import clock
from tests.support.harness.bot import BotInProcess
from tests.support.harness.clock import Clock


class HurriedClock(Clock):
    """Timers and caches age faster. A date that ran ahead of Airflow's would be a skewed clock."""

    def seconds(self):
        return time.monotonic() + self._ahead.total_seconds()

    @contextmanager
    def injected(self):
        with ExitStack() as stack:
            for module in ("bot.kernel.clock", "bot.kernel.environment"):
                stack.enter_context(patch(f"{module}.time", SimpleNamespace(monotonic=self.seconds)))
            self.replace_timers(stack)
            yield self


class HurriedBot(BotInProcess):
    def run_due(self):
        self.wait_for_listeners()
        self.jobs.run_due()

    def skip_time(self, seconds):
        """What would be due within that time is due now."""
        super().skip_time(seconds)
        self.jobs.make_polls_due(seconds)
        now = clock.now()
        times = {"now": now, "soon": now + timedelta(seconds=seconds)}
        times = {name: f"{moment:%Y-%m-%d %H:%M:%S.%f}" for name, moment in times.items()}
        for table in ("jobs", "messages"):
            self.sql(f"UPDATE {table} SET due_at = :now WHERE due_at BETWEEN :now AND :soon", **times)
