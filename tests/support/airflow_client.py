"""What a test can do with a running Airflow, whichever its release."""

import json
import subprocess
import textwrap
import time
import uuid
from base64 import b64encode
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from urllib.parse import quote

import requests
import sqlalchemy as sa

from tests.support import waiting

ROOT = Path(__file__).parents[2]
PATIENCE = 240
# Loading a file waits for a DAG to appear, so files that would give none are left out.
FIRST_RELEASE_WITH_A_DAG = {"price_change.py": (3, 1)}


def wait_for(find, what, timeout=PATIENCE):
    """With more patience, and fewer requests, than other waits."""
    return waiting.wait_for(find, timeout, what=what, interval=0.25)


def run_path(dag_id, run_id):
    return f"/dags/{dag_id}/dagRuns/{quote(run_id, safe='')}"


@dataclass(repr=False)
class Airflow:
    release: str
    url: str
    password: str
    venv: str
    database_url: str
    process_environment: dict

    username = "admin"

    def __repr__(self):
        return f"<Airflow {self.release} at {self.url}>"

    @cached_property
    def version(self):
        return tuple(int(part) for part in self.api("GET", "/version")["version"].split("."))

    @property
    def home(self):
        return Path(self.process_environment["AIRFLOW_HOME"])

    @property
    def dags_folder(self):
        return self.home / "dags"

    @property
    def outputs(self):
        return self.home / "outputs"

    @property
    def _is_v2(self):
        return self.release.startswith("2.")

    def environment(self, account=username):
        """The bot's settings for this server. The other accounts are `op`, `user` and `viewer`."""
        return {"AIRFLOW_URL": self.url, "AIRFLOW_USERNAME": account, "AIRFLOW_PASSWORD": self.password}

    def token(self, account=username):
        """A bearer token, on Airflow 3."""
        credentials = {"username": account, "password": self.password}
        response = requests.post(f"{self.url}/auth/token", json=credentials, timeout=PATIENCE)
        response.raise_for_status()
        return response.json()["access_token"]

    @cached_property
    def authorization(self):
        """The admin's header."""
        if self._is_v2:
            return "Basic " + b64encode(f"{self.username}:{self.password}".encode()).decode()
        return f"Bearer {self.token()}"

    def request(self, method, path, json=None, params=None):
        """A signed-in call to a path below /api/vN. Returns the response, whatever its status."""
        url = f"{self.url}/api/{'v1' if self._is_v2 else 'v2'}{path}"
        headers = {"Authorization": self.authorization}
        return requests.request(method, url, json=json, params=params, timeout=PATIENCE, headers=headers)

    def api(self, method, path, json=None, params=None):
        """Like `request`, but returns the parsed body and raises on an error status."""
        response = self.request(method, path, json, params)
        if not response.ok:
            message = f"{method} {path}: {response.status_code} {response.text}"
            raise requests.HTTPError(message, response=response)
        return response.json() if response.content else None

    def cli(self, *arguments, program="airflow"):
        """Run a program of this server's virtual environment and return what it printed."""
        command = [Path(self.venv, "bin", program), *arguments]
        result = subprocess.run(command, env=self.process_environment, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def sql(self, statement, **values):
        """Run a statement on Airflow's own database and return its rows."""
        with self._engine.begin() as connection:
            result = connection.execute(sa.text(statement), values)
            return result.all() if result.returns_rows else []

    @cached_property
    def _engine(self):
        url = self.database_url.replace("postgresql://", "postgresql+psycopg://")
        return sa.create_engine(url, poolclass=sa.NullPool)

    def set_variable(self, key, value):
        body = {"key": key, "value": value if isinstance(value, str) else json.dumps(value)}
        if not self.request("POST", "/variables", body).ok:
            self.api("PATCH", f"/variables/{quote(key, safe='')}", body)

    def set_connection(self, connection_id, conn_type, **fields):
        self.request("DELETE", f"/connections/{connection_id}")
        self.api("POST", "/connections", {"connection_id": connection_id, "conn_type": conn_type, **fields})

    def set_paused(self, dag_id, paused):
        self.api("PATCH", f"/dags/{dag_id}", {"is_paused": paused}, {"update_mask": "is_paused"})

    def trigger(self, dag_id, conf=None, run_id=None):
        """Start a run and return its ID."""
        body = {"dag_run_id": run_id or f"test__{uuid.uuid4().hex}", "conf": conf or {}}
        if not self._is_v2:
            body["logical_date"] = datetime.now(UTC).isoformat()
        return self.api("POST", f"/dags/{dag_id}/dagRuns", body)["dag_run_id"]

    def wait_run(self, dag_id, run_id, state="success", timeout=PATIENCE):
        """Return the run once it exists and is in this state. Fails at once if it ends in another."""

        def reached():
            response = self.request("GET", run_path(dag_id, run_id))
            run = response.json() if response.ok else {"state": None}
            assert run["state"] == state or run["state"] not in ("success", "failed"), (
                f"{dag_id} {run_id} ended as {run['state']}; its logs are in {self.home / 'logs'}"
            )
            return run if run["state"] == state else None

        return wait_for(reached, f"{dag_id} {run_id} to be {state}", timeout)

    def add_dags(self, name, source, paused=False, broken=False):
        """Write a DAG file, wait until Airflow has parsed it, and return the IDs of its DAGs."""
        path = self._added(name)
        error = self._write_all({path: textwrap.dedent(source).encode()}).get(path)
        assert bool(error) == broken, error or f"{name} was expected not to import"
        if paused:
            self.sql("UPDATE dag SET is_paused = true WHERE fileloc = :path", path=str(path))
        return self._active_dags(path)

    def remove_dags(self, name):
        """Delete a file made by `add_dags`, and its DAGs with their runs unless a task is still running."""
        path = self._added(name)
        dag_ids = self._active_dags(path)
        path.unlink(missing_ok=True)
        wait_for(lambda: not self._active_dags(path) and not self._import_errors(path), f"{name} to go")
        for dag_id in dag_ids:
            self.request("DELETE", f"/dags/{dag_id}")

    def sync(self):
        """Load what is new or changed in dags/ and tests/dags/. Returns those files' import errors."""
        wanted = {
            target / path.relative_to(source): path.read_bytes()
            for source, target in [
                (ROOT / "dags", self.dags_folder),
                (ROOT / "tests" / "dags", self.dags_folder / "for_tests"),
            ]
            for path in source.rglob("*")
            if path.is_file() and "__pycache__" not in path.parts
            if self.version >= FIRST_RELEASE_WITH_A_DAG.get(path.name, ())
        }
        for path in set(self.dags_folder.rglob("*.py")) - set(wanted):
            if path.parent != self.dags_folder / "added":
                path.unlink()
        for variables in (ROOT / "dags").rglob("variables.json"):
            for key, value in json.loads(variables.read_text()).items():
                if not self.request("GET", f"/variables/{key}").ok:
                    self.set_variable(key, value)
        return self._write_all(wanted)

    def _added(self, name):
        return self.dags_folder / "added" / f"{name.removesuffix('.py')}.py"

    def _write_all(self, contents):
        changed = {
            path: content
            for path, content in contents.items()
            if not path.exists() or path.read_bytes() != content
        }
        before = {path: self._parse_marks(path) for path in changed}
        for path, content in changed.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_suffix(".draft")
            draft.write_bytes(content)
            # Python would reuse what it compiled from a file of the same size, written in the same second.
            for compiled in path.parent.glob(f"__pycache__/{path.stem}.*.pyc"):
                compiled.unlink(missing_ok=True)
            draft.replace(path)
        for path, content in changed.items():
            # Airflow's own test for a file worth parsing.
            if path.suffix == ".py" and b"airflow" in content.lower() and b"dag" in content.lower():
                self._wait_parsed(path, before[path])
        return {path: errors[0].stacktrace for path in contents if (errors := self._import_errors(path))}

    def _wait_parsed(self, path, marks_before):
        touched = time.monotonic()

        def parsed():
            nonlocal touched
            # Airflow misses a change made while it was parsing the file's previous content.
            if time.monotonic() - touched > 20:
                path.touch()
                touched = time.monotonic()
            return self._parse_marks(path) - marks_before

        wait_for(parsed, f"Airflow to find a DAG or an import error in {path}")

    def _parse_marks(self, path):
        parsed = self.sql("SELECT last_parsed_time FROM dag WHERE fileloc = :path", path=str(path))
        return {row[0] for row in [*parsed, *self._import_errors(path)]}

    def _import_errors(self, path):
        name = path if self.version < (3, 1) else path.relative_to(self.dags_folder)
        return self.sql("SELECT timestamp, stacktrace FROM import_error WHERE filename = :f", f=str(name))

    def _active_dags(self, path):
        active = "is_active" if self._is_v2 else "NOT is_stale"
        rows = self.sql(f"SELECT dag_id FROM dag WHERE fileloc = :path AND {active}", path=str(path))
        return sorted(row.dag_id for row in rows)
