"""Ranges no longer start Airflow backfills, and they remember what they have changed.

A range whose backfill exists goes on following it. One that has no backfill yet runs its days itself. If
Airflow did make the backfill and its answer was lost, those days have changed and are left alone.
"""

import sqlalchemy as sa
from alembic import op

NOT_ORDERED = (
    "It needs an Airflow backfill, which since dagbot's upgrade is a separate choice. Ask for it again."
)
MAYBE_ORDERED = (
    "dagbot was upgraded while it asked Airflow for a backfill. If Airflow made one, /dag-status shows it. "
    "Otherwise ask again."
)
_CHANGES = {"create": "created", "clear": "cleared", "retry": "retried"}

ranges = sa.table(
    "ranges",
    *map(sa.column, ("id", "backfill_id", "backfill_before", "run_id_stem", "finished_at")),
    sa.column("needs_backfill", sa.Boolean),
)
days = sa.table(
    "range_runs",
    *map(sa.column, ("id", "range_pk", "step", "phase", "run_id", "standing", "reason")),
    *map(sa.column, ("mark_before", "token_after")),
    sa.column("logical_date", sa.DateTime),
    sa.column("is_new", sa.Boolean),
    sa.column("changes", sa.JSON),
)
requests = sa.table("requests", sa.column("id"), sa.column("action"), sa.column("payload", sa.JSON))


def upgrade() -> None:
    op.add_column("ranges", sa.Column("yields_since", sa.DateTime))
    op.add_column("ranges", sa.Column("previewed_at", sa.DateTime))
    op.add_column("ranges", sa.Column("is_dag_paused", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("ranges", sa.Column("code", sa.Text))
    op.add_column("range_runs", sa.Column("state_before", sa.Text))
    op.add_column("range_runs", sa.Column("token_after", sa.DateTime))
    op.add_column("range_runs", sa.Column("changes", sa.JSON, nullable=False, server_default="[]"))
    _record_what_was_done()
    _take_over_unordered_backfills()
    _rename_requests_for_backfills()
    op.drop_column("ranges", "backfill_before")
    op.drop_column("ranges", "needs_backfill")
    op.alter_column("range_runs", "standing", new_column_name="status")
    op.alter_column("range_runs", "mark_before", new_column_name="token_before")


def _record_what_was_done() -> None:
    is_open = days.c.range_pk.in_(sa.select(ranges.c.id).where(ranges.c.finished_at.is_(None)))
    started = days.update().where(is_open, days.c.phase == "started")
    # Format 2 counted a run that someone else made first as the range's own.
    op.execute(
        started.where(days.c.step == "create", ~days.c.is_new).values(
            phase="dropped", standing="left_alone", reason="It got a run in Airflow after the preview."
        )
    )
    op.execute(
        started.where(days.c.standing.not_in(("waiting", "running", "ending"))).values(
            token_after=days.c.mark_before
        )
    )
    for step, change in _CHANGES.items():
        op.get_bind().execute(started.where(days.c.step == step).values(changes=[change]))


def _take_over_unordered_backfills() -> None:
    db = op.get_bind()
    query = sa.select(
        *(days.c.id, days.c.logical_date, days.c.run_id, days.c.is_new),
        *(ranges.c.run_id_stem, ranges.c.needs_backfill, ranges.c.backfill_before),
    ).where(
        days.c.range_pk == ranges.c.id,
        ranges.c.backfill_id.is_(None),
        days.c.step == "backfill",
        days.c.phase.in_(("planned", "starting")),
    )
    for day in db.execute(query).all():
        values = {"step": "create" if day.is_new else "clear", "phase": "planned"}
        values["run_id"] = day.run_id or f"{day.run_id_stem}__for_{day.logical_date:%Y-%m-%dT%H:%M:%S}"
        if day.needs_backfill:
            reason = NOT_ORDERED if day.backfill_before is None else MAYBE_ORDERED
            values |= {"phase": "dropped", "standing": "left_alone", "reason": reason}
        db.execute(days.update().where(days.c.id == day.id).values(values))


def _rename_requests_for_backfills() -> None:
    """Their preview promised what only a backfill does. A request that is over has no payload."""
    db = op.get_bind()
    for request in db.execute(
        sa.select(requests).where(requests.c.action.in_(("fill days", "rerun days")))
    ).all():
        if request.payload.get("needs_backfill"):
            db.execute(requests.update().where(requests.c.id == request.id).values(action="backfill"))
