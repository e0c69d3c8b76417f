"""An urgent and a routine reading of one lineage run side by side."""

import pytest

from bot.features.upstream import store as upstream_store
from bot.features.upstream.model import Lineage, Subject
from bot.kernel import clock
from bot.kernel.database import environments
from bot.kernel.database.connection import Database
from bot.kernel.database.migrations import migrate
from bot.kernel.jobs import store as jobs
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


def test_a_read_that_is_asked_for_during_another_read_is_not_lost(db, injected_clock):
    pk = upstream_store.want(db, MART, None).id
    as_the_job_loaded_it = upstream_store.rows.one(db, pk)
    injected_clock.advance(1)
    upstream_store.want(db, MART, None, is_urgent=True)
    upstream_store.stop_refreshing(db, as_the_job_loaded_it)
    assert upstream_store.rows.one(db, pk).wanted_at > as_the_job_loaded_it.wanted_at
    assert jobs.due(db, upstream_store.ALERT_JOB, MART.airflow, 10)


def test_a_read_that_an_event_calls_for_does_not_wait_for_the_periodic_recheck(db):
    pk = upstream_store.want(db, MART, None).id
    jobs.add(db, upstream_store.RECHECK_JOB, MART.airflow, pk, clock.after(600))
    assert jobs.due(db, upstream_store.EVENT_JOB, MART.airflow, 10)
    upstream_store.stop_refreshing(db, upstream_store.rows.one(db, pk))
    assert not jobs.is_pending(db, upstream_store.RECHECK_JOB, MART.airflow, pk)
