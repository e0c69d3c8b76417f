"""The open questions on the Home tab, and who may answer one."""

from bot.features.questions import store, views
from bot.features.questions.service import is_open_to
from bot.kernel import access
from bot.kernel.access import Actor, ControlRule
from bot.kernel.engine import Engine
from bot.kernel.facts import Fact
from bot.kernel.lookup import known_or_bare
from bot.kernel.model.runs import Question
from bot.kernel.policy import Right
from bot.runs.sections import Query, Screen, Section
from bot.runs.views import buttons
from bot.slack.blocks import Block
from bot.slack.directory import GroupsRefused

MAX_ON_HOME = 8


def _is_offered(engine: Engine, question: Question, person_id: str) -> bool:
    """Home is still drawn when Slack will not say who is in an assigned group."""
    try:
        return is_open_to(engine, question, person_id)
    except GroupsRefused:
        return False


def _on_home(query: Query) -> Fact[list[Block]]:
    engine, actor = query.engine, query.actor
    may_approve = access.permitted(engine, actor, Right.APPROVE)
    with engine.db.read() as db:
        asked = [one for airflow in query.airflows for one in store.still_open(db, airflow)]
    answerable = [
        one
        for one in asked
        if (dag := engine.known_dag(one.question.run.dag))
        and may_approve(dag)
        and _is_offered(engine, one.question, actor.person.id)
    ]
    return query.from_polls(
        [views.offer(one, engine.env_label(one.airflow)) for one in answerable[:MAX_ON_HOME]]
    )


def _may_answer(engine: Engine, actor: Actor, _action_id: str, value: str) -> bool:
    with engine.db.read() as db:
        if (asked := store.rows.get(db, buttons.numbers(value)[0])) is None:
            return True
    return access.may(engine, actor, Right.APPROVE, known_or_bare(engine, asked.question.run.dag))


SECTIONS = (Section(Screen.HOME, -20, _on_home), ControlRule([buttons.ANSWER], _may_answer))
