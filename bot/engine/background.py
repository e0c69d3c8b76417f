"""Starts and stops everything that runs without being asked. What is due lives in the store, not here."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial

from apscheduler.executors.pool import ThreadPoolExecutor
from apscheduler.schedulers.background import BackgroundScheduler
from sqlalchemy import Connection

from bot.airflow.load import Priority, priority
from bot.core import clock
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
from bot.engine.requests.abandon import abandon
from bot.engine.runs import diagnose, progress, task_failures, task_logs
from bot.engine.runs.poller import Poller
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.environment import Environment
from bot.engine.runtime.fencing import fenced
from bot.engine.runtime.worker import Worker, paced, report
from bot.slack.directory import GROUP_REFRESH_SECONDS
from bot.store import endings, environments, leases, messages, tables
from bot.store.database import StoreUnavailable
from bot.store.prune import abandon_others, prune
from bot.store.task_failures import logs_due

POLL_SECONDS = 0.2
YOUNG_RUN_SECONDS = 0.25
HEARTBEAT_SECONDS = 2
PAUSE_AFTER_ERROR_SECONDS = 3
PRUNE_SECONDS = 3600
PRUNE_PAUSE_SECONDS = 0.25
PURGE_SECONDS = 2
CHECK_PAGES_SECONDS = 24 * 3600
STOP_SECONDS = 8


class Background:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._stopping = threading.Event()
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
        self._workers = [
            Worker(engine, tables.messages, 8, sender.pick, sender.deliver, messages.abandon),
            Worker(engine, tables.messages, 3, extras.pick, extras.deliver, messages.abandon),
        ]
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
        self._every(PRUNE_SECONDS, self._prune)
        self._every(CHECK_PAGES_SECONDS, engine.db.check_pages)
        self._every(PURGE_SECONDS, engine.db.forget_old_pages)
        for env in engine.environments.values():
            self._add_environment(env)

    def _add_environment(self, env: Environment) -> None:
        engine, poller = self._engine, self.pollers[env.name]

        def requests_due(db: Connection, _in_hand: object) -> list[int]:
            return leases.due(db, tables.requests, env.name, 16)

        def task_logs_due(db: Connection, _in_hand: object) -> list[int]:
            return logs_due(db, env.name, 4)

        def ranges_due(db: Connection, _in_hand: object) -> list[int]:
            return leases.due(db, tables.ranges, env.name, 8)

        def maintenances_due(db: Connection, _in_hand: object) -> list[int]:
            return leases.due(db, tables.maintenances, env.name, 1)

        maintaining = priority(Priority.HIGH)(partial(maintenance.advance, engine))

        def bookings_due(db: Connection, _in_hand: object) -> list[int]:
            return leases.due(db, tables.bookings, env.name, 8)

        advancing = priority(Priority.NORMAL)(partial(advance.advance, engine, env))

        def diagnosing(failures: bool, level: Priority) -> Worker:
            def due(db: Connection, _in_hand: object) -> list[int]:
                return endings.to_diagnose(db, env.name, 6, failures)

            return Worker(
                engine, tables.endings, 3, due, priority(level)(partial(diagnose.diagnose, engine, env))
            )

        read_task_log = priority(Priority.NORMAL)(partial(task_logs.read_due, engine, env))
        self._workers[:0] = [
            Worker(
                engine,
                tables.requests,
                8,
                requests_due,
                fenced(engine, tables.requests, priority(Priority.HIGH)(partial(execute.carry_out, engine))),
                partial(abandon, engine),
            ),
            Worker(
                engine,
                tables.ranges,
                4,
                ranges_due,
                fenced(engine, tables.ranges, advancing),
                advance.abandon,
            ),
            Worker(
                engine,
                tables.maintenances,
                1,
                maintenances_due,
                fenced(engine, tables.maintenances, maintaining),
                partial(maintenance.abandon, engine),
            ),
            Worker(
                engine,
                tables.bookings,
                4,
                bookings_due,
                fenced(engine, tables.bookings, priority(Priority.HIGH)(partial(bookings.advance, engine))),
                partial(bookings.abandon, engine),
            ),
            diagnosing(True, Priority.HIGH),
            diagnosing(False, Priority.NORMAL),
            Worker(engine, tables.task_failures, 2, task_logs_due, read_task_log),
        ]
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
                self._stopping.wait(pause_after_error)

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
        self._stopping.set()
        self._scheduler.shutdown(wait=False)
        give_up = time.monotonic() + STOP_SECONDS
        self._dispatcher.join(STOP_SECONDS)
        while any(worker.in_hand for worker in self._workers) and time.monotonic() < give_up:
            time.sleep(0.02)
        with suppress(StoreUnavailable), self._engine.db.write() as db:
            environments.resign(db)

    def _dispatch(self) -> None:
        queues = leases.Queues({worker.table for worker in self._workers})
        while not self._stopping.is_set():
            self._engine.work_added.clear()
            try:
                with self._engine.db.read() as db:
                    with_work = queues.with_work(db)
                    for worker in self._workers:
                        if worker.table in with_work:
                            worker.poll(db)
            except Exception as error:
                report(error, job="dispatch")
                self._stopping.wait(1)
            self._engine.work_added.wait(POLL_SECONDS)

    def _heartbeat(self) -> None:
        leading: set[str] = set()
        try:
            with self._engine.db.write() as db:
                for worker in self._workers:
                    worker.renew(db)
                if not self._stopping.is_set():
                    leading = {name for name in self._engine.environments if environments.lead(db, name)}
        finally:
            self._leading = leading

    def _prune(self) -> None:
        if self._stopping.wait(1):
            return
        with self._engine.db.write() as db:
            abandon_others(db, clock.now(), self._engine.environments)
        keep = timedelta(days=self._engine.settings.file.limits.keep_days)
        for _ in prune(self._engine.db, clock.now(), keep):
            if self._stopping.wait(PRUNE_PAUSE_SECONDS):
                return
