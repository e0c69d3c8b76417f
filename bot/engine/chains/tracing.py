"""Reads a subject's chain and lineage from Airflow, at the priority of the calling thread."""

from collections.abc import Callable
from contextlib import suppress

from bot.airflow.errors import Forbidden, NotFound, Rejected
from bot.core.diagnosis.chains import downstream, upstream
from bot.core.diagnosis.chains.facts import UnreadableError
from bot.core.model.chains import Chain, Lineage, Standing, Step, Subject, may_have_parent
from bot.core.model.dags import DagRef
from bot.core.model.runs import Run, RunRef, State
from bot.core.model.tracking import TrackedRun
from bot.core.runs.readings import ending_mark
from bot.engine.chains.facts import LiveFacts
from bot.engine.dags.lookup import known_or_bare
from bot.engine.runs import judging, progress, reconcile, task_logs
from bot.engine.runtime import access
from bot.engine.runtime.access import Actor
from bot.engine.runtime.engine import Engine
from bot.store import endings, runs

MOST_CHILDREN = 5
# Since then a triggered run has a type of its own. Before, it looks like one started by hand.
TRIGGERED_TYPE_SINCE = (3, 3)
_FAILING = (Standing.FAILED, Standing.TASK_FAILED)


def may_view(engine: Engine, viewer: Actor, airflow: str) -> Callable[[str], bool]:
    permitted = access.permitted(engine, viewer)
    return lambda dag_id: permitted(known_or_bare(engine, DagRef(airflow, dag_id)))


def read_chain(
    engine: Engine, facts: LiveFacts, subject: Subject, explains_own: bool = False
) -> Chain | None:
    """Without `explains_own`, no reason is read for a subject that is its own root, as its card has one."""
    chain = upstream.trace(facts, subject)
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
            cancelled = {"standing": Standing.CANCELLED, "task": None, "at": run.ended_at}
            return Chain(steps=(*steps, _stored(step.model_copy(update=cancelled), tracked)))
        else:
            is_last = step is chain.steps[-1] and not chain.is_cut
            steps.append(_stored(_explained(engine, facts, step, tracked, run) if is_last else step, tracked))
    return Chain(steps=tuple(steps), is_cut=chain.is_cut)


def _stored(step: Step, run: TrackedRun) -> Step:
    can_retry = run.can_retry and step.standing in (*_FAILING, Standing.CANCELLED)
    return step.model_copy(update={"run_pk": run.id, "endings": run.endings, "can_retry": can_retry})


def _explained(engine: Engine, facts: LiveFacts, step: Step, run: TrackedRun, live: Run) -> Step:
    """With the reason that the run's own card would give."""
    env, found = facts.env, dict[str, object]()
    with suppress(Forbidden, NotFound, Rejected):
        if step.standing is Standing.FAILED:
            # The store may have moved on to a later ending than the one that these tasks are of.
            is_same = run.ending_mark == ending_mark(live)
            judging.judge(engine, env, [run], {run.ref: facts.tasks(run.ref)} if is_same else None)
            with engine.db.read() as db:
                ending = endings.numbered(db, run.id, run.endings)
            found["reason"] = ending.explanation if ending else ""
        if step.standing in _FAILING and step.task:
            found["cause"], _ = task_logs.find_cause(engine, env, run, live, step.task)
        is_busy = step.task is not None and step.task.state == "running"
        if step.standing in (Standing.QUEUED, Standing.RUNNING) and not is_busy:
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
            held_up = downstream.held_up_by(facts, run) if own.standing in _FAILING else downstream.HeldUp(())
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
        for task, dependency in triggers[:MOST_CHILDREN]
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
