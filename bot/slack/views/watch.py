"""/dag-watch: the list of a channel's subscriptions, and the form that edits one."""

import json
from collections.abc import Callable, Mapping, Sequence
from datetime import time
from typing import Any, NamedTuple

from bot.core.model.subscriptions import AlertOptions, Event, Mute, Subscription
from bot.core.text import words
from bot.slack.views.blocks import (
    Block,
    Message,
    actions,
    button,
    confirmation,
    context,
    input_block,
    modal,
    option,
    plain,
    present,
    section,
)
from bot.slack.views.run_parts import dag_name
from bot.slack.views.text import code, escape, mention, mentions, when

EDIT = "watch_edit"
MENU = "watch_menu"
PAGE = "watch_page"
FORM = "watch_form"
GROUPS = "watch_groups"
LIST = "watch_list"
UNMUTE = "watch_unmute"
TAKE_OVER = "watch_take_over"
REMOVE_ALL = "watch_remove_all"
REMOVE = -1
PAGE_SIZE = 20
MOST_MUTES = 20
MOST_MINUTES = 7 * 24 * 60
UNMUTED = "The mute has ended."
SEE_THREAD = "I have your request. The summary's thread will say what comes of it."
NOTHING = "Nothing is watched here yet."

# From an Airflow's name to what readers are shown of it.
Label = Callable[[str], str]


class EventWords(NamedTuple):
    checkbox: str
    # For a list inside a sentence.
    brief: str


EVENTS = {
    Event.FAILURE: EventWords("Failures and recoveries", "failures and recoveries"),
    Event.TASK_FAILURE: EventWords("A task fails, even if its run goes on", "failed tasks"),
    Event.SUCCESS: EventWords("Every success", "every success"),
    Event.SLOW: EventWords("A run takes too long", "slow runs"),
    Event.MISSED: EventWords("A scheduled run does not start", "late starts"),
    Event.DEADLINE: EventWords("A scheduled run has not succeeded by a time of day", "missed deadlines"),
    Event.IMPORT_ERROR: EventWords("A DAG file stops importing", "broken DAG files"),
    Event.NEW_DAG: EventWords("A new DAG has loaded", "new DAGs"),
    Event.OUTAGE: EventWords("The scheduler or Airflow is down", "outages"),
}
_MUTES = {"Mute for an hour": 3600, "Mute for a day": 86_400, "Mute for a week": 604_800}


def describe(subscription: Subscription, env_label: str) -> str:
    alert_options = subscription.options
    details = {
        Event.SLOW: alert_options.slow_minutes
        and f"runs over {words.duration(alert_options.slow_minutes * 60)}",
        Event.MISSED: f"starts over {words.duration(alert_options.late_minutes * 60)} late",
        Event.DEADLINE: alert_options.deadline
        and f"runs not done by {alert_options.deadline:%H:%M} ({escape(alert_options.zone)})",
    }
    events = ", ".join(details.get(event) or EVENTS[event].brief for event in alert_options.events)
    return f"{code(str(subscription.selector))}{f' in *{escape(env_label)}*' if env_label else ''}: {events}"


def mute_menu(action_id: str, pk: int, is_muted: bool, more: Sequence[Block] = ()) -> Block:
    """Each value is the row's ID and the seconds to mute for; 0 ends a mute."""
    options = [option(label, f"{pk}:{seconds}") for label, seconds in _MUTES.items()]
    options += [option("Unmute", f"{pk}:0")] if is_muted else []
    return {
        "type": "static_select",
        "action_id": action_id,
        "placeholder": plain("More…" if more else "Mute…"),
        "options": [*options, *more],
    }


def muted_line(mute: Mute, env_label: str) -> str:
    what = "A subscription" if mute.subscription_pk else dag_name(mute.dag_id, env_label)
    return f"🔇 {what} is muted here by {mention(mute.user_id)} until {when(mute.until)}."


def muted_lines(mutes: Sequence[Mute], label: Label) -> list[str]:
    """One text, or none."""
    lines = [muted_line(mute, label(mute.airflow)) for mute in mutes[:5]]
    lines += [f"And {words.count(len(mutes) - 5, 'more mute')}."] if len(mutes) > 5 else []
    return ["\n".join(lines)] if lines else []


def mute_blocks(mutes: Sequence[Mute], label: Label, most: int = MOST_MUTES) -> list[Block]:
    blocks = [
        section(muted_line(mute, label(mute.airflow)), button("Unmute", UNMUTE, str(mute.id)))
        for mute in mutes[:most]
    ]
    more = len(mutes) - most
    return blocks + ([context(f"And {words.count(more, 'more mute')}.")] if more > 0 else [])


def subscribed(
    subscription: Subscription,
    label: Label,
    matching: int | None,
    mutes: Sequence[Mute],
    is_new: bool,
    elsewhere: bool,
) -> Message:
    place = "Your DM with me" if elsewhere else "This conversation"
    gets = "now gets" if is_new else "already gets"
    text = f"🔔 {place} {gets} alerts for {describe(subscription, label(subscription.selector.airflow))}."
    covers = (
        f"It covers {words.count(matching, 'DAG')} now, and any that are added later."
        if matching
        else "No DAG matches it yet; any that is added will."
    )
    blocks = [section(text, button("Edit", EDIT, str(subscription.id)))]
    blocks += [] if subscription.selector.kind == "dag" or matching is None else [context(covers)]
    return Message(text, blocks + mute_blocks(mutes, label, most=3))


def _listed(subscriptions: Sequence[Subscription], label: Label) -> str:
    lines = [f"• {describe(one, label(one.selector.airflow))}" for one in subscriptions[:10]]
    return "\n".join(lines + ([f"and {len(subscriptions) - 10:,} more"] if len(subscriptions) > 10 else []))


def removed(gone: Sequence[Subscription], still_covering: Sequence[Subscription], label: Label) -> Message:
    text = "🔕 Turned off:" if gone else "No subscription here names exactly that, so I removed none."
    blocks = [section(f"{text}\n{_listed(gone, label)}".strip())]
    if still_covering:
        hint = "To silence one DAG of a pattern, mute it from its alert."
        blocks += [section(f"It is still covered by:\n{_listed(still_covering, label)}"), context(hint)]
    return Message(text, blocks)


def remove_all(subscriptions: Sequence[Subscription], label: Label) -> Message:
    if not subscriptions:
        return Message(NOTHING, [section(NOTHING)])
    text = f"This conversation has {len(subscriptions):,} subscriptions. Name one to remove, or turn all off."
    ask = confirmation(
        "Turn all off?", "Their settings and mentions are not kept.", "Turn all off", "Keep them"
    )
    newest = str(max(one.id for one in subscriptions))
    offer = button("Turn all off", REMOVE_ALL, newest, "danger", ask)
    return Message(text, [section(f"{text}\n{_listed(subscriptions, label)}"), actions([offer])])


def subscription_list(
    rows: Sequence[tuple[Subscription, Mute | None]],
    dag_mutes: Sequence[Mute],
    label: Label,
    page: int,
    channel: str,
) -> Block:
    blocks = mute_blocks(dag_mutes, label) + ([] if rows else [section(NOTHING)])
    page = min(page, max(0, len(rows) - 1) // PAGE_SIZE)
    for subscription, mute in rows[page * PAGE_SIZE : (page + 1) * PAGE_SIZE]:
        blocks += _subscription_blocks(subscription, label(subscription.selector.airflow), mute)
    offers = [button("Add a subscription", EDIT, "new", "primary")]
    if len(rows) > PAGE_SIZE:
        pages = (len(rows) - 1) // PAGE_SIZE + 1
        offers.append(button(f"Next page ({page + 1} of {pages})", PAGE, str((page + 1) % pages)))
    return modal("Alerts here", [*blocks, actions(offers)], LIST, metadata=json.dumps({"channel": channel}))


def _subscription_blocks(subscription: Subscription, env_label: str, mute: Mute | None) -> list[Block]:
    pk, holder, rights = subscription.id, mention(subscription.user_id), subscription.rights
    facts = [f"Added by {mention(subscription.maker_id)}"]
    facts += [f"now run by {holder}"] if subscription.user_id != subscription.maker_id else []
    facts += [f"mentions {mentions(subscription.options.mentions)}"] if subscription.options.mentions else []
    facts += [f"🔇 muted by {mention(mute.user_id)} until {when(mute.until)}"] if mute else []
    offers = [
        button("Edit", EDIT, str(pk)),
        mute_menu(MENU, pk, mute is not None, [option("Remove", f"{pk}:{REMOVE}")]),
    ]
    if rights and subscription.needs_owner:
        facts.append(
            f"⚠️ stopped for the DAGs that {holder} may no longer view"
            if rights.is_cut
            else f"⚠️ the account of {holder} is deactivated"
        )
        offers.insert(0, button("Take over", TAKE_OVER, str(pk), "primary"))
    return [section(describe(subscription, env_label)), context(" · ".join(facts)), actions(offers)]


def group_option(group_id: str, handle: str) -> Block:
    return option(f"@{handle}", group_id)


def subscription_form(
    selector: str, alert_options: AlertOptions, handles: Mapping[str, str], metadata: Mapping[str, Any]
) -> Block:
    def field(name: str, label: str, hint: str = "", optional: bool = True, **element: Any) -> Block:
        return input_block(name, label, present(**{"action_id": name} | element), hint, optional)

    def minutes(value: int | None) -> Block:
        bounds = {"is_decimal_allowed": False, "min_value": "1", "max_value": str(MOST_MINUTES)}
        return {"type": "number_input", "initial_value": value and str(value), **bounds}

    events = {event: option(wording.checkbox, event) for event, wording in EVENTS.items()}
    groups = [slack_id for slack_id in alert_options.mentions if slack_id.startswith("S")]
    blocks = [
        field(
            "selector",
            "Which DAGs",
            "A name, a pattern such as sales_*, tag:finance or owner:data.",
            optional=False,
            type="plain_text_input",
            initial_value=selector,
            max_length=500,
        ),
        field(
            "events",
            "Tell us about",
            optional=False,
            type="checkboxes",
            options=list(events.values()),
            initial_options=[events[event] for event in alert_options.events],
        ),
        field(
            "people",
            "People to mention",
            type="multi_users_select",
            initial_users=[slack_id for slack_id in alert_options.mentions if slack_id not in groups],
            max_selected_items=20,
        ),
        field(
            GROUPS,
            "Groups to mention",
            type="multi_external_select",
            min_query_length=0,
            initial_options=[group_option(group, handles.get(group, group)) for group in groups],
            max_selected_items=10,
        ),
        field(
            "slow",
            "Minutes until a run has taken too long",
            "Blank means twice as long as usual.",
            **minutes(alert_options.slow_minutes),
        ),
        field("late", "Minutes until a start is late", **minutes(alert_options.late_minutes)),
        field(
            "deadline",
            "Time of day to have succeeded by",
            "Counts only with “has not succeeded by a time of day” ticked above.",
            type="timepicker",
            initial_time=alert_options.deadline and f"{alert_options.deadline:%H:%M}",
            timezone=alert_options.zone,
        ),
    ]
    return modal("Watch DAGs", blocks, FORM, "Save", json.dumps(dict(metadata)), close="Cancel")


def read_subscription_form(values: Mapping[str, Any], zone: str) -> tuple[str, AlertOptions]:
    def read(name: str, key: str) -> Any:
        return values[name][name].get(key)

    def chosen(name: str) -> list[str]:
        return [choice["value"] for choice in read(name, "selected_options") or ()]

    deadline = read("deadline", "selected_time")
    alert_options = present(
        events=[event for event in Event if event in chosen("events")],
        mentions=[*(read("people", "selected_users") or ()), *chosen(GROUPS)],
        slow_minutes=read("slow", "value"),
        late_minutes=read("late", "value"),
        deadline=deadline and time.fromisoformat(deadline),
        zone=zone,
    )
    return read("selector", "value") or "", AlertOptions.model_validate(alert_options)
