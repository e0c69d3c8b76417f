"""Pauses or resumes a range. The days that are running go on."""

from sqlalchemy import Connection

from bot.airflow.errors import Conflict, Unavailable
from bot.core.days.ranges import Range
from bot.engine.requests.action import RequestContext
from bot.engine.requests.range_action import OVER, RangeAction
from bot.store import ranges


class PauseRange(RangeAction):
    name = "pause range"
    # It only holds or frees days that were approved.
    needs_approval = False

    @property
    def pauses(self) -> bool:
        return self.name == PauseRange.name

    @property
    def _no_change(self) -> Conflict:
        return Conflict(f"That range is {'paused already' if self.pauses else 'not paused'}.")

    def check(self, db: Connection, range_: Range) -> None:
        super().check(db, range_)
        if range_.is_paused == self.pauses:
            raise self._no_change

    def perform(self, context: RequestContext) -> None:
        with context.engine.adding_work() as db:
            range_ = ranges.rows.one(db, self.range_pk)
            if context.is_repeat and range_.is_paused == self.pauses:
                return
            self.check(db, range_)
            if not range_.backfill_id:
                ranges.set_paused(db, range_.id, self.pauses)
                return
        self._change_backfill(context, range_.backfill_id)
        with context.engine.adding_work() as db:
            ranges.set_paused(db, range_.id, self.pauses)

    def _change_backfill(self, context: RequestContext, backfill_id: int) -> None:
        api = context.env.api.backfills
        backfill = api.get(backfill_id)
        if backfill.completed_at:
            raise Conflict(OVER)
        if backfill.is_paused == self.pauses:
            if context.has_written:
                return
            raise self._no_change
        try:
            api.set_paused(backfill_id, self.pauses)
        except Unavailable:
            if api.get(backfill_id).is_paused != self.pauses:
                raise


class ResumeRange(PauseRange):
    name = "resume range"
