"""What a run hands back to its people. They read "result", a word that the code keeps for how a run ended."""

from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from bot.core.model.packed import AnyList

OFFERED_KEY = "dagbot_result"
RETURNED_KEY = "return_value"
MOST_MEGABYTES = 5
MAX_BYTES = MOST_MEGABYTES * 2**20
MOST_COPIES = 50
MAX_DEPTH = 100
# Excel's own limit.
MAX_COLUMNS = 16_384
MAX_FILE_MEGABYTES = 30
# A mask can be longer than the secret that it hides.
MAX_TEXT_LENGTH = 6_000_000


class Source(NamedTuple):
    """An XCom of one task, or of each copy of a mapped one."""

    task_id: str
    key: str


class Obstacle(Enum):
    """Why a deliverable cannot be shown."""

    ABSENT = auto()
    TOO_LARGE = auto()
    TOO_MANY_COPIES = auto()
    TOO_DEEP = auto()
    FILE_TOO_LARGE = auto()
    TEXT_TOO_LONG = auto()
    STORED_ELSEWHERE = auto()
    BINARY = auto()
    FORBIDDEN = auto()
    UNREADABLE = auto()


class NotShown(Exception):
    """Ends the work on a value that breaks a limit."""

    def __init__(self, obstacle: Obstacle) -> None:
        super().__init__(obstacle.name)
        self.obstacle = obstacle


class Values(NamedTuple):
    """One for each copy of the task: JSON in which a number may be a `Decimal`. They may hold secrets."""

    values: AnyList
    is_mapped: bool = False


class Deliverable(NamedTuple):
    """Redacted, and all text. It is a text, or fields, a table or both; with none of them it is empty."""

    text: str = ""
    fields: Sequence[tuple[str, str]] = ()
    # Empty for rows whose columns have no names.
    columns: Sequence[str] = ()
    rows: Sequence[Sequence[str]] = ()
    # The key under which the table stood among the fields.
    caption: str = ""
    # Of a large table, `rows` has only the first few, and of a long cell only the start. The CSV has all.
    rows_left_out: int = 0
    csv: bytes = b""

    @property
    def row_count(self) -> int:
        return len(self.rows) + self.rows_left_out
