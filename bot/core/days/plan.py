"""What running a day or a range would do. A preview shows this plan, and a request carries it out."""

from datetime import date, datetime
from enum import StrEnum
from math import ceil
from typing import NamedTuple

from bot.core.days.calendar import Entry, Standing
from bot.core.days.dates import Span
from bot.core.days.timetable import DatedRun
from bot.core.model.dags import Frozen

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


class Survey(Frozen):
    """What Airflow has for some days, and what bears on running them."""

    span: Span
    entries: tuple[Entry, ...]
    # Runs with these data dates that are not the schedule's.
    others: tuple[DatedRun, ...] = ()
    has_schedule: bool = True
    # False where the schedule's dates are not known, so that only the runs which it made are listed.
    is_complete: bool = True
    is_paused: bool = False
    depends_on_past: bool = False
    max_active_runs: int | None = None
    usual_seconds: float | None = None
    # An Airflow 3 backfill would take exactly these dates, and no other is under way.
    can_backfill: bool = False
    # Airflow never starts a cleared run of a cancelled backfill; only a new backfill does.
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
    by_backfill: bool
    seconds: float | None
    # Creating and clearing its runs one by one would not do.
    needs_backfill: bool
    is_forbidden: bool
    # Why Airflow cannot carry it out, as plain text.
    obstacle: str = ""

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
    work = [entry for entry in survey.entries if takes(choice.scope, entry)]
    needs_backfill = any(_needs_backfill(survey, entry) for entry in work)
    # In a backfill, the day after a failed one would hold its place for ever, and the retry could not start.
    suits_backfill = len(work) > 1 and not survey.depends_on_past
    by_backfill = survey.can_backfill and (needs_backfill or suits_backfill)
    # A backfill has a limit of its own, in place of the DAG's.
    at_once = choice.at_once if by_backfill else min(choice.at_once, survey.max_active_runs or choice.at_once)
    return Plan(
        work[::-1] if choice.newest_first else work,
        choice.model_copy(update={"at_once": at_once}),
        by_backfill,
        seconds_for(len(work), at_once, survey.usual_seconds),
        needs_backfill,
        any(entry.slot.logical_date in survey.forbidden for entry in work),
        _obstacle(survey, choice) if needs_backfill else "",
    )


def seconds_for(runs: int, at_once: int, usual_seconds: float | None) -> float | None:
    return None if usual_seconds is None else (usual_seconds + OVERHEAD_SECONDS) * ceil(runs / at_once)


def _needs_backfill(survey: Survey, entry: Entry) -> bool:
    if entry.run:
        return entry.slot.logical_date in survey.stranded
    return survey.has_schedule and entry.slot.end is None


def _obstacle(survey: Survey, choice: Choice) -> str:
    if not survey.can_backfill:
        return (
            "Only an Airflow backfill can run these days, and Airflow would not take one for them now. "
            "If another backfill of this DAG is under way, try again when it is over."
        )
    if survey.depends_on_past and choice.scope is Scope.MISSING:
        return "Its tasks depend on the day before, so Airflow insists on running the failed days too."
    return ""
