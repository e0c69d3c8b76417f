"""Ranges of days that are being run, and each of their runs."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import JSON, Boolean, Column, Connection, Float, Index, Integer, exists, select

from bot.features.days.rules import DayStatus
from bot.features.days.rules.ranges import (
    CHANGE_OF,
    UNDER_WAY,
    UNSTARTED,
    Change,
    NewRun,
    Phase,
    Range,
    RangeRun,
    Step,
)
from bot.kernel import clock
from bot.kernel.database import audit, runs, staleness, tables
from bot.kernel.database.records import Condition, Records, Retention
from bot.kernel.database.staleness import Redraw, messages
from bot.kernel.database.tables import SafeText, UtcDateTime, new_table, required
from bot.kernel.jobs import store as jobs
from bot.kernel.model.dags import DagRef
from bot.kernel.model.runs import ACTIVE, ENDED, Result, RunRef, State
from bot.kernel.model.timetable import Choice, attempt_token
from bot.kernel.model.tracking import Ending, TrackedRun
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox.model import Outgoing
from bot.kernel.policy import Person
from bot.kernel.times.dates import Span
from bot.runs import store as endings
from bot.runs.rules import as_last_seen

# Its subject is a range of days.
RANGE_MESSAGE = "range"

RANGES = new_table(
    "ranges",
    required("dag_id", SafeText),
    required("span", JSON),
    required("choice", JSON),
    Column("request_pk", Integer),
    Column("user_id", SafeText),
    Column("backfill_id", Integer),
    required("conf", JSON, {}),
    required("sealed", SafeText, ""),
    required("secret_names", JSON, []),
    required("wants_run_id", Boolean, False),
    required("run_id_stem", SafeText, ""),
    required("note", SafeText, ""),
    required("depends_on_past", Boolean, False),
    Column("usual_seconds", Float),
    required("is_paused", Boolean, False),
    required("is_dag_paused", Boolean, False),
    required("is_cancelled", Boolean, False),
    Column("cancelled_by", SafeText),
    required("cancelled_by_name", SafeText, ""),
    required("problem", SafeText, ""),
    required("round", Integer, 0),
    Column("round_user_id", SafeText),
    Column("checked_at", UtcDateTime),
    Column("yields_since", UtcDateTime),
    Column("previewed_at", UtcDateTime),
    Column("code", SafeText),
    required("created_at", UtcDateTime),
    Column("finished_at", UtcDateTime, index=True),
)

RANGE_RUNS = new_table(
    "range_runs",
    required("range_pk", Integer),
    required("logical_date", UtcDateTime),
    required("slot", JSON),
    required("step", SafeText),
    required("phase", SafeText),
    required("run_id", SafeText),
    required("is_new", Boolean),
    Column("state_before", SafeText),
    Column("token_before", UtcDateTime),
    Column("token_after", UtcDateTime),
    required("changes", JSON, []),
    required("status", SafeText, "waiting"),
    Column("seconds", Float),
    required("failed_task", SafeText, ""),
    required("reason", SafeText, ""),
    required("cause", SafeText, ""),
    Index("ix_range_runs_run", "range_pk", "run_id"),
)

rows = Records(RANGES, Range)
run_rows = Records(RANGE_RUNS, RangeRun)
c, rc = RANGES.c, RANGE_RUNS.c
JOB = "range"
_IS_OPEN = c.finished_at.is_(None)
_IS_TAKEN = rc.phase.in_((Phase.STARTING, Phase.STARTED))
_UNEXPLAINED = {"seconds": None, "failed_task": "", "reason": "", "cause": ""}


def range_changed(db: Connection, pk: int, redraw: Redraw) -> None:
    staleness.mark(db, (messages.subject_pk == pk) & (messages.kind == RANGE_MESSAGE), redraw)


def run_changed(db: Connection, run_pk: int, _redraw: Redraw) -> None:
    """The card of a finished range says which of its runs have changed since."""
    same_dag = (c.airflow == runs.c.airflow) & (c.dag_id == runs.c.dag_id)
    has_run = (rc.range_pk == c.id) & (rc.run_id == runs.c.run_id)
    for pk in db.scalars(select(c.id).where(runs.c.id == run_pk, same_dag, ~_IS_OPEN, has_run)).all():
        range_changed(db, pk, Redraw.LEISURELY)


def add(db: Connection, dag: DagRef, span: Span, choice: Choice, **facts: Any) -> Range:
    added = rows.add(db, **dag._asdict(), span=span, choice=choice, created_at=clock.now(), **facts)
    jobs.add(db, JOB, dag.airflow, added.id)
    return added


def add_runs(db: Connection, range_: Range, new: Sequence[NewRun], phase: Phase = Phase.PLANNED) -> None:
    """They start in this order."""
    shared = {"airflow": range_.airflow, "range_pk": range_.id, "phase": phase}
    values = [run._asdict() | shared | {"logical_date": run.slot.logical_date} for run in new]
    db.execute(RANGE_RUNS.insert(), values)


def of_request(db: Connection, request_pk: int) -> Range | None:
    return rows.first(db, c.request_pk == request_pk)


def runs_of(db: Connection, range_pk: int) -> list[RangeRun]:
    return run_rows.where(db, rc.range_pk == range_pk)


def _of(dag: DagRef) -> Condition:
    return (c.airflow == dag.airflow) & (c.dag_id == dag.dag_id)


def under_way(db: Connection, airflows: Collection[str]) -> list[Range]:
    return rows.where(db, _IS_OPEN, c.airflow.in_(airflows))


def started_by(db: Connection, airflows: Collection[str], user_id: str) -> list[Range]:
    return rows.where(db, c.user_id == user_id, c.airflow.in_(airflows))


def under_way_for(db: Connection, dag: DagRef) -> list[Range]:
    return rows.where(db, _IS_OPEN, _of(dag))


def dates_taken(db: Connection, dag: DagRef) -> set[datetime]:
    """The logical dates that some range has yet to start."""
    pending = rc.phase.in_(UNSTARTED)
    return set(db.scalars(select(rc.logical_date).where(rc.range_pk == c.id, _IS_OPEN, _of(dag), pending)))


def made_by(db: Connection, dag: DagRef, user_id: str) -> set[str]:
    """The IDs of the runs that this person has started, alone or in a range."""
    in_ranges = select(rc.run_id).where(rc.range_pk == c.id, _of(dag), c.user_id == user_id, rc.is_new)
    alone = select(runs.c.run_id).where(
        runs.c.airflow == dag.airflow, runs.c.dag_id == dag.dag_id, runs.c.owner_id == user_id
    )
    return {*db.scalars(in_ranges.where(rc.phase == Phase.STARTED)), *db.scalars(alone)}


def results(
    db: Connection, dag: DagRef, start: datetime, stop: datetime
) -> dict[tuple[str, str, datetime | None], Result | None]:
    """What the bot has found out about these days' runs, by run ID, Airflow's state and `attempt_token`."""
    r = runs.c
    dated = (r.airflow == dag.airflow, r.dag_id == dag.dag_id, r.logical_date >= start, r.logical_date < stop)
    # A success is also "unknown" until its tasks are read, which says nothing against Airflow's word.
    is_news = (r.result != Result.SUCCEEDED) & ((r.result != Result.UNKNOWN) | r.is_classified)
    found = runs.rows.where(db, *dated, r.state.in_(ENDED), is_news)
    return {(run.run_id, as_last_seen(run).state, attempt_token(run)): run.result for run in found}


def holding(db: Connection, run: TrackedRun) -> Range | None:
    """The range that had this run when it last changed. By its date, as a backfill chooses the IDs."""
    has_it = exists().where(
        rc.range_pk == c.id,
        rc.logical_date == run.logical_date,
        _IS_TAKEN,
    )
    return rows.first(
        db, _of(run.dag), _IS_OPEN | (c.finished_at >= run.changed_at), has_it, order=c.id.desc()
    )


def held_among(db: Connection, dag: DagRef, of_dag: Sequence[TrackedRun]) -> set[int]:
    """The row IDs of those runs that have a range `holding` them, in one query."""
    dated = {run.logical_date: run for run in of_dag if run.logical_date}
    found = db.execute(
        select(rc.logical_date, c.finished_at).where(
            _of(dag),
            rc.range_pk == c.id,
            rc.logical_date.in_(dated),
            _IS_TAKEN,
        )
    )
    return {dated[date].id for date, end in found if end is None or end >= dated[date].changed_at}


def _is_in_a_range() -> Condition:
    """Of a row of the runs' table: a range that is under way stands for it."""
    same_dag = (c.airflow == runs.c.airflow) & (c.dag_id == runs.c.dag_id)
    return exists().where(_IS_OPEN, same_dag, rc.range_pk == c.id, rc.run_id == runs.c.run_id, _IS_TAKEN)


def active_run_count(db: Connection, dag: DagRef) -> int:
    r = runs.c
    return runs.rows.count(db, r.dag_id == dag.dag_id, r.airflow == dag.airflow, r.state.in_(ACTIVE))


def unfinished_run_pks(db: Connection) -> set[int]:
    return set(db.scalars(select(runs.c.id).where(runs.c.state.in_(ACTIVE), _is_in_a_range())))


def loose_backfill_runs(db: Connection, dag: DagRef) -> list[TrackedRun]:
    """Unfinished runs of a backfill's type that belong to no range and have no card."""
    loose = (runs.c.run_type == "backfill", ~runs.c.followed, ~_is_in_a_range())
    of_dag = (runs.c.airflow == dag.airflow, runs.c.dag_id == dag.dag_id)
    return runs.rows.where(db, runs.c.state.in_(ACTIVE), *of_dag, *loose)


def tracked_runs(db: Connection, range_: Range) -> dict[str, tuple[TrackedRun, Ending | None]]:
    """By run ID, each started run with its ending once that is read. Left out: successes, and the queue."""
    started = select(rc.run_id).where(rc.range_pk == range_.id, rc.phase == Phase.STARTED)
    is_settled = (rc.status == DayStatus.SUCCEEDED) & (runs.c.state == State.SUCCESS)
    is_queued = (rc.status == DayStatus.WAITING) & (runs.c.state == State.QUEUED)
    is_open = exists(started.where(rc.run_id == runs.c.run_id, ~is_settled, ~is_queued))
    named = (runs.c.airflow == range_.airflow, runs.c.dag_id == range_.dag_id, runs.c.run_id.in_(started))
    found = runs.rows.where(db, *named, is_open)
    last = endings.latest_of(db, [run for run in found if run.state in ENDED])
    ending_pks = [ending.id for ending in last.values()]
    diagnoses = {job.pk: job for job in jobs.pending(db, endings.DIAGNOSIS_JOBS, range_.airflow, ending_pks)}

    def is_read(run: TrackedRun) -> bool:
        if run.state is State.CANCELLED or (run.is_classified and run.result is Result.SUCCEEDED):
            return True
        if (ending := last.get(run.id)) is None:
            return False
        if (job := diagnoses.get(ending.id)) is None:
            return ending.is_diagnosed
        # A diagnosis that is due again after it has judged the run only waits for a late log.
        return run.is_classified and (ending.is_diagnosed or job.failing_since is not None)

    return {run.run_id: (run, last.get(run.id) if is_read(run) else None) for run in found}


def _update_runs(db: Connection, which: Sequence[RangeRun], **values: Any) -> None:
    if which:
        db.execute(RANGE_RUNS.update().where(rc.id.in_([run.id for run in which])).values(values))
        staleness.row_changed(db, RANGES, which[0].range_pk, Redraw.LEISURELY)


def set_phase(db: Connection, run: RangeRun, phase: Phase) -> None:
    _update_runs(db, [run], phase=phase)


def add_change(db: Connection, run: RangeRun, change: Change) -> None:
    _update_runs(db, [run], changes=list(dict.fromkeys((*run.changes, change))))


def set_started(db: Connection, run: RangeRun, run_id: str, is_new: bool) -> None:
    """Only once the store has read the run since, so that its old ending is not taken for a new one."""
    _update_runs(db, [run], phase=Phase.STARTED, run_id=run_id, is_new=is_new)
    if change := CHANGE_OF.get(run.step):
        add_change(db, run, change)


def user_name(db: Connection, range_: Range) -> str:
    """Empty for a backfill that was started in Airflow."""
    requests = tables.requests.c
    request_pk = select(c.request_pk).where(c.id == range_.id).scalar_subquery()
    return db.scalar(select(requests.user_name).where(requests.id == request_pk)) or ""


def credit(db: Connection, range_: Range, run_id: str) -> None:
    """Airflow names the bot's account as who triggered a run that the bot made for the range's person."""
    name, run = user_name(db, range_), runs.find(db, RunRef(range_.airflow, range_.dag_id, run_id))
    if name and run:
        runs.rows.update(db, run.id, Redraw.ROUTINE, triggered_by=name)


def drop(db: Connection, which: Sequence[RangeRun], cause: str = "") -> None:
    _update_runs(db, which, phase=Phase.DROPPED, status=DayStatus.NOT_STARTED, cause=cause)


def leave_alone(db: Connection, run: RangeRun, reason: str) -> None:
    explained = _UNEXPLAINED | {"reason": reason}
    _update_runs(db, [run], phase=Phase.DROPPED, status=DayStatus.LEFT_ALONE, **explained)


def set_status(db: Connection, run: RangeRun) -> None:
    """Does nothing if a retry of the run has been planned since it was read."""
    if run_rows.one(db, run.id).phase is Phase.STARTED:
        names = {"status", "token_before", "token_after", *_UNEXPLAINED}
        _update_runs(db, [run], **run.model_dump(include=names))


def set_span(db: Connection, pk: int, span: Span) -> None:
    rows.update(db, pk, Redraw.LEISURELY, span=span)


def set_yielding(db: Connection, pk: int, since: datetime | None) -> None:
    rows.update(db, pk, Redraw.LEISURELY, yields_since=since)


def set_checked(db: Connection, range_: Range) -> None:
    """Unless it has been cancelled since it was read, which must not wait for the next check."""
    as_read = (c.id == range_.id) & (c.is_cancelled == range_.is_cancelled)
    db.execute(RANGES.update().where(as_read).values(checked_at=clock.now()))


def forget_secrets(db: Connection, pk: int) -> None:
    rows.update(db, pk, Redraw.LEISURELY, sealed="")


def set_problem(db: Connection, pk: int, problem: str) -> None:
    rows.update(db, pk, Redraw.ROUTINE_SOON, problem=problem)


def set_paused(db: Connection, pk: int, is_paused: bool) -> None:
    rows.update(db, pk, Redraw.NOW, is_paused=is_paused)


def set_dag_paused(db: Connection, pk: int, is_paused: bool) -> None:
    rows.update(db, pk, Redraw.ROUTINE, is_dag_paused=is_paused)


def set_cancelled(db: Connection, pk: int, by: Person | None) -> None:
    who = {"cancelled_by": by.id, "cancelled_by_name": by.name} if by else {}
    rows.update(db, pk, Redraw.NOW, is_cancelled=True, checked_at=None, **who)
    jobs.add(db, JOB, rows.one(db, pk).airflow, pk)


def retry(db: Connection, range_: Range, which: Sequence[RangeRun], user_id: str) -> None:
    planned = {"step": Step.RETRY, "phase": Phase.PLANNED, "status": DayStatus.WAITING, "token_after": None}
    for run in which:
        state = State.FAILED if run.status is DayStatus.FAILED else State.SUCCESS
        _update_runs(db, [run], state_before=state, token_before=run.token_before, **planned, **_UNEXPLAINED)
    rows.update(db, range_.id, Redraw.NOW, round_user_id=user_id, finished_at=None, round=range_.round + 1)
    jobs.add(db, JOB, range_.airflow, range_.id)


def finish(db: Connection, pk: int, problem: str = "") -> None:
    rows.update(db, pk, Redraw.NOW, finished_at=clock.now(), sealed="", problem=problem, is_paused=False)


def record_end(db: Connection, range_: Range, result: str, summary: str) -> None:
    """In the audit trail, under the name of whoever started it from Slack, or else cancelled it there."""
    requests = tables.requests.c
    request_pk = select(c.request_pk).where(c.id == range_.id).scalar_subquery()
    channel = db.scalar(select(requests.channel).where(requests.id == request_pk))
    if range_.user_id:
        person = Person(range_.user_id, user_name(db, range_))
    elif range_.cancelled_by:
        person = Person(range_.cancelled_by, range_.cancelled_by_name)
    else:
        return
    audit.record(db, person, channel, "range", result, range_.dag, detail=summary)
    db.execute(RANGE_RUNS.update().where(rc.range_pk == range_.id).values(changes=[]))


def has_runs_under_way(db: Connection, airflow: str) -> bool:
    """Of a range that someone waits for in Slack."""
    awaited = (
        c.user_id.is_not(None) | c.cancelled_by.is_not(None),
        rc.range_pk == c.id,
        rc.phase == Phase.STARTED,
        rc.status.in_(UNDER_WAY),
    )
    return db.scalar(select(c.id).where(_IS_OPEN, c.airflow == airflow, *awaited).limit(1)) is not None


def outage_changed(db: Connection, _pk: int, redraw: Redraw) -> None:
    """The cards of unfinished ranges say when Airflow does not answer."""
    under_way = select(RANGES.c.id).where(RANGES.c.finished_at.is_(None))
    staleness.mark(db, messages.subject_pk.in_(under_way) & (messages.kind == RANGE_MESSAGE), redraw)


RETENTION = (
    Retention(
        RANGES,
        lambda _now, old: RANGES.c.finished_at < old,
        keeps={
            tables.messages: exists().where(
                RANGES.c.id == messages.subject_pk, messages.kind == RANGE_MESSAGE
            )
        },
    ),
    Retention(RANGE_RUNS, lambda _now, _old: ~exists().where(RANGES.c.id == RANGE_RUNS.c.range_pk)),
)


def card_of(db: Connection, range_pk: int) -> Outgoing | None:
    return outbox.rows.first(db, outbox.c.subject_pk == range_pk, outbox.c.kind == RANGE_MESSAGE)


def card_of_run(db: Connection, run: TrackedRun) -> Outgoing | None:
    range_ = holding(db, run)
    return card_of(db, range_.id) if range_ else None
