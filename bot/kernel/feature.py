"""What a feature gives the rest of the bot. `app/features.py` lists them all."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from sqlalchemy import Table

from bot.kernel.actions.action import Action
from bot.kernel.database.records import Retention
from bot.kernel.database.staleness import OnChange
from bot.kernel.jobs.runner import JobKind, Poll
from bot.kernel.listeners import Listeners
from bot.kernel.outbox.render import MessageKind
from bot.kernel.samples import SampleContext, Samples


@dataclass(frozen=True)
class Feature:
    # What people can ask the bot to change in Airflow.
    actions: Sequence[type[Action]] = ()
    jobs: Sequence[JobKind] = ()
    polls: Sequence[Poll] = ()
    messages: Sequence[MessageKind] = ()
    # Each registers some Bolt listeners.
    handlers: Sequence[Callable[[Listeners], None]] = ()
    # Called in the transaction that changes a row of the table, to redraw messages and queue jobs.
    on_change: Mapping[Table, OnChange] = field(default_factory=dict)
    # One for each of its tables.
    retention: Sequence[Retention] = ()
    # One of each of its messages and modals, for `dagbot doctor --post-to`.
    samples: Callable[[SampleContext], Samples] | None = None
    # What it adds to another package, such as a section of a status. That package defines the type, and
    # asks for the values with `Engine.extensions`.
    extensions: Sequence[object] = ()
