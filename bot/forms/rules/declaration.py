"""Turns a DAG's params and `trigger_arguments` into fields, with a control that suits each schema."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from bot.forms.model import (
    ASK_OWNER,
    SOURCE_KEY,
    Blank,
    Control,
    Field,
    Source,
    Untouched,
    as_text,
    canonical,
    digest,
    types_of,
)
from bot.forms.rules.entries import choices_of, with_variable
from bot.forms.rules.form import DEFAULT, emptied, with_start
from bot.forms.rules.source import Argument
from bot.forms.rules.values import schema_error
from bot.kernel.errors import Refusal
from bot.kernel.model.dags import DagDetails, Param
from bot.kernel.secrets.redaction import redact
from bot.kernel.secrets.values import default_secrets, is_secret_param, mask_inside

_TYPES = ("string", "integer", "number", "boolean", "array", "object")
_DEEPEST = 4
_MAX_BRANCHES = 1000
# These change how a field looks, not what it accepts.
_PROSE = ("title", "description", "description_md", "description_html", "section", "default", "examples")
_SECRET_RULES = ("type", "format", "minLength", "maxLength", "pattern")
_FORMAT_CONTROLS = {
    "date": Control.DATE,
    "time": Control.TIME,
    "date-time": Control.DATE_TIME,
    "multiline": Control.PARAGRAPH,
}

MAX_FIELDS = 2000


def outline_of(schema: dict[str, Any]) -> dict[str, Any]:
    """Flattens a schema, to choose a control by. Values are checked against the schema itself."""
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
    branches = (listed(schema, "anyOf") or listed(schema, "oneOf"))[:_MAX_BRANCHES]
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


def declared_field(param: Param, source: Source | None = None) -> Field:
    """The field without a starting value or a Variable's choices. `source` overrides the param's source."""
    outline = outline_of(param.json_schema)
    items = outline.get("items", {})
    default_items = param.default if isinstance(param.default, list) else []
    field = Field(
        name=param.name,
        label=_words(outline.get("title")) or param.name.strip() or "(no name)",
        help=_help(param, outline),
        section=_words(outline.get("section")),
        json_schema=_without(param.json_schema, *_PROSE, "values_display", SOURCE_KEY),
        outline=_without(outline, *_PROSE, "enum", "const"),
        types=declared_types(outline) or types_of([param.default]),
        item_types=declared_types(items) or types_of(default_items) or types_of(listed(outline, "examples")),
        source=source or _source(param),
    )
    if "const" in outline or outline.get("type") in ("null", ["null"]):
        return _constant(field.but(is_secret=is_secret_param(param)), outline.get("const"))
    if is_secret_param(param):
        return _secret(field).but(blank=_blank(field, param.default))
    control, values = _control(field, outline)
    return field.but(
        usual_control=control,
        choices=choices_of(values, field.outline),
        blank=_blank(field, param.default),
    )


def started(field: Field, default: Any) -> Field:
    """The field as an untouched form shows it."""
    if field.usual_control is Control.HIDDEN:
        return field
    if not field.is_secret:
        return with_start(field, default, DEFAULT)
    if default in (None, ""):
        is_valid = not schema_error(default, field.json_schema)
        return emptied(field, "", Untouched.START if is_valid else Untouched.AS_TYPED).but(start=default)
    if schema_error(default, field.json_schema):
        return emptied(field, "", Untouched.INSIST)
    return emptied(field, "", Untouched.NOTHING).but(blank=Blank.NOTHING)


def _without(schema: Mapping[str, Any], *keywords: str) -> dict[str, Any]:
    return {keyword: rule for keyword, rule in schema.items() if keyword not in keywords}


def _words(value: Any) -> str:
    return value.strip() if isinstance(value, str) else ""


def _help(param: Param, outline: Mapping[str, Any]) -> str:
    markdown = _plain(_words(outline.get("description_md")))
    text = markdown or _words(param.description) or _words(outline.get("description"))
    return text and redact(text, default_secrets([param]))


def _plain(markdown: str) -> str:
    """Slack shows help as plain text."""
    text = re.sub(r"!?\[([^\[\]]{0,300})\]\(([^()\s]{1,2000})\)", r"\1 (\2)", markdown[:10_000])
    text = re.sub(r"\*\*([^*\n]+)\*\*", r"\1", text)
    return re.sub(r"(?m)^#{1,6} +|`+", "", text)


def _source(param: Param) -> Source | None:
    if (declared := param.json_schema.get(SOURCE_KEY)) is None:
        return None
    if (
        isinstance(declared, dict)
        and {"variable"} <= set(declared) <= set(Source._fields)
        and all(map(_words, declared.values()))
    ):
        return Source(**{key: name.strip() for key, name in declared.items()})
    raise Refusal(
        f"The “{SOURCE_KEY}” of {param.name} should have “variable” and, if wanted, “depends_on”, and "
        f"nothing else. {ASK_OWNER}"
    )


def _secret(field: Field) -> Field:
    """Drops the values that a secret's schema spells out, because an error message would quote them."""
    schema = field.json_schema
    outline = {keyword: rule for keyword, rule in field.outline.items() if keyword in _SECRET_RULES}
    if re.search(r'"(enum|const|default|examples)":', canonical(schema)):
        is_nullable = not schema_error(None, schema)
        schema = outline | ({"type": [*field.types, "null"]} if is_nullable and field.types else {})
    control = Control.PARAGRAPH if field.format == "multiline" else Control.TEXT
    return field.but(is_secret=True, json_schema=schema, outline=outline, source=None, usual_control=control)


def _constant(field: Field, value: Any) -> Field:
    is_public = value in (None, "") if field.is_secret else mask_inside(value) == value
    return field.but(
        usual_control=Control.HIDDEN,
        control=Control.HIDDEN,
        json_schema={},
        outline={},
        source=None,
        start=value if is_public else None,
        untouched=Untouched.START if is_public else Untouched.NOTHING,
    )


def _control(field: Field, outline: dict[str, Any]) -> tuple[Control, list[Any]]:
    """The control for the field, and its choices or suggestions."""
    examples = listed(outline, "examples")
    if field.source:
        return (Control.MULTI_SELECT if field.types == ("array",) else Control.SELECT), []
    if "enum" in outline:
        return Control.SELECT, listed(outline, "enum")
    match field.types:
        case ("boolean",) if "type" in outline and not schema_error(None, field.json_schema):
            return Control.SELECT, [True, False, None]
        case ("boolean",):
            return Control.CHECKBOX, [True, False]
        case ("array",):
            if "array" not in declared_types(outline.get("items", {})):
                # JSON Schema's own examples of an array are whole arrays.
                examples = [item for one in examples for item in (one if isinstance(one, list) else [one])]
            if values := listed(outline.get("items", {}), "enum") or examples:
                return Control.MULTI_SELECT, values
            is_nested = {"object", "array"} & set(field.item_types) or "prefixItems" in outline
            return (Control.JSON if is_nested else Control.LINES), []
        case ("object",):
            return Control.JSON, []
        case ("integer",) | ("number",) | ("integer", "number"):
            return Control.NUMBER, examples
        case () | ("string",):
            return _FORMAT_CONTROLS.get(field.format, Control.TEXT), examples
    return (Control.PARAGRAPH if {"object", "array"} & set(field.types) else Control.TEXT), examples


def _blank(field: Field, default: Any) -> Blank:
    if not schema_error(None, field.json_schema):
        return Blank.NULL
    if field.types == ("array",) and not schema_error(default, field.json_schema):
        return Blank.REFUSED if schema_error([], field.json_schema) else Blank.EMPTY
    return Blank.EMPTY if default == "" and not schema_error("", field.json_schema) else Blank.REFUSED


class Declaration(NamedTuple):
    # These fields have no starting values yet.
    fields: tuple[Field, ...]
    defaults: dict[str, Any]
    # A DAG with `trigger_arguments` expects its run ID in the conf.
    wants_run_id: bool

    @property
    def variables(self) -> set[str]:
        return {field.source.variable for field in self.fields if field.source}

    @property
    def signature(self) -> str:
        """Changes when the fields accept other values. Defaults, labels and Variables do not affect it."""
        return digest(
            {f.name: [f.json_schema, f.types, f.source, f.is_secret, f.usual_control] for f in self.fields}
        )

    def with_variables(self, texts: Mapping[str, str | None]) -> "Declaration":
        fields = (with_variable(f, texts[f.source.variable]) if f.source else f for f in self.fields)
        return self._replace(fields=tuple(fields))


def declare(
    params: Sequence[Param], arguments: Sequence[Argument] | None, sources: Mapping[str, Source]
) -> Declaration:
    """`sources` are from the settings, by field name. A param wins over an argument of the same name."""
    if len(params) + len(arguments or ()) > MAX_FIELDS:
        raise Refusal(f"This DAG has more than {MAX_FIELDS:,} fields, which is more than a form can hold.")
    fields, defaults = {}, {}
    for param, is_required in arguments or ():
        field = declared_field(param, sources.get(param.name))
        fields[param.name] = field.but(
            blank=Blank.REFUSED if is_required else Blank.NOTHING,
            unseen_default=(param.default or None) if field.is_secret else None,
        )
        defaults[param.name] = (
            None if param.default == "" and (is_required or field.source) else param.default
        )
    for param in params:
        fields[param.name] = declared_field(param, sources.get(param.name))
        defaults[param.name] = param.default
    return Declaration(_in_order(fields), defaults, arguments is not None)


def as_written(params: Sequence[Param], source: str) -> list[Param]:
    """Airflow 2 sorts params by name, which puts `end` before `start`; the source has the author's order."""
    names = [param.name for param in params]
    if names == sorted(names):
        keys = dict.fromkeys(re.findall(r"""["']([^"'\n]{1,250})["']\s*:""", source))
        places = {key: place for place, key in enumerate(keys)}
        if places.keys() >= set(names):
            return sorted(params, key=lambda param: places[param.name])
    return list(params)


def _in_order(fields: dict[str, Field]) -> tuple[Field, ...]:
    """Groups the fields by section, and puts each dependent field after its parent."""
    sections = list(dict.fromkeys(["", *(field.section for field in fields.values())]))
    placed: dict[str, Field] = {}
    for field in sorted(fields.values(), key=lambda field: sections.index(field.section)):
        chain = {field.name: field}
        while field.parent and field.parent not in placed:
            if field.parent in chain or field.parent not in fields:
                break
            field = chain[field.parent] = fields[field.parent]
        if field.parent and field.parent not in placed:
            raise _bad_parent(field, "depends on it in turn" if field.parent in chain else "is no field")
        placed |= reversed(chain.items())
    for field in placed.values():
        if field.parent and placed[field.parent].is_secret:
            raise _bad_parent(field, "is a secret")
    return tuple(placed.values())


def _bad_parent(field: Field, why: str) -> Refusal:
    return Refusal(f"The choices for {field.label} depend on “{field.parent}”, which {why}. {ASK_OWNER}")


class Declared(NamedTuple):
    """What Airflow says about a DAG at this moment."""

    details: DagDetails
    declaration: Declaration
    notices: tuple[str, ...]
