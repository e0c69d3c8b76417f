"""Random histories through the real engine, store and views, against a plain model of the truth."""

import re
import tempfile
from collections import Counter
from contextlib import ExitStack
from dataclasses import replace
from datetime import timedelta

import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from bot.features.alerts.model import OVERFLOW_MESSAGE, Status
from bot.kernel.model.dags import Selector
from bot.kernel.settings.file import AlertOptions
from bot.kernel.text import count
from tests.support.plain_model import DAGS, FAILED, FATES, START, Channel, Truth
from tests.support.watched_channel import ADA, SAM, SUBSCRIBER, watched_channel

picks = st.integers(0, 30)
run_types = st.sampled_from(["scheduled", "scheduled", "manual", "backfill"])
endings = st.sampled_from(["failed", "succeeded", "failed", "succeeded", "skipped"])


def text_of(message):
    texts = [block["text"] for block in message.blocks if "text" in block]
    texts += [one for block in message.blocks if block["type"] == "context" for one in block["elements"]]
    return re.sub(r"<http[^|>]*", "<", "\n".join(one["text"] for one in texts))


OVER = "Recovered|Th(is run|ese runs) recovered|Closed|Marked as a success|Deleted|Cancelled|Nothing ran"


def claims_of(message, incident):
    """What a reader takes from an alert: its heading, and the failed runs, which Details lists by ID."""
    text = text_of(message)
    heading = re.search(r"\*(.+?)\*", text)[1]
    counted = re.search(r"(\d+) runs? (?:still )?failed", heading)
    listed = incident.having(Status.FAILED) if counted else []
    failed = re.findall(r"run_\w+", text) if heading == "Failed" else [run.run_id for run in listed]
    assert not counted or int(counted[1]) == len(failed)
    if named := re.search(r"Still failed: (.*)", text):
        days = {f"{run.data_date:%a %-d %b}" for run in incident.having(Status.FAILED) if run.data_date}
        assert set(re.findall(r"\b\w{3} \d+ \w{3}\b", named[1])) <= days
    buttons = [
        one["action_id"]
        for block in message.blocks
        if block["type"] == "actions"
        for one in block["elements"]
    ]
    assert ("retry_all" in buttons) == (len(failed) > 1)
    return heading, sorted(failed)


class Histories(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.stack = ExitStack()
        self.bot = self.stack.enter_context(
            watched_channel(self.stack.enter_context(tempfile.TemporaryDirectory()))
        )
        self.channel, self.airflow, self.in_flight = Channel(), {}, []
        self.is_watching, self.subscription, self.closed = True, None, set()

    def teardown(self):
        self.stack.close()

    @initialize(days=st.lists(st.tuples(run_types, endings), min_size=2, max_size=4))
    def subscribe_and_run_some_days(self, days):
        self.subscribe((SAM,))
        for run_type, fate in days:
            self.start(0, run_type, fate, False, "a")

    def tick(self, seconds=1):
        return self.bot.tick(seconds)

    def pick(self, number, *fates):
        """Mostly of the first DAG, so that its history grows long."""
        runs = [run for run in self.airflow.values() if run.fate in fates]
        runs += [run for run in runs if run.dag_id == "a"] * 3
        return runs[number % len(runs)] if runs else None

    def happen(self, run, **changes):
        # An answer from just before the change may still be on its way.
        self.in_flight += [(run, self.tick())] if run.ref in self.airflow else []
        self.airflow[run.ref] = replace(run, **changes)
        if self.is_watching:
            self.deliver(self.airflow[run.ref], self.tick())
            self.settle()

    def deliver(self, truth, asked_at):
        self.channel.read(truth, asked_at, self.tick())
        if truth is self.airflow[truth.ref]:
            self.bot.put_in_airflow(truth)
        self.bot.read(truth, asked_at)

    def settle(self):
        self.channel.review(self.tick())
        self.bot.review()

    @rule(
        day=st.integers(0, 4),
        run_type=run_types,
        fate=endings | st.just("running"),
        has_card=st.booleans(),
        dag_id=st.just("a"),
    )
    def start(self, day, run_type, fate, has_card, dag_id):
        """On the first free day from this one. With five runs a DAG, an alert names them all."""
        runs = [Truth(dag_id, (day + more) % 5, run_type, "running", self.tick()) for more in range(5)]
        if run := next((one for one in runs if one.ref not in self.airflow), None):
            if has_card and run_type == "manual":
                self.channel.carded.add(run.ref)
                self.bot.add_card(run.ref)
            self.happen(run, fate=fate, ended_at=None if fate == "running" else self.tick())

    @rule(day=st.integers(0, 4), fate=endings)
    def start_every_dag(self, day, fate):
        for dag_id in DAGS:
            self.start(day, "scheduled", fate, False, dag_id)

    @rule(number=picks, fate=endings)
    def finish(self, number, fate):
        if run := self.pick(number, "running"):
            self.happen(run, fate=fate, ended_at=self.tick())

    @rule(number=picks, fate=endings | st.just("running"))
    def clear(self, number, fate):
        if run := self.pick(number, *FAILED, "succeeded", "cancelled", "marked success"):
            self.happen(
                run, fate=fate, started_at=self.tick(), ended_at=None if fate == "running" else self.tick()
            )

    @rule(number=picks)
    def mark(self, number):
        if run := self.pick(number, *FAILED, "succeeded", "running"):
            fate = "marked success" if run.fate in FAILED else "marked failed"
            self.happen(run, fate=fate, ended_at=run.ended_at or self.tick())

    @rule(number=picks)
    def cancel_from_slack(self, number):
        if run := self.pick(number, "running"):
            self.deliver(run, self.tick())
            self.bot.note_cancel(run.ref)
            self.happen(run, fate="cancelled", ended_at=self.tick())
            self.deliver(self.airflow[run.ref], self.tick())
            self.settle()

    @rule(number=picks)
    def move_end_time(self, number):
        """As Airflow 2 does when a stopped task's process exits."""
        run = self.pick(number, "cancelled", "marked failed")
        if run and self.channel.seen.get(run.ref) == run:
            self.happen(run, ended_at=self.tick())

    @rule(number=picks)
    def delete(self, number):
        if run := self.pick(number, *FAILED, "succeeded", "running"):
            self.happen(run, fate="deleted")

    @precondition(lambda self: self.in_flight)
    @rule(number=picks)
    def answer_late_or_again(self, number):
        for answer in self.in_flight[number % len(self.in_flight) :][::-1]:
            self.deliver(*answer)
        self.settle()

    @rule(order=st.randoms(use_true_random=False))
    def stop_or_catch_up(self, order):
        """While the bot is off it reads nothing; then it reads everything, in any order."""
        self.is_watching = not self.is_watching
        self.bot.restart()
        if self.is_watching:
            for run in order.sample(list(self.airflow.values()), len(self.airflow)):
                self.deliver(run, self.tick())
            self.settle()
            assert {ref: FATES[run.fate][0] for ref, run in self.channel.seen.items()} == {
                ref: FATES[self.airflow[ref].fate][0] for ref in self.channel.seen
            }

    @rule(seconds=st.sampled_from([70, 400, 4000]))
    def wait(self, seconds):
        self.tick(seconds)

    @rule(mentions=st.sampled_from([(SAM,), (SAM, ADA), ()]))
    def subscribe(self, mentions):
        """Or edit whom it mentions."""
        self.channel.since, self.channel.mentions = self.channel.since or self.tick(), mentions
        options = AlertOptions(mentions=mentions)
        if self.subscription:
            self.bot.edit(self.subscription, options)
        else:
            self.subscription = self.bot.subscribe(Selector("pattern", "*"), options)

    @precondition(lambda self: self.subscription and len(self.bot.incidents()) > 1)
    @rule()
    def unsubscribe(self):
        self.bot.unsubscribe(self.subscription)
        self.subscription = None
        self.channel.unsubscribe()

    @precondition(lambda self: self.channel.since)
    @rule(what=st.sampled_from(["a", "all"]))
    def mute_or_unmute(self, what):
        self.channel.muted ^= {what}
        self.channel.release()
        until = START + timedelta(days=99) if what in self.channel.muted else self.tick()
        target = {"dag_id": "a"} if what == "a" else {"subscription_pk": self.subscription.id}
        self.bot.mute_until(until, **target)

    def alerts(self):
        """Each incident that a reader can find, by its own alert or in an overflow list."""
        told = {one.id: one for root in self.bot.roots() for one in self.bot.reported_by(root)}
        return [(one.dag_id, *claims_of(self.bot.alert_of(one), one)) for _, one in sorted(told.items())]

    def expected_heading(self, dag_id, streak):
        streaks, failed = self.channel.streaks[dag_id], len(self.channel.failed_in(streak))
        if not streak.last_fate:
            return "No longer followed"
        if not streak.unresolved:
            return "Over"
        if not failed:
            return "Being retried"
        if streak.works and streak is streaks[-1]:
            return f"Working again, but {count(failed, 'run')} still failed"
        still = "" if failed == len(streak.runs) else "still "
        return "Failed" if len(streak.runs) == 1 else f"{count(failed, 'run')} {still}failed"

    @invariant()
    def alerts_say_what_is_so(self):
        expected = [
            (dag_id, self.expected_heading(dag_id, streak), self.channel.failed_in(streak))
            for dag_id, streaks in self.channel.streaks.items()
            for streak in streaks
            if streak.is_shown
        ]
        shown = [
            (dag_id, "Over" if re.fullmatch(OVER, heading) else heading, runs)
            for dag_id, heading, runs in self.alerts()
        ]
        assert sorted(shown) == sorted(expected)

    @invariant()
    def each_person_is_pinged_once_for_each_piece_of_news(self):
        pings = Counter(re.findall(r"<@(\w+)>", " ".join(self.bot.send())))
        # The notices of a run's card ping whoever started it.
        del pings[SUBSCRIBER]
        # An overflow list pings once for several incidents.
        assert pings.keys() == self.channel.pings.keys() and pings <= self.channel.pings
        self.channel.pings.clear()

    @invariant()
    def a_recovery_rests_on_a_success_that_is_no_older_than_the_latest_failure(self):
        for incident in [one for one in self.bot.incidents() if one.closed_at and one.id not in self.closed]:
            self.closed.add(incident.id)
            streaks = self.channel.streaks[incident.dag_id]
            if self.bot.messages() and "Recovered" in self.bot.alert_of(incident).text:
                last = streaks[-1]
                newest = max(last.last_fate, key=lambda ref: self.channel.seen[ref].day)
                is_fixed = not last.unresolved and last.last_fate[newest] == "succeeded"
                assert last.works or is_fixed
                seen = self.channel.seen.values()
                assert not any(run.fate in FAILED for run in seen if run.dag_id == incident.dag_id)

    @invariant()
    def overflow_lists_count_what_they_list_and_keep_the_channel_quiet(self):
        roots = self.bot.roots()
        for listing in (one for one in roots if one.kind == OVERFLOW_MESSAGE):
            text, told = text_of(self.bot.render(listing)), self.bot.reported_by(listing)
            assert re.findall(r"(\d+) more alerts?", text) == ([str(len(told))] if told else [])
            assert ("Over" in text) == bool(told and all(one.closed_at for one in told))
        assert sum(self.tick(0) - one.created_at < timedelta(minutes=1) for one in roots) <= 6


@pytest.mark.parametrize(
    "histories", [8, pytest.param(150, marks=[pytest.mark.slow, pytest.mark.timeout(1800)])]
)
def test_what_slack_shows_agrees_with_the_truth(histories):
    limits = settings(
        max_examples=histories,
        report_multiple_bugs=False,
        # Shrinking a failed history takes minutes, so only the slow test does it.
        phases=tuple(Phase) if histories > 8 else (Phase.generate,),
        stateful_step_count=40,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(Histories, settings=limits)
