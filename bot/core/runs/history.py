"""What a DAG's past runs say about it."""

from collections.abc import Iterable
from statistics import median
from typing import NamedTuple

from bot.core.model.runs import Run, State
from bot.core.model.tracking import TrackedRun

# How many runs count as its recent history.
DEPTH = 15


class Rate(NamedTuple):
    succeeded: int
    ended: int


def usual_seconds(runs: Iterable[Run | TrackedRun]) -> float | None:
    took = [run.seconds for run in runs if run.state is State.SUCCESS and run.seconds is not None]
    return median(took) if took else None


def success_rate(runs: Iterable[TrackedRun]) -> Rate | None:
    """A cancelled run counts neither way."""
    states = [run.state for run in runs if run.state in (State.SUCCESS, State.FAILED)]
    return Rate(states.count(State.SUCCESS), len(states)) if states else None
