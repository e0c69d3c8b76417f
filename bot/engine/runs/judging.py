"""Reads what tells how runs ended. It costs requests, so it is done only for runs that someone is shown."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

from bot.airflow.errors import AirflowError, Forbidden, NotFound
from bot.core.model.runs import ENDED, Run, RunRef, State, Task
from bot.core.model.tracking import TrackedRun
from bot.core.runs.readings import judged_late, last_reading
from bot.core.runs.verdicts import Evidence
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.environment import Deadline, Environment
from bot.store import endings, runs

# How long an answer to a person waits. A run that is not judged by then shows as "Ended".
WAIT_SECONDS = 1.0


def read_evidence(
    env: Environment, ended: Sequence[Run], tasks: Mapping[RunRef, Sequence[Task]] | None = None
) -> dict[RunRef, Evidence]:
    """Without the runs that were deleted meanwhile. `tasks` are theirs, if they have just been read."""
    tasks, evidence = tasks or env.api.tasks([run.ref for run in ended]), {}
    for run in ended:
        with suppress(NotFound):
            if not tasks[run.ref]:
                # Raises for a deleted run, which has no tasks either.
                env.api.run(run.ref)
            evidence[run.ref] = env.api.evidence(run, tasks[run.ref])
    return evidence


def judge(
    engine: Engine,
    env: Environment,
    stored: Iterable[TrackedRun],
    tasks: Mapping[RunRef, Sequence[Task]] | None = None,
) -> dict[RunRef, Evidence]:
    """Completes the last endings of those runs whose tasks have not been read, and returns what it read."""
    unjudged = [run for run in stored if run.state in ENDED and not run.is_judged]
    evidence = read_evidence(env, [last_reading(run) for run in unjudged], tasks)
    for run in unjudged:
        if run.ref in evidence:
            with engine.adding_work() as db:
                endings.set_findings(db, run, judged_late(run, evidence[run.ref]))
    return evidence


def judge_again(engine: Engine, env: Environment, ref: RunRef) -> None:
    """For a run whose tasks the bot has changed just after it ended, perhaps while they were being read."""
    with engine.db.read() as db:
        stored = runs.find(db, ref)
    if stored:
        judge(engine, env, [stored.model_copy(update={"is_judged": False})])


def find_hidden_failures(engine: Engine, env: Environment, stored: Iterable[TrackedRun]) -> None:
    """Judges only the successes that have a failed task, which one short list tells for a hundred runs."""
    unjudged = unjudged_successes(stored)
    with suppress(Forbidden):
        failed = env.api.tasks([run.ref for run in unjudged], ["failed"])
        judge(engine, env, [run for run in unjudged if failed[run.ref]])


def ready_to_show(engine: Engine, stored: Sequence[TrackedRun]) -> list[TrackedRun]:
    """For a person who is waiting. "Failed" is true as it stands, so only successes are read."""
    if not (unjudged := unjudged_successes(stored)):
        return list(stored)
    deadline = Deadline(WAIT_SECONDS)
    readings = [
        env.ask(_judge_by_id, engine, env, of_env)
        for env in engine.environments.values()
        if (of_env := tuple(run.id for run in unjudged if run.airflow == env.name))
    ]
    for reading in readings:
        with suppress(AirflowError):
            reading.wait(deadline.left)
    with engine.db.read() as db:
        return runs.by_ids(db, [run.id for run in stored])


def _judge_by_id(engine: Engine, env: Environment, pks: Sequence[int]) -> None:
    with engine.db.read() as db:
        stored = runs.by_ids(db, pks)
    judge(engine, env, stored)


def unjudged_successes(stored: Iterable[TrackedRun]) -> list[TrackedRun]:
    return [run for run in stored if run.state is State.SUCCESS and not run.is_judged]
