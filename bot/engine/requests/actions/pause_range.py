"""Pauses or resumes a range. The days that are running go on."""

from sqlalchemy import Connection

from bot.airflow.errors import Unavailable
from bot.core.days.ranges import Range
from bot.core.errors import Refusal
from bot.engine.requests.action import Job
from bot.engine.requests.range_action import RangeAction
from bot.store import ranges


class PauseRange(RangeAction):
    name = "pause range"
    # It only holds or frees days that were approved.
    needs_approval = False

    @property
    def pauses(self) -> bool:
        return self.name == PauseRange.name

    def check(self, db: Connection, range_: Range) -> None:
        if not range_.can_steer:
            raise Refusal("That range is over already.")
        if range_.is_paused == self.pauses:
            raise Refusal(f"That range is {'paused already' if self.pauses else 'not paused'}.")

    def perform(self, job: Job) -> None:
        with job.engine.adding_work() as db:
            range_ = ranges.rows.one(db, self.range_pk)
            if range_.is_ordering:
                raise Unavailable("Airflow is still making this range's backfill.")
            if not range_.backfill_id:
                ranges.set_paused(db, range_.id, self.pauses)
                return
        job.env.api.backfills.set_paused(range_.backfill_id, self.pauses)
        with job.engine.adding_work() as db:
            ranges.set_paused(db, range_.id, self.pauses)


class ResumeRange(PauseRange):
    name = "resume range"
