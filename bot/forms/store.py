"""Open forms, so that any replica can take the next click.

A draft may hold secrets, so it is encrypted. Its key is in the form's view and is never stored: neither the
database nor Slack can read a draft alone.
"""

from datetime import timedelta
from typing import TypeVar

from sqlalchemy import JSON, Connection, select

from bot.forms.model import Sealed
from bot.kernel import clock
from bot.kernel.database.records import Retention
from bot.kernel.database.tables import SafeText, UtcDateTime, new_table, required
from bot.kernel.secrets import values

Model = TypeVar("Model", bound=Sealed)

DRAFTS = new_table(
    "drafts",
    required("key", SafeText, unique=True),
    required("user_id", SafeText),
    required("data", JSON),
    required("changed_at", UtcDateTime),
)


def save(db: Connection, draft: Sealed, user_id: str) -> None:
    name, seal = _parts(draft.key)
    row = {"airflow": draft.dag.airflow, "key": name, "user_id": user_id, "changed_at": clock.now()}
    db.execute(DRAFTS.insert(), {**row, "data": values.seal(seal, draft.model_dump(exclude_defaults=True))})


def load(db: Connection, key: str, user_id: str, model: type[Model]) -> Model | None:
    name, seal = _parts(key)
    data = db.scalar(select(DRAFTS.c.data).where(DRAFTS.c.key == name, DRAFTS.c.user_id == user_id))
    # Release 0.1.0 stored its drafts without encryption.
    fields = values.unseal(seal, data) if isinstance(data, str) else data
    return None if fields is None else model.model_validate(fields)


def forget(db: Connection, key: str, user_id: str) -> None:
    """Deletes every draft of the form that this key belongs to."""
    form_id = key.partition(":")[0]
    db.execute(DRAFTS.delete().where(DRAFTS.c.user_id == user_id, DRAFTS.c.key.startswith(f"{form_id}:")))


def _parts(key: str) -> tuple[str, str]:
    parts = key.split(":")
    return ":".join(parts[:2]), "".join(parts[2:])


KEEP_DRAFTS = timedelta(days=7)
RETENTION = (Retention(DRAFTS, lambda now, _old: DRAFTS.c.changed_at < now - KEEP_DRAFTS),)
