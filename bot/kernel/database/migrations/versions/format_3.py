"""Format 3. It uses no model or table of the bot, as those change later."""

import sqlalchemy as sa
from alembic import op

revision = "3"
down_revision = "2"
_KINDS = {"": "manual", "Triggered by assets": "asset", "Triggered by datasets": "asset"}
dags = sa.table("dags", sa.column("id"), sa.column("dag", sa.JSON))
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
_QUEUE_COLUMNS = ("due_at", "leased_by", "lease_until", "attempts")
jobs = sa.table("jobs", *map(sa.column, ("kind", "airflow", "key", "last_error", *_QUEUE_COLUMNS)))
messages = sa.table(
    "messages", *map(sa.column, ("id", "kind", "airflow", "subject_pk", "due_at")), sa.column("data", sa.JSON)
)
RENAMED_COLUMNS = (
    ("runs", "is_judged", "is_classified"),
    ("runs", "ending_mark", "ending_token"),
    ("endings", "cancelled_by_name", "ended_by"),
    ("task_failures", "standing", "state"),
    ("task_failures", "is_told", "is_notified"),
)
_LINEAGE_JOB = """CASE WHEN is_urgent THEN 'lineage_for_alert'
    WHEN due_at <= changed_at THEN 'lineage' ELSE 'recheck_lineage' END"""
# Any time in the past will do. It is read from a column because the databases write times differently.
_AT_ONCE = """COALESCE((SELECT MIN(since) FROM subscriptions), (SELECT MIN(created_at) FROM runs),
    (SELECT MIN(opened_at) FROM incidents))"""
_TO_REVIEW = """id IN (SELECT run_pk FROM endings WHERE needs_alerts)
    OR id IN (SELECT run_pk FROM task_failures WHERE needs_alerts)"""


def upgrade() -> None:
    _record_writes()
    _add_channel_moves()
    _add_schedule_kinds()
    _convert_ranges()
    _add_jobs()
    _convert_outbox()
    _convert_runs()
    _queue_follow_ups()
    _convert_alerts()
    _group_incidents()
    _add_retry_plans()
    op.add_column("dags", sa.Column("titles", sa.JSON))


def _record_writes() -> None:
    """Whether a request has sent a write to Airflow, and the tasks that a run had when it ended."""
    done = sa.column("outcome") == "done"
    op.create_index(
        "ix_requests_done", "requests", ["user_id", "action"], sqlite_where=done, postgresql_where=done
    )
    op.add_column("requests", sa.Column("has_written", sa.Boolean, nullable=False, server_default=sa.false()))
    op.execute("UPDATE requests SET has_written = (attempts > 0)")
    op.add_column("endings", sa.Column("snapshot", sa.JSON))


def _add_channel_moves() -> None:
    """Adds the table of channels whose ID has changed."""
    op.create_table(
        "channel_moves",
        sa.Column("old_id", sa.Text, primary_key=True),
        sa.Column("new_id", sa.Text, nullable=False),
    )


def _add_schedule_kinds() -> None:
    """Stored DAGs get a kind of schedule.

    Format 2 did not keep enough to tell a timetable from its author's words. So a DAG with a schedule counts
    as custom, about which the bot assumes nothing, until the DAG list is next read.
    """
    db = op.get_bind()
    changes = [
        {"pk": pk, "dag": dag | {"kind": _KINDS.get(dag.get("schedule", ""), "custom"), "timetable": ""}}
        for pk, dag in db.execute(sa.select(dags))
    ]
    if changes:
        db.execute(dags.update().where(dags.c.id == sa.bindparam("pk")), changes)


def _convert_ranges() -> None:
    """Ranges no longer start Airflow backfills, and they remember what they have changed.

    A range whose backfill exists goes on following it. One that has no backfill yet runs its days itself. If
    Airflow did make the backfill and its answer was lost, those days have changed and are left alone.
    """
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


def _add_jobs() -> None:
    """Adds the table of jobs, and moves into it the work that other tables queued in columns of their own."""
    op.create_table(
        "jobs",
        sa.Column("id", sa.Integer, primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("airflow", "kind", "key", "last_error")),
        *(sa.Column(name, sa.DateTime) for name in ("rerun_at", "failing_since", "lease_until")),
        sa.Column("due_at", sa.DateTime, index=True),
        sa.Column("leased_by", sa.Text),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.UniqueConstraint("kind", "airflow", "key"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_jobs_queue", "jobs", ["kind", "airflow", "due_at"])
    op.add_column("endings", sa.Column("is_diagnosed", sa.Boolean, nullable=False, server_default=sa.false()))
    op.execute("UPDATE endings SET is_diagnosed = (attempts > 0 AND leased_by IS NULL)")
    for table, kind in {
        "requests": "'request'",
        "ranges": "'range'",
        "maintenances": "'maintenance'",
        "bookings": "'booking'",
        "endings": "CASE WHEN state = 'failed' THEN 'diagnose_failure' ELSE 'diagnose_ending' END",
        "task_failures": "'task_log'",
    }.items():
        carry_over(table, "due_at IS NOT NULL", kind=kind, **{name: name for name in _QUEUE_COLUMNS})
        op.drop_index(f"ix_{table}_due_at", table)
        for name in _QUEUE_COLUMNS:
            op.drop_column(table, name)
    carry_over(
        "runs",
        "run_type = 'backfill' AND state IN ('queued', 'running')",
        kind="'adopt_backfill'",
        key="dag_id",
        due_at="(SELECT MIN(created_at) FROM runs)",
    )


def carry_over(table: str, where: str, *, kind: str, due_at: str, key: str = "id", **others: str) -> None:
    """Adds a job for each row of `table` that meets `where`. Each value is SQL, so quote a constant.

    Rows that give the same job in every column give it once.
    """
    defaults = {"airflow": "airflow", "attempts": "0", "last_error": "''"}
    values = defaults | {"kind": kind, "key": f"CAST({key} AS TEXT)", "due_at": due_at} | others
    columns = (sa.literal_column(sql, sa.Text).label(f"job_{name}") for name, sql in values.items())
    source = sa.select(*columns).select_from(sa.table(table)).where(sa.text(where)).distinct()
    op.execute(jobs.insert().from_select(list(values), source))


def _convert_outbox() -> None:
    """Turns the outbox's rows that were tasks, and not messages, into jobs."""
    db, c = op.get_bind(), messages.c
    is_task = c.kind.in_(("mentions", "spares"))
    for row in db.execute(sa.select(messages).where(is_task, c.due_at.is_not(None))).all():
        if row.kind == "spares":
            spare = row.data.get("spare")
            kind, key = (
                ("remove_duplicate", " ".join(spare)) if spare else ("find_duplicates", row.subject_pk)
            )
            airflow = ""
        else:
            kind, airflow, key = "send_copies", row.airflow, row.subject_pk
            data = db.scalar(sa.select(c.data).where(c.id == row.subject_pk)) or {}
            data["mentioned"] = row.data.get("ping", [])
            data["request_pk"] = row.data.get("request_pk") or data.get("request_pk")
            db.execute(messages.update().where(c.id == row.subject_pk).values(data=data))
        job = {"kind": kind, "airflow": airflow, "key": str(key), "due_at": row.due_at}
        db.execute(jobs.insert().values(**job, attempts=0, last_error=""))
    db.execute(messages.delete().where(is_task))
    op.alter_column("messages", "digest", new_column_name="content_hash")


def _convert_runs() -> None:
    """Renames columns, and queues jobs for unfinished runs' cards and for those who await a next run."""
    for table, old, new in RENAMED_COLUMNS:
        op.alter_column(table, old, new_column_name=new)
    op.add_column("runs", sa.Column("rejected_by", sa.Text, nullable=False, server_default=""))
    carry_over(
        "runs",
        "followed AND state IN ('queued', 'running')",
        kind="CASE WHEN refresh_at > changed_at THEN 'poll_progress' ELSE 'read_progress' END",
        due_at="COALESCE(refresh_at, changed_at)",
    )
    op.drop_column("runs", "refresh_at")
    op.add_column(
        "runs", sa.Column("has_repeated_task", sa.Boolean, nullable=False, server_default=sa.false())
    )
    carry_over("next_run_followers", "true", kind="'follow_next_run'", due_at="since")


def _queue_follow_ups() -> None:
    """Queues jobs for the digests, escalations, runbooks and lineages that are owed."""
    carry_over(
        "subscriptions", "digest_due_at IS NOT NULL", kind="'digest'", due_at="digest_due_at", airflow="''"
    )
    op.drop_index("ix_subscriptions_digest_due_at", "subscriptions")

    # Each of these jobs finds out for itself whether it has anything to do.
    carry_over("incidents", "closed_at IS NULL", kind="'escalate'", due_at="opened_at")
    carry_over(
        "incidents", "closed_at IS NULL AND runbook IS NULL", kind="'find_runbook'", due_at="opened_at"
    )

    carry_over("lineages", "due_at IS NOT NULL", kind=_LINEAGE_JOB, due_at="due_at")
    op.add_column("lineages", sa.Column("wanted_at", sa.DateTime))
    op.execute("UPDATE lineages SET wanted_at = changed_at WHERE due_at IS NOT NULL")
    op.drop_index("ix_lineages_due", "lineages")
    for name in ("due_at", "is_urgent"):
        op.drop_column("lineages", name)
    op.create_index("ix_lineages_wanted", "lineages", ["airflow", "wanted_at"])


def _convert_alerts() -> None:
    """Queues a job for each piece of work that the loops of alerts would have found."""
    _queue_checks()
    carry_over("messages", "awaits_root", kind="'place_alert'", due_at="created_at")
    carry_over("mutes", "1 = 1", kind="'end_mute'", airflow="''", due_at="until")
    carry_over(
        "dags",
        "unannounced_since IS NOT NULL",
        kind="'announce_dag'",
        key="dag_id",
        due_at="unannounced_since",
    )
    op.drop_index("ix_incidents_needs_review", "incidents")
    op.drop_column("incidents", "needs_review")
    op.drop_index("ix_incidents_still_stands", "incidents")
    op.alter_column("incidents", "still_stands", new_column_name="is_condition_active")
    op.create_index("ix_incidents_is_condition_active", "incidents", ["is_condition_active"])
    op.create_index("ix_incidents_dag", "incidents", ["dag_id", "closed_at"])
    names_other_runs = sa.Column("names_other_runs", sa.Boolean, nullable=False, server_default=sa.false())
    op.add_column("incidents", names_other_runs)
    op.execute("UPDATE incidents SET names_other_runs = (others_failed > 0)")
    op.create_index("ix_incidents_naming_runs", "incidents", ["dag_id", "names_other_runs"])


def _queue_checks() -> None:
    carry_over("subscriptions", "1 = 1", kind="'start_checks'", airflow="''", due_at=_AT_ONCE)
    carry_over(
        "subscriptions",
        "user_id != ''",
        kind="'check_subscriber'",
        airflow="''",
        key="user_id",
        due_at=_AT_ONCE,
    )
    for kind, key, events in (
        ("review_failures", "dag_id", "'failure'"),
        ("check_dag_times", "dag_id", "'missed', 'deadline', 'stale', 'at_risk'"),
        ("check_run_time", "run_pk", "'slow'"),
    ):
        unresolved = f"(closed_at IS NULL OR still_stands) AND event IN ({events}) AND {key} IS NOT NULL"
        carry_over("incidents", unresolved, kind=f"'{kind}'", key=key, due_at=_AT_ONCE)
    is_queued = """EXISTS (SELECT 1 FROM jobs
        WHERE jobs.kind = 'review_failures' AND jobs.airflow = runs.airflow AND jobs.key = runs.dag_id)"""
    carry_over(
        "runs", f"({_TO_REVIEW}) AND NOT {is_queued}", kind="'review_failures'", key="dag_id", due_at=_AT_ONCE
    )


def _group_incidents() -> None:
    """The open incidents about one thing in different channels become a group, and storms become lists."""
    op.add_column("incidents", sa.Column("group_key", sa.Text, nullable=False, server_default=""))
    op.add_column("incidents", sa.Column("cause", sa.Text))
    op.execute(
        """UPDATE incidents SET cause = COALESCE((SELECT cause FROM endings WHERE id = ending_pk), ''),
        group_key = CASE WHEN closed_at IS NULL AND event NOT IN ('deadline', 'at_risk')
            THEN airflow || ' ' || event || ' ' || subject || ' ' || CAST(COALESCE(run_pk, 0) AS TEXT)
            ELSE CAST(id AS TEXT) END"""
    )
    op.create_index("ix_incidents_group_key", "incidents", ["group_key"])
    op.drop_index("ix_incidents_storm_pk", "incidents")
    op.drop_column("incidents", "storm_pk")
    op.drop_index("ix_messages_storms", "messages")
    op.execute("UPDATE messages SET kind = 'overflow' WHERE kind = 'storm'")


def _add_retry_plans() -> None:
    op.create_table(
        "retry_plans",
        sa.Column("id", sa.Integer, primary_key=True),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("airflow", "user_id", "user_name", "stage")),
        *(sa.Column(name, sa.JSON, nullable=False) for name in ("steps", "gaps")),
        *(sa.Column(name, sa.Text) for name in ("channel", "stopped_by")),
        sa.Column("alert_pk", sa.Integer),
        sa.Column("changed_at", sa.DateTime, nullable=False),
        sqlite_autoincrement=True,
    )
