"""A bot with the sandbox and a seeded Airflow a network away, and a stopwatch for what people do."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import psutil
from sqlalchemy import Connection

from benchmarks.network import Network
from benchmarks.seed import Size
from bot.demo.sandbox.journal import Ack, Call
from bot.demo.sandbox.workspace import Channel
from bot.kernel.database.connection import Database
from tests.support.airflow_client import Airflow
from tests.support.bot import Bot
from tests.support.slack import Person, Slack
from tests.support.waiting import wait_for

POST = "chat.postMessage"
GROUPS = 20
# So that a slow answer is a figure, and not a row that broke.
PATIENCE_SECONDS = 180
# Leaves out signing in and the first readings.
SETTLING_SECONDS = 8
# As though each had been triggered from Slack an hour ago. Posting their cards would take minutes.
_FOLLOW_WAITING = """
    UPDATE runs SET followed = true, owner_id = 'U0EARLIER', conf = '{}',
        changed_at = datetime(changed_at, '-1 hour') || '.000000'
    WHERE run_id LIKE 'waiting%'
"""
_HAS_READ_DAGS = "SELECT 1 FROM environments WHERE dags_read_at IS NOT NULL"
_RULES = """
    [[rules]]
    who = {groups}
    allow = ["trigger", "operate", "approve"]

    [[rules]]
    who = "members"
    allow = ["trigger", "operate"]
"""


class Conditions(NamedTuple):
    """In seconds."""

    slack_round_trip: float
    airflow_round_trip: float
    window: float


class Stage:
    def __init__(
        self, airflow: Airflow, slack: Slack, size: Size, folder: Path, conditions: Conditions
    ) -> None:
        self.airflow, self.slack, self.size, self.window = airflow, slack, size, conditions.window
        self.jane, self.admin = slack.person("jane.doe"), slack.person("ada.ops")
        self.to_slack = Network(slack.url, conditions.slack_round_trip)
        self.to_airflow = Network(airflow.url, conditions.airflow_round_trip, keeps_log=True)
        # The sandbox builds the addresses of its API, its socket and its response URLs from this.
        slack.state.url = self.to_slack.url
        groups = [slack.add_group(f"group-{number}", self.admin).id for number in range(GROUPS)]
        # On Airflow 2 this account's password has the default hash, which is slow to check.
        self.account = "stock" if airflow.version < (3,) else "admin"
        settings = airflow.environment(self.account) | {"AIRFLOW_URL": self.to_airflow.url}
        self.bot = Bot(folder, slack, toml=_RULES.format(groups=json.dumps(groups)), **settings)
        self.start_seconds: list[float] = []
        self._numbers = count()
        # The numbers of DAGs that nobody has asked the bot about. `memory` starts from 0.
        self.unseen_copies = count(size.dags // 2 - 1, -1)

    def open(self) -> None:
        self.restart()
        waiting = "SELECT count(*) FROM runs WHERE run_id LIKE 'waiting%'"
        wait_for(
            lambda: self.bot.sql(waiting)[0][0] == self.size.watched, 300, what="the bot to see every run"
        )
        self.bot.sql(_FOLLOW_WAITING)
        # That makes the bot list them all again, which would otherwise always fall into the first row.
        time.sleep(SETTLING_SECONDS)

    def close(self) -> None:
        self.bot.kill()
        self.to_slack.close()
        self.to_airflow.close()

    def restart(self) -> None:
        if self.bot.process:
            self.bot.stop()
        self.slack.wait(lambda: not self.slack.connected, "the socket to close")
        started = time.monotonic()
        self.bot.start(wait=False)
        wait_for(lambda: self.slack.connected, what=lambda: f"a connection:\n{self.bot.log}", interval=0.01)
        self.start_seconds.append(time.monotonic() - started)
        wait_for(lambda: self.bot.sql(_HAS_READ_DAGS), 600, what="the list of DAGs", interval=0.25)
        self.bot.wait_ready()

    @property
    def process(self) -> psutil.Process:
        return psutil.Process(self.bot.process.pid)

    @property
    def megabytes(self) -> float:
        return float(self.process.memory_info().rss / 1e6)

    def percent_of_a_core(self, seconds: float) -> float:
        return float(self.process.cpu_percent(seconds))

    @contextmanager
    def store(self) -> Iterator[Connection]:
        with closing(Database(self.bot.settings["DAGBOT_DATABASE_URL"])) as database, database.write() as db:
            yield db

    @contextmanager
    def without_delay(self) -> Iterator[None]:
        before = self.to_slack.round_trip, self.to_airflow.round_trip
        self.to_slack.round_trip = self.to_airflow.round_trip = 0
        try:
            yield
        finally:
            self.to_slack.round_trip, self.to_airflow.round_trip = before

    def allowing(self, slack: int, airflow: int, seconds: float) -> float:
        """A target of so many round trips to each, and some time more."""
        return slack * self.to_slack.round_trip + airflow * self.to_airflow.round_trip + seconds

    def refill_slack_budgets(self) -> None:
        self.slack.clock.advance(60)

    def unique(self, word: str) -> str:
        return f"{word}-{next(self._numbers)}"

    def new_person(self) -> Person:
        person = self.slack.add_person(self.unique("analyst"))
        self.slack.channel().members.add(person.id)
        return person

    def new_people(self, number: int) -> list[tuple[Person, Channel]]:
        """Each has a channel, as Slack takes one post a second in any one."""
        people = [(self.new_person(), self.slack.add_channel(self.unique("team"))) for _ in range(number)]
        for person, channel in people:
            channel.members.add(person.id)
            self.slack.invite_bot(channel)
        return people

    def time_in_airflow(self, run_id: str, column: str) -> float:
        found = self.airflow.sql(f"SELECT {column} FROM dag_run WHERE run_id = :run_id", run_id=run_id)
        return float(found[0][0].timestamp())

    def wait_call(
        self, method: str, containing: str = "", since: int = 0, timeout: float = PATIENCE_SECONDS
    ) -> Call:
        """The first call that Slack accepted, from this place in its journal on. `method` may be a prefix."""

        def find() -> Call | None:
            nonlocal since
            calls = self.slack.calls[since:]
            since += len(calls)
            accepted = (call for call in calls if call.method.startswith(method) and not call.error)
            return next((call for call in accepted if containing in str(call.arguments)), None)

        found: Call = self.slack.wait(find, f"{method} with {containing!r}", timeout)
        return found

    def ack(self, since: int) -> Ack:
        """Of what a person did next. Slack also tells the bot of its own messages in DMs."""
        return next(one for one in self.slack.acks[since:] if one.kind != "message")

    def seconds_to_call(self, act: Callable[[], Any], method: str, containing: str = "") -> float:
        """From Slack sending what a person did until it has the bot's call."""
        calls, acks = len(self.slack.calls), len(self.slack.acks)
        act()
        return self.wait_call(method, containing, calls).at - self.ack(acks).sent_at

    def seconds_to_ack(self, act: Callable[[], Any]) -> float:
        acks = len(self.slack.acks)
        act()
        seconds = self.ack(acks).seconds
        return float("inf") if seconds is None else seconds

    def seconds_to_answer(self, act: Callable[[], Any], containing: str) -> float:
        """Of a command, whose answer rides on its acknowledgement or follows by its response URL."""
        calls, acks = len(self.slack.calls), len(self.slack.acks)
        act()
        if containing in str((ack := self.ack(acks)).answer):
            return ack.seconds
        return self.wait_call("response_url", containing, calls).at - ack.sent_at
