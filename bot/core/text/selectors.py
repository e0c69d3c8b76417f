"""How a command names DAGs: a name, a pattern, `tag:x` or `owner:x`, in one Airflow or in all."""

import re
from collections.abc import Collection

from bot.core.errors import Refusal
from bot.core.model.selectors import Selector

MAX_LENGTH = 1000
_WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|[^\s"'])+""")


def read_words(text: str, airflows: Collection[str]) -> tuple[list[str], str]:
    """A cleaned command's words, and the Airflow that it names as `env:NAME` or `NAME/…`, if any."""
    if len(text) > MAX_LENGTH:
        raise Refusal(f"That is longer than {MAX_LENGTH:,} characters. Type a DAG's name, or “help”.")
    text = re.sub(
        r"(?i)\b(tag|owner|env)\s*[:=]\s*", lambda match: match[1].lower() + ":", text.replace("`", "")
    )
    words, named = [], set()
    for quoted in _WORD.findall(text):
        word = re.sub("[\"']", "", quoted).strip()
        prefix, slash, rest = word.partition("/")
        if word.startswith("env:"):
            named.add(word.removeprefix("env:").lower())
        elif slash and prefix.lower() in airflows:
            named.add(prefix.lower())
            words.append(rest)
        else:
            words.append(word)
    if len(named) > 1 or not named <= set(airflows):
        raise Refusal(f"Name one of these Airflows: {', '.join(airflows)}.")
    return [word for word in words if word], next(iter(named), "")


def read_selector(word: str, airflow: str) -> Selector:
    prefix, colon, rest = word.partition(":")
    if colon and prefix in ("tag", "owner"):
        if not rest:
            raise Refusal(f"Say which {prefix}, as in {prefix}:finance.")
        return Selector("tag" if prefix == "tag" else "owner", rest, airflow)
    return Selector("pattern" if "*" in word or "?" in word else "dag", word, airflow)
