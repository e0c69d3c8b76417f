"""What a feature can add to /dag-status and the Home tab, and how it has those pages drawn again.

A feature lists values of these types in `Feature.extensions`, and `bot/status` puts the pages together.
"""

from collections.abc import Callable, Collection, Sequence
from datetime import datetime
from enum import Enum, auto
from typing import NamedTuple, TypeVar

from bot.kernel import access
from bot.kernel.access import Actor, ControlRule, Reader
from bot.kernel.engine import Engine
from bot.kernel.facts import Fact, derived
from bot.kernel.help import Example
from bot.kernel.listeners import Call
from bot.kernel.lookup import known_or_bare
from bot.kernel.model.dags import Dag, DagRef, Selector
from bot.kernel.model.runs import RunRef
from bot.kernel.policy import Right, Rights
from bot.runs.service.display import tracked_run
from bot.runs.views import buttons
from bot.runs.views.lists import Listing
from bot.slack.blocks import Block
from bot.slack.messages import Message
from bot.slack.size import Line

T = TypeVar("T")


class Query(NamedTuple):
    """Who asks for a page, and about which DAGs."""

    engine: Engine
    actor: Actor
    # When the polls last filled the store with what the page shows, and whether they could read it all.
    polled: Fact[None]
    # Empty for every Airflow.
    airflow: str = ""
    selector: Selector | None = None
    # What was typed. The buttons that turn a list's pages ask it again.
    text: str = ""
    page: int = 0

    @property
    def airflows(self) -> list[str]:
        return [self.airflow] if self.airflow else list(self.engine.environments)

    def from_polls(self, value: T) -> Fact[T]:
        """For what was worked out from stored copies of Airflow's runs or DAGs."""
        return derived(value, [self.polled])


class Screen(Enum):
    HOME = auto()
    # /dag-status with nothing after it.
    OVERVIEW = auto()
    # The DAGs that match a pattern, a tag or an owner.
    MATCHING_DAGS = auto()


class Section(NamedTuple):
    """Blocks on a page about many DAGs. `build` reads only the database.

    A section with nothing to show has no blocks. The page is as old as its oldest section.
    """

    screen: Screen
    # Lower comes first. The page's own content is at 0.
    order: int
    build: Callable[[Query], Fact[list[Block]]]


class NamedList(NamedTuple):
    """A list that people ask for by name, as in `/dag-status incidents tag:finance`."""

    # The help shows the first name.
    names: Sequence[str]
    find: Callable[[Query], Fact[Listing]]


class GroupRow(NamedTuple):
    dag: DagRef
    # None while it is under way.
    ended_at: datetime | None
    draw: Callable[[], Block]


class RunGroups(NamedTuple):
    """Rows that each stand for several runs, in the lists `running` and `mine`."""

    # Gets the owner's user ID for `mine`. Returns the rows, and the row IDs of the runs that the list then
    # leaves out.
    find: Callable[[Query, str | None], tuple[Sequence[GroupRow], Collection[int]]]


class DagQuery(NamedTuple):
    """Who asks for one DAG's status, and who will read it."""

    engine: Engine
    actor: Actor
    # From the cached list of DAGs, which may be hours old.
    dag: Dag
    reader: Reader
    is_airflow_down: bool

    @property
    def is_private(self) -> bool:
        """False for the copy that the person shares with a channel, which has no buttons."""
        return self.reader.actor is not None

    def offers(self, right: Right, dag: Dag) -> bool:
        """Whether to draw a button that needs this right."""
        return self.is_private and access.may(self.engine, self.actor, right, dag)


class DagPart(NamedTuple):
    """What one section adds to a DAG's status, and to the Details behind it."""

    # For Details.
    blocks: Sequence[Block] = ()
    # What the status says of them, if it has room.
    summary: Sequence[Line] = ()
    # The status has this in place of a row of its latest runs.
    calendar: Sequence[Line] = ()
    # Whether every day of that calendar has succeeded. None if that is not known.
    has_all_days: bool | None = None
    # For the footer, if the section could not be read.
    caveat: str = ""
    buttons: Sequence[Block] = ()
    replaces_unpause: bool = False
    # These rows head the list of the DAG's runs, which then leaves out the runs with these IDs.
    run_rows: Sequence[Block] = ()
    run_ids: Collection[str] = ()


# Gets the DAG as Airflow has just shown it.
FinishSection = Callable[[Dag], DagPart]


class DagSection(NamedTuple):
    """Part of one DAG's status.

    `start` must not wait: it sends its requests with `Environment.ask`, and returns a function that waits
    for them. Every section is started before any is finished, so that Airflow is asked in parallel.
    """

    # Lower comes first. The DAG's latest runs are at 0.
    order: int
    start: Callable[[DagQuery], FinishSection]


class DagQuestion(NamedTuple):
    """Words that may follow a DAG's name, as in `/dag-status sales_daily yesterday`."""

    accepts: Callable[[str], bool]
    # Returns a run to have that run's status shown.
    answer: Callable[[Engine, Actor, Dag, str], Message | RunRef]
    examples: Sequence[Example]


class FollowUp(NamedTuple):
    """Called after the status of a DAG or a run was sent. It may add to it with `Call.reply_further`."""

    # The run's ID is empty after a DAG's status.
    send: Callable[[Call, DagRef, str], None]


class StatusPages(NamedTuple):
    """`bot/status` offers this one, so that the packages below it can draw its pages."""

    publish_home: Callable[[Engine, Actor], None]
    answer: Callable[[Engine, Actor, str], Message]


def publish_home(engine: Engine, actor: Actor) -> None:
    (pages,) = engine.extensions(StatusPages)
    pages.publish_home(engine, actor)


def status_answer(engine: Engine, actor: Actor, text: str) -> Message:
    """What /dag-status would answer to `text`."""
    (pages,) = engine.extensions(StatusPages)
    return pages.answer(engine, actor, text)


def run_button_rule(action_id: str, right: Rights) -> ControlRule:
    """For a button whose value is a `run_value`, and that needs this right over the run."""

    def is_usable(engine: Engine, actor: Actor, _action_id: str, value: str) -> bool:
        run = tracked_run(engine, buttons.numbers(value)[0])
        is_own = run.owner_id == actor.person.id
        return access.may(engine, actor, right, known_or_bare(engine, run.dag), is_own)

    return ControlRule([action_id], is_usable)
