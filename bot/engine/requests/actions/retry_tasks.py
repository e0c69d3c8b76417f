"""Runs failed tasks again while the rest of their run goes on."""

from sqlalchemy import Connection

from bot.airflow.errors import Conflict
from bot.core.diagnosis.task_failures import try_of
from bot.core.errors import Refusal
from bot.core.model.requests import Request
from bot.core.model.runs import State
from bot.core.runs.cut_short import FAILED
from bot.core.runs.task_plans import NotApplicable, TaskPlan, Verb
from bot.engine.requests.action import Action, Job, Origin, Placement
from bot.engine.requests.clicks import Click, place_on_run
from bot.engine.requests.following import follow
from bot.engine.requests.record import record
from bot.engine.runs import outputs, progress
from bot.engine.runtime.engine import Engine
from bot.slack.views import actions as words
from bot.store import task_failures

_CHANGED = "The task has been cleared or marked since, so I left it as it is."


class RetryTasks(Action):
    name = "retry tasks"

    # The failure that the person saw. While it stands, no retry has reached Airflow.
    failure_pk: int

    def place(self, engine: Engine, db: Connection, origin: Origin) -> Placement | None:
        if not (
            (placement := place_on_run(db, origin, self.name, f":{self.failure_pk}"))
            and (run := placement.run)
        ):
            return None
        failure = task_failures.rows.get(db, self.failure_pk)
        if not (failure and failure.run_pk == run.id and run.can_retry_tasks(failure)):
            raise Refusal(words.stale_button("retry", run))
        card = follow(db, origin.actor, run)
        return placement._replace(thread=placement.thread or card)

    def perform(self, job: Job) -> None:
        if self.took_effect(job):
            if job.is_repeat:
                return
            raise Conflict(_CHANGED)
        if (live := job.reread()).state is not State.RUNNING:
            raise Conflict("The run has ended since. Retry it from its card.")
        job.env.api.task_changes.carry_out(live, self._plan(job))
        progress.refresh(job.engine, job.env, [job.run.id])

    def _plan(self, job: Job) -> TaskPlan:
        """Every failed task, what it blocks, and the set-up and tear-down tasks that go with it."""
        ref, changes = job.run.ref, job.env.api.task_changes
        tasks = job.env.api.tasks([ref])[ref]
        one_of_each = {task.task_id: task for task in tasks if task.state == "failed"}.values()
        try:
            plans = [changes.preview(ref, Verb.RETRY_NOW, task, tasks) for task in one_of_each]
        except NotApplicable as error:
            raise Conflict(str(error)) from None
        if not plans:
            raise Conflict(_CHANGED)
        cleared = [
            *(task for task in tasks if task.state in FAILED),
            *(task for one in plans for task in one.cleared),
        ]
        return TaskPlan(verb=Verb.RETRY_NOW, task=plans[0].task, cleared=tuple(dict.fromkeys(cleared)))

    def took_effect(self, job: Job) -> bool:
        with job.engine.db.read() as db:
            failure = task_failures.rows.one(db, self.failure_pk)
        failed = job.env.api.tasks([job.run.ref], ["failed"])[job.run.ref]
        return try_of(failure.task) not in map(try_of, failed)


def retry_tasks(engine: Engine, click: Click, failure_pk: int) -> Request | None:
    run = click.run(engine, RetryTasks.right, RetryTasks.name)
    origin, env = click.origin(engine, run), engine.environment(run.airflow)
    if engine.settings.policy.needs_second_person(origin.dag):
        # The approver is shown the run's arguments.
        env.ask(lambda: outputs.describe(engine, env, run)).wait()
    return record(engine, RetryTasks(failure_pk=failure_pk), origin)
