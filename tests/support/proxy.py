"""A loopback proxy that puts faults between the bot and a real Airflow."""

import http.client
import json
import re
import socket
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import formatdate, mktime_tz, parsedate_tz
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest

OWN_HEADERS = {"connection", "content-length", "transfer-encoding", "keep-alive"}
API = r"/api/v\d/(?!version)"


@dataclass
class Answer:
    status: int
    body: bytes = b""
    headers: list = field(default_factory=list)

    @classmethod
    def json(cls, status, value):
        return cls(status, json.dumps(value).encode(), [("Content-Type", "application/json")])

    @classmethod
    def html(cls, status):
        return cls(status, f"<html><h1>{status}</h1></html>".encode(), [("Content-Type", "text/html")])


# An answer that closes the connection without a word.
DROP = Answer(0)


@dataclass
class Exchange:
    method: str
    path: str
    headers: http.client.HTTPMessage
    body: bytes
    started: float = field(default_factory=time.monotonic)
    answer: Answer | None = None
    # Airflow's own time, without any delay that a fault added.
    seconds: float = 0.0

    @property
    def line(self):
        return f"{self.method} {self.path}"

    @property
    def status(self):
        return self.answer and self.answer.status


@dataclass
class Hook:
    action: object
    match: str
    times: float
    is_after: bool
    hits: int = 0

    def remove(self):
        self.times = 0


class Proxy:
    """Hooks take an `Exchange`; one that returns an `Answer` replaces Airflow's.

    `match` is a pattern searched in "METHOD /path?query". `times` limits how often a hook acts.
    """

    def __init__(self, airflow, tls=None):
        self.airflow = airflow
        self.log = []
        self._hooks = []
        self._skew = 0
        self._lock = threading.Lock()
        self._healed = threading.Event()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.proxy = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()

    def environment(self, account="admin"):
        """The bot's settings: the API through this proxy, and links straight to Airflow."""
        direct = self.airflow.environment(account)
        return direct | {"AIRFLOW_URL": self.url, "AIRFLOW_PUBLIC_URL": self.airflow.url}

    def requests(self, match=""):
        return [exchange for exchange in list(self.log) if re.search(match, exchange.line)]

    def before(self, action, match="", times=float("inf")):
        return self._add(Hook(action, match, times, is_after=False))

    def after(self, action, match="", times=float("inf")):
        """Acts once Airflow has answered, before the caller hears of it."""
        return self._add(Hook(action, match, times, is_after=True))

    def down(self, **where):
        return self.before(lambda _: DROP, **where)

    def slow(self, seconds, **where):
        healed = self._healed
        return self.before(lambda _: healed.wait(seconds), **where)

    def hang(self, **where):
        """No answer until `heal`, which closes the connection. Airflow never sees the request."""
        healed = self._healed
        return self.before(lambda _: healed.wait() and DROP, **where)

    def error_page(self, status=502, **where):
        return self.before(lambda _: Answer.html(status), **where)

    def lose_answer(self, match="", times=1):
        return self.after(lambda _: DROP, match, times)

    def expire_token(self):
        """401 for the credentials seen so far. Basic ones, which never change, are refused once."""
        return self._refuse_credentials(Answer.json(401, {"detail": "Token Expired"}))

    def invalidate_token(self):
        return self._refuse_credentials(Answer.json(403, {"detail": "Invalid JWT token"}))

    def skew_date(self, seconds):
        """Shift the `Date` header alone; the times inside answers stay true."""
        self._skew = seconds

    def heal(self):
        """End every fault and hook."""
        with self._lock:
            self._hooks, self._skew = [], 0
            self._healed.set()
            self._healed = threading.Event()

    def close(self):
        self.heal()
        self._server.shutdown()
        self._server.server_close()
        for connection in list(self._server.connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def _add(self, hook):
        with self._lock:
            self._hooks.append(hook)
        return hook

    def _refuse_credentials(self, answer):
        def credentials(exchange):
            return exchange.headers.get("Authorization") or exchange.headers.get("Cookie") or ""

        old = {credentials(exchange) for exchange in self.requests(API)}

        def refuse(exchange):
            if (given := credentials(exchange)) not in old:
                return None
            if given.startswith("Basic"):
                old.discard(given)
            return answer

        def reissue(exchange):
            # Airflow 3.0 gives the same token again within a second.
            if exchange.status == 201:
                old.discard(f"Bearer {json.loads(exchange.answer.body)['access_token']}")

        self.after(reissue, "POST /auth/token")
        return self.before(refuse, API)

    def _handle(self, exchange):
        self.log.append(exchange)
        exchange.answer = self._run_hooks(exchange, is_after=False)
        if exchange.answer is None:
            exchange.answer = self._forward(exchange)
            exchange.answer = self._run_hooks(exchange, is_after=True) or exchange.answer
        return exchange.answer

    def _run_hooks(self, exchange, is_after):
        for hook in list(self._hooks):
            with self._lock:
                acts = hook.is_after == is_after and hook.hits < hook.times
                acts = acts and bool(re.search(hook.match, exchange.line))
                hook.hits += acts
            if acts and isinstance(answer := hook.action(exchange), Answer):
                return answer
        return None

    def _forward(self, exchange):
        connection = http.client.HTTPConnection(urlsplit(self.airflow.url).netloc, timeout=240)
        headers = {name: value for name, value in exchange.headers.items() if name.lower() not in OWN_HEADERS}
        started = time.monotonic()
        try:
            connection.request(exchange.method, exchange.path, exchange.body or None, headers)
            response = connection.getresponse()
            body = response.read()
        except (OSError, http.client.HTTPException):
            return DROP
        finally:
            exchange.seconds = time.monotonic() - started
            connection.close()
        return Answer(response.status, body, [self._skewed(*header) for header in response.getheaders()])

    def _skewed(self, name, value):
        if name.lower() == "date":
            value = formatdate(mktime_tz(parsedate_tz(value)) + self._skew, usegmt=True)
        return name, value


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def server_activate(self):
        self.connections = set()
        super().server_activate()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.connections.add(self.connection)
        # Callers are killed and time out on purpose.
        with suppress(ConnectionError):
            super().handle()
        self.server.connections.discard(self.connection)

    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        answer = self.server.proxy._handle(Exchange(self.command, self.path, self.headers, body))
        if answer is DROP:
            self.close_connection = True
            return
        self.send_response_only(answer.status)
        for name, value in answer.headers:
            if name.lower() not in OWN_HEADERS:
                self.send_header(name, value)
        self.send_header("Content-Length", str(len(answer.body)))
        self.end_headers()
        self.wfile.write(answer.body)

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = relay


@pytest.fixture
def proxy_for():
    """A function from an Airflow server to a new proxy in front of it."""
    proxies = []

    def start(airflow, **options):
        if hasattr(airflow, "proxy"):
            # The in-memory Airflow has its own.
            return airflow.proxy
        proxies.append(Proxy(airflow, **options))
        return proxies[-1]

    yield start
    for started in proxies:
        started.close()


@pytest.fixture
def proxy(airflow, proxy_for):
    return proxy_for(airflow)
