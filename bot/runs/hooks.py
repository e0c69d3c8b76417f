"""What a feature can add to the life of a run. It lists a value of these types in `Feature.extensions`."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from bot.kernel.engine import Engine
from bot.kernel.environment import Environment
from bot.kernel.model.dags import DagRef
from bot.kernel.model.runs import Question, Run, Task
from bot.kernel.model.tracking import Ending, TrackedRun
from bot.kernel.outbox.model import Outgoing
from bot.kernel.outbox.render import Rendering
from bot.runs.views.parts import Additions, RunDisplay
from bot.slack.blocks import Block


class NeedsPolling(NamedTuple):
    """While `check` is true for an Airflow's name, its runs are polled at the fastest rate."""

    check: Callable[[Connection, str], bool]
    # The list of DAGs is then kept fresh too.
    needs_dags: bool = False


# The next five are called in the transaction that stores the change, so they must not call Airflow or Slack.


class OnStateChange(NamedTuple):
    """A run is new, or has started, ended or been cleared. Its new state is stored after the call."""

    call: Callable[[Connection, TrackedRun], None]


class OnTasksRead(NamedTuple):
    """A run's progress was read, or a run with a card has ended. There may be no tasks."""

    call: Callable[[Connection, TrackedRun, Sequence[Task]], None]


class OnEnding(NamedTuple):
    """A run has ended in Airflow. Not called for a run that had long been over when the bot first saw it."""

    call: Callable[[Connection, TrackedRun, Ending], None]


class OnDiagnosed(NamedTuple):
    """An ending's tasks, links and cause have been read for the first time."""

    call: Callable[[Connection, Ending], None]


class AnswerLookup(NamedTuple):
    """Gives the name of the person who answered a question from Slack, or "" if nobody did."""

    answered_by: Callable[[Connection, Question], str]


class FailureReader(NamedTuple):
    """Finds out why a run's tasks failed. These functions may call Airflow."""

    # Gets all the tasks of an unfinished run, each time that they are read.
    while_running: Callable[[Engine, Environment, TrackedRun, Sequence[Task]], None]
    # For a run's latest ending. Gets the run's tasks if they have just been read.
    after_ending: Callable[[Engine, Environment, TrackedRun, Ending, Sequence[Task] | None], None]
    # Returns a failed task's cause, and whether its log is missing but may still arrive.
    find_cause: Callable[[Engine, Environment, TrackedRun, Run, Task], tuple[str, bool]]


class CardSection(NamedTuple):
    """Adds to a run's card or notice. `Rendering.message.kind` says which of the two is being drawn."""

    build: Callable[[Rendering, RunDisplay], Additions]


class RunGroup(NamedTuple):
    """Runs that a feature reports together on one card, such as a range of days."""

    message_kind: str
    # Of some runs of one DAG, the row IDs of those that were in a group when they last changed.
    members: Callable[[Connection, DagRef, Sequence[TrackedRun]], set[int]]
    card_of: Callable[[Connection, TrackedRun], Outgoing | None]


class RunStatusSection(NamedTuple):
    """Adds to the status of one run."""

    # Reads from Airflow while the person waits. It gets an unfinished run as it was before its progress
    # was read again.
    read: Callable[[Engine, Environment, TrackedRun], None]
    blocks: Callable[[Connection, RunDisplay], list[Block]] | None = None
