"""Retries failed tasks while their run goes on."""

from collections.abc import Sequence

from sqlalchemy import Connection

from bot.airflow.errors import Conflict
from bot.features.causes import store
from bot.features.causes.rules.task_failures import try_of
from bot.kernel.actions.action import Action, Origin, Placement, RequestContext
from bot.kernel.actions.model import Request
from bot.kernel.actions.service import record
from bot.kernel.actions.views import Words
from bot.kernel.engine import Engine
from bot.kernel.errors import Refusal
from bot.kernel.model.runs import CodeVersion, Run, State, Task
from bot.kernel.model.task_plans import NotApplicable, TaskPlan, Verb
from bot.kernel.model.tracking import FailedTasks
from bot.kernel.policy import Right
from bot.runs.service import display, progress
from bot.runs.service.actions import Click, follow, live_run, place_on_run
from bot.runs.service.pauses import pause_remark
from bot.runs.views import actions, buttons

_CHANGED = "The task has been retried or marked since, so I left it as it is."


class RetryTasks(Action):
    name = "retry tasks"
    words = Words("🔁", "retried the failed tasks of", "retry the failed tasks of")
    right = Right.RETRY

    # The failure whose message was clicked. While that try is still failed, no retry has reached Airflow.
    failure_pk: int
    # All that the message listed. Release 0.2.0 stored only that one failure.
    listed: FailedTasks | None = None
    # The code that the message named, if it named any.
    code: CodeVersion = CodeVersion.UNVERSIONED

    def place(self, engine: Engine, db: Connection, origin: Origin) -> Placement | None:
        if not (
            (placement := place_on_run(db, origin, self.name, f":{self.failure_pk}"))
            and (run := placement.run)
        ):
            return None
        failure = store.rows.get(db, self.failure_pk)
        if not (failure and failure.run_pk == run.id and run.can_retry_tasks(failure)):
            raise Refusal(actions.stale_button("retry", run))
        card = follow(db, origin.actor, run)
        return placement._replace(thread=placement.thread or card)

    def terms(self) -> Sequence[str]:
        return [f"Failed tasks: {actions.task_names(self.listed.first)}."] if self.listed else []

    def perform(self, context: RequestContext) -> str | None:
        if self.took_effect(context):
            return None
        if (live := live_run(context)).state is not State.RUNNING:
            raise Conflict("The run has ended since. Retry it from its card.")
        tasks = context.env.api.tasks([live.ref])[live.ref]
        failed = [task for task in tasks if task.state == "failed"]
        listed = still_listed(self.listed or FailedTasks.of([self._failure(context)]), failed)
        plan = self._plan(context, live, tasks, listed)
        context.env.api.task_changes.carry_out(live, plan, tasks)
        left_alone = actions.left_alone([task for task in failed if task not in listed])
        waits = pause_remark(context.env, live.ref.dag_id)
        with context.engine.adding_work() as db:
            remark = actions.sentences(left_alone, actions.code_remark(plan.code), waits)
            context.tell_done(db, remark)
        progress.refresh(context.engine, context.env, [context.run.id])
        return actions.sentences(actions.cleared(plan.cleared), left_alone)

    def _plan(
        self, context: RequestContext, live: Run, tasks: Sequence[Task], listed: Sequence[Task]
    ) -> TaskPlan:
        """The listed tasks, what they block, and the setups and teardowns that go with them."""
        if not listed:
            raise Conflict(_CHANGED)
        changes = context.env.api.task_changes
        try:
            plan = changes.preview(live, Verb.RETRY_NOW, listed, tasks, changes.questions(live.ref))
        except NotApplicable as error:
            raise Conflict(str(error)) from None
        if later := [task for task in plan.cleared if task.state == "failed" and task not in listed]:
            raise Conflict(f"{later[0].label} has failed since, and would run again too. Press Retry again.")
        return plan if self.code is CodeVersion.UNVERSIONED else plan.model_copy(update={"code": self.code})

    def _failure(self, context: RequestContext) -> Task:
        with context.engine.db.read() as db:
            return store.rows.one(db, self.failure_pk).task

    def took_effect(self, context: RequestContext) -> bool:
        if not context.has_written:
            return False
        failed = context.env.api.tasks([context.run.ref], ["failed"])[context.run.ref]
        return try_of(self._failure(context)) not in map(try_of, failed)


def still_listed(listed: FailedTasks, failed: Sequence[Task]) -> list[Task]:
    """Those of the failed tasks that the message showed. It names the first to fail, and counts the rest."""
    tries, labels = set(map(try_of, listed.first)), {task.label for task in listed.first}
    unnamed = [task for task in failed if task.task_id in listed.counts and task.label not in labels]
    unnamed.sort(key=lambda task: (task.ended_at is None, task.ended_at, task.label))
    return [*(task for task in failed if try_of(task) in tries), *unnamed[: listed.total - len(listed.first)]]


def retry_tasks(engine: Engine, click: Click, failure_pk: int, checksum: int | None) -> Request | None:
    """`checksum` is that of the failures that the clicked message showed."""
    run = click.run(engine, RetryTasks.right, RetryTasks.name)
    failed = run.failing.failed
    if failed.total and checksum not in (None, buttons.checksum(failed)):
        raise Refusal(
            "Other tasks have failed since that button was drawn, so I retried none. Press it again."
        )
    origin, env = click.origin(engine, run), engine.environment(run.airflow)
    if engine.settings.policy.needs_second_person(origin.dag):
        # The approver is shown the run's arguments.
        env.ask(lambda: display.describe(engine, env, run)).wait()
    return record(
        engine, RetryTasks(failure_pk=failure_pk, listed=failed, code=run.progress.retry_code), origin
    )
