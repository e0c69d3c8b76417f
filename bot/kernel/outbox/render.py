"""Renders a message from stored state, at the moment when it is sent."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import Connection

from bot.kernel.access import Reader, hides_details, reader_in, require
from bot.kernel.actions import store as requests
from bot.kernel.database import runs
from bot.kernel.database.records import Condition, MissingRow
from bot.kernel.engine import Engine
from bot.kernel.errors import Refusal
from bot.kernel.listeners import Call, Listeners
from bot.kernel.lookup import known_or_bare
from bot.kernel.model.dags import Dag, DagRef
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox import views
from bot.kernel.outbox.model import NOTE_MESSAGE, Outgoing
from bot.kernel.policy import Right
from bot.slack.messages import Message
from bot.slack.size import CARD, WHOLE, Size


class Subject(NamedTuple):
    dag: DagRef
    owner_id: str | None = None


def subjects_of_run(db: Connection, pk: int | None) -> list[Subject]:
    run = runs.rows.get(db, pk)
    return [Subject(run.dag, run.owner_id)] if run else []


class Rendering(NamedTuple):
    engine: Engine
    message: Outgoing
    reader: Reader
    # The details of what the message is about are left out.
    is_hidden: bool
    # The message itself, or its copy for someone else, who may not view the same DAGs.
    addressed: Outgoing
    # For a kind whose Details button is `views.details_button`, which shows the same message in full.
    size: Size = CARD


def _subjects_of_own_run(_engine: Engine, db: Connection, message: Outgoing) -> list[Subject]:
    return subjects_of_run(db, message.run_pk)


@dataclass(frozen=True)
class MessageKind:
    name: str
    # Builds the message whenever it is posted or edited. A kind has either this or `send`.
    render: Callable[[Rendering], Message] | None = None
    # The DAGs whose details the message would show, and whose those details are.
    subjects: Callable[[Engine, Connection, Outgoing], list[Subject]] = _subjects_of_own_run
    # Delivers a message that needs slow reads from Airflow. Such kinds have threads of their own.
    send: Callable[[Engine, Outgoing], None] | None = None
    # `send` only uploads a file, so Slack's limit on posts does not apply.
    is_upload: bool = False
    # False if a shared channel may see all of it but `data.detail`, so that it needs no footer there.
    has_details: bool = True
    # False if its mentions only say who did something. The people mentioned then get no copy.
    notifies: bool = True
    # One event can owe it to hundreds of channels, so it leaves some channel look-ups to other messages.
    may_go_to_many: bool = False
    # If its channel refuses it, the followers of its card get it by DM too.
    is_for_followers: bool = False
    # It has no `user_id`. In a DM, its reader is the owner of its subject.
    is_for_owner: bool = False


class Hold(NamedTuple):
    """An extension that keeps messages in the outbox for as long as they meet a condition."""

    condition: Callable[[], Condition]


class Topics(NamedTuple):
    """An extension that says what a message reports, where that is more than the message's own run."""

    # For each thing reported, its DAGs. Whoever may view one of them may get a copy of the message.
    dags: Callable[[Engine, Connection, Outgoing], list[list[Dag]]]
    # Who else gets the message by DM if the given channel refuses it.
    people: Callable[[Engine, Outgoing, str], set[str]] | None = None


def subjects_of(engine: Engine, db: Connection, message: Outgoing) -> list[Subject]:
    kind = engine.message_kinds.get(message.kind)
    return (kind.subjects if kind else _subjects_of_own_run)(engine, db, message)


def render(engine: Engine, message: Outgoing, is_shared: bool, copy: Outgoing | None = None) -> Message:
    addressed, kind = copy or message, engine.message_kinds.get(message.kind)
    if not (kind and kind.render):
        raise MissingRow(f"No feature renders a message of the kind {message.kind}.")
    with engine.db.read() as db:
        subjects = subjects_of(engine, db, message) if engine.settings.has_sensitive_dags else []
    user_id = subjects[0].owner_id if subjects and kind.is_for_owner else addressed.user_id
    reader = reader_in(engine, addressed.channel, user_id, is_shared)
    is_hidden = is_shared or any(hides_details(engine, reader, *subject) for subject in subjects)
    content = kind.render(Rendering(engine, message, reader, is_hidden, addressed))
    return views.for_sensitive_dag(content) if is_hidden and not is_shared else content


def register(listen: Listeners) -> None:
    listen.action(views.SHOW_WHOLE, show_details)


def show_details(call: Call) -> None:
    engine, reader = call.engine, Reader(call.actor)
    with engine.db.read() as db:
        message = outbox.rows.get(db, int(call.value))
        subjects = subjects_of(engine, db, message) if message else []
    if not (message and (kind := engine.message_kinds.get(message.kind)) and kind.render):
        raise Refusal("That message is too old for the bot to remember.")
    for subject in subjects:
        require(engine, call.actor, Right.VIEW, known_or_bare(engine, subject.dag), "show details")
    is_hidden = any(hides_details(engine, reader, *subject) for subject in subjects)
    whole = kind.render(Rendering(engine, message, reader, is_hidden, message, WHOLE))
    call.show(views.details_modal(views.for_sensitive_dag(whole) if is_hidden else whole))


def _note(rendering: Rendering) -> Message:
    data = rendering.message.data
    return views.note(data.markup, "" if rendering.is_hidden else data.detail)


def _subjects_of_note(engine: Engine, db: Connection, note: Outgoing) -> list[Subject]:
    if not note.data.detail:
        return []
    if request := requests.rows.get(db, note.data.request_pk):
        return [Subject(request.dag, request.user_id)]
    if not note.run_pk and note.parent_pk:
        return subjects_of(engine, db, outbox.rows.one(db, note.parent_pk))
    return subjects_of_run(db, note.run_pk)


NOTE = MessageKind(NOTE_MESSAGE, _note, _subjects_of_note, has_details=False, may_go_to_many=True)
