import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest

from bot.airflow import budget as budgets
from bot.airflow.budget import CAPACITY_SECONDS, Bucket, Budget, Priority, Waiter, next_in_line, priority

HOUR = 3600


def simulate(jobs, answer_seconds, duration=2 * HOUR):
    """Each job is a priority and its pause between requests. Returns when each job's requests were sent."""
    now, bucket, sent = 0.0, Bucket(0), defaultdict(list)
    asks_at = dict.fromkeys(range(len(jobs)), 0.0)
    while now < duration:
        waiting = [Waiter(at + jobs[n][0].patience, jobs[n][0], n) for n, at in asks_at.items() if at <= now]
        if chosen := next_in_line(waiting, bucket.balance(now), now):
            sent[chosen.thread].append(now)
            now += answer_seconds
            bucket.charge(answer_seconds, now)
            asks_at[chosen.thread] = now + jobs[chosen.thread][1]
        else:
            now += 0.25
    return sent


def longest_gap(times):
    return max(later - earlier for earlier, later in pairwise(times))


@pytest.mark.parametrize("answer_seconds", [0.05, 0.4, 1.5])
def test_greedy_jobs_together_get_just_under_a_tenth_however_slow_the_answers_are(answer_seconds):
    sent = simulate([(level, 0) for level in list(Priority)[1:]], answer_seconds)
    assert 0.085 < sum(map(len, sent.values())) * answer_seconds / (2 * HOUR) < 0.1


def test_a_backlog_of_routine_work_never_delays_the_feed():
    sent = simulate([(Priority.FEED, 4), *[(Priority.ROUTINE, 0)] * 3], 0.2)
    assert longest_gap(sent[0]) < 5
    assert len(sent[1]) > 400


def test_urgent_work_gets_the_most_and_starves_nothing():
    sent = simulate([(Priority.ENDING, 0), (Priority.FEED, 4), (Priority.ROUTINE, 0)], 0.1)
    assert len(sent[0]) > len(sent[1]) > len(sent[2])
    assert longest_gap(sent[1]) < 10
    assert longest_gap(sent[2]) < 40


def ask(budget, level, entered=None):
    with priority(level), budget.turn():
        if entered:
            entered.set()
        return "answered"


def test_an_empty_bucket_holds_background_requests_until_it_refills_but_no_person():
    now, entered = [0.0], threading.Event()
    budget = Budget(lambda: now[0])
    with priority(Priority.FEED):
        budget.charge(10 * CAPACITY_SECONDS)
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(ask, budget, Priority.FEED, entered)
        assert ask(budget, Priority.PERSON) == "answered"
        assert not entered.wait(0.3)
        now[0] = 30
        assert waiting.result(30) == "answered"


def test_background_requests_take_turns_but_not_behind_one_that_hangs():
    now, entered = [0.0], threading.Event()
    budget = Budget(lambda: now[0])
    with ThreadPoolExecutor(2) as pool, priority(Priority.ROUTINE), budget.turn():
        waiting = pool.submit(ask, budget, Priority.FEED, entered)
        assert pool.submit(ask, budget, Priority.ENDING).result(30) == "answered"
        assert not entered.wait(0.3)
        now[0] = budgets.LONGEST_TURN_SECONDS
        assert waiting.result(30) == "answered"


@pytest.mark.parametrize(("is_ending_expected", "list_seconds"), [(True, 0.02), (False, 0.3), (True, 0.3)])
def test_slow_lists_pause_only_while_a_run_is_about_to_end(is_ending_expected, list_seconds):
    now, entered = [0.0], threading.Event()
    budget = Budget(lambda: now[0])
    if is_ending_expected:
        ask(budget, Priority.ENDING)
    with priority(Priority.ROUTINE), budget.turn():
        budget.charge(list_seconds)
    with ThreadPoolExecutor(2) as pool:
        waiting = pool.submit(ask, budget, Priority.MESSAGE, entered)
        if is_ending_expected and list_seconds > budgets.SLOW_SECONDS:
            for level in (Priority.ENDING, Priority.FEED):
                assert pool.submit(ask, budget, level).result(30) == "answered"
            assert not entered.wait(0.3)
            now[0] = budgets.LONGEST_PAUSE_SECONDS
        assert waiting.result(30) == "answered"


@pytest.mark.parametrize(
    ("round_trips", "answer", "charged"),
    [([], 0.05, 0.05), ([0.003], 0.05, 0.05), ([0.3, 0.045], 0.1, 0.06), ([0.3], 0.1, 0.025)],
)
def test_the_time_on_the_network_is_not_charged_to_airflow(round_trips, answer, charged):
    budget = Budget()
    for seconds in round_trips:
        budget.note_round_trip(seconds)
    budget.charge(answer, is_round_trip=True)
    assert budget.spent() == pytest.approx(charged)
