"""Reads values as people type them, and checks them against a JSON schema as Airflow does."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import cache
from typing import Any

import regex
from jsonschema import Draft202012Validator, FormatChecker, ValidationError, validators
from jsonschema.exceptions import UnknownType, best_match
from referencing import Registry
from referencing.exceptions import Unresolvable

from bot.forms.model import Unreadable, as_text, quoted, type_of
from bot.kernel import clock
from bot.kernel.errors import Refusal
from bot.kernel.secrets.values import mask_inside
from bot.kernel.text import count, some, straighten
from bot.kernel.times.grammar import NotUnderstood
from bot.kernel.times.typed import read_date, read_moment, read_time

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

# The validator raises these for a malformed schema.
_BROKEN_SCHEMA = (UnknownType, TypeError, AttributeError, ArithmeticError, RecursionError, regex.error)

DEEPEST_JSON = 32
_MAX_DIGITS = 1000

_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,3})?")
_JSON_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")
_GROUPED = re.compile(r"[+-]?[0-9]{1,3}([,' ][0-9]{3})+([.,][0-9]+)?|[+-]?[0-9]+,[0-9]+")
_BOOLEANS = dict.fromkeys(("true", "yes", "y", "on", "1"), True) | dict.fromkeys(
    ("false", "no", "n", "off", "0"), False
)
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"')

_AMOUNT = re.compile(
    r"([0-9]{1,9}) ?(W|WEEKS?|D|DAYS?|H|HRS?|HOURS?|M|MINS?|MINUTES?|S|SECS?|SECONDS?)(?![A-Z])"
)


def schema_error(value: Any, schema: dict[str, Any], examples: Sequence[Any] = ()) -> str:
    """Returns "" for a valid value. The message never repeats the value, which may be a secret."""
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
    # The registry is empty, so that no `$ref` is ever fetched.
    validator = _bounded(draft)(rules, format_checker=FormatChecker(), registry=Registry())
    errors = []
    try:
        # If the schema breaks the validator, the rest of the check is left to Airflow.
        with suppress(*_BROKEN_SCHEMA):
            for error in validator.iter_errors(value):
                errors.append(error)
    except TimeoutError:
        return "This took too long to check against the DAG's pattern. Try a shorter value."
    worst = best_match(errors)
    return _place(worst) + _advice(worst, examples) if worst else ""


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


def _advice(error: ValidationError, examples: Sequence[Any] = ()) -> str:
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
            return ask_for_types(rule if isinstance(rule, list) else [rule])
        case "format":
            return f"Enter {FORMATS.get(rule, f'a value in the format {quoted(rule)}')}."
        case "pattern":
            return _expected_form(rule, examples)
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


def _expected_form(pattern: str, examples: Sequence[Any]) -> str:
    """Few people can read a regular expression, so this shows a value that fits instead."""
    with suppress(TimeoutError):
        for example in mask_inside(list(examples)):
            if isinstance(example, str) and example and _matches(pattern, example):
                return f"This does not have the expected form. Write it like {quoted(example)}."
    return "This does not have the form that the DAG expects."


def ask_for_types(types: Any) -> str:
    kinds = [KINDS[name] for name in KINDS if name in types]
    return f"Enter {' or '.join(kinds)}." if kinds else "Leave this empty."


def read_number(text: str, whole: bool) -> int | float:
    """Like the other readers here, it refuses text that could mean two things."""
    text = straighten(text).replace("−", "-").strip()
    if _GROUPED.fullmatch(text):
        raise Unreadable(
            f"Write the number without commas or spaces, such as 1500{'' if whole else ' or 1.5'}."
        )
    if not _NUMBER.fullmatch(text) or len(text) > _MAX_DIGITS:
        raise Unreadable(ask_for_types(["integer" if whole else "number"]))
    exact = Decimal(text)
    if text.lstrip("+-").isdigit():
        return int(exact)
    if not whole:
        return _exact_float(text)
    # In much of the world, 1.000 is a thousand.
    if exact != int(exact) or re.search(r"\.[0-9]{3}$", text):
        raise Unreadable("Enter a whole number, with no point in it.")
    return int(exact)


def _exact_float(text: str) -> float:
    number = float(text)
    if Decimal(repr(number)) != Decimal(text):
        raise Unreadable("This number cannot be sent exactly. Round it to 15 digits.")
    return number


def read_boolean(text: str) -> bool:
    if (word := text.strip().lower()) not in _BOOLEANS:
        raise Unreadable("Enter yes or no.")
    return _BOOLEANS[word]


def read_json(text: str) -> Any:
    text = re.sub(r"\A```(?:json\b)?(.*)```\Z", r"\1", text.strip(), flags=re.DOTALL)
    try:
        try:
            # Curly quotes inside well-formed JSON are content.
            return _load(text)
        except json.JSONDecodeError:
            return _load(straighten(text))
    except json.JSONDecodeError as error:
        raise Unreadable(
            f"This is not valid JSON (line {error.lineno}, column {error.colno}). Check the commas and "
            'brackets, and put keys and text in double quotes: {"key": "value"}.'
        ) from None


def _load(text: str) -> Any:
    depth = 0
    for bracket in re.findall(r"[\[\]{}]", _JSON_STRING.sub("", text)):
        depth += 1 if bracket in "[{" else -1
        if depth > DEEPEST_JSON:
            raise Unreadable(f"This JSON is nested more than {DEEPEST_JSON} levels deep. Flatten it.")
    return json.loads(
        text,
        object_pairs_hook=_without_repeats,
        parse_float=lambda digits: read_number(digits, whole=False),
        parse_int=lambda digits: read_number(digits, whole=True),
        parse_constant=lambda word: read_number(word, whole=False),
    )


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise Unreadable(f"The key {quoted(key)} is there twice. Keep one.")
        found[key] = value
    return found


def in_quotes(text: str) -> str | None:
    """The string that `text` spells in JSON's quotes, if it does."""
    if not _JSON_STRING.fullmatch(straighten(text)) and not _JSON_STRING.fullmatch(text):
        return None
    return str(read_json(text))


def read_one_of(text: str, types: tuple[str, ...]) -> Any:
    """Reads a value of one of these types. If string is among them, any doubtful spelling is a string."""
    if types in ((), ("string",)):
        return text
    if types == ("boolean",):
        return read_boolean(text)
    if set(types) <= {"integer", "number"}:
        return read_number(text, whole="number" not in types)
    is_numeric = "integer" in types or "number" in types
    if (string := in_quotes(text)) is not None:
        return string
    if "boolean" in types and text.lower() in ("true", "false"):
        return text.lower() == "true"
    if ("object" in types and text.startswith("{")) or ("array" in types and text.startswith("[")):
        return read_json(text)
    if is_numeric and (_JSON_NUMBER.fullmatch(text) or _GROUPED.fullmatch(text)):
        return read_number(text, whole="number" not in types)
    if "string" in types:
        return text
    if (value := read_json(text)) is not None and type_of(value) not in types:
        raise Unreadable(ask_for_types(types))
    return value


def read_formatted(text: str, format_name: str, zone: str) -> str:
    """Text of any other format is returned as it is."""
    if format_name not in ("date", "time", "date-time", "duration"):
        return text
    try:
        match format_name:
            case "date":
                return read_date(text, clock.local(zone)).isoformat()
            case "time":
                return read_time(text, with_seconds=True).isoformat()
            case "date-time":
                return read_moment(text, clock.local(zone)).isoformat()
        return _duration(" ".join(straighten(text).upper().split()))
    except (NotUnderstood, ValueError):
        raise Unreadable(f"Enter {FORMATS[format_name]}.") from None
    except Refusal as refusal:
        raise Unreadable(str(refusal)) from None


def _duration(text: str) -> str:
    if text.startswith("P"):
        return text
    found = _AMOUNT.findall(text)
    amounts = {unit[0]: int(amount) for amount, unit in found}
    if not found or len(amounts) < len(found) or _AMOUNT.sub("", text).strip(" ,"):
        raise ValueError(text)
    days = 7 * amounts.get("W", 0) + amounts.get("D", 0)
    hours = "".join(f"{amounts[unit]}{unit}" for unit in "HMS" if unit in amounts)
    return "P" + (f"{days}D" if days or not hours else "") + (hours and f"T{hours}")
