"""Adds the table of bookings."""

import sqlalchemy as sa
from alembic import op


def upgrade() -> None:
    required = {
        sa.Text: "airflow dag_id user_id user_name channel status reason detail "
        "approver_name cancelled_by_name",
        sa.JSON: "terms latest",
        sa.Integer: "request_pk revision attempts",
    }
    optional = {
        sa.Text: "approver_id leased_by",
        sa.DateTime: "next_at skipped_at missed_at finished_at due_at lease_until",
    }
    op.create_table(
        "bookings",
        sa.Column("id", sa.Integer, primary_key=True),
        *(
            sa.Column(name, kind, nullable=False)
            for kind, names in required.items()
            for name in names.split()
        ),
        *(sa.Column(name, kind) for kind, names in optional.items() for name in names.split()),
        sqlite_autoincrement=True,
    )
    for name in ("due_at", "user_id", "dag_id"):
        op.create_index(f"ix_bookings_{name}", "bookings", [name])
