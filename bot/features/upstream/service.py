"""Reads lineages from Airflow, keeps the stored ones current, and prepares them for a reader."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from datetime import datetime
from typing import Any, TypeVar

from sqlalchemy import Connection

from bot.airflow.errors import AirflowError, Forbidden, NotFound, Rejected, is_outage
from bot.airflow.load import Priority, submit
from bot.features.causes.service import task_failures
from bot.features.upstream import rules, store, views
from bot.features.upstream.model import (
    Chain,
    Lineage,
    Step,
    StepStatus,
    Subject,
    TrackedLineage,
    may_have_parent,
)
from bot.features.upstream.rules import Facts, UnreadableError, waiters_among
from bot.features.upstream.views import LineageDisplay
from bot.kernel import access, clock
from bot.kernel.access import Actor, Reader, hides_details
from bot.kernel.database import runs
from bot.kernel.engine import Engine
from bot.kernel.environment import Environment
from bot.kernel.facts import Complete, Fact, Gap, derived, known
from bot.kernel.jobs import store as jobs
from bot.kernel.jobs.runner import JobKind, report
from bot.kernel.jobs.store import Job
from bot.kernel.lookup import known_or_bare
from bot.kernel.model.dags import Condition, Dag, DagRef, GraphTask
from bot.kernel.model.runs import ACTIVE, Awaited, Run, RunRef, State, Task
from bot.kernel.model.tracking import TrackedRun, ending_token
from bot.kernel.outbox.model import Outgoing
from bot.kernel.outbox.render import Rendering
from bot.kernel.policy import Right
from bot.kernel.secrets.redaction import redact
from bot.runs import store as endings
from bot.runs.rules import local_day
from bot.runs.service import progress, reconcile
from bot.runs.service.display import secrets_of
from bot.runs.store import NOTICE_MESSAGE
from bot.runs.views.parts import Additions, RunDisplay
from bot.slack.gateway import SlackError
from bot.slack.messages import Message
from bot.slack.text import is_direct

Result = TypeVar("Result")

LATEST_RUNS = 10

MAX_CHILDREN = 5
# From this release a triggered run has a type of its own. Before it, the type is "manual".
TRIGGERED_TYPE_SINCE = (3, 3)
_FAILING = (StepStatus.FAILED, StepStatus.TASK_FAILED)

# A slow Airflow holds alerts up no longer than this. They are then posted by themselves.
WAIT_SECONDS = 3
# A lineage is read again after a fifth of the time for which it has stayed the same, within these limits.
SHORTEST_INTERVAL, LONGEST_INTERVAL = 10, 600
MAX_SHARING_SECONDS = 5
# A follow-up to a status is dropped if it cannot start within this time.
LATEST_START_SECONDS = 60
RUNS_LOOKED_AT = 10


class LiveFacts(Facts):
    """Asks each question once, so chains that are traced together share the readings of their root.

    With `prefetches`, for a person who waits, what each step is likely to need is asked for at once.
    """

    def __init__(self, env: Environment, prefetches: bool = False) -> None:
        self.env, self.asked_at = env, clock.now()
        self._api, self._answers = env.api, dict[Hashable, Any]()
        self._prefetches, self._prefetched = prefetches, dict[Hashable, Future[Any]]()

    def _prefetch(self, read: Callable[[str], object], dag_id: str) -> None:
        key = (read, (dag_id,))
        if self._prefetches and key not in self._answers and key not in self._prefetched:
            self._prefetched[key] = submit(read, dag_id)

    def _ask(self, read: Callable[..., Result], *arguments: Hashable) -> Result | None:
        if (key := (read, arguments)) not in self._answers:
            try:
                early = self._prefetched.pop(key, None)
                self._answers[key] = early.result() if early else read(*arguments)
            except NotFound:
                self._answers[key] = None
            except Forbidden as error:
                raise UnreadableError from error
        answer: Result | None = self._answers[key]
        return answer

    def dag(self, dag_id: str) -> Dag | None:
        return self._ask(self.env.catalog.fetch, dag_id)

    def run(self, dag_id: str, run_id: str) -> Run | None:
        return self._ask(self._api.run, RunRef(self.env.name, dag_id, run_id))

    def _remember(self, runs: Sequence[Run]) -> None:
        for run in runs:
            self._answers.setdefault((self._api.run, (run.ref,)), run)

    def run_for(self, dag_id: str, logical_date: datetime) -> Run | None:
        run = self._ask(self._api.dependencies.run_for, dag_id, logical_date)
        self._remember([run] if run else [])
        return run

    def runs_for(self, dag_id: str, first: datetime, last: datetime) -> Fact[Sequence[Run]]:
        found = self._ask(self._api.dependencies.runs_for, dag_id, first, last) or Complete([], self.asked_at)
        self._remember(known(found))
        return found

    def latest_runs(self, dag_id: str) -> Sequence[Run]:
        self._prefetch(self.env.catalog.fetch, dag_id)
        if (dag := self.env.catalog.known(dag_id)) and dag.kind.uses_assets:
            self._prefetch(self._api.dependencies.condition, dag_id)
        self._remember(runs := self._ask(self._api.latest_runs, dag_id, LATEST_RUNS) or ())
        return runs

    def tasks(self, ref: RunRef) -> Sequence[Task]:
        # The details say what must be kept out of a failed task's cause.
        for read in (self.env.catalog.fetch, self.env.catalog.details, self._api.graph):
            self._prefetch(read, ref.dag_id)
        return (self._ask(self._api.tasks, (ref,)) or {}).get(ref, ())

    def graph(self, dag_id: str) -> Sequence[GraphTask]:
        return self._ask(self._api.graph, dag_id) or ()

    def awaited(self, ref: RunRef, task: Task) -> Awaited:
        return self._ask(self._api.dependencies.awaited, ref, task) or Awaited()

    def group_members(self, ref: RunRef, group_id: str) -> tuple[str, ...]:
        return self._ask(self._api.dependencies.group_members, ref, group_id) or ()

    def condition(self, dag_id: str) -> Fact[Condition | None]:
        return self._ask(self._api.dependencies.condition, dag_id) or Complete(None, self.asked_at)

    def consumers(self, dag_id: str) -> Fact[Sequence[str]]:
        has_any = any(dag.kind.uses_assets for dag in self.env.catalog.snapshot())
        found = self._ask(self._api.dependencies.consumers, dag_id) if has_any else None
        return found or Complete((), self.asked_at)

    def waiting_runs(self, dag_id: str) -> Fact[Sequence[RunRef]]:
        waiting = self._ask(self._api.dependencies.waiting_tasks) or Complete([], self.asked_at)
        refs = {ref for ref, task in known(waiting) if task.dependency and task.dependency.dag_id == dag_id}
        return derived(sorted(refs), [waiting])


def may_view(engine: Engine, viewer: Actor, airflow: str) -> Callable[[str], bool]:
    permitted = access.permitted(engine, viewer)
    return lambda dag_id: permitted(known_or_bare(engine, DagRef(airflow, dag_id)))


def read_chain(
    engine: Engine, facts: LiveFacts, subject: Subject, explains_own: bool = False
) -> Chain | None:
    """Without `explains_own`, no reason is read for a subject that is its own root, as its card has one."""
    chain = rules.trace(facts, subject)
    if chain is None or not (chain.leads_upstream or explains_own):
        return chain
    live = {step: facts.run(step.dag_id, step.run_id) for step in chain.steps if step.run_id}
    reconcile.observe(engine, facts.env, [run for run in live.values() if run], facts.asked_at)
    steps: list[Step] = []
    for step in chain.steps:
        with engine.db.read() as db:
            run = live.get(step)
            tracked = runs.find(db, run.ref) if run else None
        is_last = step is chain.steps[-1] and not chain.is_cut
        if step.date:
            step = step.model_copy(
                update={"local_day": local_day(facts.env.catalog.known(step.dag_id), step.date)}
            )
        if not (run and tracked):
            steps.append(step)
        elif tracked.state is State.CANCELLED:
            # What it waited for is then beside the point.
            cancelled = {"status": StepStatus.CANCELLED, "task": None, "at": run.ended_at}
            return Chain(steps=(*steps, _stored(step.model_copy(update=cancelled), tracked)))
        else:
            steps.append(_stored(_explained(engine, facts, step, tracked, run) if is_last else step, tracked))
    return chain.model_copy(update={"steps": tuple(steps)})


def _stored(step: Step, run: TrackedRun) -> Step:
    can_retry = run.can_retry and step.status in (*_FAILING, StepStatus.CANCELLED)
    for_buttons = {"run_pk": run.id, "endings": run.endings, "can_retry": can_retry}
    return step.model_copy(update=for_buttons | {"is_rejected": run.state is State.REJECTED})


def _explained(engine: Engine, facts: LiveFacts, step: Step, run: TrackedRun, live: Run) -> Step:
    """With the reason that the run's own card would give."""
    env, found = facts.env, dict[str, object]()
    with suppress(Forbidden, NotFound, Rejected):
        if step.task and step.task.map_label:
            found["map_label"] = redact(step.task.map_label, secrets_of(env, run, live))
        if step.status is StepStatus.FAILED:
            # The store may have moved on to a later ending than the one that these tasks are of.
            is_same = run.ending_token == ending_token(live)
            reconcile.classify_runs(engine, env, [run], {run.ref: facts.tasks(run.ref)} if is_same else None)
            with engine.db.read() as db:
                ending = endings.numbered(db, run.id, run.endings)
            found["reason"] = ending.explanation if ending else ""
        if step.status in _FAILING and step.task:
            found["cause"], _ = task_failures.find_cause(engine, env, run, live, step.task)
        is_busy = step.task is not None and step.task.state == "running"
        if step.status in (StepStatus.QUEUED, StepStatus.RUNNING) and not is_busy:
            progress.refresh(engine, env, [run.id])
            with engine.db.read() as db:
                waits = runs.rows.one(db, run.id).progress
            found |= {"reason": waits.waiting, "reason_until": waits.waiting_until}
    return step.model_copy(update=found)


def read_lineage(
    engine: Engine, facts: LiveFacts, subject: Subject, chain: Chain | None, stored: Lineage | None = None
) -> Lineage:
    """Adds the rest to the subject's chain. A parent is looked for only where nothing is `stored`."""
    own = chain.steps[0] if chain else None
    with suppress(UnreadableError):
        if own and own.run_id and (run := facts.run(own.dag_id, own.run_id)):
            held_up = rules.held_up_by(facts, run) if own.status in _FAILING else rules.HeldUp(())
            lineage = Lineage(chain=chain, held_up=held_up.dag_ids, holds_up_more=held_up.may_be_more)
            if not subject.run_id:
                return lineage
            parent = stored.parent if stored else _parent(engine, facts, run)
            return lineage.model_copy(update={"parent": parent, "children": _children(facts, run.ref)})
    return Lineage(chain=chain)


def _children(facts: LiveFacts, ref: RunRef) -> tuple[RunRef, ...]:
    triggers = [
        (task, task.dependency) for task in facts.tasks(ref) if task.dependency and task.dependency.is_trigger
    ]
    return tuple(
        RunRef(ref.airflow, dependency.dag_id, run_id)
        for task, dependency in triggers[:MAX_CHILDREN]
        for run_id in facts.awaited(ref, task).run_ids
    )


def _parent(engine: Engine, facts: LiveFacts, run: Run) -> RunRef | None:
    api = facts.env.api
    with engine.db.read() as db:
        tracked = runs.find(db, run.ref)
    is_by_hand = run.run_type == "manual" and api.version() >= TRIGGERED_TYPE_SINCE
    with suppress(Forbidden, NotFound, Rejected):
        if tracked and may_have_parent(tracked) and not is_by_hand:
            return api.dependencies.parent(run.ref)
    return None


def classify_failed_waiters(engine: Engine, env: Environment, stored: Iterable[TrackedRun]) -> None:
    """Reads the endings of the failed runs that waited for a DAG. One short list tells which those are."""
    if failed := [run for run in stored if run.state is State.FAILED and not run.is_classified]:
        with suppress(AirflowError, TimeoutError):
            submit(_classify_waiters, engine, env, failed).result(WAIT_SECONDS)


def _classify_waiters(engine: Engine, env: Environment, failed: Sequence[TrackedRun]) -> None:
    # A run's timeout skips its sensors.
    tasks = env.api.tasks([run.ref for run in failed], ["failed", "skipped"])
    reconcile.classify_runs(
        engine, env, [run for run in failed if any(task.waits_for_dag for task in tasks[run.ref])]
    )


class _SharedFacts:
    """Lets consecutive jobs share Airflow's answers, so that many chains with one root read the root once."""

    def __init__(self, _engine: Engine, env: Environment) -> None:
        self._facts = LiveFacts(env)

    def fresh_for(self, row: TrackedLineage) -> LiveFacts:
        oldest = max(filter(None, [row.wanted_at, row.read_at, clock.after(-MAX_SHARING_SECONDS)]))
        if self._facts.asked_at < oldest:
            self._facts = LiveFacts(self._facts.env)
        return self._facts


def refresh(engine: Engine, job: Job) -> None:
    """While an alert waits, only the chain is read. Another job then reads the rest of the lineage."""
    with engine.db.read() as db:
        row = store.rows.get(db, job.pk)
        if row is None or row.wanted_at is None:
            return
        run, viewers = runs.rows.get(db, row.run_pk), engine.extensions(store.LineageViewer)
        has_viewer = any(viewer.shows(db, row.subject.dag, row.run_pk) for viewer in viewers)
    if not (has_viewer or (run and run.followed)):
        with engine.db.write() as db:
            store.stop_refreshing(db, row)
        return
    facts = engine.instance(_SharedFacts, engine.environment(job.airflow)).fresh_for(row)
    chain = read_chain(engine, facts, row.subject)
    if job.kind == store.ALERT_JOB:
        lineage = Lineage(chain=chain, parent=row.lineage.parent, children=row.lineage.children)
        with engine.adding_work() as db:
            store.save(db, row, lineage, run, facts.asked_at, is_complete=False)
            jobs.add(db, store.EVENT_JOB, job.airflow, row.id)
        return
    lineage = read_lineage(engine, facts, row.subject, chain, row.lineage if row.is_complete else None)
    is_waiting = bool(run and run.state is State.RUNNING and waiters_among(facts.tasks(run.ref)))
    with engine.adding_work() as db:
        store.save(db, row, lineage, run, facts.asked_at, is_complete=True)
        if has_viewer or is_waiting or lineage.held_up:
            jobs.add(db, store.RECHECK_JOB, job.airflow, row.id, _recheck_time(store.rows.one(db, row.id)))
        else:
            store.stop_refreshing(db, row)


def _recheck_time(row: TrackedLineage) -> datetime:
    return clock.after(min(LONGEST_INTERVAL, max(SHORTEST_INTERVAL, clock.since(row.changed_at) / 5)))


def _abandon(_engine: Engine, db: Connection, job: Job) -> None:
    if row := store.rows.get(db, job.pk):
        store.stop_refreshing(db, row)


JOBS = (
    JobKind(store.ALERT_JOB, refresh, Priority.HIGH, concurrency=2, abandon=_abandon),
    JobKind(store.EVENT_JOB, refresh, Priority.NORMAL, concurrency=2, abandon=_abandon),
    JobKind(store.RECHECK_JOB, refresh, Priority.POLL, abandon=_abandon),
)


def shown_to(engine: Engine, viewer: Actor, airflow: str, lineage: Lineage) -> LineageDisplay:
    shown = _display(engine, Reader(viewer), airflow, lineage.seen_by(may_view(engine, viewer, airflow)))
    chain = shown.lineage.chain
    root = known_or_bare(engine, DagRef(airflow, chain.root.dag_id)) if chain else None
    return shown._replace(may_retry_root=root is not None and access.may(engine, viewer, Right.RETRY, root))


def _display(engine: Engine, reader: Reader, airflow: str, seen: Lineage) -> LineageDisplay:
    if seen.chain:
        chain = seen.chain.without_causes(
            lambda dag_id: hides_details(engine, reader, DagRef(airflow, dag_id))
        )
        seen = seen.model_copy(update={"chain": chain})
    ui = engine.environment(airflow).ui
    return LineageDisplay(seen, airflow, clock.now().date(), ui.run if ui else None)


def _viewer(engine: Engine, user_id: str, channel: str) -> Actor:
    return Actor(engine.directory.person(user_id, certain=True), channel)


def may_name(engine: Engine, user_id: str, channel: str, airflow: str) -> Callable[[str], bool]:
    """A message shows what its person may view there: a card's owner, or an alert's subscriber.

    A subscription from the settings file has no person, so its `user_id` is empty. It
    names the DAGs that are declared for the channel, and those that
    are hidden from nobody.
    """
    if user_id:
        return may_view(engine, _viewer(engine, user_id, channel), airflow)
    declared = [one.selector for one in engine.settings.file.subscriptions if one.channel == channel]
    is_public = engine.settings.policy.viewable_by_all(channel)

    def is_named(dag_id: str) -> bool:
        dag = known_or_bare(engine, DagRef(airflow, dag_id))
        return is_public(dag) or any(selector.matches(dag) for selector in declared)

    return is_named


def shown_in(
    engine: Engine, message: Outgoing, about: TrackedRun | DagRef, reader: Reader
) -> LineageDisplay | None:
    """The stored lineage, for this message's person. It never asks Airflow."""
    run = about if isinstance(about, TrackedRun) else None
    with engine.db.read() as db:
        row = store.find(db, Subject(*(about.ref if isinstance(about, TrackedRun) else about)))
    user_id, airflow = message.user_id, message.airflow
    if row is None or user_id is None or not (lineage := row.current_for(run)).is_worth_showing:
        return None
    if user_id and is_direct(message.channel):
        return shown_to(engine, _viewer(engine, user_id, message.channel), airflow, lineage)
    # In a channel, whoever presses Retry is checked then.
    seen = lineage.seen_by(may_name(engine, user_id, message.channel, airflow))
    return _display(engine, reader, airflow, seen)


def follow_up(engine: Engine, actor: Actor, subject: Subject, send: Callable[[Message], None]) -> None:
    """Returns at once. `send` is called from another thread, and only if there is something to say."""
    if not _may_have_lineage(engine, subject):
        return
    env, asked_at = engine.environment(subject.airflow), clock.now()

    def answer() -> Message | None:
        facts = LiveFacts(env, prefetches=True)
        try:
            lineage = read_lineage(engine, facts, subject, read_chain(engine, facts, subject))
        except AirflowError as error:
            # The status itself says when Airflow is down.
            return None if is_outage(error) else views.unchecked(subject.dag_id, Gap.ERROR)
        shown = shown_to(engine, actor, env.name, lineage)
        return views.follow_up(shown, subject.dag_id) if shown.lineage.is_worth_showing else None

    def read_and_send() -> None:
        try:
            with suppress(SlackError):
                if clock.since(asked_at) < LATEST_START_SECONDS and (message := answer()):
                    send(message)
        except Exception as error:
            report(error, dag_id=subject.dag_id)

    env.after_answering(read_and_send)


def _may_have_lineage(engine: Engine, subject: Subject) -> bool:
    """A DAG whose latest runs all went well, and that no asset starts, costs no request."""
    dag = engine.known_dag(subject.dag)
    if subject.run_id or (dag and dag.is_started_by_assets):
        return True
    with engine.db.read() as db:
        latest = runs.latest(db, subject.dag, RUNS_LOOKED_AT)
    return any(run.state in (State.RUNNING, State.FAILED) for run in latest)


def card_additions(rendering: Rendering, display: RunDisplay) -> Additions:
    """The chain is on the card while the run goes on, and on its latest notice once it has ended."""
    run = display.run
    shown = shown_in(rendering.engine, rendering.addressed, run, rendering.reader)
    chain = Additions(problems=views.trouble_lines(shown), buttons=views.root_buttons(shown))
    if rendering.message.kind != NOTICE_MESSAGE:
        return (chain if run.state in ACTIVE else Additions())._replace(remarks=views.family_lines(shown))
    if display.ending and display.ending.number == run.endings and run.state not in ACTIVE:
        return chain._replace(buttons=[*chain.buttons, *views.notify_buttons(shown)])
    return Additions()
