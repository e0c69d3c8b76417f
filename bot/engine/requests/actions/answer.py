"""Answers a human-in-the-loop task's question."""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import Connection

from bot.airflow.errors import AirflowError, Conflict, Forbidden
from bot.core.errors import Refusal
from bot.core.model.requests import Outcome, Request
from bot.core.model.tracking import TrackedQuestion
from bot.core.security.access import Right
from bot.core.security.questions import real_answer
from bot.core.security.redaction import redact
from bot.core.security.secrets import declared_secrets, default_secrets, secret_values
from bot.engine.alerts.questions import is_open_to
from bot.engine.requests.action import Action, Origin, Placement, RequestContext
from bot.engine.requests.record import record
from bot.engine.runs import outputs
from bot.engine.runs.display import tracked_run
from bot.engine.runtime import access
from bot.engine.runtime.access import Actor
from bot.engine.runtime.engine import Engine
from bot.store import messages, questions, requests


class Answer(Action):
    name = "answer"
    right = Right.APPROVE
    # The task has asked for one person's word, and this is it.
    needs_approval = False

    question_pk: int
    chosen: tuple[str, ...]
    params: dict[str, Any]
    secret_names: frozenset[str]

    def place(self, engine: Engine, db: Connection, origin: Origin) -> Placement | None:
        key, actor = f"answer:{self.question_pk}", origin.actor
        if other := requests.standing_with_key(db, key):
            if other.user_id == actor.person.id:
                return None
            raise Refusal("Someone else answered a moment before you.")
        return Placement(key, origin.run, messages.posted_as(db, actor.channel, origin.message_ts))

    def perform(self, context: RequestContext) -> None:
        engine, api = context.engine, context.env.api
        with engine.db.read() as db:
            asked = questions.rows.one(db, self.question_pk).question
        # After a clear the same task asks again, and this answer was not for that question.
        if (live := api.question(asked.run, asked.task)).asked_at != asked.asked_at:
            raise Conflict("The task has asked anew since.")
        chosen, params = real_answer(live, asked, self.chosen, self.params)
        try:
            api.answer(asked.run, asked.task, chosen, params)
        except Forbidden:
            with engine.adding_work() as db:
                questions.set_only_in_airflow(db, self.question_pk)
            raise Forbidden(
                "Airflow does not take this answer from the bot's account. Answer it in Airflow."
            ) from None
        except Conflict:
            if not (
                context.request.has_written and api.question(asked.run, asked.task).chosen == tuple(chosen)
            ):
                raise Conflict("It had been answered already.") from None
        except AirflowError as error:
            # It may quote what was put back into the answer.
            secrets = [
                *default_secrets(live.params),
                *outputs.secrets_of(context.env, context.run, context.reread()),
            ]
            raise type(error)(redact(str(error), secrets)) from None
        with engine.adding_work() as db:
            answered = asked.model_copy(update={"chosen": self.chosen})
            questions.close(db, self.question_pk, answered, context.request.user_id)

    def took_effect(self, context: RequestContext) -> bool:
        with context.engine.db.read() as db:
            asked = questions.rows.one(db, self.question_pk).question
        return context.has_written and context.env.api.question(asked.run, asked.task).chosen == self.chosen

    def secrets(self, context: RequestContext) -> Iterable[str]:
        return secret_values(self.params, self.secret_names)

    def audit_detail(self) -> str:
        return ", ".join(self.chosen)

    def closed(self, db: Connection, context: RequestContext, outcome: Outcome, reason: str) -> None:
        # The question's own message shows an answer that was taken.
        if outcome is not Outcome.DONE:
            super().closed(db, context, outcome, reason)


def answerable(engine: Engine, actor: Actor, pk: int) -> TrackedQuestion:
    with engine.db.read() as db:
        if (tracked := questions.rows.get(db, pk)) is None:
            raise Refusal("That question is long over.")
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
