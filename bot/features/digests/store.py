"""Each subscription's next digest, and the past that a digest needs."""

from datetime import datetime

from sqlalchemy import Connection, select

from bot.features.alerts.model import Subscription
from bot.features.alerts.store import subscriptions
from bot.features.digests.model import DIGEST_MESSAGE, Digest, DigestData
from bot.kernel.database import tables
from bot.kernel.model.runs import RunRef, State
from bot.kernel.outbox import store as outbox

c = subscriptions.SUBSCRIPTIONS.c


def due(db: Connection, now: datetime) -> list[Subscription]:
    return subscriptions.subscriptions.where(db, c.digest_due_at <= now, order=c.digest_due_at)


def queue(
    db: Connection, subscription: Subscription, digest: Digest | None, next_at: datetime | None
) -> None:
    """Does nothing if another replica was first, or the subscription has changed. None skips one."""
    if subscriptions.subscriptions.get(db, subscription.id) != subscription:
        return
    subscriptions.subscriptions.update(db, subscription.id, digest_due_at=next_at)
    if digest is None:
        return
    subscriptions.subscriptions.update(db, subscription.id, digest_sent_at=digest.at)
    # One that Slack could not be given in time is out of date now.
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
