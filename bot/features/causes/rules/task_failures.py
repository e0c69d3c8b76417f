"""Decisions about a run's failed tasks: whose logs are read, which failed alike, and when people are told."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from itertools import zip_longest

from bot.features.causes.rules.logs import NO_LOG, UNREACHABLE_LOG
from bot.features.causes.rules.matching import is_same_cause
from bot.kernel.model.runs import Task
from bot.kernel.model.tracking import (
    CURRENT,
    FINISHED,
    CauseGroup,
    Causes,
    Ending,
    History,
    TaskFailure,
    TrackedRun,
    TryState,
)

MAX_LOGS = 50
MAX_GROUPS = 4
RUNS_COMPARED = 10
# A run that ends sooner is left to the notice of its ending.
NOTIFY_AFTER = timedelta(minutes=1)

_TRY_STATES = {"failed": TryState.FAILED, "up_for_retry": TryState.RETRYING}
# IDs and numbers, but for those that tell one error from another, such as an HTTP status.
_VARYING = re.compile(r"(?P<code>\b[45]\d\d\b|(?:code|errno|status)\W{1,3}-?\d+)|[\da-f-]*\d[\da-f-]*")


def instance_of(task: Task) -> tuple[str, tuple[str, int] | None]:
    return task.label, task.region


def try_of(task: Task) -> str:
    """Names one try within its run."""
    return f"{task.label}|{task.region or ''}|{task.try_number}"


def try_state_of(failed_try: Task, now: Task | None) -> TryState:
    """`now` is the same task instance as Airflow has it now."""
    if now is None or now.try_number < failed_try.try_number:
        return TryState.PAST
    if now.try_number > failed_try.try_number:
        return TryState.FIXED if now.state == "success" else TryState.PAST
    return _TRY_STATES.get(now.state, TryState.PAST)


def to_record(tasks: Sequence[Task], known: Sequence[TaskFailure]) -> list[Task]:
    """New failed tries, as many as there is room for. Tasks take turns, so that a mapped one hides no other.

    The states in `known` must already be updated from `tasks`.
    """
    seen = {try_of(one.task) for one in known}
    by_id: dict[str, list[Task]] = defaultdict(list)
    failing = [task for task in tasks if task.state in _TRY_STATES and try_of(task) not in seen]
    for task in sorted(failing, key=_failed_first):
        by_id[task.task_id].append(task)
    in_turn = [task for turn in zip_longest(*by_id.values()) for task in turn if task]
    return in_turn[: max(MAX_LOGS - sum(one.state in CURRENT for one in known), 0)]


def _failed_first(task: Task) -> tuple[object, ...]:
    return task.state != "failed", task.ended_at is None, task.ended_at, task.label


def signature(failure: TaskFailure) -> str:
    """The same for two tries that failed the same way."""
    return _VARYING.sub(lambda found: found["code"] or "#", failure.cause.lower())


def summarise(failures: Sequence[TaskFailure]) -> Causes:
    """Groups the tries that are still failed, or await a retry, by their cause."""
    current = sorted(
        (one for one in failures if one.state in CURRENT), key=lambda one: _failed_first(one.task)
    )
    alike: dict[str, list[TaskFailure]] = defaultdict(list)
    for failure in current:
        if failure.cause:
            alike[signature(failure)].append(failure)
    groups = [
        CauseGroup(
            cause=members[0].cause,
            example=members[0].task,
            counts=Counter(one.task.task_id for one in members),
            varies=len({one.cause for one in members}) > 1,
        )
        for members in sorted(alike.values(), key=len, reverse=True)[:MAX_GROUPS]
    ]
    return Causes(
        groups=tuple(groups),
        logs_read=sum(map(len, alike.values())),
        logs_missing=sum(not one.has_log for members in alike.values() for one in members),
        map_labels={one.task.label: one.map_label for one in current if one.map_label},
    )


def cause_of_run(run: TrackedRun, ending: Ending | None) -> str | None:
    """None while its logs are still to be read. Empty if no task failed, or they failed in several ways."""
    failed, causes = (ending.failed, ending.causes) if ending else (run.failing.failed, run.causes)
    if not (failed and failed.first):
        return "" if failed or (ending and ending.is_diagnosed) else None
    first = (ending.cause if ending else "") or causes.of(failed.first[0])
    has_unread = failed.total > 1 and causes.logs_read < min(failed.total, MAX_GROUPS)
    # A remote log is uploaded only after its task has ended.
    if has_unread or first in ("", NO_LOG, UNREACHABLE_LOG):
        return None
    others = (group.cause for group in causes.groups if group.cause != first)
    return first if all(is_same_cause(first, other) for other in others) else ""


def history(failure: TaskFailure, earlier: Iterable[TaskFailure], runs: int) -> History | None:
    """`earlier` are the failures of that many runs before. Without logs, none are known to be alike."""
    by_run: dict[int, list[TryState]] = defaultdict(list)
    for other in earlier:
        is_alike = other.task.task_id == failure.task.task_id and signature(other) == signature(failure)
        if is_alike and other.has_log and failure.has_log:
            by_run[other.run_pk].append(other.state)
    fixed = sum(set(states) == {TryState.FIXED} for states in by_run.values())
    return History(runs=runs, failed=len(by_run), fixed_by_retry=fixed) if by_run else None


def notify_at(failures: Iterable[TaskFailure], tasks: Sequence[Task]) -> datetime | None:
    """When to notify a running run's followers of its failed tasks, by Airflow's clock.

    They are notified once while any task stays failed, and not at all if every task has finished.
    """
    failed = [one for one in failures if one.state is TryState.FAILED]
    if any(one.is_notified for one in failed) or all(task.state in FINISHED for task in tasks):
        return None
    return min((one.task.ended_at + NOTIFY_AFTER for one in failed if one.task.ended_at), default=None)


def with_logs(causes: Causes, failed: Sequence[Task]) -> list[Task]:
    """The tasks whose logs are offered: the first to fail, and one for each cause that is shown."""
    named = set(map(try_of, failed))
    return [*failed, *(group.example for group in causes.groups if try_of(group.example) not in named)]
