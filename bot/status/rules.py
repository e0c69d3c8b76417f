"""What was typed after /dag-status, or written to the bot, and how old an answer is."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from rapidfuzz import fuzz, process

from bot.kernel import clock
from bot.kernel.errors import Refusal
from bot.kernel.facts import Complete, Fact, Gap, Partial
from bot.kernel.model.dags import MAX_LENGTH, Selector, read_selector, read_words
from bot.kernel.secrets.redaction import redact

RUN_LISTS = ("running", "failed", "mine")
DAG_LISTS = ("paused", "late")
LIST_WORDS = {name: name for name in RUN_LISTS + DAG_LISTS} | {
    "queued": "running",
    "failing": "failed",
    "failures": "failed",
    "overdue": "late",
}
# A run's ID may look like a date: `2026-12-29T06:00`, `for_2026-12-29`. It has no space and is no range.
_OF_A_RUN_ID = re.compile(r"^(?!.*(?: |\.\.)).*:|[^\W_]_+[^\W_]")
_HOW = (
    "Type a DAG, a DAG and a day, a run ID, a pattern, tag:x or owner:x; or a list, as in failed tag:x. "
    "“help” shows more."
)

_MENTION = re.compile(r"<[@#!][^<>]*>")
_PUNCTUATION = "`'\"()[]?!.,;:~"
_SEARCH = re.compile(r"(tag|owner):\S+|https?://\S+|[\w./-]+\*[\w.*-]*", re.IGNORECASE)
# A word with an underscore inside it was meant as a name.
_IDENTIFIER = re.compile(r"(?=.*[^\W_]_+[^\W_])[\w./-]+")
# Each guess at a misspelt name goes through all the DAGs' names.
MAX_GUESSES = 8
_COURTESY = re.compile(
    r"(?i)(?<!\S)((can|could|would|will) (you|u|we)|(i|we)('d| would)? (want|need|like)( you)? to"
    r"|go ahead and|thank you|thanks|please|pls|kindly)(?=[,.!?]*(\s|$))"
)
_OPENERS = {"hi", "hey", "hello", "dagbot", "ok", "just", "now", "let's", "sorry"}
# Words that do not change which status is meant.
_FILLER = _OPENERS - {"sorry"} | set(
    re.findall(
        r"\S+",
        """a about all an and any anything are at check currently dag dags did do does doing done finish
        finished for give going has have how how's in is it its job jobs list me of on pipeline pipelines ran
        ready right run runs show state status still succeed succeeded tell that the there was were what
        what's whats which why with yet""",
    )
)
_VERBS: dict[str, str] = {
    **dict.fromkeys(("run", "start", "trigger", "launch", "kick", "execute"), "run"),
    **dict.fromkeys(("pause", "disable", "suspend"), "pause"),
    **dict.fromkeys(("unpause", "resume", "enable"), "unpause"),
    **{
        word: word
        for word in re.findall(
            r"\S+",
            """abort approve backfill book cancel clear delete fix kill mark mute re-run refresh reject rerun
            restart retry schedule skip stop turn watch""",
        )
    },
}


class StatusQuery(NamedTuple):
    """With neither a list nor a selector, it asks for the overview. With both, for that part of the list."""

    # Empty for every Airflow.
    airflow: str = ""
    list_name: str = ""
    selector: Selector | None = None
    run_id: str = ""
    # What followed the DAG's name, such as a day, for a feature to answer.
    question: str = ""


def read_status_query(
    text: str, airflows: Collection[str], lists: Mapping[str, str], is_question: Callable[[str], bool]
) -> StatusQuery:
    """`lists` maps each word that asks for a list to the list's name."""
    words, airflow = read_words(text, airflows)
    # `prod/failed` is the way to a DAG that has a list's name.
    slashed = [word.rpartition("/")[2] for word in text.replace("`", "").split() if "/" in word]
    listed = next((word for word in Counter(words) - Counter(slashed) if word.lower() in lists), "")
    name = lists.get(listed.lower(), "")
    if listed:
        words.remove(listed)
    if not words:
        return StatusQuery(airflow, name)
    selector = read_selector(words[0], airflow)
    is_one_dag = selector.kind == "dag" and not name
    if is_one_dag and not _OF_A_RUN_ID.search(rest := " ".join(words[1:])) and is_question(rest):
        return StatusQuery(airflow, selector=selector, question=rest)
    if len(words) > (2 if is_one_dag else 1):
        raise Refusal(f"I did not understand “{redact(' '.join(words[1:]))[:100]}”. {_HOW}")
    return StatusQuery(airflow, name, selector, words[1] if len(words) == 2 else "")


def looks_like_run_id(word: str) -> bool:
    return bool(re.match(r"(manual|scheduled|backfill|\w+_triggered)__", word))


class Intent(NamedTuple):
    """What a message to the bot asks for."""

    # What to ask the status command. None if the message names nothing that has a status.
    query: str | None = None
    # Set if it asks for a change. It is "run", "pause" or "unpause" for those, and else the word as typed.
    verb: str = ""
    # The words that were not understood. For a change, all that follows the DAG's name.
    rest: str = ""


def read_message(
    text: str, dag_ids: Collection[str], lists: Mapping[str, str], is_question: Callable[[str], bool]
) -> Intent:
    """Every word is understood, is known to add nothing, or is returned in `rest`."""
    if len(text) > MAX_LENGTH:
        return Intent(rest=text)
    text = _COURTESY.sub(" ", _MENTION.sub(" ", text).replace("’", "'"))
    words = _words(text)
    if not words or words[0].lower() == "help":
        return Intent()
    lists = {**lists, "my": "mine"}
    subject = _subject(words, dag_ids, lists)
    verb = _requested_change(text, subject)
    after = words[words.index(subject) + 1 :] if subject else []
    if verb:
        return Intent(subject or None, verb, " ".join(after) if _meaningful(after, _VERBS) else "")
    others = [word for word in words if word != subject]
    asked = list(dict.fromkeys(lists[word.lower()] for word in others if word.lower() in lists))
    unknown = _meaningful(others, lists)
    if not subject:
        if len(asked) == 1 and not unknown:
            return Intent(asked[0])
        if not (asked or unknown):
            return Intent("" if "status" in map(str.lower, words) else None)
        return Intent(rest=" ".join(unknown or asked))
    if _SEARCH.fullmatch(subject) and "://" not in subject:
        return Intent(" ".join([*asked[:1], subject]), rest=" ".join([*unknown, *asked[1:]]))
    # A DAG's status says whether it is late, paused or failing, so those words need no answer of their own.
    detail = _day_or_run(after, lists, is_question)
    return Intent(" ".join([subject, *detail]), rest=" ".join(word for word in unknown if word not in detail))


def _words(text: str) -> list[str]:
    words = [word.strip(_PUNCTUATION) for word in text.split()]
    return [word[1:-1] if re.fullmatch(r"\*.+\*", word) else word for word in words if word]


def _meaningful(words: Sequence[str], understood: Collection[str]) -> list[str]:
    return [word for word in words if word.lower() not in _FILLER and word.lower() not in understood]


def _subject(words: Sequence[str], dag_ids: Collection[str], lists: Collection[str]) -> str:
    """The word that names a DAG, some DAGs or a run, even if it is misspelt. Empty if there is none."""
    ids = {dag_id.lower() for dag_id in dag_ids}
    named = [word for word in words if word.lower().rpartition("/")[2] in ids]
    candidates = _meaningful(words, {*lists, *_VERBS})
    # A DAG may be named like an ordinary word of the sentence, so the longest name is the likeliest.
    if exact := [word for word in named if word in candidates]:
        return max(exact, key=len)
    for word in candidates:
        if _SEARCH.fullmatch(word) or looks_like_run_id(word) or _IDENTIFIER.fullmatch(word):
            return word
    for word in candidates[:MAX_GUESSES]:
        if len(word) > 3 and process.extractOne(word.lower(), ids, scorer=fuzz.ratio, score_cutoff=80):
            return word
    has_list = any(word.lower() in lists for word in words)
    return "" if has_list else max(named, key=len, default="")


def _requested_change(text: str, subject: str) -> str:
    """An order has its verb first in a clause, as in "X failed, retry it". A question never has."""
    for clause in re.split(r"(?i)[,;.!?:]\s|\n|\s(?:and|then)\s", text):
        words = [word.lower() for word in _words(clause) if word != subject and word.lower() not in _OPENERS]
        if words and words[0] in _VERBS and not {"status", "history"} & set(words[1:2]):
            return _VERBS[words[0]]
    return ""


def _day_or_run(
    after: Sequence[str], lists: Collection[str], is_question: Callable[[str], bool]
) -> list[str]:
    """Of the words after a DAG's name, a run's ID, or the last ones if a feature answers them."""
    if run_ids := [word for word in after if "__" in word]:
        return run_ids[:1]
    for start, word in enumerate(after[:MAX_GUESSES]):
        if is_question(" ".join(after[start:])):
            return list(after[start:])
        if _meaningful([word], lists):
            break
    return []


class Age(NamedTuple):
    """How old the copy of one Airflow's state is that a page shows."""

    env_label: str
    # None if it was never read.
    read_at: datetime | None
    # Why it could not be read just now.
    gap: Gap | None = None

    def fact(self) -> Fact[None]:
        if self.read_at and not self.gap:
            return Complete(None, self.read_at)
        return Partial(None, self.read_at or clock.now(), self.gap or Gap.ERROR)


def oldest(moments: Iterable[datetime | None]) -> datetime | None:
    """None stands for never."""
    moments = list(moments)
    return min(filter(None, moments), default=None) if all(moments) else None


def newest(*moments: datetime | None) -> datetime | None:
    return max(filter(None, moments), default=None)


class Retried(StrEnum):
    """Each value completes "2 of the runs…"."""

    AFTER_FAILING = "needed a retry"
    # Airflow's list of tasks shows that one ran again, but not how its earlier try had ended.
    FOR_UNKNOWN_REASON = "needed a second try"
