"""Carries out recorded requests, and closes them."""

import time
from functools import cache, partial

import structlog
from sqlalchemy import Connection

from bot.airflow.errors import AirflowError, Unavailable
from bot.airflow.http.session import before_each_write
from bot.core import clock
from bot.core.model.requests import Outcome, Request
from bot.core.security.access import Person
from bot.core.security.redaction import redact
from bot.engine.requests import actions, payloads
from bot.engine.requests.action import Action, Job
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.environment import Deadline
from bot.slack.views import actions as words
from bot.store import audit, leases, requests, tables

log = structlog.get_logger()

# The right was checked when the request was made. After this long it is checked again.
RECHECK_SECONDS = 60


def carry_out(engine: Engine, pk: int) -> None:
    with engine.db.read() as db:
        job = Job.of(engine, db, requests.rows.one(db, pk))
    request, action = job.request, actions.load(engine, job.request)
    structlog.contextvars.bind_contextvars(
        action=request.action, dag_id=request.dag_id, run_id=job.run_id or None
    )
    secrets = list(action.secrets(job))
    try:
        with before_each_write(cache(partial(_note_write, job))):
            outcome, reason = _attempt(action, job)
    except Unavailable as error:
        reason = redact(str(error), secrets)
        with engine.adding_work() as db:
            action.delayed(db, job, reason)
        raise Unavailable(reason) from None
    except AirflowError as error:
        outcome, reason = Outcome.FAILED, redact(str(error), secrets)
    with engine.adding_work() as db:
        close(engine, db, request, outcome, reason)
        leases.put_back(db, tables.requests, pk)
    log.info("request over", outcome=outcome)


def _note_write(job: Job) -> None:
    with job.engine.db.write() as db:
        requests.set_written(db, job.request.id)


def _attempt(action: Action, job: Job) -> tuple[Outcome, str]:
    """With the outcome comes the reason for it, or for a request that is done, what it changed."""
    request = job.request
    if request.outcome is Outcome.AWAITING_APPROVAL:
        return Outcome.EXPIRED, words.NOT_APPROVED
    if clock.now() >= request.expires_at:
        try:
            has_worked = job.is_repeat and action.took_effect(job)
        except Unavailable:
            return Outcome.UNKNOWN, ""
        return (Outcome.DONE, "") if has_worked else (Outcome.EXPIRED, words.GAVE_UP)
    if clock.since(request.created_at) > RECHECK_SECONDS and not is_still_allowed(action, job):
        return (Outcome.DONE, "") if action.took_effect(job) else (Outcome.FAILED, words.RIGHT_LOST)
    if payloads.opened(job.engine, request) is None:
        return (Outcome.DONE, "") if action.took_effect(job) else (Outcome.FAILED, words.SECRETS_LOST)
    try:
        return Outcome.DONE, action.perform(job) or ""
    except AirflowError as error:
        # Airflow may refuse the repeat of a write that it has taken, and whose answer was lost.
        if isinstance(error, Unavailable) or not (job.request.has_written and action.took_effect(job)):
            raise
        return Outcome.DONE, ""


def is_still_allowed(action: Action, job: Job) -> bool:
    engine, request = job.engine, job.request
    person, dag = engine.directory.person(request.user_id, certain=True), engine.dag(request.dag)
    is_own = action.is_own(person.id, job.stored_run)
    return engine.settings.policy.decide(person, action.right, dag, request.channel or None, is_own).allowed


def close(engine: Engine, db: Connection, request: Request, outcome: Outcome, reason: str = "") -> None:
    """Does nothing if the request has moved on since it was read."""
    if requests.rows.one(db, request.id).outcome is not request.outcome:
        return
    job, action = Job.of(engine, db, request), actions.load(engine, request)
    requests.close(db, request, outcome)
    person, detail = Person(request.user_id, request.user_name), reason or action.audit_detail()
    audit.record(db, person, request.channel, request.action, outcome, request.dag, job.run_id, detail)
    action.closed(db, job, outcome, reason)


def wait_for_outcome(engine: Engine, request: Request, seconds: float) -> Outcome:
    """From the store, as any replica may carry the request out."""
    deadline = Deadline(seconds)
    while request.outcome is Outcome.PENDING and deadline.left:
        time.sleep(0.02)
        with engine.db.read() as db:
            request = requests.rows.one(db, request.id)
    return request.outcome
