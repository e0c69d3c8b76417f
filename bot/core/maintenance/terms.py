"""What a person is asked before a pause: which DAGs, why, and until when."""

from collections.abc import Callable, Collection, Iterable
from datetime import datetime, timedelta
from typing import NamedTuple

from bot.core.errors import Refusal
from bot.core.forms.model import key_of
from bot.core.model.dags import Dag

MOST_DAGS = 500
LONGEST_REASON = 200
LONGEST = timedelta(days=366)
AT_A_TIME, BY_HAND = "time", "hand"


class Preview(NamedTuple):
    """The IDs of the DAGs that match, by what the pause would do with them."""

    active: list[str]
    # Paused by another maintenance, which this one joins.
    held: list[str]
    paused: list[str]
    forbidden: list[str]

    @property
    def chosen(self) -> list[str]:
        """Also those that seem paused: Airflow is asked about each when its turn comes."""
        return sorted(self.active + self.held + self.paused)

    @property
    def digest(self) -> str:
        return key_of(" ".join(self.chosen))


def preview(dags: Iterable[Dag], may_operate: Callable[[Dag], bool], held: Collection[str]) -> Preview:
    found = Preview([], [], [], [])
    for dag in dags:
        if not may_operate(dag):
            found.forbidden.append(dag.dag_id)
        elif not dag.is_paused:
            found.active.append(dag.dag_id)
        else:
            (found.held if dag.dag_id in held else found.paused).append(dag.dag_id)
    if (count := len(found.chosen)) > MOST_DAGS:
        raise Refusal(f"That is {count:,} DAGs, and one pause takes {MOST_DAGS} at most. Narrow the pattern.")
    return found


def read_until(choice: str, picked: datetime | None, now: datetime) -> datetime | None:
    """`choice` is a number of hours, AT_A_TIME or BY_HAND."""
    if choice != AT_A_TIME:
        if picked:
            raise Refusal("Choose “At the time below” to use this time, or clear it.")
        return None if choice == BY_HAND else now + timedelta(hours=int(choice))
    if picked is None:
        raise Refusal("Pick the day and the time.")
    if picked <= now:
        raise Refusal("That time has passed. Pick a later one.")
    if picked - now > LONGEST:
        raise Refusal("That is over a year away. Pick an earlier time, or have it resumed by hand.")
    return picked
