"""Takes out of a private view the controls that its reader may not use.

A message in a channel keeps them all, as others may. Either way, the listener checks the right again.
"""

from functools import cache

from bot.features.alerts.service import mutes, subscriptions
from bot.features.alerts.store import incidents
from bot.features.alerts.store import subscriptions as alerts
from bot.features.alerts.views import watch
from bot.features.days import store as day_store
from bot.features.oncall import service as oncall_service
from bot.features.questions import store as question_store
from bot.kernel import access
from bot.kernel.access import Actor, Need
from bot.kernel.engine import Engine
from bot.kernel.errors import Refusal
from bot.kernel.lookup import known_or_bare
from bot.kernel.policy import TRIGGER_OR_RETRY, Right, Rights
from bot.runs.service.display import tracked_run
from bot.runs.views import buttons
from bot.slack import controls
from bot.slack.blocks import Block, Message

_OF_RUN: dict[str, Rights] = {
    buttons.RETRY: Right.RETRY,
    buttons.RERUN_DAY: Right.RETRY,
    buttons.TASKS: Right.RETRY,
    buttons.CANCEL: Right.OPERATE,
    buttons.SHOW_LOG: Right.LOGS,
    buttons.RUN_AGAIN: Right.TRIGGER,
    buttons.SHARE_RUN: TRIGGER_OR_RETRY,
}
_OF_ALERT = {
    buttons.TAKE_ALERT: oncall_service.TAKE,
    buttons.HAND_ALERT: oncall_service.HAND_OVER,
    buttons.RESOLVE_ALERT: oncall_service.RESOLVE,
}


def usable_blocks(engine: Engine, actor: Actor, blocks: list[Block]) -> list[Block]:
    @cache
    def is_usable(action_id: str, value: str) -> bool:
        try:
            return _is_usable(engine, actor, action_id, value)
        except Refusal:
            # It cannot be told now, so the listener will say what is wrong.
            return True

    return controls.keep(blocks, is_usable)


def usable_message(engine: Engine, actor: Actor, message: Message) -> Message:
    return message._replace(blocks=usable_blocks(engine, actor, message.blocks))


def usable_modal(engine: Engine, actor: Actor, view: Block) -> Block:
    return view | {"blocks": usable_blocks(engine, actor, view["blocks"])}


def _is_usable(engine: Engine, actor: Actor, action_id: str, value: str) -> bool:
    if right := _OF_RUN.get(action_id):
        run = tracked_run(engine, buttons.numbers(value)[0])
        is_own = run.owner_id == actor.person.id
        if action_id == buttons.RERUN_DAY and not is_own:
            with engine.db.read() as db:
                is_own = run.run_id in day_store.made_by(db, run.dag, actor.person.id)
        return access.may(engine, actor, right, known_or_bare(engine, run.dag), is_own)
    need = _need(engine, actor, action_id, value)
    return need is None or access.may(engine, actor, *need)


def _need(engine: Engine, actor: Actor, action_id: str, value: str) -> Need | None:
    """None for a control that anyone who sees the view may use, and for one whose row has gone."""
    if action_id == buttons.SHARE:
        return Need(TRIGGER_OR_RETRY, known_or_bare(engine, buttons.read_dag_value(value)))
    if action_id in (*_OF_ALERT, buttons.RETRY_ALL):
        with engine.db.read() as db:
            incident = incidents.rows.get(db, buttons.numbers(value)[0])
        if incident and action_id == buttons.RETRY_ALL:
            return Need(Right.RETRY, known_or_bare(engine, incident.dag))
        return oncall_service.need_for(engine, actor, incident, _OF_ALERT[action_id]) if incident else None
    if action_id.startswith(f"{buttons.ANSWER}:"):
        with engine.db.read() as db:
            asked = question_store.rows.get(db, buttons.numbers(value)[0])
        return Need(Right.APPROVE, known_or_bare(engine, asked.question.run.dag)) if asked else None
    if action_id == watch.UNMUTE:
        return _need_to_unmute(engine, actor, int(value))
    if (action_id, value) == (watch.EDIT, "new"):
        return subscriptions.need_to_add(actor)
    if action_id in (watch.EDIT, watch.MENU, watch.TAKE_OVER):
        return _need_for_subscription(engine, actor, action_id, *buttons.numbers(value))
    return None


def _need_to_unmute(engine: Engine, actor: Actor, pk: int) -> Need | None:
    with engine.db.read() as db:
        if (mute := alerts.mutes.get(db, pk)) is None:
            return None
    if mute.subscription_pk:
        return _need_for_subscription(engine, actor, watch.MENU, mute.subscription_pk)
    return mutes.need_to_mute(engine, actor, mute.channel, known_or_bare(engine, mute.dag))


def _need_for_subscription(engine: Engine, actor: Actor, action_id: str, pk: int, choice: int = 0) -> Need:
    with engine.db.read() as db:
        subscription = subscriptions.existing(db, pk)
    if action_id == watch.TAKE_OVER:
        return subscriptions.need_to_run(engine, actor, subscription)
    need = subscriptions.need_to_remove if choice == watch.REMOVE else subscriptions.need_to_change
    return need(engine, actor, subscription)
