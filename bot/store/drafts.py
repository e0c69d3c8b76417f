"""Open forms, so that any replica can take the next click.

A draft may hold secrets, so it is encrypted. Its key is in the form's view and is never stored: neither the
database nor Slack can read a draft alone.
"""

from typing import TypeVar

from sqlalchemy import Connection, select

from bot.core import clock
from bot.core.forms.draft import Sealed
from bot.core.security import sealing
from bot.store.tables import drafts

Model = TypeVar("Model", bound=Sealed)


def save(db: Connection, draft: Sealed, user_id: str) -> None:
    name, seal = _parts(draft.key)
    row = {"airflow": draft.dag.airflow, "key": name, "user_id": user_id, "changed_at": clock.now()}
    db.execute(drafts.insert(), {**row, "data": sealing.seal(seal, draft.model_dump(exclude_defaults=True))})


def load(db: Connection, key: str, user_id: str, model: type[Model]) -> Model | None:
    name, seal = _parts(key)
    data = db.scalar(select(drafts.c.data).where(drafts.c.key == name, drafts.c.user_id == user_id))
    # A form that release 0.1.0 opened was stored as it is.
    fields = sealing.unseal(seal, data) if isinstance(data, str) else data
    return None if fields is None else model.model_validate(fields)


def forget(db: Connection, key: str, user_id: str) -> None:
    """Every draft of the form that this one belongs to."""
    form_id = key.partition(":")[0]
    db.execute(drafts.delete().where(drafts.c.user_id == user_id, drafts.c.key.startswith(f"{form_id}:")))


def _parts(key: str) -> tuple[str, str]:
    parts = key.split(":")
    return ":".join(parts[:2]), "".join(parts[2:])
