"""Whether a request has sent a write to Airflow, and the tasks that a run had when it ended."""

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    op.add_column("requests", sa.Column("has_written", sa.Boolean, nullable=False, server_default=sa.false()))
    op.execute("UPDATE requests SET has_written = (attempts > 0)")
    op.add_column("endings", sa.Column("snapshot", sa.JSON))
