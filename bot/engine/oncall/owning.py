"""Takes, hands over and resolves an incident. Whoever may know of it may, and its thread says who did."""

from sqlalchemy import Connection

from bot.core import clock
from bot.core.alerts import ownership
from bot.core.errors import Refusal
from bot.core.model.dags import Dag
from bot.core.model.incidents import Incident
from bot.core.security.access import Right
from bot.engine.alerts.audience import dags_of
from bot.engine.alerts.incidents import say_of
from bot.engine.runtime import access
from bot.engine.runtime.access import Actor
from bot.engine.runtime.engine import Engine
from bot.slack.views.alerting import ownership as views
from bot.store import incidents, messages


def open_incident(engine: Engine, actor: Actor, pk: int, action: str) -> tuple[Incident, list[Dag]]:
    """The incident that a button names, and its DAGs."""
    with engine.db.read() as db:
        if (incident := incidents.rows.get(db, pk)) is None:
            raise Refusal("That alert is too old for the bot to remember.")
        dags = dags_of(engine, db, incident)
    if not any(map(access.permitted(engine, actor), dags)):
        access.require(engine, actor, Right.VIEW, next(iter(dags), Dag(*incident.dag)), action)
    ownership.require_open(incident)
    return incident, dags


def take(engine: Engine, actor: Actor, pk: int) -> None:
    hand_to(engine, actor, pk, actor.person.id)


def hand_to(engine: Engine, actor: Actor, pk: int, user_id: str) -> None:
    is_own = user_id == actor.person.id
    action = "take alert" if is_own else "hand over alert"
    incident, dags = open_incident(engine, actor, pk, action)
    to = actor.person if is_own else engine.directory.person(user_id)
    if not (is_own or any(map(access.permitted(engine, Actor(to, incident.channel)), dags))):
        raise Refusal("That person may not view this DAG here, so they cannot take its alert.")
    with engine.adding_work() as db:
        if (change := ownership.hand(incidents.rows.one(db, pk), actor.person, to)) is None:
            raise Refusal("You are on it already." if is_own else "That person is on it already.")
        markup = views.handed(change.incident, engine.env_label(incident.airflow), actor.person)
        _record(db, actor, action, change, markup, to.name)


def take_storm(engine: Engine, actor: Actor, message_pk: int) -> None:
    """Those of its incidents that nobody has, and that the person may view."""
    viewable = access.permitted(engine, actor)
    with engine.adding_work() as db:
        storm = messages.rows.get(db, message_pk)
        free = [
            one
            for one in (incidents.told_by(db, storm) if storm else ())
            if not (one.closed_at or one.ownership.owner_id) and any(map(viewable, dags_of(engine, db, one)))
        ]
        if not (storm and free):
            raise Refusal("Each of these that you may view is over, or someone is on it.")
        for change in filter(None, (ownership.hand(one, actor.person, actor.person) for one in free)):
            incidents.save(db, change.incident)
            actor.record(db, "take alert", "done", change.incident.dag, detail=actor.person.name)
        key = f"owned:{storm.id}:{clock.now().timestamp()}"
        messages.add_note(db, storm, key, views.took_many(actor.person, len(free)))


def resolve(engine: Engine, actor: Actor, pk: int, note: str) -> None:
    incident, _ = open_incident(engine, actor, pk, "resolve alert")
    with engine.adding_work() as db:
        change = ownership.resolve(incidents.rows.one(db, pk), actor.person, note, clock.now())
        markup = views.resolved(change.incident, engine.env_label(incident.airflow))
        _record(db, actor, "resolve alert", change, markup, change.incident.ownership.note)


def _record(
    db: Connection, actor: Actor, action: str, change: ownership.Change, markup: str, detail: str
) -> None:
    incident = incidents.save(db, change.incident)
    actor.record(db, action, "done", incident.dag, detail=detail)
    say_of(db, incident, markup, change.ping)
