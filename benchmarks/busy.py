"""What keeps the bot busy while it is measured."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from benchmarks.seed import TEAMS, copy_name
from benchmarks.stage import Stage
from bot.features.alerts.store import subscriptions as alerts
from bot.kernel.model.dags import Selector
from bot.kernel.settings.file import AlertOptions, Event
from tests.support.days import preview

SUBSCRIPTIONS_A_CHANNEL = 20
_ON_TIME = (Event.FAILURE, Event.SLOW, Event.MISSED, Event.DEADLINE)


@contextmanager
def backfill(stage: Stage, year: int) -> Iterator[None]:
    """A year of days, each a real task of ten seconds, started from Slack."""
    ((person, channel),) = stage.new_people(1)
    stage.airflow.set_paused("bench_backfill", False)
    modal = preview(person, f"bench_backfill for {year}-01-01..{year}-12-31", channel)
    modal.wait_text("will start").submit()
    card = stage.slack.wait_message(channel, "started by")
    running = (
        "SELECT 1 FROM dag_run WHERE state = 'running' AND extract(year FROM data_interval_start) = :year"
    )
    stage.slack.wait(lambda: stage.airflow.sql(running, year=year), "the backfill to begin", 120)
    try:
        yield
    finally:
        person.click(card, "Cancel")
        queued = "SELECT 1 FROM dag_run WHERE state = 'queued' AND dag_id = 'bench_backfill'"
        stage.slack.wait(lambda: not stage.airflow.sql(queued), "the backfill to stop", 30)
        card.wait_reply("was cancelled by", 900)


@contextmanager
def subscriptions(stage: Stage) -> Iterator[None]:
    """Most are for one DAG. One in ten is for a tag, and one in ten has the rules about time."""
    people = stage.new_people(stage.size.subscriptions // SUBSCRIPTIONS_A_CHANNEL)
    # Too far off for a warning, so that the work is the same at any time of day.
    pks, deadline = [], (datetime.now(UTC) + timedelta(hours=18)).time().replace(second=0, microsecond=0)
    with stage.store() as db:
        for number in range(stage.size.subscriptions):
            person, channel = people[number % len(people)]
            tag = Selector("tag", TEAMS[number // 10 % len(TEAMS)])
            selector = tag if number % 10 == 0 else Selector("dag", copy_name(number))
            options = AlertOptions(events=_ON_TIME, deadline=deadline) if number % 10 == 1 else AlertOptions()
            pks.append(alerts.subscribe(db, channel.id, person.id, selector, options).id)
    try:
        yield
    finally:
        with stage.store() as db:
            alerts.subscriptions.delete(db, pks)
