"""Subscriptions, mutes and incidents.

An `Incident` row is one DAG's part of a problem, as one channel follows it. The rows that share a `group_key`
are one problem: they have one alert in each channel, one owner, and ping each person once.
"""

from datetime import datetime
from enum import StrEnum
from typing import Self
from uuid import uuid4

from pydantic import Field

from bot.features.upstream.model import Step
from bot.kernel.facts import Gap
from bot.kernel.model.dags import DagRef, Frozen, Pause, Selector
from bot.kernel.model.runs import DagVersion
from bot.kernel.outbox.model import MessageData
from bot.kernel.secrets.personal_data import MaskedText
from bot.kernel.settings.file import AlertOptions, Event
from bot.slack.text import is_direct

# Shows the incidents of one group. Its subject is the first of them.
ALERT_MESSAGE = "alert"
# Says that a DAG has failed again. Its subject is an ending.
REPEAT_MESSAGE = "repeat"
# Lists the incidents that got no alert, as the channel had too many within a minute.
OVERFLOW_MESSAGE = "overflow"
# Its subject is a subscription that needs a new owner.
TAKE_OVER_MESSAGE = "take_over"

# Kinds of job. These three have a DAG's ID as their key.
REVIEW_JOB, DAG_JOB, ANNOUNCE_JOB = "review_failures", "check_dag_times", "announce_dag"
# These have the row ID of a run, an alert, a mute and a subscription.
RUN_JOB, PLACE_JOB, MUTE_JOB, START_JOB = "check_run_time", "place_alert", "end_mute", "start_checks"
# Its key is a failed run's row ID.
COMPARE_JOB = "compare_with_past"
# Its key is a subscriber's Slack ID.
RIGHTS_JOB = "check_subscriber"

# The events that `DAG_JOB` checks.
TIMED_EVENTS = (Event.MISSED, Event.DEADLINE, Event.STALE)

# The maker of a subscription that the settings file declares.
NOBODY = ""

# The subjects of an outage.
AIRFLOW, SCHEDULER = "Airflow", "The scheduler"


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
    # When it was made or last changed: nothing earlier gets an alert.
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


class Phase(StrEnum):
    OPEN = "open"
    # Of failures only: some runs are still failed, but a newer one has succeeded.
    RUNNING_AGAIN = "running again"
    # The DAG has failed anew since it was running again, and that is another incident.
    SUPERSEDED = "superseded"
    # The rest are final.
    # A run has shown that the DAG works, or the condition has cleared.
    RECOVERED = "recovered"
    # No run is still failed, but nothing shows that the DAG works. Or a run that was due no longer is.
    CLOSED = "closed"
    DAG_GONE = "dag gone"
    UNFOLLOWED = "unfollowed"
    # Too many newer incidents of its DAG are open.
    EXPIRED = "expired"
    # A person closed it, whatever Airflow says.
    RESOLVED = "resolved"
    # Of a warning: its deadline has passed.
    TOO_LATE = "too late"


class Status(StrEnum):
    """The state of one of an incident's runs."""

    FAILED = "failed"
    # It is still running.
    TASK_FAILED = "task failed"
    RUNNING = "running"
    SUCCEEDED = "succeeded"
    MARKED_SUCCESS = "marked success"
    PARTLY_SUCCEEDED = "partly succeeded"
    # Airflow says success, but its tasks could not be read.
    UNVERIFIED = "unverified"
    NOTHING_RAN = "nothing ran"
    REJECTED = "rejected"
    CANCELLED = "cancelled"
    DELETED = "deleted"


FAILING = (Status.FAILED, Status.TASK_FAILED)
UNRESOLVED = (*FAILING, Status.RUNNING)


class Origin(StrEnum):
    SCHEDULE = "schedule"
    MANUAL = "manual"
    # One of many runs for past dates, which may end in any order.
    BACKFILL = "backfill"


class IncidentRun(Frozen):
    run_pk: int
    run_id: str
    origin: Origin
    # Its place among the DAG's runs: a later date is a newer run.
    date: datetime
    # None for a run that is simply for now.
    data_date: datetime | None = None
    status: Status
    # When it got that status.
    at: datetime
    # How often it has ended, which tells a second failure from the first.
    endings: int = 0
    ending_pk: int | None = None


class Difference(Frozen):
    """How a failed run differs from its DAG's last success."""

    # Set if it is the first run of this version.
    version: DagVersion | None = None
    # The names of the arguments.
    arguments: tuple[str, ...] = ()


class Precedent(Frozen):
    """An earlier incident in the channel that had the same cause."""

    incident_pk: int
    thread_url: str


class Finding(Frozen):
    """What a check saw when the incident opened. Each event fills in its own fields."""

    seconds: float | None = None
    usual_seconds: float | None = None
    due_at: datetime | None = None
    deadline: datetime | None = None
    # Where no scheduled run is owed, any success after this will do.
    since: datetime | None = None
    # When the usual durations put its end.
    expected_at: datetime | None = None
    # How a late DAG stood, unless it waited for another.
    step: Step | None = None
    zone: str = "UTC"
    is_paused: bool = False
    pause: Pause | None = None
    dags: int = 0
    # Plain text, such as a new DAG's description, and a redacted error.
    text: str = ""
    error: MaskedText = ""
    # These three are of failures, and are read after the alert is posted.
    difference: Difference | None = None
    precedent: Precedent | None = None
    paused_by_airflow_at: datetime | None = None
    # The rest is filled in when the incident ends. This is how the run that met a deadline ended.
    met_by: Status | None = None
    # The DAG's runs outside this incident that are still failed or being retried.
    other_runs: tuple[IncidentRun, ...] = ()
    # Why there may be more such runs.
    other_runs_gap: Gap | None = None


class Ownership(Frozen):
    owner_id: str = ""
    owner_name: str = ""
    # False if they took its group in another channel, which is then the one to ping them.
    is_taken_here: bool = True
    # When the owner was last pinged about a further failure.
    pinged_at: datetime | None = None
    # Those who were pinged because nobody had taken it.
    escalated_to: tuple[str, ...] = ()
    resolved_by: str = ""
    note: str = ""


def new_group_key() -> str:
    return uuid4().hex


class Incident(Frozen):
    # 0 until it is stored.
    id: int = 0
    channel: str
    airflow: str
    event: Event
    # What distinguishes it from the other incidents of its event: a DAG, a run, a file.
    subject: str
    dag_id: str = ""
    group_key: str = Field(default_factory=new_group_key)
    # What other failures are compared with, and never shown. None while it is being read.
    cause: str | None = ""
    phase: Phase = Phase.OPEN
    finding: Finding = Finding()
    runs: tuple[IncidentRun, ...] = ()
    # How many failures it has had, and when the last was.
    count: int = 0
    failed_at: datetime | None = None
    # How many of `finding.other_runs` there are. Version 0.2.0 stored only this number.
    others_failed: int = 0
    # Who gets it if the channel cannot.
    subscriber_id: str = ""
    # Everyone whom it has pinged, or would have if its group had not.
    mentions: tuple[str, ...] = ()
    # Whether a mute is holding back a message about it.
    is_held: bool = False
    ownership: Ownership = Ownership()
    # Someone resolved it while its condition goes on. No other incident opens until that clears.
    is_condition_active: bool = False
    # The address of its DAG's runbook: empty where there is none, and None until that is known.
    runbook: str | None = None
    # The run and the ending that its alert shows.
    run_pk: int | None = None
    ending_pk: int | None = None
    # Its alert or an overflow list; None while it is muted, or while cards report all its runs.
    message_pk: int | None = None
    # When the problem began, and when the bot learned of it.
    began_at: datetime
    opened_at: datetime
    closed_at: datetime | None = None

    @property
    def dag(self) -> DagRef:
        return DagRef(self.airflow, self.dag_id)

    def having(self, *statuses: Status) -> list[IncidentRun]:
        return [run for run in self.runs if run.status in statuses]

    def ended(self, phase: Phase, now: datetime) -> Self:
        return self.model_copy(update={"phase": phase, "closed_at": now, "is_held": False})


class RepeatData(MessageData):
    # How many times the DAG has failed.
    count: int = 0


class AlertData(MessageData):
    # A line of mrkdwn about Retry all, and whether that is still going on.
    retry_progress: str = ""
    is_retrying: bool = False
