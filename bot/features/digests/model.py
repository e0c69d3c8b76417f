"""A digest: how a subscription's DAGs stood at one moment."""

from datetime import datetime
from enum import StrEnum

from bot.features.upstream.model import Chain
from bot.kernel.facts import Complete, Fact, Gap, Partial
from bot.kernel.model.dags import DagRef, Frozen, Pause
from bot.kernel.outbox.model import MessageData

# Its subject is a subscription.
DIGEST_MESSAGE = "digest"


class Topic(StrEnum):
    """The most urgent first."""

    FAILING = "failing"
    LATE = "late"
    DELAYED = "delayed"
    WAITING = "waiting"
    PAUSED = "paused"
    RUNNING_AGAIN = "running again"
    RECOVERED = "recovered"
    WORSENING = "worsening"


class Concern(StrEnum):
    FAILED = "failed"
    TASK_FAILED = "task failed"
    TASK_FAILING = "task failing"
    BROKEN_FILE = "broken file"
    MISSED_DEADLINE = "missed deadline"
    STALE = "stale"
    AT_RISK = "at risk"
    HELD_UP = "held up"
    NOT_STARTED = "not started"
    QUEUED = "queued"
    RUNNING_LONG = "running long"
    QUESTION = "question"
    APPROVAL = "approval"
    PAUSED = "paused"
    RUNNING_AGAIN = "running again"
    RECOVERED = "recovered"
    SLOWER = "slower"
    RETRIES = "retries"


TOPICS = {
    **dict.fromkeys(
        [Concern.FAILED, Concern.TASK_FAILED, Concern.TASK_FAILING, Concern.BROKEN_FILE], Topic.FAILING
    ),
    **dict.fromkeys([Concern.MISSED_DEADLINE, Concern.STALE, Concern.NOT_STARTED], Topic.LATE),
    **dict.fromkeys([Concern.AT_RISK, Concern.HELD_UP, Concern.QUEUED, Concern.RUNNING_LONG], Topic.DELAYED),
    **dict.fromkeys([Concern.QUESTION, Concern.APPROVAL], Topic.WAITING),
    Concern.PAUSED: Topic.PAUSED,
    Concern.RUNNING_AGAIN: Topic.RUNNING_AGAIN,
    Concern.RECOVERED: Topic.RECOVERED,
    **dict.fromkeys([Concern.SLOWER, Concern.RETRIES], Topic.WORSENING),
}


class Entry(Frozen):
    """What a digest says of one DAG. Each concern fills in its own fields."""

    dag: DagRef
    concern: Concern
    # When the concern began, and the run that shows it best.
    since: datetime | None = None
    run_id: str = ""
    # How many runs it concerns, and of how many. With `may_be_more`, older runs were not read.
    count: int = 0
    out_of: int = 0
    may_be_more: bool = False
    seconds: float | None = None
    usual_seconds: float | None = None
    task_id: str = ""
    # Its failed run was marked so by a person, and so has no cause.
    is_marked: bool = False
    # Who has taken its alert, and the owners that the DAG declares.
    taken_by: str = ""
    owners: tuple[str, ...] = ()
    pause: Pause | None = None
    # Only as much of it as the subscriber may view.
    chain: Chain | None = None

    @property
    def topic(self) -> Topic:
        return TOPICS[self.concern]

    @property
    def dags(self) -> set[DagRef]:
        """Its own DAG, and those that its chain passes through."""
        steps = self.chain.steps if self.chain else ()
        return {self.dag, *(DagRef(self.dag.airflow, step.dag_id) for step in steps if step.dag_id)}


class Unchecked(Frozen):
    """Something that could not be read of a DAG, so that the DAG may have a concern that was not seen."""

    # Completes "I could not check…", such as "the open questions".
    what: str
    # None if the reason is not known.
    gap: Gap | None = None


class Digest(Frozen):
    # The selector, unless it would name a DAG that the subscriber may not view.
    about: str
    zone: str
    since: datetime
    # When its first fact was read.
    at: datetime
    dags: int
    entries: tuple[Entry, ...] = ()
    # By topic, how many DAGs there was no room for.
    left_out: dict[Topic, int] = {}
    # DAGs that it knows nothing of: Airflow did not answer for them, or they are past the limit.
    unanswered: int = 0
    past_limit: int = 0
    # An Airflow has never sent its list of DAGs.
    lacks_list: bool = False
    # One for each DAG that has no entry, but was read only in part.
    unchecked: tuple[Unchecked, ...] = ()

    @property
    def healthy(self) -> Fact[int]:
        """How many DAGs were read in full and have no concern. Complete only if no DAG is in doubt."""
        in_doubt = self.unanswered + self.past_limit + len(self.unchecked)
        number = self.dags - in_doubt - len(self.entries) - sum(self.left_out.values())
        if self.unanswered or self.lacks_list:
            return Partial(number, self.at, Gap.ERROR)
        if in_doubt:
            return Partial(
                number, self.at, (self.unchecked[0].gap or Gap.ERROR) if self.unchecked else Gap.LIMIT
            )
        return Complete(number, self.at)


class DigestData(MessageData):
    # All that the message says, as a digest is never brought up to date.
    digest: Digest
