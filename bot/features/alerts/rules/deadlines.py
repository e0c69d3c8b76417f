"""Whether a DAG has missed its deadline, has gone too long without a success, or is about to be late."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from bot.features.alerts.model import Finding, Incident, Phase, Subscription
from bot.features.alerts.rules.conditions import AlertCondition, deadlines_around
from bot.features.upstream.model import Chain, Step, StepStatus
from bot.kernel.model.dags import Dag
from bot.kernel.settings.subscriptions import Event

EVENTS = (Event.DEADLINE, Event.STALE, Event.AT_RISK)
DAY = timedelta(days=1)
# A deadline is watched for this long beforehand.
WARNING_TIME = timedelta(hours=12)
_FAILED = (StepStatus.FAILED, StepStatus.TASK_FAILED, StepStatus.CANCELLED)
_STUCK = (StepStatus.PAUSED, StepStatus.NO_DAG, StepStatus.NO_TASK, StepStatus.PASSED_OVER, StepStatus.CYCLE)


class Past(NamedTuple):
    """By DAG ID."""

    # When the last scheduled run that succeeded was due, and when any run last succeeded.
    scheduled: Mapping[str, datetime] = {}
    any_run: Mapping[str, datetime] = {}


class Window(NamedTuple):
    """The time between two deadlines. The mappings are by DAG ID."""

    start: datetime
    end: datetime
    # When its last scheduled run was due.
    were_due: Mapping[str, datetime] = {}
    # Those that succeeded in the window before.
    met_before: frozenset[str] = frozenset()


def is_expected(dag: Dag, subscription: Subscription, last: datetime | None, span: timedelta) -> bool:
    """A pattern also matches DAGs that are retired, or run by hand now and then. Those stay quiet."""
    if subscription.selector.kind == "dag" or (dag.schedule and not dag.is_paused):
        return True
    return last is not None and subscription.since - last < span


def owed(dag: Dag, subscription: Subscription, window: Window, past: Past) -> Finding | None:
    """What must still succeed for the deadline at the window's end."""
    finding = Finding(deadline=window.end, zone=subscription.options.zone, is_paused=dag.is_paused)
    is_due = is_expected(dag, subscription, past.any_run.get(dag.dag_id), DAY)
    if dag.schedule and not dag.is_started_by_assets:
        to_come = dag.next_run_at if is_due and dag.next_run_at and dag.next_run_at < window.end else None
        if (due := window.were_due.get(dag.dag_id) or to_come) is None:
            return None
        finding = finding.model_copy(update={"due_at": due})
    elif is_due:
        # After a missed deadline, a success soon afterwards is that day's, come late.
        since = window.start if dag.dag_id in window.met_before else window.end - DAY / 2
        finding = finding.model_copy(update={"since": since})
    else:
        return None
    return None if is_met(dag.dag_id, finding, past) else finding


def is_met(dag_id: str, finding: Finding, past: Past) -> bool:
    if finding.due_at:
        return dag_id in past.scheduled and past.scheduled[dag_id] >= finding.due_at
    return dag_id in past.any_run and (finding.since is None or past.any_run[dag_id] > finding.since)


def missed(
    dags: Iterable[Dag], subscription: Subscription, window: Window, past: Past
) -> Iterator[AlertCondition]:
    for dag in filter(subscription.selector.matches, dags if window.end >= subscription.since else ()):
        if finding := owed(dag, subscription, window, past):
            yield AlertCondition(dag.dag_id, [dag], [subscription], finding, dag.dag_id)


def stale(
    dags: Iterable[Dag], subscription: Subscription, past: Past, now: datetime
) -> Iterator[AlertCondition]:
    """For a DAG that has never succeeded, the hours count from the subscription."""
    limit = timedelta(hours=subscription.options.stale_hours or 0)
    for dag in filter(subscription.selector.matches, dags):
        last = past.any_run.get(dag.dag_id)
        deadline = (last or subscription.since) + limit
        if deadline <= now and is_expected(dag, subscription, last, limit):
            finding = Finding(
                since=last, deadline=deadline, seconds=limit.total_seconds(), is_paused=dag.is_paused
            )
            yield AlertCondition(dag.dag_id, [dag], [subscription], finding, dag.dag_id)


def near(
    dags: Iterable[Dag], subscription: Subscription, window: Window, past: Past, now: datetime
) -> Iterator[AlertCondition]:
    """What is owed for a deadline that is near. Of several scheduled runs, only the last one counts."""
    for dag in filter(subscription.selector.matches, dags if window.end - now <= WARNING_TIME else ()):
        is_to_come = dag.next_run_at and now < dag.next_run_at < window.end
        if finding := owed(dag, subscription, window._replace(were_due={}) if is_to_come else window, past):
            yield AlertCondition(
                f"{dag.dag_id} by {window.end.isoformat()}", [dag], [subscription], finding, dag.dag_id
            )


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
    incident: Incident, is_found: bool, dag_is_loaded: bool, past: Past, now: datetime
) -> Phase | None:
    """How it has ended; None while it stands."""
    finding = incident.finding
    if is_met(incident.dag_id, finding, past):
        return Phase.RECOVERED
    if not dag_is_loaded:
        return Phase.DAG_GONE
    if incident.event is not Event.AT_RISK or is_found:
        return None
    return Phase.TOO_LATE if finding.deadline and finding.deadline <= now else Phase.RECOVERED
