"""What the buttons of a range share."""

from sqlalchemy import Connection

from bot.airflow.errors import Conflict
from bot.core.days.ranges import Range
from bot.core.model.requests import Outcome, Request
from bot.core.model.tracking import TrackedRun
from bot.engine.requests.action import Action, Origin, Placement
from bot.engine.requests.record import record
from bot.engine.runtime.access import Actor
from bot.engine.runtime.engine import Engine
from bot.store import messages, ranges, requests

OVER = "That range is over already."


class RangeAction(Action):
    range_pk: int
    owner_id: str | None
    # How often the range had been retried when the button was drawn. None for a button from release 0.2.0.
    round: int | None = None

    def check(self, db: Connection, range_: Range) -> None:
        """Raises a `Refusal` if the range has moved on since the button was drawn."""
        if not range_.can_steer:
            raise Conflict(OVER)
        if self.round not in (None, range_.round):
            raise Conflict("Someone has retried days of that range since this was shown, so I did nothing.")

    def place(self, engine: Engine, db: Connection, origin: Origin) -> Placement | None:
        key = f"{self.name}:{self.range_pk}"
        last = requests.latest_with_key(db, key)
        if last and last.outcome is Outcome.PENDING:
            return None
        self.check(db, ranges.rows.one(db, self.range_pk))
        return Placement(key, thread=messages.range_card(db, self.range_pk))

    def is_own(self, person_id: str, run: TrackedRun | None) -> bool:
        return person_id == self.owner_id

    def audit_detail(self) -> str:
        return f"range {self.range_pk}"


def steer(
    engine: Engine, actor: Actor, action: type[RangeAction], range_: Range, round_: int | None
) -> Request | None:
    asked = action(range_pk=range_.id, owner_id=range_.user_id, round=round_)
    return record(engine, asked, Origin(actor, engine.dag(range_.dag)))
