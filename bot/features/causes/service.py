"""Records failed tasks and their causes, retries them while their run goes on, and draws graphs."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

import structlog
from sqlalchemy import Connection, exists

from bot.airflow.errors import Conflict, Forbidden, NotFound, Rejected
from bot.airflow.load import Priority, priority
from bot.features.causes import store
from bot.features.causes import views as notice
from bot.features.causes import views as picture
from bot.features.causes.rules.graph import MAX_NODES
from bot.features.causes.rules.logs import FORBIDDEN_LOG, NO_LOG, LogExcerpt, missing_log, read_log
from bot.features.causes.rules.task_failures import notify_at, try_of, with_logs
from bot.features.causes.store import TASK_FAILURE_MESSAGE
from bot.features.causes.views import task_notice
from bot.kernel import access, clock
from bot.kernel.access import Actor, hides_details, reader_in
from bot.kernel.actions.action import Action, Origin, Placement, RequestContext
from bot.kernel.actions.model import Request
from bot.kernel.actions.service import record
from bot.kernel.actions.views import Words
from bot.kernel.database import runs, tables
from bot.kernel.database.records import Condition
from bot.kernel.engine import Engine
from bot.kernel.environment import Environment
from bot.kernel.errors import Refusal
from bot.kernel.facts import Fact, Gap, known
from bot.kernel.jobs import leases
from bot.kernel.jobs import store as jobs
from bot.kernel.jobs.runner import JobKind, NotYet, retry_as_job
from bot.kernel.jobs.store import Job
from bot.kernel.lookup import known_or_bare
from bot.kernel.model.dags import Selector
from bot.kernel.model.runs import CodeVersion, Run, State, Task
from bot.kernel.model.task_plans import NotApplicable, TaskPlan, Verb
from bot.kernel.model.tracking import Ending, FailedTasks, TrackedRun, TryState
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox.model import NOTE_MESSAGE, MessageData, Outgoing
from bot.kernel.outbox.render import Rendering
from bot.kernel.outbox.send import NOT_A_MEMBER, divert, find_route, upload_once
from bot.kernel.policy import Right
from bot.kernel.secrets.redaction import redact
from bot.runs import store as run_store
from bot.runs.service import display, progress
from bot.runs.service.actions import DOUBLE_CLICK_SECONDS, Click, follow, live_run, place_on_run
from bot.runs.service.diagnose import LOG_RETRY_SECONDS
from bot.runs.service.display import card_people, run_shown_in
from bot.runs.service.pauses import pause_remark
from bot.runs.service.report import with_details
from bot.runs.store import FAILURE_JOB, PICTURE_MESSAGE, poll_by
from bot.runs.views import actions, buttons
from bot.runs.views.parts import status
from bot.slack.blocks import Block, Message
from bot.slack.gateway import SlackRefused
from bot.slack.text import dag_name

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
    return notice.log_modal(
        failed,
        index,
        log_excerpt,
        url,
        buttons.run_value(run, ending_number),
        actor.channel,
        causes.map_labels,
    )


_CHANGED = "The task has been cleared or marked since, so I left it as it is."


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
            raise Conflict(f"{later[0].label} has failed since, and would be rerun too. Press Retry again.")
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


log = structlog.get_logger()
# Later than this, nobody is waiting for it any more.
WORTH_SECONDS = 600


class PictureData(MessageData):
    # Someone asked for the picture.
    asked: bool = False


def awaits_causes() -> Condition:
    """A picture that nobody asked for waits while the causes of failures are still to be read."""
    is_owed = (jobs.c.kind == FAILURE_JOB) & (jobs.c.airflow == outbox.c.airflow) & leases.is_due(tables.jobs)
    return (outbox.c.kind == PICTURE_MESSAGE) & ~outbox.c.is_urgent & exists().where(is_owed)


def send(engine: Engine, message: Outgoing) -> None:
    with engine.db.read() as db:
        run = runs.rows.one(db, message.run_pk)
    is_asked = PictureData.of(message).asked
    env, problem, is_sent = engine.environment(run.airflow), "", False
    try:
        route = find_route(engine, message)
        reader = reader_in(engine, route.channel, message.user_id, route.is_shared)
        is_hidden = hides_details(engine, reader, run.dag, run.owner_id)
        if is_hidden and is_asked:
            if reader.actor:
                _refuse(engine, message, run)
            else:
                divert(engine, message, route.channel)
            return
        is_wanted = clock.since(message.created_at) < WORTH_SECONDS and (
            is_asked or run.state is State.FAILED
        )
        if is_wanted and not is_hidden:
            with priority(Priority.PERSON if is_asked else Priority.LOW):
                tasks = env.api.tasks([run.ref])[run.ref]
                # A small graph is drawn task by task, so its groups do not matter.
                graph = env.api.graph(run.dag_id, with_groups=len(tasks) > MAX_NODES)
            title = f"{run.dag_id}: {status(run).word.lower()}"
            name = f"graph-{message.id}-{int(message.created_at.timestamp())}.png"
            upload_once(engine, message, route, name, title, picture.draw(title, graph, tasks))
            is_sent = True
    except (NotFound, Forbidden) as error:
        problem = str(error)
    except SlackRefused as error:
        if is_asked and error.code in NOT_A_MEMBER and divert(engine, message, message.channel):
            return
        problem = f"Slack refused the upload ({error.code})."
    if problem:
        log.warning("no picture", cause=problem, run_id=run.run_id)
    where = ""
    if (
        is_sent
        and message.diverted_from
        and (asked_in := engine.directory.channel(message.diverted_from)).can_post
    ):
        where = picture.picture_in_dm(asked_in.is_shared, engine.settings.is_sensitive(run.dag_id))
    with engine.adding_work() as db:
        if where:
            outbox.add_note(db, outbox.rows.one(db, message.parent_pk), f"picture-in-dm:{message.id}", where)
        if problem and is_asked:
            markup = picture.no_picture(
                message.user_id or "", dag_name(run.dag_id, engine.env_label(run.airflow))
            )
            outbox.add(
                db,
                f"no-picture:{message.id}",
                NOTE_MESSAGE,
                run.airflow,
                message.channel,
                user_id=message.user_id,
                parent_pk=message.parent_pk,
                data=MessageData(markup=markup, detail=problem),
            )
        # Slack names no message for an upload, so there is nothing to edit later.
        outbox.give_up(db, message)


def _refuse(engine: Engine, message: Outgoing, run: TrackedRun) -> None:
    person, key = message.user_id or "", f"no-picture:{message.id}"
    markup = picture.picture_needs_logs(person, dag_name(run.dag_id, engine.env_label(run.airflow)))
    with engine.adding_work() as db:
        outbox.add(
            db, key, NOTE_MESSAGE, run.airflow, person, user_id=person, data=MessageData(markup=markup)
        )
        outbox.give_up(db, message)


def ask_for_graph(engine: Engine, click: Click) -> bool:
    """Returns whether it goes to the person's DM, for want of a thread that they can see and post in."""
    run, person = click.run(engine, Right.VIEW, "show graph"), click.actor.person.id
    key, asked = f"picture:{person}:{clock.now().timestamp()}", PictureData(asked=True)
    channel = access.in_dm_if_viewer(engine, click.actor, engine.dag(run.dag)).channel
    with engine.adding_work() as db:
        thread = outbox.posted_as(db, channel, click.message_ts)
        if _asked_since(db, run.id, person, clock.after(-DOUBLE_CLICK_SECONDS)):
            return thread is None
        if thread:
            outbox.add_note(db, thread, f"asked-{key}", picture.graph_asked(click.actor.person.name))
            outbox.reply(db, key, PICTURE_MESSAGE, thread, user_id=person, run_pk=run.id, data=asked)
        else:
            outbox.add(
                db, key, PICTURE_MESSAGE, run.airflow, person, user_id=person, run_pk=run.id, data=asked
            )
    return thread is None


def _asked_since(db: Connection, run_pk: int, user_id: str, since: datetime) -> bool:
    c = outbox.c
    theirs = (c.run_pk == run_pk, c.kind == PICTURE_MESSAGE, c.user_id == user_id, c.created_at >= since)
    return any(PictureData.of(one).asked for one in outbox.rows.where(db, *theirs))
