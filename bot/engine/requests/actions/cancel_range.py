"""Cancels a range. Its worker stops the days, so that none can start behind the cancel's back."""

from sqlalchemy import Connection

from bot.core.model.requests import Outcome
from bot.core.security.access import Person
from bot.engine.requests.action import RequestContext
from bot.engine.requests.range_action import RangeAction
from bot.store import ranges


class CancelRange(RangeAction):
    name = "cancel range"
    # Stopping must not wait for a second person.
    needs_approval = False

    def perform(self, context: RequestContext) -> None:
        with context.engine.adding_work() as db:
            range_ = ranges.rows.one(db, self.range_pk)
            if context.is_repeat and range_.cancelled_by == context.request.user_id:
                return
            self.check(db, range_)
            ranges.set_cancelled(
                db, self.range_pk, Person(context.request.user_id, context.request.user_name)
            )

    def closed(self, db: Connection, context: RequestContext, outcome: Outcome, reason: str) -> None:
        # The range's last ping says who cancelled it.
        if outcome is not Outcome.DONE:
            super().closed(db, context, outcome, reason)
