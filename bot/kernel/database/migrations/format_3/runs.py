"""Gives a job to each card of an unfinished run, and to each person who waits for a DAG's next run."""

from alembic import op

from bot.kernel.database.migrations.format_3.jobs import carry_over


def upgrade() -> None:
    carry_over(
        "runs",
        "followed AND state IN ('queued', 'running')",
        kind="CASE WHEN refresh_at > changed_at THEN 'poll_progress' ELSE 'read_progress' END",
        due_at="COALESCE(refresh_at, changed_at)",
    )
    op.drop_column("runs", "refresh_at")
    carry_over("next_run_followers", "true", kind="'follow_next_run'", due_at="since")
