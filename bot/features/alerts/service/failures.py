"""Reviews a DAG's incidents whenever one of its runs has changed."""

from collections import defaultdict
from collections.abc import Sequence

from cachetools import TTLCache
from sqlalchemy import Connection

from bot.airflow.errors import AirflowError, Unavailable
from bot.features.alerts.model import UNRESOLVED, Incident, Subscription
from bot.features.alerts.rules import failures, lifecycle
from bot.features.alerts.rules.audience import Audience
from bot.features.alerts.service.audience import audiences, people_of
from bot.features.alerts.service.incidents import apply, cards_of
from bot.features.alerts.store import incidents
from bot.features.alerts.store import subscriptions as alerts
from bot.features.causes import store as cause_store
from bot.features.days import store as day_store
from bot.features.upstream.service import classify_failed_waiters
from bot.kernel import clock
from bot.kernel.database import runs
from bot.kernel.database.connection import StoreUnavailable
from bot.kernel.engine import Engine
from bot.kernel.environment import Environment
from bot.kernel.jobs.runner import report
from bot.kernel.model.dags import DagRef
from bot.kernel.model.runs import State
from bot.kernel.model.tracking import Ending, TrackedRun
from bot.kernel.settings.subscriptions import Event
from bot.runs import store as endings
from bot.runs.service import reconcile
from bot.slack.gateway import SlackUnavailable

BATCH = 500
JUDGE_AGAIN_SECONDS = 5
SET_ASIDE_SECONDS = 30
# A success whose tasks Airflow does not send is told as unconfirmed after this long.
LONGEST_HOLD_SECONDS = 120


class RunAlerts:
    def __init__(self, engine: Engine, env: Environment) -> None:
        self._engine, self._env = engine, env
        # DAGs whose review raised, so that they hold up no others.
        self._set_aside: TTLCache[str, bool] = TTLCache(10_000, SET_ASIDE_SECONDS)
        self._judge_after = clock.now()
        # The untold endings of the last round, so that Airflow is asked about each failure once.
        self._seen: set[int] = set()

    def review_changed(self) -> None:
        ready = self._judged_endings()
        with self._engine.db.read() as db:
            changed = [*ready, *incidents.dags_to_review(db, self._env.name)]
            changed += cause_store.dags_awaiting_alerts(db, self._env.name)
        for dag_id in [one for one in dict.fromkeys(changed) if one not in self._set_aside]:
            try:
                self._review(dag_id, ready.get(dag_id, []))
            except (SlackUnavailable, StoreUnavailable, Unavailable):
                raise
            except Exception as error:
                report(error, dag_id=dag_id)
                self._set_aside[dag_id] = True

    def _judged_endings(self) -> dict[str, list[int]]:
        """By DAG, the endings to tell, once it is known what their successes stand for."""
        with self._engine.db.read() as db:
            untold = endings.awaiting_alerts(db, self._env.name, BATCH)
            if not untold:
                return {}
            ended = {run.id: run for run in runs.by_ids(db, [ending.run_pk for ending in untold])}
            dag_ids = {run.dag_id for run in ended.values()}
            subscriptions = alerts.subscriptions_that_may_cover(db, self._env.name, dag_ids)
            failing = {one.dag_id for one in incidents.open_about(db, self._env.name, Event.FAILURE)}
        failing |= {ended[ending.run_pk].dag_id for ending in untold if ending.result.is_failure}
        new = [ended[ending.run_pk] for ending in untold if ending.id not in self._seen]
        self._seen = {ending.id for ending in untold}
        # Only its tasks tell whether a failure's alert has to wait for its root.
        classify_failed_waiters(
            self._engine, self._env, [run for run in new if self._covering(subscriptions, run)]
        )
        shown, watched = [], []
        for run in reconcile.unclassified_successes(ended.values()):
            covering = self._covering(subscriptions, run)
            if run.dag_id in failing or any(Event.SUCCESS in one.options.events for one in covering):
                shown.append(run)
            elif covering:
                watched.append(run)
        unread = [] if self._judge(shown, watched) else shown + watched
        held = {run.id for run in unread if clock.since(run.changed_at) < LONGEST_HOLD_SECONDS}
        ready = defaultdict(list)
        for ending in untold:
            if ending.run_pk not in held:
                ready[ended[ending.run_pk].dag_id].append(ending.id)
        return ready

    def _covering(self, subscriptions: Sequence[Subscription], run: TrackedRun) -> list[Subscription]:
        dag = self._env.catalog.known(run.dag_id)
        return [one for one in subscriptions if dag is None or one.selector.matches(dag)]

    def _judge(self, shown: Sequence[TrackedRun], watched: Sequence[TrackedRun]) -> bool:
        """False while Airflow does not send tasks. Failures are told meanwhile."""
        if clock.now() < self._judge_after:
            return False
        try:
            reconcile.classify_runs(self._engine, self._env, shown)
            reconcile.find_hidden_failures(self._engine, self._env, watched)
        except AirflowError as error:
            report(error, job="judging")
            self._judge_after = clock.after(JUDGE_AGAIN_SECONDS)
            return False
        return True

    def _review(self, dag_id: str, ending_pks: Sequence[int]) -> None:
        engine, dag = self._engine, self._env.catalog.get(dag_id)
        with engine.db.read() as db:
            people_needed = alerts.subscriptions_covering(db, dag)
        people = people_of(engine, people_needed)
        with engine.adding_work() as db:
            hearing = audiences(engine, db, alerts.subscriptions_covering(db, dag), [dag], people)
            untold = endings.take_for_alerts(db, dag.ref, ending_pks)
            failing = cause_store.take_for_alerts(db, dag.ref)
            by_channel = defaultdict(list)
            for incident in incidents.take_for_review(db, dag.ref):
                by_channel[incident.channel].append(incident)
            if hearing or by_channel:
                standing = [one for here in by_channel.values() for one in here]
                dag_runs = _read_runs(db, dag.ref, standing, untold, failing)
                for channel in {*hearing, *by_channel}:
                    audience = hearing.get(channel, Audience())
                    for decision in failures.review(
                        channel, by_channel[channel], dag_runs, audience, clock.now()
                    ):
                        apply(engine, db, decision)
                self._tell_successes(db, untold, hearing)

    def _tell_successes(self, db: Connection, untold: Sequence[Ending], hearing: dict[str, Audience]) -> None:
        for ending in (one for one in untold if one.state is State.SUCCESS):
            wanting = {channel: one.wanting(Event.SUCCESS, at=ending.at) for channel, one in hearing.items()}
            channels = {channel for channel, one in wanting.items() if one.listeners}
            run = runs.rows.one(db, ending.run_pk)
            # A range would otherwise tell of each of its days.
            if not channels or day_store.holding(db, run):
                continue
            for channel in channels - _cards_in(db, run):
                success = lifecycle.success(channel, run.dag, failures.at_ending(run, ending), clock.now())
                apply(self._engine, db, lifecycle.begin(success, wanting[channel]))


def _cards_in(db: Connection, run: TrackedRun) -> set[str]:
    return {card.channel for card in cards_of(db, run)}


def _as_alerts_see_them(db: Connection, dag: DagRef, stored: Sequence[TrackedRun]) -> list[TrackedRun]:
    """The runs of a range count as a backfill's, whoever first made them."""
    held = day_store.held_among(db, dag, stored)
    return [run.model_copy(update={"run_type": "backfill"}) if run.id in held else run for run in stored]


def _read_runs(
    db: Connection, dag: DagRef, standing: Sequence[Incident], untold: Sequence[Ending], failing: set[int]
) -> failures.DagRuns:
    pks = {run.run_pk for one in standing if not one.closed_at for run in one.having(*UNRESOLVED)}
    # An ending that is not judged yet may still turn out otherwise, so it counts only with its own review.
    waiting = endings.runs_awaiting_alerts(db, dag.airflow)
    pks = (pks | failing | set(runs.latest_successes(db, dag))) - waiting | {
        ending.run_pk for ending in untold
    }
    stored = {run.id: run for run in _as_alerts_see_them(db, dag, runs.by_ids(db, list(pks)))}
    last = endings.latest_of(db, [run for run in stored.values() if run.id not in waiting])
    cards = {ending.run_pk: _cards_in(db, stored[ending.run_pk]) for ending in untold}
    cards |= {pk: _cards_in(db, run) for pk, run in stored.items() if run.followed}
    return failures.gather(dag, stored, last, untold, cards)
