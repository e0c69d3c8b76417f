"""Runs that the bot started or has seen."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Column, Connection, case, exists, func, select

from bot.kernel import clock
from bot.kernel.actions.model import Outcome
from bot.kernel.database import tables
from bot.kernel.database.records import Condition, Records
from bot.kernel.database.staleness import Redraw
from bot.kernel.model.dags import DagRef
from bot.kernel.model.runs import ACTIVE, UNSTARTED, CancelStage, Link, Result, Run, RunRef, State
from bot.kernel.model.tracking import (
    Findings,
    Progress,
    RunSummary,
    RunTimes,
    TaskMark,
    TrackedRun,
    ending_token,
)
from bot.kernel.policy import Person

rows = Records(tables.runs, TrackedRun)
c = tables.runs.c
_CHUNK = 500
_IS_SCHEDULED = c.run_type == "scheduled"
# Each run's row ID, Airflow, DAG ID and end, which is None while it is under way.
Listed = Sequence[Any]


def add_requested(
    db: Connection,
    ref: RunRef,
    state: State,
    owner: Person,
    logical_date: datetime | None,
    masked_conf: dict[str, Any],
    secret_names: Collection[str],
) -> TrackedRun:
    """A run that Airflow has not heard of yet."""
    return rows.add(
        db,
        **ref._asdict(),
        state=state,
        logical_date=logical_date,
        dated=logical_date is not None,
        owner_id=owner.id,
        triggered_by=owner.name or owner.id,
        followed=True,
        conf=masked_conf,
        secret_names=sorted(secret_names),
        changed_at=clock.now(),
        created_at=clock.now(),
    )


def _read_from(run: Run) -> dict[str, Any]:
    fields = {"run_type", "logical_date", "due_at", "started_at", "ended_at", "state"}
    return run.model_dump(include=fields) | {"ending_token": ending_token(run), "changed_at": clock.now()}


def add_seen(db: Connection, run: Run) -> TrackedRun:
    """A run that was started outside the bot."""
    values = _read_from(run) | run.ref._asdict()
    return rows.add(db, triggered_by=run.triggered_by, created_at=clock.now(), **values)


def set_active(db: Connection, stored: TrackedRun, run: Run) -> None:
    values = _read_from(run) | {"progress": Progress(usual_seconds=stored.progress.usual_seconds)}
    if stored.state in ACTIVE:
        # It has only left the queue, and its first progress follows at once.
        rows.update(db, stored.id, Redraw.ROUTINE_SOON, **values)
    else:
        values |= {
            "result": None,
            "is_classified": False,
            "problem": "",
            **_cancel_values(CancelStage.NOT_ASKED),
        }
        rows.update(db, stored.id, Redraw.NOW, **values)


def set_ended(db: Connection, pk: int, run: Run) -> None:
    rows.update(db, pk, Redraw.SOON, **_read_from(run))


def set_deleted(db: Connection, pk: int) -> None:
    rows.update(db, pk, Redraw.NOW, state=State.DELETED, result=Result.DELETED, changed_at=clock.now())


def set_result(db: Connection, pk: int, findings: Findings, redraw: Redraw) -> None:
    rows.update(
        db,
        pk,
        redraw,
        state=findings.result.state,
        result=findings.result,
        is_classified=findings.tasks is not None,
        is_resumed=findings.is_resumed,
        has_repeated_task=any(task.try_number > 1 for task in findings.tasks or ()),
        rejected_by=findings.rejected_by,
        progress=Progress.of(findings.tasks or ()),
    )


def set_unconfirmed(db: Connection, pk: int) -> None:
    rows.update(db, pk, Redraw.NOW, state=State.UNCONFIRMED, problem="", changed_at=clock.now())


def set_approved(db: Connection, pk: int, approver_id: str) -> None:
    rows.update(db, pk, Redraw.SOON, state=State.REQUESTED, approver_id=approver_id)


def set_problem(db: Connection, pk: int, problem: str) -> None:
    rows.update(db, pk, Redraw.ROUTINE, problem=problem)


def _cancel_values(cancel: CancelStage, by: Person | None = None) -> dict[str, Any]:
    return {"cancel": cancel, "cancelled_by": by and by.id, "cancelled_by_name": by.name if by else ""}


def set_cancel(db: Connection, pk: int, cancel: CancelStage, by: Person | None = None) -> None:
    """Does nothing once the run has ended."""
    if rows.one(db, pk).state in ACTIVE:
        rows.update(db, pk, Redraw.SOON, **_cancel_values(cancel, by))


def set_published(db: Connection, pk: int, published: Sequence[Link]) -> None:
    rows.update(db, pk, Redraw.NOW, published=published)


def set_followed(db: Connection, pk: int) -> None:
    rows.update(db, pk, Redraw.ROUTINE_SOON, followed=True)


def add_task_mark(db: Connection, pk: int, mark: TaskMark) -> None:
    run = rows.one(db, pk)
    others = [one for one in run.task_marks if one.request_pk != mark.request_pk]
    rows.update(db, pk, task_marks=[*others, mark.model_copy(update={"ending": run.endings + 1})])


def remove_task_mark(db: Connection, pk: int, request_pk: int) -> None:
    rows.update(
        db, pk, task_marks=[one for one in rows.one(db, pk).task_marks if one.request_pk != request_pk]
    )


def set_links(db: Connection, pk: int, links: Sequence[Link]) -> None:
    rows.update(db, pk, Redraw.ROUTINE_SOON, links=links)


def set_arguments(
    db: Connection, pk: int, masked_conf: dict[str, Any], secret_names: Collection[str], links: Sequence[Link]
) -> None:
    rows.update(db, pk, Redraw.ROUTINE_SOON, conf=masked_conf, secret_names=sorted(secret_names), links=links)


def set_progress(db: Connection, run: TrackedRun, progress: Progress, published: Sequence[Link]) -> None:
    """Does nothing if the run's state has changed since it was read."""
    if rows.one(db, run.id).changed_at == run.changed_at:
        rows.update(db, run.id, Redraw.ROUTINE, progress=progress, published=published)


def _of(dag: DagRef) -> Condition:
    return (c.airflow == dag.airflow) & (c.dag_id == dag.dag_id)


def _summaries(db: Connection, *conditions: Condition) -> list[RunSummary]:
    query = select(*(c[name] for name in RunSummary._fields)).where(*conditions)
    return [RunSummary(*row) for row in db.execute(query)]


def find(db: Connection, ref: RunRef) -> TrackedRun | None:
    return rows.first(db, _of(ref.dag), c.run_id == ref.run_id)


def by_ids(db: Connection, pks: Sequence[int]) -> list[TrackedRun]:
    found = {run.id: run for run in rows.where(db, c.id.in_(pks))}
    return [found[pk] for pk in pks if pk in found]


def summaries(db: Connection, airflow: str, refs: Sequence[RunRef]) -> dict[RunRef, RunSummary]:
    """May hold other runs too."""
    found: dict[RunRef, RunSummary] = {}
    for start in range(0, len(refs), _CHUNK):
        _, dag_ids, run_ids = zip(*refs[start : start + _CHUNK], strict=True)
        named = (c.airflow == airflow, c.dag_id.in_(set(dag_ids)), c.run_id.in_(set(run_ids)))
        found |= {summary.ref: summary for summary in _summaries(db, *named)}
    return found


def active(db: Connection, airflow: str) -> list[RunSummary]:
    return _summaries(db, c.state.in_(ACTIVE), c.airflow == airflow)


def _listed(db: Connection, airflows: Collection[str], which: Condition, *order: Any) -> Listed:
    is_over = c.state.not_in(ACTIVE + UNSTARTED)
    ended_at = case((is_over, func.coalesce(c.ended_at, c.changed_at))).label("ended_at")
    query = select(c.id, c.airflow, c.dag_id, ended_at).where(which, c.airflow.in_(airflows))
    return db.execute(query.order_by(*order, c.id.desc())).all()


def under_way(db: Connection, airflows: Collection[str]) -> Listed:
    """Running before queued, followed ones first, then the newest."""
    return _listed(db, airflows, c.state.in_(ACTIVE), c.state.desc(), c.followed.desc())


def failed_since(db: Connection, airflows: Collection[str], moment: datetime) -> Listed:
    return _listed(db, airflows, (c.state == State.FAILED) & (c.ended_at >= moment), c.ended_at.desc())


def recent_failures(db: Connection, airflow: str, since: datetime) -> list[RunSummary]:
    return _summaries(db, c.state == State.FAILED, c.ended_at >= since, c.airflow == airflow)


def with_run_id(db: Connection, airflows: Collection[str], run_id: str) -> Listed:
    return _listed(db, airflows, c.run_id == run_id, c.dag_id)


def started_by(db: Connection, airflows: Collection[str], user_id: str, retries: Collection[str]) -> Listed:
    """The runs that this person triggered, or ran again with one of the actions named in `retries`."""
    request = tables.requests.c
    theirs = (request.user_id == user_id, request.action.in_(retries), request.outcome == Outcome.DONE)
    pks = select(c.id).where(c.owner_id == user_id).union(select(request.run_pk).where(*theirs))
    return _listed(db, airflows, c.id.in_(pks))


def recent_dags(db: Connection, user_id: str, limit: int, by_use: bool = False) -> list[DagRef]:
    """The DAGs that this person triggered: the latest first, or the most used."""
    order = [func.count().desc()] if by_use else []
    query = select(c.airflow, c.dag_id).where(c.owner_id == user_id).group_by(c.airflow, c.dag_id)
    return [DagRef(*row) for row in db.execute(query.order_by(*order, func.max(c.id).desc()).limit(limit))]


def latest(db: Connection, dag: DagRef, limit: int) -> list[TrackedRun]:
    newest = tables.run_start.desc()
    return rows.where(
        db, _of(dag), c.state.not_in((State.DELETED, State.NOT_STARTED)), order=newest, limit=limit
    )


def unfinished(db: Connection, dag: DagRef) -> list[TrackedRun]:
    return rows.where(db, _of(dag), c.state.in_(ACTIVE + UNSTARTED))


def in_state(db: Connection, airflow: str, state: State) -> list[TrackedRun]:
    return rows.where(db, c.airflow == airflow, c.state == state)


def queued_dues(db: Connection, airflow: str) -> dict[str, datetime | None]:
    """By DAG, when the first of its scheduled runs that still wait to start was due."""
    queued = rows.where(db, c.airflow == airflow, c.state == State.QUEUED, c.run_type == "scheduled")
    return {run.dag_id: run.due_at for run in reversed(queued)}


def count_active(db: Connection, airflow: str) -> int:
    return rows.count(db, c.state.in_(ACTIVE), c.airflow == airflow)


def count_running(db: Connection, dag: DagRef) -> int:
    return rows.count(db, _of(dag), c.state == State.RUNNING)


def any_running(db: Connection, airflow: str, followed_only: bool) -> bool:
    running = (c.state == State.RUNNING, c.airflow == airflow, *([c.followed] if followed_only else []))
    return db.scalar(select(c.id).where(*running).limit(1)) is not None


def young(db: Connection, airflow: str, since: datetime, limit: int) -> list[TrackedRun]:
    """Followed runs whose people are probably still looking at the card, the youngest first."""
    lately = (c.followed, c.changed_at >= since, c.airflow == airflow, c.state.in_(ACTIVE))
    return rows.where(db, *lately, order=c.changed_at.desc(), limit=limit)


def last_followed_activity(db: Connection, airflow: str) -> datetime | None:
    """Now, while a followed run is unfinished; else when the last one ended."""
    followed = (c.followed, c.airflow == airflow)
    if db.scalar(
        select(c.id).where(*followed, c.state.in_((*ACTIVE, State.REQUESTED, State.UNCONFIRMED))).limit(1)
    ):
        return clock.now()
    changed_at: datetime | None = db.scalar(select(func.max(c.changed_at)).where(*followed))
    return changed_at


def _moment(dag: DagRef, moment: Column[datetime], *conditions: Condition) -> Any:
    query = select(moment).where(_of(dag), moment.is_not(None), *conditions)
    return query.order_by(moment.desc()).limit(1).scalar_subquery()


def times(db: Connection, dag: DagRef) -> RunTimes:
    query = select(
        _moment(dag, c.due_at, _IS_SCHEDULED, c.state != State.QUEUED),
        # With the run's type in its WHERE, SQLite would look through all of the DAG's scheduled runs.
        select(func.min(case((_IS_SCHEDULED, c.due_at))))
        .where(_of(dag), c.state == State.QUEUED)
        .scalar_subquery(),
        _moment(dag, c.due_at, _IS_SCHEDULED, c.state == State.SUCCESS),
        _moment(dag, c.ended_at, c.state == State.SUCCESS),
    )
    return RunTimes(*db.execute(query).one())


def last_due_between(db: Connection, dag: DagRef, after: datetime, before: datetime) -> datetime | None:
    """When the DAG's last scheduled run in this span was due."""
    in_span = (c.due_at >= after, c.due_at < before, c.state != State.DELETED)
    due_at: datetime | None = db.scalar(select(_moment(dag, c.due_at, _IS_SCHEDULED, *in_span)))
    return due_at


def succeeded_between(db: Connection, dag: DagRef, after: datetime, before: datetime) -> bool:
    """Whether a run of any kind ended as a success in this span."""
    in_span = exists().where(_of(dag), c.state == State.SUCCESS, c.ended_at.between(after, before))
    return bool(db.scalar(select(in_span)))


def scheduled_starts(db: Connection, airflow: str) -> dict[str, datetime]:
    """For each DAG, when its latest scheduled run that has started was due.

    The query hops from one DAG to the next in an index, where GROUP BY would read every run.
    """
    first = select(func.min(c.dag_id).label("dag_id")).where(_IS_SCHEDULED)
    dags = first.cte("each_dag", recursive=True)
    following = first.where(c.dag_id > dags.c.dag_id).scalar_subquery()
    dags = dags.union_all(select(following).select_from(dags).where(dags.c.dag_id.is_not(None)))
    started = (_IS_SCHEDULED, c.state != State.QUEUED, c.due_at.is_not(None))
    dues = select(c.due_at).where(*started, c.dag_id == dags.c.dag_id, c.airflow == airflow)
    query = select(dags.c.dag_id, dues.order_by(c.due_at.desc()).limit(1).scalar_subquery())
    return {dag_id: latest for dag_id, latest in db.execute(query) if latest}


def latest_successes(db: Connection, dag: DagRef, limit: int = 10) -> list[int]:
    query = select(c.id).where(_of(dag), c.state == State.SUCCESS, c.run_type != "backfill")
    return list(db.scalars(query.order_by(c.changed_at.desc()).limit(limit)))
