"""A task's log as lines of text, in Airflow 2's layout on every release."""

from collections.abc import Iterable, Iterator
from typing import Any

from pydantic_core import from_json

from bot.airflow.errors import Unavailable
from bot.airflow.transport import Bounds
from bot.kernel.model.runs import LOG_CUT

# Airflow reads and sorts a whole log before it sends the first byte, and the error is near the end.
LOG_BOUNDS = Bounds(silence_seconds=60, total_seconds=120, size=512 * 2**20)
MAX_LINE_BYTES = 2**20


def lines_of(chunks: Iterable[bytes], structured: bool) -> Iterator[str]:
    try:
        for line in _split(chunks):
            text = line.decode(errors="replace")
            yield from _event_lines(text) if structured else [text]
    except Unavailable:
        yield LOG_CUT


def _split(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Splits the stream into lines, and cuts a line that is too long."""
    start = bytearray()
    for chunk in chunks:
        *ends, rest = chunk.split(b"\n")
        if ends:
            yield bytes(start + ends[0][: MAX_LINE_BYTES - len(start)])
            yield from ends[1:]
            start.clear()
        start += rest[: MAX_LINE_BYTES - len(start)]
    if start:
        yield bytes(start)


def _event_lines(line: str) -> Iterator[str]:
    try:
        # An overlong event was cut.
        event = from_json(line, allow_partial="trailing-strings")
    except ValueError:
        event = None
    if not isinstance(event, dict):
        yield line
        return
    source, level = str(event.get("logger") or ""), str(event.get("level") or "info").upper()
    # Airflow 3.0 names the stream and the signal only in keys of their own.
    source += f".{event['chan']}" if "chan" in event else ""
    text = _text(event)
    # Airflow 3.0 and 3.1 list here where they looked for the log, and why that failed.
    if text.startswith("::group::") and isinstance(sources := event.get("sources"), list):
        text = "\n".join([text, *map(str, sources)])
    yield from f"[{event.get('timestamp') or ''}] {{{source}}} {level} - {text}".split("\n")
    if isinstance(chain := event.get("error_detail"), list):
        yield from "\n".join(_traceback(chain)).split("\n")


def _text(event: dict[str, Any]) -> str:
    """Airflow 3 puts into keys of their own what Airflow 2 says in the message."""
    text = str(event.get("event"))
    if text == "Task exited" and "exit_code" in event:
        return f"Task failed due to SystemExit({event['exit_code']})"
    if text == "DagRun finished with failed state.":
        return f"{event.get('dag_id')} failed with failed state {event.get('state')}"
    return text + "".join(f" ({event[key]})" for key in ("signal", "error", "reason") if event.get(key))


def _traceback(chain: list[dict[str, Any]]) -> Iterator[str]:
    """Airflow lists the last exception first; Python prints it last."""
    for position, error in reversed(list(enumerate(chain))):
        yield "Traceback (most recent call last):"
        for frame in error.get("frames") or ():
            yield f'  File "{frame.get("filename")}", line {frame.get("lineno")}, in {frame.get("name")}'
        yield f"{error.get('exc_type')}: {error.get('exc_value') or ''}".removesuffix(": ")
        yield from error.get("exc_notes") or ()
        for number, member in enumerate(error.get("exceptions") or (), 1):
            yield f"+---------------- {number} ----------------"
            yield from _traceback(member)
        if position and error.get("is_cause"):
            yield "The above exception was the direct cause of the following exception:"
        elif position:
            yield "During handling of the above exception, another exception occurred:"
