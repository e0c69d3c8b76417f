"""Clearing and marking, with the side effects that they have in Airflow 3.4."""

from tests.support.memory_airflow.state import FAILED, FINISHED, RUNNING, NotModelled


def reach(dag, tasks):
    """These tasks, those downstream, and the setups and teardowns of them all."""
    found = [*tasks, *(other for task in tasks for other in dag.relatives(task, dag.children))]
    work = [task for task in found if not (task.is_setup or task.is_teardown)]
    return found + [other for task in work for other in _setups_and_teardowns_of(dag, task)]


def _teardowns_of(dag, setup):
    return [task for task in dag.children(setup) if task.is_teardown]


def _setups_and_teardowns_of(dag, task):
    below = dag.relatives(task, dag.children)
    for setup in (other for other in dag.relatives(task, dag.parents) if other.is_setup):
        teardowns = _teardowns_of(dag, setup)
        if not teardowns or any(teardown in below for teardown in teardowns):
            yield from (setup, *teardowns)


def _clear_instance(instance):
    if instance.state == "running":
        raise NotModelled("Clearing a task that is running")
    if instance.state not in (None, "up_for_retry"):
        instance.prepare_next_try(None)
    instance.state, instance.retry_at = None, None
    instance.max_tries = max(0, instance.try_number - 1) + instance.task.retries


def clear(run, instances):
    for instance in instances:
        _clear_instance(instance)
    if instances and not run.is_active:
        run.set_state("queued")


def mark_instance(instance, state):
    """Also clears the failed tasks after it."""
    run, task = instance.run, instance.task
    instance.set_state(state)
    later = run.instances_of(other for other in reach(run.dag, [task]) if other is not task)
    clear(run, [one for one in later if one.state in FAILED])


def mark_run(run, state):
    """Every copy of a running task gets the state. With a teardown still to run, the run goes on."""
    if state == "queued":
        run.set_state(state)
        return
    work = [one for one in run.instances if not one.task.is_teardown]
    running = {one.task.task_id for one in work if one.state in RUNNING}
    for instance in work:
        if instance.task.task_id not in running and instance.state not in FINISHED:
            instance.set_state("skipped")
    # The run ends just before its running tasks do, which is how a mark shows in the tasks.
    if all(one.state in FINISHED for one in run.instances if one.task.is_teardown):
        run.set_state(state)
    for instance in work:
        if instance.task.task_id in running:
            instance.set_state(state)
