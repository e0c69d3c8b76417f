"""Pictures and results are read from Airflow as they are sent, so they have threads of their own."""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor

from sqlalchemy import Connection

from bot.features.causes.service import pictures
from bot.features.results import service as result_service
from bot.kernel.engine import Engine
from bot.kernel.jobs import store as jobs
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox.send import Sender
from bot.runs.store import endings
from bot.slack.rate_limits import POST


class Extras:
    def __init__(self, engine: Engine, sender: Sender) -> None:
        self._engine, self._sender = engine, sender
        # One result at a time bounds their memory. It is always the same thread, as glibc keeps what a
        # thread has freed for that thread.
        self._results = ThreadPoolExecutor(1, "results")

    def pick(self, db: Connection, in_hand: Collection[int]) -> list[int]:
        """A picture that nobody asked for waits until the causes of failures have been read."""
        names, budgets = self._engine.environments, self._engine.slack.budgets
        if not (waiting := outbox.due(db, extras=True)):
            return []
        spare = {name for name in names if not jobs.due(db, endings.FAILURE_JOB, name, 1)}
        busy, picked = outbox.channels_being_posted_to(db, in_hand), []
        for due in waiting:
            if due.airflow not in (names if due.is_urgent else spare):
                continue
            if due.kind == "deliverable":
                # One at a time keeps their order, and the reserve is for another run's notice.
                if due.channel in busy or budgets.wait(POST, due.channel, reserve=1):
                    continue
                busy.add(due.channel)
            picked.append(due.id)
        return picked

    def deliver(self, pk: int) -> None:
        with self._engine.db.read() as db:
            message = outbox.rows.one(db, pk)
        if message.kind == "deliverable":
            self._results.submit(self._send_result, pk).result()
        else:
            pictures.send(self._engine, message)

    def _send_result(self, pk: int) -> None:
        # Read again, as it may have waited for another result.
        with self._engine.db.read() as db:
            message = outbox.rows.one(db, pk)
        result_service.send(self._engine, self._sender, message)
