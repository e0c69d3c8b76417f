"""What a person sees first, and where the rest is: on cards, in a DAG's status and in the short forms."""

from datetime import timedelta

from bot.kernel import clock
from tests.support import runs
from tests.support.bot import run_id_on, trigger, watch
from tests.support.memory_airflow import Dag, Task, fail, succeed, wait
from tests.support.sizes import DAG_STATUS, excess
from tests.support.tasks import open_tasks

ERROR = "ValueError: row 3 has no region"


def line(dag_id, *first_tries, **options):
    later = Task("b", succeed(), after=["a"]), Task("c", succeed(), after=["b"])
    return Dag(dag_id, Task("a", *first_tries), *later, **options)


DAGS = [
    line("fails_once", fail(ERROR), succeed()),
    line("works", succeed()),
    line("waits", wait()),
    Dag("alone", Task("only", fail(ERROR))),
]


def test_a_thread_has_the_runs_id_once_and_retry_comes_first(bot_in_process, jane):
    card = trigger(jane, "fails_once")
    notice = card.wait_reply("failed")
    card.wait_text("Task a failed")
    assert sum(one.text.count(run_id_on(card)) for one in (card, *card.replies)) == 1
    assert card.buttons == notice.buttons == ["Retry", "Show log"]
    assert card.menu_items == ["Run again", "Show graph", "Tasks…", "Details"]
    jane.click(notice, "Details").wait_text([run_id_on(card), ERROR])


def test_run_again_explains_its_choices_and_each_one_works(start_on_each, each_airflow, slack, jane):
    each_airflow.declare("again", line("again_line", fail(ERROR), succeed()))
    start_on_each()
    card = trigger(jane, "again_line")
    card.wait_reply("Task a failed")
    dialog = jane.click(card.wait_text("Failed"), "Run again")
    dialog = dialog.modal(["Only what failed", "Everything", "A new run with these values"])
    dialog.click("Retry")
    dialog.wait_text("Retrying").close()
    card.wait_reply("succeeded")
    assert card.wait_text("Succeeded").buttons == ["Run again"]
    assert "Tasks…" not in card.menu_items

    assert jane.run_again(card, "Everything…").wait_text("Every task will run again").submit().closed
    slack.wait(lambda: len([one for one in card.replies if "✅" in one.text]) == 2, "its second success")
    assert len(slack.messages(containing="manual__")) == 1

    assert jane.run_again(card).wait_text("that run's values").submit().closed
    slack.wait(lambda: len(slack.messages(containing="manual__")) == 2, "the card of a new run")


def test_tasks_offers_only_the_actions_that_fit_the_task(bot_in_process, jane):
    def offered(card, task):
        form = open_tasks(jane, card)
        assert form.labels == ["Task"]
        found = form.choose("Task", task).options("Action"), "Reason" in form.labels
        form.close(whole_stack=True)
        return found

    failed, done, running = (trigger(jane, name) for name in ("alone", "works", "waits"))
    for card, state in ((failed, "Failed"), (done, "Succeeded"), (running, "Now: a")):
        card.wait_text(state)
    assert offered(failed, "only") == (["Retry", "Mark as success", "Skip"], True)
    assert offered(done, "a") == (["Run it again", "Run it again, with what follows"], False)
    blocked = trigger(jane, "fails_once").wait_text("Failed")
    assert offered(blocked, "b") == (["Mark as success", "Skip"], True)
    assert offered(done, "c") == (["Run it again"], False)
    assert offered(running, "a") == (["Mark as success", "Skip"], True)


def test_a_picture_comes_unasked_only_if_the_failure_blocked_other_tasks(bot_in_process, jane):
    blocked, alone = trigger(jane, "fails_once"), trigger(jane, "alone")
    blocked.wait_file()
    alone.wait_reply("failed")
    bot_in_process.pass_time(60)
    assert not any(one.files for one in alone.replies)
    jane.click(alone, "Show graph")
    assert alone.wait_file().content.startswith(b"\x89PNG")


def test_values_keep_the_titles_of_the_form_also_after_a_restart(start_in_process, memory_airflow, jane):
    params = {"rgn": {"default": "EMEA", "type": "string", "title": "Sales region"}, "rows": {"default": 5}}
    memory_airflow.declare("titled", Dag("titled", Task("a", wait()), params=params))
    first = start_in_process()
    card = trigger(jane, "titled").wait_text(["Sales region = EMEA", "rows = 5"])
    first.stop()
    start_in_process()
    memory_airflow.open_gate("titled", run_id_on(card))
    assert "rgn" not in card.wait_text(["Succeeded", "Sales region = EMEA"]).text


def test_a_dags_status_answers_first_and_names_the_days_in_trouble(bot_in_process, memory_airflow, jane):
    start = clock.now().date() - timedelta(days=8)
    daily = Dag("daily", Task("load"), schedule="0 6 * * *", start=str(start), catchup=True)
    memory_airflow.declare("daily", daily)

    def status(wanted):
        def answer():
            message = jane.command("/dag-status daily").wait_text()
            return message if wanted in message.text else None

        message = jane.slack.wait(answer, wanted)
        assert excess(message.blocks, DAG_STATUS) == []
        assert message.on_phone.splitlines()[0] == message.text.splitlines()[0]
        return message

    healthy = status("✅ Up to date: the latest run of daily, for ")
    assert "Next run" in healthy.text
    assert healthy.buttons == ["Trigger", "Details"]
    assert not any(sign in healthy.text for sign in "❌⚠️⬜")

    made = memory_airflow.api("GET", "/dags/daily/dagRuns", params={"order_by": "logical_date"})["dag_runs"]
    runs.mark(memory_airflow, "daily", made[3]["dag_run_id"], "failed")
    runs.delete(memory_airflow, "daily", made[5]["dag_run_id"])
    troubled = status(f"⬜ Missing: {start + timedelta(days=5):%a %-d %b}")
    assert "Up to date" not in troubled.text
    assert f"❌ Failed: {start + timedelta(days=3):%a %-d %b}" in troubled.text
    assert troubled.buttons[0] == "Fill the gaps", "Jane may not run the schedule's failed day again."
    runs.clear(memory_airflow, "daily", made[1]["dag_run_id"])
    bot_in_process.pass_time(30)
    assert f"for {clock.now():%a %-d %b}," in status("Failed:").text.splitlines()[0]


def test_a_dags_status_says_why_its_latest_run_failed(bot_in_process, memory_airflow, ada):
    run_id = memory_airflow.trigger("alone")
    memory_airflow.wait_run("alone", run_id, "failed")
    status = ada.command("/dag-status alone").wait_text(["❌ Failed: the latest run of alone", ERROR])
    assert status.buttons[:2] == ["Retry", "Show log"]
    assert ERROR in status.on_phone


def test_the_subscription_form_starts_with_presets_and_more_options_loses_nothing(bot_in_process, jane):
    form = jane.click(watch(jane, "works"), "Edit").modal("Which DAGs")
    assert form.options("Tell us about") == ["Failures", "Failures and lateness", "Everything"]
    assert len(form.labels) == 4
    form.choose("Tell us about", "Failures and lateness").choose("People to mention", "sam.lee").submit()
    jane.slack.wait_message(containing=["changed the alerts", "slow runs", "runs not started"])

    form = jane.click(watch(jane, "works"), "Edit").modal("Which DAGs")
    assert form.value("Tell us about") == "Failures and lateness"
    form.fill("Which DAGs", "waits").click("More options")
    assert form.wait_text("Time limits").value("Which DAGs") == "waits"
    assert (len(form.value("Tell us about")), form.value("People to mention")) == (3, ["sam.lee"])
    assert form.pick("Send a digest at", "08:30").submit().closed
    # The short form would drop the digest.
    assert jane.click(watch(jane, "waits"), "Edit").modal("Time limits").value("Send a digest at") == "08:30"
