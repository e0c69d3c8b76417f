"""A pause that was asked for in Slack, and its hold on each of its DAGs."""

from datetime import datetime
from enum import StrEnum

from bot.kernel.model.dags import LOG_LAG, DagRef, Frozen, Pause

# Its subject is a maintenance.
MAINTENANCE_MESSAGE = "maintenance"


class Maintenance(Frozen):
    id: int
    airflow: str
    # The tag or pattern that chose its DAGs; empty for one DAG.
    selector: str = ""
    user_id: str
    user_name: str
    channel: str = ""
    reason: str
    until: datetime | None = None
    # Who chose `until`. The timer acts with their rights.
    timer_user_id: str
    # Set once its DAGs are to be resumed. `resumed_by` is a name, and empty when the time ran out.
    resuming_since: datetime | None = None
    resumed_by: str = ""
    resumer_id: str = ""
    # By Airflow's clock, how far its log of pauses has been read.
    log_read_at: datetime | None = None
    # The log could not be read in full, or lacked the bot's own pause.
    is_unchecked: bool = False
    # Airflow did not answer the last try to pause or resume.
    is_delayed: bool = False
    created_at: datetime
    finished_at: datetime | None = None

    @property
    def is_standing(self) -> bool:
        return not (self.resuming_since or self.finished_at)

    @property
    def pause(self) -> Pause:
        return Pause(by=self.user_name, at=self.created_at, reason=self.reason, until=self.until)


class HoldState(StrEnum):
    WANTED = "wanted"
    # Stored before the request, whose answer may be lost. So is RESUMING.
    PAUSING = "pausing"
    HELD = "held"
    RESUMING = "resuming"
    RESUMED = "resumed"
    ALREADY_PAUSED = "already paused"
    NOT_PAUSED = "not paused"
    CHANGED = "changed"
    # Another maintenance holds it too, and the last of them resumes it.
    HANDED_OVER = "handed over"
    NOT_RESUMED = "not resumed"
    # The bot gave up between a request and its answer.
    UNKNOWN = "unknown"


UNSETTLED = (HoldState.WANTED, HoldState.PAUSING)
HOLDING = (HoldState.HELD, HoldState.RESUMING)
OPEN = UNSETTLED + HOLDING


class CatchUp(Frozen):
    """Of a DAG that makes a run for each time that it missed."""

    timetable: str
    first_due: datetime
    end: datetime | None = None


class Hold(Frozen):
    id: int
    airflow: str
    maintenance_pk: int
    dag_id: str
    state: HoldState = HoldState.WANTED
    # By Airflow's clock: just before the bot's request, and the log's entry for it.
    paused_at: datetime | None = None
    logged_at: datetime | None = None
    catch_up: CatchUp | None = None
    # Plain text: what was seen of a change, or why Airflow refused.
    detail: str = ""
    ended_at: datetime | None = None

    @property
    def dag(self) -> DagRef:
        return DagRef(self.airflow, self.dag_id)

    @property
    def ours_until(self) -> datetime:
        """What Airflow logs after this is not the bot's pause."""
        assert self.paused_at
        return self.logged_at or self.paused_at + LOG_LAG
