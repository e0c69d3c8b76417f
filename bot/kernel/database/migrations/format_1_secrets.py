"""Removes the secrets that format 1 did not know for secrets. It reads format 1, so it is the first step.

A request that still waits keeps its payload, which Airflow has yet to get.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from alembic import op

from bot.kernel.secrets.redaction import redact
from bot.kernel.secrets.values import (
    holds_mask,
    holds_secret,
    mask,
    mask_inside,
    masked_fields,
    secret_values,
)
from bot.kernel.settings.values import is_public

Row = sa.Row[Any]
_BATCH = 1000
_WAITING = ("awaiting approval", "pending")


def remove_secrets() -> None:
    # By the run's row ID. They are known only until its conf is masked.
    secrets: dict[int | None, list[str]] = defaultdict(list)
    run_pks: dict[tuple[str, str, str], int] = {}

    def run(row: Row) -> dict[str, Any]:
        if found := list(secret_values(row.conf or {}, row.secret_names)):
            secrets[row.id], run_pks[row.airflow, row.dag_id, row.run_id] = found, row.id
        return _run(row, found)

    def texts(*columns: str) -> Callable[[Row], dict[str, Any]]:
        return lambda row: {
            name: _redacted(getattr(row, name), secrets.get(row.run_pk, [])) for name in columns
        }

    def request(row: Row) -> dict[str, Any]:
        return texts("terms", *([] if row.outcome in _WAITING else ["payload"]))(row)

    def message(row: Row) -> dict[str, Any]:
        if "detail" not in row.data:
            return {}
        return {"data": row.data | {"detail": redact(row.data["detail"], secrets.get(row.run_pk, []))}}

    def question(row: Row) -> dict[str, Any]:
        return {"question": masked_fields(row.question, secrets.get(row.run_pk, []))}

    def audit(row: Row) -> dict[str, Any]:
        run_pk = run_pks.get((row.airflow, row.dag_id, row.run_id))
        return {"detail": redact(row.detail, secrets.get(run_pk, []))}

    _rewrite("runs", run)
    _rewrite("requests", request)
    _rewrite("endings", texts("cause", "explanation"))
    _rewrite("incidents", texts("error", "summary"))
    _rewrite("messages", message)
    _rewrite("questions", question)
    _rewrite("drafts", lambda row: {"data": _draft(row.data)})
    _rewrite("dags", lambda row: {"dag": _redacted(row.dag, [])})
    _rewrite_audit(audit)
    _redraw_cards(list(secrets))


def _rewrite(name: str, clean: Callable[[Row], dict[str, Any]]) -> None:
    db = op.get_bind()
    table = sa.Table(name, sa.MetaData(), autoload_with=db)
    for row in _rows(table):
        if changed := {key: value for key, value in clean(row).items() if value != getattr(row, key)}:
            db.execute(table.update().where(table.c.id == row.id).values(changed))


def _rows(table: sa.Table) -> Iterator[Row]:
    batch, last = table.select().order_by(table.c.id).limit(_BATCH), 0
    while rows := op.get_bind().execute(batch.where(table.c.id > last)).all():
        yield from rows
        last = rows[-1].id


def _rewrite_audit(clean: Callable[[Row], dict[str, Any]]) -> None:
    """The trail is append-only, except for this moment inside the migration's transaction."""
    db = op.get_bind()
    if db.dialect.name == "sqlite":
        restore = db.scalar(sa.text("SELECT sql FROM sqlite_master WHERE name = 'audit_no_update'"))
        op.execute("DROP TRIGGER audit_no_update")
    else:
        restore = "ALTER TABLE audit ENABLE TRIGGER audit_no_change"
        op.execute("ALTER TABLE audit DISABLE TRIGGER audit_no_change")
    _rewrite("audit", clean)
    op.execute(restore)


def _redraw_cards(run_pks: list[int | None]) -> None:
    """So that Slack loses them too, with edits that give way to all news."""
    db = op.get_bind()
    messages = sa.Table("messages", sa.MetaData(), autoload_with=db)
    c, now = messages.c, datetime.now(UTC).replace(tzinfo=None)
    is_shown = c.ts.is_not(None) & ~c.is_gone & c.due_at.is_(None) & c.kind.in_(["card", "approval"])
    for start in range(0, len(run_pks), _BATCH):
        stale = messages.update().where(is_shown, c.run_pk.in_(run_pks[start : start + _BATCH]))
        db.execute(stale.values(due_at=now, is_urgent=False, revision=c.revision + 1))


def _run(row: Row, secrets: list[str]) -> dict[str, Any]:
    if row.conf is None and not (row.links or row.published or row.problem):
        return {}

    def public(links: list[list[str]]) -> list[list[str]]:
        return [[redact(label, secrets), url] for label, url in links if is_public(url, secrets)]

    return {
        "conf": row.conf and mask(row.conf, row.secret_names),
        "links": public(row.links),
        # A secret that was masked already cannot be looked for in what its tasks published.
        "published": [] if holds_mask(row.conf) else public(row.published),
        "problem": redact(row.problem, secrets),
    }


def _draft(draft: dict[str, Any]) -> dict[str, Any]:
    """An input that is on the screen still holds its value. One on another page asks for it again."""
    fields = draft["fields"]
    secrets = [text for field in fields for text in secret_values({field["name"]: field.get("start")})]
    cleaned = draft | {"fields": [_field(field, secrets) for field in fields]}
    # They stood above the fields, and are now a step of their own.
    cleaned.pop("cautions", None)
    cleaned["dag"] = _redacted(draft["dag"], [])
    # It lacks the secret defaults of `trigger_arguments`, so it is built anew when it is submitted.
    if draft.get("wants_run_id") and any(field.get("untouched") == "nothing" for field in fields):
        cleaned["signature"] = ""
    return cleaned


def _field(field: dict[str, Any], secrets: list[str]) -> dict[str, Any]:
    held = [field.get("start"), field.get("shown")]
    is_named = not field.get("choices") and any(secret_values({field["name"]: held[0] or held[1]}))
    cleaned = field | {key: redact(field[key], secrets) for key in ("help", "remark") if key in field}
    if is_named or holds_secret(held):
        remark = "Your value was not kept. Enter it again."
        cleaned |= {"start": None, "shown": "", "untouched": "insist", "remark": remark}
    for key in ("json_schema", "outline", "lists"):
        if key in field and mask_inside(field[key]) != field[key]:
            cleaned[key] = {}
    if "choices" in field:
        cleaned["choices"] = [choice for choice in field["choices"] if not holds_secret(choice[1])]
    return cleaned


def _redacted(value: Any, secrets: list[str]) -> Any:
    if isinstance(value, dict):
        return {key: _redacted(item, secrets) for key, item in value.items()}
    if isinstance(value, list):
        return [_redacted(item, secrets) for item in value]
    return redact(value, secrets) if isinstance(value, str) and value else value
