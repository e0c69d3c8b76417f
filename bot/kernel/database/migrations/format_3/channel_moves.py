"""Adds the table of channels whose ID has changed."""

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    op.create_table(
        "channel_moves",
        sa.Column("old_id", sa.Text, primary_key=True),
        sa.Column("new_id", sa.Text, nullable=False),
    )
