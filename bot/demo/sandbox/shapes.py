"""Small checks that combine into a description of a JSON value."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

# Takes a value and its JSON pointer; yields what is wrong with it.
Check = Callable[[Any, str], Iterable[str]]


def length(text: str) -> int:
    """UTF-16 units: the stricter reading of Slack's "characters"."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def problem(what: str, pointer: str) -> str:
    return f"{what} [json-pointer:{pointer or '/'}]"


def rule(holds: Callable[[Any], object], what: str) -> Check:
    return lambda value, pointer: [] if holds(value) else [problem(what, pointer)]


def in_turn(*checks: Check) -> Check:
    """Stops at the first check that fails, so that later ones can rely on earlier ones."""

    def check(value: Any, pointer: str) -> list[str]:
        return next((found for each in checks if (found := list(each(value, pointer)))), [])

    return check


def string(most: int, least: int = 1) -> Check:
    return in_turn(
        rule(lambda value: isinstance(value, str), "must be a string"),
        rule(lambda value: least <= length(value) <= most, f"must have {least} to {most} characters"),
    )


def matching(pattern: str, what: str) -> Check:
    return rule(lambda value: isinstance(value, str) and re.fullmatch(pattern, value), f"must be {what}")


def integer(least: int, most: int) -> Check:
    return rule(
        lambda value: type(value) is int and least <= value <= most,
        f"must be an integer from {least} to {most}",
    )


def one_of(*allowed: str) -> Check:
    return rule(lambda value: value in allowed, f"must be one of {', '.join(allowed)}")


boolean = rule(lambda value: isinstance(value, bool), "must be true or false")
is_object = rule(lambda value: isinstance(value, dict), "must be an object")


def array(item: Check, most: int, least: int = 1) -> Check:
    def items(values: list[Any], pointer: str) -> Iterator[str]:
        for index, value in enumerate(values):
            yield from item(value, f"{pointer}/{index}")

    return in_turn(
        rule(lambda value: isinstance(value, list), "must be an array"),
        rule(lambda value: least <= len(value) <= most, f"must have {least} to {most} items"),
        items,
    )


def record(required: Mapping[str, Check], optional: Mapping[str, Check], *rules: Check) -> Check:
    known = {**required, **optional}

    def fields(value: dict[str, Any], pointer: str) -> Iterator[str]:
        yield from (
            problem(f"missing required field: {key}", pointer) for key in required if key not in value
        )
        for key, field in value.items():
            if key in known:
                yield from known[key](field, f"{pointer}/{key}")
            else:
                yield problem(f"invalid additional property: {key}", pointer)

    return in_turn(is_object, fields, *rules)


def by_type(kinds: Mapping[str, Check]) -> Check:
    """Chooses the check by the object's `type`, and gives it the other fields."""

    def check(value: dict[str, Any], pointer: str) -> Iterable[str]:
        kind = value.get("type")
        if not isinstance(kind, str) or kind not in kinds:
            return [problem(f"unsupported type here: {kind}", f"{pointer}/type")]
        return kinds[kind]({key: field for key, field in value.items() if key != "type"}, pointer)

    return in_turn(is_object, check)


def distinct(values: Iterable[Any]) -> bool:
    present = [value for value in values if value is not None]
    return len(present) == len(set(present))
