"""Adds the table of jobs, and moves into it the work that other tables queued in columns of their own."""

import sqlalchemy as sa
from alembic import op

_QUEUE_COLUMNS = ("due_at", "leased_by", "lease_until", "attempts")
jobs = sa.table("jobs", *map(sa.column, ("kind", "airflow", "key", "last_error", *_QUEUE_COLUMNS)))


def upgrade() -> None:
    op.create_table(
        "jobs",
        sa.Column("id", sa.Integer, primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("airflow", "kind", "key", "last_error")),
        *(sa.Column(name, sa.DateTime) for name in ("rerun_at", "failing_since", "lease_until")),
        sa.Column("due_at", sa.DateTime, index=True),
        sa.Column("leased_by", sa.Text),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.UniqueConstraint("kind", "airflow", "key"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_jobs_queue", "jobs", ["kind", "airflow", "due_at"])
    op.add_column("endings", sa.Column("is_diagnosed", sa.Boolean, nullable=False, server_default=sa.false()))
    op.execute("UPDATE endings SET is_diagnosed = (attempts > 0 AND leased_by IS NULL)")
    for table, kind in {
        "requests": "'request'",
        "ranges": "'range'",
        "maintenances": "'maintenance'",
        "bookings": "'booking'",
        "endings": "CASE WHEN state = 'failed' THEN 'diagnose_failure' ELSE 'diagnose_ending' END",
        "task_failures": "'task_log'",
    }.items():
        carry_over(table, "due_at IS NOT NULL", kind=kind, **{name: name for name in _QUEUE_COLUMNS})
        op.drop_index(f"ix_{table}_due_at", table)
        for name in _QUEUE_COLUMNS:
            op.drop_column(table, name)
    carry_over(
        "runs",
        "run_type = 'backfill' AND state IN ('queued', 'running')",
        kind="'adopt_backfill'",
        key="dag_id",
        due_at="(SELECT MIN(created_at) FROM runs)",
    )


def carry_over(table: str, where: str, *, kind: str, due_at: str, key: str = "id", **others: str) -> None:
    """Adds a job for each row of `table` that meets `where`. Each value is SQL, so quote a constant.

    Rows that give the same job in every column give it once.
    """
    defaults = {"airflow": "airflow", "attempts": "0", "last_error": "''"}
    values = defaults | {"kind": kind, "key": f"CAST({key} AS TEXT)", "due_at": due_at} | others
    columns = (sa.literal_column(sql, sa.Text).label(f"job_{name}") for name, sql in values.items())
    source = sa.select(*columns).select_from(sa.table(table)).where(sa.text(where)).distinct()
    op.execute(jobs.insert().from_select(list(values), source))
