import pytest

from bot.store.database import Database
from bot.store.migrate import migrate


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
    yield database
    database.close()
