"""Finds the alert conditions that are no run's ending: slow runs, late starts and broken files."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple
from zoneinfo import ZoneInfo

from bot.features.alerts.model import Finding, Incident, Phase, Subscription
from bot.features.alerts.rules import lifecycle
from bot.kernel.model.dags import Dag, DagRef, ImportFailure
from bot.kernel.model.runs import Run, State
from bot.kernel.model.tracking import TrackedRun
from bot.kernel.secrets.personal_data import mask_personal_data
from bot.kernel.secrets.redaction import redact
from bot.kernel.settings.subscriptions import AlertOptions, Event
from bot.kernel.times import of_day

# A short job is not slow just because it took twice its usual few seconds.
LEAST_OVERRUN = timedelta(minutes=5)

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


def missed(
    dags: Iterable[Dag],
    subscriptions: Sequence[Subscription],
    started: Mapping[str, datetime],
    queued: Mapping[str, datetime | None],
    owed: Mapping[str, datetime | None],
    now: datetime,
) -> Iterator[AlertCondition]:
    """By DAG, the mappings say when three scheduled runs were due.

    They are the latest that started, the oldest that is queued, and the one found missing last time:
    Airflow moves a DAG's next run on even when the one before never came.
    """
    for dag in dags:
        last = started.get(dag.dag_id)
        # It is behind only while Airflow too says that a run is due, or has one queued.
        current = [due for due in (dag.next_run_at, queued.get(dag.dag_id)) if due and due <= now]
        dues = [due for due in (*current, owed.get(dag.dag_id)) if due and not (last and last >= due)]
        if current and dues:
            late = [
                one
                for one in subscriptions
                if is_late(one.options, min(dues), now)
                and one.selector.matches(dag)
                and (not dag.is_paused or (last and one.since - last < PAUSED_LATELY))
            ]
            finding = Finding(due_at=min(dues), is_paused=dag.is_paused)
            yield AlertCondition(dag.dag_id, [dag], late, finding, dag.dag_id)


def is_disproved(due: datetime, latest: Iterable[Run]) -> bool:
    """Whether one of a DAG's latest runs is the one that seemed missing, or a later one."""
    states = [State.RUNNING, State.SUCCESS, State.FAILED]
    return any(
        run.run_type == "scheduled" and run.state in states and run.due_at and run.due_at >= due
        for run in latest
    )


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


def outcome(incident: Incident, is_found: bool, dag_is_loaded: bool) -> Phase | None:
    """How a trouble has ended; None while it stands."""
    if incident.event is Event.MISSED and not dag_is_loaded:
        return Phase.DAG_GONE
    return None if is_found else Phase.RECOVERED
