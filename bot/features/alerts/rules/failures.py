"""The life of a DAG's failure incidents in one channel. An incident is a set of failed runs with one cause.

`review` looks at the runs' present states, not at the order in which the bot read them. So catching up
after a day gives the same result as reading each change.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from bot.features.alerts.model import (
    FAILING,
    UNRESOLVED,
    Incident,
    IncidentRun,
    Origin,
    Phase,
    Status,
    new_group_key,
)
from bot.features.alerts.rules import groups, lifecycle
from bot.features.alerts.rules.audience import Audience
from bot.features.alerts.rules.groups import Group
from bot.features.alerts.rules.lifecycle import Decision, Transition
from bot.features.causes.rules.task_failures import cause_of_run
from bot.kernel.facts import Complete, Fact, known
from bot.kernel.model.dags import DagRef
from bot.kernel.model.runs import Result, State
from bot.kernel.model.tracking import Ending, TrackedRun
from bot.kernel.settings.file import Event
from bot.runs.rules import has_day

# A flaky DAG whose runs nobody retries would otherwise gather open incidents without end.
MAX_OPEN = 50

_STATUSES = {
    Result.SUCCEEDED: Status.SUCCEEDED,
    Result.SUCCEEDED_WITH_FAILURES: Status.PARTLY_SUCCEEDED,
    Result.NOTHING_RAN: Status.NOTHING_RAN,
    Result.MARKED_SUCCESS: Status.MARKED_SUCCESS,
    Result.UNKNOWN: Status.UNVERIFIED,
    Result.REJECTED: Status.REJECTED,
    Result.CANCELLED: Status.CANCELLED,
    Result.NOT_STARTED: Status.CANCELLED,
    Result.DELETED: Status.DELETED,
}
# A subscription to failed tasks also gets failed runs, as the bot may not have seen the task fail.
_EVENTS = {
    Status.FAILED: (Event.FAILURE, Event.TASK_FAILURE),
    Status.TASK_FAILED: (Event.TASK_FAILURE,),
    Status.PARTLY_SUCCEEDED: (Event.TASK_FAILURE,),
}


class Failure(NamedTuple):
    """A failure that no review has seen yet."""

    run: IncidentRun
    events: tuple[Event, ...]
    # The channels in which the run's card reports it.
    cards_in: Collection[str] = ()
    # None if it is not known. After `assign`, the cause of its group.
    cause: str | None = None
    group_key: str = ""


class DagRuns(NamedTuple):
    dag: DagRef
    # By row ID: the incidents' unresolved runs, those of `failures`, and the DAG's latest successes.
    current: Mapping[int, IncidentRun]
    # By row ID: the DAG's runs that are failed, whether or not an open incident has them.
    failed: Fact[Mapping[int, IncidentRun]]
    failures: Sequence[Failure] = ()


def assign(
    failures: Sequence[Failure],
    incidents: Sequence[Incident],
    recent: Sequence[Group],
    shared: Collection[str],
) -> list[Failure]:
    """Gives each failure its group, which is the same in every channel.

    `incidents` are the DAG's own, oldest first. `shared` are the keys of its groups with other DAGs.
    """
    still_open = [one for one in reversed(incidents) if not one.closed_at]

    def group_of(one: Incident) -> Group:
        return Group(one.group_key, one.cause, one.began_at, one.began_at, one.group_key in shared)

    holding = {run.run_pk: group_of(one) for one in still_open for run in one.having(*UNRESOLVED)}
    begun: list[Group] = []
    assigned = []
    for failure in failures:
        run, cause = failure.run, failure.cause
        own = [*(group_of(one) for one in still_open if _takes_more(one, [failure])), *begun]
        group = (
            holding.get(run.run_pk)
            or groups.with_same_cause(recent, cause, run.at)
            or next((one for one in own if groups.takes_own_dag(one, cause)), None)
        )
        if group is None:
            begun.append(group := Group(new_group_key(), cause, run.at, run.at))
        holding[run.run_pk] = group
        assigned.append(failure._replace(cause=group.cause, group_key=group.key))
    return assigned


def review(
    channel: str, incidents: Sequence[Incident], runs: DagRuns, audience: Audience, now: datetime
) -> list[Decision]:
    """`incidents` are as `to_review` gives them, oldest first. Only what changes gets a decision."""
    wanted = [
        one
        for one in runs.failures
        if _audience_of([one], audience).wanting(*one.events, at=one.run.at).listeners
        and _is_still_failed(one.run, runs.current)
    ]
    current = runs.current if audience.wanting(Event.TASK_FAILURE).listeners else _without_tasks(runs.current)
    unresolved = {run.run_pk for one in incidents if not one.closed_at for run in one.having(*UNRESOLVED)}
    new = [one for one in wanted if one.run.run_pk not in unresolved]
    incidents = list(incidents)
    # By an incident's place in that list, as a new one has no ID yet.
    joining: dict[int, list[Failure]] = {}
    for key in dict.fromkeys(one.group_key for one in new):
        some = [one for one in new if one.group_key == key]
        last = max((index for index, one in enumerate(incidents) if one.group_key == key), default=None)
        if last is None or not _takes_more(incidents[last], some):
            began_at, last = min(one.run.at for one in some), len(incidents)
            opened = lifecycle.new(channel, Event.FAILURE, runs.dag, runs.dag.dag_id, began_at, now)
            incidents.append(opened.model_copy(update={"group_key": key, "cause": some[0].cause}))
        joining[last] = some

    decisions: list[Decision] = []
    works = False
    # Newest first, as that one says whether the DAG works.
    relevant = [pair for pair in enumerate(incidents) if not pair[1].closed_at or pair[1] is incidents[-1]]
    for age, (index, before) in enumerate(reversed(relevant)):
        if before.closed_at:
            works = before.phase is Phase.RECOVERED
            continue
        if age >= MAX_OPEN:
            decisions.append(Decision(before.ended(Phase.EXPIRED, now)))
            continue
        failures = [one for one in wanted if _fails_again(before, one.run)] + joining.get(index, [])
        incident = _with_runs(before, failures, current)
        was_running = before.phase is Phase.RUNNING_AGAIN and index not in joining
        if before.phase is Phase.SUPERSEDED or (was_running and new):
            phase = Phase.SUPERSEDED
        else:
            works = was_running or _runs_again(incident, current.values())
            phase = Phase.RUNNING_AGAIN if works else Phase.OPEN
        decision = _decide(
            before, incident.model_copy(update={"phase": phase}), failures, works, audience, now
        )
        if decision.incident != before:
            decisions.append(decision)
    changed = {one.incident.id for one in decisions}
    ended = [_with_other_runs(one, runs) for one in reversed(decisions)]
    kept_current = (Decision(one) for one in incidents if one.id not in changed and names_other_runs(one))
    return ended + [after for old in kept_current if (after := _with_other_runs(old, runs)) != old]


def _audience_of(failures: Sequence[Failure], audience: Audience) -> Audience:
    return audience.of_run(any(one.run.origin is Origin.SCHEDULE for one in failures))


def _is_still_failed(failure: IncidentRun, current: Mapping[int, IncidentRun]) -> bool:
    """A failure that was fixed before the bot could report it gets no alert."""
    return current[failure.run_pk].status in (failure.status, *UNRESOLVED)


def _without_tasks(current: Mapping[int, IncidentRun]) -> dict[int, IncidentRun]:
    return {
        pk: run.model_copy(update={"status": Status.RUNNING}) if run.status is Status.TASK_FAILED else run
        for pk, run in current.items()
    }


def _takes_more(incident: Incident, new: Sequence[Failure]) -> bool:
    """After a success the next failure is a new incident, unless it is part of the same backlog."""
    if incident.closed_at or incident.phase is Phase.SUPERSEDED:
        return False
    # The schedule's runs go on beside a backfill, and their successes do not split its failures.
    if all(run.origin is Origin.BACKFILL for run in (*incident.runs, *(one.run for one in new))):
        return True
    is_backlog = all(one.run.at < incident.opened_at for one in new)
    return incident.phase is Phase.OPEN or is_backlog


def _fails_again(incident: Incident, failure: IncidentRun) -> bool:
    return failure.status in FAILING and any(
        run.run_pk == failure.run_pk and (run.status, run.endings) != (failure.status, failure.endings)
        for run in incident.having(*UNRESOLVED)
    )


def _with_runs(
    incident: Incident, failures: Sequence[Failure], current: Mapping[int, IncidentRun]
) -> Incident:
    """Adds the failures, and brings each unresolved run up to date."""
    runs = {run.run_pk: run for run in incident.runs}
    count = incident.count
    for failure in failures:
        known = runs.get(failure.run.run_pk)
        # A run that fails because its task did has failed once.
        count += not (known and known.status is Status.TASK_FAILED)
        runs[failure.run.run_pk] = failure.run
    for pk, run in runs.items():
        if run.status in UNRESOLVED and (latest := current.get(pk)):
            # While it is retried, and afterwards, the alert still shows how it failed.
            has_failed = latest.status in (*FAILING, Status.PARTLY_SUCCEEDED)
            runs[pk] = latest if has_failed else latest.model_copy(update={"ending_pk": run.ending_pk})
    shown = max(
        runs.values(), key=lambda run: (run.status in FAILING, run.status in UNRESOLVED, run.at, run.run_pk)
    )
    times = [one.run.at for one in failures]
    return incident.model_copy(
        update={
            "runs": tuple(sorted(runs.values(), key=lambda run: (run.date, run.run_pk))),
            "count": count,
            "began_at": min([incident.began_at, *times]),
            "failed_at": max([incident.failed_at or incident.began_at, *times]),
            "run_pk": shown.run_pk,
            "ending_pk": shown.ending_pk,
        }
    )


def with_only(incident: Incident, runs: Sequence[IncidentRun]) -> Incident:
    """One of the two sides of a split."""
    failed_at = [run.at for run in runs if run.status in FAILING] or [incident.began_at]
    changes = {"runs": tuple(runs), "count": len(runs), "failed_at": max(failed_at)}
    return _with_runs(incident.model_copy(update=changes), (), {})


def _runs_again(incident: Incident, current: Iterable[IncidentRun]) -> bool:
    """Whether a run has succeeded that is newer than each failure, both by its date and by when it ended.

    A manual run does not show that the schedule works, and a backfill's runs show nothing about each other.
    """
    is_scheduled = any(run.origin is Origin.SCHEDULE for run in incident.runs)
    proofs = (Origin.SCHEDULE,) if is_scheduled else (Origin.SCHEDULE, Origin.MANUAL)
    return any(
        run.status is Status.SUCCEEDED
        and run.origin in proofs
        and run.at > (incident.failed_at or incident.began_at)
        and run.date >= incident.runs[-1].date
        for run in current
    )


def _decide(
    before: Incident,
    incident: Incident,
    failures: Sequence[Failure],
    works: bool,
    audience: Audience,
    now: datetime,
) -> Decision:
    outcome, ended_at = None, max(run.at for run in incident.runs)
    if not incident.having(*UNRESOLVED):
        is_fixed = incident.phase is not Phase.SUPERSEDED and incident.runs[-1].status is Status.SUCCEEDED
        outcome = Phase.RECOVERED if works or is_fixed else Phase.CLOSED
    if failures:
        return _notify_failures(
            incident.ended(outcome, ended_at) if outcome else incident, failures, audience
        )
    if decision := lifecycle.follow(incident, audience, ended_at if outcome else now, outcome):
        return decision
    has_changed = incident.phase is Phase.RUNNING_AGAIN and before.phase is Phase.OPEN
    return Decision(incident, Transition.RUNNING_AGAIN if has_changed else Transition.NONE)


def _notify_failures(incident: Incident, failures: Sequence[Failure], audience: Audience) -> Decision:
    audience = _audience_of(failures, audience).wanting(*{event for one in failures for event in one.events})
    if all(incident.channel in one.cards_in for one in failures):
        decision = lifecycle.notify(incident, Transition.FAILED_ON_CARD, audience)
        return decision._replace(on_card=failures[-1].run)
    return lifecycle.notify(
        incident, Transition.FAILED_AGAIN if incident.message_pk else Transition.OPENED, audience
    )


def names_other_runs(incident: Incident) -> bool:
    """Such an incident is reviewed even after its end, so that its alert stays true."""
    return bool(incident.finding.other_runs or incident.finding.other_runs_gap)


def _with_other_runs(decision: Decision, runs: DagRuns) -> Decision:
    """An incident that ends names the DAG's other failed runs. Once complete, that list only shrinks."""
    incident = decision.incident
    if incident.phase not in (Phase.RECOVERED, Phase.CLOSED):
        return decision
    failed, finding = known(runs.failed), incident.finding
    if finding.other_runs and finding.other_runs_gap is None:
        now = (runs.current.get(run.run_pk) or failed.get(run.run_pk, run) for run in finding.other_runs)
        others, gap = [run for run in now if run.status in UNRESOLVED], None
    else:
        others = [run for pk, run in failed.items() if all(pk != own.run_pk for own in incident.runs)]
        gap = None if isinstance(runs.failed, Complete) else runs.failed.gap
    finding = finding.model_copy(update={"other_runs": tuple(others), "other_runs_gap": gap})
    changes = {"finding": finding, "others_failed": len(others)}
    return decision._replace(incident=incident.model_copy(update=changes))


def _origin(run: TrackedRun) -> Origin:
    if run.run_type == "backfill":
        return Origin.BACKFILL
    return Origin.SCHEDULE if run.is_scheduled else Origin.MANUAL


def _as(run: TrackedRun, status: Status, ending: Ending | None) -> IncidentRun:
    origin = _origin(run)
    date = run.due_at if origin is Origin.SCHEDULE else run.logical_date or run.due_at
    return IncidentRun(
        run_pk=run.id,
        run_id=run.run_id,
        origin=origin,
        date=date or run.created_at,
        data_date=run.logical_date if has_day(run) else None,
        status=status,
        at=ending.at if ending else run.changed_at,
        endings=ending.number if ending else run.endings,
        ending_pk=ending.id if ending else None,
    )


def status_of(result: Result) -> Status:
    return Status.FAILED if result.is_failure else _STATUSES[result]


def at_ending(run: TrackedRun, ending: Ending) -> IncidentRun:
    return _as(run, status_of(ending.result), ending)


def _now(run: TrackedRun, last_ending: Ending | None) -> IncidentRun:
    if run.state is State.DELETED:
        return _as(run, Status.DELETED, None)
    if last_ending and run.state is last_ending.state:
        return at_ending(run, last_ending)
    if failed := run.failing.failed.first:
        at = max(task.ended_at or run.changed_at for task in failed)
        return _as(run, Status.TASK_FAILED, None).model_copy(update={"at": at})
    return _as(run, Status.RUNNING, None)


def gather(
    dag: DagRef,
    stored: Mapping[int, TrackedRun],
    last_endings: Mapping[int, Ending],
    unreviewed: Sequence[Ending],
    cards_in: Mapping[int, Collection[str]],
    failed: Fact[Sequence[TrackedRun]],
) -> DagRuns:
    """The mappings are by a run's row ID. `unreviewed` are the endings that no review has seen."""
    current = {pk: _now(run, last_endings.get(pk)) for pk, run in stored.items()}
    seen = [at_ending(stored[ending.run_pk], ending) for ending in unreviewed]
    seen += [run for run in current.values() if run.status is Status.TASK_FAILED]
    by_id = {ending.id: ending for ending in unreviewed}
    failures = [
        Failure(
            run,
            _EVENTS[run.status],
            cards_in.get(run.run_pk, ()),
            cause_of_run(stored[run.run_pk], by_id.get(run.ending_pk or 0)),
        )
        for run in seen
        if run.status in _EVENTS
    ]
    failed_runs = failed.map(lambda found: {run.id: _as(run, Status.FAILED, None) for run in found})
    return DagRuns(dag, current, failed_runs, failures)
