"""All the fields that a DAG declares, in the order in which a form asks for them."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from bot.core.errors import Refusal
from bot.core.forms.choices import with_variable
from bot.core.forms.declaring.arguments import Argument
from bot.core.forms.declaring.fields import declared_field
from bot.core.forms.model import ASK_OWNER, Blank, Field, Source, digest
from bot.core.model.dags import Param

MOST_FIELDS = 2000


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
    if len(params) + len(arguments or ()) > MOST_FIELDS:
        raise Refusal(f"This DAG has more than {MOST_FIELDS:,} fields, which is more than a form can hold.")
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
