"""A run's result, for its card's thread. Values stand only where nothing is live: plain text and cells."""

from collections.abc import Sequence
from typing import NamedTuple

from bot.kernel import text
from bot.kernel.model.runs import Result
from bot.kernel.model.xcoms import (
    MAX_COPIES,
    MAX_DEPTH,
    MAX_FILE_MEGABYTES,
    MAX_MEGABYTES,
    MAX_TEXT_LENGTH,
    OFFERED_KEY,
    Obstacle,
    RunOutput,
    Source,
)
from bot.kernel.text import is_number
from bot.runs.views.parts import RunDisplay, for_day
from bot.slack.blocks import Block, context, field_sections, plain_section, section, table
from bot.slack.messages import Message
from bot.slack.text import clip, code, dag_name, escape, link, named

LONGEST_TEXT, FIRST_CHARACTERS = 2900, 600
MAX_ROWS, MAX_COLUMNS, LONGEST_CELL = 20, 12, 200
# Of Slack's 13,200 for a message, the fields may take the rest.
MAX_CHARACTERS = 4500
FIRST_ROWS, FIRST_COLUMNS, CELL_START = 5, 10, 70
MAY_HAVE_MORE = "This run offers more results than I can list, so some may be missing here."


class Origin(NamedTuple):
    shown: RunDisplay
    source: Source
    # Its page in Airflow.
    url: str | None = None


class File(NamedTuple):
    extension: str
    content: bytes


def file_of(output: RunOutput) -> File | None:
    """For one that a message cannot show whole."""
    if _is_whole(output):
        return None
    if output.text:
        return File("txt", output.text.encode(errors="replace"))
    return File("csv", output.csv)


def output_message(origin: Origin, output: RunOutput, whereabouts: str = "") -> Message:
    """`whereabouts` tells what became of its file."""
    title, is_whole = _title(origin), _is_whole(output)
    blocks = field_sections([f"{name}: {text}" for name, text in output.fields])
    if output.text:
        blocks.append(plain_section(clip(output.text, LONGEST_TEXT if is_whole else FIRST_CHARACTERS)))
    elif output.rows:
        rows = text.count(output.row_count, "row")
        if output.caption:
            blocks.append(section(f"{code(output.caption, 80)} · {rows}"))
        else:
            title += f" · {rows}"
        blocks.append(_table(output, is_whole))
    blocks = blocks or [section("It is empty.")]
    if not is_whole:
        blocks.append(section(f"{_what_is_shown(output)} {whereabouts}".strip()))
    return Message(title, [section(title), *blocks, *_doubts(origin.shown), _footer(origin)])


def obstacle_message(origin: Origin, obstacle: Obstacle, contact: str) -> Message:
    task = code(origin.source.task_id, 120)
    absent = (
        f"Airflow no longer has what task {task} offered."
        if origin.source.key == OFFERED_KEY
        else f"My settings name task {task} for it, and Airflow has no return value of that task in this run."
    )
    why = {
        Obstacle.ABSENT: absent,
        Obstacle.TOO_LARGE: f"It is over {MAX_MEGABYTES} MB, which is more than I show here.",
        Obstacle.TOO_MANY_COPIES: f"It comes from over {MAX_COPIES} copies of {task}: too many to read.",
        Obstacle.TOO_DEEP: f"It has lists or mappings nested over {MAX_DEPTH} deep, "
        "which is more than I show here.",
        Obstacle.FILE_TOO_LARGE: f"Its CSV file would be over {MAX_FILE_MEGABYTES} MB, "
        "which is more than I send.",
        Obstacle.TEXT_TOO_LONG: "With its secrets masked, one text in it would be over "
        f"{MAX_TEXT_LENGTH:,} characters, which is more than I send.",
        Obstacle.STORED_ELSEWHERE: "It seems to be kept in a custom XCom back end: "
        "Airflow gives me only an address, which I do not open.",
        Obstacle.BINARY: "It is a data frame or table object, which I cannot read. "
        "The DAG's owner can return a list of records instead.",
        Obstacle.FORBIDDEN: f"Airflow does not let the bot's account read XComs. Tell {escape(contact)}.",
        Obstacle.UNREADABLE: "I could not read it from Airflow.",
    }[obstacle]
    title = _title(origin)
    return Message(f"{title}: not shown", [section(f"{title}\n{why}"), _footer(origin)])


def file_is_here() -> str:
    return "The file that comes with this message has all of it."


def file_went_by_dm(name: str) -> str:
    return f"A file with all of it went by DM to {named(name)}, as I cannot upload one here."


def no_file(error_code: str) -> str:
    return f"Slack refused the file with all of it ({code(error_code)}), so look in Airflow for the rest."


def kept_from_shared_channel(message: Message, channel: str) -> Message:
    return message.with_footer(f"Sent here because <#{channel}> is shared with another organisation.")


def too_many_sources(most: int, others: Sequence[str]) -> str:
    names = text.some([code(task_id, 120) for task_id in others])
    return f"I show at most {most} results of a run. Those of {names} are in Airflow."


def _title(origin: Origin) -> str:
    shown = origin.shown
    return f"📊 *Result* of {dag_name(shown.run.dag_id, shown.env_label)}{for_day(shown.day)}"


def _footer(origin: Origin) -> Block:
    parts = [f"From task {code(origin.source.task_id, 120)}", origin.shown.run_id]
    return context(
        "  ·  ".join([*filter(None, parts), *([link(origin.url, "Open in Airflow")] if origin.url else [])])
    )


def _doubts(shown: RunDisplay) -> list[Block]:
    if shown.ending and shown.ending.result is Result.SUCCEEDED and not shown.run.task_marks:
        return []
    return [
        section("⚠️ Some of this run's tasks may not have done their work, so its result may be incomplete.")
    ]


def _grid(output: RunOutput, rows: Sequence[Sequence[str]]) -> list[Sequence[str]]:
    return [output.columns, *rows] if output.columns else list(rows)


def _is_whole(output: RunOutput) -> bool:
    rows = output.rows
    if not rows:
        return clip(output.text, LONGEST_TEXT) == output.text
    if output.row_count > MAX_ROWS or len(rows[0]) > MAX_COLUMNS:
        return False
    cells = [cell or " " for row in _grid(output, rows) for cell in row]
    return _all_fit(cells, LONGEST_CELL) and _all_fit(["".join(cells)], MAX_CHARACTERS)


def _all_fit(texts: Sequence[str], limit: int) -> bool:
    return all(clip(text, limit) == text for text in texts)


def _table(output: RunOutput, is_whole: bool) -> Block:
    rows = output.rows if is_whole else output.rows[:FIRST_ROWS]
    width, limit = (MAX_COLUMNS, LONGEST_CELL) if is_whole else (FIRST_COLUMNS, CELL_START)
    columns = list(zip(*rows, strict=True))[:width]
    is_numeric = [all(map(is_number, filter(None, column))) for column in columns]
    return table([[clip(cell, limit) for cell in row[:width]] for row in _grid(output, rows)], is_numeric)


def _what_is_shown(output: RunOutput) -> str:
    if not (rows := output.rows):
        return f"This is the start of {text.count(len(output.text), 'character')}."
    cuts = [f"{FIRST_ROWS} of {output.row_count:,} rows"] if output.row_count > FIRST_ROWS else []
    cuts += [f"{FIRST_COLUMNS} of {len(rows[0]):,} columns"] if len(rows[0]) > FIRST_COLUMNS else []
    return f"The table shows the first {' and '.join(cuts)}." if cuts else "The table cuts long cells short."


def result_of_sensitive_dag(message: Message, channel: str) -> Message:
    return message.with_footer(f"Sent here and not to <#{channel}>, because the DAG is marked as sensitive.")
