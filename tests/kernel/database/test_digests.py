"""A digest is queued once, whoever composes it."""

from datetime import time, timedelta

from bot.features.alerts.store import subscriptions
from bot.features.digests import service
from bot.features.digests.model import Digest, DigestData
from bot.kernel import clock
from bot.kernel.jobs import store as jobs
from bot.kernel.model.dags import Selector
from bot.kernel.outbox import store as outbox
from bot.kernel.settings.file import AlertOptions

DAY, SALES, OPTIONS = timedelta(days=1), Selector("dag", "sales"), AlertOptions(digest=time(8, 30))


def composed(dags):
    return Digest(about="sales", zone="UTC", since=clock.now() - DAY, at=clock.now(), dags=dags)


def queued(db):
    return [DigestData.of(one).digest.dags for one in outbox.rows.where(db)]


def test_of_two_replicas_the_first_counts_and_an_unsent_digest_gives_way_to_the_next(db, injected_clock):
    with db.write() as connection:
        as_both_read_it = subscriptions.subscribe(connection, "C1", "U1", SALES, OPTIONS)
        assert not jobs.due(connection, service.JOB, "", 10)
        injected_clock.advance(DAY.total_seconds())
        assert jobs.due(connection, service.JOB, "", 10)
        for replica in (1, 2):
            service.queue(connection, as_both_read_it, composed(replica))
        assert queued(connection) == [1]
        next_day = subscriptions.subscriptions.one(connection, as_both_read_it.id)
        assert next_day.digest_due_at == as_both_read_it.digest_due_at + DAY
        injected_clock.advance(DAY.total_seconds())
        service.queue(connection, next_day, composed(3))
        assert queued(connection) == [3]


def test_an_edit_keeps_a_digest_that_is_due_unless_it_moves_or_stops_it(db):
    with db.write() as connection:
        pk, now = subscriptions.subscribe(connection, "C1", "U1", SALES, OPTIONS).id, clock.now()
        subscriptions.subscriptions.update(connection, pk, digest_due_at=now)
        for change, due_at in (({"mentions": ("U2",)}, now), ({"digest": None}, None)):
            subscriptions.change_subscription(connection, pk, SALES, OPTIONS.model_copy(update=change), now)
            assert subscriptions.subscriptions.one(connection, pk).digest_due_at == due_at
