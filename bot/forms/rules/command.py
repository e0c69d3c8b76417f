"""Reads `/trigger DAG name=value …` and `/trigger DAG {JSON}`."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from bot.forms.model import Unreadable
from bot.forms.rules.literals import read_json
from bot.forms.sections import FormSection, take_words
from bot.kernel.errors import Refusal
from bot.kernel.model.selectors import read_words

LONGEST_COMMAND = 12_000
MAX_PAIRS = 100

_KEY = r"""[-–—]{0,2}+`?+(?:"(?P<spaced>[^"=]{1,250}+)"|(?P<name>[\w.-]{1,250}+))[ \t]*+="""
_PAIR_START = re.compile(_KEY)
_NEXT_PAIR = re.compile(rf"[,;]?\s(?={_KEY})")
_VALUES_START = re.compile(rf"(?<!\S)(?!env:)(?:{_KEY}|`*+(?:json\s*)?\{{)|\{{", re.IGNORECASE)
_QUOTED = re.compile(r"""(?:"((?:[^"\\]|\\.)*+)"|'(.*?)'|`(.*?)`)(?=[,;`]?(?:\s|\Z))""", re.DOTALL)
_BRACKET_OR_STRING = re.compile(r'[\[\]{}]|"(?:[^"\\]|\\.)*+"')
# It never repeats what was typed, which may hold a secret.
_HOW = 'Write values as name=value or name="two words".'


class Typed(NamedTuple):
    """Text whose meaning depends on the field that it is for."""

    text: str
    is_quoted: bool = False


class Command(NamedTuple):
    dag_name: str
    airflow: str
    # A name may come twice. Each value is `Typed`, or came with its type in JSON.
    values: list[tuple[str, Any]]
    problem: str = ""
    # Words such as `for yesterday`, by the name of the form section that reads them.
    section_words: Mapping[str, str] = {}


def read_command(text: str, airflows: Collection[str], sections: Sequence[FormSection] = ()) -> Command:
    if len(text) > LONGEST_COMMAND:
        raise Refusal(f"That is longer than {LONGEST_COMMAND:,} characters. Type the values into the form.")
    if re.fullmatch(r"`+[^`]*`+", text):
        text = text.strip("`")
    text, section_words = take_words(sections, text)
    return _read(text, airflows)._replace(section_words=section_words)


def _read(text: str, airflows: Collection[str]) -> Command:
    split = match.start() if (match := _VALUES_START.search(text)) else len(text)
    words, airflow = read_words(text[:split], airflows)
    name, rest = next(iter(words), ""), text[split:].strip()
    try:
        values = _pairs(rest) if _PAIR_START.match(rest) else _json_values(rest)
    except Unreadable as error:
        return Command(name, airflow, [], f"The values in your command were left out. {error}")
    return Command(
        name, airflow, values, f"Words after the DAG's name were left out. {_HOW}" if words[1:] else ""
    )


def _json_values(text: str) -> list[tuple[str, Any]]:
    return list(read_json(text.strip("`").removeprefix("json")).items()) if text else []


def _pairs(text: str) -> list[tuple[str, Any]]:
    pairs: list[tuple[str, Any]] = []
    while text:
        if len(pairs) == MAX_PAIRS:
            raise Unreadable(f"There are more than {MAX_PAIRS}; give them as a JSON object.")
        if not (key := _PAIR_START.match(text)):
            raise Unreadable(_HOW)
        value, text = _value(text[key.end() :])
        pairs.append((key["spaced"] or key["name"], value))
        text = text.lstrip(",;`").strip()
    return pairs


def _value(text: str) -> tuple[Typed, str]:
    """The value that the text starts with, and the rest. Without quotes, it reaches to the next name."""
    bare = text.lstrip()
    if match := _QUOTED.match(bare):
        inside = match[match.lastindex or 0]
        return Typed(re.sub(r'\\(["\\])', r"\1", inside) if bare[0] == '"' else inside, True), bare[
            match.end() :
        ]
    if bare.startswith('"'):
        raise Unreadable(f"A quote is not closed. {_HOW}")
    following = _NEXT_PAIR.search(text, len(text) - len(bare) + _json_length(bare) if bare[:1] in "[{" else 0)
    end = following.start() if following else len(text)
    value = text[:end].strip()
    # A lone backtick closes the code span that the pairs were written in.
    return Typed(value.rstrip("`") if value.count("`") % 2 else value), text[end:]


def _json_length(text: str) -> int:
    depth = 0
    for token in _BRACKET_OR_STRING.finditer(text):
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        if not depth:
            return token.end()
    return 0
