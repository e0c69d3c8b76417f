"""Airflow's scheduler and workers. Tasks take no time, unless they are declared to wait."""

from collections import Counter
from dataclasses import replace
from datetime import datetime, timedelta

from croniter import croniter

from bot.kernel import clock
from tests.support.memory_airflow.declarations import CLOSED_POOL
from tests.support.memory_airflow.state import FAILED, FINISHED, NotModelled


def schedule(state):
    """Does everything that can be done at this moment."""
    if not state.is_scheduler_alive:
        return
    for loaded in state.dags.values():
        if not loaded.is_stale:
            _create_scheduled_run(state, loaded)
            while any(_advance(state, loaded, run) for run in _active_runs(state, loaded)):
                pass
            if loaded.scheduling_state == "draining" and not _active_runs(state, loaded):
                loaded.scheduling_state = "paused"


def dates_from(dag, earliest):
    """The schedule's times, without end."""
    before = max(earliest, dag.start_date) - timedelta(seconds=1)
    return (date for date in croniter(dag.schedule, before).all_next(datetime) if date >= earliest)


def next_scheduled_date(state, dag):
    """The first time that has no run. Without catch-up, the search starts at the latest that has passed."""
    if not dag.schedule:
        return None
    taken = {run.logical_date for run in state.runs_of(dag.dag_id)}
    earliest = dag.start_date if dag.catchup else croniter(dag.schedule, clock.now()).get_prev(datetime)
    return next(date for date in dates_from(dag, earliest) if date not in taken)


def _active_runs(state, loaded):
    runs = [run for run in state.runs_of(loaded.declared.dag_id) if run.is_active]
    return sorted(runs, key=lambda run: run.run_after)


def _create_scheduled_run(state, loaded):
    dag = loaded.declared
    date = next_scheduled_date(state, dag)
    has_room = len(_active_runs(state, loaded)) < dag.max_active_runs
    if date and date <= clock.now() and loaded.scheduling_state == "active" and has_room:
        state.add_run(dag, f"scheduled__{date.isoformat()}", "scheduled", date, date)


def _advance(state, loaded, run):
    """Returns whether anything changed."""
    may_start = loaded.scheduling_state != "paused"
    if run.state == "queued":
        running = sum(other.state == "running" for other in _active_runs(state, loaded))
        if not may_start or running >= run.dag.max_active_runs:
            return False
        run.set_state("running")
        return True
    before = [(one.state, one.try_number) for one in run.instances]
    for instance in run.instances:
        _advance_instance(instance, may_start and not _waits_for_the_past(state, instance))
    if all(one.state in FINISHED for one in run.instances):
        run.set_state("failed" if any(one.state in FAILED for one in _leaves(run)) else "success")
        return True
    return before != [(one.state, one.try_number) for one in run.instances]


def _waits_for_the_past(state, instance):
    run, task = instance.run, instance.task
    if not task.depends_on_past:
        return False
    earlier = [one for one in state.runs_of(run.dag.dag_id) if one.logical_date < run.logical_date]
    previous = max(earlier, key=lambda one: one.logical_date, default=None)
    return previous and any(one.state not in ("success", "skipped") for one in previous.instances_of([task]))


def _leaves(run):
    """The tasks that decide the run's state. Teardowns do not count."""
    work = [task for task in run.dag.tasks if not task.is_teardown]
    return run.instances_of(task for task in work if all(one.is_teardown for one in run.dag.children(task)))


def _advance_instance(instance, may_start):
    is_retry_due = instance.state == "up_for_retry" and instance.retry_at <= clock.now()
    if may_start and (instance.state is None or is_retry_due):
        if (decision := _apply_trigger_rule(instance)) == "running":
            _start(instance)
        elif decision:
            instance.set_state(decision)
    elif instance.state == "running" and (instance.run.is_gate_open or not _plan(instance).waits):
        _finish(instance)
    elif instance.state == "awaiting_input" and instance.answer:
        _take_answer(instance)


def _apply_trigger_rule(instance):
    """The state that the task gets now, or None while it has to wait."""
    run, task = instance.run, instance.task
    upstream = run.instances_of(run.dag.parents(task))
    if not upstream:
        return "running"
    states = Counter(one.state for one in upstream)
    failed, is_done = sum(states[state] for state in FAILED), all(state in FINISHED for state in states)
    once_done = "running" if is_done else None
    match task.rule:
        case "all_success":
            return "upstream_failed" if failed else "skipped" if states["skipped"] else once_done
        case "all_done":
            return once_done
        case "none_failed":
            return "upstream_failed" if failed else once_done
        case "one_failed":
            return "running" if failed else once_done and "skipped"
        case "all_done_setup_success":
            setups = {one.state for one in upstream if one.task.is_setup}
            if not setups or "success" in setups:
                return once_done
            return once_done and ("skipped" if setups == {"skipped"} else "upstream_failed")
    raise NotModelled(f"The trigger rule {task.rule}")


def _plan(instance):
    plan = instance.task.plan(instance.map_index, instance.try_number)
    run = instance.run
    is_spared = run.conf.get(plan.unless) or (plan.on and str(run.logical_date.date()) not in plan.on)
    return replace(plan, state="success") if is_spared else plan


def _log(instance, event, **fields):
    line = {"timestamp": clock.now().isoformat(), "level": "info", "event": event, **fields}
    instance.logs.setdefault(instance.try_number, []).append(line)


def _start(instance):
    instance.try_number = max(1, instance.try_number)
    if instance.task.pool == CLOSED_POOL:
        instance.state, instance.updated_at = "scheduled", clock.now()
        return
    plan = _plan(instance)
    instance.set_state("awaiting_input" if plan.question else "running")
    instance.asked_at = clock.now() if plan.question else None
    for line in plan.log.splitlines():
        _log(instance, line, logger="task.stdout")


def _finish(instance):
    plan = _plan(instance)
    instance.xcoms |= plan.xcoms
    if plan.state == "failed":
        frame = {"filename": f"/dags/{instance.run.dag.dag_id}.py", "lineno": 1, "name": "run_try"}
        error = {"exc_type": "ValueError", "exc_value": plan.error, "frames": [frame]}
        _log(instance, "Task failed with exception", level="error", logger="task", error_detail=[error])
    if plan.state == "failed" and instance.try_number <= instance.max_tries:
        instance.prepare_next_try("up_for_retry")
        instance.retry_at = clock.now() + timedelta(seconds=instance.task.retry_seconds)
    else:
        instance.set_state(plan.state)


def _take_answer(instance):
    run, task = instance.run, instance.task
    if task.operator == "ApprovalOperator" and instance.answer["chosen_options"] == ["Reject"]:
        skipped = [child for child in run.dag.children(task) if not child.is_teardown]
        instance.xcoms["skipmixin_key"] = {"skipped": [child.task_id for child in skipped]}
        for other in run.instances_of(skipped):
            other.set_state("skipped")
    else:
        instance.xcoms["return_value"] = instance.answer
    instance.set_state("success")
