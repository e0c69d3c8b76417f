"""Airflow 3's own backfills."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import NamedTuple, Self

from bot.core.days.calendar import Entry
from bot.core.days.plan import Choice, Scope
from bot.core.days.timetable import DatedRun, Difference, Slot, difference, mark_of
from bot.core.model.dags import Frozen
from bot.core.model.runs import ACTIVE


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


def stranded(runs: Iterable[DatedRun], backfills: Sequence[Backfill]) -> frozenset[datetime]:
    """The runs that may belong to a cancelled backfill. Airflow does not say which backfill a run is of."""

    def is_stranded(run: DatedRun) -> bool:
        for backfill in backfills:
            if backfill.covers(run.logical_date) and (backfill.is_cancelled or backfill.scope is Scope.ALL):
                return backfill.is_cancelled
        return False

    return frozenset(run.logical_date for run in runs if run.run_type == "backfill" and is_stranded(run))


def _difference(entry: Entry, live: DatedRun | None) -> Difference | None:
    if entry.run is None:
        return Difference.APPEARED if live else None
    return difference(live, entry.run.state, mark_of(entry.run))


def changed_dates(
    work: Sequence[Entry], listed: Collection[datetime], runs: Sequence[DatedRun]
) -> set[datetime]:
    """Where a backfill would now do other than the preview said. `listed` is the answer of its dry run."""
    by_date = {run.logical_date: run for run in runs}
    planned = {entry.slot.logical_date: entry for entry in work}
    changed = {date for date, entry in planned.items() if _difference(entry, by_date.get(date))}
    # A scheduled run that ends while Airflow makes the backfill would be taken over.
    running = {run.logical_date for run in runs if run.state in ACTIVE and run.stands_for_schedule}
    return changed | running | (planned.keys() ^ set(listed))


class Effect(NamedTuple):
    """What a request for a backfill has done to the previewed days."""

    taken: list[Entry]
    deleted: list[Entry]


def effect_on(work: Sequence[Entry], runs: Iterable[DatedRun]) -> Effect:
    by_date, effect = {run.logical_date: run for run in runs}, Effect([], [])
    for entry in work:
        live = by_date.get(entry.slot.logical_date)
        found = _difference(entry, live)
        if found is Difference.DELETED:
            effect.deleted.append(entry)
        elif live and live.run_type == "backfill" and found in (Difference.APPEARED, Difference.RAN_AGAIN):
            effect.taken.append(entry)
    return effect
