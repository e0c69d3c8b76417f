"""Takes, hands over, resolves and escalates an incident, and finds the runbook for its alert."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from sqlalchemy import Connection

from bot.airflow.errors import Forbidden, NotFound, Rejected
from bot.airflow.load import Priority
from bot.features.alerts.model import ALERT_MESSAGE, Incident, Subscription
from bot.features.alerts.rules import ownership
from bot.features.alerts.rules.audience import Audience
from bot.features.alerts.service.audience import People, audiences, dags_of, is_theirs, people_of
from bot.features.alerts.service.incidents import say_of
from bot.features.alerts.store import incidents, subscriptions
from bot.features.oncall import views
from bot.kernel import access, clock
from bot.kernel.access import Actor, Need
from bot.kernel.database.staleness import Redraw
from bot.kernel.engine import Engine
from bot.kernel.errors import Refusal
from bot.kernel.jobs import store as jobs
from bot.kernel.jobs.runner import JobKind
from bot.kernel.jobs.store import Job
from bot.kernel.model.dags import Dag
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox.model import Outgoing
from bot.kernel.policy import TRIGGER_OR_RETRY, Right
from bot.kernel.settings.values import is_safe_link

TAKE, HAND_OVER, RESOLVE = "take alert", "hand over alert", "resolve alert"
# The incidents of a storm open moments apart. An escalation waits this long, so that one note counts them.
GATHER = timedelta(seconds=5)
RECHECK_SECONDS = 10

MAX_DOC_LENGTH = 100_000
_RUNBOOK = r"run[ -]?book"
# An address may hold one level of brackets, as a wiki's often does.
_URL = r"<?(https?://(?:[^\s<>()\"`]|\([^\s<>()]{0,200}\)){1,2000})"
_RUNBOOK_LINK = re.compile(
    "|".join(
        [
            rf"\[[^\[\]\n]{{0,80}}{_RUNBOOK}[^\[\]\n]{{0,80}}\](?:\(|:)[ \t]{{0,9}}{_URL}",
            rf"{_RUNBOOK}[*_ \t]{{0,9}}[:\-–—\r\n][*_\s]{{0,20}}(?:\[[^\[\]\n]{{0,160}}\]\()?{_URL}",
            rf"<a href=[\"']{_URL}[\"'][^<>]{{0,200}}>[^<>]{{0,80}}{_RUNBOOK}",
        ]
    ),
    re.IGNORECASE,
)


def _dags(engine: Engine, incident: Incident) -> list[Dag]:
    with engine.db.read() as db:
        return dags_of(engine, db, incident) or [Dag(*incident.dag)]


def need_for(engine: Engine, actor: Actor, incident: Incident, action: str) -> Need | None:
    """The right that the action needs, if any. This may call Slack, so call it outside a transaction."""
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
    """Takes each of the storm's incidents that nobody has and that the person may take."""
    with engine.db.read() as db:
        storm = outbox.rows.get(db, message_pk)
        untaken = list(filter(_is_free, incidents.reported_by(db, storm))) if storm else []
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


def incident_changed(db: Connection, pk: int, _redraw: Redraw) -> None:
    incident = incidents.rows.one(db, pk)
    if not incident.closed_at:
        _queue_escalations(db, incident.channel, [incident])
        if _needs_runbook(db, incident):
            jobs.add_if_absent(db, FIND_RUNBOOK.name, incident.airflow, pk)
    elif incident.ownership.owner_id and (alert := outbox.rows.get(db, incident.message_pk)):
        # Its owner no longer covers the alerts that joined its thread.
        _queue_escalations(db, incident.channel, incidents.open_in_thread(db, alert))


def subscription_changed(db: Connection, pk: int, _redraw: Redraw) -> None:
    subscription = subscriptions.subscriptions.one(db, pk)
    if subscription.options.escalate_to:
        _queue_escalations(db, subscription.channel, incidents.open_in(db, subscription.channel))


def mute_changed(db: Connection, pk: int, _redraw: Redraw) -> None:
    channel = subscriptions.mutes.one(db, pk).channel
    _queue_escalations(db, channel, incidents.open_in(db, channel))


def _escalating_in(db: Connection, channel: str) -> list[Subscription]:
    return [one for one in subscriptions.subscriptions_in(db, channel) if one.options.escalate_to]


def _queue_escalations(db: Connection, channel: str, candidates: Sequence[Incident]) -> None:
    """Queues each job for the earliest possible time. The job itself works out the exact time."""
    untaken = [one for one in candidates if one.message_pk and ownership.may_escalate(one)]
    if untaken and (escalating := _escalating_in(db, channel)):
        wait = timedelta(minutes=min(one.options.escalate_minutes for one in escalating))
        for incident in untaken:
            jobs.add(db, ESCALATE.name, incident.airflow, incident.id, incident.opened_at + wait + GATHER)


def escalate(engine: Engine, job: Job) -> datetime | None:
    with engine.db.read() as db:
        incident = incidents.rows.get(db, job.pk)
        if incident is None or not ownership.may_escalate(incident):
            return None
        alert = outbox.rows.get(db, incident.message_pk)
        if alert is None or (alert.is_gone and alert.ts is None):
            return None
        # Nobody could take an alert that is not posted yet. After a start, its DAGs may still be unknown.
        if alert.ts is None or not dags_of(engine, db, incident):
            return clock.after(RECHECK_SECONDS)
        escalating = _escalating_in(db, incident.channel)
    people = people_of(engine, escalating)
    with engine.adding_work() as db:
        times = _ping_times(engine, db, incidents.rows.one(db, job.pk), people)
        now = clock.now()
        if any(at <= now for at in times.values()):
            thread = outbox.rows.one(db, alert.thread_pk)
            changes = [
                ownership.escalate(one, _ping_times(engine, db, one, people), now)
                for one in incidents.open_in_thread(db, thread)
            ]
            _post_escalation(engine, db, thread, list(filter(None, changes)))
    return min((at + GATHER for at in times.values() if at > now), default=None)


def _ping_times(engine: Engine, db: Connection, incident: Incident, people: People) -> dict[str, datetime]:
    alert, channel = outbox.rows.get(db, incident.message_pk), incident.channel
    if alert is None or alert.ts is None or _is_root_taken(db, alert):
        return {}
    by_channel = audiences(engine, db, _escalating_in(db, channel), dags_of(engine, db, incident), people)
    shown_at = max(incident.opened_at, alert.created_at)
    return ownership.escalation_times(incident, by_channel.get(channel, Audience()), shown_at)


def _is_root_taken(db: Connection, alert: Outgoing) -> bool:
    """Whoever has taken the first alert of a thread also covers the alerts that joined the thread."""
    root = outbox.rows.get(db, alert.parent_pk)
    of_root = incidents.reported_by(db, root) if root and root.kind == ALERT_MESSAGE else []
    return any(one.ownership.owner_id and not one.closed_at for one in of_root)


def _post_escalation(
    engine: Engine, db: Connection, thread: Outgoing, changes: list[ownership.Change]
) -> None:
    """Pings each person once for a thread, however many alerts the thread holds."""
    pinged = {
        slack_id for one in incidents.open_in_thread(db, thread) for slack_id in one.ownership.escalated_to
    }
    untaken = [incidents.save(db, change.incident) for change in changes]
    if ping := [slack_id for change in changes for slack_id in change.ping if slack_id not in pinged]:
        markup = views.escalated(untaken, engine.env_label(untaken[0].airflow), ping)
        # The note belongs to the alert that it names, as that alert's DAG decides who may get a copy.
        named = outbox.rows.one(db, untaken[0].message_pk)
        outbox.add_note(db, named, f"escalated:{thread.id}:{clock.now().timestamp()}", markup)


def _needs_runbook(db: Connection, incident: Incident) -> bool:
    """Each search costs a request, so an incident in a storm gets a runbook only once someone takes it."""
    if incident.closed_at or incident.runbook is not None or not incident.dag_id:
        return False
    message = outbox.rows.get(db, incident.message_pk)
    return bool(incident.ownership.owner_id or (message and message.kind == ALERT_MESSAGE))


def runbook_in(doc_md: str) -> str:
    """The first link that is labelled runbook, or nothing."""
    urls = (
        next(filter(None, found.groups())).rstrip(".,;*'")
        for found in _RUNBOOK_LINK.finditer(doc_md[:MAX_DOC_LENGTH])
    )
    return next(filter(is_safe_link, urls), "")


def find_runbook(engine: Engine, job: Job) -> None:
    with engine.db.read() as db:
        incident = incidents.rows.get(db, job.pk)
        if incident is None or not _needs_runbook(db, incident):
            return
    url, catalog = engine.settings.runbook_url(incident.dag_id), engine.environment(job.airflow).catalog
    with suppress(Forbidden, NotFound, Rejected):
        url = url or runbook_in(catalog.details(incident.dag_id).doc_md)
    with engine.adding_work() as db:
        incidents.set_runbook(db, incident.id, url)


ESCALATE = JobKind("escalate", escalate)
FIND_RUNBOOK = JobKind("find_runbook", find_runbook, Priority.LOW, concurrency=2)
