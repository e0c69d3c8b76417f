"""How an incident opens, pings each person once, waits out a mute and ends, and where it is posted."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from enum import Enum, auto
from typing import NamedTuple

from bot.features.alerts.model import (
    ALERT_MESSAGE,
    REPEAT_MESSAGE,
    STORM_MESSAGE,
    Incident,
    IncidentRun,
    Mute,
    Phase,
)
from bot.features.alerts.rules.audience import Audience
from bot.features.upstream.model import Step
from bot.kernel.model.dags import DagRef
from bot.kernel.model.runs import Result
from bot.kernel.model.tracking import Ending, TrackedRun
from bot.kernel.outbox.model import Outgoing
from bot.kernel.settings.file import MOMENTARY, Event

STORM_SIZE = 5
WINDOW = timedelta(minutes=1)
# A storm that goes on gets a new summary, as an edit notifies nobody.
LONGEST_STORM = timedelta(minutes=5)


class Transition(Enum):
    # Its message is brought up to date, which notifies nobody.
    NONE = auto()
    OPENED = auto()
    FAILED_AGAIN = auto()
    # The run's card has a notice in this channel, so only the mentions are left to add.
    FAILED_ON_CARD = auto()
    RUNNING_AGAIN = auto()
    ENDED = auto()


class Decision(NamedTuple):
    # As it is afterwards.
    incident: Incident
    transition: Transition = Transition.NONE
    ping: tuple[str, ...] = ()
    # For FAILED_ON_CARD, the run whose card takes the mentions.
    on_card: IncidentRun | None = None


def notify(incident: Incident, transition: Transition, audience: Audience) -> Decision:
    """Every ping is decided here: those whom the incident has not pinged yet, unless it is muted."""
    if audience.is_muted:
        return Decision(
            incident.model_copy(
                update={"is_held": incident.is_held or transition is not Transition.FAILED_ON_CARD}
            )
        )
    ping = tuple(slack_id for slack_id in audience.mentions if slack_id not in incident.mentions)
    changes = {
        "mentions": incident.mentions + ping,
        "subscriber_id": audience.subscriber_id,
        "is_held": incident.is_held and transition is Transition.FAILED_ON_CARD,
    }
    return Decision(incident.model_copy(update=changes), transition, ping)


def new(channel: str, event: Event, dag: DagRef, subject: str, began_at: datetime, now: datetime) -> Incident:
    """`dag` has no ID for an event that is about no single DAG."""
    return Incident(
        channel=channel,
        airflow=dag.airflow,
        event=event,
        subject=subject,
        dag_id=dag.dag_id,
        began_at=began_at,
        opened_at=now,
    )


def success(channel: str, dag: DagRef, run: IncidentRun, now: datetime) -> Incident:
    incident = new(channel, Event.SUCCESS, dag, dag.dag_id, run.at, now)
    return incident.model_copy(update={"runs": (run,), "run_pk": run.run_pk, "ending_pk": run.ending_pk})


def begin(incident: Incident, audience: Audience) -> Decision | None:
    """For every event but failures. None where a mute makes it moot."""
    if incident.event not in MOMENTARY:
        return notify(incident, Transition.OPENED, audience)
    if audience.is_muted:
        return None
    return notify(incident.ended(Phase.CLOSED, incident.opened_at), Transition.OPENED, audience)


def end(incident: Incident, phase: Phase, now: datetime) -> Decision:
    return Decision(incident.ended(phase, now), Transition.ENDED)


def followers(incident: Incident, audience: Audience) -> Audience:
    """A failed task and a failed run are one incident, so a subscription to either follows it."""
    also = [Event.TASK_FAILURE] if incident.event is Event.FAILURE else []
    return audience.wanting(incident.event, *also)


def follow(
    incident: Incident, audience: Audience, now: datetime, outcome: Phase | None = None
) -> Decision | None:
    """The next step of an open incident that has no new failure. `outcome` is how its condition ended."""
    if incident.closed_at:
        return None
    audience = followers(incident, audience)
    if not audience.listeners:
        return end(incident, Phase.UNFOLLOWED, now)
    if outcome:
        return end(incident, outcome, now)
    if incident.is_held and not audience.is_muted:
        return notify(
            incident, Transition.FAILED_AGAIN if incident.message_pk else Transition.OPENED, audience
        )
    return None


def is_freed(incident: Incident, ended: Mute, audience: Audience) -> bool:
    """Whether this mute covered the incident, and no other does."""
    audience = followers(incident, audience)
    by_subscription = any(one.subscription.id == ended.subscription_pk for one in audience.listeners)
    return not audience.is_muted and (by_subscription or (bool(ended.dag_id) and ended.dag == incident.dag))


class Effect(Enum):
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
    effect: Effect
    # The message that the effect joins, changes or replies to.
    message: Outgoing | None = None
    # For START_STORM, the alerts that the summary lists too.
    singles: Sequence[Outgoing] = ()


def place(decision: Decision, around: Surroundings, now: datetime) -> Placement:
    own = around.own
    match decision.transition:
        case Transition.OPENED | Transition.FAILED_AGAIN if own is None or _is_past_storm(own, now):
            return _place_new(around.recent, now)
        case Transition.FAILED_AGAIN if own:
            return _place_repeat(decision, own, around.replies)
        case Transition.FAILED_ON_CARD if decision.ping:
            return Placement(Effect.PING_ON_CARD)
        # A message that is still to be posted will show the new state itself.
        case Transition.RUNNING_AGAIN | Transition.ENDED if own and not own.is_unsent:
            return _place_phase(decision, own, around, now)
    return Placement(Effect.EDIT)


def _is_past_storm(message: Outgoing, now: datetime) -> bool:
    """Once a storm is past, a further failure of one of its DAGs gets its own alert."""
    return message.kind == STORM_MESSAGE and now - message.created_at >= LONGEST_STORM


def _place_new(recent: Sequence[Outgoing], now: datetime) -> Placement:
    if storms := [one for one in recent if one.kind == STORM_MESSAGE and not _is_past_storm(one, now)]:
        return Placement(Effect.JOIN_STORM, storms[-1])
    singles = [one for one in recent if one.kind == ALERT_MESSAGE]
    return (
        Placement(Effect.START_STORM, None, singles)
        if len(singles) + 1 >= STORM_SIZE
        else Placement(Effect.POST_ALERT)
    )


def _place_repeat(decision: Decision, own: Outgoing, replies: Sequence[Outgoing]) -> Placement:
    if own.kind == STORM_MESSAGE or own.is_unsent:
        return Placement(Effect.PING_IN_THREAD, own) if decision.ping else Placement(Effect.EDIT)
    if replies and replies[-1].kind == REPEAT_MESSAGE and not decision.ping:
        return Placement(Effect.UPDATE_REPEAT, replies[-1])
    return Placement(Effect.POST_REPEAT, own)


def _place_phase(decision: Decision, own: Outgoing, around: Surroundings, now: datetime) -> Placement:
    if decision.incident.phase is Phase.UNFOLLOWED:
        # The channel has just been told that the subscription went.
        return Placement(Effect.EDIT)
    if own.kind == ALERT_MESSAGE:
        return Placement(Effect.POST_PHASE, own)
    if decision.transition is Transition.ENDED and not around.others_open:
        return Placement(Effect.POST_STORM_OVER, own)
    # When they all recover together, a few are named and the summary counts the rest.
    is_named = (_is_past_storm(own, now) or bool(decision.ping)) and len(around.replies) < STORM_SIZE
    return Placement(Effect.POST_PHASE, own) if is_named else Placement(Effect.EDIT)


DELAYS = (Event.SLOW, Event.MISSED, Event.DEADLINE, Event.STALE, Event.AT_RISK)
TRACED = (Event.FAILURE, *DELAYS)
# The longest that an alert waits for its chain. Then it is posted by itself.
LONGEST_WAIT = timedelta(seconds=15)
# More alerts than this in one thread become a summary, which still pings nobody.
MAX_IN_THREAD = 15


def has_lineage(incident: Incident) -> bool:
    return incident.closed_at is None and incident.event in TRACED


def may_come_from_upstream(incident: Incident, run: TrackedRun | None, ending: Ending | None) -> bool:
    """Only such an alert waits for its chain. A run that timed out may have done so on a sensor."""
    if not has_lineage(incident):
        return False
    if incident.event in DELAYS:
        return True
    failed = ending.failed_tasks if ending else run.failing.failed.first if run else ()
    if failed:
        return all(task.waits_for_dag for task in failed)
    return ending is not None and ending.result is Result.TIMED_OUT


def is_about(incident: Incident, root: Step) -> bool:
    """Whether the incident reports the same run or delay as this root of an upstream chain."""
    if incident.dag_id != root.dag_id or not has_lineage(incident):
        return False
    if root.run_pk is None:
        return incident.event in DELAYS and incident.run_pk is None
    return root.run_pk in (incident.run_pk, *(run.run_pk for run in incident.runs))
