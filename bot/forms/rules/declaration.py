"""The older convention: a literal `dag.trigger_arguments`, which only the DAG's source shows."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from bot.forms.model import ASK_OWNER, Blank, Field, Source, canonical, digest
from bot.forms.rules.choices import with_variable
from bot.forms.rules.fields import SOURCE_KEY, declared_field
from bot.forms.rules.source import (
    ATTRIBUTE,
    UNDECLARED,
    Made,
    Partly,
    TooComplex,
    is_literal,
    last_name,
    read_module,
)
from bot.kernel.errors import Refusal
from bot.kernel.model.dags import DagDetails, Param

LONGEST_SOURCE = 2_000_000

MAX_FIELDS = 2000


class Argument(NamedTuple):
    param: Param
    is_required: bool


def read_arguments(source: str, dag_id: str) -> list[Argument] | None:
    """None for a DAG that declares none. Raises `Refusal` rather than guess."""
    if ATTRIBUTE not in source:
        return None
    try:
        if len(source) > LONGEST_SOURCE:
            raise TooComplex
        declaration = _declaration(ast.parse(source.lstrip("\ufeff")), dag_id)
        if declaration is UNDECLARED or declaration is None:
            return None
        is_plain = isinstance(declaration, dict) and is_literal(declaration)
    except (SyntaxError, ValueError, RecursionError, MemoryError, TooComplex):
        raise Refusal(
            f"This DAG's file has {ATTRIBUTE}, but the bot cannot read it as Python. {ASK_OWNER}"
        ) from None
    if not is_plain:
        raise Refusal(
            f"This DAG's {ATTRIBUTE} is not a plain literal, so the bot cannot tell its fields without "
            f"running it. {ASK_OWNER}"
        )
    return [_argument(name, declared) for name, declared in declaration.items()]


def _declaration(module: ast.Module, dag_id: str) -> Any:
    if not (places := set(_places(module))):
        return UNDECLARED
    reading = read_module(module)
    found = [made.declaration for made in _candidates(reading.made, dag_id)] or [UNDECLARED]
    is_clear = all(one is found[0] or (is_literal([one, found[0]]) and one == found[0]) for one in found)
    if not is_clear or (found[0] is UNDECLARED and places - reading.followed):
        raise Refusal(
            f"This DAG's file sets {ATTRIBUTE}, but the bot cannot tell for which DAG. Ask its owner to "
            f"write the DAG's ID and “dag.{ATTRIBUTE} = {{…}}” as literals."
        )
    return found[0]


def _places(node: ast.AST) -> Iterator[ast.AST]:
    """Wherever the attribute is set, other than by a class that is no DAG."""
    for child in ast.iter_child_nodes(node):
        match child:
            case ast.ClassDef(name, bases) if "dag" not in " ".join([name, *map(ast.unparse, bases)]).lower():
                continue
            case ast.Attribute(_, name, ast.Store()) if name == ATTRIBUTE:
                yield child
            case ast.Assign([ast.Name(name)]) if name == ATTRIBUTE and isinstance(node, ast.ClassDef):
                yield child
            case ast.Call(ast.Name("setattr"), [_, ast.Constant(name), _]) if name == ATTRIBUTE:
                yield child
            case ast.Call(function, _, keywords) if any(keyword.arg == ATTRIBUTE for keyword in keywords):
                if "dag" in last_name(function).lower():
                    yield child
        yield from _places(child)


def _candidates(made: list[Made], dag_id: str) -> list[Made]:
    """Everything in the file that may be this DAG, of the surest kind that there is."""
    makers = {one.maker for one in made if one.declaration is not UNDECLARED}
    dags = [one for one in made if one.is_dag or one.maker in makers]
    return (
        [one for one in dags if one.is_dag and one.dag_id == dag_id]
        or [one for one in dags if one.dag_id == dag_id]
        or [one for one in made if one.dag_id == dag_id and "dag" in one.maker.lower()]
        or [one for one in dags if not one.is_dag or _may_be(one.dag_id, dag_id)]
    )


def _may_be(written: Any, dag_id: str) -> bool:
    if isinstance(written, Partly):
        return bool(re.fullmatch(written.pattern, dag_id))
    return not isinstance(written, str)


def _argument(name: Any, declared: Any) -> Argument:
    if not isinstance(name, str) or not isinstance(declared, dict):
        raise Refusal(
            f"In this DAG's {ATTRIBUTE}, {name} should be a name with a dict of settings. {ASK_OWNER}"
        )
    kind = str(declared.get("arg_type") or "text").strip().lower()
    if kind not in ("text", "enum"):
        raise Refusal(f"The arg_type of {name} is “{kind}”, but only text and enum are known. {ASK_OWNER}")
    schema: dict[str, Any] = {"type": "string", "title": declared.get("display_name")}
    if kind == "enum":
        if not declared.get("plural"):
            raise Refusal(
                f"The enum {name} has no “plural”, which names the Variable of its choices. {ASK_OWNER}"
            )
        schema[SOURCE_KEY] = {"variable": f"valid_{declared['plural']}"}
    default = declared.get("default_value")
    if default is not None:
        default = canonical(default) if isinstance(default, list | dict) else str(default)
    param = Param(
        name=name, default=default, description=str(declared.get("help_text") or ""), json_schema=schema
    )
    return Argument(param, str(declared.get("required")).lower() in ("true", "yes", "1"))


class Declaration(NamedTuple):
    # None of them has a start yet.
    fields: tuple[Field, ...]
    defaults: dict[str, Any]
    # A DAG with `trigger_arguments` expects its run ID in the conf.
    wants_run_id: bool

    @property
    def variables(self) -> set[str]:
        return {field.source.variable for field in self.fields if field.source}

    @property
    def signature(self) -> str:
        """Changes with what the fields accept; not with their defaults, words or Variables' content."""
        return digest(
            {f.name: [f.json_schema, f.types, f.source, f.is_secret, f.usual_control] for f in self.fields}
        )

    def with_variables(self, texts: Mapping[str, str | None]) -> "Declaration":
        fields = (with_variable(f, texts[f.source.variable]) if f.source else f for f in self.fields)
        return self._replace(fields=tuple(fields))


def declare(
    params: Sequence[Param], arguments: Sequence[Argument] | None, sources: Mapping[str, Source]
) -> Declaration:
    """`sources` are the operator's, by field name. A param wins over an argument of the same name."""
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
    """Each section together, and every field after the one that its choices depend on."""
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
