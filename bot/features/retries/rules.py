"""Which runs of a plan are retried next, and whether a retry has got through."""

from collections.abc import Mapping, Sequence
from datetime import timedelta

from bot.features.retries.model import UNDER_WAY, Plan, Stage, Step, StepState
from bot.kernel.model.runs import ACTIVE, State, Task
from bot.kernel.model.tracking import TrackedRun

MAX_RUNS = 500
AT_ONCE = 4
LONGEST_STANDSTILL = timedelta(hours=12)
UPSTREAM_FAILED = "The run that it waits for has not recovered."


def state_after_retry(step: Step, run: TrackedRun, tasks: Sequence[Task]) -> StepState:
    """A task that Airflow is going to try again has not failed yet."""
    states = {task.state for task in tasks if task.task_id in step.task_ids}
    if "failed" in states:
        return StepState.FAILED
    if "success" in states and states <= {"success", "skipped", "removed"}:
        return StepState.PASSED
    if run.state in ACTIVE or run.ending_token == step.ending_token:
        return StepState.RETRIED
    return StepState.PASSED if run.state is State.SUCCESS else StepState.FAILED


def overlaps(plan: Plan, running: Plan) -> bool:
    """Whether the two plans share a run that the running one has not finished with."""
    pks = {step.run_pk for step in plan.steps}
    return any(step.run_pk in pks for step in running.having(StepState.WAITING, *UNDER_WAY))


def _upstream(plan: Plan, step: Step) -> list[Step]:
    return [one for one in plan.steps if one.run_pk in step.after] if step.after else []


def blocked(plan: Plan, states: Mapping[int, State]) -> list[Step]:
    """The waiting steps whose upstream run will not succeed. `states` are the runs', by row ID."""

    def is_lost(step: Step) -> bool:
        is_over = step.state not in (StepState.WAITING, *UNDER_WAY)
        return step.state is StepState.PAUSED or (
            is_over and states.get(step.run_pk) not in (*ACTIVE, State.SUCCESS)
        )

    waiting = plan.having(StepState.WAITING)
    return [
        one.to(StepState.LEFT_ALONE, UPSTREAM_FAILED)
        for one in waiting
        if any(map(is_lost, _upstream(plan, one)))
    ]


def next_batches(plan: Plan, states: Mapping[int, State]) -> list[list[Step]]:
    """Each batch is one request. Until a retry has got through, only one run is under way."""
    ready = [
        step
        for step in plan.having(StepState.WAITING)
        if all(states.get(one.run_pk) is State.SUCCESS for one in _upstream(plan, step))
    ]
    if not plan.having(StepState.PASSED):
        return [] if plan.having(*UNDER_WAY, StepState.FAILED) else [[step] for step in ready[:1]]
    busy = [one for one in plan.having(*UNDER_WAY) if not one.needs_approval]
    free = [[step] for step in ready if not step.needs_approval][: max(0, AT_ONCE - len(busy))]
    # An approver is asked once for a DAG, and not once for each of its runs.
    by_dag: dict[str, list[Step]] = {}
    for step in (one for one in ready if one.needs_approval):
        by_dag.setdefault(step.dag_id, []).append(step)
    return [*free, *by_dag.values()]


def stage_of(plan: Plan) -> Stage:
    if plan.having(StepState.FAILED) and not plan.having(StepState.PASSED):
        return Stage.FIRST_FAILED
    return Stage.RUNNING if plan.having(StepState.WAITING, *UNDER_WAY) else Stage.DONE
