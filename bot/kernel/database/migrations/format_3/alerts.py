"""Queues a job for each piece of work that the loops of alerts would have found."""

from alembic import op

from bot.kernel.database.migrations.format_3.jobs import carry_over

# Any time in the past will do. It is read from a column because the databases write times differently.
_AT_ONCE = """COALESCE((SELECT MIN(since) FROM subscriptions), (SELECT MIN(created_at) FROM runs),
    (SELECT MIN(opened_at) FROM incidents))"""
_TO_REVIEW = """id IN (SELECT run_pk FROM endings WHERE needs_alerts)
    OR id IN (SELECT run_pk FROM task_failures WHERE needs_alerts)"""


def upgrade() -> None:
    _queue_checks()
    carry_over("messages", "awaits_root", kind="'place_alert'", due_at="created_at")
    carry_over("mutes", "1 = 1", kind="'end_mute'", airflow="''", due_at="until")
    carry_over(
        "dags",
        "unannounced_since IS NOT NULL",
        kind="'announce_dag'",
        key="dag_id",
        due_at="unannounced_since",
    )
    op.drop_index("ix_incidents_needs_review", "incidents")
    op.drop_column("incidents", "needs_review")
    op.drop_index("ix_incidents_still_stands", "incidents")
    op.alter_column("incidents", "still_stands", new_column_name="is_condition_active")
    op.create_index("ix_incidents_is_condition_active", "incidents", ["is_condition_active"])
    op.create_index("ix_incidents_dag", "incidents", ["dag_id", "closed_at"])


def _queue_checks() -> None:
    carry_over("subscriptions", "1 = 1", kind="'start_checks'", airflow="''", due_at=_AT_ONCE)
    carry_over(
        "subscriptions",
        "user_id != ''",
        kind="'check_subscriber'",
        airflow="''",
        key="user_id",
        due_at=_AT_ONCE,
    )
    for kind, key, events in (
        ("review_failures", "dag_id", "'failure'"),
        ("check_dag_times", "dag_id", "'missed', 'deadline', 'stale', 'at_risk'"),
        ("check_run_time", "run_pk", "'slow'"),
    ):
        unresolved = f"(closed_at IS NULL OR still_stands) AND event IN ({events}) AND {key} IS NOT NULL"
        carry_over("incidents", unresolved, kind=f"'{kind}'", key=key, due_at=_AT_ONCE)
    is_queued = """EXISTS (SELECT 1 FROM jobs
        WHERE jobs.kind = 'review_failures' AND jobs.airflow = runs.airflow AND jobs.key = runs.dag_id)"""
    carry_over(
        "runs", f"({_TO_REVIEW}) AND NOT {is_queued}", kind="'review_failures'", key="dag_id", due_at=_AT_ONCE
    )
