"""The Web API methods that the sandbox answers, each with its budget, scope and required arguments."""

from collections.abc import Callable
from dataclasses import dataclass

from bot.demo.sandbox import Json
from bot.demo.sandbox.methods import blocks, chat, conversations, files, people, views
from bot.demo.sandbox.state import State


@dataclass(frozen=True)
class Method:
    apply: Callable[[State, Json], Json]
    per_minute: int
    scope: str | None = None
    required: tuple[str, ...] = ()
    needs_token: bool = True


METHODS = {
    "auth.test": Method(people.auth_test, 300),
    "auth.teams.list": Method(people.list_teams, 20),
    "blocks.validate": Method(blocks.validate, 50, needs_token=False),
    "users.info": Method(people.user_info, 100, "users:read", ("user",)),
    "usergroups.list": Method(people.list_groups, 20, "usergroups:read"),
    "views.open": Method(views.open_modal, 100, None, ("trigger_id", "view")),
    "views.push": Method(views.push, 100, None, ("trigger_id", "view")),
    "views.update": Method(views.update, 100, None, ("view",)),
    "views.publish": Method(views.publish, 100, None, ("user_id", "view")),
    "chat.postMessage": Method(chat.post_message, 300, "chat:write", ("channel",)),
    "chat.update": Method(chat.update, 50, "chat:write", ("channel", "ts")),
    "chat.delete": Method(chat.delete, 50, "chat:write", ("channel", "ts")),
    "chat.postEphemeral": Method(chat.post_ephemeral, 100, "chat:write", ("channel", "user")),
    "chat.unfurl": Method(chat.unfurl, 50, "links:write", ("unfurls",)),
    "chat.getPermalink": Method(chat.permalink, 300, None, ("channel", "message_ts")),
    "conversations.open": Method(conversations.open_direct, 50, "im:write", ("users",)),
    # These four need the scope for the kind of conversation.
    "conversations.info": Method(conversations.info, 50, None, ("channel",)),
    "conversations.members": Method(conversations.members, 100, None, ("channel",)),
    "conversations.history": Method(conversations.history, 50, None, ("channel",)),
    "conversations.replies": Method(conversations.replies, 50, None, ("channel", "ts")),
    "files.getUploadURLExternal": Method(files.upload_url, 100, "files:write", ("filename", "length")),
    "files.completeUploadExternal": Method(files.complete, 100, "files:write", ("files",)),
}
