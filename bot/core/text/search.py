"""Finding names as people type them."""

import re
from collections.abc import Sequence

from rapidfuzz import fuzz, process

MAX_QUERY = 250


def simplify(name: str) -> str:
    return re.sub(r"[\W_]+", " ", name.casefold()).strip()


def rank(query: str, simplified: Sequence[str], limit: int) -> list[int]:
    """Indexes of the best matches among simplified names: exact, then containing every word, then near."""
    query = simplify(query[:MAX_QUERY])
    found: Sequence[int] = range(len(simplified))
    for word in query.split():
        found = [index for index in found if word in simplified[index]]
    if not query:
        return list(found[:limit])

    def closeness(index: int) -> tuple[bool, bool, bool]:
        name = simplified[index]
        return name != query, not name.startswith(query), query not in name

    if best := sorted(found, key=closeness)[:limit]:
        return best
    near = process.extract(query, simplified, scorer=fuzz.ratio, limit=limit, score_cutoff=60)
    near += process.extract(query, simplified, scorer=fuzz.partial_ratio, limit=limit, score_cutoff=72)
    return list(dict.fromkeys(index for _, _, index in sorted(near, key=lambda match: -match[1])))[:limit]
