"""No row is tried without end."""

import threading
from types import SimpleNamespace

import pytest

from bot.kernel import clock
from bot.kernel.database import tables
from bot.kernel.database.connection import Database
from bot.kernel.database.migrations import migrate
from bot.kernel.database.records import MissingRow
from bot.kernel.jobs.runner import MAX_ATTEMPTS, MAX_UNEXPECTED_ERRORS, OutboxWorker
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox.model import NOTE_MESSAGE
from bot.slack.gateway import SlackUnavailable


def broken(*_):
    raise RuntimeError


@pytest.mark.parametrize(
    ("error", "earlier_attempts", "tries", "abandon"),
    [
        (MissingRow(), 0, 1, outbox.abandon),
        (KeyError(), 0, MAX_UNEXPECTED_ERRORS, outbox.abandon),
        (KeyError(), 500, MAX_UNEXPECTED_ERRORS, broken),
        (SlackUnavailable("internal_error"), MAX_ATTEMPTS - 15, 15, outbox.abandon),
    ],
)
def test_a_row_that_keeps_failing_leaves_the_queue(
    tmp_path, monkeypatch, error, earlier_attempts, tries, abandon
):
    database, tried = Database(f"sqlite:///{tmp_path}/dagbot.db"), []
    migrate(database)
    with database.write() as db:
        pk = outbox.add(db, "key", NOTE_MESSAGE, "default", "C1").id
        outbox.rows.update(db, pk, attempts=earlier_attempts)

    def work(pk):
        tried.append(pk)
        raise error

    def pick(db, _in_hand):
        return [one.id for one in outbox.due(db)]

    engine = SimpleNamespace(db=database, work_added=threading.Event())
    monkeypatch.setattr(outbox, "abandon", abandon)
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
        assert outbox.rows.one(db, pk).is_gone == (abandon is not broken)
    database.close()
