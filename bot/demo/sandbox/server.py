"""Runs the sandbox on a loopback port, in a background thread."""

import asyncio
import socket
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from pathlib import Path
from typing import Any, Self, TypeVar

from aiohttp import web
from aiohttp.typedefs import Handler

from bot.demo.sandbox import Json
from bot.demo.sandbox.api import WebApi
from bot.demo.sandbox.client import Client
from bot.demo.sandbox.delivery import Delivery
from bot.demo.sandbox.faults import Faults
from bot.demo.sandbox.messages import LOOPBACK_HOSTS
from bot.demo.sandbox.page import Page
from bot.demo.sandbox.sockets import Firewall, Sockets
from bot.demo.sandbox.state import State

MAX_REQUEST_BYTES = 20 * 1024 * 1024

T = TypeVar("T")


@web.middleware
async def _only_from_this_machine(request: web.Request, handler: Handler) -> web.StreamResponse:
    """Anyone who reaches the page can act as anyone, so other sites open in the browser must not."""
    own_origin = f"http://{request.host}"
    if request.url.host not in LOOPBACK_HOSTS or request.headers.get("Origin", own_origin) != own_origin:
        raise web.HTTPForbidden(text="The sandbox answers only its own page and programs on this machine.")
    return await handler(request)


class Sandbox:
    def __init__(self, manifest: Path | Json, port: int = 0, *, budget_scale: float = 1) -> None:
        self._port = port
        self.state = State(manifest)
        self.workspace = self.state.workspace
        self.clock = self.state.clock
        self.calls = self.state.journal.calls
        self.acks = self.state.journal.acks
        self.violations = self.state.journal.violations
        self.scopes = self.state.app.scopes
        self.scopes_used = self.state.app.scopes_used
        self.bot_token = self.state.app.bot_token
        self.app_token = self.state.app.app_token
        self.signing_secret = self.state.app.signing_secret
        self.faults = Faults(self.clock)
        self._sockets = Sockets(self.state)
        self._delivery = Delivery(self.state, self._sockets)
        self._api = WebApi(self.state, self._sockets, self.faults, budget_scale)
        self.client = Client(self.state, self._delivery)
        self._thread: threading.Thread | None = None

    @property
    def url(self) -> str:
        return self.state.url

    @property
    def api_url(self) -> str:
        return f"{self.url}/api/"

    @property
    def connections(self) -> int:
        """Socket Mode connections that are neither dead nor being replaced."""
        return self._sockets.healthy

    @property
    def connected(self) -> bool:
        return self._delivery.connected

    def environment(self) -> dict[str, str]:
        return {
            "SLACK_BOT_TOKEN": self.bot_token,
            "SLACK_APP_TOKEN": self.app_token,
            "SLACK_API_URL": self.api_url,
        }

    def start(self) -> Self:
        """Raises OSError when the port is taken."""
        listener = socket.create_server(("127.0.0.1", self._port))
        self.state.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        started: Future[None] = Future()
        self._thread = threading.Thread(
            target=lambda: asyncio.run(self._serve(listener, started)), name="sandbox", daemon=True
        )
        self._thread.start()
        started.result()
        return self

    def stop(self) -> None:
        if self._thread:
            self._loop.call_soon_threadsafe(self._stopping.set)
            self._thread.join()
            self._thread = None

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        """Runs one of `client`'s actions from any other thread."""
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    def deliver_over_http(self, request_url: str) -> None:
        self.run(self._delivery.use_http(request_url))

    def deliver_twice(self, times: int = 1) -> None:
        """The next commands, interactions or events each reach the app twice."""
        self._delivery.duplicates = times

    def drop_sockets(self) -> None:
        self.run(self._sockets.drop())

    def refresh_sockets(self, reason: str = "refresh_requested") -> None:
        self.run(self._sockets.refresh(reason))

    def silence_sockets(self) -> None:
        """They stay open, but carry nothing and answer no ping."""
        self.run(self._sockets.silence())

    def refuse_connections(self, refusing: bool = True) -> None:
        self._sockets.refusing = refusing

    def set_firewall(self, firewall: Firewall | None) -> None:
        """New sockets get a 403 or no answer, while the Web API works."""
        self._sockets.firewall = firewall

    def lose_ack(self) -> None:
        """The socket breaks at the next acknowledgement, whose payload comes again after a reconnect."""
        self._sockets.cuts_at_ack = 1

    def disable_uploads(self, disabled: bool = True) -> None:
        self.state.uploads_disabled = disabled

    async def _serve(self, listener: socket.socket, started: Future[None]) -> None:
        self._loop = asyncio.get_running_loop()
        self._stopping = asyncio.Event()
        try:
            app = web.Application(middlewares=[_only_from_this_machine], client_max_size=MAX_REQUEST_BYTES)
            app.add_routes([*self._api.routes(), web.get("/link", self._sockets.accept)])
            app.add_routes(Page(self.state, self.client).routes())
            runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
            await runner.setup()
            await web.SockSite(runner, listener).start()
        except Exception as error:
            started.set_exception(error)
            return
        started.set_result(None)
        await self._stopping.wait()
        await self._sockets.drop()
        await runner.cleanup()
