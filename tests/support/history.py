"""Fills a bot's SQLite database with finished work, as months of use would."""

import sqlalchemy as sa

from bot.features.alerts.store import incidents
from bot.features.questions import store as question_store
from bot.features.upstream import store as upstream_store
from bot.kernel.database import tables

# Far above the IDs that the bot hands out, so that each row can name its relatives by its own number.
FIRST_ID = 1_000_000
_FILLERS = {sa.JSON: "'{}'", sa.Boolean: "0", sa.Integer: "0", sa.Float: "0", tables.SafeText: "''"}
# Each table's rows: for every how many runs there is one, and SQL for the values that matter.
_FINISHED = {
    tables.runs: (
        1,
        {
            "run_id": "'stored__' || n",
            "state": "CASE WHEN n % 47 = 0 THEN 'failed' ELSE 'success' END",
            "result": "CASE WHEN n % 47 = 0 THEN 'failed' ELSE 'succeeded' END",
            "run_type": "CASE WHEN n % 11 = 0 THEN 'manual' ELSE 'scheduled' END",
            "followed": "n % 11 = 0",
            "owner_id": "CASE WHEN n % 11 = 0 THEN person END",
            "endings": "1",
            "is_classified": "1",
            **dict.fromkeys(("logical_date", "due_at", "started_at", "ended_at"), "moment"),
        },
    ),
    tables.endings: (1, {"number": "1", "state": "'success'", "result": "'succeeded'"}),
    tables.requests: (11, {"action": "'trigger'", "outcome": "'done'"}),
    tables.messages: (11, {"kind": "'card'", "ts": "n || '.000000'"}),
    upstream_store.LINEAGES: (47, {"run_id": "'stored__' || n"}),
    tables.task_failures: (
        47,
        {"ending_number": "1", "state": "'fixed'", "task": """'{"task_id": "load", "state": "failed"}'"""},
    ),
    question_store.QUESTIONS: (47, {"is_open": "0"}),
    incidents.INCIDENTS: (
        47,
        {
            "event": "'failure'",
            "subject": "dag",
            "phase": "'recovered'",
            "runs": "'[]'",
            "closed_at": "moment",
        },
    ),
    tables.audit: (11, {"action": "'trigger'", "result": "'done'"}),
}
_SHARED = {"id": "n", "run_pk": "n", "key": "'stored:' || n", "airflow": ":airflow", "dag_id": "dag"}
_SHARED |= {"user_id": "person", "channel": ":channel"}


def add_history(db, numbers, airflow, dag_ids, user_ids, channel):
    """A run for each number of the range, dealt among these DAGs and people, from two to six days ago."""
    db.exec_driver_sql("DROP TABLE IF EXISTS temp.history")
    db.execute(
        sa.text(
            """CREATE TEMP TABLE history AS
            WITH RECURSIVE numbers(n) AS (SELECT :first UNION ALL SELECT n + 1 FROM numbers WHERE n < :last),
                dags AS MATERIALIZED (SELECT key, value FROM json_each(:dag_ids)),
                people AS MATERIALIZED (SELECT key, value FROM json_each(:user_ids))
            SELECT n, dags.value AS dag, people.value AS person,
                datetime('now', '-2 days', -(n * 7919 % 345600) || ' seconds') || '.000000' AS moment
            FROM numbers CROSS JOIN dags ON dags.key = n % :dags
                CROSS JOIN people ON people.key = n % :people"""
        ).bindparams(
            sa.bindparam("dag_ids", list(dag_ids), sa.JSON), sa.bindparam("user_ids", list(user_ids), sa.JSON)
        ),
        {
            "first": FIRST_ID + numbers.start,
            "last": FIRST_ID + numbers.stop - 1,
            "dags": len(dag_ids),
            "people": len(user_ids),
        },
    )
    for table, (every, given) in _FINISHED.items():
        values = {name: sql for name, sql in _SHARED.items() if name in table.c} | given
        for column in table.c:
            if not (column.nullable or column.default or column.name in values):
                values[column.name] = _FILLERS.get(type(column.type), "moment")
        source = sa.text(f"history WHERE n % {every} = 0")
        named = {":airflow": sa.literal(airflow), ":channel": sa.literal(channel)}
        columns = [named[sql] if sql in named else sa.literal_column(sql) for sql in values.values()]
        db.execute(table.insert().from_select(list(values), sa.select(*columns).select_from(source)))
