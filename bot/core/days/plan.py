"""What running a day or a range would do. A preview shows this plan, and a request carries it out."""

from collections.abc import Sequence
from datetime import date, datetime
from enum import StrEnum
from math import ceil
from typing import NamedTuple

from bot.core.days.calendar import Entry, Standing
from bot.core.days.dates import Span
from bot.core.days.timetable import DatedRun
from bot.core.model.dags import Frozen
from bot.core.model.runs import CodeVersion

AT_ONCE = (1, 2, 3, 4, 6, 8, 12, 16)
# What a run adds to a range beside its own time: being queued, and its end being noticed.
OVERHEAD_SECONDS = 5


class Scope(StrEnum):
    MISSING_AND_FAILED = "missing_and_failed"
    MISSING = "missing"
    ALL = "all"


# By Airflow's own state, which is also what its backfills go by.
_UNFINISHED = (Standing.MISSING, Standing.FAILED, Standing.CANCELLED)
_FINISHED = (Standing.SUCCEEDED, Standing.PARTLY_FAILED, Standing.EMPTY, Standing.MARKED)
_TAKES = {
    Scope.MISSING: (Standing.MISSING,),
    Scope.MISSING_AND_FAILED: _UNFINISHED,
    Scope.ALL: _UNFINISHED + _FINISHED,
}


class Choice(Frozen):
    scope: Scope = Scope.MISSING_AND_FAILED
    at_once: int = 2
    newest_first: bool = False
    # It counts only while the plan offers a backfill.
    as_backfill: bool = False


class Survey(Frozen):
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
            and not any(entry.standing in _UNFINISHED for entry in self.entries)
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


def takes(scope: Scope, entry: Entry) -> bool:
    return entry.standing in _TAKES[scope]


def make_plan(survey: Survey, choice: Choice) -> Plan:
    if survey.depends_on_past:
        choice = choice.model_copy(update={"at_once": 1, "newest_first": False})
    wanted = [entry for entry in survey.entries if takes(choice.scope, entry)]
    wants_backfill = backfill_would_help(survey, wanted)
    no_backfill = _no_backfill(survey, choice, wanted) if wants_backfill else ""
    offers_backfill = wants_backfill and not no_backfill
    by_backfill = offers_backfill and choice.as_backfill
    work = [entry for entry in wanted if by_backfill or not _needs_backfill(survey, entry)]
    # A backfill has a limit of its own, in place of the DAG's.
    at_once = choice.at_once if by_backfill else min(choice.at_once, survey.max_active_runs or choice.at_once)
    return Plan(
        work=work[::-1] if choice.newest_first else work,
        choice=choice.model_copy(update={"at_once": at_once, "as_backfill": by_backfill}),
        seconds=seconds_for(len(work), at_once, survey.usual_seconds),
        is_forbidden=any(entry.slot.logical_date in survey.forbidden for entry in work),
        blocked=[] if by_backfill else [entry for entry in wanted if _needs_backfill(survey, entry)],
        offers_backfill=offers_backfill,
        by_backfill=by_backfill,
        no_backfill=no_backfill,
    )


def seconds_for(runs: int, at_once: int, usual_seconds: float | None) -> float | None:
    return None if usual_seconds is None else (usual_seconds + OVERHEAD_SECONDS) * ceil(runs / at_once)


def backfill_would_help(survey: Survey, entries: Sequence[Entry]) -> bool:
    return any(_needs_backfill(survey, entry) or (survey.has_values and entry.run) for entry in entries)


def _needs_backfill(survey: Survey, entry: Entry) -> bool:
    if entry.run:
        return entry.slot.logical_date in survey.stranded
    return not survey.allows_manual_runs or (survey.has_schedule and entry.slot.end is None)


def _no_backfill(survey: Survey, choice: Choice, wanted: Sequence[Entry]) -> str:
    if survey.no_backfill:
        return survey.no_backfill
    if survey.depends_on_past and choice.scope is Scope.MISSING:
        return "Airflow takes one only with the failed days too, as some tasks depend on the day before."
    first, last = wanted[0].slot.logical_date, wanted[-1].slot.logical_date
    between = (entry for entry in survey.entries if first < entry.slot.logical_date < last)
    if any(entry.standing in (Standing.WAITING, Standing.RUNNING) for entry in between):
        return "The bot starts none while a run among these days is under way."
    return ""
