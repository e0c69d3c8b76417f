"""The audit trail. The database itself refuses to change or delete a row."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, func, or_, select

from bot.kernel import clock
from bot.kernel.database.connection import Database
from bot.kernel.database.tables import audit
from bot.kernel.model.dags import LOG_LAG, DagRef
from bot.kernel.policy import Person
from bot.kernel.secrets.redaction import redact

PAGE = 5000
COLUMNS = (
    "at",
    "user_id",
    "user_name",
    "channel",
    "action",
    "airflow",
    "dag_id",
    "run_id",
    "result",
    "detail",
)


def record(
    db: Connection,
    person: Person,
    channel: str | None,
    action: str,
    result: str,
    dag: DagRef | None = None,
    run_id: str = "",
    detail: str = "",
) -> None:
    airflow, dag_id = dag or ("", "")
    values = (
        clock.now(),
        person.id,
        person.name,
        channel or "",
        action,
        airflow,
        dag_id,
        run_id,
        result,
        redact(detail),
    )
    db.execute(audit.insert(), dict(zip(COLUMNS, values, strict=True)))


def search(
    database: Database, person: str | None, dag: str | None, since: datetime | None, before: datetime | None
) -> Iterator[dict[str, Any]]:
    """A page at a time, with no connection held between: the reader may be a pager that waits for hours."""
    query = select(audit.c.id, *(audit.c[name] for name in COLUMNS)).order_by(audit.c.id).limit(PAGE)
    if person:
        query = query.where(
            or_(audit.c.user_id == person.upper(), func.lower(audit.c.user_name) == person.lower())
        )
    if dag:
        airflow, _, dag_id = dag.lower().rpartition("/")
        pattern = dag_id.replace("!", "!!").replace("%", "!%").replace("_", "!_").replace("*", "%")
        query = query.where(func.lower(audit.c.dag_id).like(pattern, escape="!"))
        query = query.where(audit.c.airflow == airflow) if airflow else query
    if since:
        query = query.where(audit.c.at >= since)
    if before:
        query = query.where(audit.c.at < before)
    last = 0
    while True:
        with database.read() as db:
            page = db.execute(query.where(audit.c.id > last)).all()
        yield from (dict(zip(COLUMNS, row[1:], strict=True)) for row in page)
        if len(page) < PAGE:
            return
        last = page[-1].id


def who_paused(db: Connection, dag: DagRef, logged_at: datetime) -> str:
    """The name of the person whose pause from Slack Airflow logged at that time, if it was one."""
    c = audit.c
    query = select(c.user_name).where(
        c.at.between(logged_at, logged_at + LOG_LAG),
        *(c.airflow == dag.airflow, c.dag_id == dag.dag_id, c.action == "pause", c.result == "done"),
    )
    return db.scalar(query.limit(1)) or ""
