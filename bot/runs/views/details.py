"""Modals that show one person more of a run: its log, its arguments."""

from collections.abc import Sequence

from bot.features.causes.rules.failure import LogExcerpt
from bot.kernel.model.runs import Task
from bot.runs.views import buttons
from bot.runs.views.failures import MapLabels, cause_block, task_name
from bot.slack.blocks import (
    Block,
    actions,
    context,
    modal,
    option,
    plain,
    plain_section,
    preformatted,
    section,
)
from bot.slack.text import code, link

# Half of Slack's limit, as a character may count twice.
_PIECE = 1500
_MAX_PIECES = 70


def _long_text(text: str) -> list[Block]:
    pieces = [""]
    for line in text.splitlines(keepends=True):
        for start in range(0, len(line), _PIECE):
            if len(pieces[-1]) + len(line[start : start + _PIECE]) > _PIECE:
                pieces.append("")
            pieces[-1] += line[start : start + _PIECE]
    rest = [context("The rest is too long for Slack.")] if len(pieces) > _MAX_PIECES else []
    return [preformatted(piece.rstrip("\n")) for piece in pieces[:_MAX_PIECES]] + rest


def text_modal(title: str, text: str) -> Block:
    return modal(title, [plain_section(text)])


def values_modal(dag_name: str, values: str) -> Block:
    return modal("Arguments", [section(dag_name), *_long_text(values)])


def log_modal(
    failed: Sequence[Task],
    index: int,
    reading: LogExcerpt,
    url: str | None,
    value: str,
    channel: str | None,
    labels: MapLabels,
) -> Block:
    task = failed[index]
    blocks = [section(f"Task {code(task_name(task, labels))}, try {task.try_number}")]
    if len(failed) > 1:
        options = [
            option(task_name(other, labels)[-75:], f"{value}:{place}") for place, other in enumerate(failed)
        ]
        menu = {"type": "static_select", "action_id": buttons.OTHER_LOG, "options": options}
        blocks.append(actions([menu | {"placeholder": plain("Another failed task")}]))
    if reading.is_empty:
        blocks.append(section("This task left no log. It may have died before it started."))
    else:
        blocks += [
            cause_block(reading.cause, "*Cause*"),
            section("*From the log*"),
            *_long_text(reading.excerpt),
        ]
    notes = ["Passwords and tokens are removed."]
    notes += ["The log is too long to read whole here."] if reading.is_partial else []
    notes += [link(url, "Whole log in Airflow")] if url else []
    return modal("Log", [*blocks, context(" ".join(notes))], metadata={"channel": channel})
