"""The owners and runbooks of incidents, and the times of digests."""

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    op.add_column("incidents", sa.Column("ownership", sa.JSON, nullable=False, server_default="{}"))
    op.add_column(
        "incidents", sa.Column("still_stands", sa.Boolean, nullable=False, server_default=sa.false())
    )
    op.add_column("incidents", sa.Column("runbook", sa.Text))
    op.create_index("ix_incidents_still_stands", "incidents", ["still_stands"])
    op.add_column("subscriptions", sa.Column("digest_due_at", sa.DateTime))
    op.add_column("subscriptions", sa.Column("digest_sent_at", sa.DateTime))
    op.create_index("ix_subscriptions_digest_due_at", "subscriptions", ["digest_due_at"])
