"""The browser page: its files, its feed of screens, and the things that a person does in it."""

import asyncio
import mimetypes
import time
from collections.abc import Awaitable, Callable
from functools import cache
from pathlib import Path
from zoneinfo import available_timezones

from aiohttp import web

from bot.demo.sandbox import Json
from bot.demo.sandbox.client import Client, Impossible, Outcome, Surface
from bot.demo.sandbox.controls import Control
from bot.demo.sandbox.screen import Screen
from bot.demo.sandbox.state import State
from bot.demo.sandbox.views import View
from bot.demo.sandbox.workspace import BOT_USER_ID, Channel, Unfurl, User

STATIC = Path(__file__).with_name("static")
LONG_POLL_SECONDS = 20
_PICTURES = ("image/png", "image/jpeg", "image/gif")
_NO_ANSWER = "The app did not answer in time. Please try again."
_POLICY = {"Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'"}
_zones = cache(available_timezones)


class Page:
    def __init__(self, state: State, client: Client) -> None:
        self._state = state
        self._client = client
        self._actions: dict[str, Callable[[User, Json], Awaitable[Outcome | Json]]] = {
            "type": self._type,
            "use": self._use,
            "options": self._options,
            "submit": lambda user, request: client.submit(user, self._view(request)),
            "close": lambda user, request: client.close(
                user, self._view(request), whole_stack=request["whole_stack"]
            ),
            "open_app": lambda user, request: client.open_app(user, request["tab"]),
        }

    def routes(self) -> list[web.AbstractRouteDef]:
        return [
            web.get("/", self._index),
            web.get("/archives/{channel}/{message}", self._index),
            web.static("/static", STATIC),
            web.get("/files/{file}", self._file),
            web.get("/page/screen", self._screen),
            web.post("/page/{action}", self._act),
        ]

    async def _index(self, request: web.Request) -> web.FileResponse:
        return web.FileResponse(STATIC / "index.html", headers=_POLICY)

    async def _file(self, request: web.Request) -> web.Response:
        file = self._state.workspace.files.get(request.match_info["file"])
        if file is None or not file.processed:
            raise web.HTTPNotFound
        kind = mimetypes.guess_type(file.name)[0]
        return web.Response(
            body=file.content, content_type=kind if kind in _PICTURES else "application/octet-stream"
        )

    async def _screen(self, request: web.Request) -> web.Response:
        """Answers once anything has changed since the version that the page has."""
        deadline = time.monotonic() + LONG_POLL_SECONDS
        while str(self._state.journal.version) == request.query.get("since") and time.monotonic() < deadline:
            await asyncio.sleep(0.02)
        users = self._state.workspace.users
        first = next(each for each in users.values() if each.id != BOT_USER_ID)
        return web.json_response(
            Screen(self._state, users.get(request.query.get("user", ""), first)).as_json()
        )

    async def _act(self, request: web.Request) -> web.Response:
        try:
            given = await request.json()
            act = self._actions[request.match_info["action"]]
            user = self._state.workspace.users[given["user"]]
            # As in Slack, a person's zone follows their device, in whose zone the page shows times.
            if user.zone and given.get("zone") in _zones():
                user.zone = given["zone"]
            result = await act(user, given)
        except Impossible as reason:
            return web.json_response({"problem": str(reason)})
        except (KeyError, TypeError, ValueError) as error:
            return web.json_response({"problem": f"The sandbox cannot read this: {error!r}"}, status=400)
        if isinstance(result, Outcome):
            result = {"problem": _NO_ANSWER} if result.payload and result.ack is None else {}
        return web.json_response(result)

    async def _type(self, user: User, request: Json) -> Outcome:
        text, thread_ts = request["text"].strip(), request.get("thread_ts")
        for local, public in self._state.public_names.items():
            text = text.replace(f"{local}/", f"{public}/")
        if not text.startswith("/"):
            await self._client.write(user, self._channel(request), text, thread_ts)
            return Outcome()
        if thread_ts:
            raise Impossible("Slack does not take commands in threads. Type it in the channel.")
        return await self._client.command(user, self._channel(request), text)

    async def _use(self, user: User, request: Json) -> Outcome:
        quietly = request.get("quietly", False)
        return await self._client.use(user, *self._control(request), request.get("value"), quietly=quietly)

    async def _options(self, user: User, request: Json) -> Json:
        groups = await self._client.options(user, *self._control(request), request["query"])
        if groups is None:
            raise Impossible(_NO_ANSWER)
        return {"groups": groups}

    def _control(self, request: Json) -> tuple[Surface, Control]:
        """The element as the page showed it, so that a click on a stale message reaches the app."""
        surface = self._view(request) if "view" in request else self._channel(request).messages[request["ts"]]
        control = Control(request["block"], request["element"])
        if "unfurl" in request and not isinstance(surface, View):
            return Unfurl(surface, request["unfurl"]), control
        return surface, control

    def _channel(self, request: Json) -> Channel:
        return self._state.workspace.channels[request["channel"]]

    def _view(self, request: Json) -> View:
        if view := self._state.views.open_views.get(request["view"]):
            return view
        raise Impossible("This form is already closed.")
