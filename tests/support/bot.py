"""The bot as a real process, between the sandbox and a real Airflow."""

import json
import os
import re
import signal
import subprocess
import sys
import textwrap
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest
import requests
import sqlalchemy as sa

from bot.demo.processes import reserve_port
from tests.support.sizes import kinds_in, oversized
from tests.support.slack import MAIN_CHANNEL, Slack
from tests.support.waiting import wait_for

OPEN_ACCESS = {"DAGBOT_ALLOW": "members", "DAGBOT_ADMINS": "U00ADAOPS"}
# Tests share their Airflow servers, so an answer's time is mostly other tests' load. Paced by that time, a
# bot's polls would come minutes apart.
_UNPACED = """
from bot.airflow.load import Pacer
from bot.cli import main
Pacer.allows = lambda *_: True
main()
"""


class Bot:
    """Bots that share a `folder` share its SQLite file. A setting of None is left unset."""

    paces_polls = True

    def __init__(self, folder, slack, airflow=None, toml="", **settings):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.port = reserve_port()
        self.url = f"http://127.0.0.1:{self.port}"
        if toml:
            (self.folder / "dagbot.toml").write_text(textwrap.dedent(toml))
        self.settings = {
            **slack.environment(),
            **(airflow.environment() if airflow else {}),
            **({} if "[[rules]]" in toml else OPEN_ACCESS),
            "DAGBOT_DATABASE_URL": f"sqlite:///{self.folder / 'dagbot.db'}",
            "DAGBOT_HOST": "127.0.0.1",
            "DAGBOT_PORT": str(self.port),
            **settings,
        }
        self._log_path = self.folder / f"bot-{self.port}.log"
        self.process = None

    @property
    def environment(self):
        return {name: value for name, value in (os.environ | self.settings).items() if value is not None}

    def start(self, wait=True):
        with self._log_path.open("a") as log:
            self.process = subprocess.Popen(
                [sys.executable, *(["-m", "bot"] if self.paces_polls else ["-c", _UNPACED]), "serve"],
                env=self.environment,
                cwd=self.folder,
                stdout=log,
                stderr=log,
            )
        return self.wait_ready() if wait else self

    def wait_ready(self):
        def is_ready():
            assert self.process.poll() is None, f"The bot stopped:\n{self.log}"
            return self.status_of("/readyz") == 200

        wait_for(is_ready, 90, what=lambda: f"the bot to be ready:\n{self.log}")
        unread = """SELECT 1 FROM environments
                    WHERE down_since IS NULL AND (dags_read_at IS NULL OR ended_read_at IS NULL)"""
        wait_for(lambda: not self.sql(unread), 90, what=lambda: f"the bot to try Airflow:\n{self.log}")
        return self

    def status_of(self, path):
        try:
            return requests.get(self.url + path, timeout=10).status_code
        except requests.ConnectionError:
            return None

    def kill(self):
        if self.process and self.process.poll() is None:
            self.process.kill()
            self._wait_for_exit()

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        return self._wait_for_exit()

    def _wait_for_exit(self):
        code = self.process.wait(30)
        # It may be started again.
        with suppress(OSError):
            reserve_port(self.port)
        return code

    def restart(self):
        self.kill()
        return self.start()

    def run(self, *arguments):
        """Another `dagbot` command with the same settings."""
        command = [sys.executable, "-m", "bot", *arguments]
        return subprocess.run(
            command, env=self.environment, cwd=self.folder, capture_output=True, text=True, timeout=120
        )

    @property
    def log(self):
        return self._log_path.read_text() if self._log_path.exists() else ""

    @property
    def events(self):
        return [
            json.loads(line) for line in self.log.splitlines() if line.startswith("{") and line.endswith("}")
        ]

    @property
    def errors(self):
        return [event for event in self.events if event["level"] in ("error", "critical")]

    def sql(self, statement, **values):
        url = self.settings["DAGBOT_DATABASE_URL"].replace("postgresql://", "postgresql+psycopg://")
        with sa.create_engine(url, poolclass=sa.NullPool).begin() as connection:
            result = connection.execute(sa.text(statement), values)
            return result.all() if result.returns_rows else []

    def make_due(self, kind, table, where):
        """Has a job of this kind due at once for each of these rows."""
        self.sql(
            f"""INSERT INTO jobs (kind, airflow, key, due_at, attempts, last_error)
                SELECT '{kind}', airflow, CAST(id AS TEXT), '2020-01-01 00:00:00.000000', 0, ''
                FROM {table} WHERE {where}
                ON CONFLICT (kind, airflow, key)
                DO UPDATE SET due_at = excluded.due_at, rerun_at = excluded.due_at"""
        )

    def wait_idle(self, timeout=90):
        """Until nothing is owed to Airflow or Slack: only then does "no second message" mean anything."""
        owed = """SELECT key FROM messages WHERE due_at IS NOT NULL
                  UNION ALL SELECT key FROM requests WHERE outcome = 'pending'
                  UNION ALL SELECT 'an ending' FROM endings WHERE needs_alerts"""
        wait_for(
            lambda: not self.sql(owed),
            timeout,
            what=lambda: f"the bot to finish {self.sql(owed)}\n{self.log[-3000:]}",
        )

    def wait_told(self, run_id, endings=1):
        """Until the bot has seen this run end, and has sent all that it owes."""
        seen = "SELECT 1 FROM runs WHERE run_id = :run_id AND endings >= :endings"
        wait_for(lambda: self.sql(seen, run_id=run_id, endings=endings), what=f"the bot to see {run_id} end")
        self.wait_idle()


def submit(person, dag, channel=MAIN_CHANNEL, **fields):
    """Types the command, fills in the form and submits it."""
    form = person.command(f"/trigger {dag}", channel).modal()
    for label, text in fields.items():
        form.fill(label, text)
    submission = form.submit()
    if submission.updated and "same values" in form.text:
        submission = form.submit()
    assert submission.closed, submission
    return submission


def trigger(person, dag, channel=MAIN_CHANNEL, **fields):
    """Returns the new card, from the channel or the person's DM."""
    slack = person.slack

    def cards():
        return [*slack.messages(channel, "manual__"), *slack.messages(person.dm, "manual__")]

    before = set(cards())
    submit(person, dag, channel, **fields)
    return slack.wait(lambda: next((card for card in cards() if card not in before), None), "a new card")


def watch(person, what, channel=MAIN_CHANNEL):
    return person.command(f"/dag-watch {what}", channel).wait_text("gets alerts")


def alerts(slack, channel=MAIN_CHANNEL):
    """The channel's messages, without those that say who turned alerts on or off."""
    return [
        message
        for message in slack.messages(channel)
        if not re.search("turned o|changed the alerts", message.text)
    ]


def run_id_on(message):
    return re.search(r"\b(manual|test|scheduled)__\S+", message.text)[0]


@contextmanager
def running_bots(folder, slack, paces_polls=False):
    """Gives a function that starts a bot. Any error in its log, or breach of Slack's contract, fails."""
    bots = []

    def start(airflow=None, toml="", wait=True, **settings):
        bots.append(Bot(folder, slack, airflow, toml, **settings))
        bots[-1].paces_polls = paces_polls
        stack.callback(bots[-1].kill)
        return bots[-1].start(wait)

    with ExitStack() as stack:
        yield start
    for bot in bots:
        print(bot.log[-6000:])
        assert not bot.errors, "\n".join(
            f"{error['event']}\n{error.get('exception', '')}" for error in bot.errors
        )
    assert not slack.violations
    assert not oversized(slack, kinds_in(folder))


@pytest.fixture
def slack():
    with Slack() as sandbox:
        yield sandbox


@pytest.fixture
def start_bot(tmp_path, slack):
    with running_bots(tmp_path, slack) as start:
        yield start


@pytest.fixture
def bot(start_bot, airflow):
    return start_bot(airflow)


@pytest.fixture
def bot3(start_bot, airflow3):
    """For what is the same on every Airflow."""
    return start_bot(airflow3)


@pytest.fixture
def jane(slack):
    return slack.person("jane.doe")


@pytest.fixture
def sam(slack):
    return slack.person("sam.lee")


@pytest.fixture
def ada(slack):
    """An admin."""
    return slack.person("ada.ops")


@pytest.fixture
def gate(tmp_path):
    """The file that a run of a `gated` DAG waits for. It is opened afterwards, so that no task lingers."""
    path = tmp_path / "gate"
    yield path
    path.write_text("go")
