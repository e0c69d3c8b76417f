"""What release 0.1.0 wrote keeps working: its database, the work waiting in it, and its buttons."""

import importlib
import pkgutil
from collections import defaultdict
from contextlib import closing

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

import bot.store
from bot.app.serve import build_engine
from bot.core.forms.draft import Draft
from bot.core.model.messages import Kind
from bot.demo.sandbox.blockkit import problems
from bot.engine.delivery.render import render
from bot.settings.load import load_settings
from bot.store import drafts, messages, tables
from bot.store.database import Database
from bot.store.migrate import migrate
from bot.store.records import Records
from tests.support import runs
from tests.support.airflow_client import run_path
from tests.support.bot import Bot, run_id_on
from tests.support.released import FOLDER, SECRETS, SETTINGS, Recording

CARDS, GUARDED = "released_cards", "released_guarded"
RENAMED = {"sites": "environments"}
# What no change of format may touch, beside the IDs that old buttons carry.
KEPT = {
    "audit": "at, user_id, user_name, channel, action, dag_id, run_id, result, detail",
    "messages": "channel, ts, parent_pk",
    "runs": "dag_id, run_id, owner_id, approver_id",
    "requests": "dag_id, user_id, expires_at",
    "subscriptions": "channel, user_id, since",
    "mutes": "channel, until",
    "incidents": "channel, event, opened_at, closed_at",
}


def contents(db, names):
    def rows(name):
        columns = ["airflow" if name in (*RENAMED, *RENAMED.values()) else "id", KEPT.get(name)]
        return set(connection.exec_driver_sql(f"SELECT {', '.join(filter(None, columns))} FROM {name}"))

    with db.read() as connection:
        return {RENAMED.get(name, name): rows(name) for name in names}


def every_reader():
    names = [f"bot.store.{module.name}" for module in pkgutil.iter_modules(bot.store.__path__)]
    values = [value for name in names for value in vars(importlib.import_module(name)).values()]
    return [value for value in values if isinstance(value, Records)]


def test_every_row_is_kept_and_readable(address):
    Recording(address).restore_database()
    with closing(Database(address)) as db:
        with db.read() as connection:
            assert MigrationContext.configure(connection).get_current_revision() == "1"
            before = contents(db, set(sa.inspect(connection).get_table_names()) - {"alembic_version"})
        assert all(before.values()), "The recording has rows in every table."
        migrate(db)
        assert contents(db, before) == before
        with db.read() as connection:
            assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []
            read = {reader.table.name: len(reader.where(connection)) for reader in every_reader()}
            keys = connection.exec_driver_sql("SELECT key, user_id FROM drafts").all()
            read["drafts"] = sum(drafts.load(connection, *key, Draft) is not None for key in keys)
        for name in before.keys() - {"audit", "dags", "environments"}:
            assert read[name] == len(before[name]), name
        with pytest.raises(sa.exc.DBAPIError, match="append"), db.write() as connection:
            connection.exec_driver_sql("DELETE FROM audit")


@pytest.fixture(scope="module")
def released_dags(airflow3):
    airflow3.add_dags("released", (FOLDER / "dag_file.py").read_text())
    airflow3.add_dags("released_file", "from airflow import DAG\ndag = DAG('released_file', schedule=None)")
    yield
    runs.forget(airflow3, "released%")
    for name in ("released", "released_file"):
        airflow3.remove_dags(name)


@pytest.mark.usefixtures("released_dags")
def test_every_message_renders(address, slack, airflow3, tmp_path, monkeypatch):
    Recording(address).restore_database()
    monkeypatch.chdir(tmp_path)
    for name, value in Bot(tmp_path, slack, airflow3, SETTINGS, DAGBOT_DATABASE_URL=address).settings.items():
        monkeypatch.setenv(name, value)
    engine, drawn = build_engine(load_settings()), defaultdict(list)
    with closing(engine.db), engine.db.read() as db:
        for message in messages.rows.where(db):
            for is_shared in () if message.kind is Kind.PICTURE else (False, True):
                content = render(engine, message, is_shared)
                assert problems("message", content.payload()) == [], message.key
                drawn[message.kind.value].append(content.text)
    assert set(drawn) == {"card", "notice", "approval", "question", "alert", "repeat", "storm", "note"}
    for state in ("Queued", "Running", "Succeeded", "Failed", "Cancelled", "Approval needed"):
        assert any(state in text for text in drawn["card"]), state
    for heading in ("Failed", "Recovered", "Running long", "New DAG", "Does not import"):
        assert any(heading in text for text in drawn["alert"]), heading


@pytest.mark.usefixtures("released_dags")
@pytest.mark.parametrize(
    "address", ["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)], indirect=True
)
def test_the_waiting_work_goes_on_and_old_buttons_work(address, start_bot, airflow3, slack, jane, sam, ada):
    recording = Recording(address)
    recording.restore_database()
    recording.restore_runs(airflow3)
    old, form = recording.restore_messages(slack), recording.restore_modal(jane)
    posted = set(slack.messages(replies=True))
    # Found now, these stay as the release drew them, whatever today's bot makes of their messages.
    button = {
        "notify": old["live"].button("Notify me"),
        "cancel": old["live"].button("Cancel"),
        "retry": old["failed"].button("Retry failed tasks"),
        "log": old["failed"].button("Show log"),
        "graph": old["failed"].button("Show graph"),
        "again": old["succeeded"].button("Run again"),
        "approve": old["to approve"].button("Approve"),
        "reject": old["to reject"].button("Reject"),
        "approve retry": old["to retry"].wait_reply("Approval needed").button("Approve"),
        "answer": old["question"].wait_reply("Publish the prices?").button("Approve"),
        "unmute": old["muted"].button("Unmute"),
        "storm": old["storm"].button("Show all"),
    }
    run_id = {name: run_id_on(old[name]) for name in old if name and "manual__" in old[name].text}

    def run_of(name, dag_id=CARDS):
        return airflow3.request("GET", run_path(dag_id, run_id[name])).json()

    def becomes(name, state, dag_id=CARDS):
        slack.wait(lambda: run_of(name, dag_id).get("state") == state, f"the run “{name}” to be {state}")

    def labels(dag_id):
        rows = airflow3.sql("SELECT conf FROM dag_run WHERE dag_id = :dag_id", dag_id=dag_id)
        return [conf["label"] for (conf,) in rows]

    def new(found):
        return [message for message in found if message not in posted and not message.files]

    today = start_bot(airflow3, SETTINGS, DAGBOT_DATABASE_URL=address)

    # What was waiting is carried out, once.
    for name, state in (("waiting", "queued"), ("retrying", "queued"), ("cancelling", "failed")):
        becomes(name, state)
    assert run_of("waiting")["conf"] == {"label": "waiting", **SECRETS}
    old["waiting"].wait_text("Queued")
    old["cancelling"].wait_text("Cancelled")
    assert jane.id in old["unsent"].wait_reply("succeeded").pings
    slack.wait_message(containing=["Queued", "no card yet"])
    slack.wait(lambda: new(old["import error"].replies), "the mended file to be noticed")
    today.wait_idle()
    # What was over, or is as it was, is not told again.
    for name in ("succeeded", "failed", "cancelled", "rejected", "question", "failing", "recovered", "live"):
        assert new(old[name].replies) == [], name
    assert len(new(slack.messages())) == 1
    assert "Cancelled" in old["cancelled"].text

    ada.click(button["answer"])
    ada.click(button["approve"])
    ada.click(button["reject"])
    ada.click(button["approve retry"])
    becomes("to approve", "queued", GUARDED)
    becomes("to retry", "queued", GUARDED)
    assert run_of("to approve", GUARDED)["conf"] == {"label": "to approve", **SECRETS}
    old["to reject"].wait_reply("rejected")
    assert sorted(labels(GUARDED)) == ["to approve", "to retry"]

    jane.click(button["log"]).modal("only")
    assert jane.click(button["again"]).modal("label").value("label") == "succeeded"
    jane.click(button["storm"]).modal("released_storm_4")
    sam.click(button["graph"])
    old["failed"].wait_reply("sam.lee")
    jane.click(button["retry"])
    becomes("failed", "queued")
    ada.click(button["notify"])
    old["live"].wait_reply("ada.ops")
    jane.click(button["cancel"])
    assert {sam.id, ada.id} <= old["live"].wait_reply([run_id["live"], "cancelled"]).pings
    # Some of its fields now count as secrets, so it is shown once more, with its values kept.
    assert form.submit().updated
    assert form.value("label") == "draft"
    assert form.submit().closed
    slack.wait(lambda: "draft" in labels(CARDS), "the run of the form that was left open")
    dsn = "SELECT conf->>'dsn' FROM dag_run WHERE dag_id = :dag_id AND conf->>'label' = 'draft'"
    assert airflow3.sql(dsn, dag_id=CARDS) == [(SECRETS["dsn"],)]
    assert len(labels(CARDS)) == len(set(labels(CARDS)))

    # Subscriptions, incidents and mutes go on from where they were.
    runs.finish(airflow3, "released_recovered", "failed")
    alert = slack.wait(lambda: new(slack.messages(containing="released_recovered")), "a new alert")[0]
    assert sam.id in alert.pings
    today.wait_told(runs.finish(airflow3, "released_muted", "failed"))
    assert not any("failed again" in reply.text for reply in old["muted"].replies)
    assert not slack.messages(jane.dm, "Failed")
    jane.click(button["unmute"])
    slack.wait(lambda: "Muted" not in old["muted"].text, "the mute to end")
    for failed in runs.run_ids(airflow3, "released_failing"):
        runs.mark(airflow3, "released_failing", failed, "success")
    old["failing"].wait_text("Recovered")
    old["question"].wait_text("Succeeded", timeout=150)
    assert "subscribe" in today.run("audit", "--person", "jane.doe").stdout
