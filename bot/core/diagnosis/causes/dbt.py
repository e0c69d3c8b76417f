"""dbt's list of failed models and tests, whether a command, a pod or Cosmos ran it."""

import re
from collections.abc import Sequence

from bot.core.diagnosis.causes import quoting
from bot.core.diagnosis.causes.lines import parse
from bot.core.diagnosis.causes.passages import LAST_PASSAGES, Passage
from bot.core.diagnosis.causes.quoting import Redact

MOST_SHOWN = 3

_NODE = re.compile(
    r"(?:[A-Z]\w+ Error|Failure) in (?:model|test|unit_test|seed|snapshot|source|operation|function) (\S+)"
)
_SUMMARY = re.compile(r"Completed with (\d+) error")
_SQL = re.compile(r"LINE \d+:|\|[ |-]+$")


def read(passages: Sequence[Passage], room: int, redact: Redact) -> tuple[str, list[Passage]] | None:
    """Each failure of dbt's last invocation with its error, and all the passages about them."""
    nodes: dict[str, list[Passage]] = {}
    total, name = 0, ""
    for passage in passages:
        text = parse(passage.errors[0].lines[0]).text
        if summary := _SUMMARY.search(text):
            nodes, total = {}, int(summary[1])
        if node := _NODE.search(text):
            nodes.setdefault(name := node[1], []).append(passage)
        elif name in nodes and passage.start == nodes[name][-1].end + 1 and "PASS=" not in text:
            nodes[name].append(passage)
    if not nodes:
        return None
    shown = list(nodes.values())[:MOST_SHOWN]
    # dbt's own count can include what it skipped, so it serves only if some failures were not kept.
    more = (max(total, len(nodes)) if len(passages) >= LAST_PASSAGES else len(nodes)) - len(shown)
    ending = [f"… and {more} more"] if more else []
    share = (room - sum(map(len, ending))) // len(shown) - 1
    quoted = [quoting.fit(_lines(node, redact)[: 2 if len(shown) > 1 else 5], share) for node in shown]
    return "\n".join(quoted + ending), [passage for node in nodes.values() for passage in node]


def _lines(node: Sequence[Passage], redact: Redact) -> list[str]:
    first, *rest = (text for one in node for error in one.errors for text in quoting.texts(error, redact))
    heading = _NODE.search(first)
    # A failed test's error begins with a second heading, and then with a kind of error alone.
    rest = [text for text in rest if not (_SQL.match(text) or _NODE.match(text) or text.endswith(" Error"))]
    # What ends in a colon is completed by the next line.
    return [heading[0] if heading else first, *filter(None, "\n".join(rest).replace(":\n", ": ").split("\n"))]
