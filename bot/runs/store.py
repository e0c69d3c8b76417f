"""The endings of runs, the people who wait for a DAG's next run, and the jobs that read progress."""

from collections.abc import Collection
from datetime import datetime
from typing import Any

from sqlalchemy import Column, Connection, Text, bindparam, cast, exists, select

from bot.kernel import clock
from bot.kernel.database import runs, staleness, tables
from bot.kernel.database.records import Records, Retention
from bot.kernel.database.staleness import Redraw, messages
from bot.kernel.database.tables import SafeText, UtcDateTime, new_table, required
from bot.kernel.jobs import store as jobs
from bot.kernel.jobs.store import Job
from bot.kernel.model.dags import DagRef, Frozen
from bot.kernel.model.runs import ACTIVE, ENDED, CancelStage, Result, State
from bot.kernel.model.tracking import Causes, Ending, FailedTasks, Failing, Findings, NewEnding, TrackedRun
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox.model import CARD_MESSAGE, Outgoing

# Says in the card's thread how the run ended. Its subject is an ending.
NOTICE_MESSAGE = "notice"
# A picture of the run's graph.
PICTURE_MESSAGE = "picture"


rows = Records(tables.endings, Ending)
c = tables.endings.c
# The cause of a failure is more urgent than the links of any other ending.
DIAGNOSIS_JOBS = FAILURE_JOB, ENDING_JOB = "diagnose_failure", "diagnose_ending"


def add(db: Connection, run: TrackedRun, ending: NewEnding) -> Ending:
    """Also ends the run."""
    number, findings = run.endings + 1, ending.findings
    ran = ending.result.state in ENDED
    canceller = run.cancelled_by_name if ending.result is Result.CANCELLED else ""
    # The card waits a moment for its links, to spend one edit and not two.
    runs.set_result(db, run.id, findings, Redraw.SOON if ran else Redraw.NOW)
    runs.rows.update(
        db,
        run.id,
        endings=number,
        cancel=CancelStage.NOT_ASKED,
        changed_at=clock.now(),
        failing=Failing(),
        causes=Causes(),
    )
    # If the same tasks were seen to fail while the run went on, the notice has their causes from the start.
    is_known = (
        ending.result.state is not State.CANCELLED
        and Failing.of(findings.tasks or ()).model_dump() == run.failing.model_dump()
    )
    causes = run.causes if is_known and run.failing.failed.total else Causes()
    # A task that failed on the way may have been fixed by a retry, which only its tasks can tell.
    had_failure = db.scalar(select(exists().where(tables.task_failures.c.run_pk == run.id)))
    added = rows.add(
        db,
        Redraw.SOON,
        airflow=run.airflow,
        run_pk=run.id,
        number=number,
        at=ending.at,
        seconds=ending.seconds,
        causes=causes,
        cause=causes.of(run.failing.failed.first[0]) if causes.groups else "",
        ended_by=canceller or findings.rejected_by,
        **_found(findings),
    )
    if (run.followed or had_failure) and ran:
        jobs.add(db, _job_kind(added), added.airflow, added.id)
    return added


def _found(findings: Findings) -> dict[str, Any]:
    return {
        "state": findings.result.state,
        "result": findings.result,
        "explanation": findings.explanation,
        "failed": None if findings.tasks is None else FailedTasks.of(findings.tasks),
        "snapshot": findings.snapshot,
    }


def set_findings(db: Connection, run: TrackedRun, findings: Findings) -> None:
    """For the run's last ending. Does nothing if the run has changed since it was read."""
    current = runs.rows.get(db, run.id)
    if current is None or (current.changed_at, current.state) != (run.changed_at, run.state):
        return
    runs.set_result(db, run.id, findings, Redraw.SOON)
    if ending := numbered(db, run.id, run.endings):
        ended_by = ending.ended_by or findings.rejected_by
        rows.update(db, ending.id, Redraw.SOON, ended_by=ended_by, **_found(findings))


def redraw(db: Connection, pk: int) -> None:
    staleness.row_changed(db, tables.endings, pk, Redraw.ROUTINE)


def set_cause(db: Connection, pk: int, cause: str) -> None:
    rows.update(db, pk, Redraw.NOW, cause=cause)


def numbered(db: Connection, run_pk: int, number: int) -> Ending | None:
    return rows.first(db, c.run_pk == run_pk, c.number == number)


def _job_kind(ending: Ending) -> str:
    return FAILURE_JOB if ending.state is State.FAILED else ENDING_JOB


def diagnose_soon(db: Connection, pk: int) -> None:
    """Has its cause read, unless that was asked for already."""
    ending = rows.get(db, pk)
    # The ending's state may have changed since its job was queued, so the job may be of either kind.
    if ending and not (ending.is_diagnosed or jobs.pending(db, DIAGNOSIS_JOBS, ending.airflow, [pk])):
        jobs.add(db, _job_kind(ending), ending.airflow, pk)


def set_diagnosed(db: Connection, pk: int) -> None:
    db.execute(tables.endings.update().where(c.id == pk).values(is_diagnosed=True))


def latest_of(db: Connection, of: Collection[TrackedRun]) -> dict[int, Ending]:
    """By the run's row ID."""
    numbers = {run.id: run.endings for run in of}
    found = rows.where(db, c.run_pk.in_(numbers))
    return {ending.run_pk: ending for ending in found if ending.number == numbers[ending.run_pk]}


def awaiting_alerts(db: Connection, airflow: str, limit: int) -> list[Ending]:
    return rows.where(db, c.needs_alerts, c.airflow == airflow, limit=limit)


def runs_awaiting_alerts(db: Connection, airflow: str) -> set[int]:
    return set(db.scalars(select(c.run_pk).where(c.needs_alerts, c.airflow == airflow)))


def awaits_alerts(db: Connection, run_pk: int | None) -> bool:
    return rows.count(db, c.needs_alerts, c.run_pk == run_pk) > 0


def take_for_alerts(db: Connection, dag: DagRef, pks: Collection[int]) -> list[Ending]:
    """Each of these endings that is of this DAG is returned once."""
    of_dag = exists().where(runs.c.id == c.run_pk, runs.c.dag_id == dag.dag_id)
    found = rows.where(db, c.needs_alerts, c.id.in_(pks), c.airflow == dag.airflow, of_dag)
    db.execute(tables.endings.update().where(c.id.in_([one.id for one in found])).values(needs_alerts=False))
    return sorted(found, key=lambda ending: (ending.at, ending.id))


# This runs several times for each run that ends, and building a statement costs more than running it.
_IS_SHOWN = select(exists().where(messages.run_pk == bindparam("pk")))


def run_changed(db: Connection, pk: int, redraw: Redraw) -> None:
    if db.scalar(_IS_SHOWN, {"pk": pk}):
        staleness.mark(db, (messages.run_pk == pk) & messages.kind.in_((CARD_MESSAGE, "alert")), redraw)
        staleness.mark(db, (messages.run_pk == pk) & (messages.kind == "task_failure"), Redraw.ROUTINE_SOON)


def ending_changed(db: Connection, pk: int, redraw: Redraw) -> None:
    run_pk = db.execute(select(tables.endings.c.run_pk).where(tables.endings.c.id == pk)).scalar_one()
    staleness.row_changed(db, tables.runs, run_pk, redraw)
    staleness.mark(db, (messages.subject_pk == pk) & messages.kind.in_((NOTICE_MESSAGE, "repeat")), redraw)
    # Only the notice of a run's latest ending has buttons.
    is_posted_notice = (messages.kind == NOTICE_MESSAGE) & messages.ts.is_not(None)
    staleness.mark(db, (messages.run_pk == run_pk) & is_posted_notice, Redraw.ROUTINE_SOON)


def notice_of(db: Connection, card: Outgoing, ending_pk: int | None) -> Outgoing | None:
    return outbox.rows.first(
        db, outbox.c.parent_pk == card.id, outbox.c.kind == NOTICE_MESSAGE, outbox.c.subject_pk == ending_pk
    )


FOLLOWERS = new_table(
    "next_run_followers",
    required("dag_id", SafeText),
    required("user_id", SafeText),
    Column("channel", SafeText),
    required("since", UtcDateTime),
)
ATTACH_JOB = "follow_next_run"
# This query runs for each run that starts or ends, and building it costs more than running it.
_OF_DAG = select(FOLLOWERS.c.id).where(
    FOLLOWERS.c.airflow == bindparam("airflow"), FOLLOWERS.c.dag_id == bindparam("dag_id")
)


RETENTION = (Retention(FOLLOWERS, lambda _now, old: FOLLOWERS.c.since < old),)


class NextRunFollower(Frozen):
    """Someone who pressed Notify me for a DAG that had no run to follow yet."""

    id: int
    airflow: str
    dag_id: str
    user_id: str
    channel: str | None = None
    # By Airflow's clock.
    since: datetime


followers = Records(FOLLOWERS, NextRunFollower)


def add_follower(db: Connection, dag: DagRef, user_id: str, channel: str | None, since: datetime) -> None:
    if not followers.count(
        db,
        FOLLOWERS.c.airflow == dag.airflow,
        FOLLOWERS.c.dag_id == dag.dag_id,
        FOLLOWERS.c.user_id == user_id,
    ):
        added = followers.add(db, **dag._asdict(), user_id=user_id, channel=channel, since=since)
        jobs.add(db, ATTACH_JOB, dag.airflow, added.id)


def wake_followers(db: Connection, run: TrackedRun) -> None:
    for pk in db.scalars(_OF_DAG, {"airflow": run.airflow, "dag_id": run.dag_id}).all():
        jobs.add(db, ATTACH_JOB, run.airflow, pk)


def has_followers(db: Connection, airflow: str) -> bool:
    return followers.first(db, FOLLOWERS.c.airflow == airflow) is not None


def next_run(db: Connection, follower: NextRunFollower) -> TrackedRun | None:
    run = tables.runs.c
    of_dag = (run.airflow == follower.airflow, run.dag_id == follower.dag_id)
    ended = runs.rows.where(db, *of_dag, run.state.in_(ENDED), run.ended_at >= follower.since)
    active = runs.rows.where(db, *of_dag, run.state.in_(ACTIVE))
    return min([*ended, *active], key=lambda one: one.id, default=None)


# The first read after a change of state is owed. The later reads are polls, and are paced.
READ_JOB, POLL_JOB = "read_progress", "poll_progress"
# A job that is due this soon joins a batch, so that batches do not break up into single runs.
LOOK_AHEAD_SECONDS = 0.5


def read_progress_now(db: Connection, run: TrackedRun) -> None:
    jobs.add(db, READ_JOB, run.airflow, run.id)


def poll_by(db: Connection, run: TrackedRun, moment: datetime) -> None:
    jobs.add(db, POLL_JOB, run.airflow, run.id, moment)


def progress_also_due(db: Connection, job: Job, limit: int) -> list[int]:
    """The row IDs of other runs to read with this job's run. A run whose job is failing is read alone."""
    is_waiting = (
        (jobs.c.attempts == 0)
        & jobs.c.leased_by.is_(None)
        & (jobs.c.due_at <= clock.after(LOOK_AHEAD_SECONDS))
    )
    query = select(jobs.c.key).where(jobs.c.kind == job.kind, jobs.c.airflow == job.airflow, is_waiting)
    return [int(key) for key in db.scalars(query.order_by(jobs.c.due_at).limit(limit))]


def reschedule_progress(db: Connection, kind: str, run: TrackedRun, seconds: float) -> None:
    """Replaces the run's job of this kind with its next poll, if the run is unfinished."""
    for done in {kind, POLL_JOB}:
        jobs.remove(db, done, run.airflow, run.id)
    if run.state in ACTIVE:
        poll_by(db, run, clock.after(seconds))


def restore_progress_jobs(db: Connection, airflow: str) -> None:
    """A card whose job was given up would otherwise never change again until its run ends."""
    run = runs.c
    has_job = exists().where(
        jobs.c.kind.in_((READ_JOB, POLL_JOB)), jobs.c.airflow == airflow, jobs.c.key == cast(run.id, Text)
    )
    query = select(run.id).where(run.followed, run.airflow == airflow, run.state.in_(ACTIVE), ~has_job)
    for pk in db.scalars(query).all():
        jobs.add(db, POLL_JOB, airflow, pk)
