import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import pytest

from bot.airflow import meter as meter_module
from bot.airflow.meter import Meter
from bot.engine.runtime.pacing import CATALOG_SHARE, FEED_SHARE, SHARES, allowances

HOUR = 3600


class Simulation:
    """Jobs against a clock and a meter that move only when told to."""

    in_background = nullcontext

    def __init__(self):
        self.now = self.seconds = 0.0
        self.allowances = allowances(self, lambda: self.now)
        self.rounds = {job: [] for job in self.allowances}

    def spent(self):
        return self.seconds

    def run(self, duration, answer_seconds, eager=(), repeating=()):
        """Returns the share of that time that was spent."""
        end, before = self.now + duration, self.seconds
        while self.now < end:
            self.now += 0.25
            for job in eager:
                if self.allowances[job].credit > 0:
                    self._round(job, answer_seconds)
            for job, interval in repeating:
                if self.allowances[job].is_due(interval):
                    self._round(job, answer_seconds)
        return (self.seconds - before) / duration

    def _round(self, job, seconds):
        with self.allowances[job].charging():
            self.seconds += seconds
        self.rounds[job].append(self.now)


def test_the_shares_add_up_to_less_than_a_tenth():
    assert CATALOG_SHARE + sum(share.fraction for share in [*SHARES.values(), FEED_SHARE]) < 0.1


@pytest.mark.parametrize("answer_seconds", [0.02, 0.1, 0.4])
def test_an_eager_job_takes_its_share_however_long_the_answers_are(answer_seconds):
    share = Simulation().run(HOUR, answer_seconds, eager=["feed"])
    assert share == pytest.approx(FEED_SHARE.fraction, rel=0.05)


@pytest.mark.parametrize("answer_seconds", [0.01, 0.03])
def test_eager_jobs_use_up_what_the_feed_leaves_and_never_delay_it(answer_seconds):
    simulation = Simulation()
    simulation.run(HOUR, answer_seconds, eager=SHARES, repeating=[("feed", 4)])
    share = simulation.run(HOUR, answer_seconds, eager=SHARES, repeating=[("feed", 4)])
    assert 0.09 < share < 0.1
    assert len(simulation.rounds["feed"]) == 2 * HOUR / 4


def test_a_loan_that_two_jobs_take_at_once_is_paid_in_full_by_the_lender():
    simulation = Simulation()
    feed, first, second = (simulation.allowances[job] for job in ("feed", "inspect", "sweep"))
    saved = feed.credit
    with first.charging(), second.charging():
        simulation.seconds += 2.5
    assert feed.credit == pytest.approx(saved - 2 * 2.5)


def test_a_dear_round_is_not_run_on_a_small_loan():
    share = Simulation().run(2 * HOUR, 0.1, eager=["inspect"], repeating=[("feed", 4)])
    assert share == pytest.approx(FEED_SHARE.fraction + SHARES["inspect"].fraction, rel=0.05)


def test_a_round_far_dearer_than_its_loan_makes_its_own_job_wait_and_not_the_feed():
    simulation = Simulation()
    with simulation.allowances["new DAGs"].charging():
        simulation.seconds += 50
    simulation.run(500, 0.1, eager=["new DAGs"], repeating=[("feed", 4)])
    assert not simulation.rounds["new DAGs"]
    assert len(simulation.rounds["feed"]) == 500 / 4


def test_a_job_that_repeats_does_not_rush_through_its_savings():
    simulation = Simulation()
    simulation.run(100, 0.3, repeating=[("questions", 3)])
    assert simulation.rounds["questions"] == [0.25, 3.25, 33.25, 63.25, 93.25]


def test_background_requests_take_turns_and_one_that_goes_ahead_is_not_charged_again(monkeypatch):
    monkeypatch.setattr(meter_module, "LONGEST_TURN_SECONDS", 60)
    meter, entered = Meter("turns"), threading.Event()

    def ask(context):
        with context(), meter.request(), meter.waiting():
            entered.set()
        return meter.spent()

    with ThreadPoolExecutor(1) as background, ThreadPoolExecutor(1) as at_once:
        with meter.in_background(), meter.request():
            waiting = background.submit(ask, meter.in_background)
            assert not entered.wait(0.2)
            assert at_once.submit(ask, nullcontext).result() == 0
        assert waiting.result() > 0
        assert at_once.submit(ask, nullcontext).result() > 0


def test_a_request_that_hangs_keeps_its_turn_only_for_a_moment():
    meter = Meter("hanging")

    def ask():
        with meter.in_background(), meter.request():
            return "answered"

    with ThreadPoolExecutor(1) as pool, meter.in_background(), meter.request():
        assert pool.submit(ask).result(30) == "answered"
