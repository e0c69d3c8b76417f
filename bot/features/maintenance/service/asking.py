"""Records a pause, a new time for it, or its end. `advance.py` carries each out."""

from datetime import datetime

from sqlalchemy import Connection

from bot.features.maintenance import rules, store, views
from bot.features.maintenance.model import MAINTENANCE_MESSAGE, OPEN, Hold, Maintenance
from bot.features.maintenance.rules import Preview
from bot.kernel import access, lookup
from bot.kernel.access import Actor
from bot.kernel.engine import Engine
from bot.kernel.errors import Refusal
from bot.kernel.model.dags import DagRef, Selector
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox.model import NOTE_MESSAGE, MessageData, Outgoing
from bot.kernel.outbox.render import Rendering, Subject
from bot.kernel.policy import Right
from bot.kernel.secrets.redaction import redact
from bot.slack.blocks import Message

# Most pauses are made by then, so that the first that is posted is their result.
CARD_DELAY_SECONDS = 2


def preview(engine: Engine, actor: Actor, selector: Selector) -> Preview:
    """From the DAG list in memory. The selector names its Airflow."""
    if selector.kind == "dag":
        dags = [engine.dag(DagRef(selector.airflow, selector.text))]
    else:
        dags = list(filter(selector.matches, lookup.visible(engine, actor, selector.airflow)))
    if not dags:
        raise access.refusal(engine, actor, "pause", f"No DAG matches {selector} any more.")
    with engine.db.read() as db:
        held = {hold.dag_id for hold in store.holds_in(db, selector.airflow)}
    found = rules.preview(dags, access.permitted(engine, actor, Right.OPERATE), held)
    if not found.chosen:
        access.require(engine, actor, Right.OPERATE, dags[0], "pause")
    return found


def begin(
    engine: Engine,
    actor: Actor,
    key: str,
    selector: Selector,
    agreed: Preview,
    reason: str,
    until: datetime | None,
) -> None:
    """A second submission with the same key does nothing."""
    airflow, person, reason = selector.airflow, actor.person, redact(reason)
    label = "" if selector.kind == "dag" else str(selector)
    with engine.adding_work() as db:
        if store.with_key(db, key):
            return
        added = store.add(db, key, airflow, label, agreed.chosen, person, actor.channel, reason, until)
        for dag_id in agreed.chosen:
            actor.record(
                db, "pause", "requested", DagRef(airflow, dag_id), detail=f"{reason}; {_until(until)}"
            )
        outbox.add(
            db,
            _card_key(added),
            MAINTENANCE_MESSAGE,
            airflow,
            actor.channel or person.id,
            user_id=person.id,
            subject_pk=added.id,
            delay=CARD_DELAY_SECONDS,
        )


def _until(until: datetime | None) -> str:
    return f"until {until:%Y-%m-%d %H:%M} UTC" if until else "until it is resumed"


def _card_key(one: Maintenance) -> str:
    return f"maintenance:{one.id}"


def tell(db: Connection, one: Maintenance, what: str, markup: str, broadcast: bool = False) -> None:
    """Under its card, once for each `what`."""
    card = outbox.with_key(db, _card_key(one))
    assert card is not None
    data = MessageData(markup=markup, broadcast=broadcast)
    outbox.reply(db, f"{_card_key(one)}:{what}", NOTE_MESSAGE, card, data=data)


def steerable(engine: Engine, actor: Actor, pk: int, action: str) -> tuple[Maintenance, list[Hold]]:
    """With its open holds. It takes the right to operate each of their DAGs."""
    with engine.db.read() as db:
        one, holds = store.rows.get(db, pk), store.holds_of(db, pk, *OPEN)
    for hold in holds:
        access.require(engine, actor, Right.OPERATE, engine.dag(hold.dag), action)
    if not (one and one.is_standing and holds):
        raise Refusal(views.ENDED)
    return one, holds


def resume(engine: Engine, actor: Actor, pk: int) -> None:
    _, holds = steerable(engine, actor, pk, "unpause")
    with engine.adding_work() as db:
        if store.rows.one(db, pk).is_standing:
            store.start_resuming(db, pk, actor.person)
            for hold in holds:
                actor.record(db, "unpause", "requested", hold.dag)


def set_until(engine: Engine, actor: Actor, pk: int, key: str, until: datetime | None) -> None:
    _, holds = steerable(engine, actor, pk, "retime pause")
    with engine.adding_work() as db:
        if not (one := store.rows.one(db, pk)).is_standing:
            raise Refusal(views.ENDED)
        if outbox.with_key(db, f"{_card_key(one)}:{key}"):
            return
        store.set_until(db, pk, until, actor.person.id)
        tell(db, one, key, views.retimed(actor.person.name, until))
        for hold in holds:
            actor.record(db, "retime pause", "done", hold.dag, detail=_until(until))


def held_elsewhere(engine: Engine, one: Maintenance) -> set[str]:
    with engine.db.read() as db:
        return {hold.dag_id for hold in store.holds_in(db, one.airflow) if hold.maintenance_pk != one.id}


def render_maintenance(rendering: Rendering) -> Message:
    with rendering.engine.db.read() as db:
        one = store.rows.one(db, rendering.message.subject_pk)
        holds = store.holds_of(db, one.id)
    return views.card(one, holds, rendering.engine.env_label(one.airflow), rendering.is_hidden)


def subjects_of_maintenance(_engine: Engine, db: Connection, message: Outgoing) -> list[Subject]:
    pause = store.rows.one(db, message.subject_pk)
    return [Subject(hold.dag, pause.user_id) for hold in store.holds_of(db, pause.id)]
