"""Runs jobs and sends messages, each under a lease.

A feature declares a `JobKind`, and queues its jobs with `jobs.store.add`.
"""

import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import structlog
from sqlalchemy import Connection, Table

from bot.airflow.errors import AirflowError, Unavailable, is_outage
from bot.airflow.load import Priority, priority
from bot.airflow.session import before_each_write
from bot.kernel import clock
from bot.kernel.database import tables
from bot.kernel.database.connection import StoreUnavailable, background_writes, write_guard
from bot.kernel.database.records import MissingRow
from bot.kernel.engine import Engine
from bot.kernel.environment import Environment
from bot.kernel.jobs import leases
from bot.kernel.jobs import store as jobs
from bot.kernel.jobs.store import Job
from bot.kernel.outbox import store as outbox
from bot.kernel.secrets.redaction import redact
from bot.slack.gateway import SlackBusy, SlackError, SlackRefused

# A write to Airflow needs this much of the lease left, so that it arrives before another worker reads.
WRITE_MARGIN_SECONDS = 2
log = structlog.get_logger()
# Given the rows that are being worked on, returns the rows to take next.
Pick = Callable[[Connection, Collection[int]], Sequence[int]]
STORE_PAUSE_SECONDS = 0.5
# Slack or Airflow may be away for a weekend.
GIVE_UP_SECONDS = 3 * 24 * 3600
MAX_ATTEMPTS = GIVE_UP_SECONDS // leases.MAX_BACKOFF
# A bug in the bot rarely goes away by itself. This many tries take about a minute and a half.
MAX_UNEXPECTED_ERRORS = 10
# Airflow or Slack has refused this one item, which is unlikely to change within seconds.
MAX_REFUSAL_BACKOFF = 300
# Time in which the bot was stopped is no reason to give up, so a job must also have been tried this often.
MIN_ATTEMPTS_TO_GIVE_UP = GIVE_UP_SECONDS // MAX_REFUSAL_BACKOFF
MAX_ERROR_LENGTH = 200
# Another replica may have an Airflow or a kind that this one lacks. It gets this long to do the work.
ORPHAN_SECONDS = 3600


class LeaseLost(Exception):
    """Another worker may have taken the row, and what this one has read may be out of date."""


@contextmanager
def fenced(engine: Engine, job_pk: int) -> Iterator[None]:
    """Checks the job's lease before each transaction and each write to Airflow."""

    def check(db: Connection, seconds: float = 0) -> None:
        if not leases.is_held(db, tables.jobs, job_pk, seconds):
            raise LeaseLost

    def check_with_margin() -> None:
        with engine.db.read() as db:
            check(db, WRITE_MARGIN_SECONDS)

    token = write_guard.set(check)
    try:
        with before_each_write(check_with_margin):
            yield
    finally:
        write_guard.reset(token)


class Worker(ABC):
    """Claims rows and works on them. A row whose work raises waits and is tried again, but not for ever."""

    def __init__(self, engine: Engine, table: Table, threads: int) -> None:
        self._engine, self.table, self._threads = engine, table, threads
        self._unexpected_errors: Counter[int] = Counter()
        self._pool = ThreadPoolExecutor(threads, table.name)
        self.active: set[int] = set()

    @abstractmethod
    def _pick(self, db: Connection, active: set[int]) -> Sequence[int]:
        """The rows to take next. Rows that are already active may be among them."""

    def _claim(self, db: Connection, pk: int) -> bool:
        return leases.claim(db, self.table, pk)

    @abstractmethod
    def _work(self, pk: int) -> None:
        """Does the work, and releases the lease."""

    @abstractmethod
    def _retry(self, db: Connection, pk: int, error: Exception, is_permanent: bool) -> bool:
        """Postpones the row after an error, or returns False to have it given up."""

    @abstractmethod
    def _abandon(self, db: Connection, pk: int) -> None:
        """Records that the row is given up, in the transaction that takes it off the queue."""

    @abstractmethod
    def _dequeue(self, db: Connection, pk: int) -> None:
        """Takes a row that is given up off the queue."""

    def take(self, db: Connection) -> list[int]:
        """Marks as many due rows as active as there are free threads. Pass each to `submit` or `run`."""
        active = self.active.copy()
        if not (room := self._threads - len(active)):
            return []
        taken = [pk for pk in self._pick(db, active) if pk not in active][:room]
        self.active.update(taken)
        return taken

    def submit(self, pk: int) -> None:
        self._pool.submit(self.run, pk)

    def renew(self, db: Connection) -> None:
        if active := self.active.copy():
            leases.renew(db, self.table, active)

    @background_writes()
    def run(self, pk: int) -> None:
        structlog.contextvars.clear_contextvars()
        try:
            with self._engine.db.write() as db:
                is_ours = self._claim(db, pk)
            if is_ours:
                self._work(pk)
                self._unexpected_errors.pop(pk, None)
        except LeaseLost:
            log.warning("lease lost, so the work is left to its next worker", table=self.table.name, row=pk)
        except Exception as error:
            report(error, table=self.table.name, row=pk)
            if isinstance(error, StoreUnavailable):
                time.sleep(STORE_PAUSE_SECONDS)
            # If this fails too, the lease runs out.
            with suppress(StoreUnavailable):
                self._after_failure(pk, error)
        finally:
            self.active.discard(pk)
            self._engine.work_added.set()

    def _after_failure(self, pk: int, error: Exception) -> None:
        if not isinstance(error, StoreUnavailable | AirflowError | SlackError):
            self._unexpected_errors[pk] += 1
        with self._engine.db.write() as db:
            if not leases.is_ours(db, self.table, pk):
                return
            is_permanent = (
                isinstance(error, MissingRow) or self._unexpected_errors[pk] >= MAX_UNEXPECTED_ERRORS
            )
            if self._retry(db, pk, error, is_permanent):
                return
        self._give_up(pk)

    def _give_up(self, pk: int) -> None:
        self._unexpected_errors.pop(pk, None)
        log.warning("given up", table=self.table.name, row=pk)
        try:
            with self._engine.db.write() as db:
                self._abandon(db, pk)
                self._dequeue(db, pk)
        except (StoreUnavailable, LeaseLost):
            raise
        except Exception as error:
            # The bug that broke the work may also break the code that reports it.
            report(error, table=self.table.name, row=pk)
            with self._engine.db.write() as db:
                self._dequeue(db, pk)


class OutboxWorker(Worker):
    """`deliver` releases the message's lease in the transaction that records the result."""

    def __init__(self, engine: Engine, threads: int, pick: Pick, deliver: Callable[[int], None]) -> None:
        super().__init__(engine, tables.messages, threads)
        self._pick_messages, self._deliver = pick, deliver

    def _pick(self, db: Connection, active: set[int]) -> Sequence[int]:
        return self._pick_messages(db, active)

    def _work(self, pk: int) -> None:
        self._deliver(pk)

    def _retry(self, db: Connection, pk: int, error: Exception, is_permanent: bool) -> bool:
        if is_permanent or leases.attempts(db, self.table, pk) >= MAX_ATTEMPTS:
            return False
        leases.postpone(db, self.table, pk, requested_delay(error))
        return True

    def _abandon(self, db: Connection, pk: int) -> None:
        outbox.abandon(db, pk)

    def _dequeue(self, db: Connection, pk: int) -> None:
        leases.abandon(db, self.table, pk)


def requested_delay(error: Exception) -> float | None:
    return error.seconds if isinstance(error, SlackBusy) else None


def report(error: Exception, **context: object) -> None:
    """Logs an outside failure as one line, and a bug in the bot with its traceback."""
    if isinstance(error, StoreUnavailable):
        log.warning("database unavailable", cause=error.cause, **context)
    elif isinstance(error, AirflowError | SlackError):
        log.warning(
            "will try again",
            service="slack" if isinstance(error, SlackError) else "airflow",
            cause=str(error),
            **context,
        )
    elif isinstance(error, MissingRow):
        log.warning("a row is gone", cause=str(error), **context)
    else:
        log.error("unexpected error", exc_info=error, **context)


class NotYet(NamedTuple):
    """A result that has the job run again after this long. It keeps its attempt count, and has not failed."""

    seconds: float


@dataclass(frozen=True)
class JobKind:
    name: str
    # Returns when the job is next due, or None when it is done. If it raises, the job is tried again.
    # It must be safe to repeat, even after it has completed the work.
    run: Callable[[Engine, Job], datetime | NotYet | None]
    # Of the job's requests to Airflow. Kinds also start in this order.
    priority: Priority = Priority.NORMAL
    # How many run at once, for each Airflow and replica.
    concurrency: int = 1
    # Only one runs at a time for each Airflow, among all replicas.
    is_exclusive: bool = False
    # Records that a job is given up, in the transaction that removes the job.
    abandon: Callable[[Engine, Connection, Job], None] | None = None
    # A recurring job has the key "", is queued at each start, and is never given up.
    # When `run` returns None, it is due again after this many seconds.
    every: float | None = None
    # A recurring job is queued for each Airflow. With this, it is queued once, with the Airflow "".
    is_global: bool = False


class Poll(NamedTuple):
    """Reads from each Airflow at an interval. It stores what it reads, and queues jobs for the rest."""

    run: Callable[[Engine, Environment], None]
    seconds: float
    priority: Priority = Priority.POLL
    # By default only the replica that leads an Airflow polls it.
    on_every_replica: bool = False


@contextmanager
def retry_as_job(engine: Engine, kind: str, airflow: str, key: str | int) -> Iterator[None]:
    """For one item of many in a poll. If its work fails, a job takes the item over and the poll goes on."""
    try:
        yield
    except (LeaseLost, StoreUnavailable):
        raise
    except Exception as error:
        if is_outage(error):
            raise
        report(error, item=f"{kind} {key}")
        with engine.adding_work() as db:
            jobs.add_if_absent(db, kind, airflow, key)


class JobRunner(Worker):
    """Each kind of job has its own slots for each Airflow, so a slow kind or Airflow delays no other."""

    def __init__(self, engine: Engine, kinds: Iterable[JobKind]) -> None:
        own = JobKind("abandon_orphans", self._abandon_orphans, every=ORPHAN_SECONDS, is_global=True)
        ordered = sorted([*kinds, own], key=lambda kind: kind.priority)
        self._kinds = {kind.name: kind for kind in ordered}
        assert len(self._kinds) == len(ordered), "Two kinds of job have the same name."
        self._queues = {
            airflow: leases.Queues(
                {kind: jobs.is_ready(kind.name, airflow, kind.is_exclusive) for kind in ordered}
            )
            for airflow in (*engine.environments, "")
        }
        # The kind and Airflow of each active job.
        self._slots: dict[int, tuple[JobKind, str]] = {}
        # The pool starts a thread only when all others are busy.
        threads = len(self._queues) * sum(kind.concurrency for kind in ordered)
        super().__init__(engine, tables.jobs, threads)

    def queue_recurring(self, db: Connection) -> None:
        for kind in self._kinds.values():
            if kind.every:
                for airflow in [""] if kind.is_global else self._engine.environments:
                    jobs.add(db, kind.name, airflow, "")

    def _pick(self, db: Connection, active: set[int]) -> list[int]:
        slots = {pk: self._slots[pk] for pk in active}
        running = Counter(slots.values())
        for airflow, queues in self._queues.items():
            for kind in queues.with_work(db):
                if room := kind.concurrency - running[kind, airflow]:
                    # An active job still looks due until its thread has claimed it.
                    due = [pk for pk in jobs.due(db, kind.name, airflow, kind.concurrency) if pk not in slots]
                    slots |= dict.fromkeys(due[:room], (kind, airflow))
        self._slots = slots
        return list(slots)

    def _claim(self, db: Connection, pk: int) -> bool:
        kind, airflow = self._slots[pk]
        return jobs.claim(db, pk, jobs.is_ready(kind.name, airflow, kind.is_exclusive))

    def _work(self, pk: int) -> None:
        with self._engine.db.read() as db:
            job = jobs.rows.one(db, pk)
        kind = self._kinds[job.kind]
        structlog.contextvars.bind_contextvars(job=job.label)
        with priority(kind.priority), fenced(self._engine, pk):
            result = kind.run(self._engine, job)
        with self._engine.db.write() as db:
            if isinstance(result, NotYet):
                jobs.finish(db, pk, clock.after(result.seconds), keep_attempts=True)
            else:
                jobs.finish(db, pk, result or (clock.after(kind.every) if kind.every else None))

    def _retry(self, db: Connection, pk: int, error: Exception, is_permanent: bool) -> bool:
        job = jobs.rows.one(db, pk)
        failing_seconds = clock.since(job.failing_since) if job.failing_since else 0
        is_exhausted = job.attempts >= MIN_ATTEMPTS_TO_GIVE_UP and failing_seconds >= GIVE_UP_SECONDS
        if (is_permanent or is_exhausted) and not self._kinds[job.kind].every:
            return False
        jobs.record_failure(db, job, _describe(error))
        max_seconds = MAX_REFUSAL_BACKOFF if is_permanent or _is_refusal(error) else leases.MAX_BACKOFF
        leases.postpone(db, tables.jobs, pk, requested_delay(error), max_seconds)
        return True

    def _abandon(self, db: Connection, pk: int) -> None:
        job = jobs.rows.one(db, pk)
        if (kind := self._kinds.get(job.kind)) and kind.abandon:
            kind.abandon(self._engine, db, job)

    def _dequeue(self, db: Connection, pk: int) -> None:
        jobs.finish(db, pk, None)

    def _abandon_orphans(self, engine: Engine, _job: Job) -> None:
        """Gives up the jobs and messages whose Airflow has left the settings, or whose feature is gone."""
        before = clock.after(-ORPHAN_SECONDS)
        with engine.db.write() as db:
            outbox.abandon_orphans(db, engine.message_kinds, engine.environments, before)
            orphans = jobs.orphans(db, self._kinds, engine.environments, before)
        for pk in orphans:
            with engine.db.write() as db:
                is_ours = jobs.claim(db, pk)
            if is_ours:
                self._give_up(pk)


def _is_refusal(error: Exception) -> bool:
    return isinstance(error, AirflowError | SlackRefused) and not isinstance(error, Unavailable)


def _describe(error: Exception) -> str:
    if isinstance(error, StoreUnavailable):
        text = f"The database is unavailable: {error.cause}"
    elif isinstance(error, AirflowError):
        text = str(error)
    elif isinstance(error, SlackError):
        text = f"Slack answered {error.code}."
    else:
        # The text of an unexpected error may quote any value, so only the log has it.
        text = f"An unexpected {type(error).__name__}. See the bot's log."
    return redact(text)[:MAX_ERROR_LENGTH]
