"""A stored run, as an incident sees it."""

from collections.abc import Collection, Mapping, Sequence

from bot.core.alerts.failures import DagRuns, Failure
from bot.core.model.dags import DagRef
from bot.core.model.incidents import IncidentRun, Origin, Status
from bot.core.model.results import Result
from bot.core.model.runs import State
from bot.core.model.subscriptions import Event
from bot.core.model.tracking import Ending, TrackedRun

_STATUSES = {
    Result.SUCCEEDED: Status.SUCCEEDED,
    Result.SUCCEEDED_WITH_FAILURES: Status.PARTLY_SUCCEEDED,
    Result.NOTHING_RAN: Status.NOTHING_RAN,
    Result.MARKED_SUCCESS: Status.MARKED_SUCCESS,
    Result.UNKNOWN: Status.UNVERIFIED,
    Result.CANCELLED: Status.CANCELLED,
    Result.NOT_STARTED: Status.CANCELLED,
    Result.DELETED: Status.DELETED,
}
# Whoever wants to hear of a failed task hears of a failed run too, which may be the first sign of it.
_EVENTS = {
    Status.FAILED: (Event.FAILURE, Event.TASK_FAILURE),
    Status.TASK_FAILED: (Event.TASK_FAILURE,),
    Status.PARTLY_SUCCEEDED: (Event.TASK_FAILURE,),
}


def _origin(run: TrackedRun) -> Origin:
    if run.run_type == "backfill":
        return Origin.BACKFILL
    return Origin.SCHEDULE if run.is_scheduled else Origin.MANUAL


def _as(run: TrackedRun, status: Status, ending: Ending | None) -> IncidentRun:
    origin = _origin(run)
    date = run.due_at if origin is Origin.SCHEDULE else run.logical_date or run.due_at
    return IncidentRun(
        run_pk=run.id,
        run_id=run.run_id,
        origin=origin,
        date=date or run.created_at,
        status=status,
        at=ending.at if ending else run.changed_at,
        endings=ending.number if ending else run.endings,
        ending_pk=ending.id if ending else None,
    )


def at_ending(run: TrackedRun, ending: Ending) -> IncidentRun:
    result = ending.result
    return _as(run, Status.FAILED if result.is_failure else _STATUSES[result], ending)


def _now(run: TrackedRun, last_ending: Ending | None) -> IncidentRun:
    if run.state is State.DELETED:
        return _as(run, Status.DELETED, None)
    if last_ending and run.state is last_ending.state:
        return at_ending(run, last_ending)
    if failed := run.failing.failed.first:
        at = max(task.ended_at or run.changed_at for task in failed)
        return _as(run, Status.TASK_FAILED, None).model_copy(update={"at": at})
    return _as(run, Status.RUNNING, None)


def gather(
    dag: DagRef,
    stored: Mapping[int, TrackedRun],
    last_endings: Mapping[int, Ending],
    untold: Sequence[Ending],
    cards_in: Mapping[int, Collection[str]],
) -> DagRuns:
    """The mappings are by a run's row ID. `untold` are the endings that no review has seen."""
    current = {pk: _now(run, last_endings.get(pk)) for pk, run in stored.items()}
    news = [at_ending(stored[ending.run_pk], ending) for ending in untold]
    news += [run for run in current.values() if run.status is Status.TASK_FAILED]
    failures = [
        Failure(run, _EVENTS[run.status], cards_in.get(run.run_pk, ()))
        for run in news
        if run.status in _EVENTS
    ]
    return DagRuns(dag, current, failures)
