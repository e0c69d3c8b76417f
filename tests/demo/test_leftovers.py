"""The next demo ends what a killed one left. A sleeping process stands in for Airflow."""

import os
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from bot.demo.leftovers import end_leftovers
from bot.demo.processes import is_alive
from tests.support.waiting import wait_for

DEMO = """
import os, time
from bot.demo.leftovers import demo_home
from bot.demo.processes import Child

with demo_home() as home:
    (home / "airflow").mkdir()
    server = Child.start("Airflow scheduler", ["sh", "-c", "sleep 300 & wait"], os.environ, home / "airflow")
    bot = Child.start("bot", ["sleep", "300"], os.environ, home)
    print(home, flush=True)
    time.sleep(300)
"""


@pytest.fixture
def start_demo(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    started = []

    def start():
        environment = os.environ | {"TMPDIR": str(tmp_path)}
        demo = psutil.Popen([sys.executable, "-c", DEMO], env=environment, stdout=subprocess.PIPE, text=True)
        started.append(demo)
        with demo.stdout as output:
            home = Path(output.readline().strip())
        wait_for(lambda: len(demo.children(recursive=True)) == 3)
        started.extend(children := demo.children(recursive=True))
        return demo, home, children

    yield start
    for process in started:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def test_a_killed_demo_is_ended_and_a_running_one_is_not(start_demo):
    (killed, home, orphans), (_, living_home, living) = start_demo(), start_demo()
    assert end_leftovers() == 0
    killed.kill()
    killed.wait()
    assert all(map(is_alive, orphans))
    assert end_leftovers() == 1
    assert not any(map(is_alive, orphans)) and not home.exists()
    assert all(map(is_alive, living)) and living_home.exists()


def test_a_process_that_has_only_the_same_id_is_spared(start_demo):
    demo, home, _ = start_demo()
    demo.kill()
    demo.wait()
    pid, started = (record := home / "bot.process").read_text().split()
    record.write_text(f"{pid} {float(started) - 3600}")
    assert end_leftovers() == 1
    assert is_alive(psutil.Process(int(pid)))
