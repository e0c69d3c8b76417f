"""The open alerts in /dag-status and on the Home tab, and who may take, hand over or resolve one."""

from bot.features.alerts.service.display import open_incidents
from bot.features.alerts.store import incidents
from bot.features.oncall import service, views
from bot.kernel import access
from bot.kernel.access import Actor, ControlRule
from bot.kernel.engine import Engine
from bot.kernel.facts import Fact
from bot.kernel.model.dags import Dag, Selector
from bot.runs.sections import DagPart, DagQuery, DagSection, FinishSection, NamedList, Query, Screen, Section
from bot.runs.views import buttons
from bot.runs.views.lists import Listing, page_of
from bot.slack.blocks import Block

_LIST = "incidents"
_ACTIONS = {
    buttons.TAKE_ALERT: service.TAKE,
    buttons.HAND_ALERT: service.HAND_OVER,
    buttons.RESOLVE_ALERT: service.RESOLVE,
}


def _list(query: Query) -> Fact[Listing]:
    page = page_of(open_incidents(query.engine, query.actor, query.airflow, query.selector), query.page)
    return query.from_polls(views.incident_list(page, query.engine.env_label))


def open_alerts(engine: Engine, actor: Actor, airflow: str) -> list[Block]:
    show_all = f"{_LIST} {airflow}/" if airflow else _LIST
    return views.preview("Open alerts", open_incidents(engine, actor, airflow), engine.env_label, show_all)


def _in_overview(query: Query) -> Fact[list[Block]]:
    return query.from_polls(open_alerts(query.engine, query.actor, query.airflow))


def _of_dag(query: DagQuery) -> FinishSection:
    def finish(dag: Dag) -> DagPart:
        engine, selector = query.engine, Selector("dag", dag.dag_id, dag.airflow)
        found = open_incidents(engine, query.actor, dag.airflow, selector) if query.is_private else []
        rows = views.preview("Open alerts", found, engine.env_label, f"{_LIST} {dag.airflow}/{dag.dag_id}")
        return DagPart(rows, views.summary(found))

    return finish


def _on_home(query: Query) -> Fact[list[Block]]:
    engine, actor = query.engine, query.actor
    owned = [one for one in open_incidents(engine, actor) if one[0].ownership.owner_id == actor.person.id]
    return query.from_polls(views.preview("Alerts that you are on", owned, engine.env_label, _LIST))


def _may_use(engine: Engine, actor: Actor, action_id: str, value: str) -> bool:
    with engine.db.read() as db:
        incident = incidents.rows.get(db, int(value))
    if incident and action_id == buttons.TAKE_ALERT and incident.ownership.owner_id == actor.person.id:
        return False
    need = service.need_for(engine, actor, incident, _ACTIONS[action_id]) if incident else None
    return need is None or access.may(engine, actor, *need)


SECTIONS = (
    NamedList([_LIST], _list),
    Section(Screen.OVERVIEW, -10, _in_overview),
    Section(Screen.HOME, -10, _on_home),
    DagSection(-20, _of_dag),
    ControlRule(_ACTIONS, _may_use),
)
