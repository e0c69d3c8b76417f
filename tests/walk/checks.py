"""What each claim means. A function gets the oracle's world, the passage, and the pattern's groups."""

import re
from datetime import UTC, timedelta
from functools import wraps

from tests.walk.oracle import FAILED, WAITING

CHECKS = {}
# A message with one of these claims is over, and is no longer kept up to date.
FINAL = (
    *("alert_recovered", "group_recovered", "alert_closed", "alert_resolved"),
    *("question_answered", "question_closed", "range_succeeded", "range_ended"),
)
# No step brings these about on purpose, so a long walk need not meet them.
RARE = {
    *("run_starting", "run_not_started", "run_cancelling", "run_ended", "run_partly_succeeded"),
    *(
        "upstream_succeeded",
        "upstream_is_paused",
        "upstream_is_idle",
        "alert_summary",
        "group_failing",
        "group_recovered",
        "answer_is_incomplete",
    ),
}
ONLY_ON_A_SERVER = {"upstream_failed", "upstream_is_active", "upstream_has_no_run", "holds_up"}
NEED_QUESTIONS = {"answer_question", "run_rejected", "question_open", "question_answered", "question_closed"}
DAY = timedelta(hours=24)
# The bot and the oracle read the time at different moments.
MARGIN = timedelta(minutes=30)


def check(function):
    CHECKS[function.__name__] = function
    return function


def of_run(function):
    """A claim about an ending stays true when a task is marked afterwards, or the run is deleted."""

    @wraps(function)
    def holds(world, passage, **values):
        current = [world.runs[passage.key]] if passage.key in world.runs else []
        return any(function(run, **values) for run in world.endings.get(passage.key, current))

    return check(holds)


def _day_of(run):
    """A run that an asset started has no date on Airflow 3."""
    return run.logical_date and f"{run.logical_date.astimezone(UTC):%a %-d %b}"


def _succeeded(run):
    return run.state == "success"


def _has_failed(run):
    """Airflow shows a success when only a teardown is left after the failure."""
    return not run.is_active and bool(
        run.state == "failed" or run.having(*FAILED) or run.marked_as == "failed"
    )


def _failed_runs(world, *dag_ids):
    return [run for run in world.runs_of(*dag_ids) if any(map(_has_failed, world.endings.get(run.key, ())))]


def _failed_by_itself(run):
    """A marked run may have been cancelled, which is no failure."""
    return run.state == "failed" and run.marked_as is None


@of_run
def run_queued(run):
    return run.state == "queued"


@of_run
def run_running(run):
    return run.state == "running"


@of_run
def run_cancelling(run):
    return run.is_active


@of_run
def run_succeeded(run):
    was_cut_short = run.marked_as and run.having("skipped")
    return run.state == "success" and not (run.having(*FAILED) or run.is_rejected or was_cut_short)


@of_run
def run_partly_succeeded(run):
    return run.state == "success" and run.having(*FAILED)


@of_run
def run_failed(run):
    return _has_failed(run)


@of_run
def run_marked_failed(run):
    return run.marked_as == "failed"


@of_run
def run_cancelled(run):
    return run.marked_as == "failed"


@of_run
def run_marked_success(run):
    never_ran = [task for task in run.having("success") if not task.try_number]
    return run.state == "success" and (run.marked_as == "success" or never_ran)


@of_run
def run_rejected(run):
    return not run.is_active and run.is_rejected


@of_run
def run_did_nothing(run):
    return run.state == "success" and all(task.operator == "EmptyOperator" for task in run.having("success"))


@of_run
def run_ended(run):
    return not run.is_active


@check
def run_deleted(world, passage):
    """Its row in a list has no link, and so no ID."""
    return any(passage.key in (key, (key[0], None)) for key in world.deleted)


@check
def run_not_started(world, passage):
    return passage.key not in world.runs


@check
def run_starting(world, passage):
    """A run that has settled is past this."""
    return False


@check
def run_is_for(world, passage, day):
    """Nothing says when a deleted run was for, unless it had ended."""
    run = world.runs.get(passage.key)
    return run is None or _day_of(run) == day


@check
def run_waits_for_unpause(world, passage):
    return world.dags[passage.dag_id].is_paused


@of_run
def tasks_done(run, done, total):
    return (int(done), int(total)) == (len(run.having("success")), len(run.tasks))


@check
def task_failed(world, passage, label, attempt):
    """An alert goes on quoting the failure while its run is retried."""
    run = world.runs.get(passage.key)
    seen = world.endings.get(passage.key) or [run] * bool(run)
    if passage.place == "alert" and run is None:
        return True
    tasks = [task for run in seen for task in run.tasks if task.label == label]
    if passage.place == "alert":
        # The scheduler may make a deleted run anew under the same ID, and its tries then start again.
        was_seen = (passage.key, label, int(attempt)) in world.failed_tries
        return was_seen or any(task.try_number >= int(attempt) for task in tasks)
    return any((task.state, task.try_number) == ("failed", int(attempt)) for task in tasks)


@check
def task_once_failed(world, passage):
    return passage.key in world.runs or passage.key in world.deleted


@of_run
def task_waits_for_pool(run, label):
    return label in [task.label for task in run.having("scheduled")]


def _upstream_runs(world, dag_id, day):
    return [run for run in world.runs_of(dag_id) if day in (None, _day_of(run))]


@check
def upstream_failed(world, passage, dag_id, day):
    return set(_upstream_runs(world, dag_id, day)) & set(_failed_runs(world, dag_id))


@check
def upstream_is_active(world, passage, dag_id, day):
    return any(run.is_active for run in _upstream_runs(world, dag_id, day))


@check
def upstream_succeeded(world, passage, dag_id, day):
    return any(map(_succeeded, _upstream_runs(world, dag_id, day)))


@check
def upstream_is_paused(world, passage, dag_id, day):
    return world.dags[dag_id].is_paused


@check
def upstream_is_idle(world, passage, dag_id, day):
    return not any(run.is_active for run in world.runs_of(dag_id))


@check
def upstream_has_no_run(world, passage, dag_id):
    """The walk's sensors wait for the run that has their own logical date."""
    waiting = [run for run in world.runs_of(passage.dag_id) if passage.run_id in (None, run.run_id)]
    return {run.logical_date for run in waiting} - {run.logical_date for run in world.runs_of(dag_id)}


@check
def holds_up(world, passage, dag_id):
    return world.dags[dag_id].follows_assets or any(run.state != "success" for run in world.runs_of(dag_id))


@check
def newer_run_succeeded(world, passage):
    return any(map(_succeeded, world.runs_of(passage.dag_id)))


@check
def alert_open(world, passage):
    return _failed_runs(world, passage.dag_id)


@check
def alert_retrying(world, passage):
    return any(run.is_active for run in world.runs_of(passage.dag_id))


@check
def dag_recovered(world, passage):
    """No run that the channel was alerted to is still failed, or else the message says so."""
    runs = world.runs_of(passage.dag_id)
    left = [run for run in runs if _failed_by_itself(run) and run.key in passage.reader.alerted_runs]
    return any(run.state == "success" for run in runs) and (not left or passage.says("others_still_failed"))


@check
def alert_recovered(world, passage):
    run = world.runs.get(passage.key)
    return run and run.state == "success" and not run.is_rejected and dag_recovered(world, passage)


@check
def alert_closed(world, passage):
    run = world.runs.get(passage.key)
    return not (run and _failed_by_itself(run))


@check
def alert_resolved(world, passage):
    return passage.reader.has_resolved


def _named_dags(passage):
    return [dag_id for dag_id in re.findall(r"\w+", passage.text) if dag_id in passage.reader.dag_ids]


@check
def group_failing(world, passage):
    """A row of a list names none of its DAGs."""
    return _failed_runs(world, *(_named_dags(passage) or passage.reader.dag_ids))


@check
def group_recovered(world, passage):
    return all(
        any(run.state == "success" for run in world.runs_of(dag_id)) for dag_id in _named_dags(passage)
    )


@check
def alert_summary(world, passage):
    return any(dag_id in passage.reader.dag_ids for dag_id, _ in world.once_failed)


@check
def others_still_failed(world, passage):
    return _failed_runs(world, passage.dag_id)


@check
def count_still_failed(world, passage, number):
    is_shared = passage.says("group_failing", "alert_summary", "alert_resolved")
    return int(number) <= len(
        _failed_runs(world, *(passage.reader.dag_ids if is_shared else [passage.dag_id]))
    )


@check
def named_still_failed(world, passage, names):
    failed = _failed_runs(world, passage.dag_id)
    days = set(re.findall(r"\b\w{3} \d+ \w{3}\b", names))
    return len(names.split(", ")) <= len(failed) and days <= set(map(_day_of, failed))


@of_run
def question_open(run):
    waiting = {task.task_id for task in run.having(*WAITING)}
    return any(one.answer is None and one.task_id in waiting for one in run.questions)


@of_run
def question_answered(run, answer):
    return answer in [one.answer for one in run.questions]


@check
def question_closed(world, passage):
    """Its task may have been cleared, and be asking anew."""
    run = world.runs.get(passage.key)
    return not (run and any(one.answer for one in run.questions))


def _runs_of_range(world, passage):
    dated = [run for run in world.runs_of(passage.dag_id) if run.logical_date]
    return [
        run for run in dated if not passage.days or run.logical_date.astimezone(UTC).date() in passage.days
    ]


def _days_that(world, passage, holds):
    """A day that ended in the range still counts when its run is cleared or deleted later."""
    return passage.reader.count_days(passage, holds.__name__, filter(holds, _runs_of_range(world, passage)))


@check
def range_under_way(world, passage):
    is_paused = world.dags[passage.dag_id].is_paused
    return is_paused or any(run.is_active for run in world.runs_of(passage.dag_id))


@check
def range_succeeded(world, passage):
    return _days_that(world, passage, _succeeded) > 0 and not passage.says("days_failed", "days_running")


@check
def range_ended(world, passage):
    return not passage.says("days_running")


@check
def days_succeeded(world, passage, number):
    return int(number) <= _days_that(world, passage, _succeeded)


@check
def days_failed(world, passage, number):
    return int(number) <= _days_that(world, passage, _has_failed)


@check
def days_running(world, passage, number):
    return int(number) <= sum(run.is_active for run in _runs_of_range(world, passage))


@check
def calendar_succeeded(world, passage, number):
    return int(number) <= len({_day_of(run) for run in world.runs_of(passage.dag_id) if _succeeded(run)})


@check
def calendar_failed(world, passage, number):
    return int(number) <= len(set(map(_day_of, _failed_runs(world, passage.dag_id))))


@check
def calendar_missing(world, passage, day):
    """A run that someone started for now is not the day's run, and nor is one of an earlier schedule."""
    runs = [run for run in world.runs_of(passage.dag_id) if _day_of(run) == day]
    times = [run.logical_date.astimezone(UTC) for run in runs]
    crons = {f"{time.minute} {time.hour} * * *" for time in times if not (time.second or time.microsecond)}
    return world.dags[passage.dag_id].cron not in crons


@check
def calendar_day_failed(world, passage, day):
    return day in map(_day_of, _failed_runs(world, passage.dag_id))


@check
def latest_run_failed(world, passage):
    return _failed_runs(world, passage.dag_id)


@check
def dag_up_to_date(world, passage):
    runs = world.runs_of(passage.dag_id)
    scheduled = [run for run in runs if run.run_id.startswith("scheduled__")]
    return runs and not any(run.is_active for run in runs) and not any(map(_failed_by_itself, scheduled))


@check
def dag_paused(world, passage):
    return world.dags[passage.dag_id].is_paused


@check
def dag_active(world, passage):
    return not world.dags[passage.dag_id].is_paused


@check
def dag_runs_at(world, passage, hour, minute):
    return world.dags[passage.dag_id].cron == f"{int(minute)} {int(hour)} * * *"


@check
def dag_has_no_schedule(world, passage):
    return world.dags[passage.dag_id].cron is None


@check
def dag_has_not_run(world, passage):
    return not world.runs_of(passage.dag_id)


@check
def dag_success_rate(world, passage, good, ended, retry):
    """If it counts every success, and one of them had failed before, it must say that a retry was needed."""
    over = [run for run in world.runs_of(passage.dag_id) if not run.is_active]
    successes = [run for run in over if _succeeded(run) and not run.is_rejected]
    hides_retry = int(good) == int(ended) == len(successes) and not retry
    was_retried = any(run.key in passage.reader.alerted_runs for run in successes)
    return int(good) <= len(successes) and int(ended) <= len(over) and not (hides_retry and was_retried)


def _is_listed_right(passage, total, must, may):
    """`must` and `may` are the subjects that a whole list must have, and those that it may have."""
    ranges = {row.dag_id for row in passage.rows if row.place == "range_row"}
    shown = [row.key for row in passage.rows if row.place != "range_row"]
    # A range's row stands for its runs.
    must = {key for key in must if key[0] not in ranges}
    total = int(total or 0)
    if len(passage.rows) < total:
        return set(shown) <= may and (bool(ranges) or len(must) <= total)
    # The row of a deleted run has no link, and so no ID.
    named = [key for key in shown if key[1] or not passage.says("list_mine")]
    return must <= set(shown) <= may and len(set(named)) == len(named) and len(passage.rows) == total


@check
def list_running(world, passage, total):
    active = {run.key for run in world.runs_of(*passage.reader.dag_ids) if run.is_active}
    return _is_listed_right(passage, total, active, active)


@check
def list_failed(world, passage, total):
    failed = _failed_runs(world, *passage.reader.dag_ids)
    ages = {run: world.now - (run.ended_at or world.now) for run in failed}
    must = {run.key for run, age in ages.items() if _failed_by_itself(run) and age < DAY - MARGIN}
    return _is_listed_right(
        passage, total, must, {run.key for run, age in ages.items() if age < DAY + MARGIN}
    )


@check
def list_mine(world, passage, total):
    reader = passage.reader
    runs = world.runs_of(*reader.dag_ids)
    must = {run.key for run in runs if run.run_id.startswith(f"manual__{reader.person.name}_")}
    if int(total or 0) > len(passage.rows):
        # A range's one row stands for all of its runs, and may be among the rows that are not shown.
        must = {key for key in must if "__for_" not in key[1]}
    # Each row's own claims are checked too, and a person may have retried anyone's run.
    return _is_listed_right(passage, total, must, {row.key for row in passage.rows})


@check
def list_paused(world, passage, total):
    paused = {(dag_id, None) for dag_id in passage.reader.dag_ids if world.dags[dag_id].is_paused}
    return _is_listed_right(passage, total, paused, paused)


@check
def list_late(world, passage, total):
    """The scheduler is never stopped, so only a DAG with a run that waits can be late."""
    waiting = {(run.dag_id, None) for run in world.runs_of(*passage.reader.dag_ids) if run.is_active}
    return _is_listed_right(passage, total, set(), waiting)


@check
def list_other(world, passage):
    return all(row.dag_id in passage.reader.dag_ids for row in passage.rows)


@check
def answer_is_incomplete(world, passage):
    """The bot may always say that it does not know."""
    return True


@check
def form_has_fields(world, passage, names):
    return set(names) == set(world.dags[passage.dag_id].params)
