"""Takes, hands over and resolves an incident."""

from sqlalchemy import Connection

from bot.features.alerts.model import Incident
from bot.features.alerts.rules import ownership
from bot.features.alerts.service.audience import dags_of, is_theirs
from bot.features.alerts.service.incidents import say_of
from bot.features.alerts.store import incidents
from bot.features.oncall import views
from bot.kernel import access, clock
from bot.kernel.access import Actor, Need
from bot.kernel.engine import Engine
from bot.kernel.errors import Refusal
from bot.kernel.model.dags import Dag
from bot.kernel.outbox import store as outbox
from bot.kernel.policy import TRIGGER_OR_RETRY, Right

TAKE, HAND_OVER, RESOLVE = "take alert", "hand over alert", "resolve alert"


def _dags(engine: Engine, incident: Incident) -> list[Dag]:
    with engine.db.read() as db:
        return dags_of(engine, db, incident) or [Dag(*incident.dag)]


def need_for(engine: Engine, actor: Actor, incident: Incident, action: str) -> Need | None:
    """None where it takes no right. It may ask Slack about user groups, so call it outside a transaction."""
    need = access.need_for_any(engine, actor, TRIGGER_OR_RETRY, _dags(engine, incident))
    if action == HAND_OVER or access.may(engine, actor, *need) or not is_theirs(engine, actor, incident):
        return need
    return None


def open_incident(engine: Engine, actor: Actor, pk: int, action: str) -> Incident:
    """The incident that a button names, if the person may do this to it."""
    with engine.db.read() as db:
        if (incident := incidents.rows.get(db, pk)) is None:
            raise Refusal("That alert is too old for the bot to remember.")
    if need := need_for(engine, actor, incident, action):
        access.require(engine, actor, *need, action)
    ownership.require_open(incident)
    return incident


def take(engine: Engine, actor: Actor, pk: int) -> None:
    hand_to(engine, actor, pk, actor.person.id)


def hand_to(engine: Engine, actor: Actor, pk: int, user_id: str) -> None:
    is_own = user_id == actor.person.id
    action = TAKE if is_own else HAND_OVER
    incident = open_incident(engine, actor, pk, action)
    to = actor.person if is_own else engine.directory.person(user_id)
    if not (
        is_own or any(map(access.permitted(engine, Actor(to, incident.channel)), _dags(engine, incident)))
    ):
        raise Refusal("That person may not view this DAG here, so they cannot take its alert.")
    with engine.adding_work() as db:
        if (change := ownership.hand(incidents.rows.one(db, pk), actor.person, to)) is None:
            raise Refusal("You are on it already." if is_own else "That person is on it already.")
        markup = views.handed(change.incident, engine.env_label(incident.airflow), actor.person)
        _record(db, actor, action, change, markup, to.name)


def _is_free(incident: Incident) -> bool:
    return not (incident.closed_at or incident.ownership.owner_id)


def take_storm(engine: Engine, actor: Actor, message_pk: int) -> None:
    """Those of its incidents that nobody has, and that the person may take."""
    with engine.db.read() as db:
        storm = outbox.rows.get(db, message_pk)
        untaken = list(filter(_is_free, incidents.told_by(db, storm))) if storm else []
    needs = {one.id: need_for(engine, actor, one, TAKE) for one in untaken}
    allowed = [pk for pk, need in needs.items() if need is None or access.may(engine, actor, *need)]
    if not allowed:
        lacking = next(filter(None, needs.values()), Need(Right.VIEW, None))
        access.require(engine, actor, *lacking, TAKE)
    with engine.adding_work() as db:
        free = [one for pk in allowed if _is_free(one := incidents.rows.one(db, pk))]
        if not (storm and free):
            raise Refusal("Each of these is over, or someone is on it.")
        for change in filter(None, (ownership.hand(one, actor.person, actor.person) for one in free)):
            incidents.save(db, change.incident)
            actor.record(db, TAKE, "done", change.incident.dag, detail=actor.person.name)
        key = f"owned:{storm.id}:{clock.now().timestamp()}"
        outbox.add_note(db, storm, key, views.took_many(actor.person, len(free)))


def resolve(engine: Engine, actor: Actor, pk: int, note: str) -> None:
    incident = open_incident(engine, actor, pk, RESOLVE)
    with engine.adding_work() as db:
        change = ownership.resolve(incidents.rows.one(db, pk), actor.person, note, clock.now())
        markup = views.resolved(change.incident, engine.env_label(incident.airflow))
        _record(db, actor, RESOLVE, change, markup, change.incident.ownership.note)


def _record(
    db: Connection, actor: Actor, action: str, change: ownership.Change, markup: str, detail: str
) -> None:
    incident = incidents.save(db, change.incident)
    actor.record(db, action, "done", incident.dag, detail=detail)
    say_of(db, incident, markup, change.ping)
