"""The open incidents that one person may know of."""

from bot.core.model.conversations import is_direct
from bot.core.model.incidents import Incident
from bot.core.model.selectors import Selector
from bot.engine.alerts.audience import dags_of
from bot.engine.runtime import access
from bot.engine.runtime.access import Actor
from bot.engine.runtime.engine import Engine
from bot.slack.views.alerting import ownership as views
from bot.slack.views.blocks import Block
from bot.store import incidents


def open_incidents(
    engine: Engine, actor: Actor, airflow: str = "", selector: Selector | None = None
) -> list[Incident]:
    """Their own first, then those that nobody has, each the newest first. None of others' DMs."""
    viewable, me = access.permitted(engine, actor), actor.person.id
    dag_id = selector.text if selector and selector.kind == "dag" else ""
    with engine.db.read() as db:
        found = [
            one
            for one in reversed(incidents.all_open(db, dag_id))
            if airflow in ("", one.airflow)
            if not is_direct(one.channel) or me in (one.subscriber_id, one.ownership.owner_id)
            if any(
                viewable(dag) and (not selector or selector.matches(dag)) for dag in dags_of(engine, db, one)
            )
        ]
    return sorted(found, key=lambda one: (one.ownership.owner_id != me, bool(one.ownership.owner_id)))


def open_preview(engine: Engine, actor: Actor, airflow: str, dag_id: str = "") -> list[Block]:
    """For the overview, or for one DAG's status."""
    found = open_incidents(engine, actor, airflow, Selector("dag", dag_id, airflow) if dag_id else None)
    query = f"incidents {airflow}/{dag_id}" if airflow else "incidents"
    return views.preview("Open alerts", found, engine.env_label, query)


def owned_preview(engine: Engine, actor: Actor) -> list[Block]:
    """For the Home tab."""
    theirs = [one for one in open_incidents(engine, actor) if one.ownership.owner_id == actor.person.id]
    return views.preview("Alerts that you are on", theirs, engine.env_label, "incidents")
