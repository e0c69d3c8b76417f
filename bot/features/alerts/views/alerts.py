"""The alert about one incident, and what is said in its thread."""

from collections.abc import Sequence
from typing import NamedTuple

from bot.features.alerts.model import FAILING, Incident, Mute, Phase, Status
from bot.features.alerts.views import words
from bot.features.alerts.views.watch import mute_menu
from bot.features.alerts.views.words import EVENTS, heading, is_over, subject
from bot.features.upstream import views as upstream_views
from bot.kernel import text
from bot.kernel.settings.file import Event
from bot.runs.views import buttons, parts
from bot.runs.views.failures import failed_words
from bot.runs.views.parts import RunDisplay
from bot.slack.blocks import (
    MAX_VISIBLE_BUTTONS,
    Block,
    Message,
    actions,
    button,
    context,
    menu_of,
    section,
)
from bot.slack.text import clip, code, dag_name, escape, fenced, link, mention, mentions, when


class Extras(NamedTuple):
    """What an alert says besides its own incidents. Each line is mrkdwn, and may be empty."""

    on_it_elsewhere: str = ""
    precedent: str = ""
    retry_progress: str = ""
    is_retrying: bool = False


NO_EXTRAS = Extras()


def alert(
    incident: Incident,
    env_label: str,
    shown: RunDisplay | None,
    mute: Mute | None,
    without_details: bool,
    ping: Sequence[str],
    lineage: upstream_views.LineageDisplay | None = None,
    extras: Extras = NO_EXTRAS,
) -> Message:
    day = parts.for_day(shown.day) if shown and len(incident.runs) <= 1 else ""
    title = f"{words.title(incident, env_label)}{day} {mentions(ping)}".strip()
    # A run that succeeded because its failed task was skipped must not read as simply fixed.
    marks = parts.mark_lines(shown, shown.run.endings) if shown and is_over(incident) else []
    blocks = [section("\n".join([title, *words.summary(incident, without_details), *marks]))]
    blocks += note_blocks(incident, without_details)
    blocks += _error_blocks(incident, shown, without_details)
    current = None if is_over(incident) else lineage
    blocks += upstream_views.trouble_blocks(current)
    lines = [
        words.paused_by_airflow([incident]),
        words.difference(incident, without_details),
        extras.precedent,
    ]
    if not is_over(incident) and (said := "\n".join(filter(None, [*lines, extras.retry_progress]))):
        blocks.append(section(said))
    facts = [_run_facts(shown)] if shown else []
    if is_over(incident) and incident.closed_at:
        facts.append(f"From {when(incident.began_at)} to {when(incident.closed_at)}")
    elif incident.count > 1:
        facts.append(f"Failed {incident.count:,} times since {when(incident.began_at)}")
    if mute and not is_over(incident):
        facts.append(f"🔇 Muted by {mention(mute.user_id)} until {when(mute.until)}")
    facts += [] if incident.closed_at else ownership_facts(incident, without_details)
    facts += [] if incident.closed_at else filter(None, [extras.on_it_elsewhere])
    blocks += [context("\n".join(facts))] if facts else []
    blocks += [*upstream_views.family_blocks(lineage), *(parts.link_blocks(shown) if shown else [])]
    of_root = upstream_views.root_buttons(lineage) or _retry_own(incident)
    offers = [] if is_over(incident) else [*of_root, *_offers(incident, shown)]
    if extras.is_retrying:
        offers = [offer for offer in offers if offer["action_id"] != buttons.RETRY_ALL]
    if not any(offer["action_id"] == buttons.NOTIFY for offer in offers):
        offers += upstream_views.notify_buttons(current)
    if incident.dag_id and not is_over(incident):
        offers.append(mute_menu(buttons.MUTE, incident.id, is_muted=mute is not None))
    text = title if _is_past(incident) else _on_phone(title, incident, shown, without_details)
    blocks += parts.retry_code_blocks(shown) if shown and not is_over(incident) else []
    blocks += [] if incident.closed_at else [button_row(incident, offers)]
    blocks += parts.button_blocks(offers)
    return Message(upstream_views.with_chain(text, current), blocks)


def _is_past(incident: Incident) -> bool:
    """Whether its error no longer holds."""
    return is_over(incident) or bool(incident.runs and not incident.having(*FAILING))


def _on_phone(title: str, incident: Incident, shown: RunDisplay | None, without_details: bool) -> str:
    error = "" if without_details else incident.finding.error
    lines = [parts.with_cause(title, shown), words.found(incident, without_details)]
    return "\n".join(filter(None, [*lines, error and code(error, parts.NOTIFIED_CAUSE_LIMIT)]))


def _error_blocks(incident: Incident, shown: RunDisplay | None, without_details: bool) -> list[Block]:
    error = "" if without_details else incident.finding.error
    blocks = parts.failure_blocks(shown) if shown else [section(fenced(clip(error, 550)))] if error else []
    is_past = _is_past(incident)
    if blocks and (is_past or len(incident.runs) > 1):
        return [context("The error was:" if is_past else "The latest failure:"), *blocks]
    return blocks


def _run_facts(shown: RunDisplay) -> str:
    run = shown.run
    facts = [parts.status(run)[1].lower(), parts.who(run), *parts.timing(run, shown.now)]
    return f"{code(run.run_id)}{parts.for_day(shown.day)}\n{' · '.join(facts)}"


def retry_all(incident: Incident) -> Block | None:
    if is_over(incident) or len(incident.having(Status.FAILED)) < 2:
        return None
    return retry_all_button(incident)


def retry_all_button(incident: Incident) -> Block:
    """It is for every incident that shares this one's alert."""
    return button("Retry all", buttons.RETRY_ALL, str(incident.id), "primary")


def _offers(incident: Incident, shown: RunDisplay | None) -> list[Block]:
    if shown and (for_all := retry_all(incident)):
        return [for_all, *(one for one in parts.run_buttons(shown) if one["action_id"] != buttons.RETRY)]
    if shown:
        return parts.run_buttons(shown)
    dag = buttons.dag_value(incident.dag)
    if incident.event is Event.NEW_DAG:
        return [button("Trigger", buttons.OPEN_FORM, dag)]
    return [button("Show status", buttons.STATUS, buttons.status_value(dag))] if incident.dag_id else []


def _retry_own(incident: Incident) -> list[Block]:
    """For a DAG that is late because its own run failed."""
    if not ((step := incident.finding.step) and step.can_retry):
        return []
    return [button("Retry failed tasks", buttons.RETRY_ROOT, f"{step.run_pk}:{step.endings}", "primary")]


def repeat(shown: RunDisplay, count: int, ping: Sequence[str]) -> Message:
    dag = dag_name(shown.run.dag_id, shown.env_label)
    said = f"{dag} failed again, {count:,} times so far" if count > 1 else f"This run of {dag} has now failed"
    if shown.ending is None:
        said = f"A task of {dag} has failed"
    title = f"{mentions(ping)} ❌ {said}.".strip()
    footer = "  ·  ".join([code(shown.run.run_id) + parts.for_day(shown.day), *parts.links(shown)[:1]])
    return Message(
        parts.with_cause(title, shown), [section(title), *parts.failure_blocks(shown), context(footer)]
    )


def phase_note(incident: Incident, env_label: str) -> str:
    """For an incident that is running again, or is over."""
    name, (emoji, how) = subject(incident, env_label), heading(incident)
    match incident.phase:
        case Phase.RUNNING_AGAIN:
            left = text.count(len(incident.having(Status.FAILED)), "run")
            said = f"🟡 {name} is running again: a newer run succeeded. That left {left} failed."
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
    value = str(incident.id)
    take, hand, resolve = (
        button("I'm on it", buttons.TAKE_ALERT, value),
        button("Hand to…", buttons.HAND_ALERT, value),
        button("Resolve", buttons.RESOLVE_ALERT, value),
    )
    return [resolve, hand, take] if incident.ownership.owner_id else [take, hand, resolve]


def button_row(incident: Incident, others: Sequence[Block]) -> Block:
    """A row of its own beside an alert's other controls. Where those leave no room, two go into a menu."""
    first, *rest = offers = ownership_buttons(incident)
    room = MAX_VISIBLE_BUTTONS - sum(one["type"] == "button" for one in others)
    return actions(offers if len(offers) <= room else [first, menu_of(rest)])


def note_blocks(incident: Incident, without_details: bool) -> list[Block]:
    """The note may quote an error, so a shared channel does not see it."""
    note = "" if without_details else incident.ownership.note
    return [section("\n".join(f"> {escape(line)}" for line in note.splitlines()))] if note else []


def ownership_facts(incident: Incident, without_details: bool) -> list[str]:
    """For an open incident's footer."""
    runbook = f"📖 {link(incident.runbook, 'Runbook')}" if incident.runbook and not without_details else ""
    return [line] if (line := "  ·  ".join(filter(None, [words.on_it(incident), runbook]))) else []
