"""The only caller of Slack's Web API: budgets, timeouts, and errors sorted by what to do next."""

import ssl
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from functools import cached_property, partial
from http.client import HTTPException
from typing import Any, NamedTuple
from urllib.request import Request, urlopen

from prometheus_client import Counter
from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError, SlackClientError
from slack_sdk.web import SlackResponse

from bot.slack.blocks import Block, present
from bot.slack.messages import Message
from bot.slack.rate_limits import EDIT, POST, Budgets

CALLS = Counter("dagbot_slack_calls", "Calls to Slack's Web API.", ["method", "result"])
# Slack drops metadata whose type holds a dot.
METADATA_TYPE = "dagbot_message"
# An operator can replace a bad token, so these errors count as transient and no work is given up.
TOKEN_ERRORS = {"invalid_auth", "not_authed", "token_expired", "token_revoked", "account_inactive"}
_TRANSIENT_ERRORS = TOKEN_ERRORS | {
    "internal_error",
    "fatal_error",
    "service_unavailable",
    "request_timeout",
    "team_added_to_org",
    "org_login_required",
    "external_channel_migrating",
    "update_failed",
}
_CLOCK_SKEW_SECONDS = 300
_PAGE_SIZE = 500
# Before each try at a view that an acknowledgement opens, which Slack may not have yet.
_PLACEHOLDER_PAUSES = (0.1, 0.3, 0.8, 2, 4)


class SlackError(Exception):
    def __init__(self, code: str, detail: Any = None) -> None:
        super().__init__(f"{code}: {detail}" if detail else code)
        self.code = code


class SlackRefused(SlackError):
    """The same call would be refused again."""


class SlackUnavailable(SlackError):
    """It may or may not have happened."""


class SlackBusy(SlackUnavailable):
    """Over budget: it did not happen."""

    def __init__(self, seconds: float) -> None:
        super().__init__("ratelimited")
        self.seconds = seconds


class Identity(NamedTuple):
    user_id: str
    # Of the workspace, or of the Enterprise Grid organisation if the app is installed for all of it.
    team_id: str
    scopes: frozenset[str]
    is_org_wide: bool


class Upload(NamedTuple):
    id: str
    title: str


class Gateway:
    def __init__(self, token: str, api_url: str) -> None:
        # No retry handlers: the SDK's own would post twice when an answer is lost.
        client = partial(WebClient, token, api_url, ssl=ssl.create_default_context(), retry_handlers=[])
        self.client = client(timeout=10)
        # For look-ups during a command, which Slack allows three seconds.
        self._short_timeout = client(timeout=2)
        # Giving up on a slow post would not stop it, and trying again would make two.
        self._long_timeout = client(timeout=30)
        self.budgets = Budgets()

    @cached_property
    def identity(self) -> Identity:
        answer = self._call("auth.test", self.client.auth_test)
        scopes = frozenset(scope.strip() for scope in _header(answer, "x-oauth-scopes").split(","))
        return Identity(
            answer["user_id"], answer["team_id"], scopes, bool(answer.get("is_enterprise_install"))
        )

    def socket_url(self, app_token: str) -> str:
        return str(
            self._call("apps.connections.open", self.client.apps_connections_open, app_token=app_token)["url"]
        )

    def open_view(self, trigger_id: str, view: Block) -> Block:
        return dict(
            self._call("views.open", self.client.views_open, trigger_id=trigger_id, view=view)["view"]
        )

    def push_view(self, trigger_id: str, view: Block) -> Block:
        return dict(
            self._call("views.push", self.client.views_push, trigger_id=trigger_id, view=view)["view"]
        )

    def update_view(self, view_id: str, view: Block, view_hash: str | None = None) -> Block | None:
        """None when the person has closed it, or it has changed since `view_hash`."""
        try:
            answer = self._call(
                "views.update", self.client.views_update, view_id=view_id, view=view, hash=view_hash
            )
        except SlackRefused as error:
            if error.code in ("not_found", "hash_conflict"):
                return None
            raise
        return dict(answer["view"])

    def fill_placeholder(self, external_id: str, build: Callable[[], Block]) -> None:
        """Replaces a view that was just sent in an acknowledgement, unless the person has closed it."""
        first_at, view = time.monotonic() + _PLACEHOLDER_PAUSES[0], build()
        for pause in (max(0, first_at - time.monotonic()), *_PLACEHOLDER_PAUSES[1:]):
            time.sleep(pause)
            try:
                self._call("views.update", self.client.views_update, external_id=external_id, view=view)
                return
            except SlackError as error:
                if isinstance(error, SlackRefused) and error.code != "not_found":
                    raise
                time.sleep(error.seconds if isinstance(error, SlackBusy) else 0)

    def validate_view(self, view: Block) -> None:
        """Raises `SlackRefused` with what is wrong. Nobody is shown the view."""
        self._call("blocks.validate", self.client.blocks_validate, view=view)

    def publish_home(self, user_id: str, blocks: list[Block]) -> None:
        self._call(
            "views.publish",
            self.client.views_publish,
            user_id=user_id,
            view={"type": "home", "blocks": blocks},
        )

    def post(self, channel: str, message: Message, key: str, thread_ts: str | None, broadcast: bool) -> str:
        answer = self._call(
            POST,
            self._long_timeout.chat_postMessage,
            channel=channel,
            metadata={"event_type": METADATA_TYPE, "event_payload": {"key": key}},
            unfurl_links=False,
            unfurl_media=False,
            parse="none",
            **present(thread_ts=thread_ts, reply_broadcast=(broadcast and bool(thread_ts)) or None),
            **message.payload(),
        )
        return str(answer["ts"])

    def edit(self, channel: str, ts: str, message: Message) -> None:
        self._call(
            EDIT, self._long_timeout.chat_update, channel=channel, ts=ts, parse="none", **message.payload()
        )

    def post_privately(self, channel: str, user_id: str, message: Message, thread_ts: str | None) -> None:
        self._call(
            "chat.postEphemeral",
            self.client.chat_postEphemeral,
            channel=channel,
            user=user_id,
            parse="none",
            **present(thread_ts=thread_ts),
            **message.payload(),
        )

    def unfurl(self, channel: str, ts: str, unfurl_id: str | None, previews: Mapping[str, Message]) -> None:
        """`previews` is by address, exactly as Slack reported each."""
        place = (
            {"unfurl_id": unfurl_id, "source": "conversations_history"}
            if unfurl_id
            else {"channel": channel, "ts": ts}
        )
        unfurls = {address: {"blocks": preview.blocks} for address, preview in previews.items()}
        self._call("chat.unfurl", self.client.chat_unfurl, unfurls=unfurls, **place)

    def delete(self, channel: str, ts: str) -> None:
        self._call("chat.delete", self.client.chat_delete, channel=channel, ts=ts)

    def upload(self, name: str, title: str, content: bytes) -> Upload:
        """Nobody sees the file until `share`. The SDK's one call for both allows no check between them."""
        # With alt text, Slack accepts a file that is no picture and then never shows it.
        alt_text = title if name.endswith(".png") else None
        place = self._call(
            "files.getUploadURLExternal",
            self.client.files_getUploadURLExternal,
            filename=name,
            length=len(content),
            alt_txt=alt_text,
        )
        request = Request(place["upload_url"], content, {"Content-Type": "application/octet-stream"})
        try:
            urlopen(request, timeout=self._long_timeout.timeout, context=self.client.ssl).close()
        except (OSError, HTTPException) as error:
            raise SlackUnavailable("upload_failed", type(error).__name__) from error
        return Upload(place["file_id"], title)

    def share(self, file: Upload, channel: str, thread_ts: str | None) -> None:
        self._call(
            "files.completeUploadExternal",
            self._long_timeout.files_completeUploadExternal,
            files=[file._asdict()],
            channel_id=channel,
            thread_ts=thread_ts,
        )

    def shows(self, file: Upload, channel: str, thread_ts: str | None, since: datetime) -> bool:
        """Whether the conversation has the file yet. It needs a history scope, and not `files:read`."""
        messages = self._history(channel, thread_ts, since)
        return any(one.get("id") == file.id for message in messages for one in message.get("files") or ())

    def find(self, channel: str, thread_ts: str | None, key: str, since: datetime) -> str | None:
        return next(self.find_all(channel, thread_ts, key, since), None)

    def find_all(self, channel: str, thread_ts: str | None, key: str, since: datetime) -> Iterator[str]:
        """The `ts` of our messages with this key, or of our files with this name, if history shows them."""
        # No history scope, or not a member: a duplicate is better than silence.
        with suppress(SlackRefused):
            for message in self._history(channel, thread_ts, since):
                keys = [file.get("name") for file in message.get("files") or ()]
                keys.append(((message.get("metadata") or {}).get("event_payload") or {}).get("key"))
                if key in keys and message.get("user") == self.identity.user_id:
                    yield str(message["ts"])

    def _history(self, channel: str, thread_ts: str | None, since: datetime) -> Iterator[dict[str, Any]]:
        oldest = f"{since.timestamp() - _CLOCK_SKEW_SECONDS:.6f}"
        query = {"channel": channel, "oldest": oldest, "include_all_metadata": True}
        if thread_ts:
            pages = self._pages(
                "conversations.replies", self.client.conversations_replies, ts=thread_ts, **query
            )
        else:
            pages = self._pages("conversations.history", self.client.conversations_history, **query)
        for page in pages:
            yield from page["messages"]

    def _pages(
        self, method: str, send: Callable[..., SlackResponse], **query: Any
    ) -> Iterator[SlackResponse]:
        while True:
            page = self._call(method, send, limit=_PAGE_SIZE, **query)
            yield page
            query["cursor"] = (page.get("response_metadata") or {}).get("next_cursor")
            if not query["cursor"]:
                return

    def user(self, user_id: str) -> dict[str, Any]:
        return dict(self._call("users.info", self._short_timeout.users_info, user=user_id)["user"])

    def workspaces(self) -> list[str]:
        """The IDs of those that have the app: one, unless it is installed for a whole organisation."""
        if not self.identity.is_org_wide:
            return [self.identity.team_id]
        pages = self._pages("auth.teams.list", self._short_timeout.auth_teams_list)
        return [team["id"] for page in pages for team in page["teams"]]

    def groups(self, workspace: str, is_for_person: bool = True) -> list[dict[str, Any]]:
        """Every user group of a workspace with its members, in one call."""
        client = self._short_timeout if is_for_person else self.client
        team_id = workspace if self.identity.is_org_wide else None
        answer = self._call("usergroups.list", client.usergroups_list, include_users=True, team_id=team_id)
        return list(answer["usergroups"])

    def channel_members(self, channel: str) -> Iterator[str]:
        for page in self._pages("conversations.members", self.client.conversations_members, channel=channel):
            yield from page["members"]

    def conversation(self, channel: str) -> dict[str, Any]:
        return dict(
            self._call("conversations.info", self._short_timeout.conversations_info, channel=channel)[
                "channel"
            ]
        )

    def permalink(self, channel: str, ts: str) -> str:
        found = self._call("chat.getPermalink", self.client.chat_getPermalink, channel=channel, message_ts=ts)
        return str(found["permalink"])

    def open_dm(self, user_id: str) -> str:
        return str(
            self._call("conversations.open", self._short_timeout.conversations_open, users=user_id)[
                "channel"
            ]["id"]
        )

    def _call(self, method: str, send: Callable[..., SlackResponse], **arguments: Any) -> SlackResponse:
        channel = arguments.get("channel", "")
        if wait := self.budgets.take(method, channel):
            raise SlackBusy(wait)
        try:
            answer = send(**arguments)
        except SlackApiError as error:
            failure = _classify(error.response)
        except (OSError, HTTPException, SlackClientError) as error:
            failure = SlackUnavailable("no_answer", type(error).__name__)
        else:
            CALLS.labels(method, "ok").inc()
            return answer
        CALLS.labels(method, failure.code).inc()
        if isinstance(failure, SlackBusy):
            self.budgets.pause(method, channel, failure.seconds)
        raise failure


def _header(answer: SlackResponse, name: str) -> str:
    return next((str(value) for key, value in answer.headers.items() if key.lower() == name), "")


def _classify(answer: Any) -> SlackError:
    if not isinstance(answer, SlackResponse):
        return SlackUnavailable("error_page")
    data = answer.data if isinstance(answer.data, dict) else {}
    code = data.get("error") or "error_page"
    if answer.status_code == 429 or code in ("ratelimited", "rate_limited"):
        seconds = _header(answer, "retry-after")
        return SlackBusy(int(seconds) if seconds.isdigit() else 5)
    # The SDK words a body that is not JSON as an error of its own, with spaces in it.
    if answer.status_code != 200 or " " in code:
        return SlackUnavailable(f"http_{answer.status_code}")
    if code in _TRANSIENT_ERRORS:
        return SlackUnavailable(code)
    return SlackRefused(code, data.get("errors") or (data.get("response_metadata") or {}).get("messages"))
