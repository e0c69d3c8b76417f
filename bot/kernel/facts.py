"""What was read from Airflow, with when it was read and whether it is all there is.

`Complete` has a `value` and `Partial` has `found`, so code cannot use a read without deciding what to do
when it fell short. A function that says "none", "all", "recovered" or "100%" takes a `Complete`.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Any, Generic, TypeAlias, TypeVar

T = TypeVar("T", covariant=True)
U = TypeVar("U")


class Gap(StrEnum):
    """Why a read fell short. Each value completes "I could not check everything, because…"."""

    LIMIT = "there is more than I read at once"
    ERROR = "Airflow did not answer"
    NO_RIGHT = "my Airflow account may not read it"


@dataclass(frozen=True)
class Complete(Generic[T]):
    value: T
    read_at: datetime

    def map(self, convert: Callable[[T], U]) -> "Complete[U]":
        return Complete(convert(self.value), self.read_at)


@dataclass(frozen=True)
class Partial(Generic[T]):
    # What is here is true, but what is absent may still exist.
    found: T
    read_at: datetime
    gap: Gap

    def map(self, convert: Callable[[T], U]) -> "Partial[U]":
        return Partial(convert(self.found), self.read_at, self.gap)


Fact: TypeAlias = Complete[T] | Partial[T]


def known(fact: Fact[U]) -> U:
    """What was found. Use it to show things that exist, and never to conclude that something does not."""
    return fact.value if isinstance(fact, Complete) else fact.found


def derived(value: U, sources: Iterable[Fact[Any]]) -> Fact[U]:
    """A value worked out from at least one fact. It is as old as the oldest, and complete only if all are."""
    sources = list(sources)
    read_at = min(source.read_at for source in sources)
    gaps = [source.gap for source in sources if isinstance(source, Partial)]
    return Partial(value, read_at, gaps[0]) if gaps else Complete(value, read_at)
