"""Human-in-the-loop tasks."""

import pytest

from bot.features.questions import store
from tests.support.airflow_client import run_path
from tests.support.bot import run_id_on, trigger, watch
from tests.support.memory_airflow import Dag, Task, ask

DAGS = [
    Dag("hitl_approval", Task("ask", ask("Publish the prices?")), Task("publish", after=["ask"])),
    Dag("hitl_branch", Task("ask", ask("Which way?", options=["north", "south"]))),
]


def answer_in_airflow(airflow, dag_id, run_id):
    return airflow.api("GET", f"{run_path(dag_id, run_id)}/taskInstances/ask/-1/hitlDetails")


@pytest.mark.every_release
def test_each_operator_is_answered_from_slack(bot3, airflow3, jane, ada):
    cards = {name: trigger(jane, f"hitl_{name}") for name in ("approval", "entry", "branch", "multiple")}
    asked = {name: card.wait_reply("is waiting for an answer", timeout=150) for name, card in cards.items()}
    assert asked["approval"].pings == {jane.id, ada.id}
    assert asked["approval"].buttons == ["Approve", "Reject"]
    assert "“approve” right" in jane.click(asked["approval"], "Approve").text
    reject = asked["approval"].button("Reject")
    ada.click(asked["approval"], "Approve")
    asked["approval"].wait_text("@ada.ops answered Approve")
    assert "answered or closed" in ada.click(reject).text
    ada.click(asked["branch"], "south")
    form = ada.click(asked["entry"], "OK").modal("How large is the discount?")
    assert not form.fill("percent", 70).submit().closed
    assert form.fill("percent", 20).submit().closed
    assert (
        ada.click(asked["multiple"], "Answer").modal().choose("Your answer", "AMER", "EMEA").submit().closed
    )

    for card in cards.values():
        card.wait_reply("succeeded", timeout=150)
    answers = {
        name: answer_in_airflow(airflow3, f"hitl_{name}", run_id_on(card)) for name, card in cards.items()
    }
    assert answers["entry"]["params_input"] == {"percent": 20, "reason": "spring sale"}
    assert [answer["chosen_options"] for answer in answers.values()] == [
        ["Approve"],
        ["OK"],
        ["south"],
        ["AMER", "EMEA"],
    ]


def test_a_question_is_answered_from_home_and_from_details(bot_in_process, memory_airflow, jane, ada):
    card, unfollowed = trigger(jane, "hitl_approval"), memory_airflow.trigger("hitl_branch")
    card.wait_reply("is waiting for an answer")
    card.wait_text("a person's answer")
    listed = jane.home("Your runs").text
    assert "Now: ask" in listed
    assert "more" not in listed
    assert "asks:" not in listed
    home = ada.home("asks: Publish the prices?")
    assert home.click("Answer", near=run_id_on(card)).modal().choose("Your answer", "Approve").submit().closed
    card.wait_reply("@ada.ops answered Approve")
    jane.slack.wait(lambda: run_id_on(card) not in home.text, "Home to drop the question")

    def details():
        view = ada.command(f"/dag-status hitl_branch {unfollowed}").message
        return view if "Which way?" in view.text else None

    form = ada.click(jane.slack.wait(details, "the question"), "Answer").modal("Which way?")
    assert form.choose("Your answer", "south").submit().closed
    bot_in_process.wait_idle()
    memory_airflow.wait_run("hitl_branch", unfollowed, "success")
    assert answer_in_airflow(memory_airflow, "hitl_branch", unfollowed)["chosen_options"] == ["south"]


def test_an_answer_in_airflow_closes_a_watched_runs_question(bot_in_process, memory_airflow, slack, jane):
    watch(jane, "hitl_branch")
    run_id = memory_airflow.trigger("hitl_branch")
    question = slack.wait_message(containing=["Which way?", run_id])
    answer = {"chosen_options": ["south"], "params_input": {}}
    memory_airflow.api("PATCH", f"{run_path('hitl_branch', run_id)}/taskInstances/ask/-1/hitlDetails", answer)
    question.wait_text("admin answered south in Airflow")
    assert not question.buttons


def test_home_is_drawn_when_slack_hides_an_assigned_group(start_in_process, slack, jane, ada):
    slack.faults.error("usergroups.list", "missing_scope", times=99)
    bot = start_in_process('[airflow_users]\nop = "S0DATATEAM"')
    trigger(jane, "hitl_branch").wait_reply("Which way?")
    trigger(jane, "hitl_approval").wait_reply("Publish the prices?")
    # The in-memory Airflow assigns no questions.
    with bot.engine.db.write() as db:
        first = store.rows.where(db)[0]
        store.rows.update(
            db, first.id, question=first.question.model_copy(update={"assigned_users": ("op",)})
        )
    assert "Which way?" not in ada.home("Publish the prices?").text


def test_a_question_stays_open_while_the_list_cannot_be_read(bot_in_process, memory_airflow, jane):
    card = trigger(jane, "hitl_approval")
    question = card.wait_reply("Publish the prices?")
    refusal = memory_airflow.proxy.refuse(403, "hitlDetails")
    bot_in_process.pass_time(12, step=3)
    assert refusal.hits
    assert question.buttons == ["Approve", "Reject"]
    refusal.remove()
    jane.click(card, "Cancel")
    question.wait_text("Closed with no answer: its task")


@pytest.mark.slow
@pytest.mark.every_release
def test_a_timeout_closes_a_watched_runs_question(bot3, airflow3, slack, jane):
    watch(jane, "hitl_timeout")
    timed = airflow3.trigger("hitl_timeout")
    slack.wait_message(containing=[timed, "It timed out"], timeout=150)


@pytest.mark.every_release
def test_an_assigned_question_needs_a_mapped_person_and_else_links_to_airflow(
    start_bot, airflow3, jane, sam, ada
):
    start_bot(airflow3, '[airflow_users]\nop = "U00SAMLEE"', DAGBOT_ADMINS="U00ADAOPS,U00SAMLEE")
    card = trigger(jane, "hitl_assigned", jane.dm)
    assert card.wait_reply("Release it?", timeout=150).pings == {jane.id}
    question = jane.slack.wait_message(sam.dm, "Release it?")
    assert "Release it?" in question.on_phone
    assert "assigned to certain Airflow users" in ada.click(question, "Approve").text
    sam.click(question, "Approve")
    assert "/tasks/ask" in question.wait_text("cannot be answered from Slack").links["Answer it in Airflow"]
    jane.click(card, "Cancel")
    question.wait_text("Closed with no answer")
