"""An open preview of a day or a range: what Airflow has, and what the person has chosen so far."""

from datetime import datetime
from typing import Any

from bot.core.days.dates import Span
from bot.core.days.plan import Choice, Plan, Scope, Survey, make_plan
from bot.core.forms.draft import Sealed
from bot.core.forms.options import IfPaused
from bot.core.model.dags import Frozen


class Wish(Frozen):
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
    wish: Wish
    # None while a question is open.
    survey: Survey | None = None
    # The zones to choose from, where the DAG's own is not known.
    zones: tuple[str, ...] = ()
    # Likewise its kinds of timetable, each as a `Reading.interval`.
    intervals: tuple[str, ...] = ()
    choice: Choice = Choice()

    @property
    def plan(self) -> Plan | None:
        return make_plan(self.survey, self.choice) if self.survey else None

    def shows_work_of(self, choice: Choice) -> bool:
        """Whether that choice would start the very runs that it lists, in the same way."""
        if not (self.survey and self.plan and self.can_start):
            return False
        shown, other = self.plan, make_plan(self.survey, choice)
        dates = [{entry.slot.logical_date for entry in plan.work} for plan in (shown, other)]
        return dates[0] == dates[1] and shown.by_backfill == other.by_backfill

    @property
    def obstacle(self) -> str:
        if not (plan := self.plan):
            return ""
        if plan.is_forbidden:
            return "To run again what someone else or the schedule started, you need the “retry” right."
        if self.wish.if_paused == "drain" and not (plan.is_one_run and plan.new):
            return "Only one new run can go while the DAG stays paused. Go back, and choose another way."
        return ""

    @property
    def can_start(self) -> bool:
        return bool(self.plan and self.plan.work and not self.obstacle)
