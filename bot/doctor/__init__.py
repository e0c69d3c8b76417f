"""`dagbot doctor` checks a set-up and changes nothing. Each check yields findings, which say what to fix."""

from enum import StrEnum
from typing import NamedTuple


class Level(StrEnum):
    OK = "ok"
    # What could not be checked, or is worth knowing.
    NOTE = "note"
    # The bot runs, with less.
    WARNING = "warning"
    FAILED = "FAILED"


class Finding(NamedTuple):
    level: Level
    text: str
    fix: str = ""


def ok(text: str) -> Finding:
    return Finding(Level.OK, text)


def note(text: str) -> Finding:
    return Finding(Level.NOTE, text)


def warning(text: str, fix: str) -> Finding:
    return Finding(Level.WARNING, text, fix)


def failure(text: str, fix: str) -> Finding:
    return Finding(Level.FAILED, text, fix)
