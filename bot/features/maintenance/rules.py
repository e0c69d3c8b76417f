"""Decisions about a maintenance: its terms, whether somebody else changed a DAG, and catch-up."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from itertools import islice, takewhile
from typing import NamedTuple

from bot.features.maintenance.model import CatchUp, Hold, HoldState
from bot.forms.model import key_of
from bot.kernel.errors import Refusal
from bot.kernel.model.dags import LOG_LAG, Dag, DagDetails, PauseChange
from bot.kernel.model.runs import Run
from bot.kernel.model.timetable import read_rule
from bot.kernel.times import cron

MAX_DAGS = 500
LONGEST_REASON = 200
LONGEST = timedelta(days=366)
AT_A_TIME, BY_HAND = "time", "hand"

UNPAUSED = "unpaused in Airflow"

MANY = 5
# Counting stops here.
MOST = 100


class Preview(NamedTuple):
    """The IDs of the DAGs that match, by what the pause would do with them."""

    active: list[str]
    # Paused by another maintenance, which this one joins.
    held: list[str]
    paused: list[str]
    forbidden: list[str]

    @property
    def chosen(self) -> list[str]:
        """Also those that seem paused: Airflow is asked about each when its turn comes."""
        return sorted(self.active + self.held + self.paused)

    @property
    def digest(self) -> str:
        return key_of(" ".join(self.chosen))


def preview(dags: Iterable[Dag], may_operate: Callable[[Dag], bool], held: Collection[str]) -> Preview:
    found = Preview([], [], [], [])
    for dag in dags:
        if not may_operate(dag):
            found.forbidden.append(dag.dag_id)
        elif not dag.is_paused:
            found.active.append(dag.dag_id)
        else:
            (found.held if dag.dag_id in held else found.paused).append(dag.dag_id)
    if (count := len(found.chosen)) > MAX_DAGS:
        raise Refusal(f"That is {count:,} DAGs, and one pause takes {MAX_DAGS} at most. Narrow the pattern.")
    return found


def read_until(choice: str, picked: datetime | None, now: datetime) -> datetime | None:
    """`choice` is a number of hours, AT_A_TIME or BY_HAND."""
    if choice != AT_A_TIME:
        if picked:
            raise Refusal("Choose “At the time below” to use this time, or clear it.")
        return None if choice == BY_HAND else now + timedelta(hours=int(choice))
    if picked is None:
        raise Refusal("Pick the day and the time.")
    if picked <= now:
        raise Refusal("That time has passed. Pick a later one.")
    if picked - now > LONGEST:
        raise Refusal("That is over a year away. Pick an earlier time, or have it resumed by hand.")
    return picked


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
