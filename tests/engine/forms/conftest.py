"""One bot serves a whole file of tests; each test is another person in another channel."""

from contextlib import closing

import pytest

from tests.support.bot import running_bots
from tests.support.forms import Analyst
from tests.support.proxy import Proxy
from tests.support.slack import Slack
from tests.support.waiting import wait_for


@pytest.fixture(scope="module")
def slack(airflow):
    with Slack(budget_scale=100) as sandbox:
        yield sandbox


@pytest.fixture(scope="module")
def link(airflow):
    """The proxy through which the bot reaches Airflow."""
    with closing(Proxy(airflow)) as proxy:
        yield proxy


@pytest.fixture(scope="module")
def bot(tmp_path_factory, slack, link):
    with running_bots(tmp_path_factory.mktemp("bot"), slack) as start:
        started = start(link)
        wait_for(lambda: started.sql("SELECT 1 FROM environments WHERE dags_read_at IS NOT NULL"))
        yield started


@pytest.fixture
def new_analyst(bot, slack, airflow, link):
    yield lambda person=None: Analyst(slack, airflow, person)
    link.heal()
    slack.faults.clear()


@pytest.fixture
def analyst(new_analyst):
    return new_analyst()
