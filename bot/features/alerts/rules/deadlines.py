"""Whether a DAG has missed its deadline, has gone too long without a success, or is about to be late."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from bot.features.alerts.model import Finding, Incident, Phase, Subscription
from bot.features.alerts.rules.conditions import AlertCondition, deadlines_around
from bot.features.upstream.model import Chain, Step, StepStatus
from bot.kernel.model.dags import Dag, ScheduleKind
from bot.kernel.model.tracking import RunTimes
from bot.kernel.settings.subscriptions import Event

DAY = timedelta(days=1)
# A deadline is watched for this long beforehand.
WARNING_TIME = timedelta(hours=12)
# A risk is assessed again after a thirtieth of the time that is left, within these limits.
SHORTEST_INTERVAL, LONGEST_INTERVAL = timedelta(seconds=15), timedelta(minutes=5)
_FAILED = (StepStatus.FAILED, StepStatus.TASK_FAILED, StepStatus.CANCELLED)
_STUCK = (StepStatus.PAUSED, StepStatus.NO_DAG, StepStatus.NO_TASK, StepStatus.PASSED_OVER, StepStatus.CYCLE)


class Window(NamedTuple):
    """One DAG in the time between two deadlines."""

    start: datetime
    end: datetime
    # When its last scheduled run in this window was due.
    last_due: datetime | None = None
    # Whether it succeeded in the window before.
    was_met_before: bool = False


def is_expected(dag: Dag, subscription: Subscription, last: datetime | None, span: timedelta) -> bool:
    """A pattern also matches DAGs that are retired, or run by hand now and then. Those stay quiet."""
    if subscription.selector.kind == "dag" or (dag.kind is not ScheduleKind.MANUAL and not dag.is_paused):
        return True
    return last is not None and subscription.since - last < span


def _next_run_in(dag: Dag, window: Window) -> datetime | None:
    """A run that the scheduler has not made yet is owed on later days too, unless it waits for assets."""
    if dag.next_run_at is None or dag.next_run_at >= window.end:
        return None
    return (
        None
        if dag.kind is ScheduleKind.ASSET_AND_TIME and dag.next_run_at < window.start
        else dag.next_run_at
    )


def owed(dag: Dag, subscription: Subscription, window: Window, times: RunTimes) -> Finding | None:
    """What must still succeed for the deadline at the window's end."""
    finding = Finding(deadline=window.end, zone=subscription.options.zone, is_paused=dag.is_paused)
    is_due = is_expected(dag, subscription, times.last_success, DAY)
    if dag.kind not in (ScheduleKind.MANUAL, ScheduleKind.ASSET):
        if (due := window.last_due or (_next_run_in(dag, window) if is_due else None)) is None:
            return None
        finding = finding.model_copy(update={"due_at": due})
    elif is_due:
        # A success soon after a missed deadline belongs to that deadline, not to this one.
        since = window.start if window.was_met_before else window.end - DAY / 2
        finding = finding.model_copy(update={"since": since})
    else:
        return None
    return None if is_met(finding, times) else finding


def is_met(finding: Finding, times: RunTimes) -> bool:
    if finding.due_at:
        return times.succeeded is not None and times.succeeded >= finding.due_at
    return times.last_success is not None and (finding.since is None or times.last_success > finding.since)


def missed(dag: Dag, subscription: Subscription, window: Window, times: RunTimes) -> AlertCondition | None:
    finding = owed(dag, subscription, window, times) if window.end >= subscription.since else None
    return AlertCondition(dag.dag_id, [dag], [subscription], finding, dag.dag_id) if finding else None


def stale_at(subscription: Subscription, times: RunTimes) -> datetime:
    """For a DAG that has never succeeded, the hours count from the subscription."""
    return (times.last_success or subscription.since) + timedelta(hours=subscription.options.stale_hours or 0)


def stale(dag: Dag, subscription: Subscription, times: RunTimes, now: datetime) -> AlertCondition | None:
    limit, deadline = timedelta(hours=subscription.options.stale_hours or 0), stale_at(subscription, times)
    if deadline > now or not is_expected(dag, subscription, times.last_success, limit):
        return None
    finding = Finding(
        since=times.last_success, deadline=deadline, seconds=limit.total_seconds(), is_paused=dag.is_paused
    )
    return AlertCondition(dag.dag_id, [dag], [subscription], finding, dag.dag_id)


def near(
    dag: Dag, subscription: Subscription, window: Window, times: RunTimes, now: datetime
) -> AlertCondition | None:
    """What is owed for a deadline that is near. Of several scheduled runs, only the last one counts."""
    is_to_come = dag.next_run_at and now < dag.next_run_at < window.end
    finding = owed(dag, subscription, window._replace(last_due=None) if is_to_come else window, times)
    if finding is None or window.end - now > WARNING_TIME:
        return None
    return AlertCondition(
        f"{dag.dag_id} by {window.end.isoformat()}", [dag], [subscription], finding, dag.dag_id
    )


def next_check(
    dag: Dag, subscription: Subscription, coming: Window, times: RunTimes, now: datetime
) -> datetime:
    """A DAG that owes nothing is not checked at the deadline, when thousands of others may be."""
    if not any(owed(dag, subscription, one, times) for one in (coming, coming._replace(last_due=None))):
        return deadlines_around(subscription.options, coming.end)[-1] - WARNING_TIME
    return coming.end if coming.end - now <= WARNING_TIME else coming.end - WARNING_TIME


def next_assessment(near: Finding, now: datetime) -> datetime:
    """Until the run that is owed is due, only a change to the DAG can change its risk."""
    assert near.deadline is not None
    interval = min(LONGEST_INTERVAL, max(SHORTEST_INTERVAL, (near.deadline - now) / 30))
    return max(now + interval, near.due_at or now)


class Timing(NamedTuple):
    """Of one step of a chain."""

    usual_seconds: float | None
    started_at: datetime | None = None


def is_blocked(chain: Chain, failed_since: datetime | None = None) -> bool:
    """Whether it surely ends at something that will not move until a person acts."""
    root = chain.root
    is_recent = failed_since is None or (root.at is not None and root.at >= failed_since)
    return bool(chain.root_key) and (root.status in _STUCK or (root.status in _FAILED and is_recent))


def risk(
    finding: Finding, chain: Chain, timing_of: Callable[[Step], Timing], now: datetime
) -> Finding | None:
    """The finding with what puts it at risk; None if nothing does. A doubtful chain is no evidence."""
    assert finding.deadline is not None
    # A failure before the last deadline belongs to that one.
    if is_blocked(chain, failed_since=finding.deadline - DAY):
        return finding
    steps = chain.steps[: chain.steps.index(chain.root) + 1] if chain.root_key else chain.steps[:1]
    end = _soonest_end(steps, timing_of, now)
    return finding.model_copy(update={"expected_at": end}) if end > finding.deadline else None


def _soonest_end(steps: Sequence[Step], timing_of: Callable[[Step], Timing], now: datetime) -> datetime:
    """By the usual durations, from the root down."""
    end = now
    for step in reversed(steps):
        usual_seconds, started_at = timing_of(step)
        usual = timedelta(seconds=usual_seconds or 0)
        if step.status in (*_FAILED, StepStatus.SUCCEEDED):
            continue
        if started_at:
            # Its usual time includes its usual wait, so what is left after the wait is not known.
            end = max(end, started_at + usual)
        else:
            end = max(end, (step.at or now) if step.status is StepStatus.NO_RUN else now) + usual
    return end


def follows(subscription: Subscription, incident: Incident) -> bool:
    """A warning is of one deadline, and says nothing of the one that an edit has put in its place."""
    if incident.event is not Event.AT_RISK or not (deadline := incident.finding.deadline):
        return True
    return deadline in deadlines_around(subscription.options, deadline)


def outcome(
    incident: Incident, is_found: bool, dag_is_listed: bool, times: RunTimes, now: datetime
) -> Phase | None:
    """How it has ended; None while it stands."""
    finding = incident.finding
    if is_met(finding, times):
        return Phase.RECOVERED
    if not dag_is_listed:
        return Phase.DAG_GONE
    if incident.event is not Event.AT_RISK or is_found:
        return None
    return Phase.TOO_LATE if finding.deadline and finding.deadline <= now else Phase.RECOVERED
