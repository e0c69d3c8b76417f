"""From what a person typed to the DAGs that they may see, across Airflows."""

import re

from bot.airflow.errors import AirflowError, Forbidden, Unavailable
from bot.kernel import access
from bot.kernel.access import Actor
from bot.kernel.database import runs
from bot.kernel.engine import Engine
from bot.kernel.environment import TIMEOUT_SECONDS, Deadline, Environment
from bot.kernel.errors import Refusal
from bot.kernel.model.dags import Dag, DagRef
from bot.kernel.policy import GROUPS_UNREAD, Right, Rights
from bot.kernel.text import rank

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
    """For filtering by rights. A DAG that has left Airflow's list has no tags, so no rule by tag shows it."""
    return engine.known_dag(ref) or Dag(*ref)


def visible(engine: Engine, actor: Actor, airflow: str = "", right: Rights = Right.VIEW) -> list[Dag]:
    environments = chosen_environments(engine, airflow)
    if not any(env.catalog.is_loaded.is_set() for env in environments):
        environments[0].catalog.is_loaded.wait(FIRST_LIST_SECONDS)
    allowed = access.permitted(engine, actor, right)
    return [dag for env in environments for dag in env.catalog.all() if allowed(dag)]


def recent_first(engine: Engine, actor: Actor, airflow: str = "", right: Rights = Right.VIEW) -> list[Dag]:
    with engine.db.read() as db:
        recent = {ref: place for place, ref in enumerate(runs.recent_dags(db, actor.person.id, 10))}
    return sorted(visible(engine, actor, airflow, right), key=lambda dag: recent.get(dag.ref, len(recent)))


def search(
    engine: Engine, actor: Actor, query: str, limit: int, airflow: str = "", right: Right = Right.VIEW
) -> list[Dag]:
    """The best matches; among equally good ones, the person's recent DAGs first. Never asks Airflow."""
    dags = recent_first(engine, actor, airflow, right)
    names = [engine.environments[dag.airflow].catalog.simplified(dag.dag_id) for dag in dags]
    if len(engine.environments) > 1:
        names = [f"{name} {dag.airflow}" for name, dag in zip(names, dags, strict=True)]
    return [dags[index] for index in rank(query, names, limit)]


def resolve(
    engine: Engine, actor: Actor, name: str, airflow: str, action: str, seconds: float = TIMEOUT_SECONDS
) -> Dag:
    """The one DAG with this name that the person may view.

    A hidden DAG takes the same path as one that does not exist, down to asking Airflow for it. So neither
    the answer nor its delay tells them apart, even while Airflow is down.
    """
    environments, is_viewable = chosen_environments(engine, airflow), access.permitted(engine, actor)
    known = [dag for env in environments if (dag := env.catalog.known(name))]
    seen = list(filter(is_viewable, known))
    if not seen:
        known = [
            dag for env in environments for dag in env.catalog.all() if dag.dag_id.lower() == name.lower()
        ]
        seen = list(filter(is_viewable, known))
    # An Airflow whose list was never read might have this name too.
    unsure = [env for env in environments if not seen or not env.catalog.is_loaded.is_set()]
    refs = {dag.ref for dag in seen}
    asked, error = _ask([env for env in unsure if DagRef(env.name, name) not in refs], name, seconds)
    seen += filter(is_viewable, asked)
    if not seen and (hidden := known + asked):
        # Only the audit trail is told that the DAG exists.
        decision = engine.settings.policy.decide(actor.person, Right.VIEW, hidden[0], actor.channel)
        access.refusal(engine, actor, action, decision.reason, hidden[0].ref)
    if len(seen) > 1:
        spelled = [
            f"{dag.airflow}/{dag.dag_id}" if engine.env_label(dag.airflow) else dag.dag_id for dag in seen
        ]
        raise NoSingleDag(f"There are several DAGs named {name}. Say which: {' or '.join(spelled)}.", seen)
    if seen:
        return seen[0]
    nearest = search(engine, actor, name, 5, airflow)
    if isinstance(error, Unavailable) and not nearest:
        raise error
    raise NoSingleDag(_no_such_dag(engine, actor, name, error), nearest)


def _no_such_dag(engine: Engine, actor: Actor, name: str, error: AirflowError | None) -> str:
    """The words depend on the person's rights alone, and never on whether the DAG exists."""
    missing = f"There is no DAG named “{name[:250]}”"
    if not engine.settings.policy.covers_all(actor.person, actor.channel, Right.VIEW):
        missing += " that you may view here"
        caveat = f" {GROUPS_UNREAD}" if actor.person.has_unread_groups else ""
    else:
        missing += " that my Airflow account may read" if isinstance(error, Forbidden) else ""
        caveat = ""
    if isinstance(error, Unavailable):
        missing += ", as far as I know: I could not check with Airflow"
    return f"{missing}.{caveat}"


def _ask(environments: list[Environment], name: str, seconds: float) -> tuple[list[Dag], AirflowError | None]:
    if not _DAG_ID.fullmatch(name) or not name.strip("."):
        return [], None
    deadline, found = Deadline(seconds), []
    error: AirflowError | None = None
    for answer in [env.ask(env.catalog.fetch, name) for env in environments]:
        try:
            found.append(answer.wait(deadline.left))
        except Unavailable as failure:
            error = failure
        except Forbidden as failure:
            error = error or failure
        except AirflowError:
            pass
    return found, error
