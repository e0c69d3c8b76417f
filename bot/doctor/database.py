"""The database, without creating or migrating it."""

import os
import shutil
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, column, exc, inspect, make_url, select, table, text

from bot.doctor import Finding, failure, ok, warning
from bot.kernel import clock
from bot.kernel import text as words
from bot.kernel.database.connection import Database, Fault, StoreUnavailable
from bot.kernel.database.migrations import NewerDatabase, needs_migration
from bot.kernel.database.tables import UtcDateTime
from bot.kernel.jobs import store as jobs

_SETTING = "DAGBOT_DATABASE_URL"
# SQLite lets its log grow to about this size.
MIN_FREE_BYTES = 4_000_000
_FIXES = {Fault.FULL: "Make room on its disk.", Fault.DAMAGED: f"Check {_SETTING}, or restore a backup."}


def check_database(address: str) -> Iterator[Finding]:
    try:
        db = Database(address)
    except ImportError:
        yield failure("The PostgreSQL driver is not installed.", "Install dagbot[postgres].")
        return
    except (exc.ArgumentError, ValueError):
        yield failure(f"{_SETTING} has a driver or an option that cannot be used.", "Correct or remove it.")
        return
    try:
        yield _check_file(db) if db.is_sqlite else _check_contents(db, _name(address))
    finally:
        db.close()


def is_in_use(address: str) -> bool:
    """Whether a running bot holds a lease there. False when the database cannot be read."""
    try:
        with closing(Database(address)) as db:
            if db.is_sqlite and not Path(db.url.database or "").exists():
                return False
            with db.read() as connection:
                # During an upgrade the running bot is the older one, and format 1 calls the table `sites`.
                name = "sites" if inspect(connection).has_table("sites") else "environments"
                leases = table(name, until := column("lease_until", UtcDateTime))
                return connection.execute(select(leases).where(until > clock.now())).first() is not None
    except (ImportError, ValueError, StoreUnavailable, exc.SQLAlchemyError):
        return False


def _name(address: str) -> str:
    return make_url(address).set(query={}).render_as_string(hide_password=True)


def _check_file(db: Database) -> Finding:
    path = Path(db.url.database or "").absolute()
    fix = f"Create the folder and let the bot's user write to it, or change {_SETTING}."
    # SQLite keeps its log beside the file.
    if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        return failure(f"The folder {path.parent} is missing or read-only.", fix)
    if (free := shutil.disk_usage(path.parent).free) < MIN_FREE_BYTES:
        return failure(f"The disk of {path} is full: {free // 1000:,} kB are free.", _FIXES[Fault.FULL])
    if not path.exists():
        return ok(f"{path} will be created at the first start.")
    if not os.access(path, os.R_OK | os.W_OK):
        return failure(f"{path} cannot be written.", "Make the bot's user its owner.")
    return _check_contents(db, str(path))


def _check_contents(db: Database, name: str) -> Finding:
    try:
        with db.read() as connection:
            is_behind = needs_migration(connection)
            if not db.is_sqlite and (problem := _postgres_problem(connection, is_behind)):
                return problem
            failing = [] if is_behind else jobs.failing(connection)
        db.check_pages()
    except NewerDatabase:
        return failure(f"{name} was written by a newer dagbot.", "Upgrade dagbot.")
    except StoreUnavailable as error:
        fix = _FIXES[error.fault] if error.fault else f"Check {_SETTING}, and that it is up."
        return failure(f"{name} cannot be used: {error.cause}", fix)
    except exc.DatabaseError as error:
        cause = str(error.orig).partition("\n")[0]
        return failure(f"{name} cannot be read: {cause}", f"Check {_SETTING}, and what its account may do.")
    if failing:
        return warning(
            f"{name} is up to date, but holds {words.count(len(failing), 'failing job')}. "
            f"The oldest is “{failing[0].label}”: {failing[0].last_error}",
            "Remove the cause, which the bot's log shows. The bot keeps trying by itself.",
        )
    return ok(f"{name} will be set up at the next start." if is_behind else f"{name} is up to date.")


def _postgres_problem(connection: Connection, is_behind: bool) -> Finding | None:
    if connection.scalar(text("SHOW transaction_read_only")) == "on":
        return failure("The database is read-only.", f"Point {_SETTING} at the primary server.")
    if is_behind and not connection.scalar(text("SELECT has_schema_privilege(current_schema(), 'CREATE')")):
        return failure("The account may not create tables.", "Grant it CREATE on the schema.")
    return None
