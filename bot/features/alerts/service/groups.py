"""Finds the group of an incident by its cause or its upstream root, and splits a run off from one."""

import threading
from collections.abc import Hashable, Sequence
from datetime import datetime

from cachetools import TTLCache
from sqlalchemy import Connection

from bot.features.alerts.model import (
    ALERT_MESSAGE,
    COMPARE_JOB,
    FAILING,
    NOBODY,
    PLACE_JOB,
    UNRESOLVED,
    Finding,
    Incident,
    Ownership,
    Phase,
    new_group_key,
)
from bot.features.alerts.rules import failures, groups, lifecycle
from bot.features.alerts.rules.groups import BACKLOG_WAIT_SECONDS, CAUSE_WAIT_SECONDS, CLOSE_IN_TIME, Group
from bot.features.alerts.rules.lifecycle import CHAIN_WAIT_SECONDS, Decision, Transition
from bot.features.alerts.service.incidents import carry_out, merge, message_of, subject_of
from bot.features.alerts.store import incidents
from bot.features.alerts.views import groups as views
from bot.features.causes.rules.task_failures import cause_of_run
from bot.features.upstream import store as upstream_store
from bot.features.upstream.model import Chain
from bot.features.upstream.service import may_name
from bot.kernel import access, clock
from bot.kernel.access import Actor
from bot.kernel.database import runs
from bot.kernel.database.staleness import Redraw
from bot.kernel.engine import Engine
from bot.kernel.environment import Environment
from bot.kernel.errors import Refusal
from bot.kernel.jobs import store as jobs
from bot.kernel.jobs.runner import JobKind, NotYet
from bot.kernel.jobs.store import Job
from bot.kernel.model.dags import DagRef
from bot.kernel.model.runs import State
from bot.kernel.model.tracking import Ending
from bot.kernel.outbox import store as outbox
from bot.kernel.policy import TRIGGER_OR_RETRY
from bot.runs import store as endings
from bot.slack.gateway import SlackUnavailable

SPLIT = "split alert"
LOOK_AGAIN_SECONDS = 0.3


class Waits:
    """Counts each wait from when this process first met it, so that a restart does not use the wait up."""

    def __init__(self, _engine: Engine, _env: Environment) -> None:
        self._since: TTLCache[Hashable, datetime] = TTLCache(100_000, 24 * 3600)
        self._lock = threading.Lock()
        self._last_cause_at: datetime | None = None

    def left(self, key: Hashable, seconds: float) -> float:
        with self._lock:
            return max(0, seconds - clock.since(self._since.setdefault(key, clock.now())))

    def note_cause(self, key: Hashable) -> None:
        with self._lock:
            if ("cause", key) not in self._since:
                self._last_cause_at = self._since["cause", key] = clock.now()

    def left_in_backlog(self, key: Hashable) -> float:
        """A backlog is worth waiting for only while the causes of other failures keep coming."""
        if self._last_cause_at is None:
            return 0
        until_stalled = max(0, CAUSE_WAIT_SECONDS - clock.since(self._last_cause_at))
        return min(until_stalled, self.left(key, BACKLOG_WAIT_SECONDS))


def recent_groups(engine: Engine, db: Connection, dag: DagRef, since: datetime) -> list[Group]:
    """A sensitive DAG joins only others like it, as the shared cause would give its own away."""
    is_sensitive = engine.settings.is_sensitive
    found = incidents.failing_groups(db, dag.airflow, since - CLOSE_IN_TIME)
    return [group for group, dag_id in found if is_sensitive(dag_id) == is_sensitive(dag.dag_id)]


def awaiting_causes(
    engine: Engine, db: Connection, dag: DagRef, new: Sequence[Ending], failing: set[int]
) -> dict[int, float]:
    """The runs that cannot be grouped yet, by row ID, each with the seconds until it is looked at again.

    `failing` are the unfinished runs in which a task has failed.
    """
    failed: dict[int, Ending | None] = dict.fromkeys(failing)
    failed |= {one.run_pk: one for one in new if one.state is State.FAILED}
    if not failed:
        return {}
    since = min((one.at for one in new), default=clock.now())
    has_company = incidents.failing_dags(db, dag.airflow, [dag.dag_id]) or recent_groups(
        engine, db, dag, since
    )
    if len(failed) == 1 and not has_company:
        return {}
    waits = engine.instance(Waits, engine.environment(dag.airflow))
    others = incidents.without_cause(db, dag.airflow) - failed.keys()
    is_diagnosing = any([waits.left(("incident", pk), CAUSE_WAIT_SECONDS) for pk in others])  # noqa: C419
    held = {}
    for run in runs.by_ids(db, list(failed)):
        ending = failed[run.id]
        key, cause = (run.id, ending and ending.number), cause_of_run(run, ending)
        left = waits.left(key, CAUSE_WAIT_SECONDS)
        if cause is not None:
            waits.note_cause(key)
            if (
                left
                and is_diagnosing
                and groups.could_join_later(recent_groups(engine, db, dag, since), cause, since)
            ):
                held[run.id] = min(left, LOOK_AGAIN_SECONDS)
            continue
        if ending and not ending.is_diagnosed:
            endings.diagnose_soon(db, ending.id)
            left = left or waits.left_in_backlog(key)
        if left:
            # The review is also woken when the cause is stored.
            held[run.id] = left
    return held


def settle_causes(engine: Engine, db: Connection, dag: DagRef) -> None:
    """Stores the causes that have been read since the DAG's incidents opened, and groups by them."""
    for pk in [one.id for one in incidents.to_review(db, dag) if one.cause is None]:
        incident = incidents.rows.one(db, pk)
        causes = (
            cause_of_run(run, endings.rows.get(db, one.ending_pk))
            for one in reversed(incident.runs)
            if (run := runs.rows.get(db, one.run_pk))
        )
        if (cause := groups.common_cause(causes)) is None:
            continue
        engine.instance(Waits, engine.environment(dag.airflow)).note_cause(("incident", pk))
        recent = [] if incident.closed_at else recent_groups(engine, db, dag, incident.began_at)
        group = groups.with_same_cause(recent, cause, incident.began_at)
        incidents.rows.update(db, pk, Redraw.ROUTINE_SOON, cause=group.cause if group else cause)
        if group and group.key != incident.group_key:
            merge(engine, db, incident.group_key, group.key)
        jobs.add(db, COMPARE_JOB, dag.airflow, incident.run_pk or 0)


def split_other_problems(engine: Engine, db: Connection, dag: DagRef, new: Sequence[Ending]) -> None:
    """A retry that fails in another way leaves its shared incident, where nobody would notice it."""
    failed = [one for one in new if one.state is State.FAILED and one.number > 1]
    shared = incidents.shared_groups(db, dag) if failed else ()
    for ending in failed:
        cause = cause_of_run(runs.rows.one(db, ending.run_pk), ending)
        holding = [
            one
            for one in incidents.to_review(db, dag)
            if one.group_key in shared
            and _holds(one, ending.run_pk)
            and groups.is_other_problem(one.cause, cause)
        ]
        group = groups.with_same_cause(recent_groups(engine, db, dag, ending.at), cause, ending.at)
        key = group.key if group else new_group_key()
        for incident in holding:
            split = _split(db, incident, ending.run_pk, key, cause or "")
            if not split.having(*FAILING):
                # Its first failure is this ending, which the review has yet to count.
                incidents.rows.update(db, split.id, count=0)


def _holds(incident: Incident, run_pk: int) -> bool:
    return not incident.closed_at and any(run.run_pk == run_pk for run in incident.having(*UNRESOLVED))


def _split(db: Connection, incident: Incident, run_pk: int, key: str, cause: str) -> Incident:
    """Returns the run's new incident, which has no message yet."""
    own, others = ([run for run in incident.runs if (run.run_pk == run_pk) == side] for side in (True, False))
    fresh = {
        "group_key": key,
        "cause": cause,
        "phase": Phase.OPEN,
        "finding": Finding(),
        "ownership": Ownership(),
        "mentions": (),
        "message_pk": None,
        "began_at": own[0].at,
        "opened_at": clock.now(),
    }
    message = message_of(db, incident)
    if others:
        rest = failures.with_only(incident, others)
        incidents.save(db, rest if rest.having(*UNRESOLVED) else rest.ended(Phase.CLOSED, clock.now()))
        fresh["id"] = 0
    split = incidents.save(db, failures.with_only(incident.model_copy(update=fresh), own))
    if message:
        _say_what_is_left(db, message.id)
    return split


def _say_what_is_left(db: Connection, message_pk: int) -> None:
    message = outbox.rows.one(db, message_pk)
    if (left := incidents.reported_by(db, message)) and message.kind == ALERT_MESSAGE:
        outbox.rows.update(db, message.id, subject_pk=left[0].id, run_pk=left[0].run_pk)
        if all(one.closed_at for one in left):
            outbox.add_note(db, message, f"over:{message.id}", views.all_over(left))
    incidents.redraw_message(db, message.id, Redraw.NOW)


def split_off(engine: Engine, actor: Actor, incident_pk: int, run_pk: int) -> None:
    """Gives the run an alert of its own, in each channel where the person has the right to."""
    with engine.db.read() as db:
        if (incident := incidents.rows.get(db, incident_pk)) is None:
            raise Refusal("That alert is too old for the bot to remember.")
    dag, key = engine.dag(incident.dag), new_group_key()
    access.require(engine, actor, TRIGGER_OR_RETRY, dag, SPLIT)
    with engine.adding_work() as db:
        incident = incidents.rows.one(db, incident_pk)
        message = message_of(db, incident)
        is_alone = len(incident.runs) == 1 and not (
            message and incidents.count_others(db, message, incident.id)[0]
        )
        if is_alone or not _holds(incident, run_pk):
            raise Refusal("That run is no longer one of several in this alert, so I changed nothing.")
        for one in incidents.open_in_group(db, incident.group_key):
            there = actor if one.channel == incident.channel else Actor(actor.person, one.channel)
            if not (_holds(one, run_pk) and access.may(engine, there, TRIGGER_OR_RETRY, dag)):
                continue
            # With no cause, it is not grouped again. Its people have been pinged about it already.
            split = _split(db, one, run_pk, key, "").model_copy(update={"mentions": one.mentions})
            if thread := message_of(db, one):
                note = views.split(actor.person.name, split, engine.env_label(one.airflow))
                outbox.add_note(db, thread, f"split:{key}:{one.id}", note)
                carry_out(engine, db, Decision(incidents.save(db, split), Transition.OPENED))
        actor.record(db, SPLIT, "done", dag.ref, runs.rows.one(db, run_pk).run_id)


def _place_alert(engine: Engine, job: Job) -> NotYet | None:
    """Posts an alert that waits for its upstream chain, unless the group of its root has one."""
    with engine.db.read() as db:
        alert = outbox.rows.get(db, job.pk)
        if alert is None or not alert.awaits_root:
            return None
        row = upstream_store.find(db, subject_of(db, incidents.rows.one(db, alert.subject_pk)))
    waits = engine.instance(Waits, engine.environment(job.airflow))
    is_overdue = not waits.left(alert.key, CHAIN_WAIT_SECONDS)
    is_read = bool(row and row.read_at and row.read_at >= alert.created_at)
    if not (is_read or is_overdue):
        return NotYet(LOOK_AGAIN_SECONDS)
    chain, seen = row.lineage.chain if row and is_read else None, None
    if chain and chain.leads_upstream:
        try:
            seen = chain.seen_by(may_name(engine, alert.user_id or NOBODY, alert.channel, job.airflow))
        except SlackUnavailable:
            if not is_overdue:
                return NotYet(LOOK_AGAIN_SECONDS)
    with engine.adding_work() as db:
        return _place(engine, db, alert.id, seen, is_overdue)


PLACE_ALERT = JobKind(PLACE_JOB, _place_alert)


def _place(
    engine: Engine, db: Connection, alert_pk: int, chain: Chain | None, is_overdue: bool
) -> NotYet | None:
    alert = outbox.rows.get(db, alert_pk)
    if alert is None or not alert.awaits_root:
        return None
    incident = incidents.rows.one(db, alert.subject_pk)
    if chain and chain.root_key and chain.root is not chain.steps[0] and _is_one_run(incident):
        if endings.awaits_alerts(db, chain.root.run_pk) and not is_overdue:
            # The root's own incident is about to open.
            return NotYet(LOOK_AGAIN_SECONDS)
        if key := _group_of_root(db, incident, chain):
            merge(engine, db, incident.group_key, key)
    incidents.withdraw(db, alert)
    incidents.set_message(db, incident.id, None)
    carry_out(engine, db, Decision(incidents.rows.one(db, incident.id), Transition.OPENED, alert.data.ping))
    return None


def _is_one_run(incident: Incident) -> bool:
    """The chain is that of one run, and says nothing of what the others waited for."""
    return len(incident.having(*FAILING)) <= 1


def _group_of_root(db: Connection, incident: Incident, chain: Chain) -> str | None:
    """If no channel watches the root, the group of another incident that it caused."""
    sharing = {row.subject for row in upstream_store.with_root(db, incident.airflow, chain.root_key)}
    dag_ids = {chain.root.dag_id, *(subject.dag_id for subject in sharing)}
    others = [
        one
        for one in incidents.open_of_dags(db, incident.airflow, dag_ids)
        if one.group_key != incident.group_key
    ]
    of_root = (one for one in others if lifecycle.is_about(one, chain.root))
    alike = (
        one
        for one in others
        if lifecycle.has_lineage(one) and one.dag_id != chain.root.dag_id and subject_of(db, one) in sharing
    )
    found = next(of_root, None) or next(alike, None)
    return found.group_key if found else None
