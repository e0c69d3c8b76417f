"""Socket Mode: the app's connections, and envelopes sent over them."""

import asyncio
import itertools
import json
import secrets
import uuid
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

from aiohttp import WSCloseCode, WSMsgType, web

from bot.demo.sandbox import Json
from bot.demo.sandbox.journal import Refusal
from bot.demo.sandbox.state import State
from bot.demo.sandbox.workspace import APP_ID

MAX_CONNECTIONS = 10
REFRESH_GRACE_SECONDS = 10
MAX_FRAME_BYTES = 20_480

# What a firewall may do to a handshake while the Web API works.
Firewall = Literal["forbid", "stall"]


class Unreachable(Exception):
    """The payload or its acknowledgement was lost on the way, through no slowness of the app."""


class ConnectionLost(Unreachable):
    """The socket closed between the payload and its acknowledgement."""


@dataclass(eq=False)
class _Connection:
    socket: web.WebSocketResponse
    request: web.Request
    # An acknowledgement counts only on the connection that its envelope came by.
    waiting: dict[str, asyncio.Future[Json]] = field(default_factory=dict)
    silent: bool = False
    retiring: bool = False

    def cut(self) -> None:
        if self.request.transport:
            self.request.transport.abort()


class Sockets:
    def __init__(self, state: State) -> None:
        self._state = state
        self._tickets: set[str] = set()
        self._connections: list[_Connection] = []
        self._turns = itertools.count()
        self.refusing = False
        self.firewall: Firewall | None = None
        self.cuts_at_ack = 0

    @property
    def healthy(self) -> int:
        return sum(not (each.silent or each.retiring) for each in list(self._connections))

    def new_url(self) -> str:
        if self.refusing:
            raise Refusal("service_unavailable")
        ticket = secrets.token_urlsafe(16)
        self._tickets.add(ticket)
        return f"{self._state.url.replace('http', 'ws', 1)}/link?ticket={ticket}"

    async def accept(self, request: web.Request) -> web.WebSocketResponse:
        if self.refusing:
            raise web.HTTPServiceUnavailable
        if self.firewall == "forbid":
            raise web.HTTPForbidden
        while self.firewall == "stall" and request.transport:
            await asyncio.sleep(0.1)
        if not request.transport or request.query.get("ticket") not in self._tickets:
            raise web.HTTPUnauthorized
        self._tickets.remove(request.query["ticket"])
        socket = web.WebSocketResponse(autoping=False, compress=False)
        await socket.prepare(request)
        if len(self._connections) >= MAX_CONNECTIONS:
            await socket.send_json({"type": "disconnect", "reason": "too_many_websockets"})
            return socket
        connection = _Connection(socket, request)
        self._connections.append(connection)
        try:
            with suppress(ConnectionError):
                await self._listen(connection)
        finally:
            self._connections.remove(connection)
            for waiting in connection.waiting.values():
                if not waiting.done():
                    waiting.set_exception(ConnectionLost())
            self._state.journal.changed()
        return socket

    async def send(self, kind: str, payload: Json, retry: int, timeout: float) -> Json:
        """Sends to any one connection, and returns the acknowledgement's payload."""
        candidates = [each for each in self._connections if not each.retiring] or self._connections
        if not candidates:
            raise Unreachable
        connection = candidates[next(self._turns) % len(candidates)]
        envelope_id = str(uuid.uuid4())
        envelope = {
            "envelope_id": envelope_id,
            "type": kind,
            "payload": payload,
            "accepts_response_payload": kind != "events_api" and payload.get("type") != "block_actions",
        }
        if kind == "events_api":
            envelope |= {"retry_attempt": retry, "retry_reason": "timeout" if retry else ""}
        ack: asyncio.Future[Json] = asyncio.get_running_loop().create_future()
        connection.waiting[envelope_id] = ack
        try:
            async with asyncio.timeout(timeout):
                if not connection.silent:
                    await connection.socket.send_json(envelope)
                return await ack
        except (TimeoutError, ConnectionError) as error:
            if connection.silent or connection.retiring or isinstance(error, ConnectionError):
                raise Unreachable from error
            raise
        finally:
            del connection.waiting[envelope_id]

    async def drop(self) -> None:
        for connection in self._connections:
            connection.retiring = True
            connection.cut()

    async def silence(self) -> None:
        for connection in self._connections:
            connection.silent = True

    async def refresh(self, reason: str) -> None:
        for connection in list(self._connections):
            connection.retiring = True
            asyncio.get_running_loop().call_later(REFRESH_GRACE_SECONDS, connection.cut)
            with suppress(ConnectionError):
                await connection.socket.send_json({"type": "disconnect", "reason": reason})

    async def _listen(self, connection: _Connection) -> None:
        await connection.socket.send_json(
            {
                "type": "hello",
                "num_connections": len(self._connections),
                "connection_info": {"app_id": APP_ID},
                "debug_info": {"approximate_connection_time": 18060},
            }
        )
        self._state.journal.changed()
        async for frame in connection.socket:
            if connection.silent:
                continue
            if frame.type is WSMsgType.PING:
                await connection.socket.pong(frame.data)
            elif frame.type is WSMsgType.TEXT and (size := len(frame.data.encode())) > MAX_FRAME_BYTES:
                self._state.journal.violation("frame_too_large", f"{size} bytes, over {MAX_FRAME_BYTES}")
                connection.retiring = True
                await connection.socket.close(code=WSCloseCode.MESSAGE_TOO_BIG)
            elif frame.type is WSMsgType.TEXT and self.cuts_at_ack:
                self.cuts_at_ack -= 1
                connection.retiring = True
                connection.cut()
            elif frame.type is WSMsgType.TEXT:
                ack = json.loads(frame.data)
                waiting = connection.waiting.get(ack.get("envelope_id"))
                if waiting and not waiting.done():
                    waiting.set_result(ack.get("payload") or {})
