"""The status of each day: the runs that a schedule was due, compared with the runs that exist."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

from pydantic import AliasChoices, Field

from bot.features.days.rules.schedule import (
    CandidateSchedule,
    InferredSchedule,
    first_run_date,
    is_within_dag_dates,
)
from bot.kernel.facts import Complete, Fact, Partial, known
from bot.kernel.model.dags import Frozen
from bot.kernel.model.runs import Result, State
from bot.kernel.model.timetable import DatedRun, Slot, Timetable, runs_a_day
from bot.kernel.times.dates import DAY, Span, data_date

MAX_DAYS = 28
# Airflow sends 100 runs a page, so the calendar of a frequent DAG is shorter.
MAX_RUNS_READ = 350
# The scheduler may take this long to make a run that is due.
GRACE = timedelta(minutes=5)
UNKNOWN_DATES = "Airflow does not tell me the dates of this DAG's timetable"


class DayStatus(StrEnum):
    """A day with several runs gets the status, among theirs, that is listed first here."""

    FAILED = "failed"
    MISSING = "missing"
    RUNNING = "running"
    # In a range only: it is over, and its tasks have not been read yet.
    ENDING = "ending"
    WAITING = "waiting"
    CANCELLED = "cancelled"
    NOT_STARTED = "not_started"
    DELETED = "deleted"
    # In a range only: it changed after the preview, so it is not the range's work.
    LEFT_ALONE = "left_alone"
    # Airflow calls these five a success.
    REJECTED = "rejected"
    PARTLY_FAILED = "partly_failed"
    EMPTY = "empty"
    MARKED = "marked"
    UNCHECKED = "unchecked"
    SUCCEEDED = "succeeded"
    # Another range of days is going to run it.
    TAKEN = "taken"
    # It has no run, but nothing shows that the scheduler owed it one.
    NO_RUN = "no_run"
    # The scheduler is about to make its run.
    DUE_NOW = "due_now"
    NOT_DUE = "not_due"
    # Before the DAG's start date, or after its end date.
    OUTSIDE_DAG_DATES = "out_of_force"


_OF_STATE = {
    State.SUCCESS: DayStatus.SUCCEEDED,
    State.FAILED: DayStatus.FAILED,
    State.RUNNING: DayStatus.RUNNING,
    State.QUEUED: DayStatus.WAITING,
}
_OF_RESULT = {
    Result.SUCCEEDED: DayStatus.SUCCEEDED,
    Result.SUCCEEDED_WITH_FAILURES: DayStatus.PARTLY_FAILED,
    Result.NOTHING_RAN: DayStatus.EMPTY,
    Result.MARKED_SUCCESS: DayStatus.MARKED,
    Result.UNKNOWN: DayStatus.UNCHECKED,
    Result.REJECTED: DayStatus.REJECTED,
    Result.CANCELLED: DayStatus.CANCELLED,
    Result.DELETED: DayStatus.DELETED,
    Result.NOT_STARTED: DayStatus.NOT_STARTED,
}


def status_of(result: Result) -> DayStatus:
    return DayStatus.FAILED if result.is_failure else _OF_RESULT[result]


def status_of_run(run: DatedRun) -> DayStatus:
    """The state in Airflow, unless the bot has read the run's tasks."""
    if run.result:
        return status_of(run.result)
    # A cancelled backfill fails its queued runs without ending them.
    is_cancelled = run.run_type == "backfill" and run.state is State.FAILED and not run.ended_at
    return DayStatus.CANCELLED if is_cancelled else _OF_STATE[run.state]


class Entry(Frozen):
    slot: Slot
    # Release 0.2.0 stored it under another name.
    status: DayStatus = Field(validation_alias=AliasChoices("status", "standing"))
    run: DatedRun | None = None

    @property
    def day(self) -> date:
        return data_date(self.slot.logical_date)


class Calendar(NamedTuple):
    span: Span
    # Days on which nothing was due, and nothing ran on schedule, are left out.
    statuses: dict[date, DayStatus]
    # The days that lack a run that was due, and how many runs that is.
    missing: list[date]
    missing_runs: int
    # Whether those days have no run of any kind.
    are_empty: bool
    # Why it is not known whether any run is missing. Empty if it is known.
    unchecked_because: str = ""


class Days(NamedTuple):
    """What Airflow has for some days of a DAG."""

    timetable: Timetable
    span: Span
    # Those of the span, and some around it.
    runs: Sequence[DatedRun]
    schedule: InferredSchedule
    # By Airflow's clock.
    now: datetime


def entries_of(days: Complete[Days], candidate: CandidateSchedule) -> list[Entry]:
    """The status of each run of the schedule. Only this function decides that a run is missing."""
    timetable, _, runs, schedule, now = days.value
    by_date = {run.logical_date: run for run in runs}
    first_run = first_run_date(timetable, candidate, runs) or now
    grace = GRACE if timetable.kind.is_due_by_time and not timetable.is_paused else timedelta()

    def was_owed(slot: Slot) -> bool:
        # Without catchup, the schedule starts when the DAG is first unpaused, whatever its start date.
        has_begun = timetable.catchup or slot.logical_date > first_run
        had_other_schedule = schedule.changed_at and slot.logical_date <= schedule.changed_at
        return timetable.kind.is_due_by_time and has_begun and not had_other_schedule

    def status(slot: Slot, run: DatedRun | None) -> DayStatus:
        if not is_within_dag_dates(timetable, slot) and not (run and run.run_type != "manual"):
            return DayStatus.OUTSIDE_DAG_DATES
        if run:
            return status_of_run(run)
        if slot.due_at > now - grace:
            return DayStatus.NOT_DUE if slot.due_at > now else DayStatus.DUE_NOW
        return DayStatus.MISSING if was_owed(slot) else DayStatus.NO_RUN

    pairs = ((slot, by_date.get(slot.logical_date)) for slot in candidate.slots)
    return [Entry(slot=slot, status=status(slot, run), run=run) for slot, run in pairs]


def by_day(statuses: Iterable[tuple[date, DayStatus]]) -> dict[date, DayStatus]:
    order = list(DayStatus)
    days: dict[date, DayStatus] = {}
    for day, status in statuses:
        days[day] = min(status, days.get(day, status), key=order.index)
    return dict(sorted(days.items()))


def recent_span(timetable: Timetable, now: datetime) -> Span | None:
    """The days that a DAG's calendar shows; None for a DAG that has none."""
    days = min(MAX_DAYS, MAX_RUNS_READ // runs_a_day(timetable.expression))
    if not timetable.has_dates or timetable.is_partitioned or days < 2:
        return None
    return Span(data_date(now) - (days - 1) * DAY, data_date(now))


def calendar_of(days: Fact[Days]) -> Calendar:
    """If several time zones fit the DAG, uses the one that gives the fewest missing runs."""
    timetable, span, runs, schedule, _ = known(days)
    entries: list[Entry] = []
    unchecked_because = ""
    if isinstance(days, Partial):
        unchecked_because = days.gap
    elif timetable.has_dates and schedule.candidates:
        options = (entries_of(days, candidate) for candidate in schedule.candidates)
        entries = min(options, key=lambda found: len(_missing(found)))
    elif timetable.kind.is_due_by_time:
        unchecked_because = UNKNOWN_DATES
    missing = _missing(entries)
    shown = [entry for entry in entries if entry.run and entry.status is not DayStatus.OUTSIDE_DAG_DATES]
    dates = {entry.slot.logical_date for entry in shown}
    statuses = [(entry.day, entry.status) for entry in shown + missing]
    statuses += [
        (data_date(run.logical_date), status_of_run(run))
        for run in runs
        if run.is_from_timetable and span.holds(run.logical_date) and run.logical_date not in dates
    ]
    missing_days = sorted({entry.day for entry in missing})
    are_empty = {data_date(run.logical_date) for run in runs}.isdisjoint(missing_days) and not span.has_hours
    return Calendar(span, by_day(statuses), missing_days, len(missing), are_empty, unchecked_because)


def _missing(entries: Iterable[Entry]) -> list[Entry]:
    return [entry for entry in entries if entry.status is DayStatus.MISSING]
