"""Notify me and Show graph: what a person asks of the bot alone, with no change in Airflow."""

from sqlalchemy import Connection

from bot.core import clock
from bot.core.errors import Refusal
from bot.core.model.messages import Kind, MessageData, Outgoing
from bot.core.model.runs import ACTIVE
from bot.core.model.tracking import TrackedRun
from bot.core.security.access import Right
from bot.engine.requests.clicks import DOUBLE_CLICK_SECONDS, Click
from bot.engine.runtime import access
from bot.engine.runtime.access import Actor
from bot.engine.runtime.engine import Engine
from bot.slack.views import notes
from bot.slack.views.runs.run_parts import status
from bot.store import messages, runs

MOST_FOLLOWERS = 50


def notify(engine: Engine, click: Click) -> Outgoing:
    """Returns the card under which the person will be pinged."""
    run, person = click.run(engine, Right.VIEW, "notify me"), click.actor.person
    follower = access.in_dm_if_viewer(engine, click.actor, engine.dag(run.dag))
    with engine.adding_work() as db:
        run = runs.rows.one(db, run.id)
        if run.state not in ACTIVE:
            raise Refusal(f"This run is over already: {status(run).word.lower()}.")
        card = follow(db, follower, run)
        if card.user_id != person.id:
            messages.add_note(db, card, f"following:{card.id}:{person.id}", notes.following(person.name))
        click.actor.record(db, "notify me", "done", run.dag, run.run_id)
        return card


def follow(db: Connection, actor: Actor, run: TrackedRun, here: bool = False) -> Outgoing:
    """Joins the card that the person has or is looking at, or gives them one: in their DM, or `here`."""
    person_id, cards = actor.person.id, messages.cards(db, run.id)
    for card in cards:
        if person_id in (card.user_id, *card.data.followers):
            return card
    for card in cards:
        if card.channel == actor.channel and len(card.data.followers) < MOST_FOLLOWERS:
            messages.add_follower(db, card, person_id)
            return card
    runs.set_followed(db, run.id)
    key = f"card:{run.id}:{person_id}:{run.created_at.timestamp()}"
    channel = actor.channel if here and actor.channel else person_id
    return messages.add(db, key, Kind.CARD, run.airflow, channel, user_id=person_id, run_pk=run.id)


def ask_for_graph(engine: Engine, click: Click) -> bool:
    """Returns whether it goes to the person's DM, for want of a thread that they can see and post in."""
    run, person = click.run(engine, Right.VIEW, "show graph"), click.actor.person.id
    key, asked = f"picture:{person}:{clock.now().timestamp()}", MessageData(asked=True)
    channel = access.in_dm_if_viewer(engine, click.actor, engine.dag(run.dag)).channel
    with engine.adding_work() as db:
        thread = messages.posted_as(db, channel, click.message_ts)
        if messages.picture_asked_since(db, run.id, person, clock.after(-DOUBLE_CLICK_SECONDS)):
            return thread is None
        if thread:
            messages.add_note(db, thread, f"asked-{key}", notes.graph_asked(click.actor.person.name))
            messages.reply(db, key, Kind.PICTURE, thread, user_id=person, run_pk=run.id, data=asked)
        else:
            messages.add(
                db, key, Kind.PICTURE, run.airflow, person, user_id=person, run_pk=run.id, data=asked
            )
    return thread is None
