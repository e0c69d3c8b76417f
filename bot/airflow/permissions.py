"""What the bot's account may do, found with requests that cannot change anything.

Airflow has no endpoint that lists permissions, but it checks them before it looks at a request. So each
write below names a run that does not exist, or is malformed: 403 means no, and any other refusal means yes.
An HTTP 500 means neither, as the check of permissions may itself have failed.
"""

from typing import Any, NamedTuple
from uuid import uuid4

from bot.airflow import endpoints
from bot.airflow.endpoints import AIRFLOW_2
from bot.airflow.errors import Forbidden, NotFound, Rejected, ServerError
from bot.airflow.payloads import DetailsPayload
from bot.airflow.session import Session
from bot.kernel.model.runs import RunRef


class Permission(NamedTuple):
    # What is lost without it.
    purpose: str
    # In the words of Airflow's role editor.
    grant: str
    is_required: bool = False


READ_CODE = Permission("read trigger_arguments for forms", "can read on DAG Code", True)
# It has no probe: Airflow hides the errors of files that never held a DAG from an account without it.
ALL_IMPORT_ERRORS = "can read on All Import Errors"
ALL_IMPORT_ERRORS_SINCE = (3, 4)


class _Probe(NamedTuple):
    permission: Permission
    method: str
    path: str
    body: Any = None


class Probed(NamedTuple):
    missing: list[Permission]
    unknown: list[Permission]


def probe_permissions(session: Session, dag_id: str) -> Probed:
    """Asks about this DAG, which the account can read."""
    answers = {probe.permission: _is_allowed(session, probe) for probe in _probes(session, dag_id)}
    return Probed(
        missing=[permission for permission, answer in answers.items() if answer is False],
        unknown=[permission for permission, answer in answers.items() if answer is None],
    )


def _is_allowed(session: Session, probe: _Probe) -> bool | None:
    try:
        session.call(probe.method, probe.path, probe.body)
    except Forbidden:
        return False
    except ServerError:
        return None
    except (NotFound, Rejected):
        pass
    return True


def _probes(session: Session, dag_id: str) -> list[_Probe]:
    nothing = f"dagbot_doctor_{uuid4().hex}"
    dag, run = endpoints.dag(dag_id), endpoints.run(RunRef("", dag_id, nothing))
    task = f"{run}/taskInstances/{nothing}"
    details = session.get(DetailsPayload, dag)
    source = (
        f"/dagSources/{endpoints.segment(details.file_token if session.dialect is AIRFLOW_2 else dag_id)}"
    )
    # Airflow 2 refuses two dates that differ, Airflow 3 the second key, and both the third.
    no_run = {"logical_date": "2001-01-01T00:00:00Z", "execution_date": "2002-01-01T00:00:00Z", nothing: True}
    edit_dags = "can edit on DAGs"
    probes = [
        _Probe(Permission("follow runs", "can read on DAG Runs", True), "GET", run),
        _Probe(Permission("show tasks", "can read on Task Instances", True), "GET", task),
        _Probe(READ_CODE, "GET", source),
        _Probe(
            Permission("start runs", f"can create on DAG Runs, {edit_dags}", True),
            "POST",
            f"{dag}/dagRuns",
            no_run,
        ),
        _Probe(
            Permission("cancel runs", f"can edit on DAG Runs, {edit_dags}"), "PATCH", run, {"state": "failed"}
        ),
        _Probe(
            Permission("retry tasks", f"can edit on Task Instances, can edit on DAG Runs, {edit_dags}"),
            "POST",
            f"{dag}/clearTaskInstances",
            {"dag_run_id": nothing, "dry_run": True},
        ),
        _Probe(
            Permission("pause DAGs", edit_dags),
            "PATCH",
            f"{dag}?update_mask={nothing}",
            {"is_paused": details.is_paused},
        ),
        _Probe(Permission("say why a task failed", "can read on Task Logs"), "GET", f"{task}/logs/1"),
        _Probe(
            Permission("show results and published outputs", "can read on XComs"),
            "GET",
            f"{task}/xcomEntries/x",
        ),
        _Probe(
            Permission("read choices from Variables", "can read on Variables"), "GET", f"/variables/{nothing}"
        ),
        _Probe(Permission("report import errors", "can read on ImportError"), "GET", "/importErrors?limit=1"),
        _Probe(Permission("say that a pool is full", "can read on Pools"), "GET", "/pools?limit=1"),
        _Probe(
            Permission("say that a run was marked", "can read on Audit Logs"),
            "GET",
            f"/eventLogs?limit=1&dag_id={endpoints.segment(dag_id)}&run_id={nothing}",
        ),
    ]
    assets, grant = (
        ("datasets", "can read on Assets (on Datasets, with an older FAB provider)")
        if session.dialect is AIRFLOW_2
        else ("assets", "can read on Assets, can read on Asset Aliases")
    )
    probes.append(_Probe(Permission("say which assets a DAG lacks", grant), "GET", f"/{assets}?limit=1"))
    if session.version >= (3, 1):
        question = f"{task}/-1/hitlDetails"
        probes += [
            _Probe(Permission("show tasks' questions", "can read on HITL Detail"), "GET", question),
            _Probe(
                Permission("answer tasks' questions", f"can edit on HITL Detail, {edit_dags}"),
                "PATCH",
                question,
                {"chosen_options": [nothing]},
            ),
        ]
    return probes
