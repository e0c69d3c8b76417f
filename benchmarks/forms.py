"""From /trigger to a run."""

import random
import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Barrier

from benchmarks import baselines
from benchmarks.figures import Figure, Target, in_ms, p95
from benchmarks.seed import copy_name
from benchmarks.stage import POST, Stage
from bot.demo.sandbox.workspace import Channel
from tests.support.bot import run_id_on
from tests.support.slack import Person
from tests.support.waiting import wait_for

DAG, LAST_FIELD = "bench_form", "comment"
SAMPLES = 40
SLOW_SECONDS, SLOW_SAMPLES = 5, 5


def form(stage: Stage) -> Iterator[Figure]:
    samples, calls = [], []
    for _ in range(1 + SAMPLES):
        before = len(stage.slack.calls)
        reply = stage.jane.command(f"/trigger {DAG}")
        sent_at = stage.slack.acks[-1].sent_at
        modal = reply.modal(LAST_FIELD)
        on_path = [call for call in stage.slack.calls[before:] if not call.method.startswith("chat.")]
        samples.append(on_path[-1].at - sent_at)
        calls.append(len(on_path))
        modal.close()
        time.sleep(0.1)
    yield in_ms("`/trigger DAG` to the full form, p95", p95(samples[1:]), Target("under", 50, True))
    yield in_ms("– a person's first", samples[0])
    yield Figure("– Slack calls on the path, p95", p95(calls[1:]), "", Target("at most", 1, True))
    in_ui = baselines.seconds_to_form_in_ui(stage.airflow, DAG, "label")
    yield in_ms("– baseline: Airflow's UI to its form, median", in_ui)
    faster = in_ui / statistics.median(samples[1:])
    yield Figure("– times faster, by medians", faster, "", Target("at least", 20, True))


def slow(stage: Stage) -> Iterator[Figure]:
    with stage.behind_proxy() as proxy:
        # The bot has signed in by the time that Airflow slows down.
        stage.jane.command("/trigger bench_held_0").modal("label").close()
        proxy.slow(SLOW_SECONDS)
        people = [person for person, _ in stage.new_people(SLOW_SAMPLES)]
        since = len(stage.slack.calls)
        samples = [
            stage.seconds_to_call(partial(person.command, f"/trigger {DAG}"), "views.open")
            for person in people
        ]
        first_sent_at = stage.slack.acks[-SLOW_SAMPLES].sent_at
        for person in people:
            person.modal(LAST_FIELD)
        filled = stage.wait_call("views.update", LAST_FIELD, since).at - first_sent_at
    yield in_ms("Airflow answers in 5 s: to a modal, slowest", max(samples), Target("at most", 300))
    yield Figure("– to the filled-in form", filled, "s")


def search(stage: Stage) -> Iterator[Figure]:
    """Each keystroke of a name, then the name in words, then with a slip."""
    picker = stage.jane.command("/trigger").modal()
    samples = []
    for number in random.Random(0).sample(range(stage.size.dags // 2), 5):
        name = copy_name(number)
        typed = [name[:length] for length in range(len(name) + 1)]
        for query in (*typed, name.replace("_", " "), name[:2] + name[3:]):
            samples.append(stage.seconds_to_ack(partial(picker.options, "DAG", query)))
            time.sleep(0.03)
        assert any(name in option for option in picker.options("DAG", name)), f"{name} was not found"
    picker.close()
    yield in_ms("DAG search, p95", p95(samples), Target("under", 30))


def submission(stage: Stage) -> Iterator[Figure]:
    to_run, to_card, cards = [], [], []
    for person, channel in stage.new_people(10) * 2:
        label = f"{stage.unique('submitted')}."
        modal = person.command(f"/trigger {DAG} label={label}", channel).modal(LAST_FIELD)
        acks = len(stage.slack.acks)
        to_card.append(stage.seconds_to_call(modal.submit, POST, label))
        cards.append((stage.slack.wait_message(channel, label), stage.slack.acks[acks].sent_at))
        time.sleep(0.6)
    for card, sent_at in cards:
        card.wait_reply("succeeded")
        to_run.append(stage.time_in_airflow(run_id_on(card), "queued_at") - sent_at)
    yield in_ms("Submit to run created, p95", p95(to_run), Target("under", 150))
    yield in_ms("Submit to card posted, p95", p95(to_card), Target("under", 150))


def crowd(stage: Stage) -> Iterator[Figure]:
    """People whom the bot has never seen open a form, submit it and ask for the status."""
    people = stage.new_people(stage.size.people)
    together = Barrier(len(people), timeout=60)

    def visit(person: Person, channel: Channel) -> bool:
        together.wait()
        modal = person.command(f"/trigger {DAG} label={person.name}", channel).modal(LAST_FIELD)
        together.wait()
        is_taken: bool = modal.submit().closed
        together.wait()
        person.command("/dag-status", channel)
        return is_taken

    acks = len(stage.slack.acks)
    with ThreadPoolExecutor(len(people)) as pool:
        taken = sum(pool.map(visit, *zip(*people, strict=True)))
    slowest = max(stage.ack_seconds(acks))
    yield in_ms("People at once: slowest acknowledgement", slowest, Target("at most", 1000))
    yield Figure("– submissions refused or not acknowledged", len(people) - taken, "", Target("at most", 0))
    # So that the next row does not measure this one's runs.
    unfinished = "SELECT 1 FROM runs WHERE dag_id = :dag_id AND endings = 0"
    wait_for(lambda: not stage.bot.sql(unfinished, dag_id=DAG), 180, interval=0.5)
