"""Queues jobs for the digests, escalations, runbooks and lineages that are owed."""

import sqlalchemy as sa
from alembic import op

from bot.kernel.database.migrations.format_3.jobs import carry_over

_LINEAGE_JOB = """CASE WHEN is_urgent THEN 'lineage_for_alert'
    WHEN due_at <= changed_at THEN 'lineage' ELSE 'recheck_lineage' END"""


def upgrade() -> None:
    carry_over(
        "subscriptions", "digest_due_at IS NOT NULL", kind="'digest'", due_at="digest_due_at", airflow="''"
    )
    op.drop_index("ix_subscriptions_digest_due_at", "subscriptions")

    # Each of these jobs finds out for itself whether it has anything to do.
    carry_over("incidents", "closed_at IS NULL", kind="'escalate'", due_at="opened_at")
    carry_over(
        "incidents", "closed_at IS NULL AND runbook IS NULL", kind="'find_runbook'", due_at="opened_at"
    )

    carry_over("lineages", "due_at IS NOT NULL", kind=_LINEAGE_JOB, due_at="due_at")
    op.add_column("lineages", sa.Column("wanted_at", sa.DateTime))
    op.execute("UPDATE lineages SET wanted_at = changed_at WHERE due_at IS NOT NULL")
    op.drop_index("ix_lineages_due", "lineages")
    for name in ("due_at", "is_urgent"):
        op.drop_column("lineages", name)
    op.create_index("ix_lineages_wanted", "lineages", ["airflow", "wanted_at"])
