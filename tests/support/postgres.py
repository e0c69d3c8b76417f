"""A real PostgreSQL server on loopback."""

import os
import shutil
import subprocess
import tempfile
import uuid
from dataclasses import dataclass
from pathlib import Path

import psycopg
import pytest

from bot.demo.processes import reserve_port


def find_binaries():
    """The folder with PostgreSQL's server programs, or None."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), key=lambda path: float(path.parts[-3]))
    program = debian[-1] if debian else shutil.which("pg_ctl")
    return Path(program).parent if program else None


def require_binaries():
    if not find_binaries():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("PostgreSQL's server is not installed")


def _owner():
    # PostgreSQL refuses to run as root.
    return "postgres" if os.geteuid() == 0 else None


@dataclass
class Postgres:
    folder: str
    port: int

    @classmethod
    def create(cls):
        """Start a new, empty server."""
        server = cls(tempfile.mkdtemp(prefix="dagbot-postgres-"), reserve_port())
        if _owner():
            shutil.chown(server.folder, _owner())
        server._run("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale", "-N")
        server.start()
        return server

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k '' -F -N 300"
        self._run("pg_ctl", "start", "--wait", "--log=server.log", "-o", options)

    def stop(self):
        """Drop every connection and stop; `start` brings the same data back on the same port."""
        if Path(self.folder, "postmaster.pid").exists():
            self._run("pg_ctl", "stop", "--wait", "--mode=fast", check=False)

    def destroy(self):
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)

    def url(self, database="postgres"):
        return f"postgresql://postgres@127.0.0.1:{self.port}/{database}"

    def create_database(self):
        name = f"test_{uuid.uuid4().hex}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def _run(self, program, *arguments, check=True):
        command = [find_binaries() / program, "-D", self.folder, *arguments]
        result = subprocess.run(
            command, user=_owner(), cwd=self.folder, capture_output=True, text=True, start_new_session=True
        )
        if check and result.returncode:
            raise RuntimeError(f"{program} failed: {result.stdout}{result.stderr}")


@pytest.fixture(scope="session")
def postgres():
    """This test process's own server. A test that stops it starts it again."""
    require_binaries()
    server = Postgres.create()
    yield server
    server.destroy()


@pytest.fixture
def postgres_url(postgres):
    """The `postgresql://` address of a new, empty database."""
    return postgres.create_database()
