"""No row is tried without end."""

import threading
from types import SimpleNamespace

import pytest

from bot.core import clock
from bot.core.model.messages import Kind
from bot.engine.runtime.worker import MOST_ATTEMPTS, MOST_FAULTS, OutboxWorker, paced
from bot.slack.gateway import SlackUnavailable
from bot.store import messages, tables
from bot.store.database import Database
from bot.store.migrate import migrate
from bot.store.records import MissingRow


def broken(*_):
    raise RuntimeError


@pytest.mark.parametrize(
    ("error", "earlier_attempts", "tries", "abandon"),
    [
        (MissingRow(), 0, 1, messages.abandon),
        (KeyError(), 0, MOST_FAULTS, messages.abandon),
        (KeyError(), 500, MOST_FAULTS, broken),
        (SlackUnavailable("internal_error"), MOST_ATTEMPTS - 15, 15, messages.abandon),
    ],
)
def test_a_row_that_keeps_failing_leaves_the_queue(
    tmp_path, monkeypatch, error, earlier_attempts, tries, abandon
):
    database, tried = Database(f"sqlite:///{tmp_path}/dagbot.db"), []
    migrate(database)
    with database.write() as db:
        pk = messages.add(db, "key", Kind.NOTE, "default", "C1").id
        messages.rows.update(db, pk, attempts=earlier_attempts)

    def work(pk):
        tried.append(pk)
        raise error

    def pick(db, _in_hand):
        return [one.id for one in messages.due(db, extras=False)]

    engine = SimpleNamespace(db=database, work_added=threading.Event())
    monkeypatch.setattr(messages, "abandon", abandon)
    worker = OutboxWorker(engine, 1, pick, work)
    waiting = tables.messages.update().where(tables.messages.c.due_at.is_not(None))
    for _ in range(30):
        with database.write() as db:
            db.execute(waiting.values(due_at=clock.after(-1)))
            taken = worker.take(db)
        for row in taken:
            worker.run(row)
    assert len(tried) == tries
    with database.read() as db:
        assert messages.rows.one(db, pk).is_gone == (abandon is not broken)
    database.close()


@pytest.mark.parametrize(("cpu_seconds", "rounds"), [(0, 3), (1, 1)])
def test_a_paced_job_skips_rounds_only_after_a_costly_one(cpu_seconds, rounds):
    done = []
    job = paced(lambda: done.append(cpu_seconds), lambda: sum(done))
    for _ in range(3):
        job()
    assert len(done) == rounds
