"""What answers on DAGBOT_PORT: health, readiness, metrics, and in HTTP mode Slack's requests."""

from collections.abc import Callable, Iterable, Iterator
from io import BytesIO
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from prometheus_client import REGISTRY, make_wsgi_app
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from slack_sdk.signature import SignatureVerifier

from bot.kernel import clock
from bot.kernel.database import environments
from bot.kernel.database.connection import StoreUnavailable
from bot.kernel.engine import Engine
from bot.kernel.jobs import store as jobs
from bot.kernel.outbox import store as outbox

SLACK_PATH = "/slack/events"
_DATABASE_UP = "Whether the database answers, and is neither full nor damaged."
# Each returns what is wrong, or nothing.
Check = Callable[[], str | None]


def web_app(
    engine: Engine, health: Check, readiness: Check, slack: WSGIApplication | None
) -> WSGIApplication:
    REGISTRY.register(_StoredState(engine))
    routes: dict[str, WSGIApplication | None] = {
        "/healthz": _probe(health),
        "/readyz": _probe(readiness),
        "/metrics": make_wsgi_app(),
        SLACK_PATH: slack,
    }

    def route(environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        found = routes.get(environ["PATH_INFO"])
        return found(environ, start) if found else _text(start, "404 Not Found", "Not found.")

    return route


def signed(application: WSGIApplication, signing_secret: str) -> WSGIApplication:
    """Lets through only what Slack has signed, and parses nothing before that is known."""
    verifier = SignatureVerifier(signing_secret)

    def check(environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        body = environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0))
        timestamp = environ.get("HTTP_X_SLACK_REQUEST_TIMESTAMP", "")
        try:
            is_signed = verifier.is_valid(body, timestamp, environ.get("HTTP_X_SLACK_SIGNATURE", ""))
        except (ValueError, TypeError, OverflowError):
            # The body or a header is not even the kind of text that Slack sends.
            is_signed = False
        if not is_signed:
            return _text(start, "401 Unauthorized", "Not signed by Slack.")
        return application(environ | {"wsgi.input": BytesIO(body)}, start)

    return check


def _probe(check: Check) -> WSGIApplication:
    def probe(_environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        problem = check()
        return _text(start, "503 Service Unavailable" if problem else "200 OK", problem or "ok")

    return probe


def _text(start: StartResponse, status: str, text: str) -> list[bytes]:
    start(status, [("Content-Type", "text/plain; charset=utf-8")])
    return [f"{text}\n".encode()]


class _StoredState(Collector):
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def describe(self) -> list[Metric]:
        return []

    def collect(self) -> Iterator[Metric]:
        try:
            with self._engine.db.read() as db:
                waiting, oldest = outbox.backlog(db)
                job_counts = jobs.counts(db)
                states = {name: environments.state(db, name) for name in self._engine.environments}
        except StoreUnavailable:
            yield GaugeMetricFamily("dagbot_database_up", _DATABASE_UP, 0)
            return
        yield GaugeMetricFamily("dagbot_database_up", _DATABASE_UP, self._engine.db.fault is None)
        yield GaugeMetricFamily("dagbot_messages_waiting", "Messages not yet posted.", waiting)
        yield GaugeMetricFamily(
            "dagbot_oldest_message_seconds",
            "Age of the oldest of them.",
            clock.since(oldest) if oldest else 0,
        )
        up = GaugeMetricFamily("dagbot_airflow_up", "Whether it answered the last poll.", labels=["airflow"])
        for name, state in states.items():
            up.add_metric([name], state.down_since is None)
        yield up
        due = GaugeMetricFamily("dagbot_jobs_waiting", "Jobs that are due and not running.", labels=["kind"])
        failing = GaugeMetricFamily("dagbot_jobs_failing", "Jobs that keep failing.", labels=["kind"])
        for kind, (due_count, failing_count) in job_counts.items():
            due.add_metric([kind], due_count)
            failing.add_metric([kind], failing_count)
        yield from (due, failing)
