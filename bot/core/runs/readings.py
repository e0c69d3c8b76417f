"""What a reading of a run from Airflow means for the run that the bot has stored."""

from datetime import datetime, timedelta
from enum import Enum, auto
from typing import NamedTuple

from bot.core.model.runs import ACTIVE, UNSTARTED, Run, State
from bot.core.model.tracking import NewEnding, RunSummary, TrackedRun

# An ending shows in the feed a little after its end time, so each reading goes back this far.
FEED_OVERLAP = timedelta(seconds=30)
# Airflow's clock is known only this well, so a smaller difference from the bot's is taken as none.
CLOCK_NOISE = timedelta(seconds=4)
# A short run may start and end within this time of being queued.
JUST_QUEUED_SECONDS = 5


class Clocks(NamedTuple):
    now: datetime
    airflow_now: datetime
    # How far the feed has been read, in Airflow's time; None before its first reading.
    cursor: datetime | None

    def in_bot_time(self, moment: datetime) -> datetime:
        skew = self.now - self.airflow_now
        return min(self.now, moment + skew if abs(skew) > CLOCK_NOISE else moment)


class Deletion(Enum):
    IGNORE = auto()
    # People wait for this run, so they are told.
    TELL = auto()
    RECORD = auto()


def ending_mark(run: Run) -> str:
    """Tells one ending of a run from the next."""
    return "" if run.state in ACTIVE else f"{run.state}|{run.ended_at and run.ended_at.timestamp()}"


def is_news(run: Run, stored: RunSummary | TrackedRun | None, asked_at: datetime) -> bool:
    if stored is None:
        return True
    # The row changed while the question was under way, so the answer may be older than the row.
    if stored.changed_at > asked_at:
        return False
    return stored.state != run.state if run.state in ACTIVE else stored.ending_mark != ending_mark(run)


def ending_of(run: Run, stored: TrackedRun | None, clocks: Clocks) -> NewEnding:
    """For a reading that is news, of a run that is over."""
    # Airflow has no "cancelled": the bot marks the run as failed.
    was_active = stored is not None and stored.state in ACTIVE
    cancelled_by = stored.cancelled_by if stored and was_active and run.state is State.FAILED else None
    # A finished run that someone marks anew keeps its old end time.
    is_remarked = stored is not None and stored.ended_at == run.ended_at
    is_recent = clocks.cursor and run.ended_at and run.ended_at >= clocks.cursor - FEED_OVERLAP
    return NewEnding(
        state=State.CANCELLED if cancelled_by else run.state,
        at=clocks.in_bot_time(run.ended_at) if run.ended_at and not is_remarked else clocks.now,
        seconds=run.seconds,
        cancelled_by=cancelled_by,
        needs_alerts=bool(stored or is_recent),
    )


def deletion_of(stored: TrackedRun, asked_at: datetime) -> Deletion:
    """For a run that Airflow did not have when it was asked."""
    if stored.changed_at > asked_at or stored.state in (*UNSTARTED, State.NOT_STARTED):
        return Deletion.IGNORE
    return Deletion.TELL if stored.state in ACTIVE and stored.followed else Deletion.RECORD


def may_end_soon(run: TrackedRun, now: datetime) -> bool:
    progress, age = run.progress, (now - run.changed_at).total_seconds()
    if progress.waiting:
        return False
    if run.state is State.QUEUED:
        return age < JUST_QUEUED_SECONDS
    # Early, as its start was noticed a little late and some runs are faster than usual.
    is_due = progress.usual_seconds is None or age + JUST_QUEUED_SECONDS >= 0.8 * progress.usual_seconds
    return is_due or progress.number("failed") > 0
