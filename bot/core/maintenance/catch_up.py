"""How many runs a DAG with catch-up starts when it is resumed."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from itertools import islice, takewhile

from bot.core.days import cron
from bot.core.days.timetable import read_rule
from bot.core.model.dags import DagDetails
from bot.core.model.maintenance import CatchUp, Hold

MANY = 5
# Counting stops here.
MOST = 100


def of(details: DagDetails) -> CatchUp | None:
    dag = details.dag
    if not (details.catchup and dag.next_run_at):
        return None
    return CatchUp(timetable=dag.timetable, first_due=dag.next_run_at, end=details.end_date)


@lru_cache(maxsize=1024)
def runs_owed(catch_up: CatchUp, at: datetime) -> int | None:
    """None for a timetable that only Airflow can count. An estimate, as the DAG's zone is not known."""
    first, last = catch_up.first_due, min(at, catch_up.end or at)
    if first > at:
        return 0
    rule = read_rule(catch_up.timetable)
    if rule is None:
        return None
    if isinstance(rule, timedelta):
        return min(MOST, 1 + max(0, (last - first) // rule))
    # The first time that the expression names stands for `first`, which keeps the zone's offset out of it.
    times = cron.wall_times(rule, first.astimezone(UTC) - timedelta(seconds=1))
    stop = next(times) + (last - first)
    return 1 + sum(1 for _ in islice(takewhile(lambda time: time <= stop, times), MOST - 1))


def heavy(holds: Iterable[Hold], at: datetime) -> dict[str, int | None]:
    """By DAG, the counts that are worth a warning, the largest first."""
    counts = {hold.dag_id: runs_owed(hold.catch_up, at) for hold in holds if hold.catch_up}
    worth = [(dag_id, count) for dag_id, count in counts.items() if count is None or count >= MANY]
    return dict(sorted(worth, key=lambda one: -(one[1] or 0)))
