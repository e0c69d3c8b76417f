"""Closes a request, and tells its person what came of it."""

from sqlalchemy import Connection

from bot.core import clock
from bot.core.model.messages import Kind
from bot.core.model.runs import ACTIVE, UNSTARTED, State
from bot.core.model.tracking import Action, Outcome, Request
from bot.core.security.access import Person
from bot.engine.runs.endings import record_ending
from bot.engine.runtime.engine import Engine
from bot.slack.views import notes
from bot.store import audit, messages, requests, runs


def close(engine: Engine, db: Connection, request: Request, outcome: Outcome, reason: str = "") -> None:
    """Does nothing if the request has moved on since it was read."""
    if requests.rows.one(db, request.id).outcome is not request.outcome:
        return
    # The payload may hold secrets. Only a note that never reached Airflow stays, for the next try.
    note = request.payload.get("note")
    kept = {"note": note} if note and outcome is not Outcome.DONE else {}
    over: dict[str, object] = {"payload": kept, "due_at": None, "leased_by": None, "lease_until": None}
    requests.rows.update(db, request.id, outcome=outcome, decided_by=request.decided_by, **over)
    run = runs.rows.get(db, request.run_pk)
    person = Person(request.user_id, request.user_name)
    detail = reason or (", ".join(request.terms) if request.action is Action.ANSWER else "")
    audit.record(
        db, person, request.channel, request.action, outcome, request.dag, run.run_id if run else "", detail
    )
    messages.touch(db, messages.showing([Kind.APPROVAL], request.id))
    env_label = engine.env_label(request.airflow)
    if request.action is Action.TRIGGER:
        if run and run.state in UNSTARTED and outcome is not Outcome.DONE:
            runs.rows.update(db, run.id, problem=reason)
            record_ending(db, run, State.NOT_STARTED, clock.now())
    elif outcome is not Outcome.DONE:
        if run and request.action is Action.CANCEL and run.state in ACTIVE:
            runs.rows.update(db, run.id, cancelled_by=None)
        tell(db, request, "failed", notes.not_done(request, env_label), reason)
    elif request.thread_pk and request.action is not Action.ANSWER:
        tell(db, request, "done", notes.done(request, env_label))


def tell(db: Connection, request: Request, what: str, markup: str, detail: str = "") -> None:
    """Once, in the request's thread, or else in the person's DM."""
    key, data = f"{what}:{request.id}", {"markup": markup, "detail": detail}
    if thread := messages.rows.get(db, request.thread_pk):
        messages.reply(db, key, Kind.NOTE, thread, user_id=request.user_id, data=data)
    else:
        messages.add(db, key, Kind.NOTE, request.airflow, request.user_id, user_id=request.user_id, data=data)
