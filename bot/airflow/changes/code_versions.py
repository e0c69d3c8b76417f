"""Decides which code a rerun uses, for Retry, Rerun, Tasks… and ranges alike."""

from bot.airflow import paths
from bot.airflow.dialects import AIRFLOW_2
from bot.airflow.http.session import Session
from bot.airflow.payloads import DetailsPayload
from bot.core.model.runs import CodeVersion


def code_version(session: Session, dag_id: str) -> CodeVersion:
    """People rerun after a fix, so it is the latest code, unless the DAG says otherwise or this is 3.0."""
    if session.dialect is AIRFLOW_2:
        return CodeVersion.UNVERSIONED
    details = session.get(DetailsPayload, f"{paths.dag(dag_id)}/details")
    if not details.bundle_version:
        return CodeVersion.UNVERSIONED
    is_latest = session.version >= (3, 1) and details.rerun_with_latest_version
    return CodeVersion.LATEST if is_latest else CodeVersion.ORIGINAL


def code_options(session: Session, code: CodeVersion) -> dict[str, bool]:
    """The part of a request's body that asks for this code."""
    if code is CodeVersion.UNVERSIONED or session.version < (3, 1):
        return {}
    return {"run_on_latest_version": code is CodeVersion.LATEST}
