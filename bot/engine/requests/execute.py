"""Carries out recorded requests, and closes them."""

import time
from functools import cache, partial

import structlog
from sqlalchemy import Connection

from bot.airflow.errors import AirflowError, Unavailable
from bot.airflow.load import Priority
from bot.airflow.session import before_each_write
from bot.core import clock
from bot.core.model.requests import Outcome, Request
from bot.core.security.access import Person
from bot.core.security.redaction import redact
from bot.engine.requests import actions, payloads
from bot.engine.requests.abandon import abandon
from bot.engine.requests.action import Action, RequestContext
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.environment import Deadline
from bot.engine.runtime.jobs import JobKind
from bot.slack.views import actions as words
from bot.store import audit, requests
from bot.store.jobs import Job

log = structlog.get_logger()

# The right was checked when the request was made. After this long it is checked again.
RECHECK_SECONDS = 60


def carry_out(engine: Engine, job: Job) -> None:
    with engine.db.read() as db:
        context = RequestContext.of(engine, db, requests.rows.one(db, job.pk), is_repeat=job.attempts > 1)
    if context.request.outcome not in requests.OPEN:
        return
    request, action = context.request, actions.load(engine, context.request)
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
        return Outcome.EXPIRED, words.NOT_APPROVED
    if clock.now() >= request.expires_at:
        try:
            has_worked = context.is_repeat and action.took_effect(context)
        except Unavailable:
            return Outcome.UNKNOWN, ""
        return (Outcome.DONE, "") if has_worked else (Outcome.EXPIRED, words.GAVE_UP)
    if clock.since(request.created_at) > RECHECK_SECONDS and not is_still_allowed(action, context):
        return (Outcome.DONE, "") if action.took_effect(context) else (Outcome.FAILED, words.RIGHT_LOST)
    if payloads.opened(context.engine, request) is None:
        return (Outcome.DONE, "") if action.took_effect(context) else (Outcome.FAILED, words.SECRETS_LOST)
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
    context, action = RequestContext.of(engine, db, request), actions.load(engine, request)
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
