"""Which arguments are secrets, and conf without them."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

from bot.core.model.dags import Param

MASK = "••••••"

_LAST_WORDS = {"password", "passwd", "pwd", "passphrase", "secret", "token", "apikey", "credentials"}
_SWITCH_TYPES = ("boolean", ["boolean"], ["boolean", "null"], ["null", "boolean"])
_KEY_KINDS = {"api", "secret", "private", "access", "signing", "encryption", "auth"}


def is_secret_name(name: str) -> bool:
    """True for `github_token`; false for `max_tokens` and `s3_secret_name`, which only speak of one."""
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]
    if not words:
        return False
    return words[-1] in _LAST_WORDS or (words[-1] == "key" and not _KEY_KINDS.isdisjoint(words[-2:-1]))


def is_secret_param(param: Param) -> bool:
    """A switch or a list of choices holds no secret, whatever its name."""
    schema = param.json_schema
    if schema.get("format") == "password":
        return True
    is_switch = isinstance(param.default, bool) or schema.get("type") in _SWITCH_TYPES
    items = schema.get("items")
    is_choice = {"enum", "x-dagbot"} & {*schema, *(items if isinstance(items, dict) else ())}
    return is_secret_name(param.name) and not is_switch and not is_choice


def mentions_secret(text: str) -> bool:
    return any(map(is_secret_name, re.findall(r"[\w-]+", text)))


def holds_mask(value: Any) -> bool:
    return MASK in _texts(value)


def mask(conf: Mapping[str, Any], secret_names: Collection[str] = ()) -> dict[str, Any]:
    """`conf` with `MASK` for the declared secrets, and for secret-named keys at any depth."""
    return {
        key: MASK if _is_secret(key, value, secret_names) else mask_inside(value)
        for key, value in conf.items()
    }


def secret_values(conf: Mapping[str, Any], secret_names: Collection[str] = ()) -> Iterator[str]:
    """The texts that `mask` hides, to be removed from logs and errors."""
    for key, value in conf.items():
        if _is_secret(key, value, secret_names):
            yield from _texts(value)
        else:
            for inner in _mappings(value):
                yield from secret_values(inner)


def _is_secret(key: str, value: Any, secret_names: Collection[str]) -> bool:
    return (
        not isinstance(value, bool)
        and value not in (None, "")
        and (key in secret_names or is_secret_name(key))
    )


def mask_inside(value: Any) -> Any:
    if isinstance(value, list):
        return [mask_inside(item) for item in value]
    return mask(value) if isinstance(value, dict) else value


def _mappings(value: Any) -> Iterator[Mapping[str, Any]]:
    if isinstance(value, dict):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _mappings(item)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    elif value is not None:
        yield str(value)


def declared_secrets(params: Iterable[Param]) -> set[str]:
    return {param.name for param in params if param.json_schema.get("format") == "password"}
