"""/dag-watch, its modals, and the controls on alerts."""

from bot.core.alerts.command import read_command
from bot.core.model.subscriptions import AlertOptions, Event
from bot.core.text.typed import straighten
from bot.engine.alerts import mutes, subscriptions
from bot.engine.reports import alert_lists
from bot.engine.requests.actions.retry_all import retry_all
from bot.handlers.calls import Call
from bot.handlers.listeners import Listeners
from bot.slack.views import buttons
from bot.slack.views import help as help_views
from bot.slack.views import watch as views
from bot.slack.views.blocks import Block


def register(listen: Listeners) -> None:
    listen.command("watch", dag_watch)
    listen.action(views.EDIT, edit_subscription)
    listen.action(views.MENU, manage_subscription)
    listen.action(views.PAGE, page_subscriptions)
    listen.options(views.GROUPS, find_groups)
    listen.view(views.FORM, save_subscription)
    listen.action(views.REMOVE_ALL, remove_all)
    listen.action(views.TAKE_OVER, take_over)
    listen.action(views.UNMUTE, unmute)
    listen.action(buttons.RETRY_ALL, retry_failed_runs)
    listen.action(buttons.MUTE, mute)
    listen.action(buttons.SHOW_STORM, show_storm)


def dag_watch(call: Call) -> None:
    engine, actor = call.engine, call.actor
    verb, target = read_command(call.text)
    if call.asks_for_help:
        call.reply(help_views.usage(call.body["command"], help_views.WATCH, list(engine.environments)))
    elif verb == "list":
        call.ack()
        call.show(_list(call, 0))
    elif verb == "remove":
        typed = subscriptions.typed_selector(engine, target) if target else None
        call.reply(alert_lists.unsubscribe(engine, actor, typed))
    else:
        channel, options = subscriptions.place_for(engine, actor), AlertOptions(zone=actor.person.zone)
        selector = subscriptions.selector_from(engine, actor, target)
        subscribed = subscriptions.subscribe(engine, actor, channel, selector, options)
        call.reply(alert_lists.subscribed_report(engine, actor, subscribed))


def _list(call: Call, page: int) -> Block:
    return alert_lists.subscriptions_report(call.engine, call.actor, page)


def remove_all(call: Call) -> None:
    """One that was added after the question stays."""
    shown = [one for one in alert_lists.listed(call.engine, call.actor) if one.id <= int(call.value)]
    subscriptions.remove(call.engine, call.actor, *(one.id for one in shown))
    call.reply(
        views.removed(shown, [], call.engine.env_label) if shown else views.remove_all([], str), replace=True
    )


def take_over(call: Call) -> None:
    subscriptions.take_over(call.engine, call.actor, int(call.value))
    if call.in_modal:
        call.show(_list(call, 0), replace=True)


def unmute(call: Call) -> None:
    mutes.unmute(call.engine, call.actor, int(call.value))
    if call.view.get("callback_id") == views.LIST:
        call.show(_list(call, 0), replace=True)
    else:
        call.tell(views.UNMUTED)


def retry_failed_runs(call: Call) -> None:
    pk, count = buttons.numbers(call.value)
    if retry_all(call.engine, call.actor, pk, count, call.message_ts) and call.in_modal:
        call.tell(views.SEE_THREAD)


def page_subscriptions(call: Call) -> None:
    call.show(_list(call, int(call.value)), replace=True)


def manage_subscription(call: Call) -> None:
    pk, seconds = buttons.numbers(call.value)
    if seconds == views.REMOVE:
        subscriptions.remove(call.engine, call.actor, pk)
    else:
        mutes.mute_subscription(call.engine, call.actor, pk, seconds)
    call.show(_list(call, 0), replace=True)


def edit_subscription(call: Call) -> None:
    engine, text, options, pk = call.engine, "", AlertOptions(zone=call.actor.person.zone), None
    if call.value != "new":
        subscription = subscriptions.manageable(engine, call.actor, int(call.value), "change subscription")
        pk, options, env_label = (
            subscription.id,
            subscription.options,
            engine.env_label(subscription.selector.airflow),
        )
        text = f"{env_label and f'env:{env_label} '}{subscription.selector}"
    handles = engine.directory.group_handles() if any(one.startswith("S") for one in options.mentions) else {}
    metadata = {
        "channel": call.channel,
        "subscription": pk,
        "zone": options.zone,
        "list": call.view.get("id"),
    }
    call.show(views.subscription_form(text, options, handles, metadata))


def find_groups(call: Call) -> None:
    typed = call.body["value"].strip().lstrip("@").lower()
    groups = [
        (group, handle)
        for group, handle in call.engine.directory.group_handles().items()
        if typed in handle.lower()
    ]
    call.ack(options=[views.group_option(*group) for group in groups[:100]])


def save_subscription(call: Call) -> None:
    engine, actor = call.engine, call.actor
    text, options = views.read_subscription_form(call.view["state"]["values"], call.metadata["zone"])
    if Event.DEADLINE in options.events and options.deadline is None:
        call.ack(
            response_action="errors",
            errors={"deadline": "Pick the time by which a run should have succeeded."},
        )
        return
    selector = subscriptions.selector_from(engine, actor, straighten(text))
    if pk := call.metadata["subscription"]:
        subscriptions.change(engine, actor, pk, selector, options)
    else:
        subscriptions.subscribe(engine, actor, subscriptions.place_for(engine, actor), selector, options)
    call.ack()
    if list_id := call.metadata["list"]:
        engine.slack.update_view(list_id, _list(call, 0))


def mute(call: Call) -> None:
    mutes.mute_incident(call.engine, call.actor, *buttons.numbers(call.value))


def show_storm(call: Call) -> None:
    call.show(alert_lists.storm_report(call.engine, call.actor, *buttons.numbers(call.value)), replace=True)
