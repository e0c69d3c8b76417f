"""What the bot costs: Airflow's time, its own, memory, and the wait for it to start."""

import statistics
import time
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from benchmarks import baselines, busy, status
from benchmarks.figures import Figure, Target, in_ms
from benchmarks.seed import copy_name
from benchmarks.stage import SETTLING_SECONDS, Stage
from bot.kernel.settings.load import DEFAULT_AIRFLOW
from tests.support.history import add_history

STARTS, MEMORY_SECONDS = 3, 90
FLAT = Target("under", 1)
HISTORIES = (50_000, 500_000)
HISTORY_PEOPLE, HISTORY_ROUNDS, IDLE_SECONDS = 200, 15, 20


class _Cost(NamedTuple):
    requests_a_minute: float
    percent_of_a_worker: float
    percent_of_a_core: float
    # Halfway, and at the end.
    megabytes: tuple[float, ...]


def _cost(stage: Stage) -> _Cost:
    time.sleep(SETTLING_SECONDS)
    before = len(stage.to_airflow.log)
    halves = [(stage.percent_of_a_core(stage.window / 2), stage.megabytes) for _ in range(2)]
    cpu, megabytes = zip(*halves, strict=True)
    requests, worked = len(stage.to_airflow.log) - before, stage.to_airflow.busy_seconds(before)
    return _Cost(requests * 60 / stage.window, 100 * worked / stage.window, statistics.mean(cpu), megabytes)


def load(stage: Stage) -> Iterator[Figure]:
    cost = _cost(stage)
    polls, polling_share = baselines.polling_each_run(stage)
    yield Figure("Watching the runs: Airflow requests a minute", cost.requests_a_minute)
    yield Figure("Baseline: requests a minute to poll each run every 5 s", polls)
    yield Figure("Watching the runs: time of one API worker", cost.percent_of_a_worker, "%")
    yield Figure("Baseline: time of one API worker to poll each run", 100 * polling_share, "%")
    yield Figure("Watching the runs: the bot's time of one core", cost.percent_of_a_core, "%")


def heavy(stage: Stage) -> Iterator[Figure]:
    with busy.subscriptions(stage), busy.backfill(stage, 2021):
        # Inside, so that the figures are kept even if the backfill then fails to stop.
        yield from _under_heavy_load(stage)


def _under_heavy_load(stage: Stage) -> Iterator[Figure]:
    cost = _cost(stage)
    halfway, at_the_end = cost.megabytes
    what, tenth = f"Runs, subscriptions and a backfill, over {stage.window:g} s", Target("under", 10)
    yield Figure(f"{what}: Airflow requests a minute", cost.requests_a_minute)
    yield Figure(f"{what}: time of one API worker", cost.percent_of_a_worker, "%", tenth)
    yield Figure(f"{what}: the bot's time of one core", cost.percent_of_a_core, "%", tenth)
    yield Figure(f"{what}: memory at the end", at_the_end, "MB", Target("under", 200))
    yield Figure(f"{what}: memory's growth over the second half", at_the_end - halfway, "MB", FLAT)


def memory(stage: Stage) -> Iterator[Figure]:
    """Under forms, searches and status questions without a pause, each about another DAG."""
    jane, samples, until = stage.jane, [], time.monotonic() + MEMORY_SECONDS
    with stage.without_delay():
        for number in count():
            stage.refill_slack_budgets()
            dag_id = copy_name(number % (stage.size.dags // 2))
            jane.command(f"/trigger {dag_id}").modal("label").close()
            picker = jane.command("/trigger").modal()
            picker.options("DAG", dag_id[:-2])
            picker.close()
            for question in ("", dag_id):
                jane.command(f"/dag-status {question}").wait_text()
            samples.append(stage.megabytes)
            if time.monotonic() > until:
                break
    growth = samples[-1] - samples[len(samples) // 2]
    yield Figure("Memory under constant use, most", max(samples), "MB", Target("under", 200))
    yield Figure("Memory's growth over the second half of that use", growth, "MB", FLAT)


def start(stage: Stage) -> Iterator[Figure]:
    for _ in range(STARTS):
        stage.restart()
    yield Figure("Start to connected, with an empty database", stage.start_seconds[0], "s")
    seconds = statistics.median(stage.start_seconds[-STARTS:])
    yield Figure("Start to connected, median", seconds, "s", Target("at most", 4))


def history(stage: Stage) -> Iterator[Figure]:
    """With no network delay, which would hide a slower query."""
    dag_ids = [copy_name(number) for number in range(stage.size.dags // 2)]
    people = [stage.admin.id, *(f"U{number:08}" for number in range(1, HISTORY_PEOPLE))]
    idle, answers, stored = [], [], 0
    with stage.without_delay():
        for total in HISTORIES:
            stage.bot.stop()
            # Earlier rows leave failures without logs, which the bot would go on asking for.
            stage.bot.sql("DELETE FROM jobs WHERE kind LIKE 'diagnose%'")
            # The bot has handed out the row IDs just after the last history.
            numbers = range(2 * stored, stored + total)
            with stage.store() as db:
                add_history(db, numbers, DEFAULT_AIRFLOW, dag_ids, people, stage.slack.channel().id)
            stored = total
            stage.restart()
            timings = status.timed(stage, HISTORY_ROUNDS)
            answers.append({what: statistics.median(samples) for what, samples in timings.items()})
            stage.bot.wait_idle()
            idle.append(stage.percent_of_a_core(IDLE_SECONDS))
    ratios = {what: answers[1][what] / answers[0][what] for what in answers[0]}
    for what, ratio in ratios.items():
        yield in_ms(f"With 500,000 stored runs: {what}", answers[1][what])
        yield Figure(f"500,000 stored runs against 50,000: {what}", ratio, "times")
    what, within = "500,000 stored runs against 50,000", Target("at most", 1.5)
    yield Figure(f"{what}: the answer that slows most", max(ratios.values()), "times", within)
    yield Figure(f"{what}: the idle bot's time", idle[1] / idle[0], "times", within)
    yield Figure("The idle bot's time of one core with 500,000 stored runs", idle[1], "%")
