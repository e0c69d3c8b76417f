"""Polls stay under a tenth of one API worker, and owed work is limited only by the requests in flight."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import pairwise

import pytest

from bot.airflow import load
from bot.airflow.errors import Unavailable
from bot.airflow.load import MAX_IN_FLIGHT, Load, Priority, RequestQueue, at_least, priority
from bot.runs.service.progress import interval_by_cost
from tests.support.adapter import adapter_for
from tests.support.memory_airflow import Dag, MemoryAirflow, Task
from tests.support.proxy import API, Answer

_, HIGH, NORMAL, LOW, POLL_ENDINGS, POLL_YOUNG, POLL = Priority
TICK = 0.05


@dataclass
class Job:
    """Asks every `interval` seconds if it may. Each answer takes one of `costs`."""

    level: Priority
    interval: float
    costs: tuple
    asks_at: float = 0
    ticket: object = None
    answer_at: float | None = None
    sent: list = field(default_factory=list)
    longest_wait: float = 0

    def step(self, queue, now, chance):
        if self.answer_at is not None and now >= self.answer_at:
            queue.pacer.add_cost(self.level, self.sent[-1][1])
            queue.finish(self.ticket, now)
            self.ticket = self.answer_at = None
        if not self.ticket and now >= self.asks_at - 1e-6:
            self.ticket, self.asks_at = queue.join(self.level, now), now
        if self.ticket and self.answer_at is None and queue.try_send(self.ticket, now):
            self.sent.append((now, cost := chance.choice(self.costs)))
            self.longest_wait = max(self.longest_wait, now - self.asks_at)
            self.answer_at, self.asks_at = now + cost, now + self.interval

    @property
    def longest_gap(self):
        return max(later - earlier for (earlier, _), (later, _) in pairwise(self.sent))


def simulate(*jobs, seconds=300, seed=0):
    queue, chance = RequestQueue(), random.Random(seed)
    for tick in range(round(seconds / TICK)):
        for job in jobs:
            job.step(queue, tick * TICK, chance)


def shares_by_minute(*jobs, seconds=300):
    sent = [one for job in jobs for one in job.sent]
    return [sum(cost for at, cost in sent if start <= at < start + 60) / 60 for start in range(seconds - 59)]


def greedy_polls(lists, by_id=(0.01,)):
    return Job(POLL_ENDINGS, 4, lists), Job(POLL_YOUNG, 0, by_id), Job(POLL, 0, lists), Job(POLL, 0, by_id)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("lists", [(0.02, 0.04), (0.1, 0.15), (0.17, 0.17, 0.4), (0.3, 0.6), (1, 1.5)])
def test_greedy_polls_take_under_a_tenth_in_every_minute_and_none_starves(lists, seed):
    polls = greedy_polls(lists)
    simulate(*polls, seed=seed)
    shares = shares_by_minute(*polls)
    # What an answer costs is known only afterwards, so a minute can be over by one list of each kind.
    assert max(shares) < 0.1 + 2 * max(lists) / 60
    assert 0.075 < sum(shares) / len(shares) < 0.1
    assert all(len(poll.sent) > 1 for poll in polls)


@pytest.mark.parametrize("lists", [(0.02, 0.04), (0.17, 0.17, 0.4)])
def test_other_polls_never_delay_the_list_of_finished_runs(lists):
    endings, *others = greedy_polls(lists)
    simulate(endings, *others)
    assert endings.longest_gap < 4.5
    assert len(endings.sent) >= 74


def test_routine_polls_do_not_slow_the_polls_of_a_young_run():
    young = Job(POLL_YOUNG, 0.25, (0.01,), asks_at=100)
    simulate(Job(POLL_ENDINGS, 4, (0.02, 0.04)), young, *[Job(POLL, 0, (0.02, 0.04)) for _ in range(3)])
    assert young.longest_wait == 0


def test_several_young_runs_are_polled_at_full_speed_for_half_a_minute():
    young = Job(POLL_YOUNG, 0.25, (0.02, 0.04), asks_at=70)
    simulate(Job(POLL_ENDINGS, 4, (0.02, 0.04)), young, Job(POLL, 3, (0.02, 0.04)), seconds=100)
    assert len(young.sent) > 0.95 * 30 * 4


def test_routine_polls_get_the_share_that_the_others_leave():
    alone, crowded = Job(POLL, 0, (0.03,)), Job(POLL, 0, (0.03,))
    simulate(alone)
    simulate(crowded, Job(POLL_YOUNG, 0, (0.03,)))
    assert shares_by_minute(alone)[-1] > 0.05
    assert 0.009 < shares_by_minute(crowded)[-1] < 0.015


def test_owed_work_neither_waits_for_polls_nor_slows_them():
    owed = [Job(level, 0, (0.2, 0.5)) for level in (HIGH, HIGH, NORMAL, LOW)]
    endings, *others = greedy_polls((0.17, 0.17, 0.4))
    simulate(endings, *others, *owed)
    assert [job.longest_wait for job in owed] == [0] * 4
    assert endings.longest_gap < 4.5


def test_higher_priorities_get_more_and_nothing_starves():
    high, normal, low = ([Job(level, 0, (0.2,)) for _ in range(6)] for level in (HIGH, NORMAL, LOW))
    simulate(*low, *normal, *high, seconds=60)
    assert len(high[0].sent) > len(normal[0].sent) > len(low[0].sent) > 3
    assert max(job.longest_wait for job in low) < load.YIELD_SECONDS[LOW] + 2


@pytest.mark.parametrize("seconds", [0.2, 4, 60])
def test_a_large_runs_progress_leaves_most_of_the_share_to_other_polls(seconds):
    assert seconds / interval_by_cost(3000, 3000, seconds) < load.POLL_SHARE / 2


def test_a_small_run_does_not_wait_for_the_cost_of_a_large_one_in_its_batch():
    assert interval_by_cost(5, 3005, 4) == interval_by_cost(0, 0, 0) == 0
    assert interval_by_cost(3000, 6000, 8) == interval_by_cost(3000, 3000, 4)


def send_all(queue, level, now):
    """Returns how many requests of this priority can be in flight at once. All are then answered."""
    tickets = [queue.join(level, now) for _ in range(10)]
    sent = [ticket for ticket in tickets if queue.try_send(ticket, now)]
    for ticket in sent:
        queue.finish(ticket, now)
    for ticket in tickets[len(sent) :]:
        assert queue.try_send(ticket, now)
        queue.finish(ticket, now)
    return len(sent)


def test_lower_priorities_leave_half_of_the_places_free():
    assert [send_all(RequestQueue(), level, 0) for level in (HIGH, NORMAL, LOW)] == [4, 2, 2]


@pytest.mark.parametrize(("level", "places"), [(HIGH, MAX_IN_FLIGHT), (POLL_ENDINGS, 1)])
def test_requests_that_hang_give_up_their_places(level, places):
    queue = RequestQueue()
    assert all(queue.try_send(queue.join(level, 0), 0) for _ in range(places))
    waiting = queue.join(level, 0)
    assert not queue.try_send(waiting, load.SLOW_SECONDS - 0.1)
    assert queue.try_send(waiting, load.SLOW_SECONDS)


def test_each_slow_answer_halves_the_requests_in_flight_until_airflow_recovers():
    queue = RequestQueue()
    for now, expected in ((100, 2), (102, 1), (104, 1)):
        ticket = queue.join(HIGH, now)
        assert queue.try_send(ticket, now)
        queue.finish(ticket, now + 2)
        assert send_all(queue, HIGH, now + 2) == expected
    assert [send_all(queue, HIGH, now) for now in (110, 111, 116, 121, 900)] == [1, 2, 3, 4, 4]


class Client:
    """The real adapter and transport, on a clock that the test sets."""

    def __init__(self, airflow, pool):
        self.now, self.proxy, self._pool = 100.0, airflow.proxy, pool
        self._checks = threading.Semaphore(0)
        self.api = adapter_for(airflow)
        self.api.load._clock = self._read_clock
        self.api.version()

    def _read_clock(self):
        self._checks.release()
        return self.now

    def ask(self, level):
        return self._pool.submit(priority(level)(self.api.dag), "sales")

    def is_held(self, request):
        """True if the request has looked at the clock several times, and is still waiting."""
        self._checks = threading.Semaphore(0)
        return all(self._checks.acquire(timeout=30) for _ in range(6)) and not request.done()

    def refuse_once(self, status, headers=()):
        self.proxy.before(lambda _: Answer(status, b"busy", list(headers)), API, times=1)
        with pytest.raises(Unavailable):
            self.ask(NORMAL).result(30)


@pytest.fixture
def client():
    with MemoryAirflow(Dag("sales", Task("only"))) as airflow, ThreadPoolExecutor(8) as pool:
        yield (client := Client(airflow, pool))
        client.now += 1000


@pytest.mark.parametrize(("status", "header", "pause"), [(429, "7", 7), (503, "7", 7), (429, "86400", 60)])
def test_retry_after_holds_all_background_requests_but_no_person(client, status, header, pause):
    client.refuse_once(status, [("Retry-After", header)])
    client.now += pause - 0.1
    held = [client.ask(level) for level in (HIGH, POLL_ENDINGS)]
    assert client.api.dag("sales").dag_id == "sales"
    assert all(map(client.is_held, held))
    client.now += 0.2
    assert [request.result(30).dag_id for request in held] == ["sales"] * 2


@pytest.mark.parametrize(
    ("status", "headers", "places"),
    [(429, [], 2), (503, [], 2), (503, [("Retry-After", "soon")], 2), (500, [("Retry-After", "7")], 4)],
)
def test_an_overloaded_airflow_gets_fewer_requests_at_once_for_a_while(client, status, headers, places):
    client.refuse_once(status, headers)
    queue = client.api.load._queue
    assert send_all(queue, HIGH, client.now) == places
    assert send_all(queue, HIGH, client.now + 2 * load.RECOVERY_SECONDS) == MAX_IN_FLIGHT


def test_a_read_that_a_poll_finds_to_be_owed_is_not_paced(client):
    client.ask(POLL).result(30)
    with priority(POLL):
        client.api.load.add_cost(1)
        paced = client.ask(POLL)
        with at_least(NORMAL):
            assert client.api.dag("sales").dag_id == "sales"
    assert client.is_held(paced)
    client.now += 60
    assert paced.result(30).dag_id == "sales"


@pytest.mark.parametrize(
    ("round_trips", "answer", "cost"),
    [([], 0.05, 0.05), ([0.003], 0.05, 0.05), ([0.3, 0.045], 0.1, 0.06), ([0.3], 0.1, 0.025)],
)
def test_the_time_on_the_network_does_not_count_as_airflows(round_trips, answer, cost):
    measured = Load()
    for seconds in round_trips:
        measured.note_round_trip(seconds)
    measured.add_cost(answer, is_round_trip=True)
    assert measured.spent() == pytest.approx(cost)
