"""What was typed after /dag-status, or written to the bot."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from bot.kernel.errors import Refusal
from bot.kernel.model.dags import Selector, read_selector, read_words

RUN_LISTS = ("running", "failed", "mine")
DAG_LISTS = ("paused", "late")
LIST_WORDS = {name: name for name in RUN_LISTS + DAG_LISTS} | {
    "queued": "running",
    "failing": "failed",
    "failures": "failed",
    "overdue": "late",
}
# A run's ID may look like a date: `2026-12-29T06:00`, `for_2026-12-29`.
_OF_A_RUN_ID = re.compile(r":|[^\W_]_+[^\W_]")
_HOW = (
    "Type a DAG, a DAG and a day, a run ID, a pattern, tag:x or owner:x; or a list, as in failed tag:x. "
    "“help” shows more."
)

_MENTION = re.compile(r"<[@#!][^<>]*>")
_PUNCTUATION = "`'\"()[]?!.,;:~"
_SEARCH = re.compile(r"(tag|owner):\S+|https?://\S+|[\w./-]+\*[\w.*-]*", re.IGNORECASE)


class StatusQuery(NamedTuple):
    """With neither a list nor a selector, it asks for the overview. With both, for that part of the list."""

    # Empty for every Airflow.
    airflow: str = ""
    list_name: str = ""
    selector: Selector | None = None
    run_id: str = ""
    # What followed the DAG's name, such as a day, for a feature to answer.
    question: str = ""


def read_status_query(
    text: str, airflows: Collection[str], lists: Mapping[str, str], is_question: Callable[[str], bool]
) -> StatusQuery:
    """`lists` maps each word that asks for a list to the list's name."""
    words, airflow = read_words(text, airflows)
    # `prod/failed` is the way to a DAG that has a list's name.
    slashed = [word.rpartition("/")[2] for word in text.replace("`", "").split() if "/" in word]
    listed = next((word for word in Counter(words) - Counter(slashed) if word.lower() in lists), "")
    name = lists.get(listed.lower(), "")
    if listed:
        words.remove(listed)
    if not words:
        return StatusQuery(airflow, name)
    selector = read_selector(words[0], airflow)
    is_one_dag = selector.kind == "dag" and not name
    if is_one_dag and not _OF_A_RUN_ID.search(rest := " ".join(words[1:])) and is_question(rest):
        return StatusQuery(airflow, selector=selector, question=rest)
    if len(words) > (2 if is_one_dag else 1):
        raise Refusal(_HOW)
    return StatusQuery(airflow, name, selector, words[1] if len(words) == 2 else "")


def looks_like_run_id(word: str) -> bool:
    return bool(re.match(r"(manual|scheduled|backfill|\w+_triggered)__", word))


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
