"""What a reading of a run from Airflow means for the run that the bot has stored."""

from datetime import datetime, timedelta
from enum import Enum, auto
from typing import NamedTuple

from bot.kernel.model.outcomes import Evidence, RunOutcome, classify
from bot.kernel.model.runs import ACTIVE, UNSTARTED, CancelStage, Result, Run, State
from bot.kernel.model.tracking import Findings, NewEnding, RunSummary, TrackedRun, ending_mark

# An ending shows in the feed a little after its end time, so each reading goes back this far.
FEED_OVERLAP = timedelta(seconds=30)
# Airflow's clock is known only this well, so a smaller difference from the bot's is taken as none.
CLOCK_NOISE = timedelta(seconds=4)
# A short run may start and end within this time of being queued.
JUST_QUEUED_SECONDS = 5
NO_LOG = "The task left no log, so it may never have started."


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
    # Airflow never had it.
    NOT_STARTED = auto()


def last_reading(stored: TrackedRun) -> Run:
    """Of a run that is over, with Airflow's own state."""
    fields = stored.model_dump(include={"run_type", "logical_date", "started_at", "ended_at"})
    return Run(ref=stored.ref, state=State(stored.ending_mark.partition("|")[0]), **fields)


def is_news(run: Run, stored: RunSummary | TrackedRun | None, asked_at: datetime) -> bool:
    if stored is None:
        return True
    # The row changed while the question was under way, so the answer may be older than the row.
    if stored.changed_at > asked_at:
        return False
    return stored.state != run.state if run.state in ACTIVE else stored.ending_mark != ending_mark(run)


def must_wait(stored: TrackedRun | None, evidence: Evidence | None) -> bool:
    """Whether an ending cannot be told yet, as it may or may not be the bot's own cancel."""
    cancel = _cancel_of(stored)
    return cancel is CancelStage.SENDING or (cancel is CancelStage.SENT and evidence is None)


def _cancel_of(stored: TrackedRun | None) -> CancelStage:
    return stored.cancel if stored and stored.state in ACTIVE else CancelStage.NOT_ASKED


def ending_of(
    run: Run, stored: TrackedRun | None, clocks: Clocks, evidence: Evidence | None = None
) -> NewEnding:
    """For a reading that is news, of a run that is over."""
    # A finished run that someone marks anew keeps its times.
    is_remarked = (
        stored is not None and stored.ending_mark.partition("|")[2] == ending_mark(run).partition("|")[2]
    )
    is_recent = clocks.cursor and run.ended_at and run.ended_at >= clocks.cursor - FEED_OVERLAP
    return NewEnding(
        findings=_findings(run, classify(run, evidence, _cancel_of(stored), is_remarked), evidence),
        at=clocks.in_bot_time(run.ended_at) if run.ended_at and not is_remarked else clocks.now,
        seconds=run.seconds,
        is_recent=bool(stored or is_recent),
    )


def classified_late(stored: TrackedRun, evidence: Evidence) -> Findings:
    """For an ending that was stored before its tasks were read. A cancel or a mark was known without them."""
    run = last_reading(stored)
    verdict = classify(run, evidence)
    if stored.result in (Result.CANCELLED, Result.MARKED_FAILED, Result.MARKED_SUCCESS):
        verdict = verdict if verdict.result is stored.result else RunOutcome(stored.result)
    return _findings(run, verdict, evidence)


def _findings(run: Run, verdict: RunOutcome, evidence: Evidence | None) -> Findings:
    if evidence is None:
        return Findings(*verdict)
    started_at = run.started_at
    done_at = [task.ended_at for task in evidence.tasks if task.state == "success" and task.ended_at]
    is_resumed = bool(started_at and done_at and min(done_at) < started_at)
    return Findings(*verdict, evidence.tasks, is_resumed, evidence.code)


def deletion_of(stored: TrackedRun, asked_at: datetime) -> Deletion:
    """For a run that Airflow did not have when it was asked."""
    if stored.changed_at <= asked_at and stored.state is State.UNCONFIRMED:
        return Deletion.NOT_STARTED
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
