"""An incident's alert, and what is said in its thread."""

from collections.abc import Sequence

from bot.core.model.incidents import FAILING, Incident, Phase, Status
from bot.core.model.subscriptions import Event, Mute
from bot.core.text import words
from bot.slack.views import buttons
from bot.slack.views.alerting import incident_words, ownership
from bot.slack.views.alerting.incident_words import EVENTS, heading, is_over, subject
from bot.slack.views.alerting.watch import mute_menu
from bot.slack.views.blocks import Block, Message, button, confirmation, context, section
from bot.slack.views.runs import chains
from bot.slack.views.runs import run_parts as parts
from bot.slack.views.runs.run_parts import RunDisplay, dag_name
from bot.slack.views.text import clip, code, fenced, mention, mentions, named, when


def alert(
    incident: Incident,
    env_label: str,
    shown: RunDisplay | None,
    mute: Mute | None,
    without_details: bool,
    ping: Sequence[str],
    lineage: chains.LineageDisplay | None = None,
    open_in_thread: int = 0,
) -> Message:
    day = parts.for_day(shown.day) if shown and len(incident.runs) <= 1 else ""
    title = f"{incident_words.title(incident, env_label)}{day} {mentions(ping)}".strip()
    # A run that succeeded because its failed task was skipped must not read as simply fixed.
    marks = parts.mark_lines(shown, shown.run.endings) if shown and is_over(incident) else []
    blocks = [section("\n".join([title, *incident_words.summary(incident, without_details), *marks]))]
    blocks += ownership.note_blocks(incident, without_details)
    blocks += _error_blocks(incident, shown, without_details)
    current = None if is_over(incident) else lineage
    blocks += [*chains.trouble_blocks(current), *chains.thread_blocks(open_in_thread)]
    facts = [_run_facts(shown)] if shown else []
    if is_over(incident) and incident.closed_at:
        facts.append(f"From {when(incident.began_at)} to {when(incident.closed_at)}")
    elif incident.count > 1:
        facts.append(f"Failed {incident.count:,} times since {when(incident.began_at)}")
    if mute and not is_over(incident):
        facts.append(f"🔇 Muted by {mention(mute.user_id)} until {when(mute.until)}")
    facts += [] if incident.closed_at else ownership.facts(incident, without_details)
    blocks += [context("\n".join(facts))] if facts else []
    blocks += [*chains.family_blocks(lineage), *(parts.link_blocks(shown) if shown else [])]
    of_root = chains.root_buttons(lineage) or _retry_own(incident)
    offers = [] if is_over(incident) else [*of_root, *_offers(incident, shown)]
    if not any(offer["action_id"] == buttons.NOTIFY for offer in offers):
        offers += chains.notify_buttons(current)
    if incident.dag_id and not is_over(incident):
        offers.append(mute_menu(buttons.MUTE, incident.id, is_muted=mute is not None))
    text = title if _is_past(incident) else _on_phone(title, incident, shown, without_details)
    blocks += parts.retry_code_blocks(shown) if shown and not is_over(incident) else []
    blocks += [] if incident.closed_at else [ownership.button_row(incident, offers)]
    blocks += parts.button_blocks(offers)
    return Message(chains.with_chain(text, current), blocks)


def _is_past(incident: Incident) -> bool:
    """Whether its error no longer holds."""
    return is_over(incident) or bool(incident.runs and not incident.having(*FAILING))


def _on_phone(title: str, incident: Incident, shown: RunDisplay | None, without_details: bool) -> str:
    error = "" if without_details else incident.finding.error
    lines = [parts.with_cause(title, shown), incident_words.found(incident, without_details)]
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
    """The count of failures tells a button that was drawn before a further one."""
    if is_over(incident) or (failed := len(incident.having(Status.FAILED))) < 2:
        return None
    ask = confirmation(
        f"Retry {failed:,} runs?",
        f"Their failed tasks run again, and so does the work that these cut short: {incident.dag_id}.",
        "Retry all",
        "Not now",
    )
    return button("Retry all", buttons.RETRY_ALL, f"{incident.id}:{incident.count}", "primary", ask)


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
    news = f"{dag} failed again, {count:,} times so far" if count > 1 else f"This run of {dag} has now failed"
    if shown.ending is None:
        news = f"A task of {dag} has failed"
    title = f"{mentions(ping)} ❌ {news}.".strip()
    footer = "  ·  ".join([code(shown.run.run_id) + parts.for_day(shown.day), *parts.links(shown)[:1]])
    return Message(
        parts.with_cause(title, shown), [section(title), *parts.failure_blocks(shown), context(footer)]
    )


def phase_note(incident: Incident, env_label: str) -> str:
    """For an incident that is running again, or is over."""
    name = subject(incident, env_label)
    match incident.phase:
        case Phase.RUNNING_AGAIN:
            left = words.count(len(incident.having(Status.FAILED)), "run")
            news = f"🟡 {name} is running again: a newer run succeeded. That left {left} failed."
            return news if incident.having(Status.FAILED) else f"🟡 A newer run of {name} succeeded."
        case Phase.DAG_GONE:
            return f"🗑️ {name} is gone from Airflow."
        case Phase.TOO_LATE:
            return f"⏰ {name} has missed that deadline."
        case Phase.CLOSED:
            news = f"🏁 No run of {name} in this alert is still failed."
        case _:
            news = f"{heading(incident).emoji} {name} {EVENTS[incident.event].is_over}."
    return " ".join(
        filter(None, [news, incident_words.what_became(incident), incident_words.others_failed(incident)])
    )


def also_concerns(ping: Sequence[str], incident: Incident, env_label: str) -> str:
    return f"{mentions(ping)} {incident_words.title(incident, env_label)}"


def mute_over(incidents: Sequence[Incident], env_label: str) -> str:
    if len(incidents) > 1:
        return f"🔔 The mute has ended, and {len(incidents):,} of these are still not over."
    return f"🔔 The mute has ended. {incident_words.title(incidents[0], env_label)}"


def retried_all(person: str, asked: int, refused_ids: Sequence[str]) -> str:
    if not refused_ids:
        return f"🔁 {named(person)} retried all {asked:,} failed runs."
    left = words.some([code(run_id, 120) for run_id in refused_ids])
    return (
        f"🔁 {named(person)} retried {asked - len(refused_ids):,} of {asked:,} failed runs, but not {left}."
    )


def retry_all_stopped(reason: str, moved: int, asked: int) -> str:
    """Plain text."""
    return (
        f"{reason} Of the {asked:,} runs, {moved:,} had been retried or changed by then." if moved else reason
    )
