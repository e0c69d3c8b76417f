"""Checks one DAG's times: a run that does not start, a missed deadline, and a deadline at risk.

A check is queued when the DAG, one of its runs or a subscription changes. It then sleeps until the next
moment at which a limit can pass. `now` is the Airflow's own time.
"""

from contextlib import suppress
from datetime import datetime
from functools import partial

from bot.airflow.errors import Forbidden, NotFound
from bot.airflow.load import Priority, at_least
from bot.features.alerts.model import DAG_JOB, RUN_JOB, START_JOB, TIMED_EVENTS, Incident, Phase, Subscription
from bot.features.alerts.rules import conditions
from bot.features.alerts.rules.audience import wanting
from bot.features.alerts.rules.conditions import AlertCondition, Timing, Window
from bot.features.alerts.service.conditions import (
    ConditionAlerts,
    has_current_runs,
    in_bot_time,
    restart_later,
    wait_for_runs,
)
from bot.features.alerts.store import incidents
from bot.features.alerts.store import subscriptions as alerts
from bot.features.upstream.model import Chain, Step, StepStatus, Subject
from bot.features.upstream.service import LiveFacts, read_chain
from bot.kernel import clock
from bot.kernel.database import environments, runs
from bot.kernel.engine import Engine
from bot.kernel.environment import Environment
from bot.kernel.jobs import store as jobs
from bot.kernel.jobs.runner import JobKind, NotYet
from bot.kernel.jobs.store import Job
from bot.kernel.model.dags import Dag, DagRef
from bot.kernel.model.runs import HISTORY_DEPTH, State
from bot.kernel.settings.file import Event
from bot.runs.rules import GRACE, awaited_starts, next_due
from bot.runs.service import reconcile
from bot.runs.service.pauses import held_since, pause_of

SUCCESSES_READ = 3
# So that a subscription to thousands of DAGs does not hold the write lock for long.
JOBS_PER_TRANSACTION = 100


class Schedules:
    """What this process remembers of each DAG between checks. Losing it costs a request or some minutes."""

    def __init__(self, _engine: Engine, _env: Environment) -> None:
        # The scheduled run that was awaited. Airflow moves its next run on even when this one never came.
        self.awaited: dict[str, datetime | None] = {}
        # The latest scheduled start at the time when the DAG was last read from Airflow.
        self.read_after: dict[str, datetime | None] = {}


class DagCheck:
    def __init__(self, engine: Engine, job: Job) -> None:
        self._engine, self._env = engine, engine.environment(job.airflow)
        self._ref, self._memory = DagRef(job.airflow, job.key), engine.instance(Schedules, self._env)
        self._load()

    def _load(self) -> None:
        with self._engine.db.read() as db:
            stored = environments.stored_dag(db, *self._ref)
            self._dag = stored.dag if stored else Dag(*self._ref)
            self._is_listed = stored is not None and stored.gone_at is None
            self._subscriptions = wanting(alerts.subscriptions_covering(db, self._dag), *TIMED_EVENTS)
            self._times = runs.times(db, self._ref)
            self.is_current = has_current_runs(db, self._env.name)

    def _alerts(self, event: Event) -> ConditionAlerts:
        about = incidents.of_dag(self._ref.dag_id)
        return ConditionAlerts(self._engine, self._env.name, event, self._subscriptions, about)

    def _wanting(self, *events: Event) -> list[Subscription]:
        return wanting(self._subscriptions, *events) if self._is_listed else []

    def check(self) -> datetime | None:
        """Returns when the next check is due."""
        now = self._env.api.now()
        self._correct_next_run(now)
        if self._lacks_history(now):
            self._read_successes()
            self._load()
            self._correct_next_run(now)
        self._classify_successes(now)
        # The warning comes last, so that a missed deadline still finds whoever took its warning.
        for event in (Event.MISSED, Event.DEADLINE, Event.STALE, Event.AT_RISK):
            of_event, found = self._alerts(event), self._find(event, now)
            of_event.end(found, partial(self._outcome, now))
            if event is Event.AT_RISK:
                self._queue_risk(bool(found))
            elif any(map(of_event.waiting_channels, found)):
                self._read_from_airflow(event, now)
                of_event.open(self._find(event, now), None if event is Event.MISSED else self._explain)
        return min((in_bot_time(one, now) for one in self._next_checks(now) if one > now), default=None)

    def _classify_successes(self, now: datetime) -> None:
        """Only a run's tasks show whether the success that is about to end an incident is a real one."""
        known = [*self._alerts(Event.DEADLINE).known, *self._alerts(Event.STALE).known]
        with self._engine.db.read() as db:
            clearing = filter(None, (incidents.clearing_run(db, one) for one in known if not one.closed_at))
            unread = reconcile.unclassified_successes({run.id: run for run in clearing}.values())
        if unread:
            # Without the right to read tasks, the alert says that the success is not confirmed.
            with suppress(Forbidden):
                reconcile.classify_runs(self._engine, self._env, unread)
            self._load()
            self._correct_next_run(now)

    def _find(self, event: Event, now: datetime) -> list[AlertCondition]:
        dag, times, watching = self._dag, self._times, self._wanting(event)
        if event is Event.MISSED:
            return self._missed_start(watching, now) if watching else []
        if event is Event.DEADLINE:
            found = [
                conditions.missed_deadline(dag, one, self._window(one, now, False), times) for one in watching
            ]
        elif event is Event.STALE:
            found = [conditions.stale(dag, one, times, now) for one in watching]
        else:
            found = [conditions.near(dag, one, self._window(one, now, True), times, now) for one in watching]
        return list(filter(None, found))

    def _missed_start(self, watching: list[Subscription], now: datetime) -> list[AlertCondition]:
        dag_id, awaited = self._ref.dag_id, self._memory.awaited
        found = conditions.missed_start(self._dag, watching, self._times, awaited.get(dag_id), now)
        coming = min(awaited_starts(self._dag, self._times), default=None)
        awaited[dag_id] = found.finding.due_at if found else coming
        if found is None:
            return []
        return [found._replace(subscriptions=()) if self._is_held() else found]

    def _is_held(self) -> bool:
        """In a maintenance, or just after one: a resumed DAG needs a moment to start the run that it owes."""
        with self._engine.db.read() as db:
            return self._ref.dag_id in held_since(self._engine, db, self._env.name, clock.now() - GRACE)

    def _window(self, subscription: Subscription, now: datetime, is_coming: bool) -> Window:
        around = conditions.deadlines_around(subscription.options, now)
        before, start, end = around[1:] if is_coming else around[:3]
        with self._engine.db.read() as db:
            last_due = runs.last_due_between(db, self._ref, start, end)
            return Window(start, end, last_due, runs.succeeded_between(db, self._ref, before, start))

    def _outcome(self, now: datetime, incident: Incident, is_found: bool) -> Phase | None:
        if incident.event is Event.MISSED:
            return conditions.start_outcome(is_found, self._is_listed)
        return conditions.deadline_outcome(incident, is_found, self._is_listed, self._times, now)

    def _next_checks(self, now: datetime) -> list[datetime]:
        dag, times = self._dag, self._times
        awaited = self._memory.awaited.get(dag.dag_id)
        moments = conditions.start_limits(dag, self._wanting(Event.MISSED), times, awaited)
        if self._wanting(Event.MISSED) and awaited and awaited <= now and self._is_held():
            moments.append(now + GRACE / 5)
        moments += [conditions.stale_at(one, times) for one in self._wanting(Event.STALE)]
        return moments + [
            conditions.next_check(dag, one, self._window(one, now, True), times, now)
            for one in self._wanting(Event.DEADLINE)
        ]

    def _correct_next_run(self, now: datetime) -> None:
        """The stored DAG may name as its next run one that has started. A long list can be hours old."""
        dag, started = self._dag, self._times.started
        is_outdated = dag.next_run_at and started and started >= dag.next_run_at
        if not (is_outdated and self._wanting(Event.MISSED, Event.DEADLINE)):
            return
        if self._memory.read_after.get(dag.dag_id) != started:
            with self._engine.adding_work() as db:
                jobs.add_if_absent(db, READ_NEXT_RUN.name, *self._ref)
        elif dag.next_run_at == started:
            # At `max_active_runs`, Airflow 2 goes on naming the run that it has made.
            self._dag = dag._replace(next_run_at=self._work_out_next_run(now))

    def _work_out_next_run(self, now: datetime) -> datetime | None:
        dag = self._dag
        with self._engine.db.read() as db:
            latest = runs.latest(db, dag.ref, HISTORY_DEPTH)
        dues = {run.due_at for run in latest if run.run_type == "scheduled" and run.state is not State.QUEUED}
        were_due = tuple(sorted(filter(None, {*dues, dag.next_run_at}), reverse=True))
        due = next_due(dag.timetable, were_due)
        end = self._env.catalog.details(dag.dag_id).end_date if due and due <= now else None
        return None if end and end < were_due[0] else due

    def _lacks_history(self, now: datetime) -> bool:
        """The store has no runs from before the bot's first start, and prunes old ones."""
        is_needed = self._wanting(Event.STALE) or self._find(Event.AT_RISK, now)
        return self._times.last_success is None and bool(is_needed)

    def _read_successes(self) -> None:
        asked_at, found = clock.now(), self._env.api.history.last_successes(self._ref.dag_id, SUCCESSES_READ)
        reconcile.observe(self._engine, self._env, found, asked_at)

    def read_dag(self) -> None:
        dag = self._env.catalog.fetch(self._ref.dag_id)
        self._memory.read_after[dag.dag_id] = self._times.started
        with self._engine.adding_work() as db:
            stored = environments.stored_dag(db, *self._ref)
            if stored and stored.gone_at is None and stored.dag != dag:
                environments.save_dags(db, self._env.name, [dag])

    @at_least(Priority.NORMAL)
    def _read_from_airflow(self, event: Event, now: datetime) -> None:
        """Before any alert, in case the bot has missed a run or a change to the DAG."""
        if event is not Event.MISSED:
            self._read_successes()
        if event is not Event.STALE:
            asked_at, latest = clock.now(), self._env.api.latest_runs(self._ref.dag_id, HISTORY_DEPTH)
            reconcile.observe(self._engine, self._env, latest, asked_at)
        self._load()
        self.read_dag()
        self._load()
        self._correct_next_run(now)

    def _chain(self, facts: LiveFacts, condition: AlertCondition, explains_own: bool) -> Chain | None:
        dag, due_at = self._dag, condition.finding.due_at
        if due_at and due_at > self._env.api.now():
            # The run that is owed does not exist yet, so the DAG's present run says nothing about it.
            status = StepStatus.PAUSED if dag.is_paused else StepStatus.NO_RUN
            return Chain(steps=(Step(dag_id=dag.dag_id, status=status, at=due_at),))
        return read_chain(self._engine, facts, Subject(*dag.ref), explains_own)

    @at_least(Priority.NORMAL)
    def _explain(self, condition: AlertCondition) -> AlertCondition:
        """Adds the DAG's own task and error. An upstream chain is not stored, as the alert shows it live."""
        found: dict[str, object] = {}
        chain = self._chain(LiveFacts(self._env), condition, explains_own=True)
        if condition.finding.is_paused:
            found["pause"] = pause_of(self._engine, self._ref)
        if chain and not chain.leads_upstream and chain.root.status is not StepStatus.PAUSED:
            found |= {"step": chain.root, "error": chain.root.cause}
        return condition.having(**found)

    def _queue_risk(self, is_near: bool) -> None:
        if is_near:
            with self._engine.adding_work() as db:
                jobs.add(db, CHECK_RISK.name, *self._ref)

    def check_risk(self) -> datetime | None:
        """Warns of a near deadline, or withdraws the warning. `check` ends all other warnings."""
        now = self._env.api.now()
        self._correct_next_run(now)
        warnings, near, facts = (
            self._alerts(Event.AT_RISK),
            self._find(Event.AT_RISK, now),
            LiveFacts(self._env),
        )
        found = list(filter(None, (self._assess(facts, one, now) for one in near)))
        is_near = {one.subject for one in near}
        warnings.end(
            found, lambda one, is_found: Phase.RECOVERED if one.subject in is_near and not is_found else None
        )
        if any(map(warnings.waiting_channels, found)):
            self._read_from_airflow(Event.AT_RISK, now)
            owed = {(one.subject, one.finding.due_at) for one in self._find(Event.AT_RISK, now)}
            warnings.open([one for one in found if (one.subject, one.finding.due_at) in owed], self._explain)
        return min(
            (in_bot_time(conditions.next_assessment(one.finding, now), now) for one in near), default=None
        )

    def _assess(self, facts: LiveFacts, near: AlertCondition, now: datetime) -> AlertCondition | None:
        """None if nothing puts the deadline at risk."""

        def timing_of(step: Step) -> Timing:
            run = facts.run(step.dag_id, step.run_id) if step.run_id else None
            with suppress(NotFound, Forbidden):
                return Timing(self._env.catalog.usual_seconds(step.dag_id), run.started_at if run else None)
            return Timing(None)

        chain = self._chain(facts, near, explains_own=False)
        risk = conditions.risk(near.finding, chain, timing_of, now) if chain else None
        if not (chain and risk):
            # A chain that is in doubt opens no warning, but does not show that a risk has passed either.
            return None if chain and chain.root_key else near._replace(subscriptions=())
        if not chain.leads_upstream and chain.root.status is StepStatus.FAILED:
            # A subscription to failures has had an alert for this one.
            others = [one for one in near.subscriptions if Event.FAILURE not in one.options.events]
            near = near._replace(subscriptions=others)
        return near.having(expected_at=risk.expected_at)


def _check_dag(engine: Engine, job: Job) -> datetime | NotYet | None:
    check = DagCheck(engine, job)
    return check.check() if check.is_current else wait_for_runs(job)


def _check_risk(engine: Engine, job: Job) -> datetime | NotYet | None:
    check = DagCheck(engine, job)
    return check.check_risk() if check.is_current else wait_for_runs(job)


def _read_next_run(engine: Engine, job: Job) -> None:
    # The list of DAGs will show that a DAG is gone, and that queues its check.
    with suppress(NotFound):
        DagCheck(engine, job).read_dag()
        with engine.adding_work() as db:
            jobs.add(db, DAG_JOB, job.airflow, job.key)


def _start_checks(engine: Engine, job: Job) -> None:
    """Queues the checks of a subscription that is new, was edited, or has other rights."""
    owed: list[tuple[str, str, str | int]] = []
    with engine.db.read() as db:
        if (subscription := alerts.subscriptions.get(db, job.pk)) is None:
            return
        selector, events = subscription.selector, set(subscription.options.events)
        for airflow in (one for one in engine.environments if selector.airflow in ("", one)):
            if selector.kind == "dag":
                dag_ids = {selector.text}
            else:
                dag_ids = {dag.dag_id for dag in environments.load_dags(db, airflow) if selector.matches(dag)}
            if events.intersection(TIMED_EVENTS):
                owed += [(DAG_JOB, airflow, dag_id) for dag_id in dag_ids]
            if Event.SLOW in events:
                owed += [
                    (RUN_JOB, airflow, run.id) for run in runs.active(db, airflow) if run.dag_id in dag_ids
                ]
    for start in range(0, len(owed), JOBS_PER_TRANSACTION):
        with engine.adding_work() as db:
            for check in owed[start : start + JOBS_PER_TRANSACTION]:
                jobs.add(db, *check)


START_CHECKS = JobKind(START_JOB, _start_checks)
CHECK_DAG = JobKind(DAG_JOB, _check_dag, concurrency=2, abandon=restart_later)
# Nobody waits for these two, and they may concern thousands of DAGs, so they are paced as polls are.
CHECK_RISK = JobKind("check_deadline_risk", _check_risk, Priority.POLL)
READ_NEXT_RUN = JobKind("read_next_run", _read_next_run, Priority.POLL)
