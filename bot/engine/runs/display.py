"""Gathers from the store what the views need to show a run."""

from sqlalchemy import Connection

from bot.core import clock
from bot.core.days.labels import run_day
from bot.core.diagnosis.waiting import PAUSED
from bot.core.errors import Refusal
from bot.core.model.runs import ACTIVE, UNSTARTED
from bot.core.model.tracking import Ending, TrackedRun
from bot.engine.runs.outputs import output_links
from bot.engine.runs.poller import STALE_SECONDS
from bot.engine.runtime.engine import Engine
from bot.engine.runtime.privacy import CHANNEL, Reader, hides_details
from bot.slack.views.runs.run_parts import RunDisplay
from bot.store import endings, environments, runs


def tracked_run(engine: Engine, pk: int) -> TrackedRun:
    """The run that a button names."""
    with engine.db.read() as db:
        if (run := runs.rows.get(db, pk)) is None:
            raise Refusal("That run is too old for the bot to remember. Look it up in Airflow.")
    return run


def day_of(engine: Engine, run: TrackedRun | None) -> str:
    dag = run and engine.known_dag(run.dag)
    return run_day(run, dag.timetable if dag else "", clock.now().date()) if run else ""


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
        run,
        ending or (None if run.state in ACTIVE + UNSTARTED else endings.numbered(db, run.id, run.endings)),
        engine.env_label(run.airflow),
        env.run_link(run.ref),
        clock.now(),
        hides_details(engine, reader, run.dag, run.owner_id),
        down_since if down_since and clock.since(down_since) >= STALE_SECONDS else None,
        day_of(engine, run),
    )
