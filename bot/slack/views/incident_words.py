"""How an incident is named and summed up, wherever it is shown. Each result is mrkdwn."""

from collections import Counter
from typing import NamedTuple
from zoneinfo import ZoneInfo

from bot.core.model.incidents import AIRFLOW, UNRESOLVED, Incident, IncidentRun, Phase, Status
from bot.core.model.results import Result
from bot.core.model.subscriptions import MOMENTARY, Event
from bot.core.text import words
from bot.slack.views.run_parts import dag_name, result_status
from bot.slack.views.text import code, escape, when

MOST_NAMED_RUNS = 5


class Heading(NamedTuple):
    emoji: str
    text: str


class EventWords(NamedTuple):
    opened: Heading
    # After a number, in a storm's summary.
    many: str
    over: Heading = Heading("", "")
    # After its subject, in the thread.
    is_over: str = ""


EVENTS = {
    Event.FAILURE: EventWords(Heading("❌", "Failed"), "", Heading("✅", "Recovered"), "has recovered"),
    Event.SUCCESS: EventWords(Heading("✅", "Succeeded"), "runs succeeded"),
    # A slow run may have ended in failure, so it gets no tick.
    Event.SLOW: EventWords(
        Heading("🐢", "Running long"),
        "runs passed their time limit",
        Heading("🏁", "Ran long"),
        "is no longer running",
    ),
    Event.MISSED: EventWords(
        Heading("⏰", "Did not start"),
        "scheduled runs did not start in time",
        Heading("✅", "No longer overdue"),
        "is no longer overdue",
    ),
    Event.DEADLINE: EventWords(
        Heading("⏰", "Not done in time"),
        "DAGs were not done in time",
        Heading("✅", "Succeeded late"),
        "has now succeeded",
    ),
    Event.IMPORT_ERROR: EventWords(
        Heading("🧩", "Does not import"),
        "DAG files stopped importing",
        Heading("✅", "Import error gone"),
        "no longer fails to import",
    ),
    Event.NEW_DAG: EventWords(Heading("🆕", "New DAG"), "new DAGs have loaded"),
    Event.OUTAGE: EventWords(
        Heading("🚨", "Down"), "services went down", Heading("✅", "Back up"), "is back"
    ),
}
_FINAL = {
    Phase.CLOSED: Heading("🏁", "Closed"),
    Phase.DAG_GONE: Heading("🗑️", "Gone from Airflow"),
    Phase.UNFOLLOWED: Heading("🔕", "No longer followed"),
    Phase.EXPIRED: Heading("🔕", "No longer followed"),
}
_SUCCESSES = {
    Status.MARKED_SUCCESS: Heading(*result_status(Result.MARKED_SUCCESS)),
    Status.PARTLY_SUCCEEDED: Heading(*result_status(Result.SUCCEEDED_WITH_FAILURES)),
    Status.UNVERIFIED: Heading(*result_status(Result.UNKNOWN)),
    Status.NOTHING_RAN: Heading(*result_status(Result.NOTHING_RAN)),
}
_BECAME = {
    Status.SUCCEEDED: "succeeded",
    Status.MARKED_SUCCESS: "marked as a success",
    Status.PARTLY_SUCCEEDED: "succeeded with failed tasks",
    Status.UNVERIFIED: "ended as a success that I could not confirm",
    Status.NOTHING_RAN: "ended without doing any work",
    Status.CANCELLED: "cancelled",
    Status.DELETED: "deleted",
}
_STANDING = {
    Status.FAILED: "Still failed",
    Status.TASK_FAILED: "Running with a failed task",
    Status.RUNNING: "Being retried",
}


def subject(incident: Incident, env_label: str) -> str:
    if incident.event is Event.OUTAGE:
        return escape(incident.subject) + (f" in *{escape(env_label)}*" if env_label else "")
    return dag_name(
        incident.subject[-200:] if incident.event is Event.IMPORT_ERROR else incident.dag_id, env_label
    )


def is_over(incident: Incident) -> bool:
    return incident.closed_at is not None and incident.event not in MOMENTARY


def heading(incident: Incident) -> Heading:
    if is_over(incident):
        if incident.phase is Phase.CLOSED and all(
            run.status is Status.PARTLY_SUCCEEDED for run in incident.runs
        ):
            return _SUCCESSES[Status.PARTLY_SUCCEEDED]
        return _FINAL.get(incident.phase) or EVENTS[incident.event].over
    if incident.event is Event.SUCCESS and incident.runs:
        return _SUCCESSES.get(incident.runs[0].status, EVENTS[Event.SUCCESS].opened)
    if incident.event is not Event.FAILURE:
        return EVENTS[incident.event].opened
    if not (failed := len(incident.having(Status.FAILED))):
        return (
            Heading("⚠️", "A task failed")
            if incident.having(Status.TASK_FAILED)
            else Heading("🔄", "Being retried")
        )
    still = f"{failed:,} still failed"
    if incident.phase is Phase.RUNNING_AGAIN:
        return Heading("🟡", f"Running again · {still}")
    return Heading("❌", "Failed" if len(incident.runs) == 1 else f"Failed · {still}")


def title(incident: Incident, env_label: str) -> str:
    emoji, text = heading(incident)
    return f"{emoji} *{text}* · {subject(incident, env_label)}"


def summary(incident: Incident) -> list[str]:
    """The lines under the title."""
    if incident.phase is Phase.UNFOLLOWED:
        was = EVENTS[incident.event].opened.text
        return [
            f"This was a “{was}” alert. No subscription here covers it now, so I will not say when it ends."
        ]
    if incident.phase is Phase.EXPIRED:
        return ["This DAG has many newer alerts, so I stopped following this one before it was over."]
    if incident.phase is Phase.DAG_GONE:
        return ["Airflow no longer lists this DAG: its file was removed, or does not import."]
    if incident.event is Event.FAILURE:
        return _run_lines(incident)
    # What was found would contradict the heading once it is over.
    return [] if is_over(incident) else list(filter(None, [found(incident)]))


def _run_lines(incident: Incident) -> list[str]:
    lines = []
    if len(incident.runs) > 1 or incident.phase is not Phase.OPEN:
        lines = [
            f"{label}: {_named(runs)}"
            for status, label in _STANDING.items()
            if (runs := incident.having(status))
        ]
    lines += filter(None, [what_became(incident)])
    if incident.phase is Phase.SUPERSEDED:
        lines.append("Another run of this DAG has failed since.")
    if incident.others_failed:
        lines.append(others_failed(incident))
    return lines


def _named(runs: list[IncidentRun]) -> str:
    return words.some([code(run.run_id, 120) for run in reversed(runs)], MOST_NAMED_RUNS)


def what_became(incident: Incident) -> str:
    """Of the runs that are no longer failed."""
    became = Counter(run.status for run in incident.runs if run.status not in UNRESOLVED)
    if not became:
        return ""
    if len(incident.runs) == 1:
        (status,) = became
        was = "was " if status in (Status.MARKED_SUCCESS, Status.CANCELLED, Status.DELETED) else ""
        return f"The run {was}{_BECAME[status]}."
    tally = ", ".join(f"{number:,} {_BECAME[status]}" for status, number in became.items())
    return f"Of {len(incident.runs):,} runs with failures: {tally}."


def others_failed(incident: Incident) -> str:
    number = incident.others_failed
    return f"Its other alerts still had {words.count(number, 'failed run')} then." if number else ""


def found(incident: Incident) -> str:
    finding = incident.finding
    paused = "The DAG is paused." if finding.is_paused else ""
    sentence = ""
    match incident.event:
        case Event.SLOW if finding.seconds is not None:
            usual = finding.usual_seconds
            sentence = f"It had run for {words.duration(finding.seconds)} when this was found"
            sentence += "." if usual is None else f", and usually takes {words.duration(usual)}."
        case Event.MISSED if finding.due_at:
            sentence = f"A scheduled run was due {when(finding.due_at)}."
        case Event.DEADLINE if finding.deadline:
            by = finding.deadline.astimezone(ZoneInfo(finding.zone))
            sentence = f"Its scheduled run had not succeeded by {by:%H:%M} ({escape(finding.zone)})."
        case Event.IMPORT_ERROR if finding.dags:
            sentence = f"{words.count(finding.dags, 'DAG')} cannot run until it is fixed."
        case Event.OUTAGE if incident.subject == AIRFLOW:
            sentence = "It does not answer, so alerts and notices will come once it is back."
        case Event.OUTAGE:
            sentence = "No run or task can start until it is back."
    return " ".join(filter(None, [sentence, escape(finding.text), paused]))
