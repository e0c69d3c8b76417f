"""Reads the subscribers' rights and the mutes, which decide who gets an alert."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from sqlalchemy import Connection

from bot.features.alerts.model import Incident, Subscription
from bot.features.alerts.rules import audience, ownership
from bot.features.alerts.rules.audience import Audience
from bot.features.alerts.store import subscriptions as alerts
from bot.kernel import clock
from bot.kernel.access import Actor
from bot.kernel.database import environments
from bot.kernel.engine import Engine
from bot.kernel.errors import Refusal
from bot.kernel.model.dags import Dag
from bot.kernel.policy import GROUPS_UNREAD, Person
from bot.kernel.settings.file import Event
from bot.slack.gateway import SlackUnavailable
from bot.slack.text import is_direct

People = Mapping[str, Person]


def people_of(engine: Engine, subscriptions: Iterable[Subscription]) -> People:
    """Asks Slack, so it comes before a transaction. Raises `SlackUnavailable` rather than guess at rights."""
    return {one.user_id: _subscriber(engine, one) for one in subscriptions if not one.is_declared}


def _subscriber(engine: Engine, subscription: Subscription) -> Person:
    """Looking up hundreds of accounts takes minutes, so past Slack's rate limit the last check counts.

    Groups come in one call. Whoever has joined or left one is asked for, as a closed account leaves them all.
    """
    directory, user_id, known = engine.directory, subscription.user_id, subscription.rights
    if known and not known.is_cut and not directory.can_look_up(user_id):
        checked = Person(user_id, is_member=known.is_member, is_active=known.is_active)
        checked = directory.with_groups(checked, certain=True)
        if checked.groups == set(known.groups) or not known.is_active:
            return checked
    return directory.person(user_id, certain=True)


def viewable_by(engine: Engine, subscription: Subscription) -> Callable[[Dag], bool]:
    """Which of the DAGs that it matches it covers. Asks Slack."""
    person = people_of(engine, [subscription]).get(subscription.user_id)
    return audience.viewable(engine.settings.policy, subscription, person)


def audiences(
    engine: Engine, db: Connection, subscriptions: Sequence[Subscription], dags: Sequence[Dag], people: People
) -> dict[str, Audience]:
    return audience.audiences(
        subscriptions,
        dags,
        lambda one: audience.viewable(engine.settings.policy, one, people.get(one.user_id)),
        alerts.mutes_in(db, *{one.channel for one in subscriptions}),
        engine.settings.file.owners,
        clock.now(),
    )


def read_audiences(
    engine: Engine, subscriptions: Iterable[Subscription], dags: Sequence[Dag]
) -> dict[str, Audience]:
    """For use outside a transaction."""
    matching = [one for one in subscriptions if any(map(one.selector.matches, dags))]
    if not matching:
        return {}
    people = people_of(engine, matching)
    with engine.db.read() as db:
        return audiences(engine, db, matching, dags, people)


def dags_of(engine: Engine, db: Connection, incident: Incident) -> list[Dag]:
    """Whoever may view one of these may know of it. Empty until the DAGs are loaded."""
    if (env := engine.environments.get(incident.airflow)) is None:
        return []
    if incident.dag_id:
        dag = env.catalog.known(incident.dag_id) or environments.load_dag(db, *incident.dag)
        return [dag or Dag(*incident.dag)]
    if not env.catalog.is_loaded.is_set():
        return []
    is_file = incident.event is Event.IMPORT_ERROR
    return env.catalog.in_file(db, incident.subject) if is_file else env.catalog.snapshot()


def is_theirs(engine: Engine, actor: Actor, incident: Incident) -> bool:
    """The alert is in this person's DM, or has mentioned them."""
    me, mentioned = actor.person.id, ownership.mentioned(incident)
    if me in mentioned or (is_direct(incident.channel) and incident.subscriber_id == me):
        return True
    try:
        return any(me in engine.directory.people_in(slack_id) for slack_id in mentioned)
    except SlackUnavailable:
        raise Refusal(GROUPS_UNREAD) from None
