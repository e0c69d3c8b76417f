"""Encrypts what holds a secret and has to wait in the database. The key is never stored there."""

import base64
import hashlib
import json
from typing import Any

from cryptography.fernet import Fernet, InvalidToken
from pydantic_core import to_jsonable_python


def seal(key: str, value: Any) -> str:
    """`key` is long and random, such as a token."""
    return _cipher(key).encrypt(json.dumps(value, default=to_jsonable_python).encode()).decode()


def unseal(key: str, sealed: str) -> Any:
    """None when it was sealed with another key."""
    try:
        return json.loads(_cipher(key).decrypt(sealed))
    except InvalidToken:
        return None


def _cipher(key: str) -> Fernet:
    return Fernet(base64.urlsafe_b64encode(hashlib.sha256(f"dagbot sealing {key}".encode()).digest()))
