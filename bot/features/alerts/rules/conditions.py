"""Finds alert conditions: slow runs, runs that do not start, missed deadlines and broken DAG files."""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from bot.features.alerts.model import Finding, Incident, Phase, Subscription
from bot.features.alerts.rules import lifecycle
from bot.features.alerts.rules.failures import status_of
from bot.features.upstream.model import Chain, Step, StepStatus
from bot.kernel.model.dags import Dag, DagRef, ImportFailure, ScheduleKind
from bot.kernel.model.runs import Result
from bot.kernel.model.tracking import RunTimes, TrackedRun
from bot.kernel.secrets.personal_data import mask_personal_data
from bot.kernel.secrets.redaction import redact
from bot.kernel.settings.file import AlertOptions, Event
from bot.kernel.times import of_day
from bot.runs.rules import Late, awaited_starts

# A short job is not slow just because it took twice its usual few seconds.
LEAST_OVERRUN = timedelta(minutes=5)

# A DAG with no usual duration may gain one when another of its runs ends.
USUAL_RECHECK = timedelta(minutes=10)

# A paused DAG counts as missing a run only if it still ran this shortly before it was subscribed to.
PAUSED_LATELY = timedelta(days=1)


def needs_usual(options: Iterable[AlertOptions], age: timedelta) -> bool:
    """The usual time costs a request, so it is read only once it can matter."""
    return age > LEAST_OVERRUN and not all(one.slow_minutes for one in options)


def slow_after(options: AlertOptions, usual_seconds: float | None) -> timedelta | None:
    if options.slow_minutes:
        return timedelta(minutes=options.slow_minutes)
    if usual_seconds is None:
        return None
    usual = timedelta(seconds=usual_seconds)
    return usual + max(usual, LEAST_OVERRUN)


def until_slow(
    options: Sequence[AlertOptions], age: timedelta, usual_seconds: float | None
) -> timedelta | None:
    """How long until a running run needs its next check. None once it has passed every limit."""
    unknown = LEAST_OVERRUN if age <= LEAST_OVERRUN else age + USUAL_RECHECK
    limits = [slow_after(one, usual_seconds) or unknown for one in options]
    return min((limit - age for limit in limits if limit >= age), default=None)


def is_past_start_limit(options: AlertOptions, due_at: datetime | None, now: datetime) -> bool:
    return due_at is not None and now - due_at >= timedelta(minutes=options.late_minutes)


def deadlines_around(options: AlertOptions, now: datetime) -> list[datetime]:
    """The last three times that the wall clock reached the deadline, and the next, in order."""
    assert options.deadline is not None
    today = now.astimezone(ZoneInfo(options.zone)).date()
    days = (today + timedelta(days) for days in range(-4, 3))
    instants = [of_day.instant(datetime.combine(day, options.deadline), options.zone) for day in days]
    passed = sum(instant <= now for instant in instants)
    return instants[passed - 3 : passed + 1]


class AlertCondition(NamedTuple):
    subject: str
    dags: Sequence[Dag]
    # The subscriptions whose limits it has passed. With none, it only keeps open incidents open.
    subscriptions: Sequence[Subscription]
    finding: Finding = Finding()
    dag_id: str = ""
    run_pk: int | None = None

    def having(self, **found: object) -> "AlertCondition":
        return self._replace(finding=self.finding.model_copy(update=found))

    def incident(self, channel: str, airflow: str, event: Event, now: datetime) -> Incident:
        incident = lifecycle.new(channel, event, DagRef(airflow, self.dag_id), self.subject, now, now)
        return incident.model_copy(update={"finding": self.finding, "run_pk": self.run_pk})


def working_time(run: TrackedRun, now: datetime) -> timedelta:
    """Airflow calls a run with a future logical date running, but starts no task before that date."""
    return now - max(run.started_at, run.logical_date or run.started_at) if run.started_at else timedelta()


def slow(
    run: TrackedRun,
    dag: Dag,
    subscriptions: Iterable[Subscription],
    usual_seconds: float | None,
    now: datetime,
) -> AlertCondition:
    age = working_time(run, now)
    wanting = (one for one in subscriptions if one.options.wants_run(run.is_scheduled))
    over = [one for one in wanting if (limit := slow_after(one.options, usual_seconds)) and age > limit]
    finding = Finding(seconds=age.total_seconds(), usual_seconds=usual_seconds)
    return AlertCondition(f"{run.dag_id}/{run.run_id}", [dag], over, finding, dag.dag_id, run.id)


def _awaited(dag: Dag, times: RunTimes, earlier: datetime | None) -> list[datetime]:
    is_unstarted = earlier and not (times.started and times.started >= earlier)
    return awaited_starts(dag, times) + ([earlier] if earlier and is_unstarted else [])


def missed_start(
    dag: Dag, subscriptions: Sequence[Subscription], times: RunTimes, awaited: datetime | None, now: datetime
) -> AlertCondition | None:
    """`awaited` is the run that the last check expected. Airflow moves on even when that run never came."""
    # A DAG is behind only while Airflow too says that a run is due, or has one queued.
    if not any(due <= now for due in awaited_starts(dag, times)):
        return None
    dues = _awaited(dag, times, awaited)
    over = [
        one
        for one in subscriptions
        if is_past_start_limit(one.options, min(dues), now)
        and (not dag.is_paused or (times.started and one.since - times.started < PAUSED_LATELY))
    ]
    return AlertCondition(
        dag.dag_id, [dag], over, Finding(due_at=min(dues), is_paused=dag.is_paused), dag.dag_id
    )


def start_limits(
    dag: Dag, subscriptions: Sequence[Subscription], times: RunTimes, awaited: datetime | None
) -> list[datetime]:
    """The moments at which a run that has not started passes a subscription's limit."""
    dues = _awaited(dag, times, awaited)
    return [due + timedelta(minutes=one.options.late_minutes) for due in dues for one in subscriptions]


def broken_file(
    failure: ImportFailure, dags: Sequence[Dag], subscriptions: Sequence[Subscription]
) -> AlertCondition:
    last_lines = "\n".join(redact(failure.traceback[-20_000:]).strip().splitlines()[-3:])
    last_lines = mask_personal_data(last_lines)
    finding = Finding(dags=sum(bool(dag.file) for dag in dags), error=last_lines[-500:])
    return AlertCondition(failure.file, dags, subscriptions, finding)


def new_dag(dag: Dag, subscriptions: Sequence[Subscription]) -> AlertCondition:
    finding = Finding(text=dag.description[:300], is_paused=dag.is_paused)
    return AlertCondition(dag.dag_id, [dag], subscriptions, finding, dag.dag_id)


def start_outcome(is_found: bool, dag_is_listed: bool) -> Phase | None:
    """How the incident of a run that did not start has ended. None while it goes on."""
    if not dag_is_listed:
        return Phase.DAG_GONE
    return None if is_found else Phase.RECOVERED


DAY = timedelta(days=1)
# A deadline is watched for this long beforehand.
WARNING_TIME = timedelta(hours=12)
# A risk is assessed again after a thirtieth of the time that is left, within these limits.
SHORTEST_INTERVAL, LONGEST_INTERVAL = timedelta(seconds=15), timedelta(minutes=5)
_FAILED = (StepStatus.FAILED, StepStatus.TASK_FAILED, StepStatus.CANCELLED)
_STUCK = (
    StepStatus.PAUSED,
    StepStatus.NO_DAG,
    StepStatus.BROKEN_FILE,
    StepStatus.NO_TASK,
    StepStatus.PASSED_OVER,
    StepStatus.CYCLE,
)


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


def missed_deadline(
    dag: Dag, subscription: Subscription, window: Window, times: RunTimes
) -> AlertCondition | None:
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


def deadline_outcome(
    incident: Incident, is_found: bool, dag_is_listed: bool, times: RunTimes, now: datetime
) -> Phase | None:
    """How a deadline's incident has ended. None while it goes on."""
    finding = incident.finding
    if is_met(finding, times):
        return Phase.RECOVERED
    if not dag_is_listed:
        return Phase.DAG_GONE
    if incident.event is not Event.AT_RISK or is_found:
        return None
    return Phase.TOO_LATE if finding.deadline and finding.deadline <= now else Phase.RECOVERED


def ended_by(incident: Incident, run: TrackedRun | None) -> Incident:
    """The run says when and how the incident ended. The bot may have seen that run much later."""
    is_start = incident.event is Event.MISSED
    if run is None:
        return incident.model_copy(update={"phase": Phase.CLOSED}) if is_start else incident
    at = (run.started_at if is_start else run.ended_at) or run.changed_at
    changes: dict[str, object] = {"closed_at": max(at, incident.began_at)}
    if incident.event in (Event.DEADLINE, Event.STALE):
        met_by = status_of(run.result if run.is_classified and run.result else Result.UNKNOWN)
        changes["finding"] = incident.finding.model_copy(update={"met_by": met_by})
    return incident.model_copy(update=changes)


def missed_deadlines(incidents: Iterable[Incident]) -> dict[str, Late]:
    """By DAG ID, the oldest deadline that these incidents say is still not met."""
    found = [
        (one.finding.deadline, one)
        for one in incidents
        if one.event in (Event.DEADLINE, Event.STALE) and one.finding.deadline
    ]
    return {
        one.dag_id: Late(
            deadline, True, timedelta(seconds=one.finding.seconds) if one.finding.seconds else None
        )
        for deadline, one in sorted(found, key=lambda pair: pair[0], reverse=True)
    }
