"""What each release wrote keeps working: its database, the work waiting in it, and its buttons."""

from collections import defaultdict
from contextlib import closing
from datetime import UTC, datetime

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from bot.app.serve import build_engine
from bot.demo.sandbox.blockkit import problems
from bot.forms import store as form_store
from bot.forms.model import Draft
from bot.kernel.actions import store as requests
from bot.kernel.actions.model import Outcome
from bot.kernel.actions.service import load
from bot.kernel.database import tables
from bot.kernel.database.connection import Database
from bot.kernel.database.migrations import migrate
from bot.kernel.database.records import Records
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox.render import render
from bot.kernel.settings.load import load_settings
from bot.runs.store import PICTURE_MESSAGE
from tests.support import runs
from tests.support.airflow_client import run_path
from tests.support.bookings import bring_time
from tests.support.bot import Bot, run_id_on
from tests.support.oncall import make_digest_due
from tests.support.released import FOLDER, RELEASES, SECRETS, Recording, forget_runs
from tests.support.snapshots import differences, snapshot
from tests.support.stores import STORES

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
    "ranges": "dag_id, user_id, backfill_id, created_at",
    "range_runs": "range_pk, logical_date, run_id",
    "bookings": "dag_id, user_id, status, next_at",
    "maintenances": "user_id, reason, until",
    "holds": "maintenance_pk, dag_id, state",
}
EMPTY_TABLES = {"0.1.0": set(), "0.2.0": {"mutes", "next_run_followers", "questions"}}
OPEN_REQUESTS = {
    "0.1.0": {"trigger", "retry", "cancel"},
    "0.2.0": {"trigger", "retry", "cancel", "retry all", "change task", "rerun", "rerun days", "book"},
}
KINDS = {
    "0.1.0": "card notice approval question alert repeat overflow note",
    "0.2.0": "card notice approval alert note range booking maintenance digest",
}
HEADINGS = {
    "0.1.0": {
        "card": ("Queued", "Running", "Succeeded", "Failed", "Cancelled", "Approval needed"),
        "alert": ("Failed", "Recovered", "Running long", "New DAG", "Does not import"),
    },
    "0.2.0": {
        "card": ("Starting", "Queued", "Cancelling", "Succeeded", "Failed", "Approval needed"),
        "approval": ("book", "run days again", "every task", "failed tasks", "failed runs", "change a task"),
        "alert": ("2 runs failed",),
        "range": ("recorded_backfilled", "recorded_days", "recorded_reruns"),
    },
}


def contents(db, names):
    def rows(name):
        columns = ["airflow" if name in (*RENAMED, *RENAMED.values()) else "id", KEPT.get(name)]
        return set(connection.exec_driver_sql(f"SELECT {', '.join(filter(None, columns))} FROM {name}"))

    with db.read() as connection:
        return {RENAMED.get(name, name): rows(name) for name in names}


def every_reader():
    values = [value for module in STORES for value in vars(module).values()]
    return [value for value in values if isinstance(value, Records)]


@pytest.mark.parametrize("release", RELEASES)
def test_every_row_is_kept_and_readable(address, release):
    Recording(address, release).restore_database()
    with closing(Database(address)) as db:
        with db.read() as connection:
            assert MigrationContext.configure(connection).get_current_revision() == RELEASES[release]
            before = contents(db, set(sa.inspect(connection).get_table_names()) - {"alembic_version"})
        assert {name for name, rows in before.items() if not rows} == EMPTY_TABLES[release]
        migrate(db)
        assert contents(db, before) == before
        with db.read() as connection:
            assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []
            read = {reader.table.name: len(reader.where(connection)) for reader in every_reader()}
            keys = connection.exec_driver_sql("SELECT key, user_id FROM drafts").all()
            read["drafts"] = sum(form_store.load(connection, *key, Draft) is not None for key in keys)
        # Since 0.2.0 only its open form has a draft's key. The last test here submits that form.
        sealed = set() if release == "0.1.0" else {"drafts"}
        for name in before.keys() - {"audit", "dags", "environments", *sealed}:
            assert read[name] == len(before[name]), name
        with pytest.raises(sa.exc.DBAPIError, match="append"), db.write() as connection:
            connection.exec_driver_sql("DELETE FROM audit")


@pytest.fixture(scope="module")
def released_dags(airflow3):
    airflow3.add_dags("released", (FOLDER / "0.1.0" / "dag_file.py").read_text())
    airflow3.add_dags("released_file", "from airflow import DAG\ndag = DAG('released_file', schedule=None)")
    yield
    runs.forget(airflow3, "released%")
    for name in ("released", "released_file"):
        airflow3.remove_dags(name)


@pytest.fixture(scope="module")
def recorded_dags(airflow3):
    yield airflow3.add_dags("recorded", (FOLDER / "0.2.0" / "dag_file.py").read_text())
    forget_runs(airflow3, "recorded%")
    airflow3.remove_dags("recorded")


@pytest.mark.usefixtures("released_dags", "recorded_dags")
@pytest.mark.parametrize("release", RELEASES)
def test_every_message_renders_and_every_open_request_loads(
    address, release, slack, airflow3, tmp_path, monkeypatch
):
    (recording := Recording(address, release)).restore_database()
    monkeypatch.chdir(tmp_path)
    today = Bot(tmp_path, slack, airflow3, recording.settings, DAGBOT_DATABASE_URL=address)
    for name, value in today.settings.items():
        monkeypatch.setenv(name, value)
    engine, drawn = build_engine(load_settings()), defaultdict(list)
    with closing(engine.db), engine.db.read() as db:
        for message in outbox.rows.where(db):
            is_rendered = message.kind != PICTURE_MESSAGE
            for is_shared in (False, True) if is_rendered else ():
                content = render(engine, message, is_shared)
                assert problems("message", content.payload()) == [], message.key
                drawn[message.kind].append(content.text)
        is_open = tables.requests.c.outcome.in_((Outcome.PENDING, Outcome.AWAITING_APPROVAL))
        loaded = [load(engine, request) for request in requests.rows.where(db, is_open)]
    assert {action.name for action in loaded} == OPEN_REQUESTS[release]
    assert set(drawn) >= set(KINDS[release].split())
    for kind, headings in HEADINGS[release].items():
        for heading in headings:
            assert any(heading in text for text in drawn[kind]), heading


@pytest.mark.usefixtures("released_dags")
@pytest.mark.parametrize(
    "address", ["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)], indirect=True
)
def test_the_waiting_work_and_the_buttons_of_0_1_0(address, start_bot, airflow3, slack, jane, sam, ada):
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

    today = start_bot(airflow3, recording.settings, DAGBOT_DATABASE_URL=address)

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
    assert {sam.id, ada.id} <= old["live"].wait_reply("was cancelled").pings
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
    old["failing"].wait_text("Marked as a success")
    old["question"].wait_text("Succeeded", timeout=150)
    assert "subscribe" in today.run("audit", "--person", "jane.doe").stdout


@pytest.mark.parametrize(
    "address", ["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)], indirect=True
)
def test_the_waiting_work_and_the_buttons_of_0_2_0(
    address, recorded_dags, start_bot, airflow3, slack, jane, sam, ada
):
    recording = Recording(address, "0.2.0")
    recording.restore_database()
    forget_runs(airflow3, "recorded%")
    recording.restore_runs(airflow3)
    airflow3.sql("UPDATE dag SET is_paused = true WHERE dag_id = 'recorded_held'")
    old, form = recording.restore_messages(slack), recording.restore_modal(jane)
    # Found now, these stay as the release drew them, whatever today's bot makes of their messages.
    approvals = [one.button("Approve") for one in slack.messages(containing="Approval needed", replies=True)]
    button = {
        (name, label): old[name].button(label)
        for name, labels in {
            "live": ("Notify me", "Cancel", "Tasks…"),
            "succeeded": ("Run again",),
            "failed": ("Retry failed tasks", "Show log"),
            "owned": ("Resolve", "Retry failed tasks"),
            "range": ("Retry failed days", "Pause", "Cancel"),
            "backfill": ("Pause", "Cancel"),
            "booking": ("Skip next", "Edit"),
            "maintenance": ("Resume…",),
        }.items()
        for label in labels
    }

    def states(name):
        """By day, or else in the order in which the runs were asked for."""
        query = "SELECT state FROM dag_run WHERE dag_id = :dag_id ORDER BY logical_date, run_id"
        return [state for (state,) in airflow3.sql(query, dag_id=f"recorded_{name}")]

    def labelled(name):
        query = "SELECT conf->>'label', state FROM dag_run WHERE dag_id = :dag_id"
        return sorted(map(tuple, airflow3.sql(query, dag_id=f"recorded_{name}")))

    def become(name, *wanted):
        slack.wait(lambda: states(name) == list(wanted), f"the runs of {name} to be {wanted}")

    def has(name, label, *wanted):
        slack.wait(lambda: {(label, state) for state in wanted} & set(labelled(name)), f"{label} in {name}")

    def check_requests(suffix):
        has(f"cards{suffix}", "trigger", "queued")
        has(f"cards{suffix}", "retry", "queued")
        become(f"failing{suffix}", "queued", "queued")
        become(f"reruns{suffix}", "queued", "queued", "queued")
        old[f"change task{suffix}"].wait_reply("marked only as a success")

    def backfill():
        (found,) = airflow3.api("GET", "/backfills", params={"dag_id": "recorded_backfilled"})["backfills"]
        return found

    waiting = [f"recorded_{name}" for name in ("cards", "failing", "reruns")]
    others = [dag_id for dag_id in recorded_dags if dag_id not in waiting]
    before = snapshot(airflow3, others)
    today = start_bot(airflow3, recording.settings, DAGBOT_DATABASE_URL=address)

    # What was pending is carried out, and nothing else changes.
    check_requests("")
    old["cancel"].wait_text("Cancelled")
    today.wait_idle()
    assert not differences(before, snapshot(airflow3, others))

    assert len(approvals) == 7
    for approve in approvals:
        ada.click(approve)
    check_requests("_guarded")
    slack.wait_message(containing=["Booked", "recorded_booked_guarded", "approved by ada.ops"])

    # The bot's own range goes on with its last day, and its buttons work.
    runs.succeed(airflow3, "recorded_days", sorted(runs.run_ids(airflow3, "recorded_days"))[1])
    become("days", "failed", "success", "queued", "queued")
    runs.succeed(airflow3, "recorded_days", sorted(runs.run_ids(airflow3, "recorded_days"))[2])
    old["range"].wait_text("2 succeeded")
    jane.click(button["range", "Retry failed days"])
    become("days", "queued", "success", "success", "queued")
    jane.click(button["range", "Pause"])
    old["range"].wait_text("Paused")
    jane.click(button["range", "Cancel"])
    become("days", "failed", "success", "success", "failed")

    jane.click(button["backfill", "Pause"])
    slack.wait(lambda: backfill()["is_paused"], "the backfill to be paused")
    jane.click(button["backfill", "Cancel"])
    become("backfilled", *["failed"] * 4)

    jane.click(button["failed", "Show log"]).modal("only")
    jane.click(button["live", "Tasks…"]).modal("Act on a task")
    assert jane.click(button["succeeded", "Run again"]).modal("label").value("label") == "succeeded"
    jane.click(button["failed", "Retry failed tasks"])
    has("cards", "failed", "queued")
    ada.click(button["live", "Notify me"])
    old["live"].wait_reply("ada.ops")
    jane.click(button["live", "Cancel"])
    assert ada.id in old["live"].wait_reply("cancelled").pings
    assert form.submit().closed
    has("cards", "draft", "queued")

    assert sam.click(button["owned", "Resolve"]).modal().submit().closed
    old["owned"].wait_text("Resolved")
    jane.click(button["owned", "Retry failed tasks"])
    become("owned", "queued")

    assert jane.click(button["booking", "Edit"]).modal("label").value("label") == "booked"
    jane.click(button["booking", "Skip next"])
    old["booking"].wait_text("is skipped")
    bring_time(today, which="dag_id = 'recorded_booked_guarded'")
    become("booked_guarded", "success")

    assert jane.click(button["maintenance", "Resume…"]).modal("paused this").submit().closed
    slack.wait(lambda: not airflow3.api("GET", "/dags/recorded_held")["is_paused"], "the DAG to be resumed")
    # A digest is skipped when its next time of day is close, so only its turn is waited for.
    last_turn = "SELECT digest_due_at FROM subscriptions WHERE digest_due_at IS NOT NULL"
    make_digest_due(today, seconds=1)
    overdue = f"{last_turn} AND digest_due_at < '{datetime.now(UTC):%Y-%m-%d %H:%M:%S.%f}'"
    slack.wait(lambda: today.sql(last_turn) and not today.sql(overdue), "the digest's turn", timeout=180)
    today.wait_idle()
    assert not today.sql("SELECT action, outcome FROM requests WHERE outcome != 'done'")
