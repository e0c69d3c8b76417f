"""Retries the failed tasks of a range's failed days, as many at once as the range allows."""

from collections.abc import Sequence

from sqlalchemy import Connection

from bot.airflow.errors import Conflict
from bot.core.days.ranges import Range, to_retry
from bot.core.errors import Refusal
from bot.core.model.requests import Outcome, Request
from bot.engine.days.display import shown_range
from bot.engine.requests.action import Job, Origin
from bot.engine.requests.range_action import RangeAction
from bot.engine.requests.record import record
from bot.engine.runtime.access import Actor
from bot.engine.runtime.engine import Engine
from bot.slack.views.days.terms import retry_terms
from bot.store import ranges, requests

NOTHING_FAILED = "That range has no failed day to retry any more."


class RetryRange(RangeAction):
    name = "retry range"

    # The days that had failed when the person asked, and how often the range had been retried by then.
    run_pks: frozenset[int]
    round: int
    previewed: str

    def check(self, db: Connection, range_: Range) -> None:
        last = requests.latest_with_key(db, f"{self.name}:{self.range_pk}")
        if last and last.outcome is Outcome.AWAITING_APPROVAL:
            raise Refusal("A retry of this range is waiting for approval, so I did nothing more.")
        if not (range_.can_retry and self.run_pks):
            raise Refusal(NOTHING_FAILED)

    def terms(self) -> Sequence[str]:
        return [self.previewed]

    def perform(self, job: Job) -> None:
        with job.engine.adding_work() as db:
            range_ = ranges.rows.one(db, self.range_pk)
            if range_.round != self.round and job.is_repeat:
                return
            failed = [run for run in to_retry(ranges.runs_of(db, range_.id)) if run.id in self.run_pks]
            if not (range_.can_retry and failed):
                raise Conflict(NOTHING_FAILED)
            ranges.retry(db, range_, failed, job.request.user_id)


def retry_range(engine: Engine, actor: Actor, range_: Range) -> Request | None:
    with engine.db.read() as db:
        shown = shown_range(engine, db, range_)
    failed = to_retry(shown.runs)
    action = RetryRange(
        range_pk=range_.id,
        owner_id=range_.user_id,
        run_pks=frozenset(run.id for run in failed),
        round=range_.round,
        previewed=retry_terms([run.logical_date for run in failed], shown.noun, shown.today),
    )
    return record(engine, action, Origin(actor, engine.dag(range_.dag)))
