"""What happens between pressing Trigger and the run, on a real Airflow."""

import re
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from urllib.parse import unquote

import pytest

from bot.core.security.secrets import MASK
from tests.support.airflow_client import run_path
from tests.support.proxy import Answer
from tests.support.waiting import wait_for


def is_paused(airflow, dag_id):
    return airflow.api("GET", f"/dags/{dag_id}")["is_paused"]


@pytest.fixture
def paused(airflow):
    """Gives a paused DAG with no runs, and leaves it so."""
    used = []

    def reset(dag_id):
        airflow.set_paused(dag_id, True)
        for run in airflow.api("GET", f"/dags/{dag_id}/dagRuns")["dag_runs"]:
            path = run_path(dag_id, run["dag_run_id"])
            wait_for(lambda path=path: airflow.request("DELETE", path).status_code in (204, 404))
        used.append(dag_id)
        return dag_id

    yield reset
    for dag_id in set(used):
        reset(dag_id)


def test_help_opens_no_form(analyst):
    assert "region=APAC" in analyst.person.command("/trigger help").text
    assert not analyst.person.has_modal


@pytest.mark.parametrize("name", ["José Núñez", "田中"])
def test_any_name_gives_a_legal_run_id(new_analyst, slack, name):
    person = slack.add_person(name, "Asia/Tokyo")
    analyst = new_analyst(person)
    run = analyst.trigger(analyst.open("form_empty"), "form_empty")
    assert re.fullmatch(rf"manual__(Jose-Nunez|{person.id})_[\d-]+T[\d:.]+\+0900", run["dag_run_id"])
    assert name in run["note"]


def test_two_people_in_the_same_second_get_two_runs(new_analyst):
    analysts = [new_analyst() for _ in range(2)]
    modals = [analyst.open("form_empty") for analyst in analysts]
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda analyst, modal: analyst.trigger(modal, "form_empty"), analysts, modals))
    assert len({run["dag_run_id"] for run in runs}) == 2


def test_submitting_again_after_an_error_gives_one_run(analyst):
    submission = analyst.open(f"form_other label={analyst.person.name}").submit()
    assert submission.closed
    assert submission.replay().closed
    analyst.card(analyst.wait_run("form_other")).wait_reply()
    assert submission.replay().closed
    analyst.trigger(analyst.open("form_empty"), "form_empty")
    assert len(analyst.runs("form_other")) == 1


@pytest.mark.parametrize("place", ["private channel", "someone's DM"])
def test_the_card_reaches_the_person_where_the_bot_cannot_post(analyst, slack, place):
    is_channel = place == "private channel"
    channel = "leadership" if is_channel else slack.dm_between(analyst.person, slack.person("sam.lee"))
    run = analyst.trigger(analyst.open("form_empty", channel=channel), "form_empty")
    assert "form_empty" in analyst.card(run, analyst.person.dm).text


def test_the_link_has_the_public_address_and_the_whole_run_id(analyst, airflow):
    run = analyst.trigger(analyst.open("form_empty"), "form_empty")
    assert "+" in run["dag_run_id"]
    (url,) = [url for url in analyst.card(run).links.values() if url.startswith(airflow.url)]
    assert "+" not in url
    assert run["dag_run_id"] in unquote(url)


def test_a_paused_dag_is_flagged_and_stays_paused_and_a_twin_is_pointed_out(analyst, airflow, paused):
    modal = analyst.open(paused("form_paused"))
    assert "This DAG is paused" in modal.text
    assert "Unpause it" not in modal.text
    first = analyst.trigger(modal, "form_paused")
    modal = analyst.open("form_paused")
    assert modal.submit().updated
    assert f"A run with the same values is already waiting: {first['dag_run_id']}" in modal.text
    assert (modal.labels, modal.submit_label) == ([], "Trigger anyway")
    modal.click("Back to the form")
    assert modal.wait_text("This DAG is paused").submit().updated
    assert modal.submit().closed
    analyst.wait_run("form_paused")
    assert analyst.open("form_paused n=2").submit().closed
    analyst.wait_run("form_paused")
    assert is_paused(airflow, "form_paused")


@pytest.mark.parametrize("way", ["Keep it paused", "Unpause it", "Run now"])
def test_an_operator_chooses_what_becomes_of_a_paused_dag(new_analyst, slack, airflow, paused, way):
    ada = new_analyst(slack.person("ada.ops"))
    airflow.trigger(paused("form_paused"), {"n": 5})
    modal = ada.open("form_paused")
    assert modal.value("This DAG is paused") == "Keep it paused"
    assert "Also starts 1 waiting run and the schedule" in str(modal.view)
    if way == "Run now" and airflow.version < (3, 4):
        assert modal.options("This DAG is paused") == ["Keep it paused", "Unpause it"]
        return
    run = ada.trigger(modal.choose("This DAG is paused", way), "form_paused")
    airflow.wait_run("form_paused", run["dag_run_id"], "queued" if way == "Keep it paused" else "success")
    wait_for(lambda: is_paused(airflow, "form_paused") is (way != "Unpause it"))


def test_a_dag_paused_while_its_form_was_open_is_said_before_the_run(analyst, airflow, paused):
    airflow.set_paused(paused("form_paused"), False)
    modal = analyst.open("form_paused n=3")
    airflow.set_paused("form_paused", True)
    assert modal.submit().updated
    assert "This DAG is paused" in modal.text


def test_more_options_give_a_date_a_note_and_extra_conf(analyst):
    modal = analyst.open("form_other").fill("rows", 4)

    assert "Logical date" not in modal.text
    modal.click("More options")
    for taken in ("rows", "custom_run_id"):
        assert taken in modal.fill("Extra conf", f'{{"{taken}": 1}}').submit().errors["Extra conf"]
    date = datetime(2021, 1, 1, tzinfo=UTC) + timedelta(minutes=uuid.uuid4().int % 2_000_000)
    modal.fill("Extra conf", '{"debug": true}').fill("Note", "For the audit").pick("Logical date", date)
    run = analyst.trigger(modal, "form_other")
    assert run["conf"] == {"rows": 4, "label": "other", "debug": True}
    assert datetime.fromisoformat(run["logical_date"]) == date
    assert "For the audit" in run["note"]


def test_a_risky_logical_date_is_pointed_out(analyst, airflow, paused):
    dag = airflow.api("GET", f"/dags/{paused('form_yearly')}")
    modal = analyst.open("form_yearly")
    modal.click("More options")
    for date, caution in [
        (datetime(2090, 1, 1, tzinfo=UTC), "in the future"),
        (datetime(2019, 1, 1, tzinfo=UTC), "before the DAG's start (2020-01-01)"),
        (dag.get("next_dagrun_logical_date") or dag["next_dagrun"], "next scheduled run"),
    ]:
        assert modal.pick("Logical date", date).submit().updated
        assert caution in modal.text
        modal.click("Back to the form")
        modal.wait_text("Logical date")
    assert analyst.runs("form_yearly") == []


def test_run_again_sends_the_edit_under_a_new_id_and_date(analyst):
    first = analyst.trigger(analyst.open("form_sales rows=7 region=APAC"), "form_sales")
    modal = analyst.person.click(analyst.card(first), "Run again").modal("that run's values")
    second = analyst.trigger(modal.fill("rows", 8), "form_sales")
    assert second["conf"] == first["conf"] | {"rows": 8}
    assert second["logical_date"] != first["logical_date"]


def test_a_recent_run_is_found_by_a_value_and_keeps_the_note_and_says_its_date(analyst, airflow):
    label = uuid.uuid4().hex
    date = datetime(2021, 1, 1, tzinfo=UTC) + timedelta(minutes=uuid.uuid4().int % 2_000_000)
    body = {"conf": {"rows": 3, "label": "x" * 90 + label}, "logical_date": date.isoformat()}
    run_id = airflow.api("POST", "/dags/form_other/dagRuns", body)["dag_run_id"]
    airflow.wait_run("form_other", run_id, "success")
    modal = analyst.open("form_other")
    modal.click("More options")
    modal.wait_text("Logical date").fill("Note", "for the audit")
    (row,) = modal.options("Start from a recent run", label)
    modal.choose("Start from a recent run", row, query=label)
    modal.wait_text(f"That run was for {date:%Y-%m-%d %H:%M} UTC")
    assert (modal.value("rows"), modal.value("Note")) == ("3", "for the audit")


def test_a_twin_that_airflow_lists_too_late_is_pointed_out_afterwards(analyst, airflow, link, paused):
    modal = analyst.open(paused("form_paused"))
    twin = airflow.trigger("form_paused", {"n": 1})
    link.slow(2, match="/dags/form_paused/dagRuns\\?.*state=")
    assert modal.submit().closed
    analyst.card(analyst.wait_run("form_paused")).wait_reply(f"is already waiting: {twin}")


def test_a_refused_run_gives_the_reason_and_the_values_back(analyst, airflow):
    # Around noon, as the form warns of a moment that is on another day in the person's zone.
    days, minutes = divmod(uuid.uuid4().int % (1400 * 120), 120)
    date = datetime(2021, 1, 1, 11, tzinfo=UTC) + timedelta(days=days, minutes=minutes)

    def dated_form(rows):
        modal = analyst.open(f"form_other rows={rows}")
        modal.click("More options")
        return modal.pick("Logical date", date).fill("Note", "for the audit")

    first = analyst.trigger(dated_form(1), "form_other")
    again = analyst.person.click(analyst.card(first), "Run again").modal("a new run for now")
    assert "Logical date" not in again.labels
    assert dated_form(2).submit().closed
    card = analyst.slack.wait_message(analyst.channel, "Not started")
    modal = analyst.person.click(card, "Edit and try again").modal("has this logical date")
    assert (modal.value("rows"), modal.value("Logical date")) == ("2", date)
    assert modal.value("Note") == "for the audit"


def test_a_secret_reaches_airflow_and_nothing_else(analyst, bot):
    modal = analyst.open("form_secrets")
    assert [modal.value(name) for name in ("max_tokens", "s3_secret_name")] == ["100", "bucket-key"]
    assert "Airflow shows a run's conf" in modal.text
    secret = f"hunter2-{uuid.uuid4().hex}"
    modal.fill("pin", secret).click("More options")
    run = analyst.trigger(modal.wait_text("Logical date"), "form_secrets")
    assert run["conf"] == {"max_tokens": 100, "s3_secret_name": "bucket-key", "pin": secret}
    again = analyst.person.click(analyst.card(run), "Run again").modal("Enter it again")
    assert again.value("pin") is None
    assert again.submit().updated
    assert "secret in “pin”, and you have not entered it again. This run would start without it" in again.text
    bot.wait_idle()
    tables = [row.name for row in bot.sql("SELECT name FROM sqlite_master WHERE type = 'table'")]
    seen = (
        str([call.arguments for call in analyst.slack.calls])
        + bot.log
        + str([bot.sql(f"SELECT * FROM {table}") for table in tables])
    )
    assert "bucket-key" in seen
    assert secret not in seen
    assert "the-dags-own-token" not in seen


@pytest.mark.slow
def test_a_secret_outlasts_the_turning_of_pages_unseen(analyst, bot):
    modal = analyst.open("form_pages")
    assert modal.fill("api_token", "hunter2-back").submit().updated
    modal.click("Back")
    assert modal.wait_text("Page 1 of 4").value("api_token") == MASK
    drafts = "SELECT data FROM drafts WHERE user_id = :user"
    assert "hunter2" not in str(bot.sql(drafts, user=analyst.person.id))
    modal.close()
    wait_for(lambda: not bot.sql(drafts, user=analyst.person.id))


@pytest.mark.slow
def test_someone_elses_run_is_not_repeated_under_their_name(new_analyst, airflow):
    first, second = new_analyst(), new_analyst()
    airflow.set_variable("valid_form_people", [first.person.name, second.person.name])
    card = first.card(first.trigger(first.open("form_arguments year=1999"), "form_arguments"))
    modal = second.person.click(card, "Run again").modal("that run's values")
    assert (modal.value("By"), modal.value("Year")) == (second.person.name, "1999")
    assert "Extra conf" not in modal.labels


def test_run_again_on_a_failed_dated_run_offers_retry_first(analyst, airflow, paused):
    modal = analyst.open(paused("form_yearly"))
    modal.click("More options")
    run = analyst.trigger(modal.pick("Logical date", "2021-03-04T05:06:00Z"), "form_yearly")
    airflow.api("PATCH", run_path("form_yearly", run["dag_run_id"]), {"state": "failed"})
    again = analyst.person.click(analyst.card(run), "Run again").modal(
        "That run was for 2021-03-04 05:06 UTC"
    )
    again.click("Retry failed tasks")
    wait_for(lambda: analyst.runs("form_yearly")[0]["state"] == "queued")


CHANGING = """
    from airflow import DAG

    dag = DAG("{dag_id}", schedule=None, params={params})
"""


def test_a_dag_that_changes_under_its_form(analyst, airflow):
    dag_id = f"form_changing_{uuid.uuid4().hex[:8]}"

    def declare(params):
        airflow.add_dags(dag_id, CHANGING.format(dag_id=dag_id, params=params))
        wait_for(lambda: same_params(airflow, dag_id, params))

    try:
        declare({"day": "monday", "rows": 1, "old": 1})
        moved, changed = analyst.open(dag_id), analyst.open(dag_id).fill("rows", 5)
        declare({"day": "tuesday", "rows": 1, "old": 1})
        assert analyst.trigger(moved, dag_id)["conf"]["day"] == "monday"
        declare({"day": "tuesday", "rows": 1, "new": True})
        assert changed.submit().updated
        assert "New: new. Gone: old." in changed.text
        assert analyst.trigger(changed, dag_id)["conf"] == {"day": "monday", "rows": 5, "new": True}
    finally:
        airflow.remove_dags(dag_id)


def same_params(airflow, dag_id, params):
    declared = airflow.api("GET", f"/dags/{dag_id}/details")["params"]
    return {name: param["value"] for name, param in declared.items()} == params


def test_a_modal_opens_while_airflow_is_silent_and_is_filled_in_afterwards(analyst, link):
    release = link.slow(600, match="/details")
    modal = analyst.open("form_sales", "Asking Airflow")
    assert release.hits
    link.heal()
    assert modal.wait_text("Sums up sales.").depth == 1


def test_a_form_that_airflow_cannot_give_says_why_and_can_be_tried_again(analyst, link):
    link.error_page(match="/details")
    modal = analyst.open("form_sales", "cannot be opened")
    link.heal()
    modal.click("Try again")
    modal.wait_text("Sums up sales.")


def test_a_form_whose_source_may_not_be_read_says_so(analyst, link):
    link.before(lambda _: Answer.json(403, {"detail": "Forbidden"}), "/dagSources")
    assert "does not let the bot read this DAG's file" in analyst.open("form_falsy").text


def test_a_submission_is_taken_while_airflow_is_away(analyst, link):
    modal = analyst.open(f"form_other label={analyst.person.name}")
    link.down()
    assert modal.submit().closed
    link.heal()
    assert analyst.wait_run("form_other")["conf"]["label"] == analyst.person.name
