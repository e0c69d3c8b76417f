"""Puts a database, Slack and Airflow back as a release left them, a moment ago.

The recordings are in tests/kernel/database/released, and `record.py` there says what they hold.
"""

import json
import re
import sqlite3
import time
from contextlib import closing
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import psycopg

from bot.demo.sandbox.views import View
from bot.demo.sandbox.workspace import BOT_USER_ID, Message
from tests.support import runs, slack_screen
from tests.support.airflow_client import ROOT, run_path, wait_for

FOLDER = ROOT / "tests" / "kernel" / "database" / "released"
# The format of the database that each wrote.
RELEASES = {"0.1.0": "1", "0.2.0": "2"}
# Made-up values that 0.1.0 did not know for secrets, and so stored and showed.
SECRETS = {"db_pass": "made-up-pass", "fernet_key": "made-up-key", "dsn": "postgres://bob:pw@db/x"}


class Recording:
    def __init__(self, address, release="0.1.0"):
        self.address = address
        self.settings = (FOLDER / release / "settings.toml").read_text()
        self.is_sqlite = address.startswith("sqlite")
        name = "sqlite" if self.is_sqlite else "postgresql"
        dump, rows = (
            (FOLDER / release / f"{name}.{suffix}").read_text("utf-8") for suffix in ("sql", "jsonl")
        )
        recorded_at = datetime.fromisoformat(json.loads(rows.splitlines()[0])["recorded_at"]).timestamp()
        # In whole minutes, as a booking's time of day has no seconds.
        seconds = int(time.time() - recorded_at) // 60 * 60
        self._dump = _shifted(dump, recorded_at, seconds)
        self._rows = [json.loads(row) for row in _shifted(rows, recorded_at, seconds).splitlines()]

    def restore_database(self):
        """In the release's format, at an address that holds nothing yet."""
        self._execute(self._dump)

    def _execute(self, script):
        if self.is_sqlite:
            with closing(sqlite3.connect(self.address.removeprefix("sqlite:///"))) as connection:
                connection.executescript(script)
        else:
            with psycopg.connect(self.address) as connection:
                connection.execute(script)

    def restore_messages(self, slack):
        """Returns those that `record.py` gave a name."""
        for user_id in list(slack.workspace.users):
            slack.workspace.direct_channel(user_id, BOT_USER_ID)
        # Slack never gives out a view's ID twice.
        for _ in range(1000):
            slack.workspace.new_id("V")
        named = {}
        for fields in self._all("message"):
            name, stored = fields.pop("name"), Message(user_id=BOT_USER_ID, **fields)
            stored.is_from_a_release = True
            slack.channel(stored.channel_id).messages[stored.ts] = stored
            named[name] = slack_screen.Message(slack, stored)
        return named

    def restore_modal(self, person):
        (shown,) = self._all("modal")
        view = View(shown["id"], person.id, content=(shown, shown["state"]["values"]), hash=shown["hash"])
        view.stack.append(view)
        person.slack.state.views.open_views[view.id] = view
        return slack_screen.Modal(person, view.stack, view)

    def restore_runs(self, airflow):
        """On Airflow 3.1 or later, with the DAGs of `dag_file.py` loaded."""
        for dag_id in {run["dag_id"] for run in self._all("run")}:
            forget_runs(airflow, dag_id)
        self._restore_backfill(airflow)
        for run in self._all("run"):
            if run.get("backfill_id"):
                continue
            airflow.trigger(run["dag_id"], run["conf"], run["run_id"])
            if run["asked_at"]:
                _ask_again(airflow, run)
                continue
            airflow.sql(
                "UPDATE task_instance SET state = :task_state WHERE dag_id = :dag_id AND run_id = :run_id",
                **run,
            )
            airflow.sql(
                """UPDATE dag_run SET state = :state, logical_date = :logical_date, run_after = :run_after,
                   start_date = :start_date, end_date = :end_date
                   WHERE dag_id = :dag_id AND run_id = :run_id""",
                **run,
            )

    def _restore_backfill(self, airflow):
        """Airflow chooses its ID, so the restored database is told the new one."""
        if not (days := [run for run in self._all("run") if run.get("backfill_id")]):
            return
        dates = sorted(run["logical_date"] for run in days)
        order = {
            "dag_id": days[0]["dag_id"],
            "from_date": dates[0],
            "to_date": dates[-1],
            "max_active_runs": 2,
        }
        made = airflow.api("POST", "/backfills", order)
        self._execute(f"UPDATE ranges SET backfill_id = {made['id']} WHERE backfill_id IS NOT NULL")

    def _all(self, kind):
        return [dict(row[kind]) for row in self._rows if kind in row]


def forget_runs(airflow, dag_pattern):
    runs.forget(airflow, dag_pattern)
    airflow.sql("DELETE FROM backfill WHERE dag_id LIKE :pattern", pattern=dag_pattern)


def _ask_again(airflow, run):
    """A real task has to be waiting for the answer."""
    task = f"{run_path(run['dag_id'], run['run_id'])}/taskInstances/ask"
    wait_for(lambda: airflow.api("GET", task)["state"] in ("deferred", "awaiting_input"), "the question")
    airflow.sql(
        """UPDATE hitl_detail SET created_at = :asked_at
           WHERE ti_id IN (SELECT id FROM task_instance WHERE dag_id = :dag_id AND run_id = :run_id)""",
        **run,
    )


def _shifted(text, recorded_at, seconds):
    """Moves each time, also inside run IDs, links and Slack's timestamps, so that they all still agree.

    The days of a range are long past, and stay on their DAG's schedule.
    """

    def is_recent(timestamp):
        return abs(timestamp - recorded_at) < 30 * 86_400

    def written(match):
        moment = datetime.fromisoformat(match[0].replace("%3A", ":"))
        moment += timedelta(seconds=seconds if is_recent(moment.timestamp()) else 0)
        return moment.isoformat(match[1]).replace(":", match[2])

    def counted(match):
        return str(int(match[0]) + seconds) if is_recent(int(match[0])) else match[0]

    def daily(match):
        """The time of day of a booking moves with its next start."""
        then = datetime.fromtimestamp(recorded_at, ZoneInfo(match["zone"]))
        start = then.replace(hour=int(match["hour"]), minute=0, second=0)
        start += timedelta(days=start < then)
        return f"{match['before']}{datetime.fromtimestamp(start.timestamp() + seconds, then.tzinfo):%H:%M}"

    text = re.sub(r'(?P<before>"daily", "zone": "(?P<zone>[^"]+)", "at": ")(?P<hour>\d\d):00', daily, text)
    text = re.sub(r"\d{4}-\d\d-\d\d([T ])\d\d(:|%3A)\d\d\2\d\d", written, text)
    return re.sub(r"\b\d{10}\b", counted, text)
