"""How long the rows of the kernel's own tables are kept."""

from datetime import datetime, timedelta

from sqlalchemy import and_, exists, or_

from bot.kernel.actions.store import OPEN
from bot.kernel.database.prune import Retention
from bot.kernel.database.records import Condition
from bot.kernel.database.tables import (
    audit,
    channel_moves,
    dags,
    endings,
    environments,
    jobs,
    messages,
    requests,
    runs,
)
from bot.kernel.model.runs import ACTIVE, UNSTARTED

# A run that no message shows is kept only to answer /dag-status and to know what was told.
KEEP_UNSHOWN = timedelta(days=7)


def _expired_messages(_now: datetime, old: datetime) -> Condition:
    replies = messages.alias("replies")
    run_is_recent = or_(runs.c.changed_at >= old, runs.c.state.in_(ACTIVE + UNSTARTED))
    return and_(
        messages.c.created_at < old,
        messages.c.due_at.is_(None),
        ~exists().where(replies.c.parent_pk == messages.c.id),
        ~exists().where(runs.c.id == messages.c.run_pk, run_is_recent),
    )


def _expired_runs(now: datetime, old: datetime) -> Condition:
    later = runs.alias("later")
    # A DAG's last scheduled run tells that it was paused only lately.
    is_superseded = (runs.c.run_type != "scheduled") | exists().where(
        later.c.airflow == runs.c.airflow,
        later.c.dag_id == runs.c.dag_id,
        later.c.run_type == "scheduled",
        later.c.due_at > runs.c.due_at,
    )
    is_unshown = ~runs.c.followed & (runs.c.changed_at < now - KEEP_UNSHOWN) & is_superseded
    return or_(runs.c.changed_at < old, is_unshown) & runs.c.state.not_in(ACTIVE + UNSTARTED)


RETENTION = (
    Retention(dags, lambda _now, old: dags.c.gone_at < old),
    Retention(
        requests,
        lambda _now, old: (requests.c.created_at < old) & requests.c.outcome.not_in(OPEN),
        keeps={runs: exists().where(requests.c.run_pk == runs.c.id)},
    ),
    Retention(messages, _expired_messages, keeps={runs: exists().where(messages.c.run_pk == runs.c.id)}),
    Retention(runs, _expired_runs),
    Retention(endings, lambda _now, _old: ~exists().where(runs.c.id == endings.c.run_pk)),
    *(Retention(table, None) for table in (jobs, environments, channel_moves, audit)),
)
