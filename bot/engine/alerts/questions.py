"""Puts human-in-the-loop tasks' questions to the people concerned, and closes them."""

from collections.abc import Sequence
from contextlib import suppress

from bot.airflow.errors import Forbidden, NotFound
from bot.airflow.load import Priority, at_least
from bot.core.model.conversations import is_direct
from bot.core.model.dags import Dag
from bot.core.model.messages import Kind, MessageData, Outgoing
from bot.core.model.runs import Question
from bot.core.model.tracking import TrackedQuestion
from bot.core.security.access import TRIGGER_OR_RETRY, Right
from bot.core.security.questions import masked_question
from bot.engine.alerts.audience import read_audiences
from bot.engine.runs import outputs, reconcile
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.environment import Environment
from bot.store import alerts, messages, questions, runs


def _key(question: Question) -> str:
    task = question.task
    return "|".join(map(str, [*question.run, task.label, task.region, question.asked_at]))


def poll(engine: Engine, env: Environment) -> None:
    with engine.db.read() as db:
        tracked = {one.key: one for one in questions.still_open(db, env.name)}
        posted = questions.posted_keys(db, env.name)
        may_be_asked = runs.any_running(db, env.name, followed_only=not alerts.is_watched(db, env.name))
    if not (tracked or may_be_asked):
        return
    waiting = {_key(question): question for question in env.api.open_questions()}
    for key in waiting.keys() - posted:
        _ask(engine, env, waiting[key])
    for key in tracked.keys() - waiting.keys():
        _close(engine, env, tracked[key])


@at_least(Priority.NORMAL)
def _ask(engine: Engine, env: Environment, question: Question) -> None:
    dag = env.catalog.get(question.run.dag_id)
    with engine.db.read() as db:
        subscriptions = alerts.subscriptions_covering(db, dag)
    # A digest lists the questions that are open, and whoever asks only for that is sent no others.
    alerting = [one for one in subscriptions if one.options.events]
    hearing = {
        channel: one for channel, one in read_audiences(engine, alerting, [dag]).items() if not one.is_muted
    }
    with engine.db.read() as db:
        run, known = runs.find(db, question.run), questions.with_key(db, _key(question))
        cards = messages.cards(db, run.id) if run else []
    if not (hearing or cards) or (known and known.question.chosen):
        return
    if run is None and not reconcile.reread(engine, env, question.run):
        return
    try:
        question = _masked(engine, env, question)
    except NotFound:
        return
    assigned = assignees(engine, question)
    readers = {channel: one.subscriber_id for channel, one in hearing.items()}
    readers |= {card.channel: card.user_id or "" for card in cards}
    # Whoever is mentioned in a DM is sent a copy, which the right to view must not bring about.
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
        known = questions.with_key(db, _key(question))
        if known and not known.is_open and not known.question.chosen:
            # It was closed wrongly, when one reading of Airflow's list missed it.
            questions.reopen(db, known.id)
        added = known or questions.add(db, run.id, _key(question), question)

        def ask(
            channel: str, user_id: str | None, concerned: Sequence[str | None], card: Outgoing | None = None
        ) -> None:
            ping = [*filter(None, concerned), *deciders(channel)]
            messages.add(
                db,
                f"question:{added.id}:{card.id if card else channel}",
                Kind.QUESTION,
                env.name,
                channel,
                user_id=user_id,
                parent_pk=card.id if card else None,
                run_pk=added.run_pk,
                subject_pk=added.id,
                data=MessageData(ping=tuple(ping)),
            )

        for card in cards:
            audience = hearing.pop(card.channel, None)
            concerned = [
                card.user_id,
                *card.data.followers,
                *(audience.mentions if audience else ()),
            ]
            ask(card.channel, card.user_id, concerned, card)
        for channel, audience in hearing.items():
            ask(channel, audience.subscriber_id, audience.mentions)


def _may_mention(engine: Engine, user_id: str, dag: Dag) -> bool:
    """A DM stands in for whichever channel the person asked in, so a right tied to channels counts."""
    policy, person = engine.settings.policy, engine.directory.person(user_id, certain=True)
    places = {None, *(channel for rule in policy.rules for channel in rule.channels)}
    return any(policy.decide(person, TRIGGER_OR_RETRY, dag, place).allowed for place in places)


def read_questions(engine: Engine, env: Environment, run_pk: int) -> None:
    """For someone who is looking at a run that no message follows. Nothing is posted."""
    with engine.db.read() as db:
        run = runs.rows.one(db, run_pk)
    # Airflow 3.1 calls such a task deferred.
    if not run.progress.number("awaiting_input", "deferred"):
        return
    with suppress(Forbidden):
        for question in (one for one in env.api.open_questions() if one.run == run.ref):
            masked = _masked(engine, env, question)
            with engine.db.write() as db:
                if not questions.with_key(db, _key(question)):
                    questions.add(db, run.id, _key(question), masked)


@at_least(Priority.NORMAL)
def _close(engine: Engine, env: Environment, tracked: TrackedQuestion) -> None:
    try:
        latest = _masked(engine, env, env.api.question(tracked.question.run, tracked.question.task))
    except NotFound:
        latest = tracked.question
    with engine.adding_work() as db:
        if questions.rows.one(db, tracked.id).is_open:
            is_same = latest.asked_at == tracked.question.asked_at
            questions.close(db, tracked.id, latest if is_same else tracked.question)


def _masked(engine: Engine, env: Environment, question: Question) -> Question:
    with engine.db.read() as db:
        run = runs.find(db, question.run)
    if run is None:
        raise NotFound("The bot no longer remembers this run.")
    return masked_question(question, outputs.secrets_of(env, run, env.api.run(run.ref)))


def is_open_to(engine: Engine, question: Question, person_id: str) -> bool:
    """Whether it is assigned to them, or to nobody."""
    named = assignees(engine, question)
    return not question.assigned_users or any(person_id in engine.directory.people_in(one) for one in named)


def assignees(engine: Engine, question: Question) -> list[str]:
    names = {name.lower() for name in question.assigned_users}
    mapped = engine.settings.file.airflow_users.items()
    return [slack_id for name, slack_ids in mapped if name.strip().lower() in names for slack_id in slack_ids]
