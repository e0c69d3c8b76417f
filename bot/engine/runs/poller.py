"""Learns that runs have ended, were cleared or were deleted: at two speeds, inside one budget."""

import threading
import time
from concurrent.futures import Future
from datetime import datetime, timedelta

from sqlalchemy import Connection

from bot.airflow.errors import AirflowError
from bot.core import clock
from bot.core.model.runs import RunRef, State
from bot.core.model.tracking import TrackedRun
from bot.engine.runs import reconcile
from bot.engine.runtime.engine import Engine, Environment
from bot.engine.runtime.pacing import Cost, Timer
from bot.store import alerts, environments, messages, runs

TICK_SECONDS = 0.25
FEED_SECONDS, SLOW_FEED_SECONDS = 4, 5
SWEEP_SECONDS = 10
IDLE_SECONDS = 300
# A triggered run is young, and watched closely, for this long after it started.
YOUNG_SECONDS = 900
# A short run may start and end within this time of being queued.
JUST_QUEUED_SECONDS = 5
MOST_YOUNG = 5
MOST_MISSING = 20
STALE_SECONDS = 15
RECENT_FAILURES = timedelta(hours=24)


class Poller:
    def __init__(self, engine: Engine, env: Environment) -> None:
        self._engine, self._env = engine, env
        self._feed_cost, self._cost_by_id = Cost(), Cost()
        self._cards_are_stale = False
        self._missing: dict[RunRef, datetime] = {}
        self._freshening: Future[None] | None = None
        self._lock = threading.Lock()

    def watch_endings(self) -> None:
        feed, extra = self._env.allowances["feed"], self._env.allowances["young"]
        with self._engine.db.read() as db:
            interval = self._interval(db, SLOW_FEED_SECONDS if self._env.lists_are_slow else FEED_SECONDS)
            young = runs.young(db, self._env.name, clock.after(-YOUNG_SECONDS), 4 * MOST_YOUNG)
        if feed.is_due(interval):
            with feed.charging():
                self._read_feed()
        elif (awaited := list(filter(_may_end_soon, young))) and extra.credit > 0:
            with extra.charging(at_once=True):
                self._watch_closely(awaited)

    def _watch_closely(self, awaited: list[TrackedRun]) -> None:
        # One feed answers for all of them, and with little history it costs about as much as two by ID.
        if len(awaited) * self._cost_by_id.seconds > self._feed_cost.seconds > 0:
            self._env.allowances["feed"].timer.fires(0)
            self._read_feed()
            return
        for run in awaited[:MOST_YOUNG]:
            started = time.monotonic()
            reconcile.reread(self._engine, self._env, run.ref)
            self._cost_by_id.add(time.monotonic() - started)

    def sweep(self) -> None:
        allowance = self._env.allowances["sweep"]
        with self._engine.db.read() as db:
            interval = self._interval(db, SWEEP_SECONDS)
        if allowance.is_due(interval):
            with allowance.charging():
                self._read_active()

    def freshen(self) -> Future[None] | None:
        """Read both lists now, for someone who is asking. People who ask together share one reading."""
        with self._lock:
            if self._freshening is None or self._freshening.done():
                has_credit = self._env.allowances["status"].credit > 0
                self._freshening = self._env.pool.submit(self._read_both) if has_credit else None
            return self._freshening

    def _read_both(self) -> None:
        with self._env.allowances["status"].charging():
            self._read_feed()
            self._read_active()

    def _interval(self, db: Connection, busy: float) -> float:
        """It lengthens after the last followed run has ended, as a clear becomes less likely."""
        if alerts.is_watched(db, self._env.name):
            return busy
        activity = runs.last_followed_activity(db, self._env.name)
        return IDLE_SECONDS if activity is None else min(IDLE_SECONDS, max(busy, clock.since(activity) / 6))

    def _read_feed(self) -> None:
        engine, env, api = self._engine, self._env, self._env.api
        with engine.db.read() as db:
            state = environments.state(db, env.name)
        asked_at = clock.now()
        try:
            env.learn_version()
            now, started = api.now(), time.monotonic()
            # The first reading also learns what /dag-status needs of the past.
            ended = [] if state.cursor else api.ended_since(now - RECENT_FAILURES, failed_only=True)
            ended += api.ended_since(min(state.cursor or now, now) - reconcile.OVERLAP)
        except AirflowError:
            env.allowances["feed"].timer = Timer()
            self._record_outage(state.down_since or asked_at)
            raise
        self._feed_cost.add(time.monotonic() - started)
        if state.cursor is None:
            with engine.db.write() as db:
                environments.update(db, env.name, cursor=now)
        reconcile.observe(engine, env, ended, asked_at)
        if state.down_since or not state.ended_read_at or clock.since(state.ended_read_at) > 1:
            with engine.db.write() as db:
                environments.update(db, env.name, cursor=now, ended_read_at=asked_at, down_since=None)
                if state.down_since:
                    messages.touch(db, messages.cards_of_active_runs(env.name), urgent=False)
        self._cards_are_stale = False

    def _record_outage(self, since: datetime) -> None:
        is_stale = clock.since(since) >= STALE_SECONDS
        with self._engine.db.write() as db:
            environments.update(db, self._env.name, down_since=since)
            if is_stale and not self._cards_are_stale:
                messages.touch(db, messages.cards_of_active_runs(self._env.name), urgent=False)
        self._cards_are_stale = is_stale

    def _read_active(self) -> None:
        engine, env = self._engine, self._env
        asked_at = clock.now()
        active = env.api.active_runs()
        reconcile.observe(engine, env, active, asked_at)
        with engine.db.write() as db:
            environments.update(db, env.name, active_read_at=asked_at)
        with engine.db.read() as db:
            feed_read_at = environments.state(db, env.name).ended_read_at
            listed = {run.ref for run in active}
            missing = [
                run
                for run in runs.active(db, env.name)
                if run.ref not in listed and run.changed_at < asked_at
            ]
        self._missing = since = {run.ref: self._missing.get(run.ref, clock.now()) for run in missing}
        # Most have simply ended. The others are those that the feed has not explained since.
        lost = [run for run in missing if feed_read_at and since[run.ref] < feed_read_at]
        reconcile.mark_deleted(engine, [run.ref for run in lost if not run.followed], asked_at)
        for run in [run for run in lost if run.followed][:MOST_MISSING]:
            reconcile.reread(engine, env, run.ref)


def _may_end_soon(run: TrackedRun) -> bool:
    progress, age = run.progress, clock.since(run.changed_at)
    if progress.waiting:
        return False
    if run.state is State.QUEUED:
        return age < JUST_QUEUED_SECONDS
    # Its start was noticed a little late, and one run is not like the next.
    is_due = progress.usual_seconds is None or age + JUST_QUEUED_SECONDS >= 0.8 * progress.usual_seconds
    return is_due or progress.number("failed") > 0
