"""An incident: one piece of bad news in one channel, from its alert until it is over."""

from datetime import datetime
from enum import StrEnum
from typing import Self

from bot.core.model.chains import Step
from bot.core.model.dags import DagRef, Frozen
from bot.core.model.pauses import Pause
from bot.core.model.subscriptions import Event
from bot.core.personal_data import MaskedText

# The subjects of an outage.
AIRFLOW, SCHEDULER = "Airflow", "The scheduler"


class Phase(StrEnum):
    OPEN = "open"
    # Of failures only: some runs are still failed, but a newer one has succeeded.
    RUNNING_AGAIN = "running again"
    # The DAG has failed anew since it was running again, and that is another incident.
    SUPERSEDED = "superseded"
    # The rest are final.
    RECOVERED = "recovered"
    # No run is still failed, but nothing shows that the DAG works.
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
    """Where a run stands, as far as an incident cares."""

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
    status: Status
    # When it got that status.
    at: datetime
    # How often it has ended, which tells a second failure from the first.
    endings: int = 0
    ending_pk: int | None = None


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


class Ownership(Frozen):
    owner_id: str = ""
    owner_name: str = ""
    # When the owner was last pinged about a further failure.
    pinged_at: datetime | None = None
    # Those who were pinged because nobody had taken it.
    escalated_to: tuple[str, ...] = ()
    resolved_by: str = ""
    note: str = ""


class Incident(Frozen):
    # 0 until it is stored.
    id: int = 0
    channel: str
    airflow: str
    event: Event
    # What tells it from the other incidents of its event: a DAG, a run, a file.
    subject: str
    dag_id: str = ""
    phase: Phase = Phase.OPEN
    finding: Finding = Finding()
    runs: tuple[IncidentRun, ...] = ()
    # How many failures it has had, and when the last was.
    count: int = 0
    failed_at: datetime | None = None
    # How many runs of the DAG's other incidents were still failed when it ended.
    others_failed: int = 0
    # Who gets it if the channel cannot.
    subscriber_id: str = ""
    # Everyone whom it has pinged.
    mentions: tuple[str, ...] = ()
    # Whether it has news that a mute holds back.
    is_held: bool = False
    ownership: Ownership = Ownership()
    # It was resolved while its trouble goes on, which opens no other incident.
    still_stands: bool = False
    # The address of its DAG's runbook: empty where there is none, and None until that is known.
    runbook: str | None = None
    # The run and the ending that its alert shows.
    run_pk: int | None = None
    ending_pk: int | None = None
    # Its alert or a storm's summary; None while it is muted, or while cards tell of all its runs.
    message_pk: int | None = None
    # A summary that still lists it, though it has a newer message.
    storm_pk: int | None = None
    # When the trouble began, and when the bot learned of it.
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
