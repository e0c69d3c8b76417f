"""The form of a human-in-the-loop task."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.demo.sandbox.blockkit import problems
from bot.demo.sandbox.controls import untouched_values
from bot.features.questions.views import question as question_message
from bot.features.questions.views import question_modal, read_answer
from bot.forms.views import FIELD
from bot.kernel.model.runs import Question, RunRef, Task
from bot.kernel.model.tracking import TrackedQuestion
from bot.kernel.secrets.values import masked_question, real_answer
from bot.slack.text import from_markdown
from tests.support.forms import param


def ask(*params, options=("Yes", "No"), **more):
    run, task = RunRef("main", "dag", "run"), Task(task_id="ask")
    return Question(run=run, task=task, subject="Go on?", options=options, params=params, **more)


def answer(question, chosen, *typed):
    """Types into the first inputs. Errors are keyed by label."""
    view = question_modal(question, chosen, "answer", {})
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


def test_a_questions_secrets_are_not_shown_and_still_reach_airflow():
    first, second = (f"postgres://bob:hunter2-{n}@db/x" for n in (1, 2))
    live = ask(
        param("label", "for hunter2-of-the-run"),
        param("dsn", first, f"Such as {first}", examples=[first]),
        param("api_token", "hunter2-token", minLength=10),
        param("target", second, enum=[first, second]),
        param("login", {"user": "bob", "password": "hunter2-nested"}, type="object"),
        options=(first, second),
    ).model_copy(update={"body": "Use hunter2-of-the-run and hunter2-token?"})
    masked = masked_question(live, ["hunter2-of-the-run"])
    assert "hunter2" not in masked.model_dump_json()
    given = answer(masked, [masked.options[1]], "typed")
    assert not given.errors
    defaults = {one.name: one.default for one in live.params}
    assert real_answer(live, masked, *given[:2]) == ([second], defaults | {"label": "typed"})
    other = given.params | {"target": masked.params[3].json_schema["enum"][0]}
    assert real_answer(live, masked, [], other)[1]["target"] == first


def posted(asked, is_shared=False, **more):
    tracked = TrackedQuestion(id=1, airflow="main", run_pk=1, key="k", question=asked, **more)
    return question_message(tracked, "", None, [], is_shared)


@pytest.mark.parametrize("is_open", [True, False])
def test_a_shared_channel_learns_only_that_a_question_waits(is_open):
    asked = ask(options=("By 42%", "No"), body="42%", chosen=None if is_open else ("By 42%",))
    asked = asked.model_copy(update={"subject": "Change every price by 42%?"})
    assert "42" in posted(asked, is_open=is_open).text
    assert "42" not in str(posted(asked, is_shared=True, is_open=is_open))


def test_more_than_five_options_go_into_the_form():
    (offered,) = posted(ask(options=tuple("abcdef")), is_open=True).blocks[-1]["elements"]
    assert offered["text"]["text"] == "Answer…"


@pytest.mark.parametrize(
    ("markdown", "mrkdwn"),
    [
        ("# Prices\n**12** change, *all* in `eu_west`", "*Prices*\n\n*12* change, _all_ in `eu_west`"),
        ("- a\n  - b\n\n3. c", "• a\n    • b\n\n3. c"),
        ("| a | b |\n|---|---|\n| 1 | 2 |", "*a*  |  *b*\n1  |  2"),
        ("```sql\nSELECT 1 < 2\n```", "```SELECT 1 &lt; 2```"),
        (
            "[report](https://x.example/r) <https://x.example>",
            "report (https://x.example/r) https://x.example",
        ),
        ("<!channel> &lt;@U1&gt; `<!here>`", "&lt;!channel&gt; &lt;@U1&gt; `&lt;!here&gt;`"),
    ],
)
def test_markdown_is_rendered(markdown, mrkdwn):
    assert from_markdown(markdown) == mrkdwn


@given(st.lists(st.sampled_from([*"<>*_`[]()|#-\n ", "&lt;", "&#60;", "!here", "@U1", "https://x.example"])))
def test_no_markdown_gives_a_live_link_or_mention(pieces):
    assert "<" not in from_markdown("".join(pieces))


def closed(state="awaiting_input", is_hidden=False, **more):
    asked = ask(**more).model_copy(update={"task": Task(task_id="ask", map_index=3, state=state)})
    tracked = TrackedQuestion(id=1, airflow="main", run_pk=1, key="k", question=asked, is_open=False)
    return question_message(tracked, "", None, (), is_hidden).markup()


@pytest.mark.parametrize(
    ("facts", "said"),
    [
        ({"chosen": ("No",), "defaults": ("No",), "answered_by": "op"}, "`op` answered `No` in Airflow"),
        ({"chosen": ("No",), "defaults": ("No",)}, "It timed out, so the default was taken"),
        ({"chosen": ("No",), "defaults": ("Yes",)}, "does not show who"),
        ({"state": "failed"}, "Closed with no answer: its task failed."),
        ({"state": "none"}, "its task was set to run again."),
        ({}, "It no longer waits for an answer. Airflow does not show why."),
    ],
)
def test_a_closed_question_gives_only_a_reason_that_airflow_shows(facts, said):
    assert said in closed(**facts)


def test_a_named_copy_asks_by_its_name_except_where_details_are_hidden():
    assert "ask[EMEA]" in closed(map_label="EMEA")
    assert "EMEA" not in closed(map_label="EMEA", is_hidden=True)
