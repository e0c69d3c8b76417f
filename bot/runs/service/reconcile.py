"""Records an ending, and in the same transaction the messages that are owed for it."""

import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import TypeVar

import structlog
from sqlalchemy import Connection

from bot.airflow.errors import AirflowError, Forbidden, NotFound, is_outage
from bot.airflow.load import Priority, at_least
from bot.kernel import clock
from bot.kernel.database import environments, runs, staleness
from bot.kernel.database.staleness import Redraw
from bot.kernel.engine import Engine
from bot.kernel.environment import Deadline, Environment
from bot.kernel.facts import Fact
from bot.kernel.jobs import store as jobs
from bot.kernel.jobs.runner import JobKind, retry_as_job
from bot.kernel.jobs.store import Job
from bot.kernel.model.outcomes import Evidence
from bot.kernel.model.runs import ACTIVE, ENDED, Result, Run, RunRef, State, Task
from bot.kernel.model.tracking import Ending, Findings, NewEnding, RunSummary, TrackedRun
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox.model import Outgoing
from bot.runs import store
from bot.runs.hooks import AnswerLookup, OnEnding, OnStateChange, OnTasksRead
from bot.runs.rules import (
    Clocks,
    Deletion,
    as_last_seen,
    classified_late,
    deletion_of,
    ending_of,
    has_changed,
    must_wait,
)
from bot.runs.store import NOTICE_MESSAGE, PICTURE_MESSAGE
from bot.runs.views import actions

log = structlog.get_logger()
Stored = TypeVar("Stored", bound=TrackedRun | RunSummary)

# So that it comes after the notice.
PICTURE_DELAY_SECONDS = 1

# How long an answer to a person waits. A run that is not classified by then shows as "Ended".
WAIT_SECONDS = 1.0

_CHUNK = 20
# So that a person's submission never waits long for the database, however slow the machine.
_TRANSACTION_SECONDS = 0.1


def record_ending(engine: Engine, db: Connection, run: TrackedRun, new: NewEnding) -> None:
    ending = store.add(db, run, new._replace(findings=_with_slack_name(engine, db, new.findings)))
    for card in outbox.cards(db, run.id):
        add_notice(db, card, ending)
    if run.followed:
        for on_tasks in engine.extensions(OnTasksRead):
            on_tasks.call(db, runs.rows.one(db, run.id), new.findings.tasks or ())
        log.info("run ended", airflow=run.airflow, dag_id=run.dag_id, run_id=run.run_id, result=ending.result)
    if new.is_recent:
        for on_ending in engine.extensions(OnEnding):
            on_ending.call(db, run, ending)


def _with_slack_name(engine: Engine, db: Connection, findings: Findings) -> Findings:
    """Airflow records an answer from Slack under the bot's account, so the person's name replaces that."""
    for lookup in engine.extensions(AnswerLookup):
        if findings.rejection and (name := lookup.answered_by(db, findings.rejection)):
            return findings._replace(rejection=findings.rejection.model_copy(update={"answered_by": name}))
    return findings


def add_notice(db: Connection, card: Outgoing, ending: Ending) -> None:
    if card.ts is None:
        # A new card is held back for its run's first state, and the notice must not wait for that.
        staleness.mark(db, outbox.c.id == card.id, Redraw.NOW)
    outbox.reply(db, f"notice:{card.id}:{ending.number}", NOTICE_MESSAGE, card, subject_pk=ending.id)
    if ending.state is State.FAILED:
        add_picture(db, card, ending)


def record_not_started(engine: Engine, db: Connection, run: TrackedRun, reason: str) -> None:
    runs.set_problem(db, run.id, reason)
    record_ending(engine, db, run, NewEnding(Findings(Result.NOT_STARTED), clock.now()))


def add_picture(db: Connection, parent: Outgoing, ending: Ending) -> None:
    key, delay = f"picture:{parent.id}:{ending.id}", PICTURE_DELAY_SECONDS
    outbox.reply(db, key, PICTURE_MESSAGE, parent, run_pk=ending.run_pk, delay=delay, is_urgent=False)


def read_evidence(
    env: Environment, ended: Sequence[Run], tasks: Mapping[RunRef, Sequence[Task]] | None = None
) -> dict[RunRef, Fact[Evidence]]:
    """Without the runs that were deleted meanwhile. `tasks` are theirs, if they have just been read."""
    tasks, evidence = tasks or env.api.tasks([run.ref for run in ended]), {}
    for run in ended:
        with suppress(NotFound):
            if not (of_run := tasks[run.ref]):
                # A list of many runs silently leaves out a deleted run, and one that the bot may not read.
                # Asked alone, each raises.
                env.api.run(run.ref)
                of_run = env.api.tasks([run.ref])[run.ref]
            evidence[run.ref] = env.api.evidence(run, of_run)
    return evidence


def classify_runs(
    engine: Engine,
    env: Environment,
    stored: Iterable[TrackedRun],
    tasks: Mapping[RunRef, Sequence[Task]] | None = None,
) -> dict[RunRef, Fact[Evidence]]:
    """Completes the last endings of those runs whose tasks have not been read, and returns what it read."""
    unclassified = [run for run in stored if run.state in ENDED and not run.is_classified]
    evidence = read_evidence(env, [as_last_seen(run) for run in unclassified], tasks)
    for run in unclassified:
        if run.ref in evidence:
            with engine.adding_work() as db:
                findings = classified_late(run, evidence[run.ref])
                store.set_findings(db, run, _with_slack_name(engine, db, findings))
    return evidence


def results_of(
    engine: Engine,
    env: Environment,
    tasks: Mapping[RunRef, Sequence[Task]],
    ended: Sequence[Run],
    asked_at: datetime,
) -> dict[RunRef, Result]:
    """How these finished runs ended, as their cards say. The runs were read at `asked_at`."""
    observe(engine, env, ended, asked_at)
    with engine.db.read() as db:
        stored = [found for run in ended if (found := runs.find(db, run.ref))]
    classify_runs(engine, env, stored, tasks)
    with engine.db.read() as db:
        return {run.ref: run.result for run in runs.by_ids(db, [run.id for run in stored]) if run.result}


def classify_again(engine: Engine, env: Environment, ref: RunRef) -> None:
    """For a run whose tasks the bot has changed just after it ended, perhaps while they were being read."""
    with engine.db.read() as db:
        stored = runs.find(db, ref)
    if stored:
        classify_runs(engine, env, [stored.model_copy(update={"is_classified": False})])


def find_hidden_failures(engine: Engine, env: Environment, stored: Iterable[TrackedRun]) -> None:
    """Classifies only the successes that have a failed task, which one request finds for a hundred runs."""
    unclassified = unclassified_successes(stored)
    with suppress(Forbidden):
        failed = env.api.tasks([run.ref for run in unclassified], ["failed"])
        classify_runs(engine, env, [run for run in unclassified if failed[run.ref]])


def ready_to_show(engine: Engine, stored: Sequence[TrackedRun]) -> list[TrackedRun]:
    """For a person who is waiting. Only successes are classified, as "Failed" is already true."""
    if not (unclassified := unclassified_successes(stored)):
        return list(stored)
    deadline = Deadline(WAIT_SECONDS)
    requests = [
        env.ask(_classify_by_id, engine, env, of_env)
        for env in engine.environments.values()
        if (of_env := tuple(run.id for run in unclassified if run.airflow == env.name))
    ]
    for request in requests:
        with suppress(AirflowError):
            request.wait(deadline.left)
    with engine.db.read() as db:
        return runs.by_ids(db, [run.id for run in stored])


def _classify_by_id(engine: Engine, env: Environment, pks: Sequence[int]) -> None:
    with engine.db.read() as db:
        stored = runs.by_ids(db, pks)
    classify_runs(engine, env, stored)


def unclassified_successes(stored: Iterable[TrackedRun]) -> list[TrackedRun]:
    return [run for run in stored if run.state is State.SUCCESS and not run.is_classified]


def observe(engine: Engine, env: Environment, seen: Sequence[Run], asked_at: datetime) -> None:
    """`asked_at` is when the question was sent."""
    with engine.db.read() as db:
        summaries = runs.summaries(db, env.name, [run.ref for run in seen])
    changed = [run for run in seen if has_changed(run, summaries.get(run.ref), asked_at)]
    if not changed:
        return
    changed.sort(key=lambda run: run.ended_at.timestamp() if run.ended_at else 0)
    # An alert may show a run that has ended before.
    shown = {ref for ref, summary in summaries.items() if summary.followed or summary.endings}
    now, airflow_now = clock.now(), env.api.now()
    for start in range(0, len(changed), _CHUNK):
        chunk = changed[start : start + _CHUNK]
        try:
            with at_least(Priority.HIGH):
                evidence = _available_evidence(
                    env, [run for run in chunk if run.state not in ACTIVE and run.ref in shown]
                )
        except AirflowError:
            # The notices still go out, say what is not known, and are completed later.
            evidence, shown = {}, set()
        while chunk:
            with engine.adding_work() as db:
                clocks = Clocks(now, airflow_now, environments.state(db, env.name).cursor)
                commit_at = time.monotonic() + _TRANSACTION_SECONDS
                while chunk and time.monotonic() < commit_at:
                    run = chunk.pop(0)
                    _apply(engine, db, run, asked_at, clocks, evidence.get(run.ref))


def _available_evidence(env: Environment, ended: Sequence[Run]) -> dict[RunRef, Fact[Evidence]]:
    """Leaves out a run whose tasks Airflow refuses to list. That run's diagnosis asks for them again."""
    try:
        return read_evidence(env, ended)
    except AirflowError as error:
        if is_outage(error):
            raise
    alone = [_available_evidence(env, [run]) for run in ended] if len(ended) > 1 else []
    return {ref: evidence for found in alone for ref, evidence in found.items()}


def _apply(
    engine: Engine,
    db: Connection,
    run: Run,
    asked_at: datetime,
    clocks: Clocks,
    evidence: Fact[Evidence] | None,
) -> None:
    stored = runs.find(db, run.ref)
    if not has_changed(run, stored, asked_at):
        return
    tracked = stored or runs.add_seen(db, run)
    for hook in engine.extensions(OnStateChange):
        hook.call(db, tracked)
    if run.state not in ACTIVE:
        if must_wait(stored, evidence):
            return
        ending = ending_of(run, stored, clocks, evidence)
        runs.set_ended(db, tracked.id, run)
        record_ending(engine, db, tracked, ending)
    elif stored:
        runs.set_active(db, stored, run)
        if stored.followed:
            store.read_progress_now(db, stored)


def reread(engine: Engine, env: Environment, ref: RunRef, is_repeat: bool = False) -> Run | None:
    """Asks for one run by its ID. None means that Airflow has no such run."""
    asked_at = clock.now()
    try:
        run = env.api.run(ref)
    except NotFound:
        mark_deleted(engine, [ref], asked_at)
        return None
    observe(engine, env, [run], asked_at)
    with engine.db.read() as db:
        stored = runs.find(db, ref)
    # A different answer was stored meanwhile. Only a third request can tell which is current.
    if not is_repeat and stored and stored.changed_at > asked_at and has_changed(run, stored, clock.now()):
        return reread(engine, env, ref, is_repeat=True)
    return run


def reread_in_poll(engine: Engine, env: Environment, run: TrackedRun | RunSummary) -> None:
    with retry_as_job(engine, REREAD.name, env.name, run.id):
        reread(engine, env, run.ref)


def without_reread_job(engine: Engine, env: Environment, stored: Sequence[Stored]) -> list[Stored]:
    """A poll leaves alone the runs that it has failed to read, so that their jobs can back off."""
    if not stored:
        return []
    with engine.db.read() as db:
        failing = jobs.keys(db, REREAD.name, env.name)
    return [run for run in stored if str(run.id) not in failing]


def _reread_job(engine: Engine, job: Job) -> None:
    with engine.db.read() as db:
        run = runs.rows.get(db, job.pk)
    if run:
        reread(engine, engine.environment(job.airflow), run.ref)


REREAD = JobKind("reread_run", _reread_job, Priority.NORMAL)


def mark_deleted(engine: Engine, refs: Sequence[RunRef], asked_at: datetime) -> None:
    for start in range(0, len(refs), _CHUNK):
        with engine.adding_work() as db:
            for stored in filter(None, (runs.find(db, ref) for ref in refs[start : start + _CHUNK])):
                match deletion_of(stored, asked_at):
                    case Deletion.NOTIFY:
                        record_ending(engine, db, stored, NewEnding(Findings(Result.DELETED), clock.now()))
                    case Deletion.NOT_STARTED:
                        record_not_started(engine, db, stored, actions.NEVER_ARRIVED)
                    case Deletion.RECORD:
                        runs.set_deleted(db, stored.id)
