"""What people have asked Airflow to do."""

from datetime import datetime
from enum import StrEnum

from pydantic import JsonValue

from bot.kernel.model.dags import DagRef, Frozen

# How long a request is tried while Airflow does not answer.
EXPIRY_SECONDS = 600


class Outcome(StrEnum):
    AWAITING_APPROVAL = "awaiting approval"
    PENDING = "pending"
    DONE = "done"
    FAILED = "failed"
    EXPIRED = "expired"
    # It ran out of time, and Airflow could not say whether an earlier try had worked.
    UNKNOWN = "unknown"
    REJECTED = "rejected"


class Request(Frozen):
    """An action that a person asked for, stored before Airflow hears of it."""

    id: int
    # The same click or submission always gives the same key, which makes a second copy harmless.
    key: str
    # The name of its `Action`.
    action: str
    outcome: Outcome
    airflow: str
    dag_id: str
    run_pk: int | None = None
    user_id: str
    user_name: str
    channel: str
    # The message in whose thread the result is told.
    thread_pk: int | None = None
    # The action's fields, which `actions.load` reads. Secrets are encrypted, and it is emptied at the end.
    payload: dict[str, JsonValue]
    # What an approver agrees to, beside the run's arguments.
    terms: tuple[str, ...] = ()
    decided_by: str | None = None
    expires_at: datetime
    created_at: datetime
    # Some try has sent a write to Airflow, whether or not it arrived.
    has_written: bool = False

    @property
    def is_withdrawn(self) -> bool:
        """Nobody can approve their own request, so their own decision is a no."""
        return self.decided_by == self.user_id

    @property
    def dag(self) -> DagRef:
        return DagRef(self.airflow, self.dag_id)
