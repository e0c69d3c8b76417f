"""Who is on an incident, what they are pinged about, and who is pinged when nobody is."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from bot.features.alerts.model import FAILING, Incident, Phase
from bot.features.alerts.rules import lifecycle
from bot.features.alerts.rules.audience import Audience
from bot.features.alerts.rules.conditions import AlertCondition
from bot.features.alerts.rules.lifecycle import Decision, Transition
from bot.kernel.errors import Refusal
from bot.kernel.policy import Person
from bot.kernel.secrets.redaction import redact
from bot.kernel.settings.file import Event

LONGEST_NOTE = 500
# A DAG that fails every minute pings its owner no more often than this.
QUIET_AFTER_FAILURE = timedelta(minutes=10)
_FAILURES = (Transition.FAILED_AGAIN, Transition.FAILED_ON_CARD)
_FURTHER = (*_FAILURES, Transition.RUNNING_AGAIN, Transition.ENDED)


class Change(NamedTuple):
    incident: Incident
    ping: tuple[str, ...]


def _with(incident: Incident, **values: Any) -> Incident:
    return incident.model_copy(update={"ownership": incident.ownership.model_copy(update=values)})


def _others(by: Person, *concerned: str) -> tuple[str, ...]:
    return tuple(one for one in concerned if one and one != by.id)


def mentioned(incident: Incident) -> set[str]:
    """The people and groups that it has called on. They may take or resolve it, whatever their rights."""
    return {*incident.mentions, *incident.ownership.escalated_to, incident.ownership.owner_id} - {""}


def require_open(incident: Incident) -> None:
    if incident.closed_at:
        was = "has been resolved" if incident.phase is Phase.RESOLVED else "is over"
        raise Refusal(f"That alert {was} already, so I changed nothing.")


def hand(incident: Incident, by: Person, to: Person, channel: str) -> Change | None:
    """Taking it is handing it to oneself. None if they have it already. `channel` is where that was done."""
    require_open(incident)
    if (former := incident.ownership.owner_id) == to.id:
        return None
    is_here = incident.channel == channel
    handed = _with(incident, owner_id=to.id, owner_name=to.name, is_taken_here=is_here, pinged_at=None)
    if to.id != by.id and to.id not in incident.mentions:
        handed = handed.model_copy(update={"mentions": (*incident.mentions, to.id)})
    return Change(handed, _others(by, to.id, former))


def resolve(incident: Incident, by: Person, note: str, now: datetime) -> Change:
    """It changes nothing in Airflow. A condition that goes on must not open another incident at once."""
    require_open(incident)
    resolved = _with(incident, resolved_by=by.name, note=redact(note.replace("\r\n", "\n").strip()))
    resolved = resolved.model_copy(update={"is_condition_active": incident.event is not Event.FAILURE})
    return Change(resolved.ended(Phase.RESOLVED, now), _others(by, incident.ownership.owner_id))


def is_same_condition(resolved: Incident, condition: AlertCondition) -> bool:
    """Whether this is the condition that was resolved. A deadline that is missed later is a new one."""
    assert resolved.closed_at is not None
    deadline = condition.finding.deadline
    is_known = deadline is None or deadline == resolved.finding.deadline or deadline <= resolved.closed_at
    return condition.subject == resolved.subject and (is_known or not condition.subscriptions)


def inherit(incident: Incident, warnings: Sequence[Incident]) -> Incident:
    """Whoever took the warning of a deadline also has the alert when it is missed."""
    for warning in warnings:
        is_same = (warning.channel, warning.dag) == (incident.channel, incident.dag)
        if is_same and warning.finding.deadline == incident.finding.deadline:
            return _with(
                incident, owner_id=warning.ownership.owner_id, owner_name=warning.ownership.owner_name
            )
    return incident


def owner_to_ping(incident: Incident) -> str:
    """Empty in the other channels of its group."""
    return incident.ownership.owner_id if incident.ownership.is_taken_here else ""


def with_owner(decision: Decision, pinged_by_card: Collection[str], now: datetime) -> Decision:
    """Pings the owner too, unless the run's own notice already does."""
    incident, owner = decision.incident, decision.incident.ownership
    if not owner_to_ping(incident) or decision.transition not in _FURTHER or owner.owner_id in decision.ping:
        return decision
    if owner.owner_id in pinged_by_card and decision.transition is not Transition.RUNNING_AGAIN:
        return decision
    if decision.transition in _FAILURES:
        if owner.pinged_at and now - owner.pinged_at < QUIET_AFTER_FAILURE:
            return decision
        incident = _with(incident, pinged_at=now)
    return decision._replace(incident=incident, ping=(*decision.ping, owner.owner_id))


def may_escalate(incident: Incident) -> bool:
    """Not once someone has taken it, and not during a mute or a retry."""
    is_failing = incident.phase is Phase.OPEN and (not incident.runs or incident.having(*FAILING))
    return bool(is_failing) and not (incident.ownership.owner_id or incident.is_held)


def escalation_times(incident: Incident, audience: Audience, shown_at: datetime) -> dict[str, datetime]:
    """When each person or group that has not been pinged yet is due a ping."""
    times: dict[str, datetime] = {}
    listeners = lifecycle.followers(incident, audience).listeners if may_escalate(incident) else ()
    for subscription in (one.subscription for one in listeners if not one.is_muted):
        at = max(shown_at, subscription.since) + timedelta(minutes=subscription.options.escalate_minutes)
        for slack_id in subscription.options.escalate_to:
            if slack_id not in incident.ownership.escalated_to:
                times[slack_id] = min(at, times.get(slack_id, at))
    return times


def escalate(incident: Incident, times: Mapping[str, datetime], now: datetime) -> Change | None:
    """Pings those whose time has come, and records them so that each is pinged once."""
    if not (due := tuple(slack_id for slack_id, at in times.items() if at <= now)):
        return None
    return Change(_with(incident, escalated_to=(*incident.ownership.escalated_to, *due)), due)
