"""A second person's yes or no to a stored request."""

from bot.kernel import access, clock
from bot.kernel.access import Actor
from bot.kernel.actions import action as payloads
from bot.kernel.actions import execute, views
from bot.kernel.actions import store as requests
from bot.kernel.actions.action import RequestContext
from bot.kernel.actions.model import Outcome, Request
from bot.kernel.engine import Engine
from bot.kernel.errors import Refusal
from bot.kernel.policy import Right


def approve(engine: Engine, actor: Actor, pk: int) -> None:
    context = _load(engine, pk)
    request = context.request
    if actor.person.id == request.user_id:
        reason = "You cannot approve your own request. It needs a second person."
        raise access.refusal(engine, actor, "approve", reason, request.dag, context.run_id)
    access.require(engine, actor, Right.APPROVE, engine.dag(request.dag), "approve", context.stored_run)
    _check_open(request)
    if payloads.opened(engine, request) is None:
        with engine.adding_work() as db:
            execute.close(engine, db, request, Outcome.FAILED, views.SECRETS_LOST)
        raise Refusal(views.SECRETS_LOST)
    action = execute.load(engine, request)
    if not execute.is_still_allowed(action, context):
        raise access.refusal(engine, actor, "approve", views.RIGHT_LOST, request.dag, context.run_id)
    with engine.adding_work() as db:
        _check_open(requests.rows.one(db, pk))
        approved = action.approved(db, context, actor.person)
        requests.approve(db, pk, actor.person.id, payloads.to_store(engine, approved))
        actor.record(db, "approve", "done", request.dag, context.run_id, request.action)


def reject(engine: Engine, actor: Actor, pk: int) -> None:
    """The person who asked may do it too, which withdraws the request."""
    context = _load(engine, pk)
    request = context.request.model_copy(update={"decided_by": actor.person.id})
    right = Right.VIEW if actor.person.id == request.user_id else Right.APPROVE
    access.require(engine, actor, right, engine.dag(request.dag), "reject", context.stored_run)
    with engine.adding_work() as db:
        _check_open(requests.rows.one(db, pk))
        actor.record(db, "reject", "done", request.dag, context.run_id, request.action)
        execute.close(engine, db, request, Outcome.REJECTED, views.rejected(request, actor.person))


def _load(engine: Engine, pk: int) -> RequestContext:
    with engine.db.read() as db:
        if (request := requests.rows.get(db, pk)) is None:
            raise Refusal("That request is long over.")
        return RequestContext.of(engine, db, request)


def _check_open(request: Request) -> None:
    if request.outcome is Outcome.REJECTED:
        raise Refusal(f"That request was {'withdrawn' if request.is_withdrawn else 'rejected'} already.")
    if request.decided_by:
        raise Refusal("That request was approved already.")
    if request.outcome is not Outcome.AWAITING_APPROVAL or request.expires_at <= clock.now():
        raise Refusal("That request has expired.")


def approvers(engine: Engine, request: Request, channel: str | None) -> list[str]:
    dag = engine.environment(request.airflow).catalog.get(request.dag_id)
    holders = engine.settings.policy.holders(Right.APPROVE, dag, channel)
    return [one for one in holders if one != request.user_id]
