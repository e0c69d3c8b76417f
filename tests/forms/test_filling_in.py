"""From what a person does in a form to the conf that Airflow gets."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from tests.support.form_dags import FORM_DAGS, LONG, TYPES, add_with_arguments
from tests.support.forms import ZONE, Analyst, same

SALES = {"region": "EMEA", "rows": 10, "dry_run": False, "label": "weekly", "team": "growth"}
DAGS = FORM_DAGS


def test_the_picker_finds_a_dag_and_swaps_in_its_form(analyst):
    modal = analyst.open("")
    modal.choose("DAG", "form_sales", query="frm sales").wait_text("Sums up sales.")
    assert modal.labels[2:7] == ["Region", "rows", "dry_run", "label", "team"]
    assert analyst.trigger(modal, "form_sales")["conf"] == SALES
    assert analyst.open("").options("DAG")[0] == "form_sales"


def test_a_mistyped_name_offers_the_nearest(analyst):
    modal = analyst.open("form_slaes", "There is no DAG named")
    modal.click("form_sales")
    assert modal.wait_text("Sums up sales.").depth == 1


def test_switching_the_dag_shows_and_sends_the_new_defaults(analyst):
    modal = analyst.open("form_sales").fill("rows", 5)
    modal.choose("DAG", "form_other")
    analyst.slack.wait(lambda: modal.submit_label and "Region" not in modal.labels, "the other form")
    assert modal.value("rows") == "99"
    assert analyst.trigger(modal, "form_other")["conf"] == {"rows": 99, "label": "other"}


def test_a_submission_that_overtakes_a_switch_starts_nothing(analyst):
    modal = analyst.open("form_sales")
    analyst.slack.faults.error("views.update", "hash_conflict", seconds=600)
    modal.choose("DAG", "form_other")
    assert modal.submit().updated
    assert modal.value("rows") == "99"
    assert analyst.runs("form_sales") == []


def test_long_dag_names_are_told_apart(analyst):
    modal = analyst.open("")
    east, west = modal.options("DAG", "goes on")
    assert (east[-4:], west[-4:]) == ("east", "west")
    modal.choose("DAG", west, query="goes on")
    assert modal.value("side") == "west"


def test_empty_defaults_are_sent_as_they_are(analyst):
    conf = analyst.trigger(analyst.open("form_falsy"), "form_falsy")["conf"]
    assert same(conf, {"zero": 0, "no": False, "text": "", "list": [], "object": {}})


def test_a_cleared_optional_field_sends_null(analyst):
    modal = analyst.open("form_sales").clear("label")
    assert analyst.trigger(modal, "form_sales")["conf"] == SALES | {"label": None}


def test_values_keep_their_types(start_on_each, each_airflow, slack):
    each_airflow.declare("typed_values", TYPES)
    start_on_each()
    analyst = Analyst(slack, each_airflow)
    modal = analyst.open("typed_values")
    assert modal.options("maybe") == ["Yes", "No", "(none)"]
    assert "version" not in modal.labels
    modal.choose("maybe", "No").choose("level", "High").choose("size", "8").choose("untyped", "(none)")
    modal.choose("month", "01").choose("formats", "json", "csv").fill("rate", "0.25")
    modal.fill("ids", "2\n3.5").fill("jobs", '[{"n": 1}]').pick("clock", "19:30")
    modal.pick("moment", datetime(2027, 7, 1, 18, 0, tzinfo=ZoneInfo(ZONE)))
    assert same(
        analyst.trigger(modal, "typed_values")["conf"],
        {
            "maybe": False,
            "level": 2,
            "size": {"cpu": 8},
            "untyped": None,
            "month": "01",
            "formats": ["json", "csv"],
            "rate": 0.25,
            "ids": [2, 3.5],
            "jobs": [{"n": 1}],
            "clock": "19:30:00",
            "moment": "2027-07-01T16:00:00+00:00",
            "version": 3,
        },
    )


def test_errors_appear_under_their_fields(analyst):
    modal = analyst.open("typed_values").fill("rate", 2).fill("ids", "1\nmany")
    assert modal.submit().errors == {
        "rate": "Enter a number that is at most 1.",
        "ids": "In item 2: Enter a number.",
    }
    assert analyst.runs("typed_values") == []


def test_odd_declarations_still_give_a_form(analyst):
    modal = analyst.open("form_odd")
    assert list(modal.submit().errors) == ["broken"]
    conf = analyst.trigger(modal.pick("broken", "2027-03-04"), "form_odd")["conf"]
    assert conf == {"broken": "2027-03-04", "query": "x" * 7000, "loose": 1}


def test_a_suggestion_fills_its_field_and_leaves_the_others(analyst):
    modal = analyst.open("form_sales").fill("rows", 3).fill("team", "mine")
    modal.choose("Suggestions", "finance")
    analyst.slack.wait(lambda: modal.value("team") == "finance", "the suggestion")
    assert analyst.trigger(modal, "form_sales")["conf"] == SALES | {"rows": 3, "team": "finance"}


def test_thousands_of_long_choices_are_searched(analyst):
    modal = analyst.open("form_many_choices")
    assert len(set(modal.options("table"))) == 100
    modal.choose("table", "2999", query="2999")
    assert analyst.trigger(modal, "form_many_choices")["conf"] == {"table": f"{LONG}2999"}


@pytest.fixture
def places(memory_airflow):
    memory_airflow.set_variable("form_countries", "Japan\nKenya")
    memory_airflow.set_variable("form_cities", {"Japan": ["Osaka", "Tokyo"], "Kenya": ["Mombasa", "Nairobi"]})


@pytest.mark.usefixtures("places")
def test_the_second_dropdown_follows_the_first(analyst):
    modal = analyst.open("form_places")
    assert (modal.value("city"), modal.options("city")) == ("Osaka", ["Osaka", "Tokyo"])
    modal.choose("country", "Kenya")
    analyst.slack.wait(lambda: modal.value("city") is None, "the city to be cleared")
    assert modal.options("city") == ["Mombasa", "Nairobi"]
    modal.choose("city", "Nairobi")
    assert analyst.trigger(modal, "form_places")["conf"] == {"country": "Kenya", "city": "Nairobi"}


@pytest.mark.usefixtures("places")
def test_a_list_that_did_not_follow_in_time_is_caught_on_submit(analyst):
    modal = analyst.open("form_places")
    analyst.slack.faults.error("views.update", "hash_conflict", seconds=600)
    assert modal.choose("country", "Kenya").submit().updated
    assert modal.value("city") is None
    assert "Choose from the list: Mombasa, Nairobi" in modal.text


@pytest.mark.usefixtures("places")
def test_a_choice_is_checked_again_on_submit(analyst, memory_airflow):
    modal = analyst.open("form_places")
    memory_airflow.set_variable("form_cities", {"Japan": ["Tokyo"]})
    assert modal.submit().errors == {"city": "Choose from the list: Tokyo."}


def test_300_params_go_over_pages_and_lose_nothing(analyst):
    modal = analyst.open("form_pages").fill("p000", 1000).fill("p001", -1)
    assert list(modal.submit().errors) == ["p001"]
    assert modal.fill("p001", 1001).fill("api_token", "hunter2-pages").submit().updated
    modal.fill("p100", 1100).click("Back")
    assert modal.wait_text("Page 1 of 4").value("p000") == "1000"
    for page in (2, 3, 4):
        assert modal.submit().updated
        modal.wait_text(f"Page {page} of 4")
    conf = analyst.trigger(modal, "form_pages")["conf"]
    assert conf.pop("api_token") == "hunter2-pages"
    assert conf == {f"p{n:03}": n for n in range(300)} | {"p000": 1000, "p001": 1001, "p100": 1100}


def test_the_command_prefills_the_form_and_starts_nothing(analyst):
    modal = analyst.open("form_sales region=apac dry_run=yes label=“far east” colour=red")
    assert "no field “colour”" in modal.text
    assert analyst.runs("form_sales") == []
    conf = analyst.trigger(modal, "form_sales")["conf"]
    assert conf == SALES | {"region": "APAC", "dry_run": True, "label": "far east"}


def test_a_recent_runs_values_can_be_the_start(analyst, memory_airflow):
    earlier = memory_airflow.trigger(
        "form_other", {"rows": 7, "label": analyst.person.name, "undeclared": [1]}
    )
    memory_airflow.wait_run("form_other", earlier)
    modal = analyst.open("form_other")
    (recent,) = modal.options("recent run", analyst.person.name)
    modal.choose("recent run", recent, query=analyst.person.name).wait_text("These are the values of")
    conf = analyst.trigger(modal.fill("rows", 8), "form_other")["conf"]
    assert conf == {"rows": 8, "label": analyst.person.name, "undeclared": [1]}


def test_trigger_arguments_give_a_form(start_on_each, each_airflow, slack):
    add_with_arguments(each_airflow)
    start_on_each()
    analyst = Analyst(slack, each_airflow)
    each_airflow.set_variable("valid_form_people", f"someone.else\n{analyst.person.name}")
    modal = analyst.open("older_arguments")
    assert "Four digits." in modal.text
    assert modal.value("By") == analyst.person.name
    run = analyst.trigger(modal.choose("By", "someone.else"), "older_arguments")
    assert run["dag_run_id"].startswith(f"manual__{analyst.person.name}_")
    assert run["conf"] == {
        "instantiator": "someone.else",
        "year": "2027",
        "api_token": "the-arguments-own",
        "custom_run_id": run["dag_run_id"],
    }


def test_the_instantiator_starts_empty_for_someone_who_is_not_listed(analyst, memory_airflow):
    add_with_arguments(memory_airflow)
    memory_airflow.set_variable("valid_form_people", ["someone.else"])
    assert list(analyst.open("older_arguments").submit().errors) == ["By"]


@pytest.mark.parametrize(
    ("dag_id", "reason"),
    [
        ("older_computed_arguments", "not a plain literal"),
        ("older_missing_variable", "“valid_nothing_at_all”, which does not exist"),
    ],
)
def test_a_declaration_that_cannot_be_read_blocks_submission(analyst, memory_airflow, dag_id, reason):
    add_with_arguments(memory_airflow)
    assert analyst.open(dag_id, reason).submit_label is None
