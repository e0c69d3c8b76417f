"""Finds out who paused a DAG, and unpauses it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import Connection

from bot.airflow.errors import AirflowError, Conflict, NotFound, Rejected
from bot.kernel import clock
from bot.kernel.access import Actor
from bot.kernel.actions import store as requests
from bot.kernel.actions import views as action_views
from bot.kernel.actions.action import Action, Origin, Placement, RequestContext
from bot.kernel.actions.model import Outcome, Request
from bot.kernel.actions.service import record
from bot.kernel.actions.views import Words
from bot.kernel.database import audit
from bot.kernel.engine import Engine
from bot.kernel.environment import Environment
from bot.kernel.errors import Refusal
from bot.kernel.facts import known
from bot.kernel.model.dags import DagRef, Pause, PauseChange
from bot.runs.rules import CLOCK_NOISE
from bot.runs.views import actions

_NEVER = datetime.max.replace(tzinfo=UTC)


class PauseHolder(NamedTuple):
    """An extension: a feature that pauses DAGs and means to resume them."""

    # Its pauses of the DAG, except those that the given entry of Airflow's log has overruled.
    pauses: Callable[[Connection, DagRef, PauseChange | None], list[Pause]]
    # The IDs of an Airflow's DAGs that it holds, or has resumed since the given time.
    held_since: Callable[[Connection, str, datetime], set[str]]
    # The person with this name has unpaused the DAG from Slack.
    release: Callable[[Connection, DagRef, str], None]


def holds_on(engine: Engine, db: Connection, dag: DagRef, last: PauseChange | None = None) -> list[Pause]:
    return [pause for holder in engine.extensions(PauseHolder) for pause in holder.pauses(db, dag, last)]


def held_since(engine: Engine, db: Connection, airflow: str, since: datetime) -> set[str]:
    holders = engine.extensions(PauseHolder)
    return {dag_id for holder in holders for dag_id in holder.held_since(db, airflow, since)}


def release(engine: Engine, db: Connection, dag: DagRef, user_name: str) -> None:
    for holder in engine.extensions(PauseHolder):
        holder.release(db, dag, user_name)


def longest(pauses: Sequence[Pause]) -> Pause | None:
    """The pause that ends last decides when the DAG is resumed."""
    return max(pauses, key=lambda pause: pause.until or _NEVER, default=None)


def from_log(last: PauseChange | None, name_in_slack: str) -> Pause:
    """Airflow logs a pause from Slack under the bot's account, so the person's name replaces that."""
    if last is None or not last.is_paused:
        # The log lacks the present pause.
        return Pause()
    return Pause(by=name_in_slack or last.by, is_in_airflow=not name_in_slack, at=last.at)


def pause_of(engine: Engine, dag: DagRef) -> Pause:
    """Call this for a paused DAG. It makes one request to Airflow."""
    last = None
    with suppress(NotFound, Rejected):
        last = known(engine.environment(dag.airflow).api.history.last_pause_change(dag.dag_id))
    with engine.db.read() as db:
        held = longest(holds_on(engine, db, dag, last))
        return held or from_log(last, audit.who_paused(db, dag, last.at) if last else "")


# For this long the click waits to show the result in place. A later one is told in the person's DM.
WATCH_SECONDS = 8


def pause_remark(env: Environment, dag_id: str) -> str:
    """A sentence for someone who has tasks run again, or "" unless the DAG is known to be paused now."""
    with suppress(AirflowError):
        return actions.WAITS_FOR_UNPAUSE if env.catalog.fetch(dag_id).holds_runs else ""
    return ""


class PauseDag(Action):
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
            self.name == PauseDag.name
        )

    def closed(self, db: Connection, context: RequestContext, outcome: Outcome, reason: str) -> None:
        # A second to spare, so that the person is told twice rather than never.
        if outcome is Outcome.DONE and clock.since(context.request.created_at) > WATCH_SECONDS - 1:
            context.tell_done(db)
        else:
            super().closed(db, context, outcome, reason)


class Unpause(PauseDag):
    name = "unpause"
    words = Words("▶️", "unpaused", "unpause")

    # When the message that showed the DAG as paused was drawn.
    seen_at: datetime | None = None

    def perform(self, context: RequestContext) -> None:
        if reason := lift_pause(context, self.seen_at):
            raise Conflict(reason)


def lift_pause(context: RequestContext, seen_at: datetime | None = None) -> str:
    """Lifts the pause that the person saw at `seen_at`, by default when they asked, but not a later one.

    Also ends every hold on the DAG. Returns why the DAG stays paused, or "".
    """
    engine, env, request = context.engine, context.env, context.request
    if env.catalog.fetch(request.dag_id).is_paused:
        if _was_paused_since(context, seen_at or request.created_at):
            with engine.adding_work() as db:
                not_done = action_views.not_done(request, Unpause.words, context.env_label)
                context.tell(db, "failed", not_done, actions.PAUSED_ANEW)
            return actions.PAUSED_ANEW
        env.catalog.remember(env.api.set_paused(request.dag_id, False))
    with engine.adding_work() as db:
        release(engine, db, request.dag, request.user_name)
    return ""


def _was_paused_since(context: RequestContext, moment: datetime) -> bool:
    api, dag = context.env.api, context.request.dag
    with context.engine.db.read() as db:
        if any(hold.at and hold.at > moment for hold in holds_on(context.engine, db, dag)):
            return True
    skew = api.now() - clock.now()
    since = moment + skew if abs(skew) > CLOCK_NOISE else moment
    with suppress(NotFound, Rejected):
        return any(change.is_paused for change in known(api.history.pause_changes(since, dag.dag_id)))
    return False


def _key(dag: DagRef) -> str:
    return f"pause:{dag.airflow}/{dag.dag_id}"


def unpause(engine: Engine, actor: Actor, dag: DagRef, seen_at: datetime | None = None) -> Request:
    """Returns the new request, or the same one that is under way."""
    record(engine, Unpause(seen_at=seen_at), Origin(actor, engine.dag(dag)))
    with engine.db.read() as db:
        request = requests.latest_with_key(db, _key(dag))
    assert request is not None
    return request
