"""Takes, hands over, resolves and escalates an incident, and finds the runbook for its alert."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial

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
from bot.kernel.policy import TRIGGER_OR_RETRY, Person, Right
from bot.kernel.settings.values import is_safe_link

TAKE, HAND_OVER, RESOLVE = "take alert", "hand over alert", "resolve alert"
# The incidents of one message open moments apart. An escalation waits this long to count them all.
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


def _may(engine: Engine, actor: Actor, incident: Incident, action: str) -> bool:
    return (need := need_for(engine, actor, incident, action)) is None or access.may(engine, actor, *need)


def _within_rights(
    engine: Engine, actor: Actor, candidates: Sequence[Incident], channel: str, action: str
) -> list[Incident]:
    """Those in `channel` first. The others go by the person's rights in their own channels."""
    here = [one for one in candidates if one.channel == channel and _may(engine, actor, one, action)]
    elsewhere = (one for one in candidates if here and one.channel != channel)
    return here + [one for one in elsewhere if _may(engine, Actor(actor.person, one.channel), one, action)]


def open_incidents(engine: Engine, actor: Actor, pk: int, action: str) -> list[Incident]:
    """Of the group that a button names, those that the person may do this to. Its channel is first."""
    with engine.db.read() as db:
        if (named := incidents.rows.get(db, pk)) is None:
            raise Refusal("That alert is too old for the bot to remember.")
        group = incidents.open_in_group(db, named.group_key)
    if not (allowed := _within_rights(engine, actor, group, named.channel, action)):
        refused = next((one for one in group if one.channel == named.channel), named)
        if need := need_for(engine, actor, refused, action):
            access.require(engine, actor, *need, action)
        ownership.require_open(refused)
    return allowed


def take(engine: Engine, actor: Actor, pk: int) -> None:
    hand_to(engine, actor, pk, actor.person.id)


def _may_view(engine: Engine, person: Person, incident: Incident) -> bool:
    return any(map(access.permitted(engine, Actor(person, incident.channel)), _dags(engine, incident)))


def hand_to(engine: Engine, actor: Actor, pk: int, user_id: str) -> None:
    is_own = user_id == actor.person.id
    action = TAKE if is_own else HAND_OVER
    allowed = open_incidents(engine, actor, pk, action)
    to, channel = actor.person if is_own else engine.directory.person(user_id), allowed[0].channel
    allowed = [one for one in allowed if is_own or _may_view(engine, to, one)]
    if not any(one.channel == channel for one in allowed):
        raise Refusal("That person may not view this DAG here, so they cannot take its alert.")
    with engine.adding_work() as db:
        handed = (ownership.hand(one, actor.person, to, channel) for one in _still_open(db, allowed))
        if not (changes := list(filter(None, handed))):
            raise Refusal("You are on it already." if is_own else "That person is on it already.")
        _record(engine, db, actor, action, changes, partial(views.handed, by=actor.person), to.name)


def _still_open(db: Connection, seen: Sequence[Incident]) -> list[Incident]:
    """As they are now. Refuses if none is open."""
    current = [incidents.rows.one(db, one.id) for one in seen]
    if not (still_open := [one for one in current if not one.closed_at]):
        ownership.require_open(current[0])
    return still_open


def _is_free(incident: Incident) -> bool:
    return not (incident.closed_at or incident.ownership.owner_id)


def take_listed(engine: Engine, actor: Actor, message_pk: int) -> None:
    """Takes each incident of an overflow list that nobody has and that the person may take."""
    with engine.db.read() as db:
        listing = outbox.rows.get(db, message_pk)
        untaken = list(filter(_is_free, incidents.reported_by(db, listing))) if listing else []
        keys = dict.fromkeys(one.group_key for one in untaken)
        candidates = [one for key in keys for one in incidents.open_in_group(db, key) if _is_free(one)]
    channel = untaken[0].channel if untaken else ""
    if not (allowed := _within_rights(engine, actor, candidates, channel, TAKE)):
        lacking = need_for(engine, actor, untaken[0], TAKE) if untaken else None
        access.require(engine, actor, *(lacking or Need(Right.VIEW, None)), TAKE)
    with engine.adding_work() as db:
        free = [one for seen in allowed if _is_free(one := incidents.rows.one(db, seen.id))]
        if not (
            changes := list(
                filter(None, (ownership.hand(one, actor.person, actor.person, channel) for one in free))
            )
        ):
            raise Refusal("Each of these is over, or someone is on it.")
        _record(engine, db, actor, TAKE, changes, partial(views.handed, by=actor.person), actor.person.name)


def resolve(engine: Engine, actor: Actor, pk: int, note: str) -> None:
    allowed = open_incidents(engine, actor, pk, RESOLVE)
    with engine.adding_work() as db:
        changes = [
            ownership.resolve(one, actor.person, note, clock.now()) for one in _still_open(db, allowed)
        ]
        _record(engine, db, actor, RESOLVE, changes, views.resolved, changes[0].incident.ownership.note)


def _record(
    engine: Engine,
    db: Connection,
    actor: Actor,
    action: str,
    changes: Sequence[ownership.Change],
    wording: Callable[[Sequence[Incident], str], str],
    detail: str,
) -> None:
    """Each message's thread is told of its own incidents, and only the first pings."""
    by_message: dict[tuple[str, int | None], list[Incident]] = {}
    for incident in (incidents.save(db, change.incident) for change in changes):
        by_message.setdefault((incident.channel, incident.message_pk), []).append(incident)
    for dag in dict.fromkeys(change.incident.dag for change in changes):
        actor.record(db, action, "done", dag, detail=detail)
    ping = tuple(one for change in changes for one in change.ping)
    for index, some in enumerate(by_message.values()):
        # A channel that has muted it has no message, and is to get none.
        if index == 0 or some[0].message_pk:
            say_of(db, some[0], wording(some, engine.env_label(some[0].airflow)), () if index else ping)


def incident_changed(db: Connection, pk: int, _redraw: Redraw) -> None:
    incident = incidents.rows.one(db, pk)
    if incident.closed_at:
        return
    _queue_escalations(db, incident.channel, [incident])
    if _needs_runbook(db, incident):
        jobs.add_if_absent(db, FIND_RUNBOOK.name, incident.airflow, pk)
    if not incident.ownership.owner_id and incidents.owned_in_group(db, incident.group_key, limit=1):
        jobs.add(db, EXTEND_OWNERSHIP.name, incident.airflow, incident.group_key)


def extend_ownership(engine: Engine, job: Job) -> None:
    """Whoever is on a group is also on the incidents that join it, as far as their rights go."""
    with engine.db.read() as db:
        owned = sorted(incidents.owned_in_group(db, job.key), key=lambda one: one.ownership.is_taken_here)
        free = list(filter(_is_free, incidents.open_in_group(db, job.key)))
    for owner_id, channel in {one.ownership.owner_id: one.channel for one in owned}.items():
        person = engine.directory.person(owner_id, certain=True)
        theirs = [one for one in free if _may(engine, Actor(person, one.channel), one, TAKE)]
        with engine.adding_work() as db:
            for one in filter(_is_free, (incidents.rows.one(db, seen.id) for seen in theirs)):
                if change := ownership.hand(one, person, person, channel):
                    incidents.save(db, change.incident, Redraw.ROUTINE_SOON)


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
            changes = [
                ownership.escalate(one, _ping_times(engine, db, one, people), now)
                for one in incidents.reported_by(db, alert)
            ]
            _post_escalation(engine, db, alert, list(filter(None, changes)))
    return min((at + GATHER for at in times.values() if at > now), default=None)


def _ping_times(engine: Engine, db: Connection, incident: Incident, people: People) -> dict[str, datetime]:
    alert, channel = outbox.rows.get(db, incident.message_pk), incident.channel
    if alert is None or alert.ts is None:
        return {}
    by_channel = audiences(engine, db, _escalating_in(db, channel), dags_of(engine, db, incident), people)
    shown_at = max(incident.opened_at, alert.created_at)
    return ownership.escalation_times(incident, by_channel.get(channel, Audience()), shown_at)


def _post_escalation(
    engine: Engine, db: Connection, alert: Outgoing, changes: list[ownership.Change]
) -> None:
    """Pings each person once for a message, and once for a group, however many channels that is in."""
    keys = {change.incident.group_key for change in changes}
    related = [
        *incidents.reported_by(db, alert),
        *(one for key in keys for one in incidents.open_in_group(db, key)),
    ]
    pinged = {slack_id for one in related for slack_id in one.ownership.escalated_to}
    untaken = [incidents.save(db, change.incident, Redraw.ROUTINE_SOON) for change in changes]
    if ping := [slack_id for change in changes for slack_id in change.ping if slack_id not in pinged]:
        markup = views.escalated(untaken, engine.env_label(untaken[0].airflow), ping)
        outbox.add_note(db, alert, f"escalated:{alert.id}:{clock.now().timestamp()}", markup)


def _needs_runbook(db: Connection, incident: Incident) -> bool:
    """Each search costs a request, so an incident in an overflow list gets one only once it is taken."""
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


EXTEND_OWNERSHIP = JobKind("extend_ownership", extend_ownership, Priority.HIGH)
ESCALATE = JobKind("escalate", escalate)
FIND_RUNBOOK = JobKind("find_runbook", find_runbook, Priority.LOW, concurrency=2)
