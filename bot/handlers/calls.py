"""One thing that a person did in Slack, and the gate that each passes before its listener."""

import json
import secrets
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import structlog
from prometheus_client import Counter
from slack_bolt import Ack, Respond

from bot.core.errors import Refusal
from bot.core.text.typed import clean_command
from bot.engine.runtime import access
from bot.engine.runtime.access import Actor
from bot.engine.runtime.engine import Engine
from bot.slack.gateway import SlackError, SlackUnavailable
from bot.slack.views.blocks import Block, Message, modal, plain_section, section
from bot.slack.views.text import clip, escape
from bot.store.database import StoreUnavailable

log = structlog.get_logger()
CALLS = Counter("dagbot_interactions", "Commands, clicks and submissions.", ["listener", "result"])
# A command's answer rides on its acknowledgement if it is ready by then, and else goes by its response URL.
ACK_SECONDS = 0.4


class Call:
    actor: Actor

    def __init__(self, engine: Engine, body: dict[str, Any], ack: Ack, respond: Respond) -> None:
        self.engine, self.body = engine, body
        self._ack, self._respond = ack, respond
        self._unacknowledged = threading.Lock()
        self.kind: str = "command" if "command" in body else body["type"]
        self.view: Block = body.get("view") or {}
        self.action: Block = (body.get("actions") or [{}])[0]
        # Each modal of ours keeps a JSON object there, with the channel that it was opened from.
        self.metadata: dict[str, Any] = json.loads(self.view.get("private_metadata") or "{}")
        self.trigger_id: str = body.get("trigger_id", "")
        self.user_id: str = body.get("user_id") or (body.get("user") or {}).get("id") or body["event"]["user"]
        self.channel: str | None = (
            body.get("channel_id") or (body.get("channel") or {}).get("id") or self.metadata.get("channel")
        )

    @property
    def text(self) -> str:
        return clean_command(self.body.get("text") or "")

    @property
    def asks_for_help(self) -> bool:
        return self.text.lower().strip("-—–`") in ("help", "?", "h")

    @property
    def value(self) -> str:
        """Of the button that was pressed, or the option that was chosen."""
        return str(self.action.get("value") or (self.action.get("selected_option") or {}).get("value", ""))

    @property
    def message_ts(self) -> str | None:
        container = self.body.get("container") or {}
        return None if container.get("is_ephemeral") else container.get("message_ts")

    @property
    def in_modal(self) -> bool:
        return self.view.get("type") == "modal"

    def ack(self, **payload: Any) -> bool:
        """False when it was acknowledged already."""
        if is_first := self._unacknowledged.acquire(blocking=False):
            self._ack(**payload)
        return is_first

    def reply(self, message: Message, replace: bool = False) -> None:
        """Answer a command or a click, for this person's eyes only."""
        if self.kind == "command" and self.ack(**message.payload()):
            return
        if self.body.get("response_url"):
            self._respond(response_type="ephemeral", replace_original=replace, **message.payload())
        else:
            self.show(
                modal("dagbot", message.blocks, metadata=json.dumps({"channel": self.channel})), replace
            )

    def share(self, message: Message) -> None:
        self._respond(response_type="in_channel", replace_original=False, **message.payload())

    def show(self, view: Block, replace: bool = False) -> Block | None:
        """Open a modal: on top of the one that the click came from, or in its place."""
        if not self.in_modal:
            return self.engine.slack.open_view(self.trigger_id, view)
        if replace:
            return self.engine.slack.update_view(self.view["id"], view)
        return self.engine.slack.push_view(self.trigger_id, view)

    def tell(self, text: str, replace: bool = False) -> None:
        """Say it wherever the person is looking, losing nothing that they typed."""
        inputs = [block["block_id"] for block in self.view.get("blocks", ()) if block["type"] == "input"]
        if self.kind == "view_submission" and inputs:
            self.ack(response_action="errors", errors={inputs[0]: clip(text, 500)})
        elif self.kind == "view_submission":
            self.ack(response_action="push", view=modal("dagbot", [plain_section(text)], close="Back"))
        elif self.kind == "block_suggestion":
            self.ack(options=[])
        elif self.kind == "event_callback":
            self.engine.slack.publish_home(self.user_id, [plain_section(text)])
        elif self.kind != "view_closed":
            self.reply(Message(escape(text), [section(escape(text))]), replace)


def gated(engine: Engine, handle: Callable[[Call], None]) -> Callable[..., None]:
    """A Bolt listener that checks access first, always acknowledges, and shows no traceback."""
    name = handle.__name__

    def listener(body: dict[str, Any], ack: Ack, respond: Respond) -> None:
        call = Call(engine, body, ack, respond)
        if call.kind == "block_actions":
            call.ack()
        impatience = threading.Timer(ACK_SECONDS, call.ack)
        if call.kind == "command":
            impatience.start()
        try:
            call.actor = access.admit(engine, call.user_id, call.channel, name.replace("_", " "))
            handle(call)
            result = "ok"
        except Exception as error:
            result = "refused" if isinstance(error, Refusal) else "error"
            # When Slack delivers something twice, the first copy has opened the modal.
            if not (isinstance(error, SlackError) and error.code == "exchanged_trigger_id"):
                with suppress(SlackError, OSError):
                    call.tell(explain(error))
        impatience.cancel()
        call.ack()
        CALLS.labels(name, result).inc()

    listener.__name__ = name
    return listener


def explain(error: Exception) -> str:
    """A refusal's own words; for anything else, a reference that is also in the log."""
    if isinstance(error, StoreUnavailable):
        log.warning("database unavailable", cause=error.cause)
    if isinstance(error, Refusal):
        return str(error)
    if isinstance(error, SlackUnavailable) or getattr(error, "code", "") == "expired_trigger_id":
        log.warning("Slack did not take an answer", cause=str(error))
        return "Slack did not take my answer in time. Try again."
    reference = secrets.token_hex(4)
    log.error("unexpected error", reference=reference, exc_info=error)
    return f"Something went wrong in the bot. Try again, or give its operator this reference: {reference}"
