"""The outbox: every message is a row with a unique key."""

from collections.abc import Collection
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, func, or_, select

from bot.kernel import clock
from bot.kernel.database import staleness, tables
from bot.kernel.database.records import Condition, Records
from bot.kernel.database.staleness import Redraw
from bot.kernel.jobs import leases
from bot.kernel.outbox.model import CARD_MESSAGE, COPY_MESSAGE, NO_DATA, NOTE_MESSAGE, MessageData, Outgoing

rows = Records(tables.messages, Outgoing)
c = tables.messages.c


class Due(NamedTuple):
    id: int
    airflow: str
    channel: str
    is_edit: bool
    is_urgent: bool
    kind: str


def add(
    db: Connection,
    key: str,
    kind: str,
    airflow: str,
    channel: str,
    *,
    user_id: str | None = None,
    parent_pk: int | None = None,
    run_pk: int | None = None,
    subject_pk: int | None = None,
    data: MessageData = NO_DATA,
    diverted_from: str | None = None,
    delay: float = 0,
    is_urgent: bool = True,
) -> Outgoing:
    """The row with this key, added unless it is there."""
    return with_key(db, key) or rows.add(
        db,
        key=key,
        kind=kind,
        airflow=airflow,
        channel=channel,
        user_id=user_id,
        parent_pk=parent_pk,
        run_pk=run_pk,
        subject_pk=subject_pk,
        data=data,
        diverted_from=diverted_from,
        is_urgent=is_urgent,
        due_at=clock.after(delay),
        created_at=clock.now(),
    )


def reply(
    db: Connection,
    key: str,
    kind: str,
    parent: Outgoing,
    *,
    user_id: str | None = None,
    run_pk: int | None = None,
    subject_pk: int | None = None,
    data: MessageData = NO_DATA,
    delay: float = 0,
    is_urgent: bool = True,
) -> Outgoing:
    """By default it has its parent's person and run."""
    return add(
        db,
        key,
        kind,
        parent.airflow,
        parent.channel,
        user_id=user_id or parent.user_id,
        parent_pk=parent.thread_pk,
        run_pk=run_pk or parent.run_pk,
        subject_pk=subject_pk,
        data=data,
        delay=delay,
        is_urgent=is_urgent,
    )


def add_note(db: Connection, parent: Outgoing, key: str, markup: str, broadcast: bool = False) -> None:
    reply(
        db,
        key,
        NOTE_MESSAGE,
        parent,
        data=MessageData(markup=markup, broadcast=broadcast, about_pk=parent.id),
    )


def add_copy(db: Connection, original: Outgoing, user_id: str, data: MessageData) -> None:
    """Adds one copy for each person, however many conversations get a message about the same thing."""
    theirs = (c.user_id == user_id) & (c.channel.startswith("D") | (c.channel == user_id))
    if original.subject_pk and rows.first(
        db, c.kind == original.kind, c.subject_pk == original.subject_pk, theirs
    ):
        return
    add(
        db,
        f"copy:{original.kind}:{original.subject_pk or original.key}:{user_id}",
        COPY_MESSAGE,
        original.airflow,
        user_id,
        user_id=user_id,
        run_pk=original.run_pk,
        subject_pk=original.id,
        data=data,
    )


def update_data(db: Connection, pk: int, **values: object) -> None:
    rows.update(db, pk, data=rows.one(db, pk).data.model_copy(update=values))


def add_follower(db: Connection, card: Outgoing, user_id: str) -> None:
    update_data(db, card.id, followers=(*card.data.followers, user_id))


def with_key(db: Connection, key: str) -> Outgoing | None:
    return rows.first(db, c.key == key)


def posted_as(db: Connection, channel: str | None, ts: str | None) -> Outgoing | None:
    return rows.first(db, c.ts == ts, c.channel == channel) if ts else None


def cards(db: Connection, run_pk: int) -> list[Outgoing]:
    return rows.where(db, c.run_pk == run_pk, c.kind == CARD_MESSAGE)


def is_untouched() -> Condition:
    return c.ts.is_(None) & c.sending_since.is_(None) & c.leased_by.is_(None) & ~c.is_gone


def channels_being_posted_to(db: Connection, active: Collection[int]) -> set[str]:
    return set(db.scalars(select(c.channel).where(c.id.in_(active), c.ts.is_(None)))) if active else set()


def due(db: Connection, *only: Condition) -> list[Due]:
    """Urgent ones first, then the longest waiting. A reply waits for its parent."""
    parent = tables.messages.alias("parent")
    query = (
        select(c.id, c.airflow, c.channel, c.ts.is_not(None), c.is_urgent, c.kind)
        .outerjoin(parent, parent.c.id == c.parent_pk)
        .where(leases.is_due(tables.messages), ~c.awaits_root, *only)
        .where(or_(parent.c.id.is_(None), parent.c.ts.is_not(None), parent.c.is_gone))
        .order_by(c.is_urgent.desc(), c.due_at, c.id)
    )
    return [Due(*row) for row in db.execute(query)]


def begin_sending(db: Connection, message: Outgoing) -> bool:
    """False if another replica has taken it over meanwhile."""
    if is_ours := leases.is_ours(db, tables.messages, message.id):
        rows.update(
            db, message.id, channel=message.channel, sending_since=message.sending_since or clock.now()
        )
    return is_ours


def put_back(db: Connection, message: Outgoing) -> None:
    """For a message that Slack certainly did not post. It keeps its place in the queue."""
    if leases.is_ours(db, tables.messages, message.id):
        rows.update(db, message.id, sending_since=message.sending_since)
    leases.put_back(db, tables.messages, message.id)


def set_deleted(db: Connection, pk: int) -> None:
    """Someone removed it in Slack."""
    rows.update(db, pk, is_gone=True, due_at=None)


def divert(db: Connection, message: Outgoing, refused_channel: str) -> None:
    """Sends it to its person's DM instead."""
    rows.update(db, message.id, channel=message.user_id, diverted_from=refused_channel, sending_since=None)
    leases.release(db, tables.messages, message.id, clock.now())


def set_posted(db: Connection, message: Outgoing, ts: str, content_hash: str) -> str:
    """Returns the `ts` that counts, which is another replica's if that one recorded its post first.

    With no hash, the message was found in Slack's history, and may show an older state.
    """
    earlier = rows.one(db, message.id).ts
    if earlier or not content_hash:
        staleness.mark(db, c.id == message.id, Redraw.NOW)
    _settle(
        db,
        message,
        **({} if earlier else {"ts": ts, "channel": message.channel, "content_hash": content_hash}),
    )
    return earlier or ts


def set_edited(db: Connection, message: Outgoing, content_hash: str) -> None:
    if not leases.is_ours(db, tables.messages, message.id):
        # This edit came late, and may have undone a newer one by another replica.
        staleness.mark(db, c.id == message.id, Redraw.NOW)
    _settle(db, message, content_hash=content_hash)


def give_up(db: Connection, message: Outgoing) -> None:
    """It is never sent or edited again."""
    _settle(db, message, is_gone=True)


def abandon(db: Connection, pk: int) -> None:
    """If the message was never posted, its replies stop waiting for it. A posted message stays as it is."""
    db.execute(tables.messages.update().where(c.id == pk, c.ts.is_(None)).values(is_gone=True))


def abandon_orphans(
    db: Connection, kinds: Collection[str], airflows: Collection[str], before: datetime
) -> None:
    """Gives up the messages of any other kind or Airflow that were due before this time."""
    orphaned = (or_(c.kind.not_in(kinds), c.airflow.not_in(["", *airflows])), c.due_at < before)
    db.execute(tables.messages.update().where(*orphaned).values(due_at=None, is_gone=True))


def _settle(db: Connection, message: Outgoing, **values: Any) -> None:
    """The row stays due if it was marked stale during the delivery."""
    current = db.execute(select(c.revision, c.due_at).where(c.id == message.id)).one()
    is_current = current.revision == message.revision or values.get("is_gone")
    done: dict[str, Any] = {"is_urgent": False} if is_current else {}
    rows.update(db, message.id, attempts=0, **done, **values)
    leases.release(db, tables.messages, message.id, None if is_current else current.due_at)


def backlog(db: Connection) -> tuple[int, datetime | None]:
    """How many messages wait for their first delivery, and since when."""
    waiting = select(func.count(), func.min(c.created_at)).where(c.due_at.is_not(None), c.ts.is_(None))
    number, oldest = db.execute(waiting).one()
    return number, oldest
