import pytest

from bot.kernel.database.connection import Database
from bot.kernel.database.migrations import migrate
from tests.support.stores import listen_to_changes


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.server)])
def address(request, tmp_path):
    return (
        f"sqlite:///{tmp_path}/dagbot.db"
        if request.param == "sqlite"
        else request.getfixturevalue("postgres_url")
    )


@pytest.fixture
def db(address):
    database = Database(address)
    migrate(database)
    listen_to_changes(database)
    yield database
    database.close()
