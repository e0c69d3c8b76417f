"""A bot between the sandbox and a seeded Airflow, and a stopwatch for what people do with it."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from benchmarks.seed import Size
from bot.demo.sandbox.journal import Call
from bot.demo.sandbox.workspace import Channel
from tests.support.airflow_client import Airflow
from tests.support.bot import Bot
from tests.support.proxy import Proxy
from tests.support.slack import Person, Slack
from tests.support.waiting import wait_for

POST = "chat.postMessage"
# Leaves out signing in and the first readings. The allowances' savings take minutes to spend.
SETTLING_SECONDS = 15
# As though each had been triggered from Slack an hour ago. Posting their cards would take minutes.
_FOLLOW_WAITING = """
    UPDATE runs SET followed = true, conf = '{}', refresh_at = changed_at,
        changed_at = datetime(changed_at, '-1 hour') || '.000000'
    WHERE run_id LIKE 'waiting%'
"""
_HAS_READ_DAGS = "SELECT 1 FROM environments WHERE dags_read_at IS NOT NULL"


class Stage:
    def __init__(self, airflow: Airflow, slack: Slack, size: Size, folder: Path, window: float) -> None:
        self.airflow, self.slack, self.size, self.window = airflow, slack, size, window
        self.jane, self.admin = slack.person("jane.doe"), slack.person("ada.ops")
        # On Airflow 2 this account's password has the default hash, which is slow to check.
        self.account = "stock" if airflow.version < (3,) else "admin"
        self.bot = Bot(folder, slack)
        self.start_seconds: list[float] = []
        self.ready_seconds: list[float] = []
        self._numbers = count()

    def open(self) -> None:
        self.restart()
        waiting = "SELECT count(*) FROM runs WHERE run_id LIKE 'waiting%'"
        wait_for(lambda: self.bot.sql(waiting)[0][0] == self.size.watched, what="the bot to see every run")
        self.bot.sql(_FOLLOW_WAITING)
        # That makes the bot list them all again, which would otherwise always fall into the first row.
        time.sleep(SETTLING_SECONDS)

    def restart(self, airflow_settings: dict[str, str] | None = None) -> None:
        if self.bot.process:
            self.bot.stop()
        self.slack.wait(lambda: not self.slack.connected, "the socket to close")
        self.bot.settings |= airflow_settings or self.airflow.environment(self.account)
        started = time.monotonic()
        self.bot.start(wait=False)
        wait_for(lambda: self.slack.connected, what=lambda: f"a connection:\n{self.bot.log}", interval=0.01)
        self.start_seconds.append(time.monotonic() - started)
        wait_for(lambda: self.bot.sql(_HAS_READ_DAGS), 600, what="the list of DAGs", interval=0.25)
        self.ready_seconds.append(time.monotonic() - started)
        self.bot.wait_ready()

    @contextmanager
    def behind_proxy(self) -> Iterator[Proxy]:
        with closing(Proxy(self.airflow)) as proxy:
            self.restart(proxy.environment(self.account))
            try:
                yield proxy
            finally:
                proxy.heal()
                self.restart()

    def refill_slack_budgets(self) -> None:
        self.slack.clock.advance(60)

    def unique(self, word: str) -> str:
        return f"{word}-{next(self._numbers)}"

    def new_people(self, number: int) -> list[tuple[Person, Channel]]:
        """Each has a channel, as Slack takes one post a second in any one."""
        people = [
            (self.slack.add_person(self.unique("analyst")), self.slack.add_channel(self.unique("team")))
            for _ in range(number)
        ]
        for person, channel in people:
            channel.members.add(person.id)
            self.slack.invite_bot(channel)
        return people

    def time_in_airflow(self, run_id: str, column: str) -> float:
        found = self.airflow.sql(f"SELECT {column} FROM dag_run WHERE run_id = :run_id", run_id=run_id)
        return float(found[0][0].timestamp())

    def wait_call(self, method: str, containing: str = "", since: int = 0, timeout: float = 60) -> Call:
        """The first call that Slack accepted, from this place in its journal on."""

        def find() -> Call | None:
            nonlocal since
            calls = self.slack.calls[since:]
            since += len(calls)
            accepted = (call for call in calls if call.method == method and not call.error)
            return next((call for call in accepted if containing in str(call.arguments)), None)

        found: Call = self.slack.wait(find, f"{method} with {containing!r}", timeout)
        return found

    def seconds_to_call(self, act: Callable[[], Any], method: str, containing: str = "") -> float:
        """From Slack sending what a person did until it has the bot's call."""
        calls, acks = len(self.slack.calls), len(self.slack.acks)
        act()
        return self.wait_call(method, containing, calls).at - self.slack.acks[acks].sent_at

    def seconds_to_ack(self, act: Callable[[], Any]) -> float:
        acks = len(self.slack.acks)
        act()
        return self.ack_seconds(acks)[0]

    def ack_seconds(self, since: int) -> list[float]:
        return [float("inf") if ack.seconds is None else ack.seconds for ack in self.slack.acks[since:]]
