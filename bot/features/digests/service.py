"""Reads what a digest needs from Airflow, and queues the digest when it is due."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime

from sqlalchemy import Connection, select

from bot.airflow.errors import AirflowError, Unavailable, is_outage
from bot.airflow.load import Priority
from bot.features.alerts.model import Subscription
from bot.features.alerts.rules import conditions
from bot.features.alerts.rules.audience import active_mute
from bot.features.alerts.service.audience import viewable_by
from bot.features.alerts.store import incidents, subscriptions
from bot.features.digests import rules
from bot.features.digests.model import DIGEST_MESSAGE, Concern, Digest, DigestData, Entry, Topic, Unchecked
from bot.features.digests.rules import DagFacts
from bot.features.digests.views import digest
from bot.features.upstream.model import StepStatus, Subject
from bot.features.upstream.rules import trace
from bot.features.upstream.service import LiveFacts, may_name, read_chain
from bot.kernel import clock
from bot.kernel.access import hides_details
from bot.kernel.actions import store as requests
from bot.kernel.database import runs, tables
from bot.kernel.database.staleness import Redraw
from bot.kernel.engine import Engine
from bot.kernel.environment import Environment
from bot.kernel.facts import Complete, Fact, Gap, Partial, known
from bot.kernel.jobs import store as jobs
from bot.kernel.jobs.runner import JobKind
from bot.kernel.jobs.store import Job
from bot.kernel.lookup import known_or_bare
from bot.kernel.model.dags import Dag
from bot.kernel.model.runs import Question, Result, Run, RunRef, State
from bot.kernel.model.tracking import ending_token
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox import views as outbox_views
from bot.kernel.outbox.render import Rendering
from bot.runs.service.pauses import pause_of
from bot.runs.service.reconcile import results_of
from bot.slack.messages import Message
from bot.slack.text import is_direct

JOB = "digest"
# Each costs three requests, and one that may wait for others a few more.
MAX_DAGS = 300
_ABOUT_A_RUN = (Concern.FAILED, Concern.TASK_FAILING, Concern.RUNNING_AGAIN)

# A digest waits this long for an Airflow that is down. Then it says what it could not read.
MAX_WAIT_SECONDS = 600


def subscription_changed(db: Connection, pk: int, _redraw: Redraw) -> None:
    if due_at := subscriptions.subscriptions.one(db, pk).digest_due_at:
        # A subscription may cover several Airflows, so its job belongs to none.
        jobs.add(db, JOB, "", pk, due_at)


def queue(db: Connection, subscription: Subscription, digest: Digest | None) -> None:
    """Adds the digest to the outbox and sets the time of the next. With no digest, this one is skipped.

    If the subscription has changed since it was read, nothing is stored, and the digest stays due.
    """
    if subscriptions.subscriptions.get(db, subscription.id) != subscription:
        return
    # The next time counts from now, so that an outage leaves no backlog of digests.
    next_at = subscription.options.next_digest(clock.now())
    subscriptions.subscriptions.update(db, subscription.id, digest_due_at=next_at)
    if digest is None:
        return
    subscriptions.subscriptions.update(db, subscription.id, digest_sent_at=digest.at)
    # An earlier digest that is still unsent is out of date now.
    earlier = (outbox.c.kind == DIGEST_MESSAGE, outbox.c.subject_pk == subscription.id)
    db.execute(tables.messages.delete().where(*earlier, outbox.is_untouched()))
    outbox.add(
        db,
        f"digest:{subscription.id}:{subscription.digest_due_at}",
        DIGEST_MESSAGE,
        "",
        subscription.channel,
        user_id=subscription.user_id,
        subject_pk=subscription.id,
        data=DigestData(digest=digest),
    )


def failed_before_success(db: Connection, airflow: str, since: datetime) -> set[RunRef]:
    """The runs that have succeeded since then, and that the bot had seen failed."""
    runs, endings = tables.runs.c, tables.endings.c
    query = select(runs.airflow, runs.dag_id, runs.run_id).join(tables.endings, endings.run_pk == runs.id)
    lately = (runs.state == State.SUCCESS, runs.ended_at >= since, runs.airflow == airflow)
    return {RunRef(*row) for row in db.execute(query.where(*lately, endings.state == State.FAILED))}


@contextmanager
def _skip_if_unreadable() -> Iterator[None]:
    """Ignores an error that concerns one DAG, but raises if the whole Airflow is down."""
    try:
        yield
    except AirflowError as error:
        if is_outage(error):
            raise


class Reader:
    def __init__(self, engine: Engine, env: Environment, subscription: Subscription, since: datetime) -> None:
        self._engine, self._env, self._subscription, self._since = engine, env, subscription, since
        self._chains = LiveFacts(env)

    def within_limit(self, dags: Sequence[Dag]) -> Sequence[Dag]:
        """Those that are the likeliest to be in trouble."""
        if len(dags) <= MAX_DAGS:
            return dags
        api = self._env.api
        failed = {run.ref.dag_id for run in api.ended_since(self._since, failed_only=True)}
        with self._engine.db.read() as db:
            failed |= {one.dag_id for one in incidents.all_open(db)}
            active = {run.dag_id for run in runs.active(db, self._env.name)}
        ranked = sorted(
            dags, key=lambda dag: (dag.dag_id not in failed, dag.dag_id not in active, dag.is_paused)
        )
        return ranked[:MAX_DAGS]

    def facts(self, dags: Sequence[Dag]) -> Iterator[DagFacts]:
        """Leaves out the DAGs that cannot be read."""
        env, channel = self._env, self._subscription.channel
        asked = self._open_questions()
        questions = {question.run.dag_id: question for question in known(asked)}
        with self._engine.db.read() as db:
            once_failed = failed_before_success(db, env.name, self._since)
            approvals = {request.dag: request.created_at for request in requests.awaiting_approval(db)}
            resolved = [one for one in incidents.unmet_deadlines(db, env.name) if one.closed_at]
            open_alerts = [
                one
                for one in (*incidents.all_open(db), *resolved)
                if one.channel == channel or not is_direct(one.channel)
            ]
        for dag in dags:
            with _skip_if_unreadable():
                facts = self._runs_of(dag, once_failed)
                is_held_up = self._is_held_up(facts.dag, facts.runs)
                reads: dict[str, Fact[object]] = {"the upstream dependencies": is_held_up}
                if any(run.state is State.RUNNING for run in facts.runs):
                    reads["the open questions"] = asked
                yield facts._replace(
                    incidents=[one for one in open_alerts if one.dag == dag.ref],
                    question=questions.get(dag.dag_id),
                    approval_asked_at=approvals.get(dag.ref),
                    is_held_up=known(is_held_up),
                    unchecked=[
                        Unchecked(what=what, gap=one.gap)
                        for what, one in reads.items()
                        if isinstance(one, Partial)
                    ],
                )

    def _open_questions(self) -> Fact[list[Question]]:
        with _skip_if_unreadable():
            return self._env.api.open_questions()
        return Partial([], clock.now(), Gap.ERROR)

    def _runs_of(self, dag: Dag, once_failed: set[RunRef]) -> DagFacts:
        env, asked_at = self._env, clock.now()
        # The stored list of DAGs may be hours old, and so may not show a pause or an import error.
        dag = env.catalog.fetch(dag.dag_id)
        latest = self._with_known_states(env.api.latest_runs(dag.dag_id, rules.RUNS_READ))
        successes = rules.ended(latest, State.SUCCESS)
        recovered = [run for run in successes if run.ref in once_failed][:1]
        # After a failure, any success may be the one that shows that the DAG works again.
        shown = successes if rules.ended(latest, State.FAILED) else successes[:1]
        shown = shown + [run for run in recovered if run not in shown]
        tasks = env.api.tasks([run.ref for run in shown])
        results = results_of(self._engine, env, tasks, shown, asked_at)
        if successes and rules.retried(tasks.get(successes[0].ref, ())):
            tasks |= env.api.tasks([run.ref for run in successes[1 : rules.RUNS_FOR_RETRIES]])
        if running := [run.ref for run in latest if run.state is State.RUNNING]:
            tasks |= env.api.tasks(running, ["failed"])
        return DagFacts(
            dag,
            self._with_known_states(latest),
            {ref.run_id: result for ref, result in results.items()},
            {ref.run_id: of_run for ref, of_run in tasks.items()},
            frozenset(run.ref.run_id for run in recovered),
        )

    def _is_held_up(self, dag: Dag, latest: Sequence[Run]) -> Fact[bool]:
        read_at = self._chains.asked_at
        may_wait = dag.kind.uses_assets or any(run.state is State.RUNNING for run in latest)
        if dag.is_paused or not may_wait:
            return Complete(False, read_at)
        with _skip_if_unreadable():
            chain = trace(self._chains, Subject(*dag.ref))
            if chain is None or chain.root.status is StepStatus.UNREADABLE:
                return Partial(False, read_at, Gap.NO_RIGHT)
            is_held_up = chain.root is not chain.steps[0] and conditions.is_blocked(chain)
            return Partial(is_held_up, read_at, chain.gap) if chain.gap else Complete(is_held_up, read_at)
        return Partial(False, read_at, Gap.ERROR)

    def _with_known_states(self, latest: Sequence[Run]) -> list[Run]:
        """Airflow calls a cancelled run failed and a rejected one a success, so the stored state counts."""
        with self._engine.db.read() as db:
            stored = runs.summaries(db, self._env.name, [run.ref for run in latest])
        return [
            run.model_copy(update={"state": State(summary.state)})
            if (summary := stored.get(run.ref)) and run.ended_at and summary.ending_token == ending_token(run)
            else run
            for run in latest
        ]

    def explained(self, entry: Entry) -> Entry:
        """With its cause or its pause, which are read only for the entries that are shown."""
        engine, subscription, found = self._engine, self._subscription, dict[str, object]()
        if known_or_bare(engine, entry.dag).is_paused:
            found["pause"] = pause_of(engine, entry.dag)
        if entry.topic in (Topic.LATE, Topic.DELAYED) or entry.concern in _ABOUT_A_RUN:
            chain = read_chain(engine, self._chains, Subject(*entry.dag, entry.run_id), explains_own=True)
            found["chain"] = chain and chain.seen_by(
                may_name(engine, subscription.user_id, subscription.channel, entry.dag.airflow)
            )
            with engine.db.read() as db:
                run = runs.find(db, RunRef(*entry.dag, entry.run_id))
            found["is_marked"] = run is not None and run.result is Result.MARKED_FAILED
        return entry.model_copy(update=found)


def send_digest(engine: Engine, job: Job) -> datetime | None:
    with engine.db.read() as db:
        subscription = subscriptions.subscriptions.get(db, job.pk)
        if subscription is None or subscription.digest_due_at is None:
            return None
        mutes = subscriptions.mutes_in(db, subscription.channel)
    if subscription.digest_due_at > clock.now():
        return subscription.digest_due_at
    is_muted = active_mute(mutes, clock.now(), subscription_pk=subscription.id)
    is_skipped = is_muted or rules.is_superseded(subscription.options, clock.now())
    may_wait = job.failing_since is None or clock.since(job.failing_since) < MAX_WAIT_SECONDS
    digest = None if is_skipped else compose(engine, subscription, may_wait)
    with engine.adding_work() as db:
        queue(db, subscription, digest)
        latest = subscriptions.subscriptions.get(db, job.pk)
    return latest.digest_due_at if latest else None


def _skip_digest(_engine: Engine, db: Connection, job: Job) -> None:
    """Giving up on one digest must not end the later ones."""
    if subscription := subscriptions.subscriptions.get(db, job.pk):
        queue(db, subscription, None)


SEND_DIGEST = JobKind(JOB, send_digest, Priority.HIGH, concurrency=2, abandon=_skip_digest)


def compose(engine: Engine, subscription: Subscription, may_wait: bool) -> Digest:
    """With `may_wait` it raises where Airflow does not answer."""
    now, selector, viewable = clock.now(), subscription.selector, viewable_by(engine, subscription)
    since = rules.covers_since(subscription.digest_sent_at, now)
    tolerated = () if may_wait else (AirflowError,)
    chosen = [env for env in engine.environments.values() if selector.airflow in ("", env.name)]
    if (lacks_list := not all(env.catalog.is_loaded.is_set() for env in chosen)) and may_wait:
        raise Unavailable("The list of DAGs has not been read yet.")
    readers = {env.name: Reader(engine, env, subscription, since) for env in chosen}
    found: list[Entry | None] = []
    unchecked: list[Unchecked] = []
    covered = past_limit = 0
    for env in chosen:
        dags = [dag for dag in env.catalog.snapshot() if selector.matches(dag) and viewable(dag)]
        covered += len(dags)
        with suppress(*tolerated):
            some = readers[env.name].within_limit(dags)
            past_limit += len(dags) - len(some)
            for facts in readers[env.name].facts(some) if some else ():
                found.append(rules.entry_of(facts, subscription.options, since, env.api.now()))
                if found[-1] is None and (doubt := rules.doubt_about(facts)):
                    unchecked.append(doubt)
    shown, left_out = rules.most_urgent(filter(None, found), now)
    with suppress(*tolerated):
        for place, entry in enumerate(shown):
            with _skip_if_unreadable():
                shown[place] = readers[entry.dag.airflow].explained(entry)
    return Digest(
        about=str(selector) if covered or selector.kind != "dag" else "",
        zone=subscription.options.zone,
        since=since,
        at=now,
        dags=covered,
        entries=tuple(shown),
        left_out=left_out,
        unanswered=covered - past_limit - len(found),
        past_limit=past_limit,
        lacks_list=lacks_list,
        unchecked=tuple(unchecked),
    )


def render_digest(rendering: Rendering) -> Message:
    engine, composed = rendering.engine, DigestData.of(rendering.message).digest
    hidden = {
        dag
        for entry in composed.entries
        for dag in entry.dags
        if hides_details(engine, rendering.reader, dag)
    }
    content = digest(composed, engine.env_label, hidden)
    return outbox_views.for_sensitive_dag(content) if hidden and not rendering.reader.is_shared else content
