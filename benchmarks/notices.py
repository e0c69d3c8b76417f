"""From the end of a run to its message in Slack."""

import math
import random
import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from benchmarks.figures import Figure, Target, in_ms, p95
from benchmarks.stage import POST, Stage
from bot.demo.sandbox.budgets import CHANNEL_BURST, CHANNEL_POSTS_A_SECOND
from bot.demo.sandbox.workspace import Channel
from bot.engine.runs.poller import MOST_YOUNG
from tests.support import runs
from tests.support.bot import run_id_on, submit, trigger, watch

WAVES = 3
NOTIFIER_GRACE_SECONDS = 5
WATCHED_DAGS = [f"bench_held_{index}" for index in range(10, 20)]
RUNS_A_CHANNEL = 40


def young(stage: Stage) -> Iterator[Figure]:
    """Waves of real runs, back to back, each announced by both the bot and SlackNotifier."""
    slack, chance = stage.slack, random.Random(0)
    slack.invite_bot(slack.add_channel("notifier"))
    stage.airflow.set_connection(
        "sandbox", "slack", password=slack.bot_token, extra=f'{{"base_url": "{slack.api_url}"}}'
    )
    people, ended_at, by_bot = stage.new_people(MOST_YOUNG), {}, []
    for _ in range(WAVES):
        since = len(slack.calls)
        # The endings are over a second apart, so that the notifier stays within its channel's budget.
        cards = [
            trigger(person, f"bench_timed seconds={2 + 1.5 * index + chance.random() / 2:.2f}", channel)
            for index, (person, channel) in enumerate(people)
        ]
        for card in cards:
            told_at = stage.wait_call(POST, card.ts, since).at
            run_id = run_id_on(card)
            ended_at[run_id] = stage.time_in_airflow(run_id, "end_date")
            by_bot.append(told_at - ended_at[run_id])
    time.sleep(NOTIFIER_GRACE_SECONDS)
    posts = [call for call in slack.calls_to(POST) if not call.error]
    first_at = {call.arguments.get("text"): call.at for call in reversed(posts)}
    by_notifier = [
        first_at[text] - at for run_id, at in ended_at.items() if (text := f"{run_id} succeeded") in first_at
    ]
    ours, theirs = statistics.median(by_bot), statistics.median(by_notifier)
    yield in_ms("Run end to notice, five young runs, median", ours)
    yield in_ms("– baseline: `SlackNotifier` on the same runs, median", theirs)
    yield Figure("– runs that `SlackNotifier` did not announce", len(ended_at) - len(by_notifier))
    yield Figure("– as a share of `SlackNotifier`", ours / theirs, "", Target("at most", 0.5, True))


def any_run(stage: Stage) -> Iterator[Figure]:
    """Runs that the bot did not start, and so finds only in the feed. They fail, and later ones succeed."""
    airflow, samples = stage.airflow, []
    people = stage.new_people(len(WATCHED_DAGS))
    for dag_id, (person, channel) in zip(WATCHED_DAGS, people, strict=True):
        watch(person, dag_id, channel)
    for state, word in (("failed", "failed"), ("success", "recovered")):
        since, run_ids = len(stage.slack.calls), []
        for dag_id in WATCHED_DAGS:
            run_ids.append(runs.finish(airflow, dag_id, state))
            time.sleep(0.4)
        for run_id, (_, channel) in zip(run_ids, people, strict=True):
            stage.slack.wait_message(channel, word, replies=True)
            samples.append(
                stage.wait_call(POST, channel.id, since).at - stage.time_in_airflow(run_id, "end_date")
            )
    yield Figure("Run end to alert, any run, p95", p95(samples), "s", Target("at most", 6))


def burst(stage: Stage) -> Iterator[Figure]:
    slack, total = stage.slack, stage.size.ending_together
    channels = [channel for _, channel in stage.new_people(math.ceil(total / RUNS_A_CHANNEL))]
    each = total // len(channels)

    def start_run(channel: Channel) -> None:
        # Each by someone else, as the bot limits one person's runs a minute.
        person = slack.add_person(stage.unique("analyst"))
        channel.members.add(person.id)
        submit(person, f"bench_held_2 label={stage.unique('together')}", channel)

    with ThreadPoolExecutor(len(channels)) as pool:
        for _ in range(each):
            stage.refill_slack_budgets()
            list(pool.map(start_run, channels))
            time.sleep(0.4)
    slack.wait(lambda: all(len(slack.messages(channel)) == each for channel in channels), "every card", 180)
    # Until the budgets that the cards used are whole again, on the bot's side too.
    time.sleep(10)
    stage.refill_slack_budgets()
    since, ended_at = len(slack.calls), time.time()
    runs.end_together(stage.airflow, "bench_held_2", "success")

    def posted() -> dict[str, float]:
        accepted = (call for call in slack.calls[since:] if call.method == POST and not call.error)
        return {call.arguments.get("thread_ts", ""): call.at for call in accepted}

    threads = {card.ts for channel in channels for card in slack.messages(channel)}
    least = (each - CHANNEL_BURST) / CHANNEL_POSTS_A_SECOND
    while not threads <= posted().keys() and time.time() < ended_at + 4 * least:
        time.sleep(0.5)
    times = [at for thread, at in posted().items() if thread in threads]
    took = max(times) - ended_at
    yield Figure("Runs end together: notices missing", total - len(times), "", Target("at most", 0))
    yield Figure("– to the last notice", took, "s")
    yield Figure("– the least that Slack's budgets allow", least, "s")
    yield Figure("– times the least", took / least, "", Target("at most", 1.2))
