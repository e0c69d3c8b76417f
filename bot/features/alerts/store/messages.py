"""Changes to alerts and summaries that are in the outbox."""

from datetime import datetime

from sqlalchemy import Connection, exists

from bot.features.alerts.model import ALERT_MESSAGE, PLACE_JOB
from bot.features.alerts.store import subscriptions
from bot.features.results.service import RESULT_MESSAGE
from bot.kernel import clock
from bot.kernel.database import staleness, tables
from bot.kernel.database.records import Condition
from bot.kernel.database.staleness import Redraw
from bot.kernel.jobs import store as jobs
from bot.kernel.model.runs import State
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox.model import Outgoing
from bot.runs.store import NOTICE_MESSAGE, PICTURE_MESSAGE

rows, c = outbox.rows, outbox.c
MENTIONS_SECONDS = 5


def replies_since(db: Connection, parent_pk: int, since: datetime) -> list[Outgoing]:
    return rows.where(
        db,
        c.parent_pk == parent_pk,
        c.created_at >= since,
        c.kind.not_in((PICTURE_MESSAGE, RESULT_MESSAGE)),
        ~c.is_gone,
    )


def add_ping(db: Connection, pk: int, ping: tuple[str, ...]) -> bool:
    """False if Slack may have the message already."""
    if message := rows.first(db, c.id == pk, outbox.is_untouched()):
        both = tuple(dict.fromkeys(message.data.ping + ping))
        rows.update(db, pk, data=message.data.model_copy(update={"ping": both}))
    return message is not None


def update_repeat(
    db: Connection, repeat: Outgoing, run_pk: int | None, ending_pk: int | None, count: int
) -> None:
    data = repeat.data.model_copy(update={"count": count})
    rows.update(db, repeat.id, run_pk=run_pk, subject_pk=ending_pk, data=data)
    staleness.mark(db, c.id == repeat.id, Redraw.SOON)


def absorb(db: Connection, storm_pk: int, alert: Outgoing) -> bool:
    """A new storm takes an alert's place and its mentions. False if it can only list it, as Slack has it."""
    if db.execute(tables.messages.delete().where(c.id == alert.id, outbox.is_untouched())).rowcount:
        db.execute(tables.messages.delete().where(c.parent_pk == alert.id, c.kind == PICTURE_MESSAGE))
        db.execute(tables.messages.update().where(c.parent_pk == alert.id).values(parent_pk=storm_pk))
        return add_ping(db, storm_pk, alert.data.ping)
    data = rows.one(db, storm_pk).data
    rows.update(db, storm_pk, data=data.model_copy(update={"earlier": (*data.earlier, alert.id)}))
    return False


def hold_for_root(db: Connection, alert: Outgoing) -> None:
    rows.update(db, alert.id, awaits_root=True)
    jobs.add(db, PLACE_JOB, alert.airflow, alert.id)


def move_into_thread(db: Connection, alert: Outgoing, thread: Outgoing) -> None:
    """For an alert that awaits its root. There it pings nobody."""
    data = alert.data.model_copy(update={"ping": ()})
    rows.update(db, alert.id, parent_pk=thread.thread_pk, data=data, awaits_root=False)
    db.execute(tables.messages.update().where(c.parent_pk == alert.id).values(parent_pk=thread.thread_pk))
    staleness.mark(db, c.id == thread.thread_pk, Redraw.ROUTINE_SOON)


def withdraw(db: Connection, alert: Outgoing) -> None:
    """For an alert that awaits its root, and so was never sent."""
    db.execute(tables.messages.delete().where((c.id == alert.id) | (c.parent_pk == alert.id)))


def count_alerts_in(db: Connection, thread_pk: int) -> int:
    return rows.count(db, c.parent_pk == thread_pk, c.kind == ALERT_MESSAGE)


def awaits_mentions() -> Condition:
    """A failure's notice waits a moment for its incident, which decides whom subscriptions ping."""
    endings = tables.endings.c
    untold = exists().where(endings.id == c.subject_pk, endings.needs_alerts, endings.state == State.FAILED)
    is_watched = exists().where(subscriptions.SUBSCRIPTIONS.c.channel == c.channel)
    return (c.kind == NOTICE_MESSAGE) & (c.created_at > clock.after(-MENTIONS_SECONDS)) & untold & is_watched
