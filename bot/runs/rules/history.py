"""What a DAG's past runs say about it, and whether it owes a scheduled run."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import islice
from statistics import median
from typing import NamedTuple
from zoneinfo import ZoneInfo

from bot.kernel.model.dags import Dag
from bot.kernel.model.runs import Result
from bot.kernel.model.timetable import read_rule
from bot.kernel.model.tracking import TrackedRun
from bot.kernel.times import cron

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


@lru_cache(maxsize=4096)
def next_due(timetable: str, were_due: tuple[datetime, ...]) -> datetime | None:
    """When the run after these, newest first, is due. None for a timetable whose dates only Airflow knows.

    Airflow does not tell a schedule's zone. Of the zones that fit these runs, the one that makes the next run
    latest counts, so that no run is called late before it is.
    """
    rule, last = read_rule(timetable), were_due[0]
    if not isinstance(rule, str):
        return last + rule if rule else None
    zones = [zone for zone in map(cron.load_zone, cron.every_zone()) if cron.fires_at(rule, last, zone)]
    for due in were_due[1:]:
        # A run that fits none followed an earlier schedule.
        zones = [zone for zone in zones if cron.fires_at(rule, due, zone)] or zones
    groups = cron.alike((zone.key for zone in zones), last, last + timedelta(days=35))
    return max((_next_tick(rule, last, cron.load_zone(group[0])) for group in groups), default=None)


def _next_tick(expression: str, last: datetime, zone: ZoneInfo) -> datetime:
    wall_times = cron.wall_times(expression, last.astimezone(zone) - timedelta(hours=1))
    ticks = (tick for wall_time in wall_times for tick in cron.moments_at(expression, wall_time, zone))
    # When the clocks go back, the wall's order is not that of the moments.
    return min(islice((tick for tick in ticks if tick > last), 1 + cron.times_a_day(expression) // 12))
