"""Values other than the defaults: from the command, from an earlier run, or the person's own name."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from typing import Any, NamedTuple

from bot.forms.model import CHOOSERS, Control, Draft, Field, Unreadable, Untouched, as_text, canonical, quoted
from bot.forms.rules.declaration import Declaration
from bot.forms.rules.entries import (
    NOTHING,
    blank_value,
    choice_finder,
    read_items,
    read_text,
    validation_error,
    without_secrets,
)
from bot.forms.rules.form import emptied, with_invalid_text, with_start
from bot.forms.rules.options import RUN_ID_KEY
from bot.forms.rules.values import read_json, read_number
from bot.forms.sections import FormSection, take_words
from bot.kernel.errors import Refusal
from bot.kernel.model.dags import read_words, titled
from bot.kernel.model.runs import Run
from bot.kernel.policy import Person
from bot.kernel.secrets.redaction import MASK
from bot.kernel.secrets.values import holds_secret, mask
from bot.kernel.text import rank, simplify, some
from bot.runs.rules import instantiator

LONGEST_COMMAND = 12_000
MAX_PAIRS = 100

_KEY = r"""[-–—]{0,2}+`?+(?:"(?P<spaced>[^"=]{1,250}+)"|(?P<name>[\w.-]{1,250}+))[ \t]*+="""
_PAIR_START = re.compile(_KEY)
_NEXT_PAIR = re.compile(rf"[,;]?\s(?={_KEY})")
_VALUES_START = re.compile(rf"(?<!\S)(?!env:)(?:{_KEY}|`*+(?:json\s*)?\{{)|\{{", re.IGNORECASE)
_QUOTED = re.compile(r"""(?:"((?:[^"\\]|\\.)*+)"|'(.*?)'|`(.*?)`)(?=[,;`]?(?:\s|\Z))""", re.DOTALL)
_BRACKET_OR_STRING = re.compile(r'[\[\]{}]|"(?:[^"\\]|\\.)*+"')
# This advice never repeats what was typed, which may hold a secret.
_HOW = 'Write values as name=value or name="two words".'

INSTANTIATOR = "instantiator"
_TYPED = "What you typed"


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
    return _read_dag_and_values(text, airflows)._replace(section_words=section_words)


def _read_dag_and_values(text: str, airflows: Collection[str]) -> Command:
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
    """Splits off the first value. A value without quotes reaches to the next name."""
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


class Matched(NamedTuple):
    values: dict[str, Any]
    notices: list[str]


def with_person(field: Field, person: Person) -> Field:
    """If none of the person's names is valid, the field starts empty, and never with someone else's name."""
    for name in (instantiator(person), person.name, person.real_name, person.id):
        with suppress(Unreadable):
            value = choice_finder(field)(name).value if field.usual_control in CHOOSERS else name
            if name and not validation_error(field, value):
                return with_start(field, value, "Your name")
    return emptied(field)


def earlier_values(
    conf: Mapping[str, Any], secret_names: Collection[str], declaration: Declaration
) -> dict[str, Any]:
    """A run's conf, masked. A secret that is only the DAG's default is left out, as nobody need type it."""
    names = {*secret_names, *(field.name for field in declaration.fields if field.is_secret)}
    return {
        name: value
        for name, value in mask(conf, names).items()
        if value == conf.get(name) or conf.get(name) != declaration.defaults.get(name, NOTHING)
    }


def with_earlier(field: Field, conf: Mapping[str, Any]) -> Field:
    """`conf` is from `earlier_values`. A field that the earlier run did not set keeps today's default."""
    value = conf.get(field.name, NOTHING)
    if value is NOTHING or field.control is Control.HIDDEN or (field.is_secret and value in (None, "")):
        return field
    if not field.is_secret and value != MASK:
        return with_start(field, value, "That run's value")
    # Nobody could type a hidden default back in.
    field = field if field.is_secret or holds_secret(field.start) else emptied(field)
    return field.but(remark="That run's value was not kept. Enter it again.", is_lost=True)


def match_names(fields: Sequence[Field], given: Sequence[tuple[str, Any]]) -> Matched:
    """Matches exact names first, and then a name or label ignoring case and punctuation, if it is unique."""
    by_name = {field.name: field for field in fields}
    loosely: dict[str, set[str]] = {}
    for field in fields:
        for spelling in (field.name, field.label):
            loosely.setdefault(simplify(spelling), set()).add(field.name)
    values: dict[str, Any] = {}
    unknown, notices = [], []
    for key, value in given:
        names = {key} if key in by_name else loosely.get(simplify(key), set())
        if len(names) != 1:
            unknown.append(key)
        elif by_name[name := min(names)].control is Control.HIDDEN:
            notices.append(f"The DAG fixes {quoted(name)}, so your value for it was left out.")
        else:
            values[name] = value if values.get(name, value) == value else NOTHING
    return Matched(values, [*_about_unknown(unknown, fields), *dict.fromkeys(notices)])


def _about_unknown(keys: list[str], fields: Sequence[Field]) -> list[str]:
    if not keys:
        return []
    names = [field.name for field in fields if field.control is not Control.HIDDEN]
    nearest = [names[index] for index in rank(keys[0], list(map(simplify, names)), 1)]
    advice = (
        f"Did you mean {nearest[0]}?" if nearest else f"Its fields are: {some(names, 10)}." if names else ""
    )
    left_out = "they were" if len(keys) > 1 else "it was"
    return [
        f"This DAG has no field {some(list(map(quoted, keys)), 5)}, so {left_out} left out. {advice}".strip()
    ]


def with_typed(field: Field, given: Any, zone: str) -> Field:
    """`given` is from `match_names`."""
    if field.is_secret:
        return field.but(remark="A secret is not taken from the command. Type it here.")
    if given is NOTHING:
        return emptied(
            field, "Your command has two values for this. Enter the one you meant.", Untouched.INSIST
        )
    if not isinstance(given, Typed):
        if not isinstance(given, str) or not validation_error(field, given):
            return with_start(field, given, _TYPED)
        given = Typed(given)
    try:
        value = _read_typed(field, given, zone)
    except Unreadable as error:
        text = without_secrets(field, given.text)
        return with_invalid_text(field, text, f"{_TYPED}, {quoted(text)}, does not fit. {error}")
    return emptied(field) if value is NOTHING else with_start(field, value, _TYPED)


def _read_typed(field: Field, typed: Typed, zone: str) -> Any:
    text = typed.text
    if typed.is_quoted and "string" in field.types and not validation_error(field, text):
        return text
    if not text:
        return blank_value(field)
    if text.lower() == "null" and not typed.is_quoted and blank_value(field) is None:
        return None
    if field.types != ("array",) or field.usual_control is Control.SELECT or text.startswith("["):
        return read_text(field, text, zone)
    if {"integer", "number"} & set(field.item_types) and re.fullmatch(r"[+-]?\d{1,3}(,\d{3})+", text):
        # "1,500" could be one number or two. Reading it as one raises an error with the right advice.
        read_number(text, whole=False)
    if field.usual_control is Control.MULTI_SELECT:
        with suppress(Unreadable):
            return [choice_finder(field)(text).value]
    return read_items(field, [text] if text.startswith("{") else re.split("[,\n]", text), zone)


class Recent(NamedTuple):
    run: Run
    # The masked values in which the runs differ, or all of them if the runs are alike.
    summary: str
    # All masked values, for the search.
    values: str


def recent_rows(runs: Sequence[Run], draft: Draft) -> list[Recent]:
    fixed = {RUN_ID_KEY, *(field.name for field in draft.fields if field.control is Control.HIDDEN)}
    titles = {field.name: field.label for field in draft.declared}
    confs = [
        titled(
            {name: value for name, value in mask(run.conf, draft.secret_names).items() if name not in fixed},
            titles,
        )
        for run in runs
    ]
    # A scheduled run has no conf, which would make every value look like a difference.
    given = [conf for conf in confs if conf]
    names = {name for conf in given for name in conf}
    varying = {name for name in names if len({canonical(conf.get(name)) for conf in given}) > 1}
    return [
        Recent(
            run, _words({name: conf[name] for name in conf if name in varying}) or _words(conf), _words(conf)
        )
        for run, conf in zip(runs, confs, strict=True)
    ]


def had_own_date(run: Run) -> bool:
    """Whether the run was for a time other than the time at which it started."""
    moment = run.started_at or run.due_at
    if run.logical_date is None:
        return False
    return run.run_type != "manual" or bool(moment and abs(moment - run.logical_date) > timedelta(hours=1))


def _words(conf: dict[str, Any]) -> str:
    filled = ((name, as_text(value)) for name, value in conf.items() if value is not None)
    return ", ".join(f"{name}={' '.join(text[:1000].split())}" for name, text in filled)
