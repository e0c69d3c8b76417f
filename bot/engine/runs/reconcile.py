"""Brings the stored runs into line with what Airflow said. Every reading of a run passes through here."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from sqlalchemy import Connection

from bot.airflow.errors import AirflowError, NotFound
from bot.core import clock
from bot.core.model.runs import ACTIVE, UNSTARTED, Run, RunRef, State
from bot.core.model.tracking import FailedTasks, Progress, TrackedRun
from bot.engine.runs.endings import record_ending
from bot.engine.runtime.engine import Engine, Environment
from bot.store import alerts, environments, messages, runs

# An ending shows a little after its end time, and the feed's cursor is only good to a few seconds.
OVERLAP = timedelta(seconds=30)
# Airflow's clock is known only this well, so a smaller difference is taken as none.
CLOCK_NOISE = timedelta(seconds=4)
_CHUNK = 20


def ending_mark(run: Run) -> str:
    return "" if run.state in ACTIVE else f"{run.state}|{run.ended_at and run.ended_at.timestamp()}"


def _is_change(run: Run, stored: runs.RunSummary | TrackedRun | None, asked_at: datetime) -> bool:
    if stored is None:
        return True
    # An answer from before the row's last change may be older than the row.
    if stored.changed_at > asked_at:
        return False
    return stored.state != run.state if run.state in ACTIVE else stored.ending_mark != ending_mark(run)


def observe(engine: Engine, env: Environment, seen: Sequence[Run], asked_at: datetime) -> None:
    """`asked_at` is when the question was sent."""
    with engine.db.read() as db:
        known = runs.summaries(db, env.name, [run.ref for run in seen])
    changed = [run for run in seen if _is_change(run, known.get(run.ref), asked_at)]
    if not changed:
        return
    changed.sort(key=lambda run: run.ended_at.timestamp() if run.ended_at else 0)
    noticed = [
        run.ref for run in changed if run.state not in ACTIVE and run.ref in known and known[run.ref].followed
    ]
    failed: dict[RunRef, FailedTasks] = {}
    # A lone notice does not wait for a slow list if the inspection, which reads it too, can follow at once.
    if not (len(seen) == 1 and env.lists_are_slow and env.allowances["inspect"].is_flush):
        # Without them the notice still goes out, and is completed later.
        with suppress(AirflowError):
            listed = env.api.tasks(noticed, ["failed"])
            failed = {ref: FailedTasks.of(tasks) for ref, tasks in listed.items()}
    skew = clock.now() - env.api.now()
    for start in range(0, len(changed), _CHUNK):
        with engine.adding_work() as db:
            change = _Change(db, env.name, asked_at, skew if abs(skew) > CLOCK_NOISE else timedelta())
            for run in changed[start : start + _CHUNK]:
                change.apply(run, failed.get(run.ref))


class _Change:
    def __init__(self, db: Connection, airflow: str, asked_at: datetime, skew: timedelta) -> None:
        self._db, self._asked_at, self._skew = db, asked_at, skew
        self._cursor = environments.state(db, airflow).cursor
        self._is_watched = alerts.is_watched(db, airflow)

    def apply(self, run: Run, failed: FailedTasks | None) -> None:
        stored = runs.find(self._db, run.ref)
        if not _is_change(run, stored, self._asked_at):
            return
        fields = {"run_type", "logical_date", "due_at", "started_at", "ended_at"}
        values = run.model_dump(include=fields) | {"ending_mark": ending_mark(run), "changed_at": clock.now()}
        if stored is None:
            values |= run.ref._asdict() | {"triggered_by": run.triggered_by, "created_at": clock.now()}
            added = runs.rows.add(self._db, state=run.state, **values)
            if run.state not in ACTIVE:
                self._end(added, run, failed, is_new=True)
            return
        runs.rows.update(self._db, stored.id, **values)
        if run.state in ACTIVE:
            self._continue(stored, run)
        else:
            self._end(stored, run, failed, is_new=False)

    def _continue(self, stored: TrackedRun, run: Run) -> None:
        begins = stored.state not in ACTIVE
        afresh = {"cancelled_by": None, "problem": ""} if begins else {}
        progress = Progress(usual_seconds=stored.progress.usual_seconds)
        runs.rows.update(
            self._db, stored.id, state=run.state, refresh_at=clock.now(), progress=progress, **afresh
        )
        # A run that has only left the queue is shown with its first progress, which follows at once.
        messages.touch(self._db, messages.showing_run(stored.id), urgent=begins, delay=0 if begins else 2)

    def _end(self, stored: TrackedRun, run: Run, failed: FailedTasks | None, is_new: bool) -> None:
        was_cancelled = run.state is State.FAILED and stored.state in ACTIVE
        cancelled_by = stored.cancelled_by if was_cancelled else None
        is_remarked = not is_new and stored.ended_at == run.ended_at
        at = clock.now() if is_remarked or not run.ended_at else min(clock.now(), run.ended_at + self._skew)
        is_history = is_new and not (self._cursor and run.ended_at and run.ended_at >= self._cursor - OVERLAP)
        runs.rows.update(self._db, stored.id, cancelled_by=cancelled_by)
        record_ending(
            self._db,
            stored,
            State.CANCELLED if cancelled_by else run.state,
            at,
            seconds=(run.ended_at - run.started_at).total_seconds()
            if run.ended_at and run.started_at
            else None,
            cancelled_by=cancelled_by,
            failed=failed,
            needs_alerts=self._is_watched and not is_history,
        )


def reread(engine: Engine, env: Environment, ref: RunRef) -> Run | None:
    """Ask for one run by its ID. None means that Airflow has no such run."""
    asked_at = clock.now()
    try:
        run = env.api.run(ref)
    except NotFound:
        mark_deleted(engine, [ref], asked_at)
        return None
    observe(engine, env, [run], asked_at)
    return run


def mark_deleted(engine: Engine, refs: Sequence[RunRef], asked_at: datetime) -> None:
    for start in range(0, len(refs), _CHUNK):
        with engine.adding_work() as db:
            for ref in refs[start : start + _CHUNK]:
                stored = runs.find(db, ref)
                if (
                    not stored
                    or stored.changed_at > asked_at
                    or stored.state in (*UNSTARTED, State.NOT_STARTED)
                ):
                    continue
                if stored.state in ACTIVE and stored.followed:
                    record_ending(db, stored, State.DELETED, clock.now())
                else:
                    runs.rows.update(db, stored.id, state=State.DELETED)
                    messages.touch(db, messages.showing_run(stored.id))
