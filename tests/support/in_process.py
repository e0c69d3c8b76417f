"""The bot's engine and listeners in the test's own process, with an Airflow that is never called."""

import tempfile
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pytest

from bot.app.serve import build_app, build_engine
from bot.app.socket_mode import SocketMode
from bot.kernel.database.connection import Database
from bot.kernel.database.migrations import migrate
from bot.kernel.listeners import Listeners
from bot.kernel.settings.load import load_settings
from tests.support.bot import Bot
from tests.support.shortcuts import shared_tls_context


@cache
def _new_database():
    """Migrating takes longer than most tests, so it is done once."""
    with tempfile.TemporaryDirectory() as folder:
        db = Database(f"sqlite:///{folder}/new.db")
        migrate(db)
        db.close()
        return Path(folder, "new.db").read_bytes()


@contextmanager
def engine_for(folder, slack, toml="", **settings):
    """Engines that share a `folder` share its database, as replicas do."""
    nowhere = {"AIRFLOW_URL": slack.url, "AIRFLOW_USERNAME": "none", "AIRFLOW_PASSWORD": "none"}
    bot = Bot(folder, slack, SimpleNamespace(environment=lambda: nowhere), toml, **settings)
    if not (path := bot.folder / "dagbot.db").exists():
        path.write_bytes(_new_database())
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setattr("ssl.create_default_context", shared_tls_context)
        for name, value in bot.settings.items():
            if value is not None:
                patch.setenv(name, value)
        engine = build_engine(load_settings())
    try:
        yield engine
    finally:
        engine.db.close()


@contextmanager
def listening(engine, slack, register=lambda _listen: None):
    """Connects to the sandbox with the listeners that `register(listen)` adds. No background work runs."""
    app = build_app(engine)
    register(Listeners(app, engine))
    socket = SocketMode(app, engine.slack, slack.app_token, 8)
    with ExitStack() as stack:
        socket.start()
        stack.callback(socket.stop)
        slack.wait_connected()
        yield
    assert not slack.violations
