"""Human-in-the-loop tasks, which Airflow has from 3.1."""

import pytest

from bot.airflow.errors import Conflict, Forbidden
from tests.support.adapter import adapter_for, start, states_of, wait_ended
from tests.support.airflow_client import run_path, wait_for

KINDS = ("approval", "entry", "branch", "multiple", "assigned")


@pytest.fixture(scope="module")
def asked(airflow, api):
    if airflow.version < (3, 1):
        pytest.skip("This release has no human-in-the-loop tasks.")
    refs = {kind: start(api, f"hitl_{kind}") for kind in KINDS}

    def all_open():
        by_run = {question.run: question for question in api.open_questions().value}
        return by_run.keys() >= set(refs.values()) and {kind: by_run[ref] for kind, ref in refs.items()}

    return wait_for(all_open, "every question")


def is_open(api, question):
    return question.run in [one.run for one in api.open_questions().value]


def test_only_releases_with_questions_are_asked_for_them(airflow, proxy, proxied):
    proxied.open_questions()
    assert bool(proxy.requests("hitlDetails")) == (airflow.version >= (3, 1))


def test_an_approval_takes_one_answer(api, asked):
    question = asked["approval"]
    assert (question.subject, question.body) == ("Publish the prices?", "12 prices change.")
    assert (question.options, question.chosen, question.multiple) == (("Approve", "Reject"), None, False)
    assert question.asked_at
    assert api.open_questions(question.run).value == [question]

    api.answer(question.run, question.task, ["Approve"], {})
    with pytest.raises(Conflict):
        api.answer(question.run, question.task, ["Reject"], {})
    answered = api.question(question.run, question.task)
    assert (answered.chosen, answered.answered_by) == (("Approve",), "admin")
    assert not is_open(api, question)


def test_an_entry_has_params_and_takes_their_values(airflow, api, asked):
    question = asked["entry"]
    params = {param.name: param for param in question.params}
    assert (params["percent"].default, params["percent"].json_schema["maximum"]) == (5, 50)
    assert params["reason"].default == "spring sale"

    api.answer(question.run, question.task, question.options, {"percent": 20, "reason": "clearance"})
    assert wait_ended(api, question.run).state == "success"
    path = f"{run_path(*question.run[1:])}/taskInstances/ask/xcomEntries/return_value"
    assert airflow.api("GET", path)["value"]["params_input"] == {"percent": 20, "reason": "clearance"}


def test_a_branch_follows_the_answer(api, asked):
    question = asked["branch"]
    api.answer(question.run, question.task, ["south"], {})
    wait_ended(api, question.run)
    assert states_of(api, question.run) == {"ask": "success", "north": "skipped", "south": "success"}


def test_the_question_of_a_cancelled_run_is_no_longer_open(api, asked):
    question = asked["multiple"]
    assert question.multiple
    api.cancel(question.run)
    assert not is_open(api, question)


def test_an_assigned_question_is_refused_to_other_accounts(airflow, api, asked):
    question = asked["assigned"]
    assert question.assigned_users == ("op",)
    with pytest.raises(Forbidden):
        api.answer(question.run, question.task, ["Approve"], {})
    adapter_for(airflow, "op").answer(question.run, question.task, ["Approve"], {})
    assert api.question(question.run, question.task).answered_by == "op"
