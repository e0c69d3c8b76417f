"""Reads what is needed to check deadlines. `now` is the Airflow's own time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

from bot.airflow.errors import Forbidden, NotFound
from bot.airflow.load import Priority, at_least
from bot.features.alerts.model import Finding, Subscription
from bot.features.alerts.rules import conditions, deadlines
from bot.features.alerts.rules.conditions import AlertCondition
from bot.features.alerts.rules.deadlines import Past, Timing, Window
from bot.features.upstream.model import Chain, Step, StepStatus, Subject
from bot.features.upstream.service import LiveFacts, read_chain
from bot.kernel import clock
from bot.kernel.database import runs
from bot.kernel.engine import Engine
from bot.kernel.environment import Environment
from bot.kernel.model.dags import Dag
from bot.kernel.settings.subscriptions import Event
from bot.runs.service import reconcile
from bot.runs.service.pauses import pause_of

MAX_HISTORIES_READ, SUCCESSES_READ = 20, 3
MAX_TRACED = 5
# A risk is looked for again after a thirtieth of the time that is left, within these limits.
SHORTEST_INTERVAL, LONGEST_INTERVAL = timedelta(seconds=15), timedelta(minutes=5)

Dags = Callable[[Sequence[Subscription], datetime], Iterator[Dag]]


class _Assessment(NamedTuple):
    owed: Finding
    again_at: datetime
    # None if nothing puts it at risk.
    risk: Finding | None
    is_own_failure: bool


class Deadlines:
    def __init__(self, engine: Engine, env: Environment, dags: Dags) -> None:
        self._engine, self._env, self._dags = engine, env, dags
        # The DAGs whose last successes Airflow has been asked for. The feed brings the later ones.
        self._asked: set[str] = set()
        self._known: set[str] = set()
        # Kept here too, as the store prunes old runs.
        self._last_successes: dict[str, datetime] = {}
        # By subject.
        self._assessed: dict[str, _Assessment] = {}

    def past(self) -> Past:
        with self._engine.db.read() as db:
            self._last_successes |= runs.last_successes(db, self._env.name)
            return Past(runs.scheduled_successes(db, self._env.name), self._last_successes)

    def _learn(self, dag_ids: Iterable[str]) -> bool:
        """The store lacks the runs from before the bot's first start. Returns whether any was asked for."""
        unasked = [one for one in dict.fromkeys(dag_ids) if one not in self._asked][:MAX_HISTORIES_READ]
        for dag_id in unasked:
            self._read_successes(dag_id)
        return bool(unasked)

    @at_least(Priority.NORMAL)
    def _read_successes(self, dag_id: str) -> None:
        with suppress(NotFound, Forbidden):
            asked_at, found = clock.now(), self._env.api.history.last_successes(dag_id, SUCCESSES_READ)
            reconcile.observe(self._engine, self._env, found, asked_at)
            self._known.add(dag_id)
        self._asked.add(dag_id)

    def _with_past(self, find: Callable[[Past], list[AlertCondition]]) -> list[AlertCondition]:
        """Until its DAG's past is known, a trouble opens no incident, and ends none."""
        found = find(self.past())
        if self._learn(one.dag_id for one in found):
            found = find(self.past())
        return [one if one.dag_id in self._known else one._replace(subscriptions=()) for one in found]

    def _window(
        self, subscription: Subscription, dags: Sequence[Dag], now: datetime, is_coming: bool
    ) -> Window:
        around = conditions.deadlines_around(subscription.options, now)
        before, start, end = around[1:] if is_coming else around[:3]
        name, dag_ids = self._env.name, [dag.dag_id for dag in dags]
        with self._engine.db.read() as db:
            were_due = runs.scheduled_between(db, name, dag_ids, start, end)
            return Window(start, end, were_due, runs.succeeded_between(db, name, dag_ids, before, start))

    def _covered(
        self, subscriptions: Sequence[Subscription], now: datetime
    ) -> list[tuple[Subscription, list[Dag]]]:
        """Each with its own DAGs, as there may be hundreds of subscriptions and thousands of DAGs."""
        dags = {dag.dag_id: dag for dag in self._dags(subscriptions, now)}
        return [(one, one.selector.among(dags)) for one in subscriptions]

    def missed(self, subscriptions: Sequence[Subscription], now: datetime) -> list[AlertCondition]:
        covered = self._covered(subscriptions, now)
        return self._with_past(
            lambda past: [
                trouble
                for one, dags in covered
                for trouble in deadlines.missed(dags, one, self._window(one, dags, now, False), past)
            ]
        )

    def stale(self, subscriptions: Sequence[Subscription], now: datetime) -> list[AlertCondition]:
        dags, seen = self._env.catalog.snapshot(), self.past().any_run
        # Their last success may be older than the subscription, and so overdue already.
        unseen = (dag for dag in dags if dag.dag_id not in seen)
        self._learn(dag.dag_id for dag in unseen if any(one.selector.matches(dag) for one in subscriptions))
        return self._with_past(
            lambda past: [
                trouble for one in subscriptions for trouble in deadlines.stale(dags, one, past, now)
            ]
        )

    def at_risk(self, subscriptions: Sequence[Subscription], now: datetime) -> Iterator[AlertCondition]:
        covered = self._covered(subscriptions, now)
        near = self._with_past(
            lambda past: [
                trouble
                for one, dags in covered
                for trouble in deadlines.near(dags, one, self._window(one, dags, now, True), past, now)
            ]
        )
        # A warning rests only on a reading of the very run that is owed now.
        self._assessed = {
            one.subject: known
            for one in near
            if (known := self._assessed.get(one.subject)) and known.owed.due_at == one.finding.due_at
        }
        self._assess([one for one in near if one.subscriptions], now)
        for trouble in near:
            if (found := self._assessed.get(trouble.subject)) is None:
                yield trouble._replace(subscriptions=())
            elif found.risk:
                # The DAG's own failure is no news to a subscription to failures.
                untold = [
                    one
                    for one in trouble.subscriptions
                    if not (found.is_own_failure and Event.FAILURE in one.options.events)
                ]
                finding = trouble.finding.model_copy(update={"expected_at": found.risk.expected_at})
                yield trouble._replace(finding=finding, subscriptions=untold)

    def _assess(self, near: Sequence[AlertCondition], now: datetime) -> None:
        """A few each round, those that have waited longest first."""

        def turn(trouble: AlertCondition) -> datetime:
            known = self._assessed.get(trouble.subject)
            return known.again_at if known else now - deadlines.DAY

        due = sorted({one.subject: one for one in near if turn(one) <= now}.values(), key=turn)
        facts = LiveFacts(self._env)

        def timing_of(step: Step) -> Timing:
            run = facts.run(step.dag_id, step.run_id) if step.run_id else None
            with suppress(NotFound, Forbidden):
                return Timing(self._env.catalog.usual_seconds(step.dag_id), run.started_at if run else None)
            return Timing(None)

        for trouble in due[:MAX_TRACED]:
            owed, chain = trouble.finding, self._chain(facts, trouble, now, explains_own=False)
            assert owed.deadline is not None
            interval = min(LONGEST_INTERVAL, max(SHORTEST_INTERVAL, (owed.deadline - now) / 30))
            risk = deadlines.risk(owed, chain, timing_of, now) if chain else None
            if not (risk or (chain and chain.root_key)) and (known := self._assessed.get(trouble.subject)):
                # A chain that is in doubt does not show that the risk has passed.
                risk = known.risk
            is_own = bool(chain and not chain.leads_upstream and chain.root.status is StepStatus.FAILED)
            self._assessed[trouble.subject] = _Assessment(owed, now + interval, risk, is_own)

    def _chain(
        self, facts: LiveFacts, trouble: AlertCondition, now: datetime, explains_own: bool
    ) -> Chain | None:
        (dag,), due_at = trouble.dags, trouble.finding.due_at
        if due_at and due_at > now:
            # The run that is owed is yet to be made, so the DAG's present one says nothing of it.
            standing = StepStatus.PAUSED if dag.is_paused else StepStatus.NO_RUN
            return Chain(steps=(Step(dag_id=dag.dag_id, standing=standing, at=due_at),))
        return read_chain(self._engine, facts, Subject(*dag.ref), explains_own)

    def confirm(self, trouble: AlertCondition) -> AlertCondition | None:
        """None if Airflow has a success that the bot had missed. Else it gains the DAG's task and reason.

        A chain that leads upstream is not kept here: the alert shows it live, to those who may view it.
        """
        self._read_successes(trouble.dag_id)
        if deadlines.is_met(trouble.dag_id, trouble.finding, self.past()):
            return None
        found: dict[str, object] = {}
        chain = self._chain(LiveFacts(self._env), trouble, self._env.api.now(), explains_own=True)
        if trouble.finding.is_paused:
            found["pause"] = pause_of(self._engine, trouble.dags[0].ref)
        if chain and not chain.leads_upstream and chain.root.status is not StepStatus.PAUSED:
            found |= {"step": chain.root, "error": chain.root.cause}
        return trouble._replace(finding=trouble.finding.model_copy(update=found))
