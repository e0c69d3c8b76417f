"""Reads a sentence that someone wrote to the bot."""

import re
from collections.abc import Collection

from bot.core.text.status_query import looks_like_run_id

_MENTION = re.compile(r"<[@#!][^<>]*>")
_PUNCTUATION = "`'\"()[]?!.,;:~"
_SEARCH = re.compile(r"(tag|owner):\S+|https?://\S+|[\w./-]+\*[\w.*-]*", re.IGNORECASE)


def status_query(text: str, dag_ids: Collection[str], lists: Collection[str]) -> str | None:
    """What to ask the status command, or None when the text names nothing that has a status."""
    words = [word.strip(_PUNCTUATION) for word in _MENTION.sub(" ", text).split()]
    words = [word[1:-1] if re.fullmatch(r"\*.+\*", word) else word for word in words if word]
    typed = [word.lower() for word in words]
    if typed[:1] == ["help"]:
        return None
    asked = [word for word in typed if word in lists][:1]
    known = {dag_id.lower() for dag_id in dag_ids}
    # A DAG may be named like an ordinary word of the sentence; the longer name is likelier meant.
    if named := [word for word in words if word.lower().rpartition("/")[2] in known]:
        dag = max(named, key=len)
        following = words[words.index(dag) + 1 :][:1]
        return " ".join([dag, *(word for word in following if "__" in word)])
    if searches := [word for word in words if _SEARCH.fullmatch(word)]:
        return searches[0] if "://" in searches[0] else " ".join([*asked, searches[0]])
    if found := asked or [word for word in words if looks_like_run_id(word)]:
        return found[0]
    return "" if typed == ["status"] else None
