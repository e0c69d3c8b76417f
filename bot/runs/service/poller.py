"""Polls Airflow for runs that have started, ended or were deleted, and for its list of DAGs."""

import threading
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from sqlalchemy import Connection

from bot.airflow.endpoints import RUN_BATCH_SIZE
from bot.airflow.errors import AirflowError
from bot.airflow.load import ENDINGS_POLL_SECONDS, Priority, at_least
from bot.kernel import clock
from bot.kernel.clock import Timer
from bot.kernel.database import environments, runs
from bot.kernel.engine import Engine
from bot.kernel.environment import Environment
from bot.kernel.jobs import store as jobs
from bot.kernel.jobs.runner import JobKind
from bot.kernel.jobs.store import Job
from bot.kernel.model.runs import RunRef, State
from bot.kernel.model.tracking import RunSummary, TrackedRun
from bot.kernel.outbox import store as outbox
from bot.runs import store
from bot.runs.hooks import NeedsPolling
from bot.runs.rules import POLL_OVERLAP, may_end_soon
from bot.runs.service import reconcile
from bot.slack.gateway import SlackError
from bot.slack.rate_limits import CHANNEL, RESERVED_CHANNELS
from bot.slack.text import is_direct

YOUNG_RUN_SECONDS = 0.25
UNFINISHED_POLL_SECONDS = 10
FAILURES_SECONDS = 60
IDLE_SECONDS = 300
CHANNELS_SECONDS = 1
# A triggered run is young, and polled closely, for this long after it started.
YOUNG_SECONDS = 900
MAX_YOUNG = 5
MAX_MISSING = 20
# Cards say that they may be out of date once Airflow has been down for this long.
STALE_SECONDS = 15
RECENT_FAILURES = timedelta(hours=24)


def about_to_end(engine: Engine, env: Environment) -> list[TrackedRun]:
    with engine.db.read() as db:
        young = runs.young(db, env.name, clock.after(-YOUNG_SECONDS), 4 * MAX_YOUNG)
    return [run for run in young if may_end_soon(run, clock.now())]


def _queue_channel_lookups(engine: Engine, env: Environment, awaited: Sequence[TrackedRun]) -> None:
    """A notice has to know whether its channel is shared. Looking that up early saves it a round trip."""
    with engine.db.read() as db:
        channels = {card.channel for run in awaited for card in outbox.cards(db, run.id) if card.ts}
    unknown = [one for one in channels if not is_direct(one) and one not in engine.directory.channel]
    if unknown and engine.slack.budgets.has_room(CHANNEL, RESERVED_CHANNELS):
        with engine.adding_work() as db:
            for channel in unknown:
                jobs.add_if_absent(db, LOOK_UP_CHANNEL.name, env.name, channel)


def _look_up_channel(engine: Engine, job: Job) -> None:
    # Nothing is lost by a failure: the notice looks the channel up by itself.
    with suppress(SlackError):
        engine.directory.channel(job.key)


LOOK_UP_CHANNEL = JobKind("look_up_channel", _look_up_channel, Priority.LOW)


class Poller:
    def __init__(self, engine: Engine, env: Environment) -> None:
        self._engine, self._env = engine, env
        self._finished_timer, self._unfinished_timer, self._failures_timer = Timer(), Timer(), Timer()
        self._channels_timer = Timer()
        # How long the last requests took. Enough of them that the quickest is not one from a busy moment.
        self._list_seconds, self._by_id_seconds = deque[float](maxlen=40), deque[float](maxlen=40)
        self._cards_are_stale = False
        self._missing_since: dict[RunRef, datetime] = {}

    def poll_finished_runs(self) -> None:
        """One query lists every run that has ended since the last poll."""
        if not self._finished_timer.has_passed(ENDINGS_POLL_SECONDS):
            return
        with self._engine.db.read() as db:
            interval = self._interval(db, ENDINGS_POLL_SECONDS)
        if self._finished_timer.fires(interval):
            self._read_finished()

    def poll_young_runs(self) -> None:
        awaited = about_to_end(self._engine, self._env)
        if awaited and self._channels_timer.fires(CHANNELS_SECONDS):
            _queue_channel_lookups(self._engine, self._env, awaited[:MAX_YOUNG])
        # One list covers them all, and on a small Airflow it costs about as much as two runs by ID.
        if len(awaited) * min(self._by_id_seconds, default=0) > min(self._list_seconds.copy(), default=0) > 0:
            self._finished_timer.restart()
            self._read_finished()
            return
        for run in reconcile.without_reread_job(self._engine, self._env, awaited)[:MAX_YOUNG]:
            before = self._env.api.load.spent()
            reconcile.reread_in_poll(self._engine, self._env, run)
            self._by_id_seconds.append(self._env.api.load.spent() - before)

    def poll_unfinished_runs(self) -> None:
        """Lists the unfinished runs, which shows those that were started, cleared or deleted."""
        with self._engine.db.read() as db:
            interval = self._interval(db, UNFINISHED_POLL_SECONDS)
            is_first = environments.state(db, self._env.name).active_read_at is None
        if self._unfinished_timer.fires(interval):
            # Status lists and alerts about time wait for the first list, so it is not paced as a poll.
            with at_least(Priority.NORMAL if is_first else Priority.POLL):
                self._read_unfinished()
        if self._failures_timer.fires(max(interval, FAILURES_SECONDS)):
            # Not paced, as polls seem to cost more than they do until the network has been measured.
            with at_least(Priority.LOW):
                self._env.api.measure_network()
            self.check_failures()

    def is_worth_waiting_for(self) -> bool:
        """Several pages of unfinished runs are too slow for an answer, so they are left to the poll."""
        with self._engine.db.read() as db:
            has_many = runs.count_active(db, self._env.name) > RUN_BATCH_SIZE
            return not (has_many and environments.state(db, self._env.name).has_current_endings)

    def poll_now(self) -> None:
        self._read_finished()
        self._read_unfinished()

    def _interval(self, db: Connection, busy: float) -> float:
        """It lengthens after the last followed run has ended, as a clear becomes less likely."""
        if any(need.check(db, self._env.name) for need in self._engine.extensions(NeedsPolling)):
            return busy
        activity = runs.last_followed_activity(db, self._env.name)
        return IDLE_SECONDS if activity is None else min(IDLE_SECONDS, max(busy, clock.since(activity) / 6))

    def _read_finished(self) -> None:
        engine, env, api = self._engine, self._env, self._env.api
        with engine.db.read() as db:
            state = environments.state(db, env.name)
        asked_at, before = clock.now(), api.load.spent()
        try:
            env.learn_version()
            now = api.now()
            # The first poll also learns what /dag-status needs of the past.
            with at_least(Priority.NORMAL):
                ended = [] if state.cursor else api.ended_since(now - RECENT_FAILURES, failed_only=True)
            ended += api.ended_since(min(state.cursor or now, now) - POLL_OVERLAP)
        except AirflowError:
            self._finished_timer = Timer()
            self._record_outage(state.down_since or asked_at)
            raise
        self._list_seconds.append(api.load.spent() - before)
        if state.cursor is None:
            with engine.db.write() as db:
                environments.set_cursor(db, env.name, now)
        reconcile.observe(engine, env, ended, asked_at)
        if state.down_since or not state.ended_read_at or clock.since(state.ended_read_at) > 1:
            with engine.db.write() as db:
                environments.set_ended_runs_read(db, env.name, now, asked_at)
        self._cards_are_stale = False

    def _record_outage(self, since: datetime) -> None:
        is_stale = clock.since(since) >= STALE_SECONDS
        with self._engine.db.write() as db:
            environments.set_down(db, self._env.name, since, is_stale and not self._cards_are_stale)
        self._cards_are_stale = is_stale

    def _read_unfinished(self) -> None:
        engine, env, asked_at = self._engine, self._env, clock.now()
        active = env.api.active_runs()
        reconcile.observe(engine, env, active, asked_at)
        with engine.db.write() as db:
            environments.set_active_runs_read(db, env.name, asked_at)
            store.restore_progress_jobs(db, env.name)
        with engine.db.read() as db:
            ended_read_at, stored = environments.state(db, env.name).ended_read_at, runs.active(db, env.name)
        listed = {run.ref for run in active}
        missing = [run for run in stored if run.ref not in listed and run.changed_at < asked_at]
        since = self._missing_since = {
            run.ref: self._missing_since.get(run.ref, clock.now()) for run in missing
        }
        # Most have simply ended. A run that a later poll of finished runs did not list was deleted, or its
        # ending was committed too late for that poll. Only a request by ID can tell which.
        lost = [run for run in missing if ended_read_at and since[run.ref] < ended_read_at]
        lost.sort(key=lambda run: not run.followed)
        with engine.db.read() as db:
            unconfirmed = runs.in_state(db, env.name, State.UNCONFIRMED)
        self._reread([*unconfirmed, *lost])

    def check_failures(self) -> None:
        """Finds the recent failures that were deleted, which no poll reports."""
        engine, env = self._engine, self._env
        with engine.db.read() as db:
            stored = runs.recent_failures(db, env.name, clock.now() - RECENT_FAILURES)
        if not stored:
            return
        listed = {run.ref for run in env.api.ended_since(env.api.now() - RECENT_FAILURES, failed_only=True)}
        missing = [run for run in stored if run.ref not in listed]
        # A failure that Airflow shows as a success is always missing, so those must not crowd out the rest.
        missing.sort(key=lambda run: not run.ending_token.startswith(State.FAILED))
        self._reread(missing)

    def _reread(self, missing: Sequence[TrackedRun | RunSummary]) -> None:
        for run in reconcile.without_reread_job(self._engine, self._env, missing)[:MAX_MISSING]:
            reconcile.reread_in_poll(self._engine, self._env, run)


def poll_finished_runs(engine: Engine, env: Environment) -> None:
    engine.instance(Poller, env).poll_finished_runs()


def poll_young_runs(engine: Engine, env: Environment) -> None:
    engine.instance(Poller, env).poll_young_runs()


def poll_unfinished_runs(engine: Engine, env: Environment) -> None:
    engine.instance(Poller, env).poll_unfinished_runs()


BUSY_INTERVAL = 10
IDLE_INTERVAL = 900
# The whole list is read so rarely that it takes this share of an API worker. Its count is checked between.
LIST_SHARE = 0.004
# When people ask for lists of DAGs, reading them again may take this share of an API worker.
ASKED_SHARE = 0.02
# A list that takes less of Airflow's time than this is read whenever a person asks for it.
CHEAP_SECONDS = 0.5
ONE_PAGE = 100
_CHUNK = 500


class CatalogSync:
    def __init__(self, engine: Engine, env: Environment) -> None:
        self._db, self._env = engine.db, env
        self._needs = [need for need in engine.extensions(NeedsPolling) if need.needs_dags]
        self._read_at: datetime | None = None
        self._count, self._timer = 0, Timer()
        self._reading_all, self._reading_paused = threading.Lock(), threading.Lock()
        # Of the last read of only the paused DAGs, which this process keeps in memory.
        self.paused_read_at: datetime | None = None
        self._paused_seconds = 0.0

    def sync(self) -> None:
        """Takes over what another replica has read, or reads Airflow's list when it is due."""
        env = self._env
        with self._db.read() as db:
            state = environments.state(db, env.name)
            if state.dags_read_at != self._read_at:
                self.paused_read_at = None
                env.catalog.replace(environments.load_dags(db, env.name))
                self._read_at, self._count = state.dags_read_at, len(env.catalog.snapshot())
            is_wanted = env.catalog.is_in_use or any(need.check(db, env.name) for need in self._needs)
        interval = max(BUSY_INTERVAL if is_wanted else IDLE_INTERVAL, state.dags_read_seconds / LIST_SHARE)
        if state.dags_read_at is None:
            # Searches and alerts cannot work without the first list, so it is not paced as a poll.
            with at_least(Priority.NORMAL):
                self._read_list()
        elif clock.since(state.dags_read_at) >= interval:
            self._read_list()
        elif is_wanted and self._timer.fires(BUSY_INTERVAL):
            # A list of one page costs no more than its count.
            count = env.api.dag_count() if self._count > ONE_PAGE else None
            if count != self._count:
                self._read_list()
                # Airflow 3's count leaves out the DAGs of broken files.
                self._count = count or self._count

    def refresh(self) -> None:
        """For a person who asks for a list of DAGs. A long list that was read lately is left as it is."""
        with self._db.read() as db:
            state = environments.state(db, self._env.name)
        if _is_affordable(state.dags_read_at, state.dags_read_seconds):
            self._read_list()

    def refresh_paused(self) -> None:
        """Reads only the paused DAGs, which are usually few."""
        catalog, api = self._env.catalog, self._env.api
        with self._reading_paused:
            if not _is_affordable(self.paused_read_at, self._paused_seconds):
                return
            before, read_at, known = api.load.spent(), clock.now(), catalog.snapshot()
            paused = {dag.dag_id: dag for dag in api.dags(only_paused=True)}
            unpaused = [
                dag._replace(is_paused=False) for dag in known if dag.is_paused and dag.dag_id not in paused
            ]
            for dag in (*paused.values(), *unpaused):
                catalog.remember(dag)
            self.paused_read_at = read_at
            # One page costs no more than any other question, however slow Airflow was this time.
            self._paused_seconds = api.load.spent() - before if len(paused) > ONE_PAGE else 0.0

    def _read_list(self) -> None:
        # While a long read is going on, a second one would only double the load.
        if self._reading_all.acquire(timeout=CHEAP_SECONDS):
            try:
                self._read_and_store_list()
            finally:
                self._reading_all.release()

    def _read_and_store_list(self) -> None:
        name, api = self._env.name, self._env.api
        before, asked_at, read_at = api.load.spent(), time.monotonic(), clock.now()
        dags = api.dags()
        with self._db.read() as db:
            stored = set(environments.load_dags(db, name))
        changed = [dag for dag in dags if dag not in stored]
        for start in range(0, len(changed), _CHUNK):
            with self._db.write() as db:
                environments.save_dags(db, name, changed[start : start + _CHUNK])
        gone = {dag.dag_id for dag in stored} - {dag.dag_id for dag in dags}
        with self._db.write() as db:
            environments.mark_dags_gone(db, name, gone)
            environments.set_dags_read(db, name, read_at, api.load.spent() - before)
        self._env.catalog.replace(dags, asked_at)
        self._read_at, self._count = read_at, len(dags)
        self._timer.restart()


def _is_affordable(read_at: datetime | None, seconds: float) -> bool:
    return read_at is None or seconds < CHEAP_SECONDS or clock.since(read_at) >= seconds / ASKED_SHARE


def poll_dags(engine: Engine, env: Environment) -> None:
    engine.instance(CatalogSync, env).sync()
