"""A leaf feature can be removed by deleting its folder and its line in `app/features.py`."""

import re
from importlib import import_module

import pytest

from bot.app.features import FEATURES
from bot.doctor.posting import all_samples
from bot.kernel.settings.file import Commands
from tests.support.airflow_client import ROOT
from tests.support.bookings import book, bring_time, confirm, far_time
from tests.support.bot import trigger
from tests.support.memory_airflow import Dag, Task

LEAVES = ["bookings", "maintenance", "previews", "digests", "retries", "tasks"]
DAGS = [
    Dag("orders", Task("load")),
    Dag("sales", Task("load")),
    Dag("stock", Task("count"), schedule="0 6 * * *"),
]


def without(name):
    rest = [feature for feature in FEATURES if feature is not import_module(f"bot.features.{name}").FEATURE]
    assert len(rest) == len(FEATURES) - 1
    return rest


@pytest.mark.parametrize("name", LEAVES)
def test_only_the_list_of_features_imports_a_leaf(name):
    mention = re.compile(rf"bot\.features(\.{name}\b| import (\([^)]*|.*)\b{name}\b)")
    importers = {
        str(path.relative_to(ROOT))
        for path in (ROOT / "bot").rglob("*.py")
        if not path.is_relative_to(ROOT / "bot/features" / name) and mention.search(path.read_text())
    }
    assert importers == {"bot/app/features.py"}


@pytest.mark.parametrize("name", LEAVES)
def test_the_bot_works_without_a_leaf_on_a_database_that_has_its_work(
    name, bot_in_process, monkeypatch, slack, jane, ada
):
    bot = bot_in_process
    booking = book(jane, "sales")
    jane.command("/dag-watch sales digest 08:00").wait_text("digest")
    form = ada.click(ada.command("/dag-status stock").wait_text("Details"), "Pause").modal("Why")
    assert form.fill("Why", "an upgrade").choose("Resume", "In 24 hours").submit().closed
    pause = slack.wait_message(containing="an upgrade")
    # This leaves a request that is not carried out yet, jobs that are due and messages that await an edit.
    confirm(jane.command(f"/trigger stock daily at {far_time(jane)}").modal("Starts at"))
    bring_time(bot)
    bot.sql("UPDATE messages SET due_at = created_at")
    bot.stop()

    monkeypatch.setattr("bot.app.serve.FEATURES", without(name))
    bot.start()
    trigger(jane, "orders").wait_text("Succeeded")
    jane.command("/dag-status").wait_text("Your runs")
    jane.command("/dag-status orders").wait_text("Succeeded")
    assert ("Booked for later" in jane.home("Your runs").text) == (name != "bookings")
    assert ("later" in jane.command("/dag-status help").text) == (name != "bookings")
    stock = ada.command("/dag-status stock").wait_text("Paused")
    assert ("an upgrade" in stock.text) == (name != "maintenance")
    assert "card" in all_samples(bot.engine.features, jane.id, Commands()).messages
    if name == "bookings":
        jane.click(booking, "Skip next").wait_text("no longer works")
    if name == "maintenance":
        ada.click(pause, "Resume").wait_text("no longer works")

    # What no feature can do is given up, and does not stay in the queues.
    bot.pass_time(2 * 24 * 3600, step=24 * 3600)
    bot.wait_idle()
    kinds = {kind.name for feature in FEATURES for kind in feature.jobs}
    kinds -= {kind.name for feature in bot.engine.features for kind in feature.jobs}
    assert kinds.isdisjoint(kind for (kind,) in bot.sql("SELECT kind FROM jobs"))
