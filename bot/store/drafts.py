"""Open forms, so that any replica can take the next click.

A draft may hold secrets, so it is encrypted. Its key is in the form's view and is never stored: neither the
database nor Slack can read a draft alone.
"""

import base64
import json

from cryptography.fernet import Fernet
from pydantic_core import to_jsonable_python
from sqlalchemy import Connection, select

from bot.core import clock
from bot.core.forms.draft import Draft
from bot.store.tables import drafts


def save(db: Connection, draft: Draft, user_id: str) -> None:
    name, seal = _parts(draft.key)
    text = json.dumps(draft.model_dump(exclude_defaults=True), default=to_jsonable_python)
    row = {"airflow": draft.dag.airflow, "key": name, "user_id": user_id, "changed_at": clock.now()}
    db.execute(drafts.insert(), {**row, "data": _cipher(seal).encrypt(text.encode()).decode()})


def load(db: Connection, key: str, user_id: str) -> Draft | None:
    name, seal = _parts(key)
    data = db.scalar(select(drafts.c.data).where(drafts.c.key == name, drafts.c.user_id == user_id))
    if data is None:
        return None
    # A form that release 0.1.0 opened has no seal.
    return Draft.model_validate(json.loads(_cipher(seal).decrypt(data)) if seal else data)


def forget(db: Connection, key: str, user_id: str) -> None:
    """Every draft of the form that this one belongs to."""
    form_id = key.partition(":")[0]
    db.execute(drafts.delete().where(drafts.c.user_id == user_id, drafts.c.key.startswith(f"{form_id}:")))


def _parts(key: str) -> tuple[str, str]:
    parts = key.split(":")
    return ":".join(parts[:2]), "".join(parts[2:])


def _cipher(seal: str) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(bytes.fromhex(seal)))
