"""The package as people install it, away from the checkout."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect
from uv import find_uv_bin

from bot.demo.processes import Child, is_alive, stop_trees, wait_until_ready
from tests.support.airflow_client import ROOT
from tests.support.bot import Bot, trigger
from tests.support.browser import chromium, open_tab, run_survey_report

# A first run downloads packages.
pytestmark = pytest.mark.timeout(1200)

SOURCES = ["bot", "dags", "manifest.yaml", "pyproject.toml", "README.md", ".gitignore"]


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr


def copy(name, target):
    if (ROOT / name).is_dir():
        shutil.copytree(ROOT / name, target, ignore=shutil.ignore_patterns("__pycache__"))
    else:
        shutil.copy(ROOT / name, target)


def wheel(folder):
    run(find_uv_bin(), "build", "--wheel", "--python", sys.executable, "--out-dir", folder, ROOT)
    return next(folder.glob("*.whl")).as_uri()


def git_url(folder):
    """A repository of the files as they are now, committed or not."""
    for name in SOURCES:
        copy(name, folder / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for arguments in [("init",), ("add", "."), ("commit", "-m", "Test")]:
        run(*git, *arguments, cwd=folder)
    return f"git+{folder.as_uri()}"


@pytest.fixture
def install(tmp_path):
    """Installs into a new environment and returns its `dagbot` command."""

    def install(source, extras=""):
        (folder := tmp_path / "source").mkdir()
        venv, pins = tmp_path / "venv", ROOT / "tests" / "requirements.txt"
        requirement = f"dagbot{extras} @ {source(folder)}"
        run(find_uv_bin(), "venv", "--no-project", "--python", sys.executable, venv)
        run(
            find_uv_bin(), "pip", "install", "--python", venv, "--constraint", pins, requirement, cwd=tmp_path
        )
        return str(venv / "bin" / "dagbot")

    return install


@contextmanager
def started(command, environment, folder):
    child = Child.start("command", command, environment, folder)
    try:
        yield child
    finally:
        stop_trees([child.process])
        print(child.log.read_text())


@contextmanager
def serving(command, bot):
    with started(command, bot.environment, bot.folder) as child:
        wait_until_ready(lambda: bot.status_of("/readyz") == 200, [child])
        yield


@pytest.mark.parametrize("source", [pytest.param(wheel, marks=pytest.mark.slow), git_url])
def test_the_plain_package_serves_and_names_the_extra_for_the_demo(
    source, install, slack, jane, airflow3, tmp_path
):
    dagbot = install(source)

    with serving([dagbot, "serve"], Bot(tmp_path / "data", slack, airflow3)):
        card = trigger(jane, "survey_report", **{"Survey administration": str(tmp_path)})
        card.wait_reply("succeeded", timeout=240)

    demo = subprocess.run([dagbot, "demo"], capture_output=True, text=True, cwd=tmp_path)
    assert (demo.returncode, demo.stderr) == (1, "This needs an extra: pip install 'dagbot[demo]'\n")


@pytest.mark.parametrize("source", [wheel, pytest.param(git_url, marks=pytest.mark.slow)])
def test_the_demo_runs_a_report_ignores_slack_tokens_and_stops_on_ctrl_c(source, install, slack, tmp_path):
    command, environment = [install(source, "[demo]"), "demo"], os.environ | slack.environment()

    with chromium() as browser, started(command, environment, tmp_path) as demo:
        wait_until_ready(lambda: "Ctrl-C" in demo.log.read_text(), [demo])
        (address,) = re.findall(r"http://\S+", demo.log.read_text())
        with open_tab(browser, address) as tab:
            card = run_survey_report(tab, "Spring 2027")
            outputs = card.locator("a[href*='/runs/survey_report/manual']").get_attribute("href")
            tab.type("/dag-status hourly_sales")
            expect(tab.message("Only visible to you")).to_contain_text("Up to date")
            tab.type("/trigger send_invoices")
            tab.modal.get_by_role("button", name="Request approval").click()
            expect(tab.message("Approval needed")).to_contain_text("@data-team")
            tab.page.goto(outputs)
            tab.page.get_by_role("link", name="report.html").click()
            expect(tab.page.get_by_role("heading")).to_have_text("Spring 2027")

        family = psutil.Process(demo.process.pid).children(recursive=True)
        demo.process.send_signal(signal.SIGINT)
        assert demo.process.wait(120) == 0

    assert family and not any(map(is_alive, family))
    assert slack.calls == []


@pytest.mark.slow
def test_the_images_install_steps_give_a_bot_that_passes_its_health_check(slack, airflow3, tmp_path):
    """No container engine is used: the build stage's COPY and RUN lines are replayed in an empty folder."""
    _, build, image = (ROOT / "Dockerfile").read_text().replace("\\\n", "").split("FROM ")
    allowed = (ROOT / ".dockerignore").read_text().split()
    prefix, source = tmp_path / "opt", tmp_path / "source"
    source.mkdir()
    for *names, target in map(str.split, re.findall(r"^COPY (.+)", build, re.MULTILINE)):
        for name in names:
            assert f"!{name}" in allowed
            copy(name, source / target)
    script = re.search(r"^RUN (.+)", build, re.MULTILINE)[1].replace("/opt/dagbot", str(prefix))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    run("sh", "-c", script, cwd=source, env=os.environ | {"PATH": path})
    shutil.rmtree(source)

    health_check, entrypoint, arguments = map(json.loads, re.findall(r'(?:CMD|ENTRYPOINT) (\[".+)', image))
    defaults = {"DAGBOT_DATABASE_URL": None, "PATH": str(prefix / "bin")}
    bot = Bot(tmp_path / "data", slack, airflow3, **defaults)
    with serving(entrypoint + arguments, bot):
        run(*health_check, env=bot.environment)

    assert (bot.folder / "dagbot.db").exists()
    assert subprocess.run(health_check, env=bot.environment, capture_output=True).returncode == 1
