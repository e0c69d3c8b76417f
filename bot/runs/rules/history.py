"""What a DAG's past runs say about it, and whether it owes a scheduled run."""

from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from statistics import median
from typing import NamedTuple

from bot.kernel.model.dags import Dag
from bot.kernel.model.runs import Result, Run, State
from bot.kernel.model.tracking import TrackedRun

# How many runs count as its recent history.
DEPTH = 15
# A run that took this share of the longest one's time is taken for a whole run.
WHOLE_SHARE = 0.8

# The scheduler needs a moment even when all is well.
GRACE = timedelta(minutes=5)


class Rate(NamedTuple):
    succeeded: int
    ended: int


def usual_seconds(runs: Iterable[TrackedRun]) -> float | None:
    """Of the runs that did all their work in one go. A retry restarts a run's clock."""
    whole = (
        run for run in runs if run.result is Result.SUCCEEDED and run.endings <= 1 and not run.is_resumed
    )
    took = [run.seconds for run in whole if run.seconds is not None]
    return median(took) if took else None


def usual_seconds_in_airflow(runs: Iterable[Run], was_resumed: Callable[[Run], bool]) -> float | None:
    """For runs whose tasks were not read. `was_resumed` costs a request, so only short runs get it."""
    timed = [(run.seconds, run) for run in runs if run.state is State.SUCCESS and run.seconds is not None]
    long_enough = WHOLE_SHARE * max((seconds for seconds, _ in timed), default=0)
    took = [
        seconds
        for seconds, run in timed
        if (len(timed) > 1 and seconds >= long_enough) or not was_resumed(run)
    ]
    return median(took) if took else None


def success_rate(runs: Iterable[TrackedRun]) -> Rate | None:
    """A run that was cancelled, did nothing or is in doubt counts neither way."""
    neither = (None, Result.CANCELLED, Result.NOTHING_RAN, Result.UNKNOWN)
    results = [run.result for run in runs if run.result not in neither]
    return Rate(results.count(Result.SUCCEEDED), len(results)) if results else None


def overdue_since(
    dag: Dag, started: datetime | None, queued: datetime | None, now: datetime
) -> datetime | None:
    """When its oldest scheduled run that has not started was due.

    `started` and `queued` say when its latest started and its oldest queued scheduled runs were due.
    """
    dues = [due for due in (dag.next_run_at, queued) if due and not (started and started >= due)]
    return min((due for due in dues if now - due >= GRACE and not dag.is_paused), default=None)
