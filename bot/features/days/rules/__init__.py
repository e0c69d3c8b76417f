"""The status of each day: the runs that a schedule was due, compared with the runs that exist."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

from pydantic import AliasChoices, Field

from bot.features.days.rules.schedule import InferredSchedule, is_within_dag_dates
from bot.kernel.model.dags import Frozen
from bot.kernel.model.runs import Result, State
from bot.kernel.model.timetable import DatedRun, Slot, Timetable, runs_a_day
from bot.kernel.times.dates import DAY, Span, data_date

MAX_DAYS = 28
# Airflow sends 100 runs a page, so the calendar of a frequent DAG is shorter.
MAX_RUNS_READ = 350
# The scheduler may take this long to make a run that is due.
GRACE = timedelta(minutes=5)


class DayStatus(StrEnum):
    """A day of several runs stands as the first of these that any of them does."""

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
    # Airflow calls these four a success.
    PARTLY_FAILED = "partly_failed"
    EMPTY = "empty"
    MARKED = "marked"
    UNCHECKED = "unchecked"
    SUCCEEDED = "succeeded"
    # Another range of days is going to run it.
    TAKEN = "taken"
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
    Result.CANCELLED: DayStatus.CANCELLED,
    Result.DELETED: DayStatus.DELETED,
    Result.NOT_STARTED: DayStatus.NOT_STARTED,
}


def status_of(result: Result) -> DayStatus:
    return DayStatus.FAILED if result.is_failure else _OF_RESULT[result]


def status_of_run(run: DatedRun) -> DayStatus:
    """Airflow's own word, unless the bot has read the run's tasks."""
    if run.result and run.result is not Result.UNKNOWN:
        return status_of(run.result)
    # A cancelled backfill fails its queued runs without ending them.
    return DayStatus.CANCELLED if run.state is State.FAILED and not run.ended_at else _OF_STATE[run.state]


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


def entries_of(
    timetable: Timetable, slots: Iterable[Slot], runs: Iterable[DatedRun], now: datetime
) -> list[Entry]:
    by_date = {run.logical_date: run for run in runs}

    def entry(slot: Slot) -> Entry:
        run = by_date.get(slot.logical_date)
        if not is_within_dag_dates(timetable, slot) and not (run and run.run_type != "manual"):
            return Entry(slot=slot, status=DayStatus.OUTSIDE_DAG_DATES, run=run)
        if run:
            return Entry(slot=slot, status=status_of_run(run), run=run)
        return Entry(slot=slot, status=DayStatus.MISSING if slot.due_at <= now else DayStatus.NOT_DUE)

    return [entry(slot) for slot in slots]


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


def calendar_of(
    timetable: Timetable, schedule: InferredSchedule, runs: Sequence[DatedRun], span: Span, now: datetime
) -> Calendar:
    """Where the schedule can be read in several ways, a run is missing only as the mildest reading has it."""
    candidates = [_due(timetable, schedule, candidate.slots, runs, now) for candidate in schedule.candidates]
    entries = min(candidates, key=lambda found: len(_missing(found)), default=[])
    statuses = [(entry.day, entry.status) for entry in entries]
    shown = {entry.slot.logical_date for entry in entries}
    statuses += [
        (data_date(run.logical_date), status_of_run(run))
        for run in runs
        if run.is_from_timetable and span.holds(run.logical_date) and run.logical_date not in shown
    ]
    missing = sorted({entry.day for entry in _missing(entries)})
    with_runs = {data_date(run.logical_date) for run in runs}
    return Calendar(span, by_day(statuses), missing, len(_missing(entries)), with_runs.isdisjoint(missing))


def _missing(entries: Iterable[Entry]) -> list[Entry]:
    return [entry for entry in entries if entry.status is DayStatus.MISSING]


def _due(
    timetable: Timetable,
    schedule: InferredSchedule,
    slots: Sequence[Slot],
    runs: Sequence[DatedRun],
    now: datetime,
) -> list[Entry]:
    """Those that ran, and those that the scheduler should have made."""
    dates = {slot.logical_date for slot in slots}
    began = min(
        (r.logical_date for r in runs if r.stands_for_schedule or r.logical_date in dates), default=now
    )

    def was_due(slot: Slot) -> bool:
        # Without catchup, the schedule starts when the DAG is first switched on, whatever its start date.
        has_begun = timetable.catchup or slot.logical_date > began
        return has_begun and not (schedule.changed_at and slot.logical_date <= schedule.changed_at)

    return [
        entry
        for entry in entries_of(timetable, slots, runs, now - GRACE)
        if entry.status not in (DayStatus.NOT_DUE, DayStatus.OUTSIDE_DAG_DATES)
        and (entry.run or was_due(entry.slot))
    ]
