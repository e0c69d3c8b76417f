"""Stores what a person asks of Airflow, before Airflow hears of it. Every action comes through here."""

from sqlalchemy import Connection

from bot.kernel import access, clock
from bot.kernel.access import Actor
from bot.kernel.actions import action as payloads
from bot.kernel.actions import store as requests
from bot.kernel.actions.action import Action, Origin, Placement
from bot.kernel.actions.model import Request
from bot.kernel.actions.views import signed
from bot.kernel.engine import Engine
from bot.kernel.errors import Refusal
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox.model import APPROVAL_MESSAGE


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
            if delegation := origin.actor.delegation:
                delegation.on_record(db, request)
            return request
    except Denied as error:
        raise access.refusal(engine, origin.actor, action.name, str(error), origin.dag.ref) from None


def awaits_approval(engine: Engine, action: Action, origin: Origin) -> bool:
    delegation = origin.actor.delegation
    is_approved = bool(delegation and delegation.approver)
    return (
        action.needs_approval and not is_approved and engine.settings.policy.needs_second_person(origin.dag)
    )


def signature(what: str, actor: Actor) -> str:
    """For the note of a new run in Airflow."""
    if not (delegation := actor.delegation):
        return signed(what, actor.person)
    asked = signed(delegation.signed_as, actor.person)
    return f"{asked} {signed('Approved', delegation.approver)}" if delegation.approver else asked


def _add(engine: Engine, db: Connection, action: Action, origin: Origin, placement: Placement) -> Request:
    actor, dag, (key, run, thread) = origin.actor, origin.dag, placement
    waits = awaits_approval(engine, action, origin)
    run_pk, person = run.id if run else None, actor.person
    result = "awaiting approval" if waits else "requested"
    detail = actor.delegation.audit_note if actor.delegation else ""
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
        is_background=bool(actor.delegation and actor.delegation.is_background),
    )
    # The card of a run that is yet to start asks for the approval itself.
    if waits and (origin.run or not run):
        outbox.add(
            db,
            f"approval:{request.id}",
            APPROVAL_MESSAGE,
            dag.airflow,
            thread.channel if thread else actor.channel or person.id,
            user_id=person.id,
            parent_pk=thread.thread_pk if thread else None,
            run_pk=run_pk,
            subject_pk=request.id,
        )
    return request
