"""Each subscription's next digest, and the past that a digest needs."""

from datetime import datetime

from sqlalchemy import Connection, select

from bot.features.alerts.model import Subscription
from bot.features.alerts.store import subscriptions
from bot.features.digests.model import DIGEST_MESSAGE, Digest, DigestData
from bot.kernel import clock
from bot.kernel.database import tables
from bot.kernel.database.staleness import Redraw
from bot.kernel.jobs import store as jobs
from bot.kernel.model.runs import RunRef, State
from bot.kernel.outbox import store as outbox

JOB = "digest"
c = subscriptions.SUBSCRIPTIONS.c


def subscription_changed(db: Connection, pk: int, _redraw: Redraw) -> None:
    if due_at := db.scalar(select(c.digest_due_at).where(c.id == pk)):
        # A subscription may cover several Airflows, so its job belongs to none.
        jobs.add(db, JOB, "", pk, due_at)


def queue(db: Connection, subscription: Subscription, digest: Digest | None) -> None:
    """Adds the digest to the outbox and sets the time of the next. With no digest, this one is skipped.

    If the subscription has changed since it was read, nothing is stored, and the digest stays due.
    """
    if subscriptions.subscriptions.get(db, subscription.id) != subscription:
        return
    # The next time counts from now, so that an outage leaves no backlog of digests.
    next_at = subscription.options.next_digest(clock.now())
    subscriptions.subscriptions.update(db, subscription.id, digest_due_at=next_at)
    if digest is None:
        return
    subscriptions.subscriptions.update(db, subscription.id, digest_sent_at=digest.at)
    # An earlier digest that is still unsent is out of date now.
    earlier = (outbox.c.kind == DIGEST_MESSAGE, outbox.c.subject_pk == subscription.id)
    db.execute(tables.messages.delete().where(*earlier, outbox.is_untouched()))
    outbox.add(
        db,
        f"digest:{subscription.id}:{subscription.digest_due_at}",
        DIGEST_MESSAGE,
        "",
        subscription.channel,
        user_id=subscription.user_id,
        subject_pk=subscription.id,
        data=DigestData(digest=digest),
    )


def failed_before_success(db: Connection, airflow: str, since: datetime) -> set[RunRef]:
    """The runs that have succeeded since then, and that the bot had seen failed."""
    runs, endings = tables.runs.c, tables.endings.c
    query = select(runs.airflow, runs.dag_id, runs.run_id).join(tables.endings, endings.run_pk == runs.id)
    lately = (runs.state == State.SUCCESS, runs.ended_at >= since, runs.airflow == airflow)
    return {RunRef(*row) for row in db.execute(query.where(*lately, endings.state == State.FAILED))}
