"""Records failed tasks, reads their causes from their logs, and shows both."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection

from bot.airflow.errors import Forbidden, NotFound, Rejected
from bot.airflow.load import Priority
from bot.features.causes import store, views
from bot.features.causes.rules.logs import FORBIDDEN_LOG, NO_LOG, LogExcerpt, missing_log, read_log
from bot.features.causes.rules.task_failures import notify_at, with_logs
from bot.features.causes.store import TASK_FAILURE_MESSAGE
from bot.features.causes.views import task_notice
from bot.kernel import clock
from bot.kernel.access import Actor
from bot.kernel.database import runs
from bot.kernel.engine import Engine
from bot.kernel.environment import Environment
from bot.kernel.errors import Refusal
from bot.kernel.facts import Fact, Gap, known
from bot.kernel.jobs import store as jobs
from bot.kernel.jobs.runner import JobKind, NotYet, retry_as_job
from bot.kernel.jobs.store import Job
from bot.kernel.lookup import known_or_bare
from bot.kernel.model.dags import Selector
from bot.kernel.model.runs import Run, State, Task
from bot.kernel.model.tracking import Ending, TrackedRun, TryState
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox.render import Rendering
from bot.kernel.secrets.redaction import redact
from bot.runs import store as run_store
from bot.runs.service import display, progress
from bot.runs.service.diagnose import LOG_RETRY_SECONDS
from bot.runs.service.display import card_people, run_shown_in
from bot.runs.service.report import with_details
from bot.runs.store import poll_by
from bot.runs.views import buttons
from bot.slack.blocks import Block
from bot.slack.messages import Message

FAILING_STATES = ("failed", "up_for_retry")

MAX_ATTEMPTS = 10


class TaskWatchers(NamedTuple):
    """An extension: the DAGs of an Airflow whose running runs are checked for failed tasks, card or not."""

    selectors: Callable[[Connection, str], list[Selector]]


def observe(engine: Engine, env: Environment, run: TrackedRun, tasks: Sequence[Task]) -> None:
    """Records the failed tasks, unless the run has changed since they were read or is being cancelled."""
    with engine.db.read() as db:
        recorded = store.of_run(db, run.id)
    if run.cancel or not (recorded or any(task.state in FAILING_STATES for task in tasks)):
        return
    tasks, airflow_now = _with_safe_labels(env, run, tasks), env.api.now()
    with engine.adding_work() as db:
        stored = runs.rows.one(db, run.id)
        if stored.changed_at == run.changed_at and not stored.cancel:
            store.record_tasks(db, stored, tasks)
            if stored.state is State.RUNNING and stored.followed:
                _notify_when_due(db, stored, tasks, airflow_now)


def observe_ended(
    engine: Engine, env: Environment, run: TrackedRun, ending: Ending, tasks: Sequence[Task] | None
) -> None:
    """`tasks` are all of the run's, if they have just been read."""
    with engine.db.read() as db:
        recorded = store.of_run(db, run.id)
    if ending.state is not State.CANCELLED and (recorded or ending.failed_tasks):
        # Only the tasks that succeeded tell whether a retry fixed an earlier failure.
        observe(engine, env, run, tasks or env.api.tasks([run.ref], () if recorded else ["failed"])[run.ref])


def _with_safe_labels(env: Environment, run: TrackedRun, tasks: Sequence[Task]) -> Sequence[Task]:
    """A map label is rendered from a template, which can quote a secret argument."""
    labelled = [task for task in tasks if task.map_label and task.state in FAILING_STATES]
    if all(task.label in run.causes.map_labels for task in labelled):
        safe = run.causes.map_labels
    else:
        secrets = display.secrets_of(env, run, env.api.run(run.ref))
        safe = {task.label: redact(task.map_label, secrets) for task in labelled}
    return [
        task.model_copy(update={"map_label": safe.get(task.label, "")}) if task.map_label else task
        for task in tasks
    ]


def _notify_when_due(db: Connection, run: TrackedRun, tasks: Sequence[Task], airflow_now: datetime) -> None:
    failures = store.of_run(db, run.id)
    if (due := notify_at(failures, tasks)) is None:
        return
    if due > airflow_now:
        poll_by(db, run, clock.now() + (due - airflow_now))
        return
    failed = [one for one in failures if one.state is TryState.FAILED]
    store.set_notified(db, failed)
    for card in outbox.cards(db, run.id):
        key = f"task-failure:{card.id}:{failed[0].id}"
        outbox.reply(db, key, TASK_FAILURE_MESSAGE, card, subject_pk=failed[0].id)


def poll_unfollowed(engine: Engine, job: Job) -> None:
    """Reads the runs without a card that a channel watches for failed tasks, or that a status showed failing.

    One list has the failing tasks of them all. A run that cannot be read that way gets a job of its own.
    """
    env = engine.environment(job.airflow)
    with engine.db.read() as db:
        selectors = [one for hook in engine.extensions(TaskWatchers) for one in hook.selectors(db, env.name)]
        failing = store.failing_run_pks(db, env.name)
        active = runs.active(db, env.name) if selectors or failing else []
        with_own_job = jobs.keys(db, READ_TASKS.name, env.name)
    pks = [
        run.id
        for run in active
        if run.state == State.RUNNING
        and not (run.followed or str(run.id) in with_own_job)
        and (run.id in failing or any(one.matches(known_or_bare(engine, run.ref.dag)) for one in selectors))
    ]
    with engine.db.read() as db:
        watched = runs.by_ids(db, pks)
    tasks = progress.read_tasks_together(env, watched, FAILING_STATES)
    for run in watched:
        with retry_as_job(engine, READ_TASKS.name, env.name, run.id):
            if run.ref not in tasks:
                _read_failing_tasks(engine, env, run)
            elif tasks[run.ref] or run.id in failing:
                observe(engine, env, run, tasks[run.ref])


def _read_failing_tasks(engine: Engine, env: Environment, run: TrackedRun) -> None:
    if run.state is State.RUNNING:
        observe(engine, env, run, env.api.tasks([run.ref], FAILING_STATES)[run.ref])


def _read_tasks_job(engine: Engine, job: Job) -> None:
    with engine.db.read() as db:
        run = runs.rows.get(db, job.pk)
    if run:
        _read_failing_tasks(engine, engine.environment(job.airflow), run)


POLL_UNFOLLOWED = JobKind("poll_failing_tasks", poll_unfollowed, Priority.POLL, every=10)
READ_TASKS = JobKind("read_failing_tasks", _read_tasks_job)


def task_log(
    env: Environment, run: TrackedRun, live: Run, task: Task, for_show_log: bool = False
) -> Fact[LogExcerpt]:
    secrets = display.secrets_of(env, run, live)
    try:
        return read_log(env.api.log_lines(run.ref, task), task, secrets, for_show_log)
    except (NotFound, Rejected):
        return missing_log(task, NO_LOG)
    except Forbidden:
        return missing_log(task, FORBIDDEN_LOG, Gap.NO_RIGHT)


def find_cause(engine: Engine, env: Environment, run: TrackedRun, live: Run, task: Task) -> tuple[str, bool]:
    """The cause, from the store if it is there, and whether a log is missing that may yet come."""
    with engine.db.read() as db:
        failure = store.find(db, run.id, task)
    if failure and failure.has_log:
        return failure.cause, False
    log_excerpt = known(task_log(env, run, live, task))
    if failure:
        with engine.adding_work() as db:
            store.set_cause(db, failure.id, log_excerpt.cause, not log_excerpt.is_empty)
    return log_excerpt.cause, log_excerpt.is_empty and task.try_number > 0


def read_due(engine: Engine, job: Job) -> NotYet | None:
    env = engine.environment(job.airflow)
    with engine.db.read() as db:
        failure = store.rows.one(db, job.pk)
        run = runs.rows.get(db, failure.run_pk)
    awaits_log = False
    with suppress(NotFound, Forbidden):
        if run and not failure.has_log and job.attempts <= MAX_ATTEMPTS:
            _, awaits_log = find_cause(engine, env, run, env.api.run(run.ref), failure.task)
    again = LOG_RETRY_SECONDS[job.attempts - 1 :] if awaits_log else ()
    return NotYet(again[0]) if again else None


def read_first(engine: Engine, env: Environment, run: TrackedRun) -> None:
    """For a person who waits: the first failing task's log of a running run, unless one was read."""
    if progress.is_kept_current(run):
        return
    with engine.db.read() as db:
        run = runs.rows.one(db, run.id)
    if (failing := run.failing.failed.first + run.failing.retrying.first) and not run.causes.groups:
        find_cause(engine, env, run, env.api.run(run.ref), failing[0])


TASK_LOG = JobKind(store.LOG_JOB, read_due, Priority.NORMAL, concurrency=2)


def render_task_failure(rendering: Rendering) -> Message:
    message = rendering.message
    with rendering.engine.db.read() as db:
        run, parent = run_shown_in(rendering, db), outbox.rows.one(db, message.parent_pk)
        failure = store.rows.one(db, message.subject_pk)
    return task_notice(run, failure, card_people(message, parent))


def log_report(engine: Engine, actor: Actor, run: TrackedRun, ending_number: int, index: int) -> Block:
    """The log of a task that failed in that ending, or of one that is failing while the run goes on."""
    env = engine.environment(run.airflow)
    with engine.db.write() as db:
        actor.record(db, "show log", "done", run.dag, run.run_id)
        ending = run_store.numbered(db, run.id, ending_number)
    causes = ending.causes if ending else run.causes
    failed = with_logs(
        causes, ending.failed_tasks if ending else run.failing.failed.first + run.failing.retrying.first
    )
    if index >= len(failed):
        raise Refusal("No task of this run is known to have failed, so there is no log to show.")
    live = with_details(env, run.ref, env.api.run)
    log_excerpt = task_log(env, run, live, failed[index], for_show_log=True)
    url = env.ui and env.ui.task(run.ref, failed[index])
    return views.log_modal(
        failed,
        index,
        log_excerpt,
        url,
        buttons.run_value(run, ending_number),
        actor.channel,
        causes.map_labels,
    )
