"""Carries out recorded requests. Each step is safe to repeat after a crash or a lost answer."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import structlog

from bot.airflow.errors import AirflowError, Conflict, Forbidden, NotFound, Unavailable
from bot.core import clock
from bot.core.model.messages import Kind
from bot.core.model.runs import ACTIVE, Run, State
from bot.core.model.tracking import Action, Outcome, Request, TrackedRun
from bot.core.security.redaction import redact
from bot.core.security.secrets import secret_values
from bot.core.text import words
from bot.engine.requests import outcomes
from bot.engine.requests.record import EXPIRY_SECONDS
from bot.engine.runs import diagnose, outputs, reconcile
from bot.engine.runtime.engine import Engine, Environment
from bot.slack.views import notes
from bot.store import leases, messages, questions, requests, runs, tables

log = structlog.get_logger()
LONGEST_NOTE = 1000
_TRYING = f"I will keep trying for {words.duration(EXPIRY_SECONDS)}."
_EXPIRED = f"Airflow could not take it for {words.duration(EXPIRY_SECONDS)}, so I gave up. Try again."


class Job(NamedTuple):
    engine: Engine
    env: Environment
    request: Request
    stored_run: TrackedRun | None

    @property
    def run(self) -> TrackedRun:
        assert self.stored_run is not None
        return self.stored_run

    @property
    def is_repeat(self) -> bool:
        return self.request.attempts > 1

    @property
    def may_hold_secrets(self) -> bool:
        payload = self.request.payload
        return payload["conf"] != self.run.conf if "conf" in payload else bool(payload.get("params"))

    def without_secrets(self, error: AirflowError) -> str:
        """Airflow's refusals quote the values that it was sent."""
        payload = self.request.payload
        names = payload.get("secret_names") or (self.run.secret_names if self.stored_run else ())
        return redact(str(error), secret_values(payload.get("conf") or payload.get("params") or {}, names))

    def reread(self) -> Run:
        if (live := reconcile.reread(self.engine, self.env, self.run.ref)) is None:
            raise NotFound("This run was deleted in Airflow.")
        return live


def carry_out(engine: Engine, env: Environment, pk: int) -> None:
    with engine.db.read() as db:
        request = requests.rows.one(db, pk)
        job = Job(engine, env, request, runs.rows.get(db, request.run_pk))
    run_id = job.stored_run.run_id if job.stored_run else None
    structlog.contextvars.bind_contextvars(action=request.action, dag_id=request.dag_id, run_id=run_id)
    try:
        outcome, reason = _attempt(job)
    except Unavailable as error:
        _report_delay(job, error)
        raise Unavailable(job.without_secrets(error)) from None
    except AirflowError as error:
        outcome, reason = Outcome.FAILED, job.without_secrets(error)
    with engine.adding_work() as db:
        outcomes.close(engine, db, request, outcome, reason)
        leases.put_back(db, tables.requests, pk)
    log.info("request over", outcome=outcome)
    if job.may_hold_secrets:
        engine.db.forget_old_pages()


def _attempt(job: Job) -> tuple[Outcome, str]:
    request = job.request
    if request.outcome is Outcome.AWAITING_APPROVAL:
        return Outcome.EXPIRED, "Nobody approved it in time."
    if clock.now() < request.expires_at:
        _STEPS[request.action](job)
        return Outcome.DONE, ""
    # An earlier try may have made the run. If Airflow cannot say, the watcher finds it later.
    with suppress(Unavailable):
        if request.action is Action.TRIGGER and reconcile.reread(job.engine, job.env, job.run.ref):
            return Outcome.DONE, ""
    return Outcome.EXPIRED, _EXPIRED


def _report_delay(job: Job, error: Unavailable) -> None:
    request = job.request
    with job.engine.adding_work() as db:
        if request.action is Action.TRIGGER:
            runs.rows.update(
                db,
                job.run.id,
                problem=f"{job.without_secrets(error)} {_TRYING}",
            )
            messages.touch(db, messages.showing_run(job.run.id), urgent=False)
        elif job.is_repeat:
            outcomes.tell(
                db, request, "delayed", notes.delayed(request, job.engine.env_label(request.airflow))
            )


def _trigger(job: Job) -> None:
    engine, env, request, run, payload = job.engine, job.env, job.request, job.run, job.request.payload
    note = "\n".join(filter(None, [payload["signature"], payload["note"]]))[:LONGEST_NOTE]
    asked_at = clock.now()
    logical_date = run.logical_date if run.dated else None
    live = env.api.trigger(run.ref, payload["conf"], note, logical_date, payload["if_paused"] == "drain")
    env.learn_version()
    try:
        links = outputs.read_output_links(engine, env, run)
    except (Forbidden, NotFound):
        links = outputs.output_links(engine, run, {})
    with engine.db.write() as db:
        runs.rows.update(db, run.id, links=links)
    reconcile.observe(engine, env, [live], max(asked_at, run.changed_at))
    if payload["if_paused"] == "unpause":
        try:
            _set_paused(job, False)
        except (Forbidden, NotFound) as error:
            with engine.db.write() as db:
                markup = notes.not_done(request, engine.env_label(request.airflow), Action.UNPAUSE)
                outcomes.tell(db, request, "failed", markup, str(error))


def _retry(job: Job) -> None:
    live = job.reread()
    if reconcile.ending_mark(live) != job.request.payload["mark"]:
        if job.is_repeat:
            return
        raise Conflict("The run has changed since, so I left it as it is.")
    was_stopped = live.state is State.FAILED and (
        job.run.state is State.CANCELLED or diagnose.why_stopped(job.env, live)
    )
    job.env.api.retry(live.ref, also_skipped=bool(was_stopped))
    job.reread()


def _cancel(job: Job) -> None:
    live = job.reread()
    if live.state not in ACTIVE:
        if live.state is State.FAILED and job.run.cancelled_by:
            return
        raise Conflict("The run had already ended.")
    # Before Airflow hears of it, so that whoever sees the ending first reads it as cancelled.
    with job.engine.db.write() as db:
        runs.rows.update(db, job.run.id, cancelled_by=job.request.user_id)
    job.env.api.cancel(live.ref)
    job.reread()


def _set_paused(job: Job, paused: bool) -> None:
    job.env.catalog.remember(job.env.api.set_paused(job.request.dag_id, paused))


def _answer(job: Job) -> None:
    engine, api, payload = job.engine, job.env.api, job.request.payload
    with engine.db.read() as db:
        tracked = questions.rows.one(db, payload["question_pk"])
    asked, chosen = tracked.question, tuple(payload["chosen"])

    def record(**values: object) -> None:
        with engine.adding_work() as db:
            questions.rows.update(db, tracked.id, **values)
            messages.touch(db, messages.showing([Kind.QUESTION], tracked.id))

    # After a clear the same task asks again, and this answer was not for that question.
    if api.question(asked.run, asked.task).asked_at != asked.asked_at:
        raise Conflict("The task has asked anew since.")
    try:
        api.answer(asked.run, asked.task, chosen, payload["params"])
    except Forbidden:
        record(only_in_airflow=True)
        raise Forbidden(
            "Airflow does not take this answer from the bot's account. Answer it in Airflow."
        ) from None
    except Conflict:
        if not (job.is_repeat and api.question(asked.run, asked.task).chosen == chosen):
            raise Conflict("It had been answered already.") from None
    record(
        is_open=False, answered_by=job.request.user_id, question=asked.model_copy(update={"chosen": chosen})
    )


_STEPS: dict[Action, Callable[[Job], None]] = {
    Action.TRIGGER: _trigger,
    Action.RETRY: _retry,
    Action.CANCEL: _cancel,
    Action.PAUSE: lambda job: _set_paused(job, True),
    Action.UNPAUSE: lambda job: _set_paused(job, False),
    Action.ANSWER: _answer,
}
