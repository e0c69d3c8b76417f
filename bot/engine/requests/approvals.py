"""A second person's yes or no to a stored request."""

from bot.core import clock
from bot.core.errors import Refusal
from bot.core.model.requests import Outcome, Request
from bot.core.security.access import Right
from bot.engine.requests import actions, execute, payloads
from bot.engine.requests.action import RequestContext
from bot.engine.runtime import access
from bot.engine.runtime.access import Actor
from bot.engine.runtime.engine import Engine
from bot.slack.views import actions as words
from bot.store import requests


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
            execute.close(engine, db, request, Outcome.FAILED, words.SECRETS_LOST)
        raise Refusal(words.SECRETS_LOST)
    action = actions.load(engine, request)
    if not execute.is_still_allowed(action, context):
        raise access.refusal(engine, actor, "approve", words.RIGHT_LOST, request.dag, context.run_id)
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
        execute.close(engine, db, request, Outcome.REJECTED, words.rejected(request, actor.person))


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
