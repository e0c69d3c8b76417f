"""Saves work that every new engine in the tests' own process would repeat, and that no test looks at."""

import gc
import sqlite3
import ssl

import sqlalchemy as sa

_TLS = ssl.create_default_context()


class _SharedStatements(dict):
    """SQLAlchemy's key for a compiled statement starts with its engine's dialect, which is left out here."""

    def get(self, key, default=None):
        return super().get(key[1:], default)

    def __setitem__(self, key, statement):
        super().__setitem__(key[1:], statement)


_STATEMENTS = _SharedStatements()


@sa.event.listens_for(sa.Engine, "engine_connect")
def _share_compiled_statements(connection):
    if connection.dialect.name == "sqlite":
        connection.execution_options(compiled_cache=_STATEMENTS)


@sa.event.listens_for(sa.Pool, "connect")
def _never_wait_for_the_disk(connection, _record):
    if isinstance(connection, sqlite3.Connection):
        connection.execute("PRAGMA synchronous=OFF")


def shared_tls_context():
    """Loading the system's certificates takes longer than the rest of building an engine."""
    return _TLS


def pytest_collection_finish():
    """The garbage collector need not go through the imported modules again and again."""
    gc.freeze()
    gc.set_threshold(20_000)
