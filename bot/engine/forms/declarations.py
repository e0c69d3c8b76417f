"""Asks Airflow what a DAG declares right now."""

import threading
import time
from concurrent.futures import Future
from typing import NamedTuple, TypeVar

from cachetools import LRUCache, cached

from bot.airflow.errors import Forbidden, NotFound
from bot.core.forms.arguments import Argument, read_arguments
from bot.core.forms.declaration import Declaration, as_written, declare
from bot.core.forms.model import Source
from bot.core.model.dags import DagDetails, DagRef
from bot.engine.runtime.engine import Engine, Environment

Result = TypeVar("Result")

_NO_SOURCE = (
    "Airflow does not let the bot read this DAG's file, so fields that it declares as trigger_arguments "
    "would be missing here."
)


class Declared(NamedTuple):
    details: DagDetails
    declaration: Declaration
    notices: tuple[str, ...]


class Asking:
    """Calls to one Airflow that run side by side and share a deadline."""

    def __init__(self, env: Environment, seconds: float) -> None:
        self.env = env
        self._deadline = time.monotonic() + seconds

    def result(self, future: Future[Result]) -> Result:
        return self.env.result(future, max(0, self._deadline - time.monotonic()))


def read_declared(engine: Engine, asking: Asking, ref: DagRef) -> Declared:
    env = asking.env
    details = asking.result(env.start(env.api.details, ref.dag_id))
    env.catalog.remember(details.dag)
    source = asking.result(env.start(_source, env, details.source_key, details.source_version))
    sources = {
        name: Source(choice.variable, choice.depends_on)
        for name, choice in engine.settings.choice_sources(ref.dag_id).items()
    }
    declaration = declare(
        as_written(details.params, source or ""), _arguments(source or "", ref.dag_id), sources
    )
    texts = {name: env.start(env.api.variable, name) for name in declaration.variables}
    declaration = declaration.with_variables({name: asking.result(text) for name, text in texts.items()})
    return Declared(details, declaration, (_NO_SOURCE,) if source is None else ())


def _source(env: Environment, key: str, version: str) -> str | None:
    try:
        return _versioned_source(env, key, version) if version else env.api.source(key)
    except (Forbidden, NotFound):
        return None


@cached(LRUCache(4_000_000, getsizeof=len), lock=threading.Lock())
def _versioned_source(env: Environment, key: str, _version: str) -> str:
    return env.api.source(key)


@cached(LRUCache(200), key=lambda source, dag_id: (hash(source), dag_id), lock=threading.Lock())
def _arguments(source: str, dag_id: str) -> list[Argument] | None:
    return read_arguments(source, dag_id)
