"""Runs jobs. A feature declares a `JobKind`, and queues its jobs with `store.jobs.add`."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import structlog
from sqlalchemy import Connection

from bot.airflow.errors import AirflowError, Unavailable, is_outage
from bot.airflow.load import Priority, priority
from bot.kernel import clock
from bot.kernel.database import tables
from bot.kernel.database.connection import StoreUnavailable
from bot.kernel.engine import Engine
from bot.kernel.environment import Environment
from bot.kernel.jobs import leases
from bot.kernel.jobs import store as jobs
from bot.kernel.jobs.fencing import LeaseLost, fenced
from bot.kernel.jobs.store import Job
from bot.kernel.jobs.worker import GIVE_UP_SECONDS, Worker, report, requested_delay
from bot.kernel.outbox import store as outbox
from bot.kernel.secrets.redaction import redact
from bot.slack.gateway import SlackError, SlackRefused

# Airflow or Slack has refused this one item, which is unlikely to change within seconds.
MAX_REFUSAL_BACKOFF = 300
# Time in which the bot was stopped is no reason to give up, so a job must also have been tried this often.
MIN_ATTEMPTS_TO_GIVE_UP = GIVE_UP_SECONDS // MAX_REFUSAL_BACKOFF
MAX_ERROR_LENGTH = 200
# Another replica may have an Airflow or a kind that this one lacks. It gets this long to do the work.
ORPHAN_SECONDS = 3600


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
    """Each kind has its own places for each Airflow, so a slow one holds up no other."""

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
        # The kind and Airflow of each job in hand.
        self._places: dict[int, tuple[JobKind, str]] = {}
        # The pool starts a thread only when all others are busy.
        threads = len(self._queues) * sum(kind.concurrency for kind in ordered)
        super().__init__(engine, tables.jobs, threads)

    def queue_recurring(self, db: Connection) -> None:
        for kind in self._kinds.values():
            if kind.every:
                for airflow in [""] if kind.is_global else self._engine.environments:
                    jobs.add(db, kind.name, airflow, "")

    def _pick(self, db: Connection, in_hand: set[int]) -> list[int]:
        places = {pk: self._places[pk] for pk in in_hand}
        running = Counter(places.values())
        for airflow, queues in self._queues.items():
            for kind in queues.with_work(db):
                if room := kind.concurrency - running[kind, airflow]:
                    # A job in hand still looks due until its thread has claimed it.
                    due = [
                        pk for pk in jobs.due(db, kind.name, airflow, kind.concurrency) if pk not in places
                    ]
                    places |= dict.fromkeys(due[:room], (kind, airflow))
        self._places = places
        return list(places)

    def _claim(self, db: Connection, pk: int) -> bool:
        kind, airflow = self._places[pk]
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

    def _retry(self, db: Connection, pk: int, error: Exception, is_hopeless: bool) -> bool:
        job = jobs.rows.one(db, pk)
        failing_seconds = clock.since(job.failing_since) if job.failing_since else 0
        is_exhausted = job.attempts >= MIN_ATTEMPTS_TO_GIVE_UP and failing_seconds >= GIVE_UP_SECONDS
        if (is_hopeless or is_exhausted) and not self._kinds[job.kind].every:
            return False
        jobs.record_failure(db, job, _describe(error))
        longest = MAX_REFUSAL_BACKOFF if is_hopeless or _is_refusal(error) else leases.LONGEST_BACKOFF
        leases.postpone(db, tables.jobs, pk, requested_delay(error), longest)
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
