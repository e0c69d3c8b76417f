"""A task's question without its secrets, and the answer to it with them put back."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from bot.kernel.model.dags import Param
from bot.kernel.model.runs import Question
from bot.kernel.secrets.names import is_secret_name
from bot.kernel.secrets.redaction import MASK, redact
from bot.kernel.secrets.values import default_secrets, holds_mask, is_secret_param, mask_inside

# The keywords of a schema that spell out values.
_VALUES = ("const", "default", "examples")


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
