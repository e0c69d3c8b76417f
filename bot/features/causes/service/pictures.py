"""Draws a run's graph and uploads it, after a failure or when someone asks."""

from datetime import datetime

import structlog
from sqlalchemy import Connection, exists

from bot.airflow.errors import Forbidden, NotFound
from bot.airflow.load import Priority, priority
from bot.features.causes import views
from bot.features.causes.rules.graph import MAX_NODES, explains_failure
from bot.kernel import access, clock
from bot.kernel.access import hides_details, reader_in
from bot.kernel.database import runs, tables
from bot.kernel.database.records import Condition
from bot.kernel.engine import Engine
from bot.kernel.jobs import leases
from bot.kernel.jobs import store as jobs
from bot.kernel.model.runs import State
from bot.kernel.model.tracking import TrackedRun
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox.model import NOTE_MESSAGE, MessageData, Outgoing
from bot.kernel.outbox.send import NOT_A_MEMBER, divert, find_route, upload_once
from bot.kernel.policy import Right
from bot.runs.service.actions import DOUBLE_CLICK_SECONDS, Click
from bot.runs.store import FAILURE_JOB, PICTURE_MESSAGE
from bot.runs.views.parts import status
from bot.slack.gateway import SlackRefused
from bot.slack.text import dag_name

log = structlog.get_logger()
# Later than this, nobody is waiting for it any more.
WORTH_SECONDS = 600


class PictureData(MessageData):
    # Someone asked for the picture.
    asked: bool = False


def awaits_causes() -> Condition:
    """A picture that nobody asked for waits while the causes of failures are still to be read."""
    is_owed = (jobs.c.kind == FAILURE_JOB) & (jobs.c.airflow == outbox.c.airflow) & leases.is_due(tables.jobs)
    return (outbox.c.kind == PICTURE_MESSAGE) & ~outbox.c.is_urgent & exists().where(is_owed)


def send(engine: Engine, message: Outgoing) -> None:
    with engine.db.read() as db:
        run = runs.rows.one(db, message.run_pk)
    is_asked = PictureData.of(message).asked
    env, problem, is_sent = engine.environment(run.airflow), "", False
    try:
        route = find_route(engine, message)
        reader = reader_in(engine, route.channel, message.user_id, route.is_shared)
        is_hidden = hides_details(engine, reader, run.dag, run.owner_id)
        if is_hidden and is_asked:
            if reader.actor:
                _refuse(engine, message, run)
            else:
                divert(engine, message, route.channel)
            return
        is_wanted = clock.since(message.created_at) < WORTH_SECONDS and (
            is_asked or run.state is State.FAILED
        )
        if is_wanted and not is_hidden:
            with priority(Priority.PERSON if is_asked else Priority.LOW):
                tasks = env.api.tasks([run.ref])[run.ref]
                # A small graph is drawn task by task, so its groups do not matter.
                graph = env.api.graph(run.dag_id, with_groups=len(tasks) > MAX_NODES)
            if is_asked or explains_failure(graph, tasks):
                title = f"{run.dag_id}: {status(run).word.lower()}"
                name = f"graph-{message.id}-{int(message.created_at.timestamp())}.png"
                upload_once(engine, message, route, name, title, views.draw(title, graph, tasks))
                is_sent = True
    except (NotFound, Forbidden) as error:
        problem = str(error)
    except SlackRefused as error:
        if is_asked and error.code in NOT_A_MEMBER and divert(engine, message, message.channel):
            return
        problem = f"Slack refused the upload ({error.code})."
    if problem:
        log.warning("no picture", cause=problem, run_id=run.run_id)
    where = ""
    if (
        is_sent
        and message.diverted_from
        and (asked_in := engine.directory.channel(message.diverted_from)).can_post
    ):
        where = views.picture_in_dm(asked_in.is_shared, engine.settings.is_sensitive(run.dag_id))
    with engine.adding_work() as db:
        if where:
            outbox.add_note(db, outbox.rows.one(db, message.parent_pk), f"picture-in-dm:{message.id}", where)
        if problem and is_asked:
            markup = views.no_picture(
                message.user_id or "", dag_name(run.dag_id, engine.env_label(run.airflow))
            )
            outbox.add(
                db,
                f"no-picture:{message.id}",
                NOTE_MESSAGE,
                run.airflow,
                message.channel,
                user_id=message.user_id,
                parent_pk=message.parent_pk,
                data=MessageData(markup=markup, detail=problem),
            )
        # Slack names no message for an upload, so there is nothing to edit later.
        outbox.give_up(db, message)


def _refuse(engine: Engine, message: Outgoing, run: TrackedRun) -> None:
    person, key = message.user_id or "", f"no-picture:{message.id}"
    markup = views.picture_needs_logs(person, dag_name(run.dag_id, engine.env_label(run.airflow)))
    with engine.adding_work() as db:
        outbox.add(
            db, key, NOTE_MESSAGE, run.airflow, person, user_id=person, data=MessageData(markup=markup)
        )
        outbox.give_up(db, message)


def ask_for_graph(engine: Engine, click: Click) -> bool:
    """Returns whether it goes to the person's DM, for want of a thread that they can see and post in."""
    run, person = click.run(engine, Right.VIEW, "show graph"), click.actor.person.id
    key, asked = f"picture:{person}:{clock.now().timestamp()}", PictureData(asked=True)
    channel = access.in_dm_if_viewer(engine, click.actor, engine.dag(run.dag)).channel
    with engine.adding_work() as db:
        thread = outbox.posted_as(db, channel, click.message_ts)
        if _asked_since(db, run.id, person, clock.after(-DOUBLE_CLICK_SECONDS)):
            return thread is None
        if thread:
            outbox.add_note(db, thread, f"asked-{key}", views.graph_asked(click.actor.person.name))
            outbox.reply(db, key, PICTURE_MESSAGE, thread, user_id=person, run_pk=run.id, data=asked)
        else:
            outbox.add(
                db, key, PICTURE_MESSAGE, run.airflow, person, user_id=person, run_pk=run.id, data=asked
            )
    return thread is None


def _asked_since(db: Connection, run_pk: int, user_id: str, since: datetime) -> bool:
    c = outbox.c
    theirs = (c.run_pk == run_pk, c.kind == PICTURE_MESSAGE, c.user_id == user_id, c.created_at >= since)
    return any(PictureData.of(one).asked for one in outbox.rows.where(db, *theirs))
