"""The form of a human-in-the-loop task."""

import pytest

from bot.core.model.runs import Question, RunRef, Task
from bot.demo.sandbox.blockkit import problems
from bot.demo.sandbox.controls import untouched_values
from bot.slack.views.form.inputs import FIELD
from bot.slack.views.form.question import question_modal, read_answer
from tests.support.forms import param


def ask(*params, options=("Yes", "No"), **more):
    run, task = RunRef("main", "dag", "run"), Task(task_id="ask")
    return Question(run=run, task=task, subject="Go on?", options=options, params=params, **more)


def answer(question, chosen, *typed):
    """Types into the first inputs. Errors are keyed by label."""
    view = question_modal(question, chosen, "answer", "{}")
    assert problems("modal", view) == []
    assert "external_select" not in str(view)
    labels = {block["block_id"]: block["label"]["text"] for block in view["blocks"] if "label" in block}
    state = untouched_values(view) | {
        block_id: {FIELD: {"value": text}} for block_id, text in zip(labels, typed, strict=False)
    }
    given = read_answer(question, chosen, state)
    return given._replace(errors={labels[block_id]: text for block_id, text in given.errors.items()})


def test_every_param_is_answered_with_its_type():
    question = ask(param("rows", 1, type="integer"), param("api_token", "kept"), param("v", 2, const=2))
    assert answer(question, ["No"], "7") == (["No"], {"rows": 7, "api_token": "kept", "v": 2}, {})


def test_an_error_is_under_its_field():
    errors = answer(ask(param("rows", 1, type="integer", maximum=5)), ["Yes"], "7").errors
    assert errors == {"rows": "Enter a number that is at most 5."}


def test_several_choices_start_with_the_defaults_and_need_at_least_one():
    assert answer(ask(multiple=True, defaults=("No",)), []).chosen == ["No"]
    assert list(answer(ask(multiple=True), []).errors) == ["Your answer"]


def test_a_choice_among_hundreds_is_typed():
    question = ask(param("site", "s7", enum=[f"s{n}" for n in range(500)]))
    assert answer(question, ["Yes"]).params == {"site": "s7"}
    assert answer(question, ["Yes"], "S499").params == {"site": "s499"}
    assert "Choose from the list" in answer(question, ["Yes"], "s500").errors["site"]


@pytest.mark.parametrize(("last", "is_refused"), [(1, False), (None, True)])
def test_params_that_do_not_fit_keep_their_defaults_if_they_have_any(last, is_refused):
    question = ask(*(param(f"p{n}", n) for n in range(200)), param("last", last, type="integer"))
    given = answer(question, ["Yes"])
    assert len(given.params) == 201
    assert ("Answer in Airflow" in str(given.errors)) is is_refused
