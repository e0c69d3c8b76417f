"""Signed-in calls to one Airflow's REST API, whichever its version."""

import re
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from email.utils import mktime_tz, parsedate_tz
from typing import Any, Generic, TypeVar
from urllib.parse import urlencode

from pydantic import BaseModel, ValidationError

from bot.airflow.endpoints import AIRFLOW_2, AIRFLOW_3, Dialect
from bot.airflow.errors import SignInFailed, Unavailable
from bot.airflow.sign_in import Credentials, SignIn, sign_in_error
from bot.airflow.transport import Bounds, Reply, Request, Transport, error_for, error_page, reason_in
from bot.kernel.settings.file import AirflowSettings

T = TypeVar("T")

# The `Date` header drops the fraction of a second, and servers refresh it about once a second.
HEADER_LAG_SECONDS = 3
# Clocks drift, so an old offset is replaced by a fresh one, even if the fresh one is less exact.
MAX_OFFSET_AGE_SECONDS = 60

Model = TypeVar("Model", bound=BaseModel)
Query = Mapping[str, Any]

# Airflow locks out an address after five failed sign-ins in 40 s.
PAUSE_AFTER_REFUSAL_SECONDS = 10
_write_hooks: ContextVar[tuple[Callable[[], None], ...]] = ContextVar("write_hooks", default=())


class SharedFetch(Generic[T]):
    """A value that many threads need and one of them fetches.

    Threads that ask together share one attempt and its error. Behind a lock, each would time out in turn.
    """

    def __init__(self, fetch: Callable[[], T]) -> None:
        self._fetch = fetch
        self._lock = threading.Lock()
        self._attempt: Future[T] | None = None

    def get(self) -> T:
        with self._lock:
            is_mine = self._attempt is None
            attempt = self._attempt = self._attempt or Future()
        if is_mine:
            try:
                attempt.set_result(self._fetch())
            except BaseException as error:
                with self._lock:
                    self._attempt = None
                attempt.set_exception(error)
        return attempt.result()

    def forget(self, value: T) -> None:
        """Fetch anew next time, unless another thread has replaced this value already."""
        with self._lock:
            if self._attempt and self._attempt.done() and self._attempt.result() is value:
                self._attempt = None


class ServerClock:
    """Airflow's clock. Each `Date` header is a lower bound on its time, so the highest recent one is kept."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._offset: float | None = None
        self._read_at = 0.0

    def observe(self, header: str, sent_at: float, received_at: float) -> None:
        parts = parsedate_tz(header)
        if not parts and self._offset is not None:
            return
        stamp = mktime_tz(parts) if parts else time.time()
        least, most = stamp - received_at, stamp + HEADER_LAG_SECONDS - sent_at
        with self._lock:
            is_fresh = received_at - self._read_at < MAX_OFFSET_AGE_SECONDS
            if self._offset is None or not is_fresh or not least < self._offset <= most:
                self._offset, self._read_at = least, received_at

    def now(self) -> datetime:
        assert self._offset is not None
        return datetime.fromtimestamp(time.monotonic() + self._offset, UTC)


@contextmanager
def before_each_write(hook: Callable[[], None]) -> Iterator[None]:
    """Calls `hook` just before each request that changes something in Airflow. It may raise to stop it."""
    # The outermost hook runs last, and so closest to the request.
    token = _write_hooks.set((hook, *_write_hooks.get()))
    try:
        yield
    finally:
        _write_hooks.reset(token)


def _refusal_in(reply: Reply) -> str:
    if reply.status == 401:
        return "it refused the credentials"
    if reply.status == 403 and reason_in(reply):
        return "it refused the credentials, or the account may not read DAGs"
    if reply.status in (302, 303):
        return "it only redirects"
    return "it, or a gateway in front of it, refused the request and did not say why"


class Session:
    def __init__(self, name: str, settings: AirflowSettings, sign_in: SignIn, contact: str) -> None:
        self.transport = Transport(name, settings.url, settings.ca_file, contact)
        self.label = self.transport.label
        self.clock = ServerClock()
        self.last_version: tuple[int, ...] = ()
        self._settings, self._sign_in = settings, sign_in
        self._credentials = SharedFetch(self._new_credentials)
        self._version = SharedFetch(self._ask_version)
        self._refusal, self._refused_at = "", float("-inf")

    @property
    def version(self) -> tuple[int, ...]:
        return self._version.get()

    @property
    def dialect(self) -> Dialect:
        return AIRFLOW_2 if self.version[0] == 2 else AIRFLOW_3

    def get(self, model: type[Model], path: str, query: Query | None = None) -> Model:
        return self.parse(model, self.call("GET", path, query=query))

    def call(self, method: str, path: str, body: Any = None, query: Query | None = None) -> dict[str, Any]:
        reply = self._send_checked(Request(method, self._address(path, query), body)).read()
        if not (fields := reply.fields):
            raise error_page(self.transport, reply)
        self._read_clock(reply)
        return fields

    def get_from_ui(self, path: str, query: Query) -> dict[str, Any]:
        """A call of Airflow 3's web UI. Empty if it fails, as a gateway may pass only the REST API."""
        request = Request("GET", f"/ui{path}?{urlencode(query)}")
        with self.transport.load.acquire():
            reply = self.transport.send(request, self._current_credentials().headers).read()
        return reply.fields if reply.status == 200 else {}

    def send(self, method: str, path: str, body: Any) -> None:
        """For a write that Airflow may answer with an empty object."""
        reply = self._send_checked(Request(method, self._address(path, None), body)).read()
        if not reply.fields and reply.body.strip() != b"{}":
            raise error_page(self.transport, reply)

    def stream(self, path: str, query: Query, accept: str, bounds: Bounds) -> Iterator[bytes]:
        reply = self._send_checked(Request("GET", self._address(path, query), accept=accept, bounds=bounds))
        if "html" in reply.headers.get("Content-Type", ""):
            raise error_page(self.transport, reply.read())
        return reply.chunks

    def parse(self, model: type[Model], fields: Any) -> Model:
        try:
            return model.model_validate(fields)
        except ValidationError as error:
            # The error's own text quotes the values.
            place = ".".join(map(str, error.errors()[0]["loc"]))
            raise Unavailable(f"{self.label} sent an answer that the bot cannot read ({place}).") from None

    def _address(self, path: str, query: Query | None) -> str:
        return self.dialect.prefix + path + (f"?{urlencode(query, doseq=True)}" if query else "")

    def _send_checked(self, request: Request) -> Reply:
        with self.transport.load.acquire():
            reply = self._send_signed_in(request)
        if 200 <= reply.status < 300:
            return reply
        if reply.status in (404, 405) and not reason_in(reply):
            # An upgrade from 2 to 3 moves the API.
            self._version.forget(self.last_version)
        raise error_for(self.transport, reply)

    def _send_signed_in(self, request: Request) -> Reply:
        """A refused request did nothing, so even a write may be sent again with new credentials."""
        for may_renew in (True, False):
            credentials = self._current_credentials()
            for hook in () if request.is_read else _write_hooks.get():
                hook()
            reply = self.transport.send(request, credentials.headers)
            if reply.status < 300 or not self._may_need_sign_in(credentials, request, reply.read()):
                return reply
            # The credentials are kept during the pause, as a firewall may refuse one request and pass others.
            if self._is_pausing():
                raise SignInFailed(self._refusal)
            if may_renew:
                self._credentials.forget(credentials)
        raise self._remember(sign_in_error(self.transport, f"{_refusal_in(reply)} (HTTP {reply.status})"))

    def _may_need_sign_in(self, credentials: Credentials, request: Request, reply: Reply) -> bool:
        """Whether new credentials might get another answer."""
        if reply.status == 403 and "JWT" not in reason_in(reply):
            # Airflow 2 answers alike for an ended session and a missing permission. Any usable account may
            # list DAGs, so that request tells the two apart.
            prefix = (AIRFLOW_2 if request.path.startswith(AIRFLOW_2.prefix) else AIRFLOW_3).prefix
            reply = self.transport.send(Request("GET", f"{prefix}/dags?limit=1"), credentials.headers).read()
        # A gateway sends an ended session to its login page.
        return reply.status in (401, 403, 302, 303)

    def _is_pausing(self) -> bool:
        return time.monotonic() - self._refused_at < PAUSE_AFTER_REFUSAL_SECONDS

    def _current_credentials(self) -> Credentials:
        credentials = self._credentials.get()
        if credentials.age_seconds < credentials.life_seconds:
            return credentials
        self._credentials.forget(credentials)
        return self._credentials.get()

    def _new_credentials(self) -> Credentials:
        if self._is_pausing():
            raise SignInFailed(self._refusal)
        try:
            return self._sign_in(self._settings, self.transport)
        except SignInFailed as error:
            self._remember(error)
            raise

    def _remember(self, refusal: SignInFailed) -> SignInFailed:
        self._refusal, self._refused_at = str(refusal), time.monotonic()
        return refusal

    def _ask_version(self) -> tuple[int, ...]:
        for dialect in (AIRFLOW_3, AIRFLOW_2):
            reply = self._send_signed_in(Request("GET", f"{dialect.prefix}/version")).read()
            if release := re.match(r"\d+(\.\d+)+", str(reply.fields.get("version"))):
                self._read_clock(reply)
                self.last_version = tuple(map(int, release[0].split(".")))
                return self.last_version
            if reply.status >= 500:
                break
        raise error_page(self.transport, reply)

    def measure_network(self) -> None:
        """Times Airflow's cheapest answer. It asks twice, as the first request may open a connection."""
        for _ in range(2):
            reply = self._send_checked(Request("GET", self._address("/version", None))).read()
            self.transport.load.note_round_trip(reply.received_at - reply.sent_at)

    def _read_clock(self, reply: Reply) -> None:
        self.clock.observe(reply.headers.get("Date", ""), reply.sent_at, reply.received_at)
