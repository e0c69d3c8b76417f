"""Incidents, and their alerts and summaries in the outbox."""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Connection,
    Index,
    Integer,
    bindparam,
    column,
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
    STORM_MESSAGE,
    Incident,
)
from bot.features.alerts.store import subscriptions
from bot.features.results.service import RESULT_MESSAGE
from bot.features.upstream import store as lineages
from bot.kernel import clock
from bot.kernel.database import runs, staleness, tables
from bot.kernel.database.records import Condition, Records, Retention
from bot.kernel.database.staleness import Redraw, messages
from bot.kernel.database.tables import SafeText, UtcDateTime, new_table, partial_index, required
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
    Column("storm_pk", Integer, index=True),
    required("began_at", UtcDateTime),
    Column("message_pk", Integer, index=True),
    required("opened_at", UtcDateTime, index=True),
    Column("closed_at", UtcDateTime, index=True),
    Index("ix_incidents_subject", "subject", "closed_at"),
    Index("ix_incidents_dag", "dag_id", "closed_at"),
    Index("ix_incidents_naming_runs", "dag_id", "names_other_runs"),
)
tables.messages.append_constraint(
    partial_index("ix_messages_storms", column("kind") == STORM_MESSAGE, "channel")
)


MENTIONS_SECONDS = 5

rows = Records(INCIDENTS, Incident)
c = INCIDENTS.c
_IS_OPEN = c.closed_at.is_(None)
_NAMES_OTHER_RUNS = c.names_other_runs == true()
_HAS_ALERT = exists().where(outbox.c.id == c.message_pk, outbox.c.kind == ALERT_MESSAGE)


def incident_changed(db: Connection, pk: int, redraw: Redraw) -> None:
    incidents = INCIDENTS.c
    message_pk, storm_pk = db.execute(
        select(incidents.message_pk, incidents.storm_pk).where(incidents.id == pk)
    ).one()
    if message_pk is None:
        return
    staleness.mark(
        db, (messages.subject_pk == pk) & (messages.kind == ALERT_MESSAGE) & messages.ts.is_not(None), redraw
    )
    staleness.mark(db, messages.id.in_((message_pk, storm_pk)), Redraw.SOON)
    # An alert counts those that have joined its thread.
    if thread_pk := db.scalar(select(messages.parent_pk).where(messages.id == message_pk)):
        staleness.mark(db, messages.id == thread_pk, Redraw.ROUTINE_SOON)
    # A storm also lists the alerts that were posted just before it was known to be one.
    channel = select(incidents.channel).where(incidents.id == pk).scalar_subquery()
    later = select(messages.id, messages.data).where(
        messages.id > message_pk, messages.kind == STORM_MESSAGE, messages.channel == channel
    )
    listing = [id_ for id_, data in db.execute(later) if message_pk in data.get("earlier", ())]
    staleness.mark(db, messages.id.in_(listing), Redraw.ROUTINE)


def lineage_changed(db: Connection, pk: int, redraw: Redraw) -> None:
    row = lineages.rows.one(db, pk)
    of_dag = select(c.message_pk).where(_IS_OPEN, c.airflow == row.airflow, c.dag_id == row.dag_id)
    shows_it = messages.run_pk == row.run_pk if row.run_pk else messages.id.in_(of_dag)
    staleness.mark(db, shows_it & (messages.kind == ALERT_MESSAGE) & lineages.IS_POSTED, redraw)


def mute_changed(db: Connection, pk: int, redraw: Redraw) -> None:
    incidents = INCIDENTS.c
    channel = select(subscriptions.MUTES.c.channel).where(subscriptions.MUTES.c.id == pk).scalar_subquery()
    alerts = select(incidents.message_pk).where(incidents.closed_at.is_(None), incidents.channel == channel)
    staleness.mark(db, messages.id.in_(alerts), redraw)


def save(db: Connection, incident: Incident) -> Incident:
    values = incident.model_dump(exclude={"id"})
    values["names_other_runs"] = bool(incident.others_failed or incident.finding.other_runs_gap)
    if not incident.id:
        return rows.add(db, Redraw.NOW, **values)
    # So that the alert is redrawn whenever the run that it shows changes.
    its_alert = (outbox.c.subject_pk == incident.id) & (outbox.c.kind == ALERT_MESSAGE)
    db.execute(tables.messages.update().where(its_alert).values(run_pk=incident.run_pk))
    rows.update(db, incident.id, Redraw.NOW, **values)
    return incident


def set_message(db: Connection, incident: Incident, message: Outgoing, old: Outgoing | None) -> None:
    """A summary that it leaves goes on listing it."""
    storm_pk = incident.storm_pk or (old.id if old and old.kind == STORM_MESSAGE else None)
    rows.update(db, incident.id, message_pk=message.id, storm_pk=storm_pk)


def move_to_message(db: Connection, old_pk: int, new_pk: int) -> None:
    db.execute(INCIDENTS.update().where(c.message_pk == old_pk).values(message_pk=new_pk))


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


def open_in_thread(db: Connection, first: Outgoing) -> list[Incident]:
    """Those of the thread's first message, and of the alerts that have joined it."""
    joined = select(outbox.c.id).where(outbox.c.parent_pk == first.id)
    return rows.where(db, _IS_OPEN, (c.message_pk == first.id) | c.message_pk.in_(joined))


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
    pks = [message.id, *message.data.earlier]
    return c.message_pk.in_(pks) | c.storm_pk.in_(pks)


def reported_by(db: Connection, message: Outgoing) -> list[Incident]:
    """A storm also lists the alerts that were sent before it was known to be one."""
    return rows.where(db, _reported_by(message))


def count_open(db: Connection, message: Outgoing, but: Collection[int]) -> int:
    return rows.count(db, _reported_by(message), _IS_OPEN, c.id.not_in(but))


def count_open_in_thread(db: Connection, message: Outgoing) -> int:
    """The incidents whose alerts have joined this one, as they have its root."""
    joined = select(outbox.c.id).where(outbox.c.parent_pk == message.id, outbox.c.kind == ALERT_MESSAGE)
    return rows.count(db, c.message_pk.in_(joined), _IS_OPEN)


def any_alert_shows(db: Connection, dag: DagRef, run_pk: int | None) -> bool:
    """Whether an open incident has an alert of its own about this run, or with none about the DAG."""
    about = (c.airflow == dag.airflow, c.dag_id == dag.dag_id, c.run_pk == run_pk)
    return rows.first(db, _IS_OPEN, *about, _HAS_ALERT) is not None


def recent_messages(db: Connection, channel: str, event: Event, since: datetime) -> list[Outgoing]:
    """The alerts and storms that report incidents opened in this channel lately."""
    here = select(c.message_pk).where(c.channel == channel, c.event == event)
    opened, still_open = (set(db.scalars(here.where(one))) for one in (c.opened_at >= since, _IS_OPEN))
    found = outbox.rows.where(db, outbox.c.id.in_(opened | still_open))
    posts = (one for one in found if not (one.parent_pk or one.awaits_root or one.is_gone))
    return [one for one in posts if one.id in opened or one.created_at >= since]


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


def absorb(db: Connection, storm_pk: int, alert: Outgoing) -> bool:
    """A new storm takes an alert's place and its mentions. False if it can only list it, as Slack has it."""
    if db.execute(tables.messages.delete().where(outbox.c.id == alert.id, outbox.is_untouched())).rowcount:
        db.execute(
            tables.messages.delete().where(outbox.c.parent_pk == alert.id, outbox.c.kind == PICTURE_MESSAGE)
        )
        db.execute(tables.messages.update().where(outbox.c.parent_pk == alert.id).values(parent_pk=storm_pk))
        return add_ping(db, storm_pk, alert.data.ping)
    data = outbox.rows.one(db, storm_pk).data
    outbox.rows.update(db, storm_pk, data=data.model_copy(update={"earlier": (*data.earlier, alert.id)}))
    return False


def hold_for_root(db: Connection, alert: Outgoing) -> None:
    outbox.rows.update(db, alert.id, awaits_root=True)
    jobs.add(db, PLACE_JOB, alert.airflow, alert.id)


def move_into_thread(db: Connection, alert: Outgoing, thread: Outgoing) -> None:
    """For an alert that awaits its root. There it pings nobody."""
    data = alert.data.model_copy(update={"ping": ()})
    outbox.rows.update(db, alert.id, parent_pk=thread.thread_pk, data=data, awaits_root=False)
    db.execute(
        tables.messages.update().where(outbox.c.parent_pk == alert.id).values(parent_pk=thread.thread_pk)
    )
    staleness.mark(db, outbox.c.id == thread.thread_pk, Redraw.ROUTINE_SOON)


def withdraw(db: Connection, alert: Outgoing) -> None:
    """For an alert that awaits its root, and so was never sent."""
    db.execute(tables.messages.delete().where((outbox.c.id == alert.id) | (outbox.c.parent_pk == alert.id)))


def count_alerts_in(db: Connection, thread_pk: int) -> int:
    return outbox.rows.count(db, outbox.c.parent_pk == thread_pk, outbox.c.kind == ALERT_MESSAGE)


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
