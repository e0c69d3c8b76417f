"""Lists and mappings that are too large to hold as Python objects.

5 MB of JSON can be 250 MB of objects. These hold their items in compressed batches, and unpack one batch at
a time while they are iterated. Whatever holds a packed item is packed too.
"""

import pickle
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from operator import itemgetter
from typing import Any

BATCH_BYTES = 2**15


class Packed:
    def __init__(self, items: Iterable[Any]) -> None:
        self._batches: list[bytes | list[Any]] = []
        self._length = 0
        batch: list[Any] = []
        size = 0
        for item in items:
            item_size = _size_of(item)
            # So a large item has a batch to itself.
            if batch and size + item_size > BATCH_BYTES:
                self._add(batch)
                batch, size = [], 0
            batch.append(item)
            size += item_size
        if batch:
            self._add(batch)

    def _add(self, batch: list[Any]) -> None:
        self._batches.append(_pack(batch))
        self._length += len(batch)

    def __len__(self) -> int:
        return self._length

    def batches(self) -> Iterator[list[Any]]:
        return map(_unpack, self._batches)


class PackedList(Packed):
    def __iter__(self) -> Iterator[Any]:
        return chain.from_iterable(self.batches())


class PackedMapping(Packed):
    """Made from pairs of a key and a value. A look-up reads them in order."""

    def __iter__(self) -> Iterator[str]:
        return map(itemgetter(0), self.items())

    def __getitem__(self, key: str) -> Any:
        for name, value in self.items():
            if name == key:
                return value
        raise KeyError(key)

    def items(self) -> Iterator[tuple[str, Any]]:
        return chain.from_iterable(self.batches())

    def values(self) -> Iterator[Any]:
        return map(itemgetter(1), self.items())

    def sorted(self, key: Callable[[tuple[str, Any]], Any]) -> "PackedMapping":
        """Needs a few hundred bytes for each key."""
        entries = sorted(((key(pair), _pack([pair])) for pair in self.items()), key=itemgetter(0))
        return PackedMapping(_unpack(entry)[0] for _, entry in entries)


AnyList = list[Any] | PackedList
AnyMapping = dict[str, Any] | PackedMapping
# For `isinstance`.
LISTS = (list, PackedList)
MAPPINGS = (dict, PackedMapping)


def list_like(source: object, items: Iterable[Any]) -> AnyList:
    """Packed if `source`, which the items come from, is."""
    return PackedList(items) if isinstance(source, Packed) else list(items)


def mapping_like(source: object, pairs: Iterable[tuple[str, Any]]) -> AnyMapping:
    """Packed if `source`, which the pairs come from, is."""
    return PackedMapping(pairs) if isinstance(source, Packed) else dict(pairs)


def _size_of(item: Any) -> int:
    if isinstance(item, str):
        return len(item) + 8
    if isinstance(item, (list, dict)):
        return len(pickle.dumps(item))
    if isinstance(item, tuple):
        return _size_of(item[0]) + _size_of(item[1])
    return BATCH_BYTES if isinstance(item, Packed) else 8


def _pack(batch: list[Any]) -> bytes | list[Any]:
    # A packed item stays as it is, or each level of a nested value would hold a copy of it.
    if isinstance(batch[0][1] if isinstance(batch[0], tuple) else batch[0], Packed):
        return batch
    return zlib.compress(pickle.dumps(batch), 1)


def _unpack(batch: bytes | list[Any]) -> list[Any]:
    # These bytes come from `_pack` alone, never from outside the process.
    return pickle.loads(zlib.decompress(batch)) if isinstance(batch, bytes) else batch
