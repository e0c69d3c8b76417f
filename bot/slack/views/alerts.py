"""Alerts from subscriptions: an incident's message, a repeat in its thread, and a storm's summary."""

import json
from collections.abc import Callable, Sequence

from bot.core.model.subscriptions import MOMENTARY, Event, Incident, Mute
from bot.core.text import words
from bot.slack.views import buttons
from bot.slack.views import run_parts as parts
from bot.slack.views.blocks import Block, Message, actions, button, context, modal, section
from bot.slack.views.run_parts import RunDisplay, dag_name
from bot.slack.views.text import clip, code, escape, fenced, mention, mentions, when
from bot.slack.views.watch import mute_menu

STORM_PAGE = 25
_NAMED_IN_STORM = 10

# Emoji, a heading, what a storm of them is, and what is said when one is over.
_WORDS = {
    Event.FAILURE: ("❌", "Failed", "DAGs failed", "has recovered"),
    Event.SUCCESS: ("✅", "Succeeded", "runs succeeded", ""),
    Event.SLOW: ("🐢", "Running long", "runs are taking too long", "is no longer running"),
    Event.MISSED: ("⏰", "Did not start", "scheduled runs did not start", "is no longer overdue"),
    Event.DEADLINE: ("⏰", "Not done in time", "DAGs were not done in time", "has now succeeded"),
    Event.IMPORT_ERROR: ("🧩", "Does not import", "DAG files stopped importing", "no longer fails to import"),
    Event.NEW_DAG: ("🆕", "New DAG", "new DAGs have loaded", ""),
    Event.OUTAGE: ("🚨", "Down", "services are down", "is back"),
}
# The heading once it is over. A slow run may have ended in failure, so it gets no tick.
_OVER = {
    Event.FAILURE: ("✅", "Recovered"),
    Event.SLOW: ("🏁", "Ran long"),
    Event.MISSED: ("✅", "No longer overdue"),
    Event.DEADLINE: ("✅", "Succeeded late"),
    Event.IMPORT_ERROR: ("✅", "Import error gone"),
    Event.OUTAGE: ("✅", "Back up"),
}


def subject(incident: Incident, env_label: str) -> str:
    if incident.event is Event.OUTAGE:
        return escape(incident.subject) + (f" in *{escape(env_label)}*" if env_label else "")
    return dag_name(
        incident.subject[-200:] if incident.event is Event.IMPORT_ERROR else incident.dag_id, env_label
    )


def _is_over(incident: Incident) -> bool:
    return incident.closed_at is not None and incident.event not in MOMENTARY and not incident.is_dropped


def _heading(incident: Incident, env_label: str) -> str:
    emoji, heading, _, _ = _WORDS[incident.event]
    if _is_over(incident):
        emoji, heading = _OVER[incident.event]
    times = f" · failed {incident.count:,} times" if incident.count > 1 else ""
    return f"{emoji} *{heading}* · {subject(incident, env_label)}{times}"


def over(incident: Incident, env_label: str, ping: Sequence[str]) -> str:
    emoji, _ = _OVER[incident.event]
    return f"{mentions(ping)} {emoji} {subject(incident, env_label)} {_WORDS[incident.event][3]}.".strip()


def _summary(incident: Incident) -> str:
    """It was written while the trouble stood, and would contradict the heading afterwards."""
    return "" if _is_over(incident) else escape(incident.summary)


def alert(
    incident: Incident, env_label: str, shown: RunDisplay | None, mute: Mute | None, is_shared: bool
) -> Message:
    title = f"{_heading(incident, env_label)} {mentions(incident.mentions)}".strip()
    blocks = [section("\n".join(filter(None, [title, _summary(incident)])))]
    blocks += [section(fenced(clip(incident.error, 550)))] if incident.error and not is_shared else []
    facts, offers = [], []
    if shown:
        run = shown.run
        blocks += parts.failure_blocks(shown)
        now = parts.STATES[run.state][1].lower()
        facts = [
            code(run.run_id)
            + "\n"
            + " · ".join([now, parts.who(run, ping=False), *parts.timing(run, shown.now)])
        ]
        offers = [] if _is_over(incident) else parts.run_buttons(shown)
    elif incident.event is Event.NEW_DAG:
        offers = [button("Trigger", buttons.OPEN_FORM, buttons.dag_value(incident.dag))]
    elif incident.dag_id and not _is_over(incident):
        offers = [
            button("Show status", buttons.STATUS, buttons.status_value(buttons.dag_value(incident.dag)))
        ]
    if _is_over(incident) and incident.closed_at:
        facts.append(f"From {when(incident.opened_at)} to {when(incident.closed_at)}")
    elif mute:
        facts.append(f"🔇 Muted by {mention(mute.user_id)} until {when(mute.until)}")
    if incident.dag_id and not _is_over(incident):
        offers.append(mute_menu(buttons.MUTE, incident.id, is_muted=mute is not None))
    blocks += [context("\n".join(facts))] if facts else []
    blocks += parts.link_blocks(shown) if shown else []
    error = code(incident.error, parts.NOTIFIED_CAUSE_LIMIT) if incident.error and not is_shared else ""
    text = "\n".join(filter(None, [parts.with_cause(title, shown), _summary(incident), error]))
    return Message(title if _is_over(incident) else text, blocks + parts.button_blocks(offers))


def repeat(shown: RunDisplay, number: int) -> Message:
    title = f"❌ {dag_name(shown.run.dag_id, shown.env_label)} failed again, {number:,} times so far."
    footer = "  ·  ".join([code(shown.run.run_id), *parts.links(shown)[:1]])
    return Message(
        parts.with_cause(title, shown), [section(title), *parts.failure_blocks(shown), context(footer)]
    )


def storm(message_pk: int, incidents: Sequence[Incident], label: Callable[[str], str]) -> Message:
    if not incidents:
        moved = "Each DAG of this summary has failed again since, and has a newer alert."
        return Message(moved, [section(moved)])
    emoji, _, happened, _ = _WORDS[incidents[0].event]
    if incidents[0].event is Event.FAILURE and len({one.dag for one in incidents}) < len(incidents):
        happened = "runs failed"
    left = [incident for incident in incidents if not _is_over(incident)]
    ping = mentions(slack_id for incident in incidents for slack_id in incident.mentions)
    title = f"{emoji if left else '✅'} *{len(incidents):,} {happened}* {ping}".strip()
    names = list(dict.fromkeys(subject(incident, label(incident.airflow)) for incident in left or incidents))
    facts = [f"Since {when(incidents[0].opened_at)}"]
    facts += [f"{len(incidents) - len(left):,} recovered"] if len(left) < len(incidents) else []
    lead = "Not yet recovered: " if 0 < len(left) < len(incidents) else ""
    show = button(f"Show all {len(incidents):,}", buttons.SHOW_STORM, f"{message_pk}:0")
    return Message(
        title,
        [
            section(f"{title}\n{lead}{words.some(names, _NAMED_IN_STORM)}"),
            context(" · ".join(facts)),
            actions([show]),
        ],
    )


def storm_list(
    message_pk: int,
    rows: Sequence[tuple[Incident, str, RunDisplay | None]],
    page: int,
    total: int,
    channel: str | None,
) -> Block:
    blocks = []
    for incident, env_label, shown in rows:
        lines = [
            _heading(incident, env_label),
            _summary(incident),
            incident.error and fenced(clip(incident.error, 300)),
        ]
        details = None
        if shown:
            failed = shown.ending and shown.ending.failed
            lines += [parts.failed_words(failed)] if failed and failed.first else []
            cause = "" if shown.is_shared or not shown.ending else shown.ending.cause
            lines += [fenced(clip(cause, 300))] if cause else []
            lines += parts.links(shown)[:1]
            details = button("Details", buttons.SHOW_RUN, buttons.run_value(shown.run))
        blocks.append(section("\n".join(filter(None, lines)), details))
    first = page * STORM_PAGE
    blocks.append(
        context(f"{first + 1:,} to {first + len(rows):,} of {total:,}" if rows else "None that you may view.")
    )
    if page:
        blocks.append(actions([button("Previous", buttons.SHOW_STORM, f"{message_pk}:{page - 1}")]))
    if first + len(rows) < total:
        blocks.append(actions([button("Next", buttons.SHOW_STORM, f"{message_pk}:{page + 1}")]))
    return modal("Alerts in this summary", blocks, metadata=json.dumps({"channel": channel}))
