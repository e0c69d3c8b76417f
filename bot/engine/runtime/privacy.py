"""Who is shown a DAG's details: its arguments, errors, results, questions, pictures and output links."""

from typing import NamedTuple

from bot.core.model.conversations import is_direct, is_person
from bot.core.model.dags import Dag, DagRef
from bot.core.security.access import Right
from bot.engine.runtime import access
from bot.engine.runtime.access import Actor
from bot.engine.runtime.engine import Engine


class Reader(NamedTuple):
    """One person, or with no `actor` everyone in a channel."""

    actor: Actor | None = None
    # The channel is shared with another organisation, or the bot cannot tell that it is not.
    is_shared: bool = False


CHANNEL = Reader()


def reader_in(engine: Engine, channel: str, user_id: str | None, is_shared: bool = False) -> Reader:
    """Who reads a message that is posted there. It may ask Slack, so call it outside a transaction."""
    is_private = is_direct(channel) or is_person(channel)
    if not (is_private and user_id and engine.settings.has_sensitive_dags):
        return Reader(is_shared=is_shared)
    return Reader(Actor(engine.directory.person(user_id, certain=True), channel))


def hides_details(engine: Engine, reader: Reader, dag: DagRef, owner_id: str | None = None) -> bool:
    """`owner_id` is the person who started the run, range or booking that is shown."""
    if reader.is_shared:
        return True
    if not engine.settings.is_sensitive(dag.dag_id):
        return False
    if reader.actor is None:
        return True
    policy, person, channel = engine.settings.policy, reader.actor.person, reader.actor.channel
    # A DM stands in for whichever channel the person asked in, so a right that is tied to channels counts.
    places = {channel, *(one for rule in policy.rules if is_direct(channel or "") for one in rule.channels)}
    known, is_own = engine.known_dag(dag) or Dag(*dag), owner_id == person.id
    return not any(policy.decide(person, Right.LOGS, known, place, is_own).allowed for place in places)


def require_details(
    engine: Engine, actor: Actor, dag: DagRef, owner_id: str | None, action: str, run_id: str = ""
) -> None:
    if hides_details(engine, Reader(actor), dag, owner_id):
        reason = (
            f"{dag.dag_id} is marked as sensitive, so you need the “logs” right to see this. "
            f"Ask {engine.settings.policy.contact} for it."
        )
        raise access.refusal(engine, actor, action, reason, dag, run_id)
