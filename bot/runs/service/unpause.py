"""Unpauses a DAG. `Pause` is only for a request that release 0.1 left pending."""

from datetime import datetime

from sqlalchemy import Connection

from bot.airflow.errors import Conflict
from bot.kernel import clock
from bot.kernel.access import Actor
from bot.kernel.actions import store as requests
from bot.kernel.actions.action import Action, Origin, Placement, RequestContext
from bot.kernel.actions.model import Outcome, Request
from bot.kernel.actions.record import record
from bot.kernel.actions.views import Words
from bot.kernel.engine import Engine
from bot.kernel.errors import Refusal
from bot.kernel.model.dags import DagRef

# For this long the click waits to show the result in place. A later one is told in the person's DM.
WATCH_SECONDS = 8


class Pause(Action):
    name = "pause"
    words = Words("⏸️", "paused", "pause")
    # It only holds or frees runs that the schedule or an approved request has made.
    needs_approval = False

    def place(self, engine: Engine, db: Connection, origin: Origin) -> Placement | None:
        last = requests.latest_with_key(db, _key(origin.dag.ref))
        if not last or last.outcome is not Outcome.PENDING:
            return Placement(_key(origin.dag.ref))
        if last.action != self.name:
            raise Refusal(
                f"The last request to {last.action} this DAG is still under way. Try again shortly."
            )
        return None

    def perform(self, context: RequestContext) -> None:
        context.env.catalog.remember(context.env.api.set_paused(context.request.dag_id, True))

    def took_effect(self, context: RequestContext) -> bool:
        return context.has_written and context.env.catalog.fetch(context.request.dag_id).is_paused == (
            self.name == Pause.name
        )

    def closed(self, db: Connection, context: RequestContext, outcome: Outcome, reason: str) -> None:
        # A second to spare, so that the person is told twice rather than never.
        if outcome is Outcome.DONE and clock.since(context.request.created_at) > WATCH_SECONDS - 1:
            context.tell_done(db)
        else:
            super().closed(db, context, outcome, reason)


class Unpause(Pause):
    name = "unpause"
    words = Words("▶️", "unpaused", "unpause")

    # When the message that showed the DAG as paused was drawn.
    seen_at: datetime | None = None

    def perform(self, context: RequestContext) -> None:
        if reason := context.unpause(self.seen_at):
            raise Conflict(reason)


def _key(dag: DagRef) -> str:
    return f"pause:{dag.airflow}/{dag.dag_id}"


def unpause(engine: Engine, actor: Actor, dag: DagRef, seen_at: datetime | None = None) -> Request:
    """Returns the new request, or the same one that is under way."""
    record(engine, Unpause(seen_at=seen_at), Origin(actor, engine.dag(dag)))
    with engine.db.read() as db:
        request = requests.latest_with_key(db, _key(dag))
    assert request is not None
    return request
