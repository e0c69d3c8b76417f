"""Carries a run's result from Airflow into its card's thread. It is never stored, and never edited."""

import structlog

from bot.airflow.errors import Forbidden, NotFound, ServerError, Unavailable
from bot.airflow.load import Priority, priority
from bot.core.model.conversations import is_direct
from bot.core.model.deliverables import Deliverable, Obstacle, Source
from bot.core.model.messages import Outgoing
from bot.core.model.runs import State
from bot.core.model.tracking import TrackedRun
from bot.core.runs.deliverables import deliverable_of
from bot.core.runs.readings import ending_mark
from bot.core.security.access import Right
from bot.engine.dags.lookup import known_or_bare
from bot.engine.delivery import routes, uploads
from bot.engine.delivery.routes import Route
from bot.engine.delivery.send import Sender
from bot.engine.runs.display import shown
from bot.engine.runs.outputs import secrets_of
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.privacy import Reader, hides_details, reader_in
from bot.slack.gateway import SlackRefused
from bot.slack.views import notes
from bot.slack.views.blocks import Message
from bot.slack.views.runs import deliverables as views
from bot.store import endings, messages, runs

log = structlog.get_logger()
# About ten minutes of an outage. An HTTP 500 is more likely about the value itself.
MOST_ATTEMPTS, MOST_SERVER_ERRORS = 35, 4


def send(engine: Engine, sender: Sender, message: Outgoing) -> None:
    try:
        route = routes.route(engine, message)
    except SlackRefused as error:
        sender.refused(message, message.channel, error)
        return
    with engine.db.read() as db:
        run = runs.rows.one(db, message.run_pk)
    reader = reader_in(engine, route.channel, message.user_id, route.is_shared)
    is_hidden = hides_details(engine, reader, run.dag, run.owner_id)
    if is_hidden and not (message.ts or is_direct(route.channel)):
        routes.divert(engine, message, route.channel)
        return
    message = message.model_copy(update={"channel": route.channel})
    if message.ts or is_hidden or not (content := _content(engine, message, route, reader)):
        with engine.db.write() as db:
            messages.give_up(db, message)
        return
    if (away := message.diverted_from) and not is_direct(away):
        channel = engine.directory.channel(away)
        if channel.can_post and channel.is_shared:
            content = views.kept_from_shared_channel(content, away)
        elif engine.settings.is_sensitive(run.dag_id):
            content = notes.result_of_sensitive_dag(content, away)
        else:
            content = notes.diverted(content, away)
    sender.post(message, route, content)


def _content(engine: Engine, message: Outgoing, route: Route, reader: Reader) -> Message | None:
    source = message.data.source
    assert source is not None
    with engine.db.read() as db:
        run, ending = runs.rows.one(db, message.run_pk), endings.rows.one(db, message.subject_pk)
        display, card = shown(engine, db, run, reader, ending), messages.rows.one(db, message.parent_pk)
    people = [message.user_id, *(() if is_direct(route.channel) else card.data.followers)]
    if run.endings != ending.number or not any(_may_view(engine, one, run, route.channel) for one in people):
        return None
    try:
        found = _read(engine, run, source)
    except Unavailable as error:
        if message.attempts < (MOST_SERVER_ERRORS if isinstance(error, ServerError) else MOST_ATTEMPTS):
            raise
        log.warning("a result could not be read", cause=str(error), run_id=run.run_id)
        found = Obstacle.UNREADABLE
    if found is None:
        return None
    ui = engine.environment(run.airflow).ui
    origin = views.Origin(display, source, ui and ui.run(run.ref))
    if isinstance(found, Obstacle):
        return views.obstacle_message(origin, found, engine.settings.env.dagbot_contact)
    file = views.file_of(found)
    return views.deliverable_message(
        origin, found, _attach(engine, message, route, run, file) if file else ""
    )


def _may_view(engine: Engine, user_id: str | None, run: TrackedRun, channel: str) -> bool:
    """A DM serves for whichever channel the person asked in."""
    if not user_id:
        return False
    policy, dag = engine.settings.policy, known_or_bare(engine, run.dag)
    person = engine.directory.person(user_id, certain=True)
    places = {channel, *(one for rule in policy.rules if is_direct(channel) for one in rule.channels)}
    return any(policy.decide(person, Right.VIEW, dag, place).allowed for place in places)


@priority(Priority.NORMAL)
def _read(engine: Engine, run: TrackedRun, source: Source) -> Deliverable | Obstacle | None:
    """None once the run was cleared or deleted, as its XComs then tell of something else."""
    env = engine.environment(run.airflow)
    try:
        secrets = secrets_of(env, run, env.api.run(run.ref))
        read = env.api.run_outputs.read(run.ref, source, secrets)
        live = env.api.run(run.ref)
    except NotFound:
        return None
    except Forbidden:
        return Obstacle.UNREADABLE
    if live.state is not State.SUCCESS or ending_mark(live) != run.ending_mark:
        return None
    try:
        return read if isinstance(read, Obstacle) else deliverable_of(read, secrets)
    except RecursionError:
        return Obstacle.UNREADABLE


def _attach(engine: Engine, message: Outgoing, route: Route, run: TrackedRun, file: views.File) -> str:
    """Goes before the message, so that the message can say what became of it."""
    name = f"{run.dag_id[:100]}-result-{message.id}.{file.extension}"

    def upload(to: Route) -> str:
        uploads.upload_once(engine, message, to, name, name, file.content)
        with engine.db.write() as db:
            messages.set_file_channel(db, message, to.channel)
        return to.channel

    went_to, owner = message.data.file_channel, message.user_id or ""
    try:
        if went_to != route.channel and not is_direct(went_to):
            try:
                went_to = upload(route)
            except SlackRefused as error:
                if error.code not in uploads.NOT_A_MEMBER or not _may_view(engine, owner, run, route.channel):
                    raise
                went_to = upload(Route(engine.directory.dm(owner), None, is_shared=False))
    except SlackRefused as error:
        log.warning("no file of a result", cause=str(error), run_id=run.run_id)
        return views.no_file(error.code)
    if went_to == route.channel:
        return views.file_is_here()
    return views.file_went_by_dm(engine.directory.person(owner).name)
