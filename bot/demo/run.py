"""`dagbot demo`: a real Airflow, the sandbox and the bot, until Ctrl-C."""

import json
import os
import shutil
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import yaml

from bot.demo.airflow_server import AirflowServer
from bot.demo.history import give_history, start_chain
from bot.demo.install import DEMO_REQUIREMENTS, install_airflow
from bot.demo.leftovers import demo_home, end_leftovers
from bot.demo.processes import Child, StartError, loopback, reserve_port, stop_trees, wait_until_ready
from bot.demo.sandbox.server import Sandbox
from bot.demo.site import serve_site
from bot.demo.welcome import welcome
from bot.slack.manifest import preview_domains, with_previews

# A checkout has dags/ and the manifest at its top; a wheel carries them inside this package.
_PACKAGED = Path(__file__).with_name("shipped")
SHIPPED = _PACKAGED if _PACKAGED.exists() else Path(__file__).parents[2]

NEED_OTHER_SERVICES = ("file_arrival.py", "loan_export.py")
# Slack previews no link to an IP address, so in the sandbox Airflow goes by this name. Nothing resolves it.
AIRFLOW_IN_SANDBOX = "https://airflow.dagbot.test"
SANDBOX_RULES = """
[[rules]]
who = "members"
allow = ["trigger"]

# @data-team: Jane Doe and Ada Ops.
[[rules]]
who = "S0DATATEAM"
allow = ["trigger", "operate", "approve"]

[[rules]]
tags = ["billing"]
second_person = true
"""
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def run(real_slack: bool, port: int | None) -> None:
    """Run the demo until it is interrupted. `port` is the sandbox's."""
    for number in STOP_SIGNALS:
        signal.signal(number, signal.default_int_handler)
    with ExitStack() as running:
        try:
            _start_and_watch(running, real_slack, port)
        except KeyboardInterrupt:
            _say_last("\nStopping ...")
        except StartError as error:
            sys.exit(str(error))
        finally:
            # A second Ctrl-C would leave processes behind.
            for number in STOP_SIGNALS:
                signal.signal(number, signal.SIG_IGN)
    _say_last("Everything has stopped.")


def _say_last(line: str) -> None:
    # After a hang-up there is no terminal to write to.
    with suppress(OSError):
        print(line, flush=True)


def _start_and_watch(running: ExitStack, real_slack: bool, port: int | None) -> None:
    if end_leftovers():
        print("Cleaned up after an earlier demo that was killed.", flush=True)
    sandbox = None if real_slack else _start_sandbox(running, port)
    slack_settings = sandbox.environment() if sandbox else _real_slack_settings()
    home = running.enter_context(demo_home())
    if sandbox:
        (home / "dagbot.toml").write_text(SANDBOX_RULES)

    with _step("Installing Airflow (only the first start downloads it)"):
        airflow = AirflowServer(install_airflow(DEMO_REQUIREMENTS), home / "airflow")
    with _step("Starting Airflow (about half a minute)"):
        running.callback(airflow.stop)
        airflow.start()
    with _step("Loading the pipelines"):
        site_url = running.enter_context(serve_site(airflow))
        _prepare_pipelines(airflow, site_url)
        give_history(airflow)
        start_chain(airflow)
    with _step("Starting the bot"):
        settings = slack_settings | _airflow_settings(airflow, site_url)
        if sandbox:
            # The page opens the first of these for a link, and takes either when one is pasted.
            sandbox.state.public_names = dict.fromkeys(
                (settings["AIRFLOW_PUBLIC_URL"], airflow.url), AIRFLOW_IN_SANDBOX
            )
            settings["AIRFLOW_PUBLIC_URL"] = AIRFLOW_IN_SANDBOX
        bot = _start_bot(running, home, settings)

    if sandbox:
        welcome(sandbox)
    print(f"\nTo try a DAG of your own, copy it into {airflow.dags_folder}")
    print(f"The bot's log is {bot.log}")
    if sandbox:
        print(f"\nOpen {sandbox.url} and type /trigger. Ctrl-C stops everything.", flush=True)
    else:
        print(f"\nType /trigger in Slack. Airflow is at {site_url}/airflow/", flush=True)
        print("Its links open on this machine only. Ctrl-C stops everything.", flush=True)
    while True:
        for child in [bot, *airflow.children]:
            child.check()
        time.sleep(1)


@contextmanager
def _step(label: str) -> Iterator[None]:
    print(f"{label} ... ", end="", flush=True)
    try:
        yield
    except StartError:
        print("failed", flush=True)
        raise
    print("done", flush=True)


def _start_sandbox(running: ExitStack, port: int | None) -> Sandbox:
    app = with_previews(
        yaml.safe_load((SHIPPED / "manifest.yaml").read_bytes()), preview_domains([AIRFLOW_IN_SANDBOX])
    )
    try:
        return running.enter_context(Sandbox(app, port or 0))
    except (OSError, OverflowError) as error:
        reason = str(error.args[-1]).rstrip(".")
        raise StartError(f"The sandbox cannot start: {reason}. Try another --port.") from None


def _real_slack_settings() -> dict[str, str]:
    names = (
        "SLACK_BOT_TOKEN",
        "SLACK_APP_TOKEN",
        "SLACK_API_URL",
        "DAGBOT_ALLOW",
        "DAGBOT_ADMINS",
        "HTTPS_PROXY",
    )
    settings = {name: value for name, value in os.environ.items() if name.upper() in names and value}
    missing = [name for name in ("SLACK_BOT_TOKEN", "SLACK_APP_TOKEN") if name not in settings]
    if "DAGBOT_ALLOW" not in settings and "DAGBOT_ADMINS" not in settings:
        missing.append("DAGBOT_ALLOW")
    if missing:
        raise StartError(f"--real-slack needs these environment variables: {', '.join(missing)}.")
    return settings


def _airflow_settings(airflow: AirflowServer, site_url: str) -> dict[str, str]:
    return {
        "AIRFLOW_URL": airflow.url,
        "AIRFLOW_PUBLIC_URL": f"{site_url}/airflow",
        "AIRFLOW_USERNAME": "admin",
        "AIRFLOW_PASSWORD": airflow.password,
        "DAGBOT_OUTPUT_URL": site_url + "/runs/{dag_id}/{run_id}",
    }


def _prepare_pipelines(airflow: AirflowServer, site_url: str) -> None:
    left_out = shutil.ignore_patterns("__pycache__", *NEED_OTHER_SERVICES)
    staged = shutil.copytree(SHIPPED / "dags", airflow.home / "staged", ignore=left_out)
    folders = [staged, staged / "demo"]
    variables: dict[str, object] = {}
    for folder in folders:
        variables |= json.loads((folder / "variables.json").read_bytes())
    for key, value in (variables | {"output_web_root": site_url}).items():
        airflow.api(
            "/variables", {"key": key, "value": value if isinstance(value, str) else json.dumps(value)}
        )
    airflow.api("/connections", {"connection_id": "user_api", "conn_type": "http", "host": f"{site_url}/api"})

    def all_loaded() -> bool:
        for error in airflow.api("/importErrors")["import_errors"]:
            raise StartError(f"Airflow cannot import {error['filename']}:\n{error['stack_trace']}")
        return len({dag["fileloc"] for dag in airflow.api("/dags?limit=100")["dags"]}) >= files

    files = sum(len(list(folder.glob("*.py"))) for folder in folders)
    # Only now, and all at once: a scheduled DAG runs as soon as it is found.
    staged.replace(airflow.dags_folder)
    wait_until_ready(all_loaded, airflow.children)


def _start_bot(running: ExitStack, home: Path, settings: dict[str, str]) -> Child:
    port = reserve_port()
    # A real bot's settings and proxies must not reach this one. Its SQLite file lands in `home`.
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.upper().startswith(("SLACK_", "AIRFLOW_", "DAGBOT_"))
        and not name.upper().endswith("_PROXY")
    }
    environment |= settings | {"DAGBOT_HOST": "127.0.0.1", "DAGBOT_PORT": str(port)}
    bot = Child.start("bot", [sys.executable, "-m", "bot", "serve"], environment, home)
    running.callback(stop_trees, [bot.process])

    def is_ready() -> bool:
        with loopback.open(f"http://127.0.0.1:{port}/readyz", timeout=10):
            return True

    wait_until_ready(is_ready, [bot])
    return bot
