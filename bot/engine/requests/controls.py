"""What the buttons of a run or a DAG ask for. Each is safe against a double click and a stale card."""

from typing import NamedTuple

from sqlalchemy import Connection

from bot.core import clock
from bot.core.errors import Refusal
from bot.core.model.dags import Dag, DagRef
from bot.core.model.messages import Kind, Outgoing
from bot.core.model.runs import ACTIVE
from bot.core.model.tracking import Action, Outcome, Request, TrackedRun
from bot.core.security.access import Right
from bot.engine.alerts import incidents
from bot.engine.requests import record
from bot.engine.runs import outputs
from bot.engine.runs.display import shown
from bot.engine.runtime import access
from bot.engine.runtime.access import Actor
from bot.engine.runtime.engine import Engine
from bot.slack.views import notes
from bot.slack.views.run_parts import STATES, can_retry
from bot.store import messages, requests, runs

DOUBLE_CLICK_SECONDS = 10
MOST_FOLLOWERS = 50


class Click(NamedTuple):
    actor: Actor
    run_pk: int
    # How many endings the run had when the button was drawn.
    endings: int
    # The `ts` of the message that holds the button, if others can see that.
    message_ts: str | None


def clicked_run(engine: Engine, click: Click, right: Right, action: str) -> tuple[TrackedRun, Dag]:
    with engine.db.read() as db:
        run = runs.rows.get(db, click.run_pk)
    if run is None:
        raise Refusal("That run is too old for the bot to remember. Look it up in Airflow.")
    return run, access.require_for_run(engine, click.actor, right, run, action)


def _thread(db: Connection, click: Click) -> Outgoing | None:
    """The message under which the click is recorded: the one that was clicked, else a card that they see."""
    if clicked := messages.posted_as(db, click.actor.channel, click.message_ts):
        return messages.rows.one(db, clicked.thread_pk)
    cards, actor = messages.cards(db, click.run_pk), click.actor
    return next(
        (one for one in cards if one.channel == actor.channel or one.user_id == actor.person.id), None
    )


def _stale(run: TrackedRun, verb: str) -> Refusal:
    return Refusal(
        f"I did not {verb} this run, as it has changed since that button was drawn. "
        f"It is now: {STATES[run.state][1].lower()}."
    )


def retry(engine: Engine, click: Click) -> Request | None:
    """None for the second of a double click."""
    run, dag = clicked_run(engine, click, Right.OPERATE, Action.RETRY)
    if engine.settings.policy.needs_second_person(dag):
        env = engine.environment(run.airflow)
        env.in_time(lambda: outputs.describe(engine, env, run))
    with engine.adding_work() as db:
        run, key = runs.rows.one(db, run.id), f"retry:{run.id}:{click.endings}"
        if _is_repeat(db, key, click.actor):
            return None
        if run.endings != click.endings or not can_retry(shown(engine, db, run)):
            raise _stale(run, "retry")
        thread = _thread(db, click)
        card = _follow(db, click, run)
        thread = thread or card
        request = record.record_request(
            engine, db, click.actor, Action.RETRY, key, dag, {"mark": run.ending_mark}, run, thread.id
        )
        if request.outcome is Outcome.AWAITING_APPROVAL:
            values = {"user_id": request.user_id, "run_pk": run.id, "subject_pk": request.id}
            messages.reply(db, f"approval:{request.id}", Kind.APPROVAL, thread, **values)
        return request


def cancel(engine: Engine, click: Click) -> None:
    run, dag = clicked_run(engine, click, Right.OPERATE, Action.CANCEL)
    with engine.adding_work() as db:
        run, key = runs.rows.one(db, run.id), f"cancel:{run.id}:{click.endings}"
        if _is_repeat(db, key, click.actor):
            return
        if run.endings != click.endings or run.state not in ACTIVE:
            raise _stale(run, "cancel")
        thread = _thread(db, click)
        record.record_request(
            engine, db, click.actor, Action.CANCEL, key, dag, {}, run, thread.id if thread else None
        )


def _is_repeat(db: Connection, key: str, actor: Actor) -> bool:
    if (other := requests.standing_with_key(db, key)) is None:
        return False
    if other.user_id == actor.person.id and clock.since(other.created_at) < DOUBLE_CLICK_SECONDS:
        return True
    state = (
        "is waiting for approval" if other.outcome is Outcome.AWAITING_APPROVAL else "was asked for already"
    )
    raise Refusal(f"This {other.action} {state}, so I did nothing more.")


def notify(engine: Engine, click: Click) -> Outgoing:
    """Returns the card under which the person will be pinged."""
    run, dag = clicked_run(engine, click, Right.VIEW, "notify me")
    person = click.actor.person
    with engine.adding_work() as db:
        run = runs.rows.one(db, run.id)
        if run.state not in ACTIVE:
            raise Refusal(f"This run is over already: {STATES[run.state][1].lower()}.")
        card = _follow(db, click, run)
        if card.user_id != person.id:
            incidents.add_note(db, card, f"following:{card.id}:{person.id}", notes.following(person.id))
        click.actor.record(db, "notify me", "done", dag.ref, run.run_id)
        return card


def _follow(db: Connection, click: Click, run: TrackedRun) -> Outgoing:
    """Joins the card that the person has or is looking at, or gives them one in their DM."""
    person_id, cards = click.actor.person.id, messages.cards(db, run.id)
    for card in cards:
        if person_id in (card.user_id, *card.data.get("followers", ())):
            return card
    for card in cards:
        followers = card.data.get("followers", [])
        if card.channel == click.actor.channel and len(followers) < MOST_FOLLOWERS:
            messages.rows.update(db, card.id, data=card.data | {"followers": [*followers, person_id]})
            return card
    runs.rows.update(db, run.id, followed=True, refresh_at=clock.now())
    key = f"card:{run.id}:{person_id}:{run.created_at.timestamp()}"
    return messages.add(db, key, Kind.CARD, run.airflow, person_id, user_id=person_id, run_pk=run.id)


def ask_for_graph(engine: Engine, click: Click) -> bool:
    """Returns whether it goes to the person's DM, for want of a thread that they can see."""
    run, _ = clicked_run(engine, click, Right.VIEW, "show graph")
    person_id = click.actor.person.id
    key, values = (
        f"picture:{person_id}:{clock.now().timestamp()}",
        {"user_id": person_id, "run_pk": run.id, "data": {"asked": True}},
    )
    with engine.adding_work() as db:
        thread = messages.posted_as(db, click.actor.channel, click.message_ts)
        if messages.picture_asked_since(db, run.id, person_id, clock.after(-DOUBLE_CLICK_SECONDS)):
            return thread is None
        if thread:
            incidents.add_note(db, thread, f"asked-{key}", notes.graph_asked(person_id))
            messages.reply(db, key, Kind.PICTURE, thread, **values)
        else:
            messages.add(db, key, Kind.PICTURE, run.airflow, person_id, **values)
    return thread is None


def set_paused(engine: Engine, actor: Actor, ref: DagRef, paused: bool) -> Request:
    action, dag = Action.PAUSE if paused else Action.UNPAUSE, engine.dag(ref)
    access.require(engine, actor, Right.OPERATE, dag, action)
    key = f"pause:{ref.airflow}/{ref.dag_id}"
    with engine.adding_work() as db:
        last = requests.latest_with_key(db, key)
        if last and last.outcome is Outcome.PENDING:
            if last.action is action:
                return last
            raise Refusal(
                f"The last request to {last.action} this DAG is still under way. Try again shortly."
            )
        return record.record_request(engine, db, actor, action, key, dag, {})
