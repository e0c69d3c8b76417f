"""A flat reading of a JSON schema, to choose a control by. Values are checked against the schema itself."""

from typing import Any

from bot.core.forms.model import as_text, types_of

_TYPES = ("string", "integer", "number", "boolean", "array", "object")
_DEEPEST = 4
_MOST_BRANCHES = 1000


def outline_of(schema: dict[str, Any]) -> dict[str, Any]:
    flat = _flatten(schema, schema, _DEEPEST)
    if "items" in flat:
        flat["items"] = _flatten(flat["items"], schema, _DEEPEST)
    return flat


def declared_types(outline: dict[str, Any]) -> tuple[str, ...]:
    named = outline.get("type")
    types = tuple(name for name in _TYPES if name in (named if isinstance(named, list) else [named]))
    return types or types_of(listed(outline, "enum"))


def listed(outline: dict[str, Any], keyword: str) -> list[Any]:
    values = outline.get(keyword)
    return values if isinstance(values, list) else []


def _flatten(schema: Any, root: dict[str, Any], depth: int) -> dict[str, Any]:
    if not isinstance(schema, dict) or not depth:
        return {}
    flat = _flatten(_referred(schema.get("$ref"), root), root, depth - 1)
    for part in listed(schema, "allOf"):
        flat |= _flatten(part, root, depth - 1)
    branches = (listed(schema, "anyOf") or listed(schema, "oneOf"))[:_MOST_BRANCHES]
    flat |= _either([_flatten(branch, root, depth - 1) for branch in branches])
    return flat | {key: value for key, value in schema.items() if key not in ("allOf", "anyOf", "oneOf")}


def _referred(pointer: Any, root: dict[str, Any]) -> Any:
    if not isinstance(pointer, str) or not pointer.startswith("#/"):
        return None
    found: Any = root
    for step in pointer.split("/")[1:]:
        found = found.get(step) if isinstance(found, dict) else None
    return found


def _either(branches: list[dict[str, Any]]) -> dict[str, Any]:
    real = [branch for branch in branches if branch.get("type") != "null"]
    if not real:
        return {}
    if all("const" in branch or "enum" in branch for branch in real):
        values = [value for b in real for value in ([b["const"]] if "const" in b else listed(b, "enum"))]
        return {
            "enum": values + [None] * (len(real) < len(branches)),
            "values_display": {as_text(b["const"]): b["title"] for b in real if {"const", "title"} <= set(b)},
        }
    if len(real) == 1:
        return real[0]
    types = [declared_types(branch) or types_of([branch.get("const")]) for branch in real]
    return {"type": [name for names in types for name in names]} if all(types) else {}
