"""/dag-watch: the command's answers, and the list of subscriptions."""

from collections.abc import Callable, Sequence
from datetime import datetime

from bot.features.alerts.model import Mute, Subscription
from bot.features.alerts.views.words import EVENTS
from bot.kernel import text as words
from bot.kernel.model.dags import Dag
from bot.kernel.policy import TRIGGER_OR_RETRY, Person, quoted
from bot.kernel.settings.file import CHOOSABLE, Event
from bot.kernel.times.of_day import weekday_words
from bot.slack.blocks import (
    Block,
    Priority,
    actions,
    button,
    confirmation,
    context,
    modal,
    option,
    plain,
    section,
)
from bot.slack.messages import Message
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


def _mutes(pk: int, is_muted: bool) -> dict[str, str]:
    """From a label to its value: the row's ID and the seconds to mute for, where 0 ends a mute."""
    return {
        label: f"{pk}:{seconds}" for label, seconds in (_MUTES | ({"Unmute": 0} if is_muted else {})).items()
    }


def mute_buttons(action_id: str, pk: int, is_muted: bool) -> list[Block]:
    """For a message, whose menu they go into."""
    return [
        button(label, action_id, value, priority=Priority.LOW)
        for label, value in _mutes(pk, is_muted).items()
    ]


def _subscription_menu(pk: int, is_muted: bool, is_fixed: bool) -> Block:
    choices = _mutes(pk, is_muted) | ({} if is_fixed else {"Remove": f"{pk}:{REMOVE}"})
    options = [option(label, value) for label, value in choices.items()]
    return {"type": "static_select", "action_id": MENU, "placeholder": plain("More…"), "options": options}


def _place(channel: str, user_id: str) -> str:
    return f"in the DM of {mention(user_id)}" if is_direct(channel) and user_id else f"in <#{channel}>"


def muted_line(mute: Mute, env_label: str, place: str = "here") -> str:
    what = "A subscription" if mute.subscription_pk else f"The DAG {dag_name(mute.dag_id, env_label)}"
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
        blocks += [
            section(f"These alerts still come, because of:\n{_listed(still_covering, label)}"),
            context(hint),
        ]
    return Message(text, blocks)


def remove_all(subscriptions: Sequence[Subscription], label: Label) -> Message:
    if not subscriptions:
        return Message(NOTHING, [section(NOTHING)])
    text = f"This conversation has {len(subscriptions):,} subscriptions. "
    text += "To remove one, type its DAGs after `remove`. Or turn all off."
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
    offers.append(_subscription_menu(pk, mute is not None, is_fixed))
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
            f"👋 The account of {holder} is deactivated, so these alerts need a new owner. "
            f"They go on for {what}."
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
