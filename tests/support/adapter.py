"""The bot's own Airflow adapter, pointed at a test server or at a proxy in front of one."""

import uuid

from bot.airflow.rest import connect
from bot.kernel.facts import known
from bot.kernel.model.runs import RunRef
from bot.kernel.settings.file import AirflowSettings
from bot.kernel.settings.load import AIRFLOW_VARIABLES, DEFAULT_AIRFLOW
from tests.support.airflow_client import wait_for


def adapter(**settings):
    return connect(DEFAULT_AIRFLOW, AirflowSettings(**settings))


def adapter_for(server, account="admin", **settings):
    given = server.environment(account)
    return adapter(
        **{key: given[name] for key, name in AIRFLOW_VARIABLES.items() if name in given}, **settings
    )


def new_ref(dag_id):
    return RunRef(DEFAULT_AIRFLOW, dag_id, f"manual__{uuid.uuid4().hex[:12]}_2027-01-02T10:15:30.123456+0100")


def start(api, dag_id, conf=None):
    return api.trigger(new_ref(dag_id), conf or {}, "", None, False).ref


def tasks_of(api, ref):
    return {task.label: task for task in api.tasks([ref])[ref]}


def states_of(api, ref):
    return {label: task.state for label, task in tasks_of(api, ref).items()}


def marked_as(api, run):
    """The state that Airflow's audit log says a person gave this run."""
    mark = known(api.evidence(run, api.tasks([run.ref])[run.ref])).mark
    return mark and mark.state


def wait_task(api, ref, label, *states):
    def reached():
        task = tasks_of(api, ref).get(label)
        return task if task and task.state in states else None

    return wait_for(reached, f"{label} of {ref.dag_id} to be {states}")


def wait_ended(api, ref):
    def ended():
        run = api.run(ref)
        return run if run.state in ("success", "failed") else None

    return wait_for(ended, f"{ref.dag_id} to end")
