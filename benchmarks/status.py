"""/dag-status, Home and the buttons."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from benchmarks.figures import Figure, Target, in_ms, p95
from benchmarks.seed import TEAMS, copy_name
from benchmarks.stage import Stage
from tests.support import runs
from tests.support.bot import run_id_on, trigger
from tests.support.slack_screen import Message

ROUNDS = 10
TARGET = Target("under", 300)


class _Timings:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self.samples: dict[str, list[float]] = defaultdict(list)

    def ask(self, form: str, text: str, wanted: str) -> Message:
        acks = len(self._stage.slack.acks)
        reply = self._stage.admin.command(f"/dag-status {text}")
        self.samples[f"`{f'/dag-status {form}'.strip()}`"] += self._stage.ack_seconds(acks)
        return reply.wait_text(wanted, timeout=5)

    def press(self, message: Message, text: str, method: str = "response_url", wanted: str = "") -> None:
        click = partial(self._stage.admin.click, message.button(text))
        self.samples[f"Button: {text}"].append(self._stage.seconds_to_call(click, method, wanted))

    def open_home(self) -> None:
        self.samples["Home"].append(self._stage.seconds_to_call(self._stage.admin.home, "views.publish"))


def status(stage: Stage) -> Iterator[Figure]:
    airflow, admin, timings = stage.airflow, stage.admin, _Timings(stage)
    failed_run = run_id_on(trigger(admin, "bench_failing"))
    airflow.wait_run("bench_failing", failed_run, "failed")
    for number in range(ROUNDS):
        stage.refill_slack_budgets()
        team, dag_id = TEAMS[number % len(TEAMS)], copy_name(number)
        overview = timings.ask("", "", "Running or queued")
        running = timings.ask("running", "running", "1 to 10")
        timings.ask("failed", "failed", "Failed")
        timings.ask("mine", "mine", "bench_failing")
        timings.ask("PATTERN", f"{team}_*", "DAGs")
        timings.ask("tag:TAG", f"tag:{team}", "DAGs")
        timings.ask("owner:OWNER", "owner:airflow", "DAGs")
        dag = timings.ask("DAG", dag_id, "succeeded")
        queued = timings.ask("DAG RUN", f"bench_held_1 {airflow.trigger('bench_held_1')}", "Queued")
        failed = timings.ask("DAG RUN", f"bench_failing {failed_run}", "Failed")
        timings.open_home()
        timings.press(overview, "Show all")
        timings.press(running, "Details")
        timings.press(running, "Next")
        timings.press(dag, "Share to channel")
        timings.press(dag, "Trigger", "views.open")
        timings.press(failed, "Run again", "views.open")
        timings.press(failed, "Show log", "views.update", "no region")
        timings.press(failed, "Show graph")
        timings.press(queued, "Notify me")
        timings.press(queued, "Cancel", wanted="Cancelling")
        marked = runs.finish(airflow, "bench_held_3", "failed")
        timings.press(timings.ask("DAG RUN", f"bench_held_3 {marked}", "failed"), "Retry", wanted="Retrying")
        idle = timings.ask("DAG", "bench_held_4", "Paused")
        timings.press(idle, "Unpause", wanted="Active")
        timings.press(idle, "Pause", wanted="Paused")
    for what, samples in timings.samples.items():
        yield in_ms(f"{what}, p95", p95(samples), TARGET)
