"""Draws a run's graph into a thread. A picture is an extra: nothing else waits for it."""

from collections.abc import Collection

import structlog
from sqlalchemy import Connection

from bot.airflow.budget import Priority, priority
from bot.airflow.errors import Forbidden, NotFound
from bot.core import clock
from bot.core.model.messages import Kind, MessageData, Outgoing
from bot.core.model.runs import State
from bot.engine.delivery import routes
from bot.engine.runtime.engine import Engine
from bot.slack.gateway import SlackRefused
from bot.slack.views import notes, picture
from bot.slack.views.run_parts import dag_name, status
from bot.store import endings, messages, runs

log = structlog.get_logger()
# Later than this, nobody is waiting for it any more.
WORTH_SECONDS = 600
_NOT_A_MEMBER = {"not_in_channel", "channel_not_found"}


def pick(engine: Engine, db: Connection, _in_hand: Collection[int]) -> list[int]:
    """One that nobody asked for waits until the causes of failures have been read."""
    waiting = messages.due(db, pictures=True)
    spare = {name for name in engine.environments if waiting and not endings.to_diagnose(db, name, 1, True)}
    return [due.id for due in waiting if due.airflow in (engine.environments if due.is_urgent else spare)]


def send(engine: Engine, pk: int) -> None:
    with engine.db.read() as db:
        message = messages.rows.one(db, pk)
        run = runs.rows.one(db, message.run_pk)
    is_asked = message.data.asked
    env, problem, is_sent = engine.environment(run.airflow), "", False
    try:
        route = routes.route(engine, message)
        if route.is_shared and is_asked and routes.divert(engine, message, route.channel):
            return
        is_wanted = clock.since(message.created_at) < WORTH_SECONDS and (
            is_asked or run.state is State.FAILED
        )
        if is_wanted and not route.is_shared:
            with priority(Priority.PERSON if is_asked else Priority.MESSAGE):
                graph, tasks = env.api.graph(run.dag_id), env.api.tasks([run.ref])[run.ref]
            title = f"{run.dag_id}: {status(run).word.lower()}"
            _upload(engine, message, route, title, picture.draw(title, graph, tasks))
            is_sent = True
    except (NotFound, Forbidden) as error:
        problem = str(error)
    except SlackRefused as error:
        # The bot may post in any public channel, but may upload only where it is a member.
        if is_asked and error.code in _NOT_A_MEMBER and routes.divert(engine, message, message.channel):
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
        where = notes.picture_in_dm(asked_in.is_shared)
    with engine.adding_work() as db:
        if where:
            messages.add_note(db, messages.rows.one(db, message.parent_pk), f"picture-in-dm:{pk}", where)
        if problem and is_asked:
            markup = notes.no_picture(
                message.user_id or "", dag_name(run.dag_id, engine.env_label(run.airflow))
            )
            messages.add(
                db,
                f"no-picture:{pk}",
                Kind.NOTE,
                run.airflow,
                message.channel,
                user_id=message.user_id,
                parent_pk=message.parent_pk,
                data=MessageData(markup=markup, detail=problem),
            )
        # Slack names no message for an upload, so there is nothing to edit later.
        messages.give_up(db, message)


def _upload(engine: Engine, message: Outgoing, route: routes.Route, title: str, content: bytes) -> None:
    name = f"graph-{message.id}-{int(message.created_at.timestamp())}.png"
    if message.sending_since and engine.slack.find(
        route.channel, route.thread_ts, name, message.sending_since
    ):
        return
    with engine.db.write() as db:
        messages.begin_sending(db, message)
    engine.slack.upload(route.channel, route.thread_ts, name, title, content)
