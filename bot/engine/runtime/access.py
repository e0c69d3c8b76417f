"""Applies the policy to whoever is asking, and records each refusal."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from sqlalchemy import Connection

from bot.core.bookings.booking import Turn
from bot.core.errors import Refusal
from bot.core.model.dags import Dag, DagRef
from bot.core.model.tracking import TrackedRun
from bot.core.security.access import Person, Right
from bot.engine.runtime.engine import Engine
from bot.slack.gateway import SlackError
from bot.store import audit
from bot.store.database import StoreUnavailable


class Actor(NamedTuple):
    person: Person
    # None on the Home tab, and in a modal opened from there.
    channel: str | None
    # The start of a booking of theirs, when it is that which acts.
    turn: Turn | None = None

    def record(
        self,
        db: Connection,
        action: str,
        result: str,
        dag: DagRef | None = None,
        run_id: str = "",
        detail: str = "",
    ) -> None:
        audit.record(db, self.person, self.channel, action, result, dag, run_id, detail)


def admit(engine: Engine, user_id: str, channel: str | None, action: str) -> Actor:
    """The gate in front of every listener: the person has some right, here."""
    try:
        actor = Actor(engine.directory.person(user_id), channel)
    except SlackError:
        reason = "Slack did not say who you are, so your access could not be checked. Try again in a moment."
        raise refusal(engine, Actor(Person(user_id), channel), action, reason) from None
    require(engine, actor, Right.VIEW, None, action)
    return actor


def may(engine: Engine, actor: Actor, right: Right, dag: Dag | None) -> bool:
    """For choosing what to offer. Doing it needs `require`."""
    return engine.settings.policy.decide(actor.person, right, dag, actor.channel).allowed


def permitted(engine: Engine, actor: Actor, right: Right = Right.VIEW) -> Callable[[Dag], bool]:
    return engine.settings.policy.viewable(actor.person, actor.channel, right)


def require(
    engine: Engine,
    actor: Actor,
    right: Right,
    dag: Dag | None,
    action: str,
    run: TrackedRun | None = None,
    is_own: bool = False,
) -> None:
    own_run = is_own or (run is not None and run.owner_id == actor.person.id)
    decision = engine.settings.policy.decide(actor.person, right, dag, actor.channel, own_run)
    if not decision.allowed:
        raise refusal(
            engine, actor, action, decision.reason, dag.ref if dag else None, run.run_id if run else ""
        )


def refusal(
    engine: Engine, actor: Actor, action: str, reason: str, dag: DagRef | None = None, run_id: str = ""
) -> Refusal:
    # The answer is no whether or not it can be written down.
    with suppress(StoreUnavailable), engine.db.write() as db:
        actor.record(db, action, "refused", dag, run_id, reason)
    return Refusal(reason)
