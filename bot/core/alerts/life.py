"""What all incidents share: they open, ping each person once, wait out a mute, and end."""

from datetime import datetime
from enum import Enum, auto
from typing import NamedTuple

from bot.core.alerts.audience import Audience
from bot.core.model.dags import DagRef
from bot.core.model.incidents import Incident, IncidentRun, Phase
from bot.core.model.subscriptions import MOMENTARY, Event, Mute


class News(Enum):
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
    news: News = News.NONE
    ping: tuple[str, ...] = ()
    # For FAILED_ON_CARD, the run whose card takes the mentions.
    on_card: IncidentRun | None = None


def tell(incident: Incident, news: News, audience: Audience) -> Decision:
    """Every ping is decided here: those whom the incident has not pinged yet, unless it is muted."""
    if audience.is_muted:
        return Decision(
            incident.model_copy(update={"is_held": incident.is_held or news is not News.FAILED_ON_CARD})
        )
    ping = tuple(slack_id for slack_id in audience.mentions if slack_id not in incident.mentions)
    told = {
        "mentions": incident.mentions + ping,
        "subscriber_id": audience.subscriber_id,
        "is_held": incident.is_held and news is News.FAILED_ON_CARD,
    }
    return Decision(incident.model_copy(update=told), news, ping)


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
        return tell(incident, News.OPENED, audience)
    if audience.is_muted:
        return None
    return tell(incident.ended(Phase.CLOSED, incident.opened_at), News.OPENED, audience)


def end(incident: Incident, phase: Phase, now: datetime) -> Decision:
    return Decision(incident.ended(phase, now), News.ENDED)


def followers(incident: Incident, audience: Audience) -> Audience:
    """A failed task and a failed run are one incident, so a subscription to either follows it."""
    also = [Event.TASK_FAILURE] if incident.event is Event.FAILURE else []
    return audience.wanting(incident.event, *also)


def follow(
    incident: Incident, audience: Audience, now: datetime, outcome: Phase | None = None
) -> Decision | None:
    """The next step of an open incident that has no new failure. `outcome` is how its trouble ended."""
    if incident.closed_at:
        return None
    audience = followers(incident, audience)
    if not audience.listeners:
        return end(incident, Phase.UNFOLLOWED, now)
    if outcome:
        return end(incident, outcome, now)
    if incident.is_held and not audience.is_muted:
        return tell(incident, News.FAILED_AGAIN if incident.message_pk else News.OPENED, audience)
    return None


def is_freed(incident: Incident, ended: Mute, audience: Audience) -> bool:
    """Whether this mute covered the incident, and no other does."""
    audience = followers(incident, audience)
    by_subscription = any(one.subscription.id == ended.subscription_pk for one in audience.listeners)
    return not audience.is_muted and (by_subscription or (bool(ended.dag_id) and ended.dag == incident.dag))
