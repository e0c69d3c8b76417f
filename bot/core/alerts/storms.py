"""Where an incident's news goes, so that many at once make few messages."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from enum import Enum, auto
from typing import NamedTuple

from bot.core.alerts.life import Decision, News
from bot.core.model.incidents import Phase
from bot.core.model.messages import Kind, Outgoing

STORM_SIZE = 5
WINDOW = timedelta(minutes=1)
# A storm that goes on gets a new summary, as an edit notifies nobody.
LONGEST_STORM = timedelta(minutes=5)


class Step(Enum):
    # Only messages that are there already change.
    EDIT = auto()
    POST_ALERT = auto()
    START_STORM = auto()
    JOIN_STORM = auto()
    POST_REPEAT = auto()
    UPDATE_REPEAT = auto()
    PING_ON_CARD = auto()
    PING_IN_THREAD = auto()
    POST_PHASE = auto()
    POST_STORM_OVER = auto()


class Surroundings(NamedTuple):
    """The channel around an incident."""

    # Its alert or summary, unless someone has deleted that.
    own: Outgoing | None = None
    # The alerts and summaries of its event that took an incident within `WINDOW`, oldest first.
    recent: Sequence[Outgoing] = ()
    # The replies to `own` within `WINDOW`, oldest first.
    replies: Sequence[Outgoing] = ()
    # How many other incidents of `own` are open.
    others_open: int = 0


class Placement(NamedTuple):
    step: Step
    # The message that the step joins, changes or replies to.
    message: Outgoing | None = None
    # For START_STORM, the alerts that the summary lists too.
    singles: Sequence[Outgoing] = ()


def place(decision: Decision, around: Surroundings, now: datetime) -> Placement:
    own = around.own
    match decision.news:
        case News.OPENED | News.FAILED_AGAIN if own is None or _is_past_storm(own, now):
            return _place_new(around.recent, now)
        case News.FAILED_AGAIN if own:
            return _place_repeat(decision, own, around.replies)
        case News.FAILED_ON_CARD if decision.ping:
            return Placement(Step.PING_ON_CARD)
        # A message that is still to be posted will itself say how things stand.
        case News.RUNNING_AGAIN | News.ENDED if own and not own.is_unsent:
            return _place_phase(decision, own, around, now)
    return Placement(Step.EDIT)


def _is_past_storm(message: Outgoing, now: datetime) -> bool:
    """What its DAGs do from then on is news of its own."""
    return message.kind is Kind.STORM and now - message.created_at >= LONGEST_STORM


def _place_new(recent: Sequence[Outgoing], now: datetime) -> Placement:
    if storms := [one for one in recent if one.kind is Kind.STORM and not _is_past_storm(one, now)]:
        return Placement(Step.JOIN_STORM, storms[-1])
    singles = [one for one in recent if one.kind is Kind.ALERT]
    return (
        Placement(Step.START_STORM, None, singles)
        if len(singles) + 1 >= STORM_SIZE
        else Placement(Step.POST_ALERT)
    )


def _place_repeat(decision: Decision, own: Outgoing, replies: Sequence[Outgoing]) -> Placement:
    if own.kind is Kind.STORM or own.is_unsent:
        return Placement(Step.PING_IN_THREAD, own) if decision.ping else Placement(Step.EDIT)
    if replies and replies[-1].kind is Kind.REPEAT and not decision.ping:
        return Placement(Step.UPDATE_REPEAT, replies[-1])
    return Placement(Step.POST_REPEAT, own)


def _place_phase(decision: Decision, own: Outgoing, around: Surroundings, now: datetime) -> Placement:
    if decision.incident.phase is Phase.UNFOLLOWED:
        # The channel has just been told that the subscription went.
        return Placement(Step.EDIT)
    if own.kind is Kind.ALERT:
        return Placement(Step.POST_PHASE, own)
    if decision.news is News.ENDED and not around.others_open:
        return Placement(Step.POST_STORM_OVER, own)
    # When they all recover together, a few are named and the summary counts the rest.
    is_named = (_is_past_storm(own, now) or bool(decision.ping)) and len(around.replies) < STORM_SIZE
    return Placement(Step.POST_PHASE, own) if is_named else Placement(Step.EDIT)
