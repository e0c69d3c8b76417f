"""The HTTP side of the Web API: arguments, tokens, scopes, budgets, faults and the call log."""

import asyncio
import json
from collections.abc import Callable
from typing import Any

from aiohttp import web

from bot.demo.sandbox import Json
from bot.demo.sandbox.budgets import Budgets
from bot.demo.sandbox.faults import Faults
from bot.demo.sandbox.journal import Call, Refusal
from bot.demo.sandbox.methods import METHODS, Method, chat, files
from bot.demo.sandbox.sockets import Sockets
from bot.demo.sandbox.state import State

_CONNECT = "apps.connections.open"
_FLAGS = (
    "include_all_metadata",
    "include_users",
    "inclusive",
    "link_names",
    "mrkdwn",
    "reply_broadcast",
    "unfurl_links",
    "unfurl_media",
)
# Arguments that are not strings. In a form or a query they arrive as JSON text.
_TYPES: dict[str, type] = {
    **dict.fromkeys(("view", "message", "metadata", "unfurls"), dict),
    **dict.fromkeys(("blocks", "files", "attachments"), list),
    **dict.fromkeys(("limit", "length"), int),
    **dict.fromkeys(_FLAGS, int),
}
_STRINGS = ("channel", "channel_id", "text", "ts", "thread_ts", "message_ts", "user", "user_id", "usergroup")


class RateLimited(Refusal):
    def __init__(self, retry_after: int) -> None:
        super().__init__("ratelimited")
        self.retry_after = retry_after


def _decoded(key: str, value: Any) -> Any:
    if key in _TYPES and isinstance(value, str):
        try:
            value = json.loads(value)
        except ValueError:
            return value
    return bool(value) if key in _FLAGS and isinstance(value, int) else value


async def _arguments(request: web.Request) -> Json | None:
    """None when the body is not what its type says."""
    try:
        body = await (request.json() if request.content_type == "application/json" else request.post())
        given = {**request.query, **body}
    except (ValueError, TypeError):
        return None
    return {key: _decoded(key, value) for key, value in given.items() if value is not None}


def _check_arguments(arguments: Json | None, required: tuple[str, ...] = ()) -> Json:
    if arguments is None:
        raise Refusal("invalid_json", malformed=True)
    expected = {**dict.fromkeys((*_STRINGS, *required), str), **_TYPES}
    wrong = [f"missing required field: {key}" for key in required if not arguments.get(key)] + [
        f"{key} has the wrong type"
        for key, value in arguments.items()
        if not isinstance(value, expected.get(key, object))
    ]
    if wrong:
        raise Refusal("invalid_arguments", *wrong, malformed=True)
    return arguments


class WebApi:
    def __init__(self, state: State, sockets: Sockets, faults: Faults, budget_scale: float) -> None:
        self._state = state
        self._faults = faults
        self._budgets = Budgets(state.clock, budget_scale)
        self._methods = {**METHODS, _CONNECT: Method(lambda *_: {"url": sockets.new_url()}, 50)}

    def routes(self) -> list[web.RouteDef]:
        return [
            web.route("*", "/api/{method}", self._call),
            web.post("/respond/{key}", self._respond),
            web.post("/upload/{file}", self._upload),
        ]

    async def _call(self, request: web.Request) -> web.Response:
        name = request.match_info["method"]
        arguments = await _arguments(request)
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        token = (arguments or {}).pop("token", token)
        response = await self._serve(request, name, arguments, lambda: self._apply(name, token, arguments))
        if token == self._state.app.bot_token:
            response.headers["x-oauth-scopes"] = ",".join(sorted(self._state.app.scopes))
        return response

    async def _respond(self, request: web.Request) -> web.Response:
        content = await _arguments(request)

        def apply() -> Json:
            self._state.messages.respond(request.match_info["key"], _check_arguments(content))
            return {}

        return await self._serve(request, "response_url", content, apply, refusal_status=404)

    async def _upload(self, request: web.Request) -> web.Response:
        file_id, content = request.match_info["file"], await request.read()
        return await self._serve(
            request,
            "upload",
            {"file": file_id},
            lambda: files.receive(self._state, file_id, content),
            refusal_status=400,
        )

    def _apply(self, name: str, token: str, given: Json | None) -> Json:
        method = self._methods.get(name)
        if method is None:
            raise Refusal("unknown_method", "the sandbox does not have this method", malformed=True)
        app = self._state.app
        if method.needs_token and token != (app.app_token if name == _CONNECT else app.bot_token):
            ours = token in (app.app_token, app.bot_token)
            raise Refusal("not_allowed_token_type" if ours else "invalid_auth" if token else "not_authed")
        if method.scope:
            app.use_scope(method.scope)
        arguments = _check_arguments(given, method.required)
        channel = chat.destination(self._state, arguments["channel"]) if name == "chat.postMessage" else None
        if retry_after := self._budgets.spend(name, method.per_minute, channel.id if channel else None):
            raise RateLimited(retry_after)
        return method.apply(self._state, arguments)

    async def _serve(
        self,
        request: web.Request,
        name: str,
        arguments: Json | None,
        apply: Callable[[], Json],
        refusal_status: int = 200,
    ) -> web.Response:
        arguments = arguments or {}
        journal = self._state.journal
        faults = self._faults.take(name, arguments)
        for fault in faults:
            await asyncio.sleep(fault.delay)
            if fault.before:
                await asyncio.to_thread(fault.before, arguments)

        if injected := next((fault for fault in faults if fault.error), None):
            result = {"ok": False, "error": injected.error}
            status = refusal_status if injected.status == 200 else injected.status
            retry_after = injected.retry_after
        else:
            result, status, retry_after = self._attempt(name, apply, refusal_status)
        journal.calls.append(Call(name, arguments, result, status))
        journal.changed()

        for fault in faults:
            if fault.after:
                await asyncio.to_thread(fault.after, arguments)
            if fault.lose_answer and request.transport:
                request.transport.abort()
        if status >= 500:
            return web.Response(status=status, text="<h1>Server Error</h1>", content_type="text/html")
        headers = {"Retry-After": str(retry_after)} if status == 429 else {}
        return web.json_response(result, status=status, headers=headers)

    def _attempt(self, name: str, apply: Callable[[], Json], refusal_status: int) -> tuple[Json, int, int]:
        """The answer, its HTTP status and its Retry-After."""
        try:
            return {"ok": True, **apply()}, 200, 0
        except RateLimited as limited:
            return limited.answer, 429, limited.retry_after
        except Refusal as refusal:
            if refusal.malformed:
                self._state.journal.violation(refusal.error, f"{name}: {refusal}")
            return refusal.answer, refusal_status, 0
