"""Which DAGs a command or a subscription is about: a name, a pattern, `tag:x` or `owner:x`."""

import re
from collections.abc import Collection, Mapping
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple

from bot.kernel.errors import Refusal
from bot.kernel.model.dags import Dag

MAX_LENGTH = 1000
_WORD = re.compile(r"""(?:"[^"]*"|'[^']*'|[^\s"'])+""")


class Selector(NamedTuple):
    kind: Literal["dag", "pattern", "tag", "owner"]
    text: str
    # Empty for every Airflow.
    airflow: str = ""

    def matches(self, dag: Dag) -> bool:
        if self.airflow and self.airflow != dag.airflow:
            return False
        if self.kind == "dag":
            return dag.dag_id == self.text
        names = {"pattern": (dag.dag_id,), "tag": dag.tags, "owner": dag.owners}[self.kind]
        # Only * and ? are special: a tag may well hold a bracket.
        pattern = self.text.lower().replace("[", "[[]")
        return any(fnmatchcase(name.lower(), pattern) for name in names)

    def among(self, dags: Mapping[str, Dag]) -> list[Dag]:
        """Those that match, of one Airflow's DAGs by their IDs."""
        named = [dags[self.text]] if self.text in dags else []
        return list(filter(self.matches, named if self.kind == "dag" else dags.values()))

    def __str__(self) -> str:
        text = f'"{self.text}"' if " " in self.text else self.text
        return f"{self.kind}:{text}" if self.kind in ("tag", "owner") else text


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
