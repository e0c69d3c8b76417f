"""The schema. A change here needs a migration in `migrations/versions`; a test compares the two."""

from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    ColumnElement,
    DateTime,
    Dialect,
    Float,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
    column,
    func,
    true,
)

metadata = MetaData()


class UtcDateTime(TypeDecorator[datetime]):
    """An instant. SQLite keeps no zone, so both databases hold UTC."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class SafeText(TypeDecorator[str]):
    """Any text: PostgreSQL refuses a NUL, and both refuse half a surrogate pair."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace("\0", "\ufffd").encode(errors="replace").decode()


def required(name: str, kind: Any, default: Any = None, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, default=default, **options)


def new_table(name: str, *items: Any) -> Table:
    # An ID is never used twice, as buttons on old messages still carry theirs.
    identity = Column("id", Integer, primary_key=True)
    return Table(name, metadata, identity, required("airflow", SafeText), *items, sqlite_autoincrement=True)


def partial_index(name: str, only: ColumnElement[bool], *columns: str) -> Index:
    """For a few rows among many. SQLite would use a whole index to look for the many, too."""
    return Index(name, *columns, sqlite_where=only, postgresql_where=only)


def _queue() -> list[Column[Any]]:
    """The columns of a table that workers claim rows from. With no `due_at` there is nothing to do."""
    return [
        Column("due_at", UtcDateTime, index=True),
        Column("leased_by", SafeText),
        Column("lease_until", UtcDateTime),
        required("attempts", Integer, 0),
    ]


environments = Table(
    "environments",
    metadata,
    Column("airflow", SafeText, primary_key=True),
    Column("leased_by", SafeText),
    Column("lease_until", UtcDateTime),
    Column("major", Integer),
    Column("cursor", UtcDateTime),
    Column("ended_read_at", UtcDateTime),
    Column("active_read_at", UtcDateTime),
    Column("dags_read_at", UtcDateTime),
    required("dags_read_seconds", Float, 0),
    Column("down_since", UtcDateTime),
)

jobs = new_table(
    "jobs",
    required("kind", SafeText),
    required("key", SafeText),
    # The earliest time for which the job was added again since its last run began.
    Column("rerun_at", UtcDateTime),
    Column("failing_since", UtcDateTime),
    required("last_error", SafeText, ""),
    *_queue(),
    UniqueConstraint("kind", "airflow", "key"),
    Index("ix_jobs_queue", "kind", "airflow", "due_at"),
)

dags = new_table(
    "dags",
    required("dag_id", SafeText),
    required("dag", JSON),
    # A DAG whose file broke leaves Airflow's list, but its alerts still need its tags and file.
    Column("gone_at", UtcDateTime),
    Column("unannounced_since", UtcDateTime, index=True),
    # The title of each argument that has one, by the argument's name.
    Column("titles", JSON),
    UniqueConstraint("airflow", "dag_id"),
)

runs = new_table(
    "runs",
    required("dag_id", SafeText),
    required("run_id", SafeText),
    required("state", SafeText),
    required("run_type", SafeText, "manual"),
    Column("logical_date", UtcDateTime),
    Column("due_at", UtcDateTime),
    Column("started_at", UtcDateTime),
    Column("ended_at", UtcDateTime),
    required("triggered_by", SafeText, ""),
    Column("owner_id", SafeText, index=True),
    Column("approver_id", SafeText),
    required("cancel", SafeText, ""),
    Column("cancelled_by", SafeText),
    required("cancelled_by_name", SafeText, ""),
    required("rejected_by", SafeText, ""),
    required("followed", Boolean, False),
    Column("conf", JSON),
    required("secret_names", JSON, []),
    required("dated", Boolean, False),
    required("progress", JSON, {}),
    required("failing", JSON, {}),
    required("causes", JSON, {}),
    required("links", JSON, []),
    required("published", JSON, []),
    required("problem", SafeText, ""),
    required("task_marks", JSON, []),
    required("endings", Integer, 0),
    required("ending_token", SafeText, ""),
    Column("result", SafeText),
    required("is_classified", Boolean, False),
    required("is_resumed", Boolean, False),
    required("has_repeated_task", Boolean, False),
    required("changed_at", UtcDateTime),
    required("created_at", UtcDateTime),
    UniqueConstraint("airflow", "dag_id", "run_id"),
    Index("ix_runs_state", "state", "airflow", "ended_at"),
    Index("ix_runs_run_id", "run_id", "airflow", "dag_id"),
    Index("ix_runs_dag_state", "dag_id", "airflow", "state", "changed_at"),
    Index("ix_runs_dag_end", "state", "dag_id", "airflow", "ended_at"),
    Index("ix_runs_dag_date", "dag_id", "airflow", "logical_date"),
    Index("ix_runs_type", "run_type", "dag_id", "airflow", "due_at"),
    partial_index("ix_runs_followed", column("followed") == true(), "airflow", "changed_at"),
)
# Where a run stands in its DAG's history.
run_start = func.coalesce(runs.c.started_at, runs.c.due_at, runs.c.created_at)
Index("ix_runs_dag_start", runs.c.dag_id, runs.c.airflow, run_start)

endings = new_table(
    "endings",
    required("run_pk", Integer),
    required("number", Integer),
    required("state", SafeText),
    required("result", SafeText),
    required("at", UtcDateTime),
    Column("seconds", Float),
    required("ended_by", SafeText, ""),
    Column("failed", JSON),
    Column("snapshot", JSON),
    required("explanation", SafeText, ""),
    required("cause", SafeText, ""),
    required("causes", JSON, {}),
    required("needs_alerts", Boolean, False, index=True),
    required("is_diagnosed", Boolean, False),
    UniqueConstraint("run_pk", "number"),
)

task_failures = new_table(
    "task_failures",
    required("run_pk", Integer),
    required("key", SafeText),
    required("ending_number", Integer),
    required("task", JSON),
    required("state", SafeText),
    required("map_label", SafeText, ""),
    required("cause", SafeText, ""),
    required("has_log", Boolean, False),
    required("is_notified", Boolean, False),
    required("needs_alerts", Boolean, False, index=True),
    UniqueConstraint("run_pk", "key"),
)

requests = new_table(
    "requests",
    required("key", SafeText, index=True),
    required("action", SafeText),
    required("outcome", SafeText, index=True),
    required("dag_id", SafeText),
    Column("run_pk", Integer, index=True),
    required("user_id", SafeText),
    required("user_name", SafeText),
    required("channel", SafeText),
    Column("thread_pk", Integer),
    required("payload", JSON),
    required("terms", JSON, []),
    Column("decided_by", SafeText),
    required("has_written", Boolean, False),
    required("expires_at", UtcDateTime),
    required("created_at", UtcDateTime, index=True),
    partial_index("ix_requests_done", column("outcome") == "done", "user_id", "action"),
)

messages = new_table(
    "messages",
    required("key", SafeText, unique=True),
    required("kind", SafeText),
    required("channel", SafeText),
    Column("user_id", SafeText),
    Column("parent_pk", Integer, index=True),
    Column("run_pk", Integer, index=True),
    Column("subject_pk", Integer, index=True),
    required("data", JSON, {}),
    Column("diverted_from", SafeText),
    Column("sending_since", UtcDateTime),
    Column("ts", SafeText, index=True),
    required("content_hash", SafeText, ""),
    required("is_gone", Boolean, False),
    required("is_urgent", Boolean, True),
    required("revision", Integer, 0),
    required("awaits_root", Boolean, False),
    partial_index("ix_messages_awaits_root", column("awaits_root") == true(), "airflow"),
    required("created_at", UtcDateTime),
    *_queue(),
)

# Slack gives a private channel a new ID when it is shared with another organisation.
# The settings may still name the old one.
channel_moves = Table(
    "channel_moves", metadata, Column("old_id", SafeText, primary_key=True), required("new_id", SafeText)
)

audit = new_table(
    "audit",
    required("at", UtcDateTime, index=True),
    required("user_id", SafeText),
    required("user_name", SafeText),
    required("channel", SafeText),
    required("action", SafeText),
    required("dag_id", SafeText),
    required("run_id", SafeText),
    required("result", SafeText),
    required("detail", SafeText),
    Index("ix_audit_dag", "dag_id", "action"),
)
