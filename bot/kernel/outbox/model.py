"""A Slack message that the bot owes or has sent."""

from datetime import datetime
from typing import Self

from pydantic import AliasChoices, ConfigDict, Field

from bot.kernel.model.dags import Frozen

# A message's kind says what it shows, and so which table its `subject_pk` is of. Features add more kinds.
# Shows a run. While a new run waits for approval, its card asks for that.
CARD_MESSAGE = "card"
# Asks a second person for approval. Its subject is a request.
APPROVAL_MESSAGE = "approval"
# A line of text that never changes.
NOTE_MESSAGE = "note"
# Shows another message, its subject, to someone who is mentioned there and cannot see it.
COPY_MESSAGE = "copy"


class MessageData(Frozen):
    """What a message holds besides the rows that it shows. A kind that needs more has a subclass."""

    model_config = ConfigDict(extra="allow")

    # Of a card: who else is mentioned when its run ends.
    followers: tuple[str, ...] = ()
    # Whom the message is to mention.
    ping: tuple[str, ...] = ()
    # Whom it mentioned when it was posted. Those who are not in its conversation get a copy.
    mentioned: tuple[str, ...] = ()
    # Earlier messages whose news this one repeats.
    earlier: tuple[int, ...] = ()
    # Of a note: its mrkdwn, and plain text that a shared channel is not shown.
    markup: str = ""
    detail: str = ""
    # Of a note: the message that it is about, which need not be the first of its thread.
    about_pk: int | None = Field(default=None, validation_alias=AliasChoices("about_pk", "alert_pk"))
    # Of a reply: it is shown in the channel too.
    broadcast: bool = False
    # The request that the message reports on, or asked approval for.
    request_pk: int | None = None

    @classmethod
    def of(cls, message: "Outgoing") -> Self:
        """Reads a stored message's data as this subclass."""
        return cls.model_validate(message.data.model_dump())


NO_DATA = MessageData()


class Outgoing(Frozen):
    id: int
    key: str
    kind: str
    airflow: str
    # A channel, or a person until their DM's ID is known. A reply follows its parent instead.
    channel: str
    # Who gets it when the channel cannot.
    user_id: str | None = None
    parent_pk: int | None = None
    run_pk: int | None = None
    subject_pk: int | None = None
    data: MessageData = NO_DATA
    # The channel that refused it.
    diverted_from: str | None = None
    # Set before a post, so that one whose answer was lost is looked for before it is repeated.
    sending_since: datetime | None = None
    ts: str | None = None
    # Of what Slack last got, so that an edit that would change nothing is left out.
    content_hash: str = ""
    # Deleted in Slack, or with nowhere to go.
    is_gone: bool = False
    is_urgent: bool = True
    # It is not sent until the feature that added it has chosen its thread.
    awaits_root: bool = False
    revision: int = 0
    attempts: int = 0
    created_at: datetime

    @property
    def thread_pk(self) -> int:
        return self.parent_pk or self.id

    @property
    def is_unsent(self) -> bool:
        return self.ts is None and self.sending_since is None
