"""Modals that show one person more of a run: its log, its arguments."""

from bot.slack.blocks import Block, context, modal, plain_section, preformatted, section

# Half of Slack's limit, as a character may count twice.
_PIECE = 1500
_MAX_PIECES = 70


def long_text(text: str) -> list[Block]:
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
    return modal("Arguments", [section(dag_name), *long_text(values)])
