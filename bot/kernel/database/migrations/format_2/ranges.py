"""Adds the tables for ranges of days."""

from typing import Any

import sqlalchemy as sa
from alembic import op


def _columns(required: bool, **kinds: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=not required) for name, kind in kinds.items()]


def upgrade() -> None:
    text, number, flag, moment = sa.Text, sa.Integer, sa.Boolean, sa.DateTime
    op.create_table(
        "ranges",
        sa.Column("id", number, primary_key=True),
        *_columns(True, airflow=text, dag_id=text, span=sa.JSON, choice=sa.JSON, created_at=moment),
        *_columns(True, conf=sa.JSON, sealed=text, secret_names=sa.JSON, note=text, problem=text),
        *_columns(True, needs_backfill=flag, wants_run_id=flag, depends_on_past=flag, run_id_stem=text),
        *_columns(
            True, is_paused=flag, is_cancelled=flag, cancelled_by_name=text, round=number, attempts=number
        ),
        *_columns(False, request_pk=number, user_id=text, round_user_id=text),
        *_columns(False, backfill_id=number, backfill_before=number, usual_seconds=sa.Float),
        *_columns(False, cancelled_by=text, checked_at=moment, finished_at=moment),
        *_columns(False, due_at=moment, leased_by=text, lease_until=moment),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "range_runs",
        sa.Column("id", number, primary_key=True),
        *_columns(True, airflow=text, range_pk=number, logical_date=moment, slot=sa.JSON, run_id=text),
        *_columns(True, step=text, phase=text, standing=text, is_new=flag),
        *_columns(True, failed_task=text, reason=text, cause=text),
        *_columns(False, mark_before=moment, seconds=sa.Float),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_ranges_due_at", "ranges", ["due_at"])
    op.create_index("ix_ranges_finished_at", "ranges", ["finished_at"])
    op.create_index("ix_range_runs_run", "range_runs", ["range_pk", "run_id"])
