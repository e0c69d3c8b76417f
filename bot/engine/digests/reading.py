"""Reads from one Airflow what a digest needs. It asks Airflow, so that runs before the subscription count."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime

from bot.airflow.errors import Forbidden, NotFound, Rejected
from bot.core.alerts import deadlines, time_rules
from bot.core.diagnosis.chains import upstream
from bot.core.digests import entries
from bot.core.digests.entries import DagFacts
from bot.core.model.chains import Subject
from bot.core.model.conversations import is_direct
from bot.core.model.dags import Dag
from bot.core.model.digests import Concern, Entry, Topic
from bot.core.model.results import Result
from bot.core.model.runs import Question, Run, RunRef, State
from bot.core.model.subscriptions import Subscription
from bot.core.runs import verdicts
from bot.engine.chains.display import may_name
from bot.engine.chains.facts import LiveFacts
from bot.engine.chains.tracing import read_chain
from bot.engine.dags.lookup import known_or_bare
from bot.engine.dags.pauses import pause_of
from bot.engine.runs.judging import read_evidence
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.environment import Environment
from bot.store import digests, incidents, requests, runs

# Each costs two requests, and one that may wait for others a few more.
MOST_DAGS = 300
_REFUSED = (Forbidden, NotFound, Rejected)


class Reader:
    def __init__(self, engine: Engine, env: Environment, subscription: Subscription, since: datetime) -> None:
        self._engine, self._env, self._subscription, self._since = engine, env, subscription, since
        self._chains = LiveFacts(env)

    def within_limit(self, dags: Sequence[Dag]) -> Sequence[Dag]:
        """Those that are the likeliest to be in trouble."""
        if len(dags) <= MOST_DAGS:
            return dags
        api = self._env.api
        failed = {run.ref.dag_id for run in api.ended_since(self._since, failed_only=True)}
        with self._engine.db.read() as db:
            failed |= {one.dag_id for one in incidents.all_open(db)}
            active = {run.dag_id for run in runs.active(db, self._env.name)}
        ranked = sorted(
            dags, key=lambda dag: (dag.dag_id not in failed, dag.dag_id not in active, dag.is_paused)
        )
        return ranked[:MOST_DAGS]

    def facts(self, dags: Sequence[Dag]) -> Iterator[DagFacts]:
        """Without the DAGs that the bot's Airflow account may not read."""
        env, channel = self._env, self._subscription.channel
        questions: dict[str, Question] = {}
        with suppress(*_REFUSED):
            questions = {question.run.dag_id: question for question in env.api.open_questions()}
        with self._engine.db.read() as db:
            once_failed = digests.failed_before_success(db, env.name, self._since)
            approvals = {request.dag: request.created_at for request in requests.awaiting_approval(db)}
            standing = [
                one for one in incidents.all_open(db) if one.channel == channel or not is_direct(one.channel)
            ]
        for dag in dags:
            try:
                facts = self._runs_of(dag, once_failed)
            except _REFUSED:
                continue
            yield facts._replace(
                incidents=[one for one in standing if one.dag == dag.ref],
                question=questions.get(dag.dag_id),
                approval_asked_at=approvals.get(dag.ref),
            )

    def _runs_of(self, dag: Dag, once_failed: set[RunRef]) -> DagFacts:
        env = self._env
        latest = self._with_cancels(env.api.latest_runs(dag.dag_id, entries.DEPTH))
        due_at = entries.unstarted_since(dag, latest)
        if dag.is_paused or time_rules.is_late(self._subscription.options, due_at, env.api.now()):
            # A long list of DAGs may be hours old.
            dag = env.catalog.fetch(dag.dag_id)
        successes = entries.ended(latest, State.SUCCESS)
        mended = [run for run in successes if run.ref in once_failed][:1]
        shown = {run.ref: run for run in (*successes[:1], *mended)}
        evidence = read_evidence(env, list(shown.values()))
        tasks = {ref: one.tasks for ref, one in evidence.items()}
        if successes and entries.retried(tasks.get(successes[0].ref, ())):
            tasks |= env.api.tasks([run.ref for run in successes[1 : entries.RUNS_FOR_RETRIES]])
        return DagFacts(
            dag,
            latest,
            {ref.run_id: verdicts.judge(shown[ref], one).result for ref, one in evidence.items()},
            {ref.run_id: of_run for ref, of_run in tasks.items()},
            frozenset(run.ref.run_id for run in mended),
            is_held_up=self._is_held_up(dag, latest),
        )

    def _is_held_up(self, dag: Dag, latest: Sequence[Run]) -> bool:
        may_wait = dag.is_started_by_assets or any(run.state is State.RUNNING for run in latest)
        if dag.is_paused or not may_wait:
            return False
        chain = upstream.trace(self._chains, Subject(*dag.ref))
        return bool(chain and chain.root is not chain.steps[0] and deadlines.is_blocked(chain))

    def _with_cancels(self, latest: Sequence[Run]) -> list[Run]:
        """Airflow calls a cancelled run failed."""
        with self._engine.db.read() as db:
            stored = runs.summaries(db, self._env.name, [run.ref for run in latest])
        cancelled = {ref for ref, summary in stored.items() if summary.state == State.CANCELLED}
        return [
            run.model_copy(update={"state": State.CANCELLED})
            if run.state is State.FAILED and run.ref in cancelled
            else run
            for run in latest
        ]

    def explained(self, entry: Entry) -> Entry:
        """With its cause or its pause, which are read only for the entries that are shown."""
        engine, subscription, found = self._engine, self._subscription, dict[str, object]()
        if known_or_bare(engine, entry.dag).is_paused:
            found["pause"] = pause_of(engine, entry.dag)
        if entry.topic is Topic.LATE or entry.concern in (Concern.FAILED, Concern.RUNNING_AGAIN):
            chain = read_chain(engine, self._chains, Subject(*entry.dag, entry.run_id), explains_own=True)
            found["chain"] = chain and chain.seen_by(
                may_name(engine, subscription.user_id, subscription.channel, entry.dag.airflow)
            )
            with engine.db.read() as db:
                run = runs.find(db, RunRef(*entry.dag, entry.run_id))
            found["is_marked"] = run is not None and run.result is Result.MARKED_FAILED
        return entry.model_copy(update=found)
