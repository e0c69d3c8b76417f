"""Sets up the logs, wires the bot together, and runs it until it is told to stop."""

import faulthandler
import logging
import signal
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, cast
from wsgiref.types import WSGIApplication

import structlog
from slack_bolt import App
from slack_bolt.adapter.wsgi import SlackRequestHandler
from slack_bolt.authorization import AuthorizeResult
from structlog.typing import EventDict, Processor, WrappedLogger
from waitress.server import create_server

from bot.airflow.rest import connect
from bot.app.background import STOP_SECONDS, Background
from bot.app.features import FEATURES, register_all
from bot.app.socket_mode import SocketMode
from bot.app.web import SLACK_PATH, signed, web_app
from bot.kernel.database import environments
from bot.kernel.database.connection import Database, StoreUnavailable
from bot.kernel.database.migrations import migrate
from bot.kernel.engine import Engine
from bot.kernel.secrets.redaction import redact
from bot.kernel.settings.load import Settings, SettingsError
from bot.slack.directory import NO_WORKSPACE
from bot.slack.gateway import TOKEN_ERRORS, Gateway, SlackError

log = structlog.get_logger()
# Enough for a crowd of people, each waiting on a slow Airflow.
LISTENER_THREADS = 128
MAX_REQUEST_BYTES = 2_000_000
# Not "dagbot": at each request, Bolt resets the level of the logger that is named after its app.
_OWN_LOGGER = "bot"


def build_engine(settings: Settings) -> Engine:
    env = settings.env
    assert env.slack_bot_token
    db = Database(env.dagbot_database_url.get_secret_value())
    migrate(db)
    slack = Gateway(env.slack_bot_token.get_secret_value(), env.slack_api_url)
    airflows = [connect(name, airflow, env.dagbot_contact) for name, airflow in settings.airflows.items()]
    return Engine(settings, db, slack, airflows, FEATURES)


def build_app(engine: Engine) -> App:
    slack = engine.slack

    def authorize(enterprise_id: str | None, team_id: str | None) -> AuthorizeResult:
        # Bolt's own would call Slack inside the first person's three seconds.
        return AuthorizeResult(enterprise_id=enterprise_id, team_id=team_id, bot_token=slack.client.token)

    return App(
        name="dagbot",
        logger=logging.getLogger("slack_bolt"),
        client=slack.client,
        authorize=authorize,
        signing_secret="",
        # Bolt would parse a body before checking it, so `signed` checks first.
        request_verification_enabled=False,
        listener_executor=ThreadPoolExecutor(LISTENER_THREADS, "listener"),
    )


def serve(settings: Settings) -> None:
    env, stop = settings.env, threading.Event()
    configure_logs(env.dagbot_log_level, settings.secrets())
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    engine = build_engine(settings)
    _check_token(engine)
    background, app = Background(engine), build_app(engine)
    register_all(app, engine)
    socket = None
    if env.slack_app_token:
        socket = SocketMode(app, engine.slack, env.slack_app_token.get_secret_value(), LISTENER_THREADS)

    def health() -> str | None:
        # A server's disk is not this process's, and every replica would be restarted for it.
        if engine.db.is_sqlite and (fault := engine.db.fault):
            return fault.value
        if socket and not socket.is_connected:
            return "Not connected to Slack."
        return None if background.is_alive else "The background work has stopped."

    def readiness() -> str | None:
        if fault := engine.db.fault:
            return fault.value
        try:
            with engine.db.read() as db:
                environments.state(db, next(iter(engine.environments)))
        except StoreUnavailable:
            return "The database does not answer."
        return "Stopping." if stop.is_set() else health()

    from_slack = None
    if env.slack_signing_secret and not socket:
        bolt = cast(WSGIApplication, SlackRequestHandler(app, SLACK_PATH))
        from_slack = signed(bolt, env.slack_signing_secret.get_secret_value())
    _listen(settings, web_app(engine, health, readiness, from_slack))
    background.start()
    if socket:
        socket.start()
    log.info(
        "started",
        mode="socket" if socket else "http",
        port=env.dagbot_port,
        airflows=list(engine.environments),
    )
    # A signal that lands on another thread does not wake this one.
    while not stop.wait(0.2):
        pass
    log.info("stopping")
    # Whatever is still stuck by then has its row in the store, as after a crash.
    faulthandler.dump_traceback_later(2 * STOP_SECONDS + 4, exit=True)
    if socket:
        socket.stop()
    background.stop()
    engine.db.close()
    log.info("stopped")


def _check_token(engine: Engine) -> None:
    """A Slack that is merely away does not stop the start."""
    try:
        log.info("signed in to Slack", team=engine.slack.identity.team_id)
        if not engine.slack.workspaces():
            log.warning(NO_WORKSPACE)
    except SlackError as error:
        if error.code in TOKEN_ERRORS:
            raise SettingsError(f"Slack refuses SLACK_BOT_TOKEN ({error.code}).") from None
        log.warning("Slack does not answer yet", cause=str(error))


def _listen(settings: Settings, application: WSGIApplication) -> None:
    env = settings.env
    # In Socket Mode nothing needs to reach the bot, so it stays private unless told otherwise.
    host = env.dagbot_host or ("127.0.0.1" if env.slack_app_token else "0.0.0.0")
    threads = 4 if env.slack_app_token else LISTENER_THREADS // 2
    try:
        server = create_server(
            application,
            host=host,
            port=env.dagbot_port,
            threads=threads,
            connection_limit=500,
            max_request_body_size=MAX_REQUEST_BYTES,
            ident="dagbot",
        )
    except (OSError, ValueError) as error:
        raise SettingsError(
            f"Cannot listen on {host}:{env.dagbot_port} (DAGBOT_HOST, DAGBOT_PORT): {error}"
        ) from None
    threading.Thread(target=server.run, name="web", daemon=True).start()


def configure_logs(level: str, secrets: Sequence[str]) -> None:
    def remove_secrets(_logger: WrappedLogger, _method: str, event: EventDict) -> EventDict:
        # The logging machinery's own entries start with an underscore.
        return {k: v if k.startswith("_") else clean(v) for k, v in event.items() if v is not None}

    def clean(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: clean(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [clean(item) for item in value]
        if value is None or isinstance(value, int | float):
            return value
        return redact(value if isinstance(value, str) else repr(value), secrets)

    shared: list[Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper("iso"),
        structlog.processors.format_exc_info,
        remove_secrets,
    ]
    formatter = structlog.stdlib.ProcessorFormatter
    structlog.configure(
        [*shared, formatter.wrap_for_formatter],
        wrapper_class=structlog.make_filtering_bound_logger(level.upper()),
        logger_factory=lambda *_: logging.getLogger(_OWN_LOGGER),
        cache_logger_on_first_use=True,
    )
    handler = logging.StreamHandler()
    handler.setFormatter(
        formatter(
            processors=[
                formatter.remove_processors_meta,
                structlog.processors.JSONRenderer(ensure_ascii=False),
            ],
            foreign_pre_chain=shared,
        )
    )
    # At their debug level the libraries log whole payloads, with what people typed.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logging.getLogger(_OWN_LOGGER).setLevel(level.upper())
    # They warn of what is expected here, such as a job that is still running when it is next due.
    for chatty in ("apscheduler", "slack_bolt", "urllib3", "waitress.queue"):
        logging.getLogger(chatty).setLevel(logging.ERROR)
    # It repeats errors that the bot logs itself.
    logging.getLogger("slack_sdk").setLevel(logging.CRITICAL)
