"""The order in which writers get the database."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import pytest

from bot.kernel.database import connection
from bot.kernel.database.connection import Database, StoreUnavailable, background_writes
from bot.kernel.jobs import store as jobs
from bot.kernel.jobs.runner import JobKind, JobRunner
from tests.support.airflow_client import wait_for


@pytest.fixture
def db(tmp_path):
    database = Database(f"sqlite:///{tmp_path}/lock.db")
    yield database
    database.close()


def queue_up(pool, db, order, name, is_background):
    def write():
        with background_writes() if is_background else nullcontext(), db.write():
            order.append(name)

    lock = db._write_lock
    before = len(lock._people) + len(lock._background)
    future = pool.submit(write)
    wait_for(lambda: len(lock._people) + len(lock._background) > before, f"{name} to queue")
    return future


def test_people_write_before_background_work_and_each_in_order_of_arrival(db, monkeypatch):
    monkeypatch.setattr(connection, "WAIT_SECONDS", 60)
    monkeypatch.setattr(connection, "BACKGROUND_WAIT_SECONDS", 60)
    order = []
    with ThreadPoolExecutor(5) as pool, db.write():
        for name in ("job 1", "job 2", "click 1", "job 3", "click 2"):
            queue_up(pool, db, order, name, is_background=name.startswith("job"))
    assert order == ["click 1", "click 2", "job 1", "job 2", "job 3"]


def test_background_work_goes_on_waiting_after_a_person_has_given_up(db, monkeypatch):
    monkeypatch.setattr(connection, "WAIT_SECONDS", 0.01)
    order = []
    with ThreadPoolExecutor(1) as pool, db.write():
        queue_up(pool, db, order, "job", is_background=True)
        with pytest.raises(StoreUnavailable), db.write():
            order.append("click")
    with db.write():
        order.append("later click")
    assert order == ["job", "later click"]


def test_a_job_writes_as_background_work_and_a_click_does_not(bot_in_process):
    engine, seen = bot_in_process.engine, []
    runner = JobRunner(engine, [JobKind("check", lambda *_: seen.append(connection._is_background.get()))])
    with engine.db.write() as db:
        jobs.add(db, "check", "default", "sales")
        (job,) = jobs.pending(db, ["check"], "default", ["sales"])
        assert job.id in runner.take(db)
    runner.run(job.id)
    assert (seen, connection._is_background.get()) == ([True], False)
