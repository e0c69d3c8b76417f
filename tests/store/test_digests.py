"""A digest is queued once, whoever composes it."""

from datetime import time, timedelta

from bot.core import clock
from bot.core.model.digests import Digest
from bot.core.model.selectors import Selector
from bot.core.model.subscriptions import AlertOptions
from bot.store import alerts, digests, messages

DAY, SALES, OPTIONS = timedelta(days=1), Selector("dag", "sales"), AlertOptions(digest=time(8, 30))


def composed(dags):
    return Digest(about="sales", zone="UTC", since=clock.now() - DAY, at=clock.now(), dags=dags)


def queued(db):
    return [one.data.digest.dags for one in messages.rows.where(db)]


def test_of_two_replicas_the_first_counts_and_an_unsent_digest_gives_way_to_the_next(db):
    with db.write() as connection:
        due_at = alerts.subscribe(connection, "C1", "U1", SALES, OPTIONS).digest_due_at
        assert digests.due(connection, due_at - timedelta(seconds=1)) == []
        (as_both_read_it,) = digests.due(connection, due_at)
        for replica in (1, 2):
            digests.queue(connection, as_both_read_it, composed(replica), due_at + DAY)
        assert queued(connection) == [1]
        assert digests.due(connection, due_at) == []
        (next_day,) = digests.due(connection, due_at + DAY)
        digests.queue(connection, next_day, composed(3), due_at + 2 * DAY)
        assert queued(connection) == [3]


def test_an_edit_keeps_a_digest_that_is_due_unless_it_moves_or_stops_it(db):
    with db.write() as connection:
        pk, now = alerts.subscribe(connection, "C1", "U1", SALES, OPTIONS).id, clock.now()
        alerts.subscriptions.update(connection, pk, digest_due_at=now)
        for change, is_due in (({"mentions": ("U2",)}, True), ({"digest": None}, False)):
            alerts.change_subscription(connection, pk, SALES, OPTIONS.model_copy(update=change), now)
            assert bool(digests.due(connection, now + DAY)) == is_due
