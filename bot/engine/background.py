"""Starts and stops everything that runs without being asked. What is due lives in the store, not here."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from contextvars import Context
from datetime import UTC, datetime
from functools import partial

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler
from sqlalchemy import Connection

from bot.airflow.load import Priority, priority
from bot.engine.alerts import mutes, questions, roots
from bot.engine.alerts.conditions import Conditions
from bot.engine.alerts.rechecks import FailedRuns, check_rights
from bot.engine.alerts.run_alerts import RunAlerts
from bot.engine.bookings import advance as bookings
from bot.engine.chains import refresh
from bot.engine.dags.catalog import CatalogSync
from bot.engine.days import advance
from bot.engine.days.backfills import Adopter
from bot.engine.delivery import routes
from bot.engine.delivery.extras import Extras
from bot.engine.delivery.send import Sender
from bot.engine.digests.sending import Digests
from bot.engine.maintenance import advance as maintenance
from bot.engine.oncall.declared import Declared
from bot.engine.oncall.escalation import escalate_due
from bot.engine.oncall.runbooks import find_runbooks
from bot.engine.requests import execute, next_runs
from bot.engine.runs import diagnose, progress, task_failures, task_logs
from bot.engine.runs.poller import Poller
from bot.engine.runtime import housekeeping
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.environment import Environment
from bot.engine.runtime.jobs import JobRunner
from bot.engine.runtime.worker import OutboxWorker, Worker, paced, report
from bot.slack.directory import GROUP_REFRESH_SECONDS
from bot.store import environments, leases
from bot.store.database import StoreUnavailable

POLL_SECONDS = 0.2
YOUNG_RUN_SECONDS = 0.25
HEARTBEAT_SECONDS = 2
PAUSE_AFTER_ERROR_SECONDS = 3
PURGE_SECONDS = 2
CHECK_PAGES_SECONDS = 24 * 3600
STOP_SECONDS = 8
JOB_KINDS = (
    execute.REQUEST,
    execute.BACKGROUND_REQUEST,
    advance.RANGE,
    maintenance.MAINTENANCE,
    bookings.BOOKING,
    diagnose.FAILURE,
    diagnose.ENDING,
    task_logs.TASK_LOG,
    housekeeping.PRUNE,
    housekeeping.REPORT_FAILING,
)


class Background:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._leading: set[str] = set()
        self._dispatcher = threading.Thread(target=self._dispatch, name="dispatcher", daemon=True)
        self._scheduler = BackgroundScheduler(
            timezone=UTC,
            executors={"default": ThreadPoolExecutor(4 + 20 * len(engine.environments))},
            job_defaults={"coalesce": True, "misfire_grace_time": None},
        )
        self.pollers = {name: Poller(engine, env) for name, env in engine.environments.items()}
        sender = Sender(engine)
        extras = Extras(engine, sender)
        self._runner, self._has_queued_recurring = JobRunner(engine, JOB_KINDS), False
        self._workers: list[Worker] = [
            self._runner,
            OutboxWorker(engine, 8, sender.pick, sender.deliver),
            OutboxWorker(engine, 3, extras.pick, extras.deliver),
        ]
        self._queues = leases.Queues({worker.table: leases.is_due(worker.table) for worker in self._workers})
        self._every(HEARTBEAT_SECONDS, self._heartbeat, pause_after_error=0)
        self._every(2, partial(mutes.end_mutes, engine))
        self._every(5, paced(partial(check_rights, engine)))
        self._every(5, Declared(engine).apply)
        self._every(2, engine.follow_channel_moves)
        # These are about every Airflow, and one replica is enough for them.
        first = next(iter(engine.environments))
        self._every(5, Digests(engine).send_due, Priority.HIGH, leader_of=first)
        self._every(10, partial(escalate_due, engine), leader_of=first)
        self._every(GROUP_REFRESH_SECONDS, engine.directory.refresh_groups)
        self._every(CHECK_PAGES_SECONDS, engine.db.check_pages)
        self._every(PURGE_SECONDS, engine.db.forget_old_pages)
        for env in engine.environments.values():
            self._add_environment(env)

    def _add_environment(self, env: Environment) -> None:
        engine, poller = self._engine, self.pollers[env.name]
        self._every(1, CatalogSync(engine, env).sync, Priority.POLL)
        of_leader: list[tuple[float, Priority, Callable[[], None]]] = [
            (YOUNG_RUN_SECONDS, Priority.POLL_YOUNG, poller.poll_young_runs),
            (0.25, Priority.POLL_ENDINGS, poller.poll_feed),
            (0.3, Priority.HIGH, RunAlerts(engine, env).review_changed),
            (0.5, Priority.NORMAL, partial(progress.refresh_due, engine, env, first=True)),
            (0.5, Priority.POLL, partial(progress.refresh_due, engine, env, first=False)),
            (3, Priority.POLL, partial(questions.poll, engine, env)),
            (0.3, Priority.HIGH, partial(refresh.refresh_due, engine, env, "alert")),
            (0.5, Priority.NORMAL, partial(refresh.refresh_due, engine, env, "event")),
            (1, Priority.POLL, partial(refresh.refresh_due, engine, env, "recheck")),
            (0.3, Priority.NORMAL, partial(roots.place_waiting, engine, env)),
            (1, Priority.NORMAL, partial(next_runs.attach_followers, engine, env)),
            (1, Priority.POLL, poller.sweep),
            (1, Priority.LOW, partial(routes.prefetch, engine, env)),
            (2, Priority.NORMAL, Adopter(engine, env).adopt),
            (10, Priority.POLL, partial(task_failures.poll_unfollowed, engine, env)),
            (3, Priority.LOW, partial(find_runbooks, engine, env)),
            (5, Priority.POLL, paced(Conditions(engine, env).check)),
            (20, Priority.POLL, FailedRuns(engine, env).reread_some),
        ]
        for seconds, level, job in of_leader:
            self._every(seconds, job, level, leader_of=env.name)

    def _every(
        self,
        seconds: float,
        job: Callable[[], None],
        level: Priority = Priority.NORMAL,
        leader_of: str = "",
        pause_after_error: float = PAUSE_AFTER_ERROR_SECONDS,
    ) -> None:
        @priority(level)
        def guarded() -> None:
            try:
                if not leader_of or leader_of in self._leading:
                    job()
            except Exception as error:
                report(error, job=getattr(job, "func", job).__name__)
                self._engine.stopping.wait(pause_after_error)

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
        """Lets the rows in hand finish, and hands the watching to another replica at once."""
        self._engine.stopping.set()
        self._scheduler.shutdown(wait=False)
        give_up = time.monotonic() + STOP_SECONDS
        self._dispatcher.join(STOP_SECONDS)
        while any(worker.in_hand for worker in self._workers) and time.monotonic() < give_up:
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
            self._engine.work_added.wait(POLL_SECONDS)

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
