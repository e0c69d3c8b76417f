"""The life of a request: it is recorded, approved if it needs that, carried out, and closed.

Every action comes through here, and is stored before Airflow hears of it.
"""

import time
from contextlib import suppress
from functools import cache, partial

import structlog
from sqlalchemy import Connection

from bot.airflow.errors import AirflowError, Unavailable
from bot.airflow.load import Priority
from bot.airflow.session import before_each_write
from bot.kernel import access, clock
from bot.kernel.access import Actor
from bot.kernel.actions import action as payloads
from bot.kernel.actions import store as requests
from bot.kernel.actions import views
from bot.kernel.actions.action import Action, Origin, Placement, RequestContext
from bot.kernel.actions.model import Outcome, Request
from bot.kernel.actions.views import signed
from bot.kernel.database import audit, runs
from bot.kernel.database.connection import StoreUnavailable
from bot.kernel.database.records import MissingRow
from bot.kernel.engine import Engine
from bot.kernel.environment import Deadline
from bot.kernel.errors import Refusal
from bot.kernel.jobs.runner import JobKind
from bot.kernel.jobs.store import Job
from bot.kernel.model.runs import UNSTARTED
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox.model import APPROVAL_MESSAGE
from bot.kernel.policy import Person, Right
from bot.kernel.secrets.redaction import redact

log = structlog.get_logger()
# The right was checked when the request was made. After this long it is checked again.
RECHECK_SECONDS = 60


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
        terms=action.titled_terms(engine.titles(db, dag.ref)),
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
            close(engine, db, request, Outcome.FAILED, views.SECRETS_LOST)
        raise Refusal(views.SECRETS_LOST)
    action = load(engine, request)
    if not is_still_allowed(action, context):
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
        close(engine, db, request, Outcome.REJECTED, views.rejected(request, actor.person))


def _load(engine: Engine, pk: int) -> RequestContext:
    with engine.db.read() as db:
        if (request := requests.rows.get(db, pk)) is None:
            raise Refusal("That request is long over.")
        if request.action not in engine.actions:
            raise Refusal("I can no longer carry out that kind of request, so nothing was done.")
        return RequestContext.of(engine, db, request)


def _check_open(request: Request) -> None:
    if request.outcome is Outcome.REJECTED:
        raise Refusal(f"That request was {'withdrawn' if request.is_withdrawn else 'rejected'} already.")
    if request.decided_by:
        raise Refusal("That request was approved already.")
    is_waiting = request.outcome is Outcome.AWAITING_APPROVAL
    if request.outcome is Outcome.EXPIRED or (is_waiting and request.expires_at <= clock.now()):
        raise Refusal("That request has expired.")
    if not is_waiting:
        raise Refusal("That request is no longer waiting for approval.")


def approvers(engine: Engine, request: Request, channel: str | None) -> list[str]:
    dag = engine.environment(request.airflow).catalog.get(request.dag_id)
    holders = engine.settings.policy.holders(Right.APPROVE, dag, channel)
    return [one for one in holders if one != request.user_id]


def abandon(engine: Engine, db: Connection, job: Job) -> None:
    """Closes a request without running its action's code, which may be what keeps failing."""
    request = requests.rows.one(db, job.pk)
    if request.outcome not in requests.OPEN:
        return
    is_orphan = request.airflow not in engine.environments or request.action not in engine.actions
    if is_orphan and not request.has_written:
        requests.close(db, request, Outcome.EXPIRED)
        return
    context = RequestContext.of(engine, db, request)
    requests.close(db, request, Outcome.UNKNOWN)
    person = Person(request.user_id, request.user_name)
    audit.record(db, person, request.channel, request.action, "given up", request.dag, context.run_id, "")
    if context.stored_run and context.run.state in UNSTARTED:
        # The poller finds out whether it exists, and the card then says so.
        runs.set_unconfirmed(db, context.run.id)
    contact = engine.settings.env.dagbot_contact
    context.tell(db, "abandoned", views.abandoned(request.user_id, request.dag_id, contact))


def carry_out(engine: Engine, job: Job) -> None:
    with engine.db.read() as db:
        context = RequestContext.of(engine, db, requests.rows.one(db, job.pk), is_repeat=job.attempts > 1)
    if context.request.outcome not in requests.OPEN:
        return
    if context.request.action not in engine.actions:
        raise MissingRow(f"No feature carries out the action {context.request.action}.")
    request, action = context.request, load(engine, context.request)
    structlog.contextvars.bind_contextvars(
        action=request.action, dag_id=request.dag_id, run_id=context.run_id or None
    )
    secrets = list(action.secrets(context))
    try:
        with before_each_write(cache(partial(_note_write, context))):
            outcome, reason = _attempt(action, context, job.last_error)
    except Unavailable as error:
        reason = redact(str(error), secrets)
        with engine.adding_work() as db:
            action.delayed(db, context, reason)
        raise Unavailable(reason) from None
    except AirflowError as error:
        outcome, reason = Outcome.FAILED, redact(str(error), secrets)
    with engine.adding_work() as db:
        close(engine, db, request, outcome, reason)
    log.info("request over", outcome=outcome)


def _note_write(context: RequestContext) -> None:
    with context.engine.db.write() as db:
        requests.set_written(db, context.request.id)


def _attempt(action: Action, context: RequestContext, last_error: str) -> tuple[Outcome, str]:
    """Returns the outcome and its reason. For a request that is done, the text says what it changed."""
    request = context.request
    if request.outcome is Outcome.AWAITING_APPROVAL:
        return Outcome.EXPIRED, views.NOT_APPROVED
    if clock.now() >= request.expires_at:
        try:
            has_worked = context.is_repeat and action.took_effect(context)
        except Unavailable:
            if request.has_written:
                return Outcome.UNKNOWN, ""
            has_worked = False
        return (Outcome.DONE, "") if has_worked else (Outcome.EXPIRED, views.gave_up(last_error))
    if clock.since(request.created_at) > RECHECK_SECONDS and not is_still_allowed(action, context):
        return (Outcome.DONE, "") if action.took_effect(context) else (Outcome.FAILED, views.RIGHT_LOST)
    if payloads.opened(context.engine, request) is None:
        return (Outcome.DONE, "") if action.took_effect(context) else (Outcome.FAILED, views.SECRETS_LOST)
    try:
        return Outcome.DONE, action.perform(context) or ""
    except AirflowError as error:
        # Airflow may refuse the repeat of a write that it has taken, and whose answer was lost.
        if isinstance(error, Unavailable) or not (
            context.request.has_written and action.took_effect(context)
        ):
            raise
        return Outcome.DONE, ""


def is_still_allowed(action: Action, context: RequestContext) -> bool:
    engine, request = context.engine, context.request
    person, dag = engine.directory.person(request.user_id, certain=True), engine.dag(request.dag)
    is_own = action.is_own(person.id, context.stored_run)
    return engine.settings.policy.decide(person, action.right, dag, request.channel or None, is_own).allowed


def close(engine: Engine, db: Connection, request: Request, outcome: Outcome, reason: str = "") -> None:
    """Does nothing if the request has moved on since it was read."""
    if requests.rows.one(db, request.id).outcome is not request.outcome:
        return
    context, action = RequestContext.of(engine, db, request), load(engine, request)
    requests.close(db, request, outcome)
    person, detail = Person(request.user_id, request.user_name), reason or action.audit_detail()
    audit.record(db, person, request.channel, request.action, outcome, request.dag, context.run_id, detail)
    action.closed(db, context, outcome, reason)


def wait_for_outcome(engine: Engine, request: Request, seconds: float) -> Outcome:
    """Polls the database, as any replica may carry the request out."""
    deadline = Deadline(seconds)
    while request.outcome is Outcome.PENDING and deadline.left:
        time.sleep(0.02)
        # The request is recorded, so its person must not be told that nothing was done.
        with suppress(StoreUnavailable), engine.db.read() as db:
            request = requests.rows.one(db, request.id)
    return request.outcome


REQUEST = JobKind(requests.JOB, carry_out, Priority.HIGH, concurrency=8, abandon=abandon)
BACKGROUND_REQUEST = JobKind(
    requests.BACKGROUND_JOB, carry_out, Priority.HIGH, concurrency=4, abandon=abandon
)


def load(engine: Engine, request: Request) -> Action:
    """For a request that is still open. Where its secrets can no longer be read, it has masks instead."""
    return engine.actions[request.action].model_validate(payloads.opened(engine, request) or request.payload)
