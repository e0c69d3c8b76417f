"""When a digest is due, and the one thing that it says of each DAG."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import takewhile
from statistics import median
from typing import Any, NamedTuple

from bot.features.alerts.model import Incident, Status
from bot.features.alerts.rules import conditions
from bot.features.digests.model import Concern, Entry, Topic, Unchecked
from bot.kernel.facts import Gap
from bot.kernel.model.dags import Dag
from bot.kernel.model.runs import Question, Result, Run, State, Task
from bot.kernel.model.tracking import RunTimes
from bot.kernel.settings.file import AlertOptions, Event
from bot.runs.rules import lateness

FIRST_SPAN, LONGEST_SPAN = timedelta(days=1), timedelta(days=7)
MIN_GAP = timedelta(hours=1)

RUNS_READ = 30
MAX_IN_TOPIC = 10
# The last few runs are slower if they take this much longer than the earlier ones.
FEW, MIN_EARLIER, SLOWER_FACTOR, MIN_SLOWDOWN = 3, 5, 1.5, 60
# A DAG keeps needing retries if `FEW` of this many runs did, the last among them.
RUNS_FOR_RETRIES = 5


Found = Iterator[tuple[Concern, dict[str, Any]]]


def is_superseded(options: AlertOptions, now: datetime) -> bool:
    """Whether a digest that an outage has delayed would come just before the next one."""
    coming = options.next_digest(now)
    return coming is None or coming - now < MIN_GAP


def covers_since(last_sent_at: datetime | None, now: datetime) -> datetime:
    return max(last_sent_at, now - LONGEST_SPAN) if last_sent_at else now - FIRST_SPAN


class DagFacts(NamedTuple):
    dag: Dag
    # Its latest runs, up to `RUNS_READ`. One that was cancelled from Slack has that state.
    runs: Sequence[Run] = ()
    # By run ID, for the successes that were looked into. `tasks` also has the failed tasks of running runs.
    results: Mapping[str, Result] = {}
    tasks: Mapping[str, Sequence[Task]] = {}
    # The IDs of runs that the bot once saw failed.
    once_failed: frozenset[str] = frozenset()
    incidents: Sequence[Incident] = ()
    question: Question | None = None
    approval_asked_at: datetime | None = None
    # It waits for something upstream that will not come until a person acts.
    is_held_up: bool = False
    unchecked: Sequence[Unchecked] = ()


def ended(runs: Iterable[Run], *states: State) -> list[Run]:
    """The last to end first."""
    found = [run for run in runs if run.state in states and run.ended_at]
    return sorted(found, key=_end, reverse=True)


def _end(run: Run) -> datetime:
    assert run.ended_at is not None
    return run.ended_at


def _date(run: Run) -> datetime:
    return run.due_at or _end(run)


def retried(tasks: Iterable[Task]) -> set[str]:
    return {task.task_id for task in tasks if task.try_number > 1}


def entry_of(facts: DagFacts, options: AlertOptions, since: datetime, now: datetime) -> Entry | None:
    """The most urgent concern. None when all is well."""
    dag = facts.dag

    def entry(concern: Concern, **fields: Any) -> Entry:
        owners = tuple(owner for owner in dag.owners if owner != "airflow")
        taken = (one.ownership for one in facts.incidents if one.ownership.owner_id and not one.closed_at)
        taken_by = next((one.owner_name for one in taken), "")
        return Entry(dag=dag.ref, concern=concern, owners=owners, taken_by=taken_by, **fields)

    concerns: tuple[Iterable[tuple[Concern, dict[str, Any]]], ...] = (
        _failing(facts, since),
        _late(facts, now),
        _delayed(facts, options, now),
        _waiting(facts),
        [(Concern.PAUSED, {})] if dag.is_paused else [],
        _recovered(facts, since),
        _worsening(facts, since),
    )
    return next((entry(concern, **fields) for found in concerns for concern, fields in found), None)


def doubt_about(facts: DagFacts) -> Unchecked | None:
    """Why a DAG that has no entry cannot be called healthy."""
    successes = ended(facts.runs, State.SUCCESS)
    if successes and facts.results.get(successes[0].ref.run_id) is Result.UNKNOWN:
        return Unchecked(what="the outcome of the last run")
    if len(facts.runs) >= RUNS_READ and not successes:
        # A backfill's queued runs can push a failure out of the runs that are read.
        return Unchecked(what="the older runs", gap=Gap.LIMIT)
    return next(iter(facts.unchecked), None)


def _did_its_work(facts: DagFacts, run: Run) -> bool:
    return facts.results.get(run.ref.run_id, Result.SUCCEEDED).proves_dag_works


def _has_later_success(facts: DagFacts, failure: Run) -> bool:
    """As for alerts: a manual run does not show that the schedule works, and a backfill shows nothing."""
    kinds = {"scheduled", "asset_triggered"}
    return any(
        _did_its_work(facts, run)
        and (run.run_type in kinds if failure.run_type in kinds else run.run_type != "backfill")
        and _end(run) > _end(failure)
        and _date(run) >= _date(failure)
        for run in ended(facts.runs, State.SUCCESS)
    )


def _failing(facts: DagFacts, since: datetime) -> Found:
    over = ended(facts.runs, State.SUCCESS, State.FAILED)
    failed = [run for run in over if run.state is State.FAILED and not _has_later_success(facts, run)]
    # A DAG that was paused after it failed is told as paused from the next digest on.
    if failed and not (facts.dag.is_paused and _end(failed[0]) < since):
        may_be_more = len(facts.runs) >= RUNS_READ and failed[-1] is over[-1]
        fields = {"since": _end(failed[-1]), "count": len(failed), "may_be_more": may_be_more}
        yield Concern.FAILED, fields | {"run_id": failed[0].ref.run_id}
    if over and facts.results.get(run_id := over[0].ref.run_id) is Result.SUCCEEDED_WITH_FAILURES:
        task_id = next((task.task_id for task in facts.tasks.get(run_id, ()) if task.state == "failed"), "")
        if not facts.dag.is_paused:
            yield Concern.TASK_FAILED, {"since": _end(over[0]), "task_id": task_id}
    for run in reversed(facts.runs):
        tasks = facts.tasks.get(run.ref.run_id, ()) if run.state is State.RUNNING else ()
        if task := next((task for task in tasks if task.state == "failed"), None):
            fields = {"since": task.ended_at, "task_id": task.task_id}
            yield Concern.TASK_FAILING, fields | {"run_id": run.ref.run_id}
    if facts.dag.has_import_errors:
        yield Concern.BROKEN_FILE, {}


def _start_times(runs: Sequence[Run]) -> RunTimes:
    dues = [
        (run.due_at, run.state is State.QUEUED) for run in runs if run.run_type == "scheduled" and run.due_at
    ]
    started = max((due for due, is_queued in dues if not is_queued), default=None)
    return RunTimes(started, min((due for due, is_queued in dues if is_queued), default=None))


def _late(facts: DagFacts, now: datetime) -> Found:
    missed = conditions.missed_deadlines(facts.incidents).get(facts.dag.dag_id)
    if (late := lateness(facts.dag, _start_times(facts.runs), missed, now)) is None:
        return
    if late.max_gap:
        yield Concern.STALE, {"since": late.since, "seconds": late.max_gap.total_seconds()}
    else:
        yield Concern.MISSED_DEADLINE if late.is_deadline else Concern.NOT_STARTED, {"since": late.since}


def _delayed(facts: DagFacts, options: AlertOptions, now: datetime) -> Found:
    for warning in (one for one in facts.incidents if one.event is Event.AT_RISK):
        yield Concern.AT_RISK, {"since": warning.finding.deadline}
    # Then the pause or the question is the reason, and the one to act on.
    if facts.dag.is_paused or facts.question:
        return
    if facts.is_held_up:
        yield Concern.HELD_UP, {}
    took = [run.seconds for run in ended(facts.runs, State.SUCCESS) if run.seconds is not None]
    usual = median(took) if took else None
    for run in reversed(facts.runs):
        if run.state is State.RUNNING and run.started_at:
            age = now - max(run.started_at, run.logical_date or run.started_at)
            if age > (conditions.slow_after(options, usual) or timedelta.max):
                fields = {"seconds": age.total_seconds(), "usual_seconds": usual}
                yield Concern.RUNNING_LONG, fields | {"run_id": run.ref.run_id}
    queued = [run.due_at for run in facts.runs if run.state is State.QUEUED and run.run_type != "backfill"]
    if conditions.is_past_start_limit(options, since := min(filter(None, queued), default=None), now):
        yield Concern.QUEUED, {"since": since}


def _waiting(facts: DagFacts) -> Found:
    if question := facts.question:
        yield Concern.QUESTION, {"since": question.asked_at, "task_id": question.task.task_id}
    if facts.approval_asked_at:
        yield Concern.APPROVAL, {"since": facts.approval_asked_at}


def _recovered(facts: DagFacts, since: datetime) -> Found:
    over = ended(facts.runs, State.SUCCESS, State.FAILED)
    lately = list(takewhile(lambda run: _end(run) >= since, over))
    # Also those with which the last digest found it failing.
    before = takewhile(lambda run: run.state is State.FAILED, over[len(lately) :])
    in_alerts = {run.run_id for one in facts.incidents for run in one.having(Status.FAILED)}
    news = {run.ref.run_id for run in (*lately, *before)} | in_alerts
    failed = [run for run in over if run.state is State.FAILED]
    if any(run.ref.run_id in news for run in failed):
        yield Concern.RUNNING_AGAIN, {"count": len(failed), "run_id": failed[0].ref.run_id}
    for run in lately:
        if run.ref.run_id in facts.once_failed and facts.results.get(run.ref.run_id) is Result.SUCCEEDED:
            yield Concern.RECOVERED, {"since": _end(run)}


def _worsening(facts: DagFacts, since: datetime) -> Found:
    successes = ended(facts.runs, State.SUCCESS)
    if not successes or _end(successes[0]) < since:
        return
    took = [run.seconds for run in successes if run.seconds is not None]
    if len(took) >= FEW + MIN_EARLIER:
        lately, usual = median(took[:FEW]), median(took[FEW:])
        if lately >= max(usual * SLOWER_FACTOR, usual + MIN_SLOWDOWN):
            yield Concern.SLOWER, {"seconds": lately, "usual_seconds": usual, "count": FEW}
    again = [retried(facts.tasks.get(run.ref.run_id, ())) for run in successes[:RUNS_FOR_RETRIES]]
    if again[0] and (count := sum(map(bool, again))) >= FEW:
        ((task_id, _),) = Counter(task_id for tasks in again for task_id in sorted(tasks)).most_common(1)
        yield Concern.RETRIES, {"count": count, "out_of": len(again), "task_id": task_id}


def most_urgent(entries: Iterable[Entry], now: datetime) -> tuple[list[Entry], dict[Topic, int]]:
    """Those that there is room for, the oldest first, and how many of each topic are left out."""
    in_order = sorted(entries, key=lambda entry: (entry.since or now, entry.dag))
    by_topic = {topic: [entry for entry in in_order if entry.topic is topic] for topic in Topic}
    left_out = {topic: len(all_) - MAX_IN_TOPIC for topic, all_ in by_topic.items() if all_[MAX_IN_TOPIC:]}
    return [entry for all_ in by_topic.values() for entry in all_[:MAX_IN_TOPIC]], left_out
