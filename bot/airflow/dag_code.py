"""A DAG's code: its source, its graph of tasks, and the version that a rerun uses."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from bot.airflow import endpoints, payloads
from bot.airflow.endpoints import AIRFLOW_2
from bot.airflow.errors import Forbidden, Unavailable
from bot.airflow.paging import rows_in
from bot.airflow.payloads import DetailsPayload, SourcePayload, StructureNode
from bot.airflow.session import Session
from bot.kernel.model.dags import GraphTask
from bot.kernel.model.runs import CodeVersion, Task

# Airflow 2 answers 403. Airflow 3 answers 200, with a sentence that starts like this in place of the file.
_REDACTED = "REDACTED - "


def read_source(session: Session, source_key: str) -> str:
    """Airflow shows a file only to an account that may read every DAG in it."""
    content = session.get(SourcePayload, f"/dagSources/{endpoints.segment(source_key)}").content
    if content.startswith(_REDACTED):
        raise Forbidden(f"{session.label} hides this file, as the bot may not read every DAG in it.")
    return content


def read_graph(session: Session, dag_id: str) -> list[GraphTask]:
    fields = session.call("GET", f"{endpoints.dag(dag_id)}/tasks")
    return [row.to_graph_task() for row in rows_in(session, payloads.DefinitionRow, fields)]


def read_graph_with_groups(session: Session, dag_id: str) -> list[GraphTask]:
    """No REST API lists task groups. Airflow 3's web UI does, with the same token. Airflow 2's does not."""
    graph, members = read_graph(session, dag_id), {}
    if session.dialect is not AIRFLOW_2:
        with suppress(Unavailable):
            fields = session.get_from_ui("/structure/structure_data", {"dag_id": dag_id})
            members = dict(_memberships(session.parse(StructureNode, fields), ()))
    return [task.model_copy(update=members.get(task.task_id, {})) for task in graph]


def _memberships(
    parent: StructureNode, groups: tuple[StructureNode, ...]
) -> Iterator[tuple[str, dict[str, object]]]:
    mapped = next((group.id for group in groups if group.is_mapped), "")
    for node in parent.children or ():
        if node.children is None:
            yield node.id, {"groups": tuple(group.id for group in groups), "mapped_group": mapped}
        else:
            yield from _memberships(node, (*groups, node))


def read_run_graph(session: Session, dag_id: str, tasks: Sequence[Task]) -> list[GraphTask]:
    """Groups change what depends on what only where tasks are mapped, so only then are they read."""
    has_copies = any(task.map_index >= 0 for task in tasks)
    return (read_graph_with_groups if has_copies else read_graph)(session, dag_id)


def code_version(session: Session, dag_id: str) -> CodeVersion:
    """People rerun after a fix, so a rerun uses the latest code, unless the DAG says otherwise or on 3.0."""
    if session.dialect is AIRFLOW_2:
        return CodeVersion.UNVERSIONED
    details = session.get(DetailsPayload, f"{endpoints.dag(dag_id)}/details")
    if not details.bundle_version:
        return CodeVersion.UNVERSIONED
    is_latest = session.version >= (3, 1) and details.rerun_with_latest_version
    return CodeVersion.LATEST if is_latest else CodeVersion.ORIGINAL


def code_options(session: Session, code: CodeVersion) -> dict[str, bool]:
    """The part of a request's body that asks for this code."""
    if code is CodeVersion.UNVERSIONED or session.version < (3, 1):
        return {}
    return {"run_on_latest_version": code is CodeVersion.LATEST}
