"""Adds what runs and DAGs wait for and hold up, and who waits for a DAG's next run."""

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    texts = ("airflow", "dag_id", "run_id", "stage", "task_states", "root_key", "root_dag_id")
    op.create_table(
        "lineages",
        sa.Column("id", sa.Integer, primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in texts),
        sa.Column("run_pk", sa.Integer, index=True),
        sa.Column("last_run_pk", sa.Integer, index=True),
        sa.Column("lineage", sa.JSON, nullable=False),
        sa.Column("is_complete", sa.Boolean, nullable=False),
        sa.Column("is_urgent", sa.Boolean, nullable=False),
        sa.Column("due_at", sa.DateTime, index=True),
        sa.Column("read_at", sa.DateTime),
        sa.Column("changed_at", sa.DateTime, nullable=False),
        sa.UniqueConstraint("airflow", "dag_id", "run_id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "next_run_followers",
        sa.Column("id", sa.Integer, primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("airflow", "dag_id", "user_id")),
        sa.Column("channel", sa.Text),
        sa.Column("since", sa.DateTime, nullable=False),
        sqlite_autoincrement=True,
    )
    op.add_column("messages", sa.Column("awaits_root", sa.Boolean, nullable=False, server_default=sa.false()))
    op.create_index("ix_messages_awaits_root", "messages", ["awaits_root"])
