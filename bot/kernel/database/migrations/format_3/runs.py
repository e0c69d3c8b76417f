"""Gives jobs to the cards of unfinished runs and to those who wait for a next run, and renames columns."""

import sqlalchemy as sa
from alembic import op

from bot.kernel.database.migrations.format_3.jobs import carry_over

RENAMED_COLUMNS = (
    ("runs", "is_judged", "is_classified"),
    ("runs", "ending_mark", "ending_token"),
    ("endings", "cancelled_by_name", "ended_by"),
    ("task_failures", "standing", "state"),
    ("task_failures", "is_told", "is_notified"),
)


def upgrade() -> None:
    for table, old, new in RENAMED_COLUMNS:
        op.alter_column(table, old, new_column_name=new)
    op.add_column("runs", sa.Column("rejected_by", sa.Text, nullable=False, server_default=""))
    carry_over(
        "runs",
        "followed AND state IN ('queued', 'running')",
        kind="CASE WHEN refresh_at > changed_at THEN 'poll_progress' ELSE 'read_progress' END",
        due_at="COALESCE(refresh_at, changed_at)",
    )
    op.drop_column("runs", "refresh_at")
    op.add_column(
        "runs", sa.Column("has_repeated_task", sa.Boolean, nullable=False, server_default=sa.false())
    )
    carry_over("next_run_followers", "true", kind="'follow_next_run'", due_at="since")
