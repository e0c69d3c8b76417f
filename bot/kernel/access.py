"""Applies the policy to whoever is asking, and records each refusal.

A private view loses the controls that its reader may not use. A message in a channel keeps them all, because
other readers may have the right. Either way, the listener checks the right again.
"""

from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from sqlalchemy import Connection

from bot.kernel.actions.model import Request
from bot.kernel.database import audit
from bot.kernel.database.connection import StoreUnavailable
from bot.kernel.engine import Engine
from bot.kernel.errors import Refusal
from bot.kernel.model.dags import Dag, DagRef
from bot.kernel.model.tracking import TrackedRun
from bot.kernel.policy import TRIGGER_OR_RETRY, Person, Right, Rights
from bot.slack.blocks import Block
from bot.slack.gateway import SlackError
from bot.slack.messages import Message, keep
from bot.slack.text import is_direct, is_person


class Delegation(NamedTuple):
    """A person's earlier instruction, under which the bot now makes a request in their name."""

    # Opens the run's note in Airflow, in place of words such as "Triggered from Slack".
    signed_as: str
    audit_note: str
    # Called in the transaction that records the request. It gets None if no new request was needed.
    on_record: Callable[[Connection, Request | None], None]
    # Who approved the instruction. The request then needs no approval of its own.
    approver: Person | None = None
    # Nobody is waiting for the result.
    is_background: bool = False


class Actor(NamedTuple):
    person: Person
    # None on the Home tab, and in a modal opened from there.
    channel: str | None
    # Set when the bot acts on the person's behalf.
    delegation: Delegation | None = None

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


class Need(NamedTuple):
    """The right that an action needs. Listeners pass it to `require` and views to `may`, so they agree."""

    right: Rights
    # None: the right for any DAG is enough.
    dag: Dag | None


def admit(engine: Engine, user_id: str, channel: str | None, action: str, any_member: bool = False) -> Actor:
    """The gate in front of every listener: the person has some right, here.

    `any_member` also lets in a full member without one, for a listener that checks who was mentioned.
    """
    try:
        actor = Actor(engine.directory.person(user_id), channel)
    except SlackError:
        reason = "Slack did not say who you are, so your access could not be checked. Try again in a moment."
        raise refusal(engine, Actor(Person(user_id), channel), action, reason) from None
    if not (any_member and actor.person.is_member and actor.person.is_active):
        require(engine, actor, Right.VIEW, None, action)
    return actor


def may(engine: Engine, actor: Actor, right: Rights, dag: Dag | None, is_own: bool = False) -> bool:
    """For choosing what to offer. Doing it needs `require`."""
    return engine.settings.policy.decide(actor.person, right, dag, actor.channel, is_own).allowed


def permitted(engine: Engine, actor: Actor, right: Rights = Right.VIEW) -> Callable[[Dag], bool]:
    return engine.settings.policy.viewable(actor.person, actor.channel, right)


def need_for_all(engine: Engine, actor: Actor, right: Rights, dags: Iterable[Dag]) -> Need:
    is_permitted = permitted(engine, actor, right)
    return Need(right, next((dag for dag in dags if not is_permitted(dag)), None))


def need_for_any(engine: Engine, actor: Actor, right: Rights, dags: Iterable[Dag]) -> Need:
    """Where the person has the right for none of them, it names one that they may view, if there is one."""
    is_permitted, is_viewable = permitted(engine, actor, right), permitted(engine, actor)
    return Need(right, max(dags, key=lambda dag: (is_permitted(dag), is_viewable(dag)), default=None))


def in_dm_if_viewer(engine: Engine, actor: Actor, dag: Dag) -> Actor:
    """The actor without a channel if they may post nothing about this DAG there, so their DM is used."""
    if may(engine, actor, TRIGGER_OR_RETRY, dag) or is_direct(actor.channel or ""):
        return actor
    return actor._replace(channel=None)


def require(
    engine: Engine,
    actor: Actor,
    right: Rights,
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
    # The person is refused even if the audit row cannot be written.
    with suppress(StoreUnavailable), engine.db.write() as db:
        actor.record(db, action, "refused", dag, run_id, reason)
    return Refusal(reason)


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
    """`owner_id` is the person who started the run or other work that is shown."""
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
        raise refusal(engine, actor, action, reason, dag, run_id)


class ControlRule(NamedTuple):
    """Says who may use some of a feature's controls. A control without a rule is shown to every reader."""

    # An action ID of the form `answer:2` is listed as `answer`.
    action_ids: Collection[str]
    # Gets the control's action ID and value. It is called outside any transaction.
    is_usable: Callable[[Engine, Actor, str, str], bool]


def usable_blocks(engine: Engine, actor: Actor, blocks: list[Block]) -> list[Block]:
    rules = {action_id: rule for rule in engine.extensions(ControlRule) for action_id in rule.action_ids}

    @cache
    def is_usable(action_id: str, value: str) -> bool:
        rule = rules.get(action_id.partition(":")[0])
        try:
            return rule is None or rule.is_usable(engine, actor, action_id, value)
        except Refusal:
            # The control stays, so that its listener can say what is wrong.
            return True

    return keep(blocks, is_usable)


def usable_message(engine: Engine, actor: Actor, message: Message) -> Message:
    return message._replace(blocks=usable_blocks(engine, actor, message.blocks))


def usable_modal(engine: Engine, actor: Actor, view: Block) -> Block:
    return view | {"blocks": usable_blocks(engine, actor, view["blocks"])}
