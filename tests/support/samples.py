"""A value of any annotated type, for tests that call every function of a package."""

import collections.abc
import dataclasses
from datetime import date, datetime, time, timedelta
from enum import Enum
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from pydantic import BaseModel
from sqlalchemy import ColumnElement, true

from bot.kernel import clock

# Every string is this one and every number is 1, so whatever names a row names the same one.
TEXT = "sample"


def sample(kind, is_full=True):
    """Unless `is_full`, what may be None is None, and what may be false is false."""
    origin, arguments = get_origin(kind) or kind, get_args(kind)
    if origin in (Union, UnionType):
        return None if NoneType in arguments and not is_full else sample(arguments[0], is_full)
    if origin is ColumnElement:
        return true()
    if origin is Literal:
        return arguments[0]
    if origin is Annotated:
        return sample(arguments[0], is_full)
    if isinstance(kind, TypeVar):
        return sample(kind.__bound__, is_full)
    now = clock.now()
    plain = {str: TEXT, int: 1, float: 1.0, bool: is_full, Any: TEXT, object: TEXT}
    plain |= {datetime: now, date: now.date(), time: time(9), timedelta: timedelta(days=90)}
    if origin in plain:
        return plain[origin]
    if issubclass(origin, Enum):
        return next(iter(origin))
    if issubclass(origin, BaseModel):
        fields = origin.model_fields.items()
        wanted = {name: one.annotation for name, one in fields if one.is_required() or _names_a_row(name)}
        return origin(**{name: sample(one) for name, one in wanted.items()})
    if hasattr(origin, "_fields") or dataclasses.is_dataclass(origin):
        defaults = getattr(origin, "_field_defaults", ())
        return origin(
            **{name: sample(one) for name, one in get_type_hints(origin).items() if name not in defaults}
        )
    if issubclass(origin, collections.abc.Mapping):
        return {}
    items = [sample(one, is_full) for one in arguments if one is not ...]
    return origin(items) if origin in (set, frozenset, tuple) else items


def _names_a_row(name):
    return name in ("id", "dag_id") or name.endswith("_pk")
