"""What Airflow says about a DAG's schedule, and about the runs that it has for some dates."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from enum import Enum, StrEnum, auto
from functools import lru_cache
from math import ceil
from typing import NamedTuple, Self

from bot.kernel.model.dags import Frozen, ScheduleKind
from bot.kernel.model.run_graph import has_started
from bot.kernel.model.runs import ACTIVE, Result, Run, State, Task, Timed
from bot.kernel.times import cron
from bot.kernel.times.dates import DAY

# In the ID of a run that the bot made in the scheduler's place.
DAY_RUN_MARK = "__for_"

_FIXED_SUMMARIES = {
    "": ScheduleKind.MANUAL,
    "None": ScheduleKind.MANUAL,
    "PartitionedAtRuntime": ScheduleKind.MANUAL,
    "@once": ScheduleKind.ONCE,
    "@continuous": ScheduleKind.CONTINUOUS,
    "Asset": ScheduleKind.ASSET,
    "Partitioned Asset": ScheduleKind.ASSET,
    "Dataset": ScheduleKind.ASSET,
    "Unresolved DatasetAlias": ScheduleKind.ASSET,
}
_COMBINED_SUMMARY = re.compile(r"(Asset|Dataset) (or|and) (.*)", re.DOTALL)
_DELTA = re.compile(r"(?:(\d+) days?, )?(\d+):(\d\d):(\d\d)")

MAX_RUNS = 1000


class Slot(Frozen):
    """One run that a schedule is due."""

    logical_date: datetime
    # The data interval. None where only Airflow can work it out.
    start: datetime | None = None
    end: datetime | None = None
    # A trigger timetable fires at the interval's end, and Airflow's backfills select it by that moment.
    fires_at_end: bool = False
    # Its interval was not computed from the schedule, but given the length that other runs have.
    is_inferred: bool = False

    @property
    def due_at(self) -> datetime:
        return self.end or self.logical_date

    @property
    def interval(self) -> tuple[datetime, datetime] | None:
        return (self.start, self.end) if self.start and self.end else None

    @property
    def tick(self) -> datetime:
        return self.due_at if self.fires_at_end else self.logical_date


class DatedRun(Timed):
    run_id: str
    slot: Slot
    state: State
    run_type: str = "manual"
    # Where the bot has read how it ended.
    result: Result | None = None

    @property
    def logical_date(self) -> datetime:
        return self.slot.logical_date

    @property
    def is_from_timetable(self) -> bool:
        """Whether Airflow chose its dates. A custom timetable may give its runs any ID."""
        # A backfill changes the type of a manual run that it takes over, but not its ID.
        return self.run_type == "scheduled" or self.run_id.startswith(("scheduled__", "backfill__"))

    @property
    def stands_for_schedule(self) -> bool:
        return self.is_from_timetable or DAY_RUN_MARK in self.run_id


class Timetable(Frozen):
    kind: ScheduleKind = ScheduleKind.MANUAL
    # As `Dag.timetable`.
    expression: str = ""
    # The run that the scheduler makes next.
    upcoming: Slot | None = None
    start_date: datetime | None = None
    end_date: datetime | None = None
    catchup: bool = False
    is_paused: bool = False
    # Its runs have partition keys in place of logical dates.
    is_partitioned: bool = False
    allows_manual_runs: bool = True

    @property
    def has_dates(self) -> bool:
        return self.kind.has_dates


def read_rule(expression: str) -> str | timedelta | None:
    """A cron expression or a time delta; None for a timetable whose dates only Airflow knows."""
    if match := _DELTA.fullmatch(expression):
        days, hours, minutes, seconds = (int(part or 0) for part in match.groups())
        return timedelta(days=days, hours=hours, minutes=minutes, seconds=seconds) or None
    return cron.read_cron(expression)


class Schedule(NamedTuple):
    kind: ScheduleKind
    # As `Dag.schedule` and `Dag.timetable`.
    words: str = ""
    expression: str = ""


@lru_cache(maxsize=1024)
def read_schedule(summary: str, description: str, is_periodic: bool | None = None) -> Schedule:
    """Airflow's API names no timetable class, but its own classes write their summaries in fixed forms.

    Anything else is custom. `is_periodic` is None from a release that does not say.
    """
    custom = Schedule(ScheduleKind.CUSTOM, description or summary or "A custom timetable")
    # An EventsTimetable uses its author's words for both. Airflow 3 sends the summary "None" as null.
    if description and description == (summary or "None"):
        return custom
    if kind := _FIXED_SUMMARIES.get(summary):
        words = "" if kind is ScheduleKind.MANUAL else custom.words
        return custom if is_periodic else Schedule(kind, words)
    if rule := read_rule(summary):
        words = description or (f"Every {summary}" if isinstance(rule, timedelta) else summary)
        return custom if is_periodic is False else Schedule(ScheduleKind.TIME, words, summary)
    if combined := _COMBINED_SUMMARY.fullmatch(summary):
        assets, joint, time_summary = combined.groups()
        lead = f"Triggered by {assets.lower()}s {joint} "
        is_airflows_own = f"{description} ".startswith(lead)
        time = read_schedule(time_summary, description[len(lead) :] if is_airflows_own else "")
        if is_airflows_own or time.expression:
            kind = ScheduleKind.ASSET_OR_TIME if joint == "or" else ScheduleKind.ASSET_AND_TIME
            if not time.kind.has_dates:
                return Schedule(ScheduleKind.ASSET, custom.words)
            return Schedule(kind, time.words if time.expression else lead + time.words, time.expression)
    return custom


@lru_cache(maxsize=1024)
def runs_a_day(expression: str) -> int:
    """At most; 1 where that is not known."""
    rule = read_rule(expression)
    if isinstance(rule, timedelta):
        return ceil(DAY / rule)
    return cron.times_a_day(rule) if rule else 1


def day_run_id(run_id: str, slot: Slot) -> str:
    return f"{run_id}{DAY_RUN_MARK}{slot.logical_date:%Y-%m-%dT%H:%M:%S}"


def attempt_token(run: Timed) -> datetime | None:
    """Of a finished run. Another token means that it has run again: a clear gives a run a new start."""
    return run.started_at or run.ended_at


class Difference(Enum):
    """How a day differs from what a preview showed."""

    APPEARED = auto()
    DELETED = auto()
    RAN_AGAIN = auto()
    MARKED = auto()
    TASK_MARKED = auto()


def is_marked(changed: Task, run_ended_at: datetime | None) -> bool:
    """For a changed task of a finished run. One that was still stopping when the run ended was not marked."""
    return not (
        changed.ended_at and run_ended_at and changed.ended_at > run_ended_at and has_started(changed)
    )


def difference(live: Run | DatedRun | None, state: State | None, token: datetime | None) -> Difference | None:
    """`state` and `token` are those of the finished run that was shown. Release 0.2.0 stored no state."""
    if live is None:
        return Difference.DELETED
    if live.state in ACTIVE or attempt_token(live) != token:
        return Difference.RAN_AGAIN
    return Difference.MARKED if state and live.state is not state else None


class Scope(StrEnum):
    MISSING_AND_FAILED = "missing_and_failed"
    MISSING = "missing"
    ALL = "all"


class Choice(Frozen):
    scope: Scope = Scope.MISSING_AND_FAILED
    at_once: int = 2
    newest_first: bool = False
    # It counts only while the plan offers a backfill.
    as_backfill: bool = False


class BackfillOrder(Frozen):
    from_date: datetime
    to_date: datetime
    choice: Choice = Choice(scope=Scope.ALL)

    @classmethod
    def of(cls, slots: Iterable[Slot], choice: Choice) -> Self:
        """From tick to tick: a bare date would mean midnight, and a time delta counts from the first."""
        ticks = [slot.tick for slot in slots]
        return cls(from_date=min(ticks), to_date=max(ticks), choice=choice)


class Backfill(Frozen):
    id: int
    from_date: datetime
    to_date: datetime
    scope: Scope
    max_active_runs: int
    is_paused: bool = False
    created_at: datetime
    # Lags up to half a minute behind its last run.
    completed_at: datetime | None = None

    @property
    def is_cancelled(self) -> bool:
        """Airflow has no state for it: a cancel pauses the backfill, then completes it."""
        return self.is_paused and self.completed_at is not None

    def covers(self, logical_date: datetime) -> bool:
        return self.from_date <= logical_date <= self.to_date

    def is_from(self, order: BackfillOrder) -> bool:
        ordered = (order.from_date, order.to_date, order.choice.scope, order.choice.at_once)
        return (self.from_date, self.to_date, self.scope, self.max_active_runs) == ordered


def owner_of(logical_date: datetime, newest_first: Sequence[Backfill]) -> Backfill | None:
    """Of a backfill's run that failed. A later backfill takes it over only if it reruns existing runs."""
    covering = [backfill for backfill in newest_first if backfill.covers(logical_date)]
    rerunning = [backfill for backfill in covering if backfill.scope is not Scope.MISSING]
    return next(iter(rerunning + covering[-1:]), None)
