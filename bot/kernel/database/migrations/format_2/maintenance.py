"""Adds the tables for pauses from Slack."""

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    op.create_table(
        "maintenances",
        sa.Column("id", sa.Integer, primary_key=True),
        *(
            sa.Column(name, sa.Text, nullable=False)
            for name in (
                *("airflow", "key", "selector", "user_id", "user_name", "channel", "reason"),
                *("timer_user_id", "resumed_by", "resumer_id"),
            )
        ),
        *(
            sa.Column(name, sa.DateTime)
            for name in ("until", "resuming_since", "log_read_at", "finished_at", "due_at", "lease_until")
        ),
        sa.Column("is_unchecked", sa.Boolean, nullable=False),
        sa.Column("is_delayed", sa.Boolean, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("leased_by", sa.Text),
        sa.Column("attempts", sa.Integer, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "holds",
        sa.Column("id", sa.Integer, primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("airflow", "dag_id", "state", "detail")),
        sa.Column("maintenance_pk", sa.Integer, nullable=False),
        *(sa.Column(name, sa.DateTime) for name in ("paused_at", "logged_at", "ended_at")),
        sa.Column("catch_up", sa.JSON),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_maintenances_due_at", "maintenances", ["due_at"])
    op.create_index("ix_holds_maintenance_pk", "holds", ["maintenance_pk"])
    op.create_index("ix_holds_ended_at", "holds", ["ended_at"])
