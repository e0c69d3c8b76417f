"""Registers Bolt listeners. Each gets a `Call`, after the access of the person who acted was checked."""

import json
import re
import secrets
import threading
from collections.abc import Callable
from contextlib import suppress
from http.client import HTTPException
from typing import Any, Literal, NamedTuple

import structlog
from cachetools import TTLCache
from prometheus_client import Counter
from slack_bolt import Ack, App, BoltResponse, Respond

from bot.kernel import access
from bot.kernel.access import Actor
from bot.kernel.database.connection import StoreUnavailable
from bot.kernel.engine import Engine
from bot.kernel.errors import Refusal
from bot.kernel.outbox import views as outbox_views
from bot.kernel.text import clean_command
from bot.slack import interactions
from bot.slack.blocks import Block, modal, plain_section, section
from bot.slack.directory import SLACK_ACCOUNTS
from bot.slack.gateway import SlackBusy, SlackError, SlackRefused, SlackUnavailable
from bot.slack.messages import MORE, Message
from bot.slack.text import clip, escape

log = structlog.get_logger()
CALLS = Counter("dagbot_interactions", "Commands, clicks and submissions.", ["listener", "result"])
# A command's answer rides on its acknowledgement if it is ready by then, and else goes by its response URL.
ACK_SECONDS = 0.4
# Slack's last retry of an event comes after six minutes.
REDELIVERY_SECONDS = 600
LINK_SHARED = "link_shared"
Identifier = str | re.Pattern[str]


class Call:
    actor: Actor

    def __init__(self, engine: Engine, body: dict[str, Any], ack: Ack, respond: Respond) -> None:
        self.engine, self.body = engine, body
        self._ack, self._respond = ack, respond
        self._unacknowledged = threading.Lock()
        self._reply_modal: tuple[Block, Message] | None = None
        self._reply_in_dm: str | None = None
        self.event: dict[str, Any] = body.get("event") or {}
        self.kind: str = "command" if "command" in body else self.event.get("type") or body["type"]
        self.view: Block = body.get("view") or {}
        self.action: Block = (body.get("actions") or [{}])[0]
        # Each modal of ours keeps a JSON object there, with the channel that it was opened from.
        self.metadata: dict[str, Any] = json.loads(self.view.get("private_metadata") or "{}")
        self.trigger_id: str = body.get("trigger_id", "")
        self.user_id: str = body.get("user_id") or (body.get("user") or {}).get("id") or self.event["user"]
        self.channel: str | None = (
            body.get("channel_id") or (body.get("channel") or {}).get("id") or self.metadata.get("channel")
        )
        if self.is_message or self.kind == LINK_SHARED:
            self.channel = _channel_of(self.event)
        # A form that was open when its channel got a new ID still has the old one.
        self.channel = self.channel and engine.channel_moves.get(self.channel, self.channel)

    @property
    def is_message(self) -> bool:
        """The person wrote to the bot, or mentioned it."""
        return self.kind in ("message", "app_mention")

    @property
    def text(self) -> str:
        return clean_command((self.event or self.body).get("text") or "")

    @property
    def asks_for_help(self) -> bool:
        return self.text.lower().strip("-—–`") in ("help", "?", "h")

    @property
    def value(self) -> str:
        """Of the button that was pressed, or the option that was chosen."""
        return str(self.action.get("value") or (self.action.get("selected_option") or {}).get("value", ""))

    @property
    def message_ts(self) -> str | None:
        if self.is_in_chooser:
            ts: str | None = self.metadata["chosen_for"]
            return ts
        container = self.body.get("container") or {}
        return None if container.get("is_ephemeral") else container.get("message_ts")

    @property
    def thread_ts(self) -> str | None:
        """Of the thread that the person acted in. A thread's first message is in the channel."""
        place = self.event or (self.body.get("message") or {}) | (self.body.get("container") or {})
        thread_ts: str | None = place.get("thread_ts")
        return None if thread_ts in (place.get("ts"), place.get("message_ts")) else thread_ts

    @property
    def in_modal(self) -> bool:
        return self.view.get("type") == "modal"

    @property
    def is_in_chooser(self) -> bool:
        """The modal only offers a message's actions, so what a click opens takes its place."""
        return "chosen_for" in self.metadata

    @property
    def _is_stack_full(self) -> bool:
        return interactions.depth(self.view) == interactions.MAX_DEPTH

    def ack(self, **payload: Any) -> bool:
        """False when it was acknowledged already. Whatever it carries is made to fit Slack's frame."""
        if not self._unacknowledged.acquire(blocking=False):
            return False
        if payload.get("response_action") == "push" and self._is_stack_full:
            payload = {"response_action": "update", "view": interactions.as_replacement(payload["view"])}
        if "options" in payload:
            self._ack(**interactions.options_ack(payload["options"]))
        elif "errors" in payload:
            self._ack(**interactions.errors_ack(payload["errors"]))
        elif "view" in payload and not interactions.fits(payload):
            self._ack_large_view(payload["response_action"], payload["view"])
        else:
            self._ack(**payload)
        return True

    def _ack_large_view(self, action: str, view: Block) -> None:
        """The view goes by the Web API, and the acknowledgement only keeps the modal open."""
        slack = self.engine.slack
        kept = [block_id for block_id in _inputs(view) if block_id in _inputs(self.view)]
        if action == "update" and kept:
            # A placeholder would empty these fields. An error is the one answer that leaves a view as it is.
            note = "Not sent yet: this form has changed. Look it over, then press the button again."
            try:
                slack.update_view(self.view["id"], view)
            except SlackError as error:
                note = explain(self.engine, error)
            self._ack(response_action="errors", errors={kept[0]: note})
            return
        self._behind_placeholder(action, view, lambda: view)

    def answer_slowly(self, action: str, build: Callable[[], Block]) -> None:
        """Answers a submission with a view that may be too slow for Slack. `action` is push or update."""
        has_no_room = action == "push" and self._is_stack_full

        def view_or_problem() -> Block:
            try:
                return interactions.as_replacement(build()) if has_no_room else build()
            except Exception as error:
                problem = [plain_section(explain(self.engine, error))]
                if has_no_room:
                    return interactions.with_notice(self.view, problem)
                return modal("dagbot", problem, close="Back")

        if self._unacknowledged.acquire(blocking=False):
            self._behind_placeholder(
                "update" if has_no_room else action, modal("dagbot", []), view_or_problem
            )

    def _behind_placeholder(self, action: str, frame: Block, build: Callable[[], Block]) -> None:
        external_id = secrets.token_hex(16)
        placeholder = {key: value for key, value in frame.items() if key != "submit"}
        placeholder |= {"blocks": [section("⏳ Loading…")], "external_id": external_id}
        self._ack(response_action=action, view=placeholder)
        self.engine.slack.fill_placeholder(external_id, build)

    def reply(self, message: Message, replace: bool = False) -> None:
        """Answer where the person acted, for their eyes only."""
        payload = message.payload()
        if self.kind == "command" and interactions.fits(payload) and self.ack(**payload):
            return
        if self.is_message:
            self._answer_message(message)
        elif self._is_stack_full and self.view.get("submit") and not replace:
            self._show_notice(message.blocks)
        elif not self.body.get("response_url"):
            if opened := self.show(self._as_modal(message.blocks), replace):
                self._reply_modal = opened, message
        elif replace or not self._answer_in_thread(message):
            self.ack()
            self._by_response_url(message, "ephemeral", replace)

    def reply_further(self, message: Message) -> None:
        """Adds to the reply. A modal can be opened only once, so there it goes under the first."""
        if self._reply_modal:
            opened, first = self._reply_modal
            view = self._as_modal([*first.blocks, *message.blocks])
            self.engine.slack.update_view(opened["id"], view, opened.get("hash"))
        elif self.is_message or self.body.get("response_url"):
            self.reply(message)

    def edit_reply(self, message: Message) -> bool:
        """False where Slack lets no app edit its answer: one that only the asker sees, in a conversation."""
        if self._reply_modal:
            opened, _ = self._reply_modal
            self.engine.slack.update_view(opened["id"], self._as_modal(message.blocks), opened.get("hash"))
        elif self._reply_in_dm:
            self.engine.slack.edit(self.event["channel"], self._reply_in_dm, message)
        return bool(self._reply_modal or self._reply_in_dm)

    def _show_notice(self, blocks: list[Block]) -> None:
        self.engine.slack.update_view(self.view["id"], interactions.with_notice(self.view, blocks))

    def _as_modal(self, blocks: list[Block]) -> Block:
        return modal("dagbot", blocks, metadata={"channel": self.channel})

    def _answer_message(self, message: Message) -> None:
        slack, channel = self.engine.slack, self.event["channel"]
        if self.event.get("channel_type") == "im":
            with suppress(SlackBusy):
                self._reply_in_dm = slack.post(
                    channel, message, self.body["event_id"], self.thread_ts, broadcast=False
                )
                return
        slack.post_privately(channel, self.user_id, message, self.thread_ts)

    def _answer_in_thread(self, message: Message) -> bool:
        """A response URL would answer in the channel. False when the answer is needed there."""
        if not (self.thread_ts and self.channel):
            return False
        try:
            self.engine.slack.post_privately(self.channel, self.user_id, message, self.thread_ts)
        except SlackError:
            return False
        # Such a reply also shows in the channel, and Slack does not say which copy was clicked.
        return (self.body.get("message") or {}).get("subtype") != "thread_broadcast"

    def share(self, query: str, build: Callable[[bool], Message]) -> None:
        """Shows a status to the whole channel. `build` is told whether outsiders may be reading."""
        if not (self.channel and self.body.get("response_url")):
            raise Refusal(
                f"To share it, type {self.engine.settings.file.commands.status} {query} in the channel."
            )
        channel = self.engine.directory.channel(self.channel)
        message = build(channel.is_shared)
        if channel.is_shared:
            message = outbox_views.for_shared_channel(message, channel.is_known)
        self._by_response_url(message, "in_channel")

    def _by_response_url(self, message: Message, response_type: str, replace: bool = False) -> None:
        try:
            answer = self._respond(response_type=response_type, replace_original=replace, **message.payload())
        except (OSError, HTTPException) as error:
            raise SlackUnavailable("no_answer", type(error).__name__) from error
        if answer.status_code == 200:
            return
        log.warning(
            "Slack refused an answer by response URL", status=answer.status_code, cause=answer.body[:200]
        )
        if response_type != "ephemeral" or not self.channel:
            raise SlackUnavailable(f"http_{answer.status_code}")
        try:
            self.engine.slack.post_privately(self.channel, self.user_id, message, self.thread_ts)
        except SlackRefused:
            # The bot is not in this conversation.
            self.engine.slack.post_privately(
                self.engine.directory.dm(self.user_id), self.user_id, message, None
            )

    def show(self, view: Block, replace: bool = False, becomes_form: bool = False) -> Block | None:
        """Open a modal: on top of the one that the click came from, or in its place.

        `becomes_form` is for a placeholder that a form will replace.
        """
        if not self.in_modal:
            return self.engine.slack.open_view(self.trigger_id, view)
        if replace:
            return self.engine.slack.update_view(self.view["id"], view)
        if not interactions.has_room(self.view, for_form=becomes_form or "submit" in view):
            return self.engine.slack.update_view(self.view["id"], interactions.as_replacement(view))
        return self.engine.slack.push_view(self.trigger_id, view)

    def tell(self, text: str, replace: bool = False) -> None:
        """Say it wherever the person is looking, losing nothing that they typed."""
        inputs = _inputs(self.view)
        if self.kind == "view_submission" and inputs:
            self.ack(response_action="errors", errors={inputs[0]: clip(text, 500)})
        elif self.kind == "view_submission" and self._is_stack_full:
            self.ack(
                response_action="update", view=interactions.with_notice(self.view, [plain_section(text)])
            )
        elif self.kind == "view_submission":
            self.ack(response_action="push", view=modal("dagbot", [plain_section(text)], close="Back"))
        elif self.kind == "block_suggestion":
            self.ack(options=[])
        elif self.kind == "app_home_opened":
            self.engine.slack.publish_home(self.user_id, [plain_section(text)])
        elif self.kind == "block_actions" and self._is_stack_full and not replace:
            self._show_notice([plain_section(text)])
        elif self.kind not in ("view_closed", LINK_SHARED):
            self.reply(Message(escape(text), [section(escape(text))]), replace)


def _inputs(view: Block) -> list[str]:
    return [block["block_id"] for block in view.get("blocks", ()) if block["type"] == "input"]


def _channel_of(event: dict[str, Any]) -> str | None:
    """Slack's documents give it both names."""
    return event.get("channel") or event.get("channel_id")


def _is_a_draft(event: dict[str, Any]) -> bool:
    """A link that is still being typed has no channel to judge it by. Slack tells again when it is sent."""
    return event.get("source") == "composer" or _channel_of(event) == "COMPOSER"


def _is_from_a_person(event: dict[str, Any]) -> bool:
    """Slack also reports its own notices, the bot's messages, edits and deletions. None is answered."""
    is_new = event.get("subtype") in (None, "file_share", "thread_broadcast") and "edited" not in event
    return is_new and "bot_id" not in event and event.get("user") not in (None, *SLACK_ACCOUNTS)


def gated(engine: Engine, handle: Callable[[Call], None], any_member: bool = False) -> Callable[..., None]:
    """A Bolt listener that checks access first, always acknowledges, and shows no traceback."""
    name = handle.__name__
    seen: TTLCache[str, bool] = TTLCache(10_000, REDELIVERY_SECONDS)
    seen_lock = threading.Lock()

    def is_repeat(call: Call) -> bool:
        """Only for clicks and events: the other kinds' answers ride on the acknowledgement that was lost."""
        key = call.trigger_id if call.kind == "block_actions" else call.body.get("event_id")
        if not key:
            return False
        with seen_lock:
            is_known, seen[key] = key in seen, True
        return is_known

    def listener(body: dict[str, Any], ack: Ack, respond: Respond) -> None:
        if "event" in body and (_is_a_draft(body["event"]) or not _is_from_a_person(body["event"])):
            return
        call = Call(engine, body, ack, respond)
        if call.kind == "block_actions":
            call.ack()
        if is_repeat(call):
            CALLS.labels(name, "repeat").inc()
            return
        ack_timer = threading.Timer(ACK_SECONDS, call.ack)
        if call.kind == "command":
            ack_timer.start()
        try:
            call.actor = access.admit(engine, call.user_id, call.channel, name.replace("_", " "), any_member)
            handle(call)
            result = "ok"
        except Exception as error:
            result = "refused" if isinstance(error, Refusal) else "error"
            # When Slack delivers something twice, the first copy has opened the modal.
            if not (isinstance(error, SlackError) and error.code == "exchanged_trigger_id"):
                with suppress(SlackError):
                    call.tell(explain(engine, error))
        ack_timer.cancel()
        call.ack()
        CALLS.labels(name, result).inc()

    listener.__name__ = name
    return listener


def explain(engine: Engine, error: Exception) -> str:
    """A refusal's own words; for anything else, a reference that is also in the log."""
    if isinstance(error, StoreUnavailable):
        log.warning("database unavailable", cause=error.cause)
    if isinstance(error, Refusal):
        return str(error)
    if isinstance(error, SlackError) and error.code == "expired_trigger_id":
        log.warning("Slack did not take an answer", cause=str(error))
        return "Slack did not take my answer in time. Try again."
    if isinstance(error, SlackUnavailable):
        log.warning("a call to Slack failed", cause=str(error))
        return f"A call that I made to Slack failed ({error.code}). Try again in a minute."
    reference = secrets.token_hex(4)
    log.error("unexpected error", reference=reference, exc_info=error)
    contact = engine.settings.env.dagbot_contact
    return f"Something went wrong in the bot. Try again, or give {contact} this reference: {reference}"


Handle = Callable[[Call], None]


class Registered(NamedTuple):
    kind: str
    identifier: Identifier
    name: str


def _unfold_menu(body: dict[str, Any], next_: Callable[[], BoltResponse]) -> BoltResponse:
    """A choice in a message's menu reaches its listener as a press of the button that it stands for."""
    for action in body.get("actions") or ():
        if action["action_id"] == MORE:
            action["action_id"], _, action["value"] = action["selected_option"]["value"].partition(" ")
    return next_()


class Listeners:
    def __init__(self, app: App, engine: Engine) -> None:
        self._app, self._engine = app, engine
        self.registered: list[Registered] = []
        app.use(_unfold_menu)

        # No person acts here, so there is nobody's access to check.
        @app.event("channel_id_changed")
        def follow_channel(event: dict[str, Any]) -> None:
            engine.record_channel_move(event["old_channel_id"], event["new_channel_id"])

    def command(self, which: Literal["trigger", "status", "watch"], handle: Handle) -> None:
        self._add("command", getattr(self._engine.settings.file.commands, which), handle)

    def action(self, action_id: Identifier, handle: Handle, any_member: bool = False) -> None:
        self._add("action", action_id, handle, any_member)

    def options(self, action_id: Identifier, handle: Handle) -> None:
        self._add("options", action_id, handle)

    def view(self, callback_id: Identifier, handle: Handle, any_member: bool = False) -> None:
        self._add("view", callback_id, handle, any_member)

    def view_closed(self, callback_id: Identifier, handle: Handle) -> None:
        self._add("view_closed", callback_id, handle)

    def event(self, event_type: str, handle: Handle) -> None:
        self._add("event", event_type, handle)

    def other_actions(self) -> None:
        """Call this last. Messages outlive the feature that posted them, and their buttons need an answer."""
        self._add("action", re.compile(".*"), _unknown_action)

    def _add(self, kind: str, identifier: Identifier, handle: Handle, any_member: bool = False) -> None:
        getattr(self._app, kind)(identifier)(gated(self._engine, handle, any_member))
        self.registered.append(Registered(kind, identifier, handle.__name__))


def _unknown_action(call: Call) -> None:
    log.warning("no feature has this action", action_id=call.action["action_id"])
    raise Refusal("That button no longer works, so nothing was done.")
