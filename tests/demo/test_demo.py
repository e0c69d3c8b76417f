"""The demo's options. tests/test_packaging.py runs its main path."""

import os
import signal
import socket
import subprocess
import sys

import pytest

from bot.demo.install import install_airflow
from bot.demo.processes import Child, stop_trees, wait_until_ready
from tests.support.bot import trigger

DEMO = [sys.executable, "-m", "bot", "demo"]


def refusal(*arguments):
    result = subprocess.run([*DEMO, *arguments], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (1, "")
    return result.stderr


def test_real_slack_names_the_missing_settings_before_it_starts_anything():
    assert "SLACK_BOT_TOKEN, SLACK_APP_TOKEN, DAGBOT_ALLOW" in refusal("--real-slack")


def test_a_port_that_is_taken_or_impossible_gets_one_line():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for port in (taken.getsockname()[1], 70000):
            (line,) = refusal("--port", str(port)).splitlines()
            assert line.endswith("Try another --port.")


def test_only_the_first_start_runs_the_installer(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    (pins := tmp_path / "pins.txt").touch()
    first = install_airflow(pins)

    monkeypatch.setattr("bot.demo.install.find_uv_bin", lambda: pytest.fail("The installer ran again."))
    assert install_airflow(pins) == first


@pytest.mark.slow
@pytest.mark.timeout(1200)
def test_real_slack_uses_the_workspace_that_the_environment_names(slack, jane, tmp_path):
    environment = os.environ | slack.environment() | {"DAGBOT_ALLOW": "members"}
    demo = Child.start("demo", [*DEMO, "--real-slack"], environment, tmp_path)
    try:
        wait_until_ready(lambda: "Ctrl-C" in demo.log.read_text(), [demo])
        trigger(jane, "user_fetch").wait_reply("succeeded", timeout=240)
        demo.process.send_signal(signal.SIGTERM)
        assert demo.process.wait(120) == 0
    finally:
        stop_trees([demo.process])
