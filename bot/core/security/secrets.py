"""Which arguments are secrets, and conf without them.

A value is a secret when its name says so (`secret_names`) or when it holds a credential (`credentials`).
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any
from urllib.parse import unquote

from bot.core.model.dags import Param
from bot.core.security.credentials import MASK as MASK
from bot.core.security.credentials import credential_spans
from bot.core.security.secret_names import is_secret_name

_SWITCH_TYPES = ("boolean", ["boolean"], ["boolean", "null"], ["null", "boolean"])
# A shorter secret may be part of another argument by chance.
TELLING_LENGTH = 8


def is_secret_param(param: Param) -> bool:
    """A switch or a list of choices holds no secret, whatever its name."""
    schema = param.json_schema
    if schema.get("format") == "password":
        return True
    is_switch = isinstance(param.default, bool) or schema.get("type") in _SWITCH_TYPES
    items = schema.get("items")
    is_choice = {"enum", "x-dagbot"} & {*schema, *(items if isinstance(items, dict) else ())}
    return is_secret_name(param.name) and not is_switch and not is_choice


def declared_secrets(params: Iterable[Param]) -> set[str]:
    return {param.name for param in params if param.json_schema.get("format") == "password"}


def mentions_secret(text: str) -> bool:
    return any(map(is_secret_name, re.findall(r"[\w-]+", text)))


def holds_secret(value: Any) -> bool:
    return bool(credential_spans(value) if isinstance(value, str) else _secrets_in(value))


def holds_mask(value: Any) -> bool:
    return any(MASK in text for text in _texts(value))


def mask(
    conf: Mapping[str, Any], secret_names: Collection[str] = (), secrets: Collection[str] = ()
) -> dict[str, Any]:
    """`conf` with `MASK` for each secret at any depth, and for each text that repeats one.

    `secrets` are further values that are known to be secret.
    """
    found = _secrets_in(dict(conf), secret_names)
    if not (found or secrets):
        return dict(conf)
    plain = [one for one in found if isinstance(one, str)]
    telling = {text for text in (*_with_parts(plain), *secrets) if len(text) >= TELLING_LENGTH}
    masked: dict[str, Any] = _replace(dict(conf), lambda _: MASK, secret_names, telling)
    return masked


def mask_inside(value: Any, secrets: Collection[str] = ()) -> Any:
    """`mask`, for a value whose name does not matter."""
    return mask({"": value}, secrets=secrets)[""]


def mask_named(value: Any) -> Any:
    """`mask_inside` without its search for repeats, which is too slow for a large table."""
    return _replace(value, lambda _: MASK)


def secret_values(conf: Mapping[str, Any], secret_names: Collection[str] = ()) -> Iterator[str]:
    """The texts that `mask` hides, to be removed from logs and errors."""
    return _with_parts(_texts(_secrets_in(dict(conf), secret_names)))


def default_secrets(params: Collection[Param]) -> list[str]:
    return list(secret_values({param.name: param.default for param in params}, declared_secrets(params)))


def _with_parts(texts: Iterable[str]) -> Iterator[str]:
    """A task may print the password of an address on its own."""
    for text in texts:
        if text != MASK:
            parts = [text[start:end].strip("\\\"'{}") for start, end in credential_spans(text)]
            yield from dict.fromkeys([text, *parts, *map(unquote, parts)])


def _secrets_in(value: Any, secret_names: Collection[str] = ()) -> list[Any]:
    found: list[Any] = []
    _replace(value, found.append, secret_names)
    return found


def _replace(
    value: Any, hide: Callable[[Any], Any], secret_names: Collection[str] = (), known: Collection[str] = ()
) -> Any:
    """`value` with what `hide` gives in place of each secret."""

    def named(name: Any, item: Any) -> Any:
        is_named = isinstance(name, str) and (name in secret_names or is_secret_name(name))
        is_filled = not isinstance(item, bool) and item not in (None, "", [], {})
        return hide(item) if is_named and is_filled else _replace(item, hide, (), known)

    if isinstance(value, str):
        return hide(value) if credential_spans(value) or any(text in value for text in known) else value
    if isinstance(value, list):
        # A command line: ["--password", "x"].
        flags = [item if isinstance(item, str) and re.fullmatch(r"--[\w-]+", item) else "" for item in value]
        return [
            named("" if is_flag else flag, item)
            for flag, is_flag, item in zip(["", *flags], flags, value, strict=False)
        ]
    if isinstance(value, dict):
        # An environment variable, as Kubernetes and ECS write it: {"name": "DB_PASSWORD", "value": "x"}.
        label = next((item for key, item in value.items() if str(key).lower() in ("name", "key")), None)
        is_pair = isinstance(label, str) and is_secret_name(label)
        return {
            _replace(key, hide): named(label if is_pair and str(key).lower() == "value" else key, item)
            for key, item in value.items()
        }
    return value


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    elif value is not None and not isinstance(value, bool):
        yield str(value)
