import pytest

from tests.support.forms import Analyst


@pytest.fixture
def new_analyst(bot_in_process, slack, memory_airflow):
    return lambda person=None: Analyst(slack, memory_airflow, person)


@pytest.fixture
def analyst(new_analyst):
    return new_analyst()
