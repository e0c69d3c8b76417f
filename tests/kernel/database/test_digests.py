"""A digest is queued once, whoever composes it."""

from datetime import time, timedelta

from bot.features.alerts.store import subscriptions
from bot.features.digests import store as digest_store
from bot.features.digests.model import Digest, DigestData
from bot.kernel import clock
from bot.kernel.model.selectors import Selector
from bot.kernel.outbox import store as outbox
from bot.kernel.settings.subscriptions import AlertOptions

DAY, SALES, OPTIONS = timedelta(days=1), Selector("dag", "sales"), AlertOptions(digest=time(8, 30))


def composed(dags):
    return Digest(about="sales", zone="UTC", since=clock.now() - DAY, at=clock.now(), dags=dags)


def queued(db):
    return [DigestData.of(one).digest.dags for one in outbox.rows.where(db)]


def test_of_two_replicas_the_first_counts_and_an_unsent_digest_gives_way_to_the_next(db):
    with db.write() as connection:
        due_at = subscriptions.subscribe(connection, "C1", "U1", SALES, OPTIONS).digest_due_at
        assert digest_store.due(connection, due_at - timedelta(seconds=1)) == []
        (as_both_read_it,) = digest_store.due(connection, due_at)
        for replica in (1, 2):
            digest_store.queue(connection, as_both_read_it, composed(replica), due_at + DAY)
        assert queued(connection) == [1]
        assert digest_store.due(connection, due_at) == []
        (next_day,) = digest_store.due(connection, due_at + DAY)
        digest_store.queue(connection, next_day, composed(3), due_at + 2 * DAY)
        assert queued(connection) == [3]


def test_an_edit_keeps_a_digest_that_is_due_unless_it_moves_or_stops_it(db):
    with db.write() as connection:
        pk, now = subscriptions.subscribe(connection, "C1", "U1", SALES, OPTIONS).id, clock.now()
        subscriptions.subscriptions.update(connection, pk, digest_due_at=now)
        for change, is_due in (({"mentions": ("U2",)}, True), ({"digest": None}, False)):
            subscriptions.change_subscription(connection, pk, SALES, OPTIONS.model_copy(update=change), now)
            assert bool(digest_store.due(connection, now + DAY)) == is_due
