"""From the end of a run to its message in Slack."""

import random
import statistics
import time
from collections.abc import Iterator

from benchmarks.figures import Figure, Target, in_ms, p95
from benchmarks.stage import POST, Stage
from bot.runs.service.poller import MAX_YOUNG
from tests.support import runs
from tests.support.bot import run_id_on, trigger, watch

WAVES = 3
NOTIFIER_GRACE_SECONDS = 5
WATCHED_DAGS = [f"bench_held_{index}" for index in range(10, 20)]


def young(stage: Stage) -> Iterator[Figure]:
    """Waves of real runs, back to back, each announced by both the bot and SlackNotifier."""
    slack, chance = stage.slack, random.Random(0)
    slack.invite_bot(slack.add_channel("notifier"))
    stage.airflow.set_connection(
        "sandbox", "slack", password=slack.bot_token, extra=f'{{"base_url": "{slack.api_url}"}}'
    )
    people, ended_at, by_bot = stage.new_people(MAX_YOUNG), {}, []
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
    last_at = time.time() + NOTIFIER_GRACE_SECONDS
    slack.wait(
        lambda: (
            len({one.text for one in slack.messages("notifier")}) == len(ended_at) or time.time() > last_at
        )
    )
    posts = [call for call in slack.calls_to(POST) if not call.error]
    first_at = {call.arguments.get("text"): call.at for call in reversed(posts)}
    by_notifier = [
        first_at[text] - at for run_id, at in ended_at.items() if (text := f"{run_id} succeeded") in first_at
    ]
    # Both must make the post, which is on its way to Slack for half a round trip.
    ours, theirs = (statistics.median(one) - stage.to_slack.round_trip / 2 for one in (by_bot, by_notifier))
    yield in_ms("A young run's end to its notice, without the post, median", ours, is_headline=True)
    yield in_ms("Baseline: `SlackNotifier` on the same runs, median", theirs)
    yield Figure("Runs that `SlackNotifier` did not announce", len(ended_at) - len(by_notifier))
    yield Figure("That notice, as a share of `SlackNotifier`", ours / theirs, "", Target("at most", 0.5, 3))
    yield Figure(
        "That notice, later than `SlackNotifier` by", (ours - theirs) * 1000, "ms", Target("at most", 100, 2)
    )


def any_run(stage: Stage) -> Iterator[Figure]:
    """Runs that the bot did not start, and so finds only in the feed. They fail, and later ones succeed."""
    airflow, samples = stage.airflow, []
    people = stage.new_people(len(WATCHED_DAGS))
    for dag_id, (person, channel) in zip(WATCHED_DAGS, people, strict=True):
        watch(person, dag_id, channel)
    for _, channel in people:
        stage.slack.wait_message(channel, "turned on alerts")
    for state, word in (("failed", "failed"), ("success", "a newer run succeeded")):
        since, run_ids = len(stage.slack.calls), []
        for dag_id in WATCHED_DAGS:
            run_ids.append(runs.finish(airflow, dag_id, state))
            time.sleep(0.4)
        for run_id, (_, channel) in zip(run_ids, people, strict=True):
            stage.slack.wait_message(channel, word, replies=True)
            samples.append(
                stage.wait_call(POST, channel.id, since).at - stage.time_in_airflow(run_id, "end_date")
            )
    yield Figure("Any run's end to its alert, p95", p95(samples), "s", Target("at most", 6))
