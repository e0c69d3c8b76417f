"""What happened to a run's work, which Airflow's last state word does not always say."""

from enum import StrEnum

from bot.core.model.runs import State


class Result(StrEnum):
    SUCCEEDED = "succeeded"
    SUCCEEDED_WITH_FAILURES = "succeeded_with_failures"
    NOTHING_RAN = "nothing_ran"
    FAILED = "failed"
    TIMED_OUT = "timed_out"
    MARKED_FAILED = "marked_failed"
    MARKED_SUCCESS = "marked_success"
    CANCELLED = "cancelled"
    DELETED = "deleted"
    NOT_STARTED = "not_started"
    # Airflow calls it a success, but its tasks have not been read, or do not bear that out.
    UNKNOWN = "unknown"

    @property
    def is_failure(self) -> bool:
        return self in (Result.FAILED, Result.TIMED_OUT, Result.MARKED_FAILED)

    @property
    def is_stop(self) -> bool:
        """Whether the run was ended from outside, with its tasks unfinished."""
        return self in (Result.CANCELLED, Result.MARKED_FAILED, Result.TIMED_OUT)

    @property
    def proves_dag_works(self) -> bool:
        return self is Result.SUCCEEDED

    @property
    def state(self) -> State:
        """The state in which a run with this result is stored."""
        if self in (Result.CANCELLED, Result.DELETED, Result.NOT_STARTED):
            return State(self.value)
        return State.FAILED if self.is_failure else State.SUCCESS


class CancelStage(StrEnum):
    """How far the bot has got with cancelling a run."""

    NOT_ASKED = ""
    SENDING = "sending"
    # Its answer was lost, so Airflow may or may not have taken it.
    SENT = "sent"
    TAKEN = "taken"
