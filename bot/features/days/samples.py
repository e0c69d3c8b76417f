"""Samples of days and ranges."""

from datetime import datetime

from bot.features.days.rules import Calendar, DayStatus, Entry
from bot.features.days.rules.plan import Preview, RangeRequest, RangeSnapshot
from bot.features.days.rules.ranges import Phase, Range, RangeRun, Step
from bot.features.days.views import calendar as views
from bot.features.days.views import preview
from bot.features.days.views.ranges import RangeDisplay, range_card
from bot.kernel.facts import Complete
from bot.kernel.model.dags import Dag
from bot.kernel.model.runs import State
from bot.kernel.model.timetable import Choice, DatedRun, Slot
from bot.kernel.samples import CAUSE, DAG, SampleContext, Samples
from bot.kernel.times.dates import DAY, Span, midnight
from bot.slack.blocks import Block
from bot.slack.messages import Message

STATUSES = (DayStatus.SUCCEEDED, DayStatus.FAILED, DayStatus.RUNNING, DayStatus.MISSING, DayStatus.MISSING)


def build(context: SampleContext) -> Samples:
    days = _Days(DAG, context.user_id, context.now, CAUSE)
    return Samples(
        {"range": days.card(), "status of some days": days.status()}, {"preview of days": days.preview()}
    )


class _Days:
    def __init__(self, dag: Dag, user_id: str, now: datetime, cause: str) -> None:
        self.dag, self.user_id, self.now, self.cause = dag, user_id, now, cause
        self.span = Span(now.date() - len(STATUSES) * DAY, now.date() - DAY)
        self.days = dict(zip(self.span.days(), STATUSES, strict=True))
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
                status=DayStatus.WAITING if status is DayStatus.MISSING else status,
                failed_task="load" if status is DayStatus.FAILED else "",
                cause=self.cause if status is DayStatus.FAILED else "",
            )
            for day, status in self.days.items()
        ]
        return range_card(RangeDisplay(range_, runs, "", None, self.now))

    def status(self) -> Message:
        missing = [day for day, status in self.days.items() if status is DayStatus.MISSING]
        shown = Calendar(self.span, self.days, missing, len(missing), are_empty=True)
        run = DatedRun(run_id="sample", slot=self.slots[self.span.first], state=State.SUCCESS)
        return views.days_view(
            views.DaysReport(
                self.dag,
                "",
                self.span,
                self.now.date(),
                Complete([run], self.now),
                shown,
                None,
                may_run=True,
            )
        )

    def preview(self) -> Block:
        entries = tuple(Entry(slot=slot, status=DayStatus.MISSING) for slot in self.slots.values())
        shown = Preview(
            form_id="sample",
            dag=self.dag,
            request=RangeRequest(span=self.span, zone="UTC", interval=""),
            snapshot=RangeSnapshot(span=self.span, entries=entries, allows_manual_runs=False, no_backfill=""),
            zones=("UTC",),
            intervals=("", "1 d"),
            choice=Choice(as_backfill=True),
        )
        return preview.preview_modal(shown, None, self.now.date())
