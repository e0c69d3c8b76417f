"""The sentences about a request, which are built from the words of its action."""

from typing import NamedTuple

from bot.kernel.actions.model import EXPIRY_SECONDS, Request
from bot.kernel.policy import Person
from bot.kernel.text import duration
from bot.slack.text import code, dag_name, escape, mention, named, when


class Words(NamedTuple):
    """A DAG's name follows each verb."""

    emoji: str
    did: str
    do: str


# For a stored request whose action this version of the bot does not have.
UNKNOWN_ACTION = Words("▶️", "changed", "change")
_TOO_LATE = f"I could not carry it out within {duration(EXPIRY_SECONDS)}, so I gave up."
GAVE_UP = f"{_TOO_LATE} Try again."
NOT_APPROVED = "Nobody approved it in time."
SECRETS_LOST = "The bot's Slack token has changed, so it cannot read this request's secrets. Ask anew."
RIGHT_LOST = "The person who asked for this no longer has the right to it."


def gave_up(last_error: str) -> str:
    """With no error on record the bot may have been stopped or busy, so Airflow is not blamed."""
    return f"{_TOO_LATE} The last error was: {last_error}" if last_error else GAVE_UP


def done(request: Request, words: Words, env_label: str) -> str:
    return f"{words.emoji} {named(request.user_name)} {words.did} {dag_name(request.dag_id, env_label)}."


def asked_for(request: Request, words: Words, env_label: str) -> str:
    return f"{words.do} {dag_name(request.dag_id, env_label)}"


def not_done(request: Request, words: Words, env_label: str) -> str:
    return f"⚠️ {mention(request.user_id)} I could not {asked_for(request, words, env_label)}."


def delayed(request: Request, words: Words, env_label: str) -> str:
    return (
        f"🕒 {named(request.user_name)} asked to {asked_for(request, words, env_label)}, "
        f"but it has not gone through yet. I will keep trying until {when(request.expires_at)}."
    )


def still_trying(request: Request, words: Words, env_label: str) -> str:
    return (
        f"🕒 Still trying to {asked_for(request, words, env_label)}. "
        "The result will show here or in your DM with me."
    )


def unknown(request: Request, words: Words, env_label: str) -> str:
    return (
        f"❔ {mention(request.user_id)} I cannot tell whether Airflow took your request to "
        f"{asked_for(request, words, env_label)}. "
        f"I cannot check now, and I stop trying after {duration(EXPIRY_SECONDS)}. Look in Airflow."
    )


def rejected(request: Request, by: Person) -> str:
    return (
        f"{by.real_name or by.name} {'withdrew the request' if by.id == request.user_id else 'rejected it'}."
    )


def signed(what: str, person: Person) -> str:
    """For a note in Airflow, where the API's account stands for everyone."""
    return f"{what} by {person.real_name or person.name or person.id} ({person.id})."


def abandoned(user_id: str, dag_id: str, contact: str) -> str:
    return (
        f"⚠️ {mention(user_id)} I gave up on your request about {code(dag_id)}, as I keep failing at it. "
        f"I do not know whether Airflow carried it out: look there before you try again, "
        f"and tell {escape(contact)}."
    )
