"""The limits on a message's size, counted from what Slack was sent and without the bot's own counter."""

import re
import sqlite3
from contextlib import closing, suppress

from bot.demo.sandbox.controls import controls

# Lines and words.
CARD, NOTICE, DAG_STATUS = (5, 50), (5, 30), (10, 80)
# By the kind of a stored message.
LIMITS = dict.fromkeys(("card", "alert", "range", "booking", "maintenance"), CARD)
LIMITS |= dict.fromkeys(("notice", "task_failure", "repeat"), NOTICE)
_NOT_COUNTED = (
    # A quoted error.
    r"\n?```.*?```",
    r"(?<=\*: )`[^`]*`|(?<=The error was )`[^`]*`",
    # The person's own values and reason.
    r"(?m)^`[^`]*` = .*?$|(?<=^Why: )`[^`]*`",
    # Why a message went somewhere else.
    r"(?m)^Sent here because.*?$",
    r"<[@!][^|>]*>",
)


def counted_lines(blocks):
    texts = [block["text"]["text"] for block in blocks if "text" in block]
    texts += [
        " ".join(one["text"] for one in block["elements"]) for block in blocks if block["type"] == "context"
    ]
    text = "\n".join(texts)
    for pattern in _NOT_COUNTED:
        text = re.sub(pattern, "", text, flags=re.DOTALL)
    return [line for line in re.sub(r"<[^|>]*\|([^>]*)>", r"\1", text).splitlines() if line.strip()]


def excess(blocks, limit=None):
    """What is over the limits, as a list of short phrases. Without `limit`, only the controls count."""
    kinds = [one.kind for one in controls(blocks)]
    lines = counted_lines(blocks)
    words = sum(bool(re.search(r"[^\W_]", word)) for line in lines for word in line.split())
    most_lines, most_words = limit or (len(lines), words)
    found = {
        "buttons": (kinds.count("button"), 3),
        "menus": (len(kinds) - kinds.count("button"), 1),
        "lines": (len(lines), most_lines),
        "words": (words, most_words),
    }
    return [f"{number} {what} in {lines}" for what, (number, most) in found.items() if number > most]


def kinds_in(folder):
    """The kind of each message that the bots of a test have stored in SQLite, by channel and `ts`."""
    found = {}
    for path in folder.rglob("dagbot.db"):
        with closing(sqlite3.connect(path)) as db, suppress(sqlite3.DatabaseError):
            found |= {
                (channel, ts): kind
                for channel, ts, kind in db.execute("SELECT channel, ts, kind FROM messages")
            }
    return found


def oversized(slack, kinds):
    """Of every message that the sandbox holds. `kinds` gives the stored ones' kinds, by channel and `ts`."""
    return [
        problem
        for channel in slack.workspace.channels.values()
        for message in channel.messages.values()
        if message.edits or not getattr(message, "is_from_a_release", False)
        for problem in excess(message.blocks, LIMITS.get(kinds.get((channel.id, message.ts))))
    ]
