"""Sends on the alerts that have waited for their chain: into their root's thread, or else by themselves."""

from sqlalchemy import Connection

from bot.core import clock
from bot.core.alerts.roots import LONGEST_WAIT, MOST_IN_THREAD, is_about
from bot.core.model.chains import Chain, Subject
from bot.core.model.incidents import Incident
from bot.core.model.messages import Kind, Outgoing
from bot.core.model.subscriptions import NOBODY
from bot.engine.alerts.incidents import announce, message_of, subject_of
from bot.engine.chains.display import may_name
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.environment import Environment
from bot.slack.gateway import SlackUnavailable
from bot.store import endings, incidents, lineages, messages


def place_waiting(engine: Engine, env: Environment) -> None:
    with engine.db.read() as db:
        waiting = messages.awaiting_root(db, env.name)
    for alert in waiting:
        is_overdue = clock.now() - alert.created_at >= LONGEST_WAIT
        with engine.db.read() as db:
            row = lineages.find(db, subject_of(db, incidents.rows.one(db, alert.subject_pk)))
        is_read = bool(row and row.read_at and row.read_at >= alert.created_at)
        if not (is_read or is_overdue):
            continue
        chain = row.lineage.chain if row and is_read else None
        seen = None
        if chain and chain.leads_upstream:
            try:
                seen = chain.seen_by(may_name(engine, alert.user_id or NOBODY, alert.channel, env.name))
            except SlackUnavailable:
                if not is_overdue:
                    raise
        with engine.adding_work() as db:
            _place(engine, db, alert.id, seen, is_overdue)


def _place(engine: Engine, db: Connection, alert_pk: int, chain: Chain | None, is_overdue: bool) -> None:
    alert = messages.rows.get(db, alert_pk)
    if alert is None or not alert.awaits_root:
        return
    incident, thread = incidents.rows.one(db, alert.subject_pk), None
    if chain and chain.root_key and chain.root is not chain.steps[0]:
        thread = _thread_of_root(db, incident, chain)
        if (thread and thread.awaits_root) or (not thread and endings.awaits_alerts(db, chain.root.run_pk)):
            # The root's own alert is about to be placed.
            if not is_overdue:
                return
            thread = None
        thread = thread or _thread_with_same_root(db, incident, chain)
    if thread and messages.count_alerts_in(db, thread.thread_pk) < MOST_IN_THREAD:
        messages.move_into_thread(db, alert, thread)
        return
    messages.withdraw(db, alert)
    announce(engine, db, incident, () if thread else alert.data.ping)


def _thread_of_root(db: Connection, incident: Incident, chain: Chain) -> Outgoing | None:
    root = chain.root
    for other in incidents.open_in(db, incident.channel):
        if other.id != incident.id and other.airflow == incident.airflow and is_about(other, root):
            cards = messages.cards(db, root.run_pk) if root.run_pk else []
            here = (card for card in cards if card.channel == incident.channel and not card.is_gone)
            if thread := message_of(db, other) or next(here, None):
                return thread
    return None


def _thread_with_same_root(db: Connection, incident: Incident, chain: Chain) -> Outgoing | None:
    """Where the channel hears nothing of the root itself, the first alert that it caused stands for it."""
    sharing: set[Subject] = {row.subject for row in lineages.with_root(db, incident.airflow, chain.root_key)}
    for other in incidents.open_in(db, incident.channel):
        message = message_of(db, other) if other.id != incident.id and other.dag_id else None
        if (
            message
            and message.kind is Kind.ALERT
            and not message.awaits_root
            and subject_of(db, other) in sharing
        ):
            return message
    return None
