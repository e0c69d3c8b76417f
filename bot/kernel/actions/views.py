"""The sentences about a request, which are built from the words of its action."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from bot.forms.rules.options import IfPaused
from bot.kernel.actions.model import EXPIRY_SECONDS, Request
from bot.kernel.model.runs import CodeVersion, Task
from bot.kernel.model.tracking import TrackedRun
from bot.kernel.policy import Person
from bot.kernel.text import duration, some
from bot.runs.views.parts import status
from bot.slack.text import code, dag_name, escape, mention, named, when


class Words(NamedTuple):
    """A DAG's name follows each verb."""

    emoji: str
    did: str
    do: str


# For a stored request whose action this version of the bot does not have.
UNKNOWN_ACTION = Words("▶️", "changed", "change")
# These are plain text, and the functions that take a request give mrkdwn.
STILL_TRYING = f"I will keep trying for {duration(EXPIRY_SECONDS)}."
TWIN_UNCHECKED = "Airflow did not list this DAG's other runs, so I cannot tell if one has the same values."
GAVE_UP = f"Airflow could not take it for {duration(EXPIRY_SECONDS)}, so I gave up. Try again."
NEVER_ARRIVED = "Airflow is answering again, and it never got this run. Try again."
PAUSED_ANEW = "Someone has paused it again since you asked, so I left it paused."
NOT_APPROVED = "Nobody approved it in time."
SECRETS_LOST = "The bot's Slack token has changed, so it cannot read this request's secrets. Ask anew."
RIGHT_LOST = "The person who asked for this no longer has the right to it."
_CODE_REMARKS = {
    CodeVersion.LATEST: "The tasks run with the DAG's latest code.",
    CodeVersion.ORIGINAL: "The tasks keep the code that their run started with. A fix needs a new run.",
}
MAX_NAMED_TASKS = 10
_PAUSED_TERMS = {
    "unpause": "The DAG is unpaused too, which resumes its schedule.",
    "drain": "It runs although the DAG is paused, and so do the DAG's other waiting runs.",
}


def code_remark(code: CodeVersion) -> str:
    return _CODE_REMARKS.get(code, "")


def task_names(tasks: Sequence[Task], limit: int = MAX_NAMED_TASKS) -> str:
    """The many copies of a mapped task count as one name."""
    copies: dict[str, list[Task]] = {}
    for task in tasks:
        copies.setdefault(task.task_id, []).append(task)
    names = [
        ", ".join(task.label for task in group) if len(group) <= 5 else f"{len(group):,} copies of {task_id}"
        for task_id, group in copies.items()
    ]
    return some(names, limit)


def cleared(tasks: Sequence[Task]) -> str:
    """For the audit trail."""
    return f"Cleared {task_names(tasks, 100)}." if tasks else "Queued the run, and cleared no task."


def left_alone(tasks: Sequence[Task]) -> str:
    return f"Left alone, as changed since that message: {task_names(tasks)}." if tasks else ""


def held_back(tasks: Sequence[Task]) -> str:
    return f"Not run, as a question before it was not approved: {task_names(tasks)}." if tasks else ""


def failed_by_cancel(tasks: Sequence[Task]) -> str:
    return f"Airflow also marked finished work as failed, so Retry would repeat it: {task_names(tasks)}."


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))


def done(request: Request, words: Words, env_label: str) -> str:
    return f"{words.emoji} {named(request.user_name)} {words.did} {dag_name(request.dag_id, env_label)}."


def asked_for(request: Request, words: Words, env_label: str) -> str:
    return f"{words.do} {dag_name(request.dag_id, env_label)}"


def not_done(request: Request, words: Words, env_label: str) -> str:
    return f"⚠️ {mention(request.user_id)} I could not {asked_for(request, words, env_label)}."


def delayed(request: Request, words: Words, env_label: str) -> str:
    return (
        f"🕒 {named(request.user_name)} asked to {asked_for(request, words, env_label)}, "
        f"but Airflow is not answering. I will keep trying until {when(request.expires_at)}."
    )


def still_trying(request: Request, words: Words, env_label: str) -> str:
    return (
        f"🕒 Still trying to {asked_for(request, words, env_label)}: Airflow has not answered yet. "
        "The result will show here or in your DM with me."
    )


def unknown(request: Request, words: Words, env_label: str) -> str:
    return (
        f"❔ {mention(request.user_id)} I cannot tell whether Airflow took your request to "
        f"{asked_for(request, words, env_label)}. "
        f"It has been silent for {duration(EXPIRY_SECONDS)}, so I stopped trying."
    )


def unconfirmed(request: Request, words: Words, env_label: str) -> str:
    advice = "Do not start it again yet: I will tell you once Airflow can say."
    return f"{unknown(request, words, env_label)} {advice}"


def rejected(request: Request, by: Person) -> str:
    return (
        f"{by.real_name or by.name} {'withdrew the request' if by.id == request.user_id else 'rejected it'}."
    )


def stale_button(action: str, run: TrackedRun) -> str:
    return (
        f"I did not {action} this run, as it has changed since that button was drawn. "
        f"It is now: {status(run).word.lower()}."
    )


def signed(what: str, person: Person) -> str:
    """For a note in Airflow, where the API's account stands for everyone."""
    return f"{what} by {person.real_name or person.name or person.id} ({person.id})."


def trigger_terms(logical_date: datetime | None, if_paused: IfPaused, note: str) -> list[str]:
    terms = [
        logical_date and f"Logical date: {logical_date.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC",
        _PAUSED_TERMS.get(if_paused),
        note and f"Note: {note}",
    ]
    return [term for term in terms if term]


def late_twin(request: Request, caution: str) -> str:
    return f"⚠️ {mention(request.user_id)} Airflow was too slow for me to warn you first. {escape(caution)}"


def abandoned(user_id: str, dag_id: str, contact: str) -> str:
    return (
        f"⚠️ {mention(user_id)} I gave up on your request about {code(dag_id)}, as I keep failing at it. "
        f"I do not know whether Airflow carried it out: look there before you try again, "
        f"and tell {escape(contact)}."
    )
