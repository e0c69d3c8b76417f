"""Takes, hands over and resolves an incident, escalates one that nobody has taken, and finds its runbook."""

from collections import defaultdict
from contextlib import suppress

from sqlalchemy import Connection

from bot.airflow.errors import Forbidden, NotFound, Rejected
from bot.features.alerts.model import ALERT_MESSAGE, Incident
from bot.features.alerts.rules import ownership
from bot.features.alerts.rules.audience import Audience
from bot.features.alerts.service.audience import People, audiences, dags_of, is_theirs, people_of
from bot.features.alerts.service.incidents import say_of
from bot.features.alerts.store import incidents, subscriptions
from bot.features.oncall import views
from bot.kernel import access, clock
from bot.kernel.access import Actor, Need
from bot.kernel.engine import Engine
from bot.kernel.environment import Environment
from bot.kernel.errors import Refusal
from bot.kernel.model.dags import Dag
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox.model import Outgoing
from bot.kernel.policy import TRIGGER_OR_RETRY, Right
from bot.kernel.settings.links import runbook_in

TAKE, HAND_OVER, RESOLVE = "take alert", "hand over alert", "resolve alert"

BATCH = 10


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


def escalate_due(engine: Engine) -> None:
    with engine.db.read() as db:
        escalating = subscriptions.escalating_subscriptions(db)
    for channel in {one.channel for one in escalating}:
        people = people_of(engine, (one for one in escalating if one.channel == channel))
        # Decided twice, as most checks find nothing and so need not wait for the right to write.
        with engine.db.read() as db:
            is_due = bool(_due(engine, db, channel, people))
        if is_due:
            with engine.adding_work() as db:
                for thread_pk, changes in _due(engine, db, channel, people).items():
                    _tell(engine, db, outbox.rows.one(db, thread_pk), changes)


def _due(engine: Engine, db: Connection, channel: str, people: People) -> dict[int, list[ownership.Change]]:
    """By thread."""
    here = [one for one in subscriptions.subscriptions_in(db, channel) if one.options.escalate_to]
    due = defaultdict(list)
    for incident in incidents.open_in(db, channel):
        message = None if incident.ownership.owner_id else outbox.rows.get(db, incident.message_pk)
        if message is None or message.ts is None or _is_root_taken(db, message):
            continue
        audience = audiences(engine, db, here, dags_of(engine, db, incident), people).get(channel, Audience())
        shown_at = max(incident.opened_at, message.created_at)
        if change := ownership.escalate(incident, audience, shown_at, clock.now()):
            due[message.thread_pk].append(change)
    return due


def _is_root_taken(db: Connection, alert: Outgoing) -> bool:
    """Whoever is on the root of a thread is on what that holds up."""
    root = outbox.rows.get(db, alert.parent_pk)
    told = incidents.told_by(db, root) if root and root.kind == ALERT_MESSAGE else []
    return any(one.ownership.owner_id and not one.closed_at for one in told)


def _tell(engine: Engine, db: Connection, thread: Outgoing, changes: list[ownership.Change]) -> None:
    """A thread is one piece of news, however many alerts it holds."""
    pinged = {
        slack_id for one in incidents.open_in_thread(db, thread) for slack_id in one.ownership.escalated_to
    }
    untaken: list[Incident] = [incidents.save(db, change.incident) for change in changes]
    if ping := [slack_id for change in changes for slack_id in change.ping if slack_id not in pinged]:
        markup = views.escalated(untaken, engine.env_label(untaken[0].airflow), ping)
        # Under the alert that it names, whose DAG decides who may be sent a copy.
        named = outbox.rows.one(db, untaken[0].message_pk)
        outbox.add_note(db, named, f"escalated:{thread.id}:{clock.now().timestamp()}", markup)


def find_runbooks(engine: Engine, env: Environment) -> None:
    with engine.db.read() as db:
        unread = incidents.without_runbook(db, env.name, BATCH)
    for incident in unread:
        url = engine.settings.runbook_url(incident.dag_id)
        with suppress(Forbidden, NotFound, Rejected):
            url = url or runbook_in(env.catalog.details(incident.dag_id).doc_md)
        with engine.adding_work() as db:
            incidents.set_runbook(db, incident.id, url)
