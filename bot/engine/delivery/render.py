"""Renders a message from stored state, at the moment when it is sent."""

from collections.abc import Callable
from typing import NamedTuple

from sqlalchemy import Connection

from bot.core import clock
from bot.core.alerts.audience import active_mute, wanting
from bot.core.alerts.roots import TRACED
from bot.core.model.messages import Kind, Outgoing
from bot.core.model.requests import Request
from bot.core.model.runs import State
from bot.core.model.subscriptions import Event
from bot.core.model.tracking import TrackedRun
from bot.engine.alerts.audience import read_audiences
from bot.engine.chains.display import shown_in
from bot.engine.days.display import shown_range
from bot.engine.delivery.subjects import subjects_of
from bot.engine.requests.approvals import approvers
from bot.engine.runs.display import day_of, shown
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.privacy import Reader, hides_details, reader_in
from bot.slack.views import notes
from bot.slack.views.alerting import alerts as alert_views
from bot.slack.views.alerting import storms, watch_notes
from bot.slack.views.alerting.digest import digest
from bot.slack.views.blocks import Message
from bot.slack.views.bookings import messages as booking_views
from bot.slack.views.days.range_card import range_card
from bot.slack.views.maintenance import card as maintenance_card
from bot.slack.views.runs import card
from bot.slack.views.runs import questions as question_views
from bot.slack.views.runs.run_parts import RunDisplay
from bot.slack.views.runs.task_notice import task_notice
from bot.store import (
    alerts,
    bookings,
    endings,
    incidents,
    maintenance,
    messages,
    questions,
    ranges,
    requests,
    runs,
    task_failures,
)


class Rendering(NamedTuple):
    engine: Engine
    message: Outgoing
    reader: Reader
    # The details of what the message is about are left out.
    is_hidden: bool
    # The message itself, or its copy for someone else, who may not view the same DAGs.
    addressed: Outgoing

    def with_lineage(self, display: RunDisplay) -> RunDisplay:
        return display._replace(lineage=shown_in(self.engine, self.addressed, display.run, self.reader))

    def shown(self, db: Connection, ending_pk: int | None = None) -> RunDisplay:
        run = runs.rows.one(db, self.message.run_pk)
        return shown(self.engine, db, run, self.reader, endings.rows.get(db, ending_pk))


def render(engine: Engine, message: Outgoing, is_shared: bool, copy: Outgoing | None = None) -> Message:
    addressed = copy or message
    with engine.db.read() as db:
        subjects = subjects_of(engine, db, message) if engine.settings.has_sensitive_dags else []
    # A booking's notice names no person, and goes by DM only to the booking's own.
    user_id = subjects[0].owner_id if subjects and message.kind is Kind.BOOKING_NOTICE else addressed.user_id
    reader = reader_in(engine, addressed.channel, user_id, is_shared)
    is_hidden = is_shared or any(hides_details(engine, reader, *subject) for subject in subjects)
    content = _RENDERERS[message.kind](Rendering(engine, message, reader, is_hidden, addressed))
    return notes.for_sensitive_dag(content) if is_hidden and not is_shared else content


def _approval(rendering: Rendering, request: Request) -> Message:
    engine, channel = rendering.engine, rendering.message.channel
    with engine.db.read() as db:
        run = runs.rows.get(db, request.run_pk)
    ping = approvers(engine, request, channel)
    return card.approval(
        request, run, engine.env_label(request.airflow), ping, rendering.is_hidden, day_of(engine, run)
    )


def _card(rendering: Rendering) -> Message:
    with rendering.engine.db.read() as db:
        run = rendering.shown(db)
        waiting = (
            requests.awaiting_approval(db, run.run.id) if run.run.state is State.AWAITING_APPROVAL else []
        )
    return _approval(rendering, waiting[0]) if waiting else card.card(rendering.with_lineage(run))


def _approval_message(rendering: Rendering) -> Message:
    with rendering.engine.db.read() as db:
        request = requests.rows.one(db, rendering.message.subject_pk)
    return _approval(rendering, request)


def _notice(rendering: Rendering) -> Message:
    message = rendering.message
    with rendering.engine.db.read() as db:
        run, parent = rendering.shown(db, message.subject_pk), messages.rows.one(db, message.parent_pk)
    ping = _card_people(message, parent)
    ping += message.data.ping
    if run.ending and run.ending.state is State.SUCCESS:
        ping += _wanting_successes(rendering, run.run)
    return card.notice(rendering.with_lineage(run), ping)


def _task_failure(rendering: Rendering) -> Message:
    message = rendering.message
    with rendering.engine.db.read() as db:
        run, parent = rendering.shown(db), messages.rows.one(db, message.parent_pk)
        failure = task_failures.rows.one(db, message.subject_pk)
    return task_notice(run, failure, _card_people(message, parent))


def _card_people(message: Outgoing, card: Outgoing) -> list[str]:
    followers = () if message.diverted_from else card.data.followers
    return [slack_id for slack_id in (message.user_id, *followers) if slack_id]


def _wanting_successes(rendering: Rendering, run: TrackedRun) -> list[str]:
    engine = rendering.engine
    with engine.db.read() as db:
        here = wanting(alerts.subscriptions_in(db, rendering.message.channel), Event.SUCCESS)
    dags = [engine.environment(run.airflow).catalog.get(run.dag_id)] if here else []
    hearing = read_audiences(engine, here, dags).values()
    return [slack_id for audience in hearing for slack_id in audience.wanting(Event.SUCCESS).mentions]


def _question(rendering: Rendering) -> Message:
    engine = rendering.engine
    with engine.db.read() as db:
        tracked = questions.rows.one(db, rendering.message.subject_pk)
    ui = engine.environment(tracked.airflow).ui
    url = ui.task(tracked.question.run, tracked.question.task) if ui else None
    return question_views.question(
        tracked, engine.env_label(tracked.airflow), url, rendering.message.data.ping, rendering.is_hidden
    )


def _alert(rendering: Rendering) -> Message:
    engine, message = rendering.engine, rendering.message
    with engine.db.read() as db:
        incident = incidents.rows.one(db, message.subject_pk)
        run = runs.rows.get(db, incident.run_pk)
        ending = endings.rows.get(db, incident.ending_pk)
        display = shown(engine, db, run, rendering.reader, ending) if run else None
        mute = active_mute(alerts.mutes_in(db, incident.channel), clock.now(), incident.dag)
        joined = incidents.count_open_in_thread(db, message)
    label, is_hidden = engine.env_label(incident.airflow), rendering.is_hidden
    is_traced = incident.event in TRACED
    lineage = (
        shown_in(engine, rendering.addressed, run or incident.dag, rendering.reader) if is_traced else None
    )
    return alert_views.alert(incident, label, display, mute, is_hidden, message.data.ping, lineage, joined)


def _repeat(rendering: Rendering) -> Message:
    message = rendering.message
    with rendering.engine.db.read() as db:
        return alert_views.repeat(
            rendering.shown(db, message.subject_pk), message.data.count, message.data.ping
        )


def _storm(rendering: Rendering) -> Message:
    engine, message = rendering.engine, rendering.message
    with engine.db.read() as db:
        told = incidents.told_by(db, message)
    if message.diverted_from:
        # In a DM it is no longer the channel's, whose subscribers may each view other DAGs.
        told = [incident for incident in told if incident.subscriber_id == message.user_id]
    return storms.summary(message.id, told, engine.env_label, message.data.ping)


def _take_over(rendering: Rendering) -> Message:
    with rendering.engine.db.read() as db:
        subscription = alerts.subscriptions.get(db, rendering.message.subject_pk)
    label = rendering.engine.env_label(subscription.selector.airflow) if subscription else ""
    return watch_notes.needs_owner(subscription, label)


def _range(rendering: Rendering) -> Message:
    with rendering.engine.db.read() as db:
        range_ = ranges.rows.one(db, rendering.message.subject_pk)
        return range_card(shown_range(rendering.engine, db, range_, rendering.is_hidden))


def _maintenance(rendering: Rendering) -> Message:
    with rendering.engine.db.read() as db:
        one = maintenance.rows.one(db, rendering.message.subject_pk)
        holds = maintenance.holds_of(db, one.id)
    return maintenance_card.card(one, holds, rendering.engine.env_label(one.airflow), rendering.is_hidden)


def _digest(rendering: Rendering) -> Message:
    assert rendering.message.data.digest is not None
    engine, told = rendering.engine, rendering.message.data.digest
    hidden = {
        dag for entry in told.entries for dag in entry.dags if hides_details(engine, rendering.reader, dag)
    }
    content = digest(told, engine.env_label, hidden)
    return notes.for_sensitive_dag(content) if hidden and not rendering.reader.is_shared else content


def _booking(rendering: Rendering) -> Message:
    engine, message = rendering.engine, rendering.message
    with engine.db.read() as db:
        booking = bookings.rows.one(db, message.subject_pk)
    if message.kind is Kind.BOOKING_NOTICE:
        return booking_views.notice(booking, message.data, rendering.is_hidden)
    label, is_current = engine.env_label(booking.airflow), message.data.request_pk == booking.request_pk
    return booking_views.card(booking, label, rendering.is_hidden, clock.now(), is_current)


def _note(rendering: Rendering) -> Message:
    data = rendering.message.data
    return notes.note(data.markup, "" if rendering.is_hidden else data.detail)


_RENDERERS: dict[Kind, Callable[[Rendering], Message]] = {
    Kind.CARD: _card,
    Kind.APPROVAL: _approval_message,
    Kind.NOTICE: _notice,
    Kind.TASK_FAILURE: _task_failure,
    Kind.QUESTION: _question,
    Kind.ALERT: _alert,
    Kind.REPEAT: _repeat,
    Kind.STORM: _storm,
    Kind.TAKE_OVER: _take_over,
    Kind.DIGEST: _digest,
    Kind.NOTE: _note,
    Kind.MAINTENANCE: _maintenance,
    Kind.RANGE: _range,
    Kind.BOOKING: _booking,
    Kind.BOOKING_NOTICE: _booking,
}
