"""500 submissions, with bookings and ranges, under seeded kills and faults.

SOAK_PEOPLE=3 is a short one. SOAK_MINUTES=60 spreads the work over an hour on two replicas, kills only the
second, and prints the memory of the first.
"""

import os
import random
import re
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest

from tests.support import runs
from tests.support.bookings import bring_time, far_time
from tests.support.bot import run_id_on, running_bots
from tests.support.days import span
from tests.support.slack import Slack
from tests.support.waiting import wait_for

DAG, SEED, PEOPLE = "held_soak", 2027, int(os.environ.get("SOAK_PEOPLE", "25"))
SECONDS = 60 * float(os.environ.get("SOAK_MINUTES", "0"))
pytestmark = [pytest.mark.soak, pytest.mark.timeout(1500 + SECONDS)]
# For each person, beside one range.
SUBMISSIONS, BOOKINGS, RANGE_DAYS = 20, 2, 3
RUNS = PEOPLE * (SUBMISSIONS + BOOKINGS)
# Its first revision is the one that it is stored with.
NOT_YET_DUE = "status = 'active' AND revision = 1"
AT_ONCE = 3
SECONDS_A_SUBMISSION = SECONDS * AT_ONCE / (PEOPLE * SUBMISSIONS)
QUESTIONS = ("", "mine", "failed", DAG)


def note_memory(done, bot):
    megabytes = []
    while SECONDS and not done.wait(60):
        megabytes.append(round(psutil.Process(bot.process.pid).memory_info().rss / 1e6))
    return megabytes


def cause_trouble(chance, done, bots, slack, proxy, airflow, tally):
    def kill():
        chance.choice(bots[1:] if SECONDS else bots).restart()

    def airflow_fault(start):
        def run():
            start()
            done.wait(chance.uniform(0.5, 2))
            proxy.heal()

        return run

    troubles = {
        "kill": kill,
        "429": lambda: slack.faults.rate_limit("chat.postMessage", 1, times=3),
        "5xx": lambda: slack.faults.server_error(chance.choice(["chat.postMessage", "chat.update"]), times=3),
        "lost post": lambda: slack.faults.lose_answer("chat.postMessage", times=2),
        "socket": slack.drop_sockets,
        "twice": lambda: slack.deliver_twice(3),
        "down": airflow_fault(proxy.down),
        "error page": airflow_fault(proxy.error_page),
        "token": airflow_fault(proxy.expire_token),
        "lost trigger": lambda: proxy.lose_answer("POST .*/dagRuns$", times=3),
    }
    while not done.wait(chance.uniform(0.3, 2) * max(1, SECONDS_A_SUBMISSION)):
        name = chance.choice([*troubles, "kill"])
        bring_time(bots[0], which=NOT_YET_DUE)
        troubles[name]()
        tally[name] += 1
        runs.end_together(airflow, DAG, chance.choice(["success", "success", "failed"]))


def submit_stubbornly(person, place, values):
    """As a person would: when the form shows an error, or nothing, try again."""
    form = None
    while form is None:
        try:
            form = person.command(f"/trigger {DAG} {values}", place).modal("label", timeout=6)
            if " for " in values:
                assert form.submit().pushed
                form.wait_text("will start", timeout=15)
        except AssertionError:
            form = None
            time.sleep(1)
    while not form.closed and not (submission := form.submit()).closed:
        if submission.pushed:
            # A confirmation has no field to show an error at, so that comes on top of it, with Back.
            form.close()
        time.sleep(0.5)


@pytest.mark.parametrize("database", ["postgresql"] if SECONDS else ["sqlite", "postgresql"])
def test_every_submission_booking_and_day_runs_once_and_is_told_once(
    tmp_path, airflow3, proxy_for, postgres_url, database
):
    runs.forget(airflow3, DAG)
    proxy, done, tally = proxy_for(airflow3), threading.Event(), Counter()
    with (
        Slack(budget_scale=10, timeout=120) as slack,
        running_bots(tmp_path, slack, paces_polls=True) as start,
    ):
        shared = {"DAGBOT_DATABASE_URL": postgres_url} if database == "postgresql" else {}
        bots = [
            start(proxy, "[limits]\ntriggers_per_minute = 100", **shared) for _ in range(2 if shared else 1)
        ]
        people = [slack.add_person(f"analyst.{index}") for index in range(PEOPLE)]
        places = [slack.add_channel(f"team-{index}") for index in range(PEOPLE)]
        for_ranges = slack.add_channel("ranges")
        for_ranges.members.update(person.id for person in people)
        slack.invite_bot(for_ranges)
        for person, place in zip(people, places, strict=True):
            place.members.add(person.id)
            slack.invite_bot(place)

        def one_persons_day(index):
            person, last = people[index], 2 + index * RANGE_DAYS
            submit_stubbornly(person, for_ranges, f"label=p{index} for {span(last + RANGE_DAYS - 1, last)}")
            for number in range(BOOKINGS):
                submit_stubbornly(person, places[index], f"label=p{index}b{number} at {far_time(person)}")
            for number in range(SUBMISSIONS):
                submit_stubbornly(person, places[index], f"label=p{index}n{number}")
                if SECONDS:
                    # The answer may be lost with a socket or a bot.
                    with suppress(AssertionError):
                        person.command(f"/dag-status {QUESTIONS[number % len(QUESTIONS)]}", places[index])
                    turns = index // AT_ONCE * SUBMISSIONS + number + 1
                    time.sleep(max(0, began + turns * SECONDS_A_SUBMISSION - time.monotonic()))

        began = time.monotonic()
        with ThreadPoolExecutor(2) as background, ThreadPoolExecutor(AT_ONCE) as pool:
            memory = background.submit(note_memory, done, bots[0])
            trouble = background.submit(
                cause_trouble, random.Random(SEED), done, bots, slack, proxy, airflow3, tally
            )
            try:
                list(pool.map(one_persons_day, range(PEOPLE)))
            finally:
                done.set()
            trouble.result()
        proxy.heal()

        def notices():
            everything = [one for place in places for one in slack.messages(place, replies=True)]
            # A thread may also say that its start was late, or that a twin could not be looked for in time.
            replies = [one for one in everything if one.thread_ts and "too slow" not in one.text]
            return [one for one in replies if re.match(r"@\S+ (✅|☑️|❌|❔|⏭️|🚫|⚠️) ", one.text)]

        def all_told():
            runs.end_together(airflow3, DAG, "success")
            bring_time(bots[0], which=NOT_YET_DUE)
            return len(notices()) >= RUNS and not bots[0].sql(
                "SELECT 1 FROM ranges WHERE finished_at IS NULL"
            )

        wait_for(all_told, 600, interval=2, what=lambda: f"more than {len(notices())} notices")
        unsent = "SELECT 1 FROM messages WHERE ts IS NULL AND kind != 'picture'"
        wait_for(lambda: not bots[0].sql(unsent), 120)
        every_run = runs.run_ids(airflow3, DAG)
        started = [run_id for run_id in every_run if "__for_" not in run_id]
        posted = [message for place in places for message in slack.messages(place)]
        cards = [message for message in posted if "booked by" not in message.text]
        assert (len(started), len(posted) - len(cards)) == (RUNS, PEOPLE * BOOKINGS)
        days = [run_id.partition("__for_")[2] for run_id in every_run if "__for_" in run_id]
        assert len(days) == len(set(days)) == PEOPLE * RANGE_DAYS
        assert len(slack.messages(for_ranges)) == PEOPLE
        assert sorted(map(run_id_on, cards)) == sorted(started)
        assert sorted(one.thread_ts for one in notices()) == sorted(card.ts for card in cards)
        assert tally["kill"] >= min(3, PEOPLE // 3)
        print(dict(tally), "The first bot's memory, each minute (MB):", memory.result())
        # A killed bot cannot acknowledge, and neither can one whose socket was dropped.
        slack.violations[:] = [one for one in slack.violations if one.kind != "missed_ack"]
    runs.forget(airflow3, DAG)
