"""Reviews a DAG's failure incidents whenever one of its runs has changed."""

import threading
from collections.abc import Sequence
from datetime import datetime
from itertools import filterfalse

from cachetools import TTLCache
from sqlalchemy import Connection

from bot.airflow.errors import AirflowError, is_outage
from bot.airflow.load import Priority
from bot.features.alerts.model import REVIEW_JOB, UNRESOLVED, Incident, Status
from bot.features.alerts.rules import failures, lifecycle
from bot.features.alerts.rules.audience import Audience, wanting
from bot.features.alerts.rules.lifecycle import Decision
from bot.features.alerts.service import groups
from bot.features.alerts.service.audience import People, audiences, people_of
from bot.features.alerts.service.incidents import apply, cards_of
from bot.features.alerts.store import incidents
from bot.features.alerts.store import subscriptions as alerts
from bot.features.causes import store as cause_store
from bot.features.upstream.service import classify_failed_waiters
from bot.kernel import clock
from bot.kernel.database import environments, runs
from bot.kernel.engine import Engine
from bot.kernel.environment import Environment
from bot.kernel.facts import Complete, Fact, Gap, Partial
from bot.kernel.jobs import store as jobs
from bot.kernel.jobs.runner import JobKind, NotYet, report
from bot.kernel.jobs.store import Job
from bot.kernel.model.dags import Dag, DagRef
from bot.kernel.model.runs import State
from bot.kernel.model.tracking import Ending, TrackedRun
from bot.kernel.settings.file import Event
from bot.runs import store as endings
from bot.runs.hooks import RunGroup
from bot.runs.service import reconcile

BATCH = 500
# How many of a DAG's other failed runs an alert follows after its own have ended.
MAX_OTHER_RUNS = 20
READ_AGAIN_SECONDS = 5
# A success whose tasks Airflow does not send is reported as unconfirmed after this long.
LONGEST_HOLD_SECONDS = 120
# A run that an alert calls failed is read again this often. With many such runs, one is read every 2 s.
REREAD_SECONDS, REREAD_SPACING = 20, 2


class EndingReader:
    """Reads the tasks that show what an ending means. One request serves many DAGs, so it reads ahead."""

    def __init__(self, engine: Engine, env: Environment) -> None:
        self._engine, self._env = engine, env
        self._done: TTLCache[int, bool] = TTLCache(10 * BATCH, LONGEST_HOLD_SECONDS)
        self._paused_until, self._lock = clock.now(), threading.Lock()

    def unread_successes(self, own: Sequence[Ending]) -> set[int]:
        """The row IDs of the runs whose success cannot be reported yet. Failures never wait."""
        with self._lock:
            if all(ending.id in self._done for ending in own):
                return set()
            with self._engine.db.read() as db:
                waiting = endings.awaiting_alerts(db, self._env.name, BATCH)
            others = [ending for ending in waiting if ending.id not in self._done and ending not in own]
            # Airflow may refuse the whole list because of another DAG.
            if self._try([*own, *others]) or (others and self._try(own)):
                return set()
        with self._engine.db.read() as db:
            unread = reconcile.unclassified_successes(runs.by_ids(db, [ending.run_pk for ending in own]))
        return {run.id for run in unread if clock.since(run.changed_at) < LONGEST_HOLD_SECONDS}

    def _try(self, some: Sequence[Ending]) -> bool:
        if clock.now() < self._paused_until:
            return False
        try:
            self._read(some)
        except AirflowError as error:
            report(error)
            if is_outage(error):
                self._paused_until = clock.after(READ_AGAIN_SECONDS)
            return False
        self._done.update({ending.id: True for ending in some})
        return True

    def _read(self, some: Sequence[Ending]) -> None:
        engine, env = self._engine, self._env
        with engine.db.read() as db:
            ended = {run.id: run for run in runs.by_ids(db, [ending.run_pk for ending in some])}
            dag_ids = {run.dag_id for run in ended.values()}
            subscriptions = wanting(alerts.subscriptions_that_may_cover(db, env.name, dag_ids), Event.SUCCESS)
            failing = incidents.failing_dags(db, env.name, dag_ids)
        failing |= {ended[ending.run_pk].dag_id for ending in some if ending.result.is_failure}
        # Only its tasks show whether a failure's alert has to wait for an upstream DAG's alert.
        classify_failed_waiters(engine, env, ended.values())

        def is_shown(run: TrackedRun) -> bool:
            dag = env.catalog.known(run.dag_id)
            return run.dag_id in failing or any(
                dag is None or one.selector.matches(dag) for one in subscriptions
            )

        successes = reconcile.unclassified_successes(ended.values())
        reconcile.classify_runs(engine, env, filter(is_shown, successes))
        reconcile.find_hidden_failures(engine, env, filterfalse(is_shown, successes))


def _review_failures(engine: Engine, job: Job) -> NotYet | None:
    env = engine.environment(job.airflow)
    dag = env.catalog.get(job.key)
    with engine.db.read() as db:
        new = incidents.endings_to_review(db, dag.ref, BATCH)
        covering = alerts.subscriptions_covering(db, dag)
    held = engine.instance(EndingReader, env).unread_successes(new)
    people = people_of(engine, covering)
    with engine.adding_work() as db:
        groups.settle_causes(engine, db, dag.ref)
        failing = cause_store.awaiting_alerts(db, dag.ref)
        # Reading their tasks has changed them.
        new = endings.rows.where(db, endings.c.id.in_([ending.id for ending in new]))
        ungrouped = groups.awaiting_causes(engine, db, dag.ref, new, failing) if covering else {}
        ready = [ending.id for ending in new if ending.run_pk not in {*held, *ungrouped}]
        _review(engine, db, dag, ready, failing, set(ungrouped), people)
        is_unchecked = any(
            one.finding.other_runs_gap is Gap.ERROR for one in incidents.to_review(db, dag.ref)
        )
    if ungrouped:
        return NotYet(min(ungrouped.values()))
    if held or is_unchecked:
        return NotYet(min(READ_AGAIN_SECONDS * job.attempts, LONGEST_HOLD_SECONDS / 4))
    return NotYet(0) if len(new) == BATCH else None


def _review(
    engine: Engine,
    db: Connection,
    dag: Dag,
    ending_pks: Sequence[int],
    failing: set[int],
    ungrouped: set[int],
    people: People,
) -> None:
    """`failing` and `ungrouped` are row IDs of runs: with a newly failed task, and waiting for a cause."""
    watching = audiences(engine, db, alerts.subscriptions_covering(db, dag), [dag], people)
    new = endings.take_for_alerts(db, dag.ref, ending_pks)
    failing = cause_store.take_for_alerts(db, failing - ungrouped)
    groups.split_other_problems(engine, db, dag.ref, new)
    known = incidents.to_review(db, dag.ref)
    if not (watching or known):
        return
    dag_runs = _read_runs(engine, db, dag.ref, known, new, failing, ungrouped)
    if failed_at := [one.run.at for one in dag_runs.failures]:
        recent = groups.recent_groups(engine, db, dag.ref, min(failed_at))
        assigned = failures.assign(dag_runs.failures, known, recent, incidents.shared_groups(db, dag.ref))
        dag_runs = dag_runs._replace(failures=assigned)
    for channel in sorted({*watching, *(one.channel for one in known)}):
        here, audience = [one for one in known if one.channel == channel], watching.get(channel, Audience())
        for decision in failures.review(channel, here, dag_runs, audience, clock.now()):
            apply(engine, db, _with_current_message(db, decision))
    _report_successes(engine, db, new, watching)
    failed = {str(pk) for pk in _called_failed(db, dag.ref)}
    for key in failed - {job.key for job in jobs.pending(db, [REREAD.name], dag.airflow, failed)}:
        jobs.add(db, REREAD.name, dag.airflow, key, clock.after(REREAD_SECONDS))


def _with_current_message(db: Connection, decision: Decision) -> Decision:
    """An earlier decision of the same review may have moved the incident to its group's new alert."""
    if (stored := incidents.rows.get(db, decision.incident.id)) is None:
        return decision
    return decision._replace(incident=decision.incident.model_copy(update={"message_pk": stored.message_pk}))


def _called_failed(db: Connection, dag: DagRef) -> set[int]:
    """The row IDs of the DAG's runs that an alert says are failed now."""
    named = (one.finding.other_runs if one.closed_at else one.runs for one in incidents.to_review(db, dag))
    return {run.run_pk for some in named for run in some if run.status is Status.FAILED}


def _reread_failed_run(engine: Engine, job: Job) -> datetime | None:
    """A deleted run shows in no list, so a run is asked for by ID for as long as an alert calls it failed."""
    with engine.db.read() as db:
        run = runs.rows.get(db, job.pk)
        if run is None or run.id not in _called_failed(db, run.dag):
            return None
        queued = jobs.rows.count(db, jobs.c.kind == job.kind, jobs.c.airflow == job.airflow)
    reconcile.reread(engine, engine.environment(job.airflow), run.ref)
    return clock.after(max(REREAD_SECONDS, queued * REREAD_SPACING))


REVIEW = JobKind(REVIEW_JOB, _review_failures, Priority.HIGH, concurrency=5)
REREAD = JobKind("reread_failed_run", _reread_failed_run, Priority.POLL)


def _report_successes(
    engine: Engine, db: Connection, new: Sequence[Ending], watching: dict[str, Audience]
) -> None:
    for ending in (one for one in new if one.state is State.SUCCESS):
        run = runs.rows.one(db, ending.run_pk)
        wanted = {
            channel: one.of_run(run.is_scheduled).wanting(Event.SUCCESS, at=ending.at)
            for channel, one in watching.items()
        }
        channels = {channel for channel, one in wanted.items() if one.listeners}
        # A range's card reports all of its days, so they get no alert each.
        if not channels or _in_groups(engine, db, run.dag, [run]):
            continue
        for channel in channels - _cards_in(engine, db, run):
            success = lifecycle.success(channel, run.dag, failures.at_ending(run, ending), clock.now())
            apply(engine, db, lifecycle.begin(success, wanted[channel]))


def _cards_in(engine: Engine, db: Connection, run: TrackedRun) -> set[str]:
    return {card.channel for card in cards_of(engine, db, run)}


def _in_groups(engine: Engine, db: Connection, dag: DagRef, stored: Sequence[TrackedRun]) -> set[int]:
    return {pk for group in engine.extensions(RunGroup) for pk in group.members(db, dag, stored)}


def _read_runs(
    engine: Engine,
    db: Connection,
    dag: DagRef,
    known: Sequence[Incident],
    new: Sequence[Ending],
    failing: set[int],
    ungrouped: set[int],
) -> failures.DagRuns:
    pks = {run.run_pk for one in known if not one.closed_at for run in one.having(*UNRESOLVED)}
    pks |= {run.run_pk for one in known for run in one.finding.other_runs}
    # An ending whose tasks have not been read may still turn out otherwise, so it waits for its own review.
    waiting = endings.runs_awaiting_alerts(db, dag.airflow) | ungrouped
    pks = (pks | failing | set(runs.latest_successes(db, dag))) - waiting | {ending.run_pk for ending in new}
    stored = {run.id: run for run in runs.by_ids(db, list(pks))}
    # The runs of a range count as a backfill's, whoever first made them.
    for pk in _in_groups(engine, db, dag, list(stored.values())):
        stored[pk] = stored[pk].model_copy(update={"run_type": "backfill"})
    last = endings.latest_of(db, [run for run in stored.values() if run.id not in waiting])
    cards = {ending.run_pk: _cards_in(engine, db, stored[ending.run_pk]) for ending in new}
    cards |= {pk: _cards_in(engine, db, run) for pk, run in stored.items() if run.followed}
    return failures.gather(dag, stored, last, new, cards, _failed_runs(db, dag))


def _failed_runs(db: Connection, dag: DagRef) -> Fact[list[TrackedRun]]:
    state, found = environments.state(db, dag.airflow), incidents.failed_runs(db, dag, MAX_OTHER_RUNS + 1)
    read_at = state.ended_read_at or clock.now()
    if state.down_since or not state.has_current_endings:
        return Partial(found[:MAX_OTHER_RUNS], read_at, Gap.ERROR)
    return Partial(found[:-1], read_at, Gap.LIMIT) if found[MAX_OTHER_RUNS:] else Complete(found, read_at)
