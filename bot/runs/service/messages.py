"""Renders a run's card, its notice and a request for approval from what is stored."""

from sqlalchemy import Connection

from bot.features.alerts.rules.audience import wanting
from bot.features.alerts.service.audience import read_audiences
from bot.features.alerts.store import subscriptions
from bot.features.upstream.service.display import shown_in
from bot.kernel.actions import store as requests
from bot.kernel.actions.action import words_of
from bot.kernel.actions.approvals import approvers
from bot.kernel.actions.model import Request
from bot.kernel.database import runs
from bot.kernel.engine import Engine
from bot.kernel.model.runs import State
from bot.kernel.model.tracking import TrackedRun
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox.model import Outgoing
from bot.kernel.outbox.render import Rendering, Subject, subjects_of_run
from bot.kernel.settings.subscriptions import Event
from bot.runs.service.display import card_people, day_of, run_shown_in
from bot.runs.views import card
from bot.runs.views.parts import RunDisplay
from bot.slack.blocks import Message


def _with_lineage(rendering: Rendering, display: RunDisplay) -> RunDisplay:
    return display._replace(
        lineage=shown_in(rendering.engine, rendering.addressed, display.run, rendering.reader)
    )


def _approval(rendering: Rendering, request: Request) -> Message:
    engine, channel = rendering.engine, rendering.message.channel
    with engine.db.read() as db:
        run = runs.rows.get(db, request.run_pk)
    ping = approvers(engine, request, channel)
    return card.approval(
        request,
        words_of(engine, request),
        run,
        engine.env_label(request.airflow),
        ping,
        rendering.is_hidden,
        day_of(engine, run),
    )


def render_card(rendering: Rendering) -> Message:
    with rendering.engine.db.read() as db:
        run = run_shown_in(rendering, db)
        waiting = (
            requests.awaiting_approval(db, run.run.id) if run.run.state is State.AWAITING_APPROVAL else []
        )
    return _approval(rendering, waiting[0]) if waiting else card.card(_with_lineage(rendering, run))


def render_approval(rendering: Rendering) -> Message:
    with rendering.engine.db.read() as db:
        request = requests.rows.one(db, rendering.message.subject_pk)
    return _approval(rendering, request)


def render_notice(rendering: Rendering) -> Message:
    message = rendering.message
    with rendering.engine.db.read() as db:
        run, parent = run_shown_in(rendering, db, message.subject_pk), outbox.rows.one(db, message.parent_pk)
    ping = card_people(message, parent)
    ping += message.data.ping
    if run.ending and run.ending.state is State.SUCCESS:
        ping += _wanting_successes(rendering, run.run)
    return card.notice(_with_lineage(rendering, run), ping)


def _wanting_successes(rendering: Rendering, run: TrackedRun) -> list[str]:
    engine = rendering.engine
    with engine.db.read() as db:
        here = wanting(subscriptions.subscriptions_in(db, rendering.message.channel), Event.SUCCESS)
    dags = [engine.environment(run.airflow).catalog.get(run.dag_id)] if here else []
    hearing = read_audiences(engine, here, dags).values()
    return [slack_id for audience in hearing for slack_id in audience.wanting(Event.SUCCESS).mentions]


def subjects_of_approval(_engine: Engine, db: Connection, message: Outgoing) -> list[Subject]:
    request = requests.rows.one(db, message.subject_pk)
    return subjects_of_run(db, request.run_pk) or [Subject(request.dag, request.user_id)]
