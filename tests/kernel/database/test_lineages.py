"""An urgent and a routine reading of one lineage run side by side."""

import pytest

from bot.features.upstream import store as upstream_store
from bot.features.upstream.model import Lineage, Subject
from bot.kernel import clock
from bot.kernel.database import environments
from bot.kernel.database.connection import Database
from bot.kernel.database.migrate import migrate
from tests.support.stores import listen_to_changes

MART = Subject("default", "mart")


@pytest.fixture
def db(tmp_path):
    database = Database(f"sqlite:///{tmp_path}/dagbot.db")
    migrate(database)
    listen_to_changes(database)
    with database.write() as connection:
        environments.register(connection, [MART.airflow])
        yield connection
    database.close()


def test_a_slow_reading_does_not_replace_a_later_one(db):
    row = upstream_store.want(db, MART, None)
    upstream_store.save(db, row, Lineage(held_up=("new",)), None, clock.now(), is_complete=False)
    upstream_store.save(db, row, Lineage(held_up=("old",)), None, clock.after(-20), is_complete=True)
    stored = upstream_store.find(db, MART)
    assert (stored.lineage.held_up, stored.is_complete) == (("new",), False)


def test_an_alert_that_begins_to_wait_during_a_reading_gets_its_own(db):
    row = upstream_store.want(db, MART, None, is_urgent=True)
    upstream_store.postpone(db, row.id, clock.after(600), is_urgent=True)
    assert not upstream_store.due(db, MART.airflow, "alert", 10)
    upstream_store.want(db, MART, None, is_urgent=True)
    upstream_store.postpone(db, row.id, clock.after(600))
    assert [one.id for one in upstream_store.due(db, MART.airflow, "alert", 10)] == [row.id]


def test_a_read_that_an_event_calls_for_is_told_from_a_periodic_recheck(db, injected_clock):
    def reasons():
        return [one for one in ("alert", "event", "recheck") if upstream_store.due(db, MART.airflow, one, 10)]

    row = upstream_store.want(db, MART, None)
    assert reasons() == ["event"]
    upstream_store.postpone(db, row.id, clock.after(10))
    assert reasons() == []
    injected_clock.advance(10)
    assert reasons() == ["recheck"]
    upstream_store.want(db, MART, None)
    assert reasons() == ["event"]
