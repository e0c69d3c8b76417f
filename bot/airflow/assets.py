"""Reads assets, which Airflow 2 calls datasets: who makes them, who waits for them, and which have come."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from typing import Any

from pydantic import AliasChoices, Field

from bot.airflow import endpoints
from bot.airflow.endpoints import AIRFLOW_2
from bot.airflow.errors import Forbidden, NotFound
from bot.airflow.load import submit
from bot.airflow.paging import read_up_to
from bot.airflow.payloads import Payload, Row
from bot.airflow.session import Query, Session
from bot.kernel import clock
from bot.kernel.facts import Complete, Fact, Gap, Partial, derived, known
from bot.kernel.model.dags import Asset, Condition, Producer

MAX_ASSETS = 500
MAX_ASKED_SINGLY = 10


class _Consumer(Payload):
    dag_id: str


class _Alias(Payload):
    name: str


class _AssetRow(Row):
    collection = "assets"

    id: int
    uri: str
    name: str = ""
    producing_tasks: list[Producer] = []
    consumers: list[_Consumer] = Field([], validation_alias=AliasChoices("scheduled_dags", "consuming_dags"))
    aliases: list[_Alias] = []

    @property
    def identity(self) -> Hashable:
        return self.id


class _DatasetRow(_AssetRow):
    collection = "datasets"


class _QueuedEvent(Payload):
    # Airflow 3 gives the asset's ID, and Airflow 2 its URI.
    key: int | str = Field(validation_alias=AliasChoices("asset_id", "uri"))


class _Queue(Payload):
    queued_events: list[_QueuedEvent]


class _Schedule(Payload):
    expression: Any = Field(None, validation_alias=AliasChoices("asset_expression", "dataset_expression"))
    timetable_partitioned: bool = False


def read_consumers(session: Session, dag_id: str) -> Fact[list[str]]:
    listed = _list(session, {"dag_ids": dag_id})
    made = [row for row in known(listed) if any(task.dag_id == dag_id for task in row.producing_tasks)]
    return derived(sorted({consumer.dag_id for row in made for consumer in row.consumers}), [listed])


class _Incomplete(Exception):
    def __init__(self, gap: Gap) -> None:
        self.gap = gap


def read_condition(session: Session, dag_id: str) -> Fact[Condition | None]:
    """A partial read has no condition, as an asset that was not read would look as if it had not come."""
    asked_at = clock.now()
    try:
        return Complete(_read_condition(session, dag_id), asked_at)
    except Forbidden:
        return Partial(None, asked_at, Gap.NO_RIGHT)
    except _Incomplete as error:
        return Partial(None, asked_at, error.gap)


def _read_condition(session: Session, dag_id: str) -> Condition | None:
    listing, queueing = submit(_list_all, session, {"dag_ids": dag_id}), submit(_queued, session, dag_id)
    schedule = session.get(_Schedule, f"{endpoints.dag(dag_id)}/details")
    # Updates of partitions are kept elsewhere, so the queue would say that none has come.
    if not schedule.expression or schedule.timetable_partitioned:
        return None
    rows = {_key(session, row): row for row in listing.result()}
    queued = queueing.result()
    # The DAG's list lacks the assets that it reaches through an alias or a reference.
    unlisted = [key for key in dict.fromkeys(queued) if key not in rows]
    if len(unlisted) > MAX_ASKED_SINGLY:
        raise _Incomplete(Gap.LIMIT)
    for key in unlisted:
        with suppress(NotFound):
            path = f"{_collection(session)}/{endpoints.segment(str(key), may_have_slash=True)}"
            rows[key] = session.get(_AssetRow, path)
    arrived = {rows[key].id for key in queued if key in rows}
    top = _parse(session, schedule.expression, list(rows.values()), arrived)
    return top if isinstance(top, Condition) else Condition(needs_all=True, members=(top,))


def _parse(session: Session, node: Any, rows: Sequence[_AssetRow], arrived: set[int]) -> Condition | Asset:
    match node:
        case {"all": list(members)} | {"any": list(members)}:
            parsed = tuple(_parse(session, member, rows, arrived) for member in members)
            return Condition(needs_all="all" in node, members=parsed)
        case {"alias": str(name) | {"name": str(name)}}:
            behind = [row for row in rows if any(alias.name == name for alias in row.aliases)]
        case {"asset_ref": {"name": str(name)} | {"uri": str(name)}}:
            field = "name" if "name" in node["asset_ref"] else "uri"
            similar = _list_all(session, {f"{field}_pattern": name})
            behind = [row for row in similar if getattr(row, field) == name]
        case {"asset": {"name": str(name), "uri": str(uri)}}:
            behind = [row for row in rows if (row.name, row.uri) == (name, uri)]
        case str(name):
            behind = [row for row in rows if row.uri == name]
        case _:
            raise Forbidden(f"{session.label} does not show the bot every asset that this DAG waits for.")
    return Asset(
        name=name,
        has_arrived=any(row.id in arrived for row in behind),
        producers=tuple(task for row in behind for task in row.producing_tasks),
    )


def _collection(session: Session) -> str:
    return "/datasets" if session.dialect is AIRFLOW_2 else "/assets"


def _key(session: Session, row: _AssetRow) -> int | str:
    return row.uri if session.dialect is AIRFLOW_2 else row.id


def _list(session: Session, query: Query) -> Fact[list[_AssetRow]]:
    """Airflow 2's total ignores the filter, so there the list ends only at an empty page."""
    model = _DatasetRow if session.dialect is AIRFLOW_2 else _AssetRow
    return read_up_to(session, model, _collection(session), {**query, "order_by": "id"}, MAX_ASSETS)


def _list_all(session: Session, query: Query) -> list[_AssetRow]:
    if isinstance(listed := _list(session, query), Partial):
        raise _Incomplete(listed.gap)
    return listed.value


def _queued(session: Session, dag_id: str) -> list[int | str]:
    name = "datasets/queuedEvent" if session.dialect is AIRFLOW_2 else "assets/queuedEvents"
    # An empty queue is a 404 on older releases.
    with suppress(NotFound):
        return [event.key for event in session.get(_Queue, f"{endpoints.dag(dag_id)}/{name}").queued_events]
    return []
