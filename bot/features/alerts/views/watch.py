"""/dag-watch: the command's answers, the list of subscriptions, and the form that edits one."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime, time
from typing import Any

from bot.features.alerts.model import Mute, Subscription
from bot.features.alerts.views.words import EVENTS
from bot.kernel import text as words
from bot.kernel.model.dags import Dag
from bot.kernel.policy import TRIGGER_OR_RETRY, Person, quoted
from bot.kernel.settings.file import CHOOSABLE, MAX_HOURS, MAX_MINUTES, AlertOptions, Event
from bot.kernel.times.of_day import WEEKDAYS, weekday_words
from bot.slack.blocks import (
    Block,
    Message,
    actions,
    button,
    confirmation,
    context,
    header,
    input_block,
    modal,
    option,
    plain,
    present,
    section,
)
from bot.slack.text import code, dag_name, escape, is_direct, mention, mentions, named, when

EDIT = "watch_edit"
MENU = "watch_menu"
PAGE = "watch_page"
LIST = "watch_list"
UNMUTE = "watch_unmute"
TAKE_OVER = "watch_take_over"
REMOVE_ALL = "watch_remove_all"
REMOVE = -1
PAGE_SIZE = 20
UNMUTED = "The mute has ended."

DIGEST_STOPPED = "That digest has stopped. Any alerts for those DAGs go on."
NOTHING = "Nothing is watched here yet."

# From an Airflow's name to what readers are shown of it.
Label = Callable[[str], str]
_SCHEDULED = "scheduled"
_MUTES = {"Mute for an hour": 3600, "Mute for a day": 86_400, "Mute for a week": 604_800}


def describe(subscription: Subscription, env_label: str) -> str:
    alert_options = subscription.options
    details = {
        Event.SLOW: alert_options.slow_minutes
        and f"runs over {words.duration(alert_options.slow_minutes * 60)}",
        Event.MISSED: f"runs not started after {words.duration(alert_options.late_minutes * 60)}",
        Event.DEADLINE: alert_options.deadline
        and f"runs not done by {alert_options.deadline:%H:%M} ({escape(alert_options.zone)})",
        Event.STALE: alert_options.stale_hours
        and f"no success for {words.count(alert_options.stale_hours, 'hour')}",
    }
    asked = [
        details.get(event) or EVENTS[event].brief for event in CHOOSABLE if event in alert_options.events
    ]
    if at := alert_options.digest:
        days = weekday_words(alert_options.digest_days)
        asked.append(
            f"{'a' if asked else 'only a'} digest at {at:%H:%M} ({escape(alert_options.zone)}) {days}"
        )
    events = ", ".join(asked) + (" (scheduled runs only)" if alert_options.scheduled_only else "")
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


def _place(channel: str, user_id: str) -> str:
    return f"in the DM of {mention(user_id)}" if is_direct(channel) and user_id else f"in <#{channel}>"


def muted_line(mute: Mute, env_label: str, place: str = "here") -> str:
    what = "A subscription" if mute.subscription_pk else dag_name(mute.dag_id, env_label)
    return f"🔇 {what} is muted {place} by {mention(mute.user_id)} until {when(mute.until)}."


def muted_lines(mutes: Sequence[Mute], label: Label) -> list[str]:
    """One text, or none."""
    lines = [muted_line(mute, label(mute.airflow)) for mute in mutes[:5]]
    lines += [f"And {words.count(len(mutes) - 5, 'more mute')}."] if len(mutes) > 5 else []
    return ["\n".join(lines)] if lines else []


def _mute_row(mute: Mute, label: Label, place: str = "here") -> Block:
    return section(muted_line(mute, label(mute.airflow), place), button("Unmute", UNMUTE, str(mute.id)))


def mute_blocks(mutes: Sequence[Mute], label: Label, most: int) -> list[Block]:
    blocks = [_mute_row(mute, label) for mute in mutes[:most]]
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
    what = "alerts for" if subscription.options.events else "news of"
    text = f"🔔 {place} {gets} {what} {describe(subscription, label(subscription.selector.airflow))}."
    covers = (
        f"It covers {words.count(matching, 'DAG')} now, and any that are added later."
        if matching
        else "No DAG matches it yet; any that is added will."
    )
    blocks = [section(text, None if subscription.is_declared else button("Edit", EDIT, str(subscription.id)))]
    if subscription.digest_due_at:
        blocks.append(context(f"The next digest is due {when(subscription.digest_due_at)}."))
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
    admin_id: str = "",
) -> Block:
    """With `admin_id` they are those of every conversation, and each says where it is."""
    pages = max(0, len(rows) - 1, len(dag_mutes) - 1) // PAGE_SIZE + 1
    page = min(page, pages - 1)
    part = slice(page * PAGE_SIZE, (page + 1) * PAGE_SIZE)
    blocks = [
        _mute_row(one, label, _place(one.channel, one.user_id) if admin_id else "here")
        for one in dag_mutes[part]
    ]
    blocks += [] if rows else [section("Nothing is watched anywhere yet." if admin_id else NOTHING)]
    for subscription, mute in rows[part]:
        blocks += _subscription_blocks(subscription, label(subscription.selector.airflow), mute, admin_id)
    offers = [] if admin_id else [button("Add a subscription", EDIT, "new", "primary")]
    if pages > 1:
        offers.append(button(f"Next page ({page + 1} of {pages})", PAGE, str((page + 1) % pages)))
    metadata = {"channel": channel, "everywhere": bool(admin_id), "page": page}
    blocks += [actions(offers)] if offers else []
    return modal("Alerts everywhere" if admin_id else "Alerts here", blocks, LIST, metadata=metadata)


def _subscription_blocks(
    subscription: Subscription, env_label: str, mute: Mute | None, admin_id: str
) -> list[Block]:
    pk, holder, rights, options = (
        subscription.id,
        mention(subscription.user_id),
        subscription.rights,
        subscription.options,
    )
    is_fixed = subscription.is_declared
    facts = ["📌 Fixed in dagbot.toml" if is_fixed else f"Added by {mention(subscription.maker_id)}"]
    facts += [_place(subscription.channel, subscription.maker_id)] if admin_id else []
    facts += [f"now run by {holder}"] if subscription.user_id != subscription.maker_id else []
    facts += [f"mentions {mentions(options.mentions)}"] if options.mentions else []
    if options.escalate_to:
        wait = words.duration(options.escalate_minutes * 60)
        facts.append(f"pings {mentions(options.escalate_to)} if nobody takes an alert in {wait}")
    facts += [f"🔇 muted by {mention(mute.user_id)} until {when(mute.until)}"] if mute else []
    may_edit = not (is_fixed or (admin_id and subscription.is_in_dm_of_other(admin_id)))
    offers = [button("Edit", EDIT, str(pk))] if may_edit else []
    offers.append(
        mute_menu(MENU, pk, mute is not None, [] if is_fixed else [option("Remove", f"{pk}:{REMOVE}")])
    )
    if rights and subscription.needs_owner:
        lost = "view" if subscription.is_view_enough else "trigger or retry"
        facts.append(
            f"⚠️ stopped for the DAGs that {holder} may no longer {lost}"
            if rights.is_cut
            else f"⚠️ the account of {holder} is deactivated"
        )
        offers[:0] = [button("Take over", TAKE_OVER, str(pk), "primary")] if may_edit else []
    return [section(describe(subscription, env_label)), context(" · ".join(facts)), actions(offers)]


def subscribed_note(person: Person, subscription: Subscription, env_label: str) -> str:
    return f"🔔 {named(person.name)} turned on alerts here for {describe(subscription, env_label)}."


def left_out(dags: Sequence[Dag]) -> str:
    """For the subscriber alone."""
    names = words.some([code(dag.dag_id) for dag in dags])
    return f"It leaves out {names}, for which you need the {quoted(TRIGGER_OR_RETRY)} right."


def changed(person: Person, old: Subscription, new: Subscription, env_label: str) -> str:
    was, now = code(str(old.selector)), describe(new, env_label)
    return f"✏️ {named(person.name)} changed the alerts here for {was}. They are now for {now}."


def unsubscribed(person: Person, subscription: Subscription, env_label: str) -> str:
    return f"🔕 {named(person.name)} turned off alerts here for {describe(subscription, env_label)}."


def taken_over(person: Person, subscription: Subscription, env_label: str) -> str:
    return f"🔔 {named(person.name)} took over the alerts here for {describe(subscription, env_label)}."


def declared(did: str, subscription: Subscription, env_label: str) -> str:
    return f"📌 The bot's settings {did} alerts here for {describe(subscription, env_label)}."


def rights_back(subscription: Subscription, env_label: str) -> str:
    return f"🔔 The rights are back, so alerts here resume for {describe(subscription, env_label)}."


def needs_owner(subscription: Subscription | None, env_label: str) -> Message:
    """It is redrawn when the subscription changes, so that it never asks for what is done."""
    if subscription is None or subscription.rights is None or not subscription.needs_owner:
        now = (
            f"Alerts go on for {describe(subscription, env_label)}."
            if subscription
            else "It has been removed."
        )
        text = f"A subscription here needed someone to take it over, and no longer does. {now}"
        return Message(text, [section(text)])
    what, holder = describe(subscription, env_label), mention(subscription.user_id)
    if subscription.rights.is_cut:
        lost = "view" if subscription.is_view_enough else "trigger or retry"
        text = (
            f"🔕 Alerts here have stopped for DAGs that {holder} may no longer {lost}. "
            f"The subscription is for {what}. Someone who may trigger or retry them can take it over."
        )
    else:
        text = (
            f"👋 The account of {holder} is deactivated. Alerts here go on for {what}. Who takes them over?"
        )
    return Message(
        text, [section(text), actions([button("Take over", TAKE_OVER, str(subscription.id), "primary")])]
    )


def muted(person: Person, what: Subscription | str, env_label: str, until: datetime | None) -> str:
    """`what` is a subscription or a DAG's ID. With no `until` the mute is ended."""
    target = (
        dag_name(what, env_label) if isinstance(what, str) else f"the alerts for {code(str(what.selector))}"
    )
    if until is None:
        return f"🔔 {named(person.name)} ended the mute of {target}."
    return f"🔇 {named(person.name)} muted {target} here until {when(until)}."


FORM = "watch_form"
GROUPS = "watch_groups"


def group_option(group_id: str, handle: str) -> Block:
    return option(f"@{handle}", group_id)


def _field(name: str, label: str, element: Block, hint: str = "", optional: bool = True) -> Block:
    return input_block(name, label, present(**{"action_id": name} | element), hint, optional)


def _number(value: int | None, most: int = MAX_MINUTES) -> Block:
    bounds = {"is_decimal_allowed": False, "min_value": "1", "max_value": str(most)}
    return {"type": "number_input", "initial_value": value and str(value), **bounds}


def _time(value: time | None, zone: str) -> Block:
    return {"type": "timepicker", "initial_time": value and f"{value:%H:%M}", "timezone": zone}


def _checkboxes(labels: Mapping[Any, str], ticked: Sequence[Any]) -> Block:
    options = {key: option(label, str(key)) for key, label in labels.items()}
    initial = [one for key, one in options.items() if key in ticked]
    return {"type": "checkboxes", "options": list(options.values()), "initial_options": initial}


def _people(slack_ids: Sequence[str]) -> Block:
    people = [slack_id for slack_id in slack_ids if not slack_id.startswith("S")]
    return {"type": "multi_users_select", "initial_users": people, "max_selected_items": 20}


def _groups(slack_ids: Sequence[str], handles: Mapping[str, str]) -> Block:
    groups = [group_option(one, handles.get(one, one)) for one in slack_ids if one.startswith("S")]
    search = {"type": "multi_external_select", "action_id": GROUPS, "min_query_length": 0}
    return search | {"initial_options": groups, "max_selected_items": 10}


def subscription_form(
    selector: str, options: AlertOptions, handles: Mapping[str, str], metadata: Mapping[str, Any]
) -> Block:
    # Its number of hours turns that event on.
    events = {event: EVENTS[event].checkbox for event in CHOOSABLE if event is not Event.STALE}
    blocks = [
        _field(
            "selector",
            "Which DAGs",
            {"type": "plain_text_input", "initial_value": selector, "max_length": 500},
            "A name, a pattern such as sales_*, tag:finance or owner:data.",
            optional=False,
        ),
        _field(
            "events", "Tell us about", _checkboxes(events, options.events), "Tick none for a digest only."
        ),
        _field(
            "runs",
            "Which runs",
            _checkboxes({_SCHEDULED: "Scheduled runs only"}, [_SCHEDULED] * options.scheduled_only),
            "Leaves out manual runs and backfills. A run that an asset starts counts as scheduled.",
        ),
        _field("people", "People to mention", _people(options.mentions)),
        _field(GROUPS, "Groups to mention", _groups(options.mentions, handles)),
        header("Time limits"),
        _field(
            "slow",
            "Minutes until a run has taken too long",
            _number(options.slow_minutes),
            "Blank means twice as long as usual.",
        ),
        _field("late", "Minutes to wait for a scheduled run to start", _number(options.late_minutes)),
        _field(
            "deadline",
            "Time of day to have succeeded by",
            _time(options.deadline, options.zone),
            "Counts only with “has not succeeded by a time of day” ticked above. I warn if it is at risk.",
        ),
        _field("stale_hours", EVENTS[Event.STALE].checkbox, _number(options.stale_hours, MAX_HOURS)),
        header("If nobody takes an alert"),
        _field("escalate_people", "People to ping", _people(options.escalate_to)),
        _field("escalate_groups", "Groups to ping", _groups(options.escalate_to, handles)),
        _field("escalate_minutes", "Minutes to wait first", _number(options.escalate_minutes)),
        header("Digest"),
        _field("digest", "Send a digest at", _time(options.digest, options.zone)),
        _field(
            "digest_days",
            "On these days",
            _checkboxes(dict(enumerate(WEEKDAYS)), options.digest_days),
            "Tick none to stop the digest.",
        ),
    ]
    return modal("Watch DAGs", blocks, FORM, "Save", metadata, close="Cancel")


def read_subscription_form(values: Mapping[str, Any], zone: str) -> tuple[str, AlertOptions]:
    """A form that an earlier release opened lacks some fields."""

    def read(name: str, key: str) -> Any:
        return next((state.get(key) for state in values.get(name, {}).values()), None)

    def chosen(name: str) -> list[str]:
        return [choice["value"] for choice in read(name, "selected_options") or ()]

    hours, days = read("stale_hours", "value"), sorted(map(int, chosen("digest_days")))
    options = present(
        mentions=[*(read("people", "selected_users") or ()), *chosen(GROUPS)],
        scheduled_only=_SCHEDULED in chosen("runs"),
        slow_minutes=read("slow", "value"),
        late_minutes=read("late", "value"),
        deadline=read("deadline", "selected_time"),
        stale_hours=hours,
        escalate_to=[*(read("escalate_people", "selected_users") or ()), *chosen("escalate_groups")],
        escalate_minutes=read("escalate_minutes", "value"),
        digest=read("digest", "selected_time") if days else None,
        digest_days=days,
        zone=zone,
    )
    events = [event for event in CHOOSABLE if event in chosen("events") or (event is Event.STALE and hours)]
    return read("selector", "value") or "", AlertOptions.model_validate(options | {"events": events})
