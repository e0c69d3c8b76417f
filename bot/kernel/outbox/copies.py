"""A mention notifies nobody outside its conversation, so those people get the message by DM."""

from collections.abc import Iterator, Sequence
from itertools import islice

from sqlalchemy import Connection

from bot.features.alerts.service.audience import dags_of
from bot.features.alerts.store import incidents
from bot.features.days import store as day_store
from bot.kernel.actions import store as requests
from bot.kernel.database import runs
from bot.kernel.engine import Engine
from bot.kernel.model.conversations import is_direct
from bot.kernel.model.dags import Dag
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox import views
from bot.kernel.outbox.model import (
    APPROVAL_MESSAGE,
    COPY_MESSAGE,
    MENTIONS_MESSAGE,
    NOTE_MESSAGE,
    MessageData,
    Outgoing,
)
from bot.kernel.outbox.render import render
from bot.kernel.policy import Right
from bot.slack.blocks import Message
from bot.slack.text import leading_mentions, mentioned

# For one message: a large group must not use up Slack's budget for posts.
MAX_COPIES = 20
# Each item is one thing that a message tells of. Whoever may view one of its DAGs may know of it.
Subjects = Sequence[Sequence[Dag]]


def note_mentions(db: Connection, message: Outgoing, content: Message) -> None:
    """Leaves a chore for later, so that no post waits for Slack's list of a channel's members."""
    if message.kind in (COPY_MESSAGE, "range"):
        return
    # Further into a note, a mention only says who did something.
    names = leading_mentions(content.text) if message.kind == NOTE_MESSAGE else mentioned(content.markup())
    data = MessageData(ping=tuple(name for name in names if name != _present(message)))
    if message.kind == "card":
        # So do those on a card, except while it asks for approval.
        if not (waiting := requests.awaiting_approval(db, message.run_pk)):
            return
        data = data.model_copy(update={"request_pk": waiting[0].id})
    if data.ping:
        outbox.add_chore(db, MENTIONS_MESSAGE, message, data)


def send_copies(engine: Engine, chore: Outgoing) -> None:
    with engine.db.read() as db:
        original = _original(db, chore)
    people = list(islice(_absent_viewers(engine, original, chore.data.ping), MAX_COPIES + 1))
    with engine.adding_work() as db:
        for person in people[:MAX_COPIES]:
            outbox.add_copy(db, original, person, MessageData(request_pk=chore.data.request_pk))
        if people[MAX_COPIES:]:
            outbox.add_note(db, original, f"too-many:{original.id}", views.too_many_absent(MAX_COPIES))
        outbox.end_chore(db, chore)


def render_copy(engine: Engine, copy: Outgoing) -> Message:
    """Rights are checked at each edit, as a summary may come to list other DAGs."""
    with engine.db.read() as db:
        original = _original(db, copy)
    may_view = _may_view(engine, copy.user_id or "", _subjects(engine, original))
    if not (may_view and all(may_view)):
        return views.mentioned_elsewhere(original.channel)
    return views.copied(render(engine, original, is_shared=False, copy=copy), original.channel)


def _original(db: Connection, row: Outgoing) -> Outgoing:
    """An approver follows the request, and not the run that the card goes on to show."""
    original = outbox.rows.one(db, row.subject_pk)
    if row.data.request_pk:
        return original.model_copy(update={"kind": APPROVAL_MESSAGE, "subject_pk": row.data.request_pk})
    return original


def _present(message: Outgoing) -> str | None:
    """Who needs no copy: the person whose DM it is, or whose request."""
    is_theirs = is_direct(message.channel) or message.kind in ("card", APPROVAL_MESSAGE)
    return message.user_id if is_theirs else None


def _absent_viewers(engine: Engine, original: Outgoing, names: Sequence[str]) -> Iterator[str]:
    """People who are named come before the members of groups."""
    if not (subjects := _subjects(engine, original)):
        return
    directory = engine.directory
    # Where Slack will not list the members, a second notification is better than none.
    present = {_present(original), *(directory.channel_members(original.channel) or ())}
    groups = sorted(map(directory.people_in, names), key=len)
    for person in dict.fromkeys(one for group in groups for one in sorted(group)):
        if person not in present and any(_may_view(engine, person, subjects)):
            yield person


def _may_view(engine: Engine, user_id: str, subjects: Subjects) -> list[bool]:
    person = engine.directory.person(user_id, certain=True)
    viewable = engine.settings.policy.viewable(person, None, Right.VIEW)
    return [any(map(viewable, dags)) for dags in subjects]


def _subjects(engine: Engine, message: Outgoing) -> Subjects:
    with engine.db.read() as db:
        is_note = message.kind == NOTE_MESSAGE and message.parent_pk
        about = outbox.rows.get(db, message.data.alert_pk) or (
            outbox.rows.one(db, message.parent_pk) if is_note else message
        )
        if told := incidents.told_by(db, about):
            return [dags_of(engine, db, incident) for incident in told]
        request = requests.rows.get(db, about.subject_pk) if about.kind == APPROVAL_MESSAGE else None
        range_ = day_store.rows.get(db, about.subject_pk) if about.kind == "range" else None
        source = request or range_ or runs.rows.get(db, message.run_pk)
    return [[engine.known_dag(source.dag) or Dag(*source.dag)]] if source else []
