"""The failed tries of tasks, and their summaries on runs and endings."""

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    for table, column in (("runs", "failing"), ("runs", "causes"), ("endings", "causes")):
        op.add_column(table, sa.Column(column, sa.JSON, nullable=False, server_default="{}"))
    op.create_table(
        "task_failures",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("airflow", sa.Text, nullable=False),
        sa.Column("run_pk", sa.Integer, nullable=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("ending_number", sa.Integer, nullable=False),
        sa.Column("task", sa.JSON, nullable=False),
        sa.Column("standing", sa.Text, nullable=False),
        sa.Column("map_label", sa.Text, nullable=False),
        sa.Column("cause", sa.Text, nullable=False),
        sa.Column("has_log", sa.Boolean, nullable=False),
        sa.Column("is_told", sa.Boolean, nullable=False),
        sa.Column("needs_alerts", sa.Boolean, nullable=False, index=True),
        sa.Column("due_at", sa.DateTime, index=True),
        sa.Column("leased_by", sa.Text),
        sa.Column("lease_until", sa.DateTime),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.UniqueConstraint("run_pk", "key"),
        sqlite_autoincrement=True,
    )
