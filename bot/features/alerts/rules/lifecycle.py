"""How an incident opens, pings each person once, waits out a mute and ends, and where it is posted."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from enum import Enum, auto
from typing import NamedTuple

from bot.features.alerts.model import (
    OVERFLOW_MESSAGE,
    REPEAT_MESSAGE,
    Incident,
    IncidentRun,
    Mute,
    Origin,
    Phase,
)
from bot.features.alerts.rules.audience import Audience
from bot.features.alerts.rules.groups import CLOSE_IN_TIME
from bot.features.upstream.model import Step
from bot.kernel.model.dags import DagRef
from bot.kernel.model.runs import Result
from bot.kernel.model.tracking import Ending, TrackedRun
from bot.kernel.outbox.model import Outgoing
from bot.kernel.settings.file import MOMENTARY, Event

# A channel gets this many alerts of one event within `WINDOW`. The rest go into an overflow list.
MAX_ALERTS = 5
# An alert about several DAGs must not be crowded out by single ones, so it has more room.
MAX_WITH_SHARED = 2 * MAX_ALERTS
WINDOW = timedelta(minutes=1)
# An overflow that goes on gets a new list, as an edit notifies nobody.
LONGEST_OVERFLOW = timedelta(minutes=5)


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
    is_scheduled = not incident.runs or any(run.origin is Origin.SCHEDULE for run in incident.runs)
    return audience.of_run(is_scheduled).wanting(incident.event, *also)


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
    POST_OVERFLOW = auto()
    # Its group's alert or an overflow list takes it.
    JOIN = auto()
    POST_REPEAT = auto()
    UPDATE_REPEAT = auto()
    PING_ON_CARD = auto()
    PING_IN_THREAD = auto()
    POST_PHASE = auto()
    POST_ALL_OVER = auto()


class Surroundings(NamedTuple):
    """The channel around an incident."""

    # Its alert or overflow list, unless someone has deleted that.
    own: Outgoing | None = None
    # Whether `own` reports other incidents too, and how many of those are open.
    is_shared: bool = False
    others_open: int = 0
    # The replies to `own` within `WINDOW`, oldest first.
    replies: Sequence[Outgoing] = ()
    # The alert that its group has here, and how many of the group's other DAGs are open here.
    group_alert: Outgoing | None = None
    other_dags: int = 0
    # How many alerts of its event the channel got within `WINDOW`, and that event's latest overflow list.
    recent_alerts: int = 0
    overflow: Outgoing | None = None


class Placement(NamedTuple):
    effect: Effect
    # The message that the effect joins, changes or replies to.
    message: Outgoing | None = None


def place(decision: Decision, around: Surroundings, now: datetime) -> Placement:
    own = around.own
    match decision.transition:
        case Transition.OPENED | Transition.FAILED_AGAIN if own is None or _is_past_overflow(own, now):
            return _place_new(around, now)
        case Transition.FAILED_AGAIN if own:
            return _place_repeat(decision, own, around)
        case Transition.FAILED_ON_CARD if decision.ping:
            return Placement(Effect.PING_ON_CARD)
        # A message that is still to be posted will show the new state itself.
        case Transition.RUNNING_AGAIN | Transition.ENDED if own and not own.is_unsent:
            return _place_phase(decision, own, around)
    return Placement(Effect.EDIT)


def _is_past_overflow(message: Outgoing, now: datetime) -> bool:
    """After that, a further failure of one of its DAGs gets an alert."""
    return message.kind == OVERFLOW_MESSAGE and now - message.created_at >= LONGEST_OVERFLOW


def has_room(around: Surroundings) -> bool:
    return around.recent_alerts < (MAX_WITH_SHARED if around.other_dags else MAX_ALERTS)


def _place_new(around: Surroundings, now: datetime) -> Placement:
    if alert := around.group_alert:
        # One DAG's old alert is far up the channel, where nobody would see that the problem has spread.
        is_buried = around.other_dags == 1 and now - alert.created_at > CLOSE_IN_TIME
        return Placement(Effect.POST_ALERT) if is_buried else Placement(Effect.JOIN, alert)
    if has_room(around):
        return Placement(Effect.POST_ALERT)
    if around.overflow and not _is_past_overflow(around.overflow, now):
        return Placement(Effect.JOIN, around.overflow)
    return Placement(Effect.POST_OVERFLOW)


def _place_repeat(decision: Decision, own: Outgoing, around: Surroundings) -> Placement:
    if around.is_shared or own.is_unsent:
        return Placement(Effect.PING_IN_THREAD, own) if decision.ping else Placement(Effect.EDIT)
    if around.replies and around.replies[-1].kind == REPEAT_MESSAGE and not decision.ping:
        return Placement(Effect.UPDATE_REPEAT, around.replies[-1])
    return Placement(Effect.POST_REPEAT, own)


def _place_phase(decision: Decision, own: Outgoing, around: Surroundings) -> Placement:
    if decision.incident.phase is Phase.UNFOLLOWED:
        # The channel has just been told that the subscription went.
        return Placement(Effect.EDIT)
    if not around.is_shared:
        return Placement(Effect.POST_PHASE, own)
    is_last = decision.transition is Transition.ENDED and not around.others_open
    return Placement(Effect.POST_ALL_OVER, own) if is_last else Placement(Effect.EDIT)


DELAYS = (Event.SLOW, Event.MISSED, Event.DEADLINE, Event.STALE, Event.AT_RISK)
TRACED = (Event.FAILURE, *DELAYS)
# The longest that an alert waits for its chain. Then it is posted by itself.
CHAIN_WAIT_SECONDS = 15
# What a shared alert holds up is read for this many of its incidents, as each costs several requests.
MAX_TRACED = 25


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
