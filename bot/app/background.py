"""Starts and stops the threads behind jobs, the outbox and polls. What is due is kept in the database."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from contextvars import Context
from datetime import UTC, datetime
from functools import partial

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler
from sqlalchemy import Connection

from bot.airflow.load import Priority, priority
from bot.kernel.database import environments
from bot.kernel.database.connection import StoreUnavailable, background_writes
from bot.kernel.engine import Engine
from bot.kernel.jobs import leases
from bot.kernel.jobs.runner import JobRunner, OutboxWorker, Worker, report
from bot.kernel.outbox.send import Sender
from bot.slack.directory import GROUP_REFRESH_SECONDS

DISPATCH_SECONDS = 0.2
HEARTBEAT_SECONDS = 2
PAUSE_AFTER_ERROR_SECONDS = 3
TRUNCATE_LOG_SECONDS = 2
CHECK_PAGES_SECONDS = 24 * 3600
STOP_SECONDS = 8
CHANNEL_MOVES_SECONDS = 2
UPKEEP_THREADS = 5


class Background:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._leading: set[str] = set()
        self._dispatcher = threading.Thread(target=self._dispatch, name="dispatcher", daemon=True)
        polls = [poll for feature in engine.features for poll in feature.polls]
        # Each interval has a thread, so that one which waits for Airflow delays no other.
        threads = UPKEEP_THREADS + len(polls) * len(engine.environments)
        self._scheduler = BackgroundScheduler(
            timezone=UTC,
            executors={"default": ThreadPoolExecutor(threads)},
            job_defaults={"coalesce": True, "misfire_grace_time": None},
        )
        sender = Sender(engine)
        self._runner = JobRunner(engine, [kind for feature in engine.features for kind in feature.jobs])
        self._has_queued_recurring = False
        self._workers: list[Worker] = [
            self._runner,
            OutboxWorker(engine, 8, sender.pick, sender.deliver),
            OutboxWorker(engine, 3, sender.pick_slow, sender.deliver),
        ]
        self._queues = leases.Queues({worker.table: leases.is_due(worker.table) for worker in self._workers})
        self._every(HEARTBEAT_SECONDS, self._heartbeat, is_urgent=True)
        self._every(CHANNEL_MOVES_SECONDS, engine.follow_channel_moves)
        self._every(GROUP_REFRESH_SECONDS, engine.directory.refresh_groups)
        self._every(CHECK_PAGES_SECONDS, engine.db.check_pages)
        self._every(TRUNCATE_LOG_SECONDS, engine.db.truncate_log)
        for env in engine.environments.values():
            for poll in polls:
                leader_of = "" if poll.on_every_replica else env.name
                self._every(poll.seconds, partial(poll.run, engine, env), poll.priority, leader_of)

    def _every(
        self,
        seconds: float,
        job: Callable[[], None],
        level: Priority = Priority.NORMAL,
        leader_of: str = "",
        is_urgent: bool = False,
    ) -> None:
        """An urgent job does not queue behind background writes, and does not pause after an error."""

        @priority(level)
        def guarded() -> None:
            try:
                if not leader_of or leader_of in self._leading:
                    with nullcontext() if is_urgent else background_writes():
                        job()
            except Exception as error:
                report(error, job=getattr(getattr(job, "func", job), "__name__", "poll"))
                self._engine.stopping.wait(0 if is_urgent else PAUSE_AFTER_ERROR_SECONDS)

        self._scheduler.add_job(guarded, "interval", seconds=seconds, next_run_time=datetime.now(UTC))

    def start(self) -> None:
        with suppress(StoreUnavailable):
            self._heartbeat()
        self._scheduler.start()
        self._dispatcher.start()

    @property
    def is_alive(self) -> bool:
        return self._dispatcher.is_alive() and bool(self._scheduler.running)

    def stop(self) -> None:
        """Lets running jobs finish, and lets another replica take over the polls at once."""
        self._engine.stopping.set()
        self._scheduler.shutdown(wait=False)
        deadline = time.monotonic() + STOP_SECONDS
        self._dispatcher.join(STOP_SECONDS)
        while any(worker.active for worker in self._workers) and time.monotonic() < deadline:
            time.sleep(0.02)
        with suppress(StoreUnavailable), self._engine.db.write() as db:
            environments.resign(db)

    def run_due(self) -> bool:
        """One round of dispatch that does the work in the calling thread. False when nothing was due."""
        with self._engine.db.read() as db:
            taken = list(self._take_due(db))
        for worker, pk in taken:
            Context().run(worker.run, pk)
        return bool(taken)

    def _take_due(self, db: Connection) -> Iterator[tuple[Worker, int]]:
        with_work = self._queues.with_work(db)
        for worker in self._workers:
            if worker.table in with_work:
                yield from ((worker, pk) for pk in worker.take(db))

    def _dispatch(self) -> None:
        while not self._engine.stopping.is_set():
            self._engine.work_added.clear()
            try:
                with self._engine.db.read() as db:
                    for worker, pk in self._take_due(db):
                        worker.submit(pk)
            except Exception as error:
                report(error, job="dispatch")
                self._engine.stopping.wait(1)
            self._engine.work_added.wait(DISPATCH_SECONDS)

    def _heartbeat(self) -> None:
        leading: set[str] = set()
        try:
            with self._engine.db.write() as db:
                for worker in self._workers:
                    worker.renew(db)
                if not self._has_queued_recurring:
                    self._runner.queue_recurring(db)
                if not self._engine.stopping.is_set():
                    leading = {name for name in self._engine.environments if environments.lead(db, name)}
            self._has_queued_recurring = True
        finally:
            self._leading = leading
