"""What alerts add to /dag-status, and who may use their controls."""

from bot.features.alerts.service import mutes, subscriptions
from bot.features.alerts.service.display import mutes_over
from bot.features.alerts.store import incidents
from bot.features.alerts.store import subscriptions as subscription_store
from bot.features.alerts.views import watch
from bot.kernel import access, clock
from bot.kernel.access import Actor, ControlRule
from bot.kernel.engine import Engine
from bot.kernel.facts import Complete, Fact
from bot.kernel.lookup import known_or_bare
from bot.kernel.model.dags import Dag
from bot.kernel.policy import TRIGGER_OR_RETRY
from bot.runs.sections import DagPart, DagQuery, DagSection, FinishSection, Query, Screen, Section
from bot.runs.views import buttons
from bot.slack.blocks import Block, context, section
from bot.slack.size import Line


def _mutes_in_overview(query: Query) -> Fact[list[Block]]:
    lines = watch.muted_lines(mutes_over(query.engine, query.actor), query.engine.env_label)
    return Complete([context(line) for line in lines], clock.now())


def _mutes_of_dag(query: DagQuery) -> FinishSection:
    def finish(dag: Dag) -> DagPart:
        found = mutes_over(query.engine, query.actor, dag) if query.is_private else []
        lines = watch.muted_lines(found, lambda _: query.engine.env_label(dag.airflow))
        return DagPart(
            [section(line) for line in lines], [Line(line, line.partition("\n")[0]) for line in lines]
        )

    return finish


def _may_split(engine: Engine, actor: Actor, _action_id: str, value: str) -> bool:
    with engine.db.read() as db:
        incident = incidents.rows.get(db, buttons.numbers(value)[0])
    return incident is None or access.may(
        engine, actor, TRIGGER_OR_RETRY, known_or_bare(engine, incident.dag)
    )


def _may_unmute(engine: Engine, actor: Actor, _action_id: str, value: str) -> bool:
    with engine.db.read() as db:
        if (mute := subscription_store.mutes.get(db, int(value))) is None:
            return True
    if mute.subscription_pk:
        return _may_manage(engine, actor, watch.MENU, str(mute.subscription_pk))
    need = mutes.need_to_mute(engine, actor, mute.channel, known_or_bare(engine, mute.dag))
    return access.may(engine, actor, *need)


def _may_manage(engine: Engine, actor: Actor, action_id: str, value: str) -> bool:
    """The value is `new`, or a subscription's ID followed by any choice from its menu."""
    if value == "new":
        return access.may(engine, actor, *subscriptions.need_to_add(actor))
    pk, *choice = buttons.numbers(value)
    with engine.db.read() as db:
        subscription = subscriptions.existing(db, pk)
    if action_id == watch.TAKE_OVER:
        need = subscriptions.need_to_run(engine, actor, subscription)
    elif choice == [watch.REMOVE]:
        need = subscriptions.need_to_remove(engine, actor, subscription)
    else:
        need = subscriptions.need_to_change(engine, actor, subscription)
    return access.may(engine, actor, *need)


SECTIONS = (
    Section(Screen.OVERVIEW, 10, _mutes_in_overview),
    DagSection(-40, _mutes_of_dag),
    ControlRule([buttons.SPLIT_RUN], _may_split),
    ControlRule([watch.UNMUTE], _may_unmute),
    ControlRule([watch.EDIT, watch.MENU, watch.TAKE_OVER], _may_manage),
)
