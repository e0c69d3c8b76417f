"""Renders a message from stored state, at the moment when it is sent."""

from collections.abc import Callable
from typing import NamedTuple

from sqlalchemy import Connection

from bot.core import clock
from bot.core.model.conversations import is_direct
from bot.core.model.messages import Kind, Outgoing
from bot.core.model.runs import State
from bot.core.model.subscriptions import Event
from bot.core.model.tracking import Request, TrackedRun
from bot.core.security.access import Right
from bot.engine.alerts.audience import audiences, mute_of, wanting
from bot.engine.runs.display import shown
from bot.engine.runtime.engine import Engine
from bot.slack.views import alerts as alert_views
from bot.slack.views import card, notes
from bot.slack.views import questions as question_views
from bot.slack.views.blocks import Message
from bot.slack.views.run_parts import RunDisplay
from bot.store import alerts, messages, questions, requests, runs


class Drawing(NamedTuple):
    engine: Engine
    message: Outgoing
    is_shared: bool

    def shown(self, db: Connection, ending_pk: int | None = None) -> RunDisplay:
        run = runs.rows.one(db, self.message.run_pk)
        return shown(self.engine, db, run, self.is_shared, runs.endings.get(db, ending_pk))


def render(engine: Engine, message: Outgoing, is_shared: bool) -> Message:
    return _RENDERERS[message.kind](Drawing(engine, message, is_shared))


def approvers(engine: Engine, request: Request, channel: str | None) -> list[str]:
    dag = engine.environment(request.airflow).catalog.get(request.dag_id)
    return [
        one for one in engine.settings.policy.holders(Right.APPROVE, dag, channel) if one != request.user_id
    ]


def _approval(drawing: Drawing, run: RunDisplay, request: Request) -> Message:
    channel = drawing.message.channel
    # In a DM a mention reaches nobody; there the approvers get copies.
    return card.approval(
        run, request, [] if is_direct(channel) else approvers(drawing.engine, request, channel)
    )


def _card(drawing: Drawing) -> Message:
    with drawing.engine.db.read() as db:
        run = drawing.shown(db)
        waiting = (
            requests.awaiting_approval(db, run.run.id) if run.run.state is State.AWAITING_APPROVAL else []
        )
    return _approval(drawing, run, waiting[0]) if waiting else card.card(run)


def _approval_message(drawing: Drawing) -> Message:
    with drawing.engine.db.read() as db:
        run, request = drawing.shown(db), requests.rows.one(db, drawing.message.subject_pk)
    return _approval(drawing, run, request)


def _notice(drawing: Drawing) -> Message:
    message = drawing.message
    with drawing.engine.db.read() as db:
        run, parent = drawing.shown(db, message.subject_pk), messages.rows.one(db, message.parent_pk)
    ping = [message.user_id, *(() if message.diverted_from else parent.data.get("followers", ()))]
    if run.ending and run.ending.state in (State.FAILED, State.SUCCESS):
        ping += _subscribers_mentions(
            drawing, run.run, Event.FAILURE if run.ending.state is State.FAILED else Event.SUCCESS
        )
    return card.notice(run, [slack_id for slack_id in ping if slack_id])


def _subscribers_mentions(drawing: Drawing, run: TrackedRun, event: Event) -> list[str]:
    engine = drawing.engine
    with engine.db.read() as db:
        here = wanting(alerts.subscriptions_in(db, drawing.message.channel), event)
    dags = [engine.environment(run.airflow).catalog.get(run.dag_id)] if here else []
    hearing = audiences(engine, here, dags, ping_owners=event is Event.FAILURE)
    return [slack_id for audience in hearing for slack_id in audience.mentions]


def _question(drawing: Drawing) -> Message:
    engine = drawing.engine
    with engine.db.read() as db:
        tracked = questions.rows.one(db, drawing.message.subject_pk)
    ui = engine.environment(tracked.airflow).ui
    url = ui.task(tracked.question.run, tracked.question.task) if ui else None
    return question_views.question(
        tracked, engine.env_label(tracked.airflow), url, drawing.message.data["ping"], drawing.is_shared
    )


def _alert(drawing: Drawing) -> Message:
    with drawing.engine.db.read() as db:
        incident = alerts.incidents.one(db, drawing.message.subject_pk)
        run = drawing.shown(db, incident.ending_pk) if drawing.message.run_pk else None
        mutes = [mute for mute in alerts.mutes_in(db, incident.channel) if mute.until > clock.now()]
    mute = mute_of(mutes, incident.dag) if incident.dag_id else None
    return alert_views.alert(
        incident, drawing.engine.env_label(incident.airflow), run, mute, drawing.is_shared
    )


def _repeat(drawing: Drawing) -> Message:
    with drawing.engine.db.read() as db:
        return alert_views.repeat(
            drawing.shown(db, drawing.message.subject_pk), drawing.message.data["count"]
        )


def _storm(drawing: Drawing) -> Message:
    engine, message = drawing.engine, drawing.message
    with engine.db.read() as db:
        told = alerts.told_by(db, message)
    if message.diverted_from:
        # In a DM it is no longer the channel's, whose subscribers may each view other DAGs.
        told = [incident for incident in told if incident.subscriber_id == message.user_id]
    return alert_views.storm(message.id, told, engine.env_label)


def _note(drawing: Drawing) -> Message:
    data = drawing.message.data
    return notes.note(data["markup"], "" if drawing.is_shared else data.get("detail", ""))


_RENDERERS: dict[Kind, Callable[[Drawing], Message]] = {
    Kind.CARD: _card,
    Kind.APPROVAL: _approval_message,
    Kind.NOTICE: _notice,
    Kind.QUESTION: _question,
    Kind.ALERT: _alert,
    Kind.REPEAT: _repeat,
    Kind.STORM: _storm,
    Kind.NOTE: _note,
}
