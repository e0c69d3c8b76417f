"""Stores what a person asks of Airflow, before Airflow hears of it. Every action comes through here."""

from sqlalchemy import Connection

from bot.core import clock
from bot.core.bookings.booking import Attempt, Verdict
from bot.core.errors import Refusal
from bot.core.model.messages import Kind
from bot.core.model.requests import Request
from bot.core.security.access import Person
from bot.engine.requests import payloads
from bot.engine.requests.action import Action, Origin, Placement
from bot.engine.runtime import access
from bot.engine.runtime.access import Actor
from bot.engine.runtime.engine import Engine
from bot.slack.views.actions import signed
from bot.store import bookings, messages, requests


class Denied(Refusal):
    """A refusal from `Action.place` that belongs in the audit trail."""


def record(engine: Engine, action: Action, origin: Origin) -> Request | None:
    """None for the second of a double click."""
    is_own = action.is_own(origin.actor.person.id, origin.run)
    access.require(engine, origin.actor, action.right, origin.dag, action.name, origin.run, is_own)
    try:
        with engine.adding_work() as db:
            placement = action.place(engine, db, origin)
            request = _add(engine, db, action, origin, placement) if placement else None
            if turn := origin.actor.turn:
                attempt = Attempt(request_pk=request.id) if request else Attempt(verdict=Verdict.NOT_FAILED)
                bookings.take_turn(db, turn, attempt)
            return request
    except Denied as error:
        raise access.refusal(engine, origin.actor, action.name, str(error), origin.dag.ref) from None


def awaits_approval(engine: Engine, action: Action, origin: Origin) -> bool:
    """The approval of a booking covers each start that is on its schedule."""
    turn = origin.actor.turn
    is_approved = bool(turn and turn.approver_id)
    return (
        action.needs_approval and not is_approved and engine.settings.policy.needs_second_person(origin.dag)
    )


def signature(what: str, actor: Actor) -> str:
    """For the note of a new run in Airflow."""
    if not (turn := actor.turn):
        return signed(what, actor.person)
    approvers = [Person(turn.approver_id, turn.booking.approver_name)] if turn.approver_id else []
    return " ".join(
        [signed("Booked from Slack", actor.person), *(signed("Approved", one) for one in approvers)]
    )


def _add(engine: Engine, db: Connection, action: Action, origin: Origin, placement: Placement) -> Request:
    actor, dag, (key, run, thread) = origin.actor, origin.dag, placement
    waits = awaits_approval(engine, action, origin)
    run_pk, person = run.id if run else None, actor.person
    result, detail = "awaiting approval" if waits else "requested", "by a booking" if actor.turn else ""
    actor.record(db, action.name, result, dag.ref, run.run_id if run else "", detail)
    request = requests.add(
        db,
        key,
        action.name,
        payloads.to_store(engine, action),
        person,
        actor.channel,
        dag.ref,
        run_pk=run_pk,
        thread_pk=thread.id if thread else None,
        terms=action.terms(),
        approve_by=clock.after(engine.settings.file.limits.approval_minutes * 60) if waits else None,
        is_background=bool(actor.turn and not actor.turn.is_by_hand),
    )
    # The card of a run that is yet to start asks for the approval itself.
    if waits and (origin.run or not run):
        messages.add(
            db,
            f"approval:{request.id}",
            Kind.APPROVAL,
            dag.airflow,
            thread.channel if thread else actor.channel or person.id,
            user_id=person.id,
            parent_pk=thread.thread_pk if thread else None,
            run_pk=run_pk,
            subject_pk=request.id,
        )
    return request
