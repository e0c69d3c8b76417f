"""Puts the questions of human-in-the-loop tasks to the people concerned, and sends their answers."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from sqlalchemy import Connection

from bot.airflow.errors import AirflowError, Conflict, Forbidden, NotFound
from bot.features.alerts.rules.audience import Audience
from bot.features.alerts.service.audience import read_audiences
from bot.features.alerts.store import subscriptions
from bot.features.questions import store, views
from bot.features.questions.store import QUESTION_MESSAGE
from bot.kernel import access, clock
from bot.kernel.access import Actor
from bot.kernel.actions import store as requests
from bot.kernel.actions.action import Action, Origin, Placement, RequestContext
from bot.kernel.actions.model import Outcome, Request
from bot.kernel.actions.service import record
from bot.kernel.actions.views import Words
from bot.kernel.database import runs
from bot.kernel.engine import Engine
from bot.kernel.environment import Environment
from bot.kernel.errors import Refusal
from bot.kernel.facts import Complete, Fact, Partial, known
from bot.kernel.jobs import store as jobs
from bot.kernel.jobs.runner import JobKind
from bot.kernel.jobs.store import Job
from bot.kernel.model.dags import Dag
from bot.kernel.model.runs import Question, RunRef, State
from bot.kernel.model.tracking import TrackedQuestion, TrackedRun
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox.model import MessageData, Outgoing
from bot.kernel.outbox.render import Rendering, Subject, subjects_of_run
from bot.kernel.policy import TRIGGER_OR_RETRY, Right
from bot.kernel.secrets.redaction import redact
from bot.kernel.secrets.values import (
    declared_secrets,
    default_secrets,
    masked_question,
    real_answer,
    secret_values,
)
from bot.runs.service import display, reconcile
from bot.runs.service.actions import live_run
from bot.runs.service.display import is_under_card, tracked_run
from bot.runs.views.parts import RunDisplay
from bot.slack.blocks import Block
from bot.slack.messages import Message
from bot.slack.text import is_direct

MAX_IN_STATUS = 8


def _key(question: Question) -> str:
    task = question.task
    return "|".join(map(str, [*question.run, task.label, task.region, question.asked_at]))


def poll_questions(engine: Engine, env: Environment) -> None:
    """Reads Airflow's list of open questions, and queues a job for each run with one to post or to close."""
    with engine.db.read() as db:
        tracked = store.still_open(db, env.name)
        posted = store.posted_keys(db, env.name)
        is_watched = subscriptions.is_watched(db, env.name)
        may_be_asked = runs.any_running(db, env.name, followed_only=not is_watched)
    if not (tracked or may_be_asked):
        return
    listed = env.api.open_questions()
    waiting = {_key(question): question for question in known(listed)}
    changed = {one.question.run for one in _no_longer_listed(tracked, listed)}
    for ref in {waiting[key].run for key in waiting.keys() - posted}:
        dag = env.catalog.known(ref.dag_id)
        if dag is None or any(_recipients(engine, dag, ref)):
            changed.add(ref)
    if changed:
        with engine.adding_work() as db:
            for ref in changed:
                jobs.add_if_absent(db, UPDATE_QUESTIONS.name, env.name, f"{ref.dag_id}/{ref.run_id}")


def update_questions(engine: Engine, job: Job) -> None:
    """Posts the new questions of one run, and closes those that no longer wait."""
    env, ref = engine.environment(job.airflow), RunRef(job.airflow, *job.key.split("/", 1))
    with engine.db.read() as db:
        tracked = [one for one in store.still_open(db, env.name) if one.question.run == ref]
        posted = store.posted_keys(db, env.name)
    try:
        listed = env.api.open_questions(ref)
    except NotFound:
        listed = Complete([], clock.now())
    for question in known(listed):
        if _key(question) not in posted:
            _ask(engine, env, question)
    for one in _no_longer_listed(tracked, listed):
        _close(engine, env, one)


def _no_longer_listed(
    tracked: Sequence[TrackedQuestion], listed: Fact[list[Question]]
) -> list[TrackedQuestion]:
    """Only a complete list shows that a question has stopped waiting."""
    if isinstance(listed, Partial):
        return []
    keys = set(map(_key, listed.value))
    return [one for one in tracked if one.key not in keys]


UPDATE_QUESTIONS = JobKind("update_questions", update_questions, concurrency=2)


def _recipients(engine: Engine, dag: Dag, ref: RunRef) -> tuple[dict[str, Audience], list[Outgoing]]:
    """The channels that watch the DAG and have not muted it, and the run's cards."""
    with engine.db.read() as db:
        covering, run = subscriptions.subscriptions_covering(db, dag), runs.find(db, ref)
        cards = outbox.cards(db, run.id) if run else []
    # Someone who asked only for a digest finds the open questions in the digest.
    audiences = read_audiences(engine, [one for one in covering if one.options.events], [dag])
    return {channel: one for channel, one in audiences.items() if not one.is_muted}, cards


def _ask(engine: Engine, env: Environment, question: Question) -> None:
    dag = env.catalog.get(question.run.dag_id)
    watching, cards = _recipients(engine, dag, question.run)
    with engine.db.read() as db:
        run, stored = runs.find(db, question.run), store.with_key(db, _key(question))
    if not (watching or cards) or (stored and stored.question.chosen):
        return
    if run is None and not reconcile.reread(engine, env, question.run):
        return
    try:
        question = _masked(engine, env, question)
    except NotFound:
        return
    assigned = assignees(engine, question)
    readers = {channel: one.subscriber_id for channel, one in watching.items()}
    readers |= {card.channel: card.user_id or "" for card in cards}
    # Anyone who is mentioned in a DM is sent a copy. A person who may only view must not cause that.
    private = {
        channel: user_id
        for channel, user_id in readers.items()
        if is_direct(channel) and user_id and not _may_mention(engine, user_id, dag)
    }

    def deciders(channel: str) -> list[str]:
        everyone = assigned or engine.settings.policy.holders(Right.APPROVE, dag, channel)
        return [one for one in everyone if channel not in private or one == private[channel]]

    with engine.adding_work() as db:
        run = runs.find(db, question.run)
        assert run is not None
        stored = store.with_key(db, _key(question))
        if stored and not stored.is_open and not stored.question.chosen:
            # It was closed wrongly, when one reading of Airflow's list missed it.
            store.reopen(db, stored.id)
        added = stored or store.add(db, run.id, _key(question), question)

        def ask(
            channel: str, user_id: str | None, concerned: Sequence[str | None], card: Outgoing | None = None
        ) -> None:
            ping = [*filter(None, concerned), *deciders(channel)]
            outbox.add(
                db,
                f"question:{added.id}:{card.id if card else channel}",
                QUESTION_MESSAGE,
                env.name,
                channel,
                user_id=user_id,
                parent_pk=card.id if card else None,
                run_pk=added.run_pk,
                subject_pk=added.id,
                data=MessageData(ping=tuple(ping)),
            )

        for card in cards:
            audience = watching.pop(card.channel, None)
            concerned = [
                card.user_id,
                *card.data.followers,
                *(audience.mentions if audience else ()),
            ]
            ask(card.channel, card.user_id, concerned, card)
        for channel, audience in watching.items():
            ask(channel, audience.subscriber_id, audience.mentions)


def _may_mention(engine: Engine, user_id: str, dag: Dag) -> bool:
    """A DM stands in for whichever channel the person asked in, so a right tied to channels counts."""
    policy, person = engine.settings.policy, engine.directory.person(user_id, certain=True)
    places = {None, *(channel for rule in policy.rules for channel in rule.channels)}
    return any(policy.decide(person, TRIGGER_OR_RETRY, dag, place).allowed for place in places)


def read_questions(engine: Engine, env: Environment, run: TrackedRun) -> None:
    """For someone who is looking at a run that no message follows. Nothing is posted."""
    with engine.db.read() as db:
        run = runs.rows.one(db, run.id)
    # Airflow 3.1 calls such a task deferred.
    if run.state is not State.RUNNING or not run.progress.number("awaiting_input", "deferred"):
        return
    with suppress(Forbidden, NotFound):
        for question in known(env.api.open_questions(run.ref)):
            masked = _masked(engine, env, question)
            with engine.db.write() as db:
                if not store.with_key(db, _key(question)):
                    store.add(db, run.id, _key(question), masked)


def _close(engine: Engine, env: Environment, tracked: TrackedQuestion) -> None:
    try:
        latest = _masked(engine, env, env.api.question(tracked.question.run, tracked.question.task))
    except NotFound:
        latest = tracked.question
    with engine.adding_work() as db:
        if store.rows.one(db, tracked.id).is_open:
            is_same = latest.asked_at == tracked.question.asked_at
            store.close(db, tracked.id, latest if is_same else tracked.question)


def _masked(engine: Engine, env: Environment, question: Question) -> Question:
    with engine.db.read() as db:
        run = runs.find(db, question.run)
    if run is None:
        raise NotFound("The bot no longer remembers this run.")
    secrets = display.secrets_of(env, run, env.api.run(run.ref))
    map_label = redact(question.task.map_label, secrets)
    return masked_question(question, secrets).model_copy(update={"map_label": map_label})


def is_open_to(engine: Engine, question: Question, person_id: str) -> bool:
    """Whether it is assigned to them, or to nobody."""
    named = assignees(engine, question)
    return not question.assigned_users or any(person_id in engine.directory.people_in(one) for one in named)


def assignees(engine: Engine, question: Question) -> list[str]:
    names = {name.lower() for name in question.assigned_users}
    mapped = engine.settings.file.airflow_users.items()
    return [slack_id for name, slack_ids in mapped if name.strip().lower() in names for slack_id in slack_ids]


class Answer(Action):
    name = "answer"
    words = Words("💬", "answered the question of", "answer the question of")
    right = Right.APPROVE
    # The answer is itself an approval, so it needs no second one.
    needs_approval = False

    question_pk: int
    chosen: tuple[str, ...]
    params: dict[str, Any]
    secret_names: frozenset[str]

    def place(self, engine: Engine, db: Connection, origin: Origin) -> Placement | None:
        key, actor = f"answer:{self.question_pk}", origin.actor
        if other := requests.active_with_key(db, key):
            if other.user_id == actor.person.id:
                return None
            raise Refusal("Someone else answered a moment before you.")
        return Placement(key, origin.run, outbox.posted_as(db, actor.channel, origin.message_ts))

    def perform(self, context: RequestContext) -> None:
        engine, api = context.engine, context.env.api
        with engine.db.read() as db:
            asked = store.rows.one(db, self.question_pk).question
        # After a clear the same task asks again, and this answer was not for that question.
        if (live := api.question(asked.run, asked.task)).asked_at != asked.asked_at:
            raise Conflict("The task has asked anew since.")
        chosen, params = real_answer(live, asked, self.chosen, self.params)
        try:
            api.answer(asked.run, asked.task, chosen, params)
        except Forbidden:
            with engine.adding_work() as db:
                store.set_only_in_airflow(db, self.question_pk)
            raise Forbidden(
                "Airflow does not take this answer from the bot's account. Answer it in Airflow."
            ) from None
        except Conflict:
            if (given := api.question(asked.run, asked.task).chosen) is None:
                raise
            if not (context.request.has_written and given == tuple(chosen)):
                raise Conflict("It had been answered already.") from None
        except AirflowError as error:
            # It may quote what was put back into the answer.
            secrets = [
                *default_secrets(live.params),
                *display.secrets_of(context.env, context.run, live_run(context)),
            ]
            raise type(error)(redact(str(error), secrets)) from None
        with engine.adding_work() as db:
            answered = asked.model_copy(update={"chosen": self.chosen})
            store.close(db, self.question_pk, answered, context.request.user_id)

    def took_effect(self, context: RequestContext) -> bool:
        with context.engine.db.read() as db:
            asked = store.rows.one(db, self.question_pk).question
        return context.has_written and context.env.api.question(asked.run, asked.task).chosen == self.chosen

    def secrets(self, context: RequestContext) -> Iterable[str]:
        return secret_values(self.params, self.secret_names)

    def audit_detail(self) -> str:
        return ", ".join(self.chosen)

    def closed(self, db: Connection, context: RequestContext, outcome: Outcome, reason: str) -> None:
        # The question's own message shows an answer that was taken.
        if outcome is not Outcome.DONE:
            super().closed(db, context, outcome, reason)


def answered_by(db: Connection, question: Question) -> str:
    """The request is stored before Airflow gets the answer, so it is there however soon the run ends."""
    tracked = store.with_key(db, _key(question))
    request = requests.active_with_key(db, f"answer:{tracked.id}") if tracked else None
    return request.user_name if request and request.has_written else ""


def answerable(engine: Engine, actor: Actor, pk: int) -> TrackedQuestion:
    with engine.db.read() as db:
        if (tracked := store.rows.get(db, pk)) is None:
            raise Refusal("That question is too old for the bot to remember.")
    run = tracked_run(engine, tracked.run_pk)
    access.require(engine, actor, Answer.right, engine.dag(run.dag), Answer.name, run)
    if not is_open_to(engine, tracked.question, actor.person.id):
        reason = (
            "This question is assigned to certain Airflow users, and the bot's settings do not map you "
            "to one of them. They can answer it in Airflow."
        )
        raise access.refusal(engine, actor, Answer.name, reason, run.dag, run.run_id)
    if not tracked.is_open:
        raise Refusal("That question has been answered or closed meanwhile.")
    return tracked


def answer(
    engine: Engine,
    actor: Actor,
    pk: int,
    chosen: Sequence[str],
    params: dict[str, Any],
    message_ts: str | None,
) -> Request | None:
    tracked = answerable(engine, actor, pk)
    run, names = tracked_run(engine, tracked.run_pk), frozenset(declared_secrets(tracked.question.params))
    action = Answer(question_pk=pk, chosen=tuple(chosen), params=params, secret_names=names)
    return record(engine, action, Origin(actor, engine.dag(run.dag), run, message_ts))


def render_question(rendering: Rendering) -> Message:
    engine = rendering.engine
    with engine.db.read() as db:
        tracked = store.rows.one(db, rendering.message.subject_pk)
        is_in_thread = is_under_card(db, rendering.addressed, tracked.run_pk)
    ui = engine.environment(tracked.airflow).ui
    url = ui.task(tracked.question.run, tracked.question.task) if ui else None
    return views.question(
        tracked,
        engine.env_label(tracked.airflow),
        url,
        rendering.message.data.ping,
        rendering.is_hidden,
        is_in_thread,
    )


def subjects_of_question(_engine: Engine, db: Connection, message: Outgoing) -> list[Subject]:
    return subjects_of_run(db, store.rows.one(db, message.subject_pk).run_pk)


def blocks_in_run_status(db: Connection, shown: RunDisplay) -> list[Block]:
    asked = [one for one in store.still_open(db, shown.run.airflow) if one.run_pk == shown.run.id]
    return [views.offer(one, shown.env_label, shown.without_details) for one in asked[:MAX_IN_STATUS]]
