"""A real Airflow 3 on loopback, with everything it writes inside one folder."""

import json
import os
import secrets
from pathlib import Path
from typing import Any
from urllib.request import Request

from bot.demo.processes import Child, loopback, reserve_port, stop_trees, wait_until_ready

# Each role has one account of the same name.
ROLES = ("admin", "op", "user", "viewer")


class AirflowServer:
    health_path = "/api/v2/monitor/health"

    def __init__(self, venv: Path, home: Path) -> None:
        self.venv = venv
        self.home = home
        self.dags_folder = home / "dags"
        self.outputs = home / "outputs"
        self.password = secrets.token_urlsafe(16)
        self.port, task_log_port, trigger_log_port = (reserve_port() for _ in range(3))
        self.url = f"http://127.0.0.1:{self.port}"
        self.children: list[Child] = []
        inherited = {
            name: value for name, value in os.environ.items() if name in ("HOME", "LANG", "TMPDIR", "TZ")
        }
        self.environment = inherited | {
            "PATH": f"{venv / 'bin'}{os.pathsep}{os.environ.get('PATH', os.defpath)}",
            "PYTHONPATH": str(home / "config"),
            "PYTHONWARNINGS": "ignore",
            # On macOS, a forked task crashes when it asks the system for its proxies.
            "NO_PROXY": "*",
            "OBJC_DISABLE_INITIALIZE_FORK_SAFETY": "YES",
            "AIRFLOW_HOME": str(home),
            "AIRFLOW_VAR_OUTPUT_ROOT": f"file://{self.outputs}",
            "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
            "AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION": "False",
            "AIRFLOW__CORE__EXECUTOR": "LocalExecutor",
            "AIRFLOW__CORE__PARALLELISM": "6",
            "AIRFLOW__CORE__HOSTNAME_CALLABLE": "loopback_host.name",
            "AIRFLOW__CORE__MIN_SERIALIZED_DAG_UPDATE_INTERVAL": "0",
            "AIRFLOW__LOGGING__WORKER_LOG_SERVER_PORT": str(task_log_port),
            "AIRFLOW__LOGGING__TRIGGER_LOG_SERVER_PORT": str(trigger_log_port),
            "AIRFLOW__SCHEDULER__SCHEDULER_IDLE_SLEEP_TIME": "0.5",
            **self.release_settings(),
        }

    def release_settings(self) -> dict[str, str]:
        return {
            "AIRFLOW__API__BASE_URL": self.url,
            "AIRFLOW__API_AUTH__JWT_SECRET": secrets.token_urlsafe(64),
            "AIRFLOW__CORE__EXECUTION_API_SERVER_URL": f"{self.url}/execution/",
            "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS": ",".join(f"{role}:{role}" for role in ROLES),
            "AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE": str(self.home / "passwords.json"),
            # On a busy laptop the API can take longer than the usual 5 s, which would fail the task.
            "AIRFLOW__WORKERS__EXECUTION_API_TIMEOUT": "60",
            # New and changed files are parsed within seconds, and the others hardly ever.
            "AIRFLOW__DAG_PROCESSOR__REFRESH_INTERVAL": "2",
            "AIRFLOW__DAG_PROCESSOR__BUNDLE_REFRESH_CHECK_INTERVAL": "1",
            "AIRFLOW__DAG_PROCESSOR__MIN_FILE_PROCESS_INTERVAL": "86400",
        }

    def components(self) -> list[list[str]]:
        # The log servers would listen on every interface, and the logs are on this disk anyway.
        return [
            ["api-server", "--host", "127.0.0.1", "--port", str(self.port), "--workers", "1"],
            ["scheduler", "--skip-serve-logs"],
            ["dag-processor"],
            ["triggerer", "--skip-serve-logs"],
        ]

    def create_accounts(self) -> None:
        (self.home / "passwords.json").write_text(json.dumps(dict.fromkeys(ROLES, self.password)))

    def start(self) -> None:
        """Return once the API answers and the scheduler beats. Call `stop` even if this fails."""
        for folder in (self.dags_folder, self.outputs, self.home / "config"):
            folder.mkdir(parents=True, exist_ok=True)
        (self.home / "config" / "loopback_host.py").write_text("def name():\n    return '127.0.0.1'\n")
        self.run_to_end("Airflow migration", "airflow", "db", "migrate")
        self.create_accounts()
        for component in self.components():
            self._spawn(f"Airflow {component[0]}", "airflow", *component)
        wait_until_ready(self._is_healthy, self.children)

    def stop(self) -> None:
        stop_trees(child.process for child in self.children)

    def token(self, account: str) -> str:
        return str(
            self._send("/auth/token", {"username": account, "password": self.password})["access_token"]
        )

    def api(self, path: str, body: object = None, method: str | None = None) -> Any:
        """As the admin, call a path below /api/v2: by default with GET, or with POST if there is a body."""
        return self._send(f"/api/v2{path}", body, method, Authorization=f"Bearer {self.token('admin')}")

    def run_to_end(self, name: str, program: str, *arguments: str) -> None:
        child = self._spawn(name, program, *arguments)
        if child.process.wait():
            raise child.failure("failed")
        self.children.remove(child)

    def _spawn(self, name: str, program: str, *arguments: str) -> Child:
        command = [str(self.venv / "bin" / program), *arguments]
        self.children.append(Child.start(name, command, self.environment, self.home))
        return self.children[-1]

    def _is_healthy(self) -> bool:
        return bool(self._send(self.health_path)["scheduler"]["status"] == "healthy")

    def _send(self, path: str, body: object = None, method: str | None = None, **headers: str) -> Any:
        data = None if body is None else json.dumps(body).encode()
        request = Request(
            self.url + path, data, {"Content-Type": "application/json", **headers}, method=method
        )
        with loopback.open(request, timeout=60) as response:
            return json.loads(response.read() or "null")
