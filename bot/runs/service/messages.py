"""Renders a run's card, its notice and a request for approval from what is stored."""

from itertools import chain

from sqlalchemy import Connection

from bot.kernel.actions import store as requests
from bot.kernel.actions.action import words_of
from bot.kernel.actions.model import Request
from bot.kernel.actions.service import approvers
from bot.kernel.database import runs
from bot.kernel.engine import Engine
from bot.kernel.model.runs import State
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox.model import Outgoing
from bot.kernel.outbox.render import Rendering, Subject, subjects_of_run
from bot.runs.hooks import CardSection
from bot.runs.service.display import card_people, day_of, run_shown_in
from bot.runs.views import card
from bot.runs.views.parts import NO_ADDITIONS, Additions, RunDisplay
from bot.slack.blocks import Message


def _additions(rendering: Rendering, display: RunDisplay) -> Additions:
    parts = [section.build(rendering, display) for section in rendering.engine.extensions(CardSection)]
    return Additions._make(
        list(chain.from_iterable(field)) for field in zip(NO_ADDITIONS, *parts, strict=True)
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
    return _approval(rendering, waiting[0]) if waiting else card.card(run, added=_additions(rendering, run))


def render_approval(rendering: Rendering) -> Message:
    with rendering.engine.db.read() as db:
        request = requests.rows.one(db, rendering.message.subject_pk)
    return _approval(rendering, request)


def render_notice(rendering: Rendering) -> Message:
    message = rendering.message
    with rendering.engine.db.read() as db:
        run, parent = run_shown_in(rendering, db, message.subject_pk), outbox.rows.one(db, message.parent_pk)
    return card.notice(run, [*card_people(message, parent), *message.data.ping], _additions(rendering, run))


def subjects_of_approval(_engine: Engine, db: Connection, message: Outgoing) -> list[Subject]:
    request = requests.rows.one(db, message.subject_pk)
    return subjects_of_run(db, request.run_pk) or [Subject(request.dag, request.user_id)]
