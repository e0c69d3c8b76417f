"""Who is on an alert: its buttons, their forms, what its thread says, and the list of open alerts."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from bot.features.alerts.model import Incident
from bot.features.alerts.rules.ownership import LONGEST_NOTE
from bot.features.alerts.views import groups, words
from bot.features.alerts.views.alerts import ownership_buttons, ownership_facts
from bot.kernel import text
from bot.kernel.policy import Person
from bot.runs.views import buttons
from bot.runs.views.lists import Listing, Page
from bot.slack.blocks import Block, button, context, input_block, modal, section
from bot.slack.messages import menu_of
from bot.slack.size import Line
from bot.slack.text import is_direct, mentions, named, when

HAND_FORM = "hand_form"
RESOLVE_FORM = "resolve_form"
MAX_IN_PREVIEW = 3
TAKEN = "You are on it, and I will ping you with its news."


def _form(
    title: str,
    callback_id: str,
    incidents: Sequence[Incident],
    label: str,
    channel: str | None,
    *blocks: Block,
) -> Block:
    """`incidents` are all that it applies to, those of this channel first."""
    here = [one for one in incidents if one.channel == incidents[0].channel]
    about = [section(groups.title(here, label))]
    if others := len({one.channel for one in incidents}) - 1:
        more = len({one.dag for one in incidents} - {one.dag for one in here})
        which = f", which also covers {text.count(more, 'other DAG')}" if more else ""
        where = text.count(others, "other conversation")
        about.append(section(f"This applies to the same incident in {where} too{which}."))
    metadata = {"channel": channel, "incident": incidents[0].id}
    return modal(f"{title} this alert", [*about, *blocks], callback_id, title, metadata, close="Cancel")


def hand_form(incidents: Sequence[Incident], env_label: str, channel: str | None) -> Block:
    element = {"type": "multi_users_select", "action_id": "person", "max_selected_items": 1}
    field = input_block(
        "person", "Hand to", element, "The alert's thread mentions them now, and with its further news."
    )
    return _form("Hand over", HAND_FORM, incidents, env_label, channel, field)


def resolve_form(incidents: Sequence[Incident], env_label: str, channel: str | None) -> Block:
    element = {"type": "plain_text_input", "action_id": "note", "multiline": True, "max_length": LONGEST_NOTE}
    field = input_block("note", "Note", element, "What was wrong, and what you did.", optional=True)
    effect = context("This closes the alert and changes nothing in Airflow. A new problem gets a new alert.")
    return _form("Resolve", RESOLVE_FORM, incidents, env_label, channel, field, effect)


def read_person(values: Mapping[str, Any]) -> str:
    return str(values["person"]["person"]["selected_users"][0])


def read_note(values: Mapping[str, Any]) -> str:
    return values["note"]["note"].get("value") or ""


def handed(incidents: Sequence[Incident], env_label: str, by: Person) -> str:
    about, owner = groups.about(incidents, env_label), incidents[0].ownership
    if owner.owner_id == by.id:
        return f"🙋 {named(by.name)} is on the alert about {about}."
    return f"🙋 {named(by.name)} handed the alert about {about} to {named(owner.owner_name)}."


def resolved(incidents: Sequence[Incident], env_label: str) -> str:
    about = groups.about(incidents, env_label)
    return f"☑️ {named(incidents[0].ownership.resolved_by)} resolved the alert about {about}."


def escalated(incidents: Sequence[Incident], env_label: str, ping: Sequence[str]) -> str:
    first, more = incidents[0], len(incidents) - 1
    about = words.title(first, env_label) + (f", and {more:,} more" if more else "")
    return f"{mentions(ping)} ⏫ Nobody has taken this since {when(first.opened_at)}: {about}"


def rows(alerts: Sequence[Sequence[Incident]], label: Callable[[str], str]) -> list[Block]:
    """For a view that only one person sees. Each entry is one group's incidents in one channel."""
    blocks = []
    for incidents in alerts:
        one = incidents[0]
        place = "in a DM" if is_direct(one.channel) else f"in <#{one.channel}>"
        about = [
            f"Since {when(min(each.began_at for each in incidents))}",
            place,
            *([] if one.ownership.owner_id else ["nobody has taken it"]),
        ]
        lines = [
            groups.title(incidents, label(one.airflow)),
            " · ".join([*about, *ownership_facts(one, False)]),
        ]
        blocks.append(section("\n".join(lines), menu_of(ownership_buttons(one))))
    return blocks


def summary(alerts: Sequence[Sequence[Incident]]) -> list[Line]:
    """For a DAG's status, whose Details has the rows."""
    if not alerts:
        return []
    owners = list(dict.fromkeys(filter(None, (words.on_it(incidents[0]) for incidents in alerts))))
    return [
        Line(f"🔔 {text.count(len(alerts), 'open alert')} · {owners[0] if owners else 'nobody is on it'}")
    ]


def incident_list(page: Page[list[Incident]], label: Callable[[str], str]) -> Listing:
    return Listing("Open alerts", "No alert is open.", page, rows(page.items, label))


def preview(
    title: str, incidents: Sequence[Sequence[Incident]], label: Callable[[str], str], query: str
) -> list[Block]:
    """The first few, or nothing. `query` asks /dag-status for the rest."""
    if not incidents:
        return []
    more = button("Show all", buttons.STATUS, buttons.status_value(query))
    heading = section(f"*{title}* ({len(incidents):,})", more if incidents[MAX_IN_PREVIEW:] else None)
    return [heading, *rows(incidents[:MAX_IN_PREVIEW], label)]
