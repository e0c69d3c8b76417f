"""Brings a database to this release's format. `versions` has one Alembic migration for each format."""

import time
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from bot.kernel.database.connection import Database, StoreUnavailable

LOCK_TIMEOUT_SECONDS = 20


class NewerDatabase(Exception):
    pass


def _config() -> Config:
    config = Config()
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    return config


def needs_migration(connection: Connection) -> bool:
    """Changes nothing. Raises `NewerDatabase` for a format that this release does not know."""
    scripts = ScriptDirectory.from_config(_config())
    current = MigrationContext.configure(connection).get_current_revision()
    if current and current not in {script.revision for script in scripts.walk_revisions()}:
        raise NewerDatabase(
            f"The database (DAGBOT_DATABASE_URL) has format {current}, from a newer dagbot. "
            "It was left untouched; upgrade dagbot."
        )
    return current != scripts.get_current_head()


def migrate(db: Database) -> None:
    db.prepare_file()
    give_up = time.monotonic() + LOCK_TIMEOUT_SECONDS
    has_migrated = False
    while True:
        try:
            # The writers' lock lets one replica migrate while the others wait, and then find nothing to do.
            with db.write() as connection:
                if needs_migration(connection):
                    config = _config()
                    config.attributes["connection"] = connection
                    command.upgrade(config, "head")
                    has_migrated = True
            db.use_write_ahead_log()
            if has_migrated:
                # A migration may have removed secrets.
                db.rewrite_file()
            return
        except StoreUnavailable as error:
            if "lock" not in error.cause or time.monotonic() > give_up:
                raise
            time.sleep(0.1)
