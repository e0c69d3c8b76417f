"""From what a person typed to the DAGs that they may see, across Airflows."""

import re

from bot.airflow.errors import AirflowError, Unavailable
from bot.core.errors import Refusal
from bot.core.model.dags import Dag, DagRef
from bot.core.security.access import Right
from bot.core.text.search import rank
from bot.engine.runtime import access
from bot.engine.runtime.access import Actor
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.environment import PATIENCE_SECONDS, Deadline, Environment
from bot.store import runs

_DAG_ID = re.compile(r"[\w.-]{1,250}")
FIRST_LIST_SECONDS = 2.0


class NoSingleDag(Refusal):
    """The name fits no DAG, or one in each of several Airflows."""

    def __init__(self, message: str, candidates: list[Dag]) -> None:
        super().__init__(message)
        self.candidates = candidates


def chosen_environments(engine: Engine, airflow: str) -> list[Environment]:
    return [engine.environment(airflow)] if airflow else list(engine.environments.values())


def known_or_bare(engine: Engine, ref: DagRef) -> Dag:
    """For sifting by rights. One that has left Airflow's list has no tags, so no rule by tag shows it."""
    return engine.known_dag(ref) or Dag(*ref)


def visible(engine: Engine, actor: Actor, airflow: str = "", right: Right = Right.VIEW) -> list[Dag]:
    environments = chosen_environments(engine, airflow)
    if not any(env.catalog.is_loaded.is_set() for env in environments):
        environments[0].catalog.is_loaded.wait(FIRST_LIST_SECONDS)
    allowed = access.permitted(engine, actor, right)
    return [dag for env in environments for dag in env.catalog.all() if allowed(dag)]


def search(
    engine: Engine, actor: Actor, query: str, limit: int, airflow: str = "", right: Right = Right.VIEW
) -> list[Dag]:
    """The best matches; among equally good ones, the person's recent DAGs first. Never asks Airflow."""
    with engine.db.read() as db:
        recent = {ref: place for place, ref in enumerate(runs.recent_dags(db, actor.person.id, 10))}
    dags = visible(engine, actor, airflow, right)
    dags.sort(key=lambda dag: recent.get(dag.ref, len(recent)))
    names = [engine.environments[dag.airflow].catalog.simplified(dag.dag_id) for dag in dags]
    if len(engine.environments) > 1:
        names = [f"{name} {dag.airflow}" for name, dag in zip(names, dags, strict=True)]
    return [dags[index] for index in rank(query, names, limit)]


def resolve(
    engine: Engine, actor: Actor, name: str, airflow: str, action: str, seconds: float = PATIENCE_SECONDS
) -> Dag:
    """The one DAG with this name. Airflow is asked only for a name that the catalog lacks."""
    environments = chosen_environments(engine, airflow)
    found = [dag for env in environments if (dag := env.catalog.known(name))]
    found = found or [
        dag for env in environments for dag in env.catalog.all() if dag.dag_id.lower() == name.lower()
    ]
    # An Airflow whose list was never read might have this name too.
    unsure = [env for env in environments if not found or not env.catalog.is_loaded.is_set()]
    asked, trouble = _ask([env for env in unsure if not env.catalog.known(name)], name, seconds)
    found += asked
    seen = list(filter(access.permitted(engine, actor), found))
    if found and not seen:
        access.require(engine, actor, Right.VIEW, found[0], action)
    if len(seen) > 1:
        spelled = [
            f"{dag.airflow}/{dag.dag_id}" if engine.env_label(dag.airflow) else dag.dag_id for dag in seen
        ]
        raise NoSingleDag(f"There are several DAGs named {name}. Say which: {' or '.join(spelled)}.", seen)
    if seen:
        return seen[0]
    nearest = search(engine, actor, name, 5, airflow)
    if trouble and not nearest:
        raise trouble
    raise NoSingleDag(f"There is no DAG named “{name[:250]}”.", nearest)


def _ask(environments: list[Environment], name: str, seconds: float) -> tuple[list[Dag], AirflowError | None]:
    if not _DAG_ID.fullmatch(name) or not name.strip("."):
        return [], None
    deadline, found, trouble = Deadline(seconds), [], None
    for answer in [env.ask(env.catalog.fetch, name) for env in environments]:
        try:
            found.append(answer.wait(deadline.left))
        except Unavailable as error:
            trouble = error
        except AirflowError:
            pass
    return found, trouble
