"""What a channel is told about its subscriptions and mutes. Whoever clicked is named, not pinged."""

from collections.abc import Sequence
from datetime import datetime

from bot.core.model.dags import Dag
from bot.core.model.subscriptions import Subscription
from bot.core.security.access import TRIGGER_OR_RETRY, Person, quoted
from bot.core.text import words
from bot.slack.views.alerting.watch import TAKE_OVER, describe
from bot.slack.views.blocks import Message, actions, button, section
from bot.slack.views.runs.run_parts import dag_name
from bot.slack.views.text import code, mention, named, when


def subscribed(person: Person, subscription: Subscription, env_label: str) -> str:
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
