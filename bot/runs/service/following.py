"""Notify me and Show graph: what a person asks of the bot alone, with no change in Airflow."""

from sqlalchemy import Connection

from bot.kernel import access
from bot.kernel.access import Actor
from bot.kernel.database import runs
from bot.kernel.engine import Engine
from bot.kernel.errors import Refusal
from bot.kernel.jobs.runner import JobKind
from bot.kernel.jobs.store import Job
from bot.kernel.model.dags import DagRef
from bot.kernel.model.runs import ACTIVE
from bot.kernel.model.tracking import TrackedRun
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox.model import CARD_MESSAGE, Outgoing
from bot.kernel.policy import Right
from bot.runs.service.clicks import Click
from bot.runs.service.reconcile import add_notice
from bot.runs.store import endings, followers, progress
from bot.runs.views.card import following
from bot.runs.views.parts import status

MAX_FOLLOWERS = 50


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
            outbox.add_note(db, card, f"following:{card.id}:{person.id}", following(person.name))
        click.actor.record(db, "notify me", "done", run.dag, run.run_id)
        return card


def follow(db: Connection, actor: Actor, run: TrackedRun, here: bool = False) -> Outgoing:
    """Joins the card that the person has or is looking at, or gives them one: in their DM, or `here`."""
    person_id, cards = actor.person.id, outbox.cards(db, run.id)
    for card in cards:
        if person_id in (card.user_id, *card.data.followers):
            return card
    for card in cards:
        if card.channel == actor.channel and len(card.data.followers) < MAX_FOLLOWERS:
            outbox.add_follower(db, card, person_id)
            return card
    runs.set_followed(db, run.id)
    progress.read_now(db, run)
    key = f"card:{run.id}:{person_id}:{run.created_at.timestamp()}"
    channel = actor.channel if here and actor.channel else person_id
    return outbox.add(db, key, CARD_MESSAGE, run.airflow, channel, user_id=person_id, run_pk=run.id)


def follow_next_run(engine: Engine, actor: Actor, ref: DagRef) -> None:
    env = engine.environment(ref.airflow)
    access.require(engine, actor, Right.VIEW, engine.dag(ref), "notify me")
    since = env.ask(env.api.now).wait()
    with engine.adding_work() as db:
        followers.add(db, ref, actor.person.id, actor.channel, since)
        actor.record(db, "notify me", "done", ref)


def attach_follower(engine: Engine, job: Job) -> None:
    """Gives the follower a card, if the run that they wait for has appeared."""
    with engine.db.read() as db:
        follower = followers.rows.get(db, job.pk)
        if not (follower and (seen := followers.next_run(db, follower))):
            return
    actor = Actor(engine.directory.person(follower.user_id, certain=True), follower.channel)
    dag = engine.environment(job.airflow).catalog.get(follower.dag_id)
    may_view = access.may(engine, actor, Right.VIEW, dag)
    with engine.adding_work() as db:
        followers.rows.delete(db, [follower.id])
        if not may_view:
            return
        run = runs.rows.one(db, seen.id)
        card = follow(db, access.in_dm_if_viewer(engine, actor, dag), run)
        # A short run is first seen when it is over.
        if run.ended_at and (ending := endings.numbered(db, run.id, run.endings)):
            add_notice(db, card, ending)
            endings.diagnose_soon(db, ending.id)


ATTACH_FOLLOWER = JobKind(followers.ATTACH_JOB, attach_follower)
