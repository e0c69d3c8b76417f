"""HTTP to one Airflow, and what a failed reply means. Calls are pooled, bounded and never redirected."""

import json
import ssl
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from http.cookies import SimpleCookie
from pathlib import Path
from typing import Any, NamedTuple

from airflow_client.client import ApiClient, ApiException, Configuration
from prometheus_client import Counter
from urllib3 import BaseHTTPResponse, Retry
from urllib3.exceptions import HTTPError, InvalidHeader, NewConnectionError, ProtocolError, ProxyError
from urllib3.exceptions import TimeoutError as TimedOut

from bot.airflow import endpoints
from bot.airflow.errors import AirflowError, Conflict, Forbidden, NotFound, Rejected, ServerError, Unavailable
from bot.airflow.load import Load
from bot.kernel.secrets.redaction import redact
from bot.kernel.settings.load import DEFAULT_AIRFLOW

CONNECT_SECONDS = 3
CONNECTIONS = 64

REQUESTS = Counter("dagbot_airflow_requests", "Requests to Airflow, by HTTP status.", ["airflow", "status"])
SECONDS = Counter("dagbot_airflow_request_seconds", "Time spent waiting for Airflow.", ["airflow"])

# What web frameworks say about an address that they do not know, as opposed to a missing DAG or run.
_NO_SUCH_ADDRESS = ("Not Found", "The requested URL was not found", "API route not found")
# What OpenSSL makes of an answer in plain HTTP.
_NOT_TLS = ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE")


class Bounds(NamedTuple):
    silence_seconds: float
    total_seconds: float
    size: int


DEFAULT_BOUNDS = Bounds(silence_seconds=10, total_seconds=20, size=32 * 2**20)


class Request(NamedTuple):
    method: str
    # Below the base URL, with its query.
    path: str
    json: Any = None
    form: Mapping[str, str] | None = None
    accept: str = "application/json"
    bounds: Bounds = DEFAULT_BOUNDS

    @property
    def is_read(self) -> bool:
        is_dry_run = self.path.endswith("/dry_run") or (self.json or {}).get("dry_run") is True
        return self.method == "GET" or is_dry_run or (self.method == "POST" and endpoints.is_batch(self.path))


class Reply:
    """A response whose body is still on the wire. `read` it or use up `chunks`, to free the connection."""

    def __init__(self, response: BaseHTTPResponse, chunks: Iterator[bytes], sent_at: float) -> None:
        self.status = response.status
        self.headers = response.headers
        self.chunks = chunks
        self.body = b""
        self.sent_at, self.received_at = sent_at, time.monotonic()

    @cached_property
    def cookies(self) -> dict[str, str]:
        # Attributes are left out, as SimpleCookie drops a cookie with one that it does not know.
        jar = SimpleCookie("; ".join(line.partition(";")[0] for line in self.headers.getlist("Set-Cookie")))
        return {name: cookie.value for name, cookie in jar.items()}

    def read(self) -> "Reply":
        self.body += b"".join(self.chunks)
        return self

    @property
    def fields(self) -> dict[str, Any]:
        """The body's JSON object; empty for anything else."""
        try:
            parsed = json.loads(self.body)
        except (ValueError, RecursionError):
            return {}
        return parsed if isinstance(parsed, dict) else {}


def _retry_after(response: BaseHTTPResponse) -> float:
    try:
        return Retry().get_retry_after(response) or 0
    except (InvalidHeader, ValueError, OverflowError):
        return 0


class Transport:
    def __init__(self, name: str, url: str, ca_file: Path | None, contact: str) -> None:
        self.label = "Airflow" if name == DEFAULT_AIRFLOW else f"Airflow ({name})"
        self.url = url
        # The person or team that error messages tell people to ask.
        self.contact = contact
        self._name = name
        # No retries also means no redirects, which would carry credentials to another address.
        configuration = Configuration(url, ssl_ca_cert=str(ca_file) if ca_file else None, retries=False)
        configuration.connection_pool_maxsize = CONNECTIONS
        self._client = ApiClient(configuration)
        self.load = Load()

    def send(self, request: Request, headers: Mapping[str, str]) -> Reply:
        """Returns once the headers are in, whatever the status."""
        status, sent_at = "none", time.monotonic()
        try:
            with self._waiting(is_round_trip=True):
                try:
                    response = self._call(request, headers)
                except ProtocolError:
                    # The server may close an idle connection as it is reused. Only a read is safe to repeat.
                    if not request.is_read:
                        raise
                    response = self._call(request, headers)
            status = str(response.status)
        finally:
            REQUESTS.labels(self._name, status).inc()
        if response.status in (429, 503):
            self.load.back_off(_retry_after(response))
        return Reply(response, self._chunks(response, request.bounds, sent_at), sent_at)

    def _call(self, request: Request, headers: Mapping[str, str]) -> BaseHTTPResponse:
        headers = {"Accept": request.accept, "User-Agent": "dagbot", **headers}
        if request.method != "GET":
            kind = "json" if request.form is None else "x-www-form-urlencoded"
            headers["Content-Type"] = f"application/{kind}"
        timeout = (CONNECT_SECONDS, request.bounds.silence_seconds)
        url = self.url + request.path
        response: BaseHTTPResponse = self._client.call_api(
            request.method, url, headers, request.json, request.form, timeout
        ).response
        return response

    def _chunks(self, response: BaseHTTPResponse, bounds: Bounds, sent_at: float) -> Iterator[bytes]:
        size = 0
        try:
            while True:
                with self._waiting():
                    chunk = response.read1(2**16)
                if not chunk:
                    return
                size += len(chunk)
                if size > bounds.size:
                    raise Unavailable(f"{self.label} sent more than {bounds.size // 2**20} MB in one answer.")
                if time.monotonic() - sent_at > bounds.total_seconds:
                    raise self._too_slow()
                yield chunk
        finally:
            # A connection that was read to the end is back in the pool by now, and stays open.
            response.close()
            response.release_conn()

    @contextmanager
    def _waiting(self, is_round_trip: bool = False) -> Iterator[None]:
        """Counts the time, and replaces the library's error text, which may quote a header."""
        started = time.monotonic()
        try:
            yield
            # Only on success: the wait for a dead server is no load on it.
            self.load.add_cost(seconds := time.monotonic() - started, is_round_trip)
            SECONDS.labels(self._name).inc(seconds)
        except ApiException as error:
            raise self._tls_failure(error) from None
        except (NewConnectionError, ProxyError):
            raise Unavailable(f"{self.label} cannot be reached. Try again in a minute.") from None
        except TimedOut:
            raise self._too_slow() from None
        except (HTTPError, OSError):
            raise Unavailable(f"The connection to {self.label} broke. Try again in a minute.") from None

    def _tls_failure(self, error: BaseException) -> Unavailable:
        """The client wraps OpenSSL's error, whose reason is a fixed code and so quotes nothing."""
        cause: BaseException | None = error
        while cause and not isinstance(cause, ssl.SSLError):
            cause = cause.__cause__ or cause.__context__
        reason = getattr(cause, "reason", None)
        if isinstance(cause, ssl.SSLCertVerificationError):
            problem = f"has a certificate that the bot does not trust ({cause.verify_message.rstrip('.')})"
        elif reason in _NOT_TLS:
            problem = "does not speak HTTPS at its address"
        else:
            problem = f"did not complete the TLS connection ({reason or 'the bot does not know why'})"
        return Unavailable(f"{self.label} {problem}. Ask {self.contact} to check its address and CA file.")

    def _too_slow(self) -> Unavailable:
        return Unavailable(f"{self.label} did not answer in time. Try again in a minute.")


def reason_in(reply: Reply) -> str:
    """Airflow's explanation; empty when the reply is not from its API."""
    fields = reply.fields
    # Airflow 2 often has only a title.
    detail = fields.get("detail") or (fields.get("title") if "detail" in fields else None)
    if isinstance(detail, list):
        # Each item also holds the refused input, which may be a secret.
        detail = "; ".join(str(item.get("msg")) for item in detail if isinstance(item, dict))
    elif isinstance(detail, dict):
        detail = detail.get("reason") or detail.get("message")
    if not isinstance(detail, str) or detail.startswith(_NO_SUCH_ADDRESS):
        return ""
    # Later paragraphs quote the schema and the values.
    return redact(detail.strip().partition("\n\n")[0]).rstrip(".")


def error_for(transport: Transport, reply: Reply) -> AirflowError:
    label = transport.label
    # Whether Airflow or a proxy sent the 413, the same request would be refused again.
    if reply.status == 413:
        return Rejected(f"{label} refused the request as too large (HTTP 413). Shorten its values.")
    reason = reason_in(reply)
    if not reason or reply.status not in (400, 403, 404, 406, 409, 422):
        return error_page(transport, reply)
    if reply.status == 403:
        return Forbidden(f"{label} does not let the bot's account do this. Tell {transport.contact}.")
    if reply.status == 404:
        return NotFound(f"{label} cannot find that: {reason}.")
    return (Conflict if reply.status == 409 else Rejected)(f"{label} refused: {reason}.")


def error_page(transport: Transport, reply: Reply) -> Unavailable:
    label = transport.label
    if 300 <= reply.status < 400:
        return Unavailable(
            f"{label} answered with a redirect. Ask {transport.contact} to check its address and sign-in."
        )
    kind = "an error" if reply.status >= 400 else "a page that is not its API"
    error = ServerError if reply.status == 500 else Unavailable
    return error(f"{label} answered with {kind} (HTTP {reply.status}). Try again in a minute.")
