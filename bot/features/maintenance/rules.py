"""A pause asked for in Slack, its hold on each DAG, and the decisions about both."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from functools import lru_cache
from itertools import islice, takewhile
from typing import NamedTuple

from bot.forms.model import key_of
from bot.kernel.errors import Refusal
from bot.kernel.model.dags import LOG_LAG, Dag, DagDetails, DagRef, Frozen, Pause, PauseChange
from bot.kernel.model.runs import Run
from bot.kernel.model.timetable import read_rule
from bot.kernel.times import cron

# Its subject is a maintenance.
MAINTENANCE_MESSAGE = "maintenance"


class Maintenance(Frozen):
    id: int
    airflow: str
    # The tag or pattern that chose its DAGs; empty for one DAG.
    selector: str = ""
    user_id: str
    user_name: str
    channel: str = ""
    reason: str
    until: datetime | None = None
    # Who chose `until`. The timer acts with their rights.
    timer_user_id: str
    # Set once its DAGs are to be resumed. `resumed_by` is a name, and empty when the time ran out.
    resuming_since: datetime | None = None
    resumed_by: str = ""
    resumer_id: str = ""
    # By Airflow's clock, how far its log of pauses has been read.
    log_read_at: datetime | None = None
    # The log could not be read in full, or lacked the bot's own pause.
    is_unchecked: bool = False
    # Airflow did not answer the last try to pause or resume.
    is_delayed: bool = False
    created_at: datetime
    finished_at: datetime | None = None

    @property
    def is_active(self) -> bool:
        return not (self.resuming_since or self.finished_at)

    @property
    def pause(self) -> Pause:
        return Pause(by=self.user_name, at=self.created_at, reason=self.reason, until=self.until)


class HoldState(StrEnum):
    WANTED = "wanted"
    # Stored before the request, whose answer may be lost. So is RESUMING.
    PAUSING = "pausing"
    HELD = "held"
    RESUMING = "resuming"
    RESUMED = "resumed"
    ALREADY_PAUSED = "already paused"
    NOT_PAUSED = "not paused"
    CHANGED = "changed"
    # Another maintenance holds it too, and the last of them resumes it.
    HANDED_OVER = "handed over"
    NOT_RESUMED = "not resumed"
    # The bot gave up between a request and its answer.
    UNKNOWN = "unknown"


PAUSING_STATES = (HoldState.WANTED, HoldState.PAUSING)
HOLDING_STATES = (HoldState.HELD, HoldState.RESUMING)
OPEN_STATES = PAUSING_STATES + HOLDING_STATES


class CatchUp(Frozen):
    """Of a DAG that makes a run for each time that it missed."""

    timetable: str
    first_due: datetime
    end: datetime | None = None


class Hold(Frozen):
    id: int
    airflow: str
    maintenance_pk: int
    dag_id: str
    state: HoldState = HoldState.WANTED
    # By Airflow's clock: just before the bot's request, and the log's entry for it.
    paused_at: datetime | None = None
    logged_at: datetime | None = None
    catch_up: CatchUp | None = None
    # Plain text: what was seen of a change, or why Airflow refused.
    detail: str = ""
    ended_at: datetime | None = None

    @property
    def dag(self) -> DagRef:
        return DagRef(self.airflow, self.dag_id)

    @property
    def ours_until(self) -> datetime:
        """What Airflow logs after this is not the bot's pause."""
        assert self.paused_at
        return self.logged_at or self.paused_at + LOG_LAG


MAX_DAGS = 500
MAX_REASON_LENGTH = 200
MAX_DURATION = timedelta(days=366)
AT_A_TIME, BY_HAND = "time", "hand"

UNPAUSED = "unpaused in Airflow"
NOT_LISTED = "no longer in Airflow"

MANY_RUNS = 5
# Counting stops here.
MAX_COUNTED_RUNS = 100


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
    if picked - now > MAX_DURATION:
        raise Refusal("That is over a year away. Pick an earlier time, or have it resumed by hand.")
    return picked


def unpaused_by(name: str) -> str:
    return f"unpaused by {name or 'someone'} in Slack"


def own_log_entry(changes: Sequence[PauseChange], is_recovered: bool) -> datetime | None:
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


def change_in_log(hold: Hold, changes: Iterable[PauseChange]) -> str | None:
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


def change_in_runs(hold: Hold, latest: Iterable[Run]) -> str | None:
    """The scheduler makes no run for a paused DAG, which shows even where the log does not."""
    assert hold.paused_at
    after = hold.paused_at + LOG_LAG
    has_run = any(run.run_type == "scheduled" and run.started_at and run.started_at > after for run in latest)
    return "has started a scheduled run since" if has_run else None


def catch_up_of(details: DagDetails) -> CatchUp | None:
    dag = details.dag
    if not (details.catchup and dag.next_run_at):
        return None
    return CatchUp(timetable=dag.timetable, first_due=dag.next_run_at, end=details.end_date)


@lru_cache(maxsize=1024)
def catch_up_runs(catch_up: CatchUp, at: datetime) -> int | None:
    """None for a timetable that only Airflow can count. An estimate, as the DAG's zone is not known."""
    first, last = catch_up.first_due, min(at, catch_up.end or at)
    if first > at:
        return 0
    rule = read_rule(catch_up.timetable)
    if rule is None:
        return None
    if isinstance(rule, timedelta):
        return min(MAX_COUNTED_RUNS, 1 + max(0, (last - first) // rule))
    # The first time that the expression names stands for `first`, which keeps the zone's offset out of it.
    times = cron.wall_times(rule, first.astimezone(UTC) - timedelta(seconds=1))
    stop = next(times) + (last - first)
    return 1 + sum(1 for _ in islice(takewhile(lambda time: time <= stop, times), MAX_COUNTED_RUNS - 1))


def large_catch_ups(holds: Iterable[Hold], at: datetime) -> dict[str, int | None]:
    """By DAG, the counts that are worth a warning, the largest first."""
    counts = {hold.dag_id: catch_up_runs(hold.catch_up, at) for hold in holds if hold.catch_up}
    worth = [(dag_id, count) for dag_id, count in counts.items() if count is None or count >= MANY_RUNS]
    return dict(sorted(worth, key=lambda one: -(one[1] or 0)))
