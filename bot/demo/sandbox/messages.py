"""Posting and editing messages, through the Web API, an acknowledgement or a response URL."""

import secrets
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from bot.demo.sandbox import Json
from bot.demo.sandbox.blockkit import BLOCKS_TOO_LONG, ONE_TABLE, objects, problems
from bot.demo.sandbox.controls import with_ids
from bot.demo.sandbox.journal import Clock, Refusal
from bot.demo.sandbox.markup import BROADCASTS, Reader
from bot.demo.sandbox.workspace import BOT_USER_ID, Channel, Message, Workspace

LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "::1")
RESPONSE_USES = 5
RESPONSE_SECONDS = 30 * 60
TEXT_CUT_AT = 40_000


@dataclass
class Conversation:
    """Where the answers to one command or click go."""

    user_id: str
    channel: Channel
    trigger_id: str
    source: Message | None
    issued_at: float
    uses: int = 0


def _formatting(content: Json) -> Json:
    return {key: content[key] for key in ("mrkdwn", "link_names", "parse") if key in content}


def _as_drawn(content: Json) -> list[Json]:
    """Slack may draw a table at the bottom of its message, wherever it was sent."""
    return sorted(with_ids(content.get("blocks") or []), key=lambda block: block["type"] == "table")


class Messages:
    def __init__(self, workspace: Workspace, clock: Clock) -> None:
        self._workspace = workspace
        self._clock = clock
        self._reader = Reader(workspace)
        self._conversations: dict[str, Conversation] = {}

    def post(self, channel: Channel, content: Json, **fields: Any) -> Message:
        """Checks what the app sent, then adds it."""
        self._check(content)
        # A reply to a message that is gone lands in the channel itself.
        parent = channel.stored(content.get("thread_ts"))
        return self.add(
            channel,
            BOT_USER_ID,
            (content.get("text") or "")[:TEXT_CUT_AT],
            blocks=_as_drawn(content),
            thread_ts=parent and (parent.thread_ts or parent.ts),
            broadcast=bool(parent and content.get("reply_broadcast")),
            formatting=_formatting(content),
            **fields,
        )

    def add(self, channel: Channel, user_id: str, text: str, **fields: Any) -> Message:
        message = Message(channel.id, self._workspace.new_ts(), user_id, text, **{"blocks": [], **fields})
        reached = {name: self._reached(name, channel) for name in self._reader.mentions(message)}
        message.pings = frozenset(name for name, people in reached.items() if people)
        if not message.only_for:
            in_dm = channel.members if channel.direct else ()
            message.notified = frozenset(in_dm).union(*reached.values()) - {user_id}
        channel.messages[message.ts] = message
        return message

    def _reached(self, mention: str, channel: Channel) -> set[str]:
        if mention in BROADCASTS:
            return set(channel.members)
        group = self._workspace.groups.get(mention)
        return (group.members if group else {mention}) & channel.members

    def edit(self, message: Message, content: Json) -> None:
        """Text without blocks deletes the blocks; blocks without text keep the text."""
        self._check(content)
        message.blocks = _as_drawn(content)
        message.text = content.get("text") or message.text
        message.formatting = _formatting(content)
        message.edits += 1

    def new_response_key(
        self, user_id: str, channel: Channel, trigger_id: str, source: Message | None = None
    ) -> str:
        key = secrets.token_urlsafe(16)
        self._conversations[key] = Conversation(user_id, channel, trigger_id, source, self._clock.now())
        return key

    def respond(self, key: str, content: Json) -> None:
        conversation = self._conversations.get(key)
        if conversation is None or self._clock.now() - conversation.issued_at > RESPONSE_SECONDS:
            raise Refusal("expired_url")
        if conversation.uses >= RESPONSE_USES:
            raise Refusal("used_url", malformed=True)
        conversation.uses += 1
        source = conversation.source
        if source and content.get("delete_original"):
            source.deleted = True
        elif source and content.get("replace_original", True):
            if source.deleted:
                raise Refusal("message_not_found")
            self.edit(source, content)
        else:
            self.answer(key, content)

    def answer(self, key: str, content: Json) -> None:
        conversation = self._conversations[key]
        only_for = None if content.get("response_type") == "in_channel" else conversation.user_id
        if only_for:
            # A private answer shows in the channel, whichever thread was clicked in or named.
            content = {**content, "thread_ts": None}
        self.post(conversation.channel, content, only_for=only_for, answers=conversation.trigger_id)

    def _check_images(self, blocks: Any) -> None:
        for image in objects(blocks):
            if "slack_file" in image:
                reference = image["slack_file"]
                file = self._workspace.files.get(reference.get("id") or reference["url"].split("/")[-1])
                if not (file and file.processed and file.is_picture):
                    raise Refusal("invalid_blocks", "invalid slack file")
            elif "image_url" in image and urlsplit(image["image_url"]).hostname in LOOPBACK_HOSTS:
                raise Refusal("invalid_blocks", "downloading image failed", malformed=True)

    def _check(self, content: Json) -> None:
        if not content.get("text") and not content.get("blocks"):
            raise Refusal("no_text", malformed=True)
        if found := problems("message", content):
            error = BLOCKS_TOO_LONG if found[0].startswith(BLOCKS_TOO_LONG) else "invalid_blocks"
            if found[0].startswith(ONE_TABLE):
                error = "invalid_attachments"
            raise Refusal(error, *found, malformed=True)
        self._check_images(content.get("blocks"))
