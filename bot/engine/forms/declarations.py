"""Asks Airflow what a DAG declares right now."""

import threading
from typing import NamedTuple

from cachetools import LRUCache, cached

from bot.airflow.errors import Forbidden, NotFound
from bot.core.forms.declaring.arguments import Argument, read_arguments
from bot.core.forms.declaring.declaration import Declaration, as_written, declare
from bot.core.forms.model import Source
from bot.core.model.dags import DagDetails, DagRef
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.environment import Deadline, Environment

_NO_SOURCE = (
    "Airflow does not let the bot read this DAG's file, so fields that it declares as trigger_arguments "
    "would be missing here. The bot's account must be allowed to read DAG code, and every DAG in that file."
)


class Declared(NamedTuple):
    details: DagDetails
    declaration: Declaration
    notices: tuple[str, ...]


def read_declared(engine: Engine, ref: DagRef, deadline: Deadline) -> Declared:
    env = engine.environment(ref.airflow)
    # The file is asked for beside the details, though only those say for sure which file it is.
    likely_key = env.api.likely_source_key(ref.dag_id)
    reading = env.ask(_source, env, likely_key) if likely_key else None
    details = env.ask(env.api.details, ref.dag_id).wait(deadline.left)
    env.catalog.remember(details.dag)
    if reading is None or details.source_key != likely_key:
        reading = env.ask(_source, env, details.source_key)
    source = reading.wait(deadline.left)
    sources = {
        name: Source(choice.variable, choice.depends_on)
        for name, choice in engine.settings.choice_sources(ref.dag_id).items()
    }
    declaration = declare(
        as_written(details.params, source or ""), _arguments(source or "", ref.dag_id), sources
    )
    texts = {name: env.ask(env.api.variable, name) for name in declaration.variables}
    declaration = declaration.with_variables({name: text.wait(deadline.left) for name, text in texts.items()})
    return Declared(details, declaration, (_NO_SOURCE,) if source is None else ())


def _source(env: Environment, key: str) -> str | None:
    try:
        return env.api.source(key)
    except (Forbidden, NotFound):
        return None


@cached(LRUCache(200), key=lambda source, dag_id: (hash(source), dag_id), lock=threading.Lock())
def _arguments(source: str, dag_id: str) -> list[Argument] | None:
    return read_arguments(source, dag_id)
