"""What a channel has asked to hear of, and what it has muted."""

from datetime import datetime, time
from enum import StrEnum

from bot.core.model.dags import DagRef, Frozen
from bot.core.model.selectors import Selector


class Event(StrEnum):
    FAILURE = "failure"
    TASK_FAILURE = "task_failure"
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

    def belongs_to(self, user_id: str) -> bool:
        return user_id in (self.maker_id, self.user_id)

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
