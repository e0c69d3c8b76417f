"""Records a pause, a new time for it, or its end. `advance.py` carries each out."""

from datetime import datetime

from sqlalchemy import Connection

from bot.core.errors import Refusal
from bot.core.maintenance import terms
from bot.core.maintenance.terms import Preview
from bot.core.model.dags import DagRef
from bot.core.model.maintenance import OPEN, Hold, Maintenance
from bot.core.model.messages import Kind, MessageData
from bot.core.model.selectors import Selector
from bot.core.security.access import Right
from bot.core.security.redaction import redact
from bot.engine.dags import lookup
from bot.engine.runtime import access
from bot.engine.runtime.access import Actor
from bot.engine.runtime.engine import Engine
from bot.slack.views.maintenance import card as words
from bot.store import maintenance, messages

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
        held = {hold.dag_id for hold in maintenance.holds_in(db, selector.airflow)}
    found = terms.preview(dags, access.permitted(engine, actor, Right.OPERATE), held)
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
        if maintenance.with_key(db, key):
            return
        added = maintenance.add(db, key, airflow, label, agreed.chosen, person, actor.channel, reason, until)
        for dag_id in agreed.chosen:
            actor.record(
                db, "pause", "requested", DagRef(airflow, dag_id), detail=f"{reason}; {_until(until)}"
            )
        messages.add(
            db,
            _card_key(added),
            Kind.MAINTENANCE,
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
    card = messages.with_key(db, _card_key(one))
    assert card is not None
    data = MessageData(markup=markup, broadcast=broadcast)
    messages.reply(db, f"{_card_key(one)}:{what}", Kind.NOTE, card, data=data)


def steerable(engine: Engine, actor: Actor, pk: int, action: str) -> tuple[Maintenance, list[Hold]]:
    """With its open holds. It takes the right to operate each of their DAGs."""
    with engine.db.read() as db:
        one, holds = maintenance.rows.get(db, pk), maintenance.holds_of(db, pk, *OPEN)
    for hold in holds:
        access.require(engine, actor, Right.OPERATE, engine.dag(hold.dag), action)
    if not (one and one.is_standing and holds):
        raise Refusal(words.ENDED)
    return one, holds


def resume(engine: Engine, actor: Actor, pk: int) -> None:
    _, holds = steerable(engine, actor, pk, "unpause")
    with engine.adding_work() as db:
        if maintenance.rows.one(db, pk).is_standing:
            maintenance.start_resuming(db, pk, actor.person)
            for hold in holds:
                actor.record(db, "unpause", "requested", hold.dag)


def set_until(engine: Engine, actor: Actor, pk: int, key: str, until: datetime | None) -> None:
    _, holds = steerable(engine, actor, pk, "retime pause")
    with engine.adding_work() as db:
        if not (one := maintenance.rows.one(db, pk)).is_standing:
            raise Refusal(words.ENDED)
        if messages.with_key(db, f"{_card_key(one)}:{key}"):
            return
        maintenance.set_until(db, pk, until, actor.person.id)
        tell(db, one, key, words.retimed(actor.person.name, until))
        for hold in holds:
            actor.record(db, "retime pause", "done", hold.dag, detail=_until(until))


def held_elsewhere(engine: Engine, one: Maintenance) -> set[str]:
    with engine.db.read() as db:
        return {
            hold.dag_id for hold in maintenance.holds_in(db, one.airflow) if hold.maintenance_pk != one.id
        }
