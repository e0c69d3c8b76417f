"""Failures and delays that have one root share a thread."""

from datetime import timedelta

from bot.features.alerts.model import Incident
from bot.features.upstream.model import Step
from bot.kernel.model.runs import Result
from bot.kernel.model.tracking import Ending, TrackedRun
from bot.kernel.settings.subscriptions import Event

DELAYS = (Event.SLOW, Event.MISSED, Event.DEADLINE, Event.STALE, Event.AT_RISK)
TRACED = (Event.FAILURE, *DELAYS)
# The longest that an alert waits for its chain. Then it is posted by itself.
LONGEST_WAIT = timedelta(seconds=15)
# More alerts than this in one thread become a summary, which still pings nobody.
MAX_IN_THREAD = 15


def has_lineage(incident: Incident) -> bool:
    return incident.closed_at is None and incident.event in TRACED


def may_come_from_upstream(incident: Incident, run: TrackedRun | None, ending: Ending | None) -> bool:
    """Only such an alert waits for its chain. A run that timed out may have done so on a sensor."""
    if not has_lineage(incident):
        return False
    if incident.event in DELAYS:
        return True
    failed = ending.failed_tasks if ending else run.failing.failed.first if run else ()
    if failed:
        return all(task.waits_for_dag for task in failed)
    return ending is not None and ending.result is Result.TIMED_OUT


def is_about(incident: Incident, root: Step) -> bool:
    """Whether the incident tells of the very trouble that is this root."""
    if incident.dag_id != root.dag_id or not has_lineage(incident):
        return False
    if root.run_pk is None:
        return incident.event in DELAYS and incident.run_pk is None
    return root.run_pk in (incident.run_pk, *(run.run_pk for run in incident.runs))
