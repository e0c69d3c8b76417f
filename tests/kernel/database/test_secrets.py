"""Secrets leave the database's files, not only its rows."""

import json
import sqlite3
from contextlib import closing

import sqlalchemy as sa

from bot.kernel.database import tables
from bot.kernel.database.connection import Database
from bot.kernel.database.migrations import migrate
from bot.kernel.secrets.redaction import MASK
from tests.support.released import SECRETS, Recording


def files(folder):
    return b"".join(path.read_bytes() for path in folder.glob("dagbot.db*")).decode(errors="replace")


def plant(db):
    """Beside those that the release itself wrote, one in each other place where it could have."""
    told = f"refused {SECRETS['db_pass']} at {SECRETS['dsn']}"
    links = json.dumps([["Out", f"https://x.example/{SECRETS['db_pass']}"]])
    statements = [
        "UPDATE endings SET cause = :told, run_pk = :pk WHERE id = (SELECT min(id) FROM endings)",
        "UPDATE incidents SET error = :told, run_pk = :pk",
        "UPDATE runs SET problem = :told, links = :links, published = :links WHERE id = :pk",
        "UPDATE requests SET terms = :terms WHERE run_pk = :pk",
        "UPDATE questions SET question = :question, run_pk = :pk",
        """INSERT INTO audit
           (airflow, at, user_id, user_name, channel, action, dag_id, run_id, result, detail)
           SELECT airflow, created_at, 'U1', '', '', 'trigger', dag_id, run_id, 'failed', :told
           FROM runs WHERE id = :pk""",
    ]
    with db.write() as connection:
        pk = connection.scalar(
            sa.text("""SELECT max(id) FROM runs WHERE CAST(conf AS TEXT) LIKE '%made-up-pass%'
                       AND id NOT IN (SELECT run_pk FROM endings)""")
        )
        question = json.loads(connection.scalar(sa.text("SELECT CAST(question AS TEXT) FROM questions")))
        values = {"pk": pk, "told": told, "links": links, "terms": json.dumps([told])}
        for statement in statements:
            connection.execute(
                sa.text(statement), values | {"question": json.dumps(question | {"body": told})}
            )


def test_the_upgrade_removes_stored_secrets_but_those_of_a_waiting_request(address):
    Recording(address).restore_database()
    with closing(Database(address)) as db:
        plant(db)
        migrate(db)
        with db.read() as connection:
            rows = {
                name: connection.execute(table.select()).all()
                for name, table in tables.metadata.tables.items()
            }
    queued = {int(job.key) for job in rows["jobs"] if job.kind == "request"}
    waiting = [
        row for row in rows["requests"] if row.id in queued and row.payload.get("conf", {}).get("db_pass")
    ]
    assert len(waiting) == 2
    assert all(SECRETS.items() <= row.payload["conf"].items() for row in waiting)
    rows["requests"] = [row.terms if row in waiting else row for row in rows["requests"]]
    assert [name for name in rows if any(secret in str(rows[name]) for secret in SECRETS.values())] == []
    assert f"refused {MASK} at {MASK}" in str(rows["audit"])


def test_the_upgrade_leaves_none_in_sqlites_free_pages_or_log(tmp_path):
    address = f"sqlite:///{tmp_path}/dagbot.db"
    Recording(address).restore_database()
    with closing(sqlite3.connect(tmp_path / "dagbot.db", isolation_level=None)) as old:
        old.executescript("""PRAGMA journal_mode=WAL; PRAGMA secure_delete=OFF;
                             CREATE TABLE spare AS SELECT * FROM runs, mutes, subscriptions; DROP TABLE spare;
                             DELETE FROM requests""")
        assert SECRETS["db_pass"] in files(tmp_path)
        with closing(Database(address)) as db:
            migrate(db)
            assert not any(secret in files(tmp_path) for secret in SECRETS.values())


def test_the_log_is_emptied_once_a_backup_lets_go(tmp_path):
    with closing(Database(f"sqlite:///{tmp_path}/dagbot.db")) as db:
        migrate(db)

        def write(statement):
            with db.write() as connection:
                connection.exec_driver_sql(statement)

        write("CREATE TABLE waiting AS SELECT 'hunter2' AS secret")
        with closing(sqlite3.connect(tmp_path / "dagbot.db", isolation_level=None)) as backup:
            backup.execute("BEGIN")
            backup.execute("SELECT * FROM waiting").fetchall()
            write("DROP TABLE waiting")
            db.truncate_log()
            assert "hunter2" in files(tmp_path)
            write("CREATE TABLE writers_go_on (n)")
        db.truncate_log()
        assert "hunter2" not in files(tmp_path)
