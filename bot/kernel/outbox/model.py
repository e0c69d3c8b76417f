"""A Slack message that the bot owes or has sent."""

from datetime import datetime

from bot.features.digests.model import Digest
from bot.kernel.model.dags import Frozen
from bot.kernel.model.xcoms import Source

# A line of text that never changes.
NOTE_MESSAGE = "note"
# Asks for a second person. Its subject is a request.
APPROVAL_MESSAGE = "approval"
# Shows another message, its subject, to someone who is mentioned there and cannot see it.
COPY_MESSAGE = "copy"
MENTIONS_MESSAGE = "mentions"
SPARES_MESSAGE = "spares"


class MessageData(Frozen):
    """What a message holds beside the rows that it shows."""

    # Of a card: who else is pinged when its run ends.
    followers: tuple[str, ...] = ()
    # Whom it mentions. A notice also mentions its card's people.
    ping: tuple[str, ...] = ()
    # Of a storm: the alerts that were posted before it was known to be one.
    earlier: tuple[int, ...] = ()
    # Of a repeat: how many times the DAG has failed.
    count: int = 0
    # Of a note: its mrkdwn, and plain text that a shared channel is not shown.
    markup: str = ""
    detail: str = ""
    # Of a note: the alert that it tells of, which need not be the first of its thread.
    alert_pk: int | None = None
    # Of a reply: it is shown in the channel too.
    broadcast: bool = False
    # Of a picture: someone asked for it.
    asked: bool = False
    # Of a deliverable: where its value is, and the conversation that has been sent its file.
    source: Source | None = None
    file_channel: str = ""
    # Of a card's copy: the request that the card asked approval for. Of a booking's message: the request
    # that gave the terms which it is about. Of a note: the request that it reports on.
    request_pk: int | None = None
    # Of a digest: all that it says, as it is never brought up to date.
    digest: Digest | None = None
    # Of a booking's notice: the start that it offers Run now for.
    moment: datetime | None = None
    # Of a chore: the channel and `ts` of a post that was one too many.
    spare: tuple[str, str] | None = None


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
    digest: str = ""
    # Deleted in Slack, or with nowhere to go.
    is_gone: bool = False
    is_urgent: bool = True
    # Of an alert: it is not sent until its chain tells which thread it belongs in.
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
