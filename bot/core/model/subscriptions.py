"""What a channel has asked to hear of, and what it has muted."""

from datetime import datetime, time
from enum import StrEnum

from bot.core.model.conversations import is_direct
from bot.core.model.dags import DagRef, Frozen
from bot.core.model.selectors import Selector


class Event(StrEnum):
    FAILURE = "failure"
    TASK_FAILURE = "task_failure"
    SUCCESS = "success"
    SLOW = "slow"
    MISSED = "missed"
    DEADLINE = "deadline"
    STALE = "stale"
    # The warning before a deadline, which comes with that event.
    AT_RISK = "at_risk"
    IMPORT_ERROR = "import_error"
    NEW_DAG = "new_dag"
    OUTAGE = "outage"


# These are news rather than trouble: they are over as soon as they are told.
MOMENTARY = (Event.SUCCESS, Event.NEW_DAG)
CHOOSABLE = tuple(event for event in Event if event is not Event.AT_RISK)
MOST_MINUTES, MOST_HOURS = 7 * 24 * 60, 366 * 24
# The maker of a subscription that the settings file declares.
NOBODY = ""


class AlertOptions(Frozen):
    events: tuple[Event, ...] = (Event.FAILURE,)
    mentions: tuple[str, ...] = ()
    # None: much longer than the DAG usually takes.
    slow_minutes: int | None = None
    late_minutes: int = 10
    deadline: time | None = None
    stale_hours: int | None = None
    # Who is pinged when nobody has taken an alert after that long.
    escalate_to: tuple[str, ...] = ()
    escalate_minutes: int = 15
    digest: time | None = None
    # Monday is 0.
    digest_days: tuple[int, ...] = tuple(range(7))
    zone: str = "UTC"

    def wants(self, event: Event) -> bool:
        return (Event.DEADLINE if event is Event.AT_RISK else event) in self.events

    @property
    def problem(self) -> tuple[str, str] | None:
        """The option that is lacking, and what to do."""
        if Event.DEADLINE in self.events and self.deadline is None:
            return "deadline", "Pick the time by which a run should have succeeded."
        if Event.STALE in self.events and self.stale_hours is None:
            return "stale_hours", "Say how many hours may pass without a success."
        if not (self.events or self.digest):
            return "events", "Choose something to be told about, or a time and days for a digest."
        if self.escalate_to and not set(self.events) - set(MOMENTARY):
            return "events", "Choose a trouble to be told about, or there is no alert for anyone to take."
        return None


class Scope(Frozen):
    """The DAGs that one access rule covers."""

    dags: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    airflows: tuple[str, ...] = ()


class KnownRights(Frozen):
    """A subscriber's rights when they were last checked, so that a loss can be noticed."""

    scopes: tuple[Scope, ...] = ()
    # Slack takes a deactivated account out of its groups, so they are remembered.
    groups: tuple[str, ...] = ()
    is_member: bool = False
    is_active: bool = True
    # A rule has taken away some or all of the subscription's DAGs.
    is_cut: bool = False
    # False: it covers only the DAGs that its person may trigger or retry. True for one that reaches nobody
    # else, and for one that was stored before this field existed, which must keep working.
    is_view_enough: bool = True


class Subscription(Frozen):
    id: int
    channel: str
    maker_id: str
    # Whose rights decide which DAGs it covers: whoever last changed it or took it over.
    user_id: str
    selector: Selector
    options: AlertOptions
    # When it was made or last changed: nothing earlier is told.
    since: datetime
    rights: KnownRights | None = None
    digest_due_at: datetime | None = None
    digest_sent_at: datetime | None = None

    @property
    def is_declared(self) -> bool:
        return self.maker_id == NOBODY

    def belongs_to(self, user_id: str) -> bool:
        return user_id in (self.maker_id, self.user_id)

    def is_in_dm_of_other(self, user_id: str) -> bool:
        return is_direct(self.channel) and not self.belongs_to(user_id)

    @property
    def is_view_enough(self) -> bool:
        return self.rights is None or self.rights.is_view_enough

    @property
    def target(self) -> DagRef:
        """Its DAG, or its pattern in the place of one."""
        return DagRef(self.selector.airflow, str(self.selector))

    @property
    def needs_owner(self) -> bool:
        return self.rights is not None and (self.rights.is_cut or not self.rights.is_active)


class Mute(Frozen):
    """Of one DAG in a channel, or of one subscription."""

    id: int
    channel: str
    airflow: str
    dag_id: str = ""
    subscription_pk: int | None = None
    user_id: str
    until: datetime

    @property
    def dag(self) -> DagRef:
        return DagRef(self.airflow, self.dag_id)
