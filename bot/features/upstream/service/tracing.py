"""Answers the questions of a chain from a live Airflow."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from datetime import datetime
from typing import Any, TypeVar

from bot.airflow.errors import AirflowError, Forbidden, NotFound, Rejected
from bot.airflow.load import submit
from bot.features.causes import service as task_failures
from bot.features.upstream.model import Chain, Lineage, Step, StepStatus, Subject, may_have_parent
from bot.features.upstream.rules import chains
from bot.features.upstream.rules.steps import Facts, UnreadableError
from bot.kernel import access, clock
from bot.kernel.access import Actor
from bot.kernel.database import runs
from bot.kernel.engine import Engine
from bot.kernel.environment import Environment
from bot.kernel.lookup import known_or_bare
from bot.kernel.model.dags import Condition, Dag, DagRef, GraphTask
from bot.kernel.model.runs import Awaited, Run, RunRef, State, Task
from bot.kernel.model.tracking import TrackedRun, ending_mark
from bot.runs import store as endings
from bot.runs.service import progress, reconcile

Result = TypeVar("Result")

LATEST_RUNS = 10

MAX_CHILDREN = 5
# Since then a triggered run has a type of its own. Before, it looks like one started by hand.
TRIGGERED_TYPE_SINCE = (3, 3)
_FAILING = (StepStatus.FAILED, StepStatus.TASK_FAILED)

# A slow Airflow holds alerts up no longer than this. They are then posted by themselves.
WAIT_SECONDS = 3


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

    def latest_runs(self, dag_id: str) -> Sequence[Run]:
        self._prefetch(self.env.catalog.fetch, dag_id)
        if (known := self.env.catalog.known(dag_id)) and known.is_started_by_assets:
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

    def condition(self, dag_id: str) -> Condition | None:
        dag = self.dag(dag_id)
        return (
            self._ask(self._api.dependencies.condition, dag_id) if dag and dag.is_started_by_assets else None
        )

    def consumers(self, dag_id: str) -> Sequence[str]:
        if not any(dag.is_started_by_assets for dag in self.env.catalog.snapshot()):
            return ()
        return self._ask(self._api.dependencies.consumers, dag_id) or ()

    def waiting_runs(self, dag_id: str) -> Sequence[RunRef]:
        waiting = self._ask(self._api.dependencies.waiting_tasks) or ()
        return sorted({ref for ref, task in waiting if task.dependency and task.dependency.dag_id == dag_id})


def may_view(engine: Engine, viewer: Actor, airflow: str) -> Callable[[str], bool]:
    permitted = access.permitted(engine, viewer)
    return lambda dag_id: permitted(known_or_bare(engine, DagRef(airflow, dag_id)))


def read_chain(
    engine: Engine, facts: LiveFacts, subject: Subject, explains_own: bool = False
) -> Chain | None:
    """Without `explains_own`, no reason is read for a subject that is its own root, as its card has one."""
    chain = chains.trace(facts, subject)
    if chain is None or not (chain.leads_upstream or explains_own):
        return chain
    live = {step: facts.run(step.dag_id, step.run_id) for step in chain.steps if step.run_id}
    reconcile.observe(engine, facts.env, [run for run in live.values() if run], facts.asked_at)
    steps: list[Step] = []
    for step in chain.steps:
        with engine.db.read() as db:
            run = live.get(step)
            tracked = runs.find(db, run.ref) if run else None
        if not (run and tracked):
            steps.append(step)
        elif tracked.state is State.CANCELLED:
            # What it waited for is then beside the point.
            cancelled = {"standing": StepStatus.CANCELLED, "task": None, "at": run.ended_at}
            return Chain(steps=(*steps, _stored(step.model_copy(update=cancelled), tracked)))
        else:
            is_last = step is chain.steps[-1] and not chain.is_cut
            steps.append(_stored(_explained(engine, facts, step, tracked, run) if is_last else step, tracked))
    return Chain(steps=tuple(steps), is_cut=chain.is_cut)


def _stored(step: Step, run: TrackedRun) -> Step:
    can_retry = run.can_retry and step.standing in (*_FAILING, StepStatus.CANCELLED)
    return step.model_copy(update={"run_pk": run.id, "endings": run.endings, "can_retry": can_retry})


def _explained(engine: Engine, facts: LiveFacts, step: Step, run: TrackedRun, live: Run) -> Step:
    """With the reason that the run's own card would give."""
    env, found = facts.env, dict[str, object]()
    with suppress(Forbidden, NotFound, Rejected):
        if step.standing is StepStatus.FAILED:
            # The store may have moved on to a later ending than the one that these tasks are of.
            is_same = run.ending_mark == ending_mark(live)
            reconcile.classify_runs(engine, env, [run], {run.ref: facts.tasks(run.ref)} if is_same else None)
            with engine.db.read() as db:
                ending = endings.numbered(db, run.id, run.endings)
            found["reason"] = ending.explanation if ending else ""
        if step.standing in _FAILING and step.task:
            found["cause"], _ = task_failures.find_cause(engine, env, run, live, step.task)
        is_busy = step.task is not None and step.task.state == "running"
        if step.standing in (StepStatus.QUEUED, StepStatus.RUNNING) and not is_busy:
            progress.refresh(engine, env, [run.id])
            with engine.db.read() as db:
                waits = runs.rows.one(db, run.id).progress
            found = {"reason": waits.waiting, "reason_until": waits.waiting_until}
    return step.model_copy(update=found)


def read_lineage(
    engine: Engine, facts: LiveFacts, subject: Subject, chain: Chain | None, known: Lineage | None = None
) -> Lineage:
    """Adds the rest to the subject's chain. A parent is looked for only where nothing is `known`."""
    own = chain.steps[0] if chain else None
    with suppress(UnreadableError):
        if own and own.run_id and (run := facts.run(own.dag_id, own.run_id)):
            held_up = chains.held_up_by(facts, run) if own.standing in _FAILING else chains.HeldUp(())
            lineage = Lineage(chain=chain, held_up=held_up.dag_ids, holds_up_more=held_up.may_be_more)
            if not subject.run_id:
                return lineage
            parent = known.parent if known else _parent(engine, facts, run)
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
    if failed := [run for run in stored if run.state is State.FAILED and not run.is_judged]:
        with suppress(AirflowError, TimeoutError):
            submit(_classify_waiters, engine, env, failed).result(WAIT_SECONDS)


def _classify_waiters(engine: Engine, env: Environment, failed: Sequence[TrackedRun]) -> None:
    # A run's timeout skips its sensors.
    tasks = env.api.tasks([run.ref for run in failed], ["failed", "skipped"])
    reconcile.classify_runs(
        engine, env, [run for run in failed if any(task.waits_for_dag for task in tasks[run.ref])]
    )
