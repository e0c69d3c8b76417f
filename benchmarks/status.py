"""The commands, Home and the buttons."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial

from benchmarks import busy
from benchmarks.figures import Figure, in_ms, p95
from benchmarks.seed import TEAMS, copy_name, fail_together
from benchmarks.stage import Stage
from tests.support import runs
from tests.support.bot import run_id_on, trigger, watch
from tests.support.slack import Person
from tests.support.slack_screen import Message

ROUNDS, STORM_ROUNDS, FAILURES_A_ROUND = 5, 3, 30
Samples = dict[str, list[float]]


class _Timings:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self.samples: Samples = defaultdict(list)

    def ask(self, form: str, typed: str, wanted: str, person: Person | None = None) -> Message:
        """By default it is the person's first word to the bot."""
        person, replies = person or self._stage.new_person(), []
        seconds = self._stage.seconds_to_answer(lambda: replies.append(person.command(typed)), wanted)
        self.samples[f"`{form}`"].append(seconds)
        return replies[0].wait_text(wanted)

    def status(self, form: str, text: str, wanted: str, person: Person | None = None) -> Message:
        return self.ask(f"/dag-status {form}".strip(), f"/dag-status {text}", wanted, person)

    def press(self, message: Message, text: str, method: str = "response_url", wanted: str = "") -> None:
        """By the one who sees the message."""
        click = partial(self._stage.slack.person(message.only_for).click, message.button(text))
        self.time(f"Button: {text}", click, method, wanted)

    def time(self, what: str, act: Callable[[], object], method: str, wanted: str = "") -> None:
        self.samples[what].append(self._stage.seconds_to_call(act, method, wanted))


def timed(stage: Stage, rounds: int, before_each: Callable[[int], None] = lambda _: None) -> Samples:
    airflow, admin, timings = stage.airflow, stage.admin, _Timings(stage)
    failed_run = run_id_on(trigger(admin, "bench_failing"))
    airflow.wait_run("bench_failing", failed_run, "failed")
    for number in range(rounds):
        stage.refill_slack_budgets()
        before_each(number)
        marked = runs.finish(airflow, "bench_held_3", "failed")
        # At the smaller size the last teams have no DAGs.
        team, dag_id = TEAMS[number % ROUNDS], copy_name(next(stage.unseen_copies))
        overview = timings.status("", "", "Running or queued")
        running = timings.status("running", "running", "1 to 10")
        timings.status("failed", "failed", "Failed")
        timings.status("mine", "mine", "bench_failing", admin)
        timings.status("PATTERN", f"{team}_*", "DAGs")
        timings.status("tag:TAG", f"tag:{team}", "DAGs")
        timings.status("owner:OWNER", "owner:airflow", "DAGs")
        dag = timings.status("DAG", dag_id, dag_id)
        queued = timings.status("DAG RUN", f"bench_held_1 {airflow.trigger('bench_held_1')}", "Queued")
        failed = timings.status("DAG RUN", f"bench_failing {failed_run}", "Failed")
        timings.ask("/dag-watch DAG", f"/dag-watch {dag_id}", "gets alerts")
        timings.time("Home", stage.new_person().home, "views.publish")
        timings.press(overview, "Show all")
        timings.press(running, "Details")
        timings.press(running, "Next")
        timings.press(dag, "Share to channel")
        timings.press(dag, "Details", "views.", "As of")
        timings.press(dag, "Trigger", "views.", "label")
        timings.press(failed, "Run again", "views.", "What should run")
        timings.press(failed, "Show log", "views.", "no region")
        timings.press(failed, "Show graph")
        timings.press(queued, "Notify me")
        timings.press(queued, "Cancel", wanted="Cancelling")
        timings.press(
            timings.status("DAG RUN", f"bench_held_3 {marked}", "failed"), "Retry", wanted="Retrying"
        )
        idle = timings.status("DAG", dag_id, "Paused")
        timings.press(idle, "Unpause", wanted="Trigger")
        timings.press(idle, "Pause", "views.", "Why")
    return timings.samples


def _figures(stage: Stage, samples: Samples, when: str) -> Iterator[Figure]:
    for what, seconds in samples.items():
        yield in_ms(f"{what}{when}, slowest", max(seconds))
    every = [one for seconds in samples.values() for one in seconds]
    yield in_ms(f"Any command or click{when}, p95", p95(every), stage.allowing(2, 0, 0.2))


def status(stage: Stage) -> Iterator[Figure]:
    yield from _figures(stage, timed(stage, ROUNDS), "")


def in_a_storm(stage: Stage) -> Iterator[Figure]:
    ((person, channel),) = stage.new_people(1)
    watch(person, "*", channel)

    def fail(number: int) -> None:
        fail_together(stage.airflow, stage.size.dags // 2 + number * FAILURES_A_ROUND, FAILURES_A_ROUND)

    with busy.backfill(stage, 2022):
        yield from _figures(stage, timed(stage, STORM_ROUNDS, fail), " during a backfill and a storm")
    stage.slack.wait_message(channel, "DAGs failed")
    person.command("/dag-watch off *", channel).wait_text()
