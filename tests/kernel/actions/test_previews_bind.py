"""Each action changes what its preview listed and nothing else, whatever happens before its write.

The DAGs are paused and their tasks' states are set by hand, so that only a write can change anything.
"""

import uuid

import pytest

from tests.support import runs, tasks
from tests.support.airflow_client import run_path
from tests.support.bot import alerts, run_id_on, trigger, watch
from tests.support.memory_airflow import Dag, Task, succeed
from tests.support.memory_airflow.real_server import RealAirflow
from tests.support.proxy import DROP, Answer
from tests.support.snapshots import WRITES, differences, frozen_before_writes, is_write, snapshot
from tests.support.waiting import wait_for

pytestmark = pytest.mark.every_release
NAMES = "retry stale early rerun mark moved cancel restarted all start unpause hold".split()  # noqa: SIM905
TASKS = [
    Task("load", succeed()),
    *(Task(name, succeed(), after=["load"]) for name in ("publish", "mail")),
    Task("part", copies=[[succeed()]] * 2),
    Task("aside", succeed()),
]
FAILED = {"load": "failed", "publish": "upstream_failed", "mail": "upstream_failed"}
BLOCKED = ("load", "publish", "mail")


class Stage:
    def __init__(self, airflow):
        self.airflow, self.stem = airflow, f"pb{uuid.uuid4().hex[:6]}"
        self.dag_ids = [self.dag(name) for name in NAMES]
        self.cards = {}
        airflow.declare(self.stem, *(Dag(dag_id, *TASKS, paused=True) for dag_id in self.dag_ids))

    def dag(self, name):
        return f"{self.stem}_{name}"

    def run(self, name):
        return self.dag(name), run_id_on(self.cards[name])

    def start(self, person, name, state, **tasks):
        self.cards[name] = trigger(person, self.dag(name)).wait_text("Queued")
        self.set(*self.run(name), state, **tasks)
        return self.cards[name]

    def set(self, dag_id, run_id, state, **tasks):
        """Tasks that are not named have succeeded."""
        runs.set_states(self.airflow, dag_id, run_id, state, tasks)

    def of_run(self, name, *labels):
        return of_run(*self.run(name), *labels)

    def snapshot(self):
        return snapshot(self.airflow, self.dag_ids)


def of_run(dag_id, run_id, *labels):
    """In a snapshot, the names of a run and of these tasks."""
    return {f"{dag_id} {run_id}", *(f"{dag_id} {run_id} {label}" for label in labels)}


@pytest.fixture
def stage(airflow, slack):
    # Following this many runs takes long on a busy Airflow.
    slack.timeout = 150
    made = Stage(RealAirflow(airflow))
    yield made
    runs.forget(airflow, f"{made.stem}%")
    airflow.remove_dags(made.stem)


def task_preview(person, card, task, action):
    return tasks.preview(person, card, task, action, "Checked").wait_text(task).wait_text("Preview")


def confirm(form):
    form.submit()
    form.wait_text("will say what came of it").close()


def unpause_button(person, dag_id):
    return person.command(f"/dag-status {dag_id}").wait_text(dag_id).button("Unpause")


def two_failed_runs(stage, slack, person):
    """Returns their IDs, and their alert."""
    dag_id = stage.dag("all")
    watch(person, dag_id, "general")
    run_ids = [stage.airflow.trigger(dag_id) for _ in range(2)]
    for run_id in run_ids:
        runs.make_scheduled(stage.airflow, dag_id, run_id)
        stage.set(dag_id, run_id, "failed", **FAILED)
    alert = slack.wait(lambda: next((a for a in alerts(slack, "general") if "Retry all" in a.buttons), None))
    return run_ids, alert


def audited(bot, action, dag_id):
    rows = bot.sql("SELECT result, detail FROM audit WHERE action = :a AND dag_id = :d", a=action, d=dag_id)
    return tuple(rows[-1])


def test_what_changed_between_a_preview_and_its_write_is_left_alone(
    start_on_each, each_airflow, proxy_for, slack, ada
):
    stage, proxy = Stage(each_airflow), proxy_for(each_airflow)
    bot = start_on_each(**proxy.environment())
    for name in ("retry", "stale", "rerun", "mark", "moved"):
        stage.start(ada, name, "failed", **FAILED)
    stage.start(ada, "early", "running", **FAILED, part="up_for_reschedule")
    for name in ("cancel", "restarted"):
        stage.start(ada, name, "running", load="up_for_reschedule", publish=None, mail=None)
    (taken, kept), alert = two_failed_runs(stage, slack, ada)
    cards = stage.cards
    for name in ("retry", "stale", "rerun", "mark", "moved"):
        cards[name].wait_reply("Task load failed")
    for name in ("cancel", "restarted"):
        cards[name].wait_text("Running")
    early = cards["early"].wait_reply("is still running, but a task has failed")
    previews = [("rerun", "Retry"), ("mark", "Mark as success"), ("moved", "Run it again, with what follows")]

    # Every request is recorded, and waits: no worker finds a row that is due.
    bot.sql("""CREATE TRIGGER wait AFTER INSERT ON jobs
           BEGIN UPDATE jobs SET due_at = NULL WHERE kind = 'request'; END""")
    for name, action in previews:
        confirm(task_preview(ada, cards[name], "load", action))
    assert ada.click(alert, "Retry all").modal().submit().closed
    ada.click(early, "Retry")
    for name, text in [("retry", "Retry"), ("stale", "Retry"), ("cancel", "Cancel"), ("restarted", "Cancel")]:
        ada.click(cards[name], text)
    slack.wait(lambda: len(bot.sql("SELECT 1 FROM requests WHERE outcome = 'pending'")) == 9)

    runs.set_task(each_airflow, *stage.run("retry"), "aside", "failed")
    runs.set_task(each_airflow, *stage.run("retry"), "mail", "success")
    runs.set_task(each_airflow, *stage.run("early"), "aside", "failed")
    runs.set_task(each_airflow, *stage.run("rerun"), "aside", "failed")
    runs.set_task(each_airflow, *stage.run("moved"), "mail", "success")
    runs.clear(each_airflow, *stage.run("stale"))
    runs.clear(each_airflow, stage.dag("all"), taken)
    runs.mark(each_airflow, *stage.run("restarted"), "failed")
    runs.clear(each_airflow, *stage.run("restarted"))
    before = stage.snapshot()
    bot.sql("DROP TRIGGER wait")
    bot.make_due("request", "requests", "outcome = 'pending'")
    slack.wait(lambda: audited(bot, "retry all", stage.dag("all"))[0] == "done", "the second run's retry")
    bot.wait_idle()

    assert differences(before, stage.snapshot()) == {
        *stage.of_run("retry", "load", "publish"),
        *stage.of_run("early", *BLOCKED) - stage.of_run("early"),
        *stage.of_run("rerun", *BLOCKED),
        *stage.of_run("mark", *BLOCKED),
        *stage.of_run("cancel", *BLOCKED),
        *of_run(stage.dag("all"), kept, *BLOCKED),
    }
    assert all(stage.stem in sent.path for sent in proxy.requests(WRITES) if is_write(sent))
    cards["retry"].wait_reply(["retried the failed tasks", "Left alone", "aside, mail"])
    cards["early"].wait_reply(["retried the failed tasks", "Left alone", "aside"])
    cards["stale"].wait_reply(["could not retry", "The run has changed since"])
    cards["moved"].wait_reply(["could not run a task again", "have changed since the preview"])
    cards["restarted"].wait_reply(["could not cancel", "started again since"])
    alert.wait_reply(["Left alone", taken, "The run has changed"])
    assert audited(bot, "retry", stage.dag("retry")) == (
        "done",
        "Cleared load, publish. Left alone, as changed since that message: aside, mail.",
    )
    assert audited(bot, "retry", stage.dag("stale"))[0] == "failed"
    assert audited(bot, "retry all", stage.dag("all"))[1].startswith(f"{kept}: Cleared")


def test_an_unpause_leaves_alone_a_dag_that_was_paused_again_meanwhile(
    bot_in_process, memory_airflow, slack, ada
):
    stage = Stage(memory_airflow)

    def pause_again(_):
        for is_paused in (False, True):
            memory_airflow.set_paused(stage.dag("hold"), is_paused)

    before = stage.snapshot()
    unpause, repaused = (unpause_button(ada, stage.dag(name)) for name in ("unpause", "hold"))
    ada.click(unpause)
    bot_in_process.wait_idle()
    memory_airflow.proxy.before(pause_again, "/eventLogs", times=1)
    ada.click(repaused)
    slack.wait(lambda: "paused it again since" in slack.screen(), "the refusal")
    assert differences(before, stage.snapshot()) == {stage.dag("unpause")}


@pytest.mark.slow
def test_a_replica_that_wakes_after_another_took_over_writes_nothing(
    start_bot, airflow, proxy, postgres_url, stage, slack, ada
):
    first = start_bot(proxy, DAGBOT_DATABASE_URL=postgres_url)
    for name in ("retry", "rerun", "mark"):
        stage.start(ada, name, "failed", **FAILED)
    stage.start(ada, "early", "running", **FAILED, part="up_for_reschedule")
    stage.start(ada, "cancel", "running", load="up_for_reschedule", publish=None, mail=None)
    run_ids, alert = two_failed_runs(stage, slack, ada)
    cards = stage.cards
    for name in ("retry", "rerun", "mark"):
        cards[name].wait_reply("Task load failed")
    cards["cancel"].wait_text("Running")
    early = cards["early"].wait_reply("is still running, but a task has failed")
    airflow.set_paused(stage.dag("hold"), False)
    unpause = unpause_button(ada, stage.dag("unpause"))
    pause = ada.command(f"/dag-status {stage.dag('hold')}").wait_text(stage.stem).button("Pause")
    before = stage.snapshot()

    with frozen_before_writes(first, proxy, 9) as freeze:
        for name, action in [("rerun", "Retry"), ("mark", "Mark as success")]:
            confirm(task_preview(ada, cards[name], "load", action))
        form = ada.click(pause).modal("Why").fill("Why", "Moving")
        assert form.choose("Resume", "In 1 hour").submit().closed
        assert ada.click(alert, "Retry all").modal().submit().closed
        for button in (unpause, early.button("Retry")):
            ada.click(button)
        ada.click(cards["retry"], "Retry")
        ada.click(cards["cancel"], "Cancel")
        cards["start"] = trigger(ada, stage.dag("start"))
        freeze()
        second = start_bot(airflow, DAGBOT_DATABASE_URL=postgres_url)
        second.wait_idle()
        wait_for(lambda: second.sql("SELECT 1 FROM audit WHERE action = 'pause' AND result = 'done'"))
        assert differences(before, stage.snapshot()) == {
            *stage.of_run("early", *BLOCKED) - stage.of_run("early"),
            *(one for name in ("retry", "rerun", "mark", "cancel") for one in stage.of_run(name, *BLOCKED)),
            *of_run(stage.dag("all"), run_ids[0], *BLOCKED),
            *stage.of_run("start", *BLOCKED, "part[0]", "part[1]", "aside"),
            stage.dag("unpause"),
            stage.dag("hold"),
        }
        # People go on from there, and each of the frozen writes would undo what they do.
        for name in ("retry", "rerun", "early"):
            runs.mark(airflow, *stage.run(name), "success")
        runs.clear(airflow, *stage.run("cancel"))
        runs.delete(airflow, *stage.run("start"))
        airflow.set_paused(stage.dag("unpause"), True)
        airflow.set_paused(stage.dag("hold"), False)
        before, sent = stage.snapshot(), len(proxy.log)

    wait_for(lambda: "lease lost" in first.log, what=lambda: first.log)
    # It finishes all the work that it has in hand before it stops.
    first.stop()
    second.wait_idle()
    assert not [one.line for one in proxy.log[sent:] if is_write(one)]
    assert not differences(before, stage.snapshot())
    assert not [one.text for one in slack.messages(replies=True) if "I could not" in one.text]
    # A frozen bot cannot acknowledge.
    slack.violations[:] = [one for one in slack.violations if one.kind != "missed_ack"]


def test_after_an_error_the_bot_asks_airflow_and_takes_no_credit_for_a_colleague(
    start_in_process, memory_airflow, ada
):
    stage = Stage(memory_airflow)
    bot = start_in_process()
    lost, stale = (stage.start(ada, name, "failed", **FAILED) for name in ("retry", "stale"))
    for card in (lost, stale):
        card.wait_reply("Task load failed")
    memory_airflow.proxy.after(lambda sent: Answer.html(503) if is_write(sent) else None, stage.dag("retry"))
    ada.click(lost, "Retry")
    lost.wait_reply("retried the failed tasks")
    assert (
        len([sent for sent in memory_airflow.proxy.requests(stage.dag("retry") + "/clear") if is_write(sent)])
        == 1
    )

    def cleared_by_a_colleague(_):
        runs.clear(memory_airflow, *stage.run("stale"))
        return DROP

    # The first try fails while it is still reading, so the clear that the second finds is not its own.
    memory_airflow.proxy.before(cleared_by_a_colleague, f"POST .*{stage.dag('stale')}/clearTaskInstances", 2)
    ada.click(stale, "Retry")
    stale.wait_reply(["could not retry", "The run has changed since"])
    bot.wait_idle()
    assert not [reply for reply in lost.replies if "could not" in reply.text]
    assert memory_airflow.api("GET", run_path(*stage.run("retry")))["state"] == "queued"
