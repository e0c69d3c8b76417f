"""Records the tasks that fail, whether or not their run has ended, and tells a running run's people."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection

from bot.core import clock
from bot.core.diagnosis.task_failures import tell_at
from bot.core.model.failures import TryState
from bot.core.model.messages import Kind
from bot.core.model.runs import State, Task
from bot.core.model.subscriptions import Event
from bot.core.model.tracking import Ending, TrackedRun
from bot.core.security.redaction import redact
from bot.engine.runs import outputs
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.environment import Environment
from bot.store import alerts, messages, runs, task_failures

FAILING_STATES = ("failed", "up_for_retry")


def observe(engine: Engine, env: Environment, run: TrackedRun, tasks: Sequence[Task]) -> None:
    """Takes a reading of a run's tasks, unless the run has changed since. A cancel fails tasks by itself."""
    with engine.db.read() as db:
        known = task_failures.of_run(db, run.id)
    if run.cancel or not (known or any(task.state in FAILING_STATES for task in tasks)):
        return
    tasks, airflow_now = _with_safe_labels(env, run, tasks), env.api.now()
    with engine.adding_work() as db:
        stored = runs.rows.one(db, run.id)
        if stored.changed_at == run.changed_at and not stored.cancel:
            task_failures.record_reading(db, stored, tasks)
            if stored.state is State.RUNNING and stored.followed:
                _tell_when_due(db, stored, tasks, airflow_now)


def observe_ended(
    engine: Engine, env: Environment, run: TrackedRun, ending: Ending, tasks: Sequence[Task] | None
) -> None:
    """`tasks` are all of the run's, if they have just been read."""
    with engine.db.read() as db:
        known = task_failures.of_run(db, run.id)
    if ending.state is not State.CANCELLED and (known or ending.failed_tasks):
        # Only the tasks that succeeded tell whether a retry fixed an earlier failure.
        observe(engine, env, run, tasks or env.api.tasks([run.ref], () if known else ["failed"])[run.ref])


def _with_safe_labels(env: Environment, run: TrackedRun, tasks: Sequence[Task]) -> Sequence[Task]:
    """A map label is rendered from a template, which can quote a secret argument."""
    labelled = [task for task in tasks if task.map_label and task.state in FAILING_STATES]
    if all(task.label in run.causes.map_labels for task in labelled):
        safe = run.causes.map_labels
    else:
        secrets = outputs.secrets_of(env, run, env.api.run(run.ref))
        safe = {task.label: redact(task.map_label, secrets) for task in labelled}
    return [
        task.model_copy(update={"map_label": safe.get(task.label, "")}) if task.map_label else task
        for task in tasks
    ]


def _tell_when_due(db: Connection, run: TrackedRun, tasks: Sequence[Task], airflow_now: datetime) -> None:
    failures = task_failures.of_run(db, run.id)
    if (due := tell_at(failures, tasks)) is None:
        return
    if due > airflow_now:
        runs.refresh_by(db, run.id, clock.now() + (due - airflow_now))
        return
    failed = [one for one in failures if one.standing is TryState.FAILED]
    task_failures.set_told(db, failed)
    for card in messages.cards(db, run.id):
        key = f"task-failure:{card.id}:{failed[0].id}"
        messages.reply(db, key, Kind.TASK_FAILURE, card, subject_pk=failed[0].id)


def poll_unfollowed(engine: Engine, env: Environment) -> None:
    """Runs without a card that a channel watches for failed tasks, or that a status showed as failing."""
    with engine.db.read() as db:
        selectors = [one.selector for one in alerts.subscriptions_wanting(db, env.name, Event.TASK_FAILURE)]
        failing = task_failures.failing_run_pks(db, env.name)
        active = runs.active(db, env.name) if selectors or failing else []
    pks = [
        run.id
        for run in active
        if run.state == State.RUNNING
        and not run.followed
        and (run.id in failing or any(one.matches(env.catalog.get(run.dag_id)) for one in selectors))
    ]
    with engine.db.read() as db:
        watched = runs.by_ids(db, pks)
    tasks = env.api.tasks([run.ref for run in watched], FAILING_STATES)
    for run in watched:
        if tasks[run.ref] or run.id in failing:
            observe(engine, env, run, tasks[run.ref])
