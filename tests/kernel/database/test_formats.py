from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import exc, text

from bot.kernel.database import audit, tables
from bot.kernel.database.connection import Database
from bot.kernel.database.migrations import NewerDatabase, migrate
from bot.kernel.policy import Person


def test_the_migrations_give_exactly_the_schema(db):
    with db.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []


def test_replicas_that_start_together_migrate_once(address):
    replicas = [Database(address) for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(migrate, replicas))
    with replicas[0].read() as connection:
        assert len(connection.execute(text("SELECT * FROM alembic_version")).all()) == 1
    for replica in replicas:
        replica.close()


def test_a_newer_database_is_refused_untouched(db):
    with db.write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '999'"))
    with pytest.raises(NewerDatabase, match="format 999"):
        migrate(db)
    with db.read() as connection:
        assert connection.scalar(text("SELECT version_num FROM alembic_version")) == "999"


@pytest.mark.parametrize("statement", ["UPDATE audit SET result = 'done'", "DELETE FROM audit"])
def test_the_audit_trail_is_append_only(db, statement):
    with db.write() as connection:
        audit.record(connection, Person("U1", "nul\0 and \ud800"), None, "trigger", "refused")
    with pytest.raises(exc.DBAPIError, match="append"), db.write() as connection:
        connection.execute(text(statement))
    assert [row["result"] for row in audit.search(db, "u1", None, None, None)] == ["refused"]
