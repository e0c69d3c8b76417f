"""What a team does without the bot. Another baseline, SlackNotifier, is in `dag_file.py`."""

import statistics
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TypeVar

from playwright.sync_api import Page

from benchmarks.seed import copy_name
from benchmarks.stage import Stage
from tests.support.airflow_client import run_path
from tests.support.browser import chromium

Subject = TypeVar("Subject")
POLL_SECONDS = 5
POLL_SAMPLES = 30
SCREEN = {"width": 1600, "height": 1000}


def _median_in_ui(stage: Stage, subjects: Iterable[Subject], visit: Callable[[Page, Subject], None]) -> float:
    """Signed in, a network away from Airflow. The first visit only warms the browser's cache."""
    samples = []
    options = {"viewport": SCREEN, "locale": "en-US", "base_url": stage.to_airflow.url}
    with chromium() as browser, browser.new_context(**options) as context:
        page = context.new_page()
        page.goto("/")
        page.locator("[name=username]").fill(stage.airflow.username)
        page.locator("[name=password]").fill(stage.airflow.password)
        page.locator("[type=submit]").click()
        page.wait_for_url(lambda url: "login" not in url)
        for subject in subjects:
            page.goto("about:blank")
            started = time.monotonic()
            visit(page, subject)
            samples.append(time.monotonic() - started)
            assert page.url.startswith(stage.to_airflow.url), "The UI has left the delayed network."
    return statistics.median(samples[1:])


def seconds_to_form_in_ui(stage: Stage, dag_ids: Iterable[str], field: str) -> float:
    def visit(page: Page, dag_id: str) -> None:
        page.goto(f"/dags/{dag_id}", wait_until="commit")
        page.locator("[data-testid=trigger-dag-button], [aria-label='Trigger DAG']").first.click()
        page.locator(f"[name=element_{field}]").wait_for()

    return _median_in_ui(stage, dag_ids, visit)


def seconds_to_log_line_in_ui(
    stage: Stage, runs: Iterable[tuple[str, str]], task_id: str, line: str
) -> float:
    def visit(page: Page, run: tuple[str, str]) -> None:
        dag_id, run_id = run
        if stage.airflow.version < (3,):
            page.goto(f"/dags/{dag_id}/grid?dag_run_id={run_id}", wait_until="commit")
            page.locator("tr", has_text=task_id).locator("[data-testid=task-instance]").last.click()
            page.get_by_role("tab", name="Logs").click()
        else:
            page.goto(f"/dags/{dag_id}/runs/{run_id}", wait_until="commit")
            page.locator(f"a[href*='/runs/{run_id}/tasks/{task_id}']").first.click()
        page.get_by_text(line).first.wait_for(state="attached")

    return _median_in_ui(stage, runs, visit)


def polling_each_run(stage: Stage) -> tuple[float, float]:
    """Requests a minute and the share of one API worker, from the time that a sample of the runs takes."""
    poller = replace(stage.airflow)
    poller.username = stage.account
    samples = []
    for number in range(POLL_SAMPLES):
        started = time.monotonic()
        poller.api("GET", run_path(copy_name(number), f"waiting__{number}"))
        samples.append(time.monotonic() - started)
    a_second = stage.size.watched / POLL_SECONDS
    return a_second * 60, a_second * statistics.median(samples)
