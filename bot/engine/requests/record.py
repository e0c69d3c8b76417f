"""Records what a person asks of Airflow, before Airflow hears of it."""

from collections.abc import Collection
from datetime import UTC, datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection

from bot.core import clock
from bot.core.forms.options import IfPaused
from bot.core.model.dags import Dag
from bot.core.model.messages import Kind
from bot.core.model.runs import State
from bot.core.model.tracking import Action, Outcome, Request, TrackedRun
from bot.core.security.access import Right
from bot.core.security.secrets import mask
from bot.engine.runtime import access
from bot.engine.runtime.access import Actor
from bot.engine.runtime.engine import Engine
from bot.store import messages, requests, runs

EXPIRY_SECONDS = 600
# Long enough for Airflow to take the run, so that the card's first post has its state and links.
CARD_DELAY_SECONDS = 1

_PAUSED_TERMS = {
    "unpause": "The DAG is unpaused too, which resumes its schedule.",
    "drain": "It runs although the DAG is paused, and so do the DAG's other waiting runs.",
}


class Submission(NamedTuple):
    view_id: str
    dag: Dag
    run_id: str
    conf: dict[str, Any]
    secret_names: Collection[str] = ()
    logical_date: datetime | None = None
    # The person's own words; who they are is added here.
    note: str = ""
    if_paused: IfPaused = "wait"


def signature(actor: Actor) -> str:
    person = actor.person
    return f"{person.real_name or person.name or person.id} ({person.id})"


def is_submitted(engine: Engine, view_id: str) -> bool:
    with engine.db.read() as db:
        return requests.latest_with_key(db, f"view:{view_id}") is not None


def submit(engine: Engine, actor: Actor, submission: Submission) -> None:
    """After this returns, there will be one run and one card, however often it is called for the view."""
    dag, key = submission.dag, f"view:{submission.view_id}"
    access.require(engine, actor, Right.TRIGGER, dag, Action.TRIGGER)
    if submission.if_paused != "wait":
        access.require(engine, actor, Right.OPERATE, dag, Action.UNPAUSE)
    limit = engine.settings.file.limits.triggers_per_minute
    with engine.adding_work() as db:
        if requests.latest_with_key(db, key):
            return
        if requests.count_triggers(db, actor.person.id, clock.after(-60)) < limit:
            _record_trigger(engine, db, actor, submission, key)
            return
    reason = f"You have started {limit} runs in a minute, which is the limit. Wait a little and submit again."
    raise access.refusal(engine, actor, Action.TRIGGER, reason, dag.ref)


def _record_trigger(engine: Engine, db: Connection, actor: Actor, submission: Submission, key: str) -> None:
    dag, logical_date = submission.dag, submission.logical_date
    run = runs.rows.add(
        db,
        airflow=dag.airflow,
        dag_id=dag.dag_id,
        run_id=submission.run_id,
        state=State.AWAITING_APPROVAL if engine.settings.policy.needs_second_person(dag) else State.REQUESTED,
        logical_date=logical_date,
        dated=logical_date is not None,
        owner_id=actor.person.id,
        triggered_by=actor.person.name or actor.person.id,
        followed=True,
        conf=mask(submission.conf, submission.secret_names),
        secret_names=sorted(submission.secret_names),
        changed_at=clock.now(),
        created_at=clock.now(),
    )
    card = messages.add(
        db,
        f"card:{submission.view_id}",
        Kind.CARD,
        dag.airflow,
        actor.channel or actor.person.id,
        user_id=actor.person.id,
        run_pk=run.id,
        due_at=clock.after(CARD_DELAY_SECONDS if run.state is State.REQUESTED else 0),
    )
    payload = {
        "conf": submission.conf,
        "signature": f"Triggered from Slack by {signature(actor)}.",
        "note": submission.note,
        "if_paused": submission.if_paused,
    }
    terms = [
        logical_date and f"Logical date: {logical_date.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC",
        _PAUSED_TERMS.get(submission.if_paused),
        submission.note and f"Note: {submission.note}",
    ]
    record_request(
        engine, db, actor, Action.TRIGGER, key, dag, payload, run, card.id, [t for t in terms if t]
    )


def record_request(
    engine: Engine,
    db: Connection,
    actor: Actor,
    action: Action,
    key: str,
    dag: Dag,
    payload: dict[str, Any],
    run: TrackedRun | None = None,
    thread_pk: int | None = None,
    terms: Collection[str] = (),
) -> Request:
    needs_approval = action in (Action.TRIGGER, Action.RETRY) and engine.settings.policy.needs_second_person(
        dag
    )
    lifetime = engine.settings.file.limits.approval_minutes * 60 if needs_approval else EXPIRY_SECONDS
    expires_at = clock.after(lifetime)
    actor.record(
        db, action, "awaiting approval" if needs_approval else "requested", dag.ref, run.run_id if run else ""
    )
    return requests.rows.add(
        db,
        key=key,
        action=action,
        outcome=Outcome.AWAITING_APPROVAL if needs_approval else Outcome.PENDING,
        airflow=dag.airflow,
        dag_id=dag.dag_id,
        run_pk=run and run.id,
        user_id=actor.person.id,
        user_name=actor.person.name,
        channel=actor.channel or "",
        thread_pk=thread_pk,
        payload=payload,
        terms=list(terms),
        created_at=clock.now(),
        expires_at=expires_at,
        due_at=expires_at if needs_approval else clock.now(),
    )
