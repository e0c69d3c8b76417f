"""What running a day or a range would do. A preview shows this plan, and a request carries it out."""

from collections.abc import Collection, Iterable, Sequence
from datetime import date, datetime
from math import ceil
from typing import Any, NamedTuple

from pydantic import AliasChoices, Field

from bot.features.days.rules import DayStatus, Entry
from bot.forms.model import Sealed
from bot.forms.rules.options import IfPaused
from bot.kernel.model.dags import Frozen
from bot.kernel.model.runs import ACTIVE, CodeVersion
from bot.kernel.model.timetable import (
    Backfill,
    Choice,
    DatedRun,
    Difference,
    Scope,
    attempt_token,
    difference,
)
from bot.kernel.times.dates import Span

AT_ONCE = (1, 2, 3, 4, 6, 8, 12, 16)
# What a run adds to a range beside its own time: being queued, and its end being noticed.
OVERHEAD_SECONDS = 5


# By Airflow's own state, which is also what its backfills go by.
_WITHOUT_RUN = (DayStatus.MISSING, DayStatus.NO_RUN)
_UNFINISHED = (*_WITHOUT_RUN, DayStatus.FAILED, DayStatus.CANCELLED)
_FINISHED = (
    DayStatus.SUCCEEDED,
    DayStatus.PARTLY_FAILED,
    DayStatus.EMPTY,
    DayStatus.MARKED,
    DayStatus.UNCHECKED,
    DayStatus.REJECTED,
)
_STATUSES_IN_SCOPE = {
    Scope.MISSING: _WITHOUT_RUN,
    Scope.MISSING_AND_FAILED: _UNFINISHED,
    Scope.ALL: _UNFINISHED + _FINISHED,
}


class RangeSnapshot(Frozen):
    """What Airflow has for some days, and what bears on running them."""

    span: Span
    entries: tuple[Entry, ...]
    # By Airflow's clock. None in a preview that release 0.2.0 opened.
    read_at: datetime | None = None
    # Runs with these data dates that are not the schedule's.
    others: tuple[DatedRun, ...] = ()
    has_schedule: bool = True
    # False where the schedule's dates are not known, so that only the runs which it made are listed.
    is_complete: bool = True
    is_paused: bool = False
    depends_on_past: bool = False
    max_active_runs: int | None = None
    usual_seconds: float | None = None
    # Which code a run that is cleared runs with.
    code: CodeVersion = CodeVersion.UNVERSIONED
    # The person has entered values, which a run that is cleared would not get.
    has_values: bool = False
    allows_manual_runs: bool = True
    # Why this person cannot have an Airflow backfill of these days, as plain text. Empty if they can.
    no_backfill: str = "The bot cannot start one for these days."
    # Airflow would never start these runs if they were cleared. Only a new backfill does.
    stranded: frozenset[datetime] = frozenset()
    # The runs that this person may not run again.
    forbidden: frozenset[datetime] = frozenset()

    @property
    def is_single(self) -> bool:
        return len(self.entries) == 1

    def first_choice(self, scope: Scope | None = None) -> Choice:
        """Someone who names one day that has a run means to run it again."""
        if (
            not scope
            and self.span.length == 1
            and not any(entry.status in _UNFINISHED for entry in self.entries)
        ):
            scope = Scope.ALL
        choice = Choice(scope=scope or Scope.MISSING_AND_FAILED)
        is_barred = not self.is_single and make_plan(self, choice).is_forbidden
        return Choice(scope=Scope.MISSING) if is_barred else choice


class Plan(NamedTuple):
    # In the order in which they start. One with a run is cleared; one without is created.
    work: list[Entry]
    choice: Choice
    seconds: float | None
    is_forbidden: bool
    # Days that were asked for, but are left alone because only an Airflow backfill can run them.
    blocked: list[Entry]
    # A backfill would do something that was asked for and that a range cannot.
    offers_backfill: bool
    # The person has taken that offer.
    by_backfill: bool
    # Where a backfill would help but is not offered, the reason.
    no_backfill: str

    @property
    def reruns(self) -> list[Entry]:
        return [entry for entry in self.work if entry.run]

    @property
    def new(self) -> list[Entry]:
        return [entry for entry in self.work if not entry.run]

    @property
    def days(self) -> list[date]:
        return sorted({entry.day for entry in self.work})

    @property
    def is_one_run(self) -> bool:
        """It then gets a run's card, not a range's."""
        return len(self.work) == 1 and not self.by_backfill


def is_in_scope(scope: Scope, entry: Entry) -> bool:
    return entry.status in _STATUSES_IN_SCOPE[scope]


def make_plan(snapshot: RangeSnapshot, choice: Choice) -> Plan:
    if snapshot.depends_on_past:
        choice = choice.model_copy(update={"at_once": 1, "newest_first": False})
    wanted = [entry for entry in snapshot.entries if is_in_scope(choice.scope, entry)]
    wants_backfill = backfill_would_help(snapshot, wanted)
    no_backfill = _no_backfill(snapshot, choice, wanted) if wants_backfill else ""
    offers_backfill = wants_backfill and not no_backfill
    by_backfill = offers_backfill and choice.as_backfill
    work = [entry for entry in wanted if by_backfill or not _needs_backfill(snapshot, entry)]
    # A backfill has a limit of its own, in place of the DAG's.
    at_once = (
        choice.at_once if by_backfill else min(choice.at_once, snapshot.max_active_runs or choice.at_once)
    )
    return Plan(
        work=work[::-1] if choice.newest_first else work,
        choice=choice.model_copy(update={"at_once": at_once, "as_backfill": by_backfill}),
        seconds=seconds_for(len(work), at_once, snapshot.usual_seconds),
        is_forbidden=any(entry.slot.logical_date in snapshot.forbidden for entry in work),
        blocked=[] if by_backfill else [entry for entry in wanted if _needs_backfill(snapshot, entry)],
        offers_backfill=offers_backfill,
        by_backfill=by_backfill,
        no_backfill=no_backfill,
    )


def seconds_for(runs: int, at_once: int, usual_seconds: float | None) -> float | None:
    return None if usual_seconds is None else (usual_seconds + OVERHEAD_SECONDS) * ceil(runs / at_once)


def backfill_would_help(snapshot: RangeSnapshot, entries: Sequence[Entry]) -> bool:
    return any(_needs_backfill(snapshot, entry) or (snapshot.has_values and entry.run) for entry in entries)


def _needs_backfill(snapshot: RangeSnapshot, entry: Entry) -> bool:
    if entry.run:
        return entry.slot.logical_date in snapshot.stranded
    return not snapshot.allows_manual_runs or (snapshot.has_schedule and entry.slot.end is None)


def _no_backfill(snapshot: RangeSnapshot, choice: Choice, wanted: Sequence[Entry]) -> str:
    if snapshot.no_backfill:
        return snapshot.no_backfill
    if snapshot.depends_on_past and choice.scope is Scope.MISSING:
        return "Airflow takes one only with the failed days too, as some tasks depend on the day before."
    first, last = wanted[0].slot.logical_date, wanted[-1].slot.logical_date
    between = (entry for entry in snapshot.entries if first < entry.slot.logical_date < last)
    if any(entry.status in (DayStatus.WAITING, DayStatus.RUNNING) for entry in between):
        return "The bot starts none while a run among these days is under way."
    return ""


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
    return difference(live, entry.run.state, attempt_token(entry.run))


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


class RangeRequest(Frozen):
    """What a person asked for, in a form, a command or by a button."""

    span: Span
    # With none, it follows from what the days have.
    scope: Scope | None = None
    # The logical date of the run whose day is meant, which need not be one of the schedule's.
    only: datetime | None = None
    # May hold secrets. Empty when the DAG's defaults do.
    conf: dict[str, Any] = {}
    secret_names: frozenset[str] = frozenset()
    wants_run_id: bool = False
    note: str = ""
    if_paused: IfPaused = "wait"
    # The person's answers, where the DAG's zone or its kind of timetable cannot be worked out.
    zone: str = ""
    interval: str | None = None


class Preview(Sealed):
    env_label: str = ""
    needs_approval: bool = False
    # Of the DAG's arguments, by name.
    titles: dict[str, str] = {}
    # Release 0.2.0 stored these two under other names.
    request: RangeRequest = Field(validation_alias=AliasChoices("request", "wish"))
    # None while a question is open.
    snapshot: RangeSnapshot | None = Field(default=None, validation_alias=AliasChoices("snapshot", "survey"))
    # The zones to choose from, where the DAG's own is not known.
    zones: tuple[str, ...] = ()
    # Likewise its kinds of timetable, each as a `CandidateSchedule.interval`.
    intervals: tuple[str, ...] = ()
    choice: Choice = Choice()

    @property
    def plan(self) -> Plan | None:
        return make_plan(self.snapshot, self.choice) if self.snapshot else None

    def shows_work_of(self, choice: Choice) -> bool:
        """Whether that choice would start the very runs that it lists, in the same way."""
        if not (self.snapshot and self.plan and self.can_start):
            return False
        shown, other = self.plan, make_plan(self.snapshot, choice)
        dates = [{entry.slot.logical_date for entry in plan.work} for plan in (shown, other)]
        return dates[0] == dates[1] and shown.by_backfill == other.by_backfill

    @property
    def obstacle(self) -> str:
        if not (plan := self.plan):
            return ""
        if plan.is_forbidden:
            return "To run again what someone else or the schedule started, you need the “retry” right."
        if self.request.if_paused == "drain" and not (plan.is_one_run and plan.new):
            return "Only one new run can go while the DAG stays paused. Go back, and choose another way."
        return ""

    @property
    def can_start(self) -> bool:
        return bool(self.plan and self.plan.work and not self.obstacle)
