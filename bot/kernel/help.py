"""The answer to `help`: a few examples that this person can type as they stand."""

from collections.abc import Sequence
from typing import NamedTuple

from bot.kernel import access, lookup
from bot.kernel.access import Actor
from bot.kernel.engine import Engine
from bot.kernel.model.dags import Dag
from bot.kernel.policy import Rights, quoted
from bot.slack.blocks import context, section
from bot.slack.messages import Message
from bot.slack.text import code, escape


class Example(NamedTuple):
    # What follows the command. {dag} and {tag} stand for a DAG's name and one of its tags.
    typed: str
    meaning: str
    needs_schedule: bool = False


def help_for(
    engine: Engine, actor: Actor, command: str, examples: Sequence[Example], right: Rights
) -> Message:
    """The examples name DAGs for which the person has this right here, their recent ones first."""
    if not access.may(engine, actor, right, None):
        text = (
            f"You need the {quoted(right)} right to use {command} here. "
            f"Ask {engine.settings.policy.contact} for it."
        )
        return Message(escape(text), [section(escape(text))])
    dags = lookup.recent_first(engine, actor, right=right)
    return listed(command, examples, dags, list(engine.environments))


def listed(
    command: str, examples: Sequence[Example], dags: Sequence[Dag], airflows: Sequence[str]
) -> Message:
    lines = [
        f"{code(f'{command} {typed}')}\n{example.meaning}"
        for example in examples
        if (typed := _filled_in(example, dags, with_airflow=len(airflows) > 1)) is not None
    ]
    blocks = [section(line) for line in lines]
    if len(airflows) > 1:
        others = escape(", ".join(airflows))
        blocks.append(
            context(f"To choose an Airflow, add {code(f'env:{airflows[0]}')}. There are: {others}.")
        )
    return Message(f"How to use {escape(command)}", blocks)


def _filled_in(example: Example, dags: Sequence[Dag], with_airflow: bool) -> str | None:
    """None if the person has no DAG that fits the example."""
    if "{tag}" in example.typed:
        # A tag with a space in it would need quotes.
        tag = next((tag for dag in dags for tag in dag.tags if " " not in tag), None)
        return tag and example.typed.format(tag=tag)
    if "{dag}" not in example.typed:
        return example.typed
    dag = next((dag for dag in dags if dag.kind.has_dates or not example.needs_schedule), None)
    return dag and example.typed.format(dag=f"{dag.airflow}/{dag.dag_id}" if with_airflow else dag.dag_id)
