"""Puts human-in-the-loop tasks' questions to Slack, takes the answers, and closes them."""

from collections.abc import Sequence
from typing import Any

from bot.airflow.errors import NotFound
from bot.core.errors import Refusal
from bot.core.model.conversations import is_direct
from bot.core.model.dags import Dag
from bot.core.model.messages import Kind, Outgoing
from bot.core.model.runs import Question
from bot.core.model.subscriptions import Subscription
from bot.core.model.tracking import Action, TrackedQuestion, TrackedRun
from bot.core.security.access import Right
from bot.core.security.secrets import declared_secrets
from bot.engine.alerts.audience import audiences
from bot.engine.requests import record
from bot.engine.runs import reconcile
from bot.engine.runtime import access
from bot.engine.runtime.access import Actor
from bot.engine.runtime.engine import Engine, Environment
from bot.store import alerts, messages, questions, requests, runs

POLL_SECONDS = 3


def _key(question: Question) -> str:
    task = question.task
    return "|".join(map(str, [*question.run, task.label, task.region, question.asked_at]))


def poll(engine: Engine, env: Environment) -> None:
    with engine.db.read() as db:
        tracked = {one.key: one for one in questions.still_open(db, env.name)}
        subscriptions = alerts.subscriptions_to(db, env.name)
        may_be_asked = runs.any_running(db, env.name, followed_only=not subscriptions)
    allowance = env.allowances["questions"]
    if not (tracked or may_be_asked) or not allowance.is_due(POLL_SECONDS):
        return
    with allowance.charging():
        waiting = {_key(question): question for question in env.api.open_questions()}
        for key in waiting.keys() - tracked.keys():
            _ask(engine, env, waiting[key], subscriptions)
        for key in tracked.keys() - waiting.keys():
            _close(engine, env, tracked[key])


def _ask(engine: Engine, env: Environment, question: Question, subscriptions: Sequence[Subscription]) -> None:
    dag = env.catalog.get(question.run.dag_id)
    hearing = {one.channel: one for one in audiences(engine, subscriptions, [dag]) if not one.is_muted}
    with engine.db.read() as db:
        run, known = runs.find(db, question.run), questions.with_key(db, _key(question))
        cards = messages.cards(db, run.id) if run else []
    if not (hearing or cards) or (known and known.question.chosen):
        return
    if run is None and not reconcile.reread(engine, env, question.run):
        return
    assigned = _assignees(engine, question)

    def deciders(channel: str | None) -> list[str]:
        return assigned or engine.settings.policy.holders(Right.APPROVE, dag, channel)

    # Nobody else can see a question in a DM, so those who may answer it get it in their own.
    is_private = all(is_direct(channel) for channel in [*hearing, *(card.channel for card in cards)])
    copies = access.reachable_approvers(engine, deciders(None), dag) if is_private else []
    with engine.adding_work() as db:
        run = runs.find(db, question.run)
        assert run is not None
        if known:
            # A page of Airflow's list had missed it.
            questions.rows.update(db, known.id, is_open=True)
            messages.touch(db, messages.showing([Kind.QUESTION], known.id))
            return
        added = questions.rows.add(db, airflow=env.name, run_pk=run.id, key=_key(question), question=question)

        def ask(
            channel: str, user_id: str | None, concerned: Sequence[str | None], card: Outgoing | None = None
        ) -> None:
            ping = [*filter(None, concerned), *([] if is_direct(channel) else deciders(channel))]
            key = f"question:{added.id}:{card.id if card else channel}"
            place = {"user_id": user_id, "run_pk": added.run_pk, "parent_pk": card.id if card else None}
            messages.add(
                db, key, Kind.QUESTION, env.name, channel, subject_pk=added.id, data={"ping": ping}, **place
            )

        asked = {card.user_id for card in cards} | {audience.subscriber_id for audience in hearing.values()}
        for card in cards:
            audience = hearing.pop(card.channel, None)
            concerned = [
                card.user_id,
                *card.data.get("followers", ()),
                *(audience.mentions if audience else ()),
            ]
            ask(card.channel, card.user_id, concerned, card)
        for channel, audience in hearing.items():
            ask(channel, audience.subscriber_id, audience.mentions)
        for person in set(copies) - asked:
            ask(person, person, [person])


def _close(engine: Engine, env: Environment, tracked: TrackedQuestion) -> None:
    try:
        latest = env.api.question(tracked.question.run, tracked.question.task)
    except NotFound:
        latest = tracked.question
    with engine.adding_work() as db:
        if questions.rows.one(db, tracked.id).is_open:
            is_same = latest.asked_at == tracked.question.asked_at
            questions.rows.update(
                db, tracked.id, is_open=False, question=latest if is_same else tracked.question
            )
            messages.touch(db, messages.showing([Kind.QUESTION], tracked.id))


def _assignees(engine: Engine, question: Question) -> list[str]:
    names = {name.lower() for name in question.assigned_users}
    mapped = engine.settings.file.airflow_users.items()
    return [slack_id for name, slack_ids in mapped if name.strip().lower() in names for slack_id in slack_ids]


def answerable(engine: Engine, actor: Actor, pk: int) -> tuple[TrackedQuestion, TrackedRun, Dag]:
    with engine.db.read() as db:
        tracked = questions.rows.get(db, pk)
        run = runs.rows.get(db, tracked.run_pk) if tracked else None
    if not (tracked and run):
        raise Refusal("That question is long over.")
    dag = access.require_for_run(engine, actor, Right.APPROVE, run, Action.ANSWER)
    assignees = _assignees(engine, tracked.question)
    is_assigned = any(actor.person.id in engine.directory.people_in(one) for one in assignees)
    if tracked.question.assigned_users and not is_assigned:
        reason = (
            "This question is assigned to certain Airflow users, and the bot's settings do not map you "
            "to one of them. They can answer it in Airflow."
        )
        raise access.refusal(engine, actor, Action.ANSWER, reason, dag.ref, run.run_id)
    if not tracked.is_open:
        raise Refusal("That question has been answered or closed meanwhile.")
    return tracked, run, dag


def answer(
    engine: Engine,
    actor: Actor,
    pk: int,
    chosen: Sequence[str],
    params: dict[str, Any],
    message_ts: str | None,
) -> None:
    tracked, run, dag = answerable(engine, actor, pk)
    key, payload = f"answer:{pk}", {"question_pk": tracked.id, "chosen": list(chosen), "params": params}
    payload["secret_names"] = sorted(declared_secrets(tracked.question.params))
    with engine.adding_work() as db:
        if other := requests.standing_with_key(db, key):
            if other.user_id == actor.person.id:
                return
            raise Refusal("Someone else answered a moment before you.")
        message = messages.posted_as(db, actor.channel, message_ts)
        record.record_request(
            engine, db, actor, Action.ANSWER, key, dag, payload, run, message.id if message else None, chosen
        )
