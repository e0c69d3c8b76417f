"""A full disk, a damaged page, and a file that is no database. None of these needs an Airflow."""

import os
import random
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import psutil
import pytest
import requests
from sqlalchemy import text

from bot.doctor import database as doctor
from bot.kernel.database import connection as database
from bot.kernel.database.connection import Database, Fault, StoreUnavailable
from bot.kernel.database.migrations import migrate
from tests.support.bot import Bot
from tests.support.waiting import wait_for


def no_airflow():
    return {"AIRFLOW_URL": os.environ["SLACK_API_URL"], "AIRFLOW_TOKEN": "unused"}


@pytest.fixture
def path(tmp_path):
    with closing(Database(f"sqlite:///{tmp_path / 'dagbot.db'}")) as db:
        migrate(db)
    return tmp_path / "dagbot.db"


def damage(path, table):
    with closing(sqlite3.connect(path)) as db:
        ((page, size),) = db.execute(
            "SELECT rootpage, page_size FROM sqlite_master, pragma_page_size WHERE name = ?", [table]
        )
    with path.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)


def diagnosis(path):
    (finding,) = doctor.check_database(f"sqlite:///{path}")
    return str(finding)


def wait_shown(bot, word):
    wait_for(lambda: bot.status_of("/healthz") and word in requests.get(f"{bot.url}/healthz").text)
    assert (bot.status_of("/healthz"), bot.status_of("/readyz")) == (503, 503)
    assert "dagbot_database_up 0.0" in requests.get(f"{bot.url}/metrics").text


def test_a_damaged_page_shows_everywhere_though_nothing_reads_its_table(start_bot, path):
    assert "up to date" in diagnosis(path)
    damage(path, "audit")
    assert "restore a backup" in diagnosis(path)
    bot = start_bot(wait=False, **no_airflow())
    wait_shown(bot, "damaged")
    (line,) = bot.run("audit").stderr.splitlines()
    assert "malformed" in line


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_FSIZE"), reason="Needs Linux.")
def test_a_disk_that_takes_no_more_shows_until_it_does(start_bot):
    bot = start_bot(wait=False, DAGBOT_LOG_LEVEL="error", **no_airflow())
    wait_for(lambda: bot.status_of("/readyz") == 200)
    process = psutil.Process(bot.process.pid)
    before = process.rlimit(psutil.RLIMIT_FSIZE)
    process.rlimit(psutil.RLIMIT_FSIZE, (4000, before[1]))
    wait_shown(bot, "full")
    process.rlimit(psutil.RLIMIT_FSIZE, before)
    wait_for(lambda: bot.status_of("/readyz") == 200, 120)


def test_a_small_write_does_not_hide_a_full_disk(path, monkeypatch):
    with closing(Database(f"sqlite:///{path}")) as db:
        with pytest.raises(StoreUnavailable, match="cannot use"), db.write() as connection:
            connection.execute(text("PRAGMA max_page_count = 1")).all()
            connection.execute(text("CREATE TABLE large AS SELECT zeroblob(1000000)"))
        with db.write() as connection:
            connection.execute(text("UPDATE alembic_version SET version_num = version_num"))
        assert db.fault is Fault.FULL
        monkeypatch.setattr(database, "FULL_SECONDS", 0)
        assert db.fault is None


@pytest.mark.parametrize(
    ("condition", "fault"),
    [("disk_full", Fault.FULL), ("data_corrupted", Fault.DAMAGED), ("lock_not_available", None)],
)
def test_postgresql_names_its_faults(postgres_url, condition, fault):
    with closing(Database(postgres_url)) as db:
        with pytest.raises(StoreUnavailable), db.write() as connection:
            connection.execute(text(f"DO $$ BEGIN RAISE {condition}; END $$"))
        assert db.fault is fault


def test_doctor_sees_a_full_disk(path, monkeypatch):
    monkeypatch.setattr(doctor.shutil, "disk_usage", lambda _: SimpleNamespace(free=4096))
    assert "is full" in diagnosis(path)


@pytest.mark.parametrize(
    ("command", "kind"), [("serve", "garbage"), ("serve", "cut short"), ("audit", "garbage")]
)
def test_a_file_that_is_no_database_gives_one_line_and_is_left_alone(path, slack, command, kind):
    content = random.Random(1).randbytes(20_000) if kind == "garbage" else path.read_bytes()[:6000]
    path.write_bytes(content)
    result = Bot(path.parent, slack, **no_airflow()).run(command)
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1 and "DAGBOT_DATABASE_URL" in line
    assert path.read_bytes() == content
