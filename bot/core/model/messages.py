"""A Slack message that the bot owes or has sent."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from bot.core.model.dags import Frozen


class Kind(StrEnum):
    """What a message shows, and so what its `subject_pk` is."""

    CARD = "card"
    NOTICE = "notice"  # an ending
    PICTURE = "picture"
    APPROVAL = "approval"  # a request
    QUESTION = "question"  # a question
    ALERT = "alert"  # an incident
    REPEAT = "repeat"  # an ending
    STORM = "storm"
    NOTE = "note"


class Outgoing(Frozen):
    id: int
    key: str
    kind: Kind
    airflow: str
    # A channel, or a person until their DM's ID is known. A reply follows its parent instead.
    channel: str
    # Who gets it when the channel cannot.
    user_id: str | None = None
    parent_pk: int | None = None
    run_pk: int | None = None
    subject_pk: int | None = None
    data: dict[str, Any] = {}
    # The channel that refused it.
    diverted_from: str | None = None
    # Set before a post, so that one whose answer was lost is looked for before it is repeated.
    sending_since: datetime | None = None
    ts: str | None = None
    digest: str = ""
    # Deleted in Slack, or with nowhere to go.
    is_gone: bool = False
    is_urgent: bool = True
    revision: int = 0
    attempts: int = 0
    created_at: datetime

    @property
    def thread_pk(self) -> int:
        return self.parent_pk or self.id
