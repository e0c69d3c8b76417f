"""What a run's messages say, and what is left to do, after someone has acted on one of its tasks."""

from tests.features.tasks.test_tasks import confirm, preview, tasks_of
from tests.support.bot import run_id_on, trigger
from tests.support.memory_airflow import Dag, Task, fail, succeed, wait


def line(dag_id, *tries):
    later = Task("b", succeed(), after=["a"]), Task("c", succeed(), after=["b"])
    return Dag(dag_id, Task("a", *tries), *later)


DAGS = [
    line("fails_once", fail(), succeed()),
    line("waits", wait()),
    Dag(
        "two_lines",
        Task("a", wait(), succeed()),
        Task("b", succeed(), after=["a"]),
        Task("retrying", fail(), succeed(), retries=1, retry_seconds=3600),
        Task("c", succeed(), after=["retrying"]),
    ),
    line("stopped", wait(), succeed()),
]


def states(airflow, dag_id, card):
    return {task_id: task["state"] for (task_id, _), task in tasks_of(airflow, dag_id, card).items()}


def cancelled(person, dag_id):
    card = trigger(person, dag_id).wait_text("Now: a")
    person.click(card, "Cancel")
    card.wait_reply("was cancelled")
    return card


def test_a_task_that_stays_blocked_is_named_with_a_way_to_run_it(bot_in_process, memory_airflow, jane):
    card = trigger(jane, "fails_once")
    card.wait_reply("Task a failed")
    confirm(preview(jane, card, "a", "Run it again"), "Will stay blocked: b, c.")
    notice = card.wait_reply("b and c have not run")
    assert "arked" not in notice.text + card.text
    jane.click(notice, "Run the rest")
    card.wait_reply("✅ fails_once succeeded")
    assert set(states(memory_airflow, "fails_once", card).values()) == {"success"}


def test_retry_now_after_a_cancel_runs_all_that_was_cut_short(bot_in_process, memory_airflow, jane):
    card = cancelled(jane, "two_lines")
    confirm(preview(jane, card, "a", "Retry"), "Will run again:", "b", "c", "retrying")
    card.wait_reply("✅ two_lines succeeded")
    assert set(states(memory_airflow, "two_lines", card).values()) == {"success"}


def test_the_rerun_of_one_task_after_a_cancel_leaves_a_way_to_run_the_rest(
    bot_in_process, memory_airflow, jane
):
    card = cancelled(jane, "stopped")
    confirm(preview(jane, card, "a", "Run it again"), "Will stay skipped: b, c.")
    notice = card.wait_reply("b and c did not run to the end")
    trigger(jane, "stopped")
    of_today = jane.command("/dag-status stopped today").wait_text("an unconfirmed success")
    assert "Succeeded" not in of_today.text
    jane.click(notice, "Run the rest")
    card.wait_reply("✅ stopped succeeded")
    assert set(states(memory_airflow, "stopped", card).values()) == {"success"}


def test_a_skip_names_the_tasks_that_were_skipped_with_it(bot_in_process, memory_airflow, jane):
    card = trigger(jane, "waits").wait_text("Now: a")
    confirm(preview(jane, card, "b", "Skip", "Not needed today"), "Will be skipped: c.")
    card.wait_reply("skipped b. Skipped with it: c.")
    memory_airflow.open_gate("waits", run_id_on(card))
    card.wait_reply(["✅ waits succeeded", "b was skipped by jane.doe. Skipped with it: c."])


def test_a_rerun_in_a_paused_dag_says_that_it_will_wait(bot_in_process, memory_airflow, jane):
    cards = [trigger(jane, "fails_once") for _ in range(2)]
    for card in cards:
        card.wait_reply("Task a failed")
    memory_airflow.set_paused("fails_once", True)
    waits = "The DAG is paused, so no task will run until someone unpauses it."
    form = preview(jane, cards[0], "a", "Run it again").wait_text(waits)
    form.submit()
    assert "I am on it" not in form.wait_text([waits, "will say what came of it"]).text
    form.close()
    cards[0].wait_reply(["ran a again", waits])
    jane.click(cards[1], "Retry")
    cards[1].wait_reply(["retried", waits])
