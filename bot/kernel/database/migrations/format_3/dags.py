"""Stored DAGs get a kind of schedule.

Format 2 did not keep enough to tell a timetable from its author's words. So a DAG with a schedule counts as
custom, about which the bot assumes nothing, until the DAG list is next read.
"""

import sqlalchemy as sa
from alembic import op

_KINDS = {"": "manual", "Triggered by assets": "asset", "Triggered by datasets": "asset"}

dags = sa.table("dags", sa.column("id"), sa.column("dag", sa.JSON))


def upgrade() -> None:
    db = op.get_bind()
    changes = [
        {"pk": pk, "dag": dag | {"kind": _KINDS.get(dag.get("schedule", ""), "custom"), "timetable": ""}}
        for pk, dag in db.execute(sa.select(dags))
    ]
    if changes:
        db.execute(dags.update().where(dags.c.id == sa.bindparam("pk")), changes)
