"""Checks a value against its schema as Airflow does, and words the first fault for an analyst."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any

import regex
from jsonschema import Draft202012Validator, FormatChecker, ValidationError, validators
from jsonschema.exceptions import UnknownType, best_match
from referencing import Registry
from referencing.exceptions import Unresolvable

from bot.forms.model import as_text, quoted
from bot.kernel.secrets.values import mask_inside
from bot.kernel.text import count, some

PATTERN_SECONDS = 0.1

KINDS = {
    "string": "text",
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "array": 'a list, such as ["a", "b"]',
    "object": 'a JSON object, such as {"key": "value"}',
}
FORMATS = {
    "date": "a date, such as 2027-01-31",
    "date-time": "a date and a time, such as 2027-01-31 18:00",
    "time": "a time, such as 18:30",
    "duration": "a duration, such as 1h 30m or PT1H30M",
    "email": "an email address",
    "idn-email": "an email address",
    "uri": "a full address, such as https://example.com/page",
    "hostname": "a host name, such as db.example.com",
    "ipv4": "an IP address, such as 192.0.2.1",
    "ipv6": "an IPv6 address",
    "uuid": "a UUID",
    "regex": "a regular expression",
}
BOUNDS = {
    "minimum": "at least",
    "exclusiveMinimum": "more than",
    "maximum": "at most",
    "exclusiveMaximum": "less than",
    "multipleOf": "a multiple of",
}
SIZES = {
    "minLength": ("at least", "character"),
    "maxLength": ("at most", "character"),
    "minItems": ("at least", "item"),
    "maxItems": ("at most", "item"),
    "minProperties": ("at least", "key"),
    "maxProperties": ("at most", "key"),
}

# What a schema that is itself malformed makes the validator raise.
_BROKEN_SCHEMA = (UnknownType, TypeError, AttributeError, ArithmeticError, RecursionError, regex.error)


def fault(value: Any, schema: dict[str, Any]) -> str:
    """Empty for a valid value. The words never repeat the value, which may be a secret."""
    try:
        json.dumps(value, allow_nan=False)
    except ValueError:
        return "Enter a finite number."
    if not schema:
        return ""
    draft: Any = Draft202012Validator
    if isinstance(schema.get("$schema"), str):
        draft = validators.validator_for(schema, draft)
    rules = {keyword: rule for keyword, rule in schema.items() if keyword != "$schema"}
    # An empty registry: no `$ref` is ever fetched.
    validator = _bounded(draft)(rules, format_checker=FormatChecker(), registry=Registry())
    errors = []
    try:
        # Only Airflow can judge the rest of a schema that breaks the validator; it does so at the trigger.
        with suppress(*_BROKEN_SCHEMA):
            for error in validator.iter_errors(value):
                errors.append(error)
    except TimeoutError:
        return "This took too long to check against the DAG's pattern. Try a shorter value."
    worst = best_match(errors)
    return _place(worst) + _advice(worst) if worst else ""


def _matches(pattern: str, text: str) -> bool:
    return bool(regex.search(pattern, text, timeout=PATTERN_SECONDS))


@cache
def _bounded(draft: Any) -> Any:
    """The draft's validator, with a time limit on each pattern and no error for a remote `$ref`."""
    usual = draft.VALIDATORS

    def pattern(validator: Any, rule: str, value: Any, schema: Any) -> Iterator[ValidationError]:
        if isinstance(value, str) and not _matches(rule, value):
            yield ValidationError("pattern")

    def pattern_properties(validator: Any, rule: Any, value: Any, schema: Any) -> Iterator[ValidationError]:
        for key in value if isinstance(value, dict) else ():
            for key_pattern, inner in rule.items():
                if _matches(key_pattern, key):
                    yield from validator.descend(value[key], inner, path=key)

    def other_properties(validator: Any, rule: Any, value: Any, schema: Any) -> Iterator[ValidationError]:
        if isinstance(value, dict):
            patterns = schema.get("patternProperties", ())
            known = [*schema.get("properties", ()), *(k for k in value for p in patterns if _matches(p, k))]
            yield from usual["additionalProperties"](validator, rule, value, {"properties": known})

    def enum(validator: Any, rule: Any, value: Any, schema: Any) -> Iterator[ValidationError]:
        # The usual comparison is slow on thousands of choices, so it sees only those that Python finds equal.
        if any(usual["enum"](validator, [v for v in rule if v == value], value, schema)):
            yield ValidationError("enum")

    def reference(validator: Any, rule: str, value: Any, schema: Any) -> Iterator[ValidationError]:
        with suppress(Unresolvable):
            yield from usual["$ref"](validator, rule, value, schema)

    replaced = {
        "pattern": pattern,
        "patternProperties": pattern_properties,
        "additionalProperties": other_properties,
        "enum": enum,
        "$ref": reference,
    }
    return validators.extend(draft, replaced)  # type: ignore[no-untyped-call]


def _place(error: ValidationError) -> str:
    steps = [f"item {step + 1}" if isinstance(step, int) else quoted(step) for step in error.absolute_path]
    return f"In {', '.join(steps)}: " if steps else ""


def _advice(error: ValidationError) -> str:
    keyword = str(error.validator)
    rule: Any = error.validator_value
    value: Any = error.instance
    schema = error.schema if isinstance(error.schema, dict) else {}
    if keyword in BOUNDS:
        return f"Enter a number that is {BOUNDS[keyword]} {rule}."
    if keyword in SIZES:
        limit, noun = SIZES[keyword]
        return f"This needs {limit} {count(rule, noun)}; it has {len(value):,}."
    match keyword:
        case "type":
            return wanted(rule if isinstance(rule, list) else [rule])
        case "format":
            return f"Enter {FORMATS.get(rule, f'a value in the format {quoted(rule)}')}."
        case "pattern":
            return f"This does not have the expected form. It must match the pattern {quoted(rule, 150)}."
        case "enum":
            return f"Choose one of: {some([as_text(allowed)[:60] for allowed in mask_inside(rule)], 6)}."
        case "const":
            return f"This must be {quoted(rule)}."
        case "uniqueItems":
            return "An item is there twice. Remove the repeat."
        case "required":
            return f"Add {some([quoted(key) for key in rule if key not in value])}."
        case "additionalProperties" if schema.get("properties") and not schema.get("patternProperties"):
            return f"Only these keys are allowed: {some(list(schema['properties']), 10)}."
        case "anyOf" | "oneOf" if error.context:
            return " Or: ".join(list(dict.fromkeys(map(_advice, error.context)))[:3])
    return f"The DAG does not accept this value (its rule {quoted(keyword)}). Ask its owner what it expects."


def wanted(types: Any) -> str:
    kinds = [KINDS[name] for name in KINDS if name in types]
    return f"Enter {' or '.join(kinds)}." if kinds else "Leave this empty."
