"""What the buttons of a run share: each is safe against a double click and a stale card."""

from typing import NamedTuple

from sqlalchemy import Connection

from bot.airflow.errors import NotFound
from bot.kernel import access, clock
from bot.kernel.access import Actor
from bot.kernel.actions import store as requests
from bot.kernel.actions.action import Origin, Placement, RequestContext
from bot.kernel.actions.model import Outcome
from bot.kernel.database import runs
from bot.kernel.engine import Engine
from bot.kernel.errors import Refusal
from bot.kernel.model.runs import Run
from bot.kernel.model.tracking import TrackedRun
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox.model import Outgoing
from bot.kernel.policy import Right
from bot.runs.service import reconcile
from bot.runs.service.display import tracked_run
from bot.runs.views import actions

DOUBLE_CLICK_SECONDS = 10


class Click(NamedTuple):
    actor: Actor
    run_pk: int
    # How many endings the run had when the button was drawn.
    endings: int
    # The `ts` of the message that holds the button, if others can see that.
    message_ts: str | None

    def run(self, engine: Engine, right: Right, action: str) -> TrackedRun:
        """The run as it is now, if the person has this right for it."""
        run = tracked_run(engine, self.run_pk)
        access.require(engine, self.actor, right, engine.dag(run.dag), action, run)
        return run

    def origin(self, engine: Engine, run: TrackedRun) -> Origin:
        as_seen = run.model_copy(update={"endings": self.endings})
        return Origin(self.actor, engine.dag(run.dag), as_seen, self.message_ts)


def place_on_run(db: Connection, origin: Origin, action: str, variant: str = "") -> Placement | None:
    """For an action that is taken once between two endings of a run. The caller checks the run's state."""
    assert origin.run is not None
    run, key = runs.rows.one(db, origin.run.id), f"{action}:{origin.run.id}:{origin.run.endings}{variant}"
    if is_double_click(db, origin, key):
        return None
    if run.endings != origin.run.endings:
        raise Refusal(actions.stale_button(action, run))
    return Placement(key, run, _thread(db, origin, run))


def is_double_click(db: Connection, origin: Origin, key: str) -> bool:
    """Any other second request with this key is refused."""
    if (other := requests.active_with_key(db, key)) is None:
        return False
    if other.user_id == origin.actor.person.id and clock.since(other.created_at) < DOUBLE_CLICK_SECONDS:
        return True
    state = (
        "is waiting for approval" if other.outcome is Outcome.AWAITING_APPROVAL else "was asked for already"
    )
    raise Refusal(f"That {state}, so I did nothing more.")


def _thread(db: Connection, origin: Origin, run: TrackedRun) -> Outgoing | None:
    """That of the message which was clicked, or else a card that the person sees."""
    actor = origin.actor
    if clicked := outbox.posted_as(db, actor.channel, origin.message_ts):
        return outbox.rows.one(db, clicked.thread_pk)
    cards = outbox.cards(db, run.id)
    return next(
        (one for one in cards if one.channel == actor.channel or one.user_id == actor.person.id), None
    )


def live_run(context: RequestContext) -> Run:
    """Reads the request's run from Airflow again."""
    if (live := reconcile.reread(context.engine, context.env, context.run.ref)) is None:
        raise NotFound("This run was deleted in Airflow.")
    return live
