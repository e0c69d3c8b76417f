"""From /trigger to a run."""

import random
import statistics
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import partial

from benchmarks import baselines
from benchmarks.figures import Figure, Target, in_ms, p95
from benchmarks.seed import DAILY_DAGS, copy_name
from benchmarks.stage import POST, Stage
from tests.support.bot import run_id_on
from tests.support.slack import Person

DAG, LAST_FIELD = "bench_form", "comment"
SAMPLES = 40


def _seconds_to_form(stage: Stage, person: Person, dag_id: str) -> float:
    seconds = stage.seconds_to_call(partial(person.command, f"/trigger {dag_id}"), "views.", LAST_FIELD)
    person.modal(LAST_FIELD).close()
    return seconds


def form(stage: Stage) -> Iterator[Figure]:
    first = [_seconds_to_form(stage, stage.new_person(), f"{DAG}_{number}") for number in range(SAMPLES)]
    yield in_ms("First form of a new person and DAG, p95", p95(first), stage.allowing(2, 1, 0.05))
    stage.refill_slack_budgets()
    again = [_seconds_to_form(stage, stage.jane, DAG) for _ in range(1 + SAMPLES // 2)][1:]
    yield in_ms("The same form again, p95", p95(again))
    in_ui = baselines.seconds_to_form_in_ui(stage, [f"{DAG}_{number}" for number in range(4)], "label")
    yield in_ms("Baseline: Airflow's UI to its form, median", in_ui)
    share = statistics.median(first) / in_ui
    yield Figure("First form, as a share of Airflow's UI", share, "", Target("at most", 0.2))


def search(stage: Stage) -> Iterator[Figure]:
    """Each keystroke of a name, then the name in words, then with a slip."""
    picker = stage.jane.command("/trigger").modal()
    samples = []
    for number in random.Random(0).sample(range(stage.size.dags // 2), 2):
        name = copy_name(number)
        typed = [name[:length] for length in range(len(name) + 1)]
        for query in (*typed, name.replace("_", " "), name[:2] + name[3:]):
            samples.append(stage.seconds_to_ack(partial(picker.options, "DAG", query)))
            time.sleep(0.03)
        assert any(name in option for option in picker.options("DAG", name)), f"{name} was not found"
    picker.close()
    yield in_ms("DAG search, p95", p95(samples), is_headline=True)


def submission(stage: Stage) -> Iterator[Figure]:
    to_run, to_card, cards = [], [], []
    for person, channel in stage.new_people(10) * 2:
        next_at, label = time.monotonic() + 0.75, f"{stage.unique('submitted')}."
        modal = person.command(f"/trigger {DAG} label={label}", channel).modal(LAST_FIELD)
        acks = len(stage.slack.acks)
        to_card.append(stage.seconds_to_call(modal.submit, POST, label))
        cards.append((stage.slack.wait_message(channel, label), stage.ack(acks).sent_at))
        time.sleep(max(0, next_at - time.monotonic()))
    for card, sent_at in cards:
        card.wait_reply("succeeded")
        to_run.append(stage.time_in_airflow(run_id_on(card), "queued_at") - sent_at)
    yield in_ms("Submit to run created, p95", p95(to_run))
    yield in_ms("Submit to card posted, p95", p95(to_card), is_headline=True)


def preview(stage: Stage) -> Iterator[Figure]:
    last = datetime.now(UTC).date() - timedelta(2)
    samples = []
    for dag_id in DAILY_DAGS:
        modal = (
            stage.new_person()
            .command(f"/trigger {dag_id} for {last - timedelta(364)}..{last}")
            .modal("label")
        )
        samples.append(stage.seconds_to_call(modal.submit, "views.update", "will start"))
        modal.close(whole_stack=True)
    yield in_ms("Preview of 365 days, median", statistics.median(samples), 1)
