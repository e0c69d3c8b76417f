"""The sandbox's page in a real Chromium."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.waiting import wait_for

PATIENCE_MS = 120_000
DESKTOP = {"width": 1200, "height": 760}
PHONE = {"width": 375, "height": 700}


@contextmanager
def chromium():
    """The system's Chromium, able to reach this machine only."""
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed")
    expect.set_options(timeout=PATIENCE_MS)
    only_loopback = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=only_loopback)


class Tab:
    """One tab on the sandbox. `page`, `channel`, `thread`, `modal` and `home` are Playwright's."""

    def __init__(self, context, url):
        self.page = context.new_page()
        self.errors = []
        self.page.on("pageerror", lambda error: self.errors.append(error.stack))
        self.page.goto(url)
        self.channel = self.page.get_by_role("region", name="Messages")
        self.thread = self.page.get_by_role("complementary", name="Thread")
        self.home = self.page.get_by_role("region", name="Home")
        self.modal = self.page.get_by_role("dialog")
        self.page.locator("#title:not(:empty)").wait_for(state="attached")

    def type(self, text):
        self.channel.get_by_placeholder("Message").fill(text)
        self.page.keyboard.press("Enter")

    def message(self, containing):
        return self.channel.get_by_role("article").filter(has_text=containing).last

    def field(self, label):
        return self.modal.get_by_label(label, exact=True)

    def choose(self, label, option, query=None):
        self.field(label).click()
        if query:
            self.field(label).fill(query)
        self.page.get_by_role("listbox").get_by_role("option", name=option).first.click()

    def submit(self):
        self.modal.locator("[type=submit]").click()

    def go_to(self, conversation):
        self.page.get_by_role("navigation").get_by_role("button", name=conversation).click()

    def become(self, user_id):
        self.page.get_by_label("You are").select_option(user_id)
        self.page.wait_for_url(f"**/?person={user_id}*")


@contextmanager
def open_tab(browser, url, viewport=DESKTOP, **options):
    """Fails at the end if the page's script threw."""
    with browser.new_context(viewport=viewport, locale="en-US", **options) as context:
        context.set_default_timeout(PATIENCE_MS)
        tab = Tab(context, url)
        yield tab
        assert tab.errors == []


def run_survey_report(tab, administration):
    """The main path, from /trigger to the notice and the result in the open thread. Returns the card."""
    tab.type("/trigger")
    option = tab.page.get_by_role("listbox").get_by_role("option", name="survey_report").first

    def search():
        """Again until it is offered: just after its first start, the bot is still reading the DAGs."""
        for text in ("survey", "survey rep"):
            tab.modal.get_by_role("combobox").fill(text)
        tab.page.wait_for_timeout(3000)
        return option.is_visible()

    wait_for(search, PATIENCE_MS / 1000)
    option.click()
    tab.field("Survey administration").fill(administration)
    tab.submit()
    card = tab.message("manual__jane.doe_")
    card.get_by_role("button", name="2 replies").click()
    expect(tab.thread.get_by_role("article").nth(1)).to_contain_text("@jane.doe ✅ survey_report succeeded")
    expect(tab.thread.get_by_role("cell", name="I feel that I belong")).to_be_visible()
    expect(card).to_contain_text("Succeeded")
    return card
