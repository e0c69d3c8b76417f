"""A second person's yes or no to a frozen request."""

from bot.core import clock
from bot.core.errors import Refusal
from bot.core.model.messages import Kind, Outgoing
from bot.core.model.runs import State
from bot.core.model.tracking import Action, Outcome, Request
from bot.core.security.access import Right
from bot.engine.delivery.render import approvers
from bot.engine.requests import outcomes
from bot.engine.requests.record import EXPIRY_SECONDS, signature
from bot.engine.runtime import access
from bot.engine.runtime.access import Actor
from bot.engine.runtime.engine import Engine
from bot.store import messages, requests, runs


def approve(engine: Engine, actor: Actor, pk: int) -> None:
    request = _decidable(engine, actor, pk, "approve")
    with engine.adding_work() as db:
        _check_open(requests.rows.one(db, pk))
        payload = request.payload
        if request.action is Action.TRIGGER and request.run_pk:
            payload = payload | {"signature": f"{payload['signature']} Approved by {signature(actor)}."}
            runs.rows.update(db, request.run_pk, state=State.REQUESTED, approver_id=actor.person.id)
            messages.touch(db, messages.showing_run(request.run_pk), delay=1)
        timing = {"due_at": clock.now(), "expires_at": clock.after(EXPIRY_SECONDS)}
        requests.rows.update(
            db, pk, outcome=Outcome.PENDING, decided_by=actor.person.id, payload=payload, **timing
        )
        messages.touch(db, messages.showing([Kind.APPROVAL], pk))
        actor.record(
            db, "approve", "done", request.dag, runs.rows.one(db, request.run_pk).run_id, request.action
        )


def reject(engine: Engine, actor: Actor, pk: int) -> None:
    request = _decidable(engine, actor, pk, "reject")
    name = actor.person.real_name or actor.person.name
    with engine.adding_work() as db:
        _check_open(requests.rows.one(db, pk))
        actor.record(
            db, "reject", "done", request.dag, runs.rows.one(db, request.run_pk).run_id, request.action
        )
        reason = "You withdrew the request." if actor.person.id == request.user_id else f"{name} rejected it."
        outcomes.close(
            engine, db, request.model_copy(update={"decided_by": actor.person.id}), Outcome.REJECTED, reason
        )
    engine.db.forget_old_pages()


def _decidable(engine: Engine, actor: Actor, pk: int, action: str) -> Request:
    with engine.db.read() as db:
        request = requests.rows.get(db, pk)
        run = runs.rows.get(db, request.run_pk) if request else None
    if not (request and run):
        raise Refusal("That request is long over.")
    is_own, dag = actor.person.id == request.user_id, engine.dag(request.dag)
    if is_own and action == "approve":
        raise access.refusal(
            engine,
            actor,
            action,
            "You cannot approve your own request. It needs a second person.",
            dag.ref,
            run.run_id,
        )
    access.require(engine, actor, Right.VIEW if is_own else Right.APPROVE, dag, action, run)
    _check_open(request)
    if action == "approve":
        requester = engine.directory.person(request.user_id)
        right = Right.TRIGGER if request.action is Action.TRIGGER else Right.OPERATE
        if not engine.settings.policy.decide(
            requester, right, dag, request.channel or None, run.owner_id == requester.id
        ).allowed:
            raise access.refusal(
                engine,
                actor,
                action,
                "The person who asked for this no longer has the right to it.",
                dag.ref,
                run.run_id,
            )
    return request


def _check_open(request: Request) -> None:
    if request.outcome is Outcome.REJECTED:
        raise Refusal("That request was rejected already.")
    if request.decided_by:
        raise Refusal("That request was approved already.")
    if request.outcome is not Outcome.AWAITING_APPROVAL or request.expires_at <= clock.now():
        raise Refusal("That request has expired.")


def needing_copies(engine: Engine, message: Outgoing) -> list[tuple[Request, str]]:
    """No approver can see a request in its person's DM, so each gets a copy in their own."""
    if message.kind not in (Kind.CARD, Kind.APPROVAL) or message.data.get("is_copy"):
        return []
    with engine.db.read() as db:
        waiting = requests.awaiting_approval(db, message.run_pk)
    copies = []
    for request in waiting:
        people = access.reachable_approvers(engine, approvers(engine, request, None), engine.dag(request.dag))
        copies += [(request, person) for person in people if person != request.user_id]
    return copies
