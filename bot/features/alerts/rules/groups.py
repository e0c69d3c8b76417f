"""Which failures are one problem, and how a failed run differs from the runs before it."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from bot.features.alerts.model import Difference
from bot.features.causes.rules.matching import is_recurrence, is_same_cause, is_specific
from bot.kernel.model.runs import ACTIVE, Run, State

# Long enough that the failures of hourly DAGs stay together.
CLOSE_IN_TIME = timedelta(minutes=90)
# The longest that a failure waits for its cause, or for the cause of an incident that it may belong to.
CAUSE_WAIT_SECONDS = 10
# When many fail at once, their logs are read in turn. One whose turn has not come waits up to this long.
BACKLOG_WAIT_SECONDS = 90


class Group(NamedTuple):
    """Open failure incidents that a further failure may join."""

    key: str
    cause: str | None
    began_at: datetime
    failed_at: datetime
    # It has more than one DAG.
    is_shared: bool = False


def with_same_cause(groups: Iterable[Group], cause: str | None, at: datetime) -> Group | None:
    """Of those that are close in time, the one that failed last."""
    close = (one for one in groups if one.began_at - CLOSE_IN_TIME <= at <= one.failed_at + CLOSE_IN_TIME)
    same = (one for one in close if cause and one.cause and is_same_cause(one.cause, cause))
    return max(same, key=lambda one: one.failed_at, default=None)


def could_join_later(groups: Iterable[Group], cause: str, at: datetime) -> bool:
    """Whether it is worth waiting for the cause of an incident that is being diagnosed."""
    return is_specific(cause) and not with_same_cause(groups, cause, at)


def takes_own_dag(group: Group, cause: str | None) -> bool:
    """Whether a further failure of one of its DAGs belongs to it, however long after."""
    if group.is_shared:
        return bool(cause and group.cause and is_same_cause(group.cause, cause))
    # An alert about one DAG shows each further failure in its thread, so nothing can hide there.
    return cause is None or group.cause is None or is_recurrence(group.cause, cause)


def is_other_problem(shared_cause: str | None, cause: str | None) -> bool:
    """For a run of a shared incident that was retried, and has failed again."""
    if shared_cause is None or cause is None:
        return False
    return (is_specific(shared_cause) or is_specific(cause)) and not is_same_cause(shared_cause, cause)


def common_cause(newest_first: Iterable[str | None]) -> str | None:
    """The cause that an incident's runs share, "" if they differ, or None while one is still unknown.

    Each cause costs a query, and the newest is the likeliest to be unknown, so it is checked first.
    """
    known = []
    for cause in newest_first:
        if cause is None:
            return None
        known.append(cause)
    if not known:
        return None
    return known[-1] if all(is_recurrence(known[-1], cause) for cause in known) else ""


def difference(failed: Run, latest: Sequence[Run]) -> Difference | None:
    """None unless the DAG usually succeeds, and Airflow shows something that has changed."""
    if not (started_at := failed.started_at):
        return None
    before = [run for run in latest if run.started_at and run.started_at < started_at]
    ended = [run for run in before if run.state not in ACTIVE]
    successes = [run for run in ended if run.state is State.SUCCESS]
    if 2 * len(successes) <= len(ended):
        return None
    last = max(successes, key=lambda run: run.started_at or started_at)
    is_new = failed.version and last.version and all(_code(run) != _code(failed) for run in before)
    # Each run from the form has its own ID among its arguments.
    names = {*failed.conf, *last.conf} - {"custom_run_id"}
    arguments = tuple(sorted(name for name in names if failed.conf.get(name) != last.conf.get(name)))
    if not (is_new or arguments):
        return None
    return Difference(version=failed.version if is_new else None, arguments=arguments)


def _code(run: Run) -> tuple[int, str] | None:
    return (run.version.number, run.version.bundle_version) if run.version else None
