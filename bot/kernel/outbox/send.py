"""Posts each message once, and edits it when it differs from its stored state.

A message that its channel refuses is sent by DM. If a message reaches Slack twice, one post is deleted.
"""

import hashlib
import json
from collections.abc import Collection
from typing import NamedTuple

import structlog
from sqlalchemy import Connection

from bot.kernel import clock
from bot.kernel.database import channels, runs, staleness, tables
from bot.kernel.engine import Engine
from bot.kernel.jobs import leases
from bot.kernel.jobs import store as jobs
from bot.kernel.jobs.runner import WRITE_MARGIN_SECONDS, JobKind, LeaseLost
from bot.kernel.jobs.store import Job
from bot.kernel.outbox import copies, views
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox.model import COPY_MESSAGE, MessageData, Outgoing
from bot.kernel.outbox.render import Hold, Topics, render
from bot.slack.blocks import section
from bot.slack.gateway import SlackBusy, SlackRefused
from bot.slack.messages import Message
from bot.slack.rate_limits import CHANNEL, EDIT, POST, RESERVED_CHANNELS, RESERVED_EDITS
from bot.slack.text import is_direct, is_person

# The bot may post in any public channel, but may upload only where it is a member.
NOT_A_MEMBER = {"not_in_channel", "channel_not_found"}
log = structlog.get_logger()
_BAD_CONTENT = {
    "invalid_attachments",
    "invalid_blocks",
    "invalid_blocks_format",
    "invalid_arguments",
    "msg_too_long",
    "msg_blocks_too_long",
}
_BAD_THREAD = {"thread_not_found", "invalid_thread_ts", "message_not_found", "cannot_reply_to_message"}
# How long after a repeated post the earlier one is looked for again, in case Slack was still storing it.
LATE_POST_SECONDS = 10


class Route(NamedTuple):
    channel: str
    thread_ts: str | None
    is_shared: bool
    # False if Slack will not describe the channel, which is then treated as shared.
    is_known: bool = True


def find_route(engine: Engine, message: Outgoing) -> Route:
    channel, thread_ts = message.channel, None
    if message.parent_pk and not message.diverted_from and not message.ts:
        with engine.db.read() as db:
            parent = outbox.rows.one(db, message.parent_pk)
        # The reply to a card that someone deleted stands by itself.
        channel, thread_ts = parent.channel, None if parent.is_gone else parent.ts
    if is_person(channel):
        channel = engine.directory.dm(channel)
    if is_direct(channel):
        return Route(channel, thread_ts, is_shared=False)
    found = engine.directory.channel(channel)
    return Route(channel, thread_ts, found.is_shared, found.is_known)


def divert(engine: Engine, message: Outgoing, channel: str) -> bool:
    """Sends the message by DM instead. False if it has no person, or if their DM refused it."""
    can_divert = bool(message.user_id) and not message.diverted_from and channel != message.user_id
    others = _others_waiting(engine, message, channel) - {message.user_id} if can_divert else set()
    with engine.adding_work() as db:
        if not can_divert:
            outbox.give_up(db, message)
            return False
        outbox.divert(db, message, channel)
        for person in others:
            outbox.add(
                db,
                f"{message.key}:{person}",
                message.kind,
                message.airflow,
                person,
                user_id=person,
                parent_pk=message.parent_pk,
                run_pk=message.run_pk,
                subject_pk=message.subject_pk,
                diverted_from=channel,
                data=MessageData(earlier=(message.id, *message.data.earlier)),
            )
    return True


def _others_waiting(engine: Engine, message: Outgoing, channel: str) -> set[str]:
    if engine.message_kinds[message.kind].is_for_followers:
        with engine.db.read() as db:
            return set(outbox.rows.one(db, message.parent_pk).data.followers)
    finders = [topics.people for topics in engine.extensions(Topics) if topics.people]
    return {person for find in finders for person in find(engine, message, channel)}


def upload_once(engine: Engine, message: Outgoing, to: Route, name: str, title: str, content: bytes) -> None:
    """After a crash the file is looked for by its name, which must be this message's alone."""
    if message.sending_since and engine.slack.find(to.channel, to.thread_ts, name, message.sending_since):
        return
    file = engine.slack.upload(name, title, content)
    with engine.db.write() as db:
        # This replica may have been frozen since it claimed the message, while another sent the file.
        if not leases.is_held(db, tables.messages, message.id, WRITE_MARGIN_SECONDS):
            raise LeaseLost
        outbox.begin_sending(db, message)
    engine.slack.share(file, to.channel, to.thread_ts)


class Sender:
    def __init__(self, engine: Engine) -> None:
        self._engine, self._slack = engine, engine.slack
        self._kinds = engine.message_kinds

    def pick(self, db: Connection, active: Collection[int]) -> list[int]:
        """What Slack's budgets allow now: one post at a time in a channel, which keeps them in order."""
        budgets = self._slack.budgets
        picked: list[int] = []
        busy = outbox.channels_being_posted_to(db, active)
        for due in self._due(db, has_own_sender=False):
            if not self._can_route(due, uncounted=len(picked) + len(active)):
                busy |= set() if due.is_edit else {due.channel}
            elif due.is_edit:
                # Picked and active messages have not used their budget yet, so they count here.
                reserve = 0 if due.is_urgent else RESERVED_EDITS + len(picked) + len(active)
                picked += [] if budgets.wait(EDIT, reserve=reserve) else [due.id]
            elif due.channel not in busy:
                busy.add(due.channel)
                picked += [] if budgets.wait(POST, due.channel) else [due.id]
        return picked

    def pick_slow(self, db: Connection, active: Collection[int]) -> list[int]:
        """Picks among the kinds that have a `send` of their own."""
        if not (waiting := self._due(db, has_own_sender=True)):
            return []
        busy, picked = outbox.channels_being_posted_to(db, active), []
        for due in waiting:
            if not self._kinds[due.kind].is_upload:
                # One at a time keeps their order, and the reserve is for another run's notice.
                if due.channel in busy or self._slack.budgets.wait(POST, due.channel, reserve=1):
                    continue
                busy.add(due.channel)
            picked.append(due.id)
        return picked

    def _due(self, db: Connection, has_own_sender: bool) -> list[outbox.Due]:
        """Leaves out unknown kinds and Airflows, as a replica with newer code or settings may have them."""
        kinds = [kind.name for kind in self._kinds.values() if bool(kind.send) == has_own_sender]
        is_known = outbox.c.kind.in_(kinds) & outbox.c.airflow.in_(["", *self._engine.environments])
        return outbox.due(db, is_known, *(~hold.condition() for hold in self._engine.extensions(Hold)))

    def _can_route(self, due: outbox.Due, uncounted: int) -> bool:
        """Whether a channel is shared is asked before each message, within a budget of its own."""
        if is_direct(due.channel) or is_person(due.channel) or due.channel in self._engine.directory.channel:
            return True
        return self._slack.budgets.has_room(
            CHANNEL, RESERVED_CHANNELS + uncounted if self._kinds[due.kind].may_go_to_many else 0
        )

    def deliver(self, pk: int) -> None:
        with self._engine.db.read() as db:
            message = outbox.rows.one(db, pk)
            run = runs.rows.get(db, message.run_pk)
        structlog.contextvars.bind_contextvars(kind=message.kind, run_id=run and run.run_id)
        if send := self._kinds[message.kind].send:
            send(self._engine, message)
            return
        try:
            route = find_route(self._engine, message)
        except SlackRefused as error:
            self.refused(message, message.channel, error)
            return
        message = message.model_copy(update={"channel": route.channel})
        content = self._content(message, route)
        if message.ts:
            self._edit(message, content)
        else:
            self.post(message, route, content)

    def _content(self, message: Outgoing, route: Route) -> Message:
        if message.kind == COPY_MESSAGE:
            return copies.render_copy(self._engine, message)
        content = render(self._engine, message, route.is_shared)
        if message.diverted_from:
            return views.diverted(content, message.diverted_from)
        has_details = self._kinds[message.kind].has_details or message.data.detail
        if route.is_shared and has_details:
            return views.for_shared_channel(content, route.is_known)
        return content

    def post(self, message: Outgoing, route: Route, content: Message) -> None:
        if message.sending_since and (
            ts := self._slack.find(route.channel, route.thread_ts, message.key, message.sending_since)
        ):
            self._posted(message, ts, content, was_found=True)
            return
        with self._engine.db.write() as db:
            if not outbox.begin_sending(db, message):
                return
        try:
            self._posted(message, self._send(message, route, content), content)
        except SlackBusy:
            with self._engine.db.write() as db:
                outbox.put_back(db, message)
        except SlackRefused as error:
            if route.thread_ts and error.code in _BAD_THREAD:
                with self._engine.db.write() as db:
                    outbox.set_deleted(db, message.thread_pk)
                    outbox.put_back(db, message)
            else:
                self.refused(message, route.channel, error)

    def _send(self, message: Outgoing, route: Route, content: Message) -> str:
        """Where Slack refuses its blocks, a plainer form of the message is tried."""

        def post(form: Message) -> str:
            return self._slack.post(route.channel, form, message.key, route.thread_ts, message.data.broadcast)

        try:
            try:
                return post(content)
            except SlackRefused as error:
                if error.code not in _BAD_CONTENT or (as_text := content.with_table_as_text()) == content:
                    raise
                log.warning("Slack refused a table, so its rows are sent as text", cause=str(error))
                return post(as_text)
        except SlackRefused as error:
            if error.code not in _BAD_CONTENT:
                raise
            log.error("Slack refused a message's blocks, so only its first line is sent", cause=str(error))
        return post(Message(content.text, [section(content.text)]))

    def _posted(self, message: Outgoing, ts: str, content: Message, was_found: bool = False) -> None:
        """A message that was found in the history may show an older state than `content`."""
        with self._engine.adding_work() as db:
            if outbox.set_posted(db, message, ts, "" if was_found else _content_hash(content)) != ts:
                remove_duplicate_later(db, message.channel, ts)
                return
            if message.sending_since and not was_found:
                find_duplicates_later(db, message)
            copies.note_mentions(self._engine, db, message, content)
        log.info("message posted", channel=message.channel)

    def _edit(self, message: Outgoing, content: Message) -> None:
        assert message.ts is not None
        try:
            if _content_hash(content) != message.content_hash:
                self._slack.edit(message.channel, message.ts, content)
        except SlackBusy:
            with self._engine.db.write() as db:
                outbox.put_back(db, message)
        except SlackRefused as error:
            log.warning("Slack refused an edit", cause=str(error))
            with self._engine.db.write() as db:
                if error.code == "message_not_found":
                    outbox.give_up(db, message)
                    # They left out what the deleted message said, such as the run's ID.
                    staleness.mark(db, outbox.c.parent_pk == message.id, staleness.Redraw.ROUTINE_SOON)
                else:
                    outbox.set_edited(db, message, message.content_hash)
        else:
            with self._engine.db.write() as db:
                outbox.set_edited(db, message, _content_hash(content))

    def refused(self, message: Outgoing, channel: str, error: SlackRefused) -> None:
        was_diverted = divert(self._engine, message, channel)
        log.warning(
            "Slack refused a message",
            cause=str(error),
            channel=channel,
            then="sent by DM" if was_diverted else "given up",
        )


def _content_hash(content: Message) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def find_duplicates_later(db: Connection, message: Outgoing) -> None:
    jobs.add(db, FIND_DUPLICATES.name, "", message.id, clock.after(LATE_POST_SECONDS))


def remove_duplicate_later(db: Connection, channel: str, ts: str) -> None:
    jobs.add(db, REMOVE_DUPLICATE.name, "", f"{channel} {ts}")


def _find_duplicates(engine: Engine, job: Job) -> None:
    with engine.db.read() as db:
        message = outbox.rows.one(db, job.pk)
        parent = outbox.rows.get(db, message.parent_pk)
    thread_ts = parent.ts if parent and parent.channel == message.channel and not parent.is_gone else None
    since = message.sending_since or message.created_at
    for ts in engine.slack.find_all(message.channel, thread_ts, message.key, since):
        if ts != message.ts:
            _delete(engine, message.channel, ts)


def _remove_duplicate(engine: Engine, job: Job) -> None:
    channel, ts = job.key.split()
    with engine.db.read() as db:
        channel = channels.current_id(db, channel)
    _delete(engine, channel, ts)


def _delete(engine: Engine, channel: str, ts: str) -> None:
    try:
        engine.slack.delete(channel, ts)
        log.info("removed a message that was posted twice", channel=channel)
    except SlackRefused as error:
        if error.code != "message_not_found":
            log.warning("a message that was posted twice stays", channel=channel, cause=str(error))


FIND_DUPLICATES = JobKind("find_duplicates", _find_duplicates)
REMOVE_DUPLICATE = JobKind("remove_duplicate", _remove_duplicate)
