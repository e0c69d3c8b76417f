"""Runs the bot's background work in the calling thread. Only this file knows how `Background` holds it."""

import threading
from contextvars import Context
from datetime import timedelta
from types import SimpleNamespace

from bot.app.background import Background
from bot.kernel import clock

MAX_ROUNDS = 1000


class Jobs:
    def __init__(self, engine):
        self._background = Background(engine)
        # Jobs pause by waiting for this event.
        engine.stopping = SimpleNamespace(is_set=lambda: False, wait=lambda _seconds: False)
        self._interval_jobs, self._due_at = self._background._scheduler.get_jobs(), {}
        self._lock = threading.RLock()

    def run_due(self):
        """Each interval job that is due runs once, and then the queues are emptied."""
        with self._lock:
            for job in self._interval_jobs:
                now = clock.now()
                if self._due_at.get(job.id, now) <= now:
                    self._due_at[job.id] = now + job.trigger.interval
                    Context().run(job.func)
            self.empty_queues()

    def make_polls_due(self, seconds):
        """Those that would be due within this time, for a clock that cannot be moved."""
        self._due_at = {job: due - timedelta(seconds=seconds) for job, due in self._due_at.items()}

    def empty_queues(self):
        with self._lock:
            for _ in range(MAX_ROUNDS):
                if not self._background.run_due():
                    return
        raise AssertionError("Some work is due again at once, every time that it is done.")
