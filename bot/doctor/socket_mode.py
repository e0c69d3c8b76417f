"""Whether a Socket Mode connection really opens from this machine.

Slack gives each command to any one open socket, so a socket of ours could take one that a running bot should
get. None is opened beside a bot that we can detect. Otherwise it is closed at Slack's greeting.
"""

import json
import logging
import re
import threading
from collections.abc import Iterator
from http.client import HTTPConnection, HTTPException
from logging.handlers import BufferingHandler
from typing import Any
from urllib.parse import urlsplit
from urllib.request import proxy_bypass

from slack_sdk.socket_mode.builtin.connection import Connection, ConnectionState

from bot.core.text import words
from bot.doctor.database import is_in_use
from bot.doctor.findings import Finding, failure, note, ok, warning
from bot.settings.load import Environment
from bot.slack.gateway import Gateway

PATIENCE_SECONDS = 5
_NETWORK_FIX = (
    "Let this machine open WebSockets (wss, port 443) to *.slack.com, set HTTPS_PROXY to a proxy that "
    "allows them, or use HTTP mode."
)


class SocketFailed(Exception):
    pass


def check_socket(env: Environment, slack: Gateway, url: str) -> Iterator[Finding]:
    if is_in_use(env.dagbot_database_url.get_secret_value()):
        health = _health_of_local_bot(env)
        if health == "ok":
            yield ok("The running bot says that its socket is open, so no second one was opened.")
            return
        if not health.startswith("Not connected"):
            yield note(
                "A bot is running on this database, so no socket was opened: it could take a command from "
                "that bot. That bot's /healthz says whether its own is open."
            )
            return
        yield warning("The running bot says that it is not connected to Slack.", "Its log names the cause.")
    try:
        hello, *others = _greeting(slack, url)
    except SocketFailed as error:
        yield failure(f"Slack gave an address for the socket, but {error}.", _NETWORK_FIX)
        return
    yield ok("A socket to Slack was opened, and closed again at Slack's greeting.")
    if (number := hello.get("num_connections", 1) - 1) > 0:
        yield warning(
            f"Slack counts {words.count(number, 'other open socket')} of this app, and shares commands among "
            "all. Anyone whose command came to ours in that moment saw it fail, and must send it again.",
            "Run this with the running bot's database, and it opens none. A bot with another database "
            "needs a Slack app of its own.",
        )
    elif any("envelope_id" in frame for frame in others):
        yield note("A command, click or event came meanwhile. As no bot is connected, it got no answer.")


def _health_of_local_bot(env: Environment) -> str:
    host = "127.0.0.1" if env.dagbot_host in (None, "0.0.0.0", "::", "*") else env.dagbot_host
    connection = HTTPConnection(host, env.dagbot_port, timeout=PATIENCE_SECONDS)
    try:
        connection.request("GET", "/healthz")
        return connection.getresponse().read(200).decode(errors="replace").strip()
    except (OSError, HTTPException):
        return ""
    finally:
        connection.close()


def _greeting(slack: Gateway, url: str) -> list[dict[str, Any]]:
    """Slack's first frame, and any that came with it. None is acknowledged, so none passes for handled."""
    frames: list[dict[str, Any]] = []
    state = ConnectionState()  # type: ignore[no-untyped-call]

    def stop() -> None:
        state.terminated = True

    def receive(text: str) -> None:
        frames.append(json.loads(text))
        stop()

    # The SDK tells why a handshake failed only to its logger.
    logger, complaints = logging.Logger("socket", logging.WARNING), BufferingHandler(100)
    logger.addHandler(complaints)
    proxy = None if proxy_bypass(urlsplit(url).netloc) else slack.client.proxy
    connection = Connection(url, logger, proxy, on_message_listener=receive, ssl_context=slack.client.ssl)
    connection.connect()
    if not connection.is_active():
        raise SocketFailed(_cause(" ".join(record.getMessage() for record in complaints.buffer)))
    timer = threading.Timer(PATIENCE_SECONDS, stop)
    timer.start()
    try:
        connection.run_until_completion(state)
    finally:
        timer.cancel()
        connection.close()
    if not frames:
        raise SocketFailed("no greeting came through it")
    if frames[0].get("type") != "hello":
        raise SocketFailed(f"closed it at once ({frames[0].get('reason')})")
    return frames


def _cause(complaint: str) -> str:
    if status := re.search(r"status: (\d+)", complaint):
        return f"the handshake was answered with HTTP {status[1]}"
    error = re.search(r"error: (.*)\)", complaint)
    return f"it did not open ({error[1] if error else 'the connection was closed'})"
