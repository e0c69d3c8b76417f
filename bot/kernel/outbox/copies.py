"""A mention notifies nobody outside its conversation, so those people get the message by DM."""

from collections.abc import Iterator, Sequence
from itertools import islice

import structlog
from sqlalchemy import Connection

from bot.kernel.actions import store as requests
from bot.kernel.database import runs
from bot.kernel.engine import Engine
from bot.kernel.jobs import store as jobs
from bot.kernel.jobs.runner import JobKind
from bot.kernel.jobs.store import Job
from bot.kernel.model.dags import Dag
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox import views
from bot.kernel.outbox.model import (
    APPROVAL_MESSAGE,
    CARD_MESSAGE,
    COPY_MESSAGE,
    NOTE_MESSAGE,
    MessageData,
    Outgoing,
)
from bot.kernel.outbox.render import MessageKind, Topics, render
from bot.kernel.policy import Right
from bot.slack.directory import GroupsRefused
from bot.slack.messages import Message
from bot.slack.text import is_direct, leading_mentions, mentioned

log = structlog.get_logger()
# For one message: a large group must not use up Slack's budget for posts.
MAX_COPIES = 20
# The DAGs of each thing that a message reports. Whoever may view one of those DAGs may see that thing.
Subjects = Sequence[Sequence[Dag]]


def note_mentions(engine: Engine, db: Connection, message: Outgoing, content: Message) -> None:
    """Queues a job for the copies, so that no post waits for Slack's list of a channel's members."""
    if not engine.message_kinds[message.kind].notifies:
        return
    # Further into a note, a mention only says who did something.
    names = leading_mentions(content.text) if message.kind == NOTE_MESSAGE else mentioned(content.markup())
    if not (others := tuple(name for name in names if name != _present(message))):
        return
    if message.kind == CARD_MESSAGE:
        # The same is true of a card, except while it asks for approval.
        if not (waiting := requests.awaiting_approval(db, message.run_pk)):
            return
        outbox.update_data(db, message.id, request_pk=waiting[0].id)
    outbox.update_data(db, message.id, mentioned=others)
    jobs.add(db, SEND_COPIES.name, message.airflow, message.id)


def send_copies(engine: Engine, job: Job) -> None:
    with engine.db.read() as db:
        message = outbox.rows.one(db, job.pk)
    request_pk = message.data.request_pk if message.kind == CARD_MESSAGE else None
    original = _as_posted(message, request_pk)
    people = list(islice(_absent_viewers(engine, original, message.data.mentioned), MAX_COPIES + 1))
    with engine.adding_work() as db:
        for person in people[:MAX_COPIES]:
            outbox.add_copy(db, original, person, MessageData(request_pk=request_pk))
        if people[MAX_COPIES:]:
            outbox.add_note(db, original, f"too-many:{original.id}", views.too_many_absent(MAX_COPIES))


def render_copy(engine: Engine, copy: Outgoing) -> Message:
    """Rights are checked at each edit, as a summary may come to list other DAGs."""
    with engine.db.read() as db:
        original = _as_posted(outbox.rows.one(db, copy.subject_pk), copy.data.request_pk)
    may_view = _may_view(engine, copy.user_id or "", _subjects(engine, original))
    if not (may_view and all(may_view)):
        return views.mentioned_elsewhere(original.channel)
    return views.copied(render(engine, original, is_shared=False, copy=copy), original.channel)


def _as_posted(message: Outgoing, request_pk: int | None) -> Outgoing:
    """An approver's copy of a card follows the request, and not the run that the card goes on to show."""
    if request_pk:
        return message.model_copy(update={"kind": APPROVAL_MESSAGE, "subject_pk": request_pk})
    return message


def _present(message: Outgoing) -> str | None:
    """The person who needs no copy, because the message is in their DM or is about their request."""
    is_theirs = is_direct(message.channel) or message.kind in (CARD_MESSAGE, APPROVAL_MESSAGE)
    return message.user_id if is_theirs else None


def _absent_viewers(engine: Engine, original: Outgoing, names: Sequence[str]) -> Iterator[str]:
    """People who are named come before the members of groups."""
    if not (subjects := _subjects(engine, original)):
        return
    directory = engine.directory
    # Where Slack will not list the members, a second notification is better than none.
    present = {_present(original), *(directory.channel_members(original.channel) or ())}
    groups: list[frozenset[str]] = []
    for name in names:
        try:
            groups.append(directory.people_in(name))
        except GroupsRefused as error:
            log.warning("a group's members get no copy, as Slack will not list them", cause=str(error))
    for person in dict.fromkeys(one for group in sorted(groups, key=len) for one in sorted(group)):
        if person not in present and any(_may_view(engine, person, subjects)):
            yield person


def _may_view(engine: Engine, user_id: str, subjects: Subjects) -> list[bool]:
    person = engine.directory.person(user_id, certain=True)
    viewable = engine.settings.policy.viewable(person, None, Right.VIEW)
    return [any(map(viewable, dags)) for dags in subjects]


def _subjects(engine: Engine, message: Outgoing) -> Subjects:
    with engine.db.read() as db:
        is_note = message.kind == NOTE_MESSAGE and message.parent_pk
        about = outbox.rows.get(db, message.data.about_pk) or (
            outbox.rows.one(db, message.parent_pk) if is_note else message
        )
        for topics in engine.extensions(Topics):
            if reported := topics.dags(engine, db, about):
                return reported
        request = requests.rows.get(db, about.subject_pk) if about.kind == APPROVAL_MESSAGE else None
        source = request or runs.rows.get(db, message.run_pk)
    return [[engine.known_dag(source.dag) or Dag(*source.dag)]] if source else []


SEND_COPIES = JobKind("send_copies", send_copies)
# The sender renders a copy with `render_copy`.
COPY = MessageKind(COPY_MESSAGE, notifies=False)
