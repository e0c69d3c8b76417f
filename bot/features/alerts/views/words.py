"""How an incident is named and summed up, wherever it is shown. Each result is mrkdwn."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, time
from typing import NamedTuple
from zoneinfo import ZoneInfo

from bot.features.alerts.model import AIRFLOW, UNRESOLVED, Incident, IncidentRun, Phase, Status
from bot.features.upstream import views as upstream_views
from bot.features.upstream.model import Chain
from bot.kernel import text
from bot.kernel.model.runs import Result
from bot.kernel.settings.file import MOMENTARY, Event
from bot.kernel.settings.values import is_safe_link
from bot.kernel.times.dates import data_date_words
from bot.runs.views import parts
from bot.runs.views.parts import result_status
from bot.slack.text import code, dag_name, escape, link, named, when

MAX_NAMED_RUNS = 3


class Heading(NamedTuple):
    emoji: str
    text: str


class EventWords(NamedTuple):
    # In the subscription's form, and in a sentence that lists what a subscription is for.
    checkbox: str
    brief: str
    opened: Heading
    # After a number, in an overflow list.
    many: str = ""
    over: Heading = Heading("", "")
    # After its subject, in the thread.
    is_over: str = ""


EVENTS = {
    Event.FAILURE: EventWords(
        checkbox="Failures and recoveries",
        brief="failures and recoveries",
        opened=Heading("❌", "Failed"),
        over=Heading("✅", "Recovered"),
        is_over="has recovered",
    ),
    # A failed task joins its DAG's failure incident.
    Event.TASK_FAILURE: EventWords(
        checkbox="A task fails, even if its run goes on",
        brief="failed tasks",
        opened=Heading("⚠️", "A task failed"),
    ),
    Event.SUCCESS: EventWords(
        checkbox="Every success",
        brief="every success",
        opened=Heading("✅", "Succeeded"),
        many="runs succeeded",
    ),
    Event.SLOW: EventWords(
        checkbox="A run takes too long",
        brief="slow runs",
        opened=Heading("🐢", "Running long"),
        many="runs passed their time limit",
        # A slow run may have ended in failure, so it gets no tick.
        over=Heading("🏁", "Ran long"),
        is_over="is no longer running",
    ),
    Event.MISSED: EventWords(
        checkbox="A scheduled run does not start",
        brief="runs that do not start",
        opened=Heading("⏰", "Did not start"),
        many="scheduled runs did not start in time",
        over=Heading("✅", "Started"),
        is_over="has now started a scheduled run",
    ),
    Event.DEADLINE: EventWords(
        checkbox="A DAG has not succeeded by a time of day",
        brief="missed deadlines",
        opened=Heading("⏰", "Not done in time"),
        many="DAGs were not done in time",
        over=Heading("✅", "Succeeded late"),
        is_over="has now succeeded",
    ),
    Event.STALE: EventWords(
        checkbox="Hours that may pass without a success",
        brief="long gaps between successes",
        opened=Heading("⏰", "No recent success"),
        many="DAGs went too long without a success",
        over=Heading("✅", "Succeeded again"),
        is_over="has now succeeded",
    ),
    # This one comes with a deadline, and is not chosen by itself.
    Event.AT_RISK: EventWords(
        checkbox="",
        brief="",
        opened=Heading("⚠️", "Deadline at risk"),
        many="deadlines came to be at risk",
        over=Heading("✅", "No longer at risk"),
        is_over="is no longer at risk",
    ),
    Event.IMPORT_ERROR: EventWords(
        checkbox="A DAG file stops importing",
        brief="broken DAG files",
        opened=Heading("🧩", "Does not import"),
        many="DAG files stopped importing",
        over=Heading("✅", "Import error gone"),
        is_over="no longer fails to import",
    ),
    Event.NEW_DAG: EventWords(
        checkbox="A new DAG has loaded",
        brief="new DAGs",
        opened=Heading("🆕", "New DAG"),
        many="new DAGs have loaded",
    ),
    Event.OUTAGE: EventWords(
        checkbox="The scheduler or Airflow is down",
        brief="outages",
        opened=Heading("🚨", "Down"),
        many="services went down",
        over=Heading("✅", "Back up"),
        is_over="is back",
    ),
}
_FINAL = {
    Phase.CLOSED: Heading("🏁", "Closed"),
    Phase.DAG_GONE: Heading("🗑️", "Gone from Airflow"),
    Phase.UNFOLLOWED: Heading("🔕", "No longer followed"),
    Phase.EXPIRED: Heading("🔕", "No longer followed"),
    Phase.RESOLVED: Heading("☑️", "Resolved"),
    Phase.TOO_LATE: Heading("⏰", "Deadline passed"),
}
_SUCCESSES = {
    Status.MARKED_SUCCESS: Heading(*result_status(Result.MARKED_SUCCESS)),
    Status.PARTLY_SUCCEEDED: Heading(*result_status(Result.SUCCEEDED_WITH_FAILURES)),
    Status.UNVERIFIED: Heading(*result_status(Result.UNKNOWN)),
    Status.NOTHING_RAN: Heading(*result_status(Result.NOTHING_RAN)),
}
_ENDINGS = _SUCCESSES | {
    Status.CANCELLED: Heading(*result_status(Result.CANCELLED)),
    Status.DELETED: Heading(*result_status(Result.DELETED)),
}
NO_LONGER_DUE = Heading("🏁", "No longer due")
_BECAME = {
    Status.SUCCEEDED: "succeeded",
    Status.MARKED_SUCCESS: "marked as a success",
    Status.PARTLY_SUCCEEDED: "succeeded with failed tasks",
    Status.UNVERIFIED: "ended as a success that I could not confirm",
    Status.NOTHING_RAN: "ended without doing any work",
    Status.CANCELLED: "cancelled",
    Status.REJECTED: "rejected",
    Status.DELETED: "deleted",
}
_UNRESOLVED_LABELS = {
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


def has_recovered(incident: Incident) -> bool:
    """Every failed run has succeeded by running, and the DAG is known to have no other failed run."""
    is_in_doubt = incident.others_failed or incident.finding.other_runs_gap
    return incident.phase is Phase.RECOVERED and all_succeeded(incident) and not is_in_doubt


def all_succeeded(incident: Incident) -> bool:
    return all(run.status is Status.SUCCEEDED for run in incident.runs)


def _works_again(incident: Incident) -> bool:
    """None of its own runs succeeded, so another run must have shown that the DAG works."""
    return incident.phase is Phase.RECOVERED and not incident.having(Status.SUCCEEDED)


def _heading_when_over(incident: Incident) -> Heading:
    event, phase = incident.event, incident.phase
    if event is Event.FAILURE and phase in (Phase.RECOVERED, Phase.CLOSED) and not has_recovered(incident):
        if all_succeeded(incident):
            return Heading("🟡", "This run recovered" if len(incident.runs) == 1 else "These runs recovered")
        endings = {_ENDINGS.get(run.status, _FINAL[Phase.CLOSED]) for run in incident.runs}
        return endings.pop() if len(endings) == 1 else _FINAL[Phase.CLOSED]
    if event is Event.MISSED and phase is Phase.CLOSED:
        return NO_LONGER_DUE
    if met_by := doubtful_success(incident):
        return _SUCCESSES[met_by]
    return _FINAL.get(phase) or EVENTS[event].over


def doubtful_success(incident: Incident) -> Status | None:
    """How the run that met a deadline ended, if it did not simply succeed."""
    met_by = incident.finding.met_by
    return met_by if met_by in _SUCCESSES else None


def heading(incident: Incident) -> Heading:
    if is_over(incident):
        return _heading_when_over(incident)
    if incident.event is Event.SUCCESS and incident.runs:
        return _SUCCESSES.get(incident.runs[0].status, EVENTS[Event.SUCCESS].opened)
    if incident.event is not Event.FAILURE:
        return EVENTS[incident.event].opened
    if not (failed := len(incident.having(Status.FAILED))):
        return (
            EVENTS[Event.TASK_FAILURE].opened
            if incident.having(Status.TASK_FAILED)
            else Heading("🔄", "Being retried")
        )
    runs = text.count(failed, "run")
    if incident.phase is Phase.RUNNING_AGAIN:
        return Heading("🟡", f"Working again, but {runs} still failed")
    if len(incident.runs) == 1:
        return Heading("❌", "Failed")
    return Heading("❌", f"{runs} failed" if failed == len(incident.runs) else f"{runs} still failed")


def title(incident: Incident, env_label: str) -> str:
    emoji, text = heading(incident)
    return f"{emoji} *{text}* · {subject(incident, env_label)}"


def on_it(incident: Incident) -> str:
    owner = incident.ownership
    return f"🙋 {named(owner.owner_name)} is on it" if owner.owner_id and not incident.closed_at else ""


def on_it_elsewhere(here: Sequence[Incident], group: Sequence[Incident]) -> str:
    """For an owner who has no right to what this channel's alert shows. `group` has no DM's incidents."""
    shown = {one.ownership.owner_id for one in here if not one.closed_at}
    others = (one.ownership for one in group if one.ownership.owner_id not in {"", *shown})
    names = list(dict.fromkeys(named(one.owner_name) for one in others))
    return (
        f"🙋 {text.some(names, 2)} {'is' if len(names) == 1 else 'are'} on it in another channel"
        if names
        else ""
    )


def paused_by_airflow(incidents: Sequence[Incident]) -> str:
    paused = [one for one in incidents if one.finding.paused_by_airflow_at and not one.closed_at]
    names = list(dict.fromkeys(code(one.dag_id, 120) for one in paused))
    return f"⏸️ Airflow paused {text.some(names, 2)} after repeated failures." if names else ""


def difference(incident: Incident, without_details: bool) -> str:
    """It says what has changed, and not that this is the cause."""
    if without_details or not (found := incident.finding.difference):
        return ""
    facts = []
    if version := found.version:
        name = (
            f"bundle version {version.bundle_version[:12]}"
            if version.bundle_version
            else f"DAG version {version.number}"
        )
        url = version.bundle_url
        facts.append(f"is the first on {link(url, name) if url and is_safe_link(url) else escape(name)}")
    if found.arguments:
        names = text.some([code(name, 60) for name in found.arguments])
        facts.append(f"differs from the last success in {names}")
    return f"🆕 {'This run' if len(incident.runs) == 1 else 'The first failed run'} {', and '.join(facts)}."


def precedent(incident: Incident, earlier: Incident | None) -> str:
    if not (earlier and (found := incident.finding.precedent)):
        return ""
    if earlier.phase is Phase.RESOLVED:
        note = earlier.ownership.note
        ended = f"{named(earlier.ownership.resolved_by)} resolved it{note and ': ' + code(note, 60)}"
    elif earlier.having(Status.SUCCEEDED):
        ended = "a retry succeeded"
    else:
        ended = "a newer run succeeded" if _works_again(earlier) else f"it ended as “{heading(earlier).text}”"
    seen = link(found.thread_url, "Seen before") if found.thread_url else "Seen before"
    return f"🕘 {seen}, {when(earlier.began_at)}; {ended}."


def summary(incident: Incident, without_details: bool = False) -> list[str]:
    """The lines under the title."""
    if incident.phase is Phase.RESOLVED:
        was, failed = EVENTS[incident.event].opened.text, len(incident.having(Status.FAILED))
        left = f", with {text.count(failed, 'run')} still failed" if failed else ""
        return [f"{named(incident.ownership.resolved_by)} resolved this “{was}” alert{left}."]
    if incident.phase is Phase.UNFOLLOWED:
        was = EVENTS[incident.event].opened.text
        return [
            f"This was a “{was}” alert. No subscription here covers it now, so I will not say when it ends."
        ]
    if incident.phase is Phase.EXPIRED:
        return ["This DAG has many newer alerts, so I stopped following this one before it was over."]
    if incident.phase is Phase.DAG_GONE:
        return ["Airflow no longer lists this DAG. I do not know why."]
    if incident.event is Event.FAILURE:
        return _run_lines(incident)
    # What was found would contradict the heading once it is over.
    return (
        [] if is_over(incident) else list(filter(None, [found(incident, without_details), stood(incident)]))
    )


def _run_lines(incident: Incident) -> list[str]:
    lines = []
    if len(incident.runs) > 1 or incident.phase is not Phase.OPEN:
        lines = [
            f"{label}: {_named(runs)}"
            for status, label in _UNRESOLVED_LABELS.items()
            if (runs := incident.having(status))
        ]
    lines += filter(None, [what_became(incident)])
    if incident.phase is Phase.SUPERSEDED:
        lines.append("Another run of this DAG has failed since.")
    elif _works_again(incident):
        lines.append("A newer run has succeeded.")
    return lines + other_runs(incident)


def _named(runs: list[IncidentRun]) -> str:
    """By the day that each is for. Details has their IDs."""

    def name(run: IncidentRun) -> str:
        if run.data_date is None:
            return f"the run of {when(run.date)}"
        with_time = run.data_date.astimezone(UTC).time() != time()
        return data_date_words(run.data_date, run.at.date(), with_time)

    return text.some([name(run) for run in reversed(runs)], MAX_NAMED_RUNS)


def what_became(incident: Incident) -> str:
    """Of the runs that are no longer failed."""
    became = Counter(run.status for run in incident.runs if run.status not in UNRESOLVED)
    if not became:
        return ""
    if len(incident.runs) == 1:
        (status,) = became
        was = (
            "was "
            if status in (Status.MARKED_SUCCESS, Status.CANCELLED, Status.REJECTED, Status.DELETED)
            else ""
        )
        return f"The run {was}{_BECAME[status]}."
    tally = ", ".join(f"{number:,} {_BECAME[status]}" for status, number in became.items())
    return f"Of {len(incident.runs):,} runs with failures: {tally}."


def other_runs(incident: Incident) -> list[str]:
    """What an incident that has ended says about the DAG's other runs."""
    others, gap = incident.finding.other_runs, incident.finding.other_runs_gap
    lines = []
    if failed := [run for run in reversed(others) if run.status is Status.FAILED]:
        some = (
            f"{'At least ' * bool(gap)}{len(failed):,} other {'run is' if len(failed) == 1 else 'runs are'}"
        )
        lines.append(f"{some} still failed: {_named(failed)}.")
    if retried := [run for run in reversed(others) if run.status is not Status.FAILED]:
        lines.append(f"Also being retried: {_named(retried)}.")
    if gap and not failed:
        lines.append(f"I could not check the DAG's other runs, because {gap}.")
    if incident.others_failed and not others:
        lines.append(f"Its other alerts still had {text.count(incident.others_failed, 'failed run')} then.")
    return lines


def found(incident: Incident, without_details: bool) -> str:
    finding = incident.finding
    how_paused = parts.paused(finding.pause, without_details) if finding.pause else "paused"
    paused = f"The DAG is {how_paused}." if finding.is_paused else ""
    sentence = ""
    match incident.event:
        case Event.SLOW if finding.seconds is not None:
            usual = finding.usual_seconds
            sentence = f"It had run for {text.duration(finding.seconds)} when this was found"
            sentence += "." if usual is None else f", and usually takes {text.duration(usual)}."
        case Event.MISSED if finding.due_at:
            sentence = f"A scheduled run was due {when(finding.due_at)}."
        case Event.DEADLINE if finding.deadline:
            by = finding.deadline.astimezone(ZoneInfo(finding.zone))
            by_time = f"{by:%H:%M} ({escape(finding.zone)})"
            sentence = f"Its scheduled run had not succeeded by {by_time}."
            if finding.since:
                sentence = f"It had no success between {when(finding.since)} and its deadline, {by_time}."
        case Event.STALE if finding.seconds:
            sentence = f"It has had no success for over {text.count(int(finding.seconds // 3600), 'hour')}. "
            sentence += (
                f"The last was {when(finding.since)}." if finding.since else "Airflow shows none at all."
            )
        case Event.AT_RISK if finding.deadline:
            sentence = f"Its deadline is {when(finding.deadline)}."
            if finding.expected_at:
                sentence += f" By the usual durations, it ends no sooner than {when(finding.expected_at)}."
        case Event.IMPORT_ERROR if finding.dags:
            sentence = f"{text.count(finding.dags, 'DAG')} cannot run until it is fixed."
        case Event.OUTAGE if incident.subject == AIRFLOW:
            sentence = "It refuses my requests" if finding.error else "It does not answer"
            sentence += ", so alerts and notices will come once it is back."
        case Event.OUTAGE:
            sentence = "Airflow does not report it as healthy. No run or task can start without it."
    return " ".join(filter(None, [sentence, escape(finding.text), paused]))


def stood(incident: Incident) -> str:
    """The task and the reason, which are read once."""
    if (step := incident.finding.step) is None:
        return ""
    at = incident.opened_at
    return f"As of {when(at)}: {upstream_views.sentence(Chain(steps=(step,)), at.date())}"
