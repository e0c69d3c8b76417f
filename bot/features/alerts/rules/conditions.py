"""Finds the alert conditions that are no run's ending: slow runs, late starts and broken files."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from bot.features.alerts.model import Finding, Incident, Phase, Subscription
from bot.features.alerts.rules import lifecycle
from bot.kernel.model.dags import Dag, DagRef, ImportFailure
from bot.kernel.model.tracking import RunTimes, TrackedRun
from bot.kernel.secrets.personal_data import mask_personal_data
from bot.kernel.secrets.redaction import redact
from bot.kernel.settings.subscriptions import AlertOptions, Event
from bot.kernel.times import of_day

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


def is_late(options: AlertOptions, due_at: datetime | None, now: datetime) -> bool:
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
    # Those whose limits it has passed. A trouble that has passed none still keeps its incidents open.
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
    over = [one for one in subscriptions if (limit := slow_after(one.options, usual_seconds)) and age > limit]
    finding = Finding(seconds=age.total_seconds(), usual_seconds=usual_seconds)
    return AlertCondition(f"{run.dag_id}/{run.run_id}", [dag], over, finding, dag.dag_id, run.id)


def _unstarted(times: RunTimes, *dues: datetime | None) -> list[datetime]:
    return [due for due in dues if due and not (times.started and times.started >= due)]


def missed(
    dag: Dag, subscriptions: Sequence[Subscription], times: RunTimes, awaited: datetime | None, now: datetime
) -> AlertCondition | None:
    """`awaited` is the run that the last check expected. Airflow moves on even when that run never came."""
    # A DAG is behind only while Airflow too says that a run is due, or has one queued.
    current = [due for due in (dag.next_run_at, times.queued) if due and due <= now]
    dues = [due for due in _unstarted(times, *current, awaited) if due <= now]
    if not (current and dues):
        return None
    over = [
        one
        for one in subscriptions
        if is_late(one.options, min(dues), now)
        and (not dag.is_paused or (times.started and one.since - times.started < PAUSED_LATELY))
    ]
    return AlertCondition(
        dag.dag_id, [dag], over, Finding(due_at=min(dues), is_paused=dag.is_paused), dag.dag_id
    )


def start_limits(
    dag: Dag, subscriptions: Sequence[Subscription], times: RunTimes, awaited: datetime | None
) -> list[datetime]:
    """The moments at which a run that has not started passes a subscription's limit."""
    dues = _unstarted(times, dag.next_run_at, times.queued, awaited)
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


def outcome(is_found: bool, dag_is_listed: bool) -> Phase | None:
    """How the incident of a run that did not start has ended. None while it goes on."""
    if not dag_is_listed:
        return Phase.DAG_GONE
    return None if is_found else Phase.RECOVERED
