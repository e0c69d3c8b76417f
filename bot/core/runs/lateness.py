"""Whether a DAG owes a scheduled run."""

from datetime import datetime, timedelta

from bot.core.model.dags import Dag

# The scheduler needs a moment even when all is well.
GRACE = timedelta(minutes=5)


def overdue_since(
    dag: Dag, started: datetime | None, queued: datetime | None, now: datetime
) -> datetime | None:
    """When its oldest scheduled run that has not started was due.

    `started` and `queued` say when its latest started and its oldest queued scheduled runs were due.
    """
    dues = [due for due in (dag.next_run_at, queued) if due and not (started and started >= due)]
    return min((due for due in dues if now - due >= GRACE and not dag.is_paused), default=None)
