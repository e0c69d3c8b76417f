"""The alert about one incident, and what is said in its thread."""

from collections.abc import Sequence
from typing import NamedTuple

from bot.features.alerts.model import FAILING, Incident, Mute, Phase, Status
from bot.features.alerts.views import words
from bot.features.alerts.views.watch import mute_buttons
from bot.features.alerts.views.words import EVENTS, heading, is_over, subject
from bot.features.upstream import views as upstream_views
from bot.kernel import text
from bot.kernel.model.runs import Result
from bot.kernel.settings.file import Event
from bot.runs.views import buttons, offers, parts
from bot.runs.views.failures import failed_words
from bot.runs.views.parts import RunDisplay
from bot.slack import size
from bot.slack.blocks import Block, Priority, button, context, priority_of, section
from bot.slack.messages import Message
from bot.slack.size import Line, Room, blocks_of
from bot.slack.text import clip, code, dag_name, escape, fenced, link, mention, mentions, when


class Extras(NamedTuple):
    """What an alert says besides its own incidents. Each line is mrkdwn, and may be empty."""

    on_it_elsewhere: str = ""
    precedent: str = ""
    retry_progress: str = ""
    is_retrying: bool = False


NO_EXTRAS = Extras()
# An alert's heading is the same for every kind of failure.
_HOW_IT_ENDED = {
    Result.MARKED_FAILED: "It was marked as failed in Airflow.",
    Result.TIMED_OUT: "It timed out.",
    Result.SUCCEEDED_WITH_FAILURES: "Airflow counts the run as a success.",
}


class AlertDisplay(NamedTuple):
    """One incident, and what its reader may be shown of it."""

    incident: Incident
    env_label: str = ""
    # Its latest run, if it is about runs.
    shown: RunDisplay | None = None
    mute: Mute | None = None
    without_details: bool = False
    lineage: upstream_views.LineageDisplay | None = None
    extras: Extras = NO_EXTRAS

    @property
    def title(self) -> str:
        day = parts.for_day(self.shown.day) if self.shown and len(self.incident.runs) <= 1 else ""
        return words.title(self.incident, self.env_label) + day

    @property
    def open_lineage(self) -> upstream_views.LineageDisplay | None:
        return None if is_over(self.incident) else self.lineage


def alert(message_pk: int, display: AlertDisplay, ping: Sequence[str]) -> Message:
    incident, shown, without_details = display.incident, display.shown, display.without_details
    title, linked = f"{display.title} {mentions(ping)}".strip(), _links(display)
    version = parts.retry_code(shown) if shown and not is_over(incident) else ""
    closing, owners = [shown.run_id if shown else "", version], " · ".join(_owners(display))
    footer = " ".join([*linked[:3], *closing]).strip()
    room = parts.room_for(size.CARD, without_details, title, owners, footer)
    said = room.take(_answer(display))
    said += room.take_if_room(_remarks(display))
    times = room.take_words(_times(display)) if any(closing) or linked else []
    offered = _buttons(display)
    if room.is_cut or not incident.closed_at:
        offered.insert(0, button("Details", buttons.SHOW_ALERTS, f"{message_pk}:0", priority=Priority.LOW))
    if not (any(closing) or linked):
        times = [line.markup for line in room.take_if_room([Line(" · ".join(_times(display)))])]
    blocks = [
        *blocks_of([Line(title), *said, Line(owners)]),
        *parts.footer_blocks(linked, [*closing[:-1], *times, version], room),
        *parts.button_blocks(offered),
    ]
    text = title if _is_past(incident) else _on_phone(title, display)
    return Message(upstream_views.with_chain(text, display.open_lineage), blocks)


def details(display: AlertDisplay) -> list[Block]:
    """All that an alert may have had no room for."""
    lines = [Line(display.title), *_answer(display), *_remarks(display)]
    facts = [*_owners(display), *_times(display)]
    return [*blocks_of(lines), *parts.footer_blocks(_links(display), facts, Room(size.CARD))]


def _answer(display: AlertDisplay) -> list[Line]:
    """Why it happened and what it affects, the most important first."""
    incident, shown, extras = display.incident, display.shown, display.extras
    summary = [Line(line) for line in words.summary(incident, display.without_details)]
    if _is_past(incident):
        # A run that succeeded because its failed task was skipped must not read as simply fixed.
        marks = parts.mark_lines(shown, shown.run.endings) if shown and is_over(incident) else []
        note = "" if display.without_details else " ".join(incident.ownership.note.split())
        past = [*summary, *marks, Line(note and "Note:", quote=note)]
        return past if is_over(incident) else [Line(extras.retry_progress), *past]
    errors, upstream = _errors(display), upstream_views.trouble_lines(display.lineage)
    if shown and shown.ending is None and incident.having(Status.TASK_FAILED):
        errors.insert(1, Line("The rest of the run is still running."))
    others = [Line(extras.retry_progress), Line(words.paused_by_airflow([incident]))]
    if incident.event is not Event.FAILURE:
        return [*summary[:1], *errors, *upstream[:1], *summary[1:], *others, *upstream[1:]]
    if incident.phase is Phase.RUNNING_AGAIN:
        return [*summary[:1], *errors, *others, *upstream, *summary[1:]]
    return [*errors[:1], *others, *upstream, *errors[1:], *summary]


def _errors(display: AlertDisplay) -> list[Line]:
    incident, shown = display.incident, display.shown
    error = "" if display.without_details else clip(incident.finding.error, 550)
    lines = parts.why_lines(shown) if shown else [Line("", quote=error)] if error else []
    if (
        incident.event is Event.FAILURE
        and shown
        and shown.ending
        and (how := _HOW_IT_ENDED.get(shown.ending.result))
    ):
        first = lines[0] if lines else Line("")
        lines[:1] = [
            Line(f"{how} {first.markup}".strip(), f"{how} {first.shortened.markup}".strip(), first.quote)
        ]
    if lines and (label := "Earlier: " if _is_past(incident) else "Latest: " * (len(incident.runs) > 1)):
        first = lines[0]
        lines[0] = Line(label + first.markup, label + first.shortened.markup, first.quote)
    return lines


def _remarks(display: AlertDisplay) -> list[Line]:
    incident, shown, mute = display.incident, display.shown, display.mute
    lines = _errors(display) if _is_past(incident) else []
    if not is_over(incident):
        muted = f"🔇 Muted by {mention(mute.user_id)} until {when(mute.until)}" if mute else ""
        difference = words.difference(incident, display.without_details)
        lines = [Line(muted), *lines, Line(difference), Line(display.extras.precedent)]
        lines += parts.further_lines(shown) if shown else []
    return [*lines, *upstream_views.family_lines(display.lineage)]


def _links(display: AlertDisplay) -> list[str]:
    incident = display.incident
    runbook = None if display.without_details or incident.closed_at else incident.runbook
    linked = parts.links(display.shown) if display.shown else []
    return [*linked[:1], *([f"📖 {link(runbook, 'Runbook')}"] if runbook else []), *linked[1:]]


def _owners(display: AlertDisplay) -> list[str]:
    said = [words.on_it(display.incident), display.extras.on_it_elsewhere]
    return [] if display.incident.closed_at else list(filter(None, said))


def _times(display: AlertDisplay) -> list[str]:
    incident, shown = display.incident, display.shown
    if is_over(incident) and incident.closed_at:
        return [f"From {when(incident.began_at)} to {when(incident.closed_at)}"]
    if incident.count > 1:
        return [f"Failed {incident.count:,} times since {when(incident.began_at)}"]
    return [*parts.timing(shown.run, shown.now), parts.who(shown.run)] if shown else []


def _is_past(incident: Incident) -> bool:
    """Whether its error no longer holds."""
    return is_over(incident) or bool(incident.runs and not incident.having(*FAILING))


def _on_phone(title: str, display: AlertDisplay) -> str:
    incident = display.incident
    error = "" if display.without_details else incident.finding.error
    lines = [parts.with_cause(title, display.shown), words.found(incident, display.without_details)]
    return "\n".join(
        filter(None, [*lines, words.stood(incident), error and code(error, parts.NOTIFIED_CAUSE_LIMIT)])
    )


def _buttons(display: AlertDisplay) -> list[Block]:
    incident = display.incident
    if is_over(incident):
        return []
    offered = [] if incident.closed_at else ownership_buttons(incident)
    offered += upstream_views.root_buttons(display.lineage) or _retry_own(incident)
    offered += _offers(incident, display.shown)
    if display.extras.is_retrying:
        offered = [one for one in offered if one["action_id"] != buttons.RETRY_ALL]
    if not offers.only(offered, buttons.NOTIFY):
        offered += upstream_views.notify_buttons(display.lineage)
    return offered + (mute_buttons(buttons.MUTE, incident.id, bool(display.mute)) if incident.dag_id else [])


def retry_all(incident: Incident) -> Block | None:
    if is_over(incident) or len(incident.having(Status.FAILED)) < 2:
        return None
    return retry_all_button(incident)


def retry_all_button(incident: Incident) -> Block:
    """It is for every incident that shares this one's alert."""
    return button("Retry all", buttons.RETRY_ALL, str(incident.id), "primary", priority=Priority.FIRST)


def _offers(incident: Incident, shown: RunDisplay | None) -> list[Block]:
    if shown and (for_all := retry_all(incident)):
        return [for_all, *(one for one in offers.run_buttons(shown) if one["action_id"] != buttons.RETRY)]
    if shown:
        return offers.run_buttons(shown)
    dag = buttons.dag_value(incident.dag)
    if incident.event is Event.NEW_DAG:
        return [button("Trigger", buttons.OPEN_FORM, dag)]
    return [button("Show status", buttons.STATUS, buttons.status_value(dag))] if incident.dag_id else []


def _retry_own(incident: Incident) -> list[Block]:
    """For a DAG that is late because its own run failed."""
    if not ((step := incident.finding.step) and step.can_retry):
        return []
    return [
        button(
            "Retry", buttons.RETRY_ROOT, f"{step.run_pk}:{step.endings}", "primary", priority=Priority.FIRST
        )
    ]


def repeat(shown: RunDisplay, count: int, ping: Sequence[str]) -> Message:
    dag = dag_name(shown.run.dag_id, shown.env_label)
    said = f"{dag} failed again, {count:,} times so far" if count > 1 else f"This run of {dag} has now failed"
    if shown.ending is None:
        said = f"A task of {dag} has failed"
    title, linked = f"{mentions(ping)} ❌ {said}.".strip(), parts.links(shown)[:1]
    footer = "  ·  ".join(filter(None, [shown.day and f"For {shown.day}", shown.run_id, *linked]))
    room = parts.room_for(size.NOTICE, shown.without_details, title, footer)
    lines = [Line(title), *room.take(parts.why_lines(shown)), *room.take_if_room(parts.further_lines(shown))]
    blocks = [*blocks_of(lines), *([context(footer)] if footer else [])]
    details_button = [offers.details_button(shown.run)] if room.is_cut else []
    return Message(parts.with_cause(title, shown), [*blocks, *parts.button_blocks(details_button)])


def phase_note(incident: Incident, env_label: str) -> str:
    """For an incident that is running again, or is over."""
    name, (emoji, how) = subject(incident, env_label), heading(incident)
    match incident.phase:
        case Phase.RUNNING_AGAIN:
            left = text.count(len(incident.having(Status.FAILED)), "run")
            said = f"🟡 {name} is working again: a newer run succeeded. That left {left} failed."
            return said if incident.having(Status.FAILED) else f"🟡 A newer run of {name} succeeded."
        case Phase.DAG_GONE:
            return f"🗑️ {name} is gone from Airflow."
        case Phase.TOO_LATE:
            return f"⏰ {name} has missed that deadline."
        case Phase.CLOSED if incident.event is Event.MISSED:
            said = f"{emoji} {name} did not start that run, and Airflow no longer shows it as due."
        case _ if incident.event is Event.FAILURE and not words.has_recovered(incident):
            said = f"{words.title(incident, env_label)}."
        case _ if words.doubtful_success(incident):
            said = f"{emoji} {name} has a run that Airflow counts as a success: {how.lower()}."
        case _:
            said = f"{emoji} {name} {EVENTS[incident.event].is_over}."
    return " ".join(filter(None, [said, words.what_became(incident), *words.other_runs(incident)]))


def also_concerns(ping: Sequence[str], incident: Incident, env_label: str) -> str:
    return f"{mentions(ping)} {words.title(incident, env_label)}"


def mute_over(incidents: Sequence[Incident], env_label: str) -> str:
    if len(incidents) > 1:
        return f"🔔 The mute has ended, and {len(incidents):,} of these are still not over."
    return f"🔔 The mute has ended. {words.title(incidents[0], env_label)}"


def row_without_details(incident: Incident, env_label: str) -> Block:
    """For someone whom the alert mentions, and who may not view its DAG."""
    title = words.title(incident, env_label)
    if incident.closed_at:
        return section(title)
    lines = filter(None, [title, words.on_it(incident)])
    return section("\n".join(lines), button("Resolve", buttons.RESOLVE_ALERT, str(incident.id)))


def row(incident: Incident, env_label: str, shown: RunDisplay | None) -> Block:
    lines = [words.title(incident, env_label), *words.summary(incident)]
    if not is_over(incident):
        lines += filter(None, [words.on_it(incident)])
        ending = shown.ending if shown else None
        lines += [failed_words(ending.failed)] if ending and ending.failed and ending.failed.first else []
        error = ending.cause if ending else incident.finding.error
        if error and not (shown and shown.without_details):
            lines.append(fenced(error if ending else clip(error, 300)))
    if shown is None:
        return section("\n".join(lines))
    details = button("Details", buttons.SHOW_RUN, buttons.run_value(shown.run))
    return section("\n".join([*lines, *parts.links(shown)[:1]]), retry_all(incident) or details)


def ownership_buttons(incident: Incident) -> list[Block]:
    """The likeliest next step first."""
    value, is_taken = str(incident.id), bool(incident.ownership.owner_id)
    to_take, to_resolve = (Priority.LOW, Priority.HIGH) if is_taken else (Priority.HIGH, Priority.LOW)
    offered = [
        button("Take over" if is_taken else "I'm on it", buttons.TAKE_ALERT, value, priority=to_take),
        button("Hand to…", buttons.HAND_ALERT, value, priority=Priority.LOW),
        button("Resolve", buttons.RESOLVE_ALERT, value, priority=to_resolve),
    ]
    return sorted(offered, key=priority_of)


def note_blocks(incident: Incident, without_details: bool) -> list[Block]:
    """The note may quote an error, so a shared channel does not see it."""
    note = "" if without_details else incident.ownership.note
    return [section("\n".join(f"> {escape(line)}" for line in note.splitlines()))] if note else []


def ownership_facts(incident: Incident, without_details: bool) -> list[str]:
    """For an open incident's footer."""
    runbook = f"📖 {link(incident.runbook, 'Runbook')}" if incident.runbook and not without_details else ""
    return [line] if (line := "  ·  ".join(filter(None, [words.on_it(incident), runbook]))) else []
