"""Decisions about runs: what has changed, how long they usually take, their names, and why they wait."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from datetime import date, datetime, timedelta
from enum import Enum, auto
from functools import lru_cache
from itertools import islice
from statistics import median
from typing import NamedTuple
from zoneinfo import ZoneInfo

from bot.kernel import text
from bot.kernel.facts import Fact, known
from bot.kernel.model.dags import Dag, ScheduleKind
from bot.kernel.model.outcomes import Evidence, RunOutcome, classify
from bot.kernel.model.runs import ACTIVE, UNSTARTED, CancelStage, Result, Run, State, Task
from bot.kernel.model.timetable import read_rule, runs_a_day
from bot.kernel.model.tracking import Findings, NewEnding, RunSummary, RunTimes, TrackedRun, ending_token
from bot.kernel.policy import Person
from bot.kernel.times import cron
from bot.kernel.times.dates import data_date, data_date_words

# Airflow lists a finished run a little after its end time, so each poll looks back this far.
POLL_OVERLAP = timedelta(seconds=30)
# Airflow's clock is known only this well, so a smaller difference from the bot's is taken as none.
CLOCK_NOISE = timedelta(seconds=4)
# A short run may start and end within this time of being queued.
JUST_QUEUED_SECONDS = 5


class Clocks(NamedTuple):
    now: datetime
    airflow_now: datetime
    # Up to when finished runs have been polled, in Airflow's time. None before the first poll.
    cursor: datetime | None

    def in_bot_time(self, moment: datetime) -> datetime:
        skew = self.now - self.airflow_now
        return min(self.now, moment + skew if abs(skew) > CLOCK_NOISE else moment)


class Deletion(Enum):
    IGNORE = auto()
    # People wait for this run, so they are told.
    NOTIFY = auto()
    RECORD = auto()
    # Airflow never had it.
    NOT_STARTED = auto()


def as_last_seen(stored: TrackedRun) -> Run:
    """A finished run as Airflow last reported it, with Airflow's state and not the bot's."""
    fields = stored.model_dump(include={"run_type", "logical_date", "started_at", "ended_at"})
    return Run(ref=stored.ref, state=State(stored.ending_token.partition("|")[0]), **fields)


def has_changed(run: Run, stored: RunSummary | TrackedRun | None, asked_at: datetime) -> bool:
    if stored is None:
        return True
    # The row changed while the question was under way, so the answer may be older than the row.
    if stored.changed_at > asked_at:
        return False
    return stored.state != run.state if run.state in ACTIVE else stored.ending_token != ending_token(run)


def must_wait(stored: TrackedRun | None, evidence: Fact[Evidence] | None) -> bool:
    """Whether it is too early to say if the bot's own cancel is what ended the run."""
    cancel = _cancel_of(stored)
    return cancel is CancelStage.SENDING or (cancel is CancelStage.SENT and evidence is None)


def _cancel_of(stored: TrackedRun | None) -> CancelStage:
    return stored.cancel if stored and stored.state in ACTIVE else CancelStage.NOT_ASKED


def ending_of(
    run: Run, stored: TrackedRun | None, clocks: Clocks, evidence: Fact[Evidence] | None = None
) -> NewEnding:
    """Call this only when Airflow reports a finished run that differs from the stored one."""
    # A finished run that someone marks anew keeps its times.
    is_remarked = (
        stored is not None and stored.ending_token.partition("|")[2] == ending_token(run).partition("|")[2]
    )
    is_recent = clocks.cursor and run.ended_at and run.ended_at >= clocks.cursor - POLL_OVERLAP
    if stored and evidence:
        evidence = _with_intended_skips(stored, evidence)
    return NewEnding(
        findings=_findings(run, classify(run, evidence, _cancel_of(stored), is_remarked), evidence),
        at=clocks.in_bot_time(run.ended_at) if run.ended_at and not is_remarked else clocks.now,
        seconds=run.seconds,
        is_recent=bool(stored or is_recent),
    )


def classified_late(stored: TrackedRun, evidence: Fact[Evidence]) -> Findings:
    """For an ending that was stored before its tasks were read. A cancel or a mark was known without them."""
    run = as_last_seen(stored)
    outcome = classify(run, _with_intended_skips(stored, evidence))
    if stored.result in (Result.CANCELLED, Result.MARKED_FAILED, Result.MARKED_SUCCESS):
        outcome = outcome if outcome.result is stored.result else RunOutcome(stored.result)
    return _findings(run, outcome, evidence)


def _with_intended_skips(stored: TrackedRun, evidence: Fact[Evidence]) -> Fact[Evidence]:
    skips = [mark for mark in stored.task_marks if mark.is_skip]
    labels = {label for mark in skips for label in (mark.label, *mark.skipped_with)}
    return evidence.map(lambda found: found.with_intended_skips(labels))


def _findings(run: Run, outcome: RunOutcome, read: Fact[Evidence] | None) -> Findings:
    if read is None:
        return Findings(*outcome)
    evidence, started_at = known(read), run.started_at
    done_at = [task.ended_at for task in evidence.tasks if task.state == "success" and task.ended_at]
    is_resumed = bool(started_at and done_at and min(done_at) < started_at)
    return Findings(*outcome, evidence.tasks, is_resumed, evidence.code)


def deletion_of(stored: TrackedRun, asked_at: datetime) -> Deletion:
    """What to do about a stored run that Airflow did not have at `asked_at`."""
    if stored.changed_at <= asked_at and stored.state is State.UNCONFIRMED:
        return Deletion.NOT_STARTED
    if stored.changed_at > asked_at or stored.state in (*UNSTARTED, State.NOT_STARTED):
        return Deletion.IGNORE
    return Deletion.NOTIFY if stored.state in ACTIVE and stored.followed else Deletion.RECORD


def may_end_soon(run: TrackedRun, now: datetime) -> bool:
    progress, age = run.progress, (now - run.changed_at).total_seconds()
    if progress.waiting:
        return False
    if run.state is State.QUEUED:
        return age < JUST_QUEUED_SECONDS
    # Early, as its start was noticed a little late and some runs are faster than usual.
    is_due = progress.usual_seconds is None or age + JUST_QUEUED_SECONDS >= 0.8 * progress.usual_seconds
    return is_due or progress.number("failed") > 0


# The scheduler needs a moment even when all is well.
GRACE = timedelta(minutes=5)


class Rate(NamedTuple):
    succeeded: int
    ended: int


def usual_seconds(runs: Iterable[TrackedRun]) -> float | None:
    """The median time of the runs that were never retried, as a retry restarts a run's clock."""
    whole = (
        run for run in runs if run.result is Result.SUCCEEDED and run.endings <= 1 and not run.is_resumed
    )
    took = [run.seconds for run in whole if run.seconds is not None]
    return median(took) if took else None


def success_rate(runs: Iterable[TrackedRun]) -> Rate | None:
    """A run that was cancelled or rejected, did nothing or is in doubt counts neither way."""
    neither = (None, Result.CANCELLED, Result.REJECTED, Result.NOTHING_RAN, Result.UNKNOWN)
    results = [run.result for run in runs if run.result not in neither]
    return Rate(results.count(Result.SUCCEEDED), len(results)) if results else None


class Late(NamedTuple):
    """Why a DAG is late."""

    # When its run was due to start, or when its deadline passed.
    since: datetime
    is_deadline: bool = False
    # For a deadline that is a limit on the time between successes.
    max_gap: timedelta | None = None


def awaited_starts(dag: Dag, times: RunTimes) -> list[datetime]:
    """When the scheduled runs that have not started were, or will be, due."""
    # Airflow keeps naming the time of a run that also waits for assets, but that run is not due without them.
    named = None if dag.kind is ScheduleKind.ASSET_AND_TIME else dag.next_run_at
    return [due for due in (named, times.queued) if due and not (times.started and times.started >= due)]


def lateness(dag: Dag, times: RunTimes, missed_deadline: Late | None, now: datetime) -> Late | None:
    """The one meaning of "late": the DAG has missed a deadline, or has not started a run that is due.

    A run that takes long, waits for another DAG or has failed makes its DAG late only through a deadline.
    A paused DAG is not expected to start.
    """
    due = min(awaited_starts(dag, times), default=None)
    return missed_deadline or (Late(due) if due and now - due >= GRACE and not dag.is_paused else None)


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


_LONGEST_NAME = 80
# Letters that Unicode does not take apart into a plain letter and an accent.
_SPELLINGS = str.maketrans(
    {"ß": "ss", "æ": "ae", "Æ": "Ae", "œ": "oe", "Œ": "Oe", "þ": "th", "Þ": "Th", "'": "", "’": ""}
    | dict(zip("øØłŁđĐðÐı", "oOlLdDdDi", strict=True))
)
_RUN_ID = re.compile(r"manual__(.+)_\d{4}-\d\d-\d\dT[\d:.]+[+-]\d{4,6}(?:__for_.+)?")


def instantiator(person: Person) -> str:
    """Their user name made legal, or their ID when nothing is left that names them."""
    letters = unicodedata.normalize("NFKD", person.name.translate(_SPELLINGS))
    bare = "".join(letter for letter in letters if not unicodedata.combining(letter))
    # Airflow 3.4 refuses two dots in a row.
    name = re.sub(r"\.+", ".", re.sub(r"[^A-Za-z0-9_.-]+", "-", bare))[:_LONGEST_NAME].strip("._-")
    return name if re.search("[A-Za-z]", name) or (name and name == person.name) else person.id


def new_run_id(person: Person, moment: datetime) -> str:
    return f"manual__{instantiator(person)}_{moment.astimezone(ZoneInfo(person.zone)):%Y-%m-%dT%H:%M:%S.%f%z}"


def instantiator_in(run_id: str) -> str:
    """Empty for a run that the bot did not name."""
    return match[1] if (match := _RUN_ID.fullmatch(run_id)) else ""


def has_day(run: TrackedRun) -> bool:
    """False for a run that was started for now, whose date nobody chose."""
    if run.logical_date is None:
        return False
    is_for_another_day = data_date(run.logical_date) != data_date(run.started_at or run.created_at)
    return run.dated or run.run_type in ("scheduled", "backfill") or is_for_another_day


def run_day(run: TrackedRun, dag: Dag | None, today: date) -> str:
    """The day that a run is for, in the words of every message. Empty for a run that was started for now."""
    if run.logical_date is None or not has_day(run):
        return ""
    # A timetable that the bot cannot read may run several times a day.
    with_time = (
        dag is not None and dag.kind.has_dates and (not dag.timetable or runs_a_day(dag.timetable) > 1)
    )
    return data_date_words(run.logical_date, today, with_time, local_day(dag, run.logical_date))


def utc_note(dag: Dag | None, logical_date: datetime | None, today: date) -> str:
    """For a message about many days, with one run as the example. Empty where the two dates are the same."""
    if logical_date is None or (local := local_day(dag, logical_date)) is None:
        return ""
    return f"These dates are in UTC, as in {data_date_words(logical_date, today, local_day=local)}."


def local_day(dag: Dag | None, logical_date: datetime) -> date | None:
    """A scheduled run's date in its DAG's time zone, if that is certain and differs from its UTC date."""
    rule = read_rule(dag.timetable) if dag else None
    if dag is None or not isinstance(rule, str) or not (tick := dag.next_run_at or dag.next_logical_date):
        return None
    return _local_day(rule, tick, logical_date)


@lru_cache(maxsize=4096)
def _local_day(expression: str, tick: datetime, logical_date: datetime) -> date | None:
    """Airflow does not give a DAG's zone, so all zones in which it fires at both moments must agree."""
    days = set()
    for zone in map(cron.load_zone, cron.every_zone()):
        if cron.fires_at(expression, tick, zone) and cron.fires_at(expression, logical_date, zone):
            days.add(logical_date.astimezone(zone).date())
            if data_date(logical_date) in days:
                return None
    return days.pop() if len(days) == 1 else None


PAUSED = "The DAG is paused, so this run waits until someone unpauses it."


class Surroundings(NamedTuple):
    now: datetime
    dag: Dag
    running_runs: int
    scheduler_is_alive: bool
    full_pools: Collection[str]
    retry_at: datetime | None


class Reason(NamedTuple):
    text: str = ""
    # The moment that ends the sentence.
    until: datetime | None = None


def is_busy(tasks: Sequence[Task]) -> bool:
    return any(task.state == "running" for task in tasks)


def why_waiting(run: TrackedRun, tasks: Sequence[Task], around: Surroundings) -> Reason:
    """The reason that would still hold if the others went away."""
    dag = around.dag
    if is_busy(tasks):
        return Reason()
    if dag.holds_runs:
        return Reason(PAUSED)
    if not around.scheduler_is_alive:
        return Reason("Airflow's scheduler is down, so no task can start. Tell whoever runs Airflow.")
    if run.logical_date and run.logical_date > around.now:
        return Reason("Its logical date is in the future, so it starts", run.logical_date)
    if (
        run.state is State.QUEUED
        and dag.max_active_runs is not None
        and around.running_runs >= dag.max_active_runs
    ):
        at_once = text.count(dag.max_active_runs, "run")
        return Reason(f"The DAG allows {at_once} at a time (max_active_runs), so this one waits its turn.")
    for task in tasks:
        if task.state == "scheduled" and task.pool in around.full_pools:
            return Reason(f"The pool “{task.pool}” is full, so {task.label} waits for a slot.")
    for task in tasks:
        if task.state == "up_for_retry":
            failed = f"{task.label} failed on try {task.try_number}"
            return (
                Reason(f"{failed}; its retry is due", around.retry_at)
                if around.retry_at
                else Reason(f"{failed} and will be retried.")
            )
        if task.state == "awaiting_input":
            return Reason(f"{task.label} is waiting for a person's answer.")
    return Reason()
