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


class Moment(TypeDecorator[datetime]):
    """An instant. SQLite keeps no zone, so both databases hold UTC."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class Words(TypeDecorator[str]):
    """Any text: PostgreSQL refuses a NUL, and both refuse half a surrogate pair."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace("\0", "\ufffd").encode(errors="replace").decode()


def _required(name: str, kind: Any, default: Any = None, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, default=default, **options)


def _table(name: str, *items: Any) -> Table:
    # An ID is never used twice, as buttons on old messages still carry theirs.
    identity = Column("id", Integer, primary_key=True)
    return Table(name, metadata, identity, _required("airflow", Words), *items, sqlite_autoincrement=True)


def _partial_index(name: str, only: ColumnElement[bool], *columns: str) -> Index:
    """For a few rows among many. SQLite would use a whole index to look for the many, too."""
    return Index(name, *columns, sqlite_where=only, postgresql_where=only)


def _queue() -> list[Column[Any]]:
    """The columns of a table that workers claim rows from. With no `due_at` there is nothing to do."""
    return [
        Column("due_at", Moment, index=True),
        Column("leased_by", Words),
        Column("lease_until", Moment),
        _required("attempts", Integer, 0),
    ]


environments = Table(
    "environments",
    metadata,
    Column("airflow", Words, primary_key=True),
    Column("leased_by", Words),
    Column("lease_until", Moment),
    Column("major", Integer),
    Column("cursor", Moment),
    Column("ended_read_at", Moment),
    Column("active_read_at", Moment),
    Column("dags_read_at", Moment),
    _required("dags_read_seconds", Float, 0),
    Column("down_since", Moment),
)

jobs = _table(
    "jobs",
    _required("kind", Words),
    _required("key", Words),
    # The earliest time for which the job was added again since its last run began.
    Column("rerun_at", Moment),
    Column("failing_since", Moment),
    _required("last_error", Words, ""),
    *_queue(),
    UniqueConstraint("kind", "airflow", "key"),
    Index("ix_jobs_queue", "kind", "airflow", "due_at"),
)

dags = _table(
    "dags",
    _required("dag_id", Words),
    _required("dag", JSON),
    # A DAG whose file broke leaves Airflow's list, but its alerts still need its tags and file.
    Column("gone_at", Moment),
    Column("unannounced_since", Moment, index=True),
    UniqueConstraint("airflow", "dag_id"),
)

runs = _table(
    "runs",
    _required("dag_id", Words),
    _required("run_id", Words),
    _required("state", Words),
    _required("run_type", Words, "manual"),
    Column("logical_date", Moment),
    Column("due_at", Moment),
    Column("started_at", Moment),
    Column("ended_at", Moment),
    _required("triggered_by", Words, ""),
    Column("owner_id", Words, index=True),
    Column("approver_id", Words),
    _required("cancel", Words, ""),
    Column("cancelled_by", Words),
    _required("cancelled_by_name", Words, ""),
    _required("followed", Boolean, False),
    Column("conf", JSON),
    _required("secret_names", JSON, []),
    _required("dated", Boolean, False),
    _required("progress", JSON, {}),
    _required("failing", JSON, {}),
    _required("causes", JSON, {}),
    _required("links", JSON, []),
    _required("published", JSON, []),
    _required("problem", Words, ""),
    _required("task_marks", JSON, []),
    _required("endings", Integer, 0),
    _required("ending_mark", Words, ""),
    Column("result", Words),
    _required("is_judged", Boolean, False),
    _required("is_resumed", Boolean, False),
    Column("refresh_at", Moment),
    _required("changed_at", Moment),
    _required("created_at", Moment),
    UniqueConstraint("airflow", "dag_id", "run_id"),
    Index("ix_runs_state", "state", "airflow", "ended_at"),
    Index("ix_runs_run_id", "run_id", "airflow", "dag_id"),
    Index("ix_runs_dag_state", "dag_id", "airflow", "state", "changed_at"),
    Index("ix_runs_dag_end", "state", "dag_id", "airflow", "ended_at"),
    Index("ix_runs_dag_date", "dag_id", "airflow", "logical_date"),
    Index("ix_runs_type", "run_type", "dag_id", "airflow", "due_at"),
    _partial_index("ix_runs_followed", column("followed") == true(), "airflow", "changed_at"),
)
# Where a run stands in its DAG's history.
run_start = func.coalesce(runs.c.started_at, runs.c.due_at, runs.c.created_at)
Index("ix_runs_dag_start", runs.c.dag_id, runs.c.airflow, run_start)

endings = _table(
    "endings",
    _required("run_pk", Integer),
    _required("number", Integer),
    _required("state", Words),
    _required("result", Words),
    _required("at", Moment),
    Column("seconds", Float),
    _required("cancelled_by_name", Words, ""),
    Column("failed", JSON),
    Column("snapshot", JSON),
    _required("explanation", Words, ""),
    _required("cause", Words, ""),
    _required("causes", JSON, {}),
    _required("needs_alerts", Boolean, False, index=True),
    _required("is_diagnosed", Boolean, False),
    UniqueConstraint("run_pk", "number"),
)

task_failures = _table(
    "task_failures",
    _required("run_pk", Integer),
    _required("key", Words),
    _required("ending_number", Integer),
    _required("task", JSON),
    _required("standing", Words),
    _required("map_label", Words, ""),
    _required("cause", Words, ""),
    _required("has_log", Boolean, False),
    _required("is_told", Boolean, False),
    _required("needs_alerts", Boolean, False, index=True),
    UniqueConstraint("run_pk", "key"),
)

requests = _table(
    "requests",
    _required("key", Words, index=True),
    _required("action", Words),
    _required("outcome", Words, index=True),
    _required("dag_id", Words),
    Column("run_pk", Integer, index=True),
    _required("user_id", Words),
    _required("user_name", Words),
    _required("channel", Words),
    Column("thread_pk", Integer),
    _required("payload", JSON),
    _required("terms", JSON, []),
    Column("decided_by", Words),
    _required("has_written", Boolean, False),
    _required("expires_at", Moment),
    _required("created_at", Moment, index=True),
)

messages = _table(
    "messages",
    _required("key", Words, unique=True),
    _required("kind", Words),
    _required("channel", Words),
    Column("user_id", Words),
    Column("parent_pk", Integer, index=True),
    Column("run_pk", Integer, index=True),
    Column("subject_pk", Integer, index=True),
    _required("data", JSON, {}),
    Column("diverted_from", Words),
    Column("sending_since", Moment),
    Column("ts", Words, index=True),
    _required("digest", Words, ""),
    _required("is_gone", Boolean, False),
    _required("is_urgent", Boolean, True),
    _required("revision", Integer, 0),
    _required("awaits_root", Boolean, False),
    _partial_index("ix_messages_awaits_root", column("awaits_root") == true(), "airflow"),
    _partial_index("ix_messages_storms", column("kind") == "storm", "channel"),
    _required("created_at", Moment),
    *_queue(),
)

questions = _table(
    "questions",
    _required("run_pk", Integer),
    _required("key", Words, unique=True),
    _required("question", JSON),
    _required("is_open", Boolean, True, index=True),
    Column("answered_by", Words),
    _required("only_in_airflow", Boolean, False),
)

ranges = _table(
    "ranges",
    _required("dag_id", Words),
    _required("span", JSON),
    _required("choice", JSON),
    Column("request_pk", Integer),
    Column("user_id", Words),
    Column("backfill_id", Integer),
    _required("conf", JSON, {}),
    _required("sealed", Words, ""),
    _required("secret_names", JSON, []),
    _required("wants_run_id", Boolean, False),
    _required("run_id_stem", Words, ""),
    _required("note", Words, ""),
    _required("depends_on_past", Boolean, False),
    Column("usual_seconds", Float),
    _required("is_paused", Boolean, False),
    _required("is_cancelled", Boolean, False),
    Column("cancelled_by", Words),
    _required("cancelled_by_name", Words, ""),
    _required("problem", Words, ""),
    _required("round", Integer, 0),
    Column("round_user_id", Words),
    Column("checked_at", Moment),
    Column("yields_since", Moment),
    Column("previewed_at", Moment),
    Column("code", Words),
    _required("created_at", Moment),
    Column("finished_at", Moment, index=True),
)

range_runs = _table(
    "range_runs",
    _required("range_pk", Integer),
    _required("logical_date", Moment),
    _required("slot", JSON),
    _required("step", Words),
    _required("phase", Words),
    _required("run_id", Words),
    _required("is_new", Boolean),
    Column("state_before", Words),
    Column("mark_before", Moment),
    Column("mark_after", Moment),
    _required("changes", JSON, []),
    _required("standing", Words, "waiting"),
    Column("seconds", Float),
    _required("failed_task", Words, ""),
    _required("reason", Words, ""),
    _required("cause", Words, ""),
    Index("ix_range_runs_run", "range_pk", "run_id"),
)

# What a run, or with no run ID a DAG, waits for and holds up.
lineages = _table(
    "lineages",
    _required("dag_id", Words),
    _required("run_id", Words),
    Column("run_pk", Integer, index=True),
    _required("lineage", JSON, {}),
    _required("stage", Words, ""),
    _required("task_states", Words, ""),
    # Copied from its chain, to find the chains that a run or a root concerns.
    _required("root_key", Words, ""),
    _required("root_dag_id", Words, ""),
    Column("last_run_pk", Integer, index=True),
    _required("is_complete", Boolean, False),
    _required("is_urgent", Boolean, False),
    Column("due_at", Moment),
    Column("read_at", Moment),
    _required("changed_at", Moment),
    Index("ix_lineages_due", "airflow", "due_at"),
    UniqueConstraint("airflow", "dag_id", "run_id"),
)

bookings = _table(
    "bookings",
    _required("dag_id", Words, index=True),
    _required("user_id", Words, index=True),
    _required("user_name", Words),
    _required("channel", Words),
    _required("terms", JSON),
    _required("request_pk", Integer),
    Column("approver_id", Words),
    _required("approver_name", Words, ""),
    _required("status", Words),
    Column("next_at", Moment),
    Column("skipped_at", Moment),
    Column("missed_at", Moment),
    _required("reason", Words, ""),
    _required("detail", Words, ""),
    _required("cancelled_by_name", Words, ""),
    _required("latest", JSON, []),
    _required("revision", Integer, 0),
    Column("finished_at", Moment),
)

next_run_followers = _table(
    "next_run_followers",
    _required("dag_id", Words),
    _required("user_id", Words),
    Column("channel", Words),
    _required("since", Moment),
)

subscriptions = _table(
    "subscriptions",
    _required("channel", Words),
    _required("user_id", Words),
    _required("maker_id", Words),
    Column("rights", JSON),
    _required("selector", JSON),
    _required("options", JSON),
    _required("since", Moment),
    Column("digest_due_at", Moment, index=True),
    Column("digest_sent_at", Moment),
)

# Slack gives a private channel a new ID when it is shared with another organisation.
# The settings may still name the old one.
channel_moves = Table(
    "channel_moves", metadata, Column("old_id", Words, primary_key=True), _required("new_id", Words)
)

mutes = _table(
    "mutes",
    _required("channel", Words),
    _required("dag_id", Words, ""),
    Column("subscription_pk", Integer),
    _required("user_id", Words),
    _required("until", Moment),
)

incidents = _table(
    "incidents",
    _required("channel", Words),
    _required("event", Words),
    _required("subject", Words),
    _required("dag_id", Words, ""),
    _required("phase", Words),
    _required("finding", JSON),
    _required("runs", JSON),
    Column("failed_at", Moment),
    _required("others_failed", Integer),
    _required("is_held", Boolean),
    _required("ownership", JSON, {}),
    _required("still_stands", Boolean, False, index=True),
    Column("runbook", Words),
    # One of its DAG's runs has changed since it was last reviewed.
    _required("needs_review", Boolean, False, index=True),
    _required("subscriber_id", Words),
    _required("mentions", JSON, []),
    _required("count", Integer, 1),
    Column("run_pk", Integer, index=True),
    Column("ending_pk", Integer),
    Column("storm_pk", Integer, index=True),
    _required("began_at", Moment),
    Column("message_pk", Integer, index=True),
    _required("opened_at", Moment, index=True),
    Column("closed_at", Moment, index=True),
    Index("ix_incidents_subject", "subject", "closed_at"),
)

# What an open form holds beyond its page. Never a secret.
drafts = _table(
    "drafts",
    _required("key", Words, unique=True),
    _required("user_id", Words),
    _required("data", JSON),
    _required("changed_at", Moment),
)

maintenances = _table(
    "maintenances",
    _required("key", Words),
    _required("selector", Words),
    _required("user_id", Words),
    _required("user_name", Words),
    _required("channel", Words),
    _required("reason", Words),
    Column("until", Moment),
    _required("timer_user_id", Words),
    Column("resuming_since", Moment),
    _required("resumed_by", Words, ""),
    _required("resumer_id", Words, ""),
    Column("log_read_at", Moment),
    _required("is_unchecked", Boolean, False),
    _required("is_delayed", Boolean, False),
    _required("created_at", Moment),
    Column("finished_at", Moment),
)

holds = _table(
    "holds",
    _required("maintenance_pk", Integer, index=True),
    _required("dag_id", Words),
    _required("state", Words),
    Column("paused_at", Moment),
    Column("logged_at", Moment),
    Column("catch_up", JSON),
    _required("detail", Words, ""),
    Column("ended_at", Moment, index=True),
)

audit = _table(
    "audit",
    _required("at", Moment, index=True),
    _required("user_id", Words),
    _required("user_name", Words),
    _required("channel", Words),
    _required("action", Words),
    _required("dag_id", Words),
    _required("run_id", Words),
    _required("result", Words),
    _required("detail", Words),
    Index("ix_audit_dag", "dag_id", "action"),
)
