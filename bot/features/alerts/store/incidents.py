"""Incidents, their groups, and their alerts in the outbox."""

import json
from collections.abc import Collection
from datetime import datetime

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Connection,
    Index,
    Integer,
    Text,
    bindparam,
    cast,
    exists,
    func,
    or_,
    select,
    true,
)

from bot.features.alerts.model import (
    ALERT_MESSAGE,
    DAG_JOB,
    PLACE_JOB,
    REVIEW_JOB,
    RUN_JOB,
    Incident,
    Phase,
)
from bot.features.alerts.rules.groups import Group
from bot.features.alerts.rules.lifecycle import MAX_TRACED
from bot.features.alerts.store import subscriptions
from bot.features.results.service import RESULT_MESSAGE
from bot.features.upstream import store as lineages
from bot.kernel import clock
from bot.kernel.database import runs, staleness, tables
from bot.kernel.database.records import Condition, Records, Retention
from bot.kernel.database.staleness import Redraw, messages
from bot.kernel.database.tables import SafeText, UtcDateTime, new_table, required
from bot.kernel.jobs import store as jobs
from bot.kernel.model.dags import DagRef
from bot.kernel.model.runs import State
from bot.kernel.model.tracking import Ending, TrackedRun
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox.model import Outgoing
from bot.kernel.settings.file import Event
from bot.runs import store as endings
from bot.runs.store import NOTICE_MESSAGE, PICTURE_MESSAGE

INCIDENTS = new_table(
    "incidents",
    required("channel", SafeText),
    required("event", SafeText),
    required("subject", SafeText),
    required("dag_id", SafeText, ""),
    required("group_key", SafeText, "", index=True),
    Column("cause", SafeText),
    required("phase", SafeText),
    required("finding", JSON),
    required("runs", JSON),
    Column("failed_at", UtcDateTime),
    required("others_failed", Integer),
    required("names_other_runs", Boolean, False),
    required("is_held", Boolean),
    required("ownership", JSON, {}),
    required("is_condition_active", Boolean, False, index=True),
    Column("runbook", SafeText),
    required("subscriber_id", SafeText),
    required("mentions", JSON, []),
    required("count", Integer, 1),
    Column("run_pk", Integer, index=True),
    Column("ending_pk", Integer),
    required("began_at", UtcDateTime),
    Column("message_pk", Integer, index=True),
    required("opened_at", UtcDateTime, index=True),
    Column("closed_at", UtcDateTime, index=True),
    Index("ix_incidents_subject", "subject", "closed_at"),
    Index("ix_incidents_dag", "dag_id", "closed_at"),
    Index("ix_incidents_naming_runs", "dag_id", "names_other_runs"),
)


MENTIONS_SECONDS = 5

rows = Records(INCIDENTS, Incident)
c = INCIDENTS.c
_IS_OPEN = c.closed_at.is_(None)
_NAMES_OTHER_RUNS = c.names_other_runs == true()
_IS_WAITING = exists().where(outbox.c.id == c.message_pk, outbox.c.awaits_root)


def incident_changed(db: Connection, pk: int, redraw: Redraw) -> None:
    row = db.execute(select(c.message_pk, c.group_key, c.ownership).where(c.id == pk)).one()
    if row.message_pk:
        redraw_message(db, row.message_pk, redraw)
    if row.ownership.get("owner_id"):
        # The alerts in other channels say who is on it.
        of_group = select(c.message_pk).where(c.group_key == row.group_key)
        staleness.mark(db, messages.id.in_(of_group) & lineages.IS_POSTED, Redraw.ROUTINE_SOON)


def redraw_message(db: Connection, pk: int, redraw: Redraw) -> None:
    """Also the alerts that went by DM because the channel refused this one."""
    subject_pk = db.scalar(select(messages.subject_pk).where(messages.id == pk))
    alike = (messages.subject_pk == (subject_pk or 0)) & (messages.kind == ALERT_MESSAGE)
    staleness.mark(db, (alike | (messages.id == pk)) & messages.ts.is_not(None), redraw)
    staleness.mark(db, (messages.id == pk) & messages.ts.is_(None), Redraw.SOON)


def lineage_changed(db: Connection, pk: int, redraw: Redraw) -> None:
    row = lineages.rows.one(db, pk)
    of_dag = select(c.message_pk).where(_IS_OPEN, c.airflow == row.airflow, c.dag_id == row.dag_id)
    is_alert = (messages.kind == ALERT_MESSAGE) & lineages.IS_POSTED
    staleness.mark(db, is_alert & messages.id.in_(of_dag), Redraw.ROUTINE_SOON if row.run_pk else redraw)
    if row.run_pk:
        staleness.mark(db, is_alert & (messages.run_pk == row.run_pk), redraw)


def mute_changed(db: Connection, pk: int, redraw: Redraw) -> None:
    incidents = INCIDENTS.c
    channel = select(subscriptions.MUTES.c.channel).where(subscriptions.MUTES.c.id == pk).scalar_subquery()
    alerts = select(incidents.message_pk).where(incidents.closed_at.is_(None), incidents.channel == channel)
    staleness.mark(db, messages.id.in_(alerts), redraw)


def save(db: Connection, incident: Incident, redraw: Redraw = Redraw.NOW) -> Incident:
    values = incident.model_dump(exclude={"id"})
    values["names_other_runs"] = bool(incident.others_failed or incident.finding.other_runs_gap)
    if not incident.id:
        return rows.add(db, Redraw.NOW, **values)
    # So that the alert is redrawn whenever the run that it shows changes.
    its_alert = (outbox.c.subject_pk == incident.id) & (outbox.c.kind == ALERT_MESSAGE)
    db.execute(tables.messages.update().where(its_alert).values(run_pk=incident.run_pk))
    rows.update(db, incident.id, redraw, **values)
    return incident


def set_message(db: Connection, pk: int, message: Outgoing | None) -> None:
    rows.update(db, pk, Redraw.ROUTINE_SOON, message_pk=message.id if message else None)


def set_group(db: Connection, old_key: str, key: str) -> None:
    for pk in db.scalars(select(c.id).where(c.group_key == old_key)).all():
        rows.update(db, pk, Redraw.ROUTINE_SOON, group_key=key)


def open_in_group(db: Connection, key: str) -> list[Incident]:
    return rows.where(db, _IS_OPEN, c.group_key == key)


def owned_in_group(db: Connection, key: str, limit: int | None = None) -> list[Incident]:
    """The open ones that someone is on, but not in a DM: a viewer may take an alert there."""
    is_owned = (c.ownership["owner_id"].as_string() != "", ~c.channel.startswith("D"))
    return rows.where(db, _IS_OPEN, c.group_key == key, *is_owned, limit=limit)


def failing_groups(db: Connection, airflow: str, since: datetime) -> list[tuple[Group, str]]:
    """Those that have failed since then, and have not run again. Each comes with one of its DAGs."""
    is_failing = (_IS_OPEN, c.airflow == airflow, c.event == Event.FAILURE, c.phase == Phase.OPEN)
    query = select(c.group_key, c.cause, func.min(c.began_at), func.max(c.failed_at), func.min(c.dag_id))
    query = query.where(*is_failing).group_by(c.group_key, c.cause).having(func.max(c.failed_at) >= since)
    return [(Group(*row[:-1]), row[-1]) for row in db.execute(query)]


def shared_groups(db: Connection, dag: DagRef) -> set[str]:
    """The keys of the DAG's open groups that other DAGs are in too."""
    own = select(c.group_key).where(_IS_OPEN, _failures_of(dag)).correlate(None)
    return set(db.scalars(select(c.group_key).where(c.group_key.in_(own), c.dag_id != dag.dag_id).distinct()))


def without_cause(db: Connection, airflow: str) -> set[int]:
    """The row IDs of the runs whose open incidents are being diagnosed."""
    return set(db.scalars(select(c.run_pk).where(_IS_OPEN, c.airflow == airflow, c.cause.is_(None))))


def _in_channel(incident: Incident) -> Condition:
    """The open incidents of its group that its channel is to be told of."""
    here = (c.group_key == incident.group_key) & (c.channel == incident.channel)
    return here & _IS_OPEN & ~_IS_WAITING & (c.message_pk.is_not(None) | ~c.is_held)


def messages_of_group(db: Connection, incident: Incident) -> list[Outgoing]:
    """In the incident's channel, oldest first."""
    pks = select(c.message_pk).where(_in_channel(incident))
    return outbox.rows.where(db, outbox.c.id.in_(pks), ~outbox.c.is_gone)


def count_other_dags(db: Connection, incident: Incident) -> int:
    query = select(func.count(c.dag_id.distinct())).where(_in_channel(incident), c.dag_id != incident.dag_id)
    return db.execute(query).scalar_one()


def gather(db: Connection, incident: Incident, alert: Outgoing, old_alerts: Collection[int]) -> None:
    """Moves the incident's group, in its channel, to one alert."""
    belongs = _in_channel(incident) | c.message_pk.in_(old_alerts)
    for pk in db.scalars(select(c.id).where(belongs, c.message_pk.is_distinct_from(alert.id))).all():
        set_message(db, pk, alert)


def _mentioned(db: Connection, *which: Condition) -> set[str]:
    """Hundreds of rows may have the same list, and PostgreSQL compares JSON only as text."""
    lists = db.scalars(select(cast(c.mentions, Text)).where(*which).distinct())
    return {one for some in lists for one in json.loads(some)}


def pinged_by_group(db: Connection, incident: Incident) -> set[str]:
    """Those whom its group's other incidents have pinged in a channel."""
    others = (c.group_key == incident.group_key, c.id != incident.id, ~c.channel.startswith("D"))
    return _mentioned(db, *others, _IS_OPEN, ~_IS_WAITING)


def pinged_by_message(db: Connection, message: Outgoing, but: int = 0) -> set[str]:
    return _mentioned(db, c.message_pk == message.id, c.id != but)


def last_closed(db: Connection, incident: Incident, limit: int) -> list[Incident]:
    """The failures that were over in its channel before it opened, the latest first."""
    here = (c.channel == incident.channel, c.airflow == incident.airflow, c.group_key != incident.group_key)
    is_past = (c.closed_at <= incident.opened_at, c.cause != "", c.message_pk.is_not(None))
    return rows.where(db, *here, *is_past, order=c.closed_at.desc(), limit=limit)


def open_about(db: Connection, airflow: str, event: Event, subject: str | None = None) -> list[Incident]:
    about = [] if subject is None else [c.subject == subject]
    return rows.where(db, _IS_OPEN, c.airflow == airflow, c.event == event, *about)


# Which incidents of an event a check is about.
About = Condition
ANY: About = true()


def of_dag(dag_id: str) -> About:
    return c.dag_id == dag_id


def of_run(run_pk: int) -> About:
    return c.run_pk == run_pk


def unresolved(db: Connection, airflow: str, event: Event, about: About) -> list[Incident]:
    """The open incidents, and those that someone resolved while their condition goes on."""
    is_resolved = c.is_condition_active == true()
    found = (
        rows.where(db, one, c.airflow == airflow, c.event == event, about) for one in (_IS_OPEN, is_resolved)
    )
    return sorted((one for some in found for one in some), key=lambda one: one.id)


def set_condition_cleared(db: Connection, pks: Collection[int]) -> None:
    db.execute(INCIDENTS.update().where(c.id.in_(pks)).values(is_condition_active=False))


def all_open(db: Connection, dag_id: str = "") -> list[Incident]:
    """With a DAG's ID, those of that DAG and those that are about no single DAG."""
    return rows.where(db, _IS_OPEN, *([c.dag_id.in_((dag_id, ""))] if dag_id else []))


def set_runbook(db: Connection, pk: int, url: str) -> None:
    if url:
        rows.update(db, pk, Redraw.ROUTINE, runbook=url)
    else:
        db.execute(INCIDENTS.update().where(c.id == pk).values(runbook=url))


def open_of_dags(db: Connection, airflow: str, dag_ids: Collection[str]) -> list[Incident]:
    return rows.where(db, _IS_OPEN, c.airflow == airflow, c.dag_id.in_(dag_ids))


def open_in(db: Connection, channel: str) -> list[Incident]:
    return rows.where(db, _IS_OPEN, c.channel == channel)


def _failures_of(dag: DagRef) -> Condition:
    return (c.subject == dag.dag_id) & (c.airflow == dag.airflow) & (c.event == Event.FAILURE)


def failing_dags(db: Connection, airflow: str, dag_ids: Collection[str]) -> set[str]:
    """Those of these DAGs that have an open failure incident."""
    about = (c.subject.in_(dag_ids), c.airflow == airflow, c.event == Event.FAILURE)
    return set(db.scalars(select(c.subject).where(_IS_OPEN, *about)))


def failed_runs(db: Connection, dag: DagRef, limit: int) -> list[TrackedRun]:
    """The last to fail first."""
    of_dag = (runs.c.state == State.FAILED, runs.c.dag_id == dag.dag_id, runs.c.airflow == dag.airflow)
    return runs.rows.where(db, *of_dag, order=runs.c.ended_at.desc(), limit=limit)


def clearing_run(db: Connection, incident: Incident) -> TrackedRun | None:
    """The first run that has done what the incident of an alert condition waits for."""
    run, finding = runs.c, incident.finding
    if incident.event is Event.SLOW:
        return runs.rows.get(db, incident.run_pk)
    if not incident.dag_id:
        return None
    wanted = [run.dag_id == incident.dag_id, run.airflow == incident.airflow]
    wanted += [run.run_type == "scheduled", run.due_at >= finding.due_at] if finding.due_at else []
    if incident.event is Event.MISSED:
        return runs.rows.first(db, *wanted, run.started_at.is_not(None), order=run.started_at)
    wanted += [run.ended_at > finding.since] if finding.since else []
    return runs.rows.first(db, *wanted, run.state == State.SUCCESS, order=run.ended_at)


def unmet_deadlines(db: Connection, airflow: str) -> list[Incident]:
    """Also those that someone has resolved, as resolving does not make a DAG succeed."""
    return [one for event in (Event.DEADLINE, Event.STALE) for one in unresolved(db, airflow, event, ANY)]


def endings_to_review(db: Connection, dag: DagRef, limit: int) -> list[Ending]:
    of_dag = exists().where(tables.runs.c.id == endings.c.run_pk, tables.runs.c.dag_id == dag.dag_id)
    return endings.rows.where(
        db, endings.c.needs_alerts, endings.c.airflow == dag.airflow, of_dag, limit=limit
    )


def to_review(db: Connection, dag: DagRef) -> list[Incident]:
    """The DAG's failure incidents that are open, name other runs, or are a channel's newest."""
    newest = select(func.max(c.id)).where(_failures_of(dag)).group_by(c.channel)
    return rows.where(db, _failures_of(dag), _IS_OPEN | _NAMES_OTHER_RUNS | c.id.in_(newest))


def _reported_by(message: Outgoing) -> Condition:
    """A message that went by DM, because its channel refused it, has the refused one as `earlier`."""
    return c.message_pk.in_([message.id, *message.data.earlier])


def reported_by(db: Connection, message: Outgoing) -> list[Incident]:
    return rows.where(db, _reported_by(message))


def count_others(db: Connection, message: Outgoing, but: int = 0) -> tuple[int, int]:
    """How many other incidents the message reports, and how many of those are open."""
    query = select(func.count(), func.count().filter(_IS_OPEN)).where(_reported_by(message), c.id != but)
    number, still_open = db.execute(query).one()
    return number, still_open


def any_alert_shows(db: Connection, dag: DagRef, run_pk: int | None) -> bool:
    """Whether an open incident's alert shows the lineage of this run, or with none that of the DAG."""
    about = (c.airflow == dag.airflow, c.dag_id == dag.dag_id, c.run_pk == run_pk)
    has_alert = exists().where(outbox.c.id == c.message_pk, outbox.c.kind == ALERT_MESSAGE)
    return any(
        rows.count(db, c.message_pk == message_pk, c.id < pk) < MAX_TRACED
        for pk, message_pk in db.execute(select(c.id, c.message_pk).where(_IS_OPEN, *about, has_alert)).all()
    )


def posts_since(db: Connection, incident: Incident, since: datetime) -> list[Outgoing]:
    """The alerts and overflow lists of its event in its channel, oldest first."""
    here = select(c.message_pk).where(c.channel == incident.channel, c.event == incident.event)
    here = here.where(_IS_OPEN | (c.closed_at >= since) | (c.opened_at >= since))
    is_posted = (outbox.c.created_at >= since, ~outbox.c.awaits_root, ~outbox.c.is_gone)
    return outbox.rows.where(db, outbox.c.id.in_(here), *is_posted)


# This runs several times for each run that ends, and building a statement costs more than running it.
_OF_RUNS_DAG = (
    select(c.event, c.airflow, c.dag_id)
    .join(tables.runs, (tables.runs.c.dag_id == c.dag_id) & (tables.runs.c.airflow == c.airflow))
    .where(tables.runs.c.id == bindparam("pk"), (c.event != Event.SLOW) | (c.run_pk == tables.runs.c.id))
)
# Each half of a union has an index. With OR, SQLite would read all of the DAG's incidents.
_OPEN_OF_RUNS_DAG = _OF_RUNS_DAG.where(_IS_OPEN).union(_OF_RUNS_DAG.where(_NAMES_OTHER_RUNS))


def run_changed(db: Connection, pk: int, _redraw: Redraw) -> None:
    """A change to any run may end an open incident of its DAG, or change what the alert counts."""
    for event, airflow, dag_id in db.execute(_OPEN_OF_RUNS_DAG, {"pk": pk}).all():
        if event == Event.SLOW:
            jobs.add(db, RUN_JOB, airflow, pk)
        else:
            jobs.add(db, REVIEW_JOB if event == Event.FAILURE else DAG_JOB, airflow, dag_id)


def replies_since(db: Connection, parent_pk: int, since: datetime) -> list[Outgoing]:
    return outbox.rows.where(
        db,
        outbox.c.parent_pk == parent_pk,
        outbox.c.created_at >= since,
        outbox.c.kind.not_in((PICTURE_MESSAGE, RESULT_MESSAGE)),
        ~outbox.c.is_gone,
    )


def add_ping(db: Connection, pk: int, ping: tuple[str, ...]) -> bool:
    """False if Slack may have the message already."""
    if message := outbox.rows.first(db, outbox.c.id == pk, outbox.is_untouched()):
        both = tuple(dict.fromkeys(message.data.ping + ping))
        outbox.rows.update(db, pk, data=message.data.model_copy(update={"ping": both}))
    return message is not None


def update_repeat(
    db: Connection, repeat: Outgoing, run_pk: int | None, ending_pk: int | None, count: int
) -> None:
    data = repeat.data.model_copy(update={"count": count})
    outbox.rows.update(db, repeat.id, run_pk=run_pk, subject_pk=ending_pk, data=data)
    staleness.mark(db, outbox.c.id == repeat.id, Redraw.SOON)


def hold_for_root(db: Connection, alert: Outgoing) -> None:
    outbox.rows.update(db, alert.id, awaits_root=True)
    jobs.add(db, PLACE_JOB, alert.airflow, alert.id)


def withdraw(db: Connection, message: Outgoing, heir: Outgoing | None = None) -> bool:
    """False if Slack may have it already. Its replies, but for its picture, go to `heir`."""
    if not db.execute(
        tables.messages.delete().where(outbox.c.id == message.id, outbox.is_untouched())
    ).rowcount:
        return False
    is_reply = outbox.c.parent_pk == message.id
    if heir:
        moving = tables.messages.update().where(is_reply, outbox.c.kind != PICTURE_MESSAGE)
        db.execute(moving.values(parent_pk=heir.thread_pk))
    db.execute(tables.messages.delete().where(is_reply))
    return True


def awaits_mentions() -> Condition:
    """A failure's notice waits a moment for its incident, which decides whom subscriptions ping."""
    is_unreviewed = exists().where(
        endings.c.id == outbox.c.subject_pk, endings.c.needs_alerts, endings.c.state == State.FAILED
    )
    is_watched = exists().where(subscriptions.SUBSCRIPTIONS.c.channel == outbox.c.channel)
    return (
        (outbox.c.kind == NOTICE_MESSAGE)
        & (outbox.c.created_at > clock.after(-MENTIONS_SECONDS))
        & is_unreviewed
        & is_watched
    )


_MAY_BE_NAMED = exists().where(
    _IS_OPEN | (c.others_failed > 0),
    INCIDENTS.c.subject == tables.runs.c.dag_id,
    INCIDENTS.c.airflow == tables.runs.c.airflow,
)
RETENTION = (
    Retention(
        INCIDENTS,
        lambda _now, old: INCIDENTS.c.closed_at < old,
        keeps={
            tables.messages: exists().where(INCIDENTS.c.message_pk == messages.id),
            tables.runs: or_(
                exists().where(INCIDENTS.c.run_pk == tables.runs.c.id),
                _MAY_BE_NAMED & (tables.runs.c.state == State.FAILED),
                exists().where(tables.endings.c.run_pk == tables.runs.c.id, tables.endings.c.needs_alerts),
            ),
        },
    ),
)
