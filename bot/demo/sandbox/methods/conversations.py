"""conversations.*"""

from collections import Counter
from decimal import Decimal

from bot.demo.sandbox import Json
from bot.demo.sandbox.journal import Refusal
from bot.demo.sandbox.state import State
from bot.demo.sandbox.workspace import BOT_USER_ID, Channel, Message

DEFAULT_PAGE = 100
LARGEST_PAGE = 999


def known_channel(state: State, channel_id: str) -> Channel:
    """To the app, a private conversation that it is not in does not exist."""
    channel = state.workspace.channels.get(channel_id)
    if channel is None or (channel.private and not channel.has_bot):
        raise Refusal("channel_not_found")
    return channel


def joined_channel(state: State, channel_id: str) -> Channel:
    channel = known_channel(state, channel_id)
    if not channel.has_bot:
        raise Refusal("not_in_channel")
    return channel


def info(state: State, arguments: Json) -> Json:
    channel = known_channel(state, arguments["channel"])
    state.app.use_scope(f"{channel.scope_family}:read")
    found: Json = {"id": channel.id, "is_archived": channel.archived, "is_im": channel.scope_family == "im"}
    if found["is_im"]:
        return {"channel": found | {"user": next(iter(channel.members - {BOT_USER_ID}), BOT_USER_ID)}}
    found |= {
        "name": channel.name,
        "is_channel": not channel.direct,
        "is_mpim": channel.direct,
        "is_private": channel.private,
        "is_member": channel.has_bot,
        "is_shared": channel.shared,
        "is_ext_shared": channel.shared,
        "is_pending_ext_shared": False,
    }
    return {"channel": found}


def members(state: State, arguments: Json) -> Json:
    channel = known_channel(state, arguments["channel"])
    state.app.use_scope(f"{channel.scope_family}:read")
    rest = sorted(each for each in channel.members.copy() if each >= arguments.get("cursor", ""))
    limit = min(arguments.get("limit") or DEFAULT_PAGE, LARGEST_PAGE)
    return {"members": rest[:limit], "response_metadata": {"next_cursor": "".join(rest[limit : limit + 1])}}


def open_direct(state: State, arguments: Json) -> Json:
    user = state.workspace.users.get(arguments["users"])
    if user is None:
        raise Refusal("user_not_found")
    if user.deleted:
        raise Refusal("user_disabled")
    return {"channel": {"id": state.workspace.direct_channel(user.id, BOT_USER_ID).id}}


def history(state: State, arguments: Json) -> Json:
    channel = _readable(state, arguments)
    messages = [each for each in reversed(channel.visible()) if not each.thread_ts or each.broadcast]
    return _page(channel, _in_range(messages, arguments), arguments, newest_first=True)


def replies(state: State, arguments: Json) -> Json:
    channel = _readable(state, arguments)
    parent = channel.stored(arguments["ts"])
    thread = [each for each in channel.visible() if each.thread_ts == arguments["ts"]]
    if not parent and not thread:
        raise Refusal("thread_not_found")
    messages = ([parent] if parent else []) + _in_range(thread, arguments)
    return _page(channel, messages, arguments, newest_first=False)


def _readable(state: State, arguments: Json) -> Channel:
    state.app.use_scope(f"{known_channel(state, arguments['channel']).scope_family}:history")
    return joined_channel(state, arguments["channel"])


def _timestamp(arguments: Json, key: str, error: str, default: str) -> Decimal:
    text = str(arguments.get(key) or default)
    whole, _, fraction = text.partition(".")
    if not (whole + fraction).isdecimal() or len(fraction) > 6:
        raise Refusal(error, f"{key} must be seconds with at most six decimals", malformed=True)
    return Decimal(text)


def _in_range(messages: list[Message], arguments: Json) -> list[Message]:
    oldest = _timestamp(arguments, "oldest", "invalid_ts_oldest", "0")
    latest = _timestamp(arguments, "latest", "invalid_ts_latest", "9" * 11)
    edges = (oldest, latest) if arguments.get("inclusive") else ()
    return [each for each in messages if oldest < Decimal(each.ts) < latest or Decimal(each.ts) in edges]


def _page(channel: Channel, messages: list[Message], arguments: Json, *, newest_first: bool) -> Json:
    if arguments.get("cursor"):
        start = _timestamp(arguments, "cursor", "invalid_cursor", "0")
        direction = -1 if newest_first else 1
        messages = [each for each in messages if (Decimal(each.ts) - start) * direction >= 0]
    limit = min(arguments.get("limit") or DEFAULT_PAGE, LARGEST_PAGE)
    reply_counts = Counter(each.thread_ts for each in channel.visible())
    page = [
        each.as_json(whole_metadata=bool(arguments.get("include_all_metadata")))
        | ({"thread_ts": each.ts, "reply_count": reply_counts[each.ts]} if reply_counts[each.ts] else {})
        for each in messages[:limit]
    ]
    more = {"response_metadata": {"next_cursor": messages[limit].ts}} if len(messages) > limit else {}
    return {"messages": page, "has_more": bool(more), **more}
