"""/dag-watch, its modals, and the controls on alerts."""

from bot.core.model.subscriptions import AlertOptions, Event
from bot.core.text.typed import straighten
from bot.engine.alerts import mutes, subscriptions
from bot.engine.reports.alert_lists import storm_report, subscriptions_report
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
    listen.action(buttons.MUTE, mute)
    listen.action(buttons.SHOW_STORM, show_storm)


def dag_watch(call: Call) -> None:
    engine, actor = call.engine, call.actor
    if call.asks_for_help:
        call.reply(help_views.usage(call.body["command"], help_views.WATCH, list(engine.environments)))
    elif call.text.lower() in ("", "list"):
        call.ack()
        call.show(_list(call, 0))
    else:
        channel = subscriptions.place_for(engine, actor)
        selector = subscriptions.selector_from(engine, actor, call.text)
        subscription, is_new = subscriptions.subscribe(
            engine, actor, channel, selector, AlertOptions(zone=actor.person.zone)
        )
        matching = subscriptions.covered(engine, actor, selector)
        call.reply(
            views.subscribed(
                subscription, engine.env_label(selector.airflow), matching, is_new, channel != call.channel
            )
        )


def _list(call: Call, page: int) -> Block:
    return subscriptions_report(call.engine, call.actor, page)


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
    call.show(storm_report(call.engine, call.actor, *buttons.numbers(call.value)), replace=True)
