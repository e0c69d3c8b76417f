"""Who paused a DAG."""

from collections.abc import Sequence
from datetime import UTC, datetime

from bot.features.maintenance.model import Maintenance
from bot.kernel.model.dags import Pause, PauseChange

_NEVER = datetime.max.replace(tzinfo=UTC)


def from_slack(holding: Sequence[Maintenance]) -> Pause:
    """Of several, the one that ends last decides when the DAG is resumed."""
    last = max(holding, key=lambda one: one.until or _NEVER)
    return Pause(by=last.user_name, at=last.created_at, reason=last.reason, until=last.until)


def from_log(last: PauseChange | None, name_in_slack: str) -> Pause:
    """The log has the bot's own pause under its account. If it ends in an unpause, it lacks this pause."""
    if last is None or not last.is_paused:
        return Pause()
    return Pause(by=name_in_slack or last.by, is_in_airflow=not name_in_slack, at=last.at)
