"""What a test holds: the methods of a real test server, and a scheduler that moves only when called."""

import io
import json
import socket
import threading
from contextlib import ExitStack
from datetime import datetime
from email.utils import format_datetime
from types import SimpleNamespace
from unittest.mock import patch
from urllib.parse import urlencode

import requests
from airflow_client.client import ApiClient
from urllib3 import HTTPResponse
from urllib3.exceptions import ProtocolError

from bot.kernel import clock
from tests.support.airflow_client import run_path
from tests.support.memory_airflow import scheduler, task_routes  # noqa: F401  Importing adds the routes.
from tests.support.memory_airflow.declarations import dag_file
from tests.support.memory_airflow.routing import HttpError, dispatch
from tests.support.memory_airflow.state import ACCOUNT, LoadedDag, NotModelled, State
from tests.support.proxy import DROP, Answer, Exchange, Proxy


class _Proxy(Proxy):
    """The hooks and faults of the loopback proxy, without its socket."""

    def __init__(self, airflow):
        self.airflow, self.url, self.log, self._hooks = airflow, airflow.url, [], []
        self._lock, self._healed = threading.Lock(), threading.Event()

    def refuse(self, status, match="", **options):
        """As Airflow itself answers. `error_page` gives a gateway's page instead."""
        detail = {403: "Forbidden", 404: "That was not found", 500: "Internal Server Error"}[status]
        return self.before(lambda _: Answer.json(status, {"detail": detail}), match, **options)

    def skew_date(self, seconds):
        raise NotModelled("A clock that differs from the bot's")

    def _forward(self, exchange):
        return self.airflow.answer(exchange.method, exchange.path, json.loads(exchange.body or "{}"))


class MemoryAirflow:
    """Within `with`, every adapter in this process that has its `url` talks to it, through its `proxy`."""

    release, version = "3.4", (3, 4, 1)

    def __init__(self, *dags):
        self._lock, self._stack = threading.RLock(), ExitStack()
        # A port that is held and never listened on, so a call that is not intercepted is refused.
        dead_end = self._stack.enter_context(socket.socket())
        dead_end.bind(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{dead_end.getsockname()[1]}"
        self.state, self.proxy, self.not_modelled = State(), _Proxy(self), []
        for dag in dags:
            self.declare(dag.dag_id, dag)

    def __enter__(self):
        call_others = ApiClient.call_api

        def call_api(client, method, url, headers, body, *rest):
            if not url.startswith(f"{self.url}/"):
                return call_others(client, method, url, headers, body, *rest)
            sent = b"" if body is None else json.dumps(body).encode()
            answer = self.proxy._handle(Exchange(method, url.removeprefix(self.url), headers, sent))
            if answer is DROP:
                raise ProtocolError("The connection was closed.")
            response = HTTPResponse(
                io.BytesIO(answer.body), answer.headers, answer.status, preload_content=False
            )
            return SimpleNamespace(response=response)

        self._stack.enter_context(patch.object(ApiClient, "call_api", call_api))
        return self

    def __exit__(self, *_):
        self._stack.close()
        # The bot catches errors in its background work, so raising one was not enough.
        assert not self.not_modelled, f"The in-memory Airflow does not model: {self.not_modelled}"

    def answer(self, method, address, body):
        with self._lock:
            try:
                status, value = 200, dispatch(self.state, method, address, body)
            except HttpError as error:
                status, value = error.status, {"detail": error.detail}
            except NotModelled as error:
                self.not_modelled.append(str(error))
                raise
            is_log = isinstance(value, str)
            text = value if is_log else json.dumps(value, default=datetime.isoformat)
        kind = "application/x-ndjson" if is_log else "application/json"
        headers = [("Content-Type", kind), ("Date", format_datetime(clock.now(), usegmt=True))]
        return Answer(status, text.encode(), headers)

    def schedule(self):
        """Runs the scheduler until every task has finished or waits."""
        with self._lock:
            scheduler.schedule(self.state)

    def declare(self, name, *dags, import_error="", source=""):
        """Adds or replaces a DAG file. A `source` is the file's text, and must make the same DAGs."""
        file, state = f"{name}.py", self.state
        with self._lock:
            self._drop_file(file)
            if import_error:
                state.import_errors[file] = (
                    f"Traceback (most recent call last):\nImportError: {import_error}\n"
                )
                return
            state.sources[file] = source or dag_file(dags)
            for dag in dags:
                old, first_state = state.dags.get(dag.dag_id), "paused" if dag.paused else "active"
                state.dags[dag.dag_id] = LoadedDag(dag, file, old.scheduling_state if old else first_state)

    def remove_dags(self, name):
        """Deletes a DAG file, and its DAGs with their runs unless a task is still running."""
        with self._lock:
            for dag_id in self._drop_file(f"{name}.py"):
                runs = self.state.runs_of(dag_id)
                if not any(one.state == "running" for run in runs for one in run.instances):
                    del self.state.dags[dag_id]
                    self.state.runs = {key: run for key, run in self.state.runs.items() if run not in runs}

    def _drop_file(self, file):
        """Its DAGs become stale. Returns their IDs."""
        self.state.import_errors.pop(file, None)
        dag_ids = [dag_id for dag_id, loaded in self.state.dags.items() if loaded.file == file]
        for dag_id in dag_ids:
            self.state.dags[dag_id].is_stale = True
        return dag_ids

    def open_gate(self, dag_id, run_id):
        """Lets the run's waiting tasks go on."""
        self.state.runs[dag_id, run_id].is_gate_open = True

    def wait_run(self, dag_id, run_id, state="success"):
        self.schedule()
        run = self.api("GET", run_path(dag_id, run_id))
        assert run["state"] == state
        return run

    def run_ids(self, dag_id):
        return [run.run_id for run in self.state.runs_of(dag_id)]

    def environment(self, account=ACCOUNT):
        if account != ACCOUNT:
            raise NotModelled("Other accounts. Use `proxy.refuse(403, ...)`.")
        return {"AIRFLOW_URL": self.url, "AIRFLOW_USERNAME": account, "AIRFLOW_PASSWORD": "in-memory"}

    def request(self, method, path, json=None, params=None):
        """A call by someone other than the bot, which no fault touches."""
        answer = self.answer(method, f"{path}?{urlencode(params or {}, doseq=True)}", json or {})
        response = requests.Response()
        response.status_code, response.raw = answer.status, io.BytesIO(answer.body)
        response.headers.update(answer.headers)
        return response

    def api(self, method, path, json=None, params=None):
        response = self.request(method, path, json, params)
        assert response.ok, f"{method} {path}: {response.status_code} {response.text}"
        return response.json()

    def set_variable(self, key, value):
        self.state.variables[key] = value if isinstance(value, str) else json.dumps(value)

    def set_paused(self, dag_id, paused):
        self.api("PATCH", f"/dags/{dag_id}", {"is_paused": paused}, {"update_mask": "is_paused"})

    def trigger(self, dag_id, conf=None, run_id=None, date=None):
        """Starts a run, for now or for the midnight of a `date`, and returns its ID."""
        now = clock.now().isoformat()
        body = {"dag_run_id": run_id or f"test__{now}", "conf": conf or {}}
        body["logical_date"] = f"{date}T00:00:00Z" if date else now
        return self.api("POST", f"/dags/{dag_id}/dagRuns", body)["dag_run_id"]
