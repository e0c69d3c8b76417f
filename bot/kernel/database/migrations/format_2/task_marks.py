"""The tasks of a run that people marked or skipped from Slack."""

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    op.add_column("runs", sa.Column("task_marks", sa.JSON(), nullable=False, server_default="[]"))
