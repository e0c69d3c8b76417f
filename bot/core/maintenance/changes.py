"""Whether somebody else has changed a DAG since the bot paused it. Each answer is plain text, or None."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime

from bot.core.model.maintenance import LOG_LAG, Hold, HoldState
from bot.core.model.pauses import PauseChange
from bot.core.model.runs import Run

UNPAUSED = "unpaused in Airflow"


def unpaused_by(name: str) -> str:
    return f"unpaused by {name or 'someone'} in Slack"


def own_entry(changes: Sequence[PauseChange], is_recovered: bool) -> datetime | None:
    """When the log has the bot's pause, among a DAG's changes since just before it, oldest first.

    Read at once, it is the last. Read after a crash, others may have followed it.
    """
    pauses = [change.at for change in changes if change.is_paused]
    return pauses[0 if is_recovered else -1] if pauses else None


def may_cover(change: PauseChange, dag_id: str) -> bool:
    """Airflow logs a change of many DAGs by its filter alone. Whom an unpause reached, the DAGs show."""
    if not change.pattern:
        return change.dag_id == dag_id
    if not change.is_paused:
        return False
    try:
        return bool(re.search(change.pattern, dag_id))
    except re.error:
        # The database's own dialect of regular expressions.
        return True


def in_log(hold: Hold, changes: Iterable[PauseChange]) -> str | None:
    """A second pause counts too: whoever made it wants the DAG paused for a reason of their own."""
    later = [change for change in changes if change.at > hold.ours_until and may_cover(change, hold.dag_id)]
    if not later:
        return None
    last = max(later, key=lambda change: change.at)
    if hold.state is HoldState.RESUMING and not last.is_paused:
        # The bot's own try. The DAG itself shows whether that worked.
        return None
    by = f" by {last.by}" if last.by else ""
    if last.pattern:
        return f"may be part of a bulk pause{by} in Airflow"
    return f"{'paused again' if last.is_paused else 'unpaused'}{by} in Airflow"


def in_runs(hold: Hold, latest: Iterable[Run]) -> str | None:
    """The scheduler makes no run for a paused DAG, which shows even where the log does not."""
    assert hold.paused_at
    after = hold.paused_at + LOG_LAG
    has_run = any(run.run_type == "scheduled" and run.started_at and run.started_at > after for run in latest)
    return "has started a scheduled run since" if has_run else None
