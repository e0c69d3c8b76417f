"""Format 2, of release 0.2.0. It uses no model or table of the bot, as those change later."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from alembic import op

from bot.kernel.database.migrations.format_1_secrets import remove_secrets

revision = "2"
down_revision = "1"

_BATCH = 1000
_ORIGINS = {"scheduled": "schedule", "asset_triggered": "schedule", "backfill": "backfill"}


def upgrade() -> None:
    remove_secrets()
    _rename()
    _add_results_of_runs()
    _convert_incidents()
    _add_task_marks()
    _add_task_failures()
    _add_ranges()
    _add_lineages()
    _add_bookings()
    _add_maintenance()
    _add_on_call()
    _add_indexes()


def _rename() -> None:
    """Tables, columns and keys that have a new name."""
    op.rename_table("sites", "environments")
    op.execute("ALTER TABLE subscriptions RENAME COLUMN wishes TO options")
    db, drafts = op.get_bind(), sa.table("drafts", sa.column("id"), sa.column("data", sa.JSON))
    for pk, data in db.execute(sa.select(drafts)).all():
        if "env" in data:
            data["env_label"] = data.pop("env")
            db.execute(drafts.update().where(drafts.c.id == pk).values(data=data))


def _add_results_of_runs() -> None:
    """An ending has a result, and is told from the next by the run's start rather than by its end."""
    op.add_column("runs", sa.Column("result", sa.Text))
    for table, name in [
        ("runs", "cancel"),
        ("runs", "cancelled_by_name"),
        ("endings", "cancelled_by_name"),
        ("endings", "result"),
    ]:
        op.add_column(table, sa.Column(name, sa.Text, nullable=False, server_default=""))
    for name in ("is_judged", "is_resumed"):
        op.add_column("runs", sa.Column(name, sa.Boolean, nullable=False, server_default=sa.false()))
    metadata = sa.MetaData()
    runs, endings, requests = (
        sa.Table(name, metadata, autoload_with=op.get_bind()) for name in ("runs", "endings", "requests")
    )
    _name_cancellers(runs, endings, requests)
    _add_results(runs, endings)
    _renew_marks(runs, requests)
    op.execute("ALTER TABLE endings DROP COLUMN cancelled_by")


def _name_cancellers(runs: sa.Table, endings: sa.Table, requests: sa.Table) -> None:
    for table in (runs, endings):
        name = sa.select(sa.func.max(requests.c.user_name)).where(requests.c.user_id == table.c.cancelled_by)
        cancelled = table.update().where(table.c.cancelled_by.is_not(None))
        op.execute(cancelled.values(cancelled_by_name=sa.func.coalesce(name.scalar_subquery(), "")))
    being_cancelled = runs.c.cancelled_by.is_not(None) & runs.c.state.in_(("queued", "running"))
    op.execute(runs.update().where(being_cancelled).values(cancel="sent"))


def _add_results(runs: sa.Table, endings: sa.Table) -> None:
    """A success keeps the word that its notice had. No run counts as judged, so a status reads its tasks."""
    failed = sa.cast(endings.c.failed, sa.Text)
    result = sa.case(
        (endings.c.state != "success", endings.c.state),
        (failed.like('%"task_id"%'), "succeeded_with_failures"),
        (failed.like('%"counts"%'), "succeeded"),
        else_="unknown",
    )
    op.execute(endings.update().values(result=result))
    last = sa.select(endings.c.result).where(
        endings.c.run_pk == runs.c.id, endings.c.number == runs.c.endings
    )
    of_success = sa.func.coalesce(last.scalar_subquery(), "unknown")
    over = runs.c.state.in_(("success", "failed", "cancelled", "deleted", "not_started"))
    op.execute(
        runs.update()
        .where(over)
        .values(result=sa.case((runs.c.state == "success", of_success), else_=runs.c.state))
    )


def _renew_marks(runs: sa.Table, requests: sa.Table) -> None:
    db = op.get_bind()
    open_retries = sa.select(requests.c.id, requests.c.payload, runs.c.ending_mark, runs.c.started_at).where(
        requests.c.run_pk == runs.c.id, requests.c.action == "retry", requests.c.due_at.is_not(None)
    )
    for row in db.execute(open_retries).all():
        if row.ending_mark and row.started_at and row.payload.get("mark") == row.ending_mark:
            payload = row.payload | {"mark": _mark(row)}
            db.execute(requests.update().where(requests.c.id == row.id).values(payload=payload))
    # A run that never started keeps its mark.
    marked = sa.select(runs.c.id, runs.c.ending_mark, runs.c.started_at).order_by(runs.c.id).limit(_BATCH)
    marked = marked.where(runs.c.ending_mark != "", runs.c.started_at.is_not(None))
    renew = runs.update().where(runs.c.id == sa.bindparam("pk")).values(ending_mark=sa.bindparam("mark"))
    after = 0
    while rows := db.execute(marked.where(runs.c.id > after)).all():
        db.execute(renew, [{"pk": row.id, "mark": _mark(row)} for row in rows])
        after = rows[-1].id


def _mark(row: Any) -> str:
    return f"{row.ending_mark.partition('|')[0]}|{row.started_at.replace(tzinfo=UTC).timestamp()}"


def _convert_incidents() -> None:
    """An incident becomes a set of runs with a phase. A subscription remembers its maker and rights."""
    _add("subscriptions", "maker_id", sa.Text, "")
    op.add_column("subscriptions", sa.Column("rights", sa.JSON))
    op.execute("UPDATE subscriptions SET maker_id = user_id")

    _add("incidents", "phase", sa.Text, "open")
    _add("incidents", "finding", sa.JSON, "{}")
    _add("incidents", "runs", sa.JSON, "[]")
    _add("incidents", "others_failed", sa.Integer, "0")
    _add("incidents", "is_held", sa.Boolean, sa.false())
    _add("incidents", "needs_review", sa.Boolean, sa.false())
    _add("incidents", "began_at", sa.DateTime, "2000-01-01 00:00:00")
    op.add_column("incidents", sa.Column("failed_at", sa.DateTime))
    op.add_column("incidents", sa.Column("storm_pk", sa.Integer))
    for column in ("needs_review", "storm_pk"):
        op.create_index(f"ix_incidents_{column}", "incidents", [column])

    db, schema = op.get_bind(), sa.MetaData()
    schema.reflect(db, only=("incidents", "messages", "runs", "endings"))
    incidents, messages = schema.tables["incidents"], schema.tables["messages"]
    pings: dict[int, list[str]] = {}
    for old in db.execute(sa.select(incidents)).all():
        db.execute(incidents.update().where(incidents.c.id == old.id).values(_converted(db, schema, old)))
        if old.message_pk and old.mentions:
            pings.setdefault(old.message_pk, []).extend(old.mentions)
    for pk, ping in pings.items():
        data = db.scalar(sa.select(messages.c.data).where(messages.c.id == pk)) or {}
        db.execute(
            messages.update()
            .where(messages.c.id == pk)
            .values(data=data | {"ping": list(dict.fromkeys(ping))})
        )
    for column in ("summary", "error", "anchor_pk", "anchor_due_at", "is_dropped"):
        op.drop_column("incidents", column)


def _add(table: str, name: str, kind: Any, default: Any) -> None:
    op.add_column(table, sa.Column(name, kind, nullable=False, server_default=default))


def _converted(db: sa.Connection, schema: sa.MetaData, old: sa.Row[Any]) -> dict[str, Any]:
    is_worded_anew = old.event in ("missed", "outage")
    finding = {
        "text": "" if is_worded_anew else old.summary,
        "is_paused": is_worded_anew and old.summary.endswith("paused."),
        "error": old.error,
        "due_at": _text(old.anchor_due_at) if old.anchor_due_at and old.event != "failure" else None,
    }
    values = {"finding": finding, "began_at": old.opened_at}
    if old.closed_at:
        is_momentary = old.event in ("success", "new_dag")
        return values | {
            "phase": "unfollowed" if old.is_dropped else "closed" if is_momentary else "recovered"
        }
    if old.message_pk is None:
        values |= {"is_held": True, "mentions": []}
    if old.event == "failure" and (failures := _failures(db, schema, old)):
        runs = {row.run_pk: _member(row) for row in sorted(failures, key=lambda row: row.number)}
        times = [row.at for row in failures]
        # The first review finds which of them are still failed.
        values |= {
            "runs": list(runs.values()),
            "began_at": min(times),
            "failed_at": max(times),
            "needs_review": True,
        }
    return values


def _failures(db: sa.Connection, schema: sa.MetaData, old: sa.Row[Any]) -> list[sa.Row[Any]]:
    """Format 1 kept only their count, the latest, and the latest that was scheduled."""
    runs, endings = schema.tables["runs"].c, schema.tables["endings"].c
    dates = (runs.due_at, runs.logical_date, runs.created_at)
    query = (
        sa.select(endings.id, endings.run_pk, endings.number, endings.at, runs.run_id, runs.run_type, *dates)
        .where(runs.id == endings.run_pk, runs.airflow == old.airflow, runs.dag_id == old.dag_id)
        .where(endings.state == "failed", ~endings.needs_alerts)
        .order_by(endings.id.desc())
    )
    found = db.execute(query).all()
    counted = [row for row in found if row.id <= old.ending_pk][: old._mapping["count"]]
    return [row for row in found if row in counted or row.at >= old.opened_at or row.run_pk == old.anchor_pk]


def _member(row: sa.Row[Any]) -> dict[str, Any]:
    origin = _ORIGINS.get(row.run_type, "manual")
    date = row.due_at if origin == "schedule" else row.logical_date or row.due_at
    return {
        "run_pk": row.run_pk,
        "run_id": row.run_id,
        "origin": origin,
        "date": _text(date or row.created_at),
        "status": "failed",
        "at": _text(row.at),
        "endings": row.number,
        "ending_pk": row.id,
    }


def _text(moment: datetime) -> str:
    return moment.replace(tzinfo=UTC).isoformat()


def _add_task_marks() -> None:
    """The tasks of a run that people marked or skipped from Slack."""
    op.add_column("runs", sa.Column("task_marks", sa.JSON(), nullable=False, server_default="[]"))


def _add_task_failures() -> None:
    """The failed tries of tasks, and their summaries on runs and endings."""
    for table, column in (("runs", "failing"), ("runs", "causes"), ("endings", "causes")):
        op.add_column(table, sa.Column(column, sa.JSON, nullable=False, server_default="{}"))
    op.create_table(
        "task_failures",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("airflow", sa.Text, nullable=False),
        sa.Column("run_pk", sa.Integer, nullable=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("ending_number", sa.Integer, nullable=False),
        sa.Column("task", sa.JSON, nullable=False),
        sa.Column("standing", sa.Text, nullable=False),
        sa.Column("map_label", sa.Text, nullable=False),
        sa.Column("cause", sa.Text, nullable=False),
        sa.Column("has_log", sa.Boolean, nullable=False),
        sa.Column("is_told", sa.Boolean, nullable=False),
        sa.Column("needs_alerts", sa.Boolean, nullable=False, index=True),
        sa.Column("due_at", sa.DateTime, index=True),
        sa.Column("leased_by", sa.Text),
        sa.Column("lease_until", sa.DateTime),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.UniqueConstraint("run_pk", "key"),
        sqlite_autoincrement=True,
    )


def _columns(required: bool, **kinds: Any) -> list[sa.Column[Any]]:
    return [sa.Column(name, kind, nullable=not required) for name, kind in kinds.items()]


def _add_ranges() -> None:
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


def _add_lineages() -> None:
    """Adds what runs and DAGs wait for and hold up, and who waits for a DAG's next run."""
    texts = ("airflow", "dag_id", "run_id", "stage", "task_states", "root_key", "root_dag_id")
    op.create_table(
        "lineages",
        sa.Column("id", sa.Integer, primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in texts),
        sa.Column("run_pk", sa.Integer, index=True),
        sa.Column("last_run_pk", sa.Integer, index=True),
        sa.Column("lineage", sa.JSON, nullable=False),
        sa.Column("is_complete", sa.Boolean, nullable=False),
        sa.Column("is_urgent", sa.Boolean, nullable=False),
        sa.Column("due_at", sa.DateTime, index=True),
        sa.Column("read_at", sa.DateTime),
        sa.Column("changed_at", sa.DateTime, nullable=False),
        sa.UniqueConstraint("airflow", "dag_id", "run_id"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "next_run_followers",
        sa.Column("id", sa.Integer, primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("airflow", "dag_id", "user_id")),
        sa.Column("channel", sa.Text),
        sa.Column("since", sa.DateTime, nullable=False),
        sqlite_autoincrement=True,
    )
    op.add_column("messages", sa.Column("awaits_root", sa.Boolean, nullable=False, server_default=sa.false()))
    op.create_index("ix_messages_awaits_root", "messages", ["awaits_root"])


def _add_bookings() -> None:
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


def _add_maintenance() -> None:
    op.create_table(
        "maintenances",
        sa.Column("id", sa.Integer, primary_key=True),
        *(
            sa.Column(name, sa.Text, nullable=False)
            for name in (
                *("airflow", "key", "selector", "user_id", "user_name", "channel", "reason"),
                *("timer_user_id", "resumed_by", "resumer_id"),
            )
        ),
        *(
            sa.Column(name, sa.DateTime)
            for name in ("until", "resuming_since", "log_read_at", "finished_at", "due_at", "lease_until")
        ),
        sa.Column("is_unchecked", sa.Boolean, nullable=False),
        sa.Column("is_delayed", sa.Boolean, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("leased_by", sa.Text),
        sa.Column("attempts", sa.Integer, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "holds",
        sa.Column("id", sa.Integer, primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("airflow", "dag_id", "state", "detail")),
        sa.Column("maintenance_pk", sa.Integer, nullable=False),
        *(sa.Column(name, sa.DateTime) for name in ("paused_at", "logged_at", "ended_at")),
        sa.Column("catch_up", sa.JSON),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_maintenances_due_at", "maintenances", ["due_at"])
    op.create_index("ix_holds_maintenance_pk", "holds", ["maintenance_pk"])
    op.create_index("ix_holds_ended_at", "holds", ["ended_at"])


def _add_on_call() -> None:
    """The owners and runbooks of incidents, and the times of digests."""
    op.add_column("incidents", sa.Column("ownership", sa.JSON, nullable=False, server_default="{}"))
    op.add_column(
        "incidents", sa.Column("still_stands", sa.Boolean, nullable=False, server_default=sa.false())
    )
    op.add_column("incidents", sa.Column("runbook", sa.Text))
    op.create_index("ix_incidents_still_stands", "incidents", ["still_stands"])
    op.add_column("subscriptions", sa.Column("digest_due_at", sa.DateTime))
    op.add_column("subscriptions", sa.Column("digest_sent_at", sa.DateTime))
    op.create_index("ix_subscriptions_digest_due_at", "subscriptions", ["digest_due_at"])


def _add_indexes() -> None:
    """Indexes that keep each query's cost apart from the amount of finished work."""
    for table, name in (
        ("runs", "ix_runs_state"),
        ("runs", "ix_runs_followed"),
        ("messages", "ix_messages_awaits_root"),
        ("incidents", "ix_incidents_subject"),
        ("lineages", "ix_lineages_due_at"),
    ):
        op.drop_index(name, table)
    op.create_index("ix_runs_state", "runs", ["state", "airflow", "ended_at"])
    op.create_index("ix_runs_run_id", "runs", ["run_id", "airflow", "dag_id"])
    op.create_index("ix_runs_dag_state", "runs", ["dag_id", "airflow", "state", "changed_at"])
    op.create_index("ix_runs_dag_end", "runs", ["state", "dag_id", "airflow", "ended_at"])
    op.create_index("ix_runs_dag_date", "runs", ["dag_id", "airflow", "logical_date"])
    op.create_index(
        "ix_runs_dag_start",
        "runs",
        ["dag_id", "airflow", sa.text("coalesce(started_at, due_at, created_at)")],
    )
    op.create_index("ix_runs_type", "runs", ["run_type", "dag_id", "airflow", "due_at"])
    op.create_index("ix_requests_outcome", "requests", ["outcome"])
    op.create_index("ix_incidents_subject", "incidents", ["subject", "closed_at"])
    op.create_index("ix_lineages_due", "lineages", ["airflow", "due_at"])
    op.create_index("ix_audit_dag", "audit", ["dag_id", "action"])
    for name, table, columns, only in (
        ("ix_runs_followed", "runs", ["airflow", "changed_at"], sa.column("followed") == sa.true()),
        ("ix_messages_awaits_root", "messages", ["airflow"], sa.column("awaits_root") == sa.true()),
        ("ix_messages_storms", "messages", ["channel"], sa.column("kind") == "storm"),
    ):
        op.create_index(name, table, columns, sqlite_where=only, postgresql_where=only)
