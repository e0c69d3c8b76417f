"""Gathers what the views need to show a run, and renders its card, notice and request for approval."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import chain
from typing import Any

from sqlalchemy import Connection

from bot.airflow.errors import Forbidden, NotFound
from bot.kernel import clock
from bot.kernel.access import CHANNEL, Reader, hides_details
from bot.kernel.actions import store as requests
from bot.kernel.actions.action import words_of
from bot.kernel.actions.model import Request
from bot.kernel.actions.service import approvers
from bot.kernel.database import environments, runs
from bot.kernel.engine import Engine
from bot.kernel.environment import Environment
from bot.kernel.errors import Refusal
from bot.kernel.facts import known
from bot.kernel.model.dags import Param, titled
from bot.kernel.model.runs import ACTIVE, UNSTARTED, Link, Run, State
from bot.kernel.model.tracking import Ending, TrackedRun
from bot.kernel.outbox import store as outbox
from bot.kernel.outbox.model import CARD_MESSAGE, Outgoing
from bot.kernel.outbox.render import Rendering, Subject, subjects_of_run
from bot.kernel.secrets.redaction import MASK
from bot.kernel.secrets.values import declared_secrets, default_secrets, mask, secret_values
from bot.kernel.settings.values import placeholders_in, published_links, template_links, variables_in
from bot.runs import store
from bot.runs.hooks import CardSection
from bot.runs.rules import PAUSED, instantiator_in, run_day
from bot.runs.service.poller import STALE_SECONDS
from bot.runs.views import card
from bot.runs.views.parts import NO_ADDITIONS, Additions, RunDisplay, arguments
from bot.slack.messages import Message


def output_links(engine: Engine, run: TrackedRun, more: Mapping[str, Any]) -> list[Link]:
    """Never asks Airflow: a link that needs a value which is not at hand is left out."""
    template = engine.settings.output_template(run.dag)
    return template_links(template, {"dag_id": run.dag_id, "run_id": run.run_id, **more}) if template else []


def read_output_links(engine: Engine, env: Environment, run: TrackedRun) -> list[Link]:
    template = engine.settings.output_template(run.dag) or ""
    needed = placeholders_in(template)
    given = run.conf or {}
    arguments = {
        name.removeprefix("params.") for name in needed if name.startswith(("params.", "instantiator"))
    }
    if not arguments <= set(given):
        params = _params(env, run)
        given = mask({param.name: param.default for param in params}, declared_secrets(params)) | given
    values = {f"params.{name}": value for name, value in given.items() if value != MASK}
    values["instantiator"] = values.get("params.instantiator") or instantiator_in(run.run_id)
    for name in variables_in(template):
        with suppress(Forbidden):
            values[f"var.{name}"] = (env.api.variable(name) or "").strip()
    return output_links(engine, run, values)


def read_published_links(env: Environment, run: TrackedRun, live: Run | None = None) -> list[Link]:
    try:
        values = known(env.api.published_outputs(run.ref))
        return published_links(values, secrets_of(env, run, live or env.api.run(run.ref))) if values else []
    except (Forbidden, NotFound):
        return []


def secret_names(env: Environment, run: TrackedRun) -> set[str]:
    return {*run.secret_names, *declared_secrets(_params(env, run))}


def secrets_of(env: Environment, run: TrackedRun, live: Run) -> list[str]:
    """Its secret arguments and its DAG's secret defaults, which its tasks may repeat anywhere."""
    return [*secret_values(live.conf, secret_names(env, run)), *default_secrets(_params(env, run))]


def describe(engine: Engine, env: Environment, run: TrackedRun, live: Run | None = None) -> TrackedRun:
    """The run with its masked arguments and its links, for one that was not started from Slack."""
    if run.conf is not None:
        return run
    names = secret_names(env, run)
    conf = mask((live or env.api.run(run.ref)).conf, names)
    links = read_output_links(engine, env, run.model_copy(update={"conf": conf}))
    with engine.db.write() as db:
        runs.set_arguments(db, run.id, conf, names, links)
        return runs.rows.one(db, run.id)


def _params(env: Environment, run: TrackedRun) -> tuple[Param, ...]:
    try:
        return env.catalog.details(run.dag_id).params
    except NotFound:
        return ()


def tracked_run(engine: Engine, pk: int) -> TrackedRun:
    """The run that a button names."""
    with engine.db.read() as db:
        if (run := runs.rows.get(db, pk)) is None:
            raise Refusal("That run is too old for the bot to remember. Look it up in Airflow.")
    return run


def day_of(engine: Engine, run: TrackedRun | None) -> str:
    return run_day(run, engine.known_dag(run.dag), clock.now().date()) if run else ""


def with_titles(engine: Engine, db: Connection, run: TrackedRun) -> TrackedRun:
    """For showing: its values are under the titles that the form gave them."""
    if not run.conf:
        return run
    return run.model_copy(update={"conf": titled(arguments(run), engine.titles(db, run.dag))})


def shown(
    engine: Engine, db: Connection, run: TrackedRun, reader: Reader = CHANNEL, ending: Ending | None = None
) -> RunDisplay:
    env = engine.environment(run.airflow)
    if run.conf is None:
        run = run.model_copy(update={"links": output_links(engine, run, {})})
    # The DAG is read more often than the progress of a run without a card.
    if run.progress.waiting == PAUSED and (dag := env.catalog.known(run.dag_id)) and not dag.is_paused:
        run = run.model_copy(update={"progress": run.progress.model_copy(update={"waiting": ""})})
    down_since = environments.state(db, run.airflow).down_since if run.state in ACTIVE else None
    return RunDisplay(
        with_titles(engine, db, run),
        ending or (None if run.state in ACTIVE + UNSTARTED else store.numbered(db, run.id, run.endings)),
        engine.env_label(run.airflow),
        env.run_link(run.ref),
        clock.now(),
        hides_details(engine, reader, run.dag, run.owner_id),
        down_since if down_since and clock.since(down_since) >= STALE_SECONDS else None,
        day_of(engine, run),
    )


def card_people(message: Outgoing, card: Outgoing) -> list[str]:
    followers = () if message.diverted_from else card.data.followers
    return [slack_id for slack_id in (message.user_id, *followers) if slack_id]


def run_shown_in(rendering: Rendering, db: Connection, ending_pk: int | None = None) -> RunDisplay:
    run = runs.rows.one(db, rendering.message.run_pk)
    display = shown(rendering.engine, db, run, rendering.reader, store.rows.get(db, ending_pk))
    return display._replace(is_under_card=is_under_card(db, rendering.addressed, run.id))


def is_under_card(db: Connection, message: Outgoing, run_pk: int | None) -> bool:
    parent = None if message.diverted_from else outbox.rows.get(db, message.parent_pk)
    return bool(parent and parent.kind == CARD_MESSAGE and parent.run_pk == run_pk and not parent.is_gone)


def _additions(rendering: Rendering, display: RunDisplay) -> Additions:
    parts = [section.build(rendering, display) for section in rendering.engine.extensions(CardSection)]
    return Additions._make(
        list(chain.from_iterable(field)) for field in zip(NO_ADDITIONS, *parts, strict=True)
    )


def _approval(rendering: Rendering, request: Request) -> Message:
    engine, channel = rendering.engine, rendering.message.channel
    with engine.db.read() as db:
        run = runs.rows.get(db, request.run_pk)
        run = run and with_titles(engine, db, run)
        is_in_thread = is_under_card(db, rendering.addressed, request.run_pk)
    ping = approvers(engine, request, channel)
    return card.approval(
        request,
        words_of(engine, request),
        run,
        engine.env_label(request.airflow),
        ping,
        rendering.is_hidden,
        day_of(engine, run),
        is_in_thread,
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
