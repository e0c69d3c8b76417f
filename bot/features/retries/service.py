"""Previews a plan, carries it out step by step, and looks for the runs that were missed meanwhile."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime

from sqlalchemy import Connection

from bot.airflow.errors import AirflowError, Forbidden, NotFound
from bot.airflow.load import Priority
from bot.features.alerts.model import ALERT_MESSAGE, Incident, Status
from bot.features.alerts.store import incidents
from bot.features.causes.rules.matching import is_same_cause
from bot.features.causes.service.task_failures import find_cause
from bot.features.days.rules import calendar_of
from bot.features.days.service.days import read_days
from bot.features.retries import rules, store, views
from bot.features.retries.actions import FailedRun, RetryAll
from bot.features.retries.model import (
    ADVANCE_JOB,
    GAPS_JOB,
    PLAN_MESSAGE,
    MissedRuns,
    Plan,
    Stage,
    Step,
    StepState,
    span_of,
)
from bot.features.upstream import store as lineages
from bot.features.upstream.model import Subject as LineageSubject
from bot.kernel import access, clock
from bot.kernel.access import Actor
from bot.kernel.actions import store as requests
from bot.kernel.actions.action import Origin
from bot.kernel.actions.service import record
from bot.kernel.database import runs
from bot.kernel.database.staleness import Redraw
from bot.kernel.engine import Engine
from bot.kernel.environment import Deadline, Environment
from bot.kernel.errors import Refusal
from bot.kernel.jobs import store as jobs
from bot.kernel.jobs.runner import JobKind
from bot.kernel.jobs.store import Job
from bot.kernel.lookup import known_or_bare
from bot.kernel.model.dags import Dag, DagRef
from bot.kernel.model.runs import State
from bot.kernel.model.tracking import TrackedRun
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox.model import NOTE_MESSAGE, MessageData, Outgoing
from bot.kernel.outbox.render import Rendering, Subject
from bot.runs import store as endings
from bot.runs.service import display
from bot.runs.views import buttons
from bot.slack.blocks import Block
from bot.slack.messages import Message

STOP = "stop retry all"
# A plan is looked at again after a tenth of the time for which it has stood still, within these limits.
SHORTEST_INTERVAL, LONGEST_INTERVAL = 2, 30
MAX_DAGS_READ, DAG_WAIT_SECONDS = 25, 0.5
_TOO_OLD = "That alert is too old for the bot to remember. Look its runs up in Airflow."


def _failed_runs(db: Connection, incident: Incident) -> list[TrackedRun]:
    """Of the incident, and of the others that share its alert."""
    message = outbox.rows.get(db, incident.message_pk)
    reported = incidents.reported_by(db, message) if message and message.kind == ALERT_MESSAGE else [incident]
    pks = {run.run_pk for one in reported if not one.closed_at for run in one.having(Status.FAILED)}
    return [run for run in runs.by_ids(db, list(pks)) if run.state is State.FAILED]


def _may_retry(engine: Engine, actor: Actor, run: TrackedRun) -> bool:
    is_own = run.owner_id == actor.person.id
    return access.may(engine, actor, RetryAll.right, known_or_bare(engine, run.dag), is_own)


def may_retry_all(engine: Engine, actor: Actor, _action_id: str, value: str) -> bool:
    with engine.db.read() as db:
        incident = incidents.rows.get(db, buttons.numbers(value)[0])
        failed = _failed_runs(db, incident) if incident else []
    return not failed or any(_may_retry(engine, actor, run) for run in failed)


def preview(engine: Engine, actor: Actor, incident_pk: int, message_ts: str | None) -> Block:
    """Stores the plan, so that confirming it retries these runs and no later ones."""
    with engine.db.read() as db:
        if (incident := incidents.rows.get(db, incident_pk)) is None:
            raise Refusal(_TOO_OLD)
        failed = _failed_runs(db, incident)
        clicked = outbox.posted_as(db, actor.channel, message_ts)
    if not (allowed := [run for run in failed if _may_retry(engine, actor, run)]):
        access.require(engine, actor, RetryAll.right, engine.dag(incident.dag), RetryAll.name)
        raise Refusal("None of these runs that you may retry is still failed.")
    viewable, pks = access.permitted(engine, actor), {run.id for run in allowed}
    others = [run for run in failed if run.id not in pks]
    dags = _read_dags(engine, allowed)
    with engine.db.read() as db:
        steps = _steps(engine, db, allowed)
    with engine.db.write() as db:
        plan = store.rows.add(
            db,
            airflow=incident.airflow,
            user_id=actor.person.id,
            user_name=actor.person.name,
            channel=actor.channel,
            alert_pk=clicked.id if clicked else incident.message_pk,
            steps=[step.model_dump() for step in steps[: rules.MAX_RUNS]],
            changed_at=clock.now(),
        )
    named = [run for run in others if viewable(known_or_bare(engine, run.dag))]
    paused = [dag.dag_id for dag in dags if dag.holds_runs]
    return views.preview(plan, paused, named, len(others) - len(named), len(steps) - len(plan.steps))


def _read_dags(engine: Engine, failed: Sequence[TrackedRun]) -> list[Dag]:
    """Asks Airflow for these runs' DAGs, as the cached list may not show a recent pause.

    A DAG that Airflow does not send in time is taken from the cached list.
    """
    refs, deadline = list(dict.fromkeys(run.dag for run in failed)), Deadline(DAG_WAIT_SECONDS)
    env = engine.environment(failed[0].airflow)
    for answer in [env.ask(env.catalog.fetch, ref.dag_id) for ref in refs[:MAX_DAGS_READ]]:
        with suppress(AirflowError):
            answer.wait(deadline.left)
    return [known_or_bare(engine, ref) for ref in refs]


def _steps(engine: Engine, db: Connection, failed: Sequence[TrackedRun]) -> list[Step]:
    """First comes a run that can show at once whether the cause is gone, and that has been tried least."""
    last, ranked = endings.latest_of(db, failed), []
    for run in failed:
        dag, ending = known_or_bare(engine, run.dag), last.get(run.id)
        row = lineages.find(db, LineageSubject(*run.ref))
        upstream = row.lineage.chain.steps[1:] if row and row.lineage.chain else ()
        step = Step(
            run_pk=run.id,
            dag_id=run.dag_id,
            run_id=run.run_id,
            ending_token=run.ending_token,
            task_ids=tuple(ending.failed.counts) if ending and ending.failed else (),
            cause=ending.cause if ending else "",
            after=tuple(one.run_pk for one in upstream if one.run_pk and one.run_pk != run.id),
            needs_approval=engine.settings.policy.needs_second_person(dag),
        )
        date = run.logical_date or run.due_at or run.created_at
        ranked.append(
            ((len(step.after), dag.holds_runs, step.needs_approval, run.endings, date, run.id), step)
        )
    return [step for _, step in sorted(ranked, key=lambda pair: pair[0])]


def _load(engine: Engine, pk: int) -> Plan:
    with engine.db.read() as db:
        if (plan := store.rows.get(db, pk)) is None:
            raise Refusal(_TOO_OLD)
    return plan


def _require_any(engine: Engine, actor: Actor, plan: Plan, action: str) -> None:
    with engine.db.read() as db:
        planned = runs.by_ids(db, [step.run_pk for step in plan.steps])
    if not any(_may_retry(engine, actor, run) for run in planned):
        dag = known_or_bare(engine, DagRef(plan.airflow, plan.steps[0].dag_id))
        access.require(engine, actor, RetryAll.right, dag, action)


def start(engine: Engine, actor: Actor, pk: int) -> None:
    _require_any(engine, actor, _load(engine, pk), RetryAll.name)
    with engine.adding_work() as db:
        plan = store.rows.one(db, pk)
        if plan.stage is not Stage.PREVIEWED or plan.user_id != actor.person.id:
            return
        alert = outbox.rows.get(db, plan.alert_pk)
        for other in store.running(db, plan.airflow):
            is_same_alert = alert and alert.kind == ALERT_MESSAGE and other.alert_pk == alert.id
            if is_same_alert or rules.overlaps(plan, other):
                raise Refusal(
                    f"{other.user_name} has pressed Retry all for this incident, and that is still under way."
                )
        _save(db, plan.model_copy(update={"stage": Stage.RUNNING}))
        _post(db, plan, "plan", PLAN_MESSAGE, MessageData())
        jobs.add(db, ADVANCE_JOB, plan.airflow, pk)


def stop(engine: Engine, actor: Actor, pk: int) -> None:
    """The runs that are retried already go on."""
    _require_any(engine, actor, _load(engine, pk), STOP)
    with engine.adding_work() as db:
        plan = store.rows.one(db, pk)
        if plan.stage is not Stage.RUNNING:
            raise Refusal("That is over already.")
        _save(db, plan.model_copy(update={"stage": Stage.STOPPED, "stopped_by": actor.person.name}))
        actor.record(db, STOP, "done", DagRef(plan.airflow, plan.steps[0].dag_id))


def _post(db: Connection, plan: Plan, what: str, kind: str, data: MessageData) -> None:
    key, person = f"retry-{what}:{plan.id}", plan.user_id
    if alert := outbox.rows.get(db, plan.alert_pk):
        outbox.reply(db, key, kind, alert, user_id=person, subject_pk=plan.id, data=data)
    else:
        outbox.add(db, key, kind, plan.airflow, person, user_id=person, subject_pk=plan.id, data=data)


def _save(db: Connection, plan: Plan) -> Plan:
    plan = store.save(db, plan)
    _show_on_alert(db, plan)
    return plan


def _show_on_alert(db: Connection, plan: Plan) -> None:
    alert, is_running = outbox.rows.get(db, plan.alert_pk), plan.stage is Stage.RUNNING
    line = views.progress_line(plan)
    if alert and alert.data.model_dump().get("retry_progress") != line:
        outbox.update_data(db, alert.id, retry_progress=line, is_retrying=is_running)
        incidents.redraw_message(db, alert.id, Redraw.ROUTINE_SOON if is_running else Redraw.SOON)


def _advance(engine: Engine, job: Job) -> datetime | None:
    env = engine.environment(job.airflow)
    with engine.db.read() as db:
        plan = store.rows.get(db, job.pk)
    if plan is None or plan.stage is not Stage.RUNNING:
        return None
    followed = [_follow(engine, env, plan, step) for step in plan.having(StepState.RETRIED)]
    with engine.adding_work() as db:
        if (before := store.rows.one(db, plan.id)).stage is not Stage.RUNNING:
            return None
        awaited = {pk for step in before.having(StepState.WAITING) for pk in step.after}
        states = {run.id: run.state for run in runs.by_ids(db, list(awaited))}
        plan = before.with_steps([*followed, *_abandoned(db, before)])
        plan = plan.model_copy(update={"stage": rules.stage_of(plan)})
        if plan.stage is Stage.RUNNING:
            plan = plan.with_steps(rules.blocked(plan, states))
        if plan == before and clock.now() - plan.changed_at > rules.LONGEST_STANDSTILL:
            plan = plan.model_copy(update={"stage": Stage.EXPIRED})
        plan = plan if plan == before else store.save(db, plan)
        _show_on_alert(db, plan)
        if plan.stage is not Stage.RUNNING:
            _finish(db, plan)
            return None
    for batch in rules.next_batches(plan, states):
        _request(engine, env, plan, batch)
    return clock.after(min(LONGEST_INTERVAL, max(SHORTEST_INTERVAL, clock.since(plan.changed_at) / 10)))


def _abandon(_engine: Engine, db: Connection, job: Job) -> None:
    if (plan := store.rows.get(db, job.pk)) and plan.stage is Stage.RUNNING:
        _finish(db, _save(db, plan.model_copy(update={"stage": Stage.EXPIRED})))


ADVANCE = JobKind(ADVANCE_JOB, _advance, concurrency=2, abandon=_abandon)


def _abandoned(db: Connection, plan: Plan) -> list[Step]:
    """A request that the bot gave up on is closed without a word to its plan."""
    asked = {step.request_key for step in plan.having(StepState.REQUESTED)}
    lost = {key for key in asked if requests.active_with_key(db, key) is None}
    return [
        step.to(StepState.LEFT_ALONE, views.UNKNOWN)
        for step in plan.having(StepState.REQUESTED)
        if step.request_key in lost
    ]


def _follow(engine: Engine, env: Environment, plan: Plan, step: Step) -> Step:
    with engine.db.read() as db:
        run = runs.rows.one(db, step.run_pk)
    try:
        tasks = env.api.tasks([run.ref])[run.ref]
        state = rules.state_after_retry(step, run, tasks)
        if state is StepState.FAILED:
            failed = next((task for task in tasks if task.state == "failed"), None)
            cause = find_cause(engine, env, run, env.api.run(run.ref), failed)[0] if failed else ""
            return step.to(state, cause).model_copy(
                update={"has_same_cause": is_same_cause(step.cause, cause)}
            )
        if state is StepState.RETRIED and env.catalog.fetch(run.dag_id).holds_runs:
            # The first run has to be waited for, as nothing else can show that the cause is gone.
            return step.to(StepState.PAUSED if plan.having(StepState.PASSED) else state, views.IS_PAUSED)
    except (NotFound, Forbidden) as error:
        return step.to(StepState.LEFT_ALONE, views.unfollowed(str(error)))
    return step.to(state, "" if step.remark == views.IS_PAUSED else step.remark)


def _request(engine: Engine, env: Environment, plan: Plan, batch: Sequence[Step]) -> None:
    """With the person's rights as they are now."""
    actor = Actor(engine.directory.person(plan.user_id, certain=True), plan.channel)
    with engine.db.read() as db:
        run = runs.rows.one(db, batch[0].run_pk)
    dag = known_or_bare(engine, run.dag)
    # Without the right for the DAG, a person may retry only their own runs.
    names_run = len(batch) == 1 or not access.may(engine, actor, RetryAll.right, dag)
    if names_run and batch[0].needs_approval:
        # The approver is shown the run's arguments.
        with suppress(NotFound, Forbidden):
            display.describe(engine, env, run)
    failed = tuple(FailedRun(pk=step.run_pk, run_id=step.run_id, mark=step.ending_token) for step in batch)
    try:
        record(
            engine, RetryAll(plan_pk=plan.id, failed=failed), Origin(actor, dag, run if names_run else None)
        )
    except Refusal as error:
        with engine.adding_work() as db:
            store.update_steps(db, plan.id, [step.to(StepState.LEFT_ALONE, str(error)) for step in batch])


def _finish(db: Connection, plan: Plan) -> None:
    if markup := views.needs_attention(plan):
        _post(db, plan, "over", NOTE_MESSAGE, MessageData(markup=markup))
    if plan.stage is Stage.DONE:
        for dag_id in {step.dag_id for step in plan.having(StepState.PASSED, StepState.PAUSED)}:
            jobs.add(db, GAPS_JOB, plan.airflow, f"{plan.id} {dag_id}")


def _find_gaps(engine: Engine, job: Job) -> None:
    """Looks from the DAG's first failed run up to now."""
    env, (pk, dag_id) = engine.environment(job.airflow), job.key.split(" ", 1)
    if not known_or_bare(engine, DagRef(job.airflow, dag_id)).kind.is_due_by_time:
        return
    with engine.db.read() as db:
        steps = [step for step in store.rows.one(db, int(pk)).steps if step.dag_id == dag_id]
        failed = runs.by_ids(db, [step.run_pk for step in steps])
    dates = (run.logical_date if run.run_type == "scheduled" else None for run in failed)
    since = min(date or run.created_at for date, run in zip(dates, failed, strict=True)).astimezone(UTC)
    until, missing = env.api.now().astimezone(UTC), 0
    with suppress(Forbidden, NotFound, Refusal):
        days = read_days(engine, env, dag_id, env.api.backfills.timetable(dag_id), span_of(since, until))
        missing = calendar_of(days).missing_runs
    if missing:
        with engine.adding_work() as db:
            plan = store.rows.one(db, int(pk))
            gaps = [one for one in plan.gaps if one.dag_id != dag_id]
            gap = MissedRuns(dag_id=dag_id, runs=missing, since=since, until=until)
            store.save(db, plan.model_copy(update={"gaps": (*gaps, gap)}))


FIND_GAPS = JobKind(GAPS_JOB, _find_gaps, Priority.LOW)


def render_plan(rendering: Rendering) -> Message:
    with rendering.engine.db.read() as db:
        plan = store.rows.one(db, rendering.message.subject_pk)
    return views.plan_message(plan, rendering.is_hidden)


def subjects_of_plan(_engine: Engine, db: Connection, message: Outgoing) -> list[Subject]:
    plan = store.rows.one(db, message.subject_pk)
    return [Subject(DagRef(plan.airflow, dag_id)) for dag_id in {step.dag_id for step in plan.steps}]
