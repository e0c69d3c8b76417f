"""Carries out recorded requests, and closes them."""

import time
from functools import cache, partial

import structlog
from sqlalchemy import Connection

from bot.airflow.errors import AirflowError, Unavailable
from bot.airflow.load import Priority
from bot.airflow.session import before_each_write
from bot.kernel import clock
from bot.kernel.actions import action as payloads
from bot.kernel.actions import store as requests
from bot.kernel.actions import views
from bot.kernel.actions.action import Action, RequestContext
from bot.kernel.actions.model import Outcome, Request
from bot.kernel.database import audit, runs
from bot.kernel.engine import Engine
from bot.kernel.environment import Deadline
from bot.kernel.jobs.runner import JobKind
from bot.kernel.jobs.store import Job
from bot.kernel.model.runs import UNSTARTED
from bot.kernel.policy import Person
from bot.kernel.secrets.redaction import redact

log = structlog.get_logger()

# The right was checked when the request was made. After this long it is checked again.
RECHECK_SECONDS = 60


def abandon(engine: Engine, db: Connection, job: Job) -> None:
    """It leaves the action's own code out, which is what fails, and so cannot say what Airflow did."""
    request = requests.rows.one(db, job.pk)
    if request.outcome not in requests.OPEN:
        return
    if request.airflow not in engine.environments and not request.has_written:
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
    request, action = context.request, load(engine, context.request)
    structlog.contextvars.bind_contextvars(
        action=request.action, dag_id=request.dag_id, run_id=context.run_id or None
    )
    secrets = list(action.secrets(context))
    try:
        with before_each_write(cache(partial(_note_write, context))):
            outcome, reason = _attempt(action, context)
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


def _attempt(action: Action, context: RequestContext) -> tuple[Outcome, str]:
    """With the outcome comes the reason for it, or for a request that is done, what it changed."""
    request = context.request
    if request.outcome is Outcome.AWAITING_APPROVAL:
        return Outcome.EXPIRED, views.NOT_APPROVED
    if clock.now() >= request.expires_at:
        try:
            has_worked = context.is_repeat and action.took_effect(context)
        except Unavailable:
            return Outcome.UNKNOWN, ""
        return (Outcome.DONE, "") if has_worked else (Outcome.EXPIRED, views.GAVE_UP)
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
    """From the store, as any replica may carry the request out."""
    deadline = Deadline(seconds)
    while request.outcome is Outcome.PENDING and deadline.left:
        time.sleep(0.02)
        with engine.db.read() as db:
            request = requests.rows.one(db, request.id)
    return request.outcome


REQUEST = JobKind(requests.JOB, carry_out, Priority.HIGH, concurrency=8, abandon=abandon)
BACKGROUND_REQUEST = JobKind(
    requests.BACKGROUND_JOB, carry_out, Priority.HIGH, concurrency=4, abandon=abandon
)


def load(engine: Engine, request: Request) -> Action:
    """For a request that is still open. Where its secrets can no longer be read, it has masks instead."""
    return engine.actions[request.action].model_validate(payloads.opened(engine, request) or request.payload)
