"""Reruns, retries, marks or skips one task of a run, as its preview showed."""

import threading
from collections.abc import Sequence
from contextlib import suppress

from cachetools import TTLCache
from sqlalchemy import Connection

from bot.airflow.errors import Conflict, Forbidden, NotFound
from bot.airflow.load import submit
from bot.features.questions.service import is_open_to
from bot.features.tasks import views
from bot.features.tasks.views import option_key
from bot.kernel import access
from bot.kernel.access import Actor, Reader
from bot.kernel.actions import views as action_views
from bot.kernel.actions.action import Action, Origin, Placement, RequestContext
from bot.kernel.actions.model import Outcome, Request
from bot.kernel.actions.service import record
from bot.kernel.actions.views import Words
from bot.kernel.database import runs
from bot.kernel.engine import Engine
from bot.kernel.environment import Environment
from bot.kernel.errors import Refusal
from bot.kernel.model import task_plans
from bot.kernel.model.run_graph import RunGraph, key
from bot.kernel.model.runs import ACTIVE, ENDED, Run, RunRef, Task
from bot.kernel.model.task_plans import NotApplicable, TaskPlan, Verb
from bot.kernel.model.tracking import TaskMark, TrackedRun
from bot.kernel.policy import Person, Right
from bot.kernel.secrets.redaction import redact
from bot.kernel.secrets.values import secret_values
from bot.kernel.text import rank, simplify
from bot.runs.service import display
from bot.runs.service.actions import Click, follow, live_run, place_on_run
from bot.runs.service.pauses import pause_remark
from bot.runs.views.failures import MapLabels

# A search asks at each key, and a run with thousands of tasks takes many requests to list.
_recent_tasks: TTLCache[RunRef, list[Task]] = TTLCache(50, 20)
_lock = threading.Lock()


class ChangeTask(Action):
    """Marks or skips the task."""

    name = "change task"
    words = Words("🛠️", "changed a task of", "change a task of")

    plan: TaskPlan
    reason: str
    signature: str

    def place(self, engine: Engine, db: Connection, origin: Origin) -> Placement | None:
        task = self.plan.task
        variant = f"{self.plan.verb}:{option_key(task)}:{task.state}:{task.try_number}"
        if not ((placement := place_on_run(db, origin, self.name, variant)) and placement.run):
            return None
        card = follow(db, origin.actor, placement.run)
        return placement._replace(thread=placement.thread or card)

    def terms(self) -> Sequence[str]:
        return views.terms(self.plan, self.reason)

    def audit_detail(self) -> str:
        return " ".join(views.terms(self.plan, self.reason))

    def approved(self, db: Connection, context: RequestContext, approver: Person) -> "ChangeTask":
        return self.model_copy(
            update={"signature": f"{self.signature} {action_views.signed('Approved', approver)}"}
        )

    def perform(self, context: RequestContext) -> str:
        changes, live, verb = context.env.api.task_changes, live_run(context), self.plan.verb
        tasks = context.env.api.tasks([live.ref])[live.ref]
        task, current = _find(tasks, option_key(self.plan.task)), self.plan
        if not (context.request.has_written and task_plans.has_effect(self.plan, task)):
            current = self._plan_now(context, live, task, tasks)
            if verb.mark:
                # Before Airflow hears of it, as the run may end at once.
                with context.engine.db.write() as db:
                    runs.add_task_mark(db, context.run.id, self._mark(context, current))
            changes.carry_out(live, current, tasks)
        elif not verb.mark and (rest := task_plans.left_to_clear(self.plan, tasks)):
            changes.carry_out(live, self.plan.model_copy(update={"cleared": rest}), tasks)
        after = context.env.api.run(live.ref)
        if (
            verb.mark
            and live.state not in ACTIVE
            and (after.state, after.ended_at) == (live.state, live.ended_at)
        ):
            changes.queue(live.ref)
        # The change is made, and the thread has its reason, whether or not Airflow takes the note.
        with suppress(Forbidden, NotFound, Conflict):
            changes.set_note(live.ref, task, f"{self.signature}\n{self.reason}".strip())
        live_run(context)
        return " ".join(views.terms(current, self.reason))

    def _plan_now(self, context: RequestContext, live: Run, task: Task, tasks: Sequence[Task]) -> TaskPlan:
        if not task_plans.is_unchanged(self.plan.task, task):
            raise Conflict(f"{task.label} has changed since the preview, so I left it as it is.")
        request = context.request
        actor = Actor(context.engine.directory.person(request.user_id, certain=True), request.channel or None)
        try:
            current = _plan(context.engine, actor, live, self.plan.verb, task, tasks)
        except NotApplicable as error:
            raise Conflict(str(error)) from None
        if current.goes_beyond(self.plan):
            raise Conflict("Other tasks of the run have changed since the preview, so I changed nothing.")
        return current.model_copy(update={"code": self.plan.code})

    def took_effect(self, context: RequestContext) -> bool:
        tasks = context.env.api.tasks([context.run.ref])[context.run.ref] if context.has_written else []
        return any(
            key(task) == key(self.plan.task) and task_plans.has_effect(self.plan, task) for task in tasks
        )

    def closed(self, db: Connection, context: RequestContext, outcome: Outcome, reason: str) -> None:
        request = context.request
        if outcome is Outcome.DONE:
            context.tell(db, "done", views.done(request, self.plan), self.reason and f"Reason: {self.reason}")
            return
        runs.remove_task_mark(db, context.run.id, request.id)
        super().closed(db, context, outcome, reason)

    def _mark(self, context: RequestContext, plan: TaskPlan) -> TaskMark:
        return TaskMark(
            request_pk=context.request.id,
            label=self.plan.task.label,
            is_skip=self.plan.verb is Verb.SKIP,
            by=context.request.user_name,
            skipped_with=tuple(task.label for task in plan.will_skip),
        )


class RerunTask(ChangeTask):
    """Clears the task, and perhaps what follows it."""

    name = "rerun task"
    words = Words("🔁", "restarted a task of", "run a task again in")
    right = Right.RETRY


def _action_for(verb: Verb) -> type[ChangeTask]:
    return ChangeTask if verb.mark else RerunTask


def _find(tasks: Sequence[Task], task_key: str) -> Task:
    for task in tasks:
        if option_key(task) == task_key:
            return task
    raise Conflict("This run no longer has that task.")


def _plan(engine: Engine, actor: Actor, live: Run, verb: Verb, task: Task, tasks: Sequence[Task]) -> TaskPlan:
    """To mark or skip a task that asks a question is to answer it, so it takes the same rights."""
    changes = engine.environment(live.ref.airflow).api.task_changes
    questions = changes.questions(live.ref)
    for question in (one for one in questions if verb.mark and key(one.task) == key(task)):
        may_approve = access.may(engine, actor, Right.APPROVE, engine.dag(live.ref.dag))
        if not (may_approve and is_open_to(engine, question, actor.person.id)):
            needs = "is assigned to other people" if may_approve else "takes the “approve” right"
            reason = f"{task.label} asks a question, so only someone who could answer it may mark or skip it."
            reason += f" Answering it {needs}."
            access.refusal(engine, actor, ChangeTask.name, reason, live.ref.dag, live.ref.run_id)
            raise NotApplicable(reason)
    return changes.preview(live, verb, [task], tasks, questions)


def _read_tasks(env: Environment, ref: RunRef) -> list[Task]:
    tasks = env.api.tasks([ref])[ref]
    with _lock:
        _recent_tasks[ref] = tasks
    return tasks


def changeable_run(engine: Engine, click: Click, verb: Verb = Verb.RERUN) -> TrackedRun:
    run = click.run(engine, _action_for(verb).right, _action_for(verb).name)
    if run.state not in ACTIVE + ENDED:
        raise Refusal("Airflow has no such run, so it has no tasks to act on.")
    if run.state in ACTIVE and run.cancel:
        raise Refusal("This run is being cancelled. Wait until it has ended.")
    return run


def actions_for(engine: Engine, actor: Actor, run: TrackedRun, task_key: str) -> tuple[Task, list[Verb]]:
    """The task, and the actions that fit it and that the person may take."""
    env, dag, is_own = engine.environment(run.airflow), engine.dag(run.dag), run.owner_id == actor.person.id
    graph, tasks = env.ask(env.api.graph, run.dag_id), env.ask(_read_tasks, env, run.ref).wait()
    task = _find(tasks, task_key)
    fitting = task_plans.fitting_verbs(task, RunGraph(tasks, graph.wait()).below(task))
    return task, [verb for verb in fitting if access.may(engine, actor, _action_for(verb).right, dag, is_own)]


def names_of_copies(engine: Engine, actor: Actor, run: TrackedRun) -> MapLabels:
    """Of the failed copies of mapped tasks, as the run's card names them."""
    with engine.db.read() as db:
        shown = display.shown(engine, db, run, Reader(actor))
    return {} if shown.without_details else (shown.ending.causes if shown.ending else run.causes).map_labels


def prefetch_tasks(engine: Engine, run: TrackedRun) -> None:
    env = engine.environment(run.airflow)
    env.ask(_read_tasks, env, run.ref)


def search_tasks(engine: Engine, run: TrackedRun, query: str, limit: int) -> list[Task]:
    env = engine.environment(run.airflow)
    with _lock:
        known = _recent_tasks.get(run.ref)
    tasks = task_plans.by_urgency(known or env.ask(_read_tasks, env, run.ref).wait())
    return [tasks[index] for index in rank(query, [simplify(task.label) for task in tasks], limit)]


def preview(
    engine: Engine, actor: Actor, run: TrackedRun, task_key: str, verb: Verb, reason: str
) -> tuple[TaskPlan, str]:
    """The plan for the run as it is now, and the reason without secrets. Slow for a large run."""
    env = engine.environment(run.airflow)
    run_request, tasks = submit(env.api.run, run.ref), _read_tasks(env, run.ref)
    live, paused = run_request.result(), submit(pause_remark, env, run.dag_id)
    plan = _plan(engine, actor, live, verb, _find(tasks, task_key), tasks)
    plan = plan.model_copy(update={"is_paused": bool(paused.result())})
    return plan, redact(reason, secret_values(live.conf, run.secret_names))


def change_task(engine: Engine, click: Click, run: TrackedRun, plan: TaskPlan, reason: str) -> Request | None:
    origin, env = click._replace(endings=run.endings).origin(engine, run), engine.environment(run.airflow)
    if engine.settings.policy.needs_second_person(origin.dag):
        # The approver is shown the run's arguments.
        display.describe(engine, env, run)
    signature = action_views.signed(f"{views.VERBS[plan.verb].noted} from Slack", click.actor.person)
    return record(engine, _action_for(plan.verb)(plan=plan, reason=reason, signature=signature), origin)
