"""Subscriptions, the incidents that they open, and mutes."""

from datetime import datetime, time
from enum import StrEnum

from bot.core.model.dags import DagRef, Frozen
from bot.core.model.selectors import Selector
from bot.core.model.tracking import TrackedRun


class Event(StrEnum):
    FAILURE = "failure"
    SUCCESS = "success"
    SLOW = "slow"
    MISSED = "missed"
    DEADLINE = "deadline"
    IMPORT_ERROR = "import_error"
    NEW_DAG = "new_dag"
    OUTAGE = "outage"


# These are news rather than trouble: they are over as soon as they are told.
MOMENTARY = (Event.SUCCESS, Event.NEW_DAG)


class AlertOptions(Frozen):
    events: tuple[Event, ...] = (Event.FAILURE,)
    mentions: tuple[str, ...] = ()
    # None: much longer than the DAG usually takes.
    slow_minutes: int | None = None
    late_minutes: int = 10
    deadline: time | None = None
    zone: str = "UTC"


class Subscription(Frozen):
    id: int
    channel: str
    user_id: str
    selector: Selector
    options: AlertOptions
    # When it was made or last changed: nothing earlier is told.
    since: datetime


class Mute(Frozen):
    """Of one DAG in a channel, or of one subscription."""

    id: int
    channel: str
    airflow: str
    dag_id: str = ""
    subscription_pk: int | None = None
    user_id: str
    until: datetime


class Incident(Frozen):
    id: int
    channel: str
    airflow: str
    event: Event
    # What tells it from the other incidents of its event: a DAG, a run, a file.
    subject: str
    dag_id: str = ""
    # Plain text: the bot's sentence, and a redacted error.
    summary: str = ""
    error: str = ""
    subscriber_id: str
    mentions: tuple[str, ...] = ()
    count: int = 1
    # The latest run and ending that it is about.
    run_pk: int | None = None
    ending_pk: int | None = None
    # The latest scheduled run that failed, and when that was due.
    anchor_pk: int | None = None
    anchor_due_at: datetime | None = None
    # Its own message or a storm's; None while it is muted.
    message_pk: int | None = None
    opened_at: datetime
    closed_at: datetime | None = None
    # Closed because nobody here watches it any more, which is no recovery.
    is_dropped: bool = False

    @property
    def dag(self) -> DagRef:
        return DagRef(self.airflow, self.dag_id)

    def is_closed_by(self, success: TrackedRun) -> bool:
        """A manual run or an old backfill does not show that the schedule works again."""
        if self.anchor_pk is None or success.id == self.anchor_pk:
            return True
        return success.is_scheduled and self.precedes(success)

    def precedes(self, run: TrackedRun) -> bool:
        return self.anchor_due_at is None or (run.due_at is not None and run.due_at > self.anchor_due_at)
