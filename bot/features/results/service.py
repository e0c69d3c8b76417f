"""Finds out which tasks of a run that succeeded have a result. The value is read when it is sent."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import structlog
from sqlalchemy import Connection, exists

from bot.airflow.errors import Forbidden, NotFound, ServerError, Unavailable
from bot.airflow.load import Priority, priority
from bot.features.results import views
from bot.features.results.rules import output_of
from bot.features.results.views import MAY_HAVE_MORE, too_many_sources
from bot.kernel.access import Reader, hides_details, reader_in
from bot.kernel.database import channels, runs, tables
from bot.kernel.database.records import Condition
from bot.kernel.engine import Engine
from bot.kernel.facts import Gap, Partial, known
from bot.kernel.jobs import store as jobs
from bot.kernel.jobs.runner import JobKind
from bot.kernel.jobs.store import Job
from bot.kernel.lookup import known_or_bare
from bot.kernel.model.runs import Result, State
from bot.kernel.model.tracking import Ending, TrackedRun, ending_token
from bot.kernel.model.xcoms import RETURNED_KEY, Obstacle, RunOutput, Source
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox import views as outbox_views
from bot.kernel.outbox.model import MessageData, Outgoing
from bot.kernel.outbox.send import NOT_A_MEMBER, Route, Sender, divert, find_route, upload_once
from bot.kernel.policy import Right
from bot.runs import store as run_store
from bot.runs.service.display import is_under_card, secrets_of, shown
from bot.runs.store import NOTICE_MESSAGE
from bot.slack.gateway import SlackRefused
from bot.slack.messages import Message
from bot.slack.text import is_direct

# Its subject is an ending. The value is stored with each message, so it keeps its old name.
RESULT_MESSAGE = "deliverable"

MAX_SOURCES = 5

log = structlog.get_logger()
# About ten minutes of an outage. An HTTP 500 is more likely about the value itself.
MAX_ATTEMPTS, MAX_SERVER_ERRORS = 35, 4
# One result at a time bounds their memory. It is always the same thread, as glibc keeps what a thread
# has freed for that thread.
_THREAD = ThreadPoolExecutor(1, "results")


class ResultData(MessageData):
    source: Source
    # The conversation that has been sent the result's file.
    file_channel: str = ""


def queue_search(db: Connection, ending: Ending) -> None:
    if (
        ending.state is State.SUCCESS
        and ending.result is not Result.NOTHING_RAN
        and outbox.cards(db, ending.run_pk)
    ):
        jobs.add(db, FIND_RESULTS.name, ending.airflow, ending.id)


def find_results(engine: Engine, job: Job) -> None:
    """Queues one message under each card for each task that has a result."""
    env = engine.environment(job.airflow)
    with engine.db.read() as db:
        ending = run_store.rows.one(db, job.pk)
        run = runs.rows.one(db, ending.run_pk)
        cards = [card for card in outbox.cards(db, run.id) if run_store.notice_of(db, card, ending.id)]
    if not cards:
        return
    sources: list[Source] = []
    may_have_more = False
    with suppress(NotFound):
        offered = env.api.run_outputs.offered(run.ref)
        sources, may_have_more = known(offered), isinstance(offered, Partial) and offered.gap is Gap.LIMIT
    named = engine.settings.result_task(run.dag_id)
    if named and all(source.task_id != named for source in sources):
        sources.insert(0, Source(named, RETURNED_KEY))
    if not sources:
        return
    with engine.adding_work() as db:
        for card in cards:
            for source in sources[:MAX_SOURCES]:
                key, data = f"deliverable:{card.id}:{ending.id}:{source.task_id}", ResultData(source=source)
                outbox.reply(db, key, RESULT_MESSAGE, card, subject_pk=ending.id, data=data)
            if others := [source.task_id for source in sources[MAX_SOURCES:]]:
                note = too_many_sources(MAX_SOURCES, others)
                outbox.add_note(db, card, f"more-deliverables:{card.id}:{ending.id}", note)
            if may_have_more:
                outbox.add_note(db, card, f"unlisted-results:{card.id}:{ending.id}", MAY_HAVE_MORE)


FIND_RESULTS = JobKind("find_results", find_results, Priority.NORMAL, concurrency=3)


def awaits_notice() -> Condition:
    """A result follows the notice of its run's success."""
    c, notice = outbox.c, tables.messages.alias("notice").c
    unsent = (notice.kind == NOTICE_MESSAGE, notice.ts.is_(None), ~notice.is_gone)
    is_ours = (notice.parent_pk == c.parent_pk, notice.subject_pk == c.subject_pk)
    return (c.kind == RESULT_MESSAGE) & exists().where(*is_ours, *unsent)


def send(engine: Engine, message: Outgoing) -> None:
    _THREAD.submit(_send, engine, message.id).result()


def _send(engine: Engine, pk: int) -> None:
    # The message is read again, as it may have waited for another result.
    with engine.db.read() as db:
        message = outbox.rows.one(db, pk)
    sender = Sender(engine)
    try:
        route = find_route(engine, message)
    except SlackRefused as error:
        sender.refused(message, message.channel, error)
        return
    with engine.db.read() as db:
        run = runs.rows.one(db, message.run_pk)
    reader = reader_in(engine, route.channel, message.user_id, route.is_shared)
    is_hidden = hides_details(engine, reader, run.dag, run.owner_id)
    if is_hidden and not (message.ts or is_direct(route.channel)):
        divert(engine, message, route.channel)
        return
    message = message.model_copy(update={"channel": route.channel})
    if message.ts or is_hidden or not (content := _content(engine, message, route, reader)):
        with engine.db.write() as db:
            outbox.give_up(db, message)
        return
    if (away := message.diverted_from) and not is_direct(away):
        channel = engine.directory.channel(away)
        if channel.can_post and channel.is_shared:
            content = views.kept_from_shared_channel(content, away)
        elif engine.settings.is_sensitive(run.dag_id):
            content = views.result_of_sensitive_dag(content, away)
        else:
            content = outbox_views.diverted(content, away)
    sender.post(message, route, content)


def _content(engine: Engine, message: Outgoing, route: Route, reader: Reader) -> Message | None:
    source = ResultData.of(message).source
    with engine.db.read() as db:
        run, ending = runs.rows.one(db, message.run_pk), run_store.rows.one(db, message.subject_pk)
        display, card = shown(engine, db, run, reader, ending), outbox.rows.one(db, message.parent_pk)
        display = display._replace(is_under_card=is_under_card(db, message, run.id))
    people = [message.user_id, *(() if is_direct(route.channel) else card.data.followers)]
    if run.endings != ending.number or not any(_may_view(engine, one, run, route.channel) for one in people):
        return None
    try:
        found = _read(engine, run, source)
    except Unavailable as error:
        if message.attempts < (MAX_SERVER_ERRORS if isinstance(error, ServerError) else MAX_ATTEMPTS):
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
    return views.output_message(origin, found, _attach(engine, message, route, run, file) if file else "")


def _may_view(engine: Engine, user_id: str | None, run: TrackedRun, channel: str) -> bool:
    """A DM serves for whichever channel the person asked in."""
    if not user_id:
        return False
    policy, dag = engine.settings.policy, known_or_bare(engine, run.dag)
    person = engine.directory.person(user_id, certain=True)
    places = {channel, *(one for rule in policy.rules if is_direct(channel) for one in rule.channels)}
    return any(policy.decide(person, Right.VIEW, dag, place).allowed for place in places)


@priority(Priority.NORMAL)
def _read(engine: Engine, run: TrackedRun, source: Source) -> RunOutput | Obstacle | None:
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
    if live.state is not State.SUCCESS or ending_token(live) != run.ending_token:
        return None
    try:
        return read if isinstance(read, Obstacle) else output_of(read, secrets)
    except RecursionError:
        return Obstacle.UNREADABLE


def _attach(engine: Engine, message: Outgoing, route: Route, run: TrackedRun, file: views.File) -> str:
    """Goes before the message, so that the message can say what became of it."""
    name = f"{run.dag_id[:100]}-result-{message.id}.{file.extension}"

    def upload(to: Route) -> str:
        upload_once(engine, message, to, name, name, file.content)
        with engine.db.write() as db:
            outbox.update_data(db, message.id, file_channel=to.channel)
        return to.channel

    owner = message.user_id or ""
    with engine.db.read() as db:
        went_to = channels.current_id(db, ResultData.of(message).file_channel)
    try:
        if went_to != route.channel and not is_direct(went_to):
            try:
                went_to = upload(route)
            except SlackRefused as error:
                if error.code not in NOT_A_MEMBER or not _may_view(engine, owner, run, route.channel):
                    raise
                went_to = upload(Route(engine.directory.dm(owner), None, is_shared=False))
    except SlackRefused as error:
        log.warning("no file of a result", cause=str(error), run_id=run.run_id)
        return views.no_file(error.code)
    if went_to == route.channel:
        return views.file_is_here()
    return views.file_went_by_dm(engine.directory.person(owner).name)
