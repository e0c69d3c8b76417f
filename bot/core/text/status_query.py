"""What was typed after /dag-status."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from bot.core.errors import Refusal
from bot.core.model.selectors import Selector
from bot.core.text.selectors import read_selector, read_words

RUN_LISTS = ("running", "failed", "mine")


class StatusQuery(NamedTuple):
    """With neither a list nor a selector, it asks for the overview."""

    # Empty for every Airflow.
    airflow: str = ""
    run_list: str = ""
    selector: Selector | None = None
    run_id: str = ""
    # A day or a range, as it was typed.
    days: str = ""


def read_status_query(text: str, airflows: Collection[str], names_days: Callable[[str], bool]) -> StatusQuery:
    words, airflow = read_words(text, airflows)
    if not words:
        return StatusQuery(airflow)
    # `prod/failed` is the way to a DAG that has a list's name.
    if len(words) == 1 and words[0].lower() in RUN_LISTS and f"/{words[0]}" not in text:
        return StatusQuery(airflow, words[0].lower())
    selector = read_selector(words[0], airflow)
    # A run's ID may look like a date and a time.
    if selector.kind == "dag" and ":" not in (rest := " ".join(words[1:])) and names_days(rest):
        return StatusQuery(airflow, selector=selector, days=rest)
    if len(words) > (2 if selector.kind == "dag" else 1):
        raise Refusal(
            "Type one DAG, a DAG and a day or a run ID, a pattern, tag:x or owner:x. “help” shows more."
        )
    return StatusQuery(airflow, selector=selector, run_id=words[1] if len(words) == 2 else "")
