"""Socket Mode. Bolt's handler runs each socket; this decides when one takes over from another.

Left to itself, the SDK closes the old socket under acknowledgements in flight, reads the new one only after
a pause of up to 3 s, gives up if its very first attempt fails, and ignores NO_PROXY.
"""

import json
import logging
import threading
from typing import Any
from urllib.parse import urlsplit
from urllib.request import proxy_bypass

import structlog
from slack_bolt import App
from slack_bolt.adapter.socket_mode import SocketModeHandler
from slack_sdk.socket_mode import SocketModeClient

from bot.slack.gateway import TOKEN_ERRORS, Gateway, SlackBusy, SlackError, SlackUnavailable

log = structlog.get_logger()
# The SDK gives a socket up after four unanswered pings.
PING_SECONDS = 2
HELLO_SECONDS = 5
# A replaced socket stays open for as long as Slack waits for an acknowledgement.
OVERLAP_SECONDS = 3
MIN_PAUSE, MAX_PAUSE = 0.5, 10
# The SDK reads a frame by recursion, one level for each buffer.
BUFFER_BYTES = 65536


class _Socket(SocketModeClient):
    """One connection, which says when it needs replacing and never replaces itself."""

    def __init__(self, app: App, url: str, threads: int) -> None:
        self.ending, self._answered = threading.Event(), threading.Event()
        self.fault = ""
        # The SDK tells why a handshake failed only to its logger.
        logger = logging.Logger("socket", logging.WARNING)
        logger.addFilter(self._note_fault)
        super().__init__(
            "",
            logger,
            app.client,
            ping_interval=PING_SECONDS,
            receive_buffer_size=BUFFER_BYTES,
            concurrency=threads,
        )
        self.wss_uri = url
        self.on_message_listeners.append(self._read_greeting)
        if proxy_bypass(urlsplit(url).netloc):
            self.proxy = None

    def open(self) -> None:
        self.connect()
        if not self._answered.wait(HELLO_SECONDS) or self.fault:
            self.close()
            raise SlackUnavailable("no_socket", self.fault or "Slack sent no hello")

    def connect_to_new_endpoint(self, force: bool = False) -> None:
        self.ending.set()

    def _read_greeting(self, frame: str) -> None:
        if not self._answered.is_set():
            first: dict[str, Any] = json.loads(frame)
            if first.get("type") == "disconnect":
                self.fault = f"Slack closed it at once ({first.get('reason')})"
            self._answered.set()

    def _note_fault(self, record: logging.LogRecord) -> bool:
        self.fault = self.fault or record.getMessage().partition("\n")[0]
        self._answered.set()
        self.ending.set()
        return False


class _Handler(SocketModeHandler):
    """Bolt's handler, on a client of our choosing."""

    def __init__(self, app: App, client: SocketModeClient) -> None:
        self.app, self.client = app, client
        client.socket_mode_request_listeners.append(self.handle)  # type: ignore[arg-type]


class SocketMode:
    def __init__(self, app: App, slack: Gateway, app_token: str, threads: int) -> None:
        self._app, self._slack, self._token, self._threads = app, slack, app_token, threads
        self._stopping = threading.Event()
        self._socket: _Socket | None = None

    @property
    def is_connected(self) -> bool:
        socket = self._socket
        return socket is not None and socket.is_connected() and not socket.fault

    def start(self) -> None:
        threading.Thread(target=self._keep_connected, name="socket", daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()
        if self._socket:
            self._socket.ending.set()
        _close_later(self._socket, 0)

    def _keep_connected(self) -> None:
        while socket := self._open():
            _close_later(self._socket, OVERLAP_SECONDS)
            self._socket = socket
            log.info("connected to Slack")
            self._stopping.wait(MIN_PAUSE)
            socket.ending.wait()
            if not self._stopping.is_set():
                log.info("replacing the socket to Slack", cause=socket.fault or None)

    def _open(self) -> _Socket | None:
        """Tries until it works. None when the bot stops first."""
        pause = 0.0
        while not self._stopping.wait(pause):
            try:
                socket = _Socket(self._app, self._slack.socket_url(self._token), self._threads)
                _Handler(self._app, socket)
                socket.open()
                return socket
            except SlackError as error:
                is_refused = error.code in TOKEN_ERRORS
                event = "Slack refuses SLACK_APP_TOKEN" if is_refused else "cannot connect to Slack"
                log.warning(event, cause=str(error))
                pause = error.seconds if isinstance(error, SlackBusy) else min(pause + 1, MAX_PAUSE)
        return None


def _close_later(socket: _Socket | None, seconds: float) -> None:
    """On a thread of its own, as closing waits for the SDK's reader."""
    if socket:
        timer = threading.Timer(seconds, socket.close)
        timer.daemon = True
        timer.start()
