"""Indexes that keep each query's cost apart from the amount of finished work."""

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    for table, name in (
        ("runs", "ix_runs_state"),
        ("runs", "ix_runs_followed"),
        ("messages", "ix_messages_awaits_root"),
        ("incidents", "ix_incidents_subject"),
        ("lineages", "ix_lineages_due_at"),
    ):
        op.drop_index(name, table)
    op.create_index("ix_runs_state", "runs", ["state", "airflow", "ended_at"])
    op.create_index("ix_runs_run_id", "runs", ["run_id", "airflow", "dag_id"])
    op.create_index("ix_runs_dag_state", "runs", ["dag_id", "airflow", "state", "changed_at"])
    op.create_index("ix_runs_dag_end", "runs", ["state", "dag_id", "airflow", "ended_at"])
    op.create_index("ix_runs_dag_date", "runs", ["dag_id", "airflow", "logical_date"])
    op.create_index(
        "ix_runs_dag_start",
        "runs",
        ["dag_id", "airflow", sa.text("coalesce(started_at, due_at, created_at)")],
    )
    op.create_index("ix_runs_type", "runs", ["run_type", "dag_id", "airflow", "due_at"])
    op.create_index("ix_requests_outcome", "requests", ["outcome"])
    op.create_index("ix_incidents_subject", "incidents", ["subject", "closed_at"])
    op.create_index("ix_lineages_due", "lineages", ["airflow", "due_at"])
    op.create_index("ix_audit_dag", "audit", ["dag_id", "action"])
    for name, table, columns, only in (
        ("ix_runs_followed", "runs", ["airflow", "changed_at"], sa.column("followed") == sa.true()),
        ("ix_messages_awaits_root", "messages", ["airflow"], sa.column("awaits_root") == sa.true()),
        ("ix_messages_storms", "messages", ["channel"], sa.column("kind") == "storm"),
    ):
        op.create_index(name, table, columns, sqlite_where=only, postgresql_where=only)
