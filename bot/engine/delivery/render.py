"""Renders a message from stored state, at the moment when it is sent."""

from collections.abc import Callable
from typing import NamedTuple

from sqlalchemy import Connection

from bot.core.model.conversations import is_direct
from bot.core.model.messages import Kind, Outgoing
from bot.core.model.requests import Request
from bot.core.model.runs import State
from bot.core.model.subscriptions import Event
from bot.core.model.tracking import TrackedRun
from bot.engine.alerts.audience import audiences, mute_of, wanting
from bot.engine.requests.approvals import approvers
from bot.engine.runs.display import shown
from bot.engine.runtime.engine import Engine
from bot.slack.views import alerts as alert_views
from bot.slack.views import card, notes
from bot.slack.views import questions as question_views
from bot.slack.views.blocks import Message
from bot.slack.views.run_parts import RunDisplay
from bot.store import alerts, endings, messages, questions, requests, runs


class Rendering(NamedTuple):
    engine: Engine
    message: Outgoing
    is_shared: bool

    def shown(self, db: Connection, ending_pk: int | None = None) -> RunDisplay:
        run = runs.rows.one(db, self.message.run_pk)
        return shown(self.engine, db, run, self.is_shared, endings.rows.get(db, ending_pk))


def render(engine: Engine, message: Outgoing, is_shared: bool) -> Message:
    return _RENDERERS[message.kind](Rendering(engine, message, is_shared))


def _approval(rendering: Rendering, request: Request) -> Message:
    engine, channel = rendering.engine, rendering.message.channel
    with engine.db.read() as db:
        run = runs.rows.get(db, request.run_pk)
    # In a DM a mention reaches nobody; there the approvers get copies.
    ping = [] if is_direct(channel) else approvers(engine, request, channel)
    return card.approval(request, run, engine.env_label(request.airflow), ping, rendering.is_shared)


def _card(rendering: Rendering) -> Message:
    with rendering.engine.db.read() as db:
        run = rendering.shown(db)
        waiting = (
            requests.awaiting_approval(db, run.run.id) if run.run.state is State.AWAITING_APPROVAL else []
        )
    return _approval(rendering, waiting[0]) if waiting else card.card(run)


def _approval_message(rendering: Rendering) -> Message:
    with rendering.engine.db.read() as db:
        request = requests.rows.one(db, rendering.message.subject_pk)
    return _approval(rendering, request)


def _notice(rendering: Rendering) -> Message:
    message = rendering.message
    with rendering.engine.db.read() as db:
        run, parent = rendering.shown(db, message.subject_pk), messages.rows.one(db, message.parent_pk)
    ping = [message.user_id, *(() if message.diverted_from else parent.data.followers)]
    if run.ending and run.ending.state in (State.FAILED, State.SUCCESS):
        ping += _subscribers_mentions(
            rendering, run.run, Event.FAILURE if run.ending.state is State.FAILED else Event.SUCCESS
        )
    return card.notice(run, [slack_id for slack_id in ping if slack_id])


def _subscribers_mentions(rendering: Rendering, run: TrackedRun, event: Event) -> list[str]:
    engine = rendering.engine
    with engine.db.read() as db:
        here = wanting(alerts.subscriptions_in(db, rendering.message.channel), event)
    dags = [engine.environment(run.airflow).catalog.get(run.dag_id)] if here else []
    hearing = audiences(engine, here, dags, ping_owners=event is Event.FAILURE)
    return [slack_id for audience in hearing for slack_id in audience.mentions]


def _question(rendering: Rendering) -> Message:
    engine = rendering.engine
    with engine.db.read() as db:
        tracked = questions.rows.one(db, rendering.message.subject_pk)
    ui = engine.environment(tracked.airflow).ui
    url = ui.task(tracked.question.run, tracked.question.task) if ui else None
    return question_views.question(
        tracked, engine.env_label(tracked.airflow), url, rendering.message.data.ping, rendering.is_shared
    )


def _alert(rendering: Rendering) -> Message:
    with rendering.engine.db.read() as db:
        incident = alerts.incidents.one(db, rendering.message.subject_pk)
        run = rendering.shown(db, incident.ending_pk) if rendering.message.run_pk else None
        mutes = alerts.active_mutes(db, incident.channel)
    mute = mute_of(mutes, incident.dag) if incident.dag_id else None
    return alert_views.alert(
        incident, rendering.engine.env_label(incident.airflow), run, mute, rendering.is_shared
    )


def _repeat(rendering: Rendering) -> Message:
    with rendering.engine.db.read() as db:
        return alert_views.repeat(
            rendering.shown(db, rendering.message.subject_pk), rendering.message.data.count
        )


def _storm(rendering: Rendering) -> Message:
    engine, message = rendering.engine, rendering.message
    with engine.db.read() as db:
        told = alerts.told_by(db, message)
    if message.diverted_from:
        # In a DM it is no longer the channel's, whose subscribers may each view other DAGs.
        told = [incident for incident in told if incident.subscriber_id == message.user_id]
    return alert_views.storm(message.id, told, engine.env_label)


def _note(rendering: Rendering) -> Message:
    data = rendering.message.data
    return notes.note(data.markup, "" if rendering.is_shared else data.detail)


_RENDERERS: dict[Kind, Callable[[Rendering], Message]] = {
    Kind.CARD: _card,
    Kind.APPROVAL: _approval_message,
    Kind.NOTICE: _notice,
    Kind.QUESTION: _question,
    Kind.ALERT: _alert,
    Kind.REPEAT: _repeat,
    Kind.STORM: _storm,
    Kind.NOTE: _note,
}
