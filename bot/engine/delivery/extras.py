"""Pictures and results are read from Airflow as they are sent, so they have threads of their own."""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor

from sqlalchemy import Connection

from bot.core.model.messages import Kind
from bot.engine.delivery import deliverables, pictures
from bot.engine.delivery.send import Sender
from bot.engine.runtime.engine import Engine
from bot.slack.budgets import POST
from bot.store import endings, jobs, messages


class Extras:
    def __init__(self, engine: Engine, sender: Sender) -> None:
        self._engine, self._sender = engine, sender
        # One result at a time bounds their memory. It is always the same thread, as glibc keeps what a
        # thread has freed for that thread.
        self._results = ThreadPoolExecutor(1, "results")

    def pick(self, db: Connection, in_hand: Collection[int]) -> list[int]:
        """A picture that nobody asked for waits until the causes of failures have been read."""
        names, budgets = self._engine.environments, self._engine.slack.budgets
        if not (waiting := messages.due(db, extras=True)):
            return []
        spare = {name for name in names if not jobs.due(db, endings.FAILURE_JOB, name, 1)}
        busy, picked = messages.channels_being_posted_to(db, in_hand), []
        for due in waiting:
            if due.airflow not in (names if due.is_urgent else spare):
                continue
            if due.kind == Kind.DELIVERABLE:
                # One at a time keeps their order, and the reserve is for another run's notice.
                if due.channel in busy or budgets.wait(POST, due.channel, reserve=1):
                    continue
                busy.add(due.channel)
            picked.append(due.id)
        return picked

    def deliver(self, pk: int) -> None:
        with self._engine.db.read() as db:
            message = messages.rows.one(db, pk)
        if message.kind is Kind.DELIVERABLE:
            self._results.submit(self._send_result, pk).result()
        else:
            pictures.send(self._engine, message)

    def _send_result(self, pk: int) -> None:
        # Read again, as it may have waited for another result.
        with self._engine.db.read() as db:
            message = messages.rows.one(db, pk)
        deliverables.send(self._engine, self._sender, message)
