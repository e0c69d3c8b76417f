"""Masks the secrets in arguments and in tasks' questions, and encrypts those that have to be stored."""

import base64
import hashlib
import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any
from urllib.parse import unquote

from cryptography.fernet import Fernet, InvalidToken
from pydantic_core import to_jsonable_python

from bot.kernel.model.dags import Param
from bot.kernel.model.runs import Question
from bot.kernel.packed import LISTS, MAPPINGS, AnyList, AnyMapping, list_like, mapping_like
from bot.kernel.secrets.redaction import MASK, credential_spans, has_credential, is_secret_name, redact

_SWITCH_TYPES = ("boolean", ["boolean"], ["boolean", "null"], ["null", "boolean"])
# A shorter secret may be part of another argument by chance.
MIN_RECOGNISABLE_LENGTH = 8
_FLAG = re.compile(r"--[\w-]+")
# The keywords of a schema that spell out values.
_VALUES = ("const", "default", "examples")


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
    return has_credential(value) if isinstance(value, str) else bool(_secrets_in(value))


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
    recognisable = {text for text in (*_with_parts(plain), *secrets) if len(text) >= MIN_RECOGNISABLE_LENGTH}
    masked: dict[str, Any] = _replace(dict(conf), lambda _: MASK, secret_names, recognisable)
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


def first_secrets(value: Any, count: int, max_length: int) -> list[str] | None:
    """`secret_values` for a value that may have millions: the first few that are long enough to search for.

    Each is cut to `max_length`. None means that the value has no secret at all.
    """
    found: dict[str, None] | None = None

    def note(secret: Any) -> None:
        nonlocal found
        found = found or {}
        for text in _texts(secret) if len(found) < count else ():
            parts = (form for part in _parts(text, max_length) for form in (part, unquote(part)))
            for one in chain([text.lstrip()[:max_length]], parts):
                if len(one) >= MIN_RECOGNISABLE_LENGTH:
                    found[one] = None
                if len(found) >= count:
                    return

    _replace(value, note)
    return None if found is None else list(found)


def default_secrets(params: Collection[Param]) -> list[str]:
    return list(secret_values({param.name: param.default for param in params}, declared_secrets(params)))


def _with_parts(texts: Iterable[str]) -> Iterator[str]:
    """A task may print the password of an address on its own."""
    for text in texts:
        if text != MASK:
            parts = list(_parts(text, len(text)))
            yield from dict.fromkeys([text, *parts, *map(unquote, parts)])


def _parts(text: str, max_length: int) -> Iterator[str]:
    for start, end in credential_spans(text):
        yield text[start : min(end, start + max_length)].strip("\\\"'{}")


def _secrets_in(value: Any, secret_names: Collection[str] = ()) -> list[Any]:
    found: list[Any] = []
    _replace(value, found.append, secret_names)
    return found


def _replace(
    value: Any, hide: Callable[[Any], Any], secret_names: Collection[str] = (), known: Collection[str] = ()
) -> Any:
    """`value` with what `hide` gives in place of each secret."""
    if isinstance(value, str):
        return hide(value) if has_credential(value) or any(text in value for text in known) else value
    if isinstance(value, LISTS):
        return list_like(value, _replaced_items(value, hide, known))
    if isinstance(value, MAPPINGS):
        return mapping_like(value, _replaced_pairs(value, hide, secret_names, known))
    return value


def _replaced_items(items: AnyList, hide: Callable[[Any], Any], known: Collection[str]) -> Iterator[Any]:
    follows_secret_flag = False
    for item in items:
        # A command line: ["--password", "x"].
        is_flag = isinstance(item, str) and bool(_FLAG.fullmatch(item))
        is_named = follows_secret_flag and not is_flag
        yield hide(item) if is_named and _is_filled(item) else _replace(item, hide, (), known)
        follows_secret_flag = is_flag and is_secret_name(item)


def _replaced_pairs(
    mapping: AnyMapping, hide: Callable[[Any], Any], secret_names: Collection[str], known: Collection[str]
) -> Iterator[tuple[Any, Any]]:
    # An environment variable, as Kubernetes and ECS write it: {"name": "DB_PASSWORD", "value": "x"}.
    label = next((item for key, item in mapping.items() if str(key)[:5].lower() in ("name", "key")), None)
    is_pair = isinstance(label, str) and is_secret_name(label)
    for key, item in mapping.items():
        name = label if is_pair and str(key)[:6].lower() == "value" else key
        is_named = isinstance(name, str) and (name in secret_names or is_secret_name(name))
        yield (
            _replace(key, hide),
            hide(item) if is_named and _is_filled(item) else _replace(item, hide, (), known),
        )


def _is_filled(value: Any) -> bool:
    return not isinstance(value, bool) and value not in (None, "", [], {})


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, (*MAPPINGS, *LISTS)):
        for item in value.values() if isinstance(value, MAPPINGS) else value:
            yield from _texts(item)
    elif value is not None and not isinstance(value, bool):
        yield str(value)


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


def masked_question(question: Question, secrets: Collection[str] = ()) -> Question:
    """What may be stored and shown. `secrets` are those of its run."""
    return Question.model_validate(masked_fields(question.model_dump(), secrets))


def masked_fields(fields: Mapping[str, Any], secrets: Collection[str]) -> dict[str, Any]:
    """The same, for a question as it is stored."""
    params = [Param(**param) for param in fields.get("params", ())]
    secrets = [*secrets, *default_secrets(params)]
    options = dict(zip(fields["options"], _stand_ins(fields["options"], secrets), strict=True))
    chosen = {
        key: [options.get(label, redact(label, secrets)) for label in fields[key]]
        for key in ("options", "defaults", "chosen")
        if fields.get(key)
    }
    words = {key: redact(fields.get(key, ""), secrets) for key in ("subject", "body")}
    return {**fields, **chosen, **words, "params": [_masked(one, secrets).model_dump() for one in params]}


def real_answer(
    live: Question, masked: Question, chosen: Sequence[str], params: Mapping[str, Any]
) -> tuple[list[str], dict[str, Any]]:
    """What Airflow is sent for an answer that was given to the masked question."""
    real = dict(params)
    for original, shown in zip(live.params, masked.params, strict=True):
        if (value := params.get(shown.name)) == shown.default:
            real[shown.name] = original.default
        else:
            pairs = list(zip(_choices(shown.json_schema), _choices(original.json_schema), strict=False))
            real[shown.name] = _swapped(value, pairs)
    return _swapped(list(chosen), list(zip(masked.options, live.options, strict=True))), real


def _masked(param: Param, secrets: Collection[str]) -> Param:
    is_secret = is_secret_param(param)
    schema = _masked_schema(param.json_schema, secrets, is_secret)
    if is_secret:
        default = param.default if param.default in (None, "") else MASK
    else:
        pairs = list(zip(_choices(param.json_schema), _choices(schema), strict=False))
        default = mask_inside(_swapped(param.default, pairs), secrets)
    words = redact(param.description, secrets)
    return Param(name=param.name, default=default, description=words, json_schema=schema)


def _masked_schema(node: Any, secrets: Collection[str], is_secret: bool) -> Any:
    if isinstance(node, str):
        return redact(node, secrets)
    if isinstance(node, list):
        return [_masked_schema(item, secrets, is_secret) for item in node]
    if not isinstance(node, dict):
        return node
    masked: dict[str, Any] = {}
    for key, rule in node.items():
        if key == "enum" and isinstance(rule, list):
            masked |= {} if is_secret else {key: _stand_ins(rule, secrets)}
        elif key in _VALUES:
            masked |= {} if is_secret or holds_mask(mask_inside(rule, secrets)) else {key: rule}
        else:
            masked[redact(key, secrets)] = _masked_schema(rule, secrets, is_secret or is_secret_name(key))
    return masked


def _stand_ins(choices: Sequence[Any], secrets: Collection[str]) -> list[Any]:
    """A choice with a secret can still be told from the others. It has no mask, which a form would refuse."""

    def stand_in(number: int, choice: Any) -> Any:
        masked = redact(choice, secrets) if isinstance(choice, str) else mask_inside(choice, secrets)
        return choice if masked == choice else f"{str(masked).replace(MASK, '[hidden]')} ({number})"

    return [stand_in(number, choice) for number, choice in enumerate(choices, 1)]


def _choices(node: Any) -> Iterator[Any]:
    for key, rule in node.items() if isinstance(node, dict) else enumerate(node):
        if key == "enum" and isinstance(rule, list):
            yield from rule
        elif key not in _VALUES and isinstance(rule, dict | list):
            yield from _choices(rule)


def _swapped(value: Any, pairs: Sequence[tuple[Any, Any]]) -> Any:
    for old, new in pairs:
        if old != new and value == old:
            return new
    return [_swapped(item, pairs) for item in value] if isinstance(value, list) else value
