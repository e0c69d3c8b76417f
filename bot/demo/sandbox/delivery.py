"""Gets a payload to the app, by socket or signed HTTP request, and holds it to the deadline."""

import asyncio
import hashlib
import hmac
import json
import secrets
import time
from collections.abc import Coroutine
from typing import Any
from urllib.parse import urlencode, urlsplit

import aiohttp

from bot.demo.sandbox import Json
from bot.demo.sandbox.journal import Ack, Refusal
from bot.demo.sandbox.messages import LOOPBACK_HOSTS
from bot.demo.sandbox.sockets import ConnectionLost, Sockets, Unreachable
from bot.demo.sandbox.state import State

ACK_SECONDS = 3
EVENT_RETRY_DELAYS = (0, 60, 300)


class Delivery:
    def __init__(self, state: State, sockets: Sockets) -> None:
        self._state = state
        self._sockets = sockets
        self._background: set[asyncio.Task[Any]] = set()
        self.request_url: str | None = None
        self.duplicates = 0

    @property
    def connected(self) -> bool:
        return bool(self.request_url or self._sockets.healthy)

    async def use_http(self, request_url: str) -> None:
        """Like Slack, accepts the address only if it answers a challenge."""
        if urlsplit(request_url).hostname not in LOOPBACK_HOSTS:
            raise ValueError(f"The sandbox delivers only to this machine, not to {request_url}.")
        challenge = secrets.token_hex(16)
        answer = await self._post(
            request_url, "events_api", {"type": "url_verification", "challenge": challenge}
        )
        if challenge not in (answer.get("challenge"), answer.get("text")):
            raise ValueError(f"{request_url} did not answer the url_verification challenge.")
        self.request_url = request_url

    async def send(self, kind: str, payload: Json) -> Json | None:
        """The acknowledgement's payload, or None when there was none in time."""
        twice = self.duplicates > 0 and "bot_id" not in payload.get("event", {})
        self.duplicates -= twice
        ack = await self._attempt(kind, payload, retry=0)
        if twice:
            await self._attempt(kind, payload, retry=1)
        if ack is None and kind == "events_api":
            self.in_background(self._retry_event(payload))
        return ack

    def in_background(self, work: Coroutine[Any, Any, object]) -> None:
        task = asyncio.create_task(work)
        self._background.add(task)
        task.add_done_callback(self._background.discard)

    async def _retry_event(self, payload: Json) -> None:
        for retry, delay in enumerate(EVENT_RETRY_DELAYS, start=1):
            await asyncio.sleep(delay)
            if await self._attempt("events_api", payload, retry) is not None:
                return

    async def _redeliver(self, kind: str, payload: Json) -> None:
        while not self.connected:
            await asyncio.sleep(0.05)
        if trigger := self._state.views.triggers.get(payload.get("trigger_id", "")):
            trigger.redelivered = True
        await self._attempt(kind, payload, retry=1)

    async def _attempt(self, kind: str, payload: Json, retry: int) -> Json | None:
        journal = self._state.journal
        name = payload.get("command") or payload.get("event", payload).get("type", kind)
        sent_at, started = time.time(), time.monotonic()
        ack = None
        try:
            if self.request_url:
                ack = await self._post(self.request_url, kind, payload, retry)
            else:
                ack = await self._sockets.send(kind, payload, retry, ACK_SECONDS)
        except TimeoutError:
            actions = "".join(f" {action.get('action_id')}" for action in payload.get("actions", []))
            journal.violation("missed_ack", f"{name}{actions}: no acknowledgement in {ACK_SECONDS} s")
        except Refusal as refusal:
            journal.violation("missed_ack", f"{name}: {refusal}")
        except ConnectionLost:
            # The app may have done the work already. Events have retries of their own.
            if kind != "events_api" and not retry:
                self.in_background(self._redeliver(kind, payload))
        except Unreachable:
            pass
        journal.acks.append(Ack(name, sent_at, None if ack is None else time.monotonic() - started, ack))
        return ack

    async def _post(self, url: str, kind: str, payload: Json, retry: int = 0) -> Json:
        if kind == "events_api":
            body, content_type = json.dumps(payload), "application/json"
        else:
            fields = payload if kind == "slash_commands" else {"payload": json.dumps(payload)}
            body, content_type = urlencode(fields), "application/x-www-form-urlencoded"
        timestamp = str(int(time.time()))
        signed = f"v0:{timestamp}:{body}".encode()
        signature = hmac.new(self._state.app.signing_secret.encode(), signed, hashlib.sha256).hexdigest()
        headers = {
            "Content-Type": content_type,
            "X-Slack-Request-Timestamp": timestamp,
            "X-Slack-Signature": f"v0={signature}",
        }
        if retry and kind == "events_api":
            headers |= {"X-Slack-Retry-Num": str(retry), "X-Slack-Retry-Reason": "http_timeout"}
        try:
            async with (
                asyncio.timeout(ACK_SECONDS),
                aiohttp.request("POST", url, data=body, headers=headers, allow_redirects=False) as response,
            ):
                text = await response.text()
        except aiohttp.ClientError as error:
            raise Unreachable(f"{url} cannot be reached.") from error
        if response.status != 200:
            raise Refusal(f"{url} answered HTTP {response.status}")
        if text and response.content_type == "application/json":
            return dict(json.loads(text))
        return {"text": text} if text else {}
