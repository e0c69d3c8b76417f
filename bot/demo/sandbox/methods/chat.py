"""chat.*"""

import json
import re

from bot.demo.sandbox import Json
from bot.demo.sandbox.blockkit import problems
from bot.demo.sandbox.controls import with_ids
from bot.demo.sandbox.journal import Refusal
from bot.demo.sandbox.messages import TEXT_CUT_AT
from bot.demo.sandbox.methods.conversations import joined_channel, known_channel
from bot.demo.sandbox.state import State
from bot.demo.sandbox.workspace import BOT_USER_ID, Channel

TEXT_LIMIT = 4000
METADATA_BYTES = 4000


def destination(state: State, name: str) -> Channel | None:
    """A post may name a channel or a person; a person means their DM with the app."""
    if name in state.workspace.users:
        return state.workspace.direct_channel(name, BOT_USER_ID)
    return state.workspace.find_channel(name)


def post_message(state: State, arguments: Json) -> Json:
    target = destination(state, arguments["channel"])
    channel = _writable(state, target.id if target else "")
    if channel.archived:
        raise Refusal("is_archived")
    if channel.scope_family == "im":
        if not state.app.tabs.get("messages_tab_enabled"):
            raise Refusal("messages_tab_disabled")
        if any(state.workspace.users[member].deleted for member in channel.members):
            raise Refusal("channel_not_found")
    metadata, warning = _metadata(state, arguments)
    parts = [arguments]
    text = arguments.get("text", "")[:TEXT_CUT_AT]
    if len(text) > TEXT_LIMIT and not arguments.get("blocks"):
        parts = [{**arguments, "text": text[at : at + TEXT_LIMIT]} for at in range(0, len(text), TEXT_LIMIT)]
    posted = [state.messages.post(channel, part, metadata=metadata) for part in parts]
    for listener in state.on_post:
        listener(channel, posted[-1])
    return {"channel": channel.id, "ts": posted[-1].ts, "message": posted[-1].as_json(), **warning}


def update(state: State, arguments: Json) -> Json:
    channel = _writable(state, arguments["channel"])
    message = channel.stored(arguments["ts"])
    if message is None:
        raise Refusal("message_not_found")
    if message.user_id != BOT_USER_ID:
        raise Refusal("cant_update_message")
    if channel.archived:
        raise Refusal("is_inactive")
    if len(arguments.get("text", "").encode("utf-8", "surrogatepass")) > TEXT_LIMIT:
        raise Refusal("msg_too_long", malformed=True)
    if arguments.get("reply_broadcast"):
        if "text" in arguments or "blocks" in arguments:
            raise Refusal("no_dual_broadcast_content_update", malformed=True)
        message.broadcast = message.thread_ts is not None
        return {"channel": channel.id, "ts": message.ts, "message": message.as_json()}
    if _has_rich_text(message.blocks) and arguments.get("blocks") and not _has_rich_text(arguments["blocks"]):
        raise Refusal("block_mismatch", "rich_text cannot be replaced by other blocks", malformed=True)
    metadata, warning = _metadata(state, arguments)
    state.messages.edit(message, arguments)
    if "metadata" in arguments:
        message.metadata = metadata
    return {"channel": channel.id, "ts": message.ts, "message": message.as_json(), **warning}


def delete(state: State, arguments: Json) -> Json:
    channel = _writable(state, arguments["channel"])
    message = channel.stored(arguments["ts"])
    if message is None:
        raise Refusal("message_not_found")
    if message.user_id != BOT_USER_ID or channel.archived:
        raise Refusal("cant_delete_message")
    message.deleted = True
    return {"channel": channel.id, "ts": message.ts}


def post_ephemeral(state: State, arguments: Json) -> Json:
    target = destination(state, arguments["channel"])
    channel = joined_channel(state, target.id if target else "")
    if channel.archived:
        raise Refusal("is_archived")
    if arguments["user"] not in channel.members:
        raise Refusal("user_not_in_channel")
    return {"message_ts": state.messages.post(channel, arguments, only_for=arguments["user"]).ts}


def unfurl(state: State, arguments: Json) -> Json:
    """The app need not be in the conversation."""
    if "unfurl_id" in arguments:
        message = state.unfurlable.get((arguments["unfurl_id"], arguments.get("source", "")))
    else:
        channel = state.workspace.channels.get(arguments.get("channel", ""))
        message = channel.stored(arguments.get("ts")) if channel else None
    if message is None or message.deleted:
        raise Refusal("cannot_find_message")
    for url, content in arguments["unfurls"].items():
        if url not in message.links:
            raise Refusal("cannot_unfurl_url", url, malformed=True)
        found = problems("message", content)
        if found or not content.get("blocks") or _has_rich_text(content["blocks"]):
            raise Refusal("invalid_blocks", *found or ["needs blocks, and no rich_text"], malformed=True)
    message.unfurls = message.unfurls | {
        url: with_ids(one["blocks"]) for url, one in arguments["unfurls"].items()
    }
    return {}


def permalink(state: State, arguments: Json) -> Json:
    channel = known_channel(state, arguments["channel"])
    message = channel.stored(arguments["message_ts"])
    if message is None:
        raise Refusal("message_not_found")
    thread = f"?thread_ts={message.thread_ts}&cid={channel.id}" if message.thread_ts else ""
    address = f"{state.url}/archives/{channel.id}/p{message.ts.replace('.', '')}{thread}"
    return {"channel": channel.id, "permalink": address}


def _writable(state: State, channel_id: str) -> Channel:
    channel = known_channel(state, channel_id)
    if not channel.has_bot:
        if "chat:write.public" not in state.app.scopes:
            raise Refusal("not_in_channel")
        state.app.use_scope("chat:write.public")
    return channel


def _has_rich_text(blocks: list[Json]) -> bool:
    return any(isinstance(block, dict) and block.get("type") == "rich_text" for block in blocks)


def _metadata(state: State, arguments: Json) -> tuple[Json | None, Json]:
    """The metadata to keep, and the warning to answer with when Slack would drop it."""
    metadata = arguments.get("metadata")
    if not metadata:
        return None, {}
    if len(json.dumps(metadata)) > METADATA_BYTES:
        raise Refusal("metadata_too_large", malformed=True)
    payload = metadata.get("event_payload")
    flat = isinstance(payload, dict) and not any(isinstance(value, dict) for value in payload.values())
    if flat and re.fullmatch(r"[A-Za-z0-9_-]+", str(metadata.get("event_type", ""))):
        return metadata, {}
    state.journal.violation("invalid_metadata_schema", f"metadata was dropped: {metadata}")
    return None, {"warning": "invalid_metadata_schema"}
