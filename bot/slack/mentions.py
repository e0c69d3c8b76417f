"""Whom some mrkdwn would notify. Escaped text mentions nobody."""

import re

_MENTION = r"<(?:@|!subteam\^)(\w+)>"


def mentioned(markup: str) -> list[str]:
    """The IDs of people and groups, each once."""
    return list(dict.fromkeys(re.findall(_MENTION, markup)))


def leading_mentions(markup: str) -> list[str]:
    opening = re.match(rf"(?:{_MENTION} ?)+", markup)
    return mentioned(opening[0]) if opening else []
