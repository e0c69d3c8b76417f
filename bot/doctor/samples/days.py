"""The samples of days and ranges."""

from datetime import datetime

from bot.core.days.calendar import Calendar, Entry, Standing
from bot.core.days.dates import DAY, Span, midnight
from bot.core.days.plan import Choice, Survey
from bot.core.days.ranges import Phase, Range, RangeRun, Step
from bot.core.days.timetable import DatedRun, Slot
from bot.core.forms.day_preview import Preview, Wish
from bot.core.model.dags import Dag
from bot.core.model.runs import State
from bot.slack.views.blocks import Block, Message
from bot.slack.views.days import calendar, preview, range_card

STANDINGS = (Standing.SUCCEEDED, Standing.FAILED, Standing.RUNNING, Standing.MISSING, Standing.MISSING)


class DaySamples:
    def __init__(self, dag: Dag, user_id: str, now: datetime, cause: str) -> None:
        self.dag, self.user_id, self.now, self.cause = dag, user_id, now, cause
        self.span = Span(now.date() - len(STANDINGS) * DAY, now.date() - DAY)
        self.days = dict(zip(self.span.days(), STANDINGS, strict=True))
        self.slots = {
            day: Slot(logical_date=midnight(day), start=midnight(day), end=midnight(day + DAY))
            for day in self.days
        }

    def card(self) -> Message:
        range_ = Range(
            id=0,
            airflow=self.dag.airflow,
            dag_id=self.dag.dag_id,
            span=self.span,
            choice=Choice(),
            user_id=self.user_id,
            usual_seconds=90,
            created_at=self.now,
        )
        runs = [
            RangeRun(
                id=0,
                range_pk=0,
                logical_date=midnight(day),
                slot=self.slots[day],
                step=Step.CREATE,
                phase=Phase.STARTED,
                standing=Standing.WAITING if standing is Standing.MISSING else standing,
                failed_task="load" if standing is Standing.FAILED else "",
                cause=self.cause if standing is Standing.FAILED else "",
            )
            for day, standing in self.days.items()
        ]
        return range_card.range_card(range_card.RangeDisplay(range_, runs, "", None, self.now))

    def status(self) -> Message:
        missing = [day for day, standing in self.days.items() if standing is Standing.MISSING]
        shown = Calendar(self.span, self.days, missing, len(missing), are_empty=True)
        run = DatedRun(run_id="sample", slot=self.slots[self.span.first], state=State.SUCCESS)
        return calendar.days_view(
            calendar.DaysReport(
                self.dag.ref, "", self.span, self.now.date(), [run], shown, None, may_run=True
            )
        )

    def preview(self) -> Block:
        entries = tuple(Entry(slot=slot, standing=Standing.MISSING) for slot in self.slots.values())
        shown = Preview(
            form_id="sample",
            dag=self.dag,
            wish=Wish(span=self.span, zone="UTC", interval=""),
            survey=Survey(span=self.span, entries=entries, allows_manual_runs=False, no_backfill=""),
            zones=("UTC",),
            intervals=("", "1 d"),
            choice=Choice(as_backfill=True),
        )
        return preview.preview_modal(shown, None, self.now.date())
