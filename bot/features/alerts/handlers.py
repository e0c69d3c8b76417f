"""/dag-watch, its modals, and the controls on alerts."""

from collections.abc import Mapping

from bot.features.alerts.rules.command import read_command
from bot.features.alerts.service import display, groups, mutes, subscriptions
from bot.features.alerts.views import form, watch
from bot.kernel import access
from bot.kernel.access import usable_message, usable_modal
from bot.kernel.help import Example, help_for
from bot.kernel.listeners import Call, Listeners
from bot.kernel.policy import TRIGGER_OR_RETRY, Right
from bot.kernel.settings.file import AlertOptions
from bot.kernel.text import straighten
from bot.runs.views import buttons
from bot.slack.blocks import Block
from bot.slack.text import is_direct

HELP = (
    Example("{dag}", "Get its failures and recoveries here"),
    Example("tag:{tag}", "The same for every DAG with that tag"),
    Example("{dag} digest 08:30", "Get one summary a day"),
    Example("", "See, change or mute the alerts here"),
    Example("remove {dag}", "Stop its alerts"),
)
_FOR_ADMINS = Example("all", "See the alerts of every channel")


def register(listen: Listeners) -> None:
    listen.command("watch", dag_watch)
    listen.action(watch.EDIT, edit_subscription)
    listen.action(watch.MENU, manage_subscription)
    listen.action(watch.PAGE, page_subscriptions)
    listen.options(form.GROUPS, find_groups)
    listen.action(form.MORE_OPTIONS, show_more_options)
    listen.view(form.FORM, save_subscription)
    listen.action(watch.REMOVE_ALL, remove_all)
    listen.action(watch.TAKE_OVER, take_over)
    listen.action(watch.UNMUTE, unmute)
    listen.action(buttons.MUTE, mute)
    listen.action(buttons.SHOW_ALERTS, show_details, any_member=True)
    listen.action(buttons.SPLIT_RUN, split_run)


def dag_watch(call: Call) -> None:
    engine, actor = call.engine, call.actor
    verb, target, at, days = read_command(call.text)
    if call.asks_for_help:
        is_admin = engine.settings.policy.is_admin(actor.person, actor.channel)
        right = Right.VIEW if is_direct(actor.channel or "") else TRIGGER_OR_RETRY
        call.reply(help_for(engine, actor, call.body["command"], [*HELP, *[_FOR_ADMINS] * is_admin], right))
    elif verb == "list":
        call.ack()
        call.show(_list(call, 0))
    elif verb == "all":
        listing = display.every_subscription_report(engine, actor, 0)
        call.ack()
        call.show(listing)
    elif verb == "digest":
        subscribed = subscriptions.set_digest(
            engine, actor, subscriptions.selector_from(engine, actor, target), at, days
        )
        _confirm(call, subscribed)
    elif verb == "stop digest":
        subscriptions.stop_digest(engine, actor, subscriptions.typed_selector(engine, target))
        call.tell(watch.DIGEST_STOPPED)
    elif verb == "remove":
        typed = subscriptions.typed_selector(engine, target) if target else None
        call.reply(display.unsubscribe(engine, actor, typed))
    else:
        channel, options = subscriptions.place_for(engine, actor), AlertOptions(zone=actor.person.zone)
        selector = subscriptions.selector_from(engine, actor, target)
        subscribed = subscriptions.subscribe(engine, actor, channel, selector, options)
        _confirm(call, subscribed)


def _confirm(call: Call, subscribed: subscriptions.Subscribed) -> None:
    engine, actor = call.engine, call.actor
    message = usable_message(engine, actor, display.subscribed_report(engine, actor, subscribed))
    if left_out := subscriptions.left_out(engine, actor, subscribed.subscription):
        message = message.with_footer(watch.left_out(left_out))
    call.reply(message)


def _list(call: Call, page: int | None = None) -> Block:
    """By default, the same list and page that the click came from."""
    page = call.metadata.get("page", 0) if page is None else page
    if call.metadata.get("everywhere"):
        return display.every_subscription_report(call.engine, call.actor, page)
    return usable_modal(call.engine, call.actor, display.subscriptions_report(call.engine, call.actor, page))


def remove_all(call: Call) -> None:
    """One that was added after the question stays."""
    shown = [
        one
        for one in display.listed(call.engine, call.actor)
        if one.id <= int(call.value) and not one.is_declared
    ]
    subscriptions.remove(call.engine, call.actor, *(one.id for one in shown))
    call.reply(
        watch.removed(shown, [], call.engine.env_label) if shown else watch.remove_all([], str), replace=True
    )


def take_over(call: Call) -> None:
    subscriptions.take_over(call.engine, call.actor, int(call.value))
    if call.in_modal:
        call.show(_list(call), replace=True)


def unmute(call: Call) -> None:
    mutes.unmute(call.engine, call.actor, int(call.value))
    if call.view.get("callback_id") == watch.LIST:
        call.show(_list(call), replace=True)
    else:
        call.tell(watch.UNMUTED)


def page_subscriptions(call: Call) -> None:
    call.show(_list(call, int(call.value)), replace=True)


def manage_subscription(call: Call) -> None:
    pk, seconds = buttons.numbers(call.value)
    if seconds == watch.REMOVE:
        subscriptions.remove(call.engine, call.actor, pk)
    else:
        mutes.mute_subscription(call.engine, call.actor, pk, seconds)
    call.show(_list(call), replace=True)


def edit_subscription(call: Call) -> None:
    engine, text, options, pk = call.engine, "", AlertOptions(zone=call.actor.person.zone), None
    if call.value == "new":
        access.require(engine, call.actor, *subscriptions.need_to_add(call.actor), "subscribe")
    else:
        subscription = subscriptions.editable(engine, call.actor, int(call.value))
        pk, options, env_label = (
            subscription.id,
            subscription.options,
            engine.env_label(subscription.selector.airflow),
        )
        text = f"{env_label and f'env:{env_label} '}{subscription.selector}"
    metadata = call.metadata | {
        "channel": call.channel,
        "subscription": pk,
        "zone": options.zone,
        "list": call.view.get("id"),
    }
    call.show(form.subscription_form(text, options, _handles(call, options), metadata))


def _handles(call: Call, options: AlertOptions) -> Mapping[str, str]:
    has_groups = any(one.startswith("S") for one in (*options.mentions, *options.escalate_to))
    return call.engine.directory.group_handles() if has_groups else {}


def show_more_options(call: Call) -> None:
    text, options = form.read_subscription_form(call.view["state"]["values"], call.metadata["zone"])
    whole = form.subscription_form(
        text, options, _handles(call, options), call.metadata, has_more_options=True
    )
    call.show(whole, replace=True)


def find_groups(call: Call) -> None:
    typed = call.body["value"].strip().lstrip("@").lower()
    groups = [
        (group, handle)
        for group, handle in call.engine.directory.group_handles().items()
        if typed in handle.lower()
    ]
    call.ack(options=[form.group_option(*group) for group in groups[:100]])


def save_subscription(call: Call) -> None:
    engine, actor = call.engine, call.actor
    text, options = form.read_subscription_form(call.view["state"]["values"], call.metadata["zone"])
    if problem := options.problem:
        call.ack(response_action="errors", errors=dict([problem]))
        return
    selector = subscriptions.selector_from(engine, actor, straighten(text))
    if pk := call.metadata["subscription"]:
        subscriptions.change(engine, actor, pk, selector, options)
    else:
        subscriptions.subscribe(engine, actor, subscriptions.place_for(engine, actor), selector, options)
    call.ack()
    if list_id := call.metadata["list"]:
        engine.slack.update_view(list_id, _list(call))


def mute(call: Call) -> None:
    mutes.mute_incident(call.engine, call.actor, *buttons.numbers(call.value))


def _show_details(call: Call, message_pk: int, page: int) -> None:
    listing = display.details_report(call.engine, call.actor, message_pk, page)
    call.show(usable_modal(call.engine, call.actor, listing), replace=True)


def show_details(call: Call) -> None:
    _show_details(call, *buttons.numbers(call.value))


def split_run(call: Call) -> None:
    groups.split_off(call.engine, call.actor, *buttons.numbers(call.value))
    _show_details(call, call.metadata["message"], 0)
