"""`make screenshots`: walks through a-day.md in the demo, and saves what the page shows."""

import os
import re
import signal
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from playwright.sync_api import expect

from bot.demo.processes import Child, stop_trees, wait_until_ready
from tests.support.browser import Tab, chromium, open_tab, run_survey_report

IMAGES = Path(__file__).with_name("images")


def save(tab: Tab, name: str, containing: str = "") -> None:
    """The message that has this text, or else the whole page."""
    target = tab.message(containing) if containing else tab.page
    target.screenshot(path=IMAGES / f"{name}.png")


def analyst(tab: Tab) -> None:
    run_survey_report(tab, "Spring 2027")
    save(tab, "sandbox")
    tab.thread.get_by_role("button", name="Close the thread").click()

    tab.type("/dag-status daily_orders")
    save(tab, "days", "Missing:")
    tab.message("Missing:").get_by_role("button", name="Fill the gaps").click()
    expect(tab.modal).to_contain_text("will start")
    tab.submit()
    expect(tab.message("all 3 days succeeded")).to_be_visible()


def on_call(tab: Tab) -> None:
    tab.type("/dag-status mart")
    save(tab, "upstream", "The replica is 9 hours behind")
    chain = tab.message("The replica is 9 hours behind")
    chain.get_by_role("button", name="Notify me").click()
    chain.get_by_role("button", name="Retry orders_ingest").click()
    tab.go_to("dagbot")
    tab.page.get_by_text("Messages", exact=True).click()
    expect(tab.message("mart succeeded")).to_be_visible()
    tab.go_to("data-pipelines")


def switch_warehouse(tab: Tab, state: str) -> None:
    tab.type(f"/trigger warehouse_outage warehouse={state}")
    expect(tab.modal).to_contain_text("The warehouse is")
    tab.submit()


def outage(tab: Tab) -> None:
    tab.type("/dag-watch load_*")
    switch_warehouse(tab, "down")
    save(tab, "outage", "6 DAGs failed")
    switch_warehouse(tab, "up")
    expect(tab.page.get_by_text("1 skipped")).to_be_visible()
    tab.message("6 DAGs failed").get_by_role("button", name="Retry all").click()
    expect(tab.modal).to_contain_text("load_payments")
    tab.submit()
    expect(tab.message("6 DAGs recovered")).to_be_visible()


def lead(tab: Tab) -> None:
    tab.type(f"/dag-watch tag:demo digest {datetime.now(UTC) + timedelta(seconds=70):%H:%M}")
    save(tab, "digest", "Nothing to report of")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        demo = Child.start("demo", [sys.executable, "-m", "bot", "demo"], dict(os.environ), Path(folder))
        try:
            wait_until_ready(lambda: "Ctrl-C" in demo.log.read_text(), [demo])
            (address,) = re.findall(r"http://\S+", demo.log.read_text())
            with open_tab(browser, address, timezone_id="UTC") as tab:
                for job in (analyst, on_call, outage, lead):
                    job(tab)
            demo.process.send_signal(signal.SIGINT)
            demo.process.wait(120)
        finally:
            stop_trees([demo.process])


if __name__ == "__main__":
    main()
