"""Reruns, retries, marks or skips one task of a run, as its preview showed."""

import threading
from collections.abc import Sequence

from cachetools import TTLCache
from sqlalchemy import Connection

from bot.airflow.errors import Conflict
from bot.core.errors import Refusal
from bot.core.model.requests import Outcome, Request
from bot.core.model.runs import ACTIVE, ENDED, RunRef, Task
from bot.core.model.tracking import TaskMark, TrackedRun
from bot.core.runs import task_plans
from bot.core.runs.task_plans import TaskPlan, Verb
from bot.core.security.access import Person
from bot.core.security.redaction import redact
from bot.core.security.secrets import secret_values
from bot.core.text.search import rank, simplify
from bot.engine.requests.action import Action, Job, Origin, Placement
from bot.engine.requests.clicks import Click, place_on_run
from bot.engine.requests.following import follow
from bot.engine.requests.record import record
from bot.engine.runs import outputs
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.environment import Environment
from bot.slack.views import actions as words
from bot.slack.views.runs import tasks as task_words
from bot.slack.views.runs.tasks import option_key
from bot.store import runs

# A search asks at each key, and a run with thousands of tasks takes many requests to list.
_recent_tasks: TTLCache[RunRef, list[Task]] = TTLCache(50, 20)
_lock = threading.Lock()


class ChangeTask(Action):
    name = "change task"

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
        return task_words.terms(self.plan, self.reason)

    def audit_detail(self) -> str:
        return " ".join(task_words.terms(self.plan, self.reason))

    def approved(self, db: Connection, job: Job, approver: Person) -> "ChangeTask":
        return self.model_copy(update={"signature": f"{self.signature} {words.signed('Approved', approver)}"})

    def perform(self, job: Job) -> None:
        changes, live, verb = job.env.api.task_changes, job.reread(), self.plan.verb
        tasks = job.env.api.tasks([live.ref])[live.ref]
        task = _find(tasks, option_key(self.plan.task))
        if not (job.is_repeat and task_plans.has_effect(self.plan, task)):
            current = self._plan_now(job, task, tasks)
            changes.set_note(live.ref, task, f"{self.signature}\n{self.reason}".strip())
            if verb.mark:
                # Before Airflow hears of it, as the run may end at once.
                with job.engine.db.write() as db:
                    runs.add_task_mark(db, job.run.id, self._mark(job))
            changes.carry_out(live, current)
        elif task.state == "none":
            # The earlier try may have stopped between two clears, and nothing has run since.
            changes.carry_out(live, self.plan)
        after = job.env.api.run(live.ref)
        if (
            verb.mark
            and live.state not in ACTIVE
            and (after.state, after.ended_at) == (live.state, live.ended_at)
        ):
            changes.queue(live.ref)
        job.reread()

    def _plan_now(self, job: Job, task: Task, tasks: Sequence[Task]) -> TaskPlan:
        if not task_plans.is_as_previewed(self.plan, task):
            raise Conflict(f"{task.label} has changed since the preview, so I left it as it is.")
        try:
            current = job.env.api.task_changes.preview(job.run.ref, self.plan.verb, task, tasks)
        except task_plans.NotApplicable as error:
            raise Conflict(str(error)) from None
        if current.goes_beyond(self.plan):
            raise Conflict("It would now affect more tasks than the preview showed, so I changed nothing.")
        return current

    def took_effect(self, job: Job) -> bool:
        tasks = job.env.api.tasks([job.run.ref])[job.run.ref]
        wanted = task_plans.key(self.plan.task)
        return any(
            task_plans.key(task) == wanted and task_plans.has_effect(self.plan, task) for task in tasks
        )

    def closed(self, db: Connection, job: Job, outcome: Outcome, reason: str) -> None:
        request = job.request
        if outcome is Outcome.DONE:
            job.tell(
                db, "done", task_words.done(request, self.plan), self.reason and f"Reason: {self.reason}"
            )
            return
        runs.remove_task_mark(db, job.run.id, request.id)
        super().closed(db, job, outcome, reason)

    def _mark(self, job: Job) -> TaskMark:
        return TaskMark(
            request_pk=job.request.id,
            label=self.plan.task.label,
            is_skip=self.plan.verb is Verb.SKIP,
            by=job.request.user_name,
        )


def _find(tasks: Sequence[Task], key: str) -> Task:
    # Of a task in a loop, the latest pass.
    for task in reversed(tasks):
        if option_key(task) == key:
            return task
    raise Conflict("This run no longer has that task.")


def _read_tasks(env: Environment, ref: RunRef) -> list[Task]:
    tasks = env.api.tasks([ref])[ref]
    with _lock:
        _recent_tasks[ref] = tasks
    return tasks


def changeable_run(engine: Engine, click: Click) -> TrackedRun:
    run = click.run(engine, ChangeTask.right, ChangeTask.name)
    if run.state not in ACTIVE + ENDED:
        raise Refusal("Airflow has no such run, so it has no tasks to act on.")
    return run


def prefetch_tasks(engine: Engine, run: TrackedRun) -> None:
    env = engine.environment(run.airflow)
    env.ask(_read_tasks, env, run.ref)


def search_tasks(engine: Engine, run: TrackedRun, query: str, limit: int) -> list[Task]:
    env = engine.environment(run.airflow)
    with _lock:
        known = _recent_tasks.get(run.ref)
    tasks = task_plans.by_urgency(known or env.ask(_read_tasks, env, run.ref).wait())
    return [tasks[index] for index in rank(query, [simplify(task.label) for task in tasks], limit)]


def preview(engine: Engine, run: TrackedRun, task_key: str, verb: Verb, reason: str) -> tuple[TaskPlan, str]:
    """The plan for the run as it is now, and the reason without secrets. Slow for a large run."""
    env = engine.environment(run.airflow)
    live, tasks = env.ask(env.api.run, run.ref), _read_tasks(env, run.ref)
    plan = env.api.task_changes.preview(run.ref, verb, _find(tasks, task_key), tasks)
    return plan, redact(reason, secret_values(live.wait().conf, run.secret_names))


def change_task(engine: Engine, click: Click, run: TrackedRun, plan: TaskPlan, reason: str) -> Request | None:
    origin, env = click._replace(endings=run.endings).origin(engine, run), engine.environment(run.airflow)
    if engine.settings.policy.needs_second_person(origin.dag):
        # The approver is shown the run's arguments.
        outputs.describe(engine, env, run)
    signature = words.signed(f"{task_words.VERBS[plan.verb].noted} from Slack", click.actor.person)
    return record(engine, ChangeTask(plan=plan, reason=reason, signature=signature), origin)
